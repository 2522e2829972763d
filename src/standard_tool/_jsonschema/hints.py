"""Private keywords that configure the shared check. They are never advertised."""

from standard_tool._jsonschema._walk import Schema, transform

# Written by bridges.
ATTRIBUTE = "x-attribute"  # The Python name of a property, which a returned mapping may use.
LOOSE_FORMAT = "x-loose-format"  # The library validates the format; we check only its outline.
OFFSET = "x-offset"  # A time must have (True) or must not have (False) a UTC offset.
UNORDERED = "x-unordered"  # An array is a set, so it is sorted on the way out.

# Written by the canonical form.
# A library parses this string, so it may be normalized, or equal another. The value is True, or the
# name of a format that is not advertised.
PARSED = "x-parsed"
STRIP = "x-strip"  # Unknown keys are accepted, and dropped before the library sees them.

# Written when an external schema is adopted.
ECMA = "x-ecma"  # The patterns here are ECMA-262's, and not Python's.

HIDDEN = frozenset({ATTRIBUTE, ECMA, LOOSE_FORMAT, UNORDERED, PARSED, STRIP})


def without_hints(schema: Schema) -> Schema:
    return transform(schema, lambda node: {k: v for k, v in node.items() if k not in HIDDEN})
