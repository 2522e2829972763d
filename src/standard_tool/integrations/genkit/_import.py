"""Tools of Genkit, in a Toolset."""

from collections.abc import Iterable
from typing import Any

from genkit import GenkitError, Interrupt, Part, PublicError, RuntimeErrorReason, Tool
from pydantic import ValidationError

from standard_tool import SchemaError, ToolError, Toolset
from standard_tool._foreign import media_fields
from standard_tool._jsonschema import Schema, follow, wrap
from standard_tool.integrations import _importing
from standard_tool.integrations._importing import media_or, present


def tools_from(tools: Tool | Iterable[Tool], *, approval: bool = False) -> Toolset:
    """Return Genkit's tools as a Toolset.

    Args:
        tools: One `Tool`, or several.
        approval: Changes nothing here, since Genkit sets approval in middleware and never on a
            tool. Give an imported tool its own with `replace(needs_approval=True)`.

    Returns:
        Async tools that check their input and then run the originals.

    Raises:
        SchemaError: It names each tool that takes the run's context.
    """
    return _importing.import_all([tools] if isinstance(tools, Tool) else tools, _import_tool)


def _import_tool(native: Tool) -> _importing.ImportedTool:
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
        output = [] if reply.output is None else [reply.output]
        return present(data, [*output, *map(_part, reply.content)])

    schema = wrap(schema, "input") if is_bare else {"type": "object", **schema}
    return _importing.as_tool(native.name, native.description, schema, execute)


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
        return _importing.validation_error(error.cause)
    # Genkit wraps whatever the function raised.
    return error.cause or error
