"""Runs a serializer's validation, and turns its errors into issues."""

from collections.abc import Iterator
from typing import Any

from rest_framework.exceptions import APIException
from rest_framework.settings import api_settings
from rest_framework.status import is_client_error

from standard_tool import Failure, Issue, Success


class Validated:
    """Marks `validated_data`. Like DRF's own `.data`, it leads back to its serializer."""

    serializer: Any


class _ValidatedDict(Validated, dict[str, Any]):
    pass


class _ValidatedList(Validated, list[Any]):
    pass


def build(serializer: Any) -> Success[Any] | Failure:
    try:
        if not serializer.is_valid():
            return Failure(tuple(_issues(serializer.errors, ())))
    except APIException as error:  # Such as PermissionDenied, whose detail DRF shows the client.
        if not is_client_error(error.status_code):
            raise
        return Failure(tuple(_issues(error.detail, ())))
    value = serializer.validated_data
    if isinstance(value, dict | list):
        value = _ValidatedDict(value) if isinstance(value, dict) else _ValidatedList(value)
        value.serializer = serializer
    return Success(value)


def _issues(errors: Any, path: tuple[str | int, ...]) -> Iterator[Issue]:
    if isinstance(errors, dict):
        for key, inner in errors.items():
            is_own = key == api_settings.NON_FIELD_ERRORS_KEY
            yield from _issues(inner, path if is_own else (*path, key))
    elif isinstance(errors, list):  # Of messages, or of each item's errors.
        for index, inner in enumerate(errors):
            yield from _issues(inner, path if isinstance(inner, str) else (*path, index))
    else:
        yield Issue(str.__str__(errors), path)
