"""Reads a body's schema as one list of fields, so that they can stand beside the parameters."""

from typing import Any, NamedTuple

from standard_tool._jsonschema import ANNOTATIONS, Schema, as_dict, both, type_list
from standard_tool.integrations.openapi._schemas import Family, Schemas

_PLAIN_OBJECT = ANNOTATIONS | {"type", "properties", "required", "additionalProperties"}


class Fields(NamedTuple):
    properties: Schema
    required: list[str]
    others: Schema | bool | None = None
    """The schema's `additionalProperties`, if it has any."""
    tagged: tuple[str, dict[str, "Fields"]] | None = None
    """The name of a discriminator, and what more each of its values demands."""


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
    parent = flatten(schemas, {"allOf": [beside, family.parent]})
    children = {v: f for v, child in family.children.items() if (f := flatten(schemas, child))}
    if parent is None or len(children) < len(family.children):
        return None
    forms: dict[str, list[Any]] = {}
    for child in children.values():
        for name, schema in child.properties.items():
            if schema not in forms.setdefault(name, []):
                forms[name].append(schema)
    own = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
    properties = {family.tag: {"type": "string"}} | own | parent.properties
    properties[family.tag] = {"examples": list(children), **as_dict(properties[family.tag])}
    variants = {
        value: Fields(
            {n: s for n, s in child.properties.items() if n != family.tag and s != properties[n]},
            [name for name in child.required if name not in parent.required],
        )
        for value, child in children.items()
    }
    return Fields(properties, parent.required, parent.others, (family.tag, variants))
