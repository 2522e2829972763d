"""Turn whatever the bridge is given into one marshmallow field."""

import copy
from collections import abc
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union as TypingUnion, get_args, get_origin
from uuid import UUID

from marshmallow import Schema, fields, validate

from standard_tool import SchemaError
from standard_tool_bridges.marshmallow._internals import Collected, Field
from standard_tool_bridges.marshmallow._unions import Union

_SCALARS: dict[type, type[Field]] = {
    str: fields.String,
    int: fields.Integer,
    float: fields.Float,
    bool: fields.Boolean,
    Decimal: fields.Decimal,
    UUID: fields.UUID,
    date: fields.Date,
    datetime: fields.DateTime,
    time: fields.Time,
}
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable)
_UNHASHABLE = (fields.Nested, fields.List, fields.Mapping, fields.Raw, Union)
_MAPS = (dict, abc.Mapping, abc.MutableMapping)


def is_marshmallows(obj: object) -> bool:
    return _is(obj, Schema, Field, validate.Validator)


def _is(obj: object, *classes: type) -> bool:
    # Not issubclass: with an ABC it caches, and can raise on classes that cannot be hashed.
    return not {*map(id, classes)}.isdisjoint(
        map(id, (obj if isinstance(obj, type) else type(obj)).__mro__)
    )


def field_for(annotation: Any) -> Field:
    """Give a field that the caller may set attributes on. Its parts may still be the user's."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:])
    if _is(annotation, Schema):
        return _nested(annotation)
    if _is(origin, Field):
        return _own_field(origin)
    if origin in (TypingUnion, UnionType):
        return _union(arguments)
    if origin in _LISTS:
        return fields.List(field_for(arguments[0] if arguments else Any))
    if origin in _MAPS:
        return fields.Dict(*map(field_for, arguments))
    if origin is tuple and arguments and ... not in arguments:
        return fields.Tuple([field_for(item) for item in arguments])
    if origin in (tuple, set, frozenset):
        item = field_for(arguments[0] if arguments else Any)
        if origin is not tuple and isinstance(item, _UNHASHABLE):
            raise SchemaError(f"the items of {annotation!r} may not be hashable: use a list")
        return Collected(item, origin)
    return _leaf(annotation)


def _instance(native: Any) -> Any:
    try:
        return native() if isinstance(native, type) else native
    except (KeyError, TypeError, ValueError) as error:
        raise SchemaError(f"{native.__name__}() fails ({error}): pass an instance") from error


def _nested(native: Any) -> Field:
    schema = _instance(native)
    field = fields.Nested(schema, many=schema.many)
    field._schema = schema  # Left to itself, the field would set the schema's fields up anew.
    return field


def _union(arguments: tuple[Any, ...]) -> Field:
    types = [member for member in arguments if member is not NoneType]
    members = [field_for(member) for member in types]
    classes = [get_args(t)[0] if get_origin(t) is Annotated else t for t in types]
    field = members[0] if len(members) == 1 else Union(members, classes)
    field.allow_none = NoneType in arguments or any(member.allow_none for member in members)
    return field


def _own_field(field: Any) -> Field:
    own: Field = copy.copy(_instance(field))
    if isinstance(own, fields.Method) and own.parent is None:
        raise SchemaError("a Method field needs the Schema that has its method: use Function")
    return own


def _leaf(annotation: Any) -> Field:
    if annotation is Any or annotation is object:
        return fields.Raw(allow_none=True)
    if get_origin(annotation) is Literal:
        choices = get_args(annotation)
        return fields.Raw(validate=validate.OneOf(choices), allow_none=None in choices)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return fields.Enum(annotation, by_value=True)
    if isinstance(annotation, type) and annotation in _SCALARS:
        return _SCALARS[annotation]()
    for aliased in ("__supertype__", "__value__"):
        if hasattr(annotation, aliased) and not get_args(annotation):
            return field_for(getattr(annotation, aliased))
    name = annotation.__name__ if isinstance(annotation, type) else repr(annotation)
    raise SchemaError(
        f"marshmallow cannot build {name}: describe it with a Schema or a Field, "
        "as in Annotated[Order, OrderSchema]"
    )


def _annotated(base: Any, markers: tuple[Any, ...]) -> Field:
    described = [marker for marker in markers if _is(marker, Schema, Field)]
    if len(described) > 1:
        raise SchemaError(f"{base!r} is annotated with more than one Schema or Field: keep one")
    field = field_for(described[0] if described else base)
    members = get_args(base) if get_origin(base) in (TypingUnion, UnionType) else (base,)
    field.allow_none = field.allow_none or NoneType in members
    is_list = any((get_origin(member) or member) is list for member in members)
    if is_list and described and _is(described[0], Schema) and not vars(field)["many"]:
        raise SchemaError(f"the Schema on {base!r} loads one object: give it many=True")
    validators = [marker for marker in markers if isinstance(marker, validate.Validator)]
    field.validators = [*field.validators, *validators]
    return field
