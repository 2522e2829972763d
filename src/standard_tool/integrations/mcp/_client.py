import asyncio
import json
import logging
from dataclasses import dataclass
from typing import Any, Protocol

from mcp import ClientSession, MCPError, types

from standard_tool._jsonschema import Schema, as_dict, embed, localize
from standard_tool._mcp_wire import WRAPPED
from standard_tool.errors import ToolError
from standard_tool.integrations.mcp._content import as_data, join, split
from standard_tool.spec import StandardSchemaV1
from standard_tool.tools import Tool, Toolset, as_output_schema, standard_tool

_log = logging.getLogger("standard_tool")


class _Client(Protocol):
    @property
    def session(self) -> ClientSession: ...


async def tools_from(client: _Client | ClientSession) -> Toolset:
    """A server's tools, which call it through `client` for as long as that stays connected.

    `client` is the SDK's `Client` or `ClientSession`, or FastMCP's `Client`. A tool whose name or
    schemas cannot be used is left out, with a warning in the log.
    """
    session = getattr(client, "session", client)
    if not isinstance(session, ClientSession):
        raise TypeError(f"tools_from takes a connected MCP client, not a {type(client).__name__}")
    tools = []
    for listed in await _list_all(session):
        try:
            tools.append(_adopt(client, listed))
        except ValueError as error:
            _log.warning("left out the MCP tool %r: %s", listed.name, error)
    return Toolset(tools)


def is_remote(tool: object) -> bool:
    return isinstance(getattr(getattr(tool, "_handler", None), "__self__", None), _Remote)


async def _list_all(session: ClientSession) -> list[types.Tool]:
    # By name, since a listing that changes between pages can show a tool twice.
    tools: dict[str, types.Tool] = {}
    cursor: str | None = None
    seen = set()
    while True:
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        tools.update((tool.name, tool) for tool in page.tools)
        cursor = page.next_cursor
        if cursor is None:  # An empty string is a cursor like any other.
            return list(tools.values())
        if cursor in seen:
            raise RuntimeError(f"the server's list of tools never ends: it repeats {cursor=}")
        seen.add(cursor)


def _adopt(client: Any, listed: types.Tool) -> Tool[Any, Any]:
    wrapped = _is_wrapped(listed)
    output = None if listed.output_schema is None else as_output_schema(listed.output_schema)
    if output and wrapped:
        output = as_output_schema(_unwrap(output.to_json_schema(target="draft-2020-12")))
    hints = listed.annotations or types.ToolAnnotations()
    return standard_tool(
        name=listed.name,
        title=listed.title or hints.title,
        description=listed.description or "",
        input_schema=listed.input_schema,
        output_schema=output and _Output(output),
        annotations=hints.model_dump(by_alias=True, exclude_none=True),
        execute=_Remote(client, asyncio.get_running_loop(), listed, wrapped).call,
    )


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
class _Output:
    """A remote output schema. Where a result has non-text content, it describes the `output`."""

    _schema: StandardSchemaV1

    def validate(self, value: Any) -> Any:
        parts = split(value)
        return self._schema.validate(parts[0] if parts else value)

    def to_json_schema(self, *, target: Any = "draft-2020-12", mode: str = "output") -> Schema:
        return self._schema.to_json_schema(target=target)


class _RemoteError(ToolError):
    content: list[dict[str, Any]]


@dataclass(frozen=True)
class _Remote:
    client: Any
    loop: asyncio.AbstractEventLoop
    listed: types.Tool
    wrapped: bool

    async def call(self, arguments: dict[str, Any], meta: object) -> Any:
        try:
            reply = await self._send(arguments)
        except MCPError as error:
            raise ToolError(error.message) from error
        text = "\n".join(block.text for block in reply.content if block.type == "text")
        data = reply.structured_content
        if reply.is_error:
            detail = "the server gave no reason" if data is None else json.dumps(data)
            failure = _RemoteError(text or f"tool {self.listed.name!r} failed: {detail}")
            failure.content = as_data(reply.content)
            raise failure
        if data is None and self.listed.output_schema is None:
            data = text
        elif isinstance(data, dict) and "result" in data and (self.wrapped or _marked(reply)):
            data = data["result"]
        return join(data, reply.content)

    async def _send(self, arguments: dict[str, Any]) -> types.CallToolResult:
        # FastMCP's `call_tool` raises on an error, and gives a result of its own kind.
        send = getattr(self.client, "call_tool_mcp", self.client.call_tool)
        if asyncio.get_running_loop() is self.loop:
            sending = send(self.listed.name, arguments)
        elif self.loop.is_running():
            # `Toolset.call` in a worker thread has its own loop, where the client cannot run.
            handed = asyncio.run_coroutine_threadsafe(send(self.listed.name, arguments), self.loop)
            sending = asyncio.wrap_future(handed)
        else:
            raise RuntimeError("the MCP client is closed; call its tools inside its `async with`")
        reply: types.CallToolResult = await sending
        return reply


def _marked(reply: types.CallToolResult) -> bool:
    """A tool with no output schema says in each result whether that one is wrapped."""
    marks = reply.meta or {}
    return bool(marks.get(WRAPPED)) or marks.get("fastmcp") == {"wrap_result": True}
