"""Progress, from a running handler to its caller's listener."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, TypeVar

from standard_tool._running import current_run
from standard_tool._tools._loop import call_soon, run_sync, running_loop
from standard_tool._tools._threads import Runner

if TYPE_CHECKING:
    import asyncio

_T = TypeVar("_T")
OnProgress = Callable[[float, float | None, str | None], object]
_log = logging.getLogger("standard_tool")


def report_progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Tell the caller how far the running call has got. It does nothing if nobody listens.

    It is a plain function, for sync and async handlers alike.

    Args:
        done: How much is done, in any unit.
        total: How much there is to do, if that is known.
        message: What is going on, for a person.
    """
    run = current_run.get()
    if run is not None and run.report is not None:
        run.report(done, total, message)


class Progress:
    """Delivers one call's reports in order: on the caller's event loop, if it awaits the call."""

    def __init__(self, listener: OnProgress) -> None:
        if not callable(listener):
            raise TypeError(f"on_progress must be a function, not {listener!r}")
        self._listener = listener
        self._context = copy_context()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._last: asyncio.Task[None] | None = None
        self._queued: deque[tuple[Any, ...]] = deque()
        self._is_open = True

    async def around(self, call: Awaitable[_T], runner: Runner) -> _T:
        """Await the call, and then the reports that an async listener has not finished."""
        self._loop = running_loop() if runner.is_async else None
        try:
            result = await call
            self._flush()  # The call may end before the loop has seen what a thread queued.
            self._is_open = False
            if self._last is not None:
                await runner.wait(self._last)
            return result
        finally:
            self._is_open = False
            if self._last is not None and not self._last.done():
                self._last.get_loop().call_soon_threadsafe(self._last.cancel)

    def report(self, *update: Any) -> None:
        if self._loop is None:
            self._context.copy().run(self._deliver, *update)
            return
        self._queued.append(update)
        if self._loop is running_loop():
            self._flush()
        else:
            call_soon(self._loop, self._flush)

    def _flush(self) -> None:
        while self._queued:
            self._context.copy().run(self._deliver, *self._queued.popleft())

    def _deliver(self, *update: Any) -> None:
        try:
            if not self._is_open or not isawaitable(sending := self._listener(*update)):
                return
            if loop := running_loop():
                self._last = loop.create_task(_after(self._last, sending))
            else:
                run_sync(_after(self._last, sending), "on_progress")
        except Exception:
            _log.warning("on_progress failed", exc_info=True)


async def _after(earlier: Awaitable[None] | None, sending: Awaitable[Any]) -> None:
    try:
        if earlier is not None:
            await earlier
        await sending
    except Exception:
        _log.warning("on_progress failed", exc_info=True)
