"""Standard tools in pydantic-ai, and pydantic-ai's tools in a Toolset."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from standard_tool import SchemaError, StandardToolV0, ToolError, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool.tools import ToolDescription, as_toolset, describe_tools

with needs_extra("pydantic-ai"):
    from pydantic_ai import (
        AbstractToolset,
        ApprovalRequired,
        CallDeferred,
        FunctionToolset,
        ModelRetry,
        RunContext,
        Tool,
        ToolFailed,
        ToolReturn,
    )
    from pydantic_ai.tools import ToolAnnotations
    from pydantic_core import SchemaValidator, ValidationError, from_json

from standard_tool.integrations import _importing

__all__ = ["export", "tools_from"]

_HINTS = {
    "readOnlyHint": "read_only",
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "open_world",
}


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    meta: Callable[[RunContext[Any]], Any] | None = None,
) -> list[Tool[Any]]:
    """Give pydantic-ai tools. Handlers get the `RunContext`, or what `meta` makes of it."""
    toolset = as_toolset(tools)
    return [_export(toolset, card, meta) for card in describe_tools(toolset)]


def _export(
    toolset: Toolset, card: ToolDescription, meta: Callable[[RunContext[Any]], Any] | None
) -> Tool[Any]:
    async def call(context: RunContext[Any], /, **arguments: Any) -> Any:
        text = arguments.get("arguments")
        sent = str(text) if isinstance(text, _Unparsed) else arguments
        result = await toolset.acall(card.name, sent, await _importing.meta_from(context, meta))
        if result.is_error:
            # ModelRetry would end the run at the second bad call in a row.
            raise ToolFailed(result.text)
        # pydantic-ai shows these two to a model as empty text.
        return result.text if result.data in (None, []) else result.data

    native = Tool.from_schema(call, card.name, card.description, card.parameters(), takes_ctx=True)
    native.function_schema.validator = cast(SchemaValidator, _AcceptAnything())
    if hints := {_HINTS[key]: hint for key, hint in card.annotations.items() if key in _HINTS}:
        native.annotations = ToolAnnotations(**hints)
    return native


class _Unparsed(str):
    """Argument text that is not a JSON object. No JSON that a model sends has this type."""


class _AcceptAnything:
    """Leaves the verdict to the Toolset.

    pydantic-ai's own validator spends the retry budget on bad JSON, and lets a non-object
    crash the run.
    """

    def validate_json(self, text: str, **_: Any) -> Any:
        try:
            data = from_json(text)
        except (TypeError, ValueError):  # A lone surrogate gives the TypeError.
            data = None
        return data if isinstance(data, dict) else {"arguments": _Unparsed(text)}

    def validate_python(self, data: Any, **_: Any) -> Any:
        return data


def tools_from(tools: Tool[Any] | Iterable[Tool[Any]] | FunctionToolset[Any]) -> Toolset:
    """Give pydantic-ai tools as a Toolset. SchemaError names any that need a run or approval."""
    if isinstance(tools, AbstractToolset):
        # A subclass may filter or guard its tools by the run context.
        if type(tools) is not FunctionToolset:
            reason = _importing.needs_context("to list its tools")
            raise SchemaError(
                f"cannot import a {type(tools).__name__}: {reason}. "
                "Pass Tool objects or a plain FunctionToolset."
            )
        toolset = tools
        return _importing.adopt_all(tools.tools.values(), lambda t: _adopt(t, toolset.timeout))
    return _importing.adopt_all([tools] if isinstance(tools, Tool) else tools, _adopt)


def _adopt(native: Tool[Any], timeout: float | None = None) -> _importing.Adopted:
    if not isinstance(native, Tool):
        raise SchemaError("it is not a pydantic-ai Tool; wrap a function as Tool(function)")
    if native.requires_approval:
        raise SchemaError(_importing.NEEDS_APPROVAL)
    for option in ("takes_ctx", "prepare", "args_validator"):
        if getattr(native, option):
            raise SchemaError(_importing.needs_context(f"it has {option}"))
    function = native.function_schema

    async def execute(arguments: dict[str, Any]) -> Any:
        try:
            # The check has been exact, and a strict model would refuse JSON's dates and enums.
            validated = function.validator.validate_python(arguments, strict=False)
        except ValidationError as error:
            raise _importing.rejection(error) from error
        try:
            output = await function.call(validated, cast(RunContext[Any], None))
        except (ModelRetry, ToolFailed) as error:
            raise ToolError(error.message) from error
        except ApprovalRequired as error:
            raise _importing.cannot_run(_importing.NEEDS_APPROVAL) from error
        except CallDeferred as error:
            raise _importing.cannot_run(_importing.needs_context("it defers calls")) from error
        if isinstance(output, ToolReturn):
            return _importing.with_content(output.return_value, output.content)
        return output

    schema = function.json_schema
    hints = {key: getattr(native.annotations, field, None) for key, field in _HINTS.items()}
    return standard_tool(
        name=native.name,
        description=native.description or "",
        # `Tool.from_schema` leaves no parameter fields: there the schema is the author's own.
        input_schema=_importing.closed(schema) if function.parameter_fields else schema,
        annotations={key: hint for key, hint in hints.items() if hint is not None},
        timeout=native.timeout or timeout,
        execute=execute,
    )
