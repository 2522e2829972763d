"""Dumps a value by its own class. An object of a library is dumped by that library."""

import copy
import dataclasses
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache, partial
from itertools import chain
from math import isnan
from types import NoneType
from typing import Any
from uuid import UUID

import msgspec

from standard_tool._json import (
    OUTPUT_LIMITS,
    Convert,
    InvalidData,
    copy_json,
    decode,
    json_form,
)
from standard_tool._media import is_media_type, media_placeholder
from standard_tool._schemas._discovery import dumping_bridge, field_names, may_hide_fields
from standard_tool._schemas._values import simpler_value
from standard_tool.errors import SchemaError
from standard_tool.spec import Issue

_LEAVES = frozenset(
    {str, int, float, bool, NoneType, date, datetime, time, timedelta, UUID, Decimal}
)
_TEXT = frozenset({str})
_ROWS = frozenset({dict})
_PLAIN_DEPTH = 16


def dump_untyped(value: Any, convert: Convert | None = None) -> Any:
    """Dump a value of no declared type, such as one under `Any`.

    Each library's object in it, at any depth, is dumped by that library's bridge, so that what
    the library hides stays hidden.

    Args:
        value: Anything.
        convert: Asked first about each object that is not JSON. It returns a replacement,
            or the object itself to decline.

    Returns:
        Data for the output check: `value` itself, if it holds nothing that needs converting.

    Raises:
        StandardToolValidationError: Something in it has no JSON form.
    """
    if not convert and (type(value) in _LEAVES or is_plain(value)):
        return value
    return to_data(value, convert)


def is_plain(value: Any, depth: int = _PLAIN_DEPTH) -> bool:
    """Whether msgspec can write `value` as it is. A deep one is left to the guarded copy."""
    kind: type = type(value)
    if kind is dict:
        if not _TEXT.issuperset(map(type, value)):
            return False
        value = value.values()
    elif kind is not list and kind is not tuple:
        if (names := _plain_fields(kind)) is None:
            return kind in _LEAVES or (isinstance(value, Enum) and type(value.value) in _LEAVES)
        value = [getattr(value, name, None) for name in names]
    if _LEAVES.issuperset(map(type, value)):
        return True
    if depth > 0 and _ROWS.issuperset(map(type, value)):  # Taken together, with no loop in Python.
        cells = list(chain.from_iterable(map(dict.values, value)))
        has_text_keys = _TEXT.issuperset(map(type, chain.from_iterable(value)))
        return has_text_keys and is_plain(cells, depth - 1)
    return depth > 0 and all(type(v) in _LEAVES or is_plain(v, depth - 1) for v in value)


@lru_cache(maxsize=256)
def _plain_fields(cls: Any) -> tuple[str, ...] | None:
    """The fields of a Struct, or of a dataclass that belongs to no library."""
    if hasattr(cls, "__dataclass_fields__"):
        return None if is_media_type(cls) or dumping_bridge(cls) else field_names(cls)
    return (
        field_names(cls) if issubclass(cls, msgspec.Struct) and not may_hide_fields(cls) else None
    )


@lru_cache(maxsize=256)
def _own_dump(cls: type) -> Convert | None:
    bridge = None if _plain_fields(cls) is not None else dumping_bridge(cls)
    return bridge and bridge._for_results(cls).dump


def _simplify(first: Convert | None, value: Any) -> Any:
    """One step towards JSON for an object that is not JSON, or the object if it has no form."""
    cls: type = type(value)
    if cls is float:  # NaN stands for a missing value, but an infinity for a number.
        return None if isnan(value) else value
    if first and (converted := first(value)) is not value:
        return converted
    if cls in _LEAVES:
        return json_form(value)
    if placeholder := media_placeholder(value):
        return placeholder
    try:
        if dump := _own_dump(cls):
            return dump(value)
    except SchemaError as error:
        raise InvalidData(Issue(str(error))) from error
    if (converted := simpler_value(value)) is not value:
        return converted
    if (converted := json_form(value)) is not value:
        return converted
    if isinstance(value, msgspec.Raw):
        return decode(bytes(value))
    if isinstance(value, bytes | bytearray | memoryview):
        return msgspec.to_builtins(value)
    return attributes_of(value)


def attributes_of(value: Any) -> Any:
    """The fields of a Struct, a dataclass or an attrs class, which msgspec would write."""
    if isinstance(value, msgspec.Struct):
        return _struct_data(value)
    if not (dataclasses.is_dataclass(cls := type(value)) or hasattr(cls, "__attrs_attrs__")):
        return value
    items = ((name, getattr(value, name, msgspec.UNSET)) for name in field_names(cls))
    return {name: item for name, item in items if item is not msgspec.UNSET}


def _struct_data(struct: Any) -> Any:
    """A Struct as msgspec writes it, but with the objects in its fields still to be dumped."""
    defaults = zip(
        reversed(struct.__struct_fields__), reversed(struct.__struct_defaults__), strict=False
    )
    omitted = dict(defaults) if struct.__struct_config__.omit_defaults else {}
    shell, held = copy.copy(struct), {}
    for name in struct.__struct_fields__:
        if not hasattr(struct, name):
            return struct
        item = getattr(struct, name)
        is_omitted = item is omitted.get(name, msgspec.UNSET) or item is msgspec.UNSET
        if not (is_omitted or is_plain(item, 0) or (type(item) is set and not item)):
            held[token := f"\0{id(item)}"] = item
            msgspec.structs.force_setattr(shell, name, token)
    data = msgspec.to_builtins(shell)
    data = data if isinstance(data, dict) else list(data)
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        if type(item) is str and item in held:
            data[key] = held[item]
    return data


def to_data(value: Any, convert: Convert | None = None) -> Any:
    """Return a result as a copy of plain JSON data. `convert` is as for `dump_untyped`."""
    try:
        return copy_json(value, OUTPUT_LIMITS, partial(_simplify, convert))
    except InvalidData as error:
        raise InvalidData(*error.issues, kind="invalid_output") from None


def issues_of_nan(value: Any, convert: Convert | None) -> tuple[Issue, ...]:
    """An issue for each NaN that `to_data` turns into null."""
    try:
        copy_json(value, OUTPUT_LIMITS, lambda v: v if type(v) is float else _simplify(convert, v))
    except InvalidData as error:
        return error.issues
    return ()
