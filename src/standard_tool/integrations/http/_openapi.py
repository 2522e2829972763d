"""The OpenAPI 3.1 document, whose schemas are JSON Schema 2020-12 as the tools give them."""

from collections.abc import Iterable
from typing import Any

from standard_tool._jsonschema import Schema, embed
from standard_tool._media import MEDIA_SCHEMA
from standard_tool._tools import ToolDescription
from standard_tool.integrations.http._site import WITH_MEDIA, tool_path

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
_MEDIA_PROPERTIES = {
    **MEDIA_SCHEMA["properties"],
    "data": {"type": "string", "contentEncoding": "base64"},
}
_MEDIA = {"type": "object", "properties": _MEDIA_PROPERTIES, "required": list(_MEDIA_PROPERTIES)}
_FAILURES = {
    "403": "The call needs approval, came from another origin, or named a foreign host.",
    "413": "The body is over the size limit.",
    "422": "The input was refused, by its schema or by the tool.",
    "500": "The tool failed or timed out.",
}


def document(tools: Iterable[ToolDescription], url: str) -> dict[str, Any]:
    components = {"Error": _ERROR, "Media": _MEDIA}
    paths = {tool_path(tool.name): {"post": _operation(tool, components)} for tool in tools}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tools", "version": "1"},
        "paths": paths,
        "components": {"schemas": components},
        "servers": [{"url": url}],
    }


def _operation(tool: ToolDescription, components: dict[str, Schema]) -> dict[str, Any]:
    operation: dict[str, Any] = {"operationId": tool.name, "description": tool.description}
    if tool.title:
        operation["summary"] = tool.title
    if tool.input_schema is not None:
        schema = _embed(tool.input_schema, f"{tool.name}.input", components)
        operation["requestBody"] = {"required": True, **_json(schema)}
    output = _embed(tool.output_schema or {}, f"{tool.name}.output", components)
    media = {"type": "array", "items": {"$ref": "#/components/schemas/Media"}}
    with_media = {
        "type": "object",
        "properties": {"result": output, "media": media},
        "required": ["result", "media"],
    }
    results = {"application/json": {"schema": output}, WITH_MEDIA: {"schema": with_media}}
    error = _json({"$ref": "#/components/schemas/Error"})
    operation["responses"] = {
        "200": {"description": "The tool's result.", "content": results},
        **{status: {"description": text, **error} for status, text in _FAILURES.items()},
    }
    return operation


def _json(schema: Schema) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _embed(schema: Schema, name: str, components: dict[str, Schema]) -> Schema:
    # Only a schema with dynamic references still has an `$id`, under which they hold anywhere.
    return schema if "$id" in schema else embed(schema, name, components, ("components", "schemas"))
