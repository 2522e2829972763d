"""Reads a body's schema as one list of fields, so that they can stand beside the parameters."""

from typing import Any, NamedTuple

from standard_tool._jsonschema import ANNOTATIONS, Schema, both, type_list
from standard_tool.integrations.openapi._schemas import Family, Schemas

_PLAIN_OBJECT = ANNOTATIONS | {"type", "properties", "required", "additionalProperties"}


class Fields(NamedTuple):
    properties: Schema
    required: list[str]
    others: Schema | bool | None = None
    """The schema's `additionalProperties`, if it has any."""
    tag: str | None = None
    variants: tuple["Fields", ...] = ()
    """What more each value of the field `tag` demands. One of them must hold."""


def flatten(schemas: Schemas, schema: Any) -> Fields | None:
    """Give the fields of a converted schema, or None if it says more than they can."""
    place = schemas.view.of(schema)
    flat, refs, _ = place.merged_without_null
    if family := next(filter(None, map(schemas.families.get, refs)), None):
        return _flatten_family(schemas, flat, family)
    if flat.keys() - _PLAIN_OBJECT or set(type_list(flat)) - {"object", "null"}:
        return None
    # Documents extend closed objects with `allOf`, where an exact merge forbids the new keys.
    properties: Schema = dict.fromkeys(flat.get("properties", ()), True)
    for part in place.alternatives:
        for name, value in part.schema.get("properties", {}).items():
            properties[name] = both(properties[name], value)
    return Fields(properties, flat.get("required", []), flat.get("additionalProperties"))


def _flatten_family(schemas: Schemas, flat: Schema, family: Family) -> Fields | None:
    """Offer the fields of every child, and hold the input to the child that its tag names."""
    beside = {keyword: value for keyword, value in flat.items() if keyword != "anyOf"}
    parts = [flatten(schemas, {"allOf": [beside, b]}) for b in (family.parent, *flat["anyOf"])]
    if not all(parts):
        return None
    parent, *children = filter(None, parts)
    forms: dict[str, list[Any]] = {family.tag: [{"type": "string"}]}
    for child in children:
        for name, schema in child.properties.items():
            if name != family.tag and schema not in forms.setdefault(name, []):
                forms[name].append(schema)
    properties = {n: each[0] if len(each) == 1 else {"anyOf": each} for n, each in forms.items()}
    properties |= parent.properties
    variants = tuple(
        Fields(
            {name: each for name, each in child.properties.items() if each != properties[name]},
            [name for name in child.required if name not in parent.required],
        )
        for child in children
    )
    return Fields(properties, parent.required, parent.others, family.tag, variants)
