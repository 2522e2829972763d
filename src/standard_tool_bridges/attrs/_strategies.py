"""Reads cattrs' strategies for tagged unions and for subclasses.

A strategy keeps what it was given only as the default arguments of the hooks that it registers.
"""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from standard_tool_bridges.attrs._hooks import Hook, Hooks, comes_from, is_generated
from standard_tool_bridges.attrs._records import Variant

_TAGGED = "configure_tagged_union"
_TAGGED_SUBCLASSES = "_include_subclasses_with_union_strategy"
_SUBCLASSES = "_include_subclasses_without_union_strategy"


@dataclass(frozen=True)
class Member:
    """A class that a strategy may choose, with the generated hook that it would use."""

    cls: Any
    hook: Hook
    variant: Variant | None = None


def strategy_members(hooks: Hooks, tp: Any) -> list[Member]:
    """The classes that a strategy lets `tp` be. Empty if it has none, or one that is not plain."""
    structure, unstructure = (hooks.facing(mode).find(tp) for mode in ("input", "output"))
    if structure is None or unstructure is None:
        return []
    hook = structure if hooks.mode == "input" else unstructure
    members = []
    if comes_from(hook, _SUBCLASSES):
        members = list(_subclasses(hooks, tp))
    elif comes_from(unstructure, _TAGGED) and (
        comes_from(structure, _TAGGED) or comes_from(structure, _TAGGED_SUBCLASSES)
    ):
        settings = _settings(structure) | _settings(unstructure)
        for cls, tag in settings["_cl_to_tag"].items():
            if not isinstance(tp, type) or (isinstance(cls, type) and issubclass(cls, tp)):
                variant = Variant(((settings["_tag_name"], tag),), cls != settings.get("_default"))
                members.append(Member(cls, _member_hook(hook, cls, tag), variant))
    return members if all(is_generated(member.hook) for member in members) else []


def _subclasses(hooks: Hooks, cls: Any) -> Iterator[Member]:
    """Subclasses come first, because their data has all the keys of their base."""
    for subclass in cls.__subclasses__():
        yield from _subclasses(hooks, subclass)
    if (hook := hooks.find(cls)) and comes_from(hook, _SUBCLASSES):
        yield Member(cls, _settings(hook)["_base_hook"])


def _member_hook(hook: Hook, cls: Any, tag: Any) -> Hook:
    """Tagged subclasses wrap a class's own hook once for each of its bases."""
    while comes_from(hook, _TAGGED) or comes_from(hook, _TAGGED_SUBCLASSES):
        settings = _settings(hook)
        if by_class := settings.get("_exact_cl_unstruct_hooks"):
            member = by_class[cls]
        else:
            member = (settings.get("_tag_to_cl") or settings["_tag_to_hook"])[tag]
        hook = _settings(member)["_h"]
    return hook


def _settings(hook: Hook) -> dict[str, Any]:
    defaults = {name: p.default for name, p in inspect.signature(hook).parameters.items()}
    return _settings(defaults["_s"]) if comes_from(hook, _TAGGED_SUBCLASSES) else defaults
