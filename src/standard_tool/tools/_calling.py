"""One call at the model boundary: from whatever a model sent to a `ToolResult`."""

import inspect
import logging
from dataclasses import dataclass
from typing import Any, Literal

from standard_tool._check import NO_ARGUMENTS, Repairer, messages
from standard_tool._json import (
    STACK_EXHAUSTED,
    InvalidData,
    Limits,
    copy_json,
    in_order,
    json_form,
    parse,
)
from standard_tool.errors import StandardToolValidationError, ToolError, _shorten
from standard_tool.schemas import encode, to_data
from standard_tool.spec import Issue, Success
from standard_tool.tools._formatting import Formatted
from standard_tool.tools._result import ToolResult
from standard_tool.tools._running import LoopIsRunning, TimedOut, wait
from standard_tool.tools._tool import Tool

_log = logging.getLogger("standard_tool")
_MAX_TOOL_ERROR = 4000
_TEXT = (str, bytes, bytearray)


@dataclass(frozen=True, slots=True)
class Entry:
    """A tool in a toolset, with the rules of the toolset that it was first put in."""

    given: Any
    tool: Tool[Any, Any]
    repair: Literal["all", "strict", "none"]
    limits: Limits


def call(entry: Entry, arguments: Any, meta: Any) -> ToolResult:
    if entry.tool._is_async:
        result: ToolResult = wait(acall(entry, arguments, meta), entry.tool.name)
        return result
    # A blocking call never suspends, so one step finishes it, and no event loop is needed.
    try:
        acall(entry, arguments, meta, True).send(None)
    except StopIteration as finished:
        result = finished.value
    return result


async def acall(entry: Entry, arguments: Any, meta: Any, blocking: bool = False) -> ToolResult:
    tool = entry.tool
    runner = tool._inner if isinstance(tool, Formatted) else tool
    repairs: tuple[Issue, ...] = ()
    stage = "input"
    try:
        if not isinstance(arguments, _TEXT):
            value = data = copy_json(arguments, entry.limits, json_form)
        elif arguments and not arguments.isspace():
            value = data = parse(arguments, entry.limits)
        else:
            value = data = None
        if runner._input is not None:
            value = runner._input._accept(data)
            if type(value) is not Success:
                value, repairs = await _second_try(entry, data, value, arguments, blocking)
            value = value.value
        stage = "handler"
        if blocking:
            output = runner._handler(value, meta)
            if inspect.isawaitable(output):
                output = wait(output, tool.name, runner.timeout)
        else:
            output = await runner._run(value, meta)
        stage = "output"
        text = encode(to_data(output)) if runner._output is None else runner._output._encode(output)
        if type(text) is not bytes:
            text = await _settle(text, tool, blocking)
        result = ToolResult(text, repairs)
    except Exception as error:
        if blocking and isinstance(error, LoopIsRunning):
            raise
        result = _failure(tool, stage, error, repairs)
        output = result.exception
    return result if runner is tool else await _format(tool, output, result, blocking)


async def _settle(value: Any, tool: Tool[Any, Any], blocking: bool) -> Any:
    if not inspect.isawaitable(value):
        return value
    return wait(value, tool.name) if blocking else await value


async def _second_try(
    entry: Entry, data: Any, verdict: Any, arguments: Any, blocking: bool
) -> tuple[Any, tuple[Issue, ...]]:
    """Finish a verdict that is not a plain success, by repair if need be."""
    tool, schema = entry.tool, entry.tool._input
    assert schema is not None
    result = await _settle(verdict, tool, blocking)
    if result.issues is None:
        return result, ()
    repairs: list[Issue] = []
    faults: list[Issue] = []
    check = schema._check
    if arguments is None and (check is None or "object" in check.root.types):
        data, repairs = {}, [NO_ARGUMENTS]
    elif entry.repair != "none" and check and not check.accepts(data):
        repairer = Repairer(entry.limits, strict_only=entry.repair == "strict")
        try:
            mended = repairer.mend_root(check.root, data)
        except RecursionError:
            raise InvalidData(STACK_EXHAUSTED) from None
        data, repairs, faults = mended.data, mended.repairs, mended.issues
    if repairs:
        result = await _settle(schema._accept(data), tool, blocking)
    if result.issues is None:
        return result, tuple(repairs) if entry.repair != "none" else ()
    # What repair found inside a value replaces the check's remark on that value's type.
    covered = {fault.path[:n] for fault in faults for n in range(len(fault.path) + 1)}
    others = [issue for issue in result.issues if issue.path not in covered]
    raise InvalidData(*(in_order(faults + others) if faults else others))


def _failure(
    tool: Tool[Any, Any], stage: str, error: Exception, repairs: tuple[Issue, ...]
) -> ToolResult:
    issues: tuple[Issue, ...] = ()
    if isinstance(error, InvalidData):
        kind, issues = error.kind, error.issues
        error = StandardToolValidationError("input", issues)
    elif isinstance(error, StandardToolValidationError) and (stage == "output" or tool._is_foreign):
        kind, issues = f"invalid_{error.target}", error.issues
    elif isinstance(error, ToolError | TimedOut):
        kind = "timeout" if isinstance(error, TimedOut) else "tool_error"
    else:
        kind = "crash"
    if kind in ("crash", "invalid_output"):
        _log.error("tool %r failed", tool.name, exc_info=error)
    message = _shorten(str(error), _MAX_TOOL_ERROR) if kind != "crash" else ""
    message = message or f"tool {tool.name!r} failed with an internal error"
    return ToolResult(b"null", repairs, kind, message, issues, error)


async def _format(tool: Any, outcome: Any, plain: ToolResult, blocking: bool) -> ToolResult:
    """The author's formatter says what the model reads, of a failure too."""
    try:
        formatted = await _settle(tool._format(outcome), tool, blocking)
        if formatted is outcome and not plain.is_error:
            return plain
        text = encode(to_data(formatted))
    except Exception as error:
        return _failure(tool, "output", error, plain.repairs)
    return ToolResult(text, plain.repairs, plain._kind, None, plain.issues, plain.exception)


def unknown_tool(name: Any, names: list[str]) -> ToolResult:
    message = messages.unknown_tool(name if isinstance(name, str) else "", names)
    return ToolResult(b"null", (), "unknown_tool", message)
