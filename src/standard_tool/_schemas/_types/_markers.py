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
from standard_tool._schemas._types._forms import Form, invalid, with_errors_as_issues
from standard_tool.errors import SchemaError

# For each attribute of a marker: its keyword, its test, and its wording for a number and a time.
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], Any], str, str]] = {
    "gt": ("exclusiveMinimum", operator.gt, "more than", "after"),
    "ge": ("minimum", operator.ge, "at least", "no earlier than"),
    "lt": ("exclusiveMaximum", operator.lt, "less than", "before"),
    "le": ("maximum", operator.le, "at most", "no later than"),
    "multiple_of": ("multipleOf", lambda value, step: not value % step, "a multiple of", ""),
}
_NUMBERS = (int, float, Decimal)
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
    elif isinstance(bound, (*_NUMBERS, date, time, timedelta, str)):
        name = next(name for name, row in _BOUNDS.items() if row[0] == keyword)
        describe_rule(schema, f"Must {_demand(name, bound, is_moment)}.")


def _demand(name: str, bound: Any, is_moment: bool = False) -> str:
    *_, amount, moment = _BOUNDS[name]
    return f"be {moment if is_moment or hasattr(bound, 'isoformat') else amount} {json_form(bound)}"


def constraints_among(markers: Iterable[Any]) -> Iterator[Any]:
    for marker in filter(is_constraint, markers):
        yield from constraints_among(marker) if is_grouped(marker) else (marker,)


def constrain(members: Sequence[Form], marker: Any, *, loading: bool, checked: bool) -> list[Form]:
    """Apply a constraint to each of a value's possible forms that it has a meaning for.

    Raises:
        SchemaError: It has a meaning for none of them.
    """
    if not any(_applies(marker, member) for member in members):
        raise SchemaError(
            f"{marker!r} does not apply to {members[0].cls.__name__}: "
            "remove it, or put it on the items"
        )
    return [
        _constrained(member, rule, loading, checked)
        if _applies(marker, member) and (rule := _rule(member, marker))
        else member
        for member in members
    ]


def _applies(marker: Any, form: Form) -> bool:
    if hasattr(marker, "min_length") or hasattr(marker, "max_length"):
        return form.cls not in (*_NUMBERS, NoneType)
    if any(isinstance(getattr(marker, name, None), _NUMBERS) for name in _BOUNDS):
        return form.cls not in (str, bytes, list, tuple, set, dict, NoneType)
    return form.cls is not NoneType


def _constrained(form: Form, rule: "_Rule", loading: bool, checked: bool) -> Form:
    """State the rule in the schema, and test in Python what the check cannot."""
    schema = merge(form.schema, rule.keywords)
    if rule.demand and not rule.is_exact:
        describe_rule(schema, f"Must {rule.demand}.")
    if not loading or (rule.is_exact and checked):
        return replace(form, schema=schema)

    def load(data: Any) -> Any:
        value = form.convert(data) if form.convert else data
        if value is not None and not rule.test(value):
            raise invalid(f"must {rule.demand}" if rule.demand else "fails a test on its value")
        return value

    return replace(form, schema=schema, convert=with_errors_as_issues(load))


class _Rule(NamedTuple):
    """What one marker means for one form."""

    test: Callable[[Any], Any]
    demand: str
    """The end of a sentence that starts with "must"."""
    keywords: Schema
    is_exact: bool = False
    """Whether the keywords say all that `test` does."""


def _rule(form: Form, marker: Any) -> _Rule | None:
    if name := next((name for name in _BOUNDS if hasattr(marker, name)), None):
        return _bound_rule(form, name, getattr(marker, name))
    if hasattr(marker, "min_length"):
        return _length_rule(form, marker.min_length, None)
    if hasattr(marker, "max_length"):
        return _length_rule(form, None, marker.max_length)
    if hasattr(marker, "tz"):
        if marker.tz is not None and marker.tz is not ...:
            raise SchemaError("JSON has offsets but no zones; use Timezone(...) or Timezone(None)")
        is_aware = marker.tz is ...
        return _Rule(
            lambda at: (at.utcoffset() is not None) is is_aware,
            "have a UTC offset" if is_aware else "have no UTC offset",
            {hints.OFFSET: is_aware},
            is_exact=True,
        )
    if hasattr(marker, "func"):  # Predicate has the test, and Not is one.
        return _Rule(marker if callable(marker) else marker.func, "", {})
    return None


def _bound_rule(form: Form, name: str, bound: Any) -> _Rule:
    keyword, holds, *_ = _BOUNDS[name]
    if form.cls in (date, datetime, time, timedelta) or (
        form.cls is Decimal and type(bound) is str
    ):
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


def _length_rule(form: Form, minimum: Any, maximum: Any) -> _Rule:
    bounded: Schema = {
        key: form.schema[key] for key in ("type", "contentEncoding") if key in form.schema
    }
    tighten_length(bounded, minimum, maximum)
    is_exact = str(bounded.get("type")) in _UNITS and "contentEncoding" not in bounded
    if maximum is None:
        demand = f"have a length of at least {minimum}"
        return _Rule(lambda value: len(value) >= minimum, demand, bounded, is_exact)
    demand = f"have a length of at most {maximum}"
    return _Rule(lambda value: len(value) <= maximum, demand, bounded, is_exact)
