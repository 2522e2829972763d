"""The forms of types that have no parts."""

import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from os import PathLike
from types import NoneType
from typing import Any
from uuid import UUID

import msgspec

from standard_tool._json import OUTPUT_LIMITS, Convert, InvalidData, copy_json, json_form
from standard_tool._jsonschema import Schema, hints
from standard_tool._media import MEDIA_SCHEMA, Media
from standard_tool._schemas._fields import described
from standard_tool._schemas._types._forms import (
    Form,
    chained,
    invalid,
    with_errors_as_issues,
)
from standard_tool._schemas._untyped import dump_untyped
from standard_tool._schemas._values import TextType, result_type, text_type
from standard_tool.errors import SchemaError

_TEXT = {"type": "string"}
_BASE64 = {**_TEXT, "contentEncoding": "base64"}
_AS_PARSED = (str, int, bool, NoneType)
_MSGSPEC_SCALARS: dict[type, Schema] = {
    str: _TEXT,
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    NoneType: {"type": "null"},
    Decimal: {"format": "decimal"},
    bytes: _BASE64,
    bytearray: _BASE64,
    memoryview: _BASE64,
    datetime: {**_TEXT, "format": "date-time"},
    date: {**_TEXT, "format": "date"},
    time: {**_TEXT, "format": "time"},
    timedelta: {**_TEXT, "format": "duration"},
    UUID: {**_TEXT, "format": "uuid"},
}
# For a subclass of each, how to get the plain value that it is sent as.
_BASES: dict[type, Convert] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes,
    Decimal: Decimal,
}


def scalar_form(cls: Any, *, loading: bool, checked: bool) -> Form | None:
    if cls in _MSGSPEC_SCALARS:
        return Form(_MSGSPEC_SCALARS[cls], _loader(cls, checked) if loading else None, cls)
    if issubclass(cls, Flag) and not loading:  # A combination is no member.
        return Form({"type": "integer"}, cls=cls)
    if issubclass(cls, Enum):
        if not (members := list(cls)):
            raise SchemaError(f"{cls.__name__} has no members; use an enum that has some")
        return choice_form(members, cls, loading=loading, checked=checked)
    if known := text_type(cls):
        return _text_form(cls, known, loading)
    if not (base := next((base for base in _BASES if issubclass(cls, base)), None)):
        return None
    load = chained(_loader(base, checked), with_errors_as_issues(cls))
    return Form(_MSGSPEC_SCALARS[base], load if loading else _if_instance(base, _BASES[base]), cls)


def _loader(cls: type, checked: bool) -> Convert | None:
    def load(data: Any) -> Any:
        try:
            return msgspec.convert(data, cls)
        except msgspec.ValidationError as error:
            raise invalid(str(error)) from None

    if checked and cls in _AS_PARSED:
        return None
    return float if checked and cls is float else load


def result_form(cls: type) -> Form | None:
    """The form of a class that a handler may return, but that no model can send."""
    if cls is Media:
        return Form(MEDIA_SCHEMA, dump_untyped, cls)
    if known := result_type(cls):
        return Form(known.schema, dump_untyped, cls)
    if base := next((base for base in cls.__mro__ if base in _MSGSPEC_SCALARS), None):
        return Form(_MSGSPEC_SCALARS[base], dump_untyped, cls)
    # An interface does not say what class its values have. Python's own, such as Callable, do.
    is_interface = inspect.isabstract(cls) or getattr(cls, "_is_protocol", False)
    return Form({}, dump_untyped) if is_interface and cls.__module__ != "collections.abc" else None


def _text_form(cls: type, known: TextType, loading: bool) -> Form:
    schema: Schema = {**_TEXT, **known.keywords}
    takes_numbers = loading and hasattr(cls, "denominator")
    family = PathLike if issubclass(cls, PathLike) else cls

    def load(data: Any) -> Any:
        if type(data) is str or (takes_numbers and type(data) in (int, float)):
            # The classes' own errors are of many kinds, and quote the value.
            with suppress(ValueError, LookupError, OSError, ArithmeticError, re.error):
                return known.load(cls, str(data))
        raise invalid(f"expected {known.expected}")

    schema = {"anyOf": [{"type": "number"}, schema]} if takes_numbers else schema
    return Form(schema, load if loading else _if_instance(family, known.dump), cls)


def _if_instance(cls: type, dump: Convert) -> Convert:
    """Any other value is passed on, for the check to judge."""
    return lambda value: dump(value) if isinstance(value, cls) else value


def choice_form(values: Sequence[Any], cls: type, *, loading: bool, checked: bool) -> Form:
    """The form of an enum's members, or of a Literal's values."""
    sent = [_wire_value(value) for value in values]
    kinds = set(map(type, values))
    schema = {"enum": sent, **hints.enum_names(values)}
    schema |= described(cls) if issubclass(cls, Enum) else {}
    by_data = dict(zip(map(_choice_key, sent), values, strict=True))

    def load(data: Any) -> Any:
        try:
            return by_data[data if type(data) is str else _choice_key(data)]
        except KeyError:
            raise invalid(f"expected one of {sent}") from None

    needs_loading = loading and not (checked and kinds <= set(_AS_PARSED))
    return Form(schema, load if needs_loading else None, kinds.pop() if len(kinds) == 1 else cls)


def _wire_value(value: Any) -> Any:
    try:
        return copy_json(value, OUTPUT_LIMITS, json_form)
    except InvalidData:
        raise SchemaError(f"{value!r} is not a JSON value; use a string or a number") from None


def _choice_key(data: Any) -> Any:
    """Python takes True for 1 as JSON does not, and cannot hash an array."""
    return (repr(data),) if isinstance(data, bool | list | dict) else data
