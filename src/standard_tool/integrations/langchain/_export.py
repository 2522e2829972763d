"""Standard tools in LangChain."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, ToolException
from pydantic import Field

from standard_tool import Media, StandardToolV0, ToolCall, ToolResult
from standard_tool._attachments import COMMON_IMAGES, file_name, to_base64
from standard_tool._tools import (
    Request,
    adispatch,
    apending_call,
    dispatch,
    pending_call,
)
from standard_tool.integrations._exporting import DECLINED, Claims, exports
from standard_tool.media import unsent_note

_Content = str | list[dict[str, Any]]

_ASK_AGAIN = (
    "This call needs approval, and only one call of a reply can ask for that, so it did not run. "
    "Make it again."
)
_paused_tasks = Claims()


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    context: Callable[[RunnableConfig], Any] | None = None,
) -> list[BaseTool]:
    """Return tools as LangChain's own, whose every call goes through the Toolset.

    A call that needs approval interrupts its graph, as `HumanInTheLoopMiddleware` would.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `RunnableConfig` to what handlers and
            hooks get. By default they get the `RunnableConfig` itself.

    Returns:
        Tools for `create_agent`, a `ToolNode` or `bind_tools`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [
        _Exported(
            name=each.tool.name,
            description=each.tool.description,
            args_schema=each.tool.parameters(),
            metadata=each.tool.annotations or None,
            handle_tool_error=True,
            source=each,
        )
        for each in exports(tools, context)
    ]


class _Exported(BaseTool):
    source: Any = Field(exclude=True, repr=False)

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
        # As keywords, arguments named `config` or `run_manager` would be taken for LangChain's own.
        return (tool_input, tool_call_id), {}

    def _run(self, arguments: Any, call_id: str | None) -> _Content:
        toolset = self.source.toolset
        request = self.source.request(ensure_config(), arguments, call_id)
        request, denial = _review(request, pending_call(toolset, request))
        return _content(dispatch(toolset, request), denial)

    async def _arun(self, arguments: Any, call_id: str | None) -> _Content:
        toolset = self.source.toolset
        request = await self.source.arequest(ensure_config(), arguments, call_id)
        request, denial = _review(request, await apending_call(toolset, request))
        return _content(await adispatch(toolset, request), denial)


def _review(request: Request, waiting: ToolCall | None) -> tuple[Request, str | None]:
    """Ask for approval if needed. Return the request to make, and a message if it is denied."""
    if waiting is None:
        return request, None
    if not _may_pause(waiting):
        return request, _ASK_AGAIN
    question = {
        "action_requests": [{"name": waiting.name, "args": waiting.arguments}],
        "review_configs": [
            {"action_name": waiting.name, "allowed_decisions": ["approve", "reject"]}
        ],
    }
    try:
        from langgraph.types import interrupt

        answer = interrupt(question)
    except (ImportError, KeyError):  # Outside a graph, nothing can pause.
        return request, None
    match answer:
        case True | {"type": "approve"} | {"decisions": [{"type": "approve"}]}:
            return replace(request, approved=True), None
        case {"message": str(reason)} | {"decisions": [{"message": str(reason)}]}:
            return request, f"{DECLINED} Their reason: {reason}"
    return request, DECLINED


def _may_pause(call: ToolCall) -> bool:
    """Let only one call pause each task of a graph.

    A plain `ToolNode` runs all of a reply's calls in one task, which LangGraph runs anew for each
    answer. A second pause would repeat the call that was approved first, or take its answer.
    """
    task = ensure_config().get("metadata", {}).get("langgraph_checkpoint_ns")
    identity = hash((call.id, call.name, json.dumps(call.arguments, sort_keys=True)))
    return not task or _paused_tasks.claim(task, identity)


def _content(result: ToolResult, denial: str | None) -> _Content:
    if result.is_error:
        raise ToolException(denial if denial and result.kind == "needs_approval" else result.text)
    # Not the data: LangChain takes some lists for content blocks.
    if not result.media:
        return result.text
    return [{"type": "text", "text": result.text}, *map(_block, result.media)]


def _block(media: Media) -> dict[str, Any]:
    if media.media_type.startswith(("audio/", "video/")):
        # One such block would make LangChain send the whole list as text.
        return {"type": "text", "text": unsent_note(media, "LangChain takes only images and files")}
    block = {"base64": to_base64(media), "mime_type": media.media_type}
    if media.media_type in COMMON_IMAGES:
        return {"type": "image", **block}
    return {"type": "file", **block, "extras": {"filename": file_name(media)}}
