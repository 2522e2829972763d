"""A private copy of the user's fields and schemas, with every Nested field resolved.

marshmallow resolves a Nested field on first use. That writes to the user's objects, is not safe
across threads, and makes a new schema for each level of a recursive model. Here it happens once.
"""

import copy
from datetime import time
from types import FunctionType, MethodType
from typing import Any

from marshmallow import Schema, fields, validate

from standard_tool import SchemaError
from standard_tool_bridges.marshmallow._dataclasses import report_post_init
from standard_tool_bridges.marshmallow._internals import (
    LINKS,
    VERSION_3,
    Field,
    dataclass_of,
    kind_of,
    label,
    loads_its_own_way,
    one_of_class,
    refuse_lost_keys,
    resolve,
    resolved_schema,
)

# Options that a schema's fields already reflect.
_NOT_SCHEMA_STATE = {"many", "only", "exclude", "declared_fields", "fields"}


class PrivateCopy:
    def __init__(self, field: Field, unknown: Any = None) -> None:
        """`unknown`, if given, overrides that option at every level."""
        self._unknown = unknown
        self.schemas: list[Schema] = []
        self._seen: dict[type, list[tuple[Any, dict[bool, Schema]]]] = {}
        self._unresolved: list[tuple[fields.Nested, int]] = []
        self._members: list[tuple[dict[Any, Schema], Any, fields.Nested]] = []
        self.root: Any = self._adopt(field, depth=0)
        while self._unresolved:
            self._resolve(*self._unresolved.pop())
        for type_schemas, tag, member in self._members:
            type_schemas[tag] = member.schema

    def _adopt(self, original: Any, depth: int) -> Any:
        twins: dict[int, Any] = {}
        own = _twin(original, twins)
        for field in twins.values():
            if isinstance(field, fields.Field):
                _mend(field)
                if isinstance(field, fields.Nested):
                    self._unresolved.append((field, depth + 1))
        return own

    def _resolve(self, field: fields.Nested, depth: int) -> None:
        if depth > 500:
            raise SchemaError(
                f"{label(field)} nests a different schema at every level: "
                "declare the Nested field in the class body"
            )
        schema = _nested_schema(field)
        many = bool(schema.many or field.many)
        state = _state({k: v for k, v in vars(schema).items() if k not in _NOT_SCHEMA_STATE})
        seen = self._seen.setdefault(type(schema), [])
        variants = next((variants for other, variants in seen if other == state), None)
        if variants is None:
            seen.append((state, variants := {}))
        if many not in variants:
            own = variants[many] = self._adopt(schema, depth)
            own.many = many
            # The same model whether it comes alone or in a list; its definition is keyed by this.
            own._model = id(variants)
            if not own.opts.index_errors:
                own.opts = copy.copy(own.opts)
                own.opts.index_errors = True
            if one_of_class(own):
                self._adopt_members(own, depth)
            if hasattr(dataclass_of(own), "__post_init__"):
                report_post_init(own)
            self.schemas.append(own)
        resolve(field, variants[many])
        field.unknown = self._unknown or field.unknown

    def _adopt_members(self, one_of: Any, depth: int) -> None:
        """Give a OneOfSchema private instances. It would make one of a class for each call."""
        declared, one_of.type_schemas = one_of.type_schemas, {}
        for tag, schema in declared.items():
            member = fields.Nested(schema)
            member.root, member.name = one_of, tag
            self._unresolved.append((member, depth + 1))
            self._members.append((one_of.type_schemas, tag, member))


def _nested_schema(field: Any) -> Schema:
    if resolved := resolved_schema(field):
        return resolved
    try:
        if callable(field.nested) and not isinstance(field.nested, type | Schema):
            field.nested = field.nested()
        if isinstance(field.nested, Schema):
            # marshmallow is about to bind its fields again and, in version 3, add to its context.
            field.nested = _twin(field.nested, {})
            if VERSION_3:
                field.nested.context = dict(field.nested.context)
        schema: Schema = field.schema
    except (AttributeError, KeyError, NameError, TypeError, ValueError) as error:
        raise SchemaError(
            f"{label(field)} cannot be set up ({error}): "
            "give a Schema class that is defined by now and needs no arguments, or an instance"
        ) from error
    return schema


def _twin(original: Any, twins: dict[int, Any]) -> Any:
    """Copy a schema or field with the fields that it holds, so that they refer to each other."""
    twin = twins[id(original)] = copy.copy(original)
    vars(twin).update({name: _part(name, value, twins) for name, value in vars(original).items()})
    return twin


def _part(name: str, value: Any, twins: dict[int, Any]) -> Any:
    if id(value) in twins:
        return twins[id(value)]
    if isinstance(value, fields.Field) and name != "parent":
        return _twin(value, twins)
    if isinstance(value, MethodType) and id(value.__self__) in twins:
        return MethodType(value.__func__, twins[id(value.__self__)])
    if isinstance(value, dict) or type(value) in (list, tuple):
        old = list(value.values() if isinstance(value, dict) else value)
        new = [_part(name, item, twins) for item in old]
        # A container with no field in it is the author's own state, and stays shared.
        if any(a is not b for a, b in zip(old, new, strict=True)):
            return (
                dict(zip(value, new, strict=True)) if isinstance(value, dict) else type(value)(new)
            )
    return value


def _state(value: Any) -> Any:
    """Something that compares equal for two schemas that were set up alike."""
    if isinstance(value, (fields.Field, validate.Validator)):
        return type(value), _state({k: v for k, v in vars(value).items() if k not in LINKS})
    if isinstance(value, dict):
        return [(key, _state(item)) for key, item in value.items()]
    if type(value) in (list, tuple):
        return [_state(item) for item in value]
    if isinstance(value, MethodType) and isinstance(value.__self__, Schema):
        return value.__func__
    if isinstance(value, FunctionType):
        return id(value.__code__), value.__closure__, value.__defaults__, value.__kwdefaults__
    return type(value), value


def _mend(field: Any) -> None:
    """Make a field load what its JSON Schema promises."""
    if VERSION_3 and kind_of(field) is fields.Time and not loads_its_own_way(field):
        # Its own parser drops the offset.
        field.DESERIALIZATION_FUNCS = dict.fromkeys(("iso", "iso8601"), time.fromisoformat)
    # The keys of a map arrive as text.
    key = field.key_field if isinstance(field, fields.Mapping) else None
    if isinstance(key, fields.Integer):
        key.strict = False
    elif isinstance(key, fields.Enum) and key.by_value is True:
        key.field = fields.Integer() if all(type(m.value) is int for m in key.enum) else key.field
    if key and not loads_its_own_way(field):
        refuse_lost_keys(field)
