"""OpenAI's Responses API."""

from collections.abc import Collection
from functools import partial
from types import EllipsisType
from typing import Any

from standard_tool._media import COMMON_IMAGES, Media
from standard_tool._tools import ToolCall, Tools, truncated
from standard_tool.providers import _openai
from standard_tool.providers._definitions import Strict
from standard_tool.providers._media import OFFICE, PDF, TEXTS, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    CUT_OFF,
    Call,
    Outcome,
    Reply,
    field,
    is_complete,
    items,
    of_type,
    stopped,
)

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

_Namespace = str | None | EllipsisType
_AUDIO = ("audio/wav", "audio/mpeg", "audio/mp4", "audio/webm", "audio/ogg")
_MAX_TEXT = 10_485_760
_MAX_IMAGE = 15_728_000  # Its data URL may have 20,971,520 characters.


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Write tools as the request's `tools`, or as the `tools` of a namespace in it.

    Args:
        tools: A toolset, a list of tools, or one tool.
        strict: Whether the model is held to the schemas. With "auto", each tool is if it can be.

    Returns:
        One definition for each tool, with the fields of its `meta["openai_responses"]`.

    Raises:
        SchemaError: A tool's input is not an object, or cannot be strict with `strict=True`.
    """
    functions = _openai.functions(tools, strict, "openai_responses")
    return [{"type": "function", **function} for function in functions]


def run(
    tools: Tools,
    response: object,
    *,
    context: object = None,
    approved: Collection[str | None] = (),
    media: Collection[str] | None = None,
    namespace: _Namespace = ...,
) -> list[Any]:
    """Run a response's function calls in turn, and return a `function_call_output` for each.

    It works like the other providers' `run`, with one more option. `namespace` answers only the
    calls in that namespace, or with None those at the top level. By default, all are answered.
    """
    return _within(namespace).run(tools, response, context=context, approved=approved, media=media)


async def arun(
    tools: Tools,
    response: object,
    *,
    context: object = None,
    approved: Collection[str | None] = (),
    media: Collection[str] | None = None,
    namespace: _Namespace = ...,
) -> list[Any]:
    """The async version of `run`. Calls run concurrently, unless a tool is `sequential`."""
    return await _within(namespace).arun(
        tools, response, context=context, approved=approved, media=media
    )


def pending(
    tools: Tools,
    response: object,
    *,
    context: object = None,
    namespace: _Namespace = ...,
) -> list[ToolCall]:
    """List the calls in `namespace` that would stop for approval. No hook or handler runs."""
    return _within(namespace).pending(tools, response, context=context)


async def apending(
    tools: Tools,
    response: object,
    *,
    context: object = None,
    namespace: _Namespace = ...,
) -> list[ToolCall]:
    """The async version of `pending`, for a predicate or a validator that is async."""
    return await _within(namespace).apending(tools, response, context=context)


def answer_format(schema: object, *, strict: Strict = "auto") -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.
        strict: Whether the model is held to the schema. With "auto", it is if it can be.

    Returns:
        The keyword argument `text`, for `responses.create`.

    Raises:
        SchemaError: The schema cannot be strict, with `strict=True`.
    """
    json_schema = _openai.json_schema_format(schema, strict)
    return {"text": {"format": {"type": "json_schema", **json_schema}}}


def _within(namespace: _Namespace) -> Provider:
    read = partial(_read, namespace)
    return Provider(_openai.NAMES, read, _write, _MEDIA, _openai.MAX_MEDIA, _openai.without_absent)


def _read(namespace: _Namespace, response: object) -> Reply:
    output, status = items(response, "output", "a Response"), field(response, "status")
    details = field(response, "incomplete_details")
    stop = None if status in ("completed", None) else field(details, "reason") or status
    sent = field(response, "tools") or ()
    not_strict = [field(tool, "name") for tool in sent if field(tool, "strict") is False]
    calls = []
    for item in of_type(output, "function_call"):
        name, own = field(item, "name") or "", field(item, "namespace") or None
        # A deferred function at the top level is called in a namespace of its own name.
        if namespace in (..., own) or (namespace is None and own == name):
            held_back = _held_back(item, status, stop, is_last=item is output[-1])
            call = Call(field(item, "call_id"), name, field(item, "arguments"), held_back, item)
            calls.append(call._replace(may_be_strict=own is not None or name not in not_strict))
    finals = [m for m in of_type(output, "message") if field(m, "phase") in ("final_answer", None)]
    parts = [part for last in finals[-1:] for part in field(last, "content") or ()]
    text = "".join(field(part, "text") or "" for part in parts)
    if refusals := of_type(parts, "refusal"):
        return Reply(calls, text, "refusal", status is None, field(refusals[0], "refusal"))
    return Reply(calls, text, stop, may_be_cut_off=status is None)


def _held_back(item: object, status: str | None, stop: str | None, is_last: bool) -> str | None:
    # A proxy may mark a cut call as completed, so only a later item shows that it ended.
    is_before_cut = stop in ("max_output_tokens", "incomplete") and not is_last
    if stop not in (None, "in_progress") and not is_before_cut:
        return stopped(stop)
    if field(item, "status") is not None:
        return None if field(item, "status") == "completed" else CUT_OFF
    return None if status == "completed" or is_complete(field(item, "arguments")) else CUT_OFF


def _image(media: Media) -> dict[str, Any]:
    return {"type": "input_image", "image_url": media.data_url}


def _audio(media: Media) -> dict[str, Any]:
    return {"type": "input_audio", "audio_url": media.data_url}


def _file(media: Media) -> dict[str, Any]:
    return {"type": "input_file", "filename": media.file_name, "file_data": media.data_url}


def _write(outcomes: list[Outcome]) -> list[Any]:
    outputs = []
    for outcome in outcomes:
        if (excess := len(outcome.text) - _MAX_TEXT) > 0:
            result, notes = outcome.result, outcome.text.removeprefix(outcome.result.text)
            length = len(result.text) - excess - 1000  # Leaves room to say that it was cut.
            outcome = outcome._replace(text=truncated(result, length).text + notes)
        output: dict[str, Any] = {"type": "function_call_output", "call_id": outcome.call.id}
        output["output"] = outcome.content("input_text")
        # A call made by the model's own program is answered to that program.
        if program := field(field(outcome.call.source, "caller"), "caller_id"):
            output["caller"] = {"type": "program", "caller_id": program}
        outputs.append(output)
    return outputs


_MEDIA = (
    MediaKind(COMMON_IMAGES, _image, _MAX_IMAGE, 1500),
    MediaKind(_AUDIO, _audio, by_default=False),
    MediaKind((PDF, *OFFICE, *TEXTS), _file),
)
answer = _within(...).answer
