"""The shapes of values that the user's own code converts: cattrs hooks and field converters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args, get_origin

import attrs
from cattrs.fns import identity

from standard_tool_bridges.attrs._annotations import Unsupported, is_alias, is_union
from standard_tool_bridges.attrs._fields import Field
from standard_tool_bridges.attrs._hooks import Hook, wire_annotation
from standard_tool_bridges.attrs._issues import rejection_of
from standard_tool_bridges.attrs._records import Variant
from standard_tool_bridges.attrs._scalars import SCALARS
from standard_tool_bridges.attrs._shapes import (
    NULL,
    Convert,
    Definitions,
    Hooked,
    Named,
    Scalar,
    Schema,
    Shape,
)
from standard_tool_bridges.attrs._strategies import strategy_members
from standard_tool_bridges.attrs._unions import members_of, record_of, tag_key, union_of
from standard_tool_bridges.attrs._validators import constrain

if TYPE_CHECKING:
    from standard_tool_bridges.attrs._reader import Reader

_PRIMITIVES = (str, int, float, bool)
_PLAIN_CONVERTERS = (*_PRIMITIVES, list, tuple, set, frozenset, dict)


def hooked_shape(reader: "Reader", tp: Any, hook: Hook) -> Shape:
    """The shape of a type for which the converter has a hook that cannot be read."""
    if members := strategy_members(reader.hooks, tp):
        return union_of(reader.read_class(m.cls, m.hook, m.variant) for m in members)
    union = tp.__value__ if is_alias(tp) else tp
    # With no unstructure hook the members are written as they are, so the structure hook reads
    # that form, and its job is to choose among them.
    if reader.mode == "input" and is_union(union) and not reader.hooks.facing("output").find(tp):
        return Hooked(wire=_members(reader, get_args(union)), convert=_loader(hook, tp))
    return opaque_shape(reader, tp, hook)


def opaque_shape(reader: "Reader", tp: Any, hook: Hook) -> Shape:
    """The wire form is what the hook's annotation says, or else open."""
    reader.unknowns += 1
    wire = reader.without_converter().attempt(wire_annotation(hook, reader.mode)) or Shape()
    wire, cls = _nullable_like(tp, wire), _runtime_class(tp)
    if reader.mode == "input":
        return Hooked(cls=cls, wire=wire, convert=_loader(hook, tp))
    dump_result = reader.without_converter().anything().dump
    takes = int | float if cls is float else cls

    def dump(value: Any) -> Any:
        # Anything else is taken to be in its wire form, and is left to the output check.
        return dump_result(hook(value) if isinstance(value, takes) else value)

    return Hooked(cls=cls, wire=wire, convert=dump)


def converted_shape(reader: "Reader", field: Field, tp: Any) -> Shape:
    """The input of a field with an attrs converter, which runs before the field's validators."""
    converter = getattr(field.converter, "converter", field.converter)
    as_sent = Hooked(wire=_nullable_like(tp, Shape()), convert=None)
    if "json_schema" in field.metadata:
        return as_sent
    takes = wire_annotation(converter, "input")
    if takes not in (Any, object) and not isinstance(takes, TypeVar):
        return reader.attempt(takes) or as_sent
    shape = reader.attempt(tp)
    if shape is None:
        return as_sent
    if converter in _PLAIN_CONVERTERS and converter is shape.cls:
        return constrain(shape, field.validator, reader.read)  # It changes nothing.
    if isinstance(shape, Scalar) and _parses(converter, shape):
        return constrain(replace(shape, load=str), field.validator, reader.read)
    if reader.hooks.prefers_field_converters or any(map(_is_new_to_cattrs, members_of(shape))):
        return as_sent
    # Without the check, `to_bool` should see "no", and not bool("no").
    return replace(SCALARS[tp], load=identity) if tp in (str, int, bool) else shape


def declared_shape(shape: Shape, declared: Schema) -> Shape:
    """A declared schema stands for a hook's wire form, and adds to any other. Null is kept."""
    members = members_of(shape)
    if NULL in members and len(members) > 1:
        others = union_of(member for member in members if member is not NULL)
        return union_of([declared_shape(others, declared), NULL])
    if isinstance(shape, Hooked):
        nulls = [member for member in members_of(shape.wire) if member is NULL]
        return replace(shape, wire=union_of([Shape(keywords=declared), *nulls]))
    return replace(shape, keywords=shape.keywords | declared)


def _parses(converter: Any, shape: Scalar) -> bool:
    """`converter=UUID` or `converter=date.fromisoformat`: the usual form, handed over as text."""
    return str in shape.wire and converter in (shape.cls, getattr(shape.cls, "fromisoformat", None))


def _is_new_to_cattrs(shape: Shape) -> bool:
    """cattrs gives a field converter the raw data of a type that it has no hook for."""
    return shape is SCALARS.get(shape.cls) and shape.cls not in _PRIMITIVES


def _nullable_like(tp: Any, shape: Shape) -> Shape:
    """Keeps an optional type's null as a member, so that a declared schema need not repeat it."""
    if not (is_union(tp) and NoneType in get_args(tp)):
        return shape
    return union_of([NULL, shape])


def _runtime_class(tp: Any) -> type:
    while get_origin(tp) is Annotated or hasattr(tp, "__supertype__"):
        tp = getattr(tp, "__supertype__", None) or get_args(tp)[0]
    cls = get_origin(tp) or tp
    if is_union(tp) or not isinstance(cls, type):
        return object
    try:
        isinstance(None, cls)
    except TypeError:  # Any, a TypedDict or a protocol.
        return object
    return cls


def _loader(hook: Hook, tp: Any) -> Convert:
    def load(data: Any) -> Any:
        try:
            return hook(data, tp)
        except (AttributeError, KeyError) as error:
            if rejection := rejection_of(data, error):
                raise rejection from error
            raise

    return load


@dataclass(frozen=True, eq=False, kw_only=True)
class _Members(Shape):
    """What a union's structure hook chooses from. It is settled once every class has been read."""

    closed: Shape
    opened: Shape
    is_unknown: Callable[[], bool]

    def schema(self, definitions: Definitions) -> Schema:
        records = [member for member in members_of(self.closed) if record_of(member)]
        if self.is_unknown():
            return {}
        # Among classes with no tag, the hook may go by a key that is not one of their fields.
        is_plain = len(records) < 2 or tag_key(records)
        return (self.closed if is_plain else self.opened).schema(definitions)


def _members(reader: "Reader", types: tuple[Any, ...]) -> Shape:
    def read(variant: Variant | None) -> Shape:
        shapes, problems = [], []
        for tp in types:
            try:
                shapes.append(reader.attempt(tp, variant) or _unreadable(reader, tp))
            except Unsupported as error:  # The converter cannot build it, so it is not offered.
                problems.append(error)
        if problems and all(shape is NULL for shape in shapes):
            raise problems[0]
        return union_of(shapes)

    closed = read(None)
    is_ambiguous = sum(isinstance(member, Named) for member in members_of(closed)) > 1
    opened = read(Variant(open=True)) if is_ambiguous else closed
    return _Members(closed=closed, opened=opened, is_unknown=lambda: reader.departs_from_converter)


def _unreadable(reader: "Reader", tp: Any) -> Shape:
    """The hook may build by hand what the bridge cannot, unless a hook factory has failed on it."""
    reader.hooks.find(tp)
    is_object = isinstance(tp, type) and attrs.has(tp)
    return Shape(keywords={"type": "object", "additionalProperties": True} if is_object else {})
