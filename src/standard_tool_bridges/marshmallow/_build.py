"""Load data with a marshmallow field, and turn its nested error messages into issues."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from marshmallow import ValidationError, fields

from standard_tool import Issue, StandardToolValidationError
from standard_tool_bridges.marshmallow._internals import (
    Field,
    addon_of,
    loads_its_own_way,
    wire_name,
)

# How marshmallow's own messages start when a value is not of a field's kind at all.
_MISMATCHES = (
    "Invalid ",
    "Missing data",
    "Must be equal",
    "Must be one of",
    "Not a valid",
    "Unknown",
)
_Path = tuple[str | int, ...]
_SCALARS = (
    fields.String, fields.Number, fields.Boolean, fields.Enum, fields.UUID, fields.DateTime,
    fields.Date, fields.Time, fields.TimeDelta,
)  # fmt: skip


def loader(field: Any) -> Callable[[Any], Any]:
    """Make the function that loads a value, or raises `StandardToolValidationError`."""
    options = ("allow_none", "validators", "unknown", "pre_load", "post_load")
    only_nests = type(field) is fields.Nested and not any(getattr(field, o, None) for o in options)
    own_load = field.schema.load if only_nests else field.deserialize  # The first is quicker.

    def load(data: Any) -> Any:
        try:
            return own_load(data)
        except ValidationError as error:
            raise StandardToolValidationError("input", issues_of(error.messages, field)) from None

    return load


def issues_of(messages: Any, field: Field | None, path: _Path = ()) -> Iterator[Issue]:
    """Read `messages` beside the field that gave them, as only it tells labels from keys."""
    if isinstance(messages, Issue):
        yield Issue(messages.message, path + messages.path)
    elif (
        field
        and addon_of(field) == "Union"
        and isinstance(messages, list)
        and isinstance(messages[0], Exception)
    ):
        yield from _nearest_member(messages, field, path)
    elif isinstance(messages, list | tuple) and messages:
        for message in messages:
            yield from issues_of(message, field, path)
    elif isinstance(messages, Mapping) and messages:
        for key, inner in messages.items():
            yield from _below(key, inner, field, path)
    else:
        yield Issue(str(messages or "Invalid value."), path)


def _nearest_member(errors: list[Exception], union: Any, path: _Path) -> list[Issue]:
    """Of the errors from each member of a union, give those of the one that the value is for."""
    found = [
        list(issues_of(error.messages, member, path))
        for error, (_, member) in zip(errors, union.union_fields, strict=True)
        if isinstance(error, ValidationError)
    ]
    nothing = [Issue("matches no member of the union", path)]
    return min(
        found,
        key=lambda issues: sum(i.message.startswith(_MISMATCHES) for i in issues),
        default=nothing,
    )


def _below(key: Any, messages: Any, field: Field | None, path: _Path) -> Iterator[Issue]:
    step = key if isinstance(key, str | int) else str(key)
    if isinstance(field, fields.Mapping) and isinstance(messages, Mapping):
        for label, inner in messages.items():
            if label in ("key", "value"):
                yield from issues_of(inner, getattr(field, f"{label}_field"), (*path, step))
            else:
                yield from _below(label, inner, None, (*path, step))
    elif key == "_schema":
        yield from issues_of(messages, field, path)
    elif isinstance(field, fields.Nested) and isinstance(key, str):
        name, inner = _member(_load_fields(field.schema), key)
        # On the wire a Pluck field is the plucked value itself.
        yield from issues_of(
            messages, inner, path if isinstance(field, fields.Pluck) else (*path, name)
        )
    elif field is None or _has_parts(field):
        yield from issues_of(messages, _item(field, key), (*path, step))
    else:
        # A scalar has no keys, so this is a structured message, such as {"code": ..., "text": ...}.
        yield from issues_of(messages, field, path)


def _load_fields(schema: Any) -> dict[str, Field]:
    """The fields of a schema, and of all its members if it is a OneOfSchema."""
    schemas = [*getattr(schema, "type_schemas", {}).values(), schema]
    return {name: field for each in schemas for name, field in each.load_fields.items()}


def _member(members: Mapping[str, Field], key: str) -> tuple[str, Field | None]:
    """Find a field by its wire name, or by the Python names that a validator may have used."""
    by_wire_name = {wire_name(name, field): field for name, field in members.items()}
    if key in by_wire_name:
        return key, by_wire_name[key]
    for name, field in members.items():
        if key in (name, field.attribute):
            return wire_name(name, field), field
    return key, None


def _has_parts(field: Field) -> bool:
    if addon_of(field).startswith("Delimited"):
        return False
    return not isinstance(field, _SCALARS) or loads_its_own_way(field)


def _item(field: Field | None, key: Any) -> Field | None:
    if isinstance(field, fields.List):
        return field.inner
    if isinstance(field, fields.Tuple):
        return dict(enumerate(field.tuple_fields)).get(key)
    return field if isinstance(field, fields.Nested) else None
