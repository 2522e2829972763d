"""A field as it is on the wire, and its schema with its default and its description."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass
from typing import Any

from standard_tool._jsonschema import Schema, hints, json_type, keywords_in
from standard_tool._schemas._discovery import claimant
from standard_tool._schemas._types._definitions import Definitions
from standard_tool._schemas._types._fields import documented
from standard_tool._schemas._types._forms import NULL, Form, refusal
from standard_tool._schemas._types._scalars import own_description
from standard_tool._schemas._untyped import to_data
from standard_tool.errors import StandardToolValidationError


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
        # What an enum or another type says of itself gives way to what is said of the field.
        is_undescribed = schema.get("description") in (None, own_description(field.form.cls))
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
    if field.default is not MISSING:
        with suppress(StandardToolValidationError, UnicodeError):
            default = field.default.decode() if is_utf8 else field.default
            default = to_data(default, _refuse_if_withheld)
            if json_type(default) in definitions.types_of(schema):
                return schema | {"default": default}
    return dict(schema)


def _refuse_if_withheld(value: Any) -> Any:
    """A library may mask or cut down its own object, and dumping an iterator would use it up."""
    owner = claimant(type(value))
    if isinstance(value, Iterator) or (owner and owner.vendor != "msgspec"):
        raise refusal("the default cannot be shown")
    return value


def _with_null(field: Property, definitions: Definitions) -> Schema:
    """Defaults are not validated, so `limit: int = None` does dump a null."""
    schema = field.form.schema
    if field.default is None and not field.omit and "null" not in definitions.types_of(schema):
        return {"anyOf": [schema, NULL.schema]}
    return dict(schema)
