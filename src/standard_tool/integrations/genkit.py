"""Standard tools in Genkit, and Genkit's tools in a Toolset."""

from collections.abc import Callable, Iterable
from typing import Any

from standard_tool import SchemaError, StandardToolV0, ToolError, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool._foreign import media_fields
from standard_tool._jsonschema import Schema, follow, wrap
from standard_tool.tools import adispatch, apending_call, for_model

with needs_extra("genkit"):
    from genkit import (
        GenkitError,
        Interrupt,
        Part,
        PublicError,
        RuntimeErrorReason,
        Tool,
        ToolRunContext,
        response,
        tool as genkit_tool,
    )
    from pydantic import ValidationError

from standard_tool.integrations import _importing
from standard_tool.integrations._exporting import DECLINED, Export, data_url, exports
from standard_tool.integrations._presenting import media_or, present

__all__ = ["export", "tools_from"]


def export(
    tools: StandardToolV0 | Iterable[StandardToolV0],
    *,
    context: Callable[[ToolRunContext], Any] | None = None,
    meta: Callable[[ToolRunContext], Any] | None = None,
) -> list[Tool]:
    """Give tools as Genkit's own, whose every call goes through the Toolset.

    A call that needs approval raises `Interrupt`, and runs once it is restarted.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: A function, sync or async, from the run's `ToolRunContext` to what handlers and
            hooks get. By default they get the `ToolRunContext` itself.
        meta: The earlier name of `context`.

    Returns:
        Tools for `generate`.

    Raises:
        SchemaError: A tool's input is not an object.
        TypeError: Both `context` and `meta` are given, or something is not a tool.
    """
    return [_export(each) for each in exports(tools, context, meta)]


def _export(source: Export) -> Tool:
    async def call(arguments: Any, run: ToolRunContext) -> Any:
        # A restart is the yes, unless its metadata says no under one of the usual keys.
        said = run.resumed_metadata or {}
        approved = run.is_resumed() and all(said.get(k, True) for k in ("toolApproved", "approved"))
        # Genkit does not tell a tool its call's id.
        request = await source.arequest(run, arguments, None, approved)
        if not run.is_resumed() and (waiting := await apending_call(source.toolset, request)):
            raise Interrupt({"name": waiting.name, "arguments": waiting.arguments})
        result = await adispatch(source.toolset, request)
        # Genkit has no error result, and any exception ends the run.
        if result.is_error:
            return DECLINED if run.is_resumed() and result.kind == "needs_approval" else result.text
        parts = [Part.from_media(data_url(media), media.media_type) for media in result.media]
        return response(for_model(result), parts=parts) if parts else for_model(result)

    card = source.card
    return genkit_tool(
        call, name=card.name, description=card.description, input_schema=card.parameters()
    )


def tools_from(tools: Tool | Iterable[Tool], *, approval: bool = False) -> Toolset:
    """Give Genkit's tools as a Toolset.

    Args:
        tools: One `Tool`, or several.
        approval: Changes nothing here, since Genkit sets approval in middleware and never on a
            tool. Give an imported tool its own with `replace(needs_approval=True)`.

    Returns:
        Async tools that check their input and then run the originals.

    Raises:
        SchemaError: It names each tool that takes the run's context.
    """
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
            reply = await native(arguments.get("input") if is_bare else arguments)
        except GenkitError as error:
            raise _translate(error) from None
        if not reply.content:
            return reply.output
        data = _importing.with_content(reply.output, [part.model_dump() for part in reply.content])
        return present(data, [reply.output, *map(_part, reply.content)])

    schema = wrap(schema, "input") if is_bare else {"type": "object", **schema}
    return standard_tool(
        name=native.name,
        description=native.description,
        input_schema=_importing.input_of(native.name, schema),
        execute=execute,
    )


def _part(part: Part) -> Any:
    if part.text is not None:
        return part.text
    return media_or(part.model_dump(exclude={"metadata"}), media_fields, part)


def _translate(error: GenkitError) -> Exception:
    if isinstance(error, PublicError):
        return ToolError(error.original_message)
    if isinstance(error.cause, Interrupt):
        return _importing.cannot_run(_importing.PAUSES)
    if (
        isinstance(error.cause, ValidationError)
        and error.reason is RuntimeErrorReason.INVALID_INPUT
    ):
        return _importing.rejection(error.cause)
    # Genkit wraps whatever the function raised.
    return error.cause or error
