"""`as_schema`: the bridge for a model, a type or a JSON Schema."""

from collections.abc import Mapping
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar, get_args, get_origin, overload

from standard_tool._annotations import is_union, mentions
from standard_tool._media import Media, is_media_type
from standard_tool._schemas._bridge import Bridge
from standard_tool._schemas._discovery import (
    Unknown,
    attached_schema,
    bridge_for_mappings,
    bridge_for_plain_types,
    bridges_in,
    claimant,
    is_plain_record,
    is_schema,
    marker_claimant,
)
from standard_tool._schemas._fields import value_markers
from standard_tool._schemas._type_bridge import TypeBridge
from standard_tool._schemas._types import Form, TypeReader
from standard_tool._schemas._untyped import dump_untyped
from standard_tool.errors import SchemaError
from standard_tool.spec import StandardSchemaV1

if TYPE_CHECKING:
    from typing_extensions import TypeForm

_T = TypeVar("_T")
_S = TypeVar("_S", bound=StandardSchemaV1)
_SCALARS: tuple[type, ...] = (str, int, float, bool, NoneType)
_NO_OPTIONS = {"unknown": None, "precheck": True}


class Loads(Protocol):
    """A schema object that loads plain data, not instances of itself."""

    def load(self, data: Any, /) -> Any: ...
    def dump(self, obj: Any, /) -> Any: ...


@overload
def as_schema(
    native: "type[Loads] | Loads | Mapping[str, Any]",
    *,
    unknown: Unknown | None = None,
    precheck: bool = True,
) -> Bridge[Any]: ...
@overload
def as_schema(
    native: type[_T], *, unknown: Unknown | None = None, precheck: bool = True
) -> Bridge[_T]: ...
@overload
def as_schema(native: _S) -> _S: ...  # type: ignore[overload-overlap]
@overload
def as_schema(
    native: "TypeForm[_T]", *, unknown: Unknown | None = None, precheck: bool = True
) -> Bridge[_T]: ...
@overload
def as_schema(
    native: object, *, unknown: Unknown | None = None, precheck: bool = True
) -> Bridge[Any]: ...
def as_schema(native: Any, *, unknown: Unknown | None = None, precheck: bool = True) -> Any:
    """Make a Standard Schema of a model, a type or a JSON Schema.

    Args:
        native: A library's model or schema, any annotation, or a JSON Schema as a mapping. An
            annotation may mix libraries. A Standard Schema is returned as it is.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False lets the library alone validate input, for schemas whose hooks accept more
            than they advertise.

    Returns:
        The schema, with `validate`, `dump` and `to_json_schema`.

    Raises:
        SchemaError: Some part of `native` has no JSON form, or its library cannot honour it.
    """
    return _schema_of(native, False, unknown=unknown, precheck=precheck)


def as_result_schema(native: Any) -> Any:
    """As `as_schema`, for a tool's result, which may hold what no model could send."""
    classes = [m.thing for m in mentions(native, is_plain_record) if isinstance(m.thing, type)]
    if any(map(is_media_type, classes)):
        return _MediaResult._for_results(native)
    return _schema_of(native, True, **_NO_OPTIONS)


def _schema_of(native: Any, for_results: bool, **options: Any) -> Any:
    if any(native is scalar for scalar in _SCALARS) and options == _NO_OPTIONS:
        return _scalar_schema(native)
    native = attached_schema(native)
    if is_schema(native):
        if options != _NO_OPTIONS:
            raise SchemaError("a ready schema takes no options; give them where it is made")
        return native
    if isinstance(native, Mapping):  # A JSON Schema, unless it is a library's dict of fields.
        bridge = library = claimant(native) or bridge_for_mappings()
    else:
        bridge, library = _bridge_of_type(native)
    schema = (bridge._for_results if for_results else bridge)(native, **options)
    if library is not bridge:
        schema.vendor = library.vendor
    return schema


@cache
def _scalar_schema(scalar: Any) -> Any:
    return bridge_for_plain_types()(scalar)


class _MediaResult(TypeBridge[Any]):
    """A result with frameworks' media objects in it, which are often some library's models too."""

    def read(self, annotation: Any, reader: TypeReader, /) -> Form | None:
        is_class = isinstance(annotation, type) and annotation is not Media
        if reader.mode == "output" and is_class and is_media_type(annotation):
            return Form({}, dump_untyped, annotation)  # A link to a file is dumped as it is.
        return None


def _bridge_of_type(native: Any) -> tuple[Any, Any]:
    """The bridge that reads a type, and the bridge that gives its name as the vendor.

    A library gets only its own part of a type, so that the plain parts keep their one form.
    """
    library, *others = bridges_in(native) or [bridge_for_plain_types()]
    if others:
        return TypeBridge, TypeBridge
    is_whole = library is bridge_for_plain_types() or _belongs_to(library, native)
    return (library if is_whole else TypeBridge), library


def _belongs_to(library: Any, annotation: Any) -> bool:
    """Whether a type is all one library's. Passing `list[S]` whole saves a call for each item."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if not (library.reads_annotations and arguments):
        return origin is not Annotated and claimant(origin) is library
    if origin is Annotated:
        markers = list(arguments[1:])
        return marker_claimant(markers) is library and value_markers(annotation)[0] == markers
    if origin is list or is_union(annotation):
        first, *others = (argument for argument in arguments if argument is not NoneType)
        return not others and _belongs_to(library, first)
    return claimant(origin) is library
