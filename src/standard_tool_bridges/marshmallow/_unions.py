"""A field for `A | B` in an annotation, since marshmallow has none."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

from marshmallow import ValidationError

from standard_tool_bridges.marshmallow._build import REFUSALS, issues_of
from standard_tool_bridges.marshmallow._check import Check
from standard_tool_bridges.marshmallow._internals import Field
from standard_tool_bridges.marshmallow._values import converter


class Union(Field):
    """Picks a member by its JSON Schema. Trying each `load` would coerce, and run validators."""

    def __init__(self, members: list[Field], classes: list[Any]) -> None:
        super().__init__()
        self.members = members
        self.tag: str | None = None
        self._classes = classes

    def prepare(self, check_of: Callable[[Field, Literal["input", "output"]], Check]) -> None:
        self._inputs = [check_of(member, "input") for member in self.members]
        self._outputs = [check_of(member, "output") for member in self.members]
        self._converters = [converter(member) for member in self.members]
        self._tags: list[Any] = []
        properties = [check.to_json_schema().get("properties", {}) for check in self._inputs]
        for key in properties[0]:
            tags = [own.get(key, {}).get("const") for own in properties]
            if all(tag is not None and tags.count(tag) == 1 for tag in tags):
                self.tag, self._tags = key, tags
                break

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        for member, check in zip(self.members, self._inputs, strict=True):
            if check.validate(value).issues is None:
                try:
                    return member.deserialize(value)
                except ValidationError as error:
                    raise ValidationError(list(issues_of(error.messages, member))) from None
        raise ValidationError("Matches no member of the union.")

    def _serialize(self, value: Any, attr: Any, obj: Any, **kwargs: Any) -> Any:
        if value is None:
            return None
        if (known := self._member_for(value)) is not None:
            return self._converters[known](value, obj)
        if self.tag and isinstance(value, Mapping) and self.tag in value:
            return value  # A Constant field would overwrite this wrong tag.
        # A dump leaves out what its schema does not know, so the fullest valid one is the truest.
        attempts = []
        for convert, check in zip(self._converters, self._outputs, strict=True):
            with suppress(*REFUSALS):
                data = convert(value, obj)
                size = len(data) if isinstance(data, dict) and data is not value else 0
                attempts.append(((bool(check.output_issues(data)), -size), data))
        if not attempts:
            return self._converters[0](value, obj)
        return min(attempts, key=lambda attempt: attempt[0])[1]

    def _member_for(self, value: Any) -> int | None:
        if self._classes.count(type(value)) == 1 and not isinstance(value, Mapping):
            return self._classes.index(type(value))
        if self.tag is None:
            return None
        tag = value.get(self.tag) if isinstance(value, Mapping) else getattr(value, self.tag, None)
        return self._tags.index(tag) if tag in self._tags else None
