"""What every provider's `definitions` has in common."""

import re
from collections.abc import Callable
from typing import Literal

from standard_tool._jsonschema import Schema
from standard_tool.errors import SchemaError
from standard_tool.providers._subset import Inexpressible
from standard_tool.tools import ToolDescription

Strict = bool | Literal["auto"]

STRICT_FORMATS = frozenset(
    {"date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid"}
)


def check_name(card: ToolDescription, provider: str, pattern: str) -> None:
    if not re.fullmatch(pattern, card.name):
        raise SchemaError(
            f"tool {card.name!r}: {provider} refuses this name; rename the tool to match {pattern}"
        )


def check_key(card: ToolDescription, key: str, provider: str, pattern: str) -> None:
    if not re.fullmatch(pattern, key):
        raise SchemaError(
            f"tool {card.name!r}: {provider} refuses the property key {key!r}; "
            f"rename the field, or give it an alias, to match {pattern}"
        )


def loose_schema(
    card: ToolDescription, provider: str, also_refused: tuple[str, ...] = ()
) -> Schema:
    """Give the input schema as it is, unless the provider would refuse its root."""
    schema = card.parameters()
    for keyword in ("allOf", "anyOf", "oneOf", *also_refused):
        if keyword in schema:
            raise SchemaError(
                f"tool {card.name!r}: {provider} refuses {keyword!r} at the root of the input; "
                "put the object under a named field"
            )
    return schema


def check_strict(strict: object) -> None:
    if not isinstance(strict, bool) and strict != "auto":
        raise ValueError(f"strict must be True, False or 'auto', not {strict!r}")


def strict_schema(
    card: ToolDescription, strict: Strict, rewrite: Callable[[ToolDescription], Schema]
) -> Schema | None:
    """Give the tool's strict schema, or None if it is to be sent as non-strict."""
    if not strict:
        return None
    try:
        return rewrite(card)
    except Inexpressible as error:
        if strict == "auto":
            return None
        raise SchemaError(
            f"tool {card.name!r} cannot be strict: {error}, "
            "or pass strict='auto' to send this tool as non-strict"
        ) from None
