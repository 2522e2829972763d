"""Has a serializer represent a result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.utils.functional import Promise
from rest_framework import serializers as drf
from rest_framework.relations import PKOnlyObject
from rest_framework.utils.serializer_helpers import ReturnDict, ReturnList


def dump(make_serializer: Callable[[], Any], value: Any) -> Any:
    if isinstance(value, drf.BaseSerializer):
        value = value.data
    elif not isinstance(value, ReturnDict | ReturnList | str | int | float | None):
        serializer = make_serializer()
        value = serializer.to_representation(_as_source(serializer, value))
    return _evaluated(value)


def _evaluated(value: Any) -> Any:
    """DRF leaves lazy text, querysets and encoded text for its renderer."""
    if isinstance(value, dict):
        return {key: _evaluated(item) for key, item in value.items()}
    if isinstance(value, list | tuple | QuerySet | Iterator):
        return list(map(_evaluated, value))
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return value.decode()
    return str(value) if isinstance(value, Promise) else value


def _as_source(field: Any, value: Any) -> Any:
    """Put a mapping that has wire names, or keys for related objects, as DRF would read it."""
    child = getattr(field, "child", None) or getattr(field, "child_relation", None)
    if child is not None and isinstance(value, list):
        return [_as_source(child, item) for item in value]
    if isinstance(field, drf.PrimaryKeyRelatedField) and isinstance(value, int | str):
        return PKOnlyObject(value)
    if not (isinstance(field, drf.Serializer) and isinstance(value, Mapping)):
        return value
    data = dict(value)
    for name, part in field.fields.items():
        part.required = False  # So that the output check names a missing key, and not a KeyError.
        source = part.source_attrs[0] if part.source_attrs else None
        if source in value and len(part.source_attrs) == 1:
            data[source] = _as_source(part, value[source])
        elif source and source not in value and name in value:
            field.set_value(data, part.source_attrs, _as_source(part, value[name]))
    return data
