"""Hooks and approval, which run between a call's check and its handler."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, final

from standard_tool._json import decode, encode
from standard_tool._tools._result import ToolResult
from standard_tool._tools._steps import Run, current_run
from standard_tool._tools._threads import BLOCKING, is_stray_cancellation
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import StandardToolV0

_Manager = AbstractContextManager[Any] | AbstractAsyncContextManager[Any] | None
Hook = Callable[["ToolCall"], _Manager | Awaitable[_Manager]]
NeedsApproval = bool | Callable[["ToolCall"], bool | Awaitable[bool]]


@final
class ToolCall:
    """One call, as a hook, an approval rule or the caller of `pending` sees it."""

    __slots__ = ("_arguments", "_response", "_result", "_run")

    def __init__(self, run: Run, /) -> None:
        """Private: calls come from a Toolset."""
        self._run = run
        run.call = self
        self._arguments = encode(run.data)
        self._result: ToolResult | None = None
        self._response: tuple[Run, Awaitable[None]] | None = None

    @property
    def name(self) -> str:
        """The tool's name in the toolset."""
        return self._run.tool.name

    @property
    def tool(self) -> StandardToolV0:
        """The tool itself, as the toolset holds it."""
        tool: StandardToolV0 = self._run.given or self._run.tool  # type: ignore[assignment]
        return tool

    @property
    def arguments(self) -> Any:
        """The checked and repaired JSON data that the handler's input is built from.

        Each read returns a fresh copy, so no hook can change what another saw. If the input was
        rejected, this is as much as could be read of it, or None.
        """
        return decode(self._arguments)

    @property
    def context(self) -> Any:
        """What the caller passed as `context`."""
        return self._run.context

    @property
    def id(self) -> str | None:
        """The provider's or the framework's id for the call, or None."""
        return self._run.id

    @property
    def result(self) -> ToolResult | None:
        """None until it is known. For rejected input it is known before the first hook."""
        return self._result

    def respond(self, value: Any) -> None:
        """Set the result: before the handler this skips it, and afterwards it replaces its result.

        Args:
            value: Anything that the handler might return, or an earlier `ToolResult`. It goes
                through the output check, and a failure becomes the result.
        """
        run = self._run.for_replacement()
        try:
            if isinstance(value, ToolResult):
                _check_earlier_result(run, value)
                self._result = value._replace(repairs=run.repairs)
            elif pending := run.dump(value, True, self._result.media if self._result else ()):
                self._response = run, pending
            else:
                self._result = run.result()
        except Exception as error:
            self._result = run.failure(error, has_run=self._has_run)

    @property
    def _has_run(self) -> bool:
        return self._run.stage == "output"

    async def _finish_response(self) -> None:
        """Finish a `respond` whose output schema validates asynchronously."""
        assert self._response is not None
        (run, pending), self._response = self._response, None
        try:
            await run.runner.wait(pending)
            self._result = run.result()
        except BaseException as error:
            self._result = run.failure(run.contain(error), has_run=self._has_run)

    def _fail(self, error: BaseException) -> None:
        """Make the error of a hook or an approval rule the result."""
        run = self._run.for_replacement()
        run.stage = "input"  # So that a validation error raised by the hook's own code is masked.
        self._result = run.failure(run.contain(error), has_run=self._has_run)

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


async def run_in_hooks(
    hooks: Sequence[Hook], call: ToolCall, body: Callable[[], Awaitable[None]]
) -> None:
    """Run `body` inside the hooks, the first outermost. It is skipped if the result is known."""
    if not hooks:
        if call._result is None:
            await body()
        return
    runner = call._run.runner
    try:
        manager: Any = hooks[0](call)
        if manager is not None and not _is_manager(manager) and inspect.isawaitable(manager):
            manager = await runner.wait(manager)
        is_async = _is_async_manager(manager, hooks[0], call)
        if is_async:
            await runner.wait(manager.__aenter__())
        elif manager is not None:
            manager.__enter__()
    except BaseException as error:
        call._fail(error)
        return

    raised: BaseException | None = None
    try:
        if call._response:
            await call._finish_response()
        await run_in_hooks(hooks[1:], call, body)
    except BaseException as error:
        raised = error

    details = (None, None, None) if raised is None else (type(raised), raised, raised.__traceback__)
    try:
        if is_async:
            await runner.wait(manager.__aexit__(*details))
        elif manager is not None:
            manager.__exit__(*details)
        if call._response:
            await call._finish_response()
    except BaseException as error:
        call._fail(error)
    if raised is not None:
        # A hook's own deadline withdraws its cancellation on exit. No hook can suppress another's.
        if not is_stray_cancellation(raised):
            raise raised
        if call._result is None:
            call._fail(raised)


def _is_manager(value: Any) -> bool:
    return hasattr(value, "__enter__") or hasattr(value, "__aenter__")


def _is_async_manager(manager: Any, hook: Hook, call: ToolCall) -> bool:
    if manager is not None and not _is_manager(manager):
        # A guard that lacks its decorator, or returns False, must not let the call through.
        raise TypeError(
            f"the hook {hook!r} gave a {type(manager).__name__}, not a context manager or None; "
            "decorate a generator with @contextmanager, and refuse a call by raising ToolError"
        )
    prefers_sync = call._run.runner is BLOCKING and hasattr(manager, "__enter__")
    return hasattr(manager, "__aenter__") and not prefers_sync


async def asks_approval(call: ToolCall) -> bool:
    """Whether the tool's `needs_approval` holds for this call."""
    rule = call._run.tool.needs_approval
    answer = rule(call) if callable(rule) else rule
    return bool(await call._run.runner.wait(answer) if inspect.isawaitable(answer) else answer)
