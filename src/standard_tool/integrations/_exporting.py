"""What the exports to frameworks and to MCP share."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import Any

from standard_tool import Toolset
from standard_tool._tools import (
    Request,
    ToolDescription,
    Tools,
    as_toolset,
    describe_tools,
    wait,
)

ToContext = Callable[[Any], Any]

DECLINED = "The user declined this call, so it did not run."

_MAX_CLAIMS = 10_000


@dataclass(frozen=True)
class Export:
    """One tool of a toolset, with what a framework needs to call it."""

    toolset: Toolset
    tool: ToolDescription
    to_context: ToContext | None

    def request(self, run_context: Any, arguments: Any, id: str | None) -> Request:
        context = self._context(run_context)
        if self.to_context and inspect.isawaitable(context):
            context = wait(context, self.tool.name)
        return Request(self.tool.name, arguments, context, id)

    async def arequest(
        self, run_context: Any, arguments: Any, id: str | None, approved: bool = False
    ) -> Request:
        context = await maybe_await(self._context(run_context))
        return Request(self.tool.name, arguments, context, id, approved)

    def _context(self, run_context: Any) -> Any:
        return self.to_context(run_context) if self.to_context else run_context


def exports(tools: Tools, context: ToContext | None) -> list[Export]:
    toolset = as_toolset(tools)
    if not (context is None or callable(context)):
        raise TypeError(
            "context must be a function of the framework's run context; "
            "for a fixed value, pass context=lambda _: value"
        )
    return [Export(toolset, tool, context) for tool in describe_tools(toolset)]


async def maybe_await(value: Any) -> Any:
    """The result of a user's function that may be async."""
    return await value if inspect.isawaitable(value) else value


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
