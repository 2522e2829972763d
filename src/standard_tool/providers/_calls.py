"""Reading tool calls out of a response, and running them."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from standard_tool.tools import ToolResult, Tools, undoing_strict_mode


class Call(NamedTuple):
    name: str
    arguments: Any
    source: Any  # The provider's own item, which holds what the answer has to repeat.
    # The reply ended inside this call. What arrived may be valid, and still not what was meant.
    is_cut_off: bool = False


Answer = tuple[Call, ToolResult]

_CUT_OFF = ToolResult(
    b"null",
    (),
    "invalid_json",
    "the reply was cut off inside this call's JSON arguments, so it was not run; send it again",
)


def field(item: object, name: str) -> Any:
    """Read a field of an SDK object or of its dict. An absent one is None."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def items(response: object, name: str, expected: str) -> Sequence[Any]:
    """Read a response's list. Something else must not pass for a response with no calls."""
    if not (name in response if isinstance(response, Mapping) else hasattr(response, name)):
        raise TypeError(
            f"expected {expected} or its dict, but this {type(response).__name__} has no "
            f"{name!r}; pass the whole response, awaited or streamed to its end"
        )
    return field(response, name) or ()


def answer(tools: Tools, calls: Sequence[Call], meta: object) -> list[Answer]:
    toolset = undoing_strict_mode(tools)
    return [
        (call, _CUT_OFF if call.is_cut_off else toolset.call(call.name, call.arguments, meta))
        for call in calls
    ]


async def answer_together(tools: Tools, calls: Sequence[Call], meta: object) -> list[Answer]:
    toolset = undoing_strict_mode(tools)

    async def one(call: Call) -> Answer:
        if call.is_cut_off:
            return call, _CUT_OFF
        return call, await toolset.acall(call.name, call.arguments, meta)

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(one(call)) for call in calls]
    return [task.result() for task in tasks]
