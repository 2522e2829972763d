"""`Form`, which the reader makes of a type, and how converters report errors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import NoneType
from typing import Any

from standard_tool._json import MAX_ISSUES, Convert, InvalidData, json_form
from standard_tool._jsonschema import Schema
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue


@dataclass(frozen=True, eq=False)
class Form:
    """A type on the wire, in one direction: its schema, and the function that converts it.

    Attributes:
        schema: The JSON Schema, as `Bridge.describe` would return it. Its references point into
            the reader's definitions, unless it has `$defs` of its own.
        convert: On input, makes the value from JSON data. On output, makes data for the check
            from a value, and passes a wrong value through. It rejects a value by raising
            `StandardToolValidationError`, with paths that start at this type. None means that
            there is nothing to convert.
        cls: The class of the Python value, by which a union chooses the member that dumps it.
        members: The forms of a union's members.
    """

    schema: Schema
    convert: Convert | None = None
    cls: type = object
    members: tuple["Form", ...] = ()


NULL = Form({"type": "null"}, cls=NoneType)


def invalid(message: str) -> InvalidData:
    return InvalidData(Issue(message))


def with_errors_as_issues(load: Convert) -> Convert:
    """Report a constructor's `ValueError` or `TypeError` as an issue."""

    def guarded(data: Any) -> Any:
        try:
            return load(data)
        except (StandardToolValidationError, SchemaError):
            raise
        except (ValueError, TypeError) as error:
            raise invalid(str(error) or "invalid value") from error

    return guarded


def expecting(cls: type, load: Callable[[Any], Any]) -> Convert:
    """Check for an array or an object before loading, for `precheck=False`."""

    def guarded(data: Any) -> Any:
        if type(data) is not cls:
            raise invalid("expected an array" if cls is list else "expected an object")
        return load(data)

    return guarded


def convert_items(items: Iterable[Any], convert: Convert) -> list[Any]:
    """Convert each item, and go on after an error so as to report them all."""
    values: list[Any] = []
    issues: list[Issue] = []
    for item in items:
        try:
            values.append(convert(item))
        except StandardToolValidationError as error:
            issues += _under(len(values), error)
            values.append(None)
            if len(issues) >= MAX_ISSUES:
                break
    if issues:
        raise InvalidData(*issues)
    return values


def convert_entries(
    entries: dict[Any, Any], parts: Iterable[tuple[Any, Convert]]
) -> dict[Any, Any]:
    """As `convert_items`, in place, with a converter for each key that may be there."""
    issues: list[Issue] = []
    for key, convert in parts:
        if key in entries:
            try:
                entries[key] = convert(entries[key])
            except StandardToolValidationError as error:
                issues += _under(key if type(key) is str else str(json_form(key)), error)
                if len(issues) >= MAX_ISSUES:
                    break
    if issues:
        raise InvalidData(*issues)
    return entries


def _under(key: str | int, error: StandardToolValidationError) -> list[Issue]:
    return [Issue(issue.message, (key, *issue.path)) for issue in error.issues]
