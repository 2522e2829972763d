"""Standard tools in a FastMCP server."""

from collections.abc import Callable
from typing import Any

from standard_tool._extras import needs_extra
from standard_tool.integrations._exporting import Export, Tools, exports, fingerprint

with needs_extra("fastmcp"):
    from fastmcp import Context
    from fastmcp.server.dependencies import get_context
    from fastmcp.tools import InputRequiredToolResult, Tool, ToolResult
    from mcp import types
    from pydantic import Field

    from standard_tool.integrations._mcp_serving import ask, block_of, split

__all__ = ["export"]

_WRAPPED = "x-fastmcp-wrap-result"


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
        output = tool.wrapped_output_schema("result") | {_WRAPPED: True}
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
        if waiting := await call.apending():
            objection = await ask(waiting, run.request_context, run, fingerprint(waiting))
            if isinstance(objection, types.InputRequiredResult):
                return InputRequiredToolResult(objection)
            if objection:
                return ToolResult(objection, is_error=True)
        result = await call.arun(
            waiting is not None,
            lambda report: run.report_progress(report["done"], report["total"], report["message"]),
        )
        blocks = [types.TextContent(text=result.text), *map(block_of, result.media)]
        if result.is_error:
            return ToolResult(blocks, is_error=True)
        data = result.data if self.output_schema else result.for_model
        # An imported tool's schema describes its output, and not the content beside that.
        if data != result.for_model and (parts := split(data)):
            data = parts[0]
        if self.output_schema and _WRAPPED in self.output_schema:
            return ToolResult(blocks, {"result": data}, {"fastmcp": {"wrap_result": True}})
        return ToolResult(blocks, data if isinstance(data, dict) else None)
