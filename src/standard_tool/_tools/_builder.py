"""Making a `Tool` from schemas and a handler, or from another tool."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, replace
from inspect import Parameter, Signature
from typing import Any, Never, NotRequired, TypeVar, Unpack, overload

from standard_tool._annotations import signature_of
from standard_tool._schemas import Bridge, Loads, as_result_schema, as_schema, port_of
from standard_tool._tools._context import ContextParameter
from standard_tool._tools._hooks import NeedsApproval
from standard_tool._tools._parameters import Source, defining
from standard_tool._tools._result import error_as_data
from standard_tool._tools._steps import Handler
from standard_tool._tools._threads import is_async
from standard_tool._tools._tool import Options, Tool
from standard_tool.spec import StandardSchemaV1, StandardToolV0

_T = TypeVar("_T")
_R = TypeVar("_R")
_F = TypeVar("_F")
_C = TypeVar("_C")
_Async = Coroutine[Any, Any, _R]

MYPY = False
if MYPY:
    from types import UnionType
    from typing import Protocol, _SpecialForm

    import typing_extensions

    class _Adapter(Protocol):
        def validate_python(self, object: Any, /) -> Any: ...

    # mypy infers nothing for a lambda if a class matches this too, and Never for its context
    # without a default. pyright needs neither, and has no name for a special form.
    _Untyped = (
        Mapping[str, Any] | StandardSchemaV1 | Loads | _Adapter | UnionType | _SpecialForm | None
    )
    _M = typing_extensions.TypeVar("_M", default=object)
else:
    _Untyped = object
    _M = TypeVar("_M")


class _Options(Options):
    name: str
    description: str
    output_schema: NotRequired[object]


@overload
def standard_tool(
    *, input_schema: type[Loads], execute: Callable[[Any, _M], _R], **options: Unpack[_Options]
) -> Tool[_R, _M]: ...
@overload
def standard_tool(
    *, input_schema: type[Loads], execute: Callable[[Any], _R], **options: Unpack[_Options]
) -> Tool[_R, object]: ...
@overload
def standard_tool(
    *,
    input_schema: type[_T] | Bridge[_T],
    execute: Callable[[_T, _M], _R],
    **options: Unpack[_Options],
) -> Tool[_R, _M]: ...
@overload
def standard_tool(
    *, input_schema: type[_T] | Bridge[_T], execute: Callable[[_T], _R], **options: Unpack[_Options]
) -> Tool[_R, object]: ...
@overload
def standard_tool(
    *, input_schema: _Untyped = None, execute: Callable[[Any, _M], _R], **options: Unpack[_Options]
) -> Tool[_R, _M]: ...
@overload
def standard_tool(
    *,
    input_schema: _Untyped = None,
    execute: Callable[[Any], _R] | Callable[[], _R],
    **options: Unpack[_Options],
) -> Tool[_R, object]: ...
def standard_tool(
    *,
    name: str,
    description: str,
    execute: Callable[..., Any],
    input_schema: Any = None,
    output_schema: Any = None,
    title: str | None = None,
    annotations: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    threaded: bool = True,
    meta: Mapping[str, Any] | None = None,
    needs_approval: NeedsApproval = False,
    sequential: bool = False,
) -> Tool[Any, Any]:
    """Make a tool from schemas and a handler.

    Args:
        name: What a model calls it.
        description: What a model reads, to decide when and how to call it.
        execute: The handler, sync or async. It takes `()`, `(input)` or `(input, context)`.
        input_schema: Anything that `as_schema` takes. None leaves the input unchecked.
        output_schema: The same, for what the handler returns.
        title: A name for people.
        annotations: MCP's hints, such as `{"readOnlyHint": True}`.
        meta: Static data about the tool. Under the name of a provider's module, or `"mcp"`, it
            holds extra fields for that definition. Nothing else in it is ever sent.
        timeout: Seconds from the handler's start, under `call`, `acall` and `aexecute`.
        threaded: Whether a sync handler and its sync hooks run in a worker thread, when the call
            is async or has a timeout.
        needs_approval: True, or a function of the `ToolCall` that says whether this one does. A
            Toolset runs such a call only with `approved=True`.
        sequential: Whether a reply that calls this tool has its calls run in turn.

    Raises:
        SchemaError: A schema cannot work.
    """
    with defining(f"tool {name!r}, input_schema"):
        input_schema = None if input_schema is None else as_schema(input_schema)
    with defining(f"tool {name!r}, output_schema"):
        output_schema = None if output_schema is None else as_output_schema(output_schema)
    return Tool._of(
        _handler=Handler(_with_two_arguments(execute, name), is_async(execute)),
        name=name,
        title=title,
        description=description,
        input_schema=input_schema,
        output_schema=output_schema,
        annotations=annotations,
        timeout=timeout,
        meta=meta,
        needs_approval=needs_approval,
        sequential=sequential,
        threaded=threaded,
    )


@dataclass(frozen=True, slots=True)
class _Caller:
    """The ways to call a handler. They are methods, not closures, so that they pickle."""

    handler: Callable[..., Any]
    contexts: tuple[ContextParameter, ...] = ()

    def nothing(self, input: Any, context: Any) -> Any:
        return self.handler()

    def input(self, input: Any, context: Any) -> Any:
        return self.handler(input)

    def input_and_keywords(self, input: Any, context: Any) -> Any:
        return self.handler(input, **{p.name: p.value_from(context) for p in self.contexts})


def _takes(signature: Signature, /, *args: Any, **kwargs: Any) -> bool:
    """Whether a function of this signature can be called with these arguments."""
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _with_two_arguments(handler: Callable[..., Any], name: str) -> Callable[[Any, Any], Any]:
    """Adapt the `execute` of `standard_tool(...)` to take the input and the context."""
    if not callable(handler):
        raise TypeError(f"tool {name!r}: execute must be callable, not {handler!r}")
    try:
        signature = signature_of(handler)
    except ValueError:  # A builtin with no signature.
        return _Caller(handler).input
    later = list(signature.parameters.values())[1:]
    marked = [context for context in map(Source(handler).context_of, later) if context]
    # In `lambda city, unit="C"` the second parameter is the author's own, not the context.
    is_second = _takes(signature, None, None) and (not later or _may_be_context(later[0]))
    if is_second and all(each.key is None and each.name == later[0].name for each in marked):
        return handler
    named = [p.name for p in later if p.name == "context" and _may_be_context(p)]
    contexts = marked or [ContextParameter(each, None, Parameter.empty) for each in named]
    if contexts and _takes(signature, None, **{each.name: None for each in contexts}):
        return _Caller(handler, tuple(contexts)).input_and_keywords
    if _takes(signature, None):
        return _Caller(handler).input
    if _takes(signature):
        return _Caller(handler).nothing
    raise TypeError(
        f"tool {name!r}: execute must take (), (input) or (input, context), not {signature}; "
        "to spread the input over parameters, use @tool"
    )


def _may_be_context(parameter: Parameter) -> bool:
    return parameter.default is None or parameter.default is Parameter.empty


def adopt(tool: Any, has_our_schemas: bool = False) -> Tool[Any, Any]:
    """Return any Standard Tool as a `Tool`, which runs its schemas and passes it JSON data.

    One that borrows a `Tool`'s `execute` keeps its guards. `has_our_schemas` says that it borrowed
    the schemas too, which cannot be seen once they have been pickled.
    """
    if isinstance(tool, Tool):
        return tool
    if not hasattr(tool, "name") or not callable(getattr(tool, "execute", None)):
        fix = "decorate it with @tool" if callable(tool) else "a tool has a name and an execute"
        raise TypeError(f"{tool!r} is not a tool: {fix}")
    hints, meta = getattr(tool, "annotations", None), getattr(tool, "meta", None)
    rule = getattr(tool, "needs_approval", False)
    adopted = standard_tool(
        name=tool.name,
        title=getattr(tool, "title", None),
        description=getattr(tool, "description", None) or "",
        input_schema=getattr(tool, "input_schema", None),
        output_schema=getattr(tool, "output_schema", None),
        annotations=hints if isinstance(hints, Mapping) else None,
        meta=meta if isinstance(meta, Mapping) else None,
        needs_approval=rule if callable(rule) else bool(rule),
        sequential=getattr(tool, "sequential", False) is True,
        execute=tool.execute,
    )._with_handler(takes_json=True, validates=True)
    if not isinstance(ours := getattr(tool.execute, "__self__", None), Tool):
        return adopted._replace(_given=tool)
    schemas = adopted.input_schema, adopted.output_schema
    has_our_schemas = has_our_schemas or schemas == (ours.input_schema, ours.output_schema)
    kept = adopted._options() | {"timeout": ours.timeout, "threaded": ours.threaded}
    kept["needs_approval"] = adopted.needs_approval or ours.needs_approval
    kept.update(_guards=ours._guards, _given=tool, _recipe=(adopt, (tool, has_our_schemas)))
    # Running the schemas around an `execute` of ours would run the user's validators twice.
    return (ours if has_our_schemas else adopted)._replace(**kept)


def imported(tool: Tool[Any, Any]) -> Tool[Any, Any]:
    """Mark a tool whose handler validates its input too, so that a model may read its issues."""
    return tool._with_handler(validates=True)


def as_output_schema(native: Any) -> StandardSchemaV1:
    schema: StandardSchemaV1 = as_result_schema(native)
    _ = port_of(schema).output_check  # Compiled now, so that it cannot fail first on a call.
    return schema


@overload
def with_formatted_output(  # type: ignore[overload-overlap]
    tool: Tool[Never, _C], format: None = None
) -> Tool[dict[str, str], _C]: ...
@overload
def with_formatted_output(
    tool: Tool[Awaitable[_R], _C], format: None = None
) -> Tool[_Async[_R | dict[str, str]], _C]: ...
@overload
def with_formatted_output(
    tool: Tool[_R, _C], format: None = None
) -> Tool[_R | dict[str, str], _C]: ...
@overload
def with_formatted_output(  # type: ignore[overload-overlap]
    tool: Tool[Never, _C], format: Callable[[Exception], _F]
) -> Tool[_F, _C]: ...
@overload
def with_formatted_output(
    tool: Tool[Awaitable[_R], _C], format: Callable[[_R | Exception], Awaitable[_F]]
) -> Tool[_Async[_F], _C]: ...
@overload
def with_formatted_output(
    tool: Tool[Awaitable[_R], _C], format: Callable[[_R | Exception], _F]
) -> Tool[_Async[_F], _C]: ...
@overload
def with_formatted_output(
    tool: Tool[_R, _C], format: Callable[[_R | Exception], _F]
) -> Tool[_F, _C]: ...
@overload
def with_formatted_output(
    tool: StandardToolV0, format: Callable[[Any], Any] | None = None
) -> Tool[Any, Any]: ...
def with_formatted_output(tool: Any, format: Any = None) -> Any:
    """Return `tool` with an `execute` that passes its output, or its exception, to `format`.

    In a Toolset, the formatter's value is what the model reads, and no output schema is advertised.

    Args:
        tool: Any Standard Tool.
        format: A sync or async function of the outcome. It sees every exception unmasked. The
            default returns the output as it is, or `{"error": str(exception)}`, in which a
            Toolset masks a crash.

    Raises:
        TypeError: The tool is formatted already.
    """
    inner = adopt(tool)
    if inner._handler.formatter is not None:
        raise TypeError(f"tool {tool.name!r} is already formatted; format the original instead")
    handler = replace(inner._handler, formatter=error_as_data if format is None else format)
    return inner._as_plain_tool(_handler=handler, _recipe=(with_formatted_output, (tool, format)))
