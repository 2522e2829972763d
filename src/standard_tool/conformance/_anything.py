"""The places that a schema advertises as anything, where a model has to guess."""

from collections.abc import Iterator
from typing import Any

from standard_tool._jsonschema import ANNOTATIONS, Schema, localize, resolve, upgrade
from standard_tool.conformance._findings import Finding

_WAYS = {
    "attrs": 'annotate the hook, or give the field metadata={"json_schema": {...}}',
    "drf": "annotate the field's method, or give the field a json_schema attribute",
    "marshmallow": 'give the field metadata={"json_schema": {...}}',
    "mashumaro": 'annotate the function, or give the field metadata={"json_schema": {...}}',
    "pydantic": "annotate the validator or serializer, or use WithJsonSchema",
}


def notes_on_anything(name: str, schema: Any, **mode: str) -> Iterator[Finding]:
    document = localize(upgrade(schema.to_json_schema(target="draft-2020-12", **mode)))
    for path in dict.fromkeys(_open_places(document, document, (), set())):
        way = _WAYS.get(_vendor(schema, path))
        reason = "advertised as anything, so a model must guess its form; declare its type" + (
            f", or if your own code converts it, {way}" if way else ""
        )
        yield Finding(".".join((name, *path)), "schemas", "note", reason=reason)


def _vendor(schema: Any, path: tuple[str, ...]) -> str:
    """A function's parameters each have a library of their own."""
    if path and (parameter := getattr(schema, "_parameters", {}).get(path[0])):
        schema = parameter.schema
    return getattr(schema, "vendor", "")


def _open_places(
    root: Schema, node: Any, path: tuple[str, ...], seen: set[str]
) -> Iterator[tuple[str, ...]]:
    """`*` stands for any item of an array, or any value of a map."""
    if node is True or (node is not False and node.keys() <= ANNOTATIONS | {"$schema", "$defs"}):
        yield path
    if not isinstance(node, dict):
        return
    parts = [(part, path) for key in ("allOf", "anyOf", "oneOf") for part in node.get(key, ())]
    if (ref := node.get("$ref", "")).startswith("#/") and ref not in seen:
        seen.add(ref)
        parts.append((resolve(root, ref), path))
    places = [*node.get("properties", {}).items(), *enumerate(node.get("prefixItems", ()))]
    is_whole = not (parts or node.keys() & {"$ref", "const", "enum", "patternProperties"})
    is_full = node.get("maxItems") == len(node.get("prefixItems", ()))
    if "items" in node or (is_whole and node.get("type") == "array" and not is_full):
        places.append(("*", node.get("items", True)))
    is_map = is_whole and node.get("type") == "object" and "properties" not in node
    if is_map or isinstance(node.get("additionalProperties"), dict):
        places.append(("*", node.get("additionalProperties", True)))
    for part, at in [*parts, *((part, (*path, str(key))) for key, part in places)]:
        yield from _open_places(root, part, at, seen)
