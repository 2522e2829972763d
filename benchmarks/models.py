"""The inputs, and their models in each library."""

import json
from datetime import datetime
from typing import Annotated, Literal

import attrs
import marshmallow
import msgspec
import pydantic
from attrs import validators
from marshmallow import fields, validate

Units = Literal["metric", "imperial"]
ITEM = {"sku": "TEA-0001", "qty": 2, "price": 4.5}
FLAT = {"city": "Paris", "days": 3, "units": "metric", "hourly": True, "min_rain": 0.5}
ORDER = {"customer": "Ada", "items": [ITEM] * 20}
TEXTS = {"flat": json.dumps(FLAT), "nested": json.dumps(ORDER)}


class PydanticFlat(pydantic.BaseModel):
    city: Annotated[str, pydantic.Field(min_length=1)]
    days: Annotated[int, pydantic.Field(ge=1, le=14)]
    units: Units
    hourly: bool
    min_rain: float


class PydanticItem(pydantic.BaseModel):
    sku: str
    qty: Annotated[int, pydantic.Field(ge=1)]
    price: float


class PydanticOrder(pydantic.BaseModel):
    customer: str
    items: list[PydanticItem]


class PydanticTimed(PydanticOrder):
    at: datetime


class PydanticTagged(PydanticOrder):
    tags: set[str]


class MsgspecFlat(msgspec.Struct):
    city: Annotated[str, msgspec.Meta(min_length=1)]
    days: Annotated[int, msgspec.Meta(ge=1, le=14)]
    units: Units
    hourly: bool
    min_rain: float


class MsgspecItem(msgspec.Struct):
    sku: str
    qty: Annotated[int, msgspec.Meta(ge=1)]
    price: float


class MsgspecOrder(msgspec.Struct):
    customer: str
    items: list[MsgspecItem]


class MsgspecTimed(MsgspecOrder):
    at: datetime


class MsgspecTagged(MsgspecOrder):
    tags: set[str]


@attrs.define
class AttrsFlat:
    city: str = attrs.field(validator=validators.min_len(1))
    days: int = attrs.field(validator=[validators.ge(1), validators.le(14)])
    units: Units
    hourly: bool
    min_rain: float


@attrs.define
class AttrsItem:
    sku: str
    qty: int = attrs.field(validator=validators.ge(1))
    price: float


@attrs.define
class AttrsOrder:
    customer: str
    items: list[AttrsItem]


@attrs.define
class AttrsTimed(AttrsOrder):
    at: datetime


@attrs.define
class AttrsTagged(AttrsOrder):
    tags: set[str]


class MarshmallowFlat(marshmallow.Schema):
    city = fields.Str(required=True, validate=validate.Length(min=1))
    days = fields.Int(required=True, validate=validate.Range(1, 14))
    units = fields.Str(required=True, validate=validate.OneOf(["metric", "imperial"]))
    hourly = fields.Bool(required=True)
    min_rain = fields.Float(required=True)


class MarshmallowItem(marshmallow.Schema):
    sku = fields.Str(required=True)
    qty = fields.Int(required=True, validate=validate.Range(min=1))
    price = fields.Float(required=True)


class MarshmallowOrder(marshmallow.Schema):
    customer = fields.Str(required=True)
    items = fields.List(fields.Nested(MarshmallowItem), required=True)


class MarshmallowTimed(MarshmallowOrder):
    at = fields.DateTime(required=True)


class MarshmallowTagged(MarshmallowOrder):
    """marshmallow has no set, so this is a list that is stated to be one."""

    tags = fields.List(fields.Str(), required=True, metadata={"uniqueItems": True})


SHAPES = ("flat", "nested", "timed", "tagged")
MODELS = {
    library: dict(zip(SHAPES, models, strict=True))
    for library, models in {
        "msgspec": (MsgspecFlat, MsgspecOrder, MsgspecTimed, MsgspecTagged),
        "pydantic": (PydanticFlat, PydanticOrder, PydanticTimed, PydanticTagged),
        "attrs": (AttrsFlat, AttrsOrder, AttrsTimed, AttrsTagged),
        "marshmallow": (MarshmallowFlat, MarshmallowOrder, MarshmallowTimed, MarshmallowTagged),
    }.items()
}
