"""The reference models in attrs."""

import enum
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal
from uuid import UUID

from attrs import Factory, define, field
from attrs.validators import ge, gt, le, lt, matches_re, max_len, min_len
from cattrs import Converter, override
from cattrs.gen import make_dict_unstructure_fn

from standard_tool.conformance import Suite, check_guest
from standard_tool_bridges.attrs import AttrsSchema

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
class Patch:
    bio: str | None = "unchanged"


@define
class Extras:
    tags: set[str] = Factory(set)
    wait: timedelta | None = None
    ref: int | str = 0
    method: Card | Cash | None = None


@define
class Account:
    name: str
    password: str
    initial: str = field(init=False, default=Factory(lambda self: self.name[:1], takes_self=True))


converter = Converter()
shown = {"password": override(omit=True), "initial": override(omit=False)}
converter.register_unstructure_hook(Account, make_dict_unstructure_fn(Account, converter, **shown))


def bridge(model, **options):
    """Only a converter can make a field go one way."""
    return AttrsSchema(model, converter if model is Account else None, **options)


suite = Suite(
    {model.__name__: model for model in (Item, Event, Order, Tree, Trip, Patch, Extras, Account)},
    bridge=bridge,
    deviations={
        "schemas/Event.ends/* as output": "`json_schema` metadata describes only the input.",
    },
    lacks=["unknown-key setting"],
)
