"""How providers, integrations and commands run tools. No other way is open to them."""

from dataclasses import dataclass
from typing import Any

from standard_tool._tools._calling import Terms
from standard_tool._tools._hooks import ToolCall
from standard_tool._tools._result import ToolResult
from standard_tool._tools._running import BLOCKING, ON_LOOP
from standard_tool._tools._toolset import Toolset


@dataclass(frozen=True, slots=True)
class Request:
    """A call that a model or a person asked for."""

    name: str
    arguments: Any
    context: Any = None
    id: str | None = None
    approved: bool = False
    undo_strict: bool = False
    """Whether to undo strict mode's encodings, even if the toolset repairs nothing else."""

    def _parts(self) -> tuple[str, Any, Any, Terms]:
        terms = Terms(self.id, self.approved is True, self.undo_strict)
        return self.name, self.arguments, self.context, terms


def dispatch(toolset: Toolset, request: Request) -> ToolResult:
    """Run a call through the toolset's `call`, be that a subclass's own."""
    return toolset._dispatch(*request._parts())


async def adispatch(toolset: Toolset, request: Request) -> ToolResult:
    return await toolset._adispatch(*request._parts())


def pending_call(toolset: Toolset, request: Request) -> ToolCall | None:
    """The call, if it would stop for approval that it lacks. No hook and no handler runs."""
    call: ToolCall | None = BLOCKING.run(
        toolset._pending(*request._parts(), BLOCKING), request.name
    )
    return call


async def apending_call(toolset: Toolset, request: Request) -> ToolCall | None:
    return await toolset._pending(*request._parts(), ON_LOOP)


def runs_in_turn(toolset: Toolset, request: Request) -> bool:
    """Whether the call is to a tool that must not overlap with the reply's other calls."""
    entry = toolset._find(request.name)
    return entry is not None and entry.tool.sequential
