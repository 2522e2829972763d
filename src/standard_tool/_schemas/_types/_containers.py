"""The forms of arrays, tuples and maps."""

import builtins
from collections import ChainMap, Counter, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from math import isfinite
from types import MappingProxyType
from typing import Any

import msgspec

from standard_tool._json import Convert
from standard_tool._jsonschema import Schema, hints
from standard_tool._schemas._substitutes import as_list
from standard_tool._schemas._types._forms import (
    Form,
    convert_entries,
    convert_items,
    expecting,
    invalid,
    with_errors_as_issues,
)
from standard_tool._schemas._untyped import dump_untyped
from standard_tool._schemas._values import result_type, simpler_value
from standard_tool.errors import SchemaError

_LISTS = (abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence, abc.Reversible)
_ITERATORS = (abc.Iterator, abc.Generator)
# For each annotation, the class that is built.
ARRAYS: dict[type, type] = {
    **{cls: cls for cls in (list, tuple, set, frozenset, deque, *_ITERATORS)},
    **dict.fromkeys((*_LISTS, abc.KeysView, abc.ValuesView), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
}
MAPS: dict[type, type] = {
    **{cls: cls for cls in (dict, OrderedDict, Counter, defaultdict, ChainMap, MappingProxyType)},
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
    **{cls: cls for name, cls in vars(builtins).items() if name == "frozendict"},  # Python 3.15.
}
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
        make = with_errors_as_issues(built)
    elif built in _ITERATORS:
        make = _generator

    def load(data: Any) -> Any:
        items = convert_items(data, convert_item) if convert_item else data
        return make(items) if make else items

    def dump(value: Any) -> Any:
        if type(value) is not list and isinstance(value, list) and result_type(type(value)):
            value = simpler_value(value)
        if not (isinstance(value, _ITERATED) or type(value := as_list(value)) is list):
            return value
        return convert_items(value, convert_item) if convert_item else list(value)

    if not loading:
        is_untyped = cls is list and convert_item is dump_untyped and item.cls in (object, dict)
        return Form(schema, dump_untyped if is_untyped else dump, built)
    convert = (load if convert_item else make) if checked else expecting(list, load)
    return Form(schema, convert, built)


def _generator(items: list[Any]) -> abc.Generator[Any, None, None]:
    yield from items


def _is_hashable(cls: Any) -> bool:
    if cls.__hash__ is msgspec.Struct.__hash__ and issubclass(cls, msgspec.Struct):
        return cls.__struct_config__.frozen or not cls.__struct_config__.eq
    return cls.__hash__ is not None


def row_form(
    cls: type, items: Sequence[Form], required: int, make: Convert, *, loading: bool, checked: bool
) -> Form:
    """The form of a tuple with a type for each place. A named tuple may end before its defaults."""
    sizes = {"minItems": required, "maxItems": len(items)}
    schema = {"type": "array", "prefixItems": [item.schema for item in items], **sizes}
    converters = [item.convert for item in items]

    def convert_row(row: Any) -> Any:
        if not any(converters):
            return row
        pairs = zip(chain(converters, repeat(None)), row, strict=False)
        return convert_items(pairs, lambda pair: pair[0](pair[1]) if pair[0] else pair[1])

    def load(data: Any) -> Any:
        if not required <= len(data) <= len(items):
            raise invalid(f"expected {len(items)} items")
        return make(convert_row(data))

    def dump(value: Any) -> Any:
        return convert_row(value) if isinstance(value, list | tuple) else value

    convert = dump if not loading else load if checked else expecting(list, load)
    return Form(schema, convert, cls)


def key_form(key: Form, kinds: frozenset[str], is_text: Callable[[str], bool]) -> Form:
    """The form that loads a key from its text. `kinds` are the JSON types that it stands for."""
    if kinds == {"string"}:
        return key

    def load(text: str) -> Any:
        data = text if "string" in kinds and is_text(text) else _parse_key(text)
        return key.convert(data) if key.convert else data

    return replace(key, convert=with_errors_as_issues(load))


def _parse_key(text: str) -> Any:
    if text in ("true", "false") or text.lstrip("-").isdigit():
        return text == "true" if text.isalpha() else int(text)
    if not isfinite(number := float(text)):
        raise ValueError("expected a finite number that a float can hold")
    return number


def map_form(cls: type, key: Form, value: Form, *, loading: bool, checked: bool) -> Form:
    """The form of a map. On input, `key` converts the text of a key."""
    make: Any = MAPS[cls]
    if cls is defaultdict:
        has_empty_value = value.cls in (
            *_ITERATED,
            dict,
            OrderedDict,
            Counter,
            str,
            int,
            float,
            bool,
        )
        make = partial(defaultdict, value.cls if has_empty_value else None)
    schema = {"type": "object", "propertyNames": key.schema, "additionalProperties": value.schema}
    convert_key, convert_value = key.convert, value.convert

    def convert_map(mapping: Any) -> Any:
        entries = dict(mapping)
        if convert_value:
            convert_entries(entries, zip(mapping, repeat(convert_value)))
        if convert_key:
            keys = convert_entries(
                {name: name for name in entries}, zip(entries, repeat(convert_key))
            )
            entries = dict(zip(keys.values(), entries.values(), strict=True))
            if len(entries) < len(keys):
                raise invalid("two keys stand for the same value")
        return entries

    def load(data: Any) -> Any:
        return convert_map(data) if make is dict else make(convert_map(data))

    def dump(mapping: Any) -> Any:
        if not isinstance(mapping, abc.Mapping):
            return dump_untyped(mapping)  # Or msgspec would write any object's fields as entries.
        if type(mapping) is not dict or convert_key or convert_value:
            return convert_map(mapping)
        return mapping

    if not loading:
        is_untyped = convert_key is None and convert_value is dump_untyped
        return Form(schema, dump_untyped if is_untyped else dump, MAPS[cls])
    is_as_parsed = make is dict and not (convert_key or convert_value)
    convert = (None if is_as_parsed else load) if checked else expecting(dict, load)
    return Form(schema, convert, MAPS[cls])
