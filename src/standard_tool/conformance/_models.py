"""The reference models: a valid input for each, and their fields in the canonical form.

A place such as `Order.items.0.qty` names a model and a path into its sample input.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

from standard_tool._json import Path
from standard_tool._jsonschema import Schema

ABSENT = object()
"""In place of a value: there is no such key."""

_ITEM = {"sku": "ABC-1", "title": "Kettle", "qty": 2, "weight": 1.5, "note": None}
_EVENT = {
    "id": "123e4567-e89b-12d3-a456-426614174000",
    "day": "2026-03-01",
    "opens": "09:30:00",
    "starts": "2026-03-01T09:30:00",
    "ends": "2026-03-01T17:00:00+01:00",
    "price": "19.90",
}
SAMPLES: dict[str, dict[str, Any]] = {
    "Item": _ITEM,
    "Event": _EVENT,
    "Order": {
        "userId": 7,
        "items": [_ITEM, {**_ITEM, "sku": "XYZ-22", "note": "fragile"}],
        "size": "small",
        "unit": "MB",
        "spot": [1.5, 2],
        "stock": {"north": 3},
        "names": {"1": "one"},
        "event": _EVENT,
    },
    "Tree": {"name": "root", "children": [{"name": "leaf", "children": []}]},
    "Trip": {"bookings": [{"guestName": "Ada", "start": 1, "end": 3}]},
    "Extras": {},
    "Loose": {"name": "Ada"},
    "Patch": {},
    "Account": {"name": "Ada", "password": "hunter2"},
}
OPTIONAL_MODELS = ("Account", "Patch")
"""A suite may leave these out, and their cases are then skipped."""

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def _object(properties: Schema, *optional: str) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if name not in optional],
        "additionalProperties": False,
    }


_ITEM_SCHEMA = _object(
    {
        "sku": {**STRING, "pattern": "^[A-Z]{3}-[0-9]+$", "description": "Stock code"},
        "title": {**STRING, "minLength": 2, "maxLength": 10},
        "qty": {**INTEGER, "minimum": 1, "maximum": 100},
        "weight": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1000},
        "note": {"anyOf": [STRING, NULL]},
        "gift": {"type": "boolean", "default": False},
        "limit": {**INTEGER, "default": 10},
        "coupon": {"anyOf": [STRING, NULL], "default": None},
    },
    "gift",
    "limit",
    "coupon",
)
_EVENT_SCHEMA = _object(
    {
        "id": {**STRING, "format": "uuid"},
        "day": {**STRING, "format": "date"},
        "opens": {**STRING, "format": "time"},
        "starts": {**STRING, "format": "date-time"},
        "ends": {**STRING, "format": "date-time", "pattern": "([Zz]|[+-][0-9]{2}:[0-9]{2})$"},
        "price": {
            "type": ["number", "string"],
            "format": "decimal",
            "pattern": r"^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?$",
        },
    }
)
_ORDER_SCHEMA = _object(
    {
        "userId": INTEGER,
        "items": {"type": "array", "items": _ITEM_SCHEMA, "minItems": 1, "maxItems": 30},
        "size": {**STRING, "enum": ["large", "small"]},
        "unit": {**STRING, "enum": ["GB", "MB", "Mb"]},
        "spot": {
            "type": "array",
            "prefixItems": [{"type": "number"}, INTEGER],
            "minItems": 2,
            "maxItems": 2,
        },
        "stock": {"type": "object", "additionalProperties": INTEGER},
        "names": {
            "type": "object",
            "propertyNames": {"pattern": "^(0|-?[1-9][0-9]*)$"},
            "additionalProperties": STRING,
        },
        "event": {"anyOf": [_EVENT_SCHEMA, NULL], "default": None},
    },
    "event",
)
CANONICAL: dict[str, Schema] = {
    "Item": _ITEM_SCHEMA,
    "Event": _EVENT_SCHEMA,
    "Order": _ORDER_SCHEMA,
}

_CARD = _object({"type": {**STRING, "const": "card"}, "number": STRING})
_CASH = _object({"type": {**STRING, "const": "cash"}, "amount": INTEGER})
EXTRAS: dict[str, Schema] = {
    "tags": {"type": "array", "items": STRING, "uniqueItems": True},
    "wait": {"anyOf": [{**STRING, "format": "duration"}, NULL], "default": None},
    "ref": {"anyOf": [INTEGER, STRING], "default": 0},
    "method": {"anyOf": [_CARD, _CASH, NULL], "default": None},
}

_ATTRIBUTES = {"userId": "user_id", "guestName": "guest_name"}
"""The Python names of the fields whose wire name is an alias."""

FIELDS = frozenset(
    {"bookings", "guest_name", "start", "end", "name", "children", "number", "amount", "user_id"}
).union(EXTRAS, *(schema["properties"] for schema in CANONICAL.values()))

_guests: ContextVar[list[str]] = ContextVar("guests")


def path_of(place: str) -> Path:
    return tuple(int(key) if key.isdigit() else key for key in place.split(".")[1:])


def sample_with(place: str, value: Any) -> Any:
    if not (path := path_of(place)):
        return value
    # Through text, so that no two parts of the sample are one object.
    data = json.loads(json.dumps(SAMPLES[place.partition(".")[0]]))
    holder = value_at(data, path[:-1])
    if value is ABSENT:
        holder.pop(path[-1], None)
    else:
        holder[path[-1]] = deepcopy(value)
    return data


def value_at(value: Any, path: Path) -> Any:
    """Follow wire names through a library's records, be they objects or mappings."""
    for key in path:
        if isinstance(key, int) or (isinstance(value, Mapping) and key in value):
            value = value[key]
        elif isinstance(value, Mapping):
            value = value.get(_ATTRIBUTES.get(key, key), ABSENT)
        else:
            value = getattr(value, _ATTRIBUTES.get(key, key), ABSENT)
    return value


def check_guest(name: str, error: Callable[[str], Exception] = ValueError) -> str:
    """The user's own validator in the reference models, whose runs the suite counts.

    `error` is the library's way to reject a value. The name "bug" raises a KeyError instead.
    """
    _guests.get([]).append(name)
    if name == "bug":
        raise KeyError(name)
    if name == "nobody":
        raise error("this guest is not welcome")
    return name


@contextmanager
def checked_guests() -> Iterator[list[str]]:
    """Collect the names that `check_guest` is given."""
    names: list[str] = []
    token = _guests.set(names)
    try:
        yield names
    finally:
        _guests.reset(token)
