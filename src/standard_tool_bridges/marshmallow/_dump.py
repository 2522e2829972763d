"""Dumps with marshmallow, but without coercion.

marshmallow dumps 5.9 as 5 and "abc" as three letters. So in the private copy of a schema, the step
of `Schema.dump` that dumps the fields is replaced. Hooks and an overridden `dump` run around it as
usual. A field converts only the values that it is meant for. Any other value is left as it is: it
is in wire form already, or the output check will report it.
"""

import ipaddress
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from inspect import isroutine
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import msgspec
from marshmallow import Schema, ValidationError, fields, missing

from standard_tool import StandardToolValidationError
from standard_tool.bridging import as_mapping, claimant, dump_untyped, may_hide_fields
from standard_tool_bridges.marshmallow._dataclasses import dumps_differently
from standard_tool_bridges.marshmallow._internals import (
    SAME_KEYS,
    Field,
    addon_of,
    dataclass_of,
    dumps_null,
    has_custom_dump,
    is_computed,
    kind_of,
    one_of_class,
    overrides,
    replace_field_step,
    reshapes_dump,
    value_dumper,
    wire_name,
)
from standard_tool_bridges.marshmallow._load import PrivateCopy, issues_of

# Takes the value and the object that holds it, which custom fields may look at.
Converter = Callable[[Any, Any], Any]
# Returns the data that it is given, or raises `StandardToolValidationError`.
Check = Callable[[Any], Any]

_NOT_OBJECTS = frozenset(
    {type(None), str, bytes, int, float, bool, Decimal, list, tuple, set, frozenset}
)
_ERRORS = (StandardToolValidationError, ValidationError)
_ADDRESSES = (ipaddress.IPv4Address, ipaddress.IPv6Address)
_PLAIN: dict[type, type] = {
    fields.String: str,
    fields.Email: str,
    fields.Url: str,
    fields.Integer: int,
    fields.Float: float,
    fields.Boolean: bool,
}


def dumper(copy: PrivateCopy, checker: Callable[[Schema, bool], Check]) -> Callable[[Any], Any]:
    """Make the function that dumps a value, or raises `StandardToolValidationError`.

    `checker(schema, partial)` makes the check of a schema's dumped fields.
    """
    # A parent's `partial` reaches the schemas below it, which do not know their parents.
    partial = any(schema.partial for schema in copy.schemas)
    for schema in copy.schemas:
        if one_of_class(schema):
            _read_tags_of_mappings(schema)
        else:
            # A hook may return anything, so the fields are checked before it runs.
            check = checker(schema, partial) if reshapes_dump(schema) else None
            dump_one = _object_dumper(schema, check)
            if cls := dataclass_of(schema):
                dump_one = _with_other_classes(dump_one, cls)
            replace_field_step(schema, _field_step(dump_one, check))
    # With no object around the value, a computed field is computed from the value itself.
    convert = value_dumper(copy.root) if is_computed(copy.root) else _converter(copy.root)

    def dump(value: Any) -> Any:
        try:
            return convert(value, value)
        except ValidationError as error:
            raise _error_at(error) from None

    return dump


def _read_tags_of_mappings(one_of: Any) -> None:
    """A OneOfSchema goes by an object's class, and dumps an error message for one it lacks."""
    own_tag, key, members = one_of.get_obj_type, one_of.type_field, one_of.type_schemas

    def tag_of(obj: Any) -> Any:
        given = obj.get(key) if isinstance(obj, Mapping) else None
        tag = given if given in list(members) else own_tag(obj)
        if tag not in members:
            raise ValidationError(f"expected one of the types {', '.join(map(str, members))}")
        return tag

    one_of.get_obj_type = tag_of


def _with_other_classes(dump: Converter, cls: Any) -> Converter:
    """A subclass of a marshmallow-dataclass, or a class that stands in for it, may hide more."""

    def dump_any(obj: Any, _: Any) -> Any:
        kind: Any = type(obj)
        # Not `isinstance`, which a TypedDict refuses. The library makes a dataclass of one too.
        if cls not in kind.__mro__ and _may_hide(kind):
            return dump(as_mapping(obj, cls.__dataclass_fields__), None)
        data = dump(obj, None)
        if not (cls in kind.__mro__[1:] and dumps_differently(cls, kind)):
            return data
        own = dump_untyped(obj)
        return {key: own[key] for key in data if key in own}

    return dump_any


@lru_cache(maxsize=256)  # A dump asks it about each row.
def _may_hide(cls: type) -> bool:
    return bool(claimant(cls)) or may_hide_fields(cls)


def _field_step(dump: Converter, check: Check | None) -> Callable[..., Any]:
    def step(obj: Any, *, many: bool = False) -> Any:
        if many and check and not _is_collection(obj):
            raise ValidationError("expected an array")
        return _list_of(dump)(obj, None) if many else dump(obj, None)

    return step


def _object_dumper(schema: Schema, check: Check | None) -> Converter:
    members = schema.dump_fields
    stored = {name: field for name, field in members.items() if not is_computed(field)}
    own_accessor = overrides(schema, Schema, "get_attribute")
    read = _accessor(schema)
    by_attribute = _renamer(stored)
    # A schema with only computed fields, or its own accessor, may be meant for any value.
    not_objects = () if own_accessor or (members and not stored) else _NOT_OBJECTS
    new_dict = schema.dict_class
    plan = [
        (
            wire_name(name, field),
            field.attribute or name,
            _reader(name, field, read, own_accessor),
            _plain_type(field),
            _converter(field) if name in stored else None,
            field.dump_default,
            not (check or field.required or dumps_null(field)) and field.load_default is missing,
        )
        for name, field in members.items()
    ]

    def dump(obj: Any, _: Any) -> Any:
        get: Callable[[Any, str, Any], Any]
        if type(obj) in not_objects:
            return check(obj) if check else obj
        if is_mapping := type(obj) is dict or isinstance(obj, Mapping):
            obj = by_attribute(obj) if by_attribute else obj
            get = dict.get if type(obj) is dict else read
        else:
            get = read if hasattr(obj, "__getitem__") else getattr
        data = new_dict()
        try:
            for key, attribute, reader, plain, convert, default, none_is_absent in plan:
                value = reader(obj) if reader else get(obj, attribute, missing)
                if type(value) is not plain and convert:
                    if value is missing:
                        value = default() if callable(default) else default
                    # An object has no way to lack an optional attribute, other than None.
                    if value is missing or (value is None and none_is_absent and not is_mapping):
                        continue
                    value = convert(value, obj)
                if value is not missing:
                    data[key] = value
        except _ERRORS as error:
            raise _error_at(error, key) from None
        return check(data) if check else data

    return dump


def _reader(
    name: str, field: Field, read: Callable[[Any, str, Any], Any], own_accessor: bool
) -> Callable[[Any], Any] | None:
    """How to get the field's value, unless a plain lookup will do."""
    if is_computed(field):
        return lambda obj: field.serialize(name, obj, accessor=read)
    has_own_lookup = own_accessor or overrides(field, kind_of(field), "get_value")
    if has_own_lookup or "." in (field.attribute or name):
        return lambda obj: field.get_value(obj, name, accessor=read)
    return None


def _accessor(schema: Schema) -> Callable[[Any, str, Any], Any]:
    """The schema's own lookup, except that a method or a defaultdict's default is no value."""

    def read(obj: Any, attribute: str, default: Any) -> Any:
        if type(obj) is dict and "." in attribute and attribute in obj:
            return obj[attribute]  # It was sent under its wire name.
        holder = dict(obj) if isinstance(obj, defaultdict) else obj
        value = schema.get_attribute(holder, attribute, default)
        return default if isroutine(value) else value

    return read


def _renamer(stored: dict[str, Field]) -> Callable[[Any], Any] | None:
    """Make a function that gives a mapping with wire names the attribute names as well."""
    attributes = {wire_name(name, field): field.attribute or name for name, field in stored.items()}
    renames = {wire: attribute for wire, attribute in attributes.items() if wire != attribute}
    # One field's wire name may be another's attribute. Such a key is read as its neighbours are.
    ambiguous = renames.keys() & attributes.values()
    wire_only = renames.keys() - ambiguous

    def by_attribute(mapping: Any) -> Any:
        if wire_only.isdisjoint(mapping):
            return mapping
        found = {attribute: mapping[wire] for wire, attribute in renames.items() if wire in mapping}
        given = {key: value for key, value in mapping.items() if key not in ambiguous}
        return found | given

    return by_attribute if wire_only else None


# Converters of single values


def _plain_type(field: Field) -> type | None:
    """The type, if any, whose values the field's converter would return unchanged."""
    if has_custom_dump(field) or getattr(field, "as_string", False):
        return None
    return _PLAIN.get(kind_of(field))


def _error_at(error: StandardToolValidationError | ValidationError, *keys: str | int) -> Exception:
    """Return the error with `keys` in front of each issue's path."""
    found = error.messages if isinstance(error, ValidationError) else error.issues
    return StandardToolValidationError("output", issues_of(found, None, keys))


def _converter(field: Any) -> Converter:
    if not has_custom_dump(field):
        for kind in (addon_of(field), *kind_of(field).__mro__):
            if kind in _FACTORIES:
                return _FACTORIES[kind](field)
    return value_dumper(field)


def as_json(field: Field, value: Any) -> Any:
    """The wire form of a value from the field's definition. Raises ValueError if it has none."""
    try:
        data = _converter(field)(value, None)
        encoded = msgspec.json.decode(msgspec.json.encode(data))
    except Exception as error:  # A custom field may do anything when it gets no object.
        raise ValueError(value) from error
    if encoded is None and data is not None:
        raise ValueError(value)
    return encoded


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def _each(convert: Converter, values: Iterable[Any], obj: Any) -> list[Any]:
    items: list[Any] = []
    try:
        for value in values:
            items.append(convert(value, obj))
    except _ERRORS as error:
        raise _error_at(error, len(items)) from None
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
        _each(convert, value, obj) if type(value) is list or _is_collection(value) else value
    )


def _tuple(field: Any) -> Converter:
    converters = [_converter(item) for item in field.tuple_fields]

    def convert(value: Any, obj: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        pairs = zip(converters, value, strict=False)
        items = _each(lambda pair, _: pair[0](pair[1], obj), pairs, obj)
        return [*items, *value[len(converters) :]]

    return convert


def _mapping(field: Any) -> Converter:
    convert_key = _converter(field.key_field or fields.Raw())
    convert_value = _converter(field.value_field or fields.Raw())

    def convert(value: Any, obj: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        data = {}
        for key, item in value.items():
            try:
                if (wire := convert_key(key, obj)) in data:
                    raise ValidationError(SAME_KEYS)
                data[wire] = convert_value(item, obj)
            except _ERRORS as error:
                raise _error_at(error, str(key)) from None
        return data

    return convert


def _is_row(value: Any) -> bool:
    """Whether this is a related row or the lack of one, and not its key already."""
    return value is None or hasattr(value, "__mapper__")


# By class, or by the name that `addon_of` returns.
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
    fields.List: lambda field: _list_of(_converter(field.inner)),
    fields.Tuple: _tuple,
    fields.Mapping: _mapping,
    "DelimitedList": _when(_is_collection),
    "DelimitedTuple": _of(list, tuple),
    "EnumField": lambda field: _of(field.enum)(field),
    "Related": _when(_is_row),
}
