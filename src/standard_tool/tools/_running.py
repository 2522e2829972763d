"""Crossing between sync and async code. asyncio is slow to import, so it is imported on use."""

import inspect
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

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


def wait(awaitable: Awaitable[_T], name: str) -> _T:
    """Finish `awaitable` from sync code."""
    import asyncio

    async def main() -> _T:
        return await awaitable

    if not _loop_is_running():
        return asyncio.run(main())
    if inspect.iscoroutine(awaitable):
        awaitable.close()
    raise LoopIsRunning(
        f"tool {name!r} is async and an event loop is running; await acall() or aexecute() instead"
    )


def _loop_is_running() -> bool:
    try:
        sys.modules["asyncio"].get_running_loop()
    except RuntimeError:
        return False
    return True


async def in_thread(function: Callable[..., Any], *args: Any) -> Any:
    import asyncio

    # A future replaces a TimeoutError by a copy, and never finishes on a StopIteration.
    def run() -> tuple[Any, Exception | None]:
        try:
            return function(*args), None
        except Exception as error:
            return None, error

    result, error = await asyncio.to_thread(run)
    if error is not None:
        raise error
    return result


async def within(seconds: float, awaitable: Awaitable[_T], name: str) -> _T:
    import asyncio

    try:
        async with asyncio.timeout(seconds) as deadline:
            return await awaitable
    except TimeoutError:
        if not deadline.expired():
            raise
        raise TimedOut(f"tool {name!r} timed out after {seconds:g} s") from None
