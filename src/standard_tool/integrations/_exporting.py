"""What the exports to frameworks share. Like them, it uses only the public API."""

import asyncio
import hashlib
import inspect
import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Lock
from typing import Any

from standard_tool import (
    Media,
    StandardToolV0,
    ToolCall,
    ToolDefinition,
    ToolResult,
    Toolset,
    as_toolset,
    run_sync,
)

Tools = StandardToolV0 | Iterable[StandardToolV0]
OnProgress = Callable[[dict[str, Any]], object]

DECLINED = "The user declined this call, so it did not run."
ASK_ALONE = (
    "This call needs approval, which cannot be asked for beside the reply's other calls, "
    "so it did not run. Make it again, as the only call of a reply."
)

_MAX_CLAIMS = 10_000


def exports(tools: Tools, context: Callable[[Any], Any] | None) -> list["Export"]:
    if not (context is None or callable(context)):
        raise TypeError(
            "context must be a function of the framework's run context; "
            "for a fixed value, pass context=lambda _: value"
        )
    tools = as_toolset(tools)
    to_context, turns = context or (lambda run: run), Turns()
    return [
        Export(tools, tool, to_context, turns if tool.sequential else None)
        for tool in tools.definitions()
    ]


@dataclass(frozen=True)
class Export:
    """One tool of a toolset, with what a framework needs to call it."""

    toolset: Toolset
    tool: ToolDefinition
    to_context: Callable[[Any], Any]
    turns: "Turns | None"

    def call(self, run: Any, arguments: Any, id: str | None = None) -> "Call":
        context = self.to_context(run)
        if inspect.isawaitable(context):
            context = run_sync(context, self.tool.name)
        return Call(self, arguments, context, id)

    async def acall(self, run: Any, arguments: Any, id: str | None = None) -> "Call":
        return Call(self, arguments, await maybe_await(self.to_context(run)), id)


class Call:
    """A call that a framework has passed on, after its own guards have seen the arguments."""

    def __init__(self, source: Export, arguments: Any, context: Any, id: str | None) -> None:
        self.name, self.arguments, self.id = source.tool.name, arguments, id
        self._toolset = source.toolset
        self._turn = source.turns.take if source.turns else nullcontext
        self._options = {"context": context, "id": id, "guarded": True}

    def pending(self) -> ToolCall | None:
        return self._toolset.pending(self.name, self.arguments, **self._options)

    async def apending(self) -> ToolCall | None:
        return await self._toolset.apending(self.name, self.arguments, **self._options)

    def run(self, approved: bool = False, send: OnProgress | None = None) -> ToolResult:
        with self._turn() as earlier:
            if earlier:
                earlier.result()
            return self._toolset.call(self.name, self.arguments, **self._with(approved, send))

    async def arun(self, approved: bool = False, send: OnProgress | None = None) -> ToolResult:
        options = self._with(approved, send)
        with self._turn() as earlier:
            if earlier:
                await asyncio.wrap_future(earlier)
            return await self._toolset.acall(self.name, self.arguments, **options)

    def _with(self, approved: bool, send: OnProgress | None) -> dict[str, Any]:
        """The options of a call that sends each report of progress to `send`, as a dict."""

        def listen(done: float, total: float | None, message: str | None) -> object:
            about = {"tool_name": self.name, "tool_call_id": self.id}
            return send and send({**about, "done": done, "total": total, "message": message})

        return {**self._options, "approved": approved, "on_progress": send and listen}


class Turns:
    """A queue in which `sequential` calls wait, from any thread or event loop."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._last: Future[None] = Future()
        self._last.set_result(None)
        # Calls that a handler makes, as through a sub-agent, must not wait for that handler.
        self._inner: ContextVar[Turns] = ContextVar("inner")

    @contextmanager
    def take(self) -> Iterator[Future[None]]:
        """Join the queue. The future is done once every earlier call has ended."""
        queue, mine = self._inner.get(self), Future[None]()
        mine.set_running_or_notify_cancel()  # So the next call's cancellation cannot end this turn.
        with queue._lock:
            earlier, queue._last = queue._last, mine
        token = self._inner.set(Turns())
        try:
            yield earlier
        finally:
            self._inner.reset(token)
            earlier.add_done_callback(lambda _: mine.set_result(None))


class Claims:
    """Who first claimed each key in this process, so that one approval runs one call, once."""

    def __init__(self) -> None:
        self._owners: dict[str, Hashable] = {}
        self._lock = Lock()

    def claim(self, key: str, claimant: Hashable) -> bool:
        """Give `key` to `claimant` unless another has it, and tell whether it is theirs."""
        with self._lock:
            owner = self._owners.setdefault(key, claimant)
            if len(self._owners) > _MAX_CLAIMS:
                del self._owners[next(iter(self._owners))]
        return owner == claimant


async def maybe_await(value: Any) -> Any:
    """The result of a user's function that may be async."""
    return await value if inspect.isawaitable(value) else value


def fingerprint(call: ToolCall) -> str:
    """Equal, in every process, for calls to one tool with the same arguments."""
    text = json.dumps([call.name, call.arguments], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def is_yes(answer: object) -> bool:
    return answer is True or (isinstance(answer, str) and answer.strip().lower() in ("y", "yes"))


def unsent(media: Media, reason: str) -> str:
    """What a model reads in place of media that cannot be sent."""
    return f"[The file {media.file_name!r} ({media.media_type}) was not sent: {reason}.]"
