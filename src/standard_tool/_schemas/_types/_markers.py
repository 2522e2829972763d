"""The markers in `Annotated` that belong to no one library: descriptions and annotated_types."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal
from types import NoneType
from typing import Any, get_args

from standard_tool._annotations import is_union, outer_markers, unwrap
from standard_tool._json import json_form
from standard_tool._jsonschema import Schema, hints, merge
from standard_tool._schemas._annotations import is_constraint, is_grouped
from standard_tool._schemas._types._field_markers import is_pydantic_field, renames_or_hides
from standard_tool._schemas._types._forms import Form, refusal, refusing
from standard_tool.errors import SchemaError

# For each attribute of a marker: its keyword, its test, and its words for an amount and a moment.
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], Any], str, str]] = {
    "gt": ("exclusiveMinimum", operator.gt, "more than", "after"),
    "ge": ("minimum", operator.ge, "at least", "no earlier than"),
    "lt": ("exclusiveMaximum", operator.lt, "less than", "before"),
    "le": ("maximum", operator.le, "at most", "no later than"),
    "multiple_of": ("multipleOf", lambda value, step: not value % step, "a multiple of", ""),
}
_SIZES = {"min_length": ("min", operator.ge, "least"), "max_length": ("max", operator.le, "most")}
_UNITS: dict[Any, str] = {"string": "Length", "array": "Items", "object": "Properties"}


def description_among(markers: Iterable[Any]) -> str | None:
    """The last plain string or `Doc`, which is the outermost where aliases are nested."""
    texts = [m if isinstance(m, str) else getattr(m, "documentation", None) for m in markers]
    return next((text for text in reversed(texts) if isinstance(text, str)), None)


def description_in(annotation: Any) -> str | None:
    """What an annotation says of its value, also from under `| None`, a qualifier or an alias."""
    members = get_args(base) if is_union(base := unwrap(annotation).type) else ()
    is_choice = sum(member is not NoneType for member in members) > 1  # Each describes only itself.
    return description_among(unwrap(annotation).markers if is_choice else outer_markers(annotation))


def without_pydantic(markers: Iterable[Any]) -> Iterator[Any]:
    """Restate each pydantic `Field` that only describes and bounds a value, as neutral markers."""
    for marker in markers:
        is_neutral = is_pydantic_field(marker) and all(map(is_constraint, marker.metadata))
        if is_neutral and not renames_or_hides(marker):
            yield from (*marker.metadata, marker.description)
        else:
            yield marker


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


def constraints_among(markers: Iterable[Any]) -> Iterator[Any]:
    for marker in filter(is_constraint, markers):
        yield from constraints_among(marker) if is_grouped(marker) else (marker,)


def constrained(form: Form, marker: Any, *, loading: bool, checked: bool) -> Form:
    """Apply one of annotated_types' markers: as a keyword if there is one, or else in Python."""
    if not (rule := _rule(form, marker)):
        return form
    keywords, test, demand = rule
    schema = merge(keywords, form.schema)
    if not keywords and demand:
        notes = (schema.get("description"), f"Must {demand}.")
        schema["description"] = " ".join(filter(None, notes))
    if not loading or (keywords and checked):
        return replace(form, schema=schema)

    def load(data: Any) -> Any:
        value = form.convert(data) if form.convert else data
        if value is not None and not test(value):
            raise refusal(f"must {demand}" if demand else "fails a test on its value")
        return value

    return replace(form, schema=schema, convert=refusing(load), native=False)


Rule = tuple[Schema, Callable[[Any], Any], str]
"""A marker's keywords for one form, its test of a value, and what it demands in words."""


def _rule(form: Form, marker: Any) -> Rule | None:
    if name := next((name for name in _BOUNDS if hasattr(marker, name)), None):
        return _bound_rule(form, name, getattr(marker, name))
    if name := next((name for name in _SIZES if hasattr(marker, name)), None):
        return _size_rule(form, name, getattr(marker, name))
    if hasattr(marker, "tz"):
        if marker.tz is not None and marker.tz is not ...:
            raise SchemaError("JSON has offsets but no zones; use Timezone(...) or Timezone(None)")
        is_aware = marker.tz is ...
        demand = "have a UTC offset" if is_aware else "have no UTC offset"
        return {hints.OFFSET: is_aware}, lambda at: (at.utcoffset() is not None) is is_aware, demand
    if hasattr(marker, "func"):  # Predicate has the test, and Not is one.
        return {}, marker if callable(marker) else marker.func, ""
    return None


def _bound_rule(form: Form, name: str, bound: Any) -> Rule:
    keyword, holds, amount, moment = _BOUNDS[name]
    is_number = issubclass(form.cls, int | float | Decimal) and isinstance(
        bound, int | float | Decimal
    )
    is_clock, is_naive = isinstance(bound, datetime | time), getattr(bound, "tzinfo", None) is None
    demand = f"be {moment if hasattr(bound, 'isoformat') else amount} {json_form(bound)}"

    def test(value: Any) -> Any:
        if is_clock and isinstance(value, datetime | time) and (value.tzinfo is None) != is_naive:
            # Python will not compare these. pydantic compares what the clocks show.
            return holds(value.replace(tzinfo=None), bound.replace(tzinfo=None))
        return holds(value, bound)

    return {keyword: bound} if is_number else {}, test, demand


def _size_rule(form: Form, name: str, size: int) -> Rule:
    side, holds, extreme = _SIZES[name]
    unit = None if "contentEncoding" in form.schema else _UNITS.get(form.schema.get("type"))
    demand = f"have a length of at {extreme} {size}"
    return {side + unit: size} if unit else {}, lambda value: holds(len(value), size), demand
