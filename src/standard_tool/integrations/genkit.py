"""Standard tools in Genkit, and Genkit's tools in a Toolset."""

from collections.abc import Callable, Iterable
from typing import Any

from standard_tool import SchemaError, StandardToolV0, ToolError, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool._jsonschema import Schema, follow, wrap
from standard_tool.tools import ToolDescription, as_toolset, describe_tools

with needs_extra("genkit"):
    from genkit import (
        GenkitError,
        Interrupt,
        PublicError,
        RuntimeErrorReason,
        Tool,
        ToolRunContext,
        tool as genkit_tool,
    )
    from pydantic import ValidationError

from standard_tool.integrations import _importing

__all__ = ["export", "tools_from"]


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    meta: Callable[[ToolRunContext], Any] | None = None,
) -> list[Tool]:
    """Give Genkit tools. Handlers get the `ToolRunContext`, or what `meta` makes of it."""
    toolset = as_toolset(tools)
    return [_export(toolset, card, meta) for card in describe_tools(toolset)]


def _export(
    toolset: Toolset, card: ToolDescription, meta: Callable[[ToolRunContext], Any] | None
) -> Tool:
    async def call(arguments: Any, context: ToolRunContext) -> Any:
        result = await toolset.acall(
            card.name, arguments, await _importing.meta_from(context, meta)
        )
        # Genkit has no error result, and any exception ends the run.
        return result.text if result.is_error else result.data

    return genkit_tool(
        call, name=card.name, description=card.description, input_schema=card.parameters()
    )


def tools_from(tools: Tool | Iterable[Tool]) -> Toolset:
    """Give Genkit tools as a Toolset. SchemaError names any that need a run to work."""
    return _importing.adopt_all([tools] if isinstance(tools, Tool) else tools, _adopt)


def _adopt(native: Tool) -> _importing.Adopted:
    if not isinstance(native, Tool):
        raise SchemaError("it is not a Genkit Tool")
    action = native.action()
    # Nothing public tells how many parameters the function has.
    arity = action._n_action_args
    if arity == 2:
        raise SchemaError(_importing.needs_context("it takes a ToolRunContext"))
    schema: Schema = action.input_schema if arity else {"properties": {}}
    if action.input_type or not arity:
        schema = _importing.closed(schema)
    root = follow(schema, schema)
    is_bare = root.get("type") != "object" and bool(root) and "properties" not in root

    async def execute(arguments: dict[str, Any]) -> Any:
        try:
            response = await native(arguments.get("input") if is_bare else arguments)
        except GenkitError as error:
            raise _translate(error) from None
        parts = [part.model_dump() for part in response.content or ()]
        return _importing.with_content(response.output, parts)

    return standard_tool(
        name=native.name,
        description=native.description,
        input_schema=wrap(schema, "input") if is_bare else {"type": "object", **schema},
        execute=execute,
    )


def _translate(error: GenkitError) -> Exception:
    if isinstance(error, PublicError):
        return ToolError(error.original_message)
    if isinstance(error.cause, Interrupt):
        return _importing.cannot_run(_importing.NEEDS_APPROVAL)
    if (
        isinstance(error.cause, ValidationError)
        and error.reason is RuntimeErrorReason.INVALID_INPUT
    ):
        return _importing.rejection(error.cause)
    # Genkit wraps whatever the function raised.
    return error.cause or error
