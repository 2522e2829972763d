"""Standard tools in Strands Agents."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import Any
from uuid import uuid4

from standard_tool import Media
from standard_tool._extras import needs_extra
from standard_tool.integrations._exporting import DECLINED, Export, Tools, exports, is_yes, unsent

with needs_extra("strands"):
    from strands import ToolContext
    from strands.types.tools import AgentTool, ToolSpec, ToolUse

__all__ = ["export"]

_DOCUMENTS = {
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "text/csv": "csv",
    "text/html": "html",
    "text/markdown": "md",
}
_ANY_TYPE = ("string", "number", "boolean", "object", "array", "null")


def export(tools: Tools, *, context: Callable[[ToolContext], Any] | None = None) -> list[AgentTool]:
    """Return tools as Strands' own, whose every call goes through the Toolset.

    A call that needs approval interrupts the run, and runs if the response is True or "yes".

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `ToolContext` to what handlers and
            hooks get. By default they get the `ToolContext` itself.

    Returns:
        Tools for an `Agent`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    return [_Exported(each) for each in exports(tools, context)]


class _Exported(AgentTool):
    def __init__(self, source: Export) -> None:
        super().__init__()
        self._source = source
        tool = source.tool
        self._spec: ToolSpec = {
            "name": tool.name,
            "description": tool.description or tool.name,  # Bedrock refuses an empty one.
            "inputSchema": {"json": _with_types(tool.input_schema)},
        }
        if tool.output_schema is not None:
            self._spec["outputSchema"] = {"json": tool.output_schema}
        if tool.annotations:
            self._spec["annotations"] = tool.annotations

    @property
    def tool_name(self) -> str:
        return self._spec["name"]

    @property
    def tool_spec(self) -> ToolSpec:
        return self._spec

    @property
    def tool_type(self) -> str:
        return "python"

    async def stream(
        self, tool_use: ToolUse, invocation_state: dict[str, Any], **kwargs: Any
    ) -> AsyncGenerator[Any, None]:
        """Yield each report of progress, and last the result."""
        agent: Any = invocation_state.get("agent")
        call_id = tool_use["toolUseId"]
        run = ToolContext(tool_use, agent, invocation_state)
        run.cancel_signal = getattr(agent, "cancel_signal", run.cancel_signal)
        call = await self._source.acall(run, tool_use["input"], call_id)
        waiting = await call.apending() if agent else None
        if waiting:
            reason = {"name": waiting.name, "arguments": waiting.arguments}
            if not is_yes(run.interrupt("approval", reason=reason)):
                yield {"toolUseId": call_id, "status": "error", "content": [{"text": DECLINED}]}
                return

        reports: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        running = asyncio.create_task(call.arun(waiting is not None, reports.put_nowait))
        running.add_done_callback(lambda _: reports.put_nowait(None))
        try:
            while report := await reports.get():
                yield report
        finally:
            running.cancel()
        result = running.result()
        yield {
            "toolUseId": call_id,
            "status": "error" if result.is_error else "success",
            "content": [{"text": result.text}, *map(_block, result.media)],
        }


def _with_types(schema: Any) -> dict[str, Any]:
    """Spell out "any type", since Strands calls a property that has no type a string."""
    node = dict(schema) if isinstance(schema, dict) else {} if schema else {"not": {}}
    if not node.keys() & {"type", "$ref", "anyOf", "oneOf", "allOf", "not"}:
        node["type"] = list(_ANY_TYPE)
    if "properties" in node:
        node["properties"] = {key: _with_types(each) for key, each in node["properties"].items()}
    return node


def _block(media: Media) -> dict[str, Any]:
    source = {"bytes": media.data}
    if media.kind == "image":
        return {"image": {"format": media.media_type.removeprefix("image/"), "source": source}}
    media_type = media.media_type.partition(";")[0]
    format = _DOCUMENTS.get(media_type, "txt" if media_type.startswith("text/") else None)
    if format is None:
        return {"text": unsent(media, "Strands takes only images and documents")}
    # Bedrock wants a plain name that no other document in the conversation has.
    name = f"file-{uuid4().hex[:12]}"
    return {"document": {"format": format, "name": name, "source": source}}
