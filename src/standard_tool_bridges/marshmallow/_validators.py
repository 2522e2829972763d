"""State marshmallow's built-in validators as JSON Schema keywords.

marshmallow still runs every validator, so one that has no keyword is enforced all the same.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any

from marshmallow import fields, validate

from standard_tool.bridging import search_pattern, tighten
from standard_tool_bridges.marshmallow._internals import (
    Field,
    kind_of,
    loads_its_own_way,
    overrides,
)
from standard_tool_bridges.marshmallow._leaves import JsonSchema
from standard_tool_bridges.marshmallow._values import as_json

_TEXT = (fields.String, fields.Email, fields.Url)
# Each value of these has one spelling on the wire, so a list of spellings can stand for a list
# of values. A Decimal, a date-time or a Nested object has several.
_ONE_SPELLING = (
    *_TEXT, fields.Integer, fields.Float, fields.Boolean, fields.Enum, fields.Date, fields.UUID,
    fields.Raw, Field,
)  # fmt: skip
_LIBRARY = (validate.__name__, "builtins")


def constrain(schema: JsonSchema, field: Field, mode: str) -> None:
    for validator in _flat(field.validators):
        kind = next(c for c in type(validator).__mro__ if c.__module__ in _LIBRARY)
        if overrides(validator, kind, "__call__"):
            continue
        if kind in _RULES:
            _RULES[kind](schema, field, validator)
        elif kind in (validate.Email, validate.URL) and kind_of(field) in _TEXT:
            _address(schema, validator, mode)


def _flat(validators: Iterable[Any]) -> Iterator[Any]:
    for validator in validators:
        if type(validator) is validate.And:
            yield from _flat(validator.validators)
        else:
            yield validator


def _range(schema: JsonSchema, field: Any, rule: validate.Range) -> None:
    for keyword, bound in (
        ("minimum" if rule.min_inclusive else "exclusiveMinimum", rule.min),
        ("maximum" if rule.max_inclusive else "exclusiveMaximum", rule.max),
    ):
        if isinstance(field, fields.TimeDelta) and isinstance(bound, timedelta):
            tighten(schema, keyword, bound / timedelta(**{field.precision: 1}))
        elif isinstance(field, fields.Number) and isinstance(bound, int | float | Decimal):
            tighten(schema, keyword, bound)


def _length(schema: JsonSchema, field: Field, rule: validate.Length) -> None:
    counted = {"array": "Items", "object": "Properties"}.get(str(schema.get("type")))
    if counted := "Length" if kind_of(field) in _TEXT else counted:
        tighten(schema, f"min{counted}", rule.min if rule.equal is None else rule.equal)
        tighten(schema, f"max{counted}", rule.max if rule.equal is None else rule.equal)


def _regexp(schema: JsonSchema, field: Field, rule: validate.Regexp) -> None:
    if kind_of(field) in _TEXT and isinstance(rule.regex.pattern, str):
        tighten(schema, "pattern", search_pattern(rule.regex, "match"))


def _address(schema: JsonSchema, rule: validate.Email | validate.URL, mode: str) -> None:
    # marshmallow takes more than the formats do, such as letters beyond ASCII.
    schema["x-loose-format"] = True
    if isinstance(rule, validate.Email):
        schema["format"] = "email" if mode == "input" else "idn-email"
        return
    schema["format"] = ("uri" if mode == "input" else "iri") + "-reference" * rule.relative
    if mode == "input" and not rule.relative:
        schemes = "|".join(re.sub("[.+]", r"\\\g<0>", scheme) for scheme in sorted(rule.schemes))
        tighten(schema, "pattern", f"^({schemes})://")


def _choose(schema: JsonSchema, field: Field, values: Iterable[Any], *, allowed: bool) -> None:
    if kind_of(field) not in _ONE_SPELLING or loads_its_own_way(field):
        return
    if getattr(field, "as_string", False):
        return
    with suppress(ValueError):
        members = [as_json(field, value) for value in values]
        if allowed:
            tighten(schema, "enum", members)
        elif members:
            tighten(schema, "not", {"enum": members})


def _one_of(schema: JsonSchema, field: Field, values: Iterable[Any], *, allowed: bool) -> None:
    # Validators never see None: `allow_none` alone decides on it.
    _choose(schema, field, [value for value in values if value is not None], allowed=allowed)


def _contains(schema: JsonSchema, field: Field, values: Iterable[Any], *, allowed: bool) -> None:
    if schema.get("type") == "array" and not isinstance(field, fields.Nested | fields.Tuple):
        inner = field.inner if isinstance(field, fields.List) else fields.Raw()
        _choose(schema.setdefault("items", {}), inner, values, allowed=allowed)


_RULES: dict[type, Callable[[JsonSchema, Any, Any], None]] = {
    validate.Range: _range,
    validate.Length: _length,
    validate.Regexp: _regexp,
    validate.Equal: lambda s, f, rule: _one_of(s, f, [rule.comparable], allowed=True),
    validate.OneOf: lambda s, f, rule: _one_of(s, f, rule.choices, allowed=True),
    validate.NoneOf: lambda s, f, rule: _one_of(s, f, rule.iterable, allowed=False),
    validate.ContainsOnly: lambda s, f, rule: _contains(s, f, rule.choices, allowed=True),
    validate.ContainsNoneOf: lambda s, f, rule: _contains(s, f, rule.iterable, allowed=False),
}
