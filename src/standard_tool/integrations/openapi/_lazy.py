"""A tool's input schema, which costs nothing until the tool is shown to a model or called."""

from functools import cached_property
from typing import Any

from standard_tool._jsonschema import Schema, reachable
from standard_tool.integrations._slips import despite_slips
from standard_tool.integrations.openapi._schemas import used_by


class LazySchema:
    """A Standard Schema that gathers its definitions and compiles on first use."""

    def __init__(self, root: Schema, definitions: dict[str, Any], owner: str) -> None:
        """`definitions` are those of the whole document. A warning calls the schema `owner`."""
        self._root = root
        self._definitions = definitions
        self._owner = owner

    def validate(self, value: Any, /) -> Any:
        return self._compiled.validate(value)

    def to_json_schema(self, **options: Any) -> Schema:
        """Give a fresh copy of the schema. The options are those of `Bridge.to_json_schema`."""
        schema: Schema = self._compiled.to_json_schema(**options)
        return schema

    def outline(self) -> Schema:
        """The root and the definitions that it uses itself, for a search to read."""
        return self._with(used_by(self._root))

    @cached_property
    def _compiled(self) -> Any:
        names = reachable(used_by(self._root), lambda name: used_by(self._definitions[name]))
        return despite_slips(self._with(names), self._owner)

    def _with(self, names: list[str]) -> Schema:
        definitions = {name: self._definitions[name] for name in names}
        return self._root | {"$defs": definitions} if definitions else self._root

    def __repr__(self) -> str:
        return f"<{self._owner}>"
