"""Reads a class's fields into the properties of a record."""

import inspect
import math
from collections import Counter
from collections.abc import Sized
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Any, Final, Union, get_args, get_origin

import attrs
from typing_extensions import is_typeddict

from standard_tool_bridges.attrs._annotations import Unsupported, is_union
from standard_tool_bridges.attrs._containers import Row
from standard_tool_bridges.attrs._custom import converted_shape, declared_shape, opaque_shape
from standard_tool_bridges.attrs._fields import Field, fields_of, is_named_tuple
from standard_tool_bridges.attrs._hooks import Hook, Layout
from standard_tool_bridges.attrs._records import Property, Record, Variant
from standard_tool_bridges.attrs._scalars import SCALARS, described
from standard_tool_bridges.attrs._shapes import NULL, Hooked, Schema, Shape
from standard_tool_bridges.attrs._unions import members_of, union_of
from standard_tool_bridges.attrs._validators import constrain

if TYPE_CHECKING:
    from standard_tool_bridges.attrs._reader import Reader


def class_shape(reader: "Reader", tp: Any, hook: Hook | None, variant: Variant | None) -> Shape:
    cls, fields = get_origin(tp) or tp, fields_of(tp)
    if hasattr(cls, "__pydantic_validator__"):
        raise Unsupported(f"{cls.__name__} is a pydantic dataclass; make it an attrs class")
    layout = reader.hooks.layout(hook, fields)
    properties = []
    for field in fields:
        try:
            if found := _read_property(reader, field, layout):
                properties.append(found)
                reader.keys[cls, field.name] = found.key
            elif reader.mode == "input" and field.init and field.required and not is_typeddict(cls):
                raise Unsupported("the converter omits it, so it needs a default")
        except Unsupported as error:
            error.place = error.place or f"{cls.__name__}.{field.name}"
            raise
    if is_named_tuple(cls) and hook is None:
        items = tuple(p.shape for p in properties)
        required = sum(field.required for field in fields)
        return Row(cls=cls, items=items, required=required, keywords=described(cls))
    for key, count in Counter(p.key for p in properties).items():
        if count > 1:
            raise Unsupported(f"two fields of {cls.__name__} are sent as {key!r}; rename one")
    if reader.mode == "input" and not is_typeddict(cls):
        _check_constructor(cls, [p.field.alias for p in properties if p.field.init])
    return Record(
        cls=dict if is_typeddict(cls) else cls,
        properties=tuple(properties),
        variant=variant or Variant(),
        keywords=described(cls),
    )


def _check_constructor(cls: Any, arguments: list[str]) -> None:
    if inspect.isabstract(cls):
        raise Unsupported(f"{cls.__name__} is abstract; use a union of its subclasses")
    code = getattr(vars(cls).get("__init__"), "__code__", None)
    if code and code.co_filename.startswith("<attrs "):
        return
    try:
        inspect.signature(cls).bind(**dict.fromkeys(arguments))
    except NameError:
        return  # From Python 3.14, a signature may need an annotation that cannot be evaluated.
    except (TypeError, ValueError) as error:
        raise Unsupported(
            f"the constructor of {cls.__name__} does not take its fields ({error}); "
            "pass AttrsSchema a cattrs converter that has a structure hook for the class"
        ) from error


def _read_property(reader: "Reader", field: Field, layout: Layout) -> Property | None:
    if not layout.includes(field) or not (field.stored or reader.mode == "input"):
        return None
    tp = field.resolve()
    override = layout.override(field, tp)
    if override.omit:
        return None
    if tp is Final and not (field.required or _has_factory(field)):
        tp = type(field.default)
    key = field.alias if override.rename is None else override.rename
    if override.rename is None and key != field.name and not layout.uses_alias:
        reader.departs_from_converter = True
    reader.scope = field.scope
    hook = override.struct_hook if reader.mode == "input" else override.unstruct_hook
    is_unset = hook is None and _is_unset(reader, field.default, tp)
    if is_unset:
        tp = Union[tuple(t for t in get_args(tp) if t is not type(field.default))]  # noqa: UP007
    shape = _field_shape(reader, field, tp, hook)
    notes: Schema = {} if key == field.name else {"x-attribute": field.name}
    if isinstance(description := field.metadata.get("description"), str):
        notes["description"] = description
    omit_if_default = False
    if reader.mode == "input":
        notes |= _default(field, shape)
    elif not field.required:
        wanted = override.omit_if_default
        omit_if_default = is_unset or (layout.omit_if_default if wanted is None else wanted)
        if field.default is None and not (omit_if_default or field.converter):
            shape = union_of([shape, NULL])  # `x: int = None` is dumped as null.
    return Property(field, key, shape, notes, omit_if_default)


def _field_shape(reader: "Reader", field: Field, tp: Any, hook: Hook | None) -> Shape:
    unknowns = reader.unknowns
    declared = field.metadata.get("json_schema")
    if hook:
        shape = opaque_shape(reader, tp, hook)
    elif field.converter and reader.mode == "input":
        shape = converted_shape(reader, field, tp)
    else:
        # A field converter may make a value of any class, which is then dumped as it comes.
        shape = (reader.attempt(tp) or reader.anything()) if field.converter else reader.read(tp)
        shape = constrain(shape, field.validator, reader.read)
    # Where the bridge writes the output itself, a declared input form does not describe it.
    if declared is None or (reader.mode == "output" and reader.unknowns == unknowns):
        return shape
    if not isinstance(declared, dict):
        raise Unsupported('metadata["json_schema"] must be a JSON Schema as a dict')
    return declared_shape(shape, declared)


def _is_unset(reader: "Reader", default: Any, tp: Any) -> bool:
    """`str | Unset = UNSET`: a false default with no JSON form stands for an absent key."""
    if not is_union(tp) or type(default) not in get_args(tp) or isinstance(default, Sized):
        return False
    return not (default or reader.attempt(type(default)) or reader.hooks.find(tp))


def _has_factory(field: Field) -> bool:
    return isinstance(field.default, attrs.Factory)  # type: ignore[arg-type]


def _default(field: Field, shape: Shape) -> Schema:
    """A default is advertised only where it is also what a caller would send."""
    if field.required or _has_factory(field) or not _is_plain(field.default):
        return {}
    members = members_of(shape)
    if not any(not isinstance(member, Hooked) and member.fit(field.default) for member in members):
        return {}
    return {"default": field.default}


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    if isinstance(value, float | Decimal):
        return math.isfinite(value)
    return value is None or isinstance(value, Enum) or type(value) in SCALARS
