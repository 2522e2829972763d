"""The constraints of annotated_types, which need no validation library."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any, NamedTuple

import msgspec

from standard_tool._annotations import is_grouped
from standard_tool._json import json_form
from standard_tool._jsonschema import Schema, hints, merge
from standard_tool._schemas._discovery import is_constraint
from standard_tool._schemas._types._forms import Form, chained, invalid, with_errors_as_issues
from standard_tool.errors import SchemaError

# For each attribute of a marker: its keyword, its test, and its wording for a number and a time.
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], Any], str, str]] = {
    "gt": ("exclusiveMinimum", operator.gt, "more than", "after"),
    "ge": ("minimum", operator.ge, "at least", "no earlier than"),
    "lt": ("exclusiveMaximum", operator.lt, "less than", "before"),
    "le": ("maximum", operator.le, "at most", "no later than"),
    "multiple_of": ("multipleOf", lambda value, step: not value % step, "a multiple of", ""),
}
_LENGTHS = {
    "min_length": ("minimum", operator.ge, "at least"),
    "max_length": ("maximum", operator.le, "at most"),
}
_NUMBERS = (int, float, Decimal)
_TIMES = (date, datetime, time, timedelta)
_UNITS = {"string": "Length", "array": "Items", "object": "Properties"}


def tighten_length(schema: Schema, minimum: int | None = None, maximum: int | None = None) -> None:
    """Bound the length of a string, an array or an object, with the keywords for its `type`.

    For base64 the bounds count bytes. Padding then makes the keywords up to two bytes looser.

    Args:
        schema: The schema, which is altered. One of any other type is left as it is.
        minimum: The least length, or None.
        maximum: The greatest length, or None.
    """
    if not (unit := _UNITS.get(str(schema.get("type")))):
        return
    for side, size in (("min", minimum), ("max", maximum)):
        if size is not None:
            size = 4 * -(-size // 3) if schema.get("contentEncoding") == "base64" else size
            pick = max if side == "min" else min
            schema[side + unit] = pick(size, schema.get(side + unit, size))


def describe_rule(schema: Schema, sentence: str) -> None:
    """Tell a rule that no keyword can state, after whatever description the value gets.

    Args:
        schema: The schema, which is altered.
        sentence: The rule, such as "Must be in the future."
    """
    schema[hints.RULES] = [*schema.get(hints.RULES, ()), sentence]


def tighten_bound(schema: Schema, keyword: str, bound: Any) -> None:
    """Bound a value: a number by the keyword, and a date or the like in the description.

    Args:
        schema: The schema, which is altered.
        keyword: `"minimum"`, `"maximum"`, or an exclusive one.
        bound: The Python value. None adds nothing.
    """
    is_moment = schema.get("format") in ("date", "date-time", "time")
    if isinstance(bound, _NUMBERS) and not (is_moment or schema.get("format") == "duration"):
        schema.update(merge({keyword: bound}, schema))
    elif isinstance(bound, (*_NUMBERS, *_TIMES, str)):
        name = next(name for name, row in _BOUNDS.items() if row[0] == keyword)
        describe_rule(schema, f"Must {_demand(name, bound, is_moment)}.")


def _demand(name: str, bound: Any, is_moment: bool = False) -> str:
    *_, amount, moment = _BOUNDS[name]
    return f"be {moment if is_moment or hasattr(bound, 'isoformat') else amount} {json_form(bound)}"


def constraints_among(markers: Iterable[Any]) -> Iterator[Any]:
    for marker in filter(is_constraint, markers):
        yield from constraints_among(marker) if is_grouped(marker) else (marker,)


class _Rule(NamedTuple):
    """What one marker means for one form."""

    test: Callable[[Any], Any]
    demand: str
    """The end of a sentence that starts with "must"."""
    keywords: Schema
    is_exact: bool = False
    """Whether the keywords say all that `test` does."""

    def enforce(self, value: Any) -> Any:
        if value is not None and not self.test(value):
            raise invalid(f"must {self.demand}" if self.demand else "fails a test on its value")
        return value


def constrain(members: Sequence[Form], marker: Any, *, loading: bool, checked: bool) -> list[Form]:
    """Apply a constraint to each of a value's possible forms that it has a meaning for.

    The schema states the rule. Whatever the check cannot enforce is tested on the loaded value.

    Raises:
        SchemaError: It has a meaning for none of them.
    """
    if not (name := next((name for name in _RULES if hasattr(marker, name)), None)):
        return list(members)
    rules = [m.cls is not NoneType and _RULES[name](m, name, marker) for m in members]
    if not any(rules):
        raise SchemaError(
            f"{marker!r} does not apply to {members[0].cls.__name__}: "
            "remove it, or put it on the items"
        )

    def constrained(form: Form, rule: _Rule) -> Form:
        schema = merge(form.schema, rule.keywords)
        if rule.demand and not rule.is_exact:
            describe_rule(schema, f"Must {rule.demand}.")
        is_tested = loading and not (rule.is_exact and checked)
        test = with_errors_as_issues(rule.enforce) if is_tested else None
        return replace(form, schema=schema, convert=chained(form.convert, test))

    return [constrained(m, rule) if rule else m for m, rule in zip(members, rules, strict=True)]


def _bound_rule(form: Form, name: str, marker: Any) -> _Rule | None:
    keyword, holds, *_ = _BOUNDS[name]
    bound = getattr(marker, name)
    if isinstance(bound, _NUMBERS) and form.cls in (str, bytes, list, tuple, set, dict):
        return None
    if form.cls in _TIMES or (form.cls is Decimal and type(bound) is str):
        bound = _converted(bound, form.cls)
    is_number = issubclass(form.cls, _NUMBERS) and isinstance(bound, _NUMBERS)
    keywords = {keyword: bound} if is_number else {}
    if isinstance(bound, datetime | time):  # Python cannot compare a naive time with an aware one.
        keywords[hints.OFFSET] = bound.utcoffset() is not None
        if form.schema.get(hints.OFFSET, keywords[hints.OFFSET]) != keywords[hints.OFFSET]:
            raise SchemaError("a time and its bound must both have a UTC offset, or neither")
    return _Rule(lambda value: holds(value, bound), _demand(name, bound), keywords, is_number)


def _converted(bound: Any, cls: type) -> Any:
    """A bound may be written loosely, as in `Gt(0)` on a timedelta or a date on a datetime."""
    if cls is datetime and type(bound) is date:
        return datetime.combine(bound, time())
    if not isinstance(bound, str | int | float):
        return bound
    try:
        return msgspec.convert(bound, cls, strict=False)
    except msgspec.ValidationError as error:
        raise SchemaError(f"the bound {bound!r} is no {cls.__name__} ({error})") from None


def _length_rule(form: Form, name: str, marker: Any) -> _Rule | None:
    if form.cls in _NUMBERS:
        return None
    side, holds, wording = _LENGTHS[name]
    size = getattr(marker, name)
    keywords = {k: v for k, v in form.schema.items() if k in ("type", "contentEncoding")}
    is_exact = str(keywords.get("type")) in _UNITS and "contentEncoding" not in keywords
    tighten_length(keywords, **{side: size})
    demand = f"have a length of {wording} {size}"
    return _Rule(lambda value: holds(len(value), size), demand, keywords, is_exact)


def _offset_rule(form: Form, name: str, marker: Any) -> _Rule:
    if marker.tz is not None and marker.tz is not ...:
        raise SchemaError("JSON has offsets but no zones; use Timezone(...) or Timezone(None)")
    is_aware = marker.tz is ...
    demand = "have a UTC offset" if is_aware else "have no UTC offset"
    keywords = {hints.OFFSET: is_aware}
    return _Rule(lambda at: (at.utcoffset() is not None) is is_aware, demand, keywords, True)


# By the attribute that a marker has. `Predicate` holds its test, and `Not` is one.
_RULES: dict[str, Callable[[Form, str, Any], _Rule | None]] = {
    **dict.fromkeys(_BOUNDS, _bound_rule),
    **dict.fromkeys(_LENGTHS, _length_rule),
    "tz": _offset_rule,
    "func": lambda form, name, marker: _Rule(marker if callable(marker) else marker.func, "", {}),
}
