"""Describe the fields of marshmallow's add-ons. An add-on is imported only if its field is met."""

from collections.abc import Callable
from typing import Any

from marshmallow import fields

from standard_tool_bridges.marshmallow._internals import Field
from standard_tool_bridges.marshmallow._leaves import JsonSchema, enum_leaf

# Describes a field that the add-on's field holds.
_Describe = Callable[[Field], JsonSchema]


def _enum(field: Any, mode: str, describe: _Describe) -> JsonSchema:
    """marshmallow-enum, which may load by name and dump by value."""
    way = field.load_by if mode == "input" else field.dump_by
    like = fields.Enum(field.enum, by_value=way is field.VALUE)
    like.root, like.name = field.root, field.name  # For an error to name.
    return enum_leaf(like, mode)


def _union(field: Any, mode: str, describe: _Describe) -> JsonSchema:
    """marshmallow-dataclass's field for `A | B`."""
    return {"anyOf": [describe(member) for _, member in field.union_fields]}


def _set(field: Any, mode: str, describe: _Describe) -> JsonSchema:
    """marshmallow-dataclass's field for a set."""
    items = describe(field.inner)
    return {"type": "array", "items": items, "uniqueItems": True, "x-unordered": True}


def _related(field: Any, mode: str, describe: _Describe) -> JsonSchema:
    """marshmallow-sqlalchemy's relationship: the other row's key, or an object of its keys."""
    from marshmallow_sqlalchemy import property2field

    columns: dict[str, Any] = {key.key: property2field(key) for key in field.related_keys}
    for column in columns.values():
        column.metadata = {}
        # With no row, it dumps an object whose keys are all null.
        column.allow_none = mode == "output" and field.allow_none and len(columns) > 1
    keys = {name: describe(column) for name, column in columns.items()}
    if len(keys) > 1:
        return {"type": "object", "properties": keys, "required": list(keys)}
    [(name, key)] = keys.items()
    return key | {"description": f"The {name} of the {field.related_model.__name__}."}


def _delimited(field: Any, mode: str, describe: _Describe) -> JsonSchema:
    """webargs' list or tuple in one string."""
    if isinstance(field, fields.Tuple):
        parts = ", then ".join(_in_words(describe(item)) for item in field.tuple_fields)
    else:
        parts = f"each {_in_words(describe(field.inner))}"
    return {"type": "string", "description": f'Values joined by "{field.delimiter}": {parts}.'}


def _in_words(schema: JsonSchema) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(map(str, schema["enum"]))
    kind = schema.get("format") or schema.get("type")
    return f"of type {kind}" if isinstance(kind, str) else "of type string"


# By the name that `addon_of` gives. The other add-on fields have the form of their base class.
ADDON_SCHEMAS: dict[str, Callable[[Any, str, _Describe], JsonSchema]] = {
    "DelimitedList": _delimited,
    "DelimitedTuple": _delimited,
    "EnumField": _enum,
    "Related": _related,
    "Set": _set,
    "Union": _union,
}
