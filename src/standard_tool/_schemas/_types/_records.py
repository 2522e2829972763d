"""The schema and the converters of a class with named fields."""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, replace
from functools import lru_cache, partial
from typing import Any, Never

import msgspec

from standard_tool._annotations import extra_items, is_typed_dict
from standard_tool._json import Convert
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
    described,
    described_in_metadata,
    documented,
    fields_of,
    is_secret,
    read_marker,
)
from standard_tool._schemas._substitutes import as_mapping, bare_instance
from standard_tool._schemas._types._containers import row_form
from standard_tool._schemas._types._definitions import Definitions
from standard_tool._schemas._types._forms import (
    Form,
    convert_entries,
    invalid,
    with_errors_as_issues,
)
from standard_tool._schemas._untyped import to_data
from standard_tool._schemas._values import text_type
from standard_tool.errors import SchemaError, StandardToolValidationError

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

    @property
    def _wire_name(self) -> str:
        return self.name if self.key is None else self.key


def record_form(
    cls: type, properties: Sequence[Property], make: Make | None, definitions: Definitions
) -> Form:
    """The form of an object with named fields. `TypeReader.record` explains the arguments."""
    for key, count in Counter(p._wire_name for p in properties).items():
        if count > 1:
            raise SchemaError(f"two fields of {cls.__name__} are sent as {key!r}; rename one")
    schemas = _property_schemas(cls, properties, definitions)
    required = [p._wire_name for p in properties if p.required and not p.omit]
    schema = {"type": "object", **described(cls), "properties": schemas, "required": required}
    value_class = dict if is_typed_dict(cls) else cls
    for p in properties:
        if p.omit or (value_class is dict and not p.required):
            definitions.never_require(schemas[p._wire_name])
    if definitions.mode == "output":
        return Form(schema, _dumper(value_class, properties), value_class)
    return Form(schema, _loader(value_class, properties, make), value_class)


def named_tuple_form(
    cls: type, properties: Sequence[Property], make: Make | None, definitions: Definitions
) -> Form:
    schemas = _property_schemas(cls, properties, definitions)
    items = [replace(p.form, schema=schemas[p.name]) for p in properties]
    required = max((i for i, p in enumerate(properties, 1) if p.required), default=0)

    @with_errors_as_issues
    def from_row(row: Any) -> Any:
        values = dict(zip(schemas, row, strict=False))
        return make(values) if make else cls(**values)

    row = row_form(cls, items, required, from_row, loading=definitions.mode == "input")
    return replace(row, schema=row.schema | described(cls))


def _property_schemas(
    cls: type, properties: Sequence[Property], definitions: Definitions
) -> dict[str, Schema]:
    """The schema of each field of `cls`, by its wire name."""
    schemas, entries = {}, documented(cls)
    for field in properties:
        schema = (_with_default if definitions.mode == "input" else _with_null)(field, definitions)
        if field.description:
            schema["description"] = field.description
        elif field.name in entries and _is_undescribed(field.form):
            schema["description"] = entries[field.name]
        if field._wire_name != field.name:
            schema[hints.ATTRIBUTE] = field.name
        schemas[field._wire_name] = schema
    return schemas


def _is_undescribed(form: Form) -> bool:
    """Whether a form has no description but that of its class, such as an enum's docstring."""
    known = text_type(form.cls)
    own = known.keywords if known else described(form.cls)
    return form.schema.get("description") in (None, own.get("description"))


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
        return {"anyOf": [schema, {"type": "null"}]}
    return dict(schema)


def _loader(cls: type, properties: Sequence[Property], make: Make | None) -> Convert:
    names = {p._wire_name: p.name for p in properties}
    converters = [(p._wire_name, p.form.convert) for p in properties if p.form.convert]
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
            return make(values) if make else cls(**values)
        except (StandardToolValidationError, SchemaError):
            raise
        except (ValueError, TypeError) as error:
            raise invalid(str(error) or "invalid value") from error

    return load


def _dumper(cls: type, properties: Sequence[Property]) -> Convert:
    """Dump an instance, or a mapping by wire or Python names. The check reports what is missing."""
    names = [(p._wire_name, p.name) for p in properties]
    dumpers = [(p._wire_name, p.form.convert) for p in properties if p.form.convert]
    omissions = {p._wire_name: p.omit for p in properties if p.omit}
    renamed: dict[Any, Any] = {name: key for key, name in names if name not in dict(names)}
    attributes = [p.name for p in properties]

    def dump(value: Any) -> Any:
        kind: type = type(value)
        if cls is not dict and (kind is cls or _is_read_as(cls, kind)):
            data: dict[Any, Any] = {}
            for key, name in names:
                try:
                    data[key] = getattr(value, name)
                except AttributeError:
                    continue
        elif isinstance(value := as_mapping(value, attributes), Mapping):
            data = {renamed.get(key, key): item for key, item in value.items()}
        else:
            return value
        if omissions:
            data = {k: v for k, v in data.items() if not (k in omissions and omissions[k](v))}
        return convert_entries(data, dumpers) if dumpers else data

    return dump


@lru_cache(maxsize=256)
def _is_read_as(cls: type, kind: type) -> bool:
    """Whether `kind` is a subclass of `cls` that hides no more, and that no other library dumps."""
    if not (issubclass(kind, cls) and dumping_bridge(kind) in (None, dumping_bridge(cls))):
        return False
    if _not_in_init(kind).intersection(field_names(cls)) - _not_in_init(cls):
        return False
    own = _markers(kind)
    return not dumping_bridge(kind) or all(field in own for field in _markers(cls))


def _not_in_init(cls: type) -> set[str]:
    """attrs leaves these fields out of results."""
    return {field.name for field in getattr(cls, "__attrs_attrs__", ()) if not field.init}


def _markers(cls: type) -> list[tuple[Any, ...]]:
    """For each field, all the places where it can say how it is dumped."""
    return [
        (f.name, f.annotation, f.metadata, read_marker(f.default, Any) and f.default)
        for f in fields_of(cls) or ()
    ]


def record_maker(cls: Any, fields: Sequence[Field], defaults: Mapping[str, Make]) -> Make | None:
    """How a plain record is built, unless by calling it. `defaults` are those that markers make."""
    is_dataclass = dataclasses.is_dataclass(cls)
    if is_dataclass and inspect.isabstract(cls):
        raise SchemaError(f"{cls.__name__} is abstract; use a union of its subclasses")
    # Like msgspec and pydantic, bypass an `__init__` that is written by hand.
    code = getattr(cls.__init__, "__code__", None)
    is_bypassed = is_dataclass and not (code and code.co_qualname.startswith("__create_fn__"))

    def make(values: dict[str, Any]) -> Any:
        values = dict(values)
        for name, make_default in defaults.items():
            if name not in values:
                values[name] = make_default(values)
        if not is_bypassed:
            return cls(**values)
        instance = bare_instance(cls, (field for field in fields if field.stored), values)
        if hasattr(cls, "__post_init__"):
            instance.__post_init__(*(values.get(f.name, f.default) for f in fields if not f.stored))
        return instance

    return make if defaults or is_bypassed else None


def is_sent(cls: type, field: Field, options: FieldOptions, *, loading: bool) -> bool:
    """Whether the markers of a plain record's field leave it on the wire.

    Raises:
        SchemaError: The class cannot do as they say.
    """
    is_moved = replace(options, make_default=None).shapes_field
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
    omit = None if loading else options.omit
    if is_unset(options.default):
        omit = partial(_is_unset_or, omit)
    key = options.input_key if loading else options.output_key
    default = MISSING if options.hidden else options.default
    required, description = _is_required(field, options), described_in_metadata(field)
    return Property(field.name, form, key, required, default, description, omit)


def _is_unset_or(omit: Convert | None, value: Any) -> bool:
    return is_unset(value) or bool(omit and omit(value))


def is_unset(thing: Any) -> bool:
    """Whether this is msgspec's marker for an absent key, or the marker's type."""
    return thing is msgspec.UNSET or thing is msgspec.UnsetType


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
