"""Reads the JSON that `standard-tool schema` prints, in any of its forms."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from standard_tool._check import compile_schema
from standard_tool._jsonschema import Schema, adopt, nodes_in, transform, type_list
from standard_tool.cli._schema import OPENAPI, Form
from standard_tool.errors import SchemaError

# Where a provider's form has what its dialect cannot state: on a line of the description.
_NOTE = re.compile(r"(?:^|\n)(Must also satisfy|Default): (.+)")
_NOT_OPENAPI = frozenset({"$ref", "$schema", "const", "prefixItems", "propertyNames"})
_OPENAPI_FLAGS = ("nullable", "exclusiveMinimum", "exclusiveMaximum")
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
    forms: list[Form]
    """What it may have been written as. Where there are two, it means the same in both."""
    tools: dict[str, Contract]


def read(data: Any, form: Form | None = None) -> Snapshot:
    """Read parsed JSON, whose form is found from its shape unless it is given.

    Raises:
        ValueError: With the reason why it is no snapshot.
    """
    if not isinstance(data, list) or not all(isinstance(entry, dict) for entry in data):
        raise ValueError("expected a list of tools")
    tools: dict[str, Any] = {}
    for tool in (declaration for entry in data for declaration in _declarations(entry)):
        if not isinstance(tool, dict) or not isinstance(name := tool.get("name"), str):
            raise ValueError(f"tool {len(tools) + 1} has no name")
        if name in tools:
            raise ValueError(f"two tools are named {name!r}")
        if tool.keys().isdisjoint(_INPUT_KEYS):
            raise ValueError(f"tool {name!r} has no input schema")
        if not all(isinstance(schema, dict) for schema in _schemas(tool)):
            raise ValueError(f"tool {name!r} has a schema that is not an object")
        tools[name] = tool
    if form or not tools:
        forms = [form or Form()]
    elif "output_schema" in data[0]:
        forms = _dialects([schema for tool in tools.values() for schema in _schemas(tool)])
    else:
        is_strict = any(tool.get("strict") is True for tool in tools.values())
        forms = [Form(_reader(data[0]), is_strict)]
    return Snapshot(forms, {name: _contract(tool, forms[0]) for name, tool in tools.items()})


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


def _reader(entry: dict[str, Any]) -> str:
    """Only OpenAI's forms say whether a tool is strict even when it is not."""
    if "function" in entry:
        return "openai-chat" if "strict" in entry["function"] else "ollama"
    if "parameters" in entry:
        return "openai-responses" if "strict" in entry else "gemini-interactions"
    readers = {"toolSpec": "bedrock", "function_declarations": "gemini", "inputSchema": "mcp"}
    return next((reader for key, reader in readers.items() if key in entry), "anthropic")


def _dialects(schemas: list[Schema]) -> list[Form]:
    """Draft 7 names itself, and is read as the default form. OpenAPI 3.0 does not."""
    nodes = [node for schema in schemas for node in nodes_in(schema)]
    if not all(map(_may_be_openapi, nodes)):
        return [Form()]
    if any(node.get(flag) is True for node in nodes for flag in _OPENAPI_FLAGS):
        return [Form(dialect=OPENAPI)]
    return [Form(), Form(dialect=OPENAPI)]


def _may_be_openapi(node: Schema) -> bool:
    # That dialect is written with `type` after `properties`, and sorting the keys leaves it so.
    order = [keyword for keyword in node if keyword in ("type", "properties")]
    is_null = node.get("type") == "null" or isinstance(node.get("type"), list)
    return order != ["type", "properties"] and not is_null and _NOT_OPENAPI.isdisjoint(node)


def _contract(tool: dict[str, Any], form: Form) -> Contract:
    def restore(node: Schema) -> Schema:
        if form.dialect == OPENAPI and node.pop("nullable", False) and "type" in node:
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
    description = tool.get("description")
    if form.reader == "ollama":
        # The root's other keywords are in the tool's description, unless it is simply closed.
        root = _without_notes({"additionalProperties": False, "description": description or ""})
        description = root.pop("description")
        input |= root
    return Contract(tool.get("title"), description, input, output)


def _without_notes(node: Schema) -> Schema:
    """Turn the notes in a description back into keywords, so that a change in them counts."""
    for note in _NOTE.finditer(node.get("description", "")):
        with suppress(TypeError, ValueError):
            value = json.loads(note[2])
            rest = node["description"].replace(note[0].strip(), "").strip()
            node |= {"default": value} if note[1] == "Default" else {**value}
            node["description"] = rest
    return node
