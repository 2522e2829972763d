"""Standard tools in LangChain, and LangChain's tools in a Toolset."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from standard_tool import SchemaError, StandardToolV0, ToolError, ToolResult, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool._jsonschema import Schema
from standard_tool.tools import as_toolset, describe_tools, wait

with needs_extra("langchain"):
    from langchain_core.messages import ToolMessage
    from langchain_core.messages.tool import ToolOutputMixin
    from langchain_core.runnables import RunnableConfig, ensure_config
    from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException
    from langchain_core.utils.pydantic import get_fields, model_json_schema
    from pydantic import Field, ValidationError

from standard_tool.integrations import _importing

__all__ = ["export", "tools_from"]


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    meta: Callable[[RunnableConfig], Any] | None = None,
) -> list[BaseTool]:
    """Give LangChain tools. Handlers get the run's `RunnableConfig`, or what `meta` makes of it."""
    toolset = as_toolset(tools)
    return [
        _Exported(
            name=card.name,
            description=card.description,
            args_schema=card.parameters(),
            metadata=card.annotations or None,
            handle_tool_error=True,
            toolset=toolset,
            key=card.name,
            to_meta=meta,
        )
        for card in describe_tools(toolset)
    ]


class _Exported(BaseTool):
    # StructuredTool would take arguments named `self`, `config` or `run_manager` for its own.
    toolset: Any = Field(exclude=True, repr=False)
    key: str = Field(exclude=True, repr=False)  # The user may change `name`.
    to_meta: Callable[[RunnableConfig], Any] | None = Field(exclude=True, repr=False)

    def _run(self, /, **arguments: Any) -> str:
        meta = self.to_meta(ensure_config()) if self.to_meta else ensure_config()
        if self.to_meta and inspect.isawaitable(meta):
            meta = wait(meta, self.name)
        return _text(self.toolset.call(self.key, arguments, meta))

    async def _arun(self, /, **arguments: Any) -> str:
        meta = await _importing.meta_from(ensure_config(), self.to_meta)
        return _text(await self.toolset.acall(self.key, arguments, meta))


def _text(result: ToolResult) -> str:
    if result.is_error:
        raise ToolException(result.text)
    # Not the data: LangChain takes some lists for content blocks.
    return result.text


def tools_from(tools: BaseTool | Iterable[BaseTool]) -> Toolset:
    """Give LangChain tools as a Toolset. SchemaError names any that need a run to work."""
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

    return standard_tool(
        name=native.name,
        description=native.description,
        input_schema=_input_schema(native),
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
        handler = native.handle_tool_error
        message = handler(error) if callable(handler) else handler
        raise ToolError(message if isinstance(message, str) else str(error)) from error
    except ValidationError as error:
        # An error about any other model comes from the tool's body, and stays masked.
        model = native.args_schema
        config = getattr(model, "model_config", {})
        if isinstance(model, type) and error.title == (config.get("title") or model.__name__):
            raise _importing.rejection(error) from error
        raise


def _output(output: Any) -> Any:
    if isinstance(output, ToolMessage):
        if output.status == "error":
            raise ToolError(output.text)
        return output.content
    if isinstance(output, ToolOutputMixin):
        raise _importing.cannot_run(_importing.needs_context("it returns a command to a graph"))
    return output
