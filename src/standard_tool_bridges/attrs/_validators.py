"""attrs' built-in validators, as schema keywords.

They keep their parameters on private classes. A validator that has no keyword, such as a bound on
a date, leaves the shape as it is: attrs still runs it.
"""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from decimal import Decimal
from typing import Any

import attrs
from attrs import validators

from standard_tool_bridges.attrs._annotations import Unsupported
from standard_tool_bridges.attrs._containers import Array, Map, Row
from standard_tool_bridges.attrs._fields import BLANK_ATTRIBUTE
from standard_tool_bridges.attrs._patterns import searchable
from standard_tool_bridges.attrs._scalars import choice_shape, is_json_scalar
from standard_tool_bridges.attrs._shapes import Anything, Choice, Hooked, Schema, Shape, wire_value
from standard_tool_bridges.attrs._unions import members_of, union_of

_Read = Callable[[Any], Shape]

_IN: Any = validators.in_(())
_KINDS: dict[type, str] = {
    type(validators.and_()): "and_",
    type(validators.or_(_IN, _IN)): "or_",
    type(validators.not_(_IN)): "not_",
    type(validators.optional(_IN)): "optional",
    type(validators.instance_of(int)): "instance_of",
    type(_IN): "in_",
    type(validators.ge(0)): "bound",
    type(validators.min_len(0)): "min_len",
    type(validators.max_len(0)): "max_len",
    type(validators.matches_re("")): "matches_re",
    type(validators.deep_iterable(_IN)): "deep_iterable",
    type(validators.deep_mapping(_IN, _IN)): "deep_mapping",
    type(validators.is_callable()): "is_callable",
}
_BOUNDS = {">=": "minimum", ">": "exclusiveMinimum", "<=": "maximum", "<": "exclusiveMaximum"}


def constrain(shape: Shape, validator: Any, read: _Read) -> Shape:
    """Narrow a shape to what a field's validator lets through."""
    return _narrow(shape, validator, read) or shape


def _narrow(shape: Shape, validator: Any, read: _Read) -> Shape | None:
    """None if the validator refuses every value of this shape."""
    kind = _KINDS.get(type(validator))
    if kind is None:
        return shape
    if kind == "and_":
        for part in validator._validators:
            if (narrowed := _narrow(shape, part, read)) is None:
                return None
            shape = narrowed
        return shape
    if len(members := members_of(shape)) > 1:
        return _either([_narrow(member, validator, read) for member in members])
    if kind == "or_":
        options = [_narrow(shape, part, read) for part in validator.validators]
        return shape if shape in options else _either(options)
    if kind == "optional":
        return _optional(shape, validator.validator, read)
    if isinstance(shape, Choice):
        return _filtered(shape, validator)
    if isinstance(shape, Anything):
        implied = _implied_shape(kind, validator, read)
        return _narrow(implied, validator, read) if implied else shape
    if shape.cls is object or isinstance(shape, Hooked):
        return shape  # The wire form is not the value that the validator sees.
    if kind == "instance_of":
        related = (
            issubclass(shape.cls, c) or issubclass(c, shape.cls) for c in _classes(validator)
        )
        return shape if any(related) else None
    if kind == "not_":
        return _negated(shape, validator)
    if kind == "deep_iterable":
        items = _deep(shape, read, validator.member_validator)
        return _narrow(items, validator.iterable_validator, read)
    if kind == "deep_mapping":
        entries = _deep(shape, read, validator.key_validator, validator.value_validator)
        return _narrow(entries, validator.mapping_validator, read)
    return _with(shape, _keywords(shape, kind, validator))


def _either(shapes: list[Shape | None]) -> Shape | None:
    return union_of(shape for shape in shapes if shape) if any(shapes) else None


def _optional(shape: Shape, validator: Any, read: _Read) -> Shape | None:
    narrowed = _narrow(shape, validator, read)
    if narrowed is not shape and shape.fit(None):
        return _either([narrowed, read(None)])
    return narrowed


def _filtered(shape: Choice, validator: Any) -> Shape | None:
    """There are few values, so the validator is simply tried on each."""
    if not _is_built_in(validator):
        return shape
    values = tuple(value for value in shape.values if _passes(validator, value))
    if len(values) == len(shape.values):
        return shape
    return replace(shape, values=values) if values else None


def _is_built_in(validator: Any) -> bool:
    if isinstance(validator, tuple | list):
        return all(map(_is_built_in, validator))
    if type(validator) not in _KINDS:
        return validator is None
    parts = (a.name for a in attrs.fields(type(validator)) if "validator" in a.name)
    return all(_is_built_in(getattr(validator, name)) for name in parts)


def _passes(validator: Any, value: Any) -> bool:
    try:
        validator(None, BLANK_ATTRIBUTE, value)
    except (ValueError, TypeError):
        return False
    return True


def _classes(validator: Any) -> list[type]:
    """`instance_of` takes whatever `isinstance` does."""
    found, pending = [], [validator.type]
    while pending:
        entry = pending.pop(0)
        if isinstance(entry, type):
            found.append(entry)
        else:
            pending += entry if isinstance(entry, tuple) else getattr(entry, "__args__", [object])
    return found


def _implied_shape(kind: str, validator: Any, read: _Read) -> Shape | None:
    """The type that a validator gives to a field without one, as in the `attr.ib` API."""
    types: list[Any] = []
    if kind == "instance_of" and object not in _classes(validator):
        types = _classes(validator)
    elif kind == "in_":
        options = validator.options
        if isinstance(options, range | type):
            types = [int if isinstance(options, range) else options]
        elif _is_listed(options) and options and all(map(is_json_scalar, options)):
            return choice_shape(tuple(options), object, {})
    elif kind == "bound" and isinstance(validator.bound, int | float):
        types = [int, float]
    elif kind == "matches_re":
        types = [str]
    elif kind in ("min_len", "max_len"):
        types = [str, list, dict]
    elif kind in ("deep_iterable", "deep_mapping"):
        outer = getattr(validator, f"{kind.removeprefix('deep_')}_validator")
        shape = constrain(read(Any), outer, read)
        if not isinstance(shape, Anything):
            return shape
        types = [list if kind == "deep_iterable" else dict]
    elif kind == "is_callable":
        raise Unsupported("no JSON value is callable; leave the field out with init=False")
    return union_of(map(read, types)) if types else None


def _negated(shape: Shape, validator: Any) -> Shape | None:
    inner, kind = validator.validator, _KINDS.get(type(validator.validator), "")
    if kind == "instance_of" and issubclass(TypeError, validator.exc_types):
        return None if issubclass(shape.cls, inner.type) else shape
    if shape.cls is Decimal or not issubclass(ValueError, validator.exc_types):
        return shape
    keywords = _keywords(shape, kind, inner)
    return _with(shape, {"not": keywords}) if keywords else shape


def _deep(shape: Shape, read: _Read, items: Any, values: Any = None) -> Shape:
    """`items` validates what iterating gives, which for a map is its keys."""
    if isinstance(shape, Array):
        return replace(shape, item=constrain(shape.item, items, read))
    if isinstance(shape, Row):
        return replace(shape, items=tuple(constrain(i, items, read) for i in shape.items))
    if isinstance(shape, Map):
        key = constrain(shape.key, items, read)
        return replace(shape, key=key, value=constrain(shape.value, values, read))
    return shape


def _keywords(shape: Shape, kind: str, validator: Any) -> Schema:
    """Keywords that mean exactly what the validator does, or none."""
    is_text = issubclass(shape.cls, str)
    is_number = issubclass(shape.cls, int | float | Decimal) and shape.cls is not bool
    if kind == "bound" and is_number:
        bound = validator.bound
        if isinstance(bound, int | float | Decimal) and math.isfinite(bound):
            return {_BOUNDS[validator.compare_op]: bound}
    if kind in ("min_len", "max_len"):
        units = {Array: "Items", Row: "Items", Map: "Properties"}
        if unit := "Length" if is_text else units.get(type(shape)):
            return {kind[:3] + unit: getattr(validator, f"{kind}gth")}
    if kind == "matches_re" and is_text:
        pattern: re.Pattern[str] = validator.pattern
        return {"pattern": searchable(pattern, validator.match_func.__name__)}
    if kind == "in_" and shape.cls in (str, int, float, bool):
        return _membership(shape.cls, validator)
    return {}


def _membership(cls: type, validator: Any) -> Schema:
    options = validator.options
    if isinstance(options, range) and options and options.step == 1 and cls is int:
        return {"minimum": options[0], "maximum": options[-1]}
    if isinstance(options, type) and isinstance(options, Collection):  # An enum.
        options = [member.value for member in options if _passes(validator, member.value)]
    if not _is_listed(options):
        return {}
    classes = str if cls is str else int | float
    candidates = (wire_value(option) for option in options if isinstance(option, classes))
    values = [cls(o) for o in candidates if (cls is str or math.isfinite(o)) and cls(o) == o]
    return {"enum": list(dict.fromkeys(values))} if values else {}


def _is_listed(options: Any) -> bool:
    """In a string, `in` finds substrings. A long range would swamp the schema."""
    if isinstance(options, range):
        return len(options[:101]) <= 100
    return isinstance(options, Collection) and not isinstance(options, str | bytes)


def _with(shape: Shape, added: Schema) -> Shape:
    """Both a keyword that the shape has and the added one must hold."""
    keywords = dict(shape.keywords)
    for name, value in added.items():
        if name not in keywords:
            keywords[name] = value
        elif name.lower().removeprefix("exclusive").startswith("min"):
            keywords[name] = max(keywords[name], value)
        elif name.lower().removeprefix("exclusive").startswith("max"):
            keywords[name] = min(keywords[name], value)
        else:
            keywords["allOf"] = [*keywords.get("allOf", ()), {name: value}]
    return replace(shape, keywords=keywords) if added else shape
