"""The reference models as plain dataclasses, under the reader of types as a bridge of its own.

The standard library has no constraints, so these come from `Meta`, which needs no extra.
"""

import enum
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta

from standard_tool.bridging import TypeBridge
from standard_tool.conformance import Suite, check_guest

Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


@dataclass
class Item:
    sku: Annotated[str, Meta(pattern="^[A-Z]{3}-[0-9]+$"), "Stock code"]
    title: Annotated[str, Meta(min_length=2, max_length=10)]
    qty: Annotated[int, Meta(ge=1, le=100)]
    weight: Annotated[float, Meta(gt=0, lt=1000)]
    note: str | None
    gift: bool = False
    limit: int = 10
    coupon: str | None = None


@dataclass
class Event:
    id: UUID
    day: date
    opens: time
    starts: datetime
    ends: Annotated[datetime, Meta(tz=True)]
    price: Decimal


@dataclass
class Order:
    userId: int
    items: Annotated[list[Item], Meta(min_length=1, max_length=30)]
    size: Size
    unit: Literal["Mb", "MB", "GB"]
    spot: tuple[float, int]
    stock: dict[str, int]
    names: dict[int, str]
    event: Event | None = None


@dataclass
class Tree:
    name: str
    children: list["Tree"] = field(default_factory=list)


@dataclass
class Booking:
    guestName: str
    start: int
    end: int

    def __post_init__(self):
        check_guest(self.guestName)
        if self.end < self.start:
            raise ValueError("end is before start")


@dataclass
class Trip:
    bookings: list[Booking]


@dataclass
class Card:
    type: Literal["card"]
    number: str


@dataclass
class Cash:
    type: Literal["cash"]
    amount: int


@dataclass
class Patch:
    bio: str | None = "unchanged"


@dataclass
class Extras:
    tags: set[str] = field(default_factory=set)
    wait: timedelta | None = None
    ref: int | str = 0
    method: Card | Cash | None = None


suite = Suite(
    {model.__name__: model for model in (Item, Event, Order, Tree, Trip, Patch, Extras)},
    bridge=TypeBridge,
    lacks=["aliases", "unknown-key setting", "one-way fields", "field validators"],
)
