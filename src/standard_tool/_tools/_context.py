"""The caller's context: how a parameter asks for it, and how it is handed over."""

import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from inspect import Parameter
from typing import Any, get_args

from standard_tool._annotations import (
    is_record,
    is_union,
    mentions,
    outer_markers,
    unwrap,
    without_aliases,
)
from standard_tool._foreign import injected_by
from standard_tool.errors import SchemaError

_FIX = "mark a parameter as Annotated[..., FromContext], and pass the value as the call's context"


@dataclass(frozen=True, slots=True)
class FromContext:
    """Marks a parameter that receives the caller's context. A model never sees it or fills it.

    `session: Annotated[Session, FromContext]` receives the context itself, and
    `user: Annotated[User, FromContext("user")]` that key or attribute of it. If there is none,
    the parameter's default applies. The value is not validated, so its type can be anything.

    Args:
        key: The key or the attribute to take, or None for the whole context.
    """

    key: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.key, str | None):
            raise TypeError(
                f"FromContext takes the name of a key or an attribute, not {self.key!r}"
            )


@dataclass(frozen=True, slots=True)
class ContextParameter:
    """A function's parameter that is marked `FromContext`."""

    name: str
    key: str | None
    default: Any
    takes_none: bool = True

    def value_from(self, context: Any) -> Any:
        if self.key is None:
            if context is None and self.default is not Parameter.empty:
                return self.default
            if context is None and not self.takes_none:
                raise LookupError(
                    f"parameter {self.name!r} needs the context, but no context was given; "
                    "pass context=, or give the parameter a default"
                )
            return context
        if isinstance(context, Mapping) and self.key in context:
            return context[self.key]
        # A request can be a mapping that has attributes too, but a dict's methods are not values.
        is_method = isinstance(context, Mapping) and hasattr(dict, self.key)
        value = self.default if is_method else getattr(context, self.key, self.default)
        if value is Parameter.empty:
            given = (
                "no context was given"
                if context is None
                else f"the {type(context).__name__} given as context has none"
            )
            raise LookupError(
                f"parameter {self.name!r} needs the context's {self.key!r}, but {given}"
            )
        return value


def _as_context_marker(thing: Any) -> FromContext | None:
    if thing is FromContext:
        return FromContext()
    return thing if isinstance(thing, FromContext) else None


def context_marker(annotation: Any) -> FromContext | None:
    """The marker by which an annotation asks for the context, behind whatever alias."""
    parts = (annotation, *reversed(outer_markers(annotation)))
    return next(filter(None, map(_as_context_marker, parts)), None)


def context_parameter(name: str, annotation: Any, default: Any) -> ContextParameter | None:
    """The parameter, if its annotation or its default asks for the context."""
    in_default = _as_context_marker(default)
    if not (marker := context_marker(annotation) or in_default):
        return None
    default = Parameter.empty if in_default else default
    return ContextParameter(name, marker.key, default, _takes_none(annotation))


def _takes_none(annotation: Any) -> bool:
    """A context's type need not resolve, so it may be text."""
    try:
        annotation = unwrap(without_aliases(unwrap(annotation).type)).type
    except SchemaError:
        return False
    if isinstance(text := getattr(annotation, "__forward_arg__", annotation), str):
        return bool(re.search(r"^(\w+\.)?Optional\[|^None\s*\||\|\s*None$", text))
    if is_union(annotation):
        return any(map(_takes_none, get_args(annotation)))
    is_marker = _as_context_marker(annotation) is not None
    return is_marker or any(annotation is each for each in (Any, object, None, type(None)))


def refuse_injected(annotation: Any, default: Any) -> None:
    """Refuse what its author meant the program to supply. It must not become model input."""
    found = mentions(annotation, lambda cls: is_record(cls) and not injected_by(cls))
    given = () if default is None or default is MISSING else (default,)
    for thing in (*given, *(mention.thing for mention in found)):
        if _as_context_marker(thing):
            raise SchemaError(f"FromContext cannot stand inside a larger type; {_FIX}")
        if framework := injected_by(thing):
            name = getattr(thing, "__name__", type(thing).__name__)
            raise SchemaError(
                f"{name} is for {framework} to fill in, and must never be a model's input; {_FIX}"
            )
