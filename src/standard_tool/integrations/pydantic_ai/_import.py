"""Tools of pydantic-ai, in a Toolset."""

from collections.abc import Iterable
from typing import Any, cast

from pydantic_ai import (
    AbstractToolset,
    ApprovalRequired,
    ApprovalRequiredToolset,
    CallDeferred,
    FunctionToolset,
    ModelRetry,
    RunContext,
    TextContent,
    Tool,
    ToolFailed,
    ToolReturn,
)
from pydantic_core import ValidationError

from standard_tool import SchemaError, ToolError, Toolset
from standard_tool.integrations import _importing
from standard_tool.integrations.pydantic_ai._export import HINTS


def tools_from(
    tools: Tool[Any] | Iterable[Tool[Any]] | AbstractToolset[Any], *, approval: bool = False
) -> Toolset:
    """Return pydantic-ai's tools as a Toolset.

    Args:
        tools: One `Tool`, several, or a plain `FunctionToolset`.
        approval: Whether to import a tool with `requires_approval` as one with `needs_approval`,
            and not refuse it. Every call to a toolset's `approval_required()` then needs it.

    Returns:
        Async tools that check their input and then run the originals.

    Raises:
        SchemaError: It names each tool that needs a live run, or approval that was not allowed.
    """
    if not isinstance(tools, AbstractToolset):
        natives = [tools] if isinstance(tools, Tool) else tools
        return _importing.import_all(natives, lambda native: _import_tool(native, approval))
    always_asks = approval and type(tools) is ApprovalRequiredToolset
    toolset = cast(ApprovalRequiredToolset[Any], tools).wrapped if always_asks else tools
    # A subclass may filter or guard its tools by the run context.
    if type(toolset) is not FunctionToolset:
        reason = _importing.needs_context("to list its tools")
        raise SchemaError(
            f"cannot import a {type(toolset).__name__}: {reason}. "
            "Pass Tool objects or a plain FunctionToolset."
        )
    return _importing.import_all(
        toolset.tools.values(),
        lambda native: _import_tool(native, approval, always_asks, toolset.timeout),
    )


def _import_tool(
    native: Tool[Any], approval: bool, always_asks: bool = False, timeout: float | None = None
) -> _importing.ImportedTool:
    if not isinstance(native, Tool):
        raise SchemaError("it is not a pydantic-ai Tool; wrap a function as Tool(function)")
    if native.requires_approval and not approval:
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
            raise _importing.validation_error(error) from error
        try:
            output = await function.call(validated, cast(RunContext[Any], None))
        except (ModelRetry, ToolFailed) as error:
            raise ToolError(error.message) from error
        except ApprovalRequired as error:
            raise _importing.cannot_run(_importing.PAUSES) from error
        except CallDeferred as error:
            raise _importing.cannot_run(_importing.needs_context("it defers calls")) from error
        if isinstance(output, ToolReturn):
            return _importing.with_content(output.return_value, _for_model(output.content))
        return output

    # `Tool.from_schema` leaves no parameter fields: there the schema is the author's own.
    schema = function.json_schema
    if function.parameter_fields:
        schema = _importing.closed(schema)
    hints = {key: getattr(native.annotations, field, None) for key, field in HINTS.items()}
    return _importing.as_tool(
        native.name,
        native.description or "",
        schema,
        execute,
        annotations={key: hint for key, hint in hints.items() if hint is not None},
        timeout=native.timeout or timeout,
        needs_approval=native.requires_approval or always_asks,
        sequential=native.sequential,
    )


def _for_model(content: Any) -> Any:
    """Drop the metadata of a `TextContent`, which pydantic-ai keeps for the application."""
    if not isinstance(content, list | tuple):
        return content
    return [part.content if isinstance(part, TextContent) else part for part in content]
