"""Crossing between sync and async code. asyncio is slow to import, so it is imported on use."""

import inspect
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from standard_tool.schemas import Later

_T = TypeVar("_T")


class TimedOut(TimeoutError):
    """The tool's own timeout, as opposed to a TimeoutError from within its handler."""


class LoopIsRunning(RuntimeError):
    """The caller's mistake, which no tool result should hide."""


def is_async(function: Any) -> bool:
    while isinstance(function, partial):
        function = function.func
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


def wait(awaitable: Awaitable[_T], name: str, timeout: float | None = None) -> _T:
    """Finish `awaitable` from sync code."""
    import asyncio

    if not _loop_is_running():
        return asyncio.run(within(timeout, awaitable, name))
    _discard(awaitable)
    raise LoopIsRunning(
        f"tool {name!r} is async and an event loop is running; await acall() or aexecute() instead"
    )


def _discard(value: Any) -> None:
    """Close a coroutine that nobody will await, or Python warns of it."""
    if isinstance(value, Later):
        _discard(value.first)
    elif inspect.iscoroutine(value):
        value.close()


def _loop_is_running() -> bool:
    try:
        sys.modules["asyncio"].get_running_loop()
    except RuntimeError:
        return False
    return True


async def in_thread(function: Callable[..., Any], *args: Any) -> Any:
    import asyncio
    from concurrent.futures import Future

    # Not left to asyncio's future, which replaces a TimeoutError by a copy, never finishes on a
    # StopIteration, and drops what comes after it is cancelled.
    outcome: Future[tuple[Any, Exception | None]] = Future()

    def run() -> None:
        try:
            outcome.set_result((function(*args), None))
        except Exception as error:
            outcome.set_result((None, error))

    try:
        await asyncio.to_thread(run)
    except asyncio.CancelledError:
        outcome.add_done_callback(lambda late: _discard(late.result()[0]))
        raise
    result, error = outcome.result()
    if error is not None:
        raise error
    return result


async def within(seconds: float | None, awaitable: Awaitable[_T], name: str) -> _T:
    import asyncio

    try:
        async with asyncio.timeout(seconds) as deadline:
            return await awaitable
    except TimeoutError:
        if not deadline.expired():
            raise
        raise TimedOut(f"tool {name!r} timed out after {seconds:g} s") from None
