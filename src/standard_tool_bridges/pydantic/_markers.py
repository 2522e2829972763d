"""Reads a marker that is on a parameter, or on a field of a class that is not pydantic's."""

from collections.abc import Callable
from dataclasses import MISSING
from functools import cache, partial
from typing import Annotated, Any, get_args, get_origin

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import to_jsonable_python

from standard_tool import SchemaError, StandardToolValidationError
from standard_tool.bridging import FieldOptions, claimant
from standard_tool_bridges.pydantic._internals import CoreTree
from standard_tool_bridges.pydantic._load import to_issues


def read_marker(marker: Any, annotation: Any) -> FieldOptions | None:
    if type(marker) is SkipJsonSchema:
        return FieldOptions(skipped=True, markers=(marker,))
    if type(marker) is AfterValidator:
        return FieldOptions(markers=(marker,), validate=_after(marker))
    if not isinstance(marker, FieldInfo):
        return None
    is_required = marker.is_required()
    return FieldOptions(
        input_key=_first_name(marker.validation_alias) if marker.validation_alias else None,
        output_key=marker.serialization_alias,
        settable=marker.init is not False,
        hidden=bool(marker.exclude),
        omit=getattr(marker, "exclude_if", None),  # From pydantic 2.12.
        default=MISSING if is_required or marker.default_factory else marker.default,
        make_default=None if is_required else partial(_default, marker, annotation),
        keywords=_keywords(marker),
        markers=_value_markers(marker, annotation),
    )


def _after(marker: AfterValidator) -> Callable[[Any], Any]:
    """Have pydantic run a validator on any value, whose type then keeps its own wire form."""

    @cache
    def adapter() -> TypeAdapter[Any]:
        return TypeAdapter(Annotated[Any, marker])

    def validate(value: Any) -> Any:
        try:
            return adapter().validate_python(value)
        except ValidationError as error:
            issues = to_issues(error, CoreTree(adapter()), value)
            raise StandardToolValidationError("input", issues) from None

    return validate


def _first_name(alias: Any) -> str:
    choices = getattr(alias, "choices", [alias])
    if not (names := [choice for choice in choices if isinstance(choice, str)]):
        raise SchemaError("an alias that is a path works only in a pydantic model; give it a name")
    return names[0]


def _keywords(field: FieldInfo) -> dict[str, Any]:
    keywords = {
        "title": field.title,
        "description": field.description,
        "examples": field.examples,
        "deprecated": bool(field.deprecated) or None,
    }
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    stated = {name: value for name, value in keywords.items() if value is not None} | extra
    return dict(to_jsonable_python(stated))


def _value_markers(field: FieldInfo, annotation: Any) -> tuple[Any, ...]:
    """A `Field` without its default and its alias, of which pydantic warns outside a model."""
    extra = field.json_schema_extra if callable(field.json_schema_extra) else None
    base = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    # Among plain classes, the shared check finds the tag by itself.
    is_plain = isinstance(field.discriminator, str) and not any(map(claimant, get_args(base)))
    discriminator = None if is_plain else field.discriminator
    if not (extra or discriminator):
        return tuple(field.metadata)
    return (*field.metadata, Field(discriminator=discriminator, json_schema_extra=extra))


def _default(field: FieldInfo, annotation: Any, others: dict[str, Any]) -> Any:
    value = field.get_default(call_default_factory=True, validated_data=others)
    if not field.validate_default:
        return value
    base, *markers = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    parts = [_value_markers(m, base) if isinstance(m, FieldInfo) else (m,) for m in markers]
    validated_as: Any = Annotated[base, None, *(marker for part in parts for marker in part)]
    return TypeAdapter(validated_as).validate_python(value)
