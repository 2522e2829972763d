"""Which arguments are secret, so that the forms and the questions for approval mask the same."""

import json
import re
from typing import Any

import msgspec

from standard_tool._json import encode
from standard_tool._jsonschema import Place, reachable
from standard_tool._schemas import is_marked_secret
from standard_tool._tools import ToolCall, describe_tools

MASK = "••••••••"

is_secret_name = re.compile(r"(?i)(pass(word|phrase|wd)|secret|api[_-]?key)$").search


def approval_question(call: ToolCall) -> str:
    """What to ask the person who approves a call: its name and arguments, with secrets masked."""
    return f"Allow {call.name} to run with these arguments?\n{shown_arguments(call, indent=2)}"


def shown_arguments(call: ToolCall, indent: int = 0) -> str:
    """A call's arguments as JSON text for the person who approves it, with secrets masked."""
    root = Place(describe_tools(call.tool)[0].input_schema or {})
    text = msgspec.json.format(encode(_masked(call.arguments, [root])), indent=indent).decode()
    # A terminal or a dialog acts on control characters, which could hide what is being approved.
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def _masked(value: Any, places: list[Place], name: str = "", is_secret: bool = False) -> Any:
    """`places` are the schemas that may describe `value`, whichever union members it fits."""
    places = reachable(places, Place.in_place)
    is_secret = is_secret or any(is_marked_secret(place.schema) for place in places)
    if isinstance(value, dict):
        return {k: _masked(v, _parts(places, k), k, is_secret) for k, v in value.items()}
    if isinstance(value, list):
        return [_masked(v, _parts(places, i), name, is_secret) for i, v in enumerate(value)]
    is_choice = value is None or isinstance(value, bool) or (places and places[0].members)
    is_secret = is_secret or bool(isinstance(value, str) and is_secret_name(name))
    return MASK if is_secret and not is_choice else value


def _parts(places: list[Place], key: str | int) -> list[Place]:
    """The schemas that may describe one key or one item."""
    parts = []
    for place in places:
        rest = "items" if isinstance(key, int) else "additionalProperties"
        if key in place.slots:
            parts.append(place.slots[key])
            continue
        if rest in place.schema:
            parts.append(place.at(rest))
        parts += map(place.of, place.schema.get("patternProperties", {}).values())
    return parts
