"""What the reader makes of a type, and how its converters refuse a value."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import NoneType
from typing import Any

from standard_tool._json import MAX_ISSUES, Convert, json_form
from standard_tool._jsonschema import Schema
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Issue


@dataclass(frozen=True, eq=False)
class Form:
    """A type on the wire, in one direction: its schema, and the function that converts it.

    Attributes:
        schema: The JSON Schema, as `Bridge.describe` would give it. Its references point into
            the reader's definitions, unless it has `$defs` of its own.
        convert: On input, makes the value from JSON data. On output, makes data for the check
            from a value, and passes a wrong value through. It refuses by raising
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


def refusal(message: str, *path: str | int) -> StandardToolValidationError:
    return StandardToolValidationError("input", [Issue(message, path)])


def refusing(load: Convert) -> Convert:
    """Make an issue of the errors by which a constructor rejects its arguments."""

    def guarded(data: Any) -> Any:
        try:
            return load(data)
        except (StandardToolValidationError, SchemaError):
            raise
        except (ValueError, TypeError) as error:
            raise refusal(str(error) or "invalid value") from error

    return guarded


def expecting(cls: type, load: Callable[[Any], Any]) -> Convert:
    """Guard the loader of an array or an object against data that no check has seen."""

    def guarded(data: Any) -> Any:
        if type(data) is not cls:
            raise refusal("expected an array" if cls is list else "expected an object")
        return load(data)

    return guarded


def convert_items(items: Iterable[Any], convert: Convert) -> list[Any]:
    """Convert each item, going on past a refusal to report them all."""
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
        raise StandardToolValidationError("input", issues)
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
        raise StandardToolValidationError("input", issues)
    return entries


def _under(key: str | int, error: StandardToolValidationError) -> list[Issue]:
    return [Issue(issue.message, (key, *issue.path)) for issue in error.issues]
