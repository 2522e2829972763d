"""The shape of a union.

cattrs can tell apart only classes with a tag or a unique required field. Here the member is the
first whose schema accepts the data, so every union that can be described can be built.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from standard_tool_bridges.attrs._records import Record
from standard_tool_bridges.attrs._shapes import (
    JSON_CLASSES,
    NULL,
    Convert,
    Definitions,
    Loading,
    Named,
    Schema,
    Shape,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Union(Shape):
    members: tuple[Shape, ...]

    def schema(self, definitions: Definitions) -> Schema:
        records = [member for member in self.members if record_of(member)]
        key = tag_key(records)
        branches = [m.schema(definitions) for m in self.members if not (key and m in records)]
        if key:
            tagged = [member.schema(definitions) for member in records]
            branches.insert(0, {"anyOf": tagged, "discriminator": {"propertyName": key}})
        if {} in branches:
            return dict(self.keywords)
        return (branches[0] if len(branches) == 1 else {"anyOf": branches}) | self.keywords

    def wire_classes(self) -> frozenset[type]:
        return frozenset[type]().union(*(member.wire_classes() for member in self.members))

    def loader(self, loading: Loading) -> Convert | None:
        loaders = {member: member.loader(loading) for member in self.members}
        if loading.checked and not any(loaders.values()):
            return None
        if (other := self._other_than_null()) is not None:
            return _unless_none(loaders[other])
        by_class = {
            cls: _choose(candidates, loaders, loading)
            for cls in JSON_CLASSES
            if (candidates := self._candidates(cls))
        }

        def load(data: Any) -> Any:
            if type(data) not in by_class:
                raise TypeError("matches no member of the union")
            return convert(data) if (convert := by_class[type(data)]) else data

        return load

    def _candidates(self, cls: type) -> list[Shape]:
        """Members in the order written, except that 5 is an int before it is a float."""
        members = [member for member in self.members if cls in member.wire_classes()]
        return sorted(members, key=lambda member: cls is not str and member.cls is not cls)

    def dumper(self) -> Convert | None:
        dumpers = {member: member.dumper() for member in self.members}
        if not any(dumpers.values()):
            return None
        if (other := self._other_than_null()) is not None:
            return _unless_none(dumpers[other])
        classes = [member.cls for member in self.members]
        by_class = {
            member.cls: member
            for member in self.members
            if record_of(member) and member.cls is not dict and classes.count(member.cls) == 1
        }

        def dump(value: Any) -> Any:
            member = by_class.get(type(value))
            if member is None:
                fit, member = max(((m.fit(value), m) for m in dumpers), key=lambda pair: pair[0])
                if not fit:
                    return value
            return convert(value) if (convert := dumpers[member]) else value

        return dump

    def fit(self, value: Any) -> int:
        return max(member.fit(value) for member in self.members)

    def _other_than_null(self) -> Shape | None:
        others = [member for member in self.members if member is not NULL]
        return others[0] if len(others) == 1 else None


def union_of(shapes: Iterable[Shape]) -> Shape:
    members = tuple(dict.fromkeys(member for shape in shapes for member in members_of(shape)))
    return members[0] if len(members) == 1 else Union(members=members)


def members_of(shape: Shape) -> tuple[Shape, ...]:
    return shape.members if isinstance(shape, Union) and not shape.keywords else (shape,)


def record_of(shape: Shape) -> Record | None:
    target = shape.target if isinstance(shape, Named) else None
    return target if isinstance(target, Record) else None


def tag_key(members: list[Shape]) -> str | None:
    """A key for which each of these records has values of its own."""
    tags = [record.tags for member in members if (record := record_of(member))]
    if len(tags) < 2 or len(tags) < len(members):
        return None
    for key in tags[0]:
        values = [value for own in tags for value in own.get(key, ())]
        if all(key in own for own in tags) and len(set(values)) == len(values):
            return key
    return None


def _unless_none(convert: Convert | None) -> Convert | None:
    return convert and (lambda value: None if value is None else convert(value))


def _choose(
    members: list[Shape], loaders: dict[Shape, Convert | None], loading: Loading
) -> Convert | None:
    """A loader for data of one JSON type, which any of these members may take."""
    if len(members) == 1 or not any(loaders[member] for member in members):
        return loaders[members[0]]
    key = tag_key(members) if loading.checked else None
    pick = _by_tag(members, key) if key else _by_schema(members, loading)
    return lambda data: load(data) if (load := loaders[pick(data)]) else data


def _by_tag(members: list[Shape], key: str) -> Callable[[Any], Shape]:
    table = {tag: m for m in members if (record := record_of(m)) for tag in record.tags[key]}
    return lambda data: table[data[key]]


def _by_schema(members: list[Shape], loading: Loading) -> Callable[[Any], Shape]:
    matcher = cache(loading.matcher)
    required = {m: set(record.required) for m in members if (record := record_of(m))}

    def pick(data: Any) -> Shape:
        possible = [m for m in members if m not in required or required[m] <= data.keys()]
        if loading.checked:  # Some member accepts the data, so the last needs no test.
            return next((m for m in possible[:-1] if matcher(m)(data)), possible[-1])
        accepting = (member for member in possible if matcher(member)(data))
        return next(accepting, None) or max(members, key=lambda member: member.fit(data))

    return pick
