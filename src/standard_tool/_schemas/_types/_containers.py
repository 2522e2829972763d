"""The forms of arrays, tuples and maps."""

import builtins
from collections import ChainMap, Counter, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, repeat
from math import isfinite
from types import MappingProxyType
from typing import Any, get_args, get_origin

import msgspec

from standard_tool._annotations import Scope, type_name
from standard_tool._json import Convert
from standard_tool._jsonschema import Schema, hints
from standard_tool._schemas._substitutes import as_list
from standard_tool._schemas._types._definitions import Definitions
from standard_tool._schemas._types._forms import (
    Form,
    chained,
    convert_entries,
    convert_items,
    invalid,
    or_null,
    with_errors_as_issues,
)
from standard_tool._schemas._untyped import dump_untyped
from standard_tool._schemas._values import result_type, simpler_value
from standard_tool.errors import SchemaError

_LISTS = (abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence, abc.Reversible)
_ITERATORS = (abc.Iterator, abc.Generator)
# For each annotation, the class that is built.
_ARRAYS: dict[type, type] = {
    **{cls: cls for cls in (list, tuple, set, frozenset, deque, *_ITERATORS)},
    **dict.fromkeys((*_LISTS, abc.KeysView, abc.ValuesView), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
}
_MAPS: dict[type, type] = {
    **{cls: cls for cls in (dict, OrderedDict, Counter, defaultdict, ChainMap, MappingProxyType)},
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
    **{cls: cls for name, cls in vars(builtins).items() if name == "frozendict"},  # Python 3.15.
}
_ITERATED = (list, tuple, set, frozenset, deque)
_SUBCLASSED = (list, dict, set, frozenset)
# A defaultdict makes its missing values if they are of one of these classes.
_FACTORIES = (*_ITERATED, dict, OrderedDict, Counter, str, int, float, bool)

Read = Callable[[Any], Form]


def container_form(annotation: Any, read: Read, definitions: Definitions) -> Form | None:
    """The form of one of the standard library's containers. `read` reads the types of its parts."""
    cls, arguments = get_origin(annotation) or annotation, get_args(annotation)
    loading = definitions.mode == "input"
    if cls is tuple and hasattr(annotation, "__args__") and ... not in arguments:
        return row_form(tuple, list(map(read, arguments)), len(arguments), tuple, loading=loading)
    if cls in _ARRAYS:
        return _array_form(cls, read(arguments[0] if arguments else Any), loading)
    if cls not in _MAPS:
        return None
    key_type, value_type = (*arguments, Any, Any)[:2]
    key, value = read(key_type), read(int if cls is Counter else value_type)
    if key.schema and definitions.types_of(key.schema) & {"array", "object"}:
        raise SchemaError(
            f"the keys of a JSON object cannot be {type_name(key_type)}; "
            "use a type that is sent as a string, a number or a boolean"
        )
    convert_key = _key_converter(key, definitions) if key.schema else None
    schema = {"type": "object", "propertyNames": key.schema, "additionalProperties": value.schema}
    convert = _map_converter(_MAPS[cls], convert_key, value, loading)
    return Form(schema, convert, _MAPS[cls], _items=(value,))


def subclass_form(annotation: Any, read: Read, *, loading: bool) -> Form | None:
    """`class Tags(list[str])`, which is sent as its base and made from that."""
    cls = get_origin(annotation) or annotation
    if not issubclass(cls, _SUBCLASSED):
        return None
    bases = vars(cls).get("__orig_bases__", cls.__bases__)
    base = next(base for base in bases if issubclass(get_origin(base) or base, _SUBCLASSED))
    form = read(Scope.of(annotation).resolve(base))
    make = with_errors_as_issues(cls) if loading else None
    return Form(form.schema, chained(form.convert, make), cls)


def _array_form(cls: type, item: Form, loading: bool) -> Form:
    built = _ARRAYS[cls]
    schema: Schema = {"type": "array", "items": item.schema}
    convert_item = item.convert if loading else _item_dumper(item)
    convert = convert_item and partial(convert_items, convert_item)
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
    if loading:
        return Form(schema, chained(convert, make), built)
    if cls is list and convert_item is dump_untyped and item.cls in (object, dict):
        return Form(schema, dump_untyped, built)

    as_is = {built} & {list, tuple, set, frozenset}  # The encoder writes these itself.

    def dump(value: Any) -> Any:
        if type(value) in as_is:
            return convert(value) if convert else value
        if isinstance(value, list) and result_type(type(value)):
            value = simpler_value(value)
        if isinstance(value, _ITERATED) or type(value := as_list(value)) is list:
            return convert(value) if convert else list(value)
        return value

    return Form(schema, dump, built, _items=(item,))


def _generator(items: list[Any]) -> abc.Generator[Any, None, None]:
    yield from items


def _is_hashable(cls: Any) -> bool:
    if cls.__hash__ is msgspec.Struct.__hash__ and issubclass(cls, msgspec.Struct):
        return cls.__struct_config__.frozen or not cls.__struct_config__.eq
    return cls.__hash__ is not None


def row_form(
    cls: type, items: Sequence[Form], required: int, make: Convert, *, loading: bool
) -> Form:
    """The form of a tuple with a type for each place. A named tuple may end before its defaults."""
    sizes = {"minItems": required, "maxItems": len(items)}
    schema = {"type": "array", "prefixItems": [item.schema for item in items], **sizes}
    converters = [item.convert if loading else _item_dumper(item) for item in items]

    def convert_row(row: Any) -> Any:
        if not isinstance(row, list | tuple):
            return row
        if not any(converters):
            return list(row)  # A named tuple that is left as it is would be dumped again.
        pairs = zip(chain(converters, repeat(None)), row, strict=False)
        return convert_items(lambda pair: pair[0](pair[1]) if pair[0] else pair[1], pairs)

    def load(data: Any) -> Any:
        if not required <= len(data) <= len(items):
            raise invalid(f"expected {len(items)} items")
        return make(convert_row(data))

    return Form(schema, load if loading else convert_row, cls, _items=tuple(items))


def _item_dumper(item: Form) -> Convert | None:
    """A `writeOnly` item has no key to drop, and the check would let it pass as another member."""

    def refuse(value: Any) -> Any:
        raise invalid("a writeOnly item cannot be left out; use a class with named fields")

    is_hidden = any(part.schema.get("writeOnly") is True for part in (item, *item.members))
    return or_null(refuse) if is_hidden else item.convert


def _key_converter(key: Form, definitions: Definitions) -> Convert | None:
    """A key arrives as text, even if it stands for a number or a boolean."""
    kinds = definitions.types_of(key.schema) - {"null"}
    if definitions.mode == "output" or kinds == {"string"}:
        return key.convert
    compiled = definitions.union([key.schema])

    def parse(text: str) -> Any:
        is_text = "string" in kinds and compiled().parts[0].accepts(text)
        return text if is_text else _parse_key(text)

    return chained(with_errors_as_issues(parse), key.convert)


def _parse_key(text: str) -> Any:
    if text in ("true", "false") or text.lstrip("-").isdigit():
        return text == "true" if text.isalpha() else int(text)
    if not isfinite(number := float(text)):
        raise ValueError("expected a finite number that a float can hold")
    return number


def _map_converter(
    cls: type, convert_key: Convert | None, value: Form, loading: bool
) -> Convert | None:
    def convert(mapping: Any) -> Any:
        entries = dict(mapping)
        if value.convert:
            convert_entries(entries, zip(mapping, repeat(value.convert)))
        if convert_key:
            keys = convert_entries({key: key for key in entries}, zip(entries, repeat(convert_key)))
            entries = dict(zip(keys.values(), entries.values(), strict=True))
            if len(entries) < len(keys):
                raise invalid("two keys stand for the same value")
        return entries

    def dump(mapping: Any) -> Any:
        if not isinstance(mapping, abc.Mapping):
            return dump_untyped(mapping)  # Or msgspec would write any object's fields as entries.
        return convert(mapping) if is_converted or type(mapping) is not dict else mapping

    is_converted = bool(convert_key or value.convert)
    if not loading:
        return dump_untyped if convert_key is None and value.convert is dump_untyped else dump
    if cls is dict:
        return convert if is_converted else None
    if cls is defaultdict:
        return chained(
            convert, partial(defaultdict, value.cls if value.cls in _FACTORIES else None)
        )
    return chained(convert, cls)
