"""Standard tools in LangChain, and LangChain's tools in a Toolset."""

import inspect
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from standard_tool import (
    Media,
    SchemaError,
    StandardToolV0,
    ToolCall,
    ToolError,
    ToolResult,
    Toolset,
    standard_tool,
)
from standard_tool._extras import needs_extra
from standard_tool._foreign import block_fields
from standard_tool._jsonschema import Schema
from standard_tool.tools import (
    Request,
    adispatch,
    apending_call,
    dispatch,
    pending_call,
    unsent_note,
)

with needs_extra("langchain"):
    from langchain_core.messages import ToolMessage
    from langchain_core.messages.tool import ToolOutputMixin
    from langchain_core.runnables import RunnableConfig, ensure_config
    from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException
    from langchain_core.utils.pydantic import get_fields, model_json_schema
    from pydantic import Field, ValidationError

from standard_tool.integrations import _importing
from standard_tool.integrations._exporting import COMMON_IMAGES, DECLINED, exports, file_name
from standard_tool.integrations._presenting import media_or, present

__all__ = ["export", "tools_from"]

_Content = str | list[dict[str, Any]]


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    context: Callable[[RunnableConfig], Any] | None = None,
    meta: Callable[[RunnableConfig], Any] | None = None,
) -> list[BaseTool]:
    """Give tools as LangChain's own, whose every call goes through the Toolset.

    A call that needs approval interrupts its graph, as `HumanInTheLoopMiddleware` would.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `RunnableConfig` to what handlers and
            hooks get. By default they get the `RunnableConfig` itself.
        meta: The earlier name of `context`.

    Returns:
        Tools for `create_agent`, a `ToolNode` or `bind_tools`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Both `context` and `meta` are given, or something is not a tool.
    """
    return [
        _Exported(
            name=each.card.name,
            description=each.card.description,
            args_schema=each.card.parameters(),
            metadata=each.card.annotations or None,
            handle_tool_error=True,
            source=each,
        )
        for each in exports(tools, context, meta)
    ]


class _Exported(BaseTool):
    source: Any = Field(exclude=True, repr=False)

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
        # As keywords, arguments named `config` or `run_manager` would be taken for LangChain's own.
        return (tool_input, tool_call_id), {}

    def _run(self, arguments: Any, call_id: str | None) -> _Content:
        toolset = self.source.toolset
        request = self.source.request(ensure_config(), arguments, call_id)
        request, refusal = _review(request, pending_call(toolset, request))
        return _content(dispatch(toolset, request), refusal)

    async def _arun(self, arguments: Any, call_id: str | None) -> _Content:
        toolset = self.source.toolset
        request = await self.source.arequest(ensure_config(), arguments, call_id)
        request, refusal = _review(request, await apending_call(toolset, request))
        return _content(await adispatch(toolset, request), refusal)


def _review(request: Request, waiting: ToolCall | None) -> tuple[Request, str | None]:
    """Ask about a call that waits. Give the request to make, and the words of a person's no."""
    if waiting is None:
        return request, None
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


def _content(result: ToolResult, refusal: str | None) -> _Content:
    if result.is_error:
        raise ToolException(refusal if refusal and result.kind == "needs_approval" else result.text)
    # Not the data: LangChain takes some lists for content blocks.
    if not result.media:
        return result.text
    return [{"type": "text", "text": result.text}, *map(_block, result.media)]


def _block(media: Media) -> dict[str, Any]:
    if media.media_type.startswith(("audio/", "video/")):
        # One such block would make LangChain send the whole list as text.
        return {"type": "text", "text": unsent_note(media, "LangChain takes only images and files")}
    block = {"base64": b64encode(media.data).decode(), "mime_type": media.media_type}
    if media.media_type in COMMON_IMAGES:
        return {"type": "image", **block}
    return {"type": "file", **block, "extras": {"filename": file_name(media)}}


def tools_from(tools: BaseTool | Iterable[BaseTool], *, approval: bool = False) -> Toolset:
    """Give LangChain's tools as a Toolset.

    Args:
        tools: One `BaseTool`, or several.
        approval: Changes nothing here, since LangChain sets approval on an agent and never on a
            tool. Give an imported tool its own with `replace(needs_approval=True)`.

    Returns:
        Tools that check their input and then run the originals.

    Raises:
        SchemaError: It names each tool that needs a live run, such as for an injected argument.
    """
    return _importing.adopt_all([tools] if isinstance(tools, BaseTool) else tools, _adopt)


def _adopt(native: BaseTool) -> _importing.Adopted:
    if not isinstance(native, BaseTool):
        raise SchemaError("it is not a LangChain BaseTool")
    if injected := _injected(native):
        raise SchemaError(_importing.needs_context(f"LangChain injects {', '.join(injected)}"))
    # A handled error would come back looking like a result.
    raising = native.model_copy(
        update={"handle_tool_error": False, "handle_validation_error": False}
    )

    # Unlike `invoke`, `run` never takes the arguments for a ToolCall that holds others.
    def execute(arguments: dict[str, Any]) -> Any:
        with _errors_of(native):
            return _output(raising.run(arguments))

    async def aexecute(arguments: dict[str, Any]) -> Any:
        with _errors_of(native):
            return _output(await raising.arun(arguments))

    # LangChain shows neither: they are the name and docstring of a class, or of its own `_run`.
    schema = {k: v for k, v in _input_schema(native).items() if k not in ("title", "description")}
    return standard_tool(
        name=native.name,
        description=native.description,
        input_schema=_importing.input_of(native.name, schema),
        execute=aexecute if _functions(native)[1] else execute,
    )


def _functions(native: BaseTool) -> tuple[Callable[..., Any] | None, Callable[..., Any] | None]:
    """The author's own code, sync and async."""
    if isinstance(native, StructuredTool | Tool):
        return native.func, native.coroutine
    return native._run, None if type(native)._arun is BaseTool._arun else native._arun


def _injected(native: BaseTool) -> list[str]:
    names = set(native._injected_args_keys)
    for function in filter(None, _functions(native)):
        # Compared as text, since the annotation may be postponed.
        parameters = inspect.signature(function).parameters.values()
        names.update(p.name for p in parameters if "RunnableConfig" in str(p.annotation))
    shown = native.tool_call_schema
    if isinstance(native.args_schema, type) and isinstance(shown, type):
        names.update(get_fields(native.args_schema).keys() - get_fields(shown).keys())
    return sorted(names)


def _input_schema(native: BaseTool) -> Schema:
    if isinstance(native.args_schema, dict):
        return native.args_schema
    if isinstance(native, Tool) and native.args_schema is None:
        schema = {"type": "object", "properties": native.args, "required": list(native.args)}
    else:
        # `tool_call_schema` would lose the model's aliases and its choice about extra keys.
        schema = model_json_schema(native.get_input_schema())
    return _importing.closed(schema)


@contextmanager
def _errors_of(native: BaseTool) -> Iterator[None]:
    try:
        yield
    except ToolException as error:
        raise ToolError(_worded(native.handle_tool_error, error) or str(error)) from error
    except ValidationError as error:
        if words := _worded(native.handle_validation_error, error):
            raise ToolError(words) from error
        # An error about any other model comes from the tool's body, and stays masked.
        model = native.args_schema
        config = getattr(model, "model_config", {})
        if isinstance(model, type) and error.title == (config.get("title") or model.__name__):
            raise _importing.rejection(error) from error
        raise


def _worded(handler: Any, error: Exception) -> str | None:
    """What the author wants a model to read in place of `error`, if they have said."""
    content = handler(error) if callable(handler) else handler
    if content is None or isinstance(content, bool):
        return None
    return str(ToolMessage(content, tool_call_id="").text) or "The tool failed."


def _output(output: Any) -> Any:
    items = output if isinstance(output, list) else [output]
    if any(isinstance(item, ToolOutputMixin) for item in items):
        contents = [_message_content(item) for item in items]
        output = contents[0] if len(contents) == 1 else contents
    if isinstance(output, list) and all(isinstance(item, str | dict) for item in output):
        parts = [_part(item) for item in output]
        # A list of records may look like blocks, so it is left as it is unless something is one.
        if any(part is not item for part, item in zip(parts, output, strict=True)):
            return present(output, parts)
    return _importing.json_or_text(output)


def _message_content(item: Any) -> Any:
    if isinstance(item, ToolMessage):
        if item.status == "error":
            raise ToolError(item.text)
        return item.content
    if isinstance(item, ToolOutputMixin):
        raise _importing.cannot_run(_importing.needs_context("it returns a command to a graph"))
    return item


def _part(block: str | dict[str, Any]) -> Any:
    if isinstance(block, str):
        return block
    if block.get("type") == "text" and isinstance(block.get("text"), str):
        return block["text"]
    return media_or(block, block_fields, block)
