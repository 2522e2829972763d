"""Merges two schemas that apply to the same value into one with the same meaning."""

from typing import Any

from standard_tool._jsonschema._walk import ANNOTATIONS, Schema, as_dict, identity, type_list

UNEVALUATED = frozenset({"unevaluatedProperties", "unevaluatedItems"})
_KEYS = frozenset({"properties", "patternProperties", "additionalProperties"})
# Keywords that are read together, and so cannot be taken from different schemas.
_GROUPS = (
    _KEYS,
    {"prefixItems", "items"},
    {"contains", "minContains", "maxContains"},
    {"if", "then", "else"},
)
_SIZES = ("Length", "Items", "Properties")
_LOWER_BOUNDS = {"minimum", "exclusiveMinimum", *(f"min{size}" for size in _SIZES)}
_UPPER_BOUNDS = {"maximum", "exclusiveMaximum", *(f"max{size}" for size in _SIZES)}


def merge(inner: Schema | bool, outer: Schema) -> Schema:
    """Fold `inner`, the target of a `$ref` or a member of an `allOf`, into the schema around it.

    The annotations of `outer` win. What cannot be merged, such as a second pattern, goes under
    `allOf`.
    """
    inner = dict(as_dict(inner))
    if inner.keys() & UNEVALUATED and outer.keys() - ANNOTATIONS - {"$defs", "required"}:
        # It must go on seeing only the keys and items that its own schema evaluates.
        return {**outer, "allOf": [*outer.get("allOf", ()), inner]}
    joined: Schema = {}
    apart: Schema = {}
    for group in _GROUPS:
        used = group & (inner.keys() | outer.keys())
        if group.isdisjoint(inner) or group.isdisjoint(outer) or used == {"items"}:
            continue
        if group is not _KEYS or "patternProperties" in used:
            apart |= {keyword: inner.pop(keyword) for keyword in sorted(group & inner.keys())}
        elif used == {"properties"}:  # As below, without visiting each key in a long `allOf`.
            ours, theirs = outer["properties"], inner["properties"]
            shared = {name: both(ours[name], theirs[name]) for name in theirs if name in ours}
            joined["properties"] = ours | theirs | shared
        elif "properties" in used:
            names = [*outer.get("properties", ()), *inner.get("properties", ())]
            joined["properties"] = {n: both(_at(outer, n), _at(inner, n)) for n in names}
    for keyword in [k for k in inner if k in outer and k not in ANNOTATIONS and k not in joined]:
        if (value := _join(keyword, outer[keyword], inner[keyword])) is None:
            apart[keyword] = inner[keyword]
        else:
            joined[keyword] = value
    merged = {**inner, **outer, **joined}
    if apart:
        merged["allOf"] = [*merged.get("allOf", ()), apart]
    return merged


def both(first: Schema | bool, second: Schema | bool) -> Schema | bool:
    """Return a schema that demands both, without looking into either."""
    if first is False or second is False:
        return False
    if first in (True, {}):
        return second
    return first if second in (True, {}) or _same(first, second) else {"allOf": [first, second]}


def distinct(values: list[Any]) -> list[Any]:
    """Each value once. Unlike `==`, this keeps true apart from 1."""
    return list({identity(value): value for value in values}.values()) if values[1:] else values


def either(schemas: list[Any]) -> Any:
    """Return a schema that takes what any of these does, without looking into them."""
    options = distinct(schemas)
    return options[0] if len(options) == 1 else {"anyOf": options}


def common_members(first: list[Any], second: list[Any]) -> list[Any]:
    allowed = set(map(identity, second))
    return [member for member in first if identity(member) in allowed]


def _at(schema: Schema, name: str) -> Any:
    return schema.get("properties", {}).get(name, schema.get("additionalProperties", True))


def _join(keyword: str, first: Any, second: Any) -> Any:
    """The one value of `keyword` that demands both of these, or None if there is none."""
    if _same(first, second):
        return first
    if keyword in ("additionalProperties", "items", "propertyNames"):
        return both(first, second)
    if keyword == "required":
        return list(dict.fromkeys([*first, *second]))
    if keyword == "allOf":
        return [*first, *(each for each in second if not any(_same(each, f) for f in first))]
    if keyword == "enum":
        return common_members(first, second)
    if keyword == "type":
        return _common_type(type_list({"type": first}), type_list({"type": second}))
    if keyword in _LOWER_BOUNDS:
        return max(first, second)
    return min(first, second) if keyword in _UPPER_BOUNDS else None


def _common_type(first: list[str], second: list[str]) -> str | list[str] | None:
    def within(name: str, names: list[str]) -> bool:
        return name in names or (name == "integer" and "number" in names)

    common = [n for n in dict.fromkeys(first + second) if within(n, first) and within(n, second)]
    return common[0] if len(common) == 1 else common or None


def _same(first: Any, second: Any) -> bool:
    return first is second or (first == second and identity(first) == identity(second))
