"""Hooks and approval: the stages between a call's check and its handler."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, final

from standard_tool._json import decoder
from standard_tool._schemas import encode
from standard_tool._tools._outcomes import failure, result_of
from standard_tool._tools._result import ToolResult
from standard_tool._tools._running import BLOCKING, is_stray_cancellation
from standard_tool._tools._stages import Run
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import StandardToolV0

_Around = AbstractContextManager[Any] | AbstractAsyncContextManager[Any] | None
Hook = Callable[["ToolCall"], _Around | Awaitable[_Around]]
NeedsApproval = bool | Callable[["ToolCall"], bool | Awaitable[bool]]


@final
class ToolCall:
    """One call, as a hook, an approval predicate or the caller of `pending` sees it."""

    __slots__ = ("_arguments", "_id", "_response", "_result", "_run", "_tool")

    def __init__(self, run: Run, tool: StandardToolV0, id: str | None, /) -> None:
        """Private: calls come from a Toolset."""
        self._run = run
        self._tool = tool
        self._id = id
        self._arguments = encode(run.data)
        self._result: ToolResult | None = None
        self._response: tuple[Run, Awaitable[bytes]] | None = None

    @property
    def name(self) -> str:
        """The tool's name in the toolset."""
        return self._run.tool.name

    @property
    def tool(self) -> StandardToolV0:
        """The tool itself, as the toolset holds it."""
        return self._tool

    @property
    def arguments(self) -> Any:
        """The checked and repaired JSON data that the handler's input is built from.

        Each read gives a fresh copy, so no hook can change what another saw. If the input was
        refused, this is as much as could be read of it, or None.
        """
        return decoder()(self._arguments)

    @property
    def context(self) -> Any:
        """What the caller passed as `context`."""
        return self._run.context

    @property
    def id(self) -> str | None:
        """The provider's or the framework's id for the call, or None."""
        return self._id

    @property
    def result(self) -> ToolResult | None:
        """None until it is known. For refused input it is known before the first hook."""
        return self._result

    def respond(self, value: Any) -> None:
        """Set the result: before the handler this skips it, and afterwards it replaces its result.

        Args:
            value: Anything that the handler might return, or an earlier `ToolResult`. It goes
                through the output check, and a failure becomes the result.
        """
        run = self._run.in_place_of_output(self._result)
        try:
            if isinstance(value, ToolResult):
                self._result = self._checked(value)
            elif checking := run.dump(value):
                self._response = run, checking
            else:
                self._result = result_of(run)
        except Exception as error:
            self._result = failure(run, error, has_run=self._has_run)

    def _checked(self, earlier: ToolResult) -> ToolResult:
        port = self._run.in_place_of_output(None).output_port
        check = None if port is None or earlier.is_error else port.output_check
        if check and (issues := check.issues(decoder()(earlier._json))):
            raise StandardToolValidationError("output", issues)
        return earlier._replace(repairs=self._run.repairs)

    @property
    def _has_run(self) -> bool:
        return self._run.stage == "output"

    async def _settle_response(self) -> None:
        """Finish a `respond` whose output schema validates asynchronously."""
        assert self._response is not None
        (run, checking), self._response = self._response, None
        try:
            run.text = await run.driver.wait(checking)
            self._result = result_of(run)
        except BaseException as error:
            self._result = failure(run, run.contain(error), has_run=self._has_run)

    def _fail(self, error: BaseException) -> None:
        """Make the error of a hook or a predicate the result."""
        run = self._run.in_place_of_output(None)
        run.stage = "input"  # So that a validation error of the hook's own making is masked.
        self._result = failure(run, run.contain(error), has_run=self._has_run)

    def __repr__(self) -> str:
        return f"ToolCall(name={self.name!r}, arguments={self.arguments!r}, id={self.id!r})"


async def around(
    hooks: Sequence[Hook], call: ToolCall, inside: Callable[[], Awaitable[ToolResult | None]]
) -> None:
    """Run `inside` within the hooks, the first outermost, unless the result is known by then."""
    if not hooks:
        if call._result is None:
            call._result = await inside() or call._result
        return None
    wait = call._run.driver.wait
    try:
        manager: Any = hooks[0](call)
        if manager is not None and not _is_manager(manager) and inspect.isawaitable(manager):
            manager = await wait(manager)
        is_async = _is_async_manager(manager, hooks[0], call)
        if is_async:
            await wait(manager.__aenter__())
        elif manager is not None:
            manager.__enter__()
    except BaseException as error:
        return call._fail(error)

    interruption: tuple[Any, Any, Any] = None, None, None
    try:
        if call._response:
            await call._settle_response()
        await around(hooks[1:], call, inside)
    except BaseException as error:
        interruption = type(error), error, error.__traceback__
    try:
        if is_async:
            await wait(manager.__aexit__(*interruption))
        elif manager is not None:
            manager.__exit__(*interruption)
        if call._response:
            await call._settle_response()
    except BaseException as error:
        call._fail(error)
    if (interrupt := interruption[1]) is not None:
        # A hook's own deadline takes its cancellation back on exit. No hook can suppress another.
        if not is_stray_cancellation(interrupt):
            raise interrupt
        if call._result is None:
            call._fail(interrupt)
    return None


def _is_manager(value: Any) -> bool:
    return hasattr(value, "__enter__") or hasattr(value, "__aenter__")


def _is_async_manager(manager: Any, hook: Hook, call: ToolCall) -> bool:
    if manager is not None and not _is_manager(manager):
        # A guard that lacks its decorator, or returns False, must not let the call through.
        raise TypeError(
            f"the hook {hook!r} gave a {type(manager).__name__}, not a context manager or None; "
            "decorate a generator with @contextmanager, and refuse a call by raising ToolError"
        )
    prefers_sync = call._run.driver is BLOCKING and hasattr(manager, "__enter__")
    return hasattr(manager, "__aenter__") and not prefers_sync


async def asks_approval(rule: NeedsApproval, call: ToolCall) -> bool:
    """Whether a tool's `needs_approval` holds for this call."""
    verdict = rule(call) if callable(rule) else rule
    return bool(await call._run.driver.wait(verdict) if inspect.isawaitable(verdict) else verdict)
