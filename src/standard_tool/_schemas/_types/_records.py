"""The converters of a class with named fields."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING
from functools import lru_cache
from keyword import iskeyword
from typing import Any, Never

from standard_tool._json import Convert
from standard_tool._schemas._annotations import extra_items, is_typed_dict
from standard_tool._schemas._discovery import dumping_bridge
from standard_tool._schemas._types._field_markers import marshmallow_option
from standard_tool._schemas._types._fields import Field
from standard_tool._schemas._types._forms import Form, convert_entries, expecting, refusal
from standard_tool._schemas._types._properties import Property, wire_name
from standard_tool._schemas._untyped import dump_untyped
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue

Make = Callable[[dict[str, Any]], Any]


def record_loader(properties: Sequence[Property], make: Make) -> Convert:
    names = {wire_name(p): p.name for p in properties}
    converters = [(wire_name(p), p.form.convert) for p in properties if p.form.convert]
    # A float is mostly sent as one, so a record of scalars needs neither a copy nor a call.
    floats = [key for key, convert in converters if convert is float]
    loaders = [(key, convert) for key, convert in converters if convert is not float]
    as_sent = frozenset(key for key, name in names.items() if key == name)

    def load(data: Any) -> Any:
        values = convert_entries(data.copy(), loaders) if loaders else data
        for key in floats:
            if key in data and type(data[key]) is int:
                values = values | {key: float(data[key])}
        if not as_sent.issuperset(data):
            values = {names[key]: value for key, value in values.items() if key in names}
        try:
            return make(values)
        except StandardToolValidationError:
            raise
        except (ValueError, TypeError) as error:
            raise refusal(str(error) or "invalid value") from error

    return load


def checking_keys(properties: Sequence[Property], load: Convert, *, forbid: bool) -> Convert:
    """Guard a record's loader against data that no check has seen."""
    required = [wire_name(p) for p in properties if p.required]
    known = set(map(wire_name, properties))

    def guarded(data: Any) -> Any:
        issues = [Issue("required key is missing", (key,)) for key in required if key not in data]
        issues += [Issue("unknown key", (key,)) for key in data if forbid and key not in known]
        if issues:
            raise StandardToolValidationError("input", issues)
        return load(data)

    return expecting(dict, guarded)


def record_dumper(cls: type, properties: Sequence[Property]) -> Convert:
    """Dump an instance, or a mapping by wire or Python names. The check reports what is missing."""
    names = [(wire_name(p), p.name) for p in properties]
    dumpers = [(wire_name(p), p.form.convert) for p in properties if p.form.convert]
    omissions = [(wire_name(p), p.omit) for p in properties if p.omit]
    renamed: dict[Any, str] = {name: key for key, name in names if name not in dict(names)}
    read_all = _attribute_reader([] if cls is dict else names)

    def dump(value: Any) -> Any:
        kind: type = type(value)
        if cls is not dict and (kind is cls or _is_read_as(cls, kind)):
            try:
                data = read_all(value)
            except AttributeError:
                data = {key: getattr(value, name) for key, name in names if hasattr(value, name)}
        elif isinstance(value, Mapping):
            data = {renamed.get(key, key): item for key, item in value.items()}
        else:  # msgspec would write all its fields, even those that its library hides.
            return dump_untyped(value) if dumping_bridge(kind) else value
        for key, omit in omissions:
            if key in data and omit(data[key]):
                del data[key]
        return convert_entries(data, dumpers) if dumpers else data

    return dump


@lru_cache(maxsize=256)
def _is_read_as(cls: type, kind: type) -> bool:
    """Whether `kind` is a subclass in which no other library has a say."""
    return issubclass(kind, cls) and dumping_bridge(kind) in (None, dumping_bridge(cls))


def _attribute_reader(names: list[tuple[str, str]]) -> Convert:
    """Compile `{key: value.name, ...}`, which takes a fifth of the time of a loop."""

    def attribute(name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and not iskeyword(name)
        return f"value.{name}" if is_plain else f"getattr(value, {str(name)!r})"

    entries = ", ".join(f"{str(key)!r}: {attribute(name)}" for key, name in names)
    compiled: Convert = eval(f"lambda value: {{{entries}}}", {})
    return compiled


def dataclass_maker(cls: Any, fields: Sequence[Field]) -> Make:
    """Build as msgspec and pydantic do, which pass over a constructor that was written by hand."""
    if inspect.isabstract(cls):
        raise SchemaError(f"{cls.__name__} is abstract; use a union of its subclasses")
    code = getattr(cls.__init__, "__code__", None)
    if code and code.co_qualname.startswith("__create_fn__"):
        return lambda values: cls(**values)

    def make(values: dict[str, Any]) -> Any:
        instance = object.__new__(cls)
        for field in dataclasses.fields(cls):
            value = values.get(field.name, field.default)
            if value is MISSING and callable(field.default_factory):
                value = field.default_factory()
            if value is not MISSING:
                object.__setattr__(instance, field.name, value)
        if hasattr(cls, "__post_init__"):
            instance.__post_init__(*(values.get(f.name, f.default) for f in fields if not f.stored))
        return instance

    return make


def is_left_out(cls: type, field: Field, annotation: Any, *, loading: bool) -> bool:
    """Whether a marshmallow field in `annotation` keeps a plain record's field off the wire."""
    option = "dump_only" if loading else "load_only"
    if not marshmallow_option(annotation, option):
        return False
    if issubclass(cls, tuple) or extra_items(cls) is not Never:
        raise SchemaError(f"{option} cannot leave it out of this class; use a dataclass")
    if loading and field.required and not is_typed_dict(cls):
        raise SchemaError("it is dump_only, so it needs a default")
    return True


def with_other_keys(record: Form, others: Form) -> Form:
    """Open a TypedDict to keys that it does not name, as `extra_items` does."""
    declared, convert_declared = record.schema["properties"], record.convert
    assert convert_declared is not None

    def convert(data: Any) -> Any:
        if not isinstance(data, Mapping):
            return convert_declared(data)
        rest = {key: item for key, item in data.items() if key not in declared}
        if others.convert:
            convert_entries(rest, [(key, others.convert) for key in rest])
        return convert_declared({key: data[key] for key in data if key in declared}) | rest

    return Form(record.schema | {"additionalProperties": others.schema or True}, convert, dict)
