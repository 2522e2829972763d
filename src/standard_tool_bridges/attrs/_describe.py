"""Gives the reader of types the forms that attrs and the user's converter decide."""

import inspect
from collections import abc
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, Flag
from functools import reduce
from operator import or_
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin
from uuid import UUID

import attrs
import cattrs

from standard_tool import SchemaError
from standard_tool.bridging import Form, TypeReader
from standard_tool_bridges.attrs import _internals
from standard_tool_bridges.attrs._classes import ClassReader, fields_in
from standard_tool_bridges.attrs._converter import Converter, Opaque, is_union, underlying
from standard_tool_bridges.attrs._dump import is_foreign
from standard_tool_bridges.attrs._internals import Hook, is_custom, is_generated
from standard_tool_bridges.attrs._validators import Validated, constrain

# What cattrs builds for a Sequence depends on its version.
_SEQUENCE: Any = type(cattrs.Converter().structure([], abc.Sequence[int]))  # type: ignore[type-abstract]
_BUILT: dict[Any, Any] = {abc.Set: frozenset, abc.Sequence: _SEQUENCE}
_ANY_OBJECT = {"type": "object", "additionalProperties": True}


def read(converter: Converter, tp: Any, reader: TypeReader) -> Form | None:
    """The form of one part of a type, or None if the reader's own is right."""
    if converter.cattrs is None or reader.mode == "output":
        return _form(converter, tp, reader, converter.hook(tp))
    with converter.inside(tp) as part:
        if (hook := converter.hook(tp)) is None or _would_misread(converter, tp, hook):
            part.leave_to_reader()
            hook = None
        form = replace(_form(converter, tp, reader, hook) or reader.read_standard(tp), native=False)
    if hook is None or isinstance(form, Opaque):
        return form
    whole, by_parts = converter.running(tp), form.convert or (lambda data: data)
    # Chosen late, because a class that this type holds may still be being read.
    return replace(form, convert=lambda data: (whole if part.is_loadable else by_parts)(data))


def _would_misread(converter: Converter, tp: Any, hook: Hook) -> bool:
    """Whether the converter's structure hook is not meant for this type's JSON form."""
    cls = get_origin(tp) or tp
    if _internals.wants_objects(hook):
        return True
    if is_custom(hook):  # One on `int` also catches bool and IntEnum, and one on `date` datetime.
        is_special = _is_subclass(tp, Enum) or tp in (bool, datetime)
        return is_special and any(hook is converter.hook(base) for base in (int, float, str, date))
    if _is_subclass(cls, dict) and cls is not dict and inspect.ismethod(hook):
        return True  # BaseConverter makes a plain dict of each, and fails on a Counter.
    if _is_subclass(cls, abc.Mapping) and get_args(tp):  # A key is text, and no choice parses it.
        key = underlying(get_args(tp)[0])
        listed = get_args(key) if get_origin(key) is Literal else ()
        values = [member.value for member in key] if _is_subclass(key, Enum) else listed
        return not all(isinstance(value, str) for value in values)
    if is_union(tp) and int not in (types := {*get_args(tp)} - {NoneType}) and types > {float}:
        return True  # In cattrs 25.1, the JSON presets refuse an integer for the float.
    if is_union(rest := _internals.spillover(hook)):
        return converter.hook(rest) is None
    is_short_row = getattr(cls, "_field_defaults", None) and not is_generated(hook)
    return bool(is_short_row) or (tp is bytes and not _internals.is_preset(hook))


def _would_miswrite(converter: Converter, tp: Any, hook: Hook) -> bool:
    """Whether the converter's own dump would pass over a mask, or write what it cannot load."""
    if _internals.takes_for_mapping(hook, tp):
        return True
    if get_args(tp) and _internals.prints_keys(hook):  # Such as `Colour.RED`.
        key = underlying(get_args(tp)[0])
        return _is_subclass(key, Enum) or key in (bool, datetime)
    if isinstance(converter.cattrs, cattrs.Converter) or underlying(tp) is tp:
        return False
    # BaseConverter goes by a value's class, which shows neither a NewType nor an annotation.
    return is_custom(hook) or any(isinstance(m, _internals.Override) for m in get_args(tp))


def _form(converter: Converter, tp: Any, reader: TypeReader, hook: Hook | None) -> Form | None:
    cls = get_origin(tp) or tp
    converter.dumper.has_unions |= is_union(tp) and len({*get_args(tp)} - {NoneType}) > 1
    if tp in (Any, object):
        converter.dumper.open_places += 1
        return Form({}, converter.dumper.untyped) if hook and reader.mode == "output" else None
    if is_foreign(cls) and not is_custom(hook):
        converter.dumper.may_leave_objects = True
        converter.part.leave_to_reader()
        return None
    if hook and reader.mode == "output":
        converter.dumper.misses_types |= _would_miswrite(converter, tp, hook)
    if cls is Annotated:
        return _annotated(converter, tp, reader, hook)
    if hook and tp is not NoneType and (form := _hooked(converter, tp, reader, hook)):
        return form
    if fields_in(tp) is not None and (is_generated(hook) or not _is_subclass(cls, tuple)):
        return ClassReader(converter, reader, tp, hook).read()
    if reader.mode == "input" and cls in _BUILT:
        built, item = _BUILT[cls], (*get_args(tp), Any)[0]
        return reader.read_standard(built[item, ...] if built is tuple else built[item])
    return _leaf(converter, tp, reader) if isinstance(tp, type) and not fields_in(tp) else None


def _leaf(converter: Converter, cls: type, reader: TypeReader) -> Form:
    try:
        form = reader.read_standard(cls)
    except SchemaError as error:
        if reader.mode == "output" and is_custom(converter.hook(cls, "input")):
            return reader.read(Any)  # With a structure hook alone, cattrs leaves it as it is.
        way = "give the field a converter, or pass AttrsSchema a cattrs converter with hooks for it"
        raise SchemaError(f"{error}, {way}") from None
    if issubclass(cls, Flag):  # cattrs takes any combination.
        every_flag = reduce(or_, (member.value for member in cls.__members__.values()), 0)
        schema = {"type": "integer", "minimum": 0, "maximum": every_flag, **form.schema}
        form = replace(form, schema={key: schema[key] for key in schema if key != "enum"})
    elif reader.precheck or cls not in (str, int, float, bool):
        return form
    load = converter.running(cls, lambda data, _: cls(data)) if reader.mode == "input" else None
    return Form(form.schema, load, cls)


def _annotated(converter: Converter, tp: Any, reader: TypeReader, hook: Any) -> Form | None:
    base, *markers = get_args(tp)
    others = [m for m in markers if not isinstance(m, Validated | _internals.Override)]
    inner = Annotated[base, *others] if others else base
    if isinstance(markers[-1], Validated):
        return constrain(reader, inner, reader.read(inner), markers[-1].validator)
    for marker in others:
        if type(marker).__module__.partition(".")[0] == "attr":
            raise SchemaError(
                f"attrs does not apply {marker!r} in Annotated; "
                "use attrs.field(validator=...) on a field of an attrs class"
            )
        if is_foreign(marker) or hasattr(marker, "to_json_schema"):
            converter.part.leave_to_reader()
    if hook and _internals.departs_from(hook, converter.hook(base)):
        return converter.opaque(tp, hook)
    return None if len(others) == len(markers) else reader.read(inner)


def _hooked(converter: Converter, tp: Any, reader: TypeReader, hook: Hook) -> Form | None:
    """The form of a type whose hook is neither a stock nor a generated one."""
    mode, cls, union = reader.mode, get_origin(tp) or tp, getattr(tp, "__value__", tp)
    members = _internals.strategy_members(tp, mode, converter.hook)
    if members and all(is_generated(own) for _, own, _ in members):
        forms = []
        for member, own, tag in members:
            with converter.inside((member, tag)):
                forms.append(ClassReader(converter, reader, member, own, tag, tp).read())
        return reader.union(forms)
    if mode == "output" and (join := _internals.collection_override(converter.cattrs, cls)):
        return converter.opaque(tp, join)
    is_usual = hook is str and tp in (UUID, Decimal)
    if is_usual or not _internals.has_own_form(hook, tp, converter.cattrs, mode):
        return None
    # With no unstructure hook the members are written as they are, so the structure hook reads
    # that form, and its job is to choose among them.
    if mode == "input" and is_union(union) and not is_custom(converter.hook(tp, "output")):
        with converter.inside(None):
            return Opaque(_choices(converter, get_args(union), reader), converter.running(tp))
    return converter.opaque(tp, hook)


def _choices(converter: Converter, types: tuple[Any, ...], reader: TypeReader) -> dict[str, Any]:
    """The schema of what a union's own structure hook chooses from."""
    hooks = {tp: hook for tp in types if is_generated(hook := converter.hook(tp))}
    tags = [{f.name for f in fields_in(t) or () if get_origin(f.type) is Literal} for t in hooks]
    # Among classes with no tag, the hook may go by a key that is not one of their fields.
    is_open, forms = len(hooks) > 1 and not set.intersection(*tags), []
    for tp in types:
        try:
            opened = ClassReader(converter, reader, tp, hooks.get(tp), is_open=True)
            forms.append(opened.read() if is_open and tp in hooks else reader.read(tp))
        except SchemaError:
            if tp not in converter.factory_errors:  # The hook may build it by hand.
                forms.append(Form(_ANY_OBJECT if attrs.has(tp) else {}))
            elif all(other in converter.factory_errors or other is NoneType for other in types):
                raise
    return {} if converter.dumper.has_aliases else reader.union(forms).schema


def _is_subclass(tp: Any, base: type) -> bool:
    return isinstance(tp, type) and issubclass(tp, base)
