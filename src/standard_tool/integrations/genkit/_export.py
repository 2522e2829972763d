"""Standard tools in Genkit."""

from collections.abc import Callable
from typing import Any

from genkit import Interrupt, Part, Tool, ToolRunContext, response, tool as genkit_tool

from standard_tool.integrations._exporting import DECLINED, Export, Tools, exports

# A restart is a yes, unless its metadata says no under one of these keys.
_APPROVAL_KEYS = ("tool_approved", "toolApproved", "approved")


def export(
    tools: Tools,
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
    async def invoke(arguments: Any, run: ToolRunContext) -> Any:
        if not all((run.resumed_metadata or {}).get(key, True) for key in _APPROVAL_KEYS):
            return DECLINED
        call = await source.acall(run, arguments)  # Genkit does not tell a tool its call's id.
        if not run.is_resumed() and (waiting := await call.apending()):
            raise Interrupt({"name": waiting.name, "arguments": waiting.arguments})
        result = await call.arun(run.is_resumed())
        # Genkit has no error result, and any exception ends the run.
        if result.is_error:
            return result.text
        parts = [Part.from_media(media.data_url, media.media_type) for media in result.media]
        return response(result.for_model, parts=parts) if parts else result.for_model

    tool = source.tool
    action = genkit_tool(
        invoke, name=tool.name, description=tool.description, input_schema=tool.input_schema
    ).action()
    # `genkit.tool` takes an output schema only from a return annotation.
    action.metadata["originalOutputSchema"] = tool.output_schema
    return Tool(action, original_output_schema=tool.output_schema)
