"""Private keywords that configure the shared check and the forms. They are never advertised."""

from collections.abc import Iterable
from enum import Enum
from typing import Any

from standard_tool._jsonschema._walk import Schema, transform

# Written by bridges.
ATTRIBUTE = "x-attribute"  # The Python name of a property, which a returned mapping may use.
EXACT = "x-exact"  # A number that a float would alter is refused.
LOOSE_FORMAT = "x-loose-format"  # The library validates the format; we check only its outline.
NAMES = "x-enum-names"  # What a person calls the members of an enum, by `str` of each value.
OFFSET = "x-offset"  # A time must have (True) or must not have (False) a UTC offset.
RESERVED = "x-reserved"  # Keys that an open object refuses, as they would fill a field.
RULES = "x-rule-notes"  # Sentences on what no keyword can state. They end the description.
UNORDERED = "x-unordered"  # An array is a set, so it is sorted on the way out.

# Written by the canonical form.
# A library parses this string, so it may be normalized, or equal another. The value is True, or the
# name of a format that is not advertised.
PARSED = "x-parsed"
STRIP = "x-strip"  # Unknown keys are accepted, and dropped before the library sees them.

# Written for an output schema.
WITHHELD = "x-withheld"  # These keys are `writeOnly`, so they are dropped from a result.

# Written when an external schema is adopted.
ECMA = "x-ecma"  # The patterns here are ECMA-262's, and not Python's.

HIDDEN = frozenset(
    {
        ATTRIBUTE,
        ECMA,
        EXACT,
        LOOSE_FORMAT,
        NAMES,
        RESERVED,
        RULES,
        UNORDERED,
        PARSED,
        STRIP,
        WITHHELD,
    }
)


def enum_names(values: Iterable[Any]) -> Schema:
    """Name the enum members whose values are numbers, which tell a person nothing.

    Args:
        values: The members of an enum, or the values of a Literal.

    Returns:
        The keyword to put beside `enum`, or no keyword if there is nothing to name.
    """
    members = (value for value in values if isinstance(value, Enum))
    names = {str(m.value): m.name for m in members if isinstance(m.value, int | float)}
    return {NAMES: names} if names else {}


def with_rules(node: Schema) -> Schema:
    """Add the rules to the description. That comes last, as a field's replaces its type's."""
    if RULES not in node:
        return node
    return node | {"description": " ".join([node.get("description", ""), *node[RULES]]).lstrip()}


def without_hints(schema: Schema) -> Schema:
    return transform(
        schema, lambda node: {k: v for k, v in with_rules(node).items() if k not in HIDDEN}
    )
