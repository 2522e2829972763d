"""Standard tools in pydantic-ai, and pydantic-ai's tools in a Toolset."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from standard_tool import Media, SchemaError, StandardToolV0, ToolError, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool.tools import adispatch, apending_call, for_model, unsent_note

with needs_extra("pydantic-ai"):
    from pydantic_ai import (
        AbstractToolset,
        ApprovalRequired,
        ApprovalRequiredToolset,
        BinaryContent,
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
from standard_tool.integrations._exporting import Export, exports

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
    context: Callable[[RunContext[Any]], Any] | None = None,
    meta: Callable[[RunContext[Any]], Any] | None = None,
) -> list[Tool[Any]]:
    """Give tools as pydantic-ai's own, whose every call goes through the Toolset.

    A call that needs approval raises `ApprovalRequired`, so the run gives `DeferredToolRequests`.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `RunContext` to what handlers and
            hooks get. By default they get the `RunContext` itself.
        meta: The earlier name of `context`.

    Returns:
        Tools for an `Agent` or a `FunctionToolset`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Both `context` and `meta` are given, or something is not a tool.
    """
    return [_export(each) for each in exports(tools, context, meta)]


def _export(source: Export) -> Tool[Any]:
    async def call(run: RunContext[Any], /, **arguments: Any) -> Any:
        text = arguments.get("arguments")
        sent = str(text) if isinstance(text, _Unparsed) else arguments
        request = await source.arequest(run, sent, run.tool_call_id, run.tool_call_approved)
        if not request.approved and await apending_call(source.toolset, request):
            raise ApprovalRequired
        result = await adispatch(source.toolset, request)
        if result.is_error:
            # ModelRetry would end the run at the second bad call in a row.
            raise ToolFailed(result.text)
        output = for_model(result)
        if output in (None, []):  # pydantic-ai shows these two to a model as empty text.
            output = result.text
        return [output, *map(_binary, result.media)] if result.media else output

    card = source.card
    native = Tool.from_schema(
        call,
        card.name,
        card.description,
        card.parameters(),
        takes_ctx=True,
        sequential=card.sequential,
    )
    native.function_schema.validator = cast(SchemaValidator, _AcceptAnything())
    if hints := {_HINTS[key]: hint for key, hint in card.annotations.items() if key in _HINTS}:
        native.annotations = ToolAnnotations(**hints)
    return native


def _binary(media: Media) -> BinaryContent | str:
    content = BinaryContent(media.data, media_type=media.media_type, identifier=media.name)
    try:
        _ = content.format
    except ValueError:
        # It takes any text as a document, but another unknown type would end the run.
        if not media.media_type.startswith("text/"):
            return unsent_note(media, "pydantic-ai does not take that type")
    return BinaryContent.narrow_type(content)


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


def tools_from(
    tools: Tool[Any] | Iterable[Tool[Any]] | AbstractToolset[Any], *, approval: bool = False
) -> Toolset:
    """Give pydantic-ai's tools as a Toolset.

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
        return _importing.adopt_all(natives, lambda native: _adopt(native, approval))
    always_asks = approval and type(tools) is ApprovalRequiredToolset
    toolset = cast(ApprovalRequiredToolset[Any], tools).wrapped if always_asks else tools
    # A subclass may filter or guard its tools by the run context.
    if type(toolset) is not FunctionToolset:
        reason = _importing.needs_context("to list its tools")
        raise SchemaError(
            f"cannot import a {type(toolset).__name__}: {reason}. "
            "Pass Tool objects or a plain FunctionToolset."
        )
    return _importing.adopt_all(
        toolset.tools.values(),
        lambda native: _adopt(native, approval, always_asks, toolset.timeout),
    )


def _adopt(
    native: Tool[Any], approval: bool, always_asks: bool = False, timeout: float | None = None
) -> _importing.Adopted:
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
            raise _importing.rejection(error) from error
        try:
            output = await function.call(validated, cast(RunContext[Any], None))
        except (ModelRetry, ToolFailed) as error:
            raise ToolError(error.message) from error
        except ApprovalRequired as error:
            raise _importing.cannot_run(_importing.PAUSES) from error
        except CallDeferred as error:
            raise _importing.cannot_run(_importing.needs_context("it defers calls")) from error
        if isinstance(output, ToolReturn):
            return _importing.with_content(output.return_value, output.content)
        return output

    # `Tool.from_schema` leaves no parameter fields: there the schema is the author's own.
    schema = function.json_schema
    if function.parameter_fields:
        schema = _importing.closed(schema)
    hints = {key: getattr(native.annotations, field, None) for key, field in _HINTS.items()}
    return standard_tool(
        name=native.name,
        description=native.description or "",
        input_schema=_importing.input_of(native.name, schema),
        annotations={key: hint for key, hint in hints.items() if hint is not None},
        timeout=native.timeout or timeout,
        needs_approval=native.requires_approval or always_asks,
        sequential=native.sequential,
        execute=execute,
    )
