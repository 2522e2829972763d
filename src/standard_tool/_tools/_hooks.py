"""Hooks and approval, which run between a call's check and its handler."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from contextvars import Context
from functools import partial
from typing import Any, final

from standard_tool._check import with_defaults
from standard_tool._json import decode, encode
from standard_tool._running import current_run
from standard_tool._schemas import UNBUILT
from standard_tool._tools._guards import AddedHook
from standard_tool._tools._loop import ContextMirror
from standard_tool._tools._result import ToolResult, with_warning
from standard_tool._tools._steps import Escaped, Run
from standard_tool._tools._threads import ON_LOOP, InThread, is_async, is_stray_cancellation
from standard_tool.errors import StandardToolValidationError, ToolError
from standard_tool.spec import StandardToolV0

_Manager = AbstractContextManager[Any] | AbstractAsyncContextManager[Any] | None
Hook = Callable[["ToolCall"], _Manager | Awaitable[_Manager]]
NeedsApproval = bool | Callable[["ToolCall"], bool | Awaitable[bool]]
_log = logging.getLogger("standard_tool")


@final
class ToolCall:
    """One call, as a hook, an approval rule, `current_call` or `pending` shows it."""

    __slots__ = ("_arguments", "_context", "_filled", "_run", "_tool")

    def __init__(self, run: Run, tool: Any = None, /) -> None:
        """Private: calls come from a Toolset."""
        self._run = run
        self._tool: StandardToolV0 = run.tool._as_given if tool is None else tool
        self._context = run.context
        if run.arguments is None:  # Encoded now, since a handler may change the data.
            run.arguments = encode(run.data)
        self._arguments = run.arguments
        self._filled = run.is_refused

    @property
    def name(self) -> str:
        """The tool's name. For a hook, that is its name where the hook was added."""
        return self._tool.name

    @property
    def tool(self) -> StandardToolV0:
        """The tool itself. For a hook, that is the tool as it was where the hook was added."""
        return self._tool

    @property
    def arguments(self) -> Any:
        """The checked and repaired JSON data, with the advertised defaults filled in.

        It includes the values of `Tool.bind`, except in a call that `pending` returns.
        Each read returns a fresh copy, so no hook can change what another saw. If the input was
        rejected, this is as much as could be read of it, or None.
        """
        port = self._run.input_port
        if not self._filled and port is not None and port.input_check is not None:
            self._arguments = encode(with_defaults(port.input_check, decode(self._arguments)))
            self._filled = True
        return self._run.with_bound(decode(self._arguments))

    @property
    def context(self) -> Any:
        """The caller's `context`. A hook may assign another, for all that runs inside it."""
        return self._context

    @context.setter
    def context(self, value: Any) -> None:
        self._context = self._run.context = value

    @property
    def id(self) -> str | None:
        """The provider's or the framework's id for the call, or None."""
        return self._run.options.id

    @property
    def result(self) -> ToolResult | None:
        """None until it is known. For rejected input it is known before the first hook."""
        return self._run.outcome

    def respond(self, value: Any) -> None:
        """Set the result: before the handler this skips it, and afterwards it replaces its result.

        Args:
            value: Anything that the handler might return, or an earlier `ToolResult`. It goes
                through the output check, and a failure becomes the result.
        """
        run, new = self._run, self._run.for_replacement()
        token = current_run.set(run)  # A hook may respond from a thread of its own.
        try:
            if isinstance(value, ToolResult):
                _check_earlier_result(new, value)
                if value.is_error and run.has_run:
                    value = with_warning(value, run.has_run_warning)
                run.end(value._replace(repairs=run.repairs))
            elif pending := new.dump(value, True, run.outcome.media if run.outcome else ()):
                run.response = new, pending
            else:
                run.end(new.result())
        except Exception as error:
            run.end(new.failure(error, has_run=run.has_run))
        finally:
            current_run.reset(token)

    def __repr__(self) -> str:
        return f"ToolCall(name={self.name!r}, arguments={self.arguments!r}, id={self.id!r})"


def current_call() -> ToolCall | None:
    """The call that is running, or None outside one.

    It works in a validator, a serializer, a handler and whatever they call, under `execute` too.
    """
    run = current_run.get()
    return None if run is None else run.call or ToolCall(run)


def _check_earlier_result(run: Run, result: ToolResult) -> None:
    check = None if run.output_port is None or result.is_error else run.output_port.output_check
    if check and (issues := check.issues(decode(result._json))):
        raise StandardToolValidationError("output", issues)


async def _finish_response(run: Run) -> None:
    """Finish a `respond` whose output schema validates asynchronously."""
    assert run.response is not None
    (new, pending), run.response = run.response, None
    try:
        await run.runner.wait(pending)
        run.end(new.result())
    except BaseException as error:
        run.end(new.failure(new.contain(error), has_run=run.has_run))


def _fail(run: Run, error: BaseException) -> BaseException | None:
    """Make `error` the result. Return it if it must reach the caller, as a cancellation must."""
    new = run.for_replacement()
    new.stage = "input"  # So that a validation error raised by a hook's own code is masked.
    try:
        cause, escaping = new.contain(error), None
    except BaseException:
        cause, escaping = Escaped.by(error), error
    run.end(new.failure(cause, has_run=run.has_run))
    return escaping


async def run_in_hooks(
    hooks: Sequence[AddedHook], run: Run, body: Callable[[], Awaitable[None]]
) -> None:
    """Run `body` inside the hooks, the first outermost. It is skipped if the result is known."""
    block = _Block(hooks[0], run) if hooks else None
    escaping = None
    try:
        if block is not None:
            await block.enter()
            if run.response:
                await _finish_response(run)
            await run_in_hooks(hooks[1:], run, body)
        elif run.outcome is None:
            await body()
    except BaseException as error:
        escaping = _fail(run, error)
    if block is not None:
        try:
            await block.exit(escaping or run.raised)
            if run.response:
                await _finish_response(run)
        except BaseException as error:
            escaping = _fail(run, error) or escaping
        assert run.outcome is not None
        if "_data" in vars(run.outcome):  # The hook may have changed it, but not the text.
            run.outcome = run.outcome._replace()
    # A hook's own deadline withdraws its cancellation on exit. No hook can suppress another's.
    if escaping is not None and not is_stray_cancellation(escaping):
        raise escaping


class _Block:
    """One hook's `with` block. A sync hook runs in the handler's thread."""

    _manager: Any = None
    _is_async = False
    _thread: InThread | None = None
    """The runner, while this block keeps its worker."""
    _mirror: ContextMirror | None = None

    def __init__(self, added: AddedHook, run: Run) -> None:
        self._hook, self._run = added.hook, run
        self._call = run.call = ToolCall(run, added.tool)

    async def enter(self) -> None:
        runner = self._run.runner
        if (thread := self._run.handler_thread) and not is_async_hook(self._hook):
            self._thread, self._mirror = thread, ContextMirror()
            thread.holds += 1
            opened = await thread.run(self._open)
            self._mirror.follow(thread.context.copy())
        else:
            opened = self._open()
        if opened is None:
            return
        await self._leave_thread()
        if not _is_manager(opened):
            opened = self._enter_if_sync(await runner.wait(opened))
        if opened is not None:
            await runner.wait(opened.__aenter__())
            self._manager, self._is_async = opened, True

    def _open(self) -> Any:
        """Call the hook. Return what is left to await or to enter asynchronously, if anything."""
        opened = self._hook(self._call)
        is_awaitable = not _is_manager(opened) and inspect.isawaitable(opened)
        return opened if is_awaitable else self._enter_if_sync(opened)

    def _enter_if_sync(self, manager: Any) -> Any:
        if manager is None:
            return None
        if not _is_manager(manager):
            # A guard that lacks its decorator, or returns False, must not let the call through.
            raise TypeError(
                f"the hook {self._hook!r} returned a {type(manager).__name__}, not a context "
                "manager or None; decorate a generator with @contextmanager, and refuse a call by "
                "raising ToolError"
            )
        prefers_async = self._run.runner.is_async or self._run.tool._is_async
        if hasattr(manager, "__aenter__") and (prefers_async or not hasattr(manager, "__enter__")):
            return manager
        manager.__enter__()
        self._manager = manager
        return None

    async def exit(self, error: BaseException | None) -> None:
        """Leave the block, if it was entered. Only an exception other than `error` is raised."""
        thread = self._thread
        try:
            if self._is_async:
                await self._run.runner.wait(self._manager.__aexit__(*_details(error)))
            elif thread is not None and thread.abandoned_for:
                # The thread is busy, with the handler or even with this block's entry.
                thread.run_later(self._exit_late, error or thread.abandoned_for)
            elif self._manager is not None:
                await (thread or ON_LOOP).run(self._manager.__exit__, *_details(error))
        except BaseException as raised:
            if raised is not error:
                raise
        finally:
            if self._mirror is not None:
                self._mirror.follow(Context())
            await self._leave_thread()

    def _exit_late(self, error: BaseException) -> None:
        try:
            if self._manager is not None:
                self._manager.__exit__(*_details(error))
        except Exception as raised:
            if raised is not error and not isinstance(raised, ToolError):
                _log.exception("a hook of tool %r failed after the call", self._run.tool.name)

    async def _leave_thread(self) -> None:
        thread, self._thread = self._thread, None
        if thread is not None:
            thread.holds -= 1
            if self._run.value is UNBUILT:  # An input that is built stays with its thread.
                await thread.release()


def _details(error: BaseException | None) -> tuple[Any, Any, Any]:
    return (None, None, None) if error is None else (type(error), error, error.__traceback__)


def _is_manager(value: Any) -> bool:
    return hasattr(value, "__enter__") or hasattr(value, "__aenter__")


def is_async_hook(hook: Any) -> bool:
    """Whether a hook or an approval rule can be seen to be async without calling it."""
    while isinstance(hook, partial):
        hook = hook.func
    return is_async(hook) or inspect.isasyncgenfunction(inspect.unwrap(hook))


async def asks_approval(run: Run, context: Any) -> bool:
    """Whether the call needs a person's approval. Each rule gets `context`, the caller's own."""
    guards = run.tool._guards
    for tool in (*guards.forwarded_by, run.tool):
        if not callable(rule := tool.needs_approval):
            if rule:
                return True
            continue
        call = ToolCall(run, tool._guards.unprefixed or tool._as_given)
        call._context = context
        if tool is not run.tool:
            call._arguments = encode({"name": run.tool.name, "arguments": call.arguments})
        before, run.call = (run.call, run.context), call
        try:
            thread = None if is_async(rule) else run.handler_thread
            answer = await thread.run(rule, call) if thread else rule(call)
            answer = await run.runner.wait(answer) if inspect.isawaitable(answer) else answer
        finally:
            run.call, run.context = before
        if answer is None or answer:  # A rule that forgets to return must not let the call run.
            return True
    return False
