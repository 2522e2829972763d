"""Google's Gemini API (`generate_content`)."""

import json
import re
from collections.abc import Mapping
from typing import Any

from standard_tool._jsonschema import Schema, transform
from standard_tool._media import Media
from standard_tool._tools import ToolResult, Tools
from standard_tool.errors import SchemaError
from standard_tool.providers import _google
from standard_tool.providers._aliases import with_key_aliases
from standard_tool.providers._definitions import (
    Declaration,
    closed_if_empty,
    declare,
    warn_if_too_many,
)
from standard_tool.providers._media import PDF, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    MALFORMED,
    Call,
    Outcome,
    Reply,
    field,
    items,
    last_text,
    stopped,
)
from standard_tool.providers._subset import Inexpressible, described, rewrite

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

# The bounds that the OpenAPI subset has, and the SDK's names for them.
_BOUNDS = {
    "minimum": "minimum",
    "maximum": "maximum",
    "minItems": "min_items",
    "maxItems": "max_items",
    "minLength": "min_length",
    "maxLength": "max_length",
}
# Gemini drops a call that does not parse, or that fits no declaration, and sends only the reason.
_INVALID_CALL = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
_SERVER_TOOL_PARTS = ("executable_code", "code_execution_result", "tool_call", "tool_response")
_SUBSET_KEYS = r"[A-Za-z_][A-Za-z0-9_]{0,63}"


def definitions(tools: Tools, *, openapi_subset: bool = False) -> list[Any]:
    """Write tools as the config's `tools`. More than the 512 that Gemini takes cause a warning.

    Args:
        tools: A toolset, a list of tools, or one tool.
        openapi_subset: Fill the older field `parameters`, not `parameters_json_schema`.

    Returns:
        One entry, which declares each tool with the fields of its `meta["gemini"]`.

    Raises:
        SchemaError: A tool's input is not an object, or does not fit the OpenAPI subset.
    """
    declarations = [
        tool.fields("gemini", parameters=_in_subset(tool))
        if openapi_subset
        else tool.fields("gemini", parameters_json_schema=_google.without_loops(tool.schema))
        for tool in declare(tools, _google.NAMES, references=not openapi_subset)
    ]
    warn_if_too_many(len(declarations), 512, "Gemini")
    return [{"function_declarations": declarations}] if declarations else []


def answer_format(schema: object) -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.

    Returns:
        The keyword argument `config`, for `generate_content`. Other settings may be added to it.

    Raises:
        SchemaError: `as_schema` does not take the schema.
    """
    sent = _google.response_schema(schema)
    return {"config": {"response_mime_type": "application/json", "response_json_schema": sent}}


def _in_subset(tool: Declaration) -> Schema:
    root = closed_if_empty(tool.source, tool.schema)
    if not all(re.fullmatch(_SUBSET_KEYS, key) for key in root["properties"]):
        root = with_key_aliases(root, _SUBSET_KEYS)  # The rule is only for the root's own keys.
    try:
        schema = rewrite(root, _supports, references=False)
    except Inexpressible as error:
        raise SchemaError(
            f"tool {tool.source.name!r} does not fit Gemini's OpenAPI subset: {error}, "
            "or leave out openapi_subset=True"
        ) from None
    return transform(schema, _as_schema_dict)


def _supports(keyword: str, value: Any) -> bool:
    if keyword == "enum":
        return all(member and isinstance(member, str) for member in value)
    return value == "date-time" if keyword == "format" else keyword in _BOUNDS


def _as_schema_dict(schema: Schema) -> Schema:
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


def _field(item: object, name: str) -> Any:
    """Read a field by the SDK's name for it, or by the REST API's, which is in camelCase."""
    first, *others = name.split("_")
    camel_case = first + "".join(map(str.title, others))
    return field(item, name) or field(item, camel_case)


def _candidate(response: object) -> object:
    # A dict omits empty fields, so it may have no candidates. A Live message has a usage too.
    if isinstance(response, Mapping) and (
        response.keys() & {"prompt_feedback", "promptFeedback", "model_version", "modelVersion"}
        or list(response) in (["usage_metadata"], ["usageMetadata"])
    ):
        response = {"candidates": None, **response}
    return next(iter(items(response, "candidates", "a GenerateContentResponse")), None)


def _enum_text(reason: Any) -> str | None:
    """Return the SDK's enum member as plain text."""
    return field(reason, "value") or reason or None


def _read(response: object) -> Reply:
    candidate, feedback = _candidate(response), _field(response, "prompt_feedback")
    parts = field(field(candidate, "content"), "parts") or ()
    found = [call for part in parts if (call := _field(part, "function_call"))]
    if any(_field(call, "partial_args") or _field(call, "will_continue") for call in found):
        raise TypeError("got one piece of a streamed call; turn off stream_function_call_arguments")
    # A stream's chunk has no reason, but holds only whole calls.
    reason = _enum_text(_field(candidate, "finish_reason"))
    stop = None if reason in ("STOP", "FINISH_REASON_UNSPECIFIED") else reason
    calls = [
        Call(field(call, "id"), field(call, "name") or "", field(call, "args"), stopped(stop))
        for call in found
    ]
    return Reply(
        calls,
        last_text(map(_text, parts)),
        _enum_text(_field(feedback, "block_reason")) or stop,
        may_be_cut_off=reason is None,
        explanation=_field(feedback, "block_reason_message") or _field(candidate, "finish_message"),
        retry={"role": "user", "parts": [{"text": MALFORMED}]} if stop in _INVALID_CALL else None,
    )


def _text(part: object) -> str | None:
    if any(_field(part, name) for name in _SERVER_TOOL_PARTS):
        return None
    return "" if field(part, "thought") else field(part, "text") or ""


def _inline(media: Media) -> dict[str, Any]:
    media_type = "text/plain" if media.media_type.startswith("text/") else media.media_type
    return {"inline_data": {"mime_type": media_type, "data": media.data}}


def _write(outcomes: list[Outcome]) -> list[Any]:
    parts = []
    for call, result, text, media in outcomes:
        response = {
            "name": call.name,
            **({"id": call.id} if call.id else {}),
            "response": {"error": text} if result.is_error else {"output": _output(result, text)},
            **({"parts": media} if media else {}),
        }
        parts.append({"function_response": response})
    return [{"role": "user", "parts": parts}]


def _output(result: ToolResult, text: str) -> Any:
    """Return the result as data if Gemini accepts that, or else as `text`."""
    data, has_notes = result.for_model, text != result.text
    # Gemini reads a `$ref` key as a pointer to an attachment, and refuses the request.
    return text if has_notes or '"$ref":' in json.dumps(data) else data


# Models before Gemini 3 refuse any media in a function response.
_MEDIA = (
    MediaKind(_google.IMAGES, _inline, by_default=False),
    MediaKind((PDF, "text/*"), _inline, _google.MAX_DOCUMENT, by_default=False),
)
_API = Provider(_google.NAMES, _read, _write, _MEDIA, _google.MAX_MEDIA)
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
