"""What toolsets add to a tool. It is a part of the tool, so that every copy of the tool has it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from standard_tool._json import Limits

DEFAULT_LIMITS = Limits()


class AddedHook(NamedTuple):
    hook: Callable[..., Any]
    tool: Any
    """The tool as it was where the hook was added, which is how the hook sees it."""


@dataclass(frozen=True, slots=True)
class Guards:
    """A tool's hooks, outermost first, and its settings. A later toolset can only add to them."""

    hooks: tuple[AddedHook, ...] = ()
    repair: bool = True
    limits: Limits = DEFAULT_LIMITS
    unprefixed: Any = None
    """The tool before `prefixed` renamed it, which is how its approval rule sees it."""
    forwarded_by: tuple[Any, ...] = ()
    """During one call: each `call_tool` that led here and has an approval rule or a formatter."""

    def inside(
        self, hooks: Sequence[Callable[..., Any]], repair: bool, limits: Limits, tool: Any
    ) -> "Guards":
        """These guards inside those of another toolset, which knows their tool as `tool`."""
        if not hooks and repair and limits is DEFAULT_LIMITS:
            return self
        outer = tuple(AddedHook(hook, tool) for hook in hooks)
        # A hook that is added again moves outwards, and runs once.
        inner = tuple(each for each in self.hooks if each not in outer)
        limits = _tighter(self.limits, limits)
        return replace(self, hooks=outer + inner, repair=self.repair and repair, limits=limits)


NO_GUARDS = Guards()


def _tighter(first: Limits, second: Limits) -> Limits:
    """Each limit that either one sets, and the lower where both do."""
    if second is DEFAULT_LIMITS:
        return first
    chosen = {}
    for field in fields(Limits):
        default = getattr(DEFAULT_LIMITS, field.name)
        values = {getattr(first, field.name), getattr(second, field.name)} - {default}
        chosen[field.name] = min(values, default=default)
    return Limits(**chosen)
