"""The options that a tool is made with."""

from collections.abc import Mapping
from typing import Any, TypedDict

from standard_tool._tools._hooks import NeedsApproval


class Options(TypedDict, total=False):
    """What `standard_tool`, `@tool` and `Tool.replace` share, but for name and description."""

    title: str | None
    annotations: Mapping[str, Any] | None
    meta: Mapping[str, Any] | None
    timeout: float | None
    threaded: bool
    needs_approval: NeedsApproval
    sequential: bool


class Changes(Options, total=False):
    """What `Tool.replace` takes."""

    name: str
    description: str


OPTION_NAMES = tuple(Changes.__annotations__)


def checked_options(options: dict[str, Any]) -> dict[str, Any]:
    """Give `options` back, or raise for the first that is wrong."""
    name, timeout = options["name"], options["timeout"]
    if not isinstance(name, str) or not name:
        raise ValueError(f"a tool's name must be a string that is not empty, not {name!r}")
    if not isinstance(options["description"], str) or not isinstance(options["title"], str | None):
        raise TypeError(f"tool {name!r}: the description and the title must be strings")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise ValueError(f"tool {name!r}: timeout must be seconds above 0, not {timeout!r}")
    if not isinstance(meta := options["meta"], Mapping | None):
        raise TypeError(f"tool {name!r}: meta must be a mapping, not {meta!r}")
    if not isinstance(rule := options["needs_approval"], bool) and not callable(rule):
        raise TypeError(
            f"tool {name!r}: needs_approval must be a bool or a function of the call, not {rule!r}"
        )
    return options
