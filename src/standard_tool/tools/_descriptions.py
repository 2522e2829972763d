"""A tool's description as plain data, for everything that presents tools to others."""

import re
from dataclasses import dataclass
from typing import Any

from standard_tool._jsonschema import Schema, follow, localize
from standard_tool.errors import SchemaError
from standard_tool.schemas import Mode, advertised
from standard_tool.tools._builder import defining
from standard_tool.tools._formatting import Formatted
from standard_tool.tools._tool import Tool
from standard_tool.tools._toolset import Tools, as_toolset


@dataclass(frozen=True)
class ToolDescription:
    name: str
    title: str | None
    description: str
    annotations: dict[str, Any]
    """MCP's hints, in its camelCase."""
    input_schema: Schema | None
    output_schema: Schema | None
    """None for a formatted tool too, whose results are its formatter's."""

    def parameters(self) -> Schema:
        """The input as the literal object schema that providers, MCP and frameworks demand."""
        schema = self.input_schema or {}
        kinds = schema.get("type", "object")
        has_other_root = any(word in schema for word in ("enum", "const")) or (
            "type" not in schema
            and "properties" not in schema
            and schema.keys() & {"anyOf", "oneOf"}
        )
        if has_other_root or "object" not in ([kinds] if isinstance(kinds, str) else kinds):
            raise SchemaError(
                f"tool {self.name!r}: the root of its input schema is not one object; "
                "wrap it in a model with one field, or use @tool, which names each parameter"
            )
        return {**schema, "type": "object", "properties": schema.get("properties", {})}


def describe_tools(tools: Tools) -> list[ToolDescription]:
    return [_describe(entry.tool) for entry in as_toolset(tools)._entries.values()]


def _describe(tool: Tool[Any, Any]) -> ToolDescription:
    output_schema = None if isinstance(tool, Formatted) else tool.output_schema
    with defining(f"tool {tool.name!r}"):
        return ToolDescription(
            name=tool.name,
            title=tool.title,
            description=tool.description,
            annotations={_camel_case(key): value for key, value in tool.annotations.items()},
            input_schema=_side(tool.input_schema, "input"),
            output_schema=_side(output_schema, "output"),
        )


def _side(schema: Any, mode: Mode) -> Schema | None:
    if schema is None:
        return None
    root = localize(advertised(schema, mode))
    return follow(root, root)


def _camel_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), key)
