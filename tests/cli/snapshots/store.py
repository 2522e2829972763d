"""The tools in the snapshots beside this file, which version 0.1.0 wrote. Change neither."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from standard_tool import Toolset, tool


class Speed(Enum):
    STANDARD = "standard"
    EXPRESS = "express"


@dataclass
class Address:
    city: str
    zip: Annotated[str, Meta(pattern=r"^\d{4}$")] | None = None


@dataclass
class Receipt:
    id: UUID
    total: Decimal
    placed: datetime
    note: str | None


@dataclass
class Category:
    name: str
    children: list["Category"] = field(default_factory=list)


@tool
def place_order(
    qty: Annotated[int, Meta(gt=0, le=100)],
    ship_to: Address,
    bill_to: Address | None = None,
    speed: Speed = Speed.STANDARD,
    unit: Literal["kg", "g"] = "kg",
    on: date | None = None,
) -> Receipt:
    """Place an order at the café.

    Args:
        qty: How many.
    """


@tool
def find(words: list[str], limit: int = 10) -> list[str]:
    """Find products."""


@tool
def ping():
    """Say that the store is open."""


@tool
def locate(spot: tuple[float, int], stock: dict[str, int]) -> Category:
    """Find the category on a shelf."""


simple = Toolset([place_order, find, ping])
every = Toolset([place_order, find, ping, locate])
