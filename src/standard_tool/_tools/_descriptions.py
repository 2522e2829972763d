"""A tool's description as plain data, for everything that presents tools to others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from standard_tool._issues import format_issues
from standard_tool._json import PROGRAM_LIMITS, InvalidData, copy_json, json_form
from standard_tool._jsonschema import Schema, as_one_object, follow, localize, with_items
from standard_tool._schemas import Mode, advertised
from standard_tool._tools._builder import defining
from standard_tool._tools._formatting import Formatted
from standard_tool._tools._tool import Tool
from standard_tool._tools._toolset import Tools, as_toolset
from standard_tool.errors import SchemaError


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
    meta: Mapping[str, Any]
    may_need_approval: bool
    sequential: bool

    def extra_fields(self, key: str) -> dict[str, Any]:
        """A fresh copy of what the tool's `meta` adds to the definition for this provider."""
        fields = self.meta.get(key, {})
        if not isinstance(fields, Mapping):
            raise SchemaError(
                f"tool {self.name!r}: meta[{key!r}] must be a mapping of extra fields"
            )
        try:
            copied: dict[str, Any] = copy_json(fields, PROGRAM_LIMITS, json_form)
        except InvalidData as error:
            problem = format_issues(error.issues)
            raise SchemaError(f"tool {self.name!r}: meta[{key!r}] is not JSON: {problem}") from None
        return copied

    def parameters(self) -> Schema:
        """The input as the literal object schema that providers, MCP and frameworks demand."""
        with defining(f"tool {self.name!r}"):
            return with_items(as_one_object(self.input_schema or {}))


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
            meta=tool.meta,
            may_need_approval=tool._may_need_approval,
            sequential=tool.sequential,
        )


def _side(schema: Any, mode: Mode) -> Schema | None:
    if schema is None:
        return None
    root = localize(advertised(schema, mode))
    return follow(root, root)


def _camel_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), key)
