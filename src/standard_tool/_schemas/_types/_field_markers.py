"""The markers in `Annotated` that act on a record's field, and not only on the field's value."""

from types import UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Final,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
)

from standard_tool._foreign import look_up

_QUALIFIERS = (ClassVar, Final, Required, NotRequired)
_HIDING = ("exclude", "exclude_if")
_RENAMING = ("alias", "validation_alias", "serialization_alias")


def is_read_only(annotation: Any) -> bool:
    """Whether this is `ReadOnly[...]`, from typing or its backport."""
    return repr(get_origin(annotation)) in ("typing.ReadOnly", "typing_extensions.ReadOnly")


def is_qualified(annotation: Any) -> bool:
    """Whether this is `Final[...]` or its like, which says nothing of the value."""
    return (get_origin(annotation) or annotation) in _QUALIFIERS or is_read_only(annotation)


def _unqualified(annotation: Any) -> Any:
    while get_args(annotation) and is_qualified(annotation):
        annotation = get_args(annotation)[0]
    return annotation


def _markers_of(annotation: Any) -> tuple[Any, ...]:
    annotation = _unqualified(annotation)
    return get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()


def is_pydantic_field(marker: Any) -> bool:
    return bool(look_up({"pydantic.FieldInfo": True}, type(marker)))


def renames_or_hides(pydantic_field: Any) -> bool:
    return any(getattr(pydantic_field, option, None) for option in _RENAMING + _HIDING)


def shaping_pydantic_field(annotation: Any) -> Any:
    """A `Field` that renames, hides or fills in its field, which takes the whole class to do."""
    fields = filter(is_pydantic_field, _markers_of(annotation))
    return next((f for f in fields if renames_or_hides(f) or not f.is_required()), None)


def marshmallow_option(annotation: Any, name: str) -> Any:
    """An option such as `data_key`, from a marshmallow field marker, also under `| None`."""
    annotation = _unqualified(annotation)
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    markers = (marker for member in members for marker in _markers_of(member))
    fields = (marker for marker in markers if look_up({"marshmallow.Field": True}, type(marker)))
    return next(filter(None, (getattr(field, name) for field in fields)), None)


def is_hidden(annotation: Any) -> bool:
    """Whether a marker keeps the field out of results, always or for some values."""
    fields = filter(is_pydantic_field, _markers_of(annotation))
    is_excluded = any(getattr(field, option, None) for field in fields for option in _HIDING)
    return is_excluded or bool(marshmallow_option(annotation, "load_only"))
