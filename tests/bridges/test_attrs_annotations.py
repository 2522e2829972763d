"""Annotations that are strings, and those of newer Pythons."""

from __future__ import annotations

import dataclasses
import sys
import types
from datetime import date
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, NotRequired, TypedDict, TypeVar

import attrs
import cattrs
import pytest

from standard_tool import SchemaError, as_schema
from standard_tool_bridges.attrs import AttrsSchema
from tests.bridges.attrs_support import paths, value

if TYPE_CHECKING:
    from threading import Thread

T = TypeVar("T")
DAY, DAY_TEXT = date(2026, 3, 1), "2026-03-01"


@attrs.define
class Trip(Generic[T]):
    date: date
    legs: list[Leg]
    cargo: T
    next: Trip[T] | None = None
    _worker: Thread = attrs.field(init=False, default=None)


@dataclasses.dataclass
class Leg:
    limit: ClassVar[int] = 1
    window: Window


class Window(NamedTuple):
    notes: Notes


class Notes(TypedDict):
    seen: date
    text: NotRequired[str]


def module(source, monkeypatch):
    made = types.ModuleType("attrs_example")
    monkeypatch.setitem(sys.modules, made.__name__, made)
    exec(compile(source, made.__name__, "exec", dont_inherit=True), vars(made))
    return made


@pytest.mark.parametrize("converter", [None, cattrs.Converter()])
def test_string_annotations_are_resolved_and_the_class_is_not_modified(converter):
    before = [a.type for a in attrs.fields(Trip)], set(vars(Trip))
    schema = AttrsSchema(Trip[date], converter)
    data = {"date": DAY_TEXT, "legs": [{"window": [{"seen": DAY_TEXT}]}], "cargo": DAY_TEXT}
    trip = value(schema, data)
    assert trip == Trip(DAY, [Leg(Window({"seen": DAY}))], DAY)
    assert schema.dump(trip) == data | {"next": None}
    assert paths(schema, data | {"next": data | {"cargo": 1}}) == [("next", "cargo")]
    assert ([a.type for a in attrs.fields(Trip)], set(vars(Trip))) == before


def test_a_local_class_may_name_itself():
    @attrs.define
    class Chain:
        next: Chain | None = None

    assert value(as_schema(Chain), {"next": {}}) == Chain(Chain())


def test_another_local_name_needs_resolve_types():
    @attrs.define
    class Inner:
        pass

    @attrs.define
    class Outer:
        inner: Inner

    with pytest.raises(SchemaError, match=r"Outer\.inner: .*resolve_types"):
        AttrsSchema(Outer)
    attrs.resolve_types(Outer, localns=locals())
    assert value(AttrsSchema(Outer), {"inner": {}}) == Outer(Inner())


def test_an_inherited_annotation_is_resolved_in_its_own_module(monkeypatch):
    source = "import attrs\nId = int\n@attrs.define\nclass Base:\n    id: 'Id'"

    @attrs.define
    class Child(module(source, monkeypatch).Base):
        day: date

    assert value(AttrsSchema(Child), {"id": 1, "day": DAY_TEXT}) == Child(1, DAY)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameter syntax")
@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
def test_type_parameters_and_type_statements(header, monkeypatch):
    source = f"""{header}
import attrs
type Nested[T] = T | list[Nested[T]]
@attrs.define
class Bag[T]:
    items: Nested[T]
"""
    bag = module(source, monkeypatch).Bag
    schema = as_schema(bag[date])
    assert value(schema, {"items": [[DAY_TEXT]]}) == bag([[DAY]])
    assert schema.dump(bag([[DAY]])) == {"items": [[DAY_TEXT]]}
    assert paths(schema, {"items": [[1]]}) == [("items", 0, 0)]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="deferred annotations")
def test_deferred_annotations(monkeypatch):
    source = """
import attrs, dataclasses, typing
def make():
    @attrs.define
    class Tree:
        leaves: list[Leaf]
        parent: Tree | None = None
        first: Leaf | None = None
        _lock: NeverImported = attrs.field(init=False, default=None)
    @dataclasses.dataclass
    class Leaf:
        tree: Tree | None
        extra: Extra
    class Extra(typing.TypedDict):
        last: typing.NotRequired[Last]
    class Last(typing.NamedTuple):
        size: Size
    Size = int
    return Tree, Leaf
"""
    tree, leaf = module(source, monkeypatch).make()
    data = {"leaves": [{"tree": None, "extra": {"last": [1]}}], "parent": {"leaves": []}}
    assert value(as_schema(tree), data) == tree([leaf(None, {"last": (1,)})], tree([]))
    assert paths(as_schema(tree), {"leaves": [], "first": 1}) == [("first",)]
