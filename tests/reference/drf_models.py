"""The reference models in Django REST Framework."""

import enum
from typing import ClassVar

from rest_framework import serializers as s
from rest_framework.exceptions import ValidationError

from standard_tool.conformance import Suite, check_guest
from tests.django_project import setup

setup()
Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


def text(**options):
    return s.CharField(allow_blank=True, trim_whitespace=False, **options)


class Weight(s.FloatField):
    json_schema: ClassVar = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1000}


class AsSent(s.DateTimeField):
    """DRF's own field moves every time into the current time zone."""

    def enforce_timezone(self, value):
        return value


class WithOffset(AsSent):
    json_schema: ClassVar = {"type": "string", "format": "date-time", "x-offset": True}


class Item(s.Serializer):
    sku = s.RegexField("^[A-Z]{3}-[0-9]+$", help_text="Stock code")
    title = s.CharField(min_length=2, max_length=10, trim_whitespace=False)
    qty = s.IntegerField(min_value=1, max_value=100)
    weight = Weight()
    note = text(allow_null=True)
    gift = s.BooleanField(default=False)
    limit = s.IntegerField(default=10)
    coupon = text(allow_null=True, default=None)


class Event(s.Serializer):
    id = s.UUIDField()
    day = s.DateField()
    opens = s.TimeField()
    starts = AsSent()
    ends = WithOffset()
    price = s.DecimalField(max_digits=None, decimal_places=None)


class Spot(s.Field):
    def to_internal_value(self, data: tuple[float, int]):
        return float(data[0]), data[1]

    def to_representation(self, value) -> tuple[float, int]:
        return value


class Names(s.Field):
    def to_internal_value(self, data: dict[int, str]):
        return {int(key): name for key, name in data.items()}

    def to_representation(self, value) -> dict[int, str]:
        return value


class Order(s.Serializer):
    userId = s.IntegerField(source="user_id")
    items = Item(many=True, min_length=1, max_length=30)
    size = s.ChoiceField(list(Size))
    unit = s.ChoiceField(["Mb", "MB", "GB"])
    spot = Spot()
    stock = s.DictField(child=s.IntegerField())
    names = Names()
    event = Event(allow_null=True, default=None)


class Tree(s.Serializer):
    name = text()

    def get_fields(self):
        return super().get_fields() | {"children": Tree(many=True, default=list)}


class Booking(s.Serializer):
    guestName = text(source="guest_name", validators=[lambda n: check_guest(n, ValidationError)])
    start = s.IntegerField()
    end = s.IntegerField()

    def validate(self, data):
        if data["end"] < data["start"]:
            raise ValidationError("end is before start")
        return data


class Trip(s.Serializer):
    bookings = Booking(many=True)


class Patch(s.Serializer):
    bio = s.CharField(allow_null=True, allow_blank=True, default="unchanged")


class Extras(s.Serializer):
    wait = s.DurationField(allow_null=True, default=None)


class Account(s.Serializer):
    name = text()
    password = text(write_only=True)
    initial = s.SerializerMethodField("first_letter")

    def first_letter(self, account) -> str:
        return account["name"][:1]


NAIVE = "A time of day with an offset is refused, as the schema says, since Django would drop it."
FILLS = "DRF's own dump gives an absent field its default, or null."
COERCES = "DRF's own dump converts a value of the wrong type, or fails on it."
COERCED = ["Item.qty/5.9", 'Item.qty/"5"', "Item.qty/true", "Item.title/55", 'Item.gift/"yes"']
COERCED += ['Order.items/"abc"']

suite = Suite(
    {model.__name__: model for model in (Item, Event, Order, Tree, Trip, Patch, Extras, Account)},
    lacks=["sets", "unions", "unknown-key setting"],
    deviations={
        '*/Event.opens/"09*Z"': NAIVE,
        '*/Event.opens/"*+05:30"': NAIVE,
        "output/Extras.wait/*": "A duration leaves in Django's own format, as its schema says.",
        "output/Item/a mapping": FILLS,
        "output/Order/a mapping": FILLS,
        "output/Order.items.0.note/absent": FILLS,
        **{f"output/{wrong} in *": COERCES for wrong in COERCED},
    },
)
