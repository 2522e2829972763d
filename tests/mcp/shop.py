"""The tools that the tests serve, with one input model from each library."""

import asyncio
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import attrs
import marshmallow
import msgspec
import pydantic

from standard_tool import ToolError, Toolset, standard_tool, tool


class PydanticLine(pydantic.BaseModel):
    qty: int = pydantic.Field(ge=1)


class MsgspecLine(msgspec.Struct):
    qty: Annotated[int, msgspec.Meta(ge=1)]


@attrs.define
class AttrsLine:
    qty: int = attrs.field(validator=attrs.validators.ge(1))


class LineSchema(marshmallow.Schema):
    qty = marshmallow.fields.Int(required=True, validate=marshmallow.validate.Range(min=1))


class Receipt(msgspec.Struct):
    total: int
    note: str | None = None


LINES = {
    "pydantic": PydanticLine,
    "msgspec": MsgspecLine,
    "attrs": AttrsLine,
    "marshmallow": LineSchema,
    "json_schema": {
        "type": "object",
        "properties": {"qty": {"type": "integer", "minimum": 1}},
        "required": ["qty"],
    },
}
orders = Toolset(
    standard_tool(
        name=f"order_{library}",
        title="Order",
        description="Order some tea.",
        input_schema=line,
        output_schema=Receipt,
        annotations={"idempotent_hint": False},
        execute=lambda line: Receipt(3 * (line["qty"] if isinstance(line, dict) else line.qty)),
    )
    for library, line in LINES.items()
)


@tool
def count(to: int, note: str | None = None) -> list[int]:
    """Count from 1."""
    return list(range(1, to + 1))


class Box(msgspec.Struct):
    due: date
    size: Literal["small", "large"] = "small"
    inside: list["Box"] = []


@tool
def pack(boxes: list[Box]) -> Box:
    """Put boxes in one that is due with the first of them."""
    return Box(min(box.due for box in boxes), "large", boxes)


@tool
def refuse() -> None:
    """Fail in words meant for the model."""
    raise ToolError("out of stock")


@tool
def crash() -> None:
    """Fail with a secret."""
    raise RuntimeError("the password is hunter2")


@tool
def size(text: str) -> int:
    """Measure a text."""
    return len(text)


@tool
async def wait(folder: str) -> None:
    """Wait to be cancelled, leaving a file at the start and another at the end."""
    Path(folder, "started").touch()
    try:
        await asyncio.Event().wait()
    except asyncio.CancelledError:
        Path(folder, "cancelled").touch()
        raise


@tool(needs_approval=True)
def refund(amount: int) -> str:
    """Give money back."""
    return f"refunded {amount}"


tools = orders + Toolset([count, pack, refuse, crash, size, wait])
