"""The bridge for marshmallow 3 and 4."""

import copy
from dataclasses import replace
from datetime import timedelta
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from standard_tool import SchemaError
from standard_tool.bridging import FieldOptions, Form, TypeBridge, TypeReader

try:
    from marshmallow import RAISE, Schema, fields
    from marshmallow.validate import Validator
except ImportError as error:
    raise ImportError("marshmallow is missing: install standard-tool[marshmallow]") from error

from standard_tool_bridges.marshmallow._dataclasses import (
    schema_of,
    uses_dataclasses_json,
    uses_marshmallow_dataclass,
)
from standard_tool_bridges.marshmallow._describe import constrain, describe, describe_fields
from standard_tool_bridges.marshmallow._dump import Check, dumper
from standard_tool_bridges.marshmallow._internals import Field, resolve
from standard_tool_bridges.marshmallow._load import PrivateCopy, loader
from standard_tool_bridges.marshmallow._unions import dump_by_schema, load_by_schema

__all__ = ["MarshmallowSchema"]

_T = TypeVar("_T")
# The types that marshmallow writes as the shared reader does.
_SCALARS: dict[Any, type[Field]] = {
    cls: kind
    for cls, kind in Schema.TYPE_MAPPING.items()
    if kind is not fields.Raw and cls not in (bytes, timedelta)
}


class MarshmallowSchema(TypeBridge[_T]):
    """A Standard Schema whose values marshmallow loads and dumps.

    Args:
        native: A `Schema` class or instance, a field, a dict of fields, a class of
            marshmallow-dataclass or dataclasses-json, or a type that is built on them, such as
            `list[UserSchema]` or `Annotated[int, validate.Range(min=1)]`.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False skips the JSON Schema check, and lets marshmallow validate alone.

    Raises:
        SchemaError: A field cannot be set up, or has no JSON form.
    """

    vendor = "marshmallow"
    dumps_untyped = False  # Raw fields and hooks may leave any object.

    @classmethod
    def claims(cls, obj: object) -> bool:
        return _is_schema_or_field(obj) or _is(obj, Validator) or uses_dataclasses_json(obj)

    @classmethod
    def read_marker(cls, marker: Any, annotation: Any, /) -> FieldOptions | None:
        if not isinstance(marker, fields.Field):
            return None
        return FieldOptions(
            input_key=marker.data_key,
            output_key=marker.data_key,
            settable=not marker.dump_only,
            hidden=marker.load_only,
            markers=(marker,),
        )

    def read(self, annotation: Any, reader: TypeReader) -> Form | None:
        if isinstance(annotation, Form):  # From `_checker`.
            return annotation
        field, cls = _field_for(annotation, coerces=not reader.precheck)
        if field is None and uses_dataclasses_json(get_origin(annotation) or annotation):
            from standard_tool_bridges.marshmallow._dataclasses_json import form_of

            return form_of(annotation, reader)
        if field is None:
            return _validated(annotation, reader)
        forbids = reader.unknown == "forbid" and not reader.precheck
        private = PrivateCopy(field, RAISE if forbids else None)
        schema = describe(private.root, reader.mode, is_root=annotation is self.native)
        for union in private.unions:
            (load_by_schema if reader.mode == "input" else dump_by_schema)(union)
        if reader.mode == "output":
            return Form(schema, dumper(private, _checker), cls)
        return Form(schema, loader(private.root), cls)


def _checker(schema: Schema, partial: bool) -> Check:
    """Make the check of the fields that `schema` dumps, before its hooks run."""
    described = describe_fields(schema, partial)
    required = set(described.get("required", ()))
    dump = MarshmallowSchema[Any](Form(described)).dump

    def check(data: Any) -> Any:
        # Removing the None of optional fields is the commonest job of a hook.
        is_dict = isinstance(data, dict)
        dump({k: v for k, v in data.items() if v is not None or k in required} if is_dict else data)
        return data

    return check


def _is_schema_or_field(obj: object) -> bool:
    """Whether `obj` is a schema or a field, or stands for a schema."""
    if type(obj) is dict:  # As webargs and `Nested` take them.
        return bool(obj) and all(_is(value, Field) for value in obj.values())
    obj = get_origin(obj) or obj
    return _is(obj, Schema, Field) or uses_marshmallow_dataclass(obj)


def _is(obj: object, *classes: type) -> bool:
    # Not issubclass: with an ABC it caches, and can raise on classes that cannot be hashed.
    ancestors = (obj if isinstance(obj, type) else type(obj)).__mro__
    return not set(map(id, classes)).isdisjoint(map(id, ancestors))


def _split(annotation: Any) -> tuple[Any, list[Any], list[Any]]:
    """Return the type, the schemas and fields that it is annotated with, and the validators."""
    base, *markers = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    described = list(filter(_is_schema_or_field, (base, *markers)))
    return base, described, [marker for marker in markers if isinstance(marker, Validator)]


def _field_for(annotation: Any, *, coerces: bool) -> tuple[Field | None, type]:
    """Return the field that stands for the whole annotation, if any, and the class that it loads.

    With `coerces`, a plain scalar gets a field too, so that marshmallow validates it.
    """
    base, described, validators = _split(annotation)
    if not described and coerces and isinstance(base, type) and base in _SCALARS:
        described = [_SCALARS[base]]
    if not described:
        return None, object
    if len(described) > 1 + (described[0] is base):
        raise SchemaError(f"{base!r} is annotated with more than one Schema or Field: keep one")
    field = _field(described[-1])
    members = get_args(base) if get_origin(base) in (Union, UnionType) else (base,)
    classes = [get_origin(member) or member for member in members if member is not NoneType]
    if list in classes and not _is(described[-1], Field) and not vars(field)["many"]:
        raise SchemaError(f"the Schema on {base!r} loads one object: give it many=True")
    field.allow_none = field.allow_none or NoneType in members
    field.validators = [*field.validators, *validators]
    if members != (base,) or base is Any or _is(base, Schema, Field):
        return field, object
    return field, classes[0] if isinstance(classes[0], type) else object


def _field(native: Any) -> Field:
    """Return a field that the caller may set attributes on. Its parts may still be the user's."""
    native = get_origin(native) or native
    if isinstance(native, dict):
        native = Schema.from_dict({name: _field(field) for name, field in native.items()})
    elif uses_marshmallow_dataclass(native):
        native = schema_of(native)
    try:
        instance = native() if isinstance(native, type) else native
    except (KeyError, TypeError, ValueError) as error:
        raise SchemaError(f"{native.__name__}() fails ({error}): pass an instance") from error
    if isinstance(instance, Schema):
        resolve(nested := fields.Nested(instance, many=instance.many), instance)
        return nested
    if isinstance(instance, fields.Method) and instance.parent is None:
        raise SchemaError("a Method field needs the Schema that has its method: use Function")
    field: Field = copy.copy(instance)
    return field


def _validated(annotation: Any, reader: TypeReader) -> Form | None:
    """Read a type that is annotated with marshmallow's validators, but not with a field."""
    base, _, validators = _split(annotation)
    if not validators:
        return None
    others = [marker for marker in get_args(annotation)[1:] if marker not in validators]
    whole = reader.read(Annotated[base, *others] if others else base)
    check = loader(fields.Raw(validate=validators, allow_none=True))
    loading = reader.mode == "input"

    def constrained(form: Form) -> Form:
        if form.cls is NoneType:
            return form
        schema, build = copy.deepcopy(form.schema), form.convert or (lambda data: data)
        constrain(schema, _SCALARS.get(form.cls, fields.Raw)(validate=validators), loading)
        convert = (lambda data: check(build(data))) if loading else form.convert
        return replace(form, schema=schema, convert=convert)

    return reader.union([constrained(form) for form in whole.members or [whole]])
