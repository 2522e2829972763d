"""`Toolset`: a collection of tools, and the boundary at which a model calls them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NoReturn

from standard_tool._json import Limits
from standard_tool._tools import _calling
from standard_tool._tools._builder import adopt
from standard_tool._tools._calling import PLAIN, Entry, Terms
from standard_tool._tools._context import one_context
from standard_tool._tools._hooks import Hook, ToolCall
from standard_tool._tools._names import RENAMED, meant_name, unknown_tool
from standard_tool._tools._overrides import handing_down, taking_terms
from standard_tool._tools._pickling import by_name, calling_module
from standard_tool._tools._result import ToolResult
from standard_tool._tools._running import Driver
from standard_tool._tools._search import SearchIndex
from standard_tool._tools._searchable import index_of, search_and_call
from standard_tool._tools._shortcut import Call, quickest_call
from standard_tool.spec import StandardToolV0

_DEFAULT_LIMITS = Limits()
_APPROVED = Terms(approved=True)


class Toolset:
    """An immutable, ordered collection of tools, and the boundary at which a model calls them.

    It has a length, iterates over its tools, and finds one by name with `in` and `[]`. `+` joins
    two. In every toolset derived from this one, a tool keeps its hooks, `repair` and `limits`.

    Args:
        tools: Any Standard Tools. Given a Toolset, its tools keep their hooks.
        repair: Whether to mend the near misses that models send, such as `"5"` for `5`.
        limits: The bounds on a call's arguments, and on its result's text.
        hooks: Functions that take each `ToolCall`, and give a context manager to run it in, or
            None. They may be sync or async. The first is outermost.

    Raises:
        ValueError: Two tools have the same name.
    """

    __slots__ = ("__weakref__", "_entries", "_index", "_module", "_quickest")
    _entries: dict[str, Entry]
    _quickest: dict[str, Call]
    _index: SearchIndex
    _module: str

    def __init__(
        self,
        tools: Iterable[StandardToolV0],
        *,
        repair: bool = True,
        limits: Limits = _DEFAULT_LIMITS,
        hooks: Iterable[Hook] = (),
    ) -> None:
        if not isinstance(tools, Iterable):
            raise TypeError(f"Toolset takes a list of tools, not {tools!r}")
        if not isinstance(limits, Limits):
            raise TypeError(f"limits must be a Limits, not {limits!r}")
        outer = _as_hooks(hooks)
        inner = (
            {n: e.hooks for n, e in tools._entries.items()} if isinstance(tools, Toolset) else {}
        )
        adopted = ((given, adopt(given)) for given in tools)
        self._fill(
            Entry(
                given, tool, "all" if repair else "none", limits, outer + inner.get(tool.name, ())
            )
            for given, tool in adopted
        )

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
        object.__setattr__(self, "_quickest", {})
        object.__setattr__(self, "_index", index_of(by_names))
        object.__setattr__(self, "_module", calling_module())

    def call(
        self,
        name: str,
        arguments: Any = None,
        meta: Any = None,
        *,
        context: Any = None,
        approved: bool = False,
    ) -> ToolResult:
        """Run one tool. Nothing that a model sends makes this raise.

        Args:
            name: The tool's name.
            arguments: JSON text, bytes or a mapping.
            meta: Another name for `context`.
            context: The caller's own object, for hooks and `FromContext`. No model sees it.
            approved: Whether a person has agreed to this call, should the tool need that.

        Raises:
            RuntimeError: The tool or a hook is async, and an event loop is running. Use `acall`.
        """
        if meta is not None:
            context = one_context(context, meta)
        if type(self) is Toolset:
            return self._call(name, arguments, context, _APPROVED if approved is True else PLAIN)
        with taking_terms(self, name, approved) as terms:
            return self._call(name, arguments, context, terms)

    async def acall(
        self,
        name: str,
        arguments: Any = None,
        meta: Any = None,
        *,
        context: Any = None,
        approved: bool = False,
    ) -> ToolResult:
        """`call` for async code. A sync handler runs in a thread, unless `threaded=False`."""
        if meta is not None:
            context = one_context(context, meta)
        if type(self) is not Toolset:
            with taking_terms(self, name, approved) as terms:
                return await self._acall(name, arguments, context, terms)
        terms = _APPROVED if approved is True else PLAIN
        if type(name) is str and (call := self._quickest.get(name)):  # Saves a coroutine.
            return await call(arguments, context, terms)
        return await self._acall(name, arguments, context, terms)

    def with_hooks(self, *hooks: Hook) -> "Toolset":
        """The same tools with more hooks, which go outside those that the tools already have."""
        outer = _as_hooks(hooks)
        return _of(replace(entry, hooks=outer + entry.hooks) for entry in self._entries.values())

    def prefixed(self, prefix: str) -> "Toolset":
        """The same tools, each named `prefix + name`."""
        entries = self._entries.values()
        renamed = ((entry, entry.tool.replace(name=prefix + entry.tool.name)) for entry in entries)
        return _of(replace(entry, given=tool, tool=tool) for entry, tool in renamed)

    def filter(self, predicate: Callable[[StandardToolV0], object]) -> "Toolset":
        """The tools for which `predicate` is true."""
        return _of(entry for entry in self._entries.values() if predicate(entry.given))

    def search(self, query: str, limit: int = 5) -> "Toolset":
        """The tools that best match `query`, best first.

        Names, descriptions and parameters are indexed on the first search.

        Args:
            query: Plain words. Nothing in it is an operator.
            limit: The most tools to give.
        """
        return _of(self._entries[name] for name in self._index.best(query, limit))

    def searchable(self, keep: Iterable[str] = ()) -> "Toolset":
        """A small toolset through which a model finds and calls these tools, however many.

        It holds `search_tools(query)` and `call_tool(name, arguments)`. A call through the second
        keeps its repair, hooks, approval, context and media.

        Args:
            keep: The names of tools to list as well, beside those two.

        Raises:
            ValueError: A name in `keep` is no tool's.
        """
        names = dict.fromkeys([keep] if isinstance(keep, str) else keep)
        if unknown := [name for name in names if name not in self._entries]:
            raise ValueError(f"keep: {unknown_tool(unknown[0], list(self._entries)).text}")
        kept = [self._entries[name] for name in names]
        return _of([*kept, *search_and_call(self, self._entries, self._index)])

    def _call(self, name: Any, arguments: Any, context: Any, terms: Terms) -> ToolResult:
        if not (entry := self._find(name, may_repair=type(self).call is Toolset.call)):
            return unknown_tool(name, list(self._entries))
        return _noting_rename(name, entry, _calling.call(entry, arguments, context, terms))

    async def _acall(self, name: Any, arguments: Any, context: Any, terms: Terms) -> ToolResult:
        if not (entry := self._find(name, may_repair=type(self).acall is Toolset.acall)):
            return unknown_tool(name, list(self._entries))
        if not (call := self._quickest.get(entry.tool.name)):
            call = self._quickest[entry.tool.name] = quickest_call(entry)
        return _noting_rename(name, entry, await call(arguments, context, terms))

    def _find(self, name: Any, *, may_repair: bool = True) -> Entry | None:
        """A subclass's `call` may guard a tool by its name, so none is repaired behind its back."""
        if isinstance(name, str) and (entry := self._entries.get(name)):
            return entry
        meant = meant_name(name, self._entries) if may_repair else None
        return self._entries[meant] if meant and self._entries[meant].repair == "all" else None

    def _dispatch(self, name: str, arguments: Any, context: Any, terms: Terms) -> ToolResult:
        """Make a call on these terms, through a subclass's own `call` if there is one."""
        if type(self).call is Toolset.call:
            return self._call(name, arguments, context, terms)
        entry = self._find(name)
        with handing_down(self, self.call, entry.tool.name if entry else name, terms) as call:
            return _noting_rename(name, entry, call(arguments, context))

    async def _adispatch(self, name: str, arguments: Any, context: Any, terms: Terms) -> ToolResult:
        if type(self).acall is Toolset.acall:
            return await self._acall(name, arguments, context, terms)
        entry = self._find(name)
        with handing_down(self, self.acall, entry.tool.name if entry else name, terms) as acall:
            return _noting_rename(name, entry, await acall(arguments, context))

    async def _pending(
        self, name: str, arguments: Any, context: Any, terms: Terms, driver: Driver
    ) -> ToolCall | None:
        entry = self._find(name)
        return await _calling.pending(entry, arguments, context, terms, driver) if entry else None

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
        parts = list(self._entries.values()), type(self)
        return by_name(self, self._module) or (_of, parts, getattr(self, "__dict__", None))

    def __repr__(self) -> str:
        return f"<Toolset {', '.join(self._entries)}>"


Tools = Toolset | Iterable[StandardToolV0] | StandardToolV0


def _of(entries: Iterable[Entry], cls: type[Toolset] = Toolset) -> Toolset:
    toolset = object.__new__(cls)
    toolset._fill(entries)
    return toolset


def _as_hooks(hooks: Iterable[Hook]) -> tuple[Hook, ...]:
    if not isinstance(hooks, Iterable):
        raise TypeError(f"hooks must be a list of hooks, not {hooks!r}")
    hooks = tuple(hooks)
    if wrong := [hook for hook in hooks if not callable(hook)]:
        raise TypeError(f"a hook is a function that takes a ToolCall, not {wrong[0]!r}")
    return hooks


def _noting_rename(name: str, entry: Entry | None, result: ToolResult) -> ToolResult:
    if entry is None or entry.tool.name == name:
        return result
    return result._replace(repairs=(RENAMED, *result.repairs))


def as_toolset(tools: Tools) -> Toolset:
    if isinstance(tools, Toolset):
        return tools
    is_one = hasattr(tools, "execute") or not isinstance(tools, Iterable)
    return Toolset([tools] if is_one else tools)  # type: ignore[list-item,arg-type]


def max_bytes(toolset: Toolset, name: str) -> int:
    return toolset._entries[name].limits.max_bytes
