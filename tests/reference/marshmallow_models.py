"""The reference models in marshmallow 3 and 4."""

import enum

from marshmallow import EXCLUDE, Schema, ValidationError, fields, validates_schema
from marshmallow.validate import Length, OneOf, Range, Regexp

from standard_tool.conformance import Suite, check_guest

Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


class Item(Schema):
    sku = fields.Str(
        required=True, validate=Regexp("^[A-Z]{3}-[0-9]+$"), metadata={"description": "Stock code"}
    )
    title = fields.Str(required=True, validate=Length(2, 10))
    qty = fields.Int(required=True, validate=Range(1, 100))
    weight = fields.Float(
        required=True, validate=Range(0, 1000, min_inclusive=False, max_inclusive=False)
    )
    note = fields.Str(required=True, allow_none=True)
    gift = fields.Bool(load_default=False)
    limit = fields.Int(load_default=10)
    coupon = fields.Str(load_default=None)


class Event(Schema):
    id = fields.UUID(required=True)
    day = fields.Date(required=True)
    opens = fields.Time(required=True)
    starts = fields.DateTime(required=True)
    ends = fields.AwareDateTime(required=True)
    price = fields.Decimal(required=True)


class Order(Schema):
    user_id = fields.Int(required=True, data_key="userId")
    items = fields.List(fields.Nested(Item), required=True, validate=Length(1, 30))
    size = fields.Enum(Size, by_value=True, required=True)
    unit = fields.Str(required=True, validate=OneOf(["Mb", "MB", "GB"]))
    spot = fields.Tuple((fields.Float(), fields.Int()), required=True)
    stock = fields.Dict(fields.Str(), fields.Int(), required=True)
    names = fields.Dict(fields.Int(), fields.Str(), required=True)
    event = fields.Nested(Event, load_default=None)


class Tree(Schema):
    name = fields.Str(required=True)
    children = fields.List(fields.Nested(lambda: Tree()), load_default=list)


class Booking(Schema):
    guest_name = fields.Str(
        required=True,
        data_key="guestName",
        validate=lambda name: check_guest(name, ValidationError),
    )
    start = fields.Int(required=True)
    end = fields.Int(required=True)

    @validates_schema
    def in_order(self, data, **_):
        if data["end"] < data["start"]:
            raise ValidationError("end is before start")


class Trip(Schema):
    bookings = fields.List(fields.Nested(Booking), required=True)


class Patch(Schema):
    bio = fields.Str(allow_none=True, load_default="unchanged")


class Extras(Schema):
    wait = fields.TimeDelta(load_default=None)


class Loose(Schema):
    name = fields.Str(required=True)

    class Meta:
        unknown = EXCLUDE


class Account(Schema):
    name = fields.Str(required=True)
    password = fields.Str(required=True, load_only=True)
    initial = fields.Function(lambda account: account["name"][:1], dump_only=True)


suite = Suite(
    {
        model.__name__: model
        for model in (Item, Event, Order, Tree, Trip, Patch, Extras, Loose, Account)
    },
    lacks=["sets", "unions"],
    deviations={
        "*/Extras.wait/*": "A `TimeDelta` is a number of seconds on the wire, as its schema says.",
    },
)
