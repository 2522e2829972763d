"""A DRF update, as users' type checkers see it. Nothing runs this file."""

from typing import Annotated, Any, assert_type

from standard_tool import ToolCall, tool
from standard_tool_bridges.drf import DRFSchema, ValidatedDict, ValidatedList

change = DRFSchema(
    object,
    instance=lambda call: assert_type(call, ToolCall).arguments["id"],
    context=lambda call: {"request": call.context},
    partial=True,
)


@tool
def edit(one: Annotated[ValidatedDict, change], many: Annotated[ValidatedList, change]) -> None:
    assert_type(one.serializer.save(), Any)
    assert_type(many.serializer.save(), Any)
    assert_type(list(one), list[str])
