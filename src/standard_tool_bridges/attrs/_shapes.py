"""Shapes: what a type looks like on the wire.

A type is read once for each direction into a tree of shapes. Each shape gives its JSON Schema and
the function that converts it, so the two cannot drift apart. A loader or dumper of None means that
the value needs no conversion, which keeps Python from walking plain data.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from types import NoneType
from typing import Any, Literal

Schema = dict[str, Any]
Mode = Literal["input", "output"]
Convert = Callable[[Any], Any]

JSON_CLASSES = frozenset({NoneType, bool, int, float, str, list, dict})
# The scale of Shape.fit. Mappings that stand for a class score below INSTANCE.
EXACT, INSTANCE, POSSIBLE = 6, 5, 1


@dataclass(frozen=True)
class Loading:
    """What loaders may assume, and how a union tests data against a member."""

    checked: bool
    forbid_unknown: bool
    matcher: Callable[["Shape"], Callable[[Any], bool]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape:
    """Any JSON value. Subclasses narrow it; `cls` is the class of the Python value."""

    cls: type = object
    keywords: Schema = field(default_factory=dict)

    def schema(self, definitions: "Definitions") -> Schema:
        return dict(self.keywords)

    def wire_classes(self) -> frozenset[type]:
        """The classes that its JSON data may have."""
        return JSON_CLASSES

    def loader(self, loading: Loading) -> Convert | None:
        return None

    def dumper(self) -> Convert | None:
        """A dumper passes a wrong value through, for the output check to report."""
        return None

    def fit(self, value: Any) -> int:
        """How likely it is, at a glance, that a Python value is of this shape. 0 if it is not."""
        if type(value) is self.cls:
            return EXACT
        return INSTANCE if isinstance(value, self.cls) else 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Anything(Shape):
    """A value of no declared type, which is dumped by its class."""

    dump: Convert

    def dumper(self) -> Convert:
        return self.dump

    def fit(self, value: Any) -> int:
        return POSSIBLE


@dataclass(frozen=True, eq=False, kw_only=True)
class Scalar(Shape):
    wire: frozenset[type]
    load: Convert | None = None
    dump: Convert | None = None

    def wire_classes(self) -> frozenset[type]:
        return self.wire

    def loader(self, loading: Loading) -> Convert | None:
        # Without the check, cattrs' rule applies: call the class.
        return self.load or (None if loading.checked else self.cls)

    def dumper(self) -> Convert | None:
        return self.dump

    def fit(self, value: Any) -> int:
        return POSSIBLE if self.cls is float and type(value) is int else super().fit(value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Shape):
    """An enum, a Literal or None."""

    values: tuple[Any, ...]

    def schema(self, definitions: "Definitions") -> Schema:
        if self.values == (None,):
            return {"type": "null"}
        return {"enum": [wire_value(value) for value in self.values], **self.keywords}

    def wire_classes(self) -> frozenset[type]:
        classes = {type(wire_value(value)) for value in self.values}
        return frozenset(classes | {int} if float in classes else classes)

    def loader(self, loading: Loading) -> Convert | None:
        if loading.checked and not any(isinstance(value, Enum) for value in self.values):
            return None
        if not loading.checked and issubclass(self.cls, Enum):
            return self.cls
        table = {wire_value(value): value for value in self.values}
        if loading.checked and len(table) == len(self.values):
            return table.__getitem__

        def load(data: Any) -> Any:
            for value in self.values:
                if _same(wire_value(value), data):
                    return value
            raise ValueError(f"expected one of {list(table)}")

        return load

    def fit(self, value: Any) -> int:
        data = wire_value(value)
        return EXACT if any(_same(wire_value(known), data) for known in self.values) else 0


NULL = Choice(cls=NoneType, values=(None,))


@dataclass(frozen=True, eq=False, kw_only=True)
class Hooked(Shape):
    """A value that the user's own function converts to or from `wire`."""

    wire: Shape
    convert: Convert | None

    def schema(self, definitions: "Definitions") -> Schema:
        return self.wire.schema(definitions)

    def wire_classes(self) -> frozenset[type]:
        return self.wire.wire_classes()

    def loader(self, loading: Loading) -> Convert | None:
        return self.convert

    def dumper(self) -> Convert | None:
        return self.convert


@dataclass(eq=False)
class _Link:
    target: Shape | None = None
    recursive: bool = False
    converters: list[Convert | None] = field(default_factory=list)


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Shape):
    """A class or an alias, which goes to `$defs` and may contain itself."""

    name: str
    link: _Link = field(default_factory=_Link)

    @property
    def target(self) -> Shape:
        assert self.link.target is not None, "the type is still being read"
        return self.link.target

    def schema(self, definitions: "Definitions") -> Schema:
        return {"$ref": f"#/$defs/{definitions.add(self)}", **self.keywords}

    def wire_classes(self) -> frozenset[type]:
        return self.target.wire_classes()

    def loader(self, loading: Loading) -> Convert | None:
        return self._once(lambda: self.target.loader(loading))

    def dumper(self) -> Convert | None:
        return self._once(self.target.dumper)

    def fit(self, value: Any) -> int:
        return self.link.target.fit(value) if self.link.target else 0

    def _once(self, make: Callable[[], Convert | None]) -> Convert | None:
        """A tree serves one direction, so a link holds one converter."""
        slot = self.link.converters
        if not slot:
            # What the type's own parts get, while its converter is still being made.
            slot.append(lambda value: convert(value) if convert else value)
            slot[0] = convert = make()
        return slot[0]


class Definitions:
    """The `$defs` of one schema."""

    def __init__(self) -> None:
        self.schemas: dict[str, Schema] = {}
        self._names: dict[_Link, str] = {}

    def add(self, shape: Named) -> str:
        if shape.link not in self._names:
            name, count = shape.name, 1
            while name in self.schemas:
                count += 1
                name = f"{shape.name}{count}"
            self._names[shape.link] = name
            self.schemas[name] = {}
            self.schemas[name] = shape.target.schema(self)
        return self._names[shape.link]


def describe(shape: Shape) -> Schema:
    definitions = Definitions()
    schema = shape.schema(definitions)
    if definitions.schemas:
        schema["$defs"] = {**schema.get("$defs", {}), **definitions.schemas}
    return schema


def wire_value(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def _same(known: Any, data: Any) -> bool:
    return isinstance(known, bool) is isinstance(data, bool) and known == data


class PartErrors(Exception):
    """What the parts of a container raised, each with its key or index."""

    def __init__(self, errors: list[tuple[str | int, Exception]]) -> None:
        self.errors = errors


def load_parts(parts: Iterable[tuple[str | int, Convert | None, Any]]) -> list[Any]:
    """Load each (key, loader, data), going on past a failure so that all are reported."""
    values, errors = [], []
    for key, load, data in parts:
        try:
            values.append(load(data) if load else data)
        except Exception as error:
            errors.append((key, error))
    if errors:
        raise PartErrors(errors)
    return values


def expect(data: Any, cls: type[list[Any]] | type[dict[str, Any]]) -> None:
    """Guard a loader against data that has not been through the check."""
    if not isinstance(data, cls):
        raise TypeError("expected an array" if cls is list else "expected an object")
