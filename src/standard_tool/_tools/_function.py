"""`@tool`: a tool from a function's signature and docstring."""

import inspect
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from types import MethodType
from typing import (
    Any,
    Concatenate,
    Generic,
    Never,
    NoReturn,
    ParamSpec,
    Protocol,
    Self,
    TypeVar,
    Unpack,
    get_args,
    get_origin,
    overload,
)

from standard_tool._annotations import signature_of, without_aliases
from standard_tool._docstrings import Docstring
from standard_tool._tools._builder import as_output_schema
from standard_tool._tools._hooks import NeedsApproval
from standard_tool._tools._parameters import Inputs, Source, Spread, defining
from standard_tool._tools._threads import is_async
from standard_tool._tools._tool import Options, Tool, calling_frame
from standard_tool.errors import SchemaError
from standard_tool.spec import StandardSchemaV1

_P = ParamSpec("_P")
_Q = ParamSpec("_Q")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)


class FunctionTool(Tool[_R_co, object], Generic[_P, _R_co]):
    """A tool that can still be called as the function it was made from."""

    _spread: Spread
    _collector: Callable[[Any], Any] | None
    _receiver: str | None
    """`self` or `cls`, while the tool is a method that is not yet bound."""

    def __call__(self, /, *args: _P.args, **kwargs: _P.kwargs) -> _R_co:
        result: _R_co = self._spread.function(*args, **kwargs)
        return result

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(
        self: "FunctionTool[Concatenate[Any, _Q], _R]", instance: object, owner: type | None = None
    ) -> "FunctionTool[_Q, _R]": ...
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        receiver = owner if self._receiver == "cls" else instance
        if self._receiver is None or receiver is None:
            return self
        method = MethodType(self._spread.function, receiver)
        spread = replace(self._spread, function=method)
        function = self._collector(spread.handler) if self._collector else spread.handler
        return self._replace(
            _spread=spread,
            _handler=replace(self._handler, function=function),
            _receiver=None,
            __wrapped__=method,
            _recipe=(getattr, (receiver, method.__name__)),
        )


class _Options(Options, total=False):
    name: str | None
    description: str | None
    flatten: bool


class _Decorator(Protocol):
    def __call__(self, function: Callable[_P, _R], /) -> FunctionTool[_P, _R]: ...


@overload
def tool(function: Callable[_P, _R], /, **options: Unpack[_Options]) -> FunctionTool[_P, _R]: ...
@overload
def tool(**options: Unpack[_Options]) -> _Decorator: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    title: str | None = None,
    annotations: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    threaded: bool = True,
    flatten: bool = True,
    meta: Mapping[str, Any] | None = None,
    needs_approval: NeedsApproval = False,
    sequential: bool = False,
) -> Any:
    """Make a tool of a function, from its name, its docstring and its annotations.

    Use it as `@tool` or `@tool(...)`. The result can still be called as the function. The options
    that are not listed here are those of `standard_tool`.

    Args:
        function: A function, a method, a partial or a callable object. Given a tool, the result
            is a copy that keeps each option which is left at its default here.
        name: By default, the function's.
        description: By default, its docstring, less the entries that describe its parameters.
        flatten: Whether a sole parameter that is an object model has its fields at the top level.

    Raises:
        SchemaError: A parameter or the return type cannot work.
    """
    options: dict[str, Any] = {
        "name": name,
        "description": description,
        "title": title,
        "annotations": annotations,
        "meta": meta,
        "timeout": timeout,
        "threaded": threaded,
        "needs_approval": needs_approval,
        "sequential": sequential,
    }

    def decorate(function: Any) -> Any:
        if not isinstance(function, Tool):
            return _from_function(function, options, flatten)
        defaults = tool.__kwdefaults__ or {}
        copy = function.replace(**{k: v for k, v in options.items() if v is not defaults[k]})
        if flatten or not isinstance(function, FunctionTool):
            return copy
        return _from_function(function._spread.function, copy._options(), flatten)

    return decorate if function is None else decorate(function)


def _from_function(function: Any, options: dict[str, Any], flatten: bool) -> FunctionTool[..., Any]:
    is_static = isinstance(function, staticmethod)
    if isinstance(function, staticmethod | classmethod):
        function = function.__func__
    if not callable(function):
        raise TypeError(f"@tool takes a function, not {function!r}; for a name, use name=")
    source = Source.of(function, calling_frame())
    name = source.name if options["name"] is None else options["name"]
    signature = signature_of(function)
    declared = [p for p in signature.parameters.values() if p.name not in source.bound]
    receiver = None if is_static else _receiver(function, declared)
    docstring = Docstring(source.docstring)
    with defining(f"tool {name!r}"):
        inputs = Inputs(source, declared[bool(receiver) :], docstring)
        input_schema, spread = inputs.finish(function, flatten=flatten)
        output = output_schema(source, signature.return_annotation)
    if (description := options["description"]) is None:
        description = docstring.without(inputs.documented)
    collector = collecting(source)
    handler = collector(spread.handler) if collector else spread.handler
    made: FunctionTool[..., Any] = FunctionTool._new(
        handler,
        is_async=is_async(function) or is_async(handler),
        input_schema=input_schema,
        output_schema=output,
        **options | {"name": name, "description": description},
    )
    copied = {key: getattr(function, key) for key in _COPIED if hasattr(function, key)}
    return made._replace(
        _spread=spread, _collector=collector, _receiver=receiver, __wrapped__=function, **copied
    )


_COPIED = ("__module__", "__name__", "__qualname__", "__doc__")


def _receiver(function: Any, parameters: list[inspect.Parameter]) -> str | None:
    """`self` or `cls`, if `function` is a method in a class body."""
    scope = getattr(function, "__qualname__", "").rpartition(".")[0]
    in_class = inspect.isfunction(function) and scope and not scope.endswith("<locals>")
    first = parameters[0].name if parameters else None
    return first if in_class and first in ("self", "cls") else None


_STREAMS = (Iterable, Iterator, Generator, AsyncIterable, AsyncIterator, AsyncGenerator)
_MAX_ITEMS = 1_000_000


def output_schema(source: Source, annotation: Any) -> StandardSchemaV1 | None:
    # A class has the signature of its __init__, but calling it does not give None.
    if annotation is inspect.Signature.empty or isinstance(source.target, type):
        return None
    with defining("return type"):
        annotation = source.resolve(annotation)
        if get_origin(annotation) in (Awaitable, Coroutine):
            annotation = get_args(annotation)[-1]
        if annotation in (Any, object, NoReturn, Never):
            return None
        if getattr(get_origin(annotation), "_name", None) in ("TypeGuard", "TypeIs"):
            annotation = bool
        if _is_generator(source):
            annotation = without_aliases(annotation)
            origin = get_origin(annotation) or annotation
            if origin in _STREAMS:
                annotation = list[(*get_args(annotation), Any)[0]]  # type: ignore[misc]
            elif origin is not list:
                raise SchemaError(
                    "a generator's result is the list of its items; write Iterator[...]"
                )
        return as_output_schema(source.in_scope(annotation))


def _is_generator(source: Source) -> bool:
    function = source.function
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def collecting(
    source: Source,
) -> Callable[[Callable[[Any, Any], Any]], Callable[[Any, Any], Any]] | None:
    """What turns the handler of a generator function into one that gives a list."""
    if not _is_generator(source):
        return None
    return _AsyncCollector if inspect.isasyncgenfunction(source.function) else _Collector


@dataclass(frozen=True, slots=True)
class _Collector:
    handler: Callable[[Any, Any], Any]

    def __call__(self, value: Any, context: Any) -> Any:
        generator = self.handler(value, context)
        if not inspect.isgenerator(generator):  # A decorator has collected it already.
            return generator
        items: list[Any] = []
        with closing(generator):
            for item in generator:
                _append(items, item)
        return items


@dataclass(frozen=True, slots=True)
class _AsyncCollector:
    handler: Callable[[Any, Any], Any]

    async def __call__(self, value: Any, context: Any) -> Any:
        generator = self.handler(value, context)
        if not inspect.isasyncgen(generator):
            return await generator if inspect.isawaitable(generator) else generator
        items: list[Any] = []
        async with aclosing(generator):
            async for item in generator:
                _append(items, item)
        return items


def _append(items: list[Any], item: Any) -> None:
    if len(items) == _MAX_ITEMS:
        raise RuntimeError(f"the generator gave more than {_MAX_ITEMS:,} items, and may never end")
    items.append(item)
