"""Standard tools in LangChain."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, ToolException
from pydantic import BaseModel, Field

from standard_tool import Media, ToolCall, ToolResult
from standard_tool.integrations._exporting import (
    ASK_ALONE,
    DECLINED,
    Call,
    Claims,
    OnProgress,
    Tools,
    exports,
    fingerprint,
    unsent,
)

_Content = str | list[dict[str, Any]]

_paused_tasks = Claims()


def export(
    tools: Tools,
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
            args_schema=each.tool.input_schema,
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
        call = self.source.call(ensure_config(), arguments, call_id)
        return _content(call.run(_approved(call, call.pending()), _stream_writer()))

    async def _arun(self, arguments: Any, call_id: str | None) -> _Content:
        call = await self.source.acall(ensure_config(), arguments, call_id)
        return _content(await call.arun(_approved(call, await call.apending()), _stream_writer()))


def _in_graph() -> bool:
    return "__pregel_read" in ensure_config()["configurable"]


def _stream_writer() -> OnProgress | None:
    if not _in_graph():
        return None
    from langgraph.config import get_stream_writer

    return get_stream_writer()


def _approved(call: Call, waiting: ToolCall | None) -> bool:
    """Pause the graph to ask about a waiting call. A no is raised as the call's error."""
    if waiting is None or not _in_graph():
        return False
    if not _may_pause(call, waiting):
        raise ToolException(ASK_ALONE)
    from langgraph.types import interrupt

    question = {
        "action_requests": [{"name": waiting.name, "args": waiting.arguments}],
        "review_configs": [
            {"action_name": waiting.name, "allowed_decisions": ["approve", "reject"]}
        ],
    }
    match interrupt(question):
        case True | {"type": "approve"} | {"decisions": [{"type": "approve"}]}:
            return True
        case {"message": str(reason)} | {"decisions": [{"message": str(reason)}]}:
            raise ToolException(f"{DECLINED} Their reason: {reason}")
    raise ToolException(DECLINED)


def _may_pause(call: Call, waiting: ToolCall) -> bool:
    """Whether the call has its graph's task to itself.

    LangGraph resumes by running the whole task again, and hands the answer to whichever call asks
    first. A plain `ToolNode` runs all of a reply's calls in one task.
    """
    config = ensure_config()
    metadata = config["metadata"]
    # LangGraph has no public way to read a task's input. `ToolNode` reads the state like this too.
    read = config["configurable"]["__pregel_read"]
    match metadata["langgraph_path"]:
        case ("__pregel_push", int(index), *_):
            task_input = read("__pregel_tasks")[index].arg
        case ("__pregel_pull", *_):
            task_input = read(list(read.args[1]))
        case _:
            task_input = None
    # Under a `ToolNode`, the model's call may be to another tool, which has made this one.
    node_call = metadata.get("lc_tool_call_id")
    key, own = ("args", call.arguments) if call.id is None else ("id", call.id)
    count = _calls_with(key, own, task_input) or _calls_with("id", node_call or "", task_input)
    if count != 1 and (count or node_call):
        return False
    # A `@task` or a user's node can make calls that its input does not show. Only the first pauses.
    return _paused_tasks.claim(metadata["langgraph_checkpoint_ns"], (call.id, fingerprint(waiting)))


def _calls_with(key: str, wanted: Any, task_input: Any) -> int:
    """The size of the nearest, latest list of tool calls in which one has this value, or 0."""
    queue, seen = deque([(task_input, 1)]), set()
    while queue:
        value, count = queue.popleft()
        if id(value) in seen:
            continue
        if isinstance(value, list | tuple):
            queue += [(item, len(value)) for item in reversed(value)]
        elif isinstance(value, Mapping):
            if "args" in value and value.get(key) == wanted:
                return count
            queue += [(item, 1) for item in value.values()]
        elif isinstance(value, BaseModel) or is_dataclass(value):
            queue += [(item, 1) for item in getattr(value, "__dict__", {}).values()]
        else:
            continue
        seen.add(id(value))
    return 0


def _content(result: ToolResult) -> _Content:
    if result.is_error:
        raise ToolException(result.text)
    # Not the data: LangChain takes some lists for content blocks.
    if not result.media:
        return result.text
    return [{"type": "text", "text": result.text}, *map(_block, result.media)]


def _block(media: Media) -> dict[str, Any]:
    if media.kind in ("audio", "video"):
        # One such block would make LangChain send the whole list as text.
        return {"type": "text", "text": unsent(media, "LangChain takes only images and files")}
    block = {"base64": media.base64, "mime_type": media.media_type}
    if media.kind == "image":
        return {"type": "image", **block}
    return {"type": "file", **block, "extras": {"filename": media.file_name}}
