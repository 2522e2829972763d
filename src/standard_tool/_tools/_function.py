"""`@tool`: a tool from a function's signature and docstring."""

import inspect
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from functools import partial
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

from typing_inspection import typing_objects

from standard_tool._annotations import signature_of, without_aliases
from standard_tool._docstrings import Docstring
from standard_tool._tools._builder import as_output_schema
from standard_tool._tools._context import ContextParameter
from standard_tool._tools._hooks import NeedsApproval
from standard_tool._tools._parameters import Arguments, Inputs, Source, defining
from standard_tool._tools._steps import Handler
from standard_tool._tools._threads import is_async
from standard_tool._tools._tool import Options, Tool
from standard_tool.errors import SchemaError
from standard_tool.spec import StandardSchemaV1

_P = ParamSpec("_P")
_Q = ParamSpec("_Q")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)

_COPIED = ("__module__", "__name__", "__qualname__", "__doc__")
_STREAMS = (Iterable, Iterator, Generator, AsyncIterable, AsyncIterator, AsyncGenerator)
_MAX_ITEMS = 1_000_000


@dataclass(frozen=True, slots=True)
class _Caller:
    """Calls a function with the loaded input as its arguments."""

    function: Callable[..., Any]
    sole: str | None
    """The parameter that takes the whole input, if it is flattened."""
    aliases: Mapping[str, str]
    """The parameter for each key that is not its name."""
    defaults: Mapping[str, Callable[[Arguments], Any]]
    contexts: tuple[ContextParameter, ...]
    positional: tuple[inspect.Parameter, ...]
    """The parameters that cannot be given by name."""
    collect: Callable[..., Any] | None
    """For a generator function, what makes a list of its items."""

    def call(self, value: Any, context: Any) -> Any:
        arguments = value if self.sole is None else {self.sole: value}
        if self.aliases:
            arguments = {self.aliases.get(key, key): item for key, item in arguments.items()}
        for name, make in self.defaults.items():
            if name not in arguments:
                arguments[name] = make(arguments)
        for parameter in self.contexts:
            arguments[parameter.name] = parameter.value_from(context)
        leading = []
        for each in self.positional:
            if each.kind is each.VAR_POSITIONAL:
                leading += arguments.pop(each.name, ())
            else:
                leading.append(arguments.pop(each.name, each.default))
        return self.function(*leading, **arguments)

    def call_by_name(self, value: Any, context: Any) -> Any:
        return self.function(**value)

    def call_with_input(self, value: Any, context: Any) -> Any:
        return self.function(value)

    @property
    def handler(self) -> Callable[[Any, Any], Any]:
        """The cheapest of the methods above that will do."""
        call, function = self.call, self.function
        if not (self.aliases or self.defaults or self.contexts):
            # A wrapper may want its arguments by name, whatever signature it shows.
            is_plain = inspect.isfunction(function) and not hasattr(function, "__wrapped__")
            if self.sole is None and not self.positional:
                call = self.call_by_name
            elif self.sole and is_plain and function.__code__.co_argcount == 1:
                call = self.call_with_input
        return partial(self.collect, call) if self.collect else call


class FunctionTool(Tool[_R_co, object], Generic[_P, _R_co]):
    """A tool that can still be called as the function it was made from."""

    _caller: _Caller
    _only: Collection[str] | None
    _receiver: str | None
    """`self` or `cls`, while the tool is a method that is not yet bound."""

    def __call__(self, /, *args: _P.args, **kwargs: _P.kwargs) -> _R_co:
        result: _R_co = self._caller.function(*args, **kwargs)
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
        method = MethodType(self._caller.function, receiver)
        caller = replace(self._caller, function=method)
        # Under the function's own name, a class may have it with other options, or as no tool.
        classes = (owner or type(instance)).__mro__
        names = (name for cls in classes for name, value in vars(cls).items() if value is self)
        return self._replace(
            _caller=caller,
            _handler=replace(self._handler, function=caller.handler),
            _receiver=None,
            __wrapped__=method,
            _recipe=(getattr, (receiver, next(names, method.__name__))),
        )


class _Options(Options, total=False):
    name: str | None
    description: str | None
    flatten: bool
    only: Collection[str] | None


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
    only: Collection[str] | None = None,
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
        description: By default, its docstring, without the entries that describe its parameters.
        flatten: Whether a sole parameter that is an object model has its fields at the top level.
        only: The parameters to offer. The others keep their defaults, and may be of any type.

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

    only = (only,) if isinstance(only, str) else None if only is None else tuple(only)

    def decorate(function: Any) -> Any:
        if not isinstance(function, Tool):
            return _from_function(function, options, flatten, only)
        defaults = tool.__kwdefaults__ or {}
        copy = function.replace(**{k: v for k, v in options.items() if v is not defaults[k]})
        if only is None and (flatten or not isinstance(function, FunctionTool)):
            return copy
        if not isinstance(function, FunctionTool):
            raise SchemaError(f"tool {copy.name!r}: only= takes a function; for a tool, use bind")
        offered = function._only if only is None else only
        if function._only is not None and not set(offered or ()) <= set(function._only):
            raise SchemaError(f"tool {copy.name!r}: only= cannot offer more than the tool does")
        nested = _from_function(function._caller.function, copy._options(), flatten, offered)
        return nested._replace(_guards=copy._guards)

    return decorate if function is None else decorate(function)


def _from_function(
    function: Any, options: dict[str, Any], flatten: bool, only: Collection[str] | None
) -> FunctionTool[..., Any]:
    is_static = isinstance(function, staticmethod)
    if isinstance(function, staticmethod | classmethod):
        function = function.__func__
    if not callable(function):
        raise TypeError(f"@tool takes a function, not {function!r}; for a name, use name=")
    source = Source(function)
    name = source.name if options["name"] is None else options["name"]
    signature = signature_of(function)
    declared = [p for p in signature.parameters.values() if p.name not in source.bound]
    receiver = None if is_static else _receiver(function, declared)
    docstring = Docstring(source.docstring)
    declared = declared[bool(receiver) :]
    with defining(f"tool {name!r}"):
        inputs = Inputs(source, declared, docstring, only)
        sole = inputs.sole_model() if flatten else None
        input_schema = inputs.flattened(sole) if sole else inputs.schema()
        output = _output_schema(source, signature.return_annotation)
    if (description := options["description"]) is None:
        # A flattened parameter has no property to hold its description.
        description = docstring.without(inputs.hidden | (set() if sole else inputs.described))
    caller = _Caller(
        function,
        sole=sole.name if sole else None,
        aliases={} if sole else {k: p.name for k, p in inputs.parameters.items() if k != p.name},
        defaults=inputs.defaults,
        contexts=tuple(inputs.contexts),
        positional=_positional(source, declared),
        collect=_collector(source),
    )
    handler = caller.handler
    return FunctionTool._of(
        **options | {"name": name, "description": description},
        **{key: getattr(function, key) for key in _COPIED if hasattr(function, key)},
        input_schema=input_schema,
        output_schema=output,
        _handler=Handler(handler, is_async(function) or is_async(handler)),
        _caller=caller,
        _receiver=receiver,
        _only=only,
        __wrapped__=function,
    )


def _receiver(function: Any, parameters: list[inspect.Parameter]) -> str | None:
    """`self` or `cls`, if `function` is a method in a class body."""
    scope = getattr(function, "__qualname__", "").rpartition(".")[0]
    in_class = inspect.isfunction(function) and scope and not scope.endswith("<locals>")
    first = parameters[0].name if parameters else None
    return first if in_class and first in ("self", "cls") else None


def _positional(source: Source, declared: list[inspect.Parameter]) -> tuple[inspect.Parameter, ...]:
    has_star = any(p.kind is p.VAR_POSITIONAL for p in declared)
    last = inspect.Parameter.VAR_POSITIONAL if has_star else inspect.Parameter.POSITIONAL_ONLY
    # functools.singledispatch chooses by the first argument, and will not take it by name.
    dispatches = all(hasattr(source.target, name) for name in ("dispatch", "registry"))
    return tuple(p for i, p in enumerate(declared) if p.kind <= last or (dispatches and not i))


def _output_schema(source: Source, annotation: Any) -> StandardSchemaV1 | None:
    # A class has the signature of its __init__, but calling it does not return None.
    if annotation is inspect.Signature.empty or isinstance(source.target, type):
        return None
    with defining("return type"):
        annotation = source.resolve(annotation)
        if get_origin(annotation) in (Awaitable, Coroutine):
            annotation = get_args(annotation)[-1]
        if annotation in (Any, object, NoReturn, Never):
            return None
        form = get_origin(annotation)
        if typing_objects.is_typeguard(form) or typing_objects.is_typeis(form):
            annotation = bool
        if _collector(source):
            annotation = without_aliases(annotation)
            origin = get_origin(annotation) or annotation
            if origin in _STREAMS:
                annotation = list[(*get_args(annotation), Any)[0]]  # type: ignore[misc]
            elif origin is not list:
                raise SchemaError(
                    "a generator's result is the list of its items; write Iterator[...]"
                )
        return as_output_schema(source.in_scope(annotation))


def _collector(source: Source) -> Callable[..., Any] | None:
    """A generator's result is the list of its items."""
    if inspect.isasyncgenfunction(source.function):
        return _acollect
    return _collect if inspect.isgeneratorfunction(source.function) else None


def _collect(call: Callable[[Any, Any], Any], value: Any, context: Any) -> Any:
    generator = call(value, context)
    if not inspect.isgenerator(generator):  # A decorator has collected it already.
        return generator
    items: list[Any] = []
    with closing(generator):
        for item in generator:
            _append(items, item)
    return items


async def _acollect(call: Callable[[Any, Any], Any], value: Any, context: Any) -> Any:
    generator = call(value, context)
    if not inspect.isasyncgen(generator):
        return await generator if inspect.isawaitable(generator) else generator
    items: list[Any] = []
    async with aclosing(generator):
        async for item in generator:
            _append(items, item)
    return items


def _append(items: list[Any], item: Any) -> None:
    if len(items) == _MAX_ITEMS:
        raise RuntimeError(
            f"the generator yielded more than {_MAX_ITEMS:,} items, and may never end"
        )
    items.append(item)
