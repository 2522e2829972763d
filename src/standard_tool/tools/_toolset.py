from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NoReturn

from standard_tool._json import Limits
from standard_tool.spec import StandardToolV0
from standard_tool.tools import _calling
from standard_tool.tools._builder import adopt
from standard_tool.tools._calling import Entry
from standard_tool.tools._pickling import by_name, calling_module
from standard_tool.tools._result import ToolResult

_DEFAULT_LIMITS = Limits()


class Toolset:
    """An immutable, ordered collection of tools, and the boundary at which a model calls them.

    A tool keeps its toolset's `repair` and `limits` through `+`, `prefixed` and `filter`.
    """

    __slots__ = ("__weakref__", "_entries", "_module")
    _entries: dict[str, Entry]
    _module: str

    def __init__(
        self,
        tools: Iterable[StandardToolV0],
        *,
        repair: bool = True,
        limits: Limits = _DEFAULT_LIMITS,
    ) -> None:
        if not isinstance(tools, Iterable):
            raise TypeError(f"Toolset takes a list of tools, not {tools!r}")
        if not isinstance(limits, Limits):
            raise TypeError(f"limits must be a Limits, not {limits!r}")
        self._fill(Entry(tool, adopt(tool), "all" if repair else "none", limits) for tool in tools)

    def _fill(self, entries: Iterable[Entry]) -> None:
        by_names: dict[str, Entry] = {}
        for entry in entries:
            name = entry.tool.name
            if name in by_names:
                raise ValueError(f"two tools are named {name!r}; rename one, or use prefixed()")
            by_names[name] = entry
            if getattr(entry.tool, "_receiver", None):
                raise TypeError(f"tool {name!r} is a method; take it from an instance")
        object.__setattr__(self, "_entries", by_names)
        object.__setattr__(self, "_module", calling_module())

    def call(self, name: str, arguments: Any = None, meta: Any = None) -> ToolResult:
        """Run a tool on JSON text, bytes or a mapping. Nothing that a model sends makes it raise.

        It runs an async tool too, unless an event loop is running.
        """
        if isinstance(name, str) and (entry := self._entries.get(name)):
            return _calling.call(entry, arguments, meta)
        return _calling.unknown_tool(name, list(self._entries))

    async def acall(self, name: str, arguments: Any = None, meta: Any = None) -> ToolResult:
        """`call` for async code."""
        if isinstance(name, str) and (entry := self._entries.get(name)):
            return await _calling.acall(entry, arguments, meta)
        return _calling.unknown_tool(name, list(self._entries))

    def prefixed(self, prefix: str) -> "Toolset":
        """The same tools, each named `prefix + name`."""
        entries = self._entries.values()
        renamed = ((entry, entry.tool._renamed(prefix + entry.tool.name)) for entry in entries)
        return _of(replace(entry, given=tool, tool=tool) for entry, tool in renamed)

    def filter(self, predicate: Callable[[StandardToolV0], object]) -> "Toolset":
        """The tools for which `predicate` is true."""
        return _of(entry for entry in self._entries.values() if predicate(entry.given))

    def __add__(self, other: "Toolset") -> "Toolset":
        if not isinstance(other, Toolset):
            return NotImplemented
        return _of([*self._entries.values(), *other._entries.values()])

    def __getitem__(self, name: str) -> StandardToolV0:
        tool: StandardToolV0 = self._entries[name].given
        return tool

    def __contains__(self, item: object) -> bool:
        """Whether it holds this tool, or a tool of this name."""
        return item in self._entries if isinstance(item, str) else any(t is item for t in self)

    def __iter__(self) -> Iterator[StandardToolV0]:
        return (entry.given for entry in self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def __setattr__(self, name: str, value: NoReturn) -> NoReturn:
        raise AttributeError(f"a Toolset is immutable, so {name!r} cannot be set")

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name(self, self._module) or (_of, (list(self._entries.values()),))

    def __repr__(self) -> str:
        return f"<Toolset {', '.join(self._entries)}>"


Tools = Toolset | Iterable[StandardToolV0] | StandardToolV0


def _of(entries: Iterable[Entry]) -> Toolset:
    toolset = object.__new__(Toolset)
    toolset._fill(entries)
    return toolset


def as_toolset(tools: Tools) -> Toolset:
    if isinstance(tools, Toolset):
        return tools
    is_one = hasattr(tools, "execute") or not isinstance(tools, Iterable)
    return Toolset([tools] if is_one else tools)  # type: ignore[list-item,arg-type]


def undoing_strict_mode(tools: Tools) -> Toolset:
    """The toolset, made to undo strict mode's encodings even where it repairs nothing else."""
    toolset = as_toolset(tools)
    entries = toolset._entries.values()
    if all(entry.repair != "none" for entry in entries):
        return toolset
    return _of(replace(e, repair="strict") if e.repair == "none" else e for e in entries)


def max_bytes(toolset: Toolset, name: str) -> int:
    return toolset._entries[name].limits.max_bytes
