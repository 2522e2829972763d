"""Dump one field's value without coercing it.

marshmallow dumps 5.9 as 5 and "abc" as three letters. A converter changes only a value that its
field is meant for. Anything else is left as it is: it is in wire form already, or it is wrong and
the output check will say so.
"""

import ipaddress
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import msgspec
from marshmallow import ValidationError, fields

from standard_tool import StandardToolValidationError
from standard_tool_bridges.marshmallow._build import issues_of
from standard_tool_bridges.marshmallow._internals import (
    SAME_KEYS,
    Field,
    addon_of,
    dumps_its_own_way,
    kind_of,
    overrides,
    value_dumper,
    wire_name,
)

# Takes the value and the object that holds it, which custom fields may look at.
Converter = Callable[[Any, Any], Any]

REFUSALS = (StandardToolValidationError, ValidationError)
_ADDRESSES = (ipaddress.IPv4Address, ipaddress.IPv6Address)
_PLAIN: dict[type, type] = {
    fields.String: str,
    fields.Email: str,
    fields.Url: str,
    fields.Integer: int,
    fields.Float: float,
    fields.Boolean: bool,
}


def plain_type(field: Field) -> type | None:
    """The type, if any, whose values the field's converter would give back unchanged."""
    if dumps_its_own_way(field) or getattr(field, "as_string", False):
        return None
    return _PLAIN.get(kind_of(field))


def refused(error: StandardToolValidationError | ValidationError, *keys: str | int) -> Exception:
    """A refusal to dump, as seen from the container that holds the value at `keys`."""
    found = error.messages if isinstance(error, ValidationError) else error.issues
    return StandardToolValidationError("output", issues_of(found, None, keys))


def converter(field: Any) -> Converter:
    if not dumps_its_own_way(field):
        for kind in (addon_of(field), *kind_of(field).__mro__):
            if kind in _FACTORIES:
                return _FACTORIES[kind](field)
    return value_dumper(field)


def as_json(field: Field, value: Any) -> Any:
    """The wire form of a value from the field's definition. Raises ValueError if it has none."""
    try:
        data = converter(field)(value, None)
        encoded = msgspec.json.decode(msgspec.json.encode(data))
    except Exception as error:  # A custom field may do anything when it gets no object.
        raise ValueError(value) from error
    if encoded is None and data is not None:
        raise ValueError(value)
    return encoded


def is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def each(convert: Converter, values: Iterable[Any], obj: Any) -> list[Any]:
    items: list[Any] = []
    try:
        for value in values:
            items.append(convert(value, obj))
    except REFUSALS as error:
        raise refused(error, len(items)) from None
    if isinstance(values, set | frozenset):
        # Hash order changes from run to run.
        items.sort(key=lambda item: (0, item) if type(item) in (int, float) else (1, str(item)))
    return items


def _when(accepts: Callable[[Any], bool]) -> Callable[[Any], Converter]:
    """Let the field itself dump the values that `accepts` picks."""

    def factory(field: Field) -> Converter:
        dump = value_dumper(field)
        return lambda value, obj: dump(value, obj) if accepts(value) else value

    return factory


def _of(*types: type) -> Callable[[Any], Converter]:
    return _when(lambda value: isinstance(value, types))


def _string(field: Any) -> Converter:
    convert = _when(_is_text)(field)
    # marshmallow takes bytes for UTF-8. Those that are not become surrogates, which are refused.
    return lambda value, obj: (
        value.decode(errors="surrogateescape") if isinstance(value, bytes) else convert(value, obj)
    )


def _is_text(value: Any) -> bool:
    """Ids, paths and lazy translations have a text of their own. Numbers and lists do not."""
    if isinstance(value, str | bytearray | Real | Decimal | date | time | timedelta):
        return False
    return overrides(value, object, "__str__") and not isinstance(value, Mapping)


def _is_number(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_finite()
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and abs(value) <= sys.float_info.max


def _is_whole(value: Any) -> bool:
    if isinstance(value, Integral):
        return not isinstance(value, bool)
    return _is_number(value) and value == int(value)


def _decimal(field: Any) -> Converter:
    dump = _when(_is_number)(field)

    def convert(value: Any, obj: Any) -> Any:
        try:
            return dump(value, obj)
        except InvalidOperation:  # Too many digits to be rounded to `places`.
            return value

    return convert


def _nested(field: Any) -> Converter:
    schema = field.schema
    return lambda value, _: None if value is None else schema.dump(value)


def _pluck(field: Any) -> Converter:
    schema = field.schema
    key = wire_name(field.field_name, schema.fields[field.field_name])

    def one(value: Any, _: Any) -> Any:
        if value is None or isinstance(value, UUID):
            return value
        data = schema.dump(value, many=False)
        if not isinstance(data, Mapping):
            return data
        return data.get(key, value if isinstance(value, date | time) else None)

    return _list_of(one) if schema.many else one


def _list_of(convert: Converter) -> Converter:
    return lambda value, obj: (
        each(convert, value, obj) if type(value) is list or is_collection(value) else value
    )


def _tuple(field: Any) -> Converter:
    converters = [converter(item) for item in field.tuple_fields]

    def convert(value: Any, obj: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        pairs = zip(converters, value, strict=False)
        return [*each(lambda pair, _: pair[0](pair[1], obj), pairs, obj), *value[len(converters) :]]

    return convert


def _mapping(field: Any) -> Converter:
    convert_key = converter(field.key_field or fields.Raw())
    convert_value = converter(field.value_field or fields.Raw())

    def convert(value: Any, obj: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        data = {}
        for key, item in value.items():
            try:
                if (wire := convert_key(key, obj)) in data:
                    raise ValidationError(SAME_KEYS)
                data[wire] = convert_value(item, obj)
            except REFUSALS as error:
                raise refused(error, str(key)) from None
        return data

    return convert


def _union(field: Any) -> Converter:
    """marshmallow-dataclass chooses a member by class, so it finds none for a mapping."""
    dump = value_dumper(field)
    objects = [m for _, m in field.union_fields if isinstance(m, fields.Nested)]

    def convert(value: Any, obj: Any) -> Any:
        try:
            return dump(value, obj)
        except TypeError as error:
            if not str(error).startswith("Unable to serialize value"):
                raise
        for member in objects if isinstance(value, Mapping) else ():
            own = member.schema.fields
            if value.keys() <= own.keys() | map(wire_name, own, own.values()):
                return member.schema.dump(value)
        return value

    return convert


def _is_row(value: Any) -> bool:
    """Whether this is a related row or the lack of one, and not its key already."""
    return value is None or hasattr(value, "__mapper__")


# By class, or by the name that `addon_of` gives.
_FACTORIES: dict[type | str, Callable[[Any], Converter]] = {
    fields.String: _string,
    fields.Boolean: _of(),
    fields.Integer: _when(_is_whole),
    fields.Number: _when(_is_number),
    fields.Decimal: _decimal,
    fields.UUID: _of(UUID),
    fields.DateTime: _of(datetime),
    fields.Date: _when(lambda value: isinstance(value, date) and not isinstance(value, datetime)),
    fields.Time: _of(time),
    fields.TimeDelta: _of(timedelta),
    fields.IP: _of(*_ADDRESSES),
    fields.IPInterface: _of(*_ADDRESSES),
    fields.Enum: lambda field: _of(field.enum)(field),
    fields.Nested: _nested,
    fields.Pluck: _pluck,
    fields.List: lambda field: _list_of(converter(field.inner)),
    fields.Tuple: _tuple,
    fields.Mapping: _mapping,
    "DelimitedList": _when(is_collection),
    "DelimitedTuple": _of(list, tuple),
    "EnumField": lambda field: _of(field.enum)(field),
    "Related": _when(_is_row),
    "Union": _union,
}
