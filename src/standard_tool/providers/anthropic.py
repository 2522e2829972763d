"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

from standard_tool._media import COMMON_IMAGES, Media
from standard_tool._tools import Tools
from standard_tool.providers import _claude
from standard_tool.providers._aliases import under_aliases
from standard_tool.providers._definitions import Strict
from standard_tool.providers._grammar import compilable
from standard_tool.providers._media import MB, PDF, TEXTS, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    CUT_OFF,
    Call,
    Outcome,
    Reply,
    came_in_one_piece,
    field,
    items,
    last_text,
    not_a_response,
    of_type,
    stopped,
)

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

_NAMES = r"[A-Za-z0-9_-]{1,128}"
# Servers that copy this API end a reply of calls with "end_turn", or with no reason.
_FINISHED = ("tool_use", "end_turn", None)


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Write tools as the request's `tools`.

    Args:
        tools: A toolset, a list of tools, or one tool.
        strict: Whether the model is held to the schemas. With "auto", each tool in turn is strict
            if it can be, and if it fits in what is left of Anthropic's budget for one request.

    Returns:
        One definition for each tool, with the fields of its `meta["anthropic"]`.

    Raises:
        SchemaError: A tool's input is not an object, or cannot be strict with `strict=True`.
    """
    entries = []
    for tool in _claude.declarations(tools, _NAMES, strict):
        entry = tool.fields("anthropic", input_schema=compilable(tool.schema), **tool.strict_flag)
        if examples := entry.get("input_examples"):  # Anthropic checks them against what is sent.
            own = tool.source.input_schema or {}
            entry["input_examples"] = [under_aliases(each, own, _claude.KEYS) for each in examples]
        entries.append(entry)
    return entries


def answer_format(schema: object) -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.

    Returns:
        The keyword argument `output_config`, for `messages.create`.

    Raises:
        SchemaError: The schema cannot be strict, which is the only mode that Anthropic offers.
    """
    sent = compilable(_claude.strict_answer_schema(schema), is_answer=True)
    return {"output_config": {"format": {"type": "json_schema", "schema": sent}}}


def _read(response: object) -> Reply:
    blocks = items(response, "content", "a Message")
    types = [field(block, "type") for block in blocks]
    if field(response, "content") is None or None in types:
        raise not_a_response(response, "a Message", "has no list of typed content blocks")
    reason = field(response, "stop_reason")
    stop = None if reason in _FINISHED else reason
    # The SDK closes the brackets of a streamed call that stops halfway, so it looks complete.
    held_back = CUT_OFF if reason is None and not came_in_one_piece(response) else stopped(stop)
    # What comes before the last fallback was written by a model that then declined.
    start = max((place for place, type_ in enumerate(types) if type_ == "fallback"), default=0)
    calls = _calls(blocks[:start], stopped("fallback")) + _calls(blocks[start:], held_back)
    texts = (field(b, "text") if field(b, "type") == "text" else None for b in blocks)
    explanation = field(field(response, "stop_details"), "explanation")
    return Reply(calls, last_text(texts), stop, reason is None, explanation)


def _calls(blocks: Sequence[Any], held_back: str | None) -> list[Call]:
    return [
        Call(field(block, "id"), field(block, "name") or "", field(block, "input"), held_back)
        for block in of_type(blocks, "tool_use")
        # A member of one of Anthropic's own toolsets is not ours, even under the same name.
        if not field(block, "toolset_name")
    ]


def _source(media: Media) -> dict[str, Any]:
    if media.media_type in (PDF, *COMMON_IMAGES):
        return {"type": "base64", "media_type": media.media_type, "data": media.base64}
    return {"type": "text", "media_type": "text/plain", "data": media.data.decode("utf-8-sig")}


def _image(media: Media) -> dict[str, Any]:
    return {"type": "image", "source": _source(media)}


def _document(media: Media) -> dict[str, Any]:
    title = {"title": media.name} if media.name else {}
    return {"type": "document", "source": _source(media), **title}


def _write(outcomes: list[Outcome]) -> list[Any]:
    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": outcome.call.id,
            "content": outcome.content(),
            "is_error": outcome.result.is_error,
        }
        for outcome in outcomes
    ]
    return [{"role": "user", "content": blocks}]


# Anthropic counts base64: 10 MB for an image, and 32 MB for a request.
_MEDIA = (MediaKind(COMMON_IMAGES, _image, 7_500_000, 600), MediaKind((PDF, *TEXTS), _document))
_API = Provider(_NAMES, _read, _write, _MEDIA, 23 * MB)
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
