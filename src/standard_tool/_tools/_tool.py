"""The tool itself: check the input, run the handler, check the output."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, NoReturn, Self, TypeVar, Unpack, overload

from standard_tool._schemas import Bridge, DataPort, SchemaPort, port_of
from standard_tool._tools._context import one_context
from standard_tool._tools._executing import NO_INPUT, admit, output_after, output_of
from standard_tool._tools._hooks import NeedsApproval
from standard_tool._tools._options import OPTION_NAMES, Changes, checked_options
from standard_tool._tools._pickling import by_name, calling_module
from standard_tool._tools._running import BLOCKING
from standard_tool._tools._stages import async_driver
from standard_tool.spec import StandardSchemaV1

_R_co = TypeVar("_R_co", covariant=True)
_M_contra = TypeVar("_M_contra", contravariant=True)
_T = TypeVar("_T")


_MAPPINGS = ("annotations", "meta")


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

    _handler: Callable[[Any, Any], Any]
    _is_async: bool
    _has_blocking_schema: bool
    """Whether building or dumping may wait on a database, which an event loop must not do."""
    _needs_thread: bool
    _module: str
    _is_foreign = False
    """Whether the handler validates for itself too, so that a model may read its issues."""
    _takes_json = False
    """Whether the handler is given the JSON data, rather than the value built from it."""
    _target: Any = None
    """For a `call_tool`, the toolset to which it passes its calls."""
    _target_needs_approval = False
    _recipe: tuple[Any, ...] | None = None
    """How to make this tool from another, which pickle may be able to find by name."""

    def __init__(self, *args: NoReturn, **kwargs: NoReturn) -> None:
        """Private: tools come from `standard_tool` and `@tool`."""
        raise TypeError("make a Tool with standard_tool(...) or @tool")

    @classmethod
    def _new(
        cls,
        handler: Callable[[Any, Any], Any],
        *,
        is_async: bool,
        input_schema: StandardSchemaV1 | None,
        output_schema: StandardSchemaV1 | None,
        **options: Any,
    ) -> Self:
        return cls._of({
            **checked_options(options),
            "input_schema": input_schema,
            "output_schema": output_schema,
            "_handler": handler,
            "_is_async": is_async,
            "_module": calling_module(),
        })  # fmt: skip

    @classmethod
    def _of(cls, state: Mapping[str, Any]) -> Self:
        self = object.__new__(cls)
        vars(self).update(state)
        for name in _MAPPINGS:
            vars(self)[name] = MappingProxyType(dict(state[name] or {}))
        schemas = self.input_schema, self.output_schema
        blocks = any(isinstance(s, Bridge) and getattr(s, "blocking", False) for s in schemas)
        needs_thread = self.threaded and (blocks or not self._is_async)
        vars(self).update(_has_blocking_schema=blocks, _needs_thread=needs_thread)
        # So that code which asks `inspect` whether `execute` is async gets the truth.
        vars(self).pop("execute", None)
        if self._is_async:
            vars(self)["execute"] = self.aexecute
        return self

    @cached_property
    def _input(self) -> SchemaPort | None:
        if self.input_schema is None:
            return None
        port = port_of(self.input_schema)
        return DataPort(port) if self._takes_json else port

    @cached_property
    def _output(self) -> SchemaPort | None:
        return None if self.output_schema is None else port_of(self.output_schema)

    def _replace(self, **changes: Any) -> Self:
        return self._of({**vars(self), "_module": calling_module(), **changes})

    @property
    def _may_need_approval(self) -> bool:
        return bool(self.needs_approval) or self._target_needs_approval

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTION_NAMES}

    def replace(self, **changes: Unpack[Changes]) -> Self:
        """Give a copy with another name, title, description, annotations, meta or option.

        Args:
            **changes: Any arguments of `standard_tool`, but for the schemas and `execute`.

        Raises:
            TypeError: A change names something else.
        """
        if unknown := sorted(changes.keys() - OPTION_NAMES):
            raise TypeError(f"replace cannot change {unknown[0]!r}, only {', '.join(OPTION_NAMES)}")
        state = checked_options({**self._options(), **changes})
        if state["needs_approval"]:  # A call that is passed on would not stop here for approval.
            state["_target"] = None
        kept: Any = {k: dict(v) if isinstance(v, Mapping) else v for k, v in changes.items()}
        return self._replace(**state, _recipe=(_replaced, (self, kept)))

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
        return self._of, (state | {name: dict(state[name]) for name in _MAPPINGS},)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def execute(
        self,
        input: Any = NO_INPUT,
        meta: _M_contra | None = None,
        *,
        context: _M_contra | None = None,
    ) -> _R_co:
        """Run the bare tool, with no repair, hook or approval. It is async if the handler is.

        Args:
            input: JSON-like data, or an instance of the input class.
            meta: Another name for `context`.
            context: The caller's own object, for the handler. No model sees it.

        Returns:
            What the handler returned, once it has passed the output check.

        Raises:
            StandardToolValidationError: The input or the output broke its schema. What the
                handler raises passes through too.
        """
        result: _R_co = self._execute(input, one_context(context, meta))
        return result

    @overload
    async def aexecute(
        self: "Tool[Awaitable[_T], _M_contra]",
        input: Any = ...,
        meta: _M_contra | None = None,
        *,
        context: _M_contra | None = None,
    ) -> _T: ...
    @overload
    async def aexecute(
        self, input: Any = ..., meta: _M_contra | None = None, *, context: _M_contra | None = None
    ) -> _R_co: ...
    async def aexecute(
        self, input: Any = NO_INPUT, meta: Any = None, *, context: Any = None
    ) -> Any:
        """`execute` for async code. A sync handler runs in a thread, unless `threaded=False`."""
        return await self._aexecute(input, one_context(context, meta))

    def _execute(self, input: Any, context: Any) -> Any:
        run = admit(self, input, context, BLOCKING)
        if run.error is None:
            # A handler that turns out to be async makes this call async too.
            flow = run.work(always_dump=False)
            if rest := BLOCKING.run(flow, self.name, turns_async=lambda: run.stage == "handler"):
                return output_after(rest, run)
        return output_of(run)

    async def _aexecute(self, input: Any, context: Any) -> Any:
        run = admit(self, input, context, async_driver(self))
        try:
            if run.error is None:
                await run.work(always_dump=False)
        finally:
            run.driver.close()
        return output_of(run)


def _replaced(tool: Tool[Any, Any], changes: Changes) -> Tool[Any, Any]:
    return tool.replace(**changes)


def imported(tool: Tool[Any, Any]) -> Tool[Any, Any]:
    """Mark a tool whose handler validates for itself too, so that a model may read its issues."""
    return tool._replace(_is_foreign=True)
