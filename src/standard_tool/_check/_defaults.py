"""Fills in a schema's defaults, so that a guard sees what a handler will get."""

from functools import cache
from typing import Any

from standard_tool._check._check import Check
from standard_tool._check._parts import ANYTHING, Part, all_of, keys_in, member_chooser


def with_defaults(check: Check, data: Any) -> Any:
    """Add the default of each absent key to `data`, at any depth, and return it."""
    if '"default"' not in check.advertised:
        return data
    chooser_of = cache(lambda node, keyword: member_chooser(node.unions[keyword]))

    def fill(node: Part, value: Any) -> None:
        def pick(part: Part, keyword: str) -> Part | None:
            index = chooser_of(part, keyword)(value)
            return None if index is None else part.unions[keyword][index]

        if node is ANYTHING:
            return
        here = all_of(node.applying(value, pick))
        for key in keys_in(value):
            if isinstance(value[key], dict | list):
                fill(here.inside(key), value[key])
        for part in here.whole if isinstance(value, dict) else ():
            for key, inner in part.own_properties.items():
                for default in inner.values_of("default"):
                    value.setdefault(key, default)

    fill(check.root, data)
    return data
