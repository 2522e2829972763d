"""Which branch of a union a value was meant for, judged by its top level alone."""

from typing import Any

from standard_tool._check._parts import Part
from standard_tool._jsonschema import json_type


def slots(branch: Part) -> dict[str | int, Part]:
    """What a branch says of each key, or of each place in a tuple."""
    found: dict[str | int, Part] = {}
    for part in branch.whole:
        found.update(part.properties.items())
        for i in range(len(part.schema.get("prefixItems", ()))):
            found[i] = part.at("prefixItems", i)
    return found


def members_of(node: Part) -> list[Any] | None:
    return next((part.members for part in node.whole if part.members is not None), None)


def tag_of(branches: list[Part]) -> str | int | None:
    """The key whose allowed values tell the branches apart, if there is one."""
    if len(branches) < 2:
        return None
    all_slots = [slots(branch) for branch in branches]
    for key in all_slots[0]:
        choices = [members_of(own[key]) if key in own else None for own in all_slots]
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
    own = slots(branch)
    present = {key: node for key, node in own.items() if has(data, key)}
    wrong_tags = sum(
        not any(alike(member, data[key]) for member in members)
        for key, node in present.items()
        if len(members := members_of(node) or ()) == 1
    )
    required = {key for part in branch.whole for key in part.schema.get("required", ())}
    missing = sum(not has(data, key) for key in required) if isinstance(data, dict) else 0
    wrong_types = sum(json_type(data[key]) not in node.types for key, node in present.items())
    return wrong_tags, missing - len(present), wrong_types


def alike(member: Any, value: Any) -> bool:
    """Equal, case and outer spaces aside."""
    if isinstance(member, str) and isinstance(value, str):
        return member.strip().casefold() == value.strip().casefold()
    return bool(member == value)
