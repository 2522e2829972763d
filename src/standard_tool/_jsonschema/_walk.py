"""Walks the subschemas of a JSON Schema.

Walking by position keeps a property named `title` or `type` apart from the keyword.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from standard_tool._json import Path

Schema = dict[str, Any]

_ONE = frozenset({
    "additionalItems", "additionalProperties", "contains", "contentSchema", "else", "if", "items",
    "not", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties",
})  # fmt: skip
_LISTS = frozenset({"allOf", "anyOf", "items", "oneOf", "prefixItems"})
MAPS = frozenset(
    {"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"}
)
# These hold subschemas that apply to the same value as their parent, and may evaluate its keys.
IN_PLACE = frozenset({"allOf", "anyOf", "dependentSchemas", "else", "if", "oneOf", "then"})
_HOLDERS = _ONE | _LISTS | MAPS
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
_NUMERIC = frozenset({"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"})
TYPE_KEYWORDS: dict[str, frozenset[str]] = {
    "null": frozenset(),
    "boolean": frozenset(),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "string": frozenset(
        {"minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType"}
    ),
    "array": frozenset({
        "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains", "minContains",
        "maxContains", "unevaluatedItems",
    }),
    "object": frozenset({
        "properties", "required", "additionalProperties", "patternProperties", "propertyNames",
        "minProperties", "maxProperties", "dependentRequired", "dependentSchemas",
        "unevaluatedProperties",
    }),
}  # fmt: skip
"""The keywords that apply only to values of each type."""


def subschemas(schema: Schema) -> list[tuple[Path, Schema]]:
    """Each direct subschema with the keys that lead to it. Boolean schemas are left out."""
    found: list[tuple[Path, Schema]] = []
    for keyword, value in schema.items():
        if keyword not in _HOLDERS:
            continue
        if isinstance(value, list) and keyword in _LISTS:
            found += [((keyword, i), s) for i, s in enumerate(value) if isinstance(s, dict)]
        elif isinstance(value, dict) and keyword in MAPS:
            found += [((keyword, k), s) for k, s in value.items() if isinstance(s, dict)]
        elif isinstance(value, dict) and keyword in _ONE:
            found.append(((keyword,), value))
    return found


def map_subschemas(schema: Schema, change: Callable[[Schema, Path], Any]) -> Schema:
    """Copy `schema`, with each direct subschema replaced by `change(subschema, keys)`."""
    result = dict(schema)
    for keyword, value in schema.items():
        if keyword not in _HOLDERS:
            continue
        if isinstance(value, list) and keyword in _LISTS:
            result[keyword] = [
                change(s, (keyword, i)) if isinstance(s, dict) else s for i, s in enumerate(value)
            ]
        elif isinstance(value, dict) and keyword in MAPS:
            result[keyword] = {
                k: change(s, (keyword, k)) if isinstance(s, dict) else s for k, s in value.items()
            }
        elif isinstance(value, dict) and keyword in _ONE:
            result[keyword] = change(value, (keyword,))
    return result


def nodes_in(schema: Schema) -> list[Schema]:
    """`schema` and every subschema, parents first. References are not followed."""
    nodes = [schema]
    for _, subschema in subschemas(schema):
        nodes += [subschema] if _HOLDERS.isdisjoint(subschema) else nodes_in(subschema)
    return nodes


def keywords_in(schema: Schema) -> set[str]:
    """Every keyword that `schema` or a subschema uses."""
    return set[str]().union(*nodes_in(schema))


def transform(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Rebuild `schema`, children first. `change` gets a shallow copy, which it may alter."""

    def visit(node: Schema, keys: Path) -> Schema:
        return change(dict(node) if _HOLDERS.isdisjoint(node) else map_subschemas(node, visit))

    return visit(schema, ())


def as_dict(schema: Schema | bool) -> Schema:
    """Return a boolean schema as the equivalent dict."""
    return schema if isinstance(schema, dict) else {} if schema else {"not": {}}


def demand(node: Schema, extra: Schema) -> None:
    """Add `extra` to the `allOf` of `node`, which is changed in place."""
    node["allOf"] = [*node.get("allOf", ()), extra]


def type_list(schema: Schema) -> list[str]:
    """A schema's own `type` as a list, which is empty if it has none."""
    names = schema.get("type", [])
    return [names] if isinstance(names, str) else list(names)


def json_type(data: Any) -> str:
    """The narrowest JSON Schema type of plain JSON data."""
    if isinstance(data, float):
        return "integer" if data.is_integer() else "number"
    return _TYPE_NAMES[type(data)]


def identity(data: Any) -> str:
    """Text that is equal for equal JSON values. Unlike a number's, its hash is randomized."""
    if isinstance(data, dict):
        return f"{{{','.join(sorted(f'{key!r}:{identity(item)}' for key, item in data.items()))}}}"
    if isinstance(data, list):
        return f"[{','.join(map(identity, data))}]"
    if isinstance(data, float | Decimal):
        data = int(data) if float(data).is_integer() else float(data)
    return repr(data)
