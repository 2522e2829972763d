"""What the reader makes of a type, and how its converters refuse a value."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import NoneType
from typing import Any

from standard_tool._json import MAX_ISSUES, Convert
from standard_tool._jsonschema import Schema
from standard_tool.errors import StandardToolValidationError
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
        native: The annotation, if msgspec converts it as `convert` does and runs none of the
            user's code. msgspec then does the work, for speed. Clear it with a new `convert`.
    """

    schema: Schema
    convert: Convert | None = None
    cls: type = object
    members: tuple["Form", ...] = ()
    native: Any = False


NULL = Form({"type": "null"}, cls=NoneType, native=NoneType)


def all_native(forms: Iterable[Form]) -> bool:
    return all(form.native for form in forms)


def refusal(message: str, *path: str | int) -> StandardToolValidationError:
    return StandardToolValidationError("input", [Issue(message, path)])


def refusing(load: Convert) -> Convert:
    """Make an issue of the errors by which a constructor rejects its arguments."""

    def guarded(data: Any) -> Any:
        try:
            return load(data)
        except StandardToolValidationError:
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


def convert_parts(whole: Any, parts: Iterable[tuple[Any, Convert]]) -> Any:
    """Convert `whole[key]` in place for each key, going on past a refusal to report them all."""
    issues: list[Issue] = []
    for key, convert in parts:
        try:
            whole[key] = convert(whole[key])
        except StandardToolValidationError as error:
            target, step = error.target, key if type(whole) is list else str(key)
            issues += [Issue(issue.message, (step, *issue.path)) for issue in error.issues]
            if len(issues) >= MAX_ISSUES:
                break
    if issues:
        raise StandardToolValidationError(target, issues)
    return whole
