"""The reference models in attrs."""

import enum
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal
from uuid import UUID

from attrs import Factory, define, field
from attrs.validators import ge, gt, le, lt, matches_re, max_len, min_len

from standard_tool.conformance import Suite, check_guest

Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


@define
class Item:
    sku: str = field(
        validator=matches_re("^[A-Z]{3}-[0-9]+$"), metadata={"description": "Stock code"}
    )
    title: str = field(validator=[min_len(2), max_len(10)])
    qty: int = field(validator=[ge(1), le(100)])
    weight: float = field(validator=[gt(0), lt(1000)])
    note: str | None
    gift: bool = False
    limit: int = 10
    coupon: str | None = None


@define
class Event:
    id: UUID
    day: date
    opens: time
    starts: datetime
    ends: datetime = field(metadata={"json_schema": {"x-offset": True}})
    price: Decimal


@define
class Order:
    user_id: int = field(alias="userId")
    items: list[Item] = field(validator=[min_len(1), max_len(30)])
    size: Size
    unit: Literal["Mb", "MB", "GB"]
    spot: tuple[float, int]
    stock: dict[str, int]
    names: dict[int, str]
    event: Event | None = None


@define
class Tree:
    name: str
    children: list["Tree"] = Factory(list)


@define
class Booking:
    guest_name: str = field(alias="guestName", validator=lambda _, __, name: check_guest(name))
    start: int
    end: int

    def __attrs_post_init__(self):
        if self.end < self.start:
            raise ValueError("end is before start")


@define
class Trip:
    bookings: list[Booking]


@define
class Card:
    type: Literal["card"]
    number: str


@define
class Cash:
    type: Literal["cash"]
    amount: int


@define
class Extras:
    tags: set[str] = Factory(set)
    wait: timedelta | None = None
    ref: int | str = 0
    method: Card | Cash | None = None


suite = Suite(
    {model.__name__: model for model in (Item, Event, Order, Tree, Trip, Extras)},
    deviations={
        "*/Loose*": 'An attrs class has no setting for unknown keys. Pass `unknown="ignore"`.',
    },
)
