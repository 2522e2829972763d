"""The reference models in msgspec."""

import enum
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, Struct, field

from standard_tool.conformance import Suite, check_guest

Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


class Item(Struct):
    sku: Annotated[str, Meta(pattern="^[A-Z]{3}-[0-9]+$", description="Stock code")]
    title: Annotated[str, Meta(min_length=2, max_length=10)]
    qty: Annotated[int, Meta(ge=1, le=100)]
    weight: Annotated[float, Meta(gt=0, lt=1000)]
    note: str | None
    gift: bool = False
    limit: int = 10
    coupon: str | None = None


class Event(Struct):
    id: UUID
    day: date
    opens: time
    starts: datetime
    ends: Annotated[datetime, Meta(tz=True)]
    price: Decimal


class Order(Struct, rename="camel"):
    user_id: int
    items: Annotated[list[Item], Meta(min_length=1, max_length=30)]
    size: Size
    unit: Literal["Mb", "MB", "GB"]
    spot: tuple[float, int]
    stock: dict[str, int]
    names: dict[int, str]
    event: Event | None = None


class Tree(Struct):
    name: str
    children: list["Tree"] = []


class Booking(Struct):
    guest_name: str = field(name="guestName")
    start: int
    end: int

    def __post_init__(self):
        check_guest(self.guest_name)
        if self.end < self.start:
            raise ValueError("end is before start")


class Trip(Struct):
    bookings: list[Booking]


class Card(Struct, tag="card"):
    number: str


class Cash(Struct, tag="cash"):
    amount: int


class Patch(Struct):
    bio: str | None = "unchanged"


class Extras(Struct):
    tags: set[str] = set()
    wait: timedelta | None = None
    ref: int | str = 0
    method: Card | Cash | None = None


suite = Suite(
    {model.__name__: model for model in (Item, Event, Order, Tree, Trip, Patch, Extras)},
    lacks=["unknown-key setting", "one-way fields", "field validators"],
)
