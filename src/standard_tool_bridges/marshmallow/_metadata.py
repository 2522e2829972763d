"""What an author declares in a field's `metadata`."""

import copy
import re
from typing import Any

from standard_tool import SchemaError
from standard_tool.bridging import search_pattern
from standard_tool_bridges.marshmallow._internals import Field, label
from standard_tool_bridges.marshmallow._leaves import JsonSchema, apispec

SHAPE = frozenset({"type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"})
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_OPENAPI_ONLY = ("readOnly", "writeOnly", "xml", "externalDocs")


def declared(field: Field) -> JsonSchema:
    """apispec's keywords, and over them those under `json_schema`."""
    own = field.metadata.get("json_schema", {})
    if not isinstance(own, dict):
        raise SchemaError(f"{label(field)}: metadata['json_schema'] must be a dict")
    schema = {**_from_openapi(apispec().metadata2properties(field)), **copy.deepcopy(own)}
    return {key: _with_text_patterns(value) for key, value in schema.items()}


def _with_text_patterns(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_text_patterns(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_text_patterns(item) for item in value]
    return search_pattern(value) if isinstance(value, re.Pattern) else value


def _from_openapi(node: Any) -> Any:
    """Respell what OpenAPI 2 and 3.0 wrote differently, and drop what only they know."""
    if not isinstance(node, dict):
        return node
    node = {k: v for k, v in node.items() if k not in _OPENAPI_ONLY and v is not None}
    if isinstance(node.get("examples"), dict):
        named = node["examples"].values()
        node["examples"] = [e.get("value", e) if isinstance(e, dict) else e for e in named]
    if "example" in node:
        node.setdefault("examples", [node.pop("example")])
    for keyword, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(keyword), bool) and node.pop(keyword) and bound in node:
            node[keyword] = node.pop(bound)
    if isinstance(node.get("required"), bool):
        del node["required"]
    if isinstance(node.get("type"), str) and node["type"] not in _TYPES:
        del node["type"]
    for keyword in node.keys() & {"title", "description"}:
        node[keyword] = str(node[keyword])  # Often a lazy translation.
    for keyword in node.keys() & {"items", "additionalProperties", "not"}:
        node[keyword] = _inner(node[keyword])
    for keyword in node.keys() & {"allOf", "anyOf", "oneOf"}:
        node[keyword] = [_inner(branch) for branch in node[keyword]]
    if "properties" in node:
        node["properties"] = {name: _inner(sub) for name, sub in node["properties"].items()}
    return node


def _inner(node: Any) -> Any:
    node = _from_openapi(node)
    if isinstance(node, dict) and node.pop("nullable", False):
        return {"anyOf": [node, {"type": "null"}]}
    return node
