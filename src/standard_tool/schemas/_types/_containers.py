"""The forms of arrays, tuples and maps."""

from collections import Counter, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

from standard_tool._json import Convert
from standard_tool._jsonschema import Schema, hints
from standard_tool.errors import SchemaError
from standard_tool.schemas._types._forms import (
    Form,
    all_native,
    convert_parts,
    expecting,
    refusal,
    refusing,
)

# For each annotation, the class that is built.
ARRAYS: dict[type, type] = {
    **{cls: cls for cls in (list, tuple, set, frozenset, deque)},
    **dict.fromkeys((abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
}
MAPS: dict[type, type] = {
    **{cls: cls for cls in (dict, OrderedDict, Counter, defaultdict)},
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
}
_NOT_MSGSPECS = (deque, abc.Iterable, OrderedDict, Counter, defaultdict)
_ITERATED = (list, tuple, set, frozenset, deque)


def array_form(cls: type, item: Form, *, loading: bool, checked: bool) -> Form:
    """The form of any number of one kind of item."""
    built, convert_item = ARRAYS[cls], item.convert
    schema: Schema = {"type": "array", "items": item.schema}
    make: Convert | None = None if built is list else built
    if issubclass(built, abc.Set):
        if not all(_is_hashable(member.cls) for member in item.members or (item,)):
            raise SchemaError(
                "a set cannot hold items that have no hash; freeze them, or use a list"
            )
        schema |= {"uniqueItems": True, hints.UNORDERED: True}
        make = refusing(built)

    def convert_items(items: Any) -> Any:
        items = list(items)
        if convert_item is None:
            return items
        return convert_parts(items, zip(range(len(items)), repeat(convert_item)))

    def load(data: Any) -> Any:
        return make(convert_items(data)) if make else convert_items(data)

    def dump(value: Any) -> Any:
        return convert_items(value) if isinstance(value, _ITERATED) else value

    native = cls not in _NOT_MSGSPECS and bool(item.native)
    if not loading:
        return Form(schema, dump, built, native=native)
    convert = (load if convert_item else make) if checked else expecting(list, load)
    return Form(schema, convert, built, native=native)


def _is_hashable(cls: Any) -> bool:
    import msgspec

    if cls.__hash__ is msgspec.Struct.__hash__ and issubclass(cls, msgspec.Struct):
        return cls.__struct_config__.frozen or not cls.__struct_config__.eq
    return cls.__hash__ is not None


def row_form(
    cls: type, items: Sequence[Form], required: int, *, loading: bool, checked: bool
) -> Form:
    """The form of a tuple with a type for each place. A named tuple may end before its defaults."""
    sizes = {"minItems": required, "maxItems": len(items)}
    schema = {"type": "array", "prefixItems": [item.schema for item in items], **sizes}
    parts = [(i, item.convert) for i, item in enumerate(items) if item.convert]
    make = tuple if cls is tuple else refusing(lambda values: cls(*values))

    def convert_items(row: Any) -> Any:
        return convert_parts(list(row), (part for part in parts if part[0] < len(row)))

    def load(data: Any) -> Any:
        if not required <= len(data) <= len(items):
            raise refusal(f"expected {len(items)} items")
        return make(convert_items(data) if parts else data)

    def dump(value: Any) -> Any:
        return convert_items(value) if isinstance(value, list | tuple) else value

    convert = dump if not loading else load if checked else expecting(list, load)
    return Form(schema, convert, cls, native=all_native(items))


def map_form(
    cls: type, key: Form, value: Form, make: Callable[..., Any], *, loading: bool, checked: bool
) -> Form:
    """The form of a map. `key` converts the text of a key, and `make` the finished dict."""
    schema = {"type": "object", "propertyNames": key.schema, "additionalProperties": value.schema}
    convert_key, convert_value = key.convert, value.convert

    def convert_entries(mapping: Any) -> Any:
        entries = dict(mapping)
        if convert_value:
            convert_parts(entries, zip(mapping, repeat(convert_value)))
        if convert_key:
            keys = convert_parts(
                {name: name for name in entries}, zip(entries, repeat(convert_key))
            )
            entries = dict(zip(keys.values(), entries.values(), strict=True))
            if len(entries) < len(keys):
                raise refusal("two keys stand for the same value")
        return entries

    def load(data: Any) -> Any:
        return convert_entries(data) if make is dict else make(convert_entries(data))

    def dump(mapping: Any) -> Any:
        return convert_entries(mapping) if isinstance(mapping, abc.Mapping) else mapping

    native = cls not in _NOT_MSGSPECS and all_native((key, value))
    if not loading:
        return Form(schema, dump, MAPS[cls], native=native)
    is_as_parsed = make is dict and not (convert_key or convert_value)
    convert = (None if is_as_parsed else load) if checked else expecting(dict, load)
    return Form(schema, convert, MAPS[cls], native=native)
