"""The shapes of types that have no parts."""

import enum
import inspect
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import reduce
from operator import or_
from pathlib import PurePath
from typing import Any
from uuid import UUID

import msgspec

from standard_tool_bridges.attrs._annotations import Unsupported
from standard_tool_bridges.attrs._shapes import (
    JSON_CLASSES,
    Choice,
    Convert,
    Scalar,
    Schema,
    Shape,
    wire_value,
)

_JSON_SCALARS = JSON_CLASSES - {list, dict}


def _scalar(cls: type, keywords: Schema, *wire: type, load: Convert | None = None) -> Scalar:
    return Scalar(cls=cls, keywords=keywords, wire=frozenset(wire), load=load)


def _text(cls: type, **keywords: str) -> Scalar:
    """A type that cattrs has no hook for, or for bytes no JSON form."""

    def load(data: Any) -> Any:
        try:
            return msgspec.convert(data, cls)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None

    return _scalar(cls, {"type": "string", **keywords}, str, load=load)


SCALARS: dict[type, Scalar] = {
    scalar.cls: scalar
    for scalar in (
        _scalar(str, {"type": "string"}, str),
        _scalar(bool, {"type": "boolean"}, bool),
        _scalar(int, {"type": "integer"}, int),
        _scalar(float, {"type": "number"}, int, float, load=float),
        _scalar(Decimal, {"format": "decimal"}, str, int, float, load=lambda x: Decimal(str(x))),
        _text(bytes, contentEncoding="base64"),
        _text(bytearray, contentEncoding="base64"),
        _text(datetime, format="date-time"),
        _text(date, format="date"),
        _text(time, format="time"),
        _text(timedelta, format="duration"),
        _text(UUID, format="uuid"),
    )
}

# For a subclass: the plain type it is sent as, and how to get there.
_PLAIN_FORMS: dict[type, tuple[type, Convert]] = {
    str: (str, str.__str__),
    int: (int, int.__int__),
    float: (float, float.__float__),
    PurePath: (str, str),
}


def scalar_shape(cls: type) -> Shape | None:
    if cls in SCALARS:
        return SCALARS[cls]
    if issubclass(cls, enum.Flag):
        every_flag = reduce(or_, (member.value for member in cls.__members__.values()), 0)
        keywords = {"type": "integer", "minimum": 0, "maximum": every_flag, **described(cls)}
        return _scalar(cls, keywords, int, load=cls)
    if issubclass(cls, enum.Enum):
        return choice_shape(tuple(cls), cls, described(cls))
    for base in _PLAIN_FORMS:
        if issubclass(cls, base):
            return _subclass_shape(cls, base)
    return None


def _subclass_shape(cls: type, base: type) -> Scalar:
    plain, convert = _PLAIN_FORMS[base]
    return Scalar(
        cls=cls,
        keywords=SCALARS[plain].keywords,
        wire=SCALARS[plain].wire,
        load=cls,
        dump=lambda value: convert(value) if isinstance(value, base) else value,
    )


def choice_shape(values: tuple[Any, ...], cls: type, keywords: Schema) -> Choice:
    if not values:
        raise Unsupported(f"{cls.__name__} has no members; use an enum that has some")
    for value in values:
        if not is_json_scalar(wire_value(value)):
            raise Unsupported(
                f"{value!r} is not a JSON string, number, boolean or null; use such values, "
                "or pass AttrsSchema a converter that has hooks for the type"
            )
    return Choice(cls=cls, values=values, keywords=keywords)


def is_json_scalar(value: Any) -> bool:
    return type(value) in _JSON_SCALARS


def described(cls: type) -> Schema:
    """The class's own docstring. Dataclasses and named tuples make one up from their fields."""
    doc = vars(cls).get("__doc__")
    if not isinstance(doc, str) or (doc.startswith(f"{cls.__name__}(") and doc.endswith(")")):
        return {}
    return {"description": inspect.cleandoc(doc)} if doc.strip() else {}
