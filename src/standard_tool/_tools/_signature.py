"""Read a callable: its parameters, their annotations, and its docstring."""

import inspect
from dataclasses import dataclass
from functools import partial
from types import FrameType, NoneType
from typing import Any

from standard_tool._annotations import (
    Scope,
    evaluate,
    has_forward_reference,
    signature_of as signature_of,
)
from standard_tool._tools._markers import context_marker
from standard_tool.errors import SchemaError


def takes(signature: inspect.Signature, /, *args: Any, **kwargs: Any) -> bool:
    """Whether a function of this signature can be called with these arguments."""
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True


@dataclass(frozen=True)
class Source:
    """The function or object behind any partials, and the keywords that they bind."""

    target: Any
    bound: frozenset[str]
    frame: FrameType | None

    @classmethod
    def of(cls, function: Any, frame: FrameType) -> "Source":
        bound: set[str] = set()
        while isinstance(function, partial):
            bound |= function.keywords.keys()
            function = function.func
        return cls(function, frozenset(bound), frame)

    @property
    def function(self) -> Any:
        target = self.target
        if isinstance(target, type):
            return target.__init__  # type: ignore[misc]
        return inspect.unwrap(target if hasattr(target, "__name__") else type(target).__call__)

    @property
    def name(self) -> str:
        return str(getattr(self.target, "__name__", type(self.target).__name__))

    @property
    def docstring(self) -> str | None:
        """A method with none has that of the method which it overrides."""
        own = self.function.__doc__ if not isinstance(self.target, type) else None
        if inspect.ismethod(self.target):
            return own or inspect.getdoc(self.target)
        text: str | None = own or self.target.__doc__
        return text

    def parameter_names(self) -> set[str]:
        """The names of all its parameters, with `self` and those that a partial binds."""
        code = getattr(self.function, "__code__", None)
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
        return {*names, *self.bound}

    def resolve(self, annotation: Any) -> Any:
        """Evaluate one annotation. The type of the context need not exist at run time."""
        if annotation is None:
            return NoneType
        if not has_forward_reference(annotation):
            return annotation
        module = getattr(self.function, "__globals__", {})
        value, missing = evaluate(annotation, module, self._locals())
        if missing and not context_marker(value):
            raise SchemaError(
                f"the name {missing[0]!r} is not defined when the tool is; define it before the "
                "tool, import it outside TYPE_CHECKING, or mark the parameter FromContext"
            )
        return value

    def in_scope(self, annotation: Any) -> Any:
        """A resolved annotation, with the module in which a recursive alias finds its own name."""
        module = getattr(self.function, "__module__", None) or "builtins"
        return Scope(module).attached_to(annotation)

    def _locals(self) -> dict[str, Any]:
        """The type parameters in scope, and the names of the body that the tool is defined in."""
        qualname = getattr(self.function, "__qualname__", "")
        names: dict[str, Any] = {}
        frame = self.frame
        while frame and "." in qualname:
            if qualname.startswith(frame.f_code.co_qualname + "."):
                names = {**frame.f_locals, **names}
            frame = frame.f_back
        classes = type(getattr(self.target, "__self__", self.target)).__mro__
        variables = [
            *names.get("__type_params__", ()),  # Those of a class whose body is still running.
            *(each for cls in classes for each in _type_parameters(cls)),
            *_type_parameters(self.function),
        ]
        names |= {variable.__name__: variable for variable in variables}
        # A method may be named like the type in its own annotation.
        return {name: value for name, value in names.items() if not hasattr(type(value), "__get__")}


def _type_parameters(owner: Any) -> tuple[Any, ...]:
    variables = getattr(owner, "__type_params__", ())
    return variables if isinstance(variables, tuple) else ()  # Built-in classes have a descriptor.
