"""Ollama's own chat API."""

from operator import attrgetter
from typing import Any

from standard_tool._jsonschema import Place, Schema, embed, follow, transform, used_definitions
from standard_tool._tools import Tools
from standard_tool.providers._answers import answer_schema
from standard_tool.providers._definitions import Declaration, declare
from standard_tool.providers._grammar import compilable
from standard_tool.providers._media import MB, MediaKind
from standard_tool.providers._provider import Provider
from standard_tool.providers._replies import Call, Outcome, Reply, field, not_a_response, stopped
from standard_tool.providers._subset import described, describing, labelled

__all__ = ["answer", "answer_format", "apending", "arun", "definitions", "pending", "run"]

_NAMES = r"(?s).*"
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


def definitions(tools: Tools) -> list[Any]:
    """Write tools as the request's `tools`.

    Ollama's client keeps only the `type`, `items`, `enum` and `description` of each parameter,
    so the rest of its schema is put into that description.

    Args:
        tools: A toolset, a list of tools, or one tool.

    Returns:
        One definition for each tool, whose `function` has the fields of its `meta["ollama"]`.

    Raises:
        SchemaError: A tool's input is not an object.
    """
    declared = declare(tools, _NAMES, references=False)
    return [{"type": "function", "function": _function(tool)} for tool in declared]


def answer_format(schema: object) -> dict[str, Any]:
    """Ask for a final answer of a given type, which `answer` then reads.

    Args:
        schema: Anything that `as_schema` takes.

    Returns:
        The keyword argument `format`, for `chat` or `generate`.

    Raises:
        SchemaError: `as_schema` does not take the schema.
    """
    return {"format": compilable(answer_schema(schema), is_answer=True)}


def _function(tool: Declaration) -> dict[str, Any]:
    definitions: Schema = {}
    body = embed(tool.schema, "Input", definitions)
    root = Place({"$defs": definitions})
    # A small model reads a schema best in place, so one level of references is written out.
    body = transform(body, lambda part: follow(root.schema, part))
    used = used_definitions(body, definitions)
    properties = {
        key: _parameter(place)
        for key, schema in body.pop("properties").items()
        if (place := root.of(schema)).types
    }
    parameters = {"type": body.pop("type"), "properties": properties}
    parameters["required"] = body.pop("required", [])
    if still_named := used_definitions(parameters, definitions):
        parameters["$defs"] = still_named
    if body.get("additionalProperties") is False:  # A model assumes that much.
        del body["additionalProperties"]
    # The client drops the root's other keywords, and many models' templates leave out `$defs`.
    notes = described(describing({}, body), before=tool.source.description)
    notes = described(notes, after=labelled("$defs", used) if used else "")
    return tool.fields("ollama", description=notes.get("description", ""), parameters=parameters)


def _parameter(place: Place) -> Schema:
    flat, _, nullable = place.merged_without_null
    rest = {keyword: value for keyword, value in flat.items() if keyword not in ("type", "title")}
    types = place.types - {"integer"} if "number" in place.types else place.types
    names = [name for name in _TYPES if name in types]
    kept: Schema = {}
    if len(place.types) < len(_TYPES):
        kept["type"] = names[0] if len(names) == 1 else names
    if "items" in rest and "prefixItems" not in rest:
        kept["items"] = rest.pop("items")
    elif "array" in kept.get("type", ()):
        kept["items"] = {}
    if members := [rest.pop("const")] if "const" in rest else rest.pop("enum", None):
        kept["enum"] = [*members, None] if nullable and None not in members else members
    return describing(kept, rest)


def _read(response: object) -> Reply:
    done, reason = field(response, "done"), field(response, "done_reason") or None
    if done is False:
        reason = "incomplete"
    stop = None if reason == "stop" else reason
    if isinstance(text := field(response, "response"), str):  # `generate` has no message.
        return Reply([], text, stop, may_be_cut_off=done is None)
    message = field(response, "message")
    if all(field(message, name) is None for name in ("role", "content", "tool_calls")):
        raise not_a_response(response, "a ChatResponse", "has no message")
    calls = [
        Call(field(item, "id"), field(call, "name") or "", field(call, "arguments"), stopped(stop))
        for item in field(message, "tool_calls") or ()
        if (call := field(item, "function"))
    ]
    return Reply(calls, field(message, "content") or "", stop, may_be_cut_off=done is None)


def _write(outcomes: list[Outcome]) -> list[Any]:
    messages = []
    for call, _, text, images in outcomes:
        message = {"role": "tool", "tool_name": call.name, "content": text}
        identity = {"tool_call_id": call.id} if call.id else {}
        messages.append(message | identity | ({"images": images} if images else {}))
    return messages


# Images go as bytes. Given text, the client would send the file at that path, if there were one.
_MEDIA = (MediaKind(("image/png", "image/jpeg", "image/webp"), attrgetter("data")),)
_API = Provider(_NAMES, _read, _write, _MEDIA, 100 * MB)
run, arun, answer = _API.run, _API.arun, _API.answer
pending, apending = _API.pending, _API.apending
