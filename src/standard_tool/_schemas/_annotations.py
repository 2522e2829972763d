"""What a type mentions: its classes and its `Annotated` markers, with the field each is in."""

import inspect
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Annotated, Any, ForwardRef, Literal, NamedTuple, Never, get_args, get_origin

_PLAIN = frozenset({str, int, float, bool, bytes, list, dict, type(None)})


class Mention(NamedTuple):
    thing: Any
    role: Literal["type", "marker", "default"]
    field: str


def is_record(cls: type) -> bool:
    """Whether a class is a dataclass, a TypedDict or a named tuple."""
    is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    return is_dataclass(cls) or is_typed_dict(cls) or is_named_tuple


def is_typed_dict(cls: Any) -> bool:
    """`typing.is_typeddict` does not know the backport's."""
    return hasattr(cls, "__required_keys__")


def extra_items(cls: Any) -> Any:
    """The type of the keys that a TypedDict does not name, or `Never` if it takes none."""
    others = getattr(cls, "__extra_items__", Never)
    return Never if repr(others).endswith("NoExtraItems") else others


def is_alias(thing: Any) -> bool:
    """Whether this comes from a `type` statement, or from its backport."""
    return type(thing).__name__ == "TypeAliasType"


def is_grouped(marker: Any) -> bool:
    """Whether a marker stands for the several that it yields, as annotated_types defines it."""
    return not isinstance(marker, type) and hasattr(
        marker, "__is_annotated_types_grouped_metadata__"
    )


def is_constraint(marker: Any) -> bool:
    """Whether a marker is annotated_types' own, and so means the same with no library installed."""
    cls = type(marker)
    packages = {str(base.__module__).partition(".")[0] for base in cls.__mro__}
    if "pydantic" in packages or hasattr(cls, "__get_pydantic_core_schema__"):
        return False
    return all(map(is_constraint, marker)) if is_grouped(marker) else "annotated_types" in packages


def type_name(annotation: Any) -> str:
    return annotation.__name__ if isinstance(annotation, type) else repr(annotation)


def mentions(annotation: Any, enter: Callable[[type], bool]) -> Iterator[Mention]:
    """Walk `annotation`, and the fields of each class for which `enter` is true."""
    seen: dict[int, Any] = {}
    pending: list[tuple[Any, str, str]] = [(annotation, "", "")]
    while pending:
        thing, field, module = pending.pop()
        if type(thing) is type and thing in _PLAIN:
            continue
        if isinstance(thing, str | ForwardRef):
            thing = _evaluate(thing, module)
        if id(thing) in seen:
            continue
        seen[id(thing)] = thing
        origin, inner = get_origin(thing), get_args(thing)
        if origin is Annotated:
            yield from (Mention(marker, "marker", field) for marker in inner[1:])
            inner = inner[:1]
        elif origin in (Literal, typing.ClassVar):
            continue
        elif origin is not None:
            inner = (origin, *inner)
        elif isinstance(thing, typing.NewType):
            inner = (thing.__supertype__,)
        elif is_alias(thing):
            module = thing.__module__
            with suppress(NameError):
                inner = (thing.__value__,)
        else:
            yield Mention(thing, "type", field)
            if isinstance(thing, type) and enter(thing):
                yield from _defaults(thing)
                pending += reversed(list(_fields(thing)))
                # pydantic makes `Page[User]` a subclass, whose annotations still say `T`.
                inner = getattr(thing, "__pydantic_generic_metadata__", {}).get("args", ())
        pending += [(part, field, module) for part in reversed(inner)]


def _fields(cls: type) -> Iterator[tuple[Any, str, str]]:
    for base in cls.__mro__[:-1]:
        for name, annotation in own_annotations(base).items():
            if not name.startswith("__"):
                yield annotation, f"{cls.__name__}.{name}", base.__module__


def own_annotations(cls: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
    return inspect.get_annotations(cls)


def _defaults(cls: type) -> Iterator[Mention]:
    # pydantic and msgspec build a signature on demand, which is a tenth of a definition's time.
    fields = vars(cls).get("__pydantic_fields__", {})
    defaults = {name: field.default for name, field in fields.items() if not field.is_required()}
    if hasattr(cls, "__struct_fields__"):
        names, values = cls.__struct_fields__, cls.__struct_defaults__  # type: ignore[attr-defined]
        pairs = zip(reversed(names), reversed(values), strict=False)
        defaults = {name: v for name, v in pairs if not type(v).__module__.startswith("msgspec")}
    elif not fields:
        with suppress(NameError, TypeError, ValueError):
            defaults = {name: p.default for name, p in inspect.signature(cls).parameters.items()}
    for name, default in defaults.items():
        if type(default) not in _PLAIN and default is not inspect.Parameter.empty:
            yield Mention(default, "default", f"{cls.__name__}.{name}")


def _evaluate(reference: str | ForwardRef, module: str) -> Any:
    """A name that cannot be resolved here is for the library to resolve, or to report."""
    source = reference if isinstance(reference, str) else reference.__forward_arg__
    try:
        value = eval(source, vars(sys.modules[module]))
    except Exception:
        return None
    return _evaluate(value, module) if isinstance(value, str) and value != source else value
