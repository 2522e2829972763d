"""The tool itself: check the input, run the handler, check the output."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, NoReturn, Self, TypeVar, overload

from standard_tool._json import PROGRAM_LIMITS, InvalidData, copy_json, json_form
from standard_tool.errors import StandardToolValidationError
from standard_tool.schemas import DataPort, SchemaPort, port_of
from standard_tool.spec import StandardSchemaV1
from standard_tool.tools._pickling import by_name, calling_module
from standard_tool.tools._running import BLOCKING, Driver
from standard_tool.tools._stages import Run, async_driver

_R_co = TypeVar("_R_co", covariant=True)
_M_contra = TypeVar("_M_contra", contravariant=True)
_T = TypeVar("_T")


class _NoInput:
    def __repr__(self) -> str:
        return "<no input>"


NO_INPUT: Any = _NoInput()


class Tool(Generic[_R_co, _M_contra]):
    """An immutable Standard Tool, made by `standard_tool` or `@tool`.

    It is generic in what its handler returns, a coroutine included, and in the `meta` it takes.
    """

    name: str
    title: str | None
    description: str
    input_schema: StandardSchemaV1 | None
    output_schema: StandardSchemaV1 | None
    annotations: Mapping[str, Any]
    timeout: float | None
    threaded: bool

    _handler: Callable[[Any, Any], Any]
    _is_async: bool
    _module: str
    _is_foreign = False
    """Whether the handler validates for itself too, so that a model may read its issues."""
    _takes_json = False
    """Whether the handler is given the JSON data, rather than the value built from it."""
    _recipe: tuple[Any, ...] | None = None
    """How to make this tool from another, which pickle may be able to find by name."""

    def __init__(self, *args: NoReturn, **kwargs: NoReturn) -> None:
        raise TypeError("make a Tool with standard_tool(...) or @tool")

    @classmethod
    def _new(
        cls,
        handler: Callable[[Any, Any], Any],
        *,
        is_async: bool,
        name: str,
        description: str,
        input_schema: StandardSchemaV1 | None,
        output_schema: StandardSchemaV1 | None,
        title: str | None = None,
        annotations: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        threaded: bool = True,
    ) -> Self:
        if not isinstance(name, str) or not name:
            raise ValueError(f"a tool's name must be a string that is not empty, not {name!r}")
        if not isinstance(description, str) or not isinstance(title, str | None):
            raise TypeError(f"tool {name!r}: the description and the title must be strings")
        if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
            raise ValueError(f"tool {name!r}: timeout must be seconds above 0, not {timeout!r}")
        return cls._of({
            "name": name,
            "title": title,
            "description": description,
            "input_schema": input_schema,
            "output_schema": output_schema,
            "annotations": annotations or {},
            "timeout": timeout,
            "threaded": threaded,
            "_handler": handler,
            "_is_async": is_async,
            "_module": calling_module(),
        })  # fmt: skip

    @classmethod
    def _of(cls, state: Mapping[str, Any]) -> Self:
        self = object.__new__(cls)
        vars(self).update(state, annotations=MappingProxyType(dict(state["annotations"])))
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

    def _renamed(self, name: str) -> Self:
        return self._replace(name=name, _recipe=(Tool._renamed, (self, name)))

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
        return self._of, ({**state, "annotations": dict(self.annotations)},)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def execute(self, input: Any = NO_INPUT, meta: _M_contra | None = None) -> _R_co:
        """Run on wire data, and give what the handler returned. It is async if the handler is.

        Raises `StandardToolValidationError` for bad input or output.
        """
        result: _R_co = self._execute(input, meta)
        return result

    @overload
    async def aexecute(
        self: "Tool[Awaitable[_T], _M_contra]", input: Any = ..., meta: _M_contra | None = None
    ) -> _T: ...
    @overload
    async def aexecute(self, input: Any = ..., meta: _M_contra | None = None) -> _R_co: ...
    async def aexecute(self, input: Any = NO_INPUT, meta: Any = None) -> Any:
        """`execute` for async code. A sync handler runs in a thread, unless `threaded=False`."""
        return await self._aexecute(input, meta)

    def _execute(self, input: Any, meta: Any) -> Any:
        run = self._admit(input, meta, BLOCKING)
        if run.error is None:
            # A handler that turns out to be async makes this call async too.
            flow = run.work(always_dump=False)
            if rest := BLOCKING.run(flow, self.name, stop=lambda: run.stage == "handler"):
                return _output_after(rest, run)
        return _output(run)

    async def _aexecute(self, input: Any, meta: Any) -> Any:
        run = self._admit(input, meta, async_driver(self))
        if run.error is None:
            await run.work(always_dump=False)
        return _output(run)

    def _admit(self, input: Any, meta: Any, driver: Driver) -> Run:
        """Check a program's input, which may be JSON-like data or hold ready instances."""
        run, port = Run(self, meta, driver), self._input
        if port is None:
            run.value = None if input is NO_INPUT else input
            return run
        try:
            if input is NO_INPUT or (input is None and _takes_only_objects(port)):
                input = {}
            if kept := port.keep(input):
                run.take(kept)
            else:
                run.data = copy_json(input, PROGRAM_LIMITS, json_form)
                run.check()
        except InvalidData as error:
            run.error = error
        return run


def _takes_only_objects(port: SchemaPort) -> bool:
    return (
        port.precheck and port.input_check is not None and port.input_check.root.types == {"object"}
    )


def _output(run: Run) -> Any:
    if isinstance(run.error, InvalidData):
        raise StandardToolValidationError("input", run.error.issues)
    if run.error is not None:
        raise run.error
    return run.output


async def _output_after(rest: Awaitable[None], run: Run) -> Any:
    await rest
    return _output(run)
