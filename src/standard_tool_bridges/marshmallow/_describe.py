"""Describe fields and schemas in JSON Schema 2020-12, for one direction."""

import inspect
from collections import deque
from contextlib import suppress
from typing import Any

from marshmallow import RAISE, Schema, fields, missing

from standard_tool import SchemaError
from standard_tool.bridging import claimant, descriptions, free_name, tighten
from standard_tool_bridges.marshmallow._addons import ADDON_SCHEMAS
from standard_tool_bridges.marshmallow._dataclasses import uses_dataclasses_json
from standard_tool_bridges.marshmallow._internals import (
    VERSION_3,
    Field,
    addon_of,
    dataclass_of,
    dumps_its_own_way,
    dumps_null,
    hands_data_on,
    is_computed,
    kind_of,
    label,
    loads_its_own_way,
    one_of_class,
    overrides,
    reshapes_collection,
    reshapes_dump,
    wire_name,
)
from standard_tool_bridges.marshmallow._leaves import JsonSchema, leaf, registered
from standard_tool_bridges.marshmallow._metadata import SHAPE, declared
from standard_tool_bridges.marshmallow._validators import constrain
from standard_tool_bridges.marshmallow._values import as_json

# marshmallow's `partial`: every field, some fields by dotted name, or no word on it.
_Partial = bool | tuple[str, ...] | None
_ANNOTATIONS = ("title", "description", "default", "examples", "deprecated")


def describe(field: Field, mode: str, *, is_root: bool) -> JsonSchema:
    describer = _Describer(mode)
    schema = describer.field(field)
    is_object = type(field) is fields.Nested and not field.schema.many
    if is_root and is_object and not SHAPE & schema.keys():
        # Below the root a hook may well turn an object into a string. A tool's result stays one.
        schema["type"] = "object"
    return describer.document(schema)


def describe_fields(schema: Schema, partial: bool) -> JsonSchema:
    """What `schema` dumps before its hooks have run."""
    describer = _Describer("output")
    return describer.document(describer.fields_of(schema, partial, False))


class _Describer:
    def __init__(self, mode: str) -> None:
        self._mode = mode
        self._loading = mode == "input"
        self._names: dict[tuple[Any, ...], str] = {}
        self._definitions: dict[str, JsonSchema] = {}
        # A queue, because hundreds of schemas that refer to each other would exhaust the stack.
        self._pending: deque[tuple[JsonSchema, Schema, _Partial, bool]] = deque()

    def document(self, root: JsonSchema) -> JsonSchema:
        while self._pending:
            definition, schema, partial, is_open = self._pending.popleft()
            body = self._one_of if one_of_class(schema) else self.fields_of
            definition |= body(schema, partial, is_open)
        return {**root, "$defs": self._definitions}

    def field(self, field: Field, partial: _Partial = None) -> JsonSchema:
        own = declared(field)
        self._adopt(own.pop("$defs", {}), field)
        nullable = own.pop("nullable", False) and not self._loading
        nullable |= field.allow_none if self._loading else dumps_null(field)
        schema = self._value(field, partial)
        notes = [note for note in (own.get("description"), schema.get("description")) if note]
        if SHAPE & own.keys() and not _refines(own, schema):
            schema, notes = {}, [own.get("description")]
        schema |= own | ({"description": " ".join(notes)} if any(notes) else {})
        if nullable:
            outer = {key: schema.pop(key) for key in _ANNOTATIONS if key in schema}
            return {"anyOf": [schema, {"type": "null"}], **outer}
        if self._loading and not SHAPE & schema.keys() and schema.get("format") != "decimal":
            tighten(schema, "not", {"type": "null"})
        return schema

    def _adopt(self, definitions: dict[str, JsonSchema], field: Field) -> None:
        for name, definition in definitions.items():
            if self._definitions.setdefault(name, definition) != definition:
                raise SchemaError(f"{label(field)}: $defs has another {name!r}; rename this one")

    def _value(self, field: Any, partial: _Partial) -> JsonSchema:
        """Describe the values other than null."""
        if loads_its_own_way(field) if self._loading else dumps_its_own_way(field):
            return registered(field) or {}
        schema = self._structure(field, partial)
        # Validators see the loaded value, which a custom field may have changed.
        if not loads_its_own_way(field) and (self._loading or not is_computed(field)):
            constrain(schema, field, self._mode)
        return schema

    def _structure(self, field: Any, partial: _Partial) -> JsonSchema:
        if addon := ADDON_SCHEMAS.get(addon_of(field)):
            return addon(field, self._mode, lambda inner: self.field(inner, partial))
        if isinstance(field, fields.Nested):
            return self._nested(field, field.schema.partial if partial is None else partial)
        if isinstance(field, fields.List):
            return {"type": "array", "items": self.field(field.inner, partial)}
        if isinstance(field, fields.Tuple):
            items = [self.field(item, partial) for item in field.tuple_fields]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
        if isinstance(field, fields.Mapping):
            schema: JsonSchema = {"type": "object"}
            if field.key_field:
                schema["propertyNames"] = self._value(field.key_field, None) | declared(
                    field.key_field
                )
            if field.value_field:
                schema["additionalProperties"] = self.field(field.value_field, partial)
            return schema
        return leaf(field, self._mode)

    def _nested(self, field: fields.Nested, partial: Any) -> JsonSchema:
        schema = field.schema
        partial = (
            partial if partial is None or isinstance(partial, bool) else tuple(sorted(partial))
        )
        one: JsonSchema
        if not self._loading and reshapes_dump(schema):
            if schema.many and reshapes_collection(schema):
                return {}
            one = {}
        elif isinstance(field, fields.Pluck):
            plucked = schema.fields[field.field_name]
            one = self.field(plucked, _below(partial, field.field_name, plucked))
            if not schema.many and one.get("anyOf", [None])[-1] == {"type": "null"}:
                one = {**one, "anyOf": one["anyOf"][:-1]}  # The Pluck field decides on null.
        else:
            one = self._reference(schema, partial, field.unknown or schema.unknown)
        return {"type": "array", "items": one} if schema.many else one

    def _reference(self, schema: Schema, partial: _Partial, unknown: str) -> JsonSchema:
        is_open = self._loading and unknown != RAISE
        key = (vars(schema)["_model"], partial or None, is_open)
        if key not in self._names:
            stem = type(schema).__name__.removesuffix("Schema") or "Schema"
            _refuse_foreign_dataclass(schema)
            name = self._names[key] = free_name(stem, self._definitions)
            self._definitions[name] = definition = _heading(schema)
            self._pending.append((definition, schema, partial, is_open))
        return {"$ref": f"#/$defs/{self._names[key]}"}

    def _one_of(self, schema: Any, partial: _Partial, is_open: bool) -> JsonSchema:
        """A OneOfSchema: each member's fields, and the tag that chooses it."""
        key, branches = schema.type_field, []
        # An author's own `get_data_type` may read any key, or none.
        has_tag = not (self._loading and overrides(schema, one_of_class(schema), "get_data_type"))
        for tag, member in schema.type_schemas.items():
            branch: JsonSchema
            if one_of_class(member) or (not self._loading and reshapes_dump(member)):
                branch = {"type": "object", "properties": {}, "additionalProperties": True}
            else:
                own_partial = member.partial if partial is None else partial
                branch = self.fields_of(member, own_partial, is_open or not has_tag)
            if has_tag:
                others = {k: v for k, v in branch.get("properties", {}).items() if k != key}
                branch["properties"] = {key: {"const": tag}, **others}
            branches.append(_heading(member) | branch)
        tagged = {"discriminator": {"propertyName": key}} if has_tag else {}
        return {"type": "object", "anyOf": branches, **tagged}

    def fields_of(self, schema: Schema, partial: _Partial, is_open: bool) -> JsonSchema:
        members = schema.load_fields if self._loading else schema.dump_fields
        if not members and hands_data_on(schema) and not dataclass_of(schema):
            return {"type": "object", "additionalProperties": True}  # As a polymorphic schema does.
        properties, required = {}, []
        documented = descriptions(dataclass_of(schema) or type(schema))
        for name, field in members.items():
            key = wire_name(name, field)
            properties[key] = self.field(field, _below(partial, name, field))
            if name in documented:
                properties[key].setdefault("description", documented[name])
            if partial is True or (partial and name in partial):
                continue
            if field.required or (not self._loading and kind_of(field) is fields.Constant):
                required.append(key)
            elif self._loading and field.load_default is not missing:
                properties[key] = _default(field) | properties[key]
        unknown = {"additionalProperties": True} if is_open else {}
        return {"type": "object", "properties": properties, "required": required, **unknown}


def _refuse_foreign_dataclass(schema: Schema) -> None:
    """marshmallow-dataclass would load and dump every field of another library's dataclass."""
    cls = dataclass_of(schema)
    owner = cls and claimant(cls)
    if cls and owner and (owner.vendor != "marshmallow" or uses_dataclasses_json(cls)):
        raise SchemaError(
            f"marshmallow-dataclass would take {cls.__name__} for a plain dataclass, and ignore "
            "its own library: hold it in a plain dataclass, or give it a parameter of its own"
        )


def _refines(own: JsonSchema, schema: JsonSchema) -> bool:
    """Whether a declaration adds to the field's own description, and does not replace it."""
    if "type" in own:
        return bool(own["type"] == schema.get("type"))
    return not own.keys() & {"anyOf", "oneOf", "$ref"}


def _below(partial: _Partial, name: str, field: Field) -> _Partial:
    if not isinstance(partial, tuple):
        return partial
    prefix = f"{wire_name(name, field) if VERSION_3 else name}."
    return tuple(path.removeprefix(prefix) for path in partial if path.startswith(prefix))


def _default(field: Field) -> JsonSchema:
    if not callable(field.load_default):
        with suppress(ValueError):
            return {"default": as_json(field, field.load_default)}
    return {}


def _heading(schema: Schema) -> JsonSchema:
    cls = dataclass_of(schema) or type(schema)
    docstring = inspect.cleandoc(vars(cls).get("__doc__") or "")
    if docstring.startswith(f"{cls.__name__}("):  # A dataclass with none gets its signature.
        docstring = ""
    heading = {
        "title": getattr(schema.Meta, "title", None),
        "description": getattr(schema.Meta, "description", docstring),
    }
    return {keyword: str(text) for keyword, text in heading.items() if text}
