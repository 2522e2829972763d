"""Tools as MCP lists them, in plain dicts. Printing them needs no SDK."""

from typing import Any

from standard_tool._jsonschema import (
    Schema,
    as_dict,
    share_repeats,
    with_items,
    with_true_formats,
    wrap,
)
from standard_tool._schemas import advertised
from standard_tool._tools import ToolDescription, Tools, describe_tools
from standard_tool.errors import SchemaError

WRAPPED = "standard-tool/wrapped"
"""The `_meta` key of a tool or a result whose value is under `result` in the structured content."""

_HINTS = ("title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


def definitions(tools: Tools) -> list[dict[str, Any]]:
    """The `tools` of a `tools/list` result, the same for every protocol revision."""
    return list(map(_definition, describe_tools(tools)))


def _input(described: ToolDescription) -> Schema:
    """The schema as written if MCP allows that, since `parameters()` would drop its anchors."""
    schema = described.tool.input_schema
    written = {} if schema is None else advertised(schema, "input")
    fits = written.get("type") == "object" and "properties" in written and "$ref" not in written
    return written if fits else described.parameters()


def _definition(tool: ToolDescription) -> dict[str, Any]:
    extras = tool.extra_fields("mcp")
    if own := extras.keys() & {"name", "inputSchema", "outputSchema"}:
        raise SchemaError(f'tool {tool.name!r}: meta["mcp"] cannot set {min(own)}')
    if not all(isinstance(extras.get(key, {}), dict) for key in ("_meta", "annotations")):
        raise SchemaError(f"tool {tool.name!r}: MCP's _meta and annotations must be mappings")
    output, marks = tool.output_schema, extras.pop("_meta", {})
    # Before revision 2026-07-28, one output schema that is not an object fails the whole listing.
    if output is not None and output.get("type") != "object":
        output, marks = wrap(output, "result"), {**marks, WRAPPED: True}
    hints = {key: tool.annotations[key] for key in _HINTS if tool.annotations.get(key) is not None}
    hints.update(extras.pop("annotations", {}))
    fields = {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": _listed(_input(tool)),
        "outputSchema": output and _listed(with_true_formats(output)),
        "annotations": hints or None,
        **extras,
        "_meta": marks or None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _listed(schema: Schema) -> Schema:
    # Revision 2025-11-25 wants an object, never `true` or `false`, for each root property.
    if "properties" in schema:
        schema = schema | {"properties": {k: as_dict(v) for k, v in schema["properties"].items()}}
    return share_repeats(with_items(schema))
