"""MarshmallowSchema, which joins the other modules to the shared path."""

from typing import Any, Literal, TypeVar

from marshmallow import RAISE, ValidationError, fields

from standard_tool import Bridge, Failure, StandardToolValidationError, Success
from standard_tool_bridges.marshmallow._annotations import field_for, is_marshmallows
from standard_tool_bridges.marshmallow._build import REFUSALS, issues_of, refused
from standard_tool_bridges.marshmallow._check import Check
from standard_tool_bridges.marshmallow._copies import PrivateCopy
from standard_tool_bridges.marshmallow._describe import describe
from standard_tool_bridges.marshmallow._dump import make_exact
from standard_tool_bridges.marshmallow._unions import Union
from standard_tool_bridges.marshmallow._values import root_converter

_T = TypeVar("_T")


class MarshmallowSchema(Bridge[_T]):
    """A marshmallow Schema class or instance, a Field, or a type that is built on them."""

    vendor = "marshmallow"

    def __init__(
        self,
        native: Any,
        *,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        copy = PrivateCopy(field_for(native))
        self._field = field = copy.root
        make_exact(copy.schemas)
        for part in reversed(copy.fields):
            if isinstance(part, Union):
                part.prepare(lambda member, mode: Check(describe(member, mode), unknown=unknown))
            elif isinstance(part, fields.Nested) and unknown == "forbid" and not precheck:
                part.unknown = RAISE
        self._load = field.schema.load if _only_nests(field) else field.deserialize
        self._convert = root_converter(field)
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: object) -> bool:
        return is_marshmallows(obj)

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        return describe(self._field, mode)

    def build(self, data: Any) -> Success[_T] | Failure:
        try:
            return Success(self._load(data))
        except ValidationError as error:
            return Failure(tuple(issues_of(error.messages, self._field)))

    def serialize(self, value: Any) -> Any:
        try:
            return self._convert(value, value)
        except REFUSALS as error:
            raise StandardToolValidationError("output", refused(error).issues) from None


def _only_nests(field: Any) -> bool:
    """Whether loading can skip the field and go straight to its schema, which is quicker."""
    options = ("allow_none", "validators", "unknown", "pre_load", "post_load")
    return type(field) is fields.Nested and not any(getattr(field, name, None) for name in options)
