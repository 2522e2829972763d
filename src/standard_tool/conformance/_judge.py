"""Validation that is independent of the shared check, by the `jsonschema` package.

JSON Schema leaves some results to the validator: most formats, `$` before a final newline,
`multipleOf` on floats. So data is validated both leniently and strictly, and counts only if the
two agree.
"""

import json
import operator
import re
from collections.abc import Callable, Iterator
from datetime import date
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from standard_tool._extras import needs_extra
from standard_tool._issues import format_path, shorten
from standard_tool._jsonschema import Schema

with needs_extra("conformance"):
    from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
    from referencing import Registry

# Whether a keyword's rule holds for the data, or None if validators may differ.
_KeywordTest = Callable[[Any, Any, Schema], bool | None]
_DRAFTS: dict[str, Any] = {"draft-2020-12": Draft202012Validator, "draft-07": Draft7Validator}
_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda number, step: (
        (number / step) % 1 == 0 if isinstance(step, float) else number % step == 0
    ),
}
_is_numeral = re.compile(r"-?[0-9]{1,1000}(\.[0-9]{1,1000})?([eE][+-]?[0-9]{1,4})?").fullmatch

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
# Not left to `time.fromisoformat`, which takes 24:00 from Python 3.14 on.
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}:[0-5]\d(\.\d+)?(z|[+-]{_CLOCK})?"
_SHARED = {
    "date": _DAY,
    "time": _TIME,
    "date-time": f"{_DAY}t{_TIME}",
    "duration": r"(?-i:-?P(?!$)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?!$)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?)",
    "uuid": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
}


def metaschema_error(schema: Any, target: str = "draft-2020-12") -> str | None:
    try:
        json.dumps(schema, allow_nan=False)
    except (TypeError, ValueError) as error:
        return f"not JSON: {error}"
    draft = _DRAFTS[target]
    problem = next(draft(draft.META_SCHEMA).iter_errors(schema), None)
    return problem and f"at {format_path(problem.absolute_path) or 'the root'}: {problem.message}"


class Judge:
    """With `shared_formats`, the formats that the bridges share are held to their definitions."""

    def __init__(
        self, schema: Schema, *, shared_formats: bool, target: str = "draft-2020-12"
    ) -> None:
        tests: dict[str, _KeywordTest] = {keyword: partial(_bound, keyword) for keyword in _BOUNDS}
        tests["format"] = partial(_format, _SHARED if shared_formats else {})
        tests["pattern"] = _pattern
        keywords = {name: partial(self._keyword, name, how) for name, how in tests.items()}
        # A `$schema` would send each `$ref` to the root back to the unextended validator.
        self.schema = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
        extend: Any = validators.extend
        # An empty registry keeps `jsonschema` from fetching references.
        self._validator = extend(_DRAFTS[target], keywords)(self.schema, registry=Registry())
        self._results: dict[str, bool | None] = {}
        self._is_lenient = self._met_ambiguity = False

    def accepts(self, data: Any) -> bool | None:
        """Whether the schema accepts `data`, or None if validators may differ on it."""
        if (key := repr(data)) not in self._results:
            self._results[key] = self._decide(data)
        return self._results[key]

    def first_error(self, data: Any) -> str:
        self._is_lenient = True
        error = next(self._validator.iter_errors(data))
        return f"{format_path(error.absolute_path) or '(root)'}: {shorten(error.message, 200)}"

    def _decide(self, data: Any) -> bool | None:
        self._is_lenient, self._met_ambiguity = True, False
        try:
            is_valid = bool(self._validator.is_valid(data))
            self._is_lenient = False
            is_disputed = self._met_ambiguity and self._validator.is_valid(data) != is_valid
            return None if is_disputed else is_valid
        except re.error:
            return None

    def _keyword(
        self, name: str, test: _KeywordTest, _: Any, rule: Any, data: Any, schema: Schema
    ) -> Iterator[ValidationError]:
        if (holds := test(rule, data, schema)) is None:
            self._met_ambiguity, holds = True, self._is_lenient
        if not holds:
            yield ValidationError(f"{data!r} breaks {name} {rule!r}")


def judge_of(schema: Schema, target: str = "draft-2020-12") -> Judge:
    """The judge of a bridge's schema. Equal schemas share one, and so its cached results."""
    return _judge_of(json.dumps(schema), target)


@lru_cache(maxsize=64)
def _judge_of(text: str, target: str) -> Judge:
    return Judge(json.loads(text), shared_formats=True, target=target)


def _format(shared: dict[str, str], name: str, data: Any, _: Schema) -> bool | None:
    if not isinstance(data, str) or name not in EXAMPLES or data in EXAMPLES[name]:
        return True
    if name not in shared:
        return None
    if not (match := re.fullmatch(shared[name], data, re.ASCII | re.IGNORECASE)):
        return False
    try:
        if day := match.groupdict().get("day"):
            date.fromisoformat(day)
    except ValueError:
        return False
    return True


def _pattern(pattern: str, data: Any, _: Schema) -> bool | None:
    if not isinstance(data, str):
        return True
    # Engines differ on what `\w` and its kin hold beyond ASCII, and on a final newline.
    if (data.endswith("\n") and re.search(r"\$|\\Z", pattern)) or (
        not (data.isascii() and data.isprintable())
        and re.search(r"\\[bdsw]|\(\?\w*i", pattern, re.IGNORECASE)
    ):
        return None
    try:
        return bool(re.search(pattern, data))
    except re.error:
        return None


def _bound(keyword: str, bound: Any, data: Any, schema: Schema) -> bool | None:
    """Numbers are compared as floats and as they are written, where a string stands for one too."""
    holds = _BOUNDS[keyword]
    if type(data) in (int, float):
        try:
            as_floats = holds(data, bound)
        except OverflowError:
            return None
        return as_floats if as_floats == holds(Fraction(str(data)), Fraction(str(bound))) else None
    may_be_numeral = schema.get("format") == "decimal" or "pattern" in schema
    if may_be_numeral and isinstance(data, str) and _is_numeral(data):
        return holds(Fraction(data), Fraction(str(bound))) or None
    return True
