"""An opinion on a schema that owes nothing to the shared check: the `jsonschema` package's.

JSON Schema leaves some verdicts to the validator: most formats, `$` before a final newline,
`multipleOf` on floats. So there are two readings, and a verdict only where they agree.
"""

import json
import re
from collections.abc import Callable, Iterator
from datetime import date, time
from fractions import Fraction
from typing import Any

from standard_tool._extras import needs_extra
from standard_tool.errors import _format_path
from standard_tool.schemas._walk import Schema

with needs_extra("conformance"):
    from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
    from referencing import Registry

_Keyword = Callable[[Any, Any, Any, Schema], Iterator[ValidationError]]
_DRAFTS: dict[str, Any] = {"draft-2020-12": Draft202012Validator, "draft-07": Draft7Validator}
_STANDARD = Draft202012Validator.VALIDATORS
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")

EXAMPLES = {
    "date": ["2026-03-01", "2024-02-29", "0001-01-01", "9999-12-31"],
    "time": ["09:30:00Z", "23:59:59.5+05:30"],
    "date-time": ["2026-03-01T09:30:00Z", "1969-12-31T23:59:59.5-08:00"],
    "duration": ["P1D", "PT2H30M", "PT0S"],
    "uuid": ["123e4567-e89b-42d3-a456-426614174000"],
    "email": ["ada@example.com"],
    "idn-email": ["ada@example.com"],
    "hostname": ["example.com"],
    "idn-hostname": ["example.com"],
    "ipv4": ["192.0.2.1"],
    "ipv6": ["2001:db8::1"],
    "uri": ["https://example.com/a"],
    "uri-reference": ["https://example.com/a"],
    "uri-template": ["https://example.com/{a}"],
    "iri": ["https://example.com/a"],
    "iri-reference": ["https://example.com/a"],
    "json-pointer": ["/a/0"],
    "relative-json-pointer": ["0/a"],
    "regex": ["a+"],
}
"""For each standard format, strings that no validator may refuse."""

_DAY = r"(?P<day>\d{4}-\d\d-\d\d)"
_TIME = r"(?P<time>\d\d:\d\d:\d\d)(\.\d+)?(z|[+-](?P<offset>\d\d:\d\d))?"
_SHARED = {
    "date": _DAY,
    "time": _TIME,
    "date-time": f"{_DAY}t{_TIME}",
    "duration": r"(?-i:-?P(?!$)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?!$)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?)",
    "uuid": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
}


def metaschema_fault(schema: Any, target: str = "draft-2020-12") -> str | None:
    try:
        json.dumps(schema, allow_nan=False)
    except (TypeError, ValueError) as error:
        return f"not JSON: {error}"
    draft = _DRAFTS[target]
    fault = next(draft(draft.META_SCHEMA).iter_errors(schema), None)
    return fault and f"at {_format_path(fault.absolute_path) or 'the root'}: {fault.message}"


class Judge:
    """With `shared_formats`, the formats that the bridges share are held to their definitions."""

    def __init__(
        self, schema: Schema, *, shared_formats: bool, target: str = "draft-2020-12"
    ) -> None:
        shared = _SHARED if shared_formats else {}
        loose = {"format": _format(shared, others=True), "pattern": _pattern(strict=False)}
        tight = {"format": _format(shared, others=False), "pattern": _pattern(strict=True)}
        tight |= {keyword: _exact_bound(keyword) for keyword in _BOUNDS}
        # A `$schema` would send each `$ref` to the root back to the unextended validator.
        self.schema = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
        extend: Any = validators.extend
        # An empty registry keeps `jsonschema` from fetching references.
        self._readings = [
            extend(_DRAFTS[target], keywords)(self.schema, registry=Registry())
            for keywords in (loose, tight)
        ]

    def verdict(self, data: Any) -> bool | None:
        """Whether the schema accepts `data`, or None if validators may differ on it."""
        try:
            loose, tight = (bool(reading.is_valid(data)) for reading in self._readings)
        except (re.error, OverflowError):
            return None
        return loose if loose == tight else None

    def objection(self, data: Any) -> str:
        error = next(self._readings[0].iter_errors(data))
        return f"{_format_path(error.absolute_path) or '(root)'}: {error.message}"


def _format(shared: dict[str, str], *, others: bool) -> _Keyword:
    def check(_: Any, name: str, data: Any, schema: Schema) -> Iterator[ValidationError]:
        if not isinstance(data, str) or name not in EXAMPLES or data in EXAMPLES[name]:
            return
        if not (_fits(shared[name], data) if name in shared else others):
            yield ValidationError(f"{data!r} is not a {name}")

    return check


def _fits(pattern: str, text: str) -> bool:
    if not (match := re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)):
        return False
    try:
        for name, part in match.groupdict().items():
            (date if name == "day" else time).fromisoformat(part or "00:00")
    except ValueError:
        return False
    return True


def _pattern(*, strict: bool) -> _Keyword:
    def check(_: Any, pattern: str, data: Any, schema: Schema) -> Iterator[ValidationError]:
        if not isinstance(data, str):
            return
        # Engines differ on what `\w` and its kin hold beyond ASCII, and on a final newline.
        moot = (data.endswith("\n") and "$" in pattern) or (
            not (data.isascii() and data.isprintable())
            and re.search(r"\\[bdsw]|\(\?\w*i", pattern, re.I)
        )
        if strict if moot else not re.search(pattern, data):
            yield ValidationError(f"{data!r} does not match {pattern!r}")

    return check


def _exact_bound(keyword: str) -> _Keyword:
    """Compare the numbers as they are written, also where a string stands for one."""

    def check(validator: Any, bound: Any, data: Any, schema: Schema) -> Iterator[ValidationError]:
        is_numeral = isinstance(data, str) and (
            schema.get("format") == "decimal" or ("pattern" in schema and "type" not in schema)
        )
        if not (is_numeral or type(data) in (int, float)):
            return
        try:
            number, limit = Fraction(str(data)), Fraction(str(bound))
        except (ValueError, ZeroDivisionError):
            return
        yield from _STANDARD[keyword](validator, limit, number, schema)

    return check
