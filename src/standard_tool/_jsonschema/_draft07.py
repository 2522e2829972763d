"""JSON Schema 2020-12 as draft 7: the same meaning, or an error that names the keyword."""

from typing import Any
from urllib.parse import unquote

from standard_tool._jsonschema._embed import fresh_name
from standard_tool._jsonschema._refs import resolve
from standard_tool._jsonschema._unevaluated import restate_unevaluated
from standard_tool._jsonschema._walk import Schema, map_subschemas
from standard_tool.errors import SchemaError

_URI = "http://json-schema.org/draft-07/schema#"
_INEXPRESSIBLE = ("maxContains", "minContains", "unevaluatedItems", "unevaluatedProperties")
# Definitions are gathered anew. The last two mean nothing in 2020-12, but would in draft 7.
_DROPPED = (
    "$defs", "$dynamicAnchor", "$schema", "$vocabulary", "definitions",
    "additionalItems", "dependencies",
)  # fmt: skip


def to_draft07(root: Schema) -> Schema:
    """Convert a schema whose references are all local pointers."""
    # Converting moves subschemas, so whatever is referred to gets a place under `definitions`.
    names: dict[str, str] = {}
    pending: list[str] = []

    def repoint(ref: str) -> str:
        if ref == "#":
            return ref
        if ref not in names:
            names[ref] = fresh_name(unquote(ref.rpartition("/")[2]), names.values())
            pending.append(ref)
        return f"#/definitions/{names[ref]}"

    def convert(node: Schema, at: str) -> Schema:
        node = restate_unevaluated(root, node)
        for keyword in _DROPPED:
            node.pop(keyword, None)
        _drop_idle_counts(node)
        for keyword in _INEXPRESSIBLE:
            if keyword in node:
                raise SchemaError(
                    f"draft-07 cannot express {keyword} (at {at}): "
                    "remove it, or use the draft-2020-12 target"
                )
        node = map_subschemas(node, lambda sub, keys: convert(sub, "/".join(map(str, (at, *keys)))))
        if "$ref" in node:
            node["$ref"] = repoint(node["$ref"])
        return _respell(node)

    result = convert(root, "#")
    definitions: dict[str, Any] = {}
    for ref in pending:  # It grows as definitions are converted.
        target = resolve(root, ref)
        definitions[names[ref]] = convert(target, ref) if isinstance(target, dict) else target
    if definitions:
        result["definitions"] = definitions
    return _isolate_ref({"$schema": _URI, **result})


def _drop_idle_counts(node: Schema) -> None:
    """Remove the `minContains` and `maxContains` that say no more than draft 7 can."""
    if node.get("minContains") == 0 and "maxContains" not in node:
        node.pop("contains", None)
    if "contains" not in node:
        node.pop("maxContains", None)
    if "contains" not in node or node.get("minContains") == 1:
        node.pop("minContains", None)


def _respell(node: Schema) -> Schema:
    if "prefixItems" in node:
        if "items" in node:
            node["additionalItems"] = node["items"]
        node["items"] = node.pop("prefixItems")

    dependencies = dict(node.pop("dependentRequired", {}))
    for name, schema in node.pop("dependentSchemas", {}).items():
        keys = dependencies.get(name)
        dependencies[name] = {"required": keys, "allOf": [schema]} if keys else schema
    if dependencies:
        node["dependencies"] = dependencies
    return _isolate_ref(node)


def _isolate_ref(node: Schema) -> Schema:
    """Draft 7 ignores whatever stands beside a `$ref`."""
    if "$ref" in node and len(node) > 1:
        node["allOf"] = [{"$ref": node.pop("$ref")}, *node.get("allOf", ())]
    return node
