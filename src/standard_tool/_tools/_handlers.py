"""The `execute` of `standard_tool(...)`, which takes as much of `(input, context)` as it wants."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from standard_tool._tools._context import ContextParameter
from standard_tool._tools._markers import context_parameter
from standard_tool._tools._pickling import calling_frame
from standard_tool._tools._signature import Source, signature_of, takes
from standard_tool.errors import SchemaError


@dataclass(frozen=True, slots=True)
class _Passing:
    """The ways to call a handler. They are methods, not closures, so that they pickle."""

    handler: Callable[..., Any]
    contexts: tuple[ContextParameter, ...] = ()

    def nothing(self, input: Any, context: Any) -> Any:
        return self.handler()

    def input(self, input: Any, context: Any) -> Any:
        return self.handler(input)

    def input_and_keywords(self, input: Any, context: Any) -> Any:
        return self.handler(input, **{p.name: p.value_from(context) for p in self.contexts})


def with_two_arguments(handler: Callable[..., Any], name: str) -> Callable[[Any, Any], Any]:
    """Give the handler of the tool of this name as a function of the input and the context."""
    if not callable(handler):
        raise TypeError(f"tool {name!r}: execute must be callable, not {handler!r}")
    try:
        signature = signature_of(handler)
    except ValueError:  # A builtin with no signature.
        return _Passing(handler).input
    later = list(signature.parameters.values())[1:]
    marked = _marked(handler, later)
    # In `lambda city, unit="C"` the second parameter is the author's own, not the context.
    is_second = takes(signature, None, None) and (not later or _may_be_context(later[0]))
    if is_second and all(each.key is None and each.name == later[0].name for each in marked):
        return handler
    named = [p.name for p in later if p.name == "context" and _may_be_context(p)]
    contexts = marked or [ContextParameter(each, None, Parameter.empty) for each in named]
    if contexts and takes(signature, None, **{each.name: None for each in contexts}):
        return _Passing(handler, tuple(contexts)).input_and_keywords
    if takes(signature, None):
        return _Passing(handler).input
    if takes(signature):
        return _Passing(handler).nothing
    raise TypeError(
        f"tool {name!r}: execute must take (), (input) or (input, context), not {signature}; "
        "to spread the input over parameters, use @tool"
    )


def _may_be_context(parameter: Parameter) -> bool:
    return parameter.default is None or parameter.default is Parameter.empty


def _marked(handler: Callable[..., Any], parameters: list[Parameter]) -> list[ContextParameter]:
    """Those of the parameters that are marked `FromContext`."""
    source = Source.of(handler, calling_frame())
    found = []
    for parameter in parameters:
        with suppress(SchemaError):  # A handler's other annotations need not resolve.
            annotation = source.resolve(parameter.annotation)
            found.append(context_parameter(parameter.name, annotation, parameter.default))
    return [parameter for parameter in found if parameter]
