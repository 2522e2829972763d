"""A handler's result in, JSON text out. An object of a library is dumped by that library."""

import copy
import dataclasses
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, lru_cache, partial
from types import NoneType
from typing import Any, TypeVar
from uuid import UUID

from standard_tool._check import Check
from standard_tool._json import (
    OUTPUT_LIMITS,
    STACK_EXHAUSTED,
    Convert,
    InvalidData,
    copy_json,
    decoder,
    json_form,
)
from standard_tool._jsonschema import Schema, walk
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.schemas._discovery import dumping_bridge
from standard_tool.spec import Issue

_F = TypeVar("_F", bound=Callable[..., Any])

# JSON encoding turns NaN and the infinities into null. MessagePack keeps them, as these bytes.
_holds_non_finite = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]").search
_LEAVES = frozenset(
    {str, int, float, bool, NoneType, date, datetime, time, timedelta, UUID, Decimal}
)
_TEXT = frozenset({str})
_PLAIN_DEPTH = 16


@cache
def _encoders() -> tuple[Any, Any]:
    import msgspec

    return msgspec.json.Encoder().encode, msgspec.msgpack.Encoder().encode


def encode(data: Any) -> bytes:
    """Write plain JSON data."""
    text: bytes = _encoders()[0](data)
    return text


def dump_untyped(value: Any, convert: Convert | None = None) -> Any:
    """Dump a value of no declared type, such as one under `Any`.

    Each library's object in it, at any depth, is dumped by that library's bridge, so that what
    the library hides stays hidden.

    Args:
        value: Anything.
        convert: Asked first about each object that is not JSON. It gives the object's stand-in,
            or the object itself to decline.

    Returns:
        Data for the output check: `value` itself, if it holds nothing that needs converting.

    Raises:
        StandardToolValidationError: Something in it has no JSON form.
    """
    if type(value) in _LEAVES and not convert:
        return value
    return value if not convert and _is_plain(value, _PLAIN_DEPTH) else to_data(value, convert)


def _is_plain(value: Any, depth: int) -> bool:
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
    return depth > 0 and all(type(v) in _LEAVES or _is_plain(v, depth - 1) for v in value)


@lru_cache(maxsize=256)
def _plain_fields(cls: Any) -> tuple[str, ...] | None:
    """The fields of a Struct, or of a dataclass that belongs to no library."""
    if hasattr(cls, "__dataclass_fields__") and not dumping_bridge(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    return getattr(cls, "__struct_fields__", None)


@lru_cache(maxsize=256)
def _own_dump(cls: type) -> Convert | None:
    bridge = None if _plain_fields(cls) is not None else dumping_bridge(cls)
    return bridge and bridge(cls).dump


def _stand_in(first: Convert | None, value: Any) -> Any:
    """One step towards JSON for an object that is not JSON, or the object if it has no form."""
    import msgspec

    if first and (converted := first(value)) is not value:
        return converted
    if (converted := json_form(value)) is not value:
        return converted
    cls: type = type(value)
    try:
        if dump := _own_dump(cls):
            return dump(value)
    except SchemaError as error:
        raise StandardToolValidationError("output", [Issue(str(error))]) from error
    if isinstance(value, msgspec.Raw):
        return decoder()(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return msgspec.to_builtins(value)
    return _struct_data(value) if isinstance(value, msgspec.Struct) else _attributes(value)


def _attributes(value: Any) -> Any:
    """The fields of a dataclass or an attrs class, which msgspec would write."""
    import msgspec

    cls = type(value)
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else None
    if (fields := getattr(cls, "__attrs_attrs__", fields)) is None:
        return value
    items = ((field.name, getattr(value, field.name, msgspec.UNSET)) for field in fields)
    return {name: item for name, item in items if item is not msgspec.UNSET}


def _struct_data(struct: Any) -> Any:
    """A Struct as msgspec writes it, but with the objects in its fields still to be dumped."""
    import msgspec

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
        if not (is_omitted or _is_plain(item, 0) or (type(item) is set and not item)):
            held[token := f"\0{id(item)}"] = item
            msgspec.structs.force_setattr(shell, name, token)
    data = msgspec.to_builtins(shell)
    data = data if isinstance(data, dict) else list(data)
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        if type(item) is str and item in held:
            data[key] = held[item]
    return data


def to_data(value: Any, convert: Convert | None = None) -> Any:
    """Give a result as a copy of plain JSON data. `convert` is as for `dump_untyped`."""
    try:
        return copy_json(value, OUTPUT_LIMITS, partial(_stand_in, convert))
    except InvalidData as error:
        raise StandardToolValidationError("output", error.issues) from None


def leaves_nothing_untyped(serialize: _F) -> _F:
    """Mark a `serialize` that uses `dump_untyped` wherever its schema is open."""
    vars(serialize)["leaves_nothing_untyped"] = True
    return serialize


def serializer(bridge: Any, schema: Schema | None = None) -> Convert:
    """A bridge's `serialize`, and then `dump_untyped` if objects could be left in open places.

    Without that, msgspec would write every field of any dataclass or attrs class that it met.
    """
    serialize: Convert = bridge.serialize
    if hasattr(serialize, "leaves_nothing_untyped"):
        return serialize
    if not any(_is_open(node) for _, node in walk(schema or bridge.describe("output"))):
        return serialize
    as_left = _as_left_by(bridge)

    def serialize_whole(value: Any) -> Any:
        data = serialize(value)
        return data if _is_plain(data, _PLAIN_DEPTH) else to_data(data, as_left)

    return serialize_whole


def _as_left_by(bridge: Any) -> Convert:
    """A bridge may leave its own dataclass for msgspec to write. Asking it again would not end."""
    return lambda value: _attributes(value) if type(value) is bridge.native else value


def _is_open(node: Schema) -> bool:
    """Whether an object with any fields at all could pass at this place, or directly inside it."""
    if node.get("type") == "object":
        return node.get("additionalProperties", "properties" not in node) is not False
    if node.get("type") == "array":
        return "items" not in node and "prefixItems" not in node
    return node.keys().isdisjoint(("type", "enum", "const", "anyOf", "$ref", "format", "pattern"))


def writer(bridge: Any, check: Check) -> Callable[[Any], bytes]:
    """Compile the writing of a result, which must satisfy `check` once serialized and tidied."""
    to_json, to_msgpack = _encoders()
    serialize, as_left = serializer(bridge, check.schema), _as_left_by(bridge)
    is_tidy = None if check.has_sets else check.is_tidy_text

    def write(value: Any) -> bytes:
        try:
            value = serialize(value)
            if is_tidy:
                try:
                    text: bytes = to_json(value)
                    is_lossy = text.find(b"null") >= 0 and _holds_non_finite(to_msgpack(value))
                    if not is_lossy and is_tidy(text):
                        return text
                except Exception:  # The slow way says what is wrong, and where.
                    pass
            data = check.tidy(to_data(value, as_left), output=True)
        except RecursionError:
            raise StandardToolValidationError("output", [STACK_EXHAUSTED]) from None
        if issues := check.issues(data):
            raise StandardToolValidationError("output", issues)
        return encode(data)

    return write
