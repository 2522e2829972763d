"""The parts of a type that the reader hands to a library's bridge."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from standard_tool._annotations import is_typed_dict, is_union
from standard_tool._jsonschema import Schema, transform
from standard_tool._schemas._bridge import Bridge, Mode
from standard_tool._schemas._discovery import (
    attached_schema,
    bridge_for_mappings,
    bridges_in,
    claimant,
    is_schema,
    marker_claimant,
)
from standard_tool._schemas._output import serializer
from standard_tool._schemas._types._forms import Form, or_null
from standard_tool.errors import SchemaError


def library_form(
    annotation: Any, mode: Mode, options: dict[str, Any]
) -> tuple[Form, Bridge[Any]] | None:
    """The form of a library's class, a type with its markers or a ready schema, and its bridge."""
    base, *markers = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    attached = attached_schema(annotation)
    if is_schema(attached) or attached is not annotation:
        ready = attached if is_schema(attached) else bridge_for_mappings()(attached)
        return _nullable_like(base, _ready_form(ready, _value_class(base), mode)), ready
    origin = get_origin(base) or base
    if not markers and origin in (Union, UnionType, Literal):
        return None
    if not (owner := marker_claimant(markers) if markers else claimant(origin)):
        return None
    native = _native(owner, annotation) if markers else annotation
    bridge = (owner if mode == "input" else owner._for_results)(native, **options)
    schema = {"$defs": {}, **bridge.describe(mode)}
    convert = bridge._port.load if mode == "input" else serializer(bridge, schema)
    form = Form(schema, convert, _value_class(base))
    return (form if native is annotation else _nullable_like(base, form)), bridge


def _native(owner: Any, annotation: Any) -> Any:
    """What a library is given of an `Annotated` with its markers: the whole, or its one marker."""
    base, *markers = get_args(annotation)
    first, *more = filter(owner.claims, markers)
    if not owner.reads_annotations:
        if more:
            raise SchemaError(f"{base!r} has more than one marker of {owner.vendor}; keep one")
        return first
    if not owner._composes and (others := set(bridges_in(base)) - {owner}):
        raise SchemaError(
            f"one type mixes {others.pop().vendor} and {owner.vendor} "
            f"({type(first).__name__}); state a value's constraints with one library"
        )
    return annotation


def _value_class(annotation: Any) -> type:
    """The class of the values, as far as an annotation tells. A schema class may load anything."""
    cls = get_origin(annotation) or annotation
    if not isinstance(cls, type) or cls in (UnionType, Any) or hasattr(cls, "load"):
        return object
    return dict if is_typed_dict(cls) else cls


def _nullable_like(base: Any, form: Form) -> Form:
    """`Annotated[dict | None, schema]` takes null too."""
    if not (is_union(base) and NoneType in get_args(base)):
        return form
    # An id keeps the schema's own references pointing into itself.
    schema = {"anyOf": [{"$id": "urn:part", **form.schema}, {"type": "null"}], "$defs": {}}
    return Form(schema, or_null(form.convert))


def _ready_form(schema: Any, cls: type, mode: Mode) -> Form:
    """A schema that was made already keeps its own options, so it checks its part again."""
    if not (isinstance(schema, Bridge) and schema.precheck):
        raise SchemaError(
            f"{schema!r} does its own validation, so it cannot be part of a larger type; "
            "make it the schema of a whole parameter"
        )
    check = schema._port.input_check if mode == "input" else schema._port.output_check
    document = {"$defs": {}, **transform(check.schema, _kept_open)}
    return Form(document, schema._port.check_and_load if mode == "input" else schema.dump, cls)


def _kept_open(node: Schema) -> Schema:
    """Mark an object as open, or the canonical form would close it."""
    if "properties" in node and "unevaluatedProperties" not in node:
        node.setdefault("additionalProperties", True)
    return node
