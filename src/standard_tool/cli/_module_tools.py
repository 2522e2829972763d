"""The tools that a module offers when TARGET names no attribute.

The module does not say which of its toolsets is the one to serve. So wherever what it offers could
be a way round another toolset of its own, the user has to choose.
"""

import inspect
from collections.abc import Iterator
from itertools import takewhile
from types import ModuleType
from typing import Any

from standard_tool._json import Limits
from standard_tool._jsonschema import reachable
from standard_tool._tools import Tool, Toolset, adopt

_AnyTool = Tool[Any, Any]


def is_tool(value: object) -> bool:
    # Looked up statically first, since a proxy such as Flask's `request` raises on any access.
    if inspect.getattr_static(value, "execute", None) is None:
        return False
    texts = (getattr(value, member, None) for member in ("name", "description"))
    return not isinstance(value, type) and all(isinstance(text, str) for text in texts)


def public_tools(module: ModuleType) -> Toolset:
    """The public toolsets' tools, and the public tools that are in none of them.

    Raises:
        ValueError: With the reason why it is unclear which tools are meant.
    """
    names = getattr(module, "__all__", [name for name in vars(module) if name[:1] != "_"])
    public = {name: getattr(module, name, None) for name in names}
    toolsets = [value for value in public.values() if type(value) is Toolset]
    offered = {
        name: value
        for name, value in public.items()
        if type(value) is Toolset or (is_tool(value) and not any(value in t for t in toolsets))
    }
    _refuse_a_way_round(offered, vars(module) | public)
    tools = [tool for value in offered.values() for tool in _tools_in(value)]
    return Toolset(dict.fromkeys(tools))


def _refuse_a_way_round(offered: dict[str, Any], values: dict[str, Any]) -> None:
    guarded: dict[object, list[tuple[str, list[Any]]]] = {}
    for name, value in values.items():
        for origins, guards in (way for tool in _tools_in(value) for way in _ways_in(tool, [])):
            for origin in origins if guards else ():
                guarded.setdefault(origin, []).append((name, guards))
    toolsets = {name: value for name, value in values.items() if type(value) is Toolset}
    for name, value in offered.items():
        for tool in _tools_in(value):
            for origins, own in _ways_in(tool, []):
                for other, guards in (found for key in origins for found in guarded.get(key, ())):
                    if other != name and any(guard not in own for guard in guards):
                        raise ValueError(f"{name} offers {tool.name!r} without {other}'s guards")
        for other, toolset in toolsets.items():
            # Whatever a filter left out, or hooks do not cover, may have been left out on purpose.
            has_hooks = is_tool(value) and any(t._guards.hooks for t in _tools_in(toolset))
            was_left_out = not toolset._left_out.isdisjoint(_tools_in(value))
            if has_hooks or (was_left_out and other in offered):
                raise ValueError(f"{name} offers a tool that the toolset {other} does not")


def _tools_in(value: Any) -> list[_AnyTool]:
    if type(value) is Toolset:
        return list(value._tools.values())
    if type(value) in (list, tuple, dict):
        items = value.values() if type(value) is dict else value
        held = takewhile(lambda item: type(item) is Toolset or is_tool(item), items)
        return [tool for item in held for tool in _tools_in(item)]
    return [adopt(value)] if is_tool(value) else []


def _ways_in(tool: _AnyTool, outer: list[Any]) -> Iterator[tuple[list[object], list[Any]]]:
    """For each handler that `tool` leads to: what identifies it, and all that stands before it."""
    own = tool._guards
    guards = [*outer, *(added.hook for added in own.hooks), *filter(None, [tool.needs_approval])]
    if tool._handler.forwards_to is not None:
        for inner in tool._handler.forwards_to.values():
            yield from _ways_in(inner, guards)
        return
    ancestors = reachable([tool], _made_from)
    guards += ["no repair"] * (not own.repair) + [own.limits] * (own.limits != Limits())
    guards += [tool.input_schema] * (tool.input_schema is not ancestors[-1].input_schema)
    # Each adoption of a foreign tool has a bound method of its own.
    functions = [ancestor._handler.function for ancestor in ancestors]
    yield [f if inspect.ismethod(f) else id(f) for f in functions], guards


def _made_from(tool: _AnyTool) -> list[_AnyTool]:
    parts = [tool._given, *(tool._recipe[1] if tool._recipe else ())]
    return [part for part in parts if isinstance(part, Tool)]
