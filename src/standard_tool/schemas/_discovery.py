"""Find the bridge for a native schema. No bridge is loaded before its library is."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    Protocol,
    TypeVar,
    get_args,
    get_origin,
    overload,
)

from standard_tool.errors import SchemaError
from standard_tool.schemas._annotations import Mention, is_record, mentions
from standard_tool.spec import StandardSchemaV1

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from standard_tool.schemas._bridge import Bridge

Unknown = Literal["ignore", "forbid"]
_T = TypeVar("_T")
_S = TypeVar("_S", bound=StandardSchemaV1)

# A library's top-level module, and the bridge that its presence calls for.
_BUILT_IN = {
    "pydantic": "pydantic",
    "annotated_types": "pydantic",
    "attr": "attrs",
    "marshmallow": "marshmallow",
    "msgspec": "msgspec",
}
_FOR_PLAIN_TYPES = "msgspec"
_SCALARS = (str, int, float, bool, type(None))
_FOR_MAPPINGS = "json_schema"
_WHOLE_SCHEMA = frozenset(
    {"type", "properties", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}
)


class Loads(Protocol):
    """A schema object that loads plain data, not instances of itself."""

    def load(self, data: Any, /) -> Any: ...
    def dump(self, obj: Any, /) -> Any: ...


@cache
def _built_in(name: str) -> "type[Bridge[Any]]":
    module = import_module(f"standard_tool_bridges.{name}")
    bridge: type[Bridge[Any]] = getattr(module, module.__all__[0])
    return bridge


@dataclass(frozen=True)
class _Library:
    module: str
    load: "Callable[[], type[Bridge[Any]]]"

    @cached_property
    def _bridge(self) -> "type[Bridge[Any]] | Exception":
        # A bridge that cannot be loaded must not get in the way of the other libraries' types.
        try:
            return self.load()
        except Exception as error:
            return error

    def defines(self, cls: type) -> bool:
        return any(base.__module__.partition(".")[0] == self.module for base in cls.__mro__)

    def claimant(self, thing: Any) -> "type[Bridge[Any]] | None":
        if not isinstance(bridge := self._bridge, Exception):
            return bridge if bridge.claims(thing) else None
        if self.defines(thing if isinstance(thing, type) else type(thing)):
            raise SchemaError(f"{_name(thing)} needs a bridge that failed to load: {bridge}")
        return None


@cache
def _libraries() -> list[_Library]:
    from importlib.metadata import entry_points

    found = sorted(entry_points(group="standard_tool.bridges"), key=lambda point: point.value)
    return [
        *(_Library(module, lambda n=name: _built_in(n)) for module, name in _BUILT_IN.items()),  # type: ignore[misc]
        *(_Library(point.name, point.load) for point in found),
    ]


def _loaded() -> Iterator[_Library]:
    return (library for library in _libraries() if sys.modules.get(library.module))


def claimant(thing: Any) -> "type[Bridge[Any]] | None":
    """The one bridge that claims a class, an instance or a marker."""
    found = {bridge for library in _loaded() if (bridge := library.claimant(thing))}
    if len(found) > 1:
        names = " and ".join(sorted(bridge.__name__ for bridge in found))
        raise SchemaError(f"{names} both claim {_name(thing)}; pass it to one of them")
    return found.pop() if found else None


def constrainer(mention: Mention) -> "type[Bridge[Any]] | None":
    """The bridge whose library a mention belongs to. A default that is only a value has none."""
    kind = type(mention.thing)
    if mention.role == "default" and not any(
        kind.__module__.partition(".")[0] == library.module for library in _loaded()
    ):
        return None
    return claimant(mention.thing)


def is_schema(thing: Any) -> bool:
    if isinstance(thing, type) or get_origin(thing) is not None:
        return False
    return all(callable(getattr(thing, name, None)) for name in ("validate", "to_json_schema"))


def _name(thing: Any) -> str:
    return thing.__name__ if isinstance(thing, type) else type(thing).__name__


def _where(mention: Mention) -> str:
    return _name(mention.thing) + (f" at {mention.field}" if mention.field else "")


def refuse_foreign_markers(bridge: "Bridge[Any]") -> None:
    """A library ignores the others' constraints, and a constraint is never dropped in silence."""

    def enter(cls: type) -> bool:
        return bridge.claims(cls) or (is_record(cls) and not claimant(cls))

    for mention in mentions(bridge.native, enter):
        if mention.role == "type" or bridge.claims(mention.thing):
            continue
        if mention.role == "marker" and is_schema(mention.thing):
            raise SchemaError(
                f"the schema {_where(mention)} would be ignored inside a larger type; "
                "make it the schema of a whole parameter"
            )
        if other := constrainer(mention):
            raise SchemaError(
                f"{_where(mention)} belongs to {other.vendor}, and {bridge.vendor} would ignore "
                f"it; state the constraint with {bridge.vendor}, or use {other.vendor} throughout"
            )


def _bridge_for(native: Any) -> "type[Bridge[Any]]":
    if isinstance(native, Mapping):
        return _built_in(_FOR_MAPPINGS)
    found: dict[type[Bridge[Any]], Mention] = {}
    for mention in mentions(native, lambda cls: is_record(cls) and not claimant(cls)):
        if bridge := constrainer(mention):
            found.setdefault(bridge, mention)
    if len(found) > 1:
        uses = " and ".join(f"{bridge.vendor} ({_where(m)})" for bridge, m in found.items())
        raise SchemaError(
            f"one type mixes {uses}; use one library in a type, or give each its own parameter"
        )
    return next(iter(found), None) or _built_in(_FOR_PLAIN_TYPES)


def _is_scalar(native: Any) -> bool:
    return type(native) is type and native in _SCALARS


@cache
def _scalar_schema(scalar: Any) -> "Bridge[Any]":
    return _built_in(_FOR_PLAIN_TYPES)(scalar)


def _attached_schema(native: Any) -> Any:
    """The schema in `Annotated[T, schema]`, which stands for the whole type."""
    if get_origin(native) is not Annotated:
        return native
    markers = get_args(native)[1:]
    whole = [
        m for m in markers if is_schema(m) or (isinstance(m, Mapping) and _WHOLE_SCHEMA & set(m))
    ]
    if whole and (whole[1:] or any(claimant(m) for m in markers if m is not whole[0])):
        raise SchemaError("a schema in Annotated takes no constraint beside it; move it inside")
    return whole[0] if whole else native


@overload
def as_schema(
    native: "type[Loads] | Loads | Mapping[str, Any]",
    *,
    unknown: Unknown | None = None,
    precheck: bool = True,
) -> "Bridge[Any]": ...
@overload
def as_schema(
    native: type[_T], *, unknown: Unknown | None = None, precheck: bool = True
) -> "Bridge[_T]": ...
@overload
def as_schema(native: _S) -> _S: ...  # type: ignore[overload-overlap]
@overload
def as_schema(
    native: "TypeForm[_T]", *, unknown: Unknown | None = None, precheck: bool = True
) -> "Bridge[_T]": ...
@overload
def as_schema(
    native: object, *, unknown: Unknown | None = None, precheck: bool = True
) -> "Bridge[Any]": ...
def as_schema(native: Any, *, unknown: Unknown | None = None, precheck: bool = True) -> Any:
    """Make a Standard Schema of a model, a type or a JSON Schema. A ready schema is returned.

    `unknown` overrides what happens to undeclared keys, at every level. `precheck=False` leaves
    the verdict to the library, for schemas whose hooks accept more than they advertise.
    """
    if _is_scalar(native) and unknown is None and precheck:
        return _scalar_schema(native)
    native = _attached_schema(native)
    if is_schema(native):
        if unknown is not None or not precheck:
            raise SchemaError("a ready schema takes no options; give them where it is made")
        return native
    return _bridge_for(native)(native, unknown=unknown, precheck=precheck)
