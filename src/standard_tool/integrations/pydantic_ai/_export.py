"""Standard tools in pydantic-ai."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from pydantic_ai import ApprovalRequired, BinaryContent, RunContext, Tool, ToolFailed
from pydantic_ai.tools import ToolAnnotations
from pydantic_core import SchemaValidator, from_json

from standard_tool import Media, StandardToolV0
from standard_tool._tools import adispatch, apending_call, for_model
from standard_tool.integrations._exporting import Export, exports
from standard_tool.media import unsent_note

# MCP's hints, and their names in pydantic-ai's `ToolAnnotations`.
HINTS = {
    "readOnlyHint": "read_only",
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "open_world",
}


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    context: Callable[[RunContext[Any]], Any] | None = None,
) -> list[Tool[Any]]:
    """Return tools as pydantic-ai's own, whose every call goes through the Toolset.

    A call that needs approval raises `ApprovalRequired`, so the run gives `DeferredToolRequests`.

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
    return [_export(each) for each in exports(tools, context)]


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

    tool = source.tool
    native = Tool.from_schema(
        call,
        tool.name,
        tool.description,
        tool.parameters(),
        takes_ctx=True,
        sequential=tool.sequential,
    )
    native.function_schema.validator = cast(SchemaValidator, _AcceptAnything())
    if hints := {HINTS[key]: hint for key, hint in tool.annotations.items() if key in HINTS}:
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
    """Leaves validation to the Toolset.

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
