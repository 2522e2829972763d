"""What the engine cannot do, or not in linear time, as keywords of our own that it calls."""

from decimal import Decimal
from typing import Any

from standard_tool._check._matching import compiled_pattern
from standard_tool._jsonschema import Schema, formats

NUMERAL_BOUNDS = "x-numeral-bounds"
SHARED_PATTERN = "x-shared-pattern"
UNIQUE_ITEMS = "x-unique-items"


class _NumeralBounds:
    """The bounds beside it hold for a number that is written as a string."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        self._schema = parent_schema

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and formats.broken_bounds(self._schema, instance):
            raise ValueError


class _SharedPattern:
    """A pattern that is too large to compile for each schema, or that may backtrack."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        pattern = compiled_pattern(*value)
        assert pattern is not None
        self._search = pattern.search
        self._longest = parent_schema.get("maxLength")

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str):
            is_too_long = self._longest is not None and len(instance) > self._longest
            if is_too_long or not self._search(instance):
                raise ValueError


class _UniqueItems:
    """The engine hashes a number as a float, so it compares large integers pair by pair."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        pass

    def validate(self, instance: Any) -> None:
        if isinstance(instance, list):
            identity = repr if set(map(type, instance)) <= {int, str} else _identity
            if len(set(map(identity, instance))) < len(instance):
                raise ValueError


def _identity(data: Any) -> str:
    """Text that is equal for equal JSON values. Unlike a number's, its hash cannot be foreseen."""
    if isinstance(data, dict):
        return f"{{{','.join(sorted(f'{key!r}:{_identity(item)}' for key, item in data.items()))}}}"
    if isinstance(data, list):
        return f"[{','.join(map(_identity, data))}]"
    if isinstance(data, float | Decimal):
        data = int(data) if float(data).is_integer() else float(data)
    return repr(data)


KEYWORDS = {
    NUMERAL_BOUNDS: _NumeralBounds,
    SHARED_PATTERN: _SharedPattern,
    UNIQUE_ITEMS: _UniqueItems,
}
