"""One order in four libraries, for the tests of `as_pydantic`. This module imports no framework."""

import datetime
from typing import Annotated, Any, NamedTuple

import attrs
import marshmallow
import msgspec
import pytest
from marshmallow import fields

from standard_tool import as_schema

DUE = datetime.date(2026, 3, 1)
GOOD = {"due": "2026-03-01", "lines": [{"qty": 2}]}
BAD = {"due": "2026-03-01", "lines": [{"qty": 2}, {"qty": 0}]}
STRICT = GOOD | {"copies": None}
"""What a model writes where the host has made every key required."""


class Line(msgspec.Struct):
    qty: Annotated[int, msgspec.Meta(ge=1)]


class Order(msgspec.Struct):
    due: datetime.date
    lines: list[Line]
    copies: int = 1
    note: str | None = "none"


@attrs.define
class AttrsLine:
    qty: int = attrs.field(validator=attrs.validators.ge(1))


@attrs.define
class AttrsOrder:
    due: datetime.date
    lines: list[AttrsLine]
    copies: int = 1
    note: str | None = "none"


class LineSchema(marshmallow.Schema):
    qty = fields.Integer(required=True, validate=marshmallow.validate.Range(min=1))


class OrderSchema(marshmallow.Schema):
    due = fields.Date(required=True)
    lines = fields.List(fields.Nested(LineSchema), required=True)
    copies = fields.Integer(load_default=1)
    note = fields.String(load_default="none", allow_none=True)


RAW = {
    "type": "object",
    "properties": {
        "due": {"type": "string", "format": "date"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
        "copies": {"type": "integer"},
        "note": {"type": ["string", "null"]},
    },
    "required": ["due", "lines"],
    "additionalProperties": False,
    "$defs": {
        "Line": {
            "type": "object",
            "properties": {"qty": {"type": "integer", "minimum": 1}},
            "required": ["qty"],
        }
    },
}


class Case(NamedTuple):
    schema: Any
    value: Any
    """What `GOOD` and `STRICT` stand for."""
    dumped: Any = GOOD | {"copies": 1, "note": "none"}


CASES = {
    "msgspec": Case(Order, Order(DUE, [Line(2)])),
    "attrs": Case(AttrsOrder, AttrsOrder(DUE, [AttrsLine(2)])),
    "marshmallow": Case(OrderSchema, OrderSchema().load(GOOD)),
    "json_schema": Case(RAW, GOOD, GOOD),
}
each_library = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def message_for_bad(case):
    """Our own message for the quantity of 0."""
    [issue] = as_schema(case.schema).validate(BAD).issues
    assert issue.path == ("lines", 1, "qty")
    return issue.message
