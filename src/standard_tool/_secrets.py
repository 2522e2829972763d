"""Which arguments are secret, so that the forms and the questions for approval mask the same."""

import json
import re
from typing import Any

import msgspec

from standard_tool._check import Part, possible_parts, possibly_inside
from standard_tool._json import encode
from standard_tool._schemas import is_marked_secret
from standard_tool._tools import ToolCall, adopt, describe_tools

MASK = "••••••••"

is_secret_name = re.compile(r"(?i)(pass(word|phrase|wd)|secret|api[_-]?key)$").search


def approval_question(call: ToolCall) -> str:
    """What to ask the person who approves a call: its name and arguments, with secrets masked."""
    return f"Allow {call.name} to run with these arguments?\n{shown_arguments(call, indent=2)}"


def shown_arguments(call: ToolCall, indent: int = 0) -> str:
    """A call's arguments as JSON text for the person who approves it, with secrets masked."""
    check = (port := adopt(call.tool)._input) and port.input_check
    # A foreign schema that cannot be read has no check. Describing it raises, and shows nothing.
    root = check.root if check else Part(describe_tools(call.tool)[0].input_schema or {})
    arguments = masked(call.arguments, [root])
    text = msgspec.json.format(encode(arguments), indent=indent).decode()
    # A terminal or a dialog acts on control characters, which could hide what is being approved.
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def masked(value: Any, nodes: list[Part], name: str = "", is_secret: bool = False) -> Any:
    """Mask what any schema that may describe `value` calls secret, whichever branches it fits."""
    parts = possible_parts(nodes)
    is_secret = is_secret or any(is_marked_secret(part.schema) for part in parts)
    if isinstance(value, dict):
        return {k: masked(v, possibly_inside(parts, k), k, is_secret) for k, v in value.items()}
    if isinstance(value, list):
        return [masked(v, possibly_inside(parts, i), name, is_secret) for i, v in enumerate(value)]
    # A value that the schema itself lists is public, and the person needs to see the choice.
    is_listed = any(value in (part.own_members or ()) for part in parts)
    is_choice = value is None or isinstance(value, bool) or is_listed
    is_secret = is_secret or bool(isinstance(value, str) and is_secret_name(name))
    return MASK if is_secret and not is_choice else value
