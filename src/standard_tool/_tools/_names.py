"""The names by which models call tools, when they are not quite the tools' own."""

import re
from collections.abc import Container

from standard_tool._check import messages
from standard_tool._tools._result import ToolResult, refusal
from standard_tool.spec import Issue

RENAMED = Issue("the tool's name, taken without the model's own prefix or suffix")

# Models leak these from their chat templates: `functions.pin`, `functions.pin:0`, `pin<|channel|>`.
_DECORATED = r"\s*(?:(?:functions?|tools?|default_api)[.:/])?(.+?)(?::[0-9]+|<\|.*|\(\))?\s*"
_LONGEST = 300


def meant_name(name: object, names: Container[str]) -> str | None:
    """The one of `names` that `name` is, once the model's own decoration is taken off."""
    if not isinstance(name, str) or len(name) > _LONGEST:
        return None
    match = re.fullmatch(_DECORATED, name)
    return match[1] if match and match[1] in names else None


def unknown_tool(name: object, names: list[str]) -> ToolResult:
    name = name if isinstance(name, str) else ""
    # Behind any other prefix may be another server's tool, so ours is only suggested.
    last = re.split(r"[.:/]|__", name[-_LONGEST:])[-1]
    likely = meant_name(name, names) or (last if last in names else None)
    return refusal("unknown_tool", messages.unknown_tool(name, names, likely))
