"""Where the steps of a call run: on the event loop, in a worker thread, or in the caller's thread.

A call is one coroutine. It passes blocking work to its runner's `run`, and awaitables to its
runner's `wait`, so the same code serves sync and async callers. asyncio is slow to import and a
sync program does not need it, so it is imported on use.
"""

import inspect
import logging
import math
import os
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import Context, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from standard_tool._foreign import django
from standard_tool._tools._loop import ContextMirror, by_sync_caller, call_soon, discard
from standard_tool.errors import ToolError

_T = TypeVar("_T")
_log = logging.getLogger("standard_tool")

_THREADS_VARIABLE = "STANDARD_TOOL_THREADS"
_DEFAULT_THREADS = 40  # Each may hold a connection, and PostgreSQL allows 100 by default.
MAX_ABANDONED_PER_TOOL = 256
MAX_ABANDONED = 1024
_IDLE_SECONDS = 10
_STUCK_SECONDS = 30  # As long as SQLAlchemy waits for a connection.


class TimedOut(TimeoutError):
    """The tool's own timeout, as opposed to a TimeoutError that its handler raises."""

    @classmethod
    def after(cls, seconds: float, name: str) -> "TimedOut":
        return cls(f"tool {name!r} timed out after {seconds:g} s")


class Runner:
    """Runs every step on the event loop that awaits the call."""

    is_async = True
    """Whether the caller awaits the call."""
    has_thread = False
    abandoned_for: BaseException | None = None
    """Why the call stopped waiting for its thread, which cannot be stopped and so runs on."""

    async def run(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """Call a function that may block."""
        return function(*arguments)

    def wait(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        """Return what the call must await to get the result of `awaitable`."""
        return awaitable

    async def release(self) -> None:
        """Give back the thread, if the call took one. A later `run` takes another."""


class _Blocking(Runner):
    """Runs every step in a sync caller's own thread, under `run_blocking`."""

    is_async = False
    wait = staticmethod(by_sync_caller)


ON_LOOP = Runner()
BLOCKING: Runner = _Blocking()


class InThread(Runner):
    """Runs one call on an event loop, and its blocking steps in one worker thread.

    Attributes:
        context: Where every step in the thread runs. It follows the caller's variables.
        holds: The open hooks that need this very thread, so that `release` must keep it.
    """

    has_thread = True
    holds = 0
    worker: "_Worker | None" = None
    _deadline = math.inf
    """When the handler times out, while it runs. The timeout covers no other step."""

    def __init__(self, name: str, timeout: float | None, *, is_exempt: bool) -> None:
        """A call `is_exempt` from the limit on threads if a thread is waiting for it."""
        self._name, self._timeout, self._is_exempt = name, timeout, is_exempt
        self.context, self._mirror = Context(), ContextMirror()

    async def run(self, function: Callable[..., _T], *arguments: Any) -> _T:
        self.worker = self.worker or await _pool.acquire(self._name, self._is_exempt)
        # Not set on a future, which would replace a TimeoutError and reject a StopIteration.
        results: list[_T] = []
        errors: list[BaseException] = []
        variables = copy_context()

        def job() -> None:
            try:
                results.append(self._in_context(variables, function, *arguments))
            except BaseException as error:
                errors.append(error)

        try:
            self.worker.jobs.put(job)
            await self._wait_for_jobs(self.worker)
        except BaseException as error:
            self.abandoned_for = error
            self.worker.jobs.put(lambda: discard(*results))
            raise
        if errors:
            raise errors[0]
        return results[0]

    def run_later(self, function: Callable[..., object], *arguments: Any) -> None:
        """Queue a function behind the job that was abandoned."""
        assert self.worker is not None
        self.worker.jobs.put(partial(self._in_context, copy_context(), function, *arguments))

    def call_handler(self, handler: Callable[..., Any], *arguments: Any) -> Any:
        """Call the handler from within `run`, and start its timeout."""
        if self.abandoned_for:  # The call was cancelled while its input was being built.
            return None
        self._deadline = time.monotonic() + (self._timeout or math.inf)
        try:
            return handler(*arguments)
        finally:
            self._deadline = math.inf

    async def release(self) -> None:
        if (worker := self.worker) is None or self.holds:
            return
        try:
            if self.abandoned_for:
                self.run_later(django.close_connections)
            elif django.connections() is not None:
                await self.run(_logging_errors, django.close_connections)
        finally:
            self.worker = None
            _pool.release(worker, self._name if self.abandoned_for else None)

    def _in_context(self, variables: Context, function: Callable[..., _T], *arguments: Any) -> _T:
        self.context.run(self._mirror.follow, variables)
        return self.context.run(function, *arguments)

    async def _wait_for_jobs(self, worker: "_Worker") -> None:
        import asyncio

        loop = asyncio.get_running_loop()
        done = loop.create_future()
        timer = None

        def wake() -> None:
            if not done.done():
                done.set_result(None)

        def watch() -> None:
            nonlocal timer
            try:
                timer = loop.call_later(self._seconds_to_wait(), watch)
            except TimedOut as error:
                if not done.done():
                    done.set_exception(error)

        worker.jobs.put(partial(call_soon, loop, wake))
        if self._timeout:
            watch()
        try:
            await done
        finally:
            if timer is not None:
                timer.cancel()

    def _seconds_to_wait(self) -> float:
        """How long the handler cannot time out, even if it starts now. Raises if it has."""
        assert self._timeout is not None
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimedOut.after(self._timeout, self._name)
        return min(left, self._timeout, threading.TIMEOUT_MAX)


class BlockingInThread(_Blocking, InThread):
    """`InThread` for a sync caller, who cannot otherwise stop waiting for a sync handler."""

    async def _wait_for_jobs(self, worker: "_Worker") -> None:
        busy = threading.Lock()  # Quicker than an Event.
        busy.acquire()
        worker.jobs.put(busy.release)
        while not busy.acquire(timeout=self._seconds_to_wait()):
            pass


def _logging_errors(job: Callable[[], object]) -> None:
    try:
        job()
    except BaseException:
        _log.exception("cleaning up after a call failed")


def _max_threads() -> int:
    text = os.environ.get(_THREADS_VARIABLE, "").strip() or str(_DEFAULT_THREADS)
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{_THREADS_VARIABLE} must be a whole number above 0, not {text!r}")
    return int(text)


class _Worker(threading.Thread):
    """Runs its jobs in order.

    It is a daemon of our own, because the loop's default executor is small and is joined at exit:
    a few handlers that never return would stop the host's own work, and then its shutdown.
    """

    def __init__(self) -> None:
        super().__init__(name="standard-tool", daemon=True)
        self.jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def run(self) -> None:
        while True:
            try:
                _logging_errors(self.jobs.get(timeout=_IDLE_SECONDS))
            except Empty:
                if _pool.retire(self):
                    return _logging_errors(partial(django.close_connections, only_old=False))


class _Pool:
    """Lends workers to every event loop in the process, at most `_max_threads()` at once.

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

    async def acquire(self, name: str, is_exempt: bool) -> _Worker:
        """Wait for a free slot, and return a worker for a call of the tool of this name."""
        turn: Future[None] | None = None
        with self._lock:
            if is_exempt or self._has_free_slot():
                self._running += 1
            else:
                self._waiting.append(turn := Future())
        try:
            if turn is not None:
                await self._wait_for(turn, name)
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
            if self.abandoned[name] >= MAX_ABANDONED_PER_TOOL:
                raise _too_many_abandoned(name, "its", MAX_ABANDONED_PER_TOOL)
            if self.abandoned.total() >= MAX_ABANDONED:
                raise _too_many_abandoned(name, "this process's", MAX_ABANDONED)
            if self._idle:
                return self._idle.pop()
        worker = _Worker()
        worker.start()
        return worker

    async def _wait_for(self, turn: Future[None], name: str) -> None:
        import asyncio

        granted = asyncio.wrap_future(turn)
        while not granted.done():
            await asyncio.wait([granted], timeout=_STUCK_SECONDS)
            if not self._running and turn.cancel():  # Abandoned calls hold every slot.
                raise _too_many_abandoned(name, "this process's", 2 * _max_threads())

    def _has_free_slot(self) -> bool:
        limit = _max_threads()
        # Django has a connection for each thread and no pool, so timeouts would exhaust the server.
        is_crowded = self._running + self.abandoned.total() >= 2 * limit
        return self._running < limit and not (is_crowded and django.uses_database_server())

    def _free_slot(self) -> None:
        with self._lock:
            self._running -= 1
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._has_free_slot():
            if (turn := self._waiting.popleft()).set_running_or_notify_cancel():
                self._running += 1
                turn.set_result(None)

    def _recover(self, worker: _Worker, name: str) -> None:
        with self._lock:
            self.abandoned -= Counter([name])
            self._idle.append(worker)
            self._admit()


def _too_many_abandoned(name: str, whose: str, limit: int) -> ToolError:
    return ToolError(
        f"tool {name!r} was not run: too many of {whose} earlier calls timed out "
        f"or were cancelled, and are still running (the limit is {limit})"
    )


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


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
