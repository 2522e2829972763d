"""One call at the model boundary: from whatever a model sent to a `ToolResult`."""

import inspect
import logging
from dataclasses import dataclass
from typing import Any

from standard_tool._check import messages
from standard_tool._json import InvalidData, Limits, copy_json, json_form, parse
from standard_tool.errors import StandardToolValidationError, ToolError, _shorten
from standard_tool.schemas import encode, to_data
from standard_tool.spec import Issue
from standard_tool.tools._formatting import Formatted
from standard_tool.tools._result import ToolResult
from standard_tool.tools._running import BLOCKING, ON_LOOP, Driver, TimedOut, wait
from standard_tool.tools._stages import Repair, Run, async_driver
from standard_tool.tools._tool import Tool

_log = logging.getLogger("standard_tool")
_MAX_TOOL_ERROR = 4000
_TEXT = (str, bytes, bytearray)


@dataclass(frozen=True, slots=True)
class Entry:
    """A tool in a toolset, with the rules of the toolset that it was first put in."""

    given: Any
    tool: Tool[Any, Any]
    repair: Repair
    limits: Limits


def call(entry: Entry, arguments: Any, meta: Any) -> ToolResult:
    result: ToolResult
    if entry.tool._is_async:
        result = wait(acall(entry, arguments, meta), entry.tool.name)
    else:
        result = BLOCKING.run(acall(entry, arguments, meta, BLOCKING), entry.tool.name)
    return result


async def acall(
    entry: Entry, arguments: Any, meta: Any, driver: Driver | None = None
) -> ToolResult:
    tool = entry.tool
    inner = tool._inner if isinstance(tool, Formatted) else tool
    run = Run(inner, meta, driver or async_driver(inner))
    try:
        run.data = _decode(arguments, entry.limits)
    except Exception as error:
        run.error = error
    else:
        run.check()
        if run.may_need_repair():
            repairing = run.repair(entry.repair, entry.limits, is_absent=arguments is None)
            await run.driver.beside_handler(repairing)
    if run.error is None:
        await run.work(always_dump=True)
    if run.error is None:
        outcome, result = run.output, ToolResult(run.text, run.repairs)
    else:
        result = _failure(tool, run.stage, run.error, run.repairs)
        outcome = result.exception
    return result if inner is tool else await _format(tool, outcome, result, driver or ON_LOOP)


def _decode(arguments: Any, limits: Limits) -> Any:
    if not isinstance(arguments, _TEXT):
        return copy_json(arguments, limits, json_form)
    return parse(arguments, limits) if arguments and not arguments.isspace() else None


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


async def _format(tool: Any, outcome: Any, plain: ToolResult, driver: Driver) -> ToolResult:
    """The author's formatter says what the model reads, of a failure too."""
    try:
        formatted = tool._format(outcome)
        if inspect.isawaitable(formatted):
            formatted = await driver.wait(formatted)
        if formatted is outcome and not plain.is_error:
            return plain
        text = encode(to_data(formatted))
    except Exception as error:
        return _failure(tool, "output", error, plain.repairs)
    return ToolResult(text, plain.repairs, plain._kind, None, plain.issues, plain.exception)


def unknown_tool(name: Any, names: list[str]) -> ToolResult:
    message = messages.unknown_tool(name if isinstance(name, str) else "", names)
    return ToolResult(b"null", (), "unknown_tool", message)
