"""A Toolset behind the SDK's low-level server, with approval by elicitation."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeGuard, cast

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from starlette.applications import Starlette

from standard_tool import Limits, ToolError, ToolResult, Toolset
from standard_tool._mcp_wire import WRAPPED, definitions
from standard_tool._tools import (
    Tools,
    as_toolset,
    data_to_serve,
    describe_tools,
    max_bytes,
    native_of,
)
from standard_tool.integrations._exporting import maybe_await
from standard_tool.integrations._mcp_serving import ask, block_of, split
from standard_tool.integrations.mcp._client import RemoteError, RemoteReply, is_remote

_Choose = Callable[[ServerRequestContext[Any]], Tools | Awaitable[Tools]]

_ENVELOPE_BYTES = 64 * 1024


def server(
    tools: Tools | _Choose,
    *,
    name: str = "standard-tool",
    context: Any = None,
    request_state_security: RequestStateSecurity | None = None,
    **options: Any,
) -> Server[Any]:
    """Make the SDK's low-level server for these tools.

    A call that needs approval is put to the client's user, by elicitation.

    Args:
        tools: A Toolset, a list of tools or one tool. Or a function, sync or async, from each
            request's `ServerRequestContext` to the tools that its sender may list and call.
        name: The name that clients see.
        context: What handlers and hooks get in place of the `ServerRequestContext`. If it is
            callable, it gets that on each call, may be async, and its result is passed instead.
        request_state_security: The SDK's keys that seal a question about approval. Processes that
            serve one address must share them. By default each server makes its own.
        **options: For the SDK's `Server`, such as `version`, `instructions` and `lifespan`.

    Returns:
        A server to run on any of the SDK's transports, or through `streamable_http_app()`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    source = tools if _is_chooser(tools) else as_toolset(cast(Tools, tools))
    served = _ToolServer(source, name, context, options)
    security = request_state_security or RequestStateSecurity.ephemeral()
    served.middleware.append(RequestStateBoundary(security, default_audience=name))
    return served


def _is_chooser(tools: object) -> TypeGuard[_Choose]:
    """Tell it from a tool, and as far as possible from a function that lacks its `@tool`."""
    if not callable(tools) or hasattr(tools, "execute"):
        return False
    try:
        inspect.signature(tools).bind(None)
    except TypeError:
        return False
    return True


def _listing(tools: Tools) -> dict[str, types.Tool]:
    return {each["name"]: types.Tool.model_validate(each) for each in definitions(tools)}


class _ToolServer(Server[Any]):
    def __init__(
        self, tools: Toolset | _Choose, name: str, context: Any, options: dict[str, Any]
    ) -> None:
        super().__init__(name, on_list_tools=self._list, on_call_tool=self._call, **options)
        self._tools, self._context = tools, context
        if isinstance(tools, Toolset):  # The same for every request, so listed only once.
            self._listed = _listing(tools)
            # Without this, the SDK lists every tool on each HTTP call.
            self.get_tool_input_schema = {n: t.input_schema for n, t in self._listed.items()}.get

    def streamable_http_app(self, **options: Any) -> Starlette:
        """As the SDK's, but stateless if it can be, and with the tools' limit on size."""
        size, may_ask = Limits().max_bytes, True
        if isinstance(tools := self._tools, Toolset):
            size = max((max_bytes(tools, name) for name in self._listed), default=0)
            may_ask = any(each.may_need_approval for each in describe_tools(tools))
        defaults: dict[str, Any] = {
            # A client of revision 2025-11-25 can be asked for approval only within a session.
            "stateless_http": not may_ask,
            "json_cancel_on_disconnect": True,
            "max_request_body_size": size + _ENVELOPE_BYTES,
        }
        return super().streamable_http_app(**defaults | options)

    async def _offered(
        self, request: ServerRequestContext[Any], name: str | None = None
    ) -> tuple[Toolset, dict[str, types.Tool]]:
        """A request's tools and their listing. Given a name, that may lack the other tools."""
        if isinstance(self._tools, Toolset):
            return self._tools, self._listed
        tools = as_toolset(await maybe_await(self._tools(request)))
        if name is None:
            return tools, _listing(tools)
        return tools, _listing(tools[name]) if name in tools else {}

    async def _list(
        self, request: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "unknown cursor: the tools are all on one page")
        try:
            _, listing = await self._offered(request)
        except ToolError as error:
            raise MCPError(types.INVALID_REQUEST, str(error)) from error
        return types.ListToolsResult(tools=list(listing.values()))

    async def _call(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        name = params.name
        try:
            tools, listing = await self._offered(request, name)
            context = request if self._context is None else self._context
            if callable(self._context):
                context = await maybe_await(self._context(request))
        except ToolError as error:
            return _error_reply(str(error))
        arguments, id, listed = params.arguments, str(request.request_id), listing.get(name)
        waiting = await tools.apending(name, arguments, context=context, id=id)
        # The SDK has unsealed the state, which proves that we asked about this very call.
        objection = await ask(waiting, request, params) if waiting else None
        if isinstance(objection, types.InputRequiredResult):
            return objection

        approved, report = bool(waiting) and not objection, request.session.report_progress
        result = await tools.acall(
            name, arguments, context, id=id, approved=approved, on_progress=report
        )
        if result.kind == "unknown_tool" and listed is None:
            raise MCPError(types.INVALID_PARAMS, result.text)
        if result.kind == "needs_approval" and objection:
            return _error_reply(objection)
        return _reply_to(result, listed, listed is not None and is_remote(tools[name]))


def _error_reply(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _reply_to(
    result: ToolResult, listed: types.Tool | None, is_remote: bool
) -> types.CallToolResult:
    """Return the result of the tool that was `listed`. A remote tool's reply goes on as it came."""
    if isinstance(remote := native_of(result), RemoteReply):
        reply = types.CallToolResult(content=list(remote.blocks), _meta=remote.meta or None)
        return _structured(reply, remote.output, listed) if remote.is_structured else reply
    if result.is_error:
        failure = result.exception
        if isinstance(failure, RemoteError) and failure.content and result.text == str(failure):
            failed = {"content": failure.content, "isError": True}
            return types.CallToolResult.model_validate(failed)
        return _error_reply(result.text)

    has_schema = listed is not None and listed.output_schema is not None
    # An imported tool's data may hold its media as base64, which a model would get as text.
    data = result.for_model if result.media and not has_schema else data_to_serve(result)
    blocks = [types.TextContent(text=result.text), *map(block_of, result.media)]
    # A hook has answered for the remote tool, or a limit has cut its text.
    if is_remote and (parts := split(result.data)):
        data, blocks = parts if result.for_model is result.data else (parts[0], blocks)
    reply = types.CallToolResult(content=blocks)
    is_prose = isinstance(data, str) and not has_schema
    return reply if is_prose else _structured(reply, data, listed)


def _structured(
    reply: types.CallToolResult, data: Any, listed: types.Tool | None
) -> types.CallToolResult:
    if not isinstance(data, dict) or (listed and listed.meta and WRAPPED in listed.meta):
        data, reply.meta = {"result": data}, {**(reply.meta or {}), WRAPPED: True}
    reply.structured_content = data
    return reply
