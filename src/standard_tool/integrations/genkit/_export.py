"""Standard tools in Genkit."""

from collections.abc import Callable, Iterable
from typing import Any

from genkit import Interrupt, Part, Tool, ToolRunContext, response, tool as genkit_tool

from standard_tool import StandardToolV0
from standard_tool._attachments import data_url
from standard_tool._tools import adispatch, apending_call, for_model
from standard_tool.integrations._exporting import DECLINED, Export, exports

# A restart is a yes, unless its metadata says no under one of these keys.
_APPROVAL_KEYS = ("tool_approved", "toolApproved", "approved")


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    context: Callable[[ToolRunContext], Any] | None = None,
) -> list[Tool]:
    """Return tools as Genkit's own, whose every call goes through the Toolset.

    A call that needs approval raises `Interrupt`, and runs once it is restarted.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `ToolRunContext` to what handlers and
            hooks get. By default they get the `ToolRunContext` itself.

    Returns:
        Tools for `generate`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [_export(each) for each in exports(tools, context)]


def _export(source: Export) -> Tool:
    async def call(arguments: Any, run: ToolRunContext) -> Any:
        metadata = run.resumed_metadata or {}
        approved = run.is_resumed() and all(metadata.get(key, True) for key in _APPROVAL_KEYS)
        # Genkit does not tell a tool its call's id.
        request = await source.arequest(run, arguments, None, approved)
        if not run.is_resumed() and (waiting := await apending_call(source.toolset, request)):
            raise Interrupt({"name": waiting.name, "arguments": waiting.arguments})
        result = await adispatch(source.toolset, request)
        # Genkit has no error result, and any exception ends the run.
        if result.is_error:
            return DECLINED if run.is_resumed() and result.kind == "needs_approval" else result.text
        parts = [Part.from_media(data_url(media), media.media_type) for media in result.media]
        return response(for_model(result), parts=parts) if parts else for_model(result)

    tool = source.tool
    return genkit_tool(
        call, name=tool.name, description=tool.description, input_schema=tool.parameters()
    )
