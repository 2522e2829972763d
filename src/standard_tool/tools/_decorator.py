"""`@tool`: a tool from a function's signature and docstring."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, replace
from inspect import Parameter as _Parameter
from types import MethodType
from typing import (
    Annotated,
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

from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.schemas import Bridge, Mention, advertised, as_schema, constrainer
from standard_tool.spec import StandardSchemaV1
from standard_tool.tools._builder import as_output_schema, defining
from standard_tool.tools._hooks import NeedsApproval
from standard_tool.tools._parameters import Parameter, Parameters
from standard_tool.tools._pickling import calling_frame
from standard_tool.tools._running import is_async
from standard_tool.tools._signature import Source, is_meta, signature_of
from standard_tool.tools._tool import Options, Tool

_P = ParamSpec("_P")
_Q = ParamSpec("_Q")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)


@dataclass(frozen=True, slots=True)
class _Spread:
    """Calls a function with the built input as its arguments."""

    function: Callable[..., Any]
    sole: str | None
    """The parameter that takes the whole input, if it is flattened."""
    metas: tuple[_Parameter, ...]
    positional: tuple[_Parameter, ...]
    takes_input_alone: bool
    """Whether the flattened input can be passed by position, with nothing beside it."""

    def call(self, value: Any, meta: Any) -> Any:
        arguments = value if self.sole is None else {self.sole: value}
        for parameter in self.metas:
            if meta is not None or parameter.default is parameter.empty:
                arguments[parameter.name] = meta
        if self.positional:
            leading = [arguments.pop(p.name, p.default) for p in self.positional]
            return self.function(*leading, **arguments)
        return self.function(**arguments)

    def call_with_input(self, value: Any, meta: Any) -> Any:
        return self.function(value)

    @property
    def handler(self) -> Callable[[Any, Any], Any]:
        return self.call_with_input if self.takes_input_alone else self.call


class FunctionTool(Tool[_R_co, object], Generic[_P, _R_co]):
    """A tool that can still be called as the function it was made from."""

    _spread: _Spread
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
        return self._replace(
            _spread=spread,
            _handler=spread.handler,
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

    A sole parameter that is an object model has its fields at the top level, if `flatten`.
    The other options are those of `standard_tool`.
    """

    def decorate(function: Any) -> FunctionTool[..., Any]:
        is_static = isinstance(function, staticmethod)
        if isinstance(function, staticmethod | classmethod):
            function = function.__func__
        if not callable(function):
            raise TypeError(f"@tool takes a function, not {function!r}; for a name, use name=")
        source = Source.of(function, calling_frame())
        tool_name = source.name if name is None else name
        signature = signature_of(function)
        parameters = [p for p in signature.parameters.values() if p.name not in source.bound]
        receiver = None if is_static else _receiver(function, parameters)
        summary, docs = source.docs()
        with defining(f"tool {tool_name!r}"):
            schema, spread = _input(function, source, parameters[bool(receiver) :], docs, flatten)
            output = _output(source, signature.return_annotation)
        made: FunctionTool[..., Any] = FunctionTool._new(
            spread.handler,
            is_async=is_async(function),
            name=tool_name,
            title=title,
            description=summary if description is None else description,
            input_schema=schema,
            output_schema=output,
            annotations=annotations,
            timeout=timeout,
            meta=meta,
            needs_approval=needs_approval,
            sequential=sequential,
            threaded=threaded,
        )
        copied = {key: getattr(function, key) for key in _COPIED if hasattr(function, key)}
        return made._replace(_spread=spread, _receiver=receiver, __wrapped__=function, **copied)

    return decorate if function is None else decorate(function)


_COPIED = ("__module__", "__name__", "__qualname__", "__doc__")


def _receiver(function: Any, parameters: list[_Parameter]) -> str | None:
    """`self` or `cls`, if `function` is a method in a class body."""
    scope = getattr(function, "__qualname__", "").rpartition(".")[0]
    in_class = inspect.isfunction(function) and scope and not scope.endswith("<locals>")
    first = parameters[0].name if parameters else None
    return first if in_class and first in ("self", "cls") else None


def _input(
    function: Any, source: Source, parameters: list[_Parameter], docs: dict[str, str], flatten: bool
) -> tuple[StandardSchemaV1, _Spread]:
    fields: dict[str, Parameter] = {}
    metas = []
    for parameter in parameters:
        with defining(f"parameter {parameter.name!r}"):
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise SchemaError("*args and **kwargs have no schema; take a list or a dict")
            annotation = Any
            if parameter.annotation is not parameter.empty:
                annotation = source.resolve(parameter.annotation)
            if is_meta(annotation):
                metas.append(parameter)
            else:
                fields[parameter.name] = _field(annotation, parameter, docs.get(parameter.name))
    sole = next(iter(fields)) if flatten and len(fields) == 1 else None
    if sole and "properties" not in advertised(fields[sole].schema, "input"):
        sole = None
    for name, field in fields.items():
        if not sole and is_async(field.schema.validate):
            raise SchemaError(
                f"parameter {name!r}: a schema with an async validate must be the whole input; "
                "make it the only parameter, or use standard_tool(input_schema=...)"
            )
    positional = tuple(p for p in parameters if p.kind is p.POSITIONAL_ONLY)
    # A wrapper may want its arguments by name, whatever signature it shows.
    is_plain = inspect.isfunction(function) and not hasattr(function, "__wrapped__")
    alone = bool(sole) and is_plain and function.__code__.co_argcount == len(parameters) == 1
    spread = _Spread(function, sole, tuple(metas), positional, alone)
    return fields[sole].schema if sole else Parameters(fields), spread


def _field(annotation: Any, parameter: _Parameter, doc: str | None) -> Parameter:
    schema = as_schema(annotation)
    markers = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    description = next((marker for marker in markers if isinstance(marker, str)), doc)
    annotations = {"description": description} if description else {}
    required = parameter.default is parameter.empty
    return Parameter(
        schema, required, annotations | ({} if required else _default(schema, parameter))
    )


def _default(schema: Any, parameter: _Parameter) -> dict[str, Any]:
    default = parameter.default
    if default is None or type(default) in (str, int, bool):
        return {"default": default}
    try:
        data = schema.dump(default) if isinstance(schema, Bridge) else []
    except (StandardToolValidationError, SchemaError):
        if constrainer(Mention(default, "default", parameter.name)):
            raise SchemaError(
                f"a {type(default).__name__} as the default would be passed on as a value; "
                "put it in the annotation: Annotated[type, ...] = default"
            ) from None
        return {}
    return {} if data in ([], {}) else {"default": data}


def _output(source: Source, annotation: Any) -> StandardSchemaV1 | None:
    if inspect.isgeneratorfunction(source.function) or inspect.isasyncgenfunction(source.function):
        raise SchemaError("a generator has no one result; return a list")
    if annotation is _Parameter.empty:
        return None
    with defining("return type"):
        annotation = source.resolve(annotation)
        if get_origin(annotation) in (Awaitable, Coroutine):
            annotation = get_args(annotation)[-1]
        return (
            None if annotation in (Any, object, NoReturn, Never) else as_output_schema(annotation)
        )
