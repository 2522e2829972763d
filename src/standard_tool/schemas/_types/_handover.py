"""The parts of a type that the reader hands to a library's bridge, or for speed to msgspec."""

from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from standard_tool._json import Convert
from standard_tool._jsonschema import Schema, transform
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.schemas._annotations import is_typed_dict
from standard_tool.schemas._bridge import Bridge
from standard_tool.schemas._discovery import (
    Unknown,
    attached_schema,
    bridge_for_mappings,
    claimant,
    is_schema,
    marker_claimant,
    reads_annotations,
)
from standard_tool.schemas._foreign import advertised, port_of
from standard_tool.schemas._output import serializer
from standard_tool.schemas._ports import Mode
from standard_tool.schemas._types._forms import Form


def library_form(
    annotation: Any, mode: Mode, unknown: Unknown | None, precheck: bool
) -> Form | None:
    """The form of a library's own class, of a type with its markers, or of a ready schema."""
    origin = get_origin(annotation) or annotation
    options = {"unknown": unknown, "precheck": precheck}
    if origin is not Annotated:
        if is_schema(annotation):
            return _ready_form(annotation, object, mode)
        owner = claimant(origin)
        return owner and bridge_form(owner(annotation, **options), _value_class(annotation), mode)
    base, *markers = get_args(annotation)
    if (attached := attached_schema(annotation)) is not annotation:
        ready = attached if is_schema(attached) else bridge_for_mappings()(attached)
        return _ready_form(ready, _value_class(base), mode)
    if not (owner := marker_claimant(markers)):
        return None
    claimed = [marker for marker in markers if owner.claims(marker)]
    if not reads_annotations(owner) and len(claimed) == 1:
        with suppress(Exception):  # The marker is then no schema, but a constraint on its type.
            if (bridge := owner(claimed[0], **options)).describe("input"):
                return _nullable_like(base, bridge_form(bridge, _value_class(base), mode))
    return bridge_form(owner(annotation, **options), _value_class(base), mode)


def _value_class(annotation: Any) -> type:
    """The class of the values, as far as an annotation tells. A schema class may load anything."""
    cls = get_origin(annotation) or annotation
    if not isinstance(cls, type) or cls in (UnionType, Any) or hasattr(cls, "load"):
        return object
    return dict if is_typed_dict(cls) else cls


def _nullable_like(base: Any, form: Form) -> Form:
    """`Annotated[dict | None, schema]` takes null too."""
    if get_origin(base) not in (Union, UnionType) or type(None) not in get_args(base):
        return form
    convert = form.convert
    assert convert is not None
    # An id keeps the schema's own references pointing into itself.
    schema = {"anyOf": [{"$id": "urn:part", **form.schema}, {"type": "null"}], "$defs": {}}
    return Form(schema, lambda value: None if value is None else convert(value))


def bridge_form(bridge: Bridge[Any], cls: type, mode: Mode) -> Form:
    schema = {"$defs": {}, **bridge.describe(mode)}
    return Form(schema, _raising(bridge.build) if mode == "input" else serializer(bridge), cls)


def _ready_form(schema: Any, cls: type, mode: Mode) -> Form:
    """A schema that was made already keeps its own options, so it checks its part again."""
    port = port_of(schema)
    if not isinstance(schema, Bridge) or not port.precheck:
        raise SchemaError(
            f"{schema!r} gives its own verdict, which it cannot inside a larger type; "
            "make it the schema of a whole parameter"
        )
    document = {"$defs": {}, **transform(advertised(schema, mode), _kept_open)}
    return Form(document, _raising(schema.validate) if mode == "input" else schema.dump, cls)


def _kept_open(node: Schema) -> Schema:
    """Say outright that an object is open, or the canonical form would close it."""
    if "properties" in node and "unevaluatedProperties" not in node:
        node.setdefault("additionalProperties", True)
    return node


def _raising(build: Convert) -> Convert:
    def load(data: Any) -> Any:
        if (result := build(data)).issues is not None:
            raise StandardToolValidationError("input", result.issues)
        return result.value

    return load


def through_msgspec(annotation: Any, fallback: Convert) -> Convert:
    """Load with msgspec. `fallback` takes what it refuses, and says what is wrong and where."""
    import msgspec

    @cache
    def holder() -> Any:
        # msgspec remembers what it has worked out about a Struct, but not about `list[int]`.
        cls = msgspec.defstruct("Holder", [("value", annotation)], array_like=True)
        try:
            msgspec.json.Decoder(cls)
        except (TypeError, ValueError, NameError):  # Such as a union of two kinds of string.
            return None
        return cls

    def load(data: Any) -> Any:
        if cls := holder():
            try:
                return msgspec.convert((data,), cls, str_keys=True).value
            except msgspec.ValidationError:
                pass
        return fallback(data)

    return load
