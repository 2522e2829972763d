"""Another server's tools as a Toolset: listing them, calling them and reading the replies."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from jsonschema import SchemaError
from jsonschema.validators import validator_for
from mcp import ClientSession, InputRequiredRoundsExceededError, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError
from pydantic import TypeAdapter, ValidationError

from standard_tool import (
    Issue,
    StandardToolValidationError,
    Tool,
    ToolError,
    Toolset,
    current_call,
    standard_tool,
)
from standard_tool._jsonschema import Schema, as_dict, embed, localize, transform
from standard_tool._mcp_wire import WRAPPED
from standard_tool._tools import STILL_RUNNING, Presented, TimedOut, imported
from standard_tool.integrations._importing import present
from standard_tool.integrations._lenient import (
    ImportedSchema,
    compile_leniently,
    drop_invalid_keywords,
)
from standard_tool.integrations._mcp_serving import split
from standard_tool.integrations.mcp import _content

_log = logging.getLogger("standard_tool")

_MAX_PAGES = 1000

_REPLY: TypeAdapter[types.CallToolResult | types.InputRequiredResult] = TypeAdapter(
    types.CallToolResult | types.InputRequiredResult
)
# The SDK's client has no exception class for these.
_REFUSED_RESULT = re.compile("Invalid structured content|did not return structured content")
# The keys of a reply's `_meta` that are true of one connection only, and so are not passed on.
_CONNECTION_META = re.compile(rf"{WRAPPED}|fastmcp|io\.modelcontextprotocol/.*")
_FASTMCP_WRAPPED = {"wrap_result": True}


class _Client(Protocol):
    @property
    def session(self) -> ClientSession: ...


async def tools_from(client: _Client | ClientSession) -> Toolset:
    """Return an MCP server's tools as a Toolset, which calls them through `client`.

    An invalid keyword in a schema is ignored, with a warning in the log. Tools that the server
    keeps from models, or that run only as tasks, are left out.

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
    for listed in filter(_is_for_models, await _list_all(session)):
        try:
            tools.append(_import_tool(client, listed))
        except ValueError as error:
            _log.warning("left out the MCP tool %r: %s", listed.name, error)
    return Toolset(tools)


def _is_for_models(listed: types.Tool) -> bool:
    """MCP Apps mark the tools that only their own interface may call."""
    ui = (listed.meta or {}).get("ui")
    visibility = ui.get("visibility") if isinstance(ui, dict) else None
    return not isinstance(visibility, list | str) or "model" in visibility


def _import_tool(client: Any, listed: types.Tool) -> Tool[Any, Any]:
    if listed.execution and listed.execution.task_support == "required":
        raise ValueError("it runs only as a task")
    owner = f"the MCP tool {listed.name!r}"
    wrapped = _is_wrapped(listed)
    output = None
    if listed.output_schema is not None:
        output = compile_leniently(listed.output_schema, f"the output schema of {owner}")
        if wrapped:
            output = ImportedSchema(_unwrap(output.to_json_schema()))
    hints = listed.annotations or types.ToolAnnotations()
    # These have a place only in MCP, and are kept for when the tool is served again.
    icons = [icon.model_dump(by_alias=True, exclude_none=True) for icon in listed.icons or ()]
    marks = {key: value for key, value in (listed.meta or {}).items() if key != WRAPPED}
    extras = {key: value for key, value in (("icons", icons), ("_meta", marks)) if value}
    tool = standard_tool(
        name=listed.name,
        title=listed.title or hints.title,
        description=listed.description or "",
        input_schema=compile_leniently(listed.input_schema, f"the input schema of {owner}"),
        output_schema=output and _RemoteOutput(output),
        annotations=hints.model_dump(by_alias=True, exclude_none=True),
        meta={"mcp": extras} if extras else None,
        execute=RemoteTool(client, asyncio.get_running_loop(), listed, wrapped).call,
    )
    return imported(tool)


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


async def _list_all(session: ClientSession) -> list[types.Tool]:
    # By name, since a listing that changes between pages can show a tool twice.
    tools: dict[str, types.Tool] = {}
    cursor: str | None = None
    seen = set()
    for _ in range(_MAX_PAGES):
        # An empty cursor is valid, but some servers end with one. Asked for that page, they fail
        # or start again.
        try:
            page = await _page(session, types.PaginatedRequestParams(cursor=cursor))
        except MCPError as error:
            if cursor != "" or isinstance(error, ConnectionClosedError | RequestTimeoutError):
                raise
            return list(tools.values())
        tools.update((tool.name, tool) for tool in page.tools)
        if page.next_cursor is None or (cursor == "" and page.next_cursor in seen):
            return list(tools.values())
        cursor = page.next_cursor
        if cursor in seen:
            raise RuntimeError(f"the server's list of tools never ends: it repeats {cursor=}")
        seen.add(cursor)
    raise RuntimeError(f"the server's list of tools never ends: the limit is {_MAX_PAGES:,} pages")


async def _page(
    session: ClientSession, params: types.PaginatedRequestParams
) -> types.ListToolsResult:
    """Read one page. The SDK refuses all of it for one bad schema root, so retry with repairs."""
    try:
        return await session.list_tools(params=params)
    except ValidationError:
        # Only middleware sees a page before that check, and no public name adds any to a session.
        layers = getattr(session, "_layers", None)
        if not isinstance(layers, list):
            raise
    layer = _repair_roots, session
    layers.insert(0, layer)
    try:
        return await session.list_tools(params=params)
    finally:
        layers.remove(layer)


async def _repair_roots(message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> Any:
    page = await send(message)
    if message.method != "tools/list" or not isinstance(page.get("tools"), list):
        return page
    return page | {"tools": [_with_valid_roots(t) for t in page["tools"] if isinstance(t, dict)]}


def _with_valid_roots(tool: dict[str, Any]) -> dict[str, Any]:
    tool, owner = dict(tool), f"the MCP tool {tool.get('name')!r}"
    if tool.get("outputSchema") is not None and not _has_valid_root(tool["outputSchema"]):
        _log.warning("the output schema of %s is ignored: MCP does not allow its root", owner)
        del tool["outputSchema"]
    if not _has_valid_root(schema := tool.get("inputSchema")):
        _log.warning("the input schema of %s is repaired: MCP does not allow its root", owner)
        schema = {**(schema if isinstance(schema, dict) else {}), "type": "object"}
        repaired = compile_leniently(schema, f"the input schema of {owner}")
        tool["inputSchema"] = repaired.to_json_schema()
    return tool


def _has_valid_root(schema: Any) -> bool:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return False
    properties, required = schema.get("properties", {}), schema.get("required", [])
    return (
        isinstance(properties, dict)
        and all(isinstance(part, dict | bool) for part in properties.values())
        and isinstance(required, list)
        and all(isinstance(key, str) for key in required)
    )


@dataclass(frozen=True)
class RemoteReply:
    """What a server needs to pass a remote tool's reply on as it came."""

    output: Any
    is_structured: bool
    blocks: _content.Blocks
    meta: dict[str, Any]


class RemoteError(ToolError):
    content: list[dict[str, Any]]


@dataclass(frozen=True)
class RemoteTool:
    client: Any
    loop: asyncio.AbstractEventLoop
    listed: types.Tool
    wrapped: bool

    async def call(self, arguments: dict[str, Any], context: object) -> Presented:
        if asyncio.get_running_loop() is self.loop:
            reply = await self._send(arguments)
        elif self.loop.is_running():
            # `Toolset.call` in a worker thread has its own loop, where the client cannot run.
            handed = asyncio.run_coroutine_threadsafe(self._send(arguments), self.loop)
            reply = await asyncio.wrap_future(handed)
        else:
            raise RuntimeError("the MCP client is closed; call its tools inside its `async with`")
        if reply.is_error:
            raise self._failure(reply)
        return self._present(reply)

    async def _send(self, arguments: dict[str, Any]) -> types.CallToolResult:
        name, client, on_progress = self.listed.name, self.client, _progress_callback()
        reply: types.CallToolResult
        try:
            if isinstance(client, ClientSession) or not self._client_can_check_results:
                reply = await self._send_unchecked(arguments, on_progress)
            elif hasattr(client, "call_tool_mcp"):
                # FastMCP's `call_tool` raises on an error, and returns a result of its own kind.
                reply = await client.call_tool_mcp(name, arguments, progress_handler=on_progress)
            else:
                reply = await client.call_tool(name, arguments, progress_callback=on_progress)
        except MCPError as error:
            raise _protocol_error(name, error) from error
        except InputRequiredRoundsExceededError as error:
            raise ToolError(f"tool {name!r} kept asking for more input") from error
        except RuntimeError as error:
            if not _REFUSED_RESULT.search(str(error)):
                raise
            issue = Issue("the server's result does not fit its own output schema")
            raise StandardToolValidationError("output", (issue,)) from error
        return reply

    @cached_property
    def _client_can_check_results(self) -> bool:
        """The SDK's client raises on a faulty output schema, but only once the tool has run."""
        if (schema := self.listed.output_schema) is None:
            return True
        if drop_invalid_keywords(schema)[1]:
            return False
        try:
            validator_for(schema).check_schema(schema)
        except SchemaError:
            return False
        return True

    async def _send_unchecked(
        self, arguments: dict[str, Any], on_progress: Any
    ) -> types.CallToolResult:
        session: ClientSession = getattr(self.client, "session", self.client)
        params = types.CallToolRequestParams(name=self.listed.name, arguments=arguments)
        request = types.CallToolRequest(params=params)
        reply = await session.send_request(request, _REPLY, progress_callback=on_progress)
        if isinstance(reply, types.CallToolResult):
            return reply
        cause = "it is a bare ClientSession, not a Client"
        if session is not self.client:
            cause = "the tool's output schema is faulty"
        raise ToolError(
            f"tool {self.listed.name!r} requires more input from the user, "
            f"which this connection cannot ask for: {cause}"
        )

    def _failure(self, reply: types.CallToolResult) -> RemoteError:
        data = reply.structured_content
        detail = "the server gave no reason" if data is None else json.dumps(data)
        shown = _content.meant_for_model(reply.content)
        parts = (getattr(block, "resource", block) for block in shown)
        text = "\n".join(part.text for part in parts if hasattr(part, "text"))
        failure = RemoteError(text or f"tool {self.listed.name!r} failed: {detail}")
        failure.content = _content.as_data(reply.content)
        return failure

    def _present(self, reply: types.CallToolResult) -> Presented:
        output = structured = reply.structured_content
        blocks, meta = reply.content, reply.meta or {}
        # A tool with no output schema says in each result whether that one is wrapped.
        is_wrapped = self.wrapped or meta.get(WRAPPED) or meta.get("fastmcp") == _FASTMCP_WRAPPED
        shown = _content.meant_for_model(blocks)
        is_structured = structured is not None or self.listed.output_schema is not None
        if is_structured:
            if is_wrapped and isinstance(output, dict):
                output = output.get("result", output)
            others = (block for block in shown if not _content.repeats(block, structured))
            parts = [output, *map(_content.as_part, others)]
        else:
            output, parts = _content.text_of(blocks), list(map(_content.as_part, shown))
        meta = {key: value for key, value in meta.items() if not _CONNECTION_META.fullmatch(key)}
        data = _content.join(output, blocks)
        withholds = (data is not output or not is_structured) and len(shown) < len(blocks)
        native = RemoteReply(output, is_structured, blocks, meta)
        return present(data, parts, native, withholds=withholds)


def _progress_callback() -> Callable[..., Awaitable[None]] | None:
    """None if nobody listens, so that FastMCP's client keeps its own `progress_handler`."""
    call = current_call()
    if call is None or (report := call._run.report) is None:
        return None

    async def pass_on(progress: float, total: float | None, message: str | None) -> None:
        report(progress, total, message)

    return pass_on


def _protocol_error(name: str, error: MCPError) -> Exception:
    if error.code == types.REQUEST_TIMEOUT:
        return TimedOut(f"tool {name!r} did not answer in time")
    if isinstance(error, ConnectionClosedError):
        return ToolError(f"{error.message}. {STILL_RUNNING}")
    lines = [error.message]
    if error.code == types.URL_ELICITATION_REQUIRED and isinstance(error.data, dict):
        for page in error.data.get("elicitations", ()):
            lines.append(f"Ask the user to open {page.get('url')}: {page.get('message')}")
    return ToolError("\n".join(lines))


def is_remote(tool: object) -> bool:
    function = tool._handler.function if isinstance(tool, Tool) else None
    return isinstance(getattr(function, "__self__", None), RemoteTool)
