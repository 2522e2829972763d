"""The forms of types that have no parts."""

import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from functools import cache, partial
from os import PathLike
from types import NoneType
from typing import Any
from uuid import UUID

import msgspec

from standard_tool._json import OUTPUT_LIMITS, Convert, InvalidData, copy_json, json_form
from standard_tool._jsonschema import Schema, hints
from standard_tool._media import MEDIA_SCHEMA, Media
from standard_tool._schemas._types._forms import Form, invalid, with_errors_as_issues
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
        return _msgspec_form(cls, loading, checked)
    if issubclass(cls, Flag) and not loading:  # A combination is no member.
        return Form({"type": "integer"}, cls=cls)
    if issubclass(cls, Enum):
        if not (members := list(cls)):
            raise SchemaError(f"{cls.__name__} has no members; use an enum that has some")
        return choice_form(members, cls, loading=loading, checked=checked)
    if known := text_type(cls):
        return _text_form(cls, known, loading)
    for base, to_plain in _BASES.items():
        if issubclass(cls, base):
            plain = _msgspec_form(base, loading, checked)
            return _subclass_form(cls, base, plain, to_plain, loading)
    return None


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

    def dump(value: Any) -> Any:
        return known.dump(value) if isinstance(value, family) else value

    schema = {"anyOf": [{"type": "number"}, schema]} if takes_numbers else schema
    return Form(schema, load if loading else dump, cls)


@cache
def _msgspec_form(cls: type, loading: bool, checked: bool) -> Form:
    def load(data: Any) -> Any:
        try:
            return msgspec.convert(data, cls)
        except msgspec.ValidationError as error:
            raise invalid(str(error)) from None

    convert: Convert | None = load
    if not loading or (checked and cls in _AS_PARSED):
        convert = None
    elif checked and cls is float:
        convert = float
    return Form(_MSGSPEC_SCALARS[cls], convert, cls)


def _subclass_form(cls: type, base: type, plain: Form, to_plain: Convert, loading: bool) -> Form:
    def load(data: Any) -> Any:
        return cls(plain.convert(data) if plain.convert else data)

    def dump(value: Any) -> Any:
        return to_plain(value) if isinstance(value, base) else value

    return Form(plain.schema, with_errors_as_issues(load) if loading else dump, cls)


def choice_form(values: Sequence[Any], cls: type, *, loading: bool, checked: bool) -> Form:
    """The form of an enum's members, or of a Literal's values."""
    sent = [_wire_value(value) for value in values]
    kinds = set(map(type, values))
    schema = {
        "enum": sent,
        **hints.enum_names(values),
        **(described(cls) if issubclass(cls, Enum) else {}),
    }
    needs_loading = loading and not (checked and kinds <= set(_AS_PARSED))
    by_data = {_choice_key(data): value for data, value in zip(sent, values, strict=True)}
    load = partial(_chosen, by_data, f"expected one of {sent}") if needs_loading else None
    return Form(schema, load, kinds.pop() if len(kinds) == 1 else cls)


def _wire_value(value: Any) -> Any:
    try:
        return copy_json(value, OUTPUT_LIMITS, json_form)
    except InvalidData:
        raise SchemaError(f"{value!r} is not a JSON value; use a string or a number") from None


def _choice_key(data: Any) -> Any:
    """Python takes True for 1 as JSON does not, and cannot hash an array."""
    return (repr(data),) if isinstance(data, bool | list | dict) else data


def _chosen(by_data: dict[Any, Any], message: str, data: Any) -> Any:
    try:
        return by_data[data if type(data) is str else _choice_key(data)]
    except KeyError:
        raise invalid(message) from None


def own_description(cls: type) -> str | None:
    """The description, if any, that a class's form has wherever it is used."""
    known = text_type(cls)
    text: str | None = (known.keywords if known else described(cls)).get("description")
    return text


def described(cls: type) -> Schema:
    """The class's own docstring. Dataclasses and named tuples make one up from their fields."""
    doc = vars(cls).get("__doc__")  # From Python 3.15, a dataclass's may be a descriptor.
    if not isinstance(doc, str) or (doc.startswith(f"{cls.__name__}(") and doc.endswith(")")):
        return {}
    return {"description": inspect.cleandoc(doc)} if doc.strip() else {}
