"""`Toolset`, and what providers, integrations and commands use to describe and call its tools."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NoReturn, cast, final

from standard_tool._issues import format_issues
from standard_tool._json import PROGRAM_LIMITS, InvalidData, Limits, copy_json, json_form
from standard_tool._jsonschema import (
    Schema,
    as_one_object,
    follow,
    localize,
    share_repeats,
    with_items,
    with_true_formats,
    wrap,
)
from standard_tool._schemas import Mode, advertised
from standard_tool._tools._builder import adopt
from standard_tool._tools._call import (
    call_blocking,
    find,
    pending,
    refuse_if_async_in_loop,
    run_call,
    tool_meant,
)
from standard_tool._tools._guards import DEFAULT_LIMITS, NO_GUARDS
from standard_tool._tools._hooks import Hook, ToolCall
from standard_tool._tools._loop import run_blocking
from standard_tool._tools._names import aliases_for, unknown_tool
from standard_tool._tools._parameters import defining
from standard_tool._tools._progress import OnProgress
from standard_tool._tools._result import ToolResult
from standard_tool._tools._search import AnyTool, SearchIndex, search_and_call
from standard_tool._tools._steps import NO_OPTIONS, CallOptions
from standard_tool._tools._threads import BLOCKING, ON_LOOP
from standard_tool._tools._tool import by_name, calling_module
from standard_tool.errors import SchemaError
from standard_tool.spec import StandardToolV0


@dataclass(frozen=True, slots=True)
class ToolDefinition:
    """A tool as plain data, for an adapter to offer to a framework.

    Attributes:
        name: A name that every provider takes, and that `call` accepts.
        title: A name for people.
        description: What a model reads.
        input_schema: JSON Schema with an object at its root.
        output_schema: JSON Schema of a result's `data`, if that is known. A `format` that a
            result may break, as a time with no offset breaks `date-time`, is given as `x-format`.
        annotations: MCP's hints, in its camelCase.
        meta: The tool's static data.
        may_need_approval: Whether `pending` can ever return a call to it.
        sequential: Whether its calls must not overlap with others.
    """

    name: str
    title: str | None
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None
    annotations: dict[str, Any]
    meta: Mapping[str, Any]
    may_need_approval: bool
    sequential: bool

    def wrapped_output_schema(self, key: str) -> dict[str, Any]:
        """The schema of `{key: result.data}`, for a host whose results must be objects."""
        return wrap(self.output_schema or {}, key)


@final
class Toolset:
    """An immutable, ordered collection of tools, and the boundary at which a model calls them.

    It has a length, iterates over its tools, and finds one by name with `in` and `[]`. `+` joins
    two. Hooks, `repair` and `limits` become a part of each tool, so one that is taken out keeps
    them in the next toolset, which can only add to them. It cannot be subclassed: use hooks.

    Args:
        tools: Any Standard Tools.
        repair: Whether to repair the near misses that models send, such as `"5"` for `5`.
        limits: The bounds on a call's arguments, and on its result's text.
        hooks: Functions that take each `ToolCall`, and return a context manager to run it in, or
            None. They may be sync or async. The first is outermost.

    Raises:
        ValueError: Two tools have the same name.
    """

    __slots__ = ("__weakref__", "_index", "_left_out", "_module", "_tools")
    _tools: dict[str, AnyTool]
    _index: SearchIndex
    _module: str
    _left_out: frozenset[AnyTool]
    """What `filter` removed on the way here, which the command line must not offer beside it."""

    def __init__(
        self,
        tools: Iterable[StandardToolV0],
        *,
        repair: bool = True,
        limits: Limits = DEFAULT_LIMITS,
        hooks: Iterable[Hook] = (),
    ) -> None:
        if not isinstance(tools, Iterable):
            raise TypeError(f"Toolset takes a list of tools, not {tools!r}")
        if not isinstance(limits, Limits):
            raise TypeError(f"limits must be a Limits, not {limits!r}")
        outer, by_names = _as_hooks(hooks), {}
        for tool in map(adopt, tools):
            if tool.name in by_names:
                raise ValueError(
                    f"two tools are named {tool.name!r}; rename one, or use prefixed()"
                )
            tool._refuse_if_unbound()
            guards = tool._guards.inside(outer, bool(repair), limits, tool._as_given)
            by_names[tool.name] = tool._with_guards(guards, tool.timeout)
        object.__setattr__(self, "_tools", by_names)
        object.__setattr__(self, "_index", SearchIndex(by_names))
        object.__setattr__(self, "_left_out", frozenset())
        object.__setattr__(self, "_module", calling_module())

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError(
            "Toolset cannot be subclassed, since a derived toolset would lose the overrides; "
            "run code around its calls with hooks, as in Toolset(tools, hooks=[...])"
        )

    def _without(self, left_out: Iterable[AnyTool]) -> "Toolset":
        """Record what was left out of this new toolset, and return it."""
        object.__setattr__(self, "_left_out", frozenset(left_out))
        return self

    def call(
        self,
        name: str,
        arguments: Any = None,
        context: Any = None,
        *,
        id: str | None = None,
        approved: bool = False,
        on_progress: OnProgress | None = None,
        guarded: bool = False,
    ) -> ToolResult:
        """Run one tool. Nothing that a model sends makes this raise.

        Args:
            name: The tool's name.
            arguments: JSON text, bytes or a mapping.
            context: The caller's own object, for hooks and `FromContext`. No model sees it.
            id: The provider's or the framework's id for the call, which hooks can read.
            approved: Whether a person has agreed to this call, should the tool need that.
            on_progress: A sync or async function of `(done, total, message)`. It gets each
                `report_progress`, in order and before the result. Its errors are only logged.
            guarded: Whether a guard outside the toolset, such as a framework's, may have judged
                these arguments. Then the only repair is of a number in quotes.

        Raises:
            RuntimeError: The tool or a hook is async, and an event loop is running. Use `acall`.
        """
        options = NO_OPTIONS
        if approved or guarded or on_progress is not None or id is not None:
            options = CallOptions(id, approved is True, on_progress, guarded=guarded)
        return call_blocking(find(self._tools, name, arguments, options), context, options)

    async def acall(
        self,
        name: str,
        arguments: Any = None,
        context: Any = None,
        *,
        id: str | None = None,
        approved: bool = False,
        on_progress: OnProgress | None = None,
        guarded: bool = False,
    ) -> ToolResult:
        """`call` for async code. A sync handler runs in a thread, unless `threaded=False`."""
        options = NO_OPTIONS
        if approved or guarded or on_progress is not None or id is not None:
            options = CallOptions(id, approved is True, on_progress, guarded=guarded)
        found = find(self._tools, name, arguments, options)
        return await run_call(found, context, options, ON_LOOP)

    def pending(
        self,
        name: str,
        arguments: Any = None,
        *,
        context: Any = None,
        id: str | None = None,
        guarded: bool = False,
    ) -> ToolCall | None:
        """Return the call if it would wait for approval, or else None. No hook or handler runs."""
        return Request(self, name, arguments, context, CallOptions(id, guarded=guarded)).pending()

    async def apending(
        self,
        name: str,
        arguments: Any = None,
        *,
        context: Any = None,
        id: str | None = None,
        guarded: bool = False,
    ) -> ToolCall | None:
        """`pending` for async code, or for an approval rule or a validator that is async."""
        options = CallOptions(id, guarded=guarded)
        return await Request(self, name, arguments, context, options).apending()

    def definitions(self) -> list[ToolDefinition]:
        """Describe each tool, for an adapter. The schemas are copies that it may change.

        Raises:
            SchemaError: A tool has no JSON Schema, or its input cannot be an object.
        """
        aliases = aliases_for(self._tools)
        return [
            ToolDefinition(
                name=aliases.get(tool.name, tool.name),
                title=tool.title,
                description=tool.description,
                input_schema=deepcopy(tool.parameters()),
                output_schema=tool.output_schema
                and deepcopy(with_true_formats(tool.output_schema)),
                annotations=tool.annotations,
                meta=tool.meta,
                may_need_approval=tool.may_need_approval,
                sequential=tool.sequential,
            )
            for tool in describe_tools(self)
        ]

    def with_hooks(self, *hooks: Hook) -> "Toolset":
        """The same tools with more hooks, which go outside those that the tools already have."""
        return Toolset(self._tools.values(), hooks=hooks)._without(self._left_out)

    def prefixed(self, prefix: str) -> "Toolset":
        """The same tools, each named `prefix + name`."""
        renamed = [_prefixed(tool, prefix) for tool in self._tools.values()]
        return Toolset(renamed)._without(self._left_out)

    def filter(self, predicate: Callable[[StandardToolV0], object]) -> "Toolset":
        """The tools for which `predicate` is true."""
        kept = [tool for tool in self._tools.values() if predicate(tool._as_given)]
        return Toolset(kept)._without(self._left_out.union(self._tools.values()).difference(kept))

    def search(self, query: str, limit: int = 5) -> "Toolset":
        """The tools that best match `query`, best first.

        Names, descriptions and parameters are indexed on the first search.

        Args:
            query: Plain words. Nothing in it is an operator.
            limit: The most tools to return.
        """
        return Toolset(self._index.best(query, limit))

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
        if unknown := [name for name in names if name not in self._tools]:
            raise ValueError(f"keep: {unknown_tool(unknown[0], list(self._tools))}")
        kept = [self._tools[name] for name in names]
        return Toolset([*kept, *search_and_call(self._index)])._without(self._left_out)

    def __add__(self, other: "Toolset") -> "Toolset":
        if not isinstance(other, Toolset):
            return NotImplemented
        joined = Toolset([*self._tools.values(), *other._tools.values()])
        return joined._without(self._left_out | other._left_out)

    def __getitem__(self, name: str) -> StandardToolV0:
        return _taken_out(self._tools[name])

    def __contains__(self, item: object) -> bool:
        """Whether it holds this tool, or a tool of this name."""
        return item in (self._tools if isinstance(item, str) else self._tools.values())

    def __iter__(self) -> Iterator[StandardToolV0]:
        return map(_taken_out, self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def __setattr__(self, name: str, value: NoReturn) -> NoReturn:
        raise AttributeError(f"a Toolset is immutable, so {name!r} cannot be set")

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name(self, self._module) or (Toolset, (list(self._tools.values()),))

    def __repr__(self) -> str:
        return f"<Toolset {', '.join(self._tools)}>"


Tools = Toolset | Iterable[StandardToolV0] | StandardToolV0


def _taken_out(tool: AnyTool) -> StandardToolV0:
    """The user's own object, unless that would lack the tool's guards."""
    own: StandardToolV0 = tool._as_given if tool._guards is NO_GUARDS else tool
    return own


def _prefixed(tool: AnyTool, prefix: str) -> AnyTool:
    renamed, guards = tool.replace(name=prefix + tool.name), tool._guards
    if callable(tool.needs_approval) and guards.unprefixed is None:
        return renamed._with_guards(replace(guards, unprefixed=tool._as_given), tool.timeout)
    return renamed


def _as_hooks(hooks: Iterable[Hook]) -> tuple[Hook, ...]:
    if not isinstance(hooks, Iterable):
        raise TypeError(f"hooks must be a list of hooks, not {hooks!r}")
    hooks = tuple(hooks)
    if wrong := [hook for hook in hooks if not callable(hook)]:
        raise TypeError(f"a hook is a function that takes a ToolCall, not {wrong[0]!r}")
    return hooks


def as_toolset(tools: Tools) -> Toolset:
    """Return a toolset, a list of tools or one tool as a Toolset."""
    if isinstance(tools, Toolset):
        return tools
    is_one = hasattr(tools, "execute") or not isinstance(tools, Iterable)
    return Toolset([tools] if is_one else tools)  # type: ignore[list-item,arg-type]


def tool_called(toolset: Toolset, name: Any) -> AnyTool | None:
    """The tool that a call to this name, or to this alias, is for."""
    tools = toolset._tools
    if isinstance(name, str) and name in tools:
        return tools[name]
    return cast(AnyTool | None, tool_meant(tools, name)[0])


def max_bytes(toolset: Toolset, name: str) -> int:
    """The size limit on the arguments of the tool of this name."""
    return toolset._tools[name]._guards.limits.max_bytes


class Request:
    """A call to a toolset, for the callers that need options which `Toolset.call` lacks."""

    def __init__(
        self, toolset: Toolset, name: str, arguments: Any, context: Any, options: CallOptions
    ) -> None:
        self.name, self._context, self._options = name, context, options
        self._found = find(toolset._tools, name, arguments, options)

    def run(self) -> ToolResult:
        return call_blocking(self._found, self._context, self._options)

    async def arun(self) -> ToolResult:
        return await run_call(self._found, self._context, self._options, ON_LOOP)

    def pending(self) -> ToolCall | None:
        asking = pending(self._found, self._context, self._options, BLOCKING)
        call: ToolCall | None = run_blocking(asking, self.name)
        return call

    async def apending(self) -> ToolCall | None:
        return await pending(self._found, self._context, self._options, ON_LOOP)

    def refuse_if_async_in_loop(self) -> None:
        """Raise what `run` would for a call that is known to be async, and run nothing."""
        refuse_if_async_in_loop(self._found, self._options)


class ToolDescription:
    """What a `ToolDefinition` says, but with the tool's own name and schemas, which may be None."""

    def __init__(self, tool: AnyTool) -> None:
        self.tool = tool
        self.name = tool.name
        self.title = tool.title
        self.description = tool.description
        self.annotations = {_camel_case(key): value for key, value in tool.annotations.items()}
        self.meta = tool.meta
        self.may_need_approval = _may_need_approval(tool)
        self.sequential = tool.sequential
        # No schema describes what a formatter returns.
        output_schema = tool.output_schema if tool._handler.formatter is None else None
        with defining(f"tool {tool.name!r}"):
            self.input_schema = _side(tool.input_schema, "input")
            self.output_schema = _side(output_schema, "output")

    def extra_fields(self, key: str) -> dict[str, Any]:
        """A fresh copy of what the tool's `meta` adds to the definition for this provider."""
        fields = self.meta.get(key, {})
        if not isinstance(fields, Mapping):
            raise SchemaError(
                f"tool {self.name!r}: meta[{key!r}] must be a mapping of extra fields"
            )
        try:
            copied: dict[str, Any] = copy_json(fields, PROGRAM_LIMITS, json_form)
        except InvalidData as error:
            problem = format_issues(error.issues)
            raise SchemaError(f"tool {self.name!r}: meta[{key!r}] is not JSON: {problem}") from None
        return copied

    def parameters(self) -> Schema:
        """The input as the literal object schema that providers, MCP and frameworks demand."""
        with defining(f"tool {self.name!r}"):
            return share_repeats(with_items(as_one_object(self.input_schema or {})))


def describe_tools(tools: Tools) -> list[ToolDescription]:
    return [ToolDescription(tool) for tool in as_toolset(tools)._tools.values()]


def _may_need_approval(tool: AnyTool) -> bool:
    inner = (tool._handler.forwards_to or {}).values()
    return bool(tool.needs_approval) or any(map(_may_need_approval, inner))


def _side(schema: Any, mode: Mode) -> Schema | None:
    if schema is None:
        return None
    root = localize(advertised(schema, mode))
    return follow(root, root)


def _camel_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), key)
