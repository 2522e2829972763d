"""A server's list of tools, as a Toolset."""

import asyncio
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from mcp import ClientSession, types

from standard_tool import Tool, Toolset, standard_tool
from standard_tool._jsonschema import Schema, as_dict, embed, localize, transform
from standard_tool._mcp_wire import WRAPPED
from standard_tool._tools import imported
from standard_tool.integrations._slips import ImportedSchema, despite_slips
from standard_tool.integrations.mcp._content import split
from standard_tool.integrations.mcp._listing import list_all
from standard_tool.integrations.mcp._remote import RemoteTool

_log = logging.getLogger("standard_tool")


class _Client(Protocol):
    @property
    def session(self) -> ClientSession: ...


async def tools_from(client: _Client | ClientSession) -> Toolset:
    """Give an MCP server's tools as a Toolset, which calls them through `client`.

    A slip in a schema loosens that place, with a warning in the log. Tools that the server keeps
    from models, or that run only as tasks, are left out.

    Args:
        client: The SDK's `Client` or `ClientSession`, or FastMCP's `Client`. It must stay
            connected for as long as the tools are called.

    Returns:
        The tools of every page of the listing. Each has its icons and `_meta` in
        `tool.meta["mcp"]`.

    Raises:
        TypeError: `client` is no MCP client.
        RuntimeError: The listing repeats a cursor, or has more than 1,000 pages.
    """
    session = getattr(client, "session", client)
    if not isinstance(session, ClientSession):
        raise TypeError(f"tools_from takes a connected MCP client, not a {type(client).__name__}")
    tools = []
    for listed in filter(_is_for_models, await list_all(session)):
        try:
            tools.append(_adopt(client, listed))
        except ValueError as error:
            _log.warning("left out the MCP tool %r: %s", listed.name, error)
    return Toolset(tools)


def _is_for_models(listed: types.Tool) -> bool:
    """MCP Apps mark the tools that only their own interface may call."""
    ui = (listed.meta or {}).get("ui")
    visibility = ui.get("visibility") if isinstance(ui, dict) else None
    return not isinstance(visibility, list | str) or "model" in visibility


def _adopt(client: Any, listed: types.Tool) -> Tool[Any, Any]:
    if listed.execution and listed.execution.task_support == "required":
        raise ValueError("it runs only as a task")
    owner = f"the MCP tool {listed.name!r}"
    wrapped = _is_wrapped(listed)
    output = None
    if listed.output_schema is not None:
        output = despite_slips(listed.output_schema, f"the output schema of {owner}")
        if wrapped:
            output = ImportedSchema(_unwrap(output.to_json_schema()))
    hints = listed.annotations or types.ToolAnnotations()
    extras = _extra_fields(listed)
    tool = standard_tool(
        name=listed.name,
        title=listed.title or hints.title,
        description=listed.description or "",
        input_schema=despite_slips(listed.input_schema, f"the input schema of {owner}"),
        output_schema=output and _RemoteOutput(output),
        annotations=hints.model_dump(by_alias=True, exclude_none=True),
        meta={"mcp": extras} if extras else None,
        execute=RemoteTool(client, asyncio.get_running_loop(), listed, wrapped).call,
    )
    return imported(tool)


def _extra_fields(listed: types.Tool) -> dict[str, Any]:
    """The fields of a listing that only MCP has a place for, to be served again."""
    icons = [icon.model_dump(by_alias=True, exclude_none=True) for icon in listed.icons or ()]
    marks = {key: value for key, value in (listed.meta or {}).items() if key != WRAPPED}
    return {key: value for key, value in (("icons", icons), ("_meta", marks)) if value}


def _is_wrapped(listed: types.Tool) -> bool:
    """Whether the server marks `result` as its wrapping. Unmarked, it may be an author's field."""
    schema = listed.output_schema or {}
    marked = (listed.meta or {}).get(WRAPPED) or schema.get("x-fastmcp-wrap-result")
    properties = schema.get("properties")
    return bool(marked) and isinstance(properties, dict) and properties.keys() == {"result"}


def _unwrap(schema: Schema) -> Schema:
    shared: Schema = {}
    wrapper = embed(localize(schema), "Output", shared)
    return {**as_dict(wrapper["properties"]["result"]), **({"$defs": shared} if shared else {})}


@dataclass(frozen=True)
class _RemoteOutput:
    """A remote output schema. Where a result has non-text content, it describes the `output`."""

    _schema: ImportedSchema

    def validate(self, value: Any) -> Any:
        parts = split(value)
        output = parts[0] if parts else value
        result = self._schema.validate(output)
        return self._without_formats.validate(output) if result.issues else result

    def to_json_schema(self, *, target: Any = "draft-2020-12", mode: str = "output") -> Schema:
        return self._schema.to_json_schema(target=target)

    @cached_property
    def _without_formats(self) -> ImportedSchema:
        """To JSON Schema a format is only a hint, and by now the call has taken effect."""
        schema = transform(
            self.to_json_schema(), lambda node: {k: v for k, v in node.items() if k != "format"}
        )
        return ImportedSchema(schema)
