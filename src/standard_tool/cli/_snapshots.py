"""Reads the JSON that `standard-tool schema` prints, in any of its forms."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from standard_tool._check import compile_schema
from standard_tool._jsonschema import Schema, adopt, transform, type_list, walk
from standard_tool.cli._schema import Form
from standard_tool.errors import SchemaError

# Where a provider's form has what its dialect cannot state: on a line of the description.
_NOTE = re.compile(r"(?:^|\n)(Must also satisfy|Default): (.+)")
_NOT_OPENAPI = frozenset({"$ref", "$schema", "const", "prefixItems", "propertyNames"})
_INPUT_KEYS = ("input_schema", "inputSchema", "parameters", "parameters_json_schema")


@dataclass(frozen=True)
class Contract:
    """What a caller knows of a tool."""

    title: str | None
    description: str | None
    input: Schema
    output: Schema


@dataclass(frozen=True)
class Snapshot:
    form: Form
    tools: dict[str, Contract]


def read(data: Any, form: Form | None = None) -> Snapshot:
    """Read parsed JSON, whose form is found from its shape unless it is given.

    Raises:
        ValueError: With the reason why it is no snapshot.
    """
    if not isinstance(data, list) or not all(isinstance(entry, dict) for entry in data):
        raise ValueError("expected a list of tools")
    declarations = [declaration for entry in data for declaration in _declarations(entry)]
    names: set[str] = set()
    for number, tool in enumerate(declarations, 1):
        if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
            raise ValueError(f"tool {number} has no name")
        if tool["name"] in names:
            raise ValueError(f"two tools are named {tool['name']!r}")
        if tool.keys().isdisjoint(_INPUT_KEYS):
            raise ValueError(f"tool {tool['name']!r} has no input schema")
        if not all(isinstance(schema, dict) for schema in _schemas(tool)):
            raise ValueError(f"tool {tool['name']!r} has a schema that is not an object")
        names.add(tool["name"])
    form = form or (_form(data[0], declarations) if declarations else Form())
    return Snapshot(form, {tool["name"]: _contract(tool, form) for tool in declarations})


def _declarations(entry: dict[str, Any]) -> list[Any]:
    if isinstance(several := entry.get("function_declarations"), list):
        return several
    if isinstance(spec := entry.get("toolSpec"), dict):
        schema = spec.get("inputSchema")
        return [spec | {"inputSchema": schema.get("json", schema)} if type(schema) is dict else {}]
    return [entry.get("function", entry)]


def _schemas(tool: dict[str, Any]) -> list[Any]:
    """The input schema and the output schema. A missing one allows anything."""
    output = tool.get("output_schema", tool.get("outputSchema"))
    schemas = next(tool[key] for key in _INPUT_KEYS if key in tool), output
    return [{} if schema is None else schema for schema in schemas]


def _form(entry: dict[str, Any], tools: list[dict[str, Any]]) -> Form:
    is_strict = any(tool.get("strict") is True for tool in tools)
    if "toolSpec" in entry:
        return Form("bedrock", is_strict)
    if "function_declarations" in entry:
        return Form("gemini")
    if "function" in entry:
        # Ollama's form has the shape of OpenAI's, but never says whether the root is closed.
        says = any("additionalProperties" in _schemas(tool)[0] for tool in tools)
        return Form("openai-chat" if says else "ollama", is_strict)
    if "parameters" in entry:
        return Form("openai-responses" if "strict" in entry else "gemini-interactions", is_strict)
    if "inputSchema" in entry:
        return Form("mcp")
    if "output_schema" not in entry:
        return Form("anthropic", is_strict)
    nodes = [node for tool in tools for schema in _schemas(tool) for _, node in walk(schema)]
    flags = ("nullable", "exclusiveMinimum", "exclusiveMaximum")
    has_flags = any(node.get(flag) is True for node in nodes for flag in flags)
    is_openapi = has_flags and all(map(_NOT_OPENAPI.isdisjoint, nodes))
    return Form(dialect="openapi-3.0") if is_openapi else Form()


def _contract(tool: dict[str, Any], form: Form) -> Contract:
    def restore(node: Schema) -> Schema:
        if form.dialect == "openapi-3.0" and node.pop("nullable", False) and "type" in node:
            node["type"] = [*type_list(node), "null"]
        if form.reader == "mcp" and "x-format" in node:
            node["format"] = node.pop("x-format")
        return _without_notes(node) if form.reader else node

    try:
        schemas = [adopt(schema, ecma=False) for schema in _schemas(tool)]
        for schema in schemas:
            compile_schema(schema)
    except SchemaError as error:
        raise ValueError(f"tool {tool['name']!r}: {error}") from None
    input, output = (transform(schema, restore) for schema in schemas)
    if form.reader == "ollama":
        input.setdefault("additionalProperties", False)
    return Contract(tool.get("title"), tool.get("description"), input, output)


def _without_notes(node: Schema) -> Schema:
    """Turn the notes in a description back into keywords, so that a change in them counts."""
    for note in _NOTE.finditer(node.get("description", "")):
        with suppress(TypeError, ValueError):
            value = json.loads(note[2])
            rest = node["description"].replace(note[0].strip(), "").strip()
            node |= {"default": value} if note[1] == "Default" else {**value}
            node["description"] = rest
    return node
