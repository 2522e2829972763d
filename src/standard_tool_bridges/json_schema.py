"""A plain JSON Schema as a Standard Schema. The handler gets the JSON data."""

from collections.abc import Mapping
from typing import Any, Literal

from standard_tool import Bridge, SchemaError, Success

__all__ = ["JsonSchema"]


class JsonSchema(Bridge[Any]):
    """The schema means what it says: objects stay open, and defaults are not filled in.

    The JSON Schema check is the only validation, so `precheck=False` changes nothing.
    """

    vendor = "json-schema"
    verbatim = True

    def __init__(
        self,
        schema: Mapping[str, Any] | bool,
        *,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        if isinstance(schema, bool):
            schema = {} if schema else {"not": {}}
        if not isinstance(schema, Mapping):
            raise SchemaError(f"a JSON Schema is a mapping, not a {type(schema).__name__}")
        super().__init__(schema, unknown=unknown)

    def describe(self, mode: Literal["input", "output"], /) -> dict[str, Any]:
        # The output side is asked for later, when the caller's mapping may have changed.
        return dict(self.native) if mode == "input" else self.to_json_schema()

    def build(self, data: Any, /) -> Success[Any]:
        return Success(data)

    def serialize(self, value: Any, /) -> Any:
        return value
