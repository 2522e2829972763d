"""The reference models in mashumaro."""

import enum
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

from mashumaro import DataClassDictMixin, field_options
from mashumaro.config import BaseConfig
from mashumaro.jsonschema import annotations as a

from standard_tool.conformance import Suite, check_guest

Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


class Model(DataClassDictMixin):
    class Config(BaseConfig):
        serialize_by_alias = True


@dataclass
class Item(Model):
    sku: Annotated[str, a.Pattern("^[A-Z]{3}-[0-9]+$")] = field(
        metadata={"description": "Stock code"}
    )
    title: Annotated[str, a.MinLength(2), a.MaxLength(10)]
    qty: Annotated[int, a.Minimum(1), a.Maximum(100)]
    weight: Annotated[float, a.ExclusiveMinimum(0), a.ExclusiveMaximum(1000)]
    note: str | None
    gift: bool = False
    limit: int = 10
    coupon: str | None = None


@dataclass
class Event(Model):
    id: UUID
    day: date
    opens: time
    starts: datetime
    ends: datetime = field(metadata={"json_schema": {"x-offset": True}})
    price: Decimal


@dataclass
class Order(Model):
    user_id: int = field(metadata=field_options(alias="userId"))
    items: Annotated[list[Item], a.MinItems(1), a.MaxItems(30)]
    size: Size
    unit: Literal["Mb", "MB", "GB"]
    spot: tuple[float, int]
    stock: dict[str, int]
    names: dict[int, str]
    event: Event | None = None


@dataclass
class Tree(Model):
    name: str
    children: list["Tree"] = field(default_factory=list)


@dataclass
class Booking(Model):
    guest_name: str = field(metadata=field_options(alias="guestName", deserialize=check_guest))
    start: int
    end: int

    def __post_init__(self):
        if self.end < self.start:
            raise ValueError("end is before start")


@dataclass
class Trip(Model):
    bookings: list[Booking]


@dataclass
class Card(Model):
    type: Literal["card"]
    number: str


@dataclass
class Cash(Model):
    type: Literal["cash"]
    amount: int


@dataclass
class Patch(DataClassDictMixin):
    bio: str | None = "unchanged"


@dataclass
class Extras(Model):
    tags: set[str] = field(default_factory=set)
    wait: timedelta | None = None
    ref: int | str = 0
    method: Card | Cash | None = None


@dataclass
class Account(Model):
    name: str
    password: str = field(metadata=field_options(serialize="omit"))
    initial: str = field(init=False)

    def __post_init__(self):
        self.initial = self.name[:1]


SECONDS = "A `timedelta` is a number of seconds on the wire, of which too many are refused."

suite = Suite(
    {model.__name__: model for model in (Item, Event, Order, Tree, Trip, Patch, Extras, Account)},
    lacks=["unknown-key setting"],
    deviations={
        "schemas/Event.ends/* as output": "`json_schema` metadata describes only the input.",
        "*/Extras.wait/*": SECONDS,
        "schemas/Extras/agrees with validate": SECONDS,
    },
)
