"""Runs each form submission once, and keeps its result so that it can be seen again.

All of it is in this process's memory, and bounded in count, size and age.
"""

import asyncio
import hmac
import json
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from standard_tool.integrations.http._forms._entries import Entries
from standard_tool.integrations.http._site import Answer

MAX_KEPT = 500
MAX_KEPT_BYTES = 64 * 2**20
KEPT_SECONDS = 3600
MAX_REMEMBERED = 20_000
"""How many runs are known to have happened, most of them without their results."""
_NOT_RUN = ("invalid_input", "invalid_json", "too_large")

Owner = tuple[str, str | None]
"""A tool's name, and the cookie of the only browser that may see its run, if it sent one."""


@dataclass(frozen=True)
class Run:
    """One submission of a form, and its result."""

    owner: Owner
    entries: Entries
    answer: Answer
    arguments: str = ""
    """What an approval is for, if the call waits for one."""
    ended: float = field(default_factory=time.monotonic)

    @property
    def was_refused(self) -> bool:
        """Whether its input was refused, so that sending it again can do no harm."""
        return self.answer.kind in _NOT_RUN

    @cached_property
    def size(self) -> int:
        media = sum(len(each.data) for each in self.answer.media)
        return self.entries.size + len(self.arguments) + len(self.answer.text) + media


Start = Callable[[], Coroutine[Any, Any, Run]]


class Runs:
    """The runs of one app, by ids that only it can work out."""

    def __init__(self) -> None:
        self._secret = secrets.token_bytes()
        # One app may be served by several threads, each with an event loop of its own.
        self._lock = threading.Lock()
        self._running: dict[str, Future[Run]] = {}
        self._kept: OrderedDict[str, Run] = OrderedDict()
        self._kept_bytes = 0
        self._remembered: OrderedDict[str, None] = OrderedDict()
        # The tool and browser of each run whose outcome has not been shown yet.
        self._unseen: dict[str, Owner] = {}

    def id_of(self, *parts: str | None) -> str:
        """The same id for the same parts, which tells nothing about them."""
        return hmac.digest(self._secret, json.dumps(parts).encode(), "sha256")[:16].hex()

    def __contains__(self, id: str) -> bool:
        return id in self._running or id in self._remembered

    def is_running(self, id: str) -> bool:
        return id in self._running

    def unseen(self, owner: Owner) -> list[str]:
        """The runs that a browser sent, and whose outcome it has not been shown, oldest first."""
        with self._lock:
            self._trim()
            return [id for id, each in self._unseen.items() if each == owner and owner[1]]

    def mark_seen(self, id: str) -> None:
        with self._lock:
            self._unseen.pop(id, None)

    async def once(self, id: str, owner: Owner, start: Start) -> Run | None:
        """Start a run unless it has been started, and return it as `get` does."""
        with self._lock:
            if id not in self:
                # In a task of its own, since a second click drops the first one's connection, and
                # some servers then cancel that request's task.
                running = asyncio.run_coroutine_threadsafe(start(), asyncio.get_running_loop())
                running.add_done_callback(partial(self._end, id))
                self._running[id], self._unseen[id] = running, owner
        return await self.get(id)

    async def get(self, id: str) -> Run | None:
        """A run, once it has ended; None if it is unknown or no longer kept."""
        with self._lock:
            self._trim()
            running, kept = self._running.get(id), self._kept.get(id)
        return await asyncio.shield(asyncio.wrap_future(running)) if running else kept

    def _end(self, id: str, ended: Future[Run]) -> None:
        run = None if ended.cancelled() or ended.exception() else ended.result()
        with self._lock:
            if run is None or not run.was_refused:
                self._remembered[id] = None
            if run and not run.was_refused:
                self._kept[id] = run
                self._kept_bytes += run.size
            else:
                self._unseen.pop(id, None)
            self._trim()
            del self._running[id]

    def _trim(self) -> None:
        while self._kept:
            id, oldest = next(iter(self._kept.items()))
            # The newest stays whatever its size, or it could never be seen.
            room = max(MAX_KEPT_BYTES, oldest.size)
            is_over = len(self._kept) > MAX_KEPT or self._kept_bytes > room
            if not is_over and time.monotonic() - oldest.ended < KEPT_SECONDS:
                break
            del self._kept[id]
            self._unseen.pop(id, None)
            self._kept_bytes -= oldest.size
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.popitem(last=False)
