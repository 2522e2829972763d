"""Evaluates annotations and fills in type variables, leaving the user's classes as they are."""

import inspect
import sys
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, ForwardRef, Literal, TypeVar, get_args, get_origin

from standard_tool._schemas._annotations import is_typed_dict, own_annotations
from standard_tool.errors import SchemaError

# The modules of base classes that declare no field. BaseModel has many other annotations.
_WITHOUT_FIELDS = ("builtins", "typing", "pydantic.main", "msgspec", "msgspec._core")


@dataclass(frozen=True)
class Scope:
    """Where an annotation was written: its module, its local names and its type arguments."""

    module: str = "builtins"
    names: Mapping[str, Any] = field(default_factory=dict)
    arguments: Mapping[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, annotation: Any) -> "Scope":
        """The scope inside a class or an alias, which may be subscripted."""
        owner = get_origin(annotation) or annotation
        variables = getattr(owner, "__parameters__", ())
        names = {owner.__name__: owner}
        if isinstance(owner, type):
            names |= {key: value for key, value in vars(owner).items() if isinstance(value, type)}
        names |= {v.__name__: v for v in getattr(owner, "__type_params__", ())}
        arguments = dict(zip(variables, get_args(annotation), strict=False))
        return cls(owner.__module__, names, arguments)

    def resolve(self, annotation: Any) -> Any:
        if _has_forward_reference(annotation):
            annotation = self._evaluate(annotation)
        if isinstance(annotation, TypeVar):
            return self.arguments.get(annotation, annotation)
        if self.arguments and get_origin(annotation):
            variables = getattr(annotation, "__parameters__", ())
            arguments = tuple(self.arguments.get(variable, variable) for variable in variables)
            return annotation[arguments] if arguments else annotation
        return annotation

    @staticmethod
    def is_needed_by(annotation: Any) -> bool:
        """Whether an annotation has a name in quotes."""
        return _has_forward_reference(annotation)

    def attached_to(self, annotation: Any) -> Any:
        """An alias such as `Json = int | list["Json"]` always has a name left to be looked up."""
        return Annotated[annotation, self] if _has_forward_reference(annotation) else annotation

    def _evaluate(self, annotation: Any) -> Any:
        # A class, because Final and Required are refused anywhere else.
        holder = type("Holder", (), {"__annotations__": {"value": annotation}})
        module = getattr(sys.modules.get(self.module), "__dict__", {})
        try:
            hints = typing.get_type_hints(holder, module, dict(self.names), include_extras=True)
        except Exception as error:
            fix = (
                "give the type itself, or if it names itself, make it a `type` alias"
                if self.module == "builtins"
                else f"define its names at the top level of {self.module}, "
                "or for an attrs class call attrs.resolve_types"
            )
            raise SchemaError(
                f"the annotation {annotation!r} cannot be evaluated ({error}); {fix}"
            ) from error
        return hints["value"]


def _has_forward_reference(annotation: Any) -> bool:
    if type(annotation) is type:
        return False
    if isinstance(annotation, str | ForwardRef):
        return True
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        arguments = arguments[:1]
    return origin is not Literal and any(map(_has_forward_reference, arguments))


def field_scopes(annotation: Any) -> dict[str, Scope]:
    """For each annotated field of a class, the scope of the class or base that wrote it."""
    cls, scopes = get_origin(annotation) or annotation, _class_scopes(annotation)
    if is_typed_dict(cls):  # It repeats its bases' annotations, so the last to have one wrote it.
        own = own_annotations(cls)
        return {
            name: scope
            for base, scope in scopes.items()
            for name, written in own_annotations(base).items()
            if written == own.get(name)
        }
    bases = [base for base in reversed(cls.__mro__) if base in scopes]
    return {name: scopes[base] for base in bases for name in own_annotations(base)}


def _class_scopes(annotation: Any) -> dict[type, Scope]:
    """The scope of a class and of each of its bases, with type arguments handed down."""
    cls, scope = get_origin(annotation) or annotation, Scope.of(annotation)
    found = {cls: scope}
    for base in vars(cls).get("__orig_bases__", cls.__bases__):
        origin = get_origin(base) or base
        if isinstance(origin, type) and origin.__module__ not in _WITHOUT_FIELDS:
            found |= _class_scopes(scope.resolve(base))
    return found


def wire_annotation(function: Any, mode: Literal["input", "output"]) -> Any:
    """Find the type that a user's converting function says is on the wire.

    Args:
        function: A hook or a converter. It may be a partial.
        mode: `"input"` for the type of its first parameter, or `"output"` for what it returns.

    Returns:
        That annotation, evaluated, or `Any` if it has none that exists at run time.
    """
    try:
        signature = inspect.signature(function)
        annotation = signature.return_annotation
        if mode == "input":
            annotation = next(iter(signature.parameters.values())).annotation
        while isinstance(function, partial):
            function = function.func
        # It is evaluated alone, because the others may name what only type checkers import.
        scope = Scope(function.__module__)
        return Any if annotation is signature.empty else scope.resolve(annotation)
    except (ValueError, TypeError, NameError, AttributeError, StopIteration):
        return Any
