"""The two tools through which a model finds and calls the tools of a large toolset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from standard_tool._json import DEEPEST, Limits
from standard_tool._jsonschema import Schema
from standard_tool._schemas import advertised
from standard_tool._tools._builder import standard_tool
from standard_tool._tools._calling import PLAIN, Entry, Target
from standard_tool._tools._result import Presented, ToolResult
from standard_tool._tools._search import Described, Outlined, SearchIndex
from standard_tool._tools._tool import Tool
from standard_tool.errors import SchemaError, ToolError

_FOUND_AT_ONCE = 5
_SEARCH_INPUT = {
    "type": "object",
    "properties": {
        "query": {"type": "string", "description": "A few words on what you want to do."}
    },
    "required": ["query"],
    "additionalProperties": False,
}
_CALL_INPUT = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The tool's name, as the search gave it."},
        # Text is allowed because strict mode cannot describe an object with unknown keys.
        "arguments": {
            "description": "Arguments that fit its input schema: an object, or its JSON text.",
            "anyOf": [
                {"type": "object"},
                {"type": "string", "contentMediaType": "application/json"},
            ],
        },
    },
    "required": ["name"],
    "additionalProperties": False,
}


def index_of(entries: Mapping[str, Entry]) -> SearchIndex:
    return SearchIndex(partial(_descriptions, list(entries.values())))


def _descriptions(entries: list[Entry]) -> Iterator[Described]:
    for entry in entries:
        tool = entry.tool
        schema = tool.input_schema
        outline = schema.outline() if isinstance(schema, Outlined) else _input_schema(tool)
        yield tool.name, tool.title, tool.description, outline


def _input_schema(tool: Tool[Any, Any]) -> Schema | None:
    if tool.input_schema is None:
        return {"type": "object", "properties": {}}
    try:
        return advertised(tool.input_schema, "input")
    except SchemaError:  # One tool that cannot describe itself must not stop the search.
        return None


@dataclass(frozen=True)
class _Catalogue:
    """The handlers of the two tools."""

    toolset: Target
    entries: Mapping[str, Entry]
    index: SearchIndex

    def search(self, input: Any) -> list[dict[str, Any]]:
        tools = (
            self.entries[name].tool for name in self.index.best(input["query"], _FOUND_AT_ONCE)
        )
        return [
            {"name": t.name, "description": t.description, "input_schema": _input_schema(t)}
            for t in tools
        ]

    async def call(self, input: Any, context: Any) -> Presented:
        """Serves the bare tool's `execute`. A Toolset passes the call on by itself."""
        request = input["name"], input.get("arguments"), context, PLAIN
        result: ToolResult = await self.toolset._adispatch(*request)
        if result.is_error:
            raise ToolError(result.text)
        return Presented(result.data, result._text, result.media, result._native, result._withholds)


def search_and_call(
    toolset: Target, entries: Mapping[str, Entry], index: SearchIndex
) -> list[Entry]:
    """The entries of `search_tools` and `call_tool`, for a toolset and its entries and index."""
    catalogue = _Catalogue(toolset, entries, index)
    tools = [entry.tool for entry in entries.values()]
    search = standard_tool(
        name="search_tools",
        description=(
            "Find tools for a task, among many that are not listed. Gives the best matches, each "
            "with its name, description and input schema. Run one with call_tool. If none fits, "
            "search again with other words."
        ),
        input_schema=_SEARCH_INPUT,
        annotations={"readOnlyHint": True},
        execute=catalogue.search,
    )
    call = standard_tool(
        name="call_tool",
        description="Run a tool that search_tools found, and give its result.",
        input_schema=_CALL_INPUT,
        sequential=any(tool.sequential for tool in tools),
        execute=catalogue.call,
    )
    asks = any(tool._may_need_approval for tool in tools)
    call = call._replace(_target=toolset, _target_needs_approval=asks)
    # Wide enough for any tool's arguments, one level down. Each then applies its own.
    limits = Limits(
        max((entry.limits.max_bytes for entry in entries.values()), default=1) + 1024,
        min(max((entry.limits.max_depth for entry in entries.values()), default=1) + 1, DEEPEST),
    )
    return [Entry(tool, tool, "all", limits) for tool in (search, call)]
