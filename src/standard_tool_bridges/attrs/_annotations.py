"""Evaluates annotations and fills in type variables, leaving the user's classes as they are."""

import sys
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import UnionType
from typing import Annotated, Any, ForwardRef, Literal, TypeVar, Union, get_args, get_origin

import typing_extensions

if sys.version_info >= (3, 14):
    import annotationlib

    def own_annotations(owner: Any) -> Mapping[str, Any]:
        return annotationlib.get_annotations(owner, format=annotationlib.Format.FORWARDREF)
else:
    from inspect import get_annotations as own_annotations

__all__ = ["Scope", "Unsupported", "is_alias", "is_union", "own_annotations", "scopes", "type_name"]


class Unsupported(Exception):
    """A type that cannot be put on the wire. `place` is the innermost field that has it."""

    place: str | None = None


@dataclass(frozen=True)
class Scope:
    """Where an annotation was written: its module, its local names and its type arguments."""

    module: str = "builtins"
    names: Mapping[str, Any] = field(default_factory=dict)
    arguments: Mapping[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, tp: Any) -> "Scope":
        """The scope inside a class or an alias, which may be subscripted."""
        owner = get_origin(tp) or tp
        variables = getattr(owner, "__parameters__", ())
        names = {owner.__name__: owner}
        if isinstance(owner, type):
            names |= {key: value for key, value in vars(owner).items() if isinstance(value, type)}
        names |= {v.__name__: v for v in getattr(owner, "__type_params__", ())}
        return cls(owner.__module__, names, dict(zip(variables, get_args(tp), strict=False)))

    def resolve(self, annotation: Any) -> Any:
        if _has_forward_reference(annotation):
            annotation = self._evaluate(annotation)
        if isinstance(annotation, TypeVar):
            return self.arguments.get(annotation, annotation)
        if get_origin(annotation) and (variables := getattr(annotation, "__parameters__", ())):
            return annotation[tuple(self.arguments.get(v, v) for v in variables)]
        return annotation

    def _evaluate(self, annotation: Any) -> Any:
        # A class, because Final and Required are refused anywhere else.
        holder = type("Holder", (), {"__annotations__": {"value": annotation}})
        module = getattr(sys.modules.get(self.module), "__dict__", {})
        try:
            hints = typing.get_type_hints(holder, module, dict(self.names), include_extras=True)
        except Exception as error:
            raise Unsupported(
                f"the annotation {annotation!r} cannot be evaluated ({error}); "
                f"define its names at the top level of {self.module}, or call attrs.resolve_types"
            ) from error
        return hints["value"]


def _has_forward_reference(annotation: Any) -> bool:
    if isinstance(annotation, str | ForwardRef):
        return True
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        arguments = arguments[:1]
    return origin is not Literal and any(map(_has_forward_reference, arguments))


def scopes(tp: Any) -> dict[type, Scope]:
    """The scope of a class and of each of its bases, with type arguments handed down."""
    cls, scope = get_origin(tp) or tp, Scope.of(tp)
    found = {cls: scope}
    for base in vars(cls).get("__orig_bases__", cls.__bases__):
        origin = get_origin(base) or base
        if isinstance(origin, type) and origin.__module__ not in ("builtins", "typing"):
            found |= scopes(scope.resolve(base))
    return found


def is_union(tp: Any) -> bool:
    return get_origin(tp) in (Union, UnionType)


def is_alias(tp: Any) -> bool:
    """Whether this comes from a `type` statement, or from its backport."""
    backport = typing_extensions.TypeAliasType
    return isinstance(get_origin(tp) or tp, (backport, getattr(typing, "TypeAliasType", backport)))


def type_name(tp: Any) -> str:
    return tp.__qualname__ if isinstance(tp, type) else repr(tp)
