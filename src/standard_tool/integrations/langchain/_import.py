"""Tools of LangChain, in a Toolset."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException
from langchain_core.utils.pydantic import get_fields, model_json_schema
from pydantic import ValidationError

from standard_tool import SchemaError, ToolError, Toolset
from standard_tool._foreign import block_fields
from standard_tool._jsonschema import Schema
from standard_tool.integrations import _importing
from standard_tool.integrations._importing import media_or, present


def tools_from(tools: BaseTool | Iterable[BaseTool], *, approval: bool = False) -> Toolset:
    """Return LangChain's tools as a Toolset.

    Args:
        tools: One `BaseTool`, or several.
        approval: Changes nothing here, since LangChain sets approval on an agent and never on a
            tool. Give an imported tool its own with `replace(needs_approval=True)`.

    Returns:
        Tools that check their input and then run the originals.

    Raises:
        SchemaError: It names each tool that needs a live run, such as for an injected argument.
    """
    return _importing.import_all([tools] if isinstance(tools, BaseTool) else tools, _import_tool)


def _import_tool(native: BaseTool) -> _importing.ImportedTool:
    if not isinstance(native, BaseTool):
        raise SchemaError("it is not a LangChain BaseTool")
    if injected := _injected(native):
        raise SchemaError(_importing.needs_context(f"LangChain injects {', '.join(injected)}"))
    # A handled error would come back looking like a result. Only then is the tool copied, since
    # a subclass may keep state on itself.
    handlers = {"handle_tool_error": False, "handle_validation_error": False}
    handles_errors = any(getattr(native, option) for option in handlers)
    raising = native.model_copy(update=handlers) if handles_errors else native

    # Unlike `invoke`, `run` never takes the arguments for a ToolCall that holds others.
    def execute(arguments: dict[str, Any]) -> Any:
        with _errors_of(native):
            return _output(raising.run(arguments))

    async def aexecute(arguments: dict[str, Any]) -> Any:
        try:
            with _errors_of(native):
                return _output(await raising.arun(arguments))
        except NotImplementedError:
            if isinstance(native, StructuredTool | Tool):
                raise
        # A subclass's `_arun` is often a stub, which older versions of LangChain demanded.
        return await asyncio.to_thread(execute, arguments)

    # LangChain shows neither: they are the name and docstring of a class, or of its own `_run`.
    schema = {k: v for k, v in _input_schema(native).items() if k not in ("title", "description")}
    handler = aexecute if _functions(native)[1] else execute
    return _importing.as_tool(native.name, native.description, schema, handler)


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
        raise ToolError(_handled_message(native.handle_tool_error, error) or str(error)) from error
    except ValidationError as error:
        if words := _handled_message(native.handle_validation_error, error):
            raise ToolError(words) from error
        # An error about any other model comes from the tool's body, and stays masked.
        model = native.args_schema
        config = getattr(model, "model_config", {})
        if isinstance(model, type) and error.title == (config.get("title") or model.__name__):
            raise _importing.validation_error(error) from error
        raise


def _handled_message(handler: Any, error: Exception) -> str | None:
    """What the author wants a model to read in place of `error`, if they have said."""
    content = handler(error) if callable(handler) else handler
    if content is None or isinstance(content, bool):
        return None
    return str(ToolMessage(content, tool_call_id="").text) or "The tool failed."


def _output(output: Any) -> Any:
    items = output if isinstance(output, list | tuple) else [output]
    if any(isinstance(item, ToolOutputMixin) for item in items):
        contents = [_message_content(item) for item in items]
        output = contents[0] if len(contents) == 1 else contents
    if isinstance(output, list | tuple) and all(isinstance(item, str | dict) for item in output):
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
