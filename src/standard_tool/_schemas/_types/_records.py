"""The schema and the converters of a class with named fields."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass
from functools import lru_cache
from keyword import iskeyword
from typing import Any, Never

import msgspec

from standard_tool._annotations import extra_items, is_typed_dict
from standard_tool._json import Convert, InvalidData
from standard_tool._jsonschema import Schema, hints, json_type, keywords_in
from standard_tool._schemas._discovery import (
    bridge_for_plain_types,
    claimant,
    dumping_bridge,
    field_names,
)
from standard_tool._schemas._fields import (
    Field,
    FieldOptions,
    described_in_metadata,
    documented,
    fields_of,
    is_secret,
    read_marker,
)
from standard_tool._schemas._substitutes import as_mapping
from standard_tool._schemas._types._definitions import Definitions
from standard_tool._schemas._types._forms import NULL, Form, convert_entries, expecting, invalid
from standard_tool._schemas._types._scalars import own_description
from standard_tool._schemas._untyped import to_data
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue

Make = Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class Property:
    """A field as it is on the wire, in one direction.

    Attributes:
        name: Its Python name.
        form: The form of its value.
        key: Its wire name, if that is not `name`.
        required: Whether the key must be there.
        default: The value that it has when left out, or `dataclasses.MISSING`.
        description: What the model is told about it.
        omit: On output, tells from its value whether to leave the key out.
    """

    name: str
    form: Form
    key: str | None = None
    required: bool = True
    default: Any = dataclasses.field(default_factory=lambda: MISSING)
    description: str | None = None
    omit: Callable[[Any], bool] | None = None


def wire_name(field: Property) -> str:
    return field.name if field.key is None else field.key


def property_schemas(
    cls: type, properties: Sequence[Property], definitions: Definitions, *, loading: bool
) -> dict[str, Schema]:
    """The schema of each field of `cls`, by its wire name."""
    schemas, entries = {}, documented(cls)
    for field in properties:
        schema = (_with_default if loading else _with_null)(field, definitions)
        # The field's description replaces that of its type, such as an enum's docstring.
        said = schema.get("description")
        is_undescribed = said is None or said == own_description(field.form.cls)
        if text := field.description or (is_undescribed and entries.get(field.name)):
            schema["description"] = text
        if wire_name(field) != field.name:
            schema[hints.ATTRIBUTE] = field.name
        schemas[wire_name(field)] = schema
    return schemas


def _with_default(field: Property, definitions: Definitions) -> Schema:
    """A default is advertised only if a caller could send it."""
    schema = field.form.schema
    is_utf8 = type(field.default) is bytes and "contentEncoding" not in keywords_in(schema)
    if field.default is not MISSING and not is_secret(field.default, schema):
        with suppress(StandardToolValidationError, UnicodeError):
            default = field.default.decode() if is_utf8 else field.default
            default = to_data(default, _reject_if_private)
            if json_type(default) in definitions.types_of(schema):
                return schema | {"default": default}
    return dict(schema)


def _reject_if_private(value: Any) -> Any:
    """A library may hide parts of its own object, and dumping an iterator would consume it."""
    owner = claimant(type(value))
    if isinstance(value, Iterator) or owner not in (None, bridge_for_plain_types()):
        raise invalid("the default cannot be shown")
    return value


def _with_null(field: Property, definitions: Definitions) -> Schema:
    """Defaults are not validated, so `limit: int = None` does dump a null."""
    schema = field.form.schema
    if field.default is None and not field.omit and "null" not in definitions.types_of(schema):
        return {"anyOf": [schema, NULL.schema]}
    return dict(schema)


def record_loader(properties: Sequence[Property], make: Make) -> Convert:
    names = {wire_name(p): p.name for p in properties}
    converters = [(wire_name(p), p.form.convert) for p in properties if p.form.convert]
    # Floats rarely arrive as integers. Testing for that here saves a copy and a call for each.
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
        except (StandardToolValidationError, SchemaError):
            raise
        except (ValueError, TypeError) as error:
            raise invalid(str(error) or "invalid value") from error

    return load


def checking_keys(properties: Sequence[Property], load: Convert, *, forbid: bool) -> Convert:
    """Check the keys before loading, for `precheck=False`."""
    required = [wire_name(p) for p in properties if p.required]
    known = set(map(wire_name, properties))

    def guarded(data: Any) -> Any:
        issues = [Issue("required key is missing", (key,)) for key in required if key not in data]
        issues += [Issue("unknown key", (key,)) for key in data if forbid and key not in known]
        if issues:
            raise InvalidData(*issues)
        return load(data)

    return expecting(dict, guarded)


def record_dumper(cls: type, properties: Sequence[Property]) -> Convert:
    """Dump an instance, or a mapping by wire or Python names. The check reports what is missing."""
    names = [(wire_name(p), p.name) for p in properties]
    dumpers = [(wire_name(p), p.form.convert) for p in properties if p.form.convert]
    omissions = [(wire_name(p), p.omit) for p in properties if p.omit]
    renamed: dict[Any, str] = {name: key for key, name in names if name not in dict(names)}
    attributes = [p.name for p in properties]
    read_all = _attribute_reader([] if cls is dict else names)

    def dump(value: Any) -> Any:
        kind: type = type(value)
        if cls is not dict and (kind is cls or _is_read_as(cls, kind)):
            try:
                data = read_all(value)
            except AttributeError:
                data = {key: getattr(value, name) for key, name in names if hasattr(value, name)}
        elif isinstance(value := as_mapping(value, attributes), Mapping):
            data = {renamed.get(key, key): item for key, item in value.items()}
        else:
            return value
        for key, omit in omissions:
            if key in data and omit(data[key]):
                del data[key]
        return convert_entries(data, dumpers) if dumpers else data

    return dump


@lru_cache(maxsize=256)
def _is_read_as(cls: type, kind: type) -> bool:
    """Whether `kind` is a subclass of `cls` that hides no more, and that no other library dumps."""
    if not (issubclass(kind, cls) and dumping_bridge(kind) in (None, dumping_bridge(cls))):
        return False
    if _not_in_init(kind).intersection(field_names(cls)) - _not_in_init(cls):
        return False
    declared = {field.name: _markers(field) for field in fields_of(cls) or ()}
    own = {field.name: _markers(field) for field in fields_of(kind) or ()}
    return not dumping_bridge(kind) or all(own[name] == declared[name] for name in declared)


def _not_in_init(cls: type) -> set[str]:
    """attrs leaves these fields out of results."""
    return {field.name for field in getattr(cls, "__attrs_attrs__", ()) if not field.init}


def _markers(field: Field) -> tuple[Any, ...]:
    """All the places where a field can say how it is dumped."""
    return field.annotation, field.metadata, read_marker(field.default, Any) and field.default


def _attribute_reader(names: list[tuple[str, str]]) -> Convert:
    """Compile `{key: value.name, ...}`, which takes a fifth of the time of a loop."""

    def attribute(name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and not iskeyword(name)
        return f"value.{name}" if is_plain else f"getattr(value, {str(name)!r})"

    entries = ", ".join(f"{str(key)!r}: {attribute(name)}" for key, name in names)
    compiled: Convert = eval(f"lambda value: {{{entries}}}", {})
    return compiled


def dataclass_maker(cls: Any, fields: Sequence[Field]) -> Make:
    """Build a dataclass. Like msgspec and pydantic, bypass a hand-written `__init__`."""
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


def is_sent(cls: type, field: Field, options: FieldOptions, *, loading: bool) -> bool:
    """Whether the markers of a plain record's field leave it on the wire.

    Raises:
        SchemaError: The class cannot do as they say.
    """
    is_moved = dataclasses.replace(options, make_default=None).shapes_field
    if is_moved and (issubclass(cls, tuple) or extra_items(cls) is not Never):
        raise SchemaError("a marker cannot rename it or hide it in this class; use a dataclass")
    if not loading:
        return not (options.hidden or options.skipped)
    is_settable = options.settable and not options.skipped
    if not is_settable and _is_required(field, options) and not is_typed_dict(cls):
        raise SchemaError("a marker such as dump_only keeps it out of input, so it needs a default")
    return is_settable


def _is_required(field: Field, options: FieldOptions) -> bool:
    """A marker that is written as the default may hold a default, or none."""
    has_none = field.required or (field.default is not MISSING and options.default is MISSING)
    return has_none and not options.make_default


def plain_property(field: Field, options: FieldOptions, form: Form, *, loading: bool) -> Property:
    """A plain record's field, as its markers put it on the wire."""
    omit = is_unset if is_unset(options.default) else None
    return Property(
        field.name,
        form,
        key=options.input_key if loading else options.output_key,
        required=_is_required(field, options),
        default=MISSING if options.hidden else options.default,
        description=described_in_metadata(field),
        omit=omit if loading or not options.omit else _either(omit, options.omit),
    )


def _either(first: Convert | None, second: Convert) -> Convert:
    return (lambda value: first(value) or second(value)) if first else second


def is_unset(thing: Any) -> bool:
    """Whether this is msgspec's marker for an absent key, or the marker's type."""
    return thing is msgspec.UNSET or thing is msgspec.UnsetType


def with_defaults(make: Make, defaults: Mapping[str, Make]) -> Make:
    """Fill in the defaults that only markers know, before the record is made."""

    def make_filled(values: dict[str, Any]) -> Any:
        values = dict(values)
        for name, make_default in defaults.items():
            if name not in values:
                values[name] = make_default(values)
        return make(values)

    return make_filled if defaults else make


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
