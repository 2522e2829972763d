"""Google's Gemini Interactions API (`client.interactions`)."""

from collections.abc import Sequence
from typing import Any

from standard_tool._tools import Tools
from standard_tool.providers import _google
from standard_tool.providers._definitions import Declaration, declare
from standard_tool.providers._media import OFFICE, PDF, Attachment, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    Call,
    FinalText,
    Outcome,
    field,
    has_field,
    items,
    last_text,
    not_a_response,
    unless_finished,
)

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

_FINISHED = ("requires_action", "completed", None)
_RARE_IMAGES = ("image/gif", "image/heic", "image/heif", "image/bmp", "image/tiff")
_AUDIO = ("audio/wav", "audio/mpeg", "audio/aac", "audio/ogg", "audio/flac", "audio/webm")
_VIDEOS = ("video/mp4", "video/mpeg", "video/webm", "video/x-flv", "video/3gpp")


def definitions(tools: Tools) -> list[Any]:
    """Write tools as the request's `tools`.

    Args:
        tools: A toolset, a list of tools, or one tool.

    Returns:
        One definition for each tool, with the fields of its `meta["gemini_interactions"]`.

    Raises:
        SchemaError: A tool's input is not an object.
    """
    return [_function(tool) for tool in declare(tools, _google.NAMES)]


def answer_format(schema: object) -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.

    Returns:
        The keyword argument `response_format`, for `interactions.create`.

    Raises:
        SchemaError: `as_schema` does not take the schema.
    """
    sent = _google.response_schema(schema)
    return {"response_format": {"type": "text", "mime_type": "application/json", "schema": sent}}


def _function(tool: Declaration) -> dict[str, Any]:
    schema = _google.without_loops(tool.schema)
    return {"type": "function", **tool.fields("gemini_interactions", parameters=schema)}


def _steps(response: object) -> Sequence[Any]:
    """Return the steps since the last user input. A stored interaction has earlier ones too."""
    status = field(response, "status")
    if not has_field(response, "steps") and field(response, "object") == "interaction":
        steps: Sequence[Any] = ()
    else:
        steps = items(response, "steps", "an Interaction")
    if status == "requires_action" and not steps:
        raise not_a_response(response, "an Interaction", "asks for action and has no steps")
    inputs = [place for place, step in enumerate(steps) if field(step, "type") == "user_input"]
    return steps[max(inputs, default=0) :]


def _calls(response: object) -> list[Call]:
    steps = _steps(response)
    answered = {
        field(step, "call_id") for step in steps if field(step, "type") == "function_result"
    }
    return [
        Call(
            field(step, "id"),
            field(step, "name") or "",
            field(step, "arguments"),
            unless_finished(response, "status", _FINISHED, field(step, "arguments")),
        )
        for step in steps
        if field(step, "type") == "function_call" and field(step, "id") not in answered
    ]


def _final_text(response: object) -> FinalText:
    text = last_text(
        "".join(field(part, "text") or "" for part in field(step, "content") or ())
        if field(step, "type") == "model_output"
        else None
        for step in _steps(response)
        if field(step, "type") != "thought"
    )
    status = field(response, "status")
    return FinalText(text, None if status in _FINISHED else status, may_be_cut_off=status is None)


def _part(item: Attachment) -> dict[str, Any]:
    kind = item.media.media_type.partition("/")[0]
    kind = kind if kind in ("image", "audio", "video") else "document"
    return {"type": kind, "mime_type": item.media.media_type, "data": item.media.base64}


_MEDIA = (
    MediaKind(_google.IMAGES, _part, _google.MAX_MEDIA),
    MediaKind((PDF, "text/csv"), _part, _google.MAX_DOCUMENT),
    MediaKind((*_RARE_IMAGES, *_AUDIO, *_VIDEOS), _part, _google.MAX_MEDIA, by_default=False),
    MediaKind(OFFICE, _part, _google.MAX_DOCUMENT, by_default=False),
)


def _results(outcomes: list[Outcome]) -> list[Any]:
    return [
        {
            "type": "function_result",
            "call_id": outcome.call.id,
            "name": outcome.call.name,
            "result": outcome.content(),
            "is_error": outcome.result.is_error,
        }
        for outcome in outcomes
    ]


_API = Provider(_google.NAMES, _calls, _results, _final_text, _MEDIA, _google.MAX_MEDIA)
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
