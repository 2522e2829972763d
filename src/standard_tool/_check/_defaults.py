"""Fills in a schema's defaults, so that a guard sees what a handler will get."""

from functools import cache
from typing import Any

from standard_tool._check._check import Check
from standard_tool._check._parts import Part, inside, keys_in, member_chooser, parts_of


def with_defaults(check: Check, data: Any) -> Any:
    """Add the default of each absent key to `data`, at any depth, and return it."""
    if '"default"' not in check.advertised:
        return data
    chooser_of = cache(lambda node, keyword: member_chooser(node.unions[keyword]))

    def fill(nodes: list[Part], value: Any) -> None:
        def pick(node: Part, keyword: str) -> Part | None:
            index = chooser_of(node, keyword)(value)
            return None if index is None else node.unions[keyword][index]

        parts = parts_of(nodes, value, pick)
        for key in keys_in(value):
            if isinstance(value[key], dict | list) and (within := inside(parts, key)):
                fill(within, value[key])
        for part in parts if isinstance(value, dict) else ():
            for key, node in part.own_properties.items():
                for each in node.whole:
                    if "default" in each.schema:
                        value.setdefault(key, each.schema["default"])

    fill([check.root], data)
    return data
