"""Tools of the OpenAI Agents SDK, in a Toolset."""

import copy
import inspect
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Any
from uuid import uuid4

from agents import FunctionTool, ModelBehaviorError, Tool, ToolOriginType, ToolOutputText
from agents.function_schema import FuncSchema, function_schema
from agents.tool import (
    ValidToolOutputPydanticModels,
    ValidToolOutputPydanticModelsTypeAdapter,
    default_tool_error_function,
    get_function_tool_origin,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic import ValidationError

from standard_tool import SchemaError, ToolCall, ToolError, Toolset
from standard_tool._foreign import media_fields
from standard_tool._jsonschema import Schema
from standard_tool._media import media_placeholder
from standard_tool.integrations import _importing
from standard_tool.integrations._exporting import maybe_await
from standard_tool.integrations._importing import media_or, present


def tools_from(tools: FunctionTool | Iterable[Tool], *, approval: bool = False) -> Toolset:
    """Return the SDK's function tools as a Toolset.

    Args:
        tools: One `FunctionTool`, or several. Those of different namespaces that share a name
            are named `namespace.name`.
        approval: Whether to import a tool that has `needs_approval` as one of ours that does,
            and not refuse it. If its function reads the run's context, every call needs approval.

    Returns:
        Async tools that check their input and then run the originals.

    Raises:
        SchemaError: It names each tool that needs a live run, or approval that was not allowed.
    """
    natives = list(tools) if isinstance(tools, Iterable) else [tools]
    uses = Counter(native.name for native in natives if isinstance(native, FunctionTool))

    def import_one(native: Tool) -> _importing.ImportedTool:
        if not isinstance(native, FunctionTool):
            raise SchemaError("it is not a FunctionTool, so only OpenAI or a Runner can run it")
        if native.needs_approval and not approval:
            raise SchemaError(_importing.NEEDS_APPROVAL)
        return _import_tool(native, native.qualified_name if uses[native.name] > 1 else native.name)

    return _importing.import_all(natives, import_one)


def _import_tool(native: FunctionTool, name: str) -> _importing.ImportedTool:
    signature = _signature(native)
    _refuse_if_bound_to_a_run(native, signature)
    # A handled failure would come back looking like a result.
    raising = set_function_tool_failure_error_function(copy.copy(native), None)
    explain = resolve_function_tool_failure_error_function(native)

    async def execute(arguments: dict[str, Any]) -> Any:
        run = _no_run(native, arguments)
        try:
            output = await raising.on_invoke_tool(run, run.tool_arguments)
        except Exception as error:
            if explain is not None and explain is not default_tool_error_function:
                raise ToolError(await maybe_await(explain(run, error))) from error
            if signature and isinstance(error, ModelBehaviorError):
                _raise_issues(signature, run.tool_arguments)
            raise
        return _output(output)

    schema = _plain_schema(native, signature) if signature else native.params_json_schema
    rule, timeout = _approval_rule(native, signature), native.timeout_seconds
    return _importing.as_tool(
        name, native.description, schema, execute, timeout=timeout, needs_approval=rule
    )


def _plain_schema(native: FunctionTool, signature: FuncSchema) -> Schema:
    """Undo strict mode, which requires even the parameters that have a default.

    Which parameters a model is shown, and in what words, is still the tool's own choice.
    """
    if not native.strict_json_schema:
        return _importing.closed(native.params_json_schema)
    plain = signature.params_json_schema
    properties = {}
    for key, shown in native.params_json_schema.get("properties", {}).items():
        words = {"description": shown["description"]} if "description" in shown else {}
        properties[key] = plain["properties"].get(key, shown) | words
    return _importing.closed(plain | {"properties": properties})


def _approval_rule(
    native: FunctionTool, signature: FuncSchema | None
) -> bool | Callable[[ToolCall], Awaitable[bool]]:
    rule = native.needs_approval
    if not callable(rule):
        return rule

    async def needs_approval(call: ToolCall) -> bool:
        run, arguments = _no_run(native, call.arguments), call.arguments
        try:
            if signature:
                # It must judge what the function would get, after defaults and validators.
                built = signature.params_pydantic_model.model_validate(arguments)
                arguments = built.model_dump(mode="json", by_alias=True)
            return bool(await maybe_await(rule(run, arguments, run.tool_call_id)))
        except (ToolError, ValidationError):  # It cannot decide here, so a person does.
            return True

    return needs_approval


def _output(output: Any) -> Any:
    items = output if isinstance(output, list | tuple) else [output]
    blocks = [block for item in items if (block := _as_block(item))]
    if not blocks or len(blocks) < len(items):
        return _importing.json_or_text(output)
    data, parts = [], []
    for item, block in zip(items, blocks, strict=True):
        if isinstance(block, ToolOutputText):
            data.append(item)
            parts.append(block.text)
        else:
            part = media_or(block.model_dump(exclude_none=True), media_fields, block)
            data.append(media_placeholder(part) or part)
            parts.append(part)
    return present(data if items is output else data[0], parts)


def _as_block(item: Any) -> ValidToolOutputPydanticModels | None:
    if isinstance(item, dict) and "type" in item:
        try:
            return ValidToolOutputPydanticModelsTypeAdapter.validate_python(item)
        except ValidationError:
            return None
    return item if isinstance(item, ValidToolOutputPydanticModels) else None


def _signature(native: FunctionTool) -> FuncSchema | None:
    """Read the function behind `@function_tool`. A tool built directly has none."""
    function = getattr(native, "__wrapped__", None)
    if function is None:
        return None
    if not (inspect.isroutine(function) or inspect.isclass(function)):
        function = function.__call__
    return function_schema(
        function, name_override=native.name, use_docstring_info=False, strict_json_schema=False
    )


def _refuse_if_bound_to_a_run(native: FunctionTool, signature: FuncSchema | None) -> None:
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
        raise _importing.validation_error(error) from error


def _no_run(native: FunctionTool, arguments: Any) -> ToolContext[Any]:
    text = json.dumps(arguments)
    return _NoRun(None, tool_name=native.name, tool_call_id=uuid4().hex, tool_arguments=text)


class _NoRun(ToolContext[Any]):
    """Stops a directly built tool, whose needs cannot be seen, where it reads the context."""

    @property
    def context(self) -> Any:
        raise _importing.cannot_run(_importing.needs_context("it reads the context"))

    @context.setter
    def context(self, value: Any) -> None:
        """Ignore the placeholder that the constructor assigns."""
