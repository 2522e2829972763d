"""Typed answers. A model's final text is read like the arguments of a tool call."""

import re
from typing import Any

from standard_tool._json import Limits, encode, keep_digits
from standard_tool._json_repair import parse_with_repair
from standard_tool._jsonschema import Place, Schema, as_one_object, with_items, wrap
from standard_tool._schemas import as_schema
from standard_tool._tools import Toolset, describe_tools, standard_tool
from standard_tool.errors import ReplyError
from standard_tool.providers._aliases import UndoStrict, under_own_keys
from standard_tool.providers._replies import Reply, is_complete
from standard_tool.spec import StandardToolV0

_WRAPPER_KEY = "result"


def answer_name(schema: object) -> str:
    """Return the name of a class, which tells the model what it is writing, or else "answer"."""
    name = schema.__name__ if isinstance(schema, type) else ""
    return name if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) else "answer"


def answer_schema(schema: object) -> Schema:
    """Return the JSON Schema of an answer, with the object at its root that providers demand."""
    own = _own_schema(as_schema(schema))
    return with_items(wrap(own, _WRAPPER_KEY) if _is_wrapped(own) else as_one_object(own))


def read_answer(schema: object, reply: Reply, undo_strict: UndoStrict | None) -> Any:
    """Return the library's value for the text that ended a reply."""
    text = _final_text(reply)
    standard = as_schema(schema)
    own = _own_schema(standard)
    _read(None, text)  # Raises a call's own error, if it is not JSON.
    data, _ = parse_with_repair(text, Limits(), keep_digits)
    if undo_strict:
        data = undo_strict(data, answer_schema(standard))
    if _is_wrapped(own) and isinstance(data, dict):
        # A model that is not held to the schema may leave the wrapper out.
        is_bare = data.keys() != {_WRAPPER_KEY} and "object" in Place(own).types
        if not is_bare:
            repaired = _read(wrap({}, _WRAPPER_KEY), text)
            data = data.get(_WRAPPER_KEY, repaired[_WRAPPER_KEY])
    # Repair would take null or "" for a call with no arguments, and so invent an empty answer.
    text = encode(under_own_keys(data, own)).decode()
    return _read(standard, text, repair=data not in (None, ""))


def _final_text(reply: Reply) -> str:
    stop, explanation, text = reply.stop, reply.explanation, reply.text.strip()
    if stop is None and reply.calls:
        stop, explanation = "tool_call", "the model called a tool, so `run` comes first"
    if stop is not None:
        detail = f": {explanation}" if explanation else ""
        raise ReplyError(f"the reply ended with no answer ({stop}){detail}", stop)
    if not text:
        reason = "incomplete" if reply.may_be_cut_off else "empty"
        raise ReplyError("the reply holds no text", reason)
    if reply.may_be_cut_off and text.startswith(("{", "[", "`")) and not is_complete(text):
        raise ReplyError("the reply was cut off inside its answer", "incomplete")
    return text


def _is_wrapped(schema: Schema) -> bool:
    """Whether the root is anything but one object with named keys: a list, a union, a map."""
    root = Place(schema)
    is_record = root.slots or root.merged.schema.get("additionalProperties") is False
    is_union = any(part.unions for part in root.whole)
    is_object = "object" in root.types and (
        "type" not in root.merged.schema or len(root.types) == 1
    )
    return not (is_object and is_record) or is_union or root.members is not None


def _recorder(schema: Any, kept: list[Any]) -> StandardToolV0:
    """A tool that only appends its input to `kept`."""
    return standard_tool(
        name="answer", description="", input_schema=schema, execute=lambda value: kept.append(value)
    )


def _own_schema(schema: object) -> Schema:
    return describe_tools(_recorder(schema, []))[0].input_schema or {}


def _read(schema: object, text: str, *, repair: bool = True) -> Any:
    """Put `text` through a call's decoding and repair, and through its check if there is one."""
    kept: list[Any] = []
    result = Toolset([_recorder(schema, kept)], repair=repair).call("answer", text)
    if result.exception is not None:
        raise result.exception
    return kept[0]
