"""What Gemini's two APIs have in common."""

from standard_tool._jsonschema import Place, Schema, map_subschemas, nodes_in, reachable, transform
from standard_tool.providers._answers import answer_schema
from standard_tool.providers._media import MB
from standard_tool.providers._subset import also_satisfying, describing

NAMES = r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}"
IMAGES = ("image/png", "image/jpeg", "image/webp")
MAX_MEDIA = 74 * MB  # 100 MB, as base64.
MAX_DOCUMENT = 50 * MB

_IN_RESPONSES = frozenset({
    "$defs", "$ref", "additionalProperties", "anyOf", "enum", "format", "items", "maxItems",
    "maximum", "minItems", "minimum", "oneOf", "prefixItems", "properties", "propertyOrdering",
    "required", "type",
})  # fmt: skip


def response_schema(schema: object) -> Schema:
    """Write the schema of a typed answer, with what Gemini would not read in descriptions."""
    return _restricted(without_loops(answer_schema(schema)))


def without_loops(schema: Schema) -> Schema:
    """Break each loop of required references, which Gemini refuses even if a union can end it.

    One key or item in the loop becomes optional, and the description says that it is needed.
    """
    root = Place(transform(schema, dict))

    def leads_back(place: Place, parts: list[Place]) -> bool:
        return place in reachable(parts, _required_parts)

    for node in nodes_in(root.schema):
        place, moved = root.of(node), Schema()
        if keys := [k for k, part in _required_values(place).items() if leads_back(place, [part])]:
            node["required"] = [key for key in node["required"] if key not in keys]
            moved["required"] = keys
        if leads_back(place, _required_items(place)):
            moved["minItems"] = node.pop("minItems")
        if moved:
            node |= also_satisfying({"description": node.get("description", "")}, moved)
    return root.schema


def _required_parts(place: Place) -> list[Place]:
    parts = [*place.conjuncts, *_required_values(place).values(), *_required_items(place)]
    return sum(place.unions.values(), parts)


def _required_values(place: Place) -> dict[str, Place]:
    required = place.schema.get("required", ())
    return {key: part for key, part in place.own_properties.items() if key in required}


def _required_items(place: Place) -> list[Place]:
    items = place.each("prefixItems") + ([place.at("items")] if "items" in place.schema else [])
    return items if place.schema.get("minItems") else []


def _restricted(schema: Schema) -> Schema:
    node = dict(schema)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if len(node.get("allOf", ())) == 1 and "anyOf" not in node:
        node["anyOf"] = node.pop("allOf")
    kept = {keyword: value for keyword, value in node.items() if keyword in _IN_RESPONSES}
    kept = map_subschemas(kept, lambda part, _: _restricted(part))
    rest = {k: v for k, v in node.items() if k not in kept and not k.startswith(("$", "x-"))}
    if "$ref" in kept and len(kept) > 1 and "anyOf" not in kept:  # It may have no siblings.
        kept["anyOf"] = [{"$ref": kept.pop("$ref")}]
    return describing(kept, rest)
