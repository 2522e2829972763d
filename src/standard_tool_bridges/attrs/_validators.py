"""attrs' built-in validators, as keywords. One that has none is left for attrs to run."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import reduce
from itertools import chain, repeat
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from attrs.validators import in_
from msgspec import to_builtins

from standard_tool import SchemaError
from standard_tool.bridging import (
    Form,
    TypeReader,
    describe_rule,
    in_order,
    search_pattern,
    tighten,
    tighten_bound,
    tighten_length,
)
from standard_tool_bridges.attrs._internals import BLANK_ATTRIBUTE, rule_of
from standard_tool_bridges.attrs._types import members_of, underlying

_BOUNDS = {">=": "minimum", ">": "exclusiveMinimum", "<=": "maximum", "<": "exclusiveMaximum"}
_CONTAINERS = ("array", "object")
_MODULES = ("builtins", "collections", "collections.abc")


@dataclass(frozen=True, eq=False)
class Opaque(Form):
    """The form of what the user's own function converts. No validator sees it as it is sent."""


@dataclass(frozen=True, eq=False)
class Validated:
    """An `Annotated` marker that carries a validator to the items of a collection."""

    validator: Any


def constrain(reader: TypeReader, tp: Any, form: Form, validator: Any) -> Form:
    """Narrow the form of `tp` to what a validator lets through."""
    return _narrow(reader, tp, form, validator) or form


def _narrow(reader: TypeReader, tp: Any, form: Form, validator: Any) -> Form | None:
    """None if the validator refuses every value of this form."""

    def by(other: Any, form: Form | None = form, tp: Any = tp) -> Form | None:
        return form and _narrow(reader, tp, form, other)

    def either(*forms: Form | None) -> Form | None:
        return reader.union(filter(None, forms)) if any(forms) else None

    rule = rule_of(validator)
    is_anything = not form.schema and form.cls is object
    match rule:
        case _ if not rule or isinstance(form, Opaque):
            return form
        case "and_", parts:
            return reduce(lambda narrowed, part: by(part, narrowed), parts, by(None))
        case _ if form.members:
            return either(*(by(validator, member) for member in form.members))
        case "or_", parts:
            return form if form in (options := list(map(by, parts))) else either(*options)
        case "optional", inner:
            narrowed = by(inner)
            takes_null = narrowed is not form and (is_anything or form.cls is NoneType)
            return either(narrowed, reader.read(None)) if takes_null else narrowed
        case _ if "enum" in form.schema or form.cls is NoneType:
            # There are few values, so the validator is simply tried on each.
            sent, is_enum = form.schema.get("enum", [None]), issubclass(form.cls, Enum)
            kept = [v for v in sent if _may_pass(validator, form.cls(v) if is_enum else v)]
            return _with(form, {"enum": kept} if kept != sent else {}) if kept else None
        case _ if is_anything:
            types = _implied_types(rule)
            return either(*(by(validator, reader.read(t), t) for t in types)) if types else form
        case "instance_of", classes:
            related = (issubclass(form.cls, c) or issubclass(c, form.cls) for c in _flat(classes))
            return form if any(related) else None
        case "not_", inner, errors if (denied := rule_of(inner))[:1] == ("instance_of",):
            is_refused = issubclass(TypeError, errors) and issubclass(form.cls, denied[1])
            return None if is_refused else form
        case "not_", inner, errors if issubclass(ValueError, errors) and form.cls is not Decimal:
            return _with(form, {"not": _keywords(form, rule_of(inner)) or None})
        case "deep_iterable" | "deep_mapping", outer, *inner:
            return by(outer, _deep(reader, tp, form, inner))
        case "bound", operator, date() | time() | timedelta() | str() as bound:
            tighten_bound(schema := dict(form.schema), _BOUNDS[operator], bound)
            return replace(form, schema=schema)
        case "in_", options if "format" in form.schema and _is_listed(options):
            listed = ", ".join(str(to_builtins(o, enc_hook=str)) for o in in_order(options))
            describe_rule(schema := dict(form.schema), f"Must be one of {listed}.")
            return replace(form, schema=schema)
    return _with(form, _keywords(form, rule))


def _is_built_in(validator: Any) -> bool:
    """Whether it runs none of the user's code, which must not run at definition."""
    match rule_of(validator):
        case "and_" | "or_", parts:
            return all(map(_is_built_in, parts))
        case ("not_", inner, _) | ("optional", inner):
            return _is_built_in(inner)
        case kind, *_:
            return not kind.startswith("deep_")
    return False


def _may_pass(validator: Any, value: Any) -> bool:
    with suppress(ValueError, TypeError):
        if _is_built_in(validator):
            validator(None, BLANK_ATTRIBUTE, value)
        return True
    return False


def _flat(classes: Any) -> list[type]:
    """`instance_of` takes whatever `isinstance` does."""
    if isinstance(classes, type):
        return [classes]
    parts = classes if isinstance(classes, tuple) else get_args(classes) or [object]
    return [cls for part in parts for cls in _flat(part)]


def _implied_types(rule: tuple[Any, ...]) -> list[Any]:
    """The types that a validator gives to a field without one, as in the `attr.ib` API."""
    match rule:
        case "instance_of", classes if object not in _flat(classes):
            return _flat(classes)
        case "in_", range() | type() as options:
            return [int if isinstance(options, range) else options]
        case "in_", options if options and _is_listed(options):
            is_json = all(type(option) in (str, int, float, bool, NoneType) for option in options)
            return [Literal[tuple(options)]] if is_json else []
        case "bound", _, int() | float():
            return [int, float]
        case "matches_re", *_:
            return [str]
        case "minimum" | "maximum", _:
            return [str, list, dict]
        case "deep_iterable" | "deep_mapping" as kind, outer, *_:
            return _implied_types(rule_of(outer)) or [list if kind == "deep_iterable" else dict]
        case "and_", parts:
            return next(filter(None, (_implied_types(rule_of(part)) for part in parts)), [])
        case ("is_callable",):
            raise SchemaError("no JSON value is callable; leave the field out with init=False")
    return []


def _deep(reader: TypeReader, tp: Any, form: Form, validators: list[Any]) -> Form:
    """Read a collection again, with a validator on its items, or on its keys and its values."""
    for each in map(underlying, members_of(underlying(tp))):
        cls = get_origin(each) or each
        is_standard = cls.__module__ in _MODULES and form.schema.get("type") in _CONTAINERS
        if is_standard and (plain := reader.read(each)).cls is form.cls:
            is_map = issubclass(cls, Mapping)
            types = get_args(each) or ((Any, ...) if cls is tuple else (Any,) * (1 + is_map))
            rules = chain(validators, repeat(None if is_map else validators[0]))
            marked = (t if t is ... else Annotated[t, Validated(next(rules))] for t in types)
            deep = reader.read_standard(cls[tuple(marked)])
            added = {k: v for k, v in form.schema.items() if v != plain.schema.get(k)}
            return _with(deep if Any in types else replace(form, schema=deep.schema), added)
    return form


def _keywords(form: Form, rule: tuple[Any, ...]) -> dict[str, Any]:
    """Keywords that mean exactly what the validator does, or none."""
    is_text, kind = issubclass(form.cls, str), form.schema.get("type")
    is_number = issubclass(form.cls, int | float | Decimal) and form.cls is not bool
    match rule:
        case "bound", operator, int() | float() | Decimal() as bound if is_number:
            return {_BOUNDS[operator]: bound} if math.isfinite(bound) else {}
        case "minimum" | "maximum" as end, length if is_text or kind in _CONTAINERS:
            keywords = {"type": "string" if is_text else kind}
            tighten_length(keywords, **{end: length})
            return {keyword: size for keyword, size in keywords.items() if keyword != "type"}
        case "matches_re", pattern, method if is_text:
            return {"pattern": search_pattern(pattern, method.__name__)}
        case "in_", options if form.cls in (str, int, float, bool):
            return _membership(form.cls, options)
    return {}


def _membership(cls: type, options: Any) -> dict[str, Any]:
    if isinstance(options, range) and options and options.step == 1 and cls is int:
        return {"minimum": options[0], "maximum": options[-1]}
    if isinstance(options, type) and issubclass(options, Enum):
        # Only from Python 3.12 is a member's value `in` its enum.
        options = [m.value for m in options if _may_pass(in_(options), m.value)]  # type: ignore[arg-type]
    if not _is_listed(options):
        return {}
    classes = str if cls is str else int | float
    candidates: Any = (getattr(o, "value", o) for o in in_order(options) if isinstance(o, classes))
    values = [cls(o) for o in candidates if (cls is str or math.isfinite(o)) and cls(o) == o]
    return {"enum": list(dict.fromkeys(values))} if values else {}


def _is_listed(options: Any) -> bool:
    """In a string, `in` finds substrings. A long range would swamp the schema."""
    if isinstance(options, range):
        return len(options[:101]) <= 100
    return isinstance(options, Collection) and not isinstance(options, str | bytes)


def _with(form: Form, keywords: dict[str, Any]) -> Form:
    schema = dict(form.schema)
    for keyword, value in keywords.items():
        tighten(schema, keyword, value)
    return replace(form, schema=schema) if schema != form.schema else form
