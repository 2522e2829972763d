"""The `unknown=` option, applied to a schema."""

from standard_tool._json import Path
from standard_tool._jsonschema import hints
from standard_tool._jsonschema._walk import Schema, map_subschemas
from standard_tool.errors import SchemaError

# These describe the same object as their parent does, and list only some of its keys.
_PARTIAL = frozenset({"if", "then", "else", "not", "dependentSchemas", "allOf"})


def with_unknown(schema: Schema, unknown: str, keys: Path = ()) -> Schema:
    """Make every object with properties refuse (`"forbid"`) or drop (`"ignore"`) other keys."""
    node = map_subschemas(schema, lambda sub, keys: with_unknown(sub, unknown, keys))
    parts = [part for part in node.get("allOf", ()) if isinstance(part, dict)]
    if any("properties" in part or "$ref" in part for part in parts):
        raise SchemaError(
            f"unknown={unknown!r} cannot be applied to an object composed with allOf; "
            "say it in the schema, with unevaluatedProperties"
        )
    others = node.get("additionalProperties")
    if "properties" not in node or (keys and keys[0] in _PARTIAL):
        return node
    if unknown == "forbid":
        node["additionalProperties"] = False
    elif others is None or others is False:
        node.update({"additionalProperties": True, hints.STRIP: True})
    return node
