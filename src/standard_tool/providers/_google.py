"""What Gemini's two APIs have in common."""

from standard_tool._jsonschema import ANNOTATIONS, Schema, map_subschemas
from standard_tool.providers._answers import answer_schema
from standard_tool.providers._media import MB
from standard_tool.providers._subset import also_satisfying, annotated

NAMES = r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}"
MAX_MEDIA = 74 * MB  # 100 MB, as base64.
MAX_DOCUMENT = 50 * MB

_IN_RESPONSES = frozenset({
    "$defs", "$ref", "additionalProperties", "anyOf", "enum", "format", "items", "maxItems",
    "maximum", "minItems", "minimum", "oneOf", "prefixItems", "properties", "propertyOrdering",
    "required", "type",
})  # fmt: skip


def response_schema(schema: object) -> Schema:
    """Write the schema of a typed answer, with what Gemini would not read in descriptions."""
    return _restricted(answer_schema(schema))


def _restricted(schema: Schema) -> Schema:
    node = dict(schema)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if len(node.get("allOf", ())) == 1 and "anyOf" not in node:
        node["anyOf"] = node.pop("allOf")
    kept = {keyword: value for keyword, value in node.items() if keyword in _IN_RESPONSES}
    kept = map_subschemas(kept, lambda part, _: _restricted(part))
    moved = {
        keyword: value
        for keyword, value in node.items()
        if keyword not in _IN_RESPONSES | ANNOTATIONS and not keyword.startswith(("$", "x-"))
    }
    if "$ref" in kept and len(kept) > 1 and "anyOf" not in kept:  # It may have no siblings.
        kept["anyOf"] = [{"$ref": kept.pop("$ref")}]
    return also_satisfying(annotated(kept, node), moved)
