"""Takes annotations and classes apart, as cattrs sees them."""

from dataclasses import MISSING, is_dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import attrs

from standard_tool.bridging import Field, fields_of


def is_union(tp: Any) -> bool:
    return get_origin(tp) in (Union, UnionType)


def members_of(tp: Any) -> tuple[Any, ...]:
    return get_args(tp) if is_union(tp) else (tp,)


def underlying(tp: Any) -> Any:
    """The type behind `Annotated`, NewTypes and `type` statements."""
    named = getattr(tp, "__supertype__", getattr(tp, "__value__", None))
    inner = get_args(tp)[0] if get_origin(tp) is Annotated else named
    return tp if inner is None else underlying(inner)


def is_class(tp: Any) -> bool:
    """Whether cattrs treats it as it does an attrs class."""
    return attrs.has(tp) or is_dataclass(tp)


def is_attrs(cls: Any) -> bool:
    """An attrs class and a dataclass may each inherit from the other. The nearest counts."""
    marks = ("__attrs_attrs__", "__dataclass_fields__")
    found = (mark for base in getattr(cls, "__mro__", ()) for mark in marks if mark in vars(base))
    return next(found, None) == marks[0]


def fields_in(tp: Any) -> list[Field] | None:
    """As `fields_of`, but for attrs classes too."""
    if not is_attrs(cls := get_origin(tp) or tp):
        return fields_of(tp)
    fields = []
    for a in attrs.fields(cls):
        required, factory = a.default is attrs.NOTHING, None
        if is_made := isinstance(a.default, attrs.Factory):  # type: ignore[arg-type]
            factory = None if a.default.takes_self else a.default.factory
        default = MISSING if required or is_made else a.default
        fields.append(
            Field(a.name, a.type or Any, required, default, a.init, True, a.metadata, factory)
        )
    return fields
