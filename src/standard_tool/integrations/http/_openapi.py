"""The OpenAPI 3.1 document, whose schemas are JSON Schema 2020-12 as the tools give them."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from standard_tool._jsonschema import Schema, transform, walk
from standard_tool.tools import ToolDescription

_ERROR: Schema = {
    "type": "object",
    "properties": {
        "error": {"type": "string"},
        "issues": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "message": {"type": "string"},
                    "path": {"type": "array", "items": {"type": ["string", "integer"]}},
                },
                "required": ["message", "path"],
            },
        },
    },
    "required": ["error", "issues"],
}
_FAILURES = {
    "403": "The request came from another origin, or named a foreign host.",
    "413": "The body is over the size limit.",
    "422": "The input was refused, by its schema or by the tool.",
    "500": "The tool failed or timed out.",
}


def document(cards: Iterable[ToolDescription]) -> dict[str, Any]:
    components = {"Error": _ERROR}
    paths = {
        f"/tools/{quote(card.name, safe='')}": {"post": _operation(card, components)}
        for card in cards
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tools", "version": "1"},
        "paths": paths,
        "components": {"schemas": components},
    }


def _operation(card: ToolDescription, components: dict[str, Schema]) -> dict[str, Any]:
    operation: dict[str, Any] = {"operationId": card.name, "description": card.description}
    if card.title:
        operation["summary"] = card.title
    if card.input_schema is not None:
        schema = _embed(card.input_schema, f"{card.name}.input", components)
        operation["requestBody"] = {"required": True, **_json(schema)}
    output = _embed(card.output_schema or {}, f"{card.name}.output", components)
    error = _json({"$ref": "#/components/schemas/Error"})
    operation["responses"] = {
        "200": {"description": "The tool's result.", **_json(output)},
        **{status: {"description": text, **error} for status, text in _FAILURES.items()},
    }
    return operation


def _json(schema: Schema) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _embed(schema: Schema, name: str, components: dict[str, Schema]) -> Schema:
    """Make a schema's references hold inside the document, where `#` is no longer its root."""
    if "$id" in schema or not any("$ref" in node for _, node in walk(schema)):
        return schema
    name = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    while name in components:
        name += "_"
    address = f"#/components/schemas/{name}"

    def move(node: Schema) -> Schema:
        if node.get("$ref", "").startswith("#"):
            node["$ref"] = address + node["$ref"][1:]
        return node

    components[name] = transform(schema, move)
    return {"$ref": address}
