"""Classes of dataclasses-json, which is built on marshmallow.

Its `from_dict` and `to_dict` do the work, because its marshmallow schema ignores `exclude`. The
shared reader of types only describes them.
"""

import copy
import dataclasses
from collections import deque
from collections.abc import Mapping, Set
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from operator import is_
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from dataclasses_json import CatchAll, DataClassJsonMixin, Exclude, Undefined, global_config

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool.bridging import (
    Form,
    Property,
    TypeReader,
    claimant,
    descriptions,
    dump_as_instance,
    dump_or_refuse,
    dump_untyped,
    fields_of,
    may_hide_fields,
)
from standard_tool_bridges.marshmallow._dataclasses import uses_dataclasses_json
from standard_tool_bridges.marshmallow._internals import dataclasses_json_options

_TIMESTAMP = {"type": "number", "description": "Unix time in seconds."}
_MIXIN: Any = DataClassJsonMixin


def form_of(annotation: Any, reader: TypeReader) -> Form:
    cls = get_origin(annotation) or annotation
    declared = {cls}  # The dataclasses that are read, and whose markers are checked.
    own = TypeReader(reader.mode, partial(_read, declared))
    form = own.read(annotation)
    schema = {"$defs": {}, **own.document(form)}
    prepare = form.convert if reader.precheck else None
    # A dataclass that only has the library's options on its fields lacks the methods.
    from_dict = getattr(cls, "from_dict", None) or _MIXIN.from_dict.__func__.__get__(cls)
    to_dict = getattr(cls, "to_dict", _MIXIN.to_dict)

    def load(data: Any) -> Any:
        try:
            return from_dict(prepare(data) if prepare else data)
        except (SchemaError, StandardToolValidationError):
            raise
        except (ValueError, TypeError) as error:
            raise StandardToolValidationError("input", [Issue(str(error))]) from error

    def dump_instance(value: Any) -> Any:
        own_to_dict = getattr(type(value), "to_dict", to_dict)  # A subclass may withhold more.
        return own_to_dict(_with_others_dumped(value, declared))

    def dump(value: Any) -> Any:
        if isinstance(value, cls):
            data = dump_instance(value)
        elif to_dict is _MIXIN.to_dict and form.convert:
            data = form.convert(value)
        else:
            data = dump_as_instance(dump_instance, cls, fields_of(annotation) or (), value)
        return dump_untyped(data, _as_timestamp)

    if reader.mode == "input":
        return Form(schema, load, cls)
    return Form(schema if to_dict is _MIXIN.to_dict else {"type": "object"}, dump, cls)


def _as_timestamp(value: Any) -> Any:
    return value.timestamp() if isinstance(value, datetime) else value


def _read(declared: set[type], annotation: Any, reader: TypeReader) -> Form | None:
    """On input, a form prepares data for `from_dict`, building only what that would get wrong.

    It takes a float's binary value for a Decimal, and the first class of a union that loads.
    """
    cls = get_origin(annotation) or annotation
    if cls in (Union, UnionType) and reader.mode == "input":
        members = get_args(annotation)
        is_choice = len({*members} - {NoneType}) > 1
        return reader.union(_built(m, reader) if is_choice else reader.read(m) for m in members)
    if not isinstance(cls, type):
        return None
    functions = global_config.decoders if reader.mode == "input" else global_config.encoders
    if cls in functions:
        return _converted(functions[cls], global_config.mm_fields.get(cls), reader)
    if cls is datetime:
        return Form(_TIMESTAMP, _as_timestamp if reader.mode == "output" else None, datetime)
    if claimant(cls) and not uses_dataclasses_json(cls):
        raise SchemaError(f"dataclasses-json cannot build {cls.__name__}: give the field a decoder")
    if dataclasses.is_dataclass(cls):
        declared.add(cls)
        return reader.define(annotation, lambda: _record(annotation, cls, reader, declared))
    if cls is Decimal or get_args(annotation):
        return None
    return dataclasses.replace(reader.read_standard(annotation), convert=None)


def _built(annotation: Any, reader: TypeReader) -> Form:
    """The form of a union's member, which is built at once if it is a dataclass."""
    form, cls = reader.read(annotation), get_origin(annotation) or annotation
    if not dataclasses.is_dataclass(cls):
        return form
    from_dict, prepare = _MIXIN.from_dict.__func__.__get__(cls), form.convert or dict
    return dataclasses.replace(form, convert=lambda data: from_dict(prepare(data)))


def _converted(function: Any, mm_field: Any, reader: TypeReader) -> Form:
    """The user's function may take or return anything, unless it is known or `mm_field` says."""
    for cls in () if mm_field else (datetime, date, time):
        if function in (cls.isoformat, cls.fromisoformat):
            return Form(reader.read_standard(cls).schema)
    dump = partial(dump_or_refuse, function) if reader.mode == "output" else None
    return Form(reader.read(mm_field or Any).schema, dump)


def _record(annotation: Any, cls: type, reader: TypeReader, declared: set[type]) -> Form:
    loading, options = reader.mode == "input", dataclasses_json_options(cls)
    properties, documented = [], descriptions(annotation)
    for field in fields_of(annotation) or ():
        own = options.get(field.name)
        if not own or (not field.init if loading else own.exclude is Exclude.ALWAYS):
            continue
        with reader.field(annotation, field.name, field.annotation) as resolved:
            if field.options.shapes_field:
                raise SchemaError("dataclasses-json would ignore its marker: use config() instead")
            if resolved == CatchAll:
                continue
            default = dataclasses.MISSING if own.exclude is Exclude.ALWAYS else field.default
            if function := own.decoder if loading else own.encoder:
                null = [reader.read(None)] if NoneType in get_args(resolved) else []
                form = reader.union([_converted(function, own.mm_field, reader), *null])
                default = None if default is None else dataclasses.MISSING
            else:
                form = reader.read(resolved)
        key = own.letter_case(field.name) if own.letter_case else None
        required = field.required and (loading or not own.exclude)
        text, omit = documented.get(field.name), None if loading else own.exclude
        properties.append(Property(field.name, form, key, required, default, text, omit))
    record = reader.record(cls, properties, dict)
    keys = {p.name: p.key or p.name for p in properties}

    def prepare(data: Any) -> Any:
        assert record.convert is not None
        known = {key: data[key] for key in keys.values() if key in data}
        return data | {keys[name]: value for name, value in record.convert(known).items()}

    hidden = {name: own for name, own in options.items() if own.exclude is Exclude.ALWAYS}
    names = {*hidden, *(own.letter_case(name) for name, own in hidden.items() if own.letter_case)}

    def dump(value: Any) -> Any:
        if isinstance(value, cls):
            return _MIXIN.to_dict(_with_others_dumped(value, declared))
        data = record.convert(value) if record.convert else value
        return {k: v for k, v in data.items() if k not in names} if type(data) is dict else data

    undefined = (getattr(cls, "dataclass_json_config", None) or {}).get("undefined")
    is_open = undefined is Undefined.INCLUDE or (loading and undefined is Undefined.EXCLUDE)
    schema = record.schema | {"additionalProperties": is_open}
    if loading and undefined is Undefined.EXCLUDE:
        schema["x-strip"] = True
    elif loading and is_open:  # `from_dict` also finds a field under its Python name.
        schema["x-reserved"] = sorted({f.name for f in dataclasses.fields(cls)} - {*keys.values()})
    return Form(schema, prepare if loading else dump, cls)


def _with_others_dumped(value: Any, declared: set[type]) -> Any:
    """Copy `value` with other libraries' records dumped, or `to_dict` would list them whole."""
    cls: Any = type(value)
    is_dataclass = dataclasses.is_dataclass(cls)
    is_unknown = (is_dataclass or isinstance(value, tuple)) and cls not in declared
    if is_unknown and (may_hide_fields(cls) or (claimant(cls) and not uses_dataclasses_json(cls))):
        return dump_untyped(value)
    if isinstance(value, Mapping):
        items = {key: _with_others_dumped(item, declared) for key, item in value.items()}
        return value if all(map(is_, items.values(), value.values())) else items
    if isinstance(value, list | tuple | deque | Set):
        members = [_with_others_dumped(item, declared) for item in value]
        return value if all(map(is_, members, value)) else members
    copied = value  # A field's encoder gets the user's own objects, unless something changes.
    for field in dataclasses.fields(cls) if is_dataclass else ():
        if (item := _with_others_dumped(old := getattr(value, field.name), declared)) is not old:
            object.__setattr__(copied := copy.copy(copied), field.name, item)
    return copied
