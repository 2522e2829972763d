"""Find the bridge for a native schema. No bridge is loaded before its library is."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from standard_tool._annotations import (
    Declared,
    Mention,
    declared_in_signature,
    is_grouped,
    is_record,
    mentions,
)
from standard_tool.errors import SchemaError

Unknown = Literal["ignore", "forbid"]
BridgeClass = Any
"""A subclass of `Bridge`, which is built on this module."""

# A library's top-level module, and the bridge that its presence calls for.
_BRIDGE_MODULES = {
    "pydantic": "pydantic",
    "attr": "attrs",
    "marshmallow": "marshmallow",
    "msgspec": "msgspec",
    "rest_framework": "drf",
    "mashumaro": "mashumaro",
}
# The keys of a dataclass field's metadata that only some library honours.
_METADATA_KEYS = {
    **dict.fromkeys(
        ("data_key", "dump_only", "load_only", "marshmallow_field", "validate"),
        "marshmallow_dataclass",
    ),
    **dict.fromkeys(("serialize", "deserialize", "serialization_strategy"), "mashumaro"),
    "dataclasses_json": "dataclasses_json",
}
_PYDANTIC_HOOKS = ("__get_pydantic_core_schema__", "__pydantic_config__")
# The classes with these are built as themselves, so they mean nothing as a marker.
_ONLY_TYPES = ("__attrs_attrs__", "__struct_fields__", "__mashumaro_to_dict__")
_SCALARS = (str, int, float, bool, NoneType)
_WHOLE_SCHEMA = frozenset(
    {"type", "properties", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}
)


def _package(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def _derives_from(cls: type, package: str) -> bool:
    return package in map(_package, cls.__mro__)


@cache
def _built_in(name: str) -> BridgeClass:
    module = import_module(f"standard_tool_bridges.{name}")
    return getattr(module, module.__all__[0])


def bridge_for_plain_types() -> BridgeClass:
    return _built_in("msgspec")


def bridge_for_mappings() -> BridgeClass:
    return _built_in("json_schema")


@dataclass(frozen=True)
class _Unbridged:
    """Takes the place of a bridge class, to refuse the dataclasses of a library that has none."""

    vendor: str
    package: str
    """The package that its base classes come from."""
    mark: str
    """An attribute that it gives to its classes."""
    reads_annotations = _composes = True

    def claims(self, obj: Any) -> bool:
        if not (isinstance(obj, type) and hasattr(obj, "__dataclass_fields__")):
            return False
        return hasattr(obj, self.mark) or _derives_from(obj, self.package)

    def __call__(self, native: Any, **options: Any) -> Any:
        name = next(m.thing.__name__ for m in mentions(native, is_record) if self.claims(m.thing))
        raise SchemaError(
            f"{name} belongs to {self.vendor}, which has no bridge, and as a plain dataclass it "
            "would lose that library's names and rules; take and return a dict or a TypedDict, "
            f"and let {self.vendor} convert it in the handler"
        )

    _for_results = __call__

    def read_marker(self, marker: Any, annotation: Any) -> None:
        return None


_UNBRIDGED = (
    _Unbridged("dataclass-wizard", "dataclass_wizard", "__dataclass_wizard_from_dict__"),
    _Unbridged("pyserde", "serde", "__serde__"),
)


@dataclass(frozen=True)
class _Library:
    module: str
    load: Callable[[], BridgeClass]

    @cached_property
    def _bridge(self) -> BridgeClass:
        # A bridge that cannot be loaded must not get in the way of the other libraries' types.
        try:
            return self.load()
        except Exception as error:
            return error

    def claimant(self, thing: Any) -> BridgeClass:
        if not isinstance(bridge := self._bridge, Exception):
            return bridge if bridge.claims(thing) else None
        if _derives_from(_class_of(thing), self.module):
            raise SchemaError(f"{_name(thing)} needs a bridge that failed to load: {bridge}")
        return None


_BUILT_IN = {
    module: _Library(module, partial(_built_in, name)) for module, name in _BRIDGE_MODULES.items()
}


@cache
def _libraries() -> list[_Library]:
    from importlib.metadata import entry_points

    found = sorted(entry_points(group="standard_tool.bridges"), key=lambda point: point.value)
    return [*_BUILT_IN.values(), *(_Library(point.name, point.load) for point in found)]


def _import_library_of(cls: type) -> None:
    """Some classes are written for a library without importing it. They still belong to it."""
    if any(hasattr(cls, hook) for hook in _PYDANTIC_HOOKS) and find_spec("pydantic"):
        import_module("pydantic")
    if not is_dataclass(cls):
        return
    keys = {key for field in fields(cls) for key in field.metadata}
    keys |= {"dump_only", "load_only"}.intersection(dir(getattr(cls, "Meta", None)))
    for key in keys & _METADATA_KEYS.keys():
        try:
            import_module(module := _METADATA_KEYS[key])
        except ImportError as error:
            raise SchemaError(
                f"{cls.__name__} has the option {key!r}, which needs {module}; "
                "install that, or remove the option"
            ) from error


def is_library_class(cls: type) -> bool:
    """Whether a class is defined by Python or by a validation library, and not by its user."""
    return _package(cls) in ("builtins", "typing", "abc", *_BUILT_IN)


def claimant(thing: Any) -> BridgeClass:
    """Find the library that a class, an instance or an `Annotated` marker belongs to.

    Args:
        thing: The class, instance or marker. Only libraries that are imported are asked.

    Returns:
        The subclass of `Bridge` that claims it, or None.

    Raises:
        SchemaError: Two bridges claim it, or its library's bridge cannot be loaded.
    """
    if type(thing) in _SCALARS or (type(thing) is type and thing.__module__ == "builtins"):
        return None
    # A library's own marker needs no other bridge, each of which takes milliseconds to import.
    if (own := _BUILT_IN.get(_package(_class_of(thing)))) and (bridge := own.claimant(thing)):
        return bridge
    if isinstance(thing, type):
        _import_library_of(thing)
    imported = (library for library in _libraries() if sys.modules.get(library.module))
    found = {bridge for library in imported if (bridge := library.claimant(thing))}
    if len(found) > 1:
        names = " and ".join(sorted(bridge.__name__ for bridge in found))
        raise SchemaError(f"{names} both claim {_name(thing)}; pass it to one of them")
    return found.pop() if found else next((u for u in _UNBRIDGED if u.claims(thing)), None)


def constrainer(mention: Mention) -> BridgeClass:
    """The bridge whose library a mention belongs to. A default that is only a value has none."""
    thing = mention.thing
    bridge = None if mention.role == "marker" and is_constraint(thing) else claimant(thing)
    if bridge and mention.role == "default" and not bridge.read_marker(thing, Any):
        return bridge if _package(type(thing)) in (each.module for each in _libraries()) else None
    return bridge


def is_schema(thing: Any) -> bool:
    """Whether this is a Standard Schema already."""
    if isinstance(thing, type) or get_origin(thing) is not None:
        return False
    return all(callable(getattr(thing, name, None)) for name in ("validate", "to_json_schema"))


def _class_of(thing: Any) -> type:
    return thing if isinstance(thing, type) else type(thing)


def _name(thing: Any) -> str:
    return _class_of(thing).__name__


def _vendor_of(mention: Mention) -> str | None:
    """The name of the library that a marker or a default belongs to."""
    if is_constraint(mention.thing) and not hasattr(mention.thing, "documentation"):
        return "annotated_types"
    return bridge.vendor if (bridge := constrainer(mention)) else None


def is_constraint(marker: Any) -> bool:
    """Whether a marker is annotated_types' own, and so means the same with no library installed."""
    packages = set(map(_package, type(marker).__mro__))
    if "pydantic" in packages or hasattr(type(marker), "__get_pydantic_core_schema__"):
        return False
    return all(map(is_constraint, marker)) if is_grouped(marker) else "annotated_types" in packages


def is_plain_record(cls: type) -> bool:
    return is_record(cls) and not claimant(cls)


def field_names(cls: Any) -> tuple[str, ...]:
    """The attributes in which a dataclass, an attrs class, a Struct or a model keeps its fields."""
    if hasattr(cls, "__attrs_attrs__"):
        return tuple(field.name for field in cls.__attrs_attrs__)
    if is_dataclass(cls):
        return tuple(field.name for field in fields(cls))
    tables = ("__struct_fields__", "__pydantic_fields__", "__pydantic_computed_fields__")
    return tuple(name for table in tables for name in getattr(cls, table, ()))


def _declared(cls: Any) -> Declared:
    """Read pydantic's and msgspec's tables, as their signatures take a tenth of a definition."""
    if hasattr(cls, "__struct_fields__"):
        names, values = cls.__struct_fields__, cls.__struct_defaults__
        pairs = zip(reversed(names), reversed(values), strict=False)
        return {name: v for name, v in pairs if not type(v).__module__.startswith("msgspec")}, ()
    if not (table := vars(cls).get("__pydantic_fields__")):
        return declared_in_signature(cls)
    # `Page[User]` is a subclass, whose annotations still say `T`.
    arguments = getattr(cls, "__pydantic_generic_metadata__", {}).get("args", ())
    return {name: f.default for name, f in table.items() if not f.is_required()}, arguments


def refuse_foreign_markers(bridge: Any) -> None:
    """Raise `SchemaError` for another library's constraint, which this one would ignore."""

    def enter(cls: type) -> bool:
        return bridge.claims(cls) or is_plain_record(cls)

    whole = bridge.native
    if bridge._composes:  # Outside the library's own classes, the reader applies every marker.
        outside = mentions(whole, is_plain_record)
        own = [m.thing for m in outside if m.role != "marker" and bridge.claims(m.thing)]
        if not own:
            return
        whole = tuple[*own]  # type: ignore[valid-type]
    for mention in mentions(whole, enter, _declared):
        if mention.role == "type" or bridge.claims(mention.thing):
            continue
        where = _name(mention.thing) + (f" at {mention.field}" if mention.field else "")
        if mention.role == "marker" and is_schema(mention.thing):
            raise SchemaError(
                f"the schema {where} would be ignored inside a larger type; "
                "make it the schema of a whole parameter"
            )
        if other := _vendor_of(mention):
            raise SchemaError(
                f"{where} belongs to {other}, and {bridge.vendor} would ignore it; "
                f"state the constraint with {bridge.vendor}, or put the field in a plain dataclass "
                f"that is outside {bridge.vendor}'s classes"
            )


def bridges_in(native: Any) -> list[BridgeClass]:
    """The bridges of the libraries that a type mentions, outside those libraries' own classes."""
    found = []
    for mention in mentions(native, is_plain_record):
        if (bridge := constrainer(mention)) and bridge not in found:
            options = not isinstance(mention.thing, type) and bridge.read_marker(mention.thing, Any)
            # The reader applies a marker itself if that holds only constraints, or a validator.
            if not (options and (options.validate or all(map(is_constraint, options.markers)))):
                found.append(bridge)
    return found


def marker_claimant(markers: Sequence[Any]) -> BridgeClass:
    """The bridge, if any, of the markers on one value. They must all be one library's."""
    found = {vendor: m for m in markers if (vendor := _vendor_of(Mention(m, "marker")))}
    owner = next((claimant(m) for m in found.values() if not is_constraint(m)), None)
    if owner and not all(map(owner.claims, found.values())):
        uses = " and ".join(f"{vendor} ({_name(marker)})" for vendor, marker in found.items())
        raise SchemaError(f"one type mixes {uses}; state a value's constraints with one library")
    return owner


def dumping_bridge(cls: type) -> BridgeClass:
    """The bridge, if any, that must dump an instance where no type is declared."""
    if (bridge := claimant(cls)) or not is_record(cls):
        return bridge
    return bridge_for_plain_types() if may_hide_fields(cls) else None


@lru_cache(maxsize=256)
def may_hide_fields(cls: type) -> bool:
    """Tell whether some library's marker may hide or mask a part of a record or a Struct.

    An instance must then go to `dump_untyped`, and not to code that lists its fields.

    Args:
        cls: The class. The plain records and Structs in its annotations are searched too.
    """

    def enter(part: type) -> bool:
        return part is cls or hasattr(part, "__struct_fields__") or is_plain_record(part)

    def may_hide(mention: Mention) -> bool:
        thing = mention.thing
        if mention.role == "type" and not hasattr(thing, "load"):
            own = fields(thing) if isinstance(thing, type) and is_dataclass(thing) else ()
            return any(field.metadata.keys() & {"exclude", "exclude_if"} for field in own)
        is_write_only = "writeOnly" in (getattr(thing, "extra_json_schema", None) or ())
        return is_write_only or constrainer(mention) not in (None, bridge_for_plain_types())

    return any(map(may_hide, mentions(cls, enter, _declared)))


def _is_json_schema(marker: Any) -> bool:
    has_keywords = isinstance(marker, Mapping) and not _WHOLE_SCHEMA.isdisjoint(marker)
    return has_keywords and not claimant(marker)


def attached_schema(native: Any) -> Any:
    """The schema in `Annotated[T, schema]`, which stands for the whole type."""
    if get_origin(native) is not Annotated:
        return native
    markers = get_args(native)[1:]
    for marker in markers:
        if isinstance(marker, type) and any(hasattr(marker, name) for name in _ONLY_TYPES):
            name = marker.__name__
            raise SchemaError(
                f"{name} builds only itself, so it is no marker; annotate with {name}"
            )
    whole = [m for m in markers if is_schema(m) or _is_json_schema(m)]
    beside = (Mention(m, "marker") for m in markers if m is not whole[0])
    if whole and (whole[1:] or any(map(_vendor_of, beside))):
        raise SchemaError("a schema in Annotated takes no constraint beside it; move it inside")
    return whole[0] if whole else native
