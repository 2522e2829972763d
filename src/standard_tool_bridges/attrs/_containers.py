"""The shapes of collections."""

from collections import deque
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import count
from typing import Any

from standard_tool_bridges.attrs._shapes import (
    POSSIBLE,
    Convert,
    Definitions,
    Loading,
    PartErrors,
    Schema,
    Shape,
    expect,
    load_parts,
)

ARRAY_CLASSES = (list, tuple, set, frozenset, deque)


@dataclass(frozen=True, eq=False, kw_only=True)
class Array(Shape):
    """Any number of one kind of item. `make` turns a list into the collection."""

    item: Shape
    make: type

    def schema(self, definitions: Definitions) -> Schema:
        schema: Schema = {"type": "array"}
        if items := self.item.schema(definitions):
            schema["items"] = items
        if issubclass(self.make, Set):
            schema |= {"uniqueItems": True, "x-unordered": True}
        return schema | self.keywords

    def wire_classes(self) -> frozenset[type]:
        return frozenset({list})

    def loader(self, loading: Loading) -> Convert | None:
        load_item = self.item.loader(loading)
        make = None if self.make is list else self.make
        if load_item is None and loading.checked:
            return make
        load_item = load_item or (lambda item: item)

        # load_parts, unrolled: this is the hottest loop of a nested call.
        def load(data: Any) -> Any:
            expect(data, list)
            items: list[Any] = []
            errors: list[tuple[str | int, Exception]] = []
            for item in data:
                try:
                    items.append(load_item(item))
                except Exception as error:
                    errors.append((len(items) + len(errors), error))
            if errors:
                raise PartErrors(errors)
            return make(items) if make else items

        return load

    def dumper(self) -> Convert | None:
        dump_item = self.item.dumper()
        if dump_item is None:
            if self.cls in (list, tuple, set, frozenset):
                return None
            return lambda value: list(value) if isinstance(value, deque) else value
        return lambda value: (
            [dump_item(item) for item in value] if isinstance(value, ARRAY_CLASSES) else value
        )

    def fit(self, value: Any) -> int:
        if not isinstance(value, ARRAY_CLASSES):
            return 0
        return self.item.fit(next(iter(value))) if value else POSSIBLE


@dataclass(frozen=True, eq=False, kw_only=True)
class Row(Shape):
    """A tuple with a shape for each place. A named tuple may leave out those with defaults."""

    items: tuple[Shape, ...]
    required: int

    def schema(self, definitions: Definitions) -> Schema:
        schema: Schema = {"type": "array"}
        if self.items:
            schema["prefixItems"] = [item.schema(definitions) for item in self.items]
        return schema | {"minItems": self.required, "maxItems": len(self.items)} | self.keywords

    def wire_classes(self) -> frozenset[type]:
        return frozenset({list})

    def loader(self, loading: Loading) -> Convert:
        loaders = [item.loader(loading) for item in self.items]
        make: Convert = tuple if self.cls is tuple else lambda items: self.cls(*items)
        if loading.checked and not any(loaders):
            return make

        def load(data: Any) -> Any:
            expect(data, list)
            if not self.required <= len(data) <= len(loaders):
                raise ValueError(f"expected {len(loaders)} items")
            return make(load_parts(zip(count(), loaders, data)))

        return load

    def dumper(self) -> Convert | None:
        dumpers = [item.dumper() for item in self.items]

        def dump(value: Any) -> Any:
            if not isinstance(value, list | tuple):
                return value
            known = [f(item) if f else item for f, item in zip(dumpers, value, strict=False)]
            return [*known, *value[len(dumpers) :]]

        return dump if any(dumpers) else None

    def fit(self, value: Any) -> int:
        if not isinstance(value, list | tuple) or len(value) != len(self.items):
            return 0
        fits = (shape.fit(item) for shape, item in zip(self.items, value, strict=True))
        return min(fits, default=POSSIBLE)


@dataclass(frozen=True, eq=False, kw_only=True)
class Map(Shape):
    """Keys of one shape and values of another. `make` turns a dict into the collection."""

    key: Shape
    value: Shape
    make: Convert

    def schema(self, definitions: Definitions) -> Schema:
        schema = {"type": "object", "additionalProperties": self.value.schema(definitions) or True}
        if (names := self.key.schema(definitions)) not in ({}, {"type": "string"}):
            schema["propertyNames"] = names
        return schema | self.keywords

    def wire_classes(self) -> frozenset[type]:
        return frozenset({dict})

    def loader(self, loading: Loading) -> Convert | None:
        load_key, load_value = self._key_loader(loading), self.value.loader(loading)
        if loading.checked and not (load_key or load_value):
            return None if self.make is dict else self.make

        def load_entry(entry: tuple[str, Any]) -> tuple[Any, Any]:
            key, value = entry
            return load_key(key) if load_key else key, load_value(value) if load_value else value

        def load(data: Any) -> Any:
            expect(data, dict)
            entries = load_parts((entry[0], load_entry, entry) for entry in data.items())
            return self.make(dict(entries))

        return load

    def _key_loader(self, loading: Loading) -> Convert | None:
        load = self.key.loader(loading)
        classes = self.key.wire_classes()
        if str in classes:
            return load
        parse: Convert = float if float in classes else int
        return (lambda key: load(parse(key))) if load else parse

    def dumper(self) -> Convert | None:
        dump_key, dump_value = self.key.dumper(), self.value.dumper()
        if self.cls is dict and not (dump_key or dump_value):
            return None

        def dump(value: Any) -> Any:
            if not isinstance(value, Mapping):
                return value
            keys = map(dump_key, value) if dump_key else value
            values = map(dump_value, value.values()) if dump_value else value.values()
            return dict(zip(keys, values, strict=True))

        return dump

    def fit(self, value: Any) -> int:
        if not isinstance(value, Mapping):
            return 0
        return self.value.fit(next(iter(value.values()))) if value else POSSIBLE
