"""Standard tools in the OpenAI Agents SDK."""

import json
from collections.abc import Callable
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool import ValidToolOutputPydanticModels
from agents.tool_context import ToolContext

from standard_tool import Media
from standard_tool.integrations._exporting import Export, Tools, exports, unsent


def export(
    tools: Tools,
    *,
    context: Callable[[ToolContext[Any]], Any] | None = None,
) -> list[Tool]:
    """Return tools as `FunctionTool`s, whose every call goes through the Toolset.

    A call that needs approval stops the run, and is among its result's `interruptions`.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `ToolContext` to what handlers and
            hooks get. By default they get the `ToolContext` itself.

    Returns:
        Tools for an `Agent`. They are not strict, so maps and optional keys work.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [_export(each) for each in exports(tools, context)]


def _export(source: Export) -> FunctionTool:
    tool = source.tool

    async def needs_approval(run: RunContextWrapper[Any], sent: Any, call_id: str) -> bool:
        text = json.dumps(sent)
        run = ToolContext.from_agent_context(run, call_id, tool_name=tool.name, tool_arguments=text)
        call = await source.acall(run, text, call_id)
        return await call.apending() is not None

    async def invoke(run: ToolContext[Any], arguments: str) -> Any:
        call = await source.acall(run, arguments, run.tool_call_id)
        result = await call.arun(tool.may_need_approval and _is_approved(run))
        if not result.media:
            return result.text
        return [ToolOutputText(text=result.text), *(_part(media, run) for media in result.media)]

    # No `output_json_schema`: with one, an error's text or an image would end the run.
    return FunctionTool(
        tool.name,
        tool.description,
        tool.input_schema,
        invoke,
        # The SDK's strict transform refuses maps and makes every optional key required.
        strict_json_schema=False,
        needs_approval=needs_approval if tool.may_need_approval else False,
    )


def _is_approved(run: ToolContext[Any]) -> bool:
    """Read the run's own record of this call. That the SDK invokes us does not prove a yes."""
    if not isinstance(run.agent, Agent) or run.tool_call is None:
        return False
    status = run.get_approval_status(
        run.tool_name,
        run.tool_call_id,
        tool_namespace=run.tool_namespace,
        current_invocation=ToolApprovalItem(agent=run.agent, raw_item=run.tool_call),
    )
    return status is True


def _part(media: Media, run: ToolContext[Any]) -> ValidToolOutputPydanticModels:
    if isinstance(_model_of(run), OpenAIChatCompletionsModel):
        return ToolOutputText(text=unsent(media, "Chat Completions takes only text here"))
    if media.kind in ("audio", "video"):
        return ToolOutputText(text=unsent(media, "OpenAI Agents takes only images and files"))
    if media.kind == "image":
        return ToolOutputImage(image_url=media.data_url)
    return ToolOutputFileContent(file_data=media.data_url, filename=media.file_name)


def _model_of(run: ToolContext[Any]) -> object:
    """The model that will read the result. The run's own choice comes before its agent's."""
    config = run.run_config
    model = (config and config.model) or getattr(run.agent, "model", None)
    if config and isinstance(model, str | None):
        return config.model_provider.get_model(model)
    return model
