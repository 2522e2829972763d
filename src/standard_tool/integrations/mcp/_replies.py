"""A `ToolResult` as the reply to `tools/call`."""

from typing import Any

from mcp import types

from standard_tool import ToolResult
from standard_tool._mcp_wire import WRAPPED
from standard_tool._tools import data_to_serve, for_model, native_of
from standard_tool.integrations.mcp._content import block_of, split
from standard_tool.integrations.mcp._remote import RemoteError, RemoteReply


def error_reply(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def reply_to(
    result: ToolResult, listed: types.Tool | None, is_remote: bool
) -> types.CallToolResult:
    """Give the result of the tool that was `listed`. A remote tool's reply goes on as it came."""
    if isinstance(remote := native_of(result), RemoteReply):
        reply = types.CallToolResult(content=list(remote.blocks), _meta=remote.meta or None)
        return _structured(reply, remote.output, listed) if remote.is_structured else reply
    if result.is_error:
        failure = result.exception
        if isinstance(failure, RemoteError) and failure.content and result.text == str(failure):
            return types.CallToolResult.model_validate(
                {"content": failure.content, "isError": True}
            )
        return error_reply(result.text)

    has_schema = listed is not None and listed.output_schema is not None
    # An imported tool's data may hold its media as base64, which a model would get as text.
    data = for_model(result) if result.media and not has_schema else data_to_serve(result)
    blocks = [types.TextContent(text=result.text), *map(block_of, result.media)]
    # A hook has answered for the remote tool, or a limit has cut its text.
    if is_remote and (parts := split(result.data)):
        data, blocks = parts if for_model(result) is result.data else (parts[0], blocks)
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
