"""Standard tools in a FastMCP server."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from fastmcp import Context
from fastmcp.server.dependencies import get_context
from fastmcp.tools import InputRequiredToolResult, Tool, ToolResult
from mcp import MCPError, types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import Field

from standard_tool import Media, ToolCall, approval_question
from standard_tool.integrations._exporting import (
    DECLINED,
    Claims,
    Export,
    Tools,
    exports,
    fingerprint,
    output_of,
    to_base64,
)

_CANNOT_ASK = "This call needs approval, which this client cannot ask for, so it did not run."
_KEY = "approval"
_WRAPPED = "x-fastmcp-wrap-result"
# Accepting is the yes, so there is nothing to fill in.
_NO_FIELDS = {"type": "object", "properties": {}}
# A sealed question stays valid for minutes, in which a retried request must not run a call again.
_answered = Claims()


def export(tools: Tools, *, context: Callable[[Context], Any] | None = None) -> list[Tool]:
    """Return tools as FastMCP's own, whose every call goes through the Toolset.

    A call that needs approval is put to the client's user, by elicitation.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `Context` to what handlers and
            hooks get. By default they get the `Context` itself.

    Returns:
        Tools for `FastMCP(tools=...)` or `add_tool`, behind the server's auth and middleware.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [_export(each) for each in exports(tools, context)]


def _export(source: Export) -> Tool:
    tool, output = source.tool, source.tool.output_schema
    if output is not None and output.get("type") != "object":
        shared = {"$defs": output.pop("$defs")} if "$defs" in output else {}
        wrapper = {"type": "object", "properties": {"result": output}, "required": ["result"]}
        output = {**wrapper, **shared, _WRAPPED: True}
    return _Exported(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        parameters=tool.input_schema,
        output_schema=output,
        annotations=types.ToolAnnotations(**tool.annotations) if tool.annotations else None,
        source=source,
    )


class _Exported(Tool):
    source: Any = Field(exclude=True, repr=False)

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        run = get_context()
        call = await self.source.acall(run, arguments, run.request_context and run.request_id)
        if (waiting := await call.apending()) and (reply := await _ask(run, waiting)):
            return reply
        result = await call.arun(
            waiting is not None,
            lambda report: run.report_progress(report["done"], report["total"], report["message"]),
        )
        blocks = [types.TextContent(text=result.text), *map(_block, result.media)]
        if result.is_error:
            return ToolResult(blocks, is_error=True)
        if self.output_schema and _WRAPPED in self.output_schema:
            return ToolResult(blocks, {"result": result.data}, {"fastmcp": {"wrap_result": True}})
        data = result.data if self.output_schema else output_of(result)
        return ToolResult(blocks, data if isinstance(data, dict) else None)


async def _ask(run: Context, waiting: ToolCall) -> ToolResult | None:
    """Return None for a yes. Otherwise a refusal, or a question that the client must answer."""
    request = run.request_context
    client = request and run.session.client_capabilities
    modes = client.elicitation if client else None
    # A client that names no mode takes forms.
    if request is None or modes is None or (modes.url is not None and modes.form is None):
        return ToolResult(_CANNOT_ASK, is_error=True)

    answer: object
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # FastMCP seals the state, so it proves which call we asked about.
        state, answer = run.request_state or "", (run.input_responses or {}).get(_KEY)
        name = fingerprint(waiting)
        if not (answer and state.startswith(name) and _answered.claim(state, object())):
            form = types.ElicitRequestFormParams(
                message=approval_question(waiting), requested_schema=_NO_FIELDS
            )
            asking = types.InputRequiredResult(
                input_requests={_KEY: types.ElicitRequest(params=form)},
                request_state=name + uuid4().hex,
            )
            return InputRequiredToolResult(asking)
    else:
        try:
            answer = await run.session.elicit_form(
                approval_question(waiting), _NO_FIELDS, run.request_id
            )
        except MCPError:
            return ToolResult(_CANNOT_ASK, is_error=True)
    is_yes = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    return None if is_yes else ToolResult(DECLINED, is_error=True)


def _block(media: Media) -> types.ContentBlock:
    data, media_type = to_base64(media), media.media_type
    if media_type.startswith("image/"):
        return types.ImageContent(data=data, mime_type=media_type)
    if media_type.startswith("audio/"):
        return types.AudioContent(data=data, mime_type=media_type)
    uri = f"attachment:///{quote(media.name or '', safe='')}"
    resource = types.BlobResourceContents(uri=uri, blob=data, mime_type=media_type)
    return types.EmbeddedResource(resource=resource)
