"""Drivers: the ways to run one flow from sync code, on an event loop, or in a worker thread.

A flow is a coroutine that passes all that it awaits through its driver. On an event loop
that is a plain await. Elsewhere the flow is stepped by hand, and hands each awaitable to whoever
can finish it. So a flow that awaits nothing needs no event loop. asyncio is slow to import, and is
imported on use.
"""

import inspect
import sys
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import closing
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from standard_tool._schemas import Chained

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

    left_running = False
    """Whether the call gave up on a thread, which cannot be stopped and so runs on."""

    def wait(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        """Give what the flow must await, to get the result of `awaitable`."""
        return awaitable

    def beside_handler(self, flow: Flow[_T]) -> Awaitable[_T]:
        """Run a part of the flow in the thread that the handler runs in."""
        return flow

    def wait_beside_handler(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        """`wait`, for such a part."""
        return awaitable

    def call_handler(self, handler: Callable[[Any, Any], Any], value: Any, context: Any) -> Any:
        return handler(value, context)

    def close(self) -> None:
        """Give back the thread, if the call took one."""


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


async def outcome_of(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """Await something on behalf of a flow, and give the result or the error to resume it with."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


async def finish_on_loop(flow: Flow[_T], awaitable: Any) -> _T:
    """Run the rest of a flow that has handed over `awaitable`."""
    done, value = False, awaitable
    while not done:
        done, value = step(flow, *await outcome_of(value))
    return value  # type: ignore[no-any-return]


class Blocking(Driver):
    """Runs a flow from sync code. An event loop runs only while the flow awaits something."""

    def wait(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        return hand_over(awaitable)

    wait_beside_handler = wait

    def run(
        self,
        flow: Flow[Any],
        name: str,
        *,
        shares_variables: bool = False,
        turns_async: Callable[[], bool] = bool,
    ) -> Any:
        """Give the result of a flow, which runs on behalf of the tool of this name.

        With `shares_variables`, its sync and async parts see each other's context variables. If
        `turns_async()` is true at an await, what is given is a coroutine that runs the rest.
        """
        context = copy_context() if shares_variables else None
        resume: Callable[..., tuple[bool, Any]]
        resume = step if context is None else lambda *args: context.run(step, *args)
        done, value = resume(flow)
        if done:
            return value
        from standard_tool._tools._waiter import Waiter

        with closing(Waiter(context)) as waiter:
            while not done:
                if turns_async():
                    return finish_on_loop(flow, value)
                try:
                    _refuse_running_loop(value, name)
                    outcome = waiter.finish(outcome_of(value))
                except BaseException as error:
                    outcome = None, error
                done, value = resume(flow, *outcome)
        return value


BLOCKING = Blocking()


def is_stray_cancellation(error: BaseException) -> bool:
    """Whether `error` comes from awaiting something cancelled, while the call itself is not."""
    asyncio = sys.modules.get("asyncio")
    if asyncio is None or not isinstance(error, asyncio.CancelledError):
        return False
    try:
        return not asyncio.current_task().cancelling()
    except RuntimeError:  # No loop runs in this thread, so nothing can have cancelled it.
        return True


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
    if isinstance(value, Chained):
        discard(value.first)
    elif inspect.iscoroutine(value):
        value.close()


async def within(seconds: float, name: str, awaitable: Awaitable[_T]) -> _T:
    """Await a tool's handler, and raise `TimedOut` if that takes longer than `seconds`."""
    import asyncio

    try:
        async with asyncio.timeout(seconds) as deadline:
            return await awaitable
    except TimeoutError:
        if not deadline.expired():
            raise
        raise TimedOut.after(seconds, name) from None
