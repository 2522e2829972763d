"""The bridge for marshmallow 3 and 4."""

from typing import Any, Literal, TypeVar, get_origin

from standard_tool.bridging import Form, TypeBridge, TypeReader

try:
    from marshmallow import RAISE
except ImportError as error:
    raise ImportError("marshmallow is missing: install standard-tool[marshmallow]") from error

from standard_tool_bridges.marshmallow._build import loader
from standard_tool_bridges.marshmallow._copies import PrivateCopy
from standard_tool_bridges.marshmallow._dataclasses import uses_dataclasses_json
from standard_tool_bridges.marshmallow._describe import describe
from standard_tool_bridges.marshmallow._dump import dumper
from standard_tool_bridges.marshmallow._markers import field_for, is_marshmallows, validated

__all__ = ["MarshmallowSchema"]

_T = TypeVar("_T")


class MarshmallowSchema(TypeBridge[_T]):
    """A Standard Schema whose values marshmallow loads and dumps.

    Args:
        native: A `Schema` class or instance, a field, a dict of fields, a class of
            marshmallow-dataclass or dataclasses-json, or a type that is built on them, such as
            `list[UserSchema]` or `Annotated[int, validate.Range(min=1)]`.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False leaves the verdict on input to marshmallow.

    Raises:
        SchemaError: A field cannot be set up, or has no JSON form.
    """

    vendor = "marshmallow"

    def __init__(
        self,
        native: Any,
        *,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        # If this were inherited, `inspect.signature` would show `Bridge.__new__` in its place.
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: object) -> bool:
        return is_marshmallows(obj)

    def read(self, annotation: Any, reader: TypeReader) -> Form | None:
        if isinstance(annotation, Form):  # From `_check`.
            return annotation
        field, cls = field_for(annotation, coerces=not reader.precheck)
        if field is None and uses_dataclasses_json(get_origin(annotation) or annotation):
            from standard_tool_bridges.marshmallow._dataclasses_json import form_of

            return form_of(annotation, reader)
        if field is None:
            return validated(annotation, reader)
        forbids = reader.unknown == "forbid" and not reader.precheck
        copy = PrivateCopy(field, RAISE if forbids else None)
        schema = describe(copy.root, reader.mode, is_root=annotation is self.native)
        convert = loader(copy.root) if reader.mode == "input" else dumper(copy, _check)
        return Form(schema, convert, cls)

    def serialize(self, value: Any) -> Any:
        # Raw fields and hooks may leave any object. The core dumps those after a bridge's own
        # `serialize`, but trusts the inherited one to leave none.
        return super().serialize(value)


def _check(schema: dict[str, Any]) -> Any:
    """Give a function that refuses the dumped data that does not fit `schema`."""
    return MarshmallowSchema(Form(schema)).dump
