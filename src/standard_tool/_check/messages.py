"""The messages of the shared check. A message says what was expected, never what was sent."""

import json
from collections.abc import Iterable
from typing import Any

from standard_tool._issues import shorten
from standard_tool._jsonschema import Schema, formats, hints, json_type, type_list

MISSING = "required key is missing"
NOT_ALLOWED = "no value is allowed here"
AMBIGUOUS = "expected a value that fits exactly one of the alternatives, but several fit"
SAME_KEY = "stands for the same value as an earlier key; give each key once"
SAME_ITEM = "expected unique items, but two stand for the same value"
INEXACT_INTEGER = "expected an integer this large in digits alone, with no fraction or exponent"
TOO_MANY_DIGITS = "expected a number of at most 15 significant digits"
ROUNDED = "expected a decimal number this long as a string, so that no digit is lost"
TOO_FINE = "expected at most 6 digits in the fraction of a second"
RESERVED = "this key is not allowed"
MISMATCH = "does not match the schema"

_MAX_LIST = 400
_MAX_COMPARED = 5000  # Among more members, finding the nearest would make the error slow.
_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "array": "an array",
    "object": "an object",
    "null": "null",
}
_FORMATS = {
    "date": "a date (YYYY-MM-DD)",
    "time": "a time (HH:MM:SS)",
    "date-time": "a date-time (YYYY-MM-DDTHH:MM:SS)",
    "duration": "an ISO 8601 duration (such as P1DT2H30M)",
    "uuid": "a UUID",
    "decimal": "a decimal number",
    "email": "an email address",
    "uri": "a URI",
}
_PATTERNS = {
    formats.DECIMAL: "a decimal number",
    formats.UNSIGNED_DECIMAL: "a decimal number",
    formats.INTEGER_KEY: "an integer",
    formats.UNSIGNED_INTEGER_KEY: "an integer",
    formats.BASE64: "base64 text",
    formats.WITH_OFFSET: "a UTC offset (Z or +HH:MM)",
    formats.WITHOUT_OFFSET: "no UTC offset",
}
_EXPECTED = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} character{s}",
    "maxLength": "at most {} character{s}",
    "pattern": "a string matching the pattern {}",
    "minItems": "at least {} item{s}",
    "maxItems": "at most {} item{s}",
    "uniqueItems": "unique items",
    "minProperties": "at least {} key{s}",
    "maxProperties": "at most {} key{s}",
}
ASSERTIONS = tuple(_EXPECTED)
"""The keywords that `broken` has a message for, in the order they are reported."""


def broken(schema: Schema, keyword: str) -> str:
    value = schema[keyword]
    if keyword == "format":
        return f"expected {_FORMATS.get(value, f'a string in the {value} format')}"
    if keyword == "pattern" and value in _PATTERNS:
        return f"expected {_PATTERNS[value]}"
    if keyword in ("minItems", "maxItems") and schema.get("minItems") == schema.get("maxItems"):
        return f"expected exactly {value} item{'s' * (value != 1)}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    expected = _EXPECTED[keyword].format(shorten(str(value), _MAX_LIST), s="s" * (value != 1))
    return f"expected {expected}"


def nouns(schema: Schema) -> list[str]:
    """Names for the types that `schema` declares."""
    name = _FORMATS.get(schema.get("format", ""))
    named = ("string", "number") if schema.get("format") == "decimal" else ("string",)
    return [name if name and kind in named else _TYPES[kind] for kind in type_list(schema)]


def wrong_value(nouns: Iterable[str], members: list[Any], data: Any) -> str:
    """For a value that is none of these kinds, and none of these values."""
    options = sorted(set(nouns), key=lambda noun: (noun == "null", noun))
    if members:
        listed = _listed(members)
        return "expected " + " or ".join([f"one of {listed}" if members[1:] else listed, *options])
    return f"expected {' or '.join(options)}, got {_TYPES[json_type(data)]}"


def with_hint(message: str, members: list[Any], text: str, alike: list[str]) -> str:
    """Add the member that `text` may mean: the one `alike`, or the nearest if the list is cut."""
    words = [member for member in members if isinstance(member, str)]
    is_cut = sum(len(word) + 2 for word in words) > _MAX_LIST
    nearest = _listed(alike) or (
        _nearest(text, words) if is_cut and len(words) <= _MAX_COMPARED else ""
    )
    return f"{message}; did you mean {nearest}?" if nearest else message


def unknown_key(key: str, allowed: list[str], unused: list[str]) -> str:
    if nearest := _nearest(key, unused):
        return f"unknown key; did you mean {nearest}?"
    return f"unknown key; allowed keys: {_listed(sorted(allowed))}" if allowed else "unknown key"


def unknown_tool(name: str, names: list[str], likely: str | None = None) -> str:
    start = f"unknown tool {_listed([shorten(name, 80)])}"
    if nearest := _nearest(likely or name, names):
        return f"{start}; did you mean {nearest}?"
    return f"{start}; available tools: {_listed(names) or 'none'}"


def _nearest(word: str, options: list[str]) -> str:
    from difflib import get_close_matches

    by_case = {option.casefold(): option for option in sorted(options)}
    return _listed([by_case[m] for m in get_close_matches(word[:100].casefold(), by_case, n=1)])


def invalid_key(message: str) -> str:
    return f"invalid key: {message}"


def needed_with(other: str) -> str:
    return f"required when {_listed([other])} is given"


def unmet(schema: Schema) -> str:
    """For the keywords whose failure has no one place in the data."""
    schema = hints.without_hints({k: v for k, v in schema.items() if k != "$defs"})
    if isinstance(part := schema.get("not"), dict):
        if part.keys() & {"enum", "const"}:
            return f"expected anything but {_listed(part.get('enum', [part.get('const')]))}"
        return f"expected a value that does not match {_listed([part])}" if part else NOT_ALLOWED
    if isinstance(part := schema.get("contains"), dict):
        least, most = schema.get("minContains", 1), schema.get("maxContains")
        count = f"at least {least}" if most is None else f"{least} to {most}"
        return f"expected {count} of the items to match {_listed([part])}"
    return MISMATCH


def _listed(values: list[Any]) -> str:
    distinct = dict(zip(map(repr, values), values, strict=True))
    shown, room = [], _MAX_LIST
    for value in distinct.values():
        text = json.dumps(value, ensure_ascii=False)
        shown.append(shorten(text, _MAX_LIST))
        if (room := room - len(text)) < 0:
            break
    more = len(distinct) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")
