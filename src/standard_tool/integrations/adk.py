"""Standard tools in Google's Agent Development Kit."""

import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

from standard_tool import approval_question
from standard_tool._extras import needs_extra
from standard_tool.integrations._exporting import DECLINED, Export, Tools, exports

with needs_extra("adk"):
    from google.adk.events import Event
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.tool_context import ToolContext
    from google.adk.workflow import FunctionNode
    from google.genai import types

__all__ = ["export"]

# ADK's own bound for MCP tools. Gemini expands each reference, so larger ones fill its context.
_MAX_OUTPUT_SCHEMA = 16_384


def export(tools: Tools, *, context: Callable[[ToolContext], Any] | None = None) -> list[BaseTool]:
    """Return tools as ADK's own, whose every call goes through the Toolset.

    A call that needs approval requests a confirmation, as `require_confirmation` would.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `ToolContext` to what handlers and
            hooks get. By default they get the `ToolContext` itself.

    Returns:
        Tools for an `LlmAgent`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [_Exported(each) for each in exports(tools, context)]


class _Exported(BaseTool):
    def __init__(self, source: Export) -> None:
        tool = source.tool
        super().__init__(name=tool.name, description=tool.description, title=tool.title)
        self._source = source

    def _get_declaration(self) -> types.FunctionDeclaration:
        tool = self._source.tool
        is_small = len(json.dumps(tool.output_schema)) <= _MAX_OUTPUT_SCHEMA
        return types.FunctionDeclaration(
            name=self.name,
            description=self.description,
            parameters_json_schema=tool.input_schema,
            response_json_schema=tool.output_schema if is_small else None,
        ).model_copy(deep=True)  # ADK's model classes rewrite the schemas in place.

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        answer = tool_context.tool_confirmation
        if answer and not answer.confirmed:
            return {"error": DECLINED}
        call = await self._source.acall(tool_context, args, tool_context.function_call_id)
        if call.id and not answer and (waiting := await call.apending()):
            tool_context.request_confirmation(hint=approval_question(waiting))
            tool_context.actions.skip_summarization = True
            return {"error": "This call is waiting for approval."}
        result = await call.arun(answer is not None, partial(_publish, tool_context))
        if result.is_error:
            return {"error": result.text}
        output = result.for_model
        response = output if isinstance(output, dict) else {"result": output}
        # ADK takes these out of the response, with their key, and sends them beside it.
        parts = [types.Part.from_bytes(data=m.data, mime_type=m.media_type) for m in result.media]
        return {**response, "standard_tool_media": parts} if parts else response


async def _publish(context: ToolContext, report: dict[str, Any]) -> None:
    """Only a node can publish an event. A partial one is neither stored nor shown to the model."""

    async def progress() -> AsyncIterator[Event]:
        yield Event(partial=True, custom_metadata={"progress": report})

    await context.run_node(FunctionNode(func=progress), use_sub_branch=True)
