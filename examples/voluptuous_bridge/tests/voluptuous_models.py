"""The reference models in voluptuous."""

import enum
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import msgspec
from voluptuous import (
    REMOVE_EXTRA,
    All,
    Any,
    Coerce,
    ExactSequence,
    In,
    Invalid,
    Length,
    Match,
    Maybe,
    Optional,
    Range,
    Required,
    Schema,
    Self,
)

from standard_tool.conformance import Suite, check_guest

Size = enum.Enum("Size", {"SMALL": "small", "LARGE": "large"})


def wire(json_schema, convert):
    """Declare what a function takes."""

    def rule(value):
        return convert(value)

    rule.json_schema = json_schema
    return rule


def text(format, convert, **hints):
    return wire({"type": "string", "format": format, **hints}, convert)


def in_order(booking):
    if booking["end"] < booking["start"]:
        raise Invalid("end is before start")
    return booking


item = {
    Required("sku", description="Stock code"): Match("^[A-Z]{3}-[0-9]+$"),
    "title": All(str, Length(2, 10)),
    "qty": All(int, Range(1, 100)),
    "weight": All(Coerce(float), Range(0, 1000, min_included=False, max_included=False)),
    "note": Maybe(str),
    Optional("gift", default=False): bool,
    Optional("limit", default=10): int,
    Optional("coupon", default=None): Maybe(str),
}
event = {
    "id": text("uuid", UUID),
    "day": text("date", date.fromisoformat),
    "opens": text("time", time.fromisoformat),
    "starts": text("date-time", datetime.fromisoformat),
    "ends": text("date-time", datetime.fromisoformat, **{"x-offset": True}),
    "price": wire({"format": "decimal"}, lambda number: Decimal(str(number))),
}
pair = {"prefixItems": [{"type": "number"}, {"type": "integer"}], "minItems": 2, "maxItems": 2}
order = {
    "userId": int,
    "items": All([Schema(item, required=True)], Length(1, 30)),
    "size": Coerce(Size),
    "unit": In(["Mb", "MB", "GB"]),
    "spot": All(ExactSequence([Coerce(float), int]), wire({"type": "array", **pair}, tuple)),
    "stock": Schema({str: int}),
    "names": Schema({Coerce(int): str}),
    Optional("event", default=None): Maybe(Schema(event, required=True)),
}
tree = {"name": str, Optional("children", default=list): [Self]}
booking = Schema(
    {"guestName": All(str, lambda name: check_guest(name, Invalid)), "start": int, "end": int},
    required=True,
)
card = Schema({"type": "card", "number": str}, required=True)
cash = Schema({"type": "cash", "amount": int}, required=True)
duration = text("duration", lambda iso: msgspec.convert(iso, timedelta))
extras = {
    Optional("tags", default=list): All(
        [str], wire({"uniqueItems": True, "x-unordered": True}, set)
    ),
    Optional("wait", default=None): Maybe(duration),
    Optional("ref", default=0): Any(int, str),
    Optional("method", default=None): Any(card, cash, None),
}

suite = Suite(
    {
        "Item": Schema(item, required=True),
        "Event": Schema(event, required=True),
        "Order": Schema(order, required=True),
        "Tree": Schema(tree, required=True),
        "Trip": Schema({"bookings": [All(booking, in_order)]}, required=True),
        "Extras": Schema(extras),
        "Loose": Schema({"name": str}, required=True, extra=REMOVE_EXTRA),
    },
    lacks=["aliases"],
)
