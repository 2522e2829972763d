"""Which branch of a union a value was meant for."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from standard_tool._check._parts import Part, keys_in, plainly
from standard_tool._jsonschema import Place, formats, json_type

# How far into a value to look for what sets apart members that all accept it.
_LEVELS_COMPARED = 3
_ITEMS_COMPARED = 16
# Formats that are checked, and that ordinary text does not have by chance.
_TELLING_FORMATS = {*formats.PARSERS, "date", "email", "idn-email", "ipv4", "iri", "uri"} - {"path"}


def member_chooser(members: Sequence[Part]) -> Callable[[Any], int | None]:
    """Compile the choice of a union's member: by tag, else the most specific fit, else the first.

    The function takes plain JSON data and gives an index, or None if no member takes its type.
    Where the type or a tag leaves one member, the data is not tested against it.
    """
    index = {member: i for i, member in reversed(list(enumerate(members)))}
    by_type: dict[str, Callable[[Any], Part | None]] = {}

    def choose(data: Any) -> int | None:
        if (kind := json_type(data)) not in by_type:
            by_type[kind] = _chooser([m for m in members if kind in m.types], kind, _most_specific)
        chosen = by_type[kind](data)
        return None if chosen is None else index[chosen]

    return choose


def first_fit_chooser(branches: list[Part], kind: str) -> Callable[[Any], Part | None]:
    """Choose among branches of the JSON type `kind`: by tag, else the likeliest that fits."""
    return _chooser(branches, kind, _first_fit)


def _chooser(
    members: list[Part], kind: str, by_fit: Callable[[list[Part], Any], Part | None]
) -> Callable[[Any], Part | None]:
    if len(members) < 2:
        return lambda data: members[0] if members else None
    if kind not in ("object", "array") or (tag := tag_of(members)) is None:
        return partial(by_fit, members)
    by_tag = {repr(value): m for m in members for value in m.slots[tag].members or ()}
    return lambda data: (has(data, tag) and by_tag.get(repr(data[tag]))) or by_fit(members, data)


def _first_fit(branches: list[Part], data: Any) -> Part | None:
    likely = ranked(branches, data)
    return next((branch for branch in likely if branch.accepts(data)), next(iter(likely), None))


def _most_specific(members: list[Part], data: Any) -> Part:
    fitting = [member for member in members if member.accepts(data)]
    if len(fitting) > 1:
        return max(fitting, key=lambda member: _specificity(member, data, _LEVELS_COMPARED))
    return (fitting or ranked(members, data))[0]


def _specificity(node: Part, data: Any, levels: int) -> tuple[int, int]:
    """How closely a schema that accepts `data` describes it: at its top, and then inside."""
    parts = [part for part in node.alternatives if part in node.whole or part.accepts(data)]
    said = {keyword for part in parts for keyword in part.schema}
    top = bool(said & {"type", "enum", "const"}) + 3 * bool(said & {"enum", "const"})
    named = {part.schema.get("format") for part in parts}
    if isinstance(data, str):
        # Many a plain word is valid base64, so that pattern tells nothing.
        top += bool(named & _TELLING_FORMATS) + (
            "pattern" in said and "contentEncoding" not in said
        )
    elif isinstance(data, dict):
        top += sum(any(key in part.own_properties for part in parts) for key in data)
    elif type(data) in (int, float) and top:
        wants_integer = any("number" not in part.types for part in parts)
        top += 2 * (wants_integer == (type(data) is int)) + ("decimal" not in named)
    keys = islice(keys_in(data), _ITEMS_COMPARED if levels else 0)
    within = [(inner, data[key]) for key in keys for part in parts for inner in part.inside(key)]
    return top, sum(sum(_specificity(inner, item, levels - 1)) for inner, item in within)


def tag_of(branches: Sequence[Place]) -> str | int | None:
    """The key whose allowed values tell the branches apart, if there is one."""
    if len(branches) < 2:
        return None
    all_slots = [branch.slots for branch in branches]
    for key in all_slots[0]:
        choices = [own[key].members if key in own else None for own in all_slots]
        values = [repr(value) for members in choices for value in members or ()]
        if all(choices) and len(set(values)) == len(values):
            return key
    return None


def has(data: Any, key: str | int) -> bool:
    return key in data if isinstance(data, dict) else isinstance(key, int) and key < len(data)


def ranked(branches: list[Part], data: Any) -> list[Part]:
    """The branches that take the type of `data`, the likeliest first."""
    kind = json_type(data)
    fitting = [branch for branch in branches if kind in branch.types]
    if len(fitting) > 1:
        fitting.sort(key=lambda branch: _distance(branch, data))
    return fitting


def _distance(branch: Part, data: Any) -> tuple[int, ...]:
    if json_type(data) not in ("object", "array"):
        return (isinstance(data, float) and "number" not in branch.types,)
    own = branch.slots
    present = {key: node for key, node in own.items() if has(data, key)}
    tags = [
        any(alike(member, data[key]) for member in members)
        for key, node in present.items()
        if len(members := node.members or ()) == 1
    ]
    missing = sum(not has(data, key) for key in branch.required) if isinstance(data, dict) else 0
    wrong_types = sum(json_type(data[key]) not in node.types for key, node in present.items())
    return tags.count(False), not any(tags), missing - len(present), wrong_types


def alike(member: Any, value: Any) -> bool:
    """Equal, case and outer spaces aside."""
    if isinstance(member, str) and isinstance(value, str):
        return plainly(member) == plainly(value)
    return bool(member == value)
