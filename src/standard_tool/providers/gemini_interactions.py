"""Google's Gemini Interactions API (`client.interactions`)."""

from typing import Any

from standard_tool._media import Media
from standard_tool._tools import Tools
from standard_tool.providers import _google
from standard_tool.providers._definitions import declare
from standard_tool.providers._media import OFFICE, PDF, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    Call,
    Outcome,
    Reply,
    field,
    has_field,
    items,
    last_text,
    not_a_response,
    of_type,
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
    functions = [
        tool.fields("gemini_interactions", parameters=_google.without_loops(tool.schema))
        for tool in declare(tools, _google.NAMES)
    ]
    return [{"type": "function", **function} for function in functions]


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


def _read(response: object) -> Reply:
    status = field(response, "status")
    is_empty = not has_field(response, "steps") and field(response, "object") == "interaction"
    steps = () if is_empty else items(response, "steps", "an Interaction")
    if status == "requires_action" and not steps:
        raise not_a_response(response, "an Interaction", "asks for action and has no steps")
    # A stored interaction also has the steps before the last user input.
    inputs = [place for place, step in enumerate(steps) if field(step, "type") == "user_input"]
    steps = steps[max(inputs, default=0) :]
    answered = {field(step, "call_id") for step in of_type(steps, "function_result")}
    calls = []
    for step in of_type(steps, "function_call"):
        if field(step, "id") not in answered:
            name, arguments = field(step, "name") or "", field(step, "arguments")
            held_back = unless_finished(response, "status", _FINISHED, arguments)
            calls.append(Call(field(step, "id"), name, arguments, held_back))
    stop = None if status in _FINISHED else status
    return Reply(calls, last_text(map(_text, steps)), stop, may_be_cut_off=status is None)


def _text(step: object) -> str | None:
    if field(step, "type") == "model_output":
        return "".join(field(part, "text") or "" for part in field(step, "content") or ())
    return "" if field(step, "type") == "thought" else None


def _part(media: Media) -> dict[str, Any]:
    kind = media.media_type.partition("/")[0]
    kind = kind if kind in ("image", "audio", "video") else "document"
    return {"type": kind, "mime_type": media.media_type, "data": media.base64}


def _write(outcomes: list[Outcome]) -> list[Any]:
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


_MEDIA = (
    MediaKind(_google.IMAGES, _part),
    MediaKind((PDF, "text/csv"), _part, _google.MAX_DOCUMENT),
    MediaKind((*_RARE_IMAGES, *_AUDIO, *_VIDEOS), _part, by_default=False),
    MediaKind(OFFICE, _part, _google.MAX_DOCUMENT, by_default=False),
)
_API = Provider(_google.NAMES, _read, _write, _MEDIA, _google.MAX_MEDIA)
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
