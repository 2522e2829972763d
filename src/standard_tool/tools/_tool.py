"""The tool itself: check the input, run the handler, check the output."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from types import MappingProxyType
from typing import Any, Generic, NoReturn, Self, TypeVar, overload

from standard_tool._json import PROGRAM_LIMITS, InvalidData, copy_json, json_form
from standard_tool.errors import StandardToolValidationError
from standard_tool.schemas import Gate, gate
from standard_tool.spec import StandardSchemaV1
from standard_tool.tools._parameters import Parameters
from standard_tool.tools._pickling import by_name, calling_module
from standard_tool.tools._running import in_thread, wait, within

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
    _input: Gate | None
    _output: Gate | None
    _module: str
    _is_foreign = False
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
            "_input": None if input_schema is None else gate(input_schema),
            "_output": None if output_schema is None else gate(output_schema),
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
        return self._of, ({**vars(self), "annotations": dict(self.annotations), "execute": None},)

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
        value = self._admit(input)
        if self._input is not None:
            value = accepted(wait(value, self.name) if inspect.isawaitable(value) else value)
        output = self._handler(value, meta)
        if inspect.isawaitable(output):
            return self._checked(self._timed(output))
        if self._output is not None and inspect.isawaitable(text := self._output._encode(output)):
            wait(text, self.name)
        return output

    async def _aexecute(self, input: Any, meta: Any) -> Any:
        value = self._admit(input)
        if self._input is not None:
            value = accepted(await value if inspect.isawaitable(value) else value)
        return await self._checked(self._run(value, meta))

    def _admit(self, input: Any) -> Any:
        """The input schema's result, or its awaitable. With no schema, the input itself."""
        schema = self._input
        if schema is None:
            return None if input is NO_INPUT else input
        try:
            if isinstance(schema, Parameters):
                return schema.admit({} if input is None or input is NO_INPUT else input)
            if schema._is_instance(input):
                return schema._keep(input)  # type: ignore[union-attr]
            return schema._accept(
                copy_json({} if input is NO_INPUT else input, PROGRAM_LIMITS, json_form)
            )
        except InvalidData as error:
            raise StandardToolValidationError("input", error.issues) from None

    def _run(self, value: Any, meta: Any) -> Awaitable[Any]:
        running = self._handler(value, meta) if self._is_async else self._run_sync(value, meta)
        return running if self.timeout is None else self._timed(running)

    async def _run_sync(self, value: Any, meta: Any) -> Any:
        handler = self._handler
        output = await in_thread(handler, value, meta) if self.threaded else handler(value, meta)
        return await output if inspect.isawaitable(output) else output

    def _timed(self, running: Awaitable[Any]) -> Awaitable[Any]:
        return running if self.timeout is None else within(self.timeout, running, self.name)

    async def _checked(self, running: Awaitable[Any]) -> Any:
        output = await running
        if self._output is not None and inspect.isawaitable(text := self._output._encode(output)):
            await text
        return output


def accepted(result: Any) -> Any:
    if result.issues is not None:
        raise StandardToolValidationError("input", result.issues)
    return result.value
