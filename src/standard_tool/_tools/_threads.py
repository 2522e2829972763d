"""Where the steps of a call run: on the event loop, in a worker thread, or in the caller's thread.

A call is one coroutine. It passes blocking work to its runner's `run`, and awaitables to its
runner's `wait`, so the same code serves sync and async callers. asyncio is slow to import and a
sync program does not need it, so it is imported on use.
"""

import inspect
import os
import sys
import threading
import time
import types
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from contextvars import Context, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from standard_tool._schemas import Chained
from standard_tool.errors import ToolError

if TYPE_CHECKING:
    import asyncio

_T = TypeVar("_T")

MAX_RUNNING = 128
"""Sync handlers at once. Further calls wait their turn, and their timeouts have not started."""
MAX_ABANDONED_PER_TOOL = 256
MAX_ABANDONED = 1024
_IDLE_SECONDS = 10


class TimedOut(TimeoutError):
    """The tool's own timeout, as opposed to a TimeoutError that its handler raises."""

    @classmethod
    def after(cls, seconds: float, name: str) -> "TimedOut":
        return cls(f"tool {name!r} timed out after {seconds:g} s")


class LoopIsRunning(RuntimeError):
    """A sync call had to await inside a running loop. It is raised, and never becomes a result."""


class Runner:
    """Runs every step on the event loop that awaits the call."""

    is_async = True
    """Whether the caller awaits the call."""
    is_abandoned = False
    """Whether the call stopped waiting for its thread, which cannot be stopped and so runs on."""

    async def run(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """Call a function that may block."""
        return function(*arguments)

    def wait(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        """Return what the call must await to get the result of `awaitable`."""
        return awaitable

    def release(self) -> None:
        """Give back the thread, if the call took one. A later `run` takes another."""


class _Blocking(Runner):
    """Runs every step in a sync caller's own thread, under `run_blocking`."""

    is_async = False

    @types.coroutine
    def wait(self, awaitable: Awaitable[_T]) -> Generator[Awaitable[_T], _T, _T]:
        return (yield awaitable)


ON_LOOP = Runner()
BLOCKING: Runner = _Blocking()


class InThread(Runner):
    """Runs one call on an event loop, and its blocking steps in one worker thread."""

    _worker: "_Worker | None" = None
    _job_done: "asyncio.Future[None]"
    _timer: "asyncio.TimerHandle | None" = None
    _is_in_handler = False

    def __init__(self, name: str) -> None:
        self._name = name

    async def run(self, function: Callable[..., _T], *arguments: Any) -> _T:
        import asyncio

        worker = self._worker = self._worker or await _pool.acquire(self._name)
        context = copy_context()
        # Not set on the future, which would replace a TimeoutError and reject a StopIteration.
        results: list[_T] = []
        errors: list[BaseException] = []

        def job() -> None:
            try:
                results.append(context.run(function, *arguments))
            except BaseException as error:
                errors.append(error)
            self._call_on_loop(self._wake)

        self._job_done = asyncio.get_running_loop().create_future()
        worker.jobs.put(job)
        try:
            await self._job_done
        except BaseException:
            self.is_abandoned = True
            worker.jobs.put(lambda: _discard(*results))
            raise
        finally:
            if self._timer is not None:
                self._timer.cancel()
        if errors:
            raise errors[0]
        return results[0]

    def call_handler(self, timeout: float | None, handler: Callable[[], Any]) -> Any:
        """Call the handler from within `run`. The timeout covers only this part of the job."""
        if self.is_abandoned:  # The call was cancelled while its input was being built.
            return None
        self._is_in_handler = True
        if timeout is not None:
            self._call_on_loop(self._start_timer, time.monotonic(), timeout)
        try:
            return handler()
        finally:
            self._is_in_handler = False

    def release(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            _pool.release(worker, self._name if self.is_abandoned else None)

    def _call_on_loop(self, callback: Callable[..., None], *arguments: Any) -> None:
        with suppress(RuntimeError):  # The loop was closed, so nobody is waiting.
            self._job_done.get_loop().call_soon_threadsafe(callback, *arguments)

    def _wake(self) -> None:
        if not self._job_done.done():
            self._job_done.set_result(None)

    def _start_timer(self, started: float, timeout: float) -> None:
        if not self._job_done.done():
            left = started + timeout - time.monotonic()
            self._timer = self._job_done.get_loop().call_later(left, self._expire, timeout)

    def _expire(self, timeout: float) -> None:
        if self._is_in_handler and not self._job_done.done():
            self._job_done.set_exception(TimedOut.after(timeout, self._name))


class _Worker(threading.Thread):
    """Runs its jobs in order.

    It is a daemon of our own, because the loop's default executor is small and is joined at exit:
    a few handlers that never return would stop the host's own work, and then its shutdown.
    """

    def __init__(self) -> None:
        super().__init__(name="standard-tool", daemon=True)
        self.jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def run(self) -> None:
        while True:
            try:
                self.jobs.get(timeout=_IDLE_SECONDS)()
            except Empty:
                if _pool.retire(self):
                    return


class _Pool:
    """Lends workers to every event loop in the process, at most `MAX_RUNNING` at once.

    Idle workers are reused, since starting a thread takes as long as the rest of a small call.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.abandoned: Counter[str] = Counter()
        self._lock = threading.RLock()
        self._running = 0
        self._waiting: deque[Future[None]] = deque()
        self._idle: list[_Worker] = []

    async def acquire(self, name: str) -> _Worker:
        """Wait for a free slot, and return a worker for a call of the tool of this name."""
        import asyncio

        turn: Future[None] | None = None
        with self._lock:
            # A handler that calls tools itself would wait for the slot that it holds.
            if self._running < MAX_RUNNING or type(threading.current_thread()) is _Worker:
                self._running += 1
            else:
                self._waiting.append(turn := Future())
        try:
            if turn is not None:
                await asyncio.wrap_future(turn)
            return self._free_worker(name)
        except BaseException:
            if turn is None or not turn.cancel():
                self._free_slot()
            raise

    def release(self, worker: _Worker, abandoned_by: str | None) -> None:
        """Free the worker's slot now, and the worker once its jobs are done."""
        with self._lock:
            if abandoned_by is None:
                self._idle.append(worker)
            else:
                self.abandoned[abandoned_by] += 1
                worker.jobs.put(partial(self._recover, worker, abandoned_by))
            self._free_slot()

    def retire(self, worker: _Worker) -> bool:
        """Forget the worker if it is idle, and return whether it was."""
        with self._lock:
            if is_idle := worker in self._idle:
                self._idle.remove(worker)
            return is_idle

    def _free_worker(self, name: str) -> _Worker:
        with self._lock:
            for count, limit, whose in (
                (self.abandoned[name], MAX_ABANDONED_PER_TOOL, "its"),
                (self.abandoned.total(), MAX_ABANDONED, "this process's"),
            ):
                if count >= limit:
                    raise ToolError(
                        f"tool {name!r} was not run: too many of {whose} earlier calls timed out "
                        f"or were cancelled, and are still running (the limit is {limit})"
                    )
            if self._idle:
                return self._idle.pop()
        worker = _Worker()
        worker.start()
        return worker

    def _free_slot(self) -> None:
        with self._lock:
            while self._waiting:
                if (turn := self._waiting.popleft()).set_running_or_notify_cancel():
                    turn.set_result(None)
                    return
            self._running -= 1

    def _recover(self, worker: _Worker, name: str) -> None:
        with self._lock:
            self.abandoned -= Counter([name])
            self._idle.append(worker)


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


def run_blocking(
    call: Coroutine[Any, Any, Any],
    name: str,
    context: Context | None = None,
    turns_async: Callable[[], bool] = bool,
) -> Any:
    """Run a call that uses `BLOCKING`, and return its result.

    An event loop runs only while the call awaits something, so sync code never finds one running.

    Args:
        call: The coroutine.
        name: The tool's name, for errors.
        context: Where both its sync and async parts run, so that they share context variables.
        turns_async: Asked at each await. If true, a coroutine for the rest is returned instead.
    """
    resume = partial(_resume, call) if context is None else partial(context.run, _resume, call)
    is_done, value = resume()
    if is_done:
        return value
    with closing(_OneTask(context)) as task:
        while not is_done:
            if turns_async():
                return _finish_on_loop(call, value)
            try:
                _refuse_running_loop(value, name)
                outcome = task.finish(_outcome_of(value))
            except BaseException as error:
                outcome = None, error
            is_done, value = resume(*outcome)
    return value


def _resume(
    call: Coroutine[Any, Any, Any], result: Any = None, error: BaseException | None = None
) -> tuple[bool, Any]:
    """Return True and the call's result, or False and the awaitable that it waits for."""
    try:
        return False, call.send(result) if error is None else call.throw(error)
    except StopIteration as finished:
        return True, finished.value


async def _outcome_of(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


async def _finish_on_loop(call: Coroutine[Any, Any, Any], awaitable: Any) -> Any:
    is_done, value = False, awaitable
    while not is_done:
        is_done, value = _resume(call, *await _outcome_of(value))
    return value


class _OneTask:
    """Awaits one thing after another for sync code, all in the same task.

    The two halves of an async hook may share a lock or a cancel scope, which belong to a task.
    """

    def __init__(self, context: Context | None) -> None:
        import asyncio

        self._context = context
        self._runner = asyncio.Runner()
        self._jobs: asyncio.Queue[tuple[Awaitable[Any], asyncio.Future[Any]]] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None
        self._is_closed = False

    def finish(self, awaitable: Awaitable[_T]) -> _T:
        """Run the event loop until `awaitable`, which must not raise, is done."""
        return self._runner.run(self._submit(awaitable))

    def close(self) -> None:
        self._is_closed = True
        self._runner.close()

    async def _submit(self, awaitable: Awaitable[_T]) -> _T:
        import asyncio

        self._task = self._task or asyncio.create_task(self._serve(), context=self._context)
        answer: asyncio.Future[_T] = asyncio.Future()
        self._jobs.put_nowait((awaitable, answer))
        try:
            return await asyncio.shield(answer)
        except asyncio.CancelledError:  # Ctrl-C
            self._task.cancel()
            raise

    async def _serve(self) -> None:
        import asyncio

        while not self._is_closed:
            # Between jobs a hook's deadline has nothing to cancel, and its exit is still to run.
            with suppress(asyncio.CancelledError):
                awaitable, answer = await self._jobs.get()
                answer.set_result(await awaitable)


def wait(awaitable: Awaitable[_T], name: str) -> _T:
    """Finish `awaitable` from sync code, on behalf of the tool of this name."""
    import asyncio

    async def main() -> _T:
        return await awaitable

    _refuse_running_loop(awaitable, name)
    return asyncio.run(main())


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """The event loop that runs in this thread, if one does."""
    asyncio = sys.modules.get("asyncio")
    return asyncio._get_running_loop() if asyncio else None


def _refuse_running_loop(awaitable: Awaitable[Any], name: str) -> None:
    if running_loop() is None:
        return
    _discard(awaitable)
    raise LoopIsRunning(
        f"tool {name!r} is async and an event loop is running; await acall() or aexecute() instead"
    )


def _discard(value: Any = None) -> None:
    """Close a coroutine that nobody will await, so that Python does not warn about it."""
    if isinstance(value, Chained):
        _discard(value.first)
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
    """Whether this is an async function, a partial of one or an object with an async `__call__`."""
    while isinstance(function, partial):
        function = function.func
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )
