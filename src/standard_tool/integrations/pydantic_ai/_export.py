"""Standard tools in pydantic-ai."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

from pydantic_ai import (
    ApprovalRequired,
    BinaryContent,
    CustomEvent,
    RunContext,
    Tool,
    ToolFailed,
    UserError,
)
from pydantic_ai.tools import ToolAnnotations
from pydantic_core import SchemaValidator, from_json

from standard_tool import Media
from standard_tool.integrations._exporting import Export, Tools, exports, unsent

# MCP's hints, and their names in pydantic-ai's `ToolAnnotations`.
HINTS = {
    "readOnlyHint": "read_only",
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "open_world",
}


def export(
    tools: Tools,
    *,
    context: Callable[[RunContext[Any]], Any] | None = None,
) -> list[Tool[Any]]:
    """Return tools as pydantic-ai's own, whose every call goes through the Toolset.

    A call that needs approval raises `ApprovalRequired`, and is among `DeferredToolRequests`.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `RunContext` to what handlers and
            hooks get. By default they get the `RunContext` itself.

    Returns:
        Tools for an `Agent` or a `FunctionToolset`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Something is not a tool.
    """
    # pydantic-ai itself keeps `sequential` calls apart.
    return [_export(replace(each, turns=None)) for each in exports(tools, context)]


@dataclass(kw_only=True)
class ProgressEvent(CustomEvent, name="standard_tool_progress"):
    done: float
    total: float | None
    message: str | None


def _export(source: Export) -> Tool[Any]:
    async def invoke(run: RunContext[Any], /, **arguments: Any) -> Any:
        call = await source.acall(run, _as_sent(run, arguments), run.tool_call_id)
        if not run.tool_call_approved and await call.apending():
            raise ApprovalRequired
        result = await call.arun(
            run.tool_call_approved, lambda report: run.emit(ProgressEvent(**report))
        )
        if result.is_error:
            # ModelRetry would end the run at the second bad call in a row.
            raise ToolFailed(result.text)
        output = result.for_model
        if output in (None, []):  # pydantic-ai shows these two to a model as empty text.
            output = result.text
        return [output, *map(_binary, result.media)] if result.media else output

    tool = source.tool
    native = Tool.from_schema(
        invoke,
        tool.name,
        tool.description,
        tool.input_schema,
        takes_ctx=True,
        sequential=tool.sequential,
    )
    native.function_schema.validator = cast(SchemaValidator, _AcceptAnything())
    native.function_schema.return_schema = tool.output_schema or {}
    if hints := {HINTS[key]: hint for key, hint in tool.annotations.items() if key in HINTS}:
        native.annotations = ToolAnnotations(**hints)
    return native


def _as_sent(run: RunContext[Any], arguments: dict[str, Any]) -> Any:
    """The model's own text, which has every digit and repeated key, unless a hook changed it."""
    if isinstance(unparsed := arguments.get("arguments"), _Unparsed):
        return str(unparsed)
    with suppress(UserError):  # A durable run's context has no messages.
        for part in (part for message in reversed(run.messages) for part in message.parts):
            if part.part_kind == "tool-call" and part.tool_call_id == run.tool_call_id:
                text = part.args
                is_same = (
                    isinstance(text, str) and _AcceptAnything().validate_json(text) == arguments
                )
                return text if is_same else arguments
    return arguments


def _binary(media: Media) -> BinaryContent | str:
    content = BinaryContent(media.data, media_type=media.media_type, identifier=media.name)
    try:
        _ = content.format
    except ValueError:
        # It takes any text as a document, but another unknown type would end the run.
        if not media.media_type.startswith("text/"):
            return unsent(media, "pydantic-ai does not take that type")
    return BinaryContent.narrow_type(content)


class _Unparsed(str):
    """Argument text that is not a JSON object. No JSON that a model sends has this type."""


class _AcceptAnything:
    """Leaves validation to the Toolset.

    pydantic-ai's own validator spends the retry budget on bad JSON, and lets a non-object
    crash the run.
    """

    def validate_json(self, text: str, **_: Any) -> Any:
        try:
            data = from_json(text)
        except (TypeError, ValueError):  # A lone surrogate raises the TypeError.
            data = None
        return data if isinstance(data, dict) else {"arguments": _Unparsed(text)}

    def validate_python(self, data: Any, **_: Any) -> Any:
        return data
