"""Running a call: for a model (`run_call`), and for a program (`run_bare`).

    find -> read, check, repair -> hooks -> approval -> build, handler, dump -> format -> result

A program's call has no repair, hooks or approval, and ends in a value or an exception.
"""

import logging
from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import replace
from inspect import isawaitable
from typing import Any

from standard_tool._foreign import django
from standard_tool._json import Limits
from standard_tool._running import current_run
from standard_tool._tools._guards import NO_GUARDS
from standard_tool._tools._hooks import ToolCall, asks_approval, is_async_hook, run_in_hooks
from standard_tool._tools._loop import refuse_running_loop, run_blocking, running_loop
from standard_tool._tools._names import meant_name, own_names, unknown_tool
from standard_tool._tools._progress import Progress
from standard_tool._tools._result import (
    ToolResult,
    error_as_data,
    not_run,
    truncated,
    warning_in,
    with_dropped_keys,
    with_warning,
)
from standard_tool._tools._steps import NO_OPTIONS, CallOptions, Run, Runnable, leave
from standard_tool._tools._threads import BLOCKING, ON_LOOP, BlockingInThread, Runner
from standard_tool.errors import ToolError
from standard_tool.spec import Issue

_log = logging.getLogger("standard_tool")
_RENAMED = Issue("the tool's name, taken without the model's own prefix or suffix")


Found = tuple[Runnable, Any, tuple[Issue, ...]] | ToolResult
"""The tool to call, its arguments and the repairs so far; or the result for an unknown tool."""


def find(tools: Mapping[str, Runnable], name: Any, arguments: Any, options: CallOptions) -> Found:
    """Find the tool that a call is for. For a `call_tool`, that is the one that it names."""
    repairs: tuple[Issue, ...] = ()
    tool = tools.get(name) if isinstance(name, str) else None
    if tool is None:
        tool, repairs = tool_meant(tools, name)
        if tool is None:
            return not_run("unknown_tool", unknown_tool(name, list(tools)))
    if tool._handler.forwards_to is None:
        return tool, arguments, repairs
    return _follow_call_tool(tool, arguments, repairs, options)


def tool_meant(
    tools: Mapping[str, Runnable], name: Any
) -> tuple[Runnable | None, tuple[Issue, ...]]:
    """The tool for a name, an alias or a name that a model decorated, and the repair made."""
    names = own_names(tools)
    if isinstance(name, str) and name in names:
        return tools[names[name]], ()
    meant = meant_name(name, names)
    if meant is not None and tools[names[meant]]._guards.repair:
        return tools[names[meant]], (_RENAMED,)
    return None, ()


async def run_call(
    found: Found,
    context: Any,
    options: CallOptions,
    runner: Runner,
    progress: Progress | None = None,
) -> ToolResult:
    """Run a model's call. Only what must reach the caller, such as cancellation, is raised."""
    if type(found) is not tuple:
        return found  # type: ignore[return-value]
    tool, arguments, repairs = found
    guards = tool._guards
    run = Run(tool, context, runner, runner is ON_LOOP)
    run.repairs = repairs
    if options is not NO_OPTIONS:
        if options.on_progress is not None and progress is None:
            progress = Progress(options.on_progress)
            return await progress.around(
                run_call(found, context, options, runner, progress), runner
            )
        run.options, run.report = options, progress.report if progress else None
    token = current_run.set(run)
    try:
        if run.read(arguments):
            await run.repair(is_absent=arguments is None)
        if guards.hooks or tool.needs_approval or guards.forwarded_by:
            result = await _run_guarded(run)
        else:
            if run.error is None:
                await run.work()
            result = run.result() if tool._handler.formatter is None else await _result(run)
    finally:
        leave(token)
        if run.runner is not ON_LOOP and run.runner.has_thread:
            await run.runner.release()
    if result.exception is not None:
        _log_failure(run, result)
    if run.error and tool._handler.is_async and (recovery := django.recovery_from(run.error)):
        await runner.wait(recovery)
    if guards.limits.max_text is not None:
        result = truncated(result, guards.limits.max_text)
    return with_dropped_keys(result) if run.repairs else result


def call_blocking(found: Found, context: Any, options: CallOptions) -> ToolResult:
    """`run_call` for sync code."""
    if isinstance(found, ToolResult):
        return found
    tool, runner = found[0], BLOCKING
    if tool._guards is not NO_GUARDS or tool._is_async or options.on_progress:
        refuse_if_async_in_loop(found, options)
    if tool.timeout is not None and tool.threaded and not tool._handler.is_async:
        runner = BlockingInThread(tool.name, tool.timeout, is_exempt=True)
    call = run_call(found, context, options, runner)
    variables = copy_context() if tool._guards.hooks else None
    result: ToolResult = run_blocking(call, tool.name, variables)
    return result


def refuse_if_async_in_loop(found: Found, options: CallOptions) -> None:
    """Raise `LoopIsRunning` before anything runs, if `call_blocking` is known to have to await."""
    if isinstance(found, ToolResult) or running_loop() is None:
        return
    tools = (found[0], *found[0]._guards.forwarded_by)
    functions = [options.on_progress, *(added.hook for added in found[0]._guards.hooks)]
    functions += [tool._handler.formatter for tool in tools]
    functions += [] if options.approved else [tool.needs_approval for tool in tools]
    if found[0]._is_async or any(map(is_async_hook, filter(callable, functions))):
        refuse_running_loop(found[0].name)


async def pending(
    found: Found, context: Any, options: CallOptions, runner: Runner
) -> ToolCall | None:
    """Return the call if it would stop for approval. No hook and no handler runs."""
    if isinstance(found, ToolResult):
        return None
    tool, arguments, _ = found
    if options.approved or not (tool.needs_approval or tool._guards.forwarded_by):
        return None
    run = Run(tool, context, runner)
    run.options = options
    token = current_run.set(run)
    try:
        if run.read(arguments):
            await run.repair(is_absent=arguments is None)
        is_waiting = run.error is None and await asks_approval(run, context)
    except Exception as error:
        run.contain(error)
        is_waiting = True  # If the rule cannot decide, a person does.
    finally:
        leave(token)
        await run.runner.release()
    run.hides_bound = True  # A pending call is shown to people, and sent to clients.
    return ToolCall(run) if is_waiting else None


async def run_bare(run: Run, input: Any) -> None:
    """Run a program's call, whose outcome is then `run.returned()`."""
    run.accept(input)
    try:
        if run.error is None:
            await run.work(always_dump=False)
    finally:
        if run.runner.has_thread:
            await run.runner.release()
    if (formatter := run.tool._handler.formatter) is not None:
        try:
            outcome = run.returned()
        except Exception as error:
            outcome = error
        run.stage, run.error = "handler", None  # So an async formatter makes `execute` async.
        run.output = await _format(run, formatter, outcome)


async def _run_guarded(run: Run) -> ToolResult:
    """The rest of a call that has hooks, or may need approval."""
    guards, context = run.tool._guards, run.context

    async def approve_and_work() -> None:
        may_wait = run.tool.needs_approval or guards.forwarded_by
        if may_wait and not run.options.approved and await asks_approval(run, context):
            reason = "it needs a person's approval, which was not given"
            text = f"tool {run.tool.name!r} was not run: {reason}"
            run.outcome = not_run("needs_approval", text, run.repairs)
            return
        if run.call is None or run.call.tool is not run.tool._as_given:
            run.call = ToolCall(run)
        await run.work()
        run.end(await _result(run))

    if run.error is not None:
        run.is_refused = True
        run.end(result := await _result(run))
        if result.kind != "crash":
            run.raised = None
    await run_in_hooks(guards.hooks, run, approve_and_work)
    assert run.outcome is not None
    result = run.outcome
    for outer in reversed(guards.forwarded_by):
        if outer._handler.formatter is not None and result.kind != "needs_approval":
            outcome = ToolError(result.text) if result.is_error else result.data
            result = await _formatted(run, outer._handler.formatter, result, outcome)
    return result


async def _result(run: Run) -> ToolResult:
    """The result of a finished run. A formatter says what the model reads, of a failure too."""
    if run.runner.has_thread:
        await run.runner.release()
    plain = run.result()
    if (formatter := run.tool._handler.formatter) is None:
        return plain
    if not plain.is_error:
        return await _formatted(run, formatter, plain, run.output)
    # Only a formatter that the user wrote may show the model a crash.
    error = ToolError(plain.text) if formatter is error_as_data else plain.exception
    return await _formatted(run, formatter, plain, error)


async def _formatted(
    run: Run, formatter: Callable[[Any], Any], plain: ToolResult, outcome: Any
) -> ToolResult:
    shown = run.for_replacement()
    shown.output_port = None
    try:
        formatted = await _format(run, formatter, outcome)
        if formatted is outcome and not plain.is_error:
            return plain
        shown.dump(formatted, True, plain.media)
    except BaseException as error:
        _log_failure(run, plain)
        return shown.failure(run.contain(error), has_run=run.has_run)
    result = shown.result()._replace(
        kind=plain.kind, issues=plain.issues, exception=plain.exception
    )
    return with_warning(result, warning_in(plain))


async def _format(run: Run, formatter: Callable[[Any], Any], outcome: Any) -> Any:
    formatted = formatter(outcome)
    return await run.runner.wait(formatted) if isawaitable(formatted) else formatted


def _log_failure(run: Run, result: ToolResult) -> None:
    if result.kind in ("crash", "invalid_output"):
        _log.error("tool %r failed", run.tool.name, exc_info=result.exception)


def _follow_call_tool(
    outer: Runnable, arguments: Any, repairs: tuple[Issue, ...], options: CallOptions
) -> Found:
    """Find the tool that a `call_tool` names, and put it inside all that guards the `call_tool`."""
    tools, own = outer._handler.forwards_to, outer._guards
    assert tools is not None
    run = Run(outer, None, BLOCKING)
    run.options = options
    if run.read(arguments):
        run_blocking(run.repair(is_absent=arguments is None), outer.name)
    if run.error is not None:
        return outer, arguments, repairs
    found = find(tools, run.data["name"], run.data.get("arguments"), options)
    if isinstance(found, ToolResult):
        return found
    inner, arguments, inner_repairs = found
    hooks = [added.hook for added in own.hooks]
    limits = Limits(max_text=own.limits.max_text)
    guards = inner._guards.inside(hooks, own.repair, limits, inner._as_given)
    if outer.needs_approval or outer._handler.formatter is not None:
        guards = replace(guards, forwarded_by=(outer, *guards.forwarded_by))
    timeout = min(filter(None, (outer.timeout, inner.timeout)), default=None)
    return inner._with_guards(guards, timeout), arguments, repairs + run.repairs + inner_repairs
