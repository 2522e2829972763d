"""Running a call: for a model (`run_call`), and for a program (`run_bare`).

    find -> read, check, repair -> hooks -> approval -> build, handler, dump -> format -> result

A program's call has no repair, hooks or approval, and ends in a value or an exception.
"""

import logging
from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import dataclass, replace
from inspect import isawaitable
from typing import Any, Generic, Literal, TypeVar

from standard_tool._json import Limits
from standard_tool._tools._hooks import Hook, ToolCall, asks_approval, run_in_hooks
from standard_tool._tools._names import meant_name, own_names, unknown_tool
from standard_tool._tools._progress import OnProgress, Progress
from standard_tool._tools._result import ToolResult, refusal, truncated, with_dropped_keys
from standard_tool._tools._steps import Run, Runnable, current_run
from standard_tool._tools._threads import BLOCKING, ON_LOOP, Runner, run_blocking, wait
from standard_tool.spec import Issue

_Tool_co = TypeVar("_Tool_co", bound=Runnable, covariant=True)
_log = logging.getLogger("standard_tool")
_RENAMED = Issue("the tool's name, taken without the model's own prefix or suffix")


@dataclass(frozen=True, slots=True)
class Entry(Generic[_Tool_co]):
    """A tool in a toolset, with the settings of the toolsets that it was put in."""

    given: Any
    """The object that the user passed, which need not be a `Tool`."""
    tool: _Tool_co
    repair: bool
    limits: Limits
    hooks: tuple[Hook, ...] = ()


@dataclass(frozen=True, slots=True)
class CallOptions:
    """What a caller says about one call, beside its arguments and its context."""

    id: str | None = None
    approved: bool = False
    on_progress: OnProgress | None = None
    undo_strict: bool = False
    """Whether to undo strict mode's encodings, even if the toolset repairs nothing else."""
    guarded: bool = False


NO_OPTIONS = CallOptions()
Found = tuple[Entry[Runnable], Any, tuple[Issue, ...]] | ToolResult
"""The entry to call, its arguments and the repairs so far; or the result for an unknown tool."""


def find(
    entries: Mapping[str, Entry[Runnable]], name: Any, arguments: Any, options: CallOptions
) -> Found:
    """Find the tool that a call is for. For a `call_tool`, that is the one that it names."""
    repairs: tuple[Issue, ...] = ()
    entry = entries.get(name) if isinstance(name, str) else None
    if entry is None:
        names = own_names(entries)
        meant = name if isinstance(name, str) and name in names else meant_name(name, names)
        if meant is None or not (meant == name or entries[names[meant]].repair):
            return refusal("unknown_tool", unknown_tool(name, list(entries)))
        entry, repairs = entries[names[meant]], () if meant == name else (_RENAMED,)
    if entry.tool._handler.forwards_to is None:
        return entry, arguments, repairs
    return _follow_call_tool(entry, arguments, repairs, options)


async def run_call(
    found: Found,
    context: Any,
    options: CallOptions,
    runner: Runner,
    contains_exit: bool,
    progress: Progress | None = None,
) -> ToolResult:
    """Run a model's call. Only what must reach the caller, such as cancellation, is raised."""
    if isinstance(found, ToolResult):
        return found
    entry, arguments, repairs = found
    tool = entry.tool
    run = Run(tool, context, runner, contains_exit)
    run.repairs, run.given = repairs, entry.given
    if options is not NO_OPTIONS:
        if options.on_progress is not None and progress is None:
            progress = Progress(options.on_progress)
            call = run_call(found, context, options, runner, contains_exit, progress)
            return await progress.around(call, runner)  # type: ignore[no-any-return]
        run.id, run.report = options.id, progress.report if progress else None
    outer = current_run.get()
    current_run.set(run)
    try:
        if run.read(arguments, entry.limits, entry.repair and not options.guarded):
            await _repair(run, entry, arguments, options)
        if entry.hooks or tool.needs_approval:
            result = await _run_guarded(run, entry, options)
        else:
            if run.error is None:
                await run.work()
            result = run.result() if tool._handler.formatter is None else await _result(run)
    finally:
        current_run.set(outer)
        if run.runner is not ON_LOOP:
            run.runner.release()
    if result.exception is not None:
        _log_failure(run, result)
    if entry.limits.max_text is not None:
        result = truncated(result, entry.limits.max_text)
    return with_dropped_keys(result) if run.repairs else result


def call_blocking(found: Found, context: Any, options: CallOptions) -> ToolResult:
    """`run_call` for sync code."""
    if isinstance(found, ToolResult):
        return found
    entry = found[0]
    if entry.tool._is_async:
        return wait(run_call(found, context, options, ON_LOOP, False), entry.tool.name)
    call = run_call(found, context, options, BLOCKING, False)
    result: ToolResult = run_blocking(
        call, entry.tool.name, copy_context() if entry.hooks else None
    )
    return result


async def pending(
    found: Found, context: Any, options: CallOptions, runner: Runner
) -> ToolCall | None:
    """Return the call if it would stop for approval. No hook and no handler runs."""
    if isinstance(found, ToolResult):
        return None
    entry, arguments, _ = found
    if options.approved or not entry.tool.needs_approval:
        return None
    run = Run(entry.tool, context, runner)
    run.id, run.given = options.id, entry.given
    outer = current_run.get()
    current_run.set(run)
    try:
        if run.read(arguments, entry.limits, entry.repair and not options.guarded):
            await _repair(run, entry, arguments, options)
        call = ToolCall(run)
        return call if run.error is None and await asks_approval(call) else None
    except Exception as error:
        run.contain(error)
        return call  # If the rule cannot decide, a person does.
    finally:
        current_run.set(outer)
        run.runner.release()


async def run_bare(run: Run, input: Any) -> None:
    """Run a program's call, whose outcome is then `run.returned()`."""
    run.accept(input)
    try:
        if run.error is None:
            await run.work(always_dump=False)
    finally:
        run.runner.release()
    if (formatter := run.tool._handler.formatter) is not None:
        try:
            outcome = run.returned()
        except Exception as error:
            outcome = error
        run.stage, run.error = "handler", None  # So an async formatter makes `execute` async.
        run.output = await _format(run, formatter, outcome)


async def _repair(run: Run, entry: Entry[Runnable], arguments: Any, options: CallOptions) -> None:
    extent: Literal["all", "numbers", "strict", "none"]
    if entry.repair:
        extent = "numbers" if options.guarded else "all"
    else:
        extent = "strict" if options.undo_strict else "none"
    await run.repair(extent, entry.limits, is_absent=arguments is None)


async def _run_guarded(run: Run, entry: Entry[Runnable], options: CallOptions) -> ToolResult:
    """The rest of a call that has hooks, or may need approval."""
    call = ToolCall(run)

    async def approve_and_work() -> None:
        try:
            is_waiting = run.tool.needs_approval and not options.approved
            is_waiting = is_waiting and await asks_approval(call)
        except BaseException as error:
            call._fail(error)
            return
        if is_waiting:
            reason = "it needs a person's approval, which was not given"
            text = f"tool {call.name!r} was not run: {reason}"
            call._result = refusal("needs_approval", text, run.repairs)
        else:
            await run.work()
            call._result = await _result(run)

    if run.error is not None:
        call._result = await _result(run)
    await run_in_hooks(entry.hooks, call, approve_and_work)
    assert call._result is not None
    return call._result


async def _result(run: Run) -> ToolResult:
    """The result of a finished run. A formatter says what the model reads, of a failure too."""
    run.runner.release()  # A hook that calls a tool must not wait for this call's own thread.
    plain = run.result()
    if (formatter := run.tool._handler.formatter) is None:
        return plain
    outcome = plain.exception if plain.is_error else run.output
    shown = run.for_replacement()
    try:
        formatted = await _format(run, formatter, outcome)
        if formatted is outcome and not plain.is_error:
            return plain
        shown.dump(formatted, True, plain.media)
    except BaseException as error:
        _log_failure(run, plain)
        return shown.failure(run.contain(error), has_run=run.stage == "output")
    return shown.result()._replace(kind=plain.kind, issues=plain.issues, exception=plain.exception)


async def _format(run: Run, formatter: Callable[[Any], Any], outcome: Any) -> Any:
    formatted = formatter(outcome)
    return await run.runner.wait(formatted) if isawaitable(formatted) else formatted


def _log_failure(run: Run, result: ToolResult) -> None:
    if result.kind in ("crash", "invalid_output"):
        _log.error("tool %r failed", run.tool.name, exc_info=result.exception)


def _follow_call_tool(
    outer: Entry[Runnable], arguments: Any, repairs: tuple[Issue, ...], options: CallOptions
) -> Found:
    """Find the tool that a `call_tool` names. The hooks of `outer` go outside that tool's own.

    A `call_tool` with invalid arguments, a formatter or an approval rule runs as any tool does.
    """
    tool, entries = outer.tool, outer.tool._handler.forwards_to
    assert entries is not None
    run = Run(tool, None, BLOCKING)
    if run.read(arguments, outer.limits, outer.repair and not options.guarded):
        run_blocking(_repair(run, outer, arguments, options), tool.name)
    if run.error is not None or tool.needs_approval or tool._handler.formatter is not None:
        return outer, arguments, repairs
    found = find(entries, run.data["name"], run.data.get("arguments"), options)
    if isinstance(found, ToolResult):
        return found
    inner, arguments, inner_repairs = found
    max_text = min(filter(None, (outer.limits.max_text, inner.limits.max_text)), default=None)
    limits = replace(inner.limits, max_text=max_text)
    entry = replace(inner, hooks=outer.hooks + inner.hooks, limits=limits)
    return entry, arguments, repairs + run.repairs + inner_repairs
