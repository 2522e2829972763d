"""The one walker that knows which positions of a JSON Schema hold subschemas.

Walking by position keeps a property named `title` or `type` apart from the keyword.
"""

from collections.abc import Callable, Iterator
from typing import Any

from standard_tool._json import Path

Schema = dict[str, Any]

_ONE = frozenset({
    "additionalItems", "additionalProperties", "contains", "contentSchema", "else", "if", "items",
    "not", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties",
})  # fmt: skip
_LISTS = frozenset({"allOf", "anyOf", "items", "oneOf", "prefixItems"})
_MAPS = frozenset(
    {"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"}
)
# These hold subschemas that apply to the same value as their parent, and may evaluate its keys.
IN_PLACE = frozenset({"allOf", "anyOf", "dependentSchemas", "else", "if", "oneOf", "then"})
_HOLDERS = _ONE | _LISTS | _MAPS
_TYPE_NAMES = {
    type(None): "null", bool: "boolean", int: "integer", str: "string", list: "array",
    dict: "object",
}  # fmt: skip

ANNOTATIONS = frozenset(
    {
        "$comment",
        "default",
        "deprecated",
        "description",
        "examples",
        "readOnly",
        "title",
        "writeOnly",
    }
)


def subschemas(schema: Schema) -> Iterator[tuple[Path, Schema]]:
    """Yield each direct subschema with the keys that lead to it. Boolean schemas are left out."""
    for keyword, value in schema.items():
        if keyword not in _HOLDERS:
            continue
        if isinstance(value, list) and keyword in _LISTS:
            yield from (((keyword, i), s) for i, s in enumerate(value) if isinstance(s, dict))
        elif isinstance(value, dict) and keyword in _MAPS:
            yield from (((keyword, k), s) for k, s in value.items() if isinstance(s, dict))
        elif isinstance(value, dict) and keyword in _ONE:
            yield (keyword,), value


def map_subschemas(schema: Schema, change: Callable[[Schema, Path], Any]) -> Schema:
    """Copy `schema`, with each direct subschema replaced by `change(subschema, keys)`."""
    result = dict(schema)
    if _HOLDERS.isdisjoint(schema):
        return result
    for keys, subschema in subschemas(schema):
        keyword = str(keys[0])
        if len(keys) == 1:
            result[keyword] = change(subschema, keys)
            continue
        if result[keyword] is schema[keyword]:
            result[keyword] = schema[keyword].copy()
        result[keyword][keys[1]] = change(subschema, keys)
    return result


def walk(schema: Schema, path: Path = ()) -> Iterator[tuple[Path, Schema]]:
    """Yield `schema` and every subschema, parents first. References are not followed."""
    yield path, schema
    if not _HOLDERS.isdisjoint(schema):
        for keys, subschema in subschemas(schema):
            yield from walk(subschema, path + keys)


def keywords_in(schema: Schema) -> set[str]:
    """Every keyword that `schema` or a subschema uses."""
    return set().union(*[node for _, node in walk(schema)])


def transform(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Rebuild `schema`, children first. `change` gets a shallow copy, which it may alter."""
    if _HOLDERS.isdisjoint(schema):
        return change(dict(schema))
    return change(map_subschemas(schema, lambda subschema, _: transform(subschema, change)))


def as_dict(schema: Schema | bool) -> Schema:
    """Spell a boolean schema with keywords."""
    return schema if isinstance(schema, dict) else {} if schema else {"not": {}}


def demand(node: Schema, extra: Schema) -> None:
    """Add to a copy of a schema, in place, another that must hold as well."""
    node["allOf"] = [*node.get("allOf", ()), extra]


def type_list(schema: Schema) -> list[str]:
    """The names that a schema's own `type` gives, if it has one."""
    names = schema.get("type", [])
    return [names] if isinstance(names, str) else list(names)


def json_type(data: Any) -> str:
    """The narrowest JSON Schema type of plain JSON data."""
    if type(data) is float:
        return "integer" if data.is_integer() else "number"
    return _TYPE_NAMES[type(data)]
