"""Awaiting from sync code, on one event loop that lasts as long as the process.

An async client's connections belong to the loop that opened them, so every sync caller shares one.
It has no thread: whichever caller is waiting runs it. So a program with one thread keeps its async
handlers in that thread, and sync code never finds a loop running. asyncio is slow to import and a
sync program does not need it, so it is imported on use.
"""

import atexit
import inspect
import os
import sys
import threading
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from contextvars import Context, ContextVar, Token, copy_context
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from standard_tool._schemas import Chained

if TYPE_CHECKING:
    import asyncio

_T = TypeVar("_T")
_Outcome = tuple[Any, BaseException | None]


class LoopIsRunning(RuntimeError):
    """A sync call had to await inside a running loop. It is raised, and never becomes a result."""


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """The event loop that runs in this thread, if one does."""
    asyncio = sys.modules.get("asyncio")
    return asyncio._get_running_loop() if asyncio else None


def refuse_running_loop(name: str, awaitable: Awaitable[Any] | None = None) -> None:
    if running_loop() is not None:
        discard(awaitable)
        raise LoopIsRunning(
            f"tool {name!r} is async and an event loop is running; "
            "await acall() or aexecute() instead"
        )


def call_soon(loop: "asyncio.AbstractEventLoop", callback: Callable[[], object]) -> None:
    """From any thread. Nobody waits on a loop that was closed, so that is no error."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(callback)


def discard(value: Any = None) -> None:
    """Close a coroutine that nobody will await, so that Python does not warn about it."""
    if isinstance(value, Chained):
        discard(value.first)
    elif inspect.iscoroutine(value):
        value.close()


class ContextMirror:
    """Repeats the changes of another context's variables in the current context.

    Two threads cannot be in one context, and a token works only in the context that made it.
    """

    def __init__(self) -> None:
        self._seen = Context()
        self._tokens: dict[ContextVar[Any], Token[Any]] = {}

    def follow(self, source: Context) -> None:
        missing = Token.MISSING
        for variable, value in source.items():
            if self._seen.get(variable, missing) is not value is not variable.get(missing):
                self._tokens.setdefault(variable, variable.set(value))
        for variable in [each for each in self._tokens if each not in source]:
            variable.reset(self._tokens.pop(variable))
        self._seen = source


class _SharedLoop:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked child must: its copy of the loop has its parent's sockets."""
        if self._loop is not None and not self._loop.is_running():
            self._loop.close()
        self._loop = None
        self._changed = threading.Condition()
        self._awaited: Future[Any] | None = None
        """What the thread that runs the loop is waiting for."""

    def soon(self, callback: Callable[..., object], *arguments: Any) -> None:
        import asyncio
        import selectors

        with self._changed:
            if self._loop is None:
                # A forked child would share an epoll object, and unregister its parent's sockets.
                self._loop = (
                    asyncio.SelectorEventLoop(selectors.PollSelector())
                    if hasattr(os, "fork")
                    else asyncio.new_event_loop()
                )
                atexit.register(self._close)
        self._loop.call_soon_threadsafe(callback, *arguments, context=Context())

    def answer(self, future: Future[_T], value: _T) -> None:
        """From the loop, end the wait for `future`."""
        with self._changed:
            future.set_result(value)
            if self._loop and future is self._awaited:
                self._loop.stop()
            self._changed.notify_all()

    def result(self, future: Future[_T]) -> _T:
        """Wait for an `answer`, and run the loop whenever no other thread does."""
        with self._changed:
            self._changed.wait_for(lambda: future.done() or self._awaited is None)
            if future.done():
                return future.result()
            self._awaited = future
        try:
            while self._loop and not future.done():
                self._loop.run_forever()
        finally:
            with self._changed:
                self._awaited = None
                self._changed.notify_all()
        return future.result()

    def _close(self) -> None:
        """End the tasks that handlers left behind, as `asyncio.run` does."""
        import asyncio

        if (loop := self._loop) is not None and self._awaited is None:
            if tasks := [task for task in asyncio.all_tasks(loop) if task.cancel()]:
                loop.run_until_complete(asyncio.wait(tasks))
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()
            self._loop = None


_shared = _SharedLoop()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.reset)


class _OneTask:
    """Awaits one thing after another for sync code, all in the same task.

    The two halves of an async hook may share a lock or a cancel scope, which belong to a task.
    """

    def __init__(self) -> None:
        import asyncio

        self._jobs: asyncio.Queue[tuple[Any, Context, Future[Any]]] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    def finish(
        self, awaitable: Awaitable[Any] | None, context: Context
    ) -> tuple[_Outcome, Context]:
        """Await with the variables of `context`. Return the outcome, and the variables after it."""
        answer: Future[tuple[_Outcome, Context]] = Future()
        _shared.soon(self._submit, (awaitable, context, answer))
        try:
            return _shared.result(answer)
        except BaseException:  # Ctrl-C
            _shared.soon(lambda: self._task and self._task.cancel())
            _shared.result(answer)
            raise

    def close(self) -> None:
        if self._task is not None:
            self.finish(None, Context())

    def _submit(self, job: tuple[Any, Context, Future[Any]]) -> None:
        import asyncio

        self._task = self._task or asyncio.create_task(self._serve())
        self._jobs.put_nowait(job)

    async def _serve(self) -> None:
        import asyncio

        assert self._task is not None
        mirror, was_cancelled = ContextMirror(), False
        while True:
            try:
                awaitable, context, answer = await self._jobs.get()
            except asyncio.CancelledError:  # A hook's deadline passed between two jobs.
                was_cancelled = True
                continue
            if awaitable is None:
                return _shared.answer(answer, ((None, None), context))
            mirror.follow(context)
            if was_cancelled and self._task.cancelling():
                self._task.cancel()
                self._task.uncancel()  # It is the same request, delivered again.
            was_cancelled = False
            _shared.answer(answer, (await _outcome_of(awaitable), copy_context()))


@types.coroutine
def by_sync_caller(awaitable: Awaitable[_T]) -> Generator[Awaitable[_T], _T, _T]:
    """Hand an awaitable to `run_blocking`, which sends back its result."""
    return (yield awaitable)


def run_blocking(
    call: Any,
    name: str,
    context: Context | None = None,
    turns_async: Callable[[], bool] = bool,
) -> Any:
    """Run a coroutine that awaits only through `by_sync_caller`, and return its result.

    Args:
        call: The coroutine.
        name: The tool's name, for errors.
        context: Where its sync parts run, if they are to see the variables that async parts set.
        turns_async: Asked at each await. If true, a coroutine for the rest is returned instead.
    """
    resume = partial(_resume, call) if context is None else partial(context.run, _resume, call)
    is_done, value = resume()
    if is_done:
        return value
    mirror = ContextMirror()
    with closing(_OneTask()) as task:
        while not is_done:
            if turns_async():
                return _finish_on_loop(call, value)
            try:
                refuse_running_loop(name, value)
                outcome, after = task.finish(value, context.copy() if context else copy_context())
                if context is not None:
                    context.run(mirror.follow, after)
            except BaseException as error:
                outcome = None, error
            is_done, value = resume(*outcome)
    return value


def run_sync(awaitable: Awaitable[_T], name: str) -> _T:
    """Await from sync code, on the event loop that `Toolset.call` keeps for async tools.

    Args:
        awaitable: What to wait for. It may use the same async clients as the tools.
        name: The tool on whose behalf this waits, for errors.

    Raises:
        RuntimeError: An event loop is running in this thread.
    """
    result: _T = run_blocking(by_sync_caller(awaitable), name)
    return result


def _resume(
    call: Coroutine[Any, Any, Any], result: Any = None, error: BaseException | None = None
) -> tuple[bool, Any]:
    """Return True and the call's result, or False and the awaitable that it waits for."""
    try:
        return False, call.send(result) if error is None else call.throw(error)
    except StopIteration as finished:
        return True, finished.value


async def _outcome_of(awaitable: Awaitable[Any]) -> _Outcome:
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


async def _finish_on_loop(call: Coroutine[Any, Any, Any], awaitable: Any) -> Any:
    is_done, value = False, awaitable
    while not is_done:
        is_done, value = _resume(call, *await _outcome_of(value))
    return value
