"""The threads in which async calls run sync handlers.

They are daemons of our own. The host's default executor is small and is joined at exit, so a few
handlers that never return would stop the host's own work, and then its shutdown.
"""

import asyncio
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from contextvars import Context, copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from standard_tool._tools._running import (
    Driver,
    Flow,
    TimedOut,
    discard,
    finish_on_loop,
    hand_over,
    is_stray_cancellation,
    outcome_of,
    step,
)
from standard_tool.errors import ToolError

_T = TypeVar("_T")

MAX_RUNNING = 128
"""Sync handlers at once. Further calls wait their turn, and their timeouts have not started."""
MAX_ABANDONED_PER_TOOL = 256
MAX_ABANDONED = 1024
_IDLE_SECONDS = 10


class _Worker(threading.Thread):
    def __init__(self, pool: "_Pool") -> None:
        super().__init__(name="standard-tool", daemon=True)
        self.jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._pool = pool

    def run(self) -> None:
        while True:
            try:
                self.jobs.get(timeout=_IDLE_SECONDS)()
            except Empty:
                if self._pool.retire(self):
                    return


class _Pool:
    """Hands out places, of which there are `MAX_RUNNING`, and a worker for each.

    It serves every event loop in the process.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.RLock()
        self.abandoned: Counter[str] = Counter()
        self._places_taken = 0
        self._waiting: deque[Future[None]] = deque()
        self._idle: list[_Worker] = []

    async def take_place(self) -> None:
        with self.lock:
            # A handler that calls tools itself would wait for the place that it holds.
            if self._places_taken < MAX_RUNNING or type(threading.current_thread()) is _Worker:
                self._places_taken += 1
                return
            turn: Future[None] = Future()
            self._waiting.append(turn)
        try:
            await asyncio.wrap_future(turn)
        except BaseException:
            if not turn.cancel():
                self.leave_place()
            raise

    def leave_place(self) -> None:
        with self.lock:
            while self._waiting:
                if (turn := self._waiting.popleft()).set_running_or_notify_cancel():
                    return turn.set_result(None)
            self._places_taken -= 1
        return None

    def take_worker(self, name: str) -> _Worker:
        with self.lock:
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
        worker = _Worker(self)
        worker.start()
        return worker

    def return_worker(self, worker: _Worker) -> None:
        with self.lock:
            self._idle.append(worker)

    def retire(self, worker: _Worker) -> bool:
        with self.lock:
            if is_idle := worker in self._idle:
                self._idle.remove(worker)
            return is_idle


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


class InThread(Driver):
    """Runs one call on an event loop, and all that is beside its handler in one worker thread."""

    _worker: _Worker | None = None
    _is_stepping = False
    """Whether the worker is running the flow now."""
    _is_abandoned = False
    _has_handled = False
    _is_in_handler = False
    _stepped: "asyncio.Future[None]"
    _timer: asyncio.TimerHandle | None = None

    def __init__(self, name: str, timeout: float | None, *, always: bool = False) -> None:
        """With `always`, the output of an async handler is dumped in a thread too."""
        self._name = name
        self._timeout = timeout
        self._always = always

    def wait_beside_handler(self, awaitable: Awaitable[_T]) -> Awaitable[_T]:
        return hand_over(awaitable)

    async def beside_handler(self, flow: Flow[_T]) -> _T:
        context = copy_context()
        done, value = await self._step(flow, context)
        while not done:
            if self._has_handled:  # The handler is async after all, and needs no thread to wait.
                self.close()
                if not self._always:
                    return await finish_on_loop(flow, value)
            result, error = await outcome_of(value)
            if isinstance(error, asyncio.CancelledError) and not is_stray_cancellation(error):
                flow.close()
                raise error
            done, value = await self._step(flow, context, result, error)
        return value  # type: ignore[no-any-return]

    def call_handler(self, handler: Callable[[Any, Any], Any], value: Any, context: Any) -> Any:
        if self._is_abandoned:  # The caller gave up while the input was being built.
            raise asyncio.CancelledError
        self._is_in_handler = True
        if self._timeout is not None:
            self._tell_loop(self._start_timer, time.monotonic() + self._timeout)
        try:
            return handler(value, context)
        finally:
            self._is_in_handler, self._has_handled = False, True

    def close(self) -> None:
        if self._worker is not None:
            _pool.return_worker(self._worker)
            _pool.leave_place()
            self._worker = None

    async def _take_worker(self, flow: Flow[Any]) -> _Worker:
        with ExitStack() as undo:
            undo.callback(flow.close)
            await _pool.take_place()
            undo.callback(_pool.leave_place)
            worker = _pool.take_worker(self._name)
            undo.pop_all()
        return worker

    async def _step(self, flow: Flow[Any], context: Context, *resumption: Any) -> tuple[bool, Any]:
        """Resume `flow` in the worker, until it ends or has something to await."""
        worker = self._worker = self._worker or await self._take_worker(flow)
        outcome: list[Any] = []

        def job() -> None:
            # As values, because a future would replace a TimeoutError and refuse a StopIteration.
            try:
                stepped = context.run(step, flow, *resumption), None
            except BaseException as error:
                stepped = (True, None), error  # type: ignore[assignment]
            with _pool.lock:
                outcome[:] = stepped
                self._is_stepping = False
                if self._is_abandoned:
                    _drop(flow, outcome)
                    _pool.abandoned -= Counter([self._name])
                    return _pool.return_worker(worker)
            return self._tell_loop(self._wake)

        self._stepped = asyncio.get_running_loop().create_future()
        self._is_stepping = True
        worker.jobs.put(job)
        try:
            await self._stepped
        except BaseException:
            self.left_running = True
            with _pool.lock:
                if self._is_stepping:
                    self._is_abandoned, self._worker = True, None
                    _pool.abandoned[self._name] += 1
                    _pool.leave_place()
                else:
                    _drop(flow, outcome)
            raise
        finally:
            if self._timer is not None:
                self._timer.cancel()
        if outcome[1] is not None:
            raise outcome[1]
        return outcome[0]  # type: ignore[no-any-return]

    def _tell_loop(self, callback: Callable[..., None], *arguments: Any) -> None:
        with suppress(RuntimeError):  # The loop was closed, so nobody is waiting.
            self._stepped.get_loop().call_soon_threadsafe(callback, *arguments)

    def _wake(self) -> None:
        if not self._stepped.done():
            self._stepped.set_result(None)

    def _start_timer(self, deadline: float) -> None:
        if not self._stepped.done():
            loop = self._stepped.get_loop()
            self._timer = loop.call_later(deadline - time.monotonic(), self._expire)

    def _expire(self) -> None:
        if self._is_in_handler and not self._stepped.done():
            self._stepped.set_exception(TimedOut.after(self._timeout, self._name))


def _drop(flow: Flow[Any], outcome: list[Any]) -> None:
    """Close a flow that nobody will resume, and what it was about to await."""
    (done, awaitable), _ = outcome
    if not done:
        discard(awaitable)
        flow.close()
