"""Read a callable: its parameters, their annotations, and its docstring."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FrameType, SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from standard_tool.errors import SchemaError
from standard_tool.tools._context import FromContext, ToolMeta


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


class _Missing(type):
    """Stands in for a name that exists only for type checkers."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, item: Any) -> Any:
        return cls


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

    def docs(self) -> tuple[str, dict[str, str]]:
        """The description of the whole, and of each parameter."""
        text = self.function.__doc__ if not isinstance(self.target, type) else None
        text = text or self.target.__doc__
        if not text:
            return "", {}
        text = inspect.cleandoc(text)
        if "\n" not in text and not text.startswith(":"):
            return text, {}
        import docstring_parser

        # Some styles take a section on the first line for prose, or lose its indentation.
        parsed = docstring_parser.parse("\n" + text)
        described = {
            name.strip(): parameter.description
            for parameter in parsed.params
            for name in parameter.arg_name.split(",")
            if parameter.description
        }
        return (parsed.description or "").strip() if parsed.meta else text, described

    def resolve(self, annotation: Any) -> Any:
        """Evaluate one annotation. The type of `meta` need not exist at run time."""
        if type(annotation) is type:
            return annotation
        holder = SimpleNamespace(__annotations__={"value": annotation})
        module = getattr(self.function, "__globals__", {})
        names: dict[str, Any] | None = None
        missing: list[str] = []
        while True:
            try:
                scope = self._locals() if names is None else names
                value = get_type_hints(holder, module, scope, include_extras=True)["value"]
                break
            except NameError as error:
                if error.name is None or error.name in missing:
                    raise SchemaError(f"cannot resolve the annotation: {error}") from None
                missing.append(error.name)
                names = {**scope, error.name: _Missing(error.name, (), {})}
            except (AttributeError, SyntaxError, TypeError) as error:
                raise SchemaError(f"cannot resolve the annotation: {error}") from None
        if missing and not is_meta(value):
            raise SchemaError(
                f"the name {missing[0]!r} is not defined when the tool is; define it before the "
                "tool, or import it outside TYPE_CHECKING"
            )
        return value

    def _locals(self) -> dict[str, Any]:
        """The names of the function or class body that the tool is being defined in."""
        qualname = getattr(self.function, "__qualname__", "")
        names: dict[str, Any] = {}
        frame = self.frame
        while frame and "." in qualname:
            if qualname.startswith(frame.f_code.co_qualname + "."):
                names = {**frame.f_locals, **names}
            frame = frame.f_back
        # A method may be named like the type in its own annotation.
        return {name: value for name, value in names.items() if not hasattr(type(value), "__get__")}


def is_meta(annotation: Any) -> bool:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return any(
            marker in (ToolMeta, FromContext) or isinstance(marker, ToolMeta | FromContext)
            for marker in args[1:]
        )
    return any(map(is_meta, args)) if origin in (Union, UnionType) else annotation is ToolMeta
