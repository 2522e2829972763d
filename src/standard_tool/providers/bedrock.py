"""Amazon Bedrock's Converse API."""

import json
import re
from typing import Any

from standard_tool._media import COMMON_IMAGES, Media
from standard_tool._tools import Tools, digest
from standard_tool.providers import _claude
from standard_tool.providers._answers import answer_name
from standard_tool.providers._definitions import Strict
from standard_tool.providers._media import MB, OFFICE, PDF, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import (
    MALFORMED,
    Call,
    Outcome,
    Reply,
    field,
    has_field,
    last_text,
    not_a_response,
    unless_finished,
)

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

_NAMES = r"[A-Za-z0-9_-]{1,64}"
_FINISHED = ("tool_use", "end_turn", None)
_DOCUMENTS = OFFICE | {PDF: "pdf", "text/csv": "csv", "text/html": "html", "text/markdown": "md"}
_VIDEOS = {
    "video/3gpp": "three_gp",
    "video/mp4": "mp4",
    "video/mpeg": "mpeg",
    "video/quicktime": "mov",
    "video/webm": "webm",
    "video/x-flv": "flv",
    "video/x-matroska": "mkv",
    "video/x-ms-wmv": "wmv",
}


def definitions(tools: Tools, *, strict: Strict = False) -> list[Any]:
    """Write tools as the request's `toolConfig["tools"]`.

    Args:
        tools: A toolset, a list of tools, or one tool.
        strict: Whether the model is held to the schemas. With "auto", each tool in turn is strict
            if it can be, and if it fits in what is left of Claude's budget for one request.

    Returns:
        A `toolSpec` for each tool, with the fields of its `meta["bedrock"]`. A `cachePoint` among
        those becomes an entry of its own, after the tool.

    Raises:
        SchemaError: A tool's input is not an object, or cannot be strict with `strict=True`.
    """
    entries: list[Any] = []
    for tool in _claude.declarations(tools, _NAMES, strict):
        spec = tool.fields("bedrock", inputSchema={"json": tool.schema}, **tool.strict_flag)
        if not spec["description"]:  # Bedrock refuses an empty one.
            del spec["description"]
        entries.append({"toolSpec": spec})
        if "cachePoint" in spec:
            entries.append({"cachePoint": spec.pop("cachePoint")})
    return entries


def answer_format(schema: object) -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.

    Returns:
        The keyword argument `outputConfig`, for `converse`.

    Raises:
        SchemaError: The schema cannot be strict, which is the only mode that Bedrock offers.
    """
    sent = _claude.strict_answer_schema(schema)
    structure = {"jsonSchema": {"name": answer_name(schema), "schema": json.dumps(sent)}}
    return {"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}}


def _read(response: object) -> Reply:
    output, reason = field(response, "output"), field(response, "stopReason")
    if not has_field(output, "message") and reason is None:
        raise not_a_response(response, "a Converse response", "has no output message")
    blocks = field(field(output, "message"), "content") or ()
    calls = []
    for block in blocks:
        if (use := field(block, "toolUse")) and field(use, "type") != "server_tool_use":
            name, arguments = field(use, "name") or "", field(use, "input")
            held_back = unless_finished(response, "stopReason", _FINISHED, arguments)
            calls.append(Call(field(use, "toolUseId"), name, arguments, held_back))
    stop = None if reason in _FINISHED else reason
    is_malformed = reason == "malformed_tool_use"
    retry = {"role": "user", "content": [{"text": MALFORMED}]} if is_malformed else None
    return Reply(calls, last_text(map(_text, blocks)), stop, reason is None, retry=retry)


def _text(block: object) -> str | None:
    is_tool = field(block, "toolUse") or field(block, "toolResult")
    return None if is_tool else field(block, "text") or ""


def _image(media: Media) -> dict[str, Any]:
    format = media.media_type.removeprefix("image/")
    return {"image": {"format": format, "source": {"bytes": media.data}}}


def _document(media: Media) -> dict[str, Any]:
    format = _DOCUMENTS.get(media.media_type, "txt")
    # Bedrock takes few characters in a name.
    name = " ".join(re.findall(r"[A-Za-z0-9-]+", (media.name or "")[:100])) or "document"
    return {"document": {"format": format, "name": name, "source": {"bytes": media.data}}}


def _video(media: Media) -> dict[str, Any]:
    return {"video": {"format": _VIDEOS[media.media_type], "source": {"bytes": media.data}}}


def _write(outcomes: list[Outcome]) -> list[Any]:
    blocks = []
    for call, result, text, parts in outcomes:
        for place, part in enumerate(parts):
            if "document" in part:  # No two in a conversation may have the same name.
                part["document"]["name"] += f" ({digest(call.id, place)})"
        block = {
            "toolUseId": call.id,
            # Bedrock refuses blank text, so that goes in quotes.
            "content": [{"text": text if text.strip() else json.dumps(text)}, *parts],
            "status": "error" if result.is_error else "success",
        }
        blocks.append({"toolResult": block})
    return [{"role": "user", "content": blocks}]


_MEDIA = (
    MediaKind(COMMON_IMAGES, _image, 3_750_000, 20),
    MediaKind((*_DOCUMENTS, "text/*", "application/json"), _document, 4_500_000, 5),
    MediaKind(_VIDEOS, _video, by_default=False),
)
_API = Provider(_NAMES, _read, _write, _MEDIA, 18 * MB)  # A request holds 25 MB, as base64.
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
