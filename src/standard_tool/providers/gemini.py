"""Google's Gemini API (`generate_content`)."""

from collections.abc import Mapping
from typing import Any

from standard_tool._jsonschema import Schema, transform
from standard_tool.errors import SchemaError
from standard_tool.providers._calls import Answer, Call, answer, answer_together, field, items
from standard_tool.providers._definitions import check_key, check_name, loose_schema
from standard_tool.providers._describe import described, is_portable
from standard_tool.providers._subset import Dialect, Inexpressible, rewrite
from standard_tool.tools import ToolDescription, Tools, describe_tools

__all__ = ["arun", "definitions", "run"]

# The bounds that the OpenAPI subset has, and the SDK's names for them.
_BOUNDS = {
    "minimum": "minimum",
    "maximum": "maximum",
    "minItems": "min_items",
    "maxItems": "max_items",
    "minLength": "min_length",
    "maxLength": "max_length",
}


def definitions(tools: Tools, *, openapi_subset: bool = False) -> list[Any]:
    """Give the config's `tools`.

    `openapi_subset=True` fills the older `parameters` field, not `parameters_json_schema`.
    """
    declarations = [_declaration(card, openapi_subset) for card in describe_tools(tools)]
    return [{"function_declarations": declarations}] if declarations else []


def run(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Run the first candidate's calls in turn, and give one user content with all the results."""
    return _contents(answer(tools, _calls(response), meta))


async def arun(tools: Tools, response: object, *, meta: object = None) -> list[Any]:
    """Do as `run` does, with the calls running concurrently."""
    return _contents(await answer_together(tools, _calls(response), meta))


def _declaration(card: ToolDescription, openapi_subset: bool) -> dict[str, Any]:
    check_name(card, "Gemini", r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}")
    declaration = {"name": card.name, "description": card.description}
    if not openapi_subset:
        return {**declaration, "parameters_json_schema": loose_schema(card, "Gemini")}
    try:
        schema = rewrite(card, Dialect(_holds, optional_keys=True, references=False))
    except Inexpressible as error:
        raise SchemaError(
            f"tool {card.name!r} does not fit Gemini's OpenAPI subset: {error}, "
            "or leave out openapi_subset=True"
        ) from None
    for key in schema["properties"]:
        check_key(card, key, "Gemini's OpenAPI subset", r"[A-Za-z_][A-Za-z0-9_]{0,63}")
    return {**declaration, "parameters": transform(schema, _respell)}


def _holds(keyword: str, value: Any) -> bool:
    if keyword == "pattern":
        return is_portable(value)
    if keyword == "enum":
        return all(member and isinstance(member, str) for member in value)
    return value == "date-time" if keyword == "format" else keyword in _BOUNDS


def _respell(schema: Schema) -> Schema:
    """Write one node as the SDK's `SchemaDict`."""
    if "anyOf" not in schema:
        schema.pop("additionalProperties", None)
        schema["type"] = schema["type"].upper()
        return {_BOUNDS.get(keyword, keyword): value for keyword, value in schema.items()}
    branches = [part for branch in schema.pop("anyOf") for part in branch.get("any_of", [branch])]
    values = [branch for branch in branches if branch["type"] != "NULL"] or branches
    if len(values) < len(branches):
        schema["nullable"] = True
    # Vertex AI refuses any field beside `any_of`, so each branch carries them.
    text = schema.pop("description", "")
    values = [described(schema | branch, text) for branch in values]
    return values[0] if len(values) == 1 else {"any_of": values}


def _calls(response: object) -> list[Call]:
    # The SDK's dicts are in snake_case and the REST API's in camelCase. Both omit empty fields.
    if isinstance(response, Mapping) and response.keys() & {
        "prompt_feedback", "promptFeedback", "usage_metadata", "usageMetadata",
    }:  # fmt: skip
        response = {"candidates": None, **response}
    return [
        _call(call)
        for candidate in items(response, "candidates", "a GenerateContentResponse")[:1]
        for part in field(field(candidate, "content"), "parts") or ()
        if (call := field(part, "function_call") or field(part, "functionCall"))
    ]


def _call(call: object) -> Call:
    if any(
        field(call, n) for n in ("partial_args", "partialArgs", "will_continue", "willContinue")
    ):
        raise TypeError("got one piece of a streamed call; turn off stream_function_call_arguments")
    return Call(field(call, "name") or "", field(call, "args"), call)


def _contents(answers: list[Answer]) -> list[dict[str, Any]]:
    parts = [{"function_response": _function_response(answered)} for answered in answers]
    return [{"role": "user", "parts": parts}] if parts else []


def _function_response(answered: Answer) -> dict[str, Any]:
    call, result = answered
    if result.is_error:
        response = {"error": result.text}
    else:
        # Gemini reads a `$ref` key as a pointer to an attachment, and refuses the request.
        response = {"output": result.text if _has_ref(result.data) else result.data}
    identity = {"id": call_id} if (call_id := field(call.source, "id")) else {}
    return {"name": call.name, **identity, "response": response}


def _has_ref(data: object) -> bool:
    if isinstance(data, dict):
        return "$ref" in data or any(map(_has_ref, data.values()))
    return isinstance(data, list) and any(map(_has_ref, data))
