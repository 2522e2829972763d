"""The reference models in pydantic."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal
from uuid import UUID

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    Field,
    computed_field,
    model_validator,
)

from standard_tool.conformance import Suite, check_guest


class Item(BaseModel):
    sku: str = Field(pattern="^[A-Z]{3}-[0-9]+$", description="Stock code")
    title: str = Field(min_length=2, max_length=10)
    qty: int = Field(ge=1, le=100)
    weight: float = Field(gt=0, lt=1000)
    note: str | None
    gift: bool = False
    limit: int = 10
    coupon: str | None = None


class Event(BaseModel):
    id: UUID
    day: date
    opens: time
    starts: datetime
    ends: AwareDatetime
    price: Decimal


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


class Order(BaseModel):
    user_id: int = Field(alias="userId")
    items: list[Item] = Field(min_length=1, max_length=30)
    size: Size
    unit: Literal["Mb", "MB", "GB"]
    spot: tuple[float, int]
    stock: dict[str, int]
    names: dict[int, str]
    event: Event | None = None


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


class Booking(BaseModel):
    guest_name: Annotated[str, AfterValidator(check_guest)] = Field(alias="guestName")
    start: int
    end: int

    @model_validator(mode="after")
    def in_order(self):
        if self.end < self.start:
            raise ValueError("end is before start")
        return self


class Trip(BaseModel):
    bookings: list[Booking]


class Card(BaseModel):
    type: Literal["card"]
    number: str


class Cash(BaseModel):
    type: Literal["cash"]
    amount: int


class Patch(BaseModel):
    bio: str | None = "unchanged"


class Extras(BaseModel):
    tags: set[str] = set()
    wait: timedelta | None = None
    ref: int | str = 0
    method: Annotated[Card | Cash, Field(discriminator="type")] | None = None


class Loose(BaseModel, extra="ignore"):
    name: str


class Account(BaseModel):
    name: str
    password: str = Field(exclude=True)

    @computed_field
    @property
    def initial(self) -> str:
        return self.name[:1]


MODELS = (Item, Event, Order, Tree, Trip, Patch, Extras, Loose, Account)
suite = Suite({model.__name__: model for model in MODELS})
