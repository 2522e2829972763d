"""The OpenAPI 3.1 document, whose schemas are JSON Schema 2020-12 as the tools give them."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from standard_tool._jsonschema import Schema, embed
from standard_tool.tools import ToolDescription

_HOME = ("components", "schemas")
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
        schema = embed(card.input_schema, f"{card.name}.input", components, _HOME)
        operation["requestBody"] = {"required": True, **_json(schema)}
    output = embed(card.output_schema or {}, f"{card.name}.output", components, _HOME)
    error = _json({"$ref": "#/components/schemas/Error"})
    operation["responses"] = {
        "200": {"description": "The tool's result.", **_json(output)},
        **{status: {"description": text, **error} for status, text in _FAILURES.items()},
    }
    return operation


def _json(schema: Schema) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
