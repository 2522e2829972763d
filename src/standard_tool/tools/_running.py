"""Drivers: the ways to run one flow from sync code, on an event loop, or in a worker thread.

A flow is a coroutine that passes all that it awaits through its driver's `wait`. On an event loop
that is a plain await. Elsewhere the flow is stepped by hand, and hands each awaitable to whoever
can finish it. So a flow that awaits nothing needs no event loop. asyncio is slow to import, and is
imported on use.
"""

import inspect
import sys
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from standard_tool.schemas import Chained

_T = TypeVar("_T")
Flow = Coroutine[Any, Any, _T]


class TimedOut(TimeoutError):
    """The tool's own timeout, as opposed to a TimeoutError from within its handler."""

    @classmethod
    def after(cls, seconds: float | None, name: str) -> "TimedOut":
        return cls(f"tool {name!r} timed out after {seconds:g} s")


class LoopIsRunning(RuntimeError):
    """The caller's mistake, which no tool result should hide."""


class Driver:
    """Runs a flow on the event loop that awaits it."""

    def wait(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        """Give what the flow must await, to get the result of `awaitable`."""
        return awaitable

    def beside_handler(self, flow: Flow[_T]) -> Awaitable[_T]:
        """Run a part of the flow in the thread that the handler runs in."""
        return flow

    def call_handler(self, handler: Callable[[Any, Any], Any], value: Any, context: Any) -> Any:
        return handler(value, context)


ON_LOOP = Driver()


@types.coroutine
def hand_over(awaitable: Awaitable[_T]) -> Generator[Awaitable[_T], _T, _T]:
    """Suspend a flow that is stepped by hand, until its driver has finished `awaitable`."""
    return (yield awaitable)


def step(
    flow: Flow[Any], result: Any = None, error: BaseException | None = None
) -> tuple[bool, Any]:
    """Resume a flow. Gives True and its result, or False and the awaitable that it handed over."""
    try:
        return False, flow.send(result) if error is None else flow.throw(error)
    except StopIteration as finished:
        return True, finished.value


async def finish_on_loop(flow: Flow[_T], awaitable: Awaitable[Any]) -> _T:
    """Run the rest of a flow that has handed over `awaitable`."""
    done, value = False, awaitable
    while not done:
        try:
            result, error = await value, None
        except BaseException as raised:
            result, error = None, raised
        done, value = step(flow, result, error)
    return value  # type: ignore[return-value]


class Blocking(Driver):
    """Runs a flow from sync code. An event loop runs only while the flow awaits something."""

    def wait(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        return hand_over(awaitable)

    def run(self, flow: Flow[_T], name: str, stop: Callable[[], bool] = bool) -> Any:
        """Give the flow's result; or, if `stop()` is true at an await, a coroutine for the rest."""
        done, value = step(flow)
        if done:
            return value
        import asyncio

        with ExitStack() as stack:
            loop = None
            while not done:
                if stop():
                    return finish_on_loop(flow, value)
                try:
                    _refuse_running_loop(value, name)
                    loop = loop or stack.enter_context(asyncio.Runner())
                    result, error = loop.run(_awaited(value)), None
                except BaseException as raised:
                    result, error = None, raised
                done, value = step(flow, result, error)
        return value


BLOCKING = Blocking()


class InThread(Blocking):
    """Runs one call on an event loop, with the parts beside its sync handler in a thread."""

    def __init__(self, name: str, timeout: float | None) -> None:
        self._name = name
        self._timeout = timeout

    async def beside_handler(self, flow: Flow[_T]) -> _T:
        done, value = await Timed(self._timeout, _in_thread(flow), self._name)
        return value if done else await finish_on_loop(flow, value)


async def _in_thread(flow: Flow[Any]) -> tuple[bool, Any]:
    import asyncio
    from concurrent.futures import Future

    # asyncio's own future drops what comes after it is cancelled.
    outcome: Future[tuple[bool, Any]] = Future()
    try:
        await asyncio.to_thread(lambda: outcome.set_result(step(flow)))
    except asyncio.CancelledError:
        outcome.add_done_callback(lambda late: discard(late.result()[1]))
        raise
    return outcome.result()


def is_async(function: Any) -> bool:
    while isinstance(function, partial):
        function = function.func
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


def wait(awaitable: Awaitable[_T], name: str) -> _T:
    """Finish `awaitable` from sync code, on behalf of the tool of this name."""
    import asyncio

    _refuse_running_loop(awaitable, name)
    return asyncio.run(_awaited(awaitable))


async def _awaited(awaitable: Awaitable[_T]) -> _T:
    return await awaitable


def _refuse_running_loop(awaitable: Awaitable[Any], name: str) -> None:
    try:
        sys.modules["asyncio"].get_running_loop()
    except RuntimeError:
        return
    discard(awaitable)
    raise LoopIsRunning(
        f"tool {name!r} is async and an event loop is running; await acall() or aexecute() instead"
    )


def discard(value: Any) -> None:
    """Close a coroutine that nobody will await, or Python warns of it."""
    if isinstance(value, Chained | Timed):
        discard(value.first)
    elif inspect.iscoroutine(value):
        value.close()


class Timed(Awaitable[_T]):
    """Awaits `first`, and raises `TimedOut` if that takes longer than `seconds`."""

    def __init__(self, seconds: float | None, first: Awaitable[_T], name: str) -> None:
        self.first = first
        self._seconds = seconds
        self._name = name

    def __await__(self) -> Generator[Any, None, _T]:
        return self._finish().__await__()

    async def _finish(self) -> _T:
        import asyncio

        try:
            async with asyncio.timeout(self._seconds) as deadline:
                return await self.first
        except TimeoutError:
            if not deadline.expired():
                raise
            raise TimedOut.after(self._seconds, self._name) from None
