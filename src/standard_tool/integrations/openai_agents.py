"""Standard tools in the OpenAI Agents SDK, and its function tools in a Toolset."""

import copy
import inspect
import json
from collections.abc import Callable, Iterable
from typing import Any
from uuid import uuid4

from standard_tool import SchemaError, StandardToolV0, ToolError, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool.tools import ToolDescription, as_toolset, describe_tools

with needs_extra("openai-agents"):
    from agents import FunctionTool, ModelBehaviorError, Tool, ToolOriginType
    from agents.function_schema import FuncSchema, function_schema
    from agents.tool import (
        default_tool_error_function,
        get_function_tool_origin,
        resolve_function_tool_failure_error_function,
        set_function_tool_failure_error_function,
    )
    from agents.tool_context import ToolContext
    from pydantic import ValidationError

from standard_tool.integrations import _importing

__all__ = ["export", "tools_from"]


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    meta: Callable[[ToolContext[Any]], Any] | None = None,
) -> list[Tool]:
    """Give `FunctionTool`s. Handlers get the `ToolContext`, or what `meta` makes of it."""
    toolset = as_toolset(tools)
    return [_export(toolset, card, meta) for card in describe_tools(toolset)]


def _export(
    toolset: Toolset, card: ToolDescription, meta: Callable[[ToolContext[Any]], Any] | None
) -> FunctionTool:
    async def call(context: ToolContext[Any], arguments: str) -> str:
        result = await toolset.acall(
            card.name, arguments, await _importing.meta_from(context, meta)
        )
        return result.text

    # The SDK's strict transform refuses maps and makes every optional key required.
    return FunctionTool(
        card.name, card.description, card.parameters(), call, strict_json_schema=False
    )


def tools_from(tools: FunctionTool | Iterable[Tool]) -> Toolset:
    """Give function tools as a Toolset. SchemaError names any that need a run or approval."""
    return _importing.adopt_all(tools if isinstance(tools, Iterable) else [tools], _adopt)


def _adopt(native: Tool) -> _importing.Adopted:
    if not isinstance(native, FunctionTool):
        raise SchemaError("it is not a FunctionTool, so only OpenAI or a Runner can run it")
    signature = _signature(native)
    _refuse_if_bound_to_a_run(native, signature)
    # A handled failure would come back looking like a result.
    raising = set_function_tool_failure_error_function(copy.copy(native), None)
    explain = resolve_function_tool_failure_error_function(native)

    async def execute(arguments: dict[str, Any]) -> Any:
        text = json.dumps(arguments)
        context = _NoRun(None, tool_name=native.name, tool_call_id=uuid4().hex, tool_arguments=text)
        try:
            return await raising.on_invoke_tool(context, text)
        except Exception as error:
            if signature and isinstance(error, ModelBehaviorError):
                _raise_issues(signature, text)
            if explain is None or explain is default_tool_error_function:
                raise
            message = explain(context, error)
            raise ToolError(await message if inspect.isawaitable(message) else message) from error

    schema = native.params_json_schema
    if signature:
        # The strict form requires even the parameters that have a default.
        plain = signature.params_json_schema if native.strict_json_schema else schema
        schema = _importing.closed(plain)
    return standard_tool(
        name=native.name,
        description=native.description,
        input_schema=schema,
        timeout=native.timeout_seconds,
        execute=execute,
    )


def _signature(native: FunctionTool) -> FuncSchema | None:
    """Read the function behind `@function_tool`. A tool built directly has none."""
    function = getattr(native, "__wrapped__", None)
    if function is None:
        return None
    if not (inspect.isroutine(function) or inspect.isclass(function)):
        function = function.__call__
    return function_schema(function, name_override=native.name, strict_json_schema=False)


def _refuse_if_bound_to_a_run(native: FunctionTool, signature: FuncSchema | None) -> None:
    if native.needs_approval:
        raise SchemaError(_importing.NEEDS_APPROVAL)
    if not native.is_enabled:
        raise SchemaError("it is disabled")
    origin = get_function_tool_origin(native)
    needs = {
        "it takes the context": signature and signature.takes_context,
        "is_enabled is a function": callable(native.is_enabled),
        "it has guardrails": native.tool_input_guardrails or native.tool_output_guardrails,
        "it is an agent": origin and origin.type is ToolOriginType.AGENT_AS_TOOL,
    }
    for why, applies in needs.items():
        if applies:
            raise SchemaError(_importing.needs_context(why))


def _raise_issues(signature: FuncSchema, text: str) -> None:
    """Validate again, because the SDK's error leaves out what the validators said."""
    try:
        signature.params_pydantic_model.model_validate_json(text)
    except ValidationError as error:
        raise _importing.rejection(error) from error


class _NoRun(ToolContext[Any]):
    """Stops a directly built tool, whose needs cannot be seen, where it reads the context."""

    @property
    def context(self) -> Any:
        raise _importing.cannot_run(_importing.needs_context("it reads the context"))

    @context.setter
    def context(self, value: Any) -> None:
        """Ignore the placeholder that the constructor assigns."""
