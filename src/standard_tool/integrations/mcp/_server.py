import inspect
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from starlette.applications import Starlette

from standard_tool._mcp_wire import WRAPPED, definitions
from standard_tool.errors import ToolError
from standard_tool.integrations.mcp._client import is_remote
from standard_tool.integrations.mcp._content import split
from standard_tool.tools import ToolResult, Tools, Toolset, as_toolset, max_bytes

_ENVELOPE_BYTES = 64 * 1024


def server(
    tools: Tools, *, name: str = "standard-tool", meta: Any = None, **options: Any
) -> Server[Any]:
    """The SDK's low-level server for these tools. Its HTTP app keeps no state between requests.

    Handlers get each call's `ServerRequestContext` as their meta, unless `meta` is given. If that
    is callable, it is called with the context, and may be async; its result is passed instead.
    `options`, such as `version`, `instructions` and `lifespan`, go to the SDK's `Server`.
    """
    return _ToolServer(as_toolset(tools), name, meta, options)


class _ToolServer(Server[Any]):
    def __init__(self, tools: Toolset, name: str, meta: Any, options: dict[str, Any]) -> None:
        self._tools = tools
        self._meta = meta
        self._listed = {d["name"]: types.Tool.model_validate(d) for d in definitions(tools)}
        super().__init__(
            name,
            on_list_tools=self._list,
            on_call_tool=self._call,
            # Without it, the SDK lists every tool on each HTTP call.
            get_tool_input_schema={n: tool.input_schema for n, tool in self._listed.items()}.get,
            **options,
        )

    def streamable_http_app(self, **options: Any) -> Starlette:
        """As the SDK's, but stateless, cancelled by a disconnect, and within the tools' limits."""
        largest = max((max_bytes(self._tools, name) for name in self._listed), default=0)
        defaults: dict[str, Any] = {
            "stateless_http": True,
            "json_cancel_on_disconnect": True,
            "max_request_body_size": largest + _ENVELOPE_BYTES,
        }
        return super().streamable_http_app(**defaults | options)

    async def _list(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "unknown cursor: the tools are all on one page")
        return types.ListToolsResult(tools=list(self._listed.values()))

    async def _call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            meta = await self._meta_for(context)
        except ToolError as refusal:
            return _text(str(refusal), is_error=True)
        result = await self._tools.acall(params.name, params.arguments, meta)
        if result._kind == "unknown_tool":
            raise MCPError(types.INVALID_PARAMS, result.text)
        if result.is_error:
            return _text(result.text, is_error=True)
        return self._success(self._listed[params.name], result)

    async def _meta_for(self, context: ServerRequestContext[Any]) -> Any:
        if not callable(self._meta):
            return context if self._meta is None else self._meta
        meta = self._meta(context)
        return await meta if inspect.isawaitable(meta) else meta

    def _success(self, listed: types.Tool, result: ToolResult) -> types.CallToolResult:
        reply, data = _text(result.text), result.data
        if is_remote(self._tools[listed.name]) and (parts := split(data)):
            data, reply.content = parts
        if listed.output_schema is None and isinstance(data, str):
            return reply
        if listed.meta or not isinstance(data, dict):
            data, reply.meta = {"result": data}, {WRAPPED: True}
        reply.structured_content = data
        return reply


def _text(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
