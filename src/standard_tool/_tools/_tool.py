"""`Tool`: its options, its `execute`, and how it is copied and pickled."""

import sys
from collections.abc import Awaitable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from types import MappingProxyType
from typing import Any, Generic, NoReturn, Self, TypedDict, TypeVar, Unpack, overload

from standard_tool._running import current_run
from standard_tool._schemas import Bridge, DataPort, SchemaPort, port_of
from standard_tool._tools._binding import BoundSchema
from standard_tool._tools._call import run_bare
from standard_tool._tools._guards import NO_GUARDS, Guards
from standard_tool._tools._hooks import NeedsApproval
from standard_tool._tools._loop import run_blocking
from standard_tool._tools._parameters import calling_frame, defining
from standard_tool._tools._steps import NO_INPUT, Handler, Run, leave
from standard_tool._tools._threads import BLOCKING, ON_LOOP, is_async
from standard_tool.errors import SchemaError
from standard_tool.spec import StandardSchemaV1

_R_co = TypeVar("_R_co", covariant=True)
_M_contra = TypeVar("_M_contra", contravariant=True)
_T = TypeVar("_T")
_MAPPINGS = ("annotations", "meta")


class Options(TypedDict, total=False):
    """What `standard_tool`, `@tool` and `Tool.replace` share, except name and description."""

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


_OPTIONS = tuple(Changes.__annotations__)


class Tool(Generic[_R_co, _M_contra]):
    """An immutable Standard Tool, made by `standard_tool` or `@tool`.

    It is generic in what its handler returns, a coroutine included, and in the context it takes.
    Each option of `standard_tool` is an attribute, and so are `input_schema` and `output_schema`.
    """

    name: str
    title: str | None
    description: str
    input_schema: StandardSchemaV1 | None
    output_schema: StandardSchemaV1 | None
    annotations: Mapping[str, Any]
    meta: Mapping[str, Any]
    timeout: float | None
    threaded: bool
    needs_approval: NeedsApproval
    sequential: bool

    _handler: Handler
    _guards: Guards
    _given: Any = None
    """What the user put in a toolset, if this is its adapter or its copy with other guards."""
    # These three are derived in `_of`.
    _is_async: bool
    _has_blocking_schema: bool
    """Whether building or dumping may wait on a database, which an event loop must not do."""
    _needs_thread: bool
    # These two are for pickling.
    _module: str
    _recipe: tuple[Any, ...] | None = None
    """How to make this tool from another, which pickle may be able to find by name."""

    def __init__(self, *args: NoReturn, **kwargs: NoReturn) -> None:
        """Private: tools come from `standard_tool` and `@tool`."""
        raise TypeError("make a Tool with standard_tool(...) or @tool")

    @classmethod
    def _of(cls, **state: Any) -> Self:
        """Make a tool from its options, its schemas and its `_handler`."""
        self = object.__new__(cls)
        vars(self).update({"_guards": NO_GUARDS, **state}, _module=calling_module())
        self._check_options()
        for name in _MAPPINGS:
            vars(self)[name] = MappingProxyType(dict(state[name] or {}))
        schemas = self.input_schema, self.output_schema
        blocks = any(isinstance(s, Bridge) and getattr(s, "blocking", False) for s in schemas)
        handler = self._handler
        vars(self).update(
            _is_async=handler.is_async or bool(handler.formatter and is_async(handler.formatter)),
            _has_blocking_schema=blocks,
            _needs_thread=self.threaded and (blocks or not handler.is_async),
        )
        # So that code which asks `inspect` whether `execute` is async gets the truth.
        vars(self).pop("execute", None)
        if self._is_async:
            vars(self)["execute"] = self.aexecute
        return self

    def _check_options(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"a tool's name must be a string that is not empty, not {self.name!r}")
        tool, timeout, rule = f"tool {self.name!r}", self.timeout, self.needs_approval
        if not isinstance(self.description, str) or not isinstance(self.title, str | None):
            raise TypeError(f"{tool}: the description and the title must be strings")
        if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
            raise ValueError(f"{tool}: timeout must be seconds above 0, not {timeout!r}")
        if not isinstance(self.meta, Mapping | None):
            raise TypeError(f"{tool}: meta must be a mapping, not {self.meta!r}")
        if not isinstance(rule, bool) and not callable(rule):
            raise TypeError(
                f"{tool}: needs_approval must be a bool or a function of the call, not {rule!r}"
            )

    @cached_property
    def _input(self) -> SchemaPort | None:
        if self.input_schema is None:
            return None
        port = port_of(self.input_schema)
        return DataPort(port) if self._handler.takes_json else port

    @cached_property
    def _output(self) -> SchemaPort | None:
        return None if self.output_schema is None else port_of(self.output_schema)

    def _replace(self, **changes: Any) -> Self:
        return self._of(**vars(self) | {"_given": None} | changes)

    @property
    def _as_given(self) -> Any:
        return self if self._given is None else self._given

    def _with_guards(self, guards: Guards, timeout: float | None) -> Self:
        """A copy that is equal to this tool. It skips `_of`, since `call_tool` makes one a call."""
        if (guards, timeout) == (self._guards, self.timeout):
            return self
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), _guards=guards, timeout=timeout, _given=self._as_given)
        vars(copy)["_recipe"] = Tool._with_guards, (self, guards, timeout)
        if self._is_async:
            vars(copy)["execute"] = copy.aexecute
        return copy

    def _with_handler(self, **changes: Any) -> Self:
        # The recipe would make the tool as it was before.
        return self._replace(_handler=replace(self._handler, **changes), _recipe=None)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OPTIONS}

    def replace(self, **changes: Unpack[Changes]) -> Self:
        """Return a copy with another name, title, description, annotations, meta or option.

        Args:
            **changes: Any arguments of `standard_tool`, except the schemas and `execute`.

        Raises:
            TypeError: A change names something else.
        """
        if unknown := sorted(changes.keys() - _OPTIONS):
            raise TypeError(f"replace cannot change {unknown[0]!r}, only {', '.join(_OPTIONS)}")
        # A tool's own `meta` is a read-only view, which does not pickle.
        kept: Any = {k: dict(v) if isinstance(v, Mapping) else v for k, v in changes.items()}
        guards = self._guards
        if "needs_approval" in changes and guards.unprefixed is not None:
            guards = replace(guards, unprefixed=None)
        return self._replace(
            **kept, _guards=guards, _recipe=(partial(Tool.replace, **kept), (self,))
        )

    def bind(self, /, **values: Any) -> "Tool[_R_co, _M_contra]":
        """Return a copy with some top-level arguments fixed, which a model cannot see or send.

        The values pass the original schema on each call. Hooks and approval rules see them.

        Args:
            **values: By wire name, a JSON-like value, or `FromContext` for one from the context.

        Raises:
            SchemaError: The tool has no such argument, or a fixed value does not fit it.
        """
        with defining(f"tool {self.name!r}"):
            if self._handler.forwards_to is not None:
                raise SchemaError("bind the tools that it calls, before making them searchable")
            schema = BoundSchema(self.input_schema, values, self._handler.takes_json)
        return self._as_plain_tool(
            input_schema=schema,
            _handler=replace(self._handler, takes_json=False),
            _recipe=(partial(Tool.bind, **values), (self,)),
        )

    def _as_plain_tool(self, **changes: Any) -> "Tool[Any, Any]":
        """A copy that cannot be called as a function, which would skip the changes."""
        self._refuse_if_unbound()
        state = {key: getattr(self, key) for key in Tool.__annotations__}
        return Tool._of(**state | {"_given": None} | changes)

    def _refuse_if_unbound(self) -> None:
        if getattr(self, "_receiver", None):
            raise TypeError(f"tool {self.name!r} is a method; take it from an instance")

    def __eq__(self, other: object) -> bool:
        return self._as_given is (other._as_given if isinstance(other, Tool) else other)

    def __hash__(self) -> int:
        return object.__hash__(self._as_given)

    def __setattr__(self, name: str, value: NoReturn) -> NoReturn:
        raise AttributeError(f"a Tool is immutable, so {name!r} cannot be set")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a Tool is immutable, so {name!r} cannot be deleted")

    def __reduce__(self) -> tuple[Any, ...]:
        if named := by_name(self, self._module):
            return named
        if self._recipe is not None:
            return self._recipe
        derived = ("execute", "_input", "_output")
        state = {name: value for name, value in vars(self).items() if name not in derived}
        return partial(self._of, **state | {name: dict(state[name]) for name in _MAPPINGS}), ()

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def execute(self, input: Any = NO_INPUT, context: _M_contra | None = None) -> _R_co:
        """Run the bare tool, with no repair, hook or approval. It is async if the handler is.

        Args:
            input: JSON-like data, or an instance of the input class.
            context: The caller's own object, for the handler. No model sees it.

        Returns:
            What the handler returned, once it has passed the output check.

        Raises:
            StandardToolValidationError: The input or the output broke its schema. What the
                handler raises passes through too.
        """
        run = Run(self, context, BLOCKING)
        token = current_run.set(run)
        try:
            # A handler or a formatter that returns an awaitable makes this call async too.
            rest = run_blocking(
                run_bare(run, input), self.name, None, lambda: run.stage == "handler"
            )
        finally:
            current_run.reset(token)
        result: _R_co = run.returned() if rest is None else _returned_after(rest, run)  # type: ignore[assignment]
        return result

    @overload
    async def aexecute(
        self: "Tool[Awaitable[_T], _M_contra]", input: Any = ..., context: _M_contra | None = None
    ) -> _T: ...
    @overload
    async def aexecute(self, input: Any = ..., context: _M_contra | None = None) -> _R_co: ...
    async def aexecute(self, input: Any = NO_INPUT, context: Any = None) -> Any:
        """`execute` for async code. A sync handler runs in a thread, unless `threaded=False`."""
        run = Run(self, context, ON_LOOP)
        return await _returned_after(run_bare(run, input), run)


async def _returned_after(rest: Awaitable[None], run: Run) -> Any:
    token = current_run.set(run)
    try:
        await rest
    finally:
        leave(token)
    return run.returned()


def calling_module() -> str:
    return str(calling_frame().f_globals.get("__name__"))


def by_name(thing: object, module: str) -> tuple[Any, ...] | None:
    """A `__reduce__` value if `thing` is a global of `module`. By value, lambdas would fail."""
    names = getattr(sys.modules.get(module), "__dict__", {})
    found = [name for name, value in list(names.items()) if value is thing]
    return (_load, (module, found[0])) if found else None


def _load(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
