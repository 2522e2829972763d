"""`Form`, which the reader makes of a type, and the parts that its converters are made of."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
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
    _items: tuple["Form", ...] = field(default=(), repr=False, kw_only=True)


def invalid(message: str) -> InvalidData:
    return InvalidData(Issue(message))


def chained(first: Convert | None, second: Convert | None) -> Convert | None:
    """One converter after the other. As in a form, None converts nothing."""
    return (lambda value: second(first(value))) if first and second else first or second


def or_null(convert: Convert | None) -> Convert | None:
    return convert and (lambda value: None if value is None else convert(value))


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


def checking_shape(form: Form, *, forbid: bool) -> Form:
    """Have the loader of an array or an object test its type and keys, for `precheck=False`."""
    schema = form.schema
    required, known = schema.get("required", ()), schema.get("properties")

    def check(data: Any) -> Any:
        if type(data) is not (list if schema["type"] == "array" else dict):
            raise invalid(f"expected an {schema['type']}")
        issues = [Issue("required key is missing", (key,)) for key in required if key not in data]
        if forbid and known is not None:
            issues += [Issue("unknown key", (key,)) for key in data if key not in known]
        if issues:
            raise InvalidData(*issues)
        return data

    return replace(form, convert=chained(check, form.convert))


def convert_items(convert: Convert, items: Iterable[Any]) -> list[Any]:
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
