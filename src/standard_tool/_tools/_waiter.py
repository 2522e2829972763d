"""Awaiting on behalf of sync code, which runs with no event loop in between."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from contextvars import Context
from typing import Any, TypeVar

_T = TypeVar("_T")


class Waiter:
    """Awaits one thing after another, all in one task.

    The two halves of a hook may share a lock or a cancel scope, and those belong to a task.
    """

    def __init__(self, context: Context | None) -> None:
        self._context = context
        self._runner = asyncio.Runner()
        self._jobs: asyncio.Queue[tuple[Awaitable[Any], asyncio.Future[Any]]] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None
        self._is_closed = False

    def finish(self, awaitable: Awaitable[_T]) -> _T:
        """Run the event loop until `awaitable`, which must not raise, has given its result."""
        return self._runner.run(self._submit(awaitable))

    def close(self) -> None:
        self._is_closed = True
        self._runner.close()

    async def _submit(self, awaitable: Awaitable[_T]) -> _T:
        self._task = self._task or asyncio.create_task(self._serve(), context=self._context)
        answer: asyncio.Future[_T] = asyncio.Future()
        self._jobs.put_nowait((awaitable, answer))
        try:
            return await asyncio.shield(answer)
        except asyncio.CancelledError:  # Ctrl-C
            self._task.cancel()
            raise

    async def _serve(self) -> None:
        while not self._is_closed:
            # Between jobs a hook's deadline has nothing to cancel, and its exit is still to run.
            with suppress(asyncio.CancelledError):
                awaitable, answer = await self._jobs.get()
                answer.set_result(await awaitable)
