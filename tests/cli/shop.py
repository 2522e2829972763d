"""Tools for the tests of the command line, the docs and the forms."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct

from standard_tool import ToolError, tool


class Address(Struct):
    city: Annotated[str, Meta(min_length=1)]
    zip: Annotated[str, Meta(pattern="^[0-9]{3,5}$")]


class Line(Struct):
    sku: str
    qty: Annotated[int, Meta(ge=1)] = 1


class Receipt(Struct):
    ship_to: Address
    items: int
    speed: str
    gift: bool
    deliver_on: date | None


@tool(title="Place an order")
def place_order(
    ship_to: Address,
    lines: list[Line],
    speed: Literal["standard", "express"] = "standard",
    deliver_on: date | None = None,
    gift: bool = False,
) -> Receipt:
    """Order goods from the warehouse.

    Args:
        ship_to: Where the parcel goes.
        lines: What to send.
        gift: Wrap it, and leave the prices out.
    """
    return Receipt(ship_to, sum(line.qty for line in lines), speed, gift, deliver_on)


@tool
async def forecast(city: str, days: Annotated[int, Meta(ge=1, le=14)] = 3) -> dict[str, str | int]:
    """The weather in a city.

    Args:
        city: The city's name.
    """
    if city == "Atlantis":
        raise ToolError("no station there")
    if city == "crash":
        raise RuntimeError("postgres://admin:hunter2@db")
    return {"city": city, "days": days}


@tool
def ping() -> str:
    """Say that the shop is open."""
    return "ouvert ✓"
