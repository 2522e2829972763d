"""OpenAI's Chat Completions API, and the servers that copy it."""

from collections.abc import Mapping, MutableMapping
from typing import Any

from standard_tool._media import COMMON_IMAGES, Media
from standard_tool._tools import Tools, digest
from standard_tool.providers import _openai
from standard_tool.providers._definitions import Strict, warn_if_too_many
from standard_tool.providers._media import PDF, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    CUT_OFF,
    Call,
    Outcome,
    Reply,
    came_in_one_piece,
    field,
    is_complete,
    items,
    not_a_response,
    of_type,
    reported_error,
    stopped,
)

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

_FINISHED = ("tool_calls", "stop", "function_call")
_FINISHED_ELSEWHERE = ("tool_call", "tool_use", "end_turn", "eos", "eos_token")
_CUT_SHORT = ("length", "max_tokens", "model_length", "abort", "insufficient_system_resource")
_AUDIO = {"audio/wav": "wav", "audio/mpeg": "mp3"}


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Write tools as the request's `tools`. More than the 128 that OpenAI takes cause a warning.

    Args:
        tools: A toolset, a list of tools, or one tool.
        strict: Whether the model is held to the schemas. With "auto", each tool is if it can be.

    Returns:
        One definition for each tool, whose `function` has the fields of its `meta["openai_chat"]`.

    Raises:
        SchemaError: A tool's input is not an object, or cannot be strict with `strict=True`.
    """
    functions = _openai.functions(tools, strict, "openai_chat")
    warn_if_too_many(len(functions), 128, "OpenAI's Chat Completions API")
    return [{"type": "function", "function": function} for function in functions]


def answer_format(schema: object, *, strict: Strict = "auto") -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.
        strict: Whether the model is held to the schema. With "auto", it is if it can be.

    Returns:
        The keyword argument `response_format`, for `chat.completions.create`.

    Raises:
        SchemaError: The schema cannot be strict, with `strict=True`.
    """
    json_schema = _openai.json_schema_format(schema, strict)
    return {"response_format": {"type": "json_schema", "json_schema": json_schema}}


def _read(response: object) -> Reply:
    choice = next(iter(items(response, "choices", "a ChatCompletion")), None)
    message, reason = field(choice, "message"), field(choice, "finish_reason")
    if message is None and field(choice, "delta") is not None:
        raise TypeError("got one chunk of a stream; pass stream.get_final_completion()")
    if message is None and field(choice, "text") is not None:
        raise not_a_response(response, "a ChatCompletion", "has no message")
    listed, refusal = field(message, "tool_calls") or (), field(message, "refusal")
    if (error := reported_error(choice)) and not listed:
        raise error
    stop = "refusal" if refusal else _stop(choice)
    is_whole = bool(reason) or came_in_one_piece(response)
    calls = []
    for place, item in enumerate(listed):
        # Some compatible servers leave `type` out.
        if field(item, "type") in ("function", None) and (function := field(item, "function")):
            name, arguments = field(function, "name") or "", field(function, "arguments")
            identity = field(response, "id"), place, name, arguments
            call_id = field(item, "id") or _assign_id(item, *identity)
            held_back = _held_back(arguments, stop, is_whole, is_last=place == len(listed) - 1)
            calls.append(Call(call_id, name, arguments, held_back))
    text = field(message, "content") or ""
    if not isinstance(text, str):  # Some compatible servers send a list of parts.
        text = "".join(field(part, "text") or "" for part in of_type(text, "text"))
    return Reply(calls, text, stop, may_be_cut_off=not reason, explanation=refusal)


def _stop(choice: object) -> str | None:
    """Return the reason, if any, why the reply did not finish. An unknown reason is one."""
    reason: str = field(choice, "finish_reason") or ("error" if field(choice, "error") else "")
    return None if reason.lower() in ("", *_FINISHED, *_FINISHED_ELSEWHERE) else reason


def _held_back(arguments: object, stop: str | None, is_whole: bool, is_last: bool) -> str | None:
    # A proxy may close the brackets of a cut call, so only a later call shows that it ended.
    if stop and (stop not in _CUT_SHORT or is_last or not is_complete(arguments)):
        return stopped(stop)
    return None if is_whole or is_complete(arguments) else CUT_OFF


def _assign_id(item: Any, *identity: object) -> str:
    """Write an id into a call that came with none, so that its result has something to match."""
    call_id = digest(*identity)[:9]  # Mistral's servers take exactly nine letters and digits.
    if isinstance(item, MutableMapping):
        item["id"] = call_id
    elif not isinstance(item, Mapping):
        item.id = call_id
    return call_id


def _image(media: Media) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": media.data_url}}


def _audio(media: Media) -> dict[str, Any]:
    audio = {"data": media.base64, "format": _AUDIO[media.media_type]}
    return {"type": "input_audio", "input_audio": audio}


def _file(media: Media) -> dict[str, Any]:
    return {"type": "file", "file": {"filename": media.file_name, "file_data": media.data_url}}


def _write(outcomes: list[Outcome]) -> list[Any]:
    """A tool message holds only text, so the media follows them all in one user message."""
    messages: list[Any] = []
    media: list[Any] = []
    for call, _, text, parts in outcomes:
        messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
        if parts:
            label = f"From the result of the tool call {call.id} ({call.name}), not from the user:"
            media += [{"type": "text", "text": label}, *parts]
    return [*messages, {"role": "user", "content": media}] if media else messages


# Media needs a user message, which text-only models refuse, as Mistral does after a tool message.
_MEDIA = (
    MediaKind(COMMON_IMAGES, _image, max_count=1500, by_default=False),
    MediaKind(_AUDIO, _audio, by_default=False),
    MediaKind((PDF,), _file, by_default=False),
)
_API = Provider(_openai.NAMES, _read, _write, _MEDIA, _openai.MAX_MEDIA, _openai.without_absent)
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
