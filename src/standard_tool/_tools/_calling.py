"""One call at the model boundary: from whatever a model sent to a `ToolResult`.

decode -> check, repair -> hooks -> approval -> build -> handler -> dump -> check -> result
"""

import inspect
from dataclasses import dataclass, replace
from typing import Any, Protocol

from standard_tool._json import Limits, copy_json, json_form, parse, parse_with_repair
from standard_tool._tools._formatting import Formatted
from standard_tool._tools._hooks import Hook, ToolCall, around, asks_approval
from standard_tool._tools._outcomes import cut, failure, needs_approval, result_of
from standard_tool._tools._result import ToolResult
from standard_tool._tools._running import BLOCKING, Driver, wait
from standard_tool._tools._stages import Repair, Run, async_driver
from standard_tool._tools._tool import Tool

_TEXT = (str, bytes, bytearray)


@dataclass(frozen=True, slots=True)
class Entry:
    """A tool in a toolset, with the rules of the toolsets that it was put in."""

    given: Any
    tool: Tool[Any, Any]
    repair: Repair
    limits: Limits
    hooks: tuple[Hook, ...] = ()


@dataclass(frozen=True, slots=True)
class Terms:
    """What a caller says about one call, beside its arguments and its context."""

    id: str | None = None
    approved: bool = False
    undo_strict: bool = False
    """Whether to undo strict mode's encodings, even if the toolset repairs nothing else."""
    hooks: tuple[Hook, ...] = ()
    """Those of the `call_tool` that the call came through. They go outside the tool's own."""


PLAIN = Terms()


class Target(Protocol):
    """The toolset behind a `call_tool`."""

    def _dispatch(self, name: str, arguments: Any, context: Any, terms: Terms) -> ToolResult: ...
    async def _adispatch(
        self, name: str, arguments: Any, context: Any, terms: Terms
    ) -> ToolResult: ...
    async def _pending(
        self, name: str, arguments: Any, context: Any, terms: Terms, driver: Driver
    ) -> ToolCall | None: ...


def call(entry: Entry, arguments: Any, context: Any, terms: Terms) -> ToolResult:
    tool = entry.tool
    result: ToolResult
    if tool._is_async and tool._target is None:
        result = wait(acall(entry, arguments, context, terms, contains_exit=False), tool.name)
    else:
        flow = acall(entry, arguments, context, terms, BLOCKING, contains_exit=False)
        result = BLOCKING.run(flow, tool.name, shares_variables=bool(entry.hooks or terms.hooks))
    return result


async def acall(
    entry: Entry,
    arguments: Any,
    context: Any,
    terms: Terms,
    driver: Driver | None = None,
    contains_exit: bool = True,
) -> ToolResult:
    tool = entry.tool
    inner = tool._inner if type(tool) is Formatted else tool
    driver = driver or async_driver(inner)
    run = Run(inner, context, driver, contains_exit, inner is not tool)
    try:
        if _decode_and_check(run, entry, arguments):
            await _repair(run, entry, arguments, terms)
        if tool._target is not None and run.error is None:
            result = await _pass_on(tool._target, run, entry, terms)
        elif entry.hooks or terms.hooks or tool.needs_approval:
            result = await _guarded(run, entry, terms)
        else:
            if run.error is None:
                await run.work()
            result = result_of(run) if inner is tool else await _formatted(run, tool)
    finally:
        driver.close()
    return result if entry.limits.max_text is None else cut(result, entry.limits.max_text)


async def pending(
    entry: Entry, arguments: Any, context: Any, terms: Terms, driver: Driver
) -> ToolCall | None:
    """The call, if it would stop for approval. No hook and no handler runs."""
    tool = entry.tool
    if terms.approved or not tool._may_need_approval:
        return None
    run = Run(tool, context, driver)
    if _decode_and_check(run, entry, arguments):
        await _repair(run, entry, arguments, terms)
    if run.error is not None:
        return None
    if tool._target is not None:
        name, arguments = run.data["name"], run.data.get("arguments")
        target: Target = tool._target
        return await target._pending(name, arguments, context, terms, driver)
    call = ToolCall(run, entry.given, terms.id)
    try:
        return call if await asks_approval(tool.needs_approval, call) else None
    except Exception as error:
        run.contain(error)
        return call  # A rule that cannot decide leaves the decision to a person.


def _decode_and_check(run: Run, entry: Entry, arguments: Any) -> bool:
    """Read and check the arguments, and tell whether repair has work to do."""
    try:
        if type(arguments) is dict or not isinstance(arguments, _TEXT):
            run.data = copy_json(arguments, entry.limits, json_form)
        elif arguments and not arguments.isspace():
            if entry.repair == "all":
                run.data, slips = parse_with_repair(arguments, entry.limits)
                if slips:
                    run.repairs = tuple(slips)
            else:
                run.data = parse(arguments, entry.limits)
        return run.check()
    except Exception as error:
        run.error = error
        return False


async def _repair(run: Run, entry: Entry, arguments: Any, terms: Terms) -> None:
    extent = "strict" if entry.repair == "none" and terms.undo_strict else entry.repair
    await run.repair(extent, entry.limits, is_absent=arguments is None)


async def _pass_on(target: Target, run: Run, entry: Entry, terms: Terms) -> ToolResult:
    """Make the call that the arguments of a `call_tool` describe."""
    terms = replace(terms, hooks=terms.hooks + entry.hooks)
    request = run.data["name"], run.data.get("arguments"), run.context, terms
    result = (
        target._dispatch(*request) if run.driver is BLOCKING else await target._adispatch(*request)
    )
    return result._replace(repairs=run.repairs + result.repairs) if run.repairs else result


async def _guarded(run: Run, entry: Entry, terms: Terms) -> ToolResult:
    """The rest of a call that has hooks, or may need approval."""
    tool = entry.tool
    call = ToolCall(run, entry.given, terms.id)

    async def result() -> ToolResult:
        run.driver.close()  # A hook that calls a tool must not wait for this call's own thread.
        return await _formatted(run, tool) if isinstance(tool, Formatted) else result_of(run)

    async def approve_and_work() -> ToolResult | None:
        try:
            if not terms.approved and await asks_approval(tool.needs_approval, call):
                return needs_approval(run)
        except BaseException as error:
            call._fail(error)
            return None
        await run.work()
        return await result()

    if run.error is not None:
        call._result = await result()
    await around(terms.hooks + entry.hooks, call, approve_and_work)
    assert call._result is not None
    return call._result


async def _formatted(run: Run, tool: Any) -> ToolResult:
    """The author's formatter says what the model reads, of a failure too."""
    plain = result_of(run)
    outcome = plain.exception if plain.is_error else run.output
    shown = run.in_place_of_output(plain)
    try:
        formatted = tool._format(outcome)
        if inspect.isawaitable(formatted):
            formatted = await run.driver.wait(formatted)
        if formatted is outcome and not plain.is_error:
            return plain
        shown.dump(formatted)
    except BaseException as error:
        return failure(shown, run.contain(error), has_run=run.stage == "output")
    return result_of(shown)._replace(
        kind=plain.kind, issues=plain.issues, exception=plain.exception
    )
