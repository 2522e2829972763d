"""Loads data with a private copy of the user's schema, and turns its errors into issues."""

import copy
from collections.abc import Callable, Iterator, Mapping
from datetime import time, timedelta
from fractions import Fraction
from functools import partial
from operator import is_
from types import FunctionType, MethodType
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool_bridges.marshmallow._internals import (
    LINKS,
    SAME_KEYS,
    VERSION_3,
    Field,
    addon_of,
    after_load,
    has_custom_load,
    kind_of,
    label,
    one_of_class,
    resolve,
    resolved_schema,
    wire_name,
)

_Path = tuple[str | int, ...]
_SCALARS = (
    fields.String, fields.Number, fields.Boolean, fields.Enum, fields.UUID, fields.DateTime,
    fields.Date, fields.Time, fields.TimeDelta,
)  # fmt: skip


def loader(field: Any) -> Callable[[Any], Any]:
    """Make the function that loads a value, or raises `StandardToolValidationError`."""

    def load(data: Any) -> Any:
        try:
            return field.deserialize(data)
        except ValidationError as error:
            raise StandardToolValidationError("input", issues_of(error.messages, field)) from None

    return load


def issues_of(messages: Any, field: Field | None, path: _Path = ()) -> Iterator[Issue]:
    """Turn nested error messages into issues. Only `field` can tell their labels from keys."""
    if isinstance(messages, Issue):
        yield Issue(messages.message, path + messages.path)
    elif isinstance(messages, list | tuple) and messages:
        for message in messages:
            yield from issues_of(message, field, path)
    elif isinstance(messages, Mapping) and messages:
        for key, inner in messages.items():
            yield from _issues_at_key(key, inner, field, path)
    else:
        yield Issue(str(messages or "Invalid value."), path)


def _issues_at_key(key: Any, messages: Any, field: Field | None, path: _Path) -> Iterator[Issue]:
    step = key if isinstance(key, str | int) else str(key)
    if isinstance(field, fields.Mapping) and isinstance(messages, Mapping):
        for part, inner in messages.items():
            if part in ("key", "value"):
                yield from issues_of(inner, getattr(field, f"{part}_field"), (*path, step))
            else:
                yield from _issues_at_key(part, inner, None, (*path, step))
    elif key == "_schema":
        yield from issues_of(messages, field, path)
    elif isinstance(field, fields.Nested) and isinstance(key, str):
        name, inner = _member(field.schema, key)
        is_pluck = isinstance(field, fields.Pluck)  # On the wire it is the plucked value itself.
        yield from issues_of(messages, inner, path if is_pluck else (*path, name))
    elif field is None or _has_parts(field):
        yield from issues_of(messages, _item(field, key), (*path, step))
    else:
        # A scalar has no keys, so this is a structured message, such as {"code": ..., "text": ...}.
        yield from issues_of(messages, field, path)


def _member(schema: Any, key: str) -> tuple[str, Field | None]:
    """Find a field by its wire name, or by the Python names that a validator may have used."""
    schemas = [schema, *getattr(schema, "type_schemas", {}).values()]  # A OneOfSchema's members.
    members = [member for each in schemas for member in each.load_fields.items()]
    found = [(name, field) for name, field in members if wire_name(name, field) == key]
    found += [(name, field) for name, field in members if key in (name, field.attribute)]
    return (wire_name(*found[0]), found[0][1]) if found else (key, None)


def _has_parts(field: Field) -> bool:
    if addon_of(field).startswith("Delimited"):
        return False
    return not isinstance(field, _SCALARS) or has_custom_load(field)


def _item(field: Field | None, key: Any) -> Field | None:
    if isinstance(field, fields.List):
        return field.inner
    if isinstance(field, fields.Tuple):
        return dict(enumerate(field.tuple_fields)).get(key)
    return field if isinstance(field, fields.Nested) else None


# Options that a schema's fields already reflect.
_NOT_SCHEMA_STATE = {"many", "only", "exclude", "declared_fields", "fields"}


class PrivateCopy:
    """A copy of the user's fields and schemas, with every Nested field resolved.

    marshmallow resolves a Nested field on first use. That writes to the user's objects, is not safe
    across threads, and makes a new schema for each level of a recursive model.
    """

    def __init__(self, field: Field, unknown: Any = None) -> None:
        """`unknown`, if given, overrides that option at every level."""
        self._unknown = unknown
        self.schemas: list[Schema] = []
        self.unions: list[Any] = []
        self._seen: dict[type, list[tuple[Any, dict[bool, Schema]]]] = {}
        self._unresolved: list[tuple[fields.Nested, int]] = []
        self.root: Any = self._copy_and_patch(field, depth=0)
        while self._unresolved:
            self._resolve(*self._unresolved.pop())

    def _copy_and_patch(self, original: Any, depth: int) -> Any:
        copies: dict[int, Any] = {}
        own = _copy(original, copies)
        for field in copies.values():
            if isinstance(field, fields.Field):
                _patch(field)
                if isinstance(field, fields.Nested):
                    self._unresolved.append((field, depth + 1))
                elif addon_of(field) == "Union":
                    self.unions.append(field)
        return own

    def _resolve(self, field: fields.Nested, depth: int) -> None:
        if depth > 500:
            raise SchemaError(
                f"{label(field)} nests a different schema at every level: "
                "declare the Nested field in the class body"
            )
        schema = _nested_schema(field)
        many = bool(schema.many or field.many)
        options = {k: v for k, v in vars(schema).items() if k not in _NOT_SCHEMA_STATE}
        state = _configuration(options)
        seen = self._seen.setdefault(type(schema), [])
        variants = next((variants for other, variants in seen if other == state), None)
        if variants is None:
            seen.append((state, variants := {}))
        if many not in variants:
            own = variants[many] = self._copy_and_patch(schema, depth)
            own.many = many
            # A schema has one JSON Schema definition, with or without `many`.
            own._definition_key = id(variants)
            if not own.opts.index_errors:
                own.opts = copy.copy(own.opts)
                own.opts.index_errors = True
            if one_of_class(own):
                self._copy_members(own, depth)
            self.schemas.append(own)
        resolve(field, variants[many])
        field.unknown = self._unknown or field.unknown

    def _copy_members(self, one_of: Any, depth: int) -> None:
        """Give a OneOfSchema private instances. It would make one of a class for each call."""
        declared, one_of.type_schemas = one_of.type_schemas, {}
        for tag, schema in declared.items():
            member = fields.Nested(schema)
            member.root, member.name = one_of, tag
            self._resolve(member, depth + 1)
            one_of.type_schemas[tag] = member.schema


def _nested_schema(field: Any) -> Schema:
    if resolved := resolved_schema(field):
        return resolved
    try:
        if callable(field.nested) and not isinstance(field.nested, type | Schema):
            field.nested = field.nested()
        if isinstance(field.nested, Schema):
            # marshmallow is about to bind its fields again and, in version 3, add to its context.
            field.nested = _copy(field.nested, {})
            if VERSION_3:
                field.nested.context = dict(field.nested.context)
        schema: Schema = field.schema
    except (AttributeError, KeyError, NameError, TypeError, ValueError) as error:
        raise SchemaError(
            f"{label(field)} cannot be set up ({error}): "
            "give a Schema class that is defined by now and needs no arguments, or an instance"
        ) from error
    return schema


def _copy(original: Any, copies: dict[int, Any]) -> Any:
    """Copy a schema or field with the fields that it holds, so that they refer to each other."""
    copied = copies[id(original)] = copy.copy(original)
    for name, value in vars(original).items():
        vars(copied)[name] = _copy_part(name, value, copies)
    return copied


def _copy_part(name: str, value: Any, copies: dict[int, Any]) -> Any:
    if id(value) in copies:
        return copies[id(value)]
    if isinstance(value, fields.Field) and name != "parent":
        return _copy(value, copies)
    if isinstance(value, MethodType) and id(value.__self__) in copies:
        return MethodType(value.__func__, copies[id(value.__self__)])
    # A container with no field in it is the user's own state, and stays shared.
    if isinstance(value, dict):
        entries = {key: _copy_part(name, item, copies) for key, item in value.items()}
        return value if all(map(is_, entries.values(), value.values())) else entries
    if type(value) in (list, tuple):
        items = [_copy_part(name, item, copies) for item in value]
        return value if all(map(is_, items, value)) else type(value)(items)
    return value


def _configuration(value: Any) -> Any:
    """Something that compares equal for two schemas that were set up alike."""
    if isinstance(value, (fields.Field, validate.Validator)):
        return type(value), _configuration({k: v for k, v in vars(value).items() if k not in LINKS})
    if isinstance(value, dict):
        return [(key, _configuration(item)) for key, item in value.items()]
    if type(value) in (list, tuple):
        return [_configuration(item) for item in value]
    if isinstance(value, MethodType) and isinstance(value.__self__, Schema):
        return value.__func__
    if isinstance(value, FunctionType):
        # A lambda in a schema's `__init__` is a new object each time, with the same code.
        return id(value.__code__), value.__closure__, value.__defaults__, value.__kwdefaults__
    return type(value), value


def _patch(field: Any) -> None:
    """Make a field load what its JSON Schema promises."""
    if VERSION_3 and kind_of(field) is fields.Time and not has_custom_load(field):
        # Its own parser drops the offset.
        field.DESERIALIZATION_FUNCS = dict.fromkeys(("iso", "iso8601"), time.fromisoformat)
    if isinstance(field, fields.TimeDelta) and not has_custom_load(field):
        after_load(field, partial(_exact_duration, field.precision))
    # The keys of a map arrive as text.
    key = field.key_field if isinstance(field, fields.Mapping) else None
    if isinstance(key, fields.Integer):
        key.strict = False
    elif isinstance(key, fields.Enum) and key.by_value is True:
        key.field = fields.Integer() if all(type(m.value) is int for m in key.enum) else key.field
    if key and not has_custom_load(field):
        after_load(field, _with_every_key)


def _exact_duration(precision: str, value: Any, rounded: timedelta) -> timedelta:
    """marshmallow would round a duration silently."""
    if type(value) not in (int, float):  # It was made by a hook.
        return rounded
    unit = timedelta(**{precision: 1}) // timedelta.resolution
    microseconds = round(Fraction(str(value)) * unit)
    # The nearest float also stands for a duration: that is how 20 minutes are dumped in hours.
    if type(value) is float and microseconds / unit != value:
        raise ValidationError("expected a duration that is a whole number of microseconds")
    return timedelta(microseconds=microseconds)


def _with_every_key(value: Any, loaded: Any) -> Any:
    """Of two keys that load as one, marshmallow would drop an entry."""
    if len(loaded) < len(value):
        raise ValidationError(SAME_KEYS)
    return loaded
