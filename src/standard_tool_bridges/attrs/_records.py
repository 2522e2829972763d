"""The shape of a class with named fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from standard_tool_bridges.attrs._fields import Field
from standard_tool_bridges.attrs._generate import structure_function, unstructure_function
from standard_tool_bridges.attrs._issues import MISSING_KEY, UNKNOWN_KEY
from standard_tool_bridges.attrs._shapes import (
    POSSIBLE,
    Choice,
    Convert,
    Definitions,
    Loading,
    PartErrors,
    Schema,
    Shape,
    expect,
    load_parts,
    wire_value,
)


@dataclass(frozen=True)
class Property:
    """A field as it is on the wire, in one direction."""

    field: Field
    key: str
    shape: Shape
    notes: Schema
    omit_if_default: bool


@dataclass(frozen=True)
class Variant:
    """What a union's hook adds to a member: a tag beside its fields, or keys that only it knows."""

    tag: tuple[tuple[str, Any], ...] = ()
    tag_required: bool = True
    open: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Record(Shape):
    """An attrs class, a dataclass, or with `cls=dict` a TypedDict."""

    properties: tuple[Property, ...]
    variant: Variant

    @cached_property
    def required(self) -> list[str]:
        own = [p.key for p in self.properties if p.field.required]
        return list(dict.fromkeys([*self._required_tag, *own]))

    @property
    def _required_tag(self) -> dict[str, list[Any]]:
        return {key: [value] for key, value in self.variant.tag if self.variant.tag_required}

    @cached_property
    def tags(self) -> dict[str, list[Any]]:
        """The keys that can tell this record from another, with their values."""
        tags = {
            p.key: [wire_value(value) for value in p.shape.values]
            for p in self.properties
            if isinstance(p.shape, Choice) and not p.omit_if_default
        }
        return tags | self._required_tag

    def schema(self, definitions: Definitions) -> Schema:
        properties = {p.key: p.shape.schema(definitions) | p.notes for p in self.properties}
        properties |= {key: {"enum": [value]} for key, value in self.variant.tag}
        schema: Schema = {"type": "object", **self.keywords, "properties": properties}
        if self.variant.open:
            schema["additionalProperties"] = True
        return schema | {"required": list(self.required)} if self.required else schema

    def wire_classes(self) -> frozenset[type]:
        return frozenset({dict})

    def loader(self, loading: Loading) -> Convert | None:
        loaders = [p.shape.loader(loading) for p in self.properties]
        if self.cls is dict:
            load = self._dict_loader(loaders)
        else:
            # Only the slower kind of cattrs function says which field failed. It is not needed
            # where nothing but the constructor can fail.
            can_fail = any(
                f not in (None, float) and not isinstance(p.shape, Choice)
                for p, f in zip(self.properties, loaders, strict=True)
            )
            fields = [(p.field, p.key, f) for p, f in zip(self.properties, loaders, strict=True)]
            load = structure_function(self.cls, fields, detailed=can_fail or not loading.checked)
        return load if loading.checked else self._guarded(load, loading.forbid_unknown)

    def _dict_loader(self, loaders: list[Convert | None]) -> Convert:
        fields = {p.key: (p.field.name, f) for p, f in zip(self.properties, loaders, strict=True)}

        def load(data: dict[str, Any]) -> dict[str, Any]:
            keys = [key for key in data if key in fields]
            values = load_parts((key, fields[key][1], data[key]) for key in keys)
            return {fields[key][0]: value for key, value in zip(keys, values, strict=True)}

        return load

    def _guarded(self, load: Convert, forbid_unknown: bool) -> Convert:
        known = {p.key for p in self.properties} | dict(self.variant.tag).keys()

        def guarded(data: Any) -> Any:
            expect(data, dict)
            errors: list[tuple[str | int, Exception]] = [
                (key, ValueError(MISSING_KEY)) for key in self.required if key not in data
            ]
            if forbid_unknown:
                errors += [(key, ValueError(UNKNOWN_KEY)) for key in data if key not in known]
            if errors:
                raise PartErrors(errors)
            return load(data)

        return guarded

    def dumper(self) -> Convert:
        dumpers = [p.shape.dumper() for p in self.properties]
        pairs = list(zip(self.properties, dumpers, strict=True))
        by_key = {p.field.name: f for p, f in pairs} | {p.key: f for p, f in pairs}
        tag = dict(self.variant.tag)

        def dump_mapping(value: Any) -> Any:
            if not isinstance(value, Mapping):
                return value
            return {key: f(item) if (f := by_key.get(key)) else item for key, item in value.items()}

        if self.cls is dict:
            return dump_mapping
        cls = self.cls
        omitted = {p.key for p in self.properties if p.omit_if_default}
        unstructure = unstructure_function(cls, [(p.field, p.key, f) for p, f in pairs], omitted)

        def dump(value: Any) -> Any:
            if not isinstance(value, cls):
                return dump_mapping(value)
            try:
                return unstructure(value) | tag if tag else unstructure(value)
            except AttributeError:
                present = [p for p in self.properties if hasattr(value, p.field.name)]
                if len(present) == len(self.properties):
                    raise
                return dump_mapping({p.key: getattr(value, p.field.name) for p in present}) | tag

        return dump

    def fit(self, value: Any) -> int:
        if self.cls is not dict and isinstance(value, self.cls):
            return super().fit(value)
        if not isinstance(value, Mapping):
            return 0
        keys = {p.field.name: p.key for p in self.properties}
        keys |= {key: key for key in (*keys.values(), *self.tags)}
        data = {keys[key]: item for key, item in value.items() if key in keys}
        if any(
            key in data and wire_value(data[key]) not in tags for key, tags in self.tags.items()
        ):
            return 0
        complete = all(key in data for key in self.required)
        return POSSIBLE + 2 * complete + (len(data) == len(value))
