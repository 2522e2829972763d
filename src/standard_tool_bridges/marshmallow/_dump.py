"""Replace the step of `Schema.dump` that reads and dumps the fields, on private schemas.

The hooks and an overridden `dump` still run as marshmallow runs them, around the new step.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from decimal import Decimal
from inspect import isroutine
from typing import Any

from marshmallow import Schema, ValidationError, missing

from standard_tool_bridges.marshmallow._copies import PrivateCopy
from standard_tool_bridges.marshmallow._describe import describe_fields
from standard_tool_bridges.marshmallow._internals import (
    Field,
    dumps_null,
    is_computed,
    kind_of,
    one_of_class,
    overrides,
    replace_field_step,
    reshapes_dump,
    value_dumper,
    wire_name,
)
from standard_tool_bridges.marshmallow._values import (
    REFUSALS,
    Converter,
    converter,
    each,
    is_collection,
    plain_type,
    refused,
)

_NOT_OBJECTS = frozenset(
    {type(None), str, bytes, int, float, bool, Decimal, list, tuple, set, frozenset}
)


# Given a JSON Schema, makes a function that raises on data that does not fit it.
_CheckOf = Callable[[dict[str, Any]], Callable[[Any], Any]]


def dumper(copy: PrivateCopy, check_of: _CheckOf) -> Callable[[Any], Any]:
    """Make the function that dumps a value, or raises `StandardToolValidationError`."""
    # A parent's `partial` reaches the schemas below it, which do not know their parents.
    partial = any(schema.partial for schema in copy.schemas)
    for schema in copy.schemas:
        if one_of_class(schema):
            _read_tags_of_mappings(schema)
        else:
            replace_field_step(schema, _step(schema, partial, check_of))
    # With no object around the value, a computed field is computed from the value itself.
    convert = value_dumper(copy.root) if is_computed(copy.root) else converter(copy.root)

    def dump(value: Any) -> Any:
        try:
            return convert(value, value)
        except ValidationError as error:
            raise refused(error) from None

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


def _step(schema: Schema, partial: bool, check_of: _CheckOf) -> Callable[..., Any]:
    one = _object_dumper(schema)
    if is_reshaped := reshapes_dump(schema):
        # What the author's code makes of the fields is unknown, so they are checked before it runs.
        one = _checked(one, describe_fields(schema, partial), check_of)

    def step(obj: Any, *, many: bool = False) -> Any:
        if not many:
            return one(obj, None)
        if is_collection(obj):
            return each(one, obj, None)
        return check_of({"type": "array"})(obj) if is_reshaped else obj

    return step


def _checked(dump: Converter, schema: dict[str, Any], check_of: _CheckOf) -> Converter:
    required, check = set(schema.get("required", ())), check_of(schema)

    def checked(obj: Any, holder: Any) -> Any:
        given = data = dump(obj, holder)
        if isinstance(data, dict):
            # Removing the None of optional fields is the commonest job of such code.
            given = {key: item for key, item in data.items() if item is not None or key in required}
        check(given)
        return data

    return checked


def _object_dumper(schema: Schema) -> Converter:
    members = schema.dump_fields
    stored = {name: field for name, field in members.items() if not is_computed(field)}
    own_accessor = overrides(schema, Schema, "get_attribute")
    read = _accessor(schema)
    by_attribute = _renamer(stored)
    # A schema that only computes, or that reads in its own way, may be meant for any value.
    not_objects = () if own_accessor or (members and not stored) else _NOT_OBJECTS
    new_dict = schema.dict_class
    keeps_none = reshapes_dump(schema)
    plan = [
        (
            wire_name(name, field),
            field.attribute or name,
            _reader(name, field, read, own_accessor),
            plain_type(field),
            converter(field) if name in stored else None,
            field.dump_default,
            not (keeps_none or field.required or dumps_null(field))
            and field.load_default is missing,
        )
        for name, field in members.items()
    ]

    def dump(obj: Any, _: Any) -> Any:
        get: Callable[[Any, str, Any], Any]
        if type(obj) in not_objects:
            return obj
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
        except REFUSALS as error:
            raise refused(error, key) from None
        return data

    return dump


def _reader(
    name: str, field: Field, read: Callable[[Any, str, Any], Any], own_accessor: bool
) -> Callable[[Any], Any] | None:
    """How to get the field's value, unless a plain lookup will do."""
    if is_computed(field):
        return lambda obj: field.serialize(name, obj, accessor=read)
    if (
        own_accessor
        or "." in (field.attribute or name)
        or overrides(field, kind_of(field), "get_value")
    ):
        return lambda obj: field.get_value(obj, name, accessor=read)
    return None


def _accessor(schema: Schema) -> Callable[[Any, str, Any], Any]:
    """The schema's own lookup, except that it never takes a method or a made-up entry for data."""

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
