"""Looser schemas for readers that refuse some valid ones. The check still enforces the original."""

import json
from collections.abc import Collection
from functools import reduce
from typing import Any

from standard_tool._jsonschema._embed import embed
from standard_tool._jsonschema._merge import both
from standard_tool._jsonschema._refs import keys_of
from standard_tool._jsonschema._view import Place, reachable
from standard_tool._jsonschema._walk import Schema, transform, type_list, walk
from standard_tool.errors import SchemaError

_COMBINERS = ("allOf", "anyOf", "oneOf")
_MAX_OUTLINED = 5000


def with_items(schema: Schema) -> Schema:
    """Give every array `items`, even a tuple or a bare list: model APIs refuse one without."""

    def complete(node: Schema) -> Schema:
        if "array" in type_list(node):
            node.setdefault("items", {})
        return node

    return transform(schema, complete)


def as_one_object(schema: Schema, also_refused: Collection[str] = ()) -> Schema:
    """Give a localized schema a literal `type: object` root, as model APIs and MCP demand.

    A root `allOf` is merged. A root union becomes one object with the keys of all its branches,
    and its description says which go together. Keywords in `also_refused` move there too.

    Raises:
        SchemaError: No object fits the schema.
    """
    if "object" not in (root := Place(schema)).types or root.members is not None:
        raise SchemaError(
            "the root of its input schema is not an object; "
            "wrap it in a model with one field, or use @tool, which names each parameter"
        )
    refused = [*_COMBINERS, *also_refused]
    if schema.keys().isdisjoint(refused):
        return {**schema, "type": "object", "properties": schema.get("properties", {})}

    # References to the root, or into it, must go on meaning what was there.
    definitions: Schema = {}
    root = Place(embed(schema, "Input", definitions) | {"$defs": definitions})
    result = {k: v for k, v in root.merged.schema.items() if k not in ("$defs", "discriminator")}
    result |= {"type": "object", "properties": _properties(root)}
    if branches := _innermost_branches(root):
        always = frozenset.intersection(*(branch.required for branch in branches)) | root.required
        result["required"] = [key for key in result["properties"] if key in always]
        result["required"] += sorted(always - result["properties"].keys())
        if all(map(_is_closed, branches)):
            result["additionalProperties"] = False
    moved = {keyword: result.pop(keyword) for keyword in refused if keyword in result}
    if moved := _outline(moved, root, result["properties"]):
        note = f"Must also satisfy: {json.dumps(moved, ensure_ascii=False)}"
        result["description"] = "\n".join(filter(None, (result.get("description"), note)))
    used = used_definitions(result, definitions)
    return {**result, "$defs": used} if used else result


def used_definitions(schema: Schema, definitions: Schema) -> Schema:
    """Select the `definitions` that `schema` refers to, directly or through one another."""

    def named_in(part: Any) -> list[str]:
        nodes = walk(part) if isinstance(part, dict) else ()
        paths = (keys_of(node["$ref"]) for _, node in nodes if "$ref" in node)
        return [path[1] for path in paths if path[:1] == ("$defs",) and path[1] in definitions]

    names = reachable(named_in(schema), lambda name: named_in(definitions[name]))
    return {name: definitions[name] for name in names}


def _innermost_branches(root: Place) -> list[Place]:
    """The branches of the root's unions that can be objects and hold no further union."""
    return [
        branch
        for place in root.alternatives
        for union in place.unions.values()
        for branch in union
        if "object" in branch.types and not any(part.unions for part in branch.whole)
    ]


def _is_closed(place: Place) -> bool:
    flat = place.merged.schema
    rest = flat.get("additionalProperties", flat.get("unevaluatedProperties"))
    return rest is False and "patternProperties" not in flat


def _properties(root: Place) -> Schema:
    """Every key that the root may have, with a schema that holds whichever branch is taken."""
    shared: dict[str, list[Any]] = {}
    varying: dict[str, list[Any]] = {}
    for place in root.alternatives:
        for key, value in place.schema.get("properties", {}).items():
            found = (shared if place in root.whole else varying).setdefault(key, [])
            if value not in found and value is not False:
                found.append(value)
    properties = {key: reduce(both, values) for key, values in shared.items() if values}
    # A branch that is a map has every key. One that is merely open is not counted, or no key
    # would keep its type.
    rests = (place.schema.get("additionalProperties") for place in root.alternatives)
    map_values = [rest for rest in rests if isinstance(rest, dict) and rest]
    for key, values in varying.items():
        if values and properties.get(key, True) in (True, {}):
            properties[key] = _either(values + [each for each in map_values if each not in values])
    return properties


def _either(schemas: list[Any]) -> Any:
    """Give a schema that takes what any of these does. A union's tags become one `enum`."""
    if len(schemas) == 1:
        return schemas[0]
    places = [Place(schema) for schema in schemas]
    is_tag = all(
        place.types == {"string"} and place.members and "description" not in place.schema
        for place in places
    )
    if not is_tag:
        return {"anyOf": schemas}
    members = [member for place in places for member in place.members or ()]
    return {"type": "string", "enum": list(dict.fromkeys(members))}


def _outline(conditions: Schema, root: Place, properties: Schema) -> Schema:
    """Write out the branches in `conditions`, less what the root's `properties` already say."""
    room = _MAX_OUTLINED

    def brief(schema: Schema | bool) -> Schema:
        flat = {k: v for k, v in root.of(schema).merged.schema.items() if k != "$defs"}
        if flat.get("type") == "object":
            del flat["type"]
        if own := flat.get("properties"):
            flat["properties"] = {k: {} if v == properties.get(k) else v for k, v in own.items()}
        return flat

    def written(keyword: str, value: Any, depth: int) -> Any:
        nonlocal room
        if keyword not in _COMBINERS:
            return value
        is_left_as_is = depth > 2 or room < 0  # Nested unions multiply.
        room -= len(value)
        if is_left_as_is:
            return value
        return [{k: written(k, v, depth + 1) for k, v in brief(part).items()} for part in value]

    return {keyword: written(keyword, value, 0) for keyword, value in conditions.items()}
