"""Every kind of type, in and around attrs classes."""

import collections
import dataclasses
import enum
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import (
    Annotated,
    Any,
    ClassVar,
    Final,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
    TypeVar,
)
from uuid import UUID

import attr
import attrs
import cattrs
import pytest
from jsonschema import Draft202012Validator
from typing_extensions import TypeAliasType

from standard_tool import SchemaError, Toolset, as_schema, tool
from standard_tool_bridges.attrs import AttrsSchema
from tests.bridges.attrs_support import dump_paths, holder, issues, paths, schema_of_x, value

T = TypeVar("T")
UserId = NewType("UserId", int)
Pair = TypeAliasType("Pair", tuple[T, T], type_params=(T,))
Tree = date | list["Tree"]


class Color(enum.Enum):
    RED = "red"
    GREEN = "green"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Sku(str):
    pass


@attrs.frozen
class Point:
    x: int
    _y: int = 0


@attrs.define
class Cat:
    kind: Literal["cat"]
    born: date


@attrs.define
class Dog:
    kind: Literal["dog"]
    born: date
    tricks: int = 0


@attrs.define
class ByNumber:
    key: int


@attrs.define
class ByName:
    key: str


@attrs.define
class Box(Generic[T]):
    item: T
    more: list[T] = attrs.Factory(list)


@attrs.define
class Shelf(Box[list[T]], Generic[T]):
    label: T | None = None


@attrs.define
class DateBox(Box[date]):
    pass


@dataclasses.dataclass
class Stop:
    at: Point
    wait: timedelta = timedelta(0)
    unit: ClassVar[str] = "m"


class Span(NamedTuple):
    start: Point
    end: date | None = None


class Spot(TypedDict, Generic[T]):
    at: T
    seen: NotRequired[date]


class NamedSpot(Spot[Point]):
    name: str


@attrs.define
class Node:
    name: str
    children: list["Node"] = attrs.Factory(list)


DAY, DAY_TEXT = date(2026, 3, 1), "2026-03-01"
ID = "12345678-1234-5678-1234-567812345678"
POINT, POINT_DATA = Point(1, 2), {"x": 1, "y": 2}

# A type, its data, the value built from it, and data that it refuses.
CASES = [
    (int, 5, 5, "5"),
    (float, 2, 2.0, True),
    (bool, False, False, "false"),
    (str, "a", "a", None),
    (None, None, None, 0),
    (bytes, "aGk=", b"hi", "a"),
    (Decimal, "1.10", Decimal("1.10"), "one"),
    (date, DAY_TEXT, DAY, "2026-02-30"),
    (datetime, "2026-03-01T09:30:00Z", datetime(2026, 3, 1, 9, 30, tzinfo=UTC), DAY_TEXT),
    (time, "09:30:00", time(9, 30), "25:00:00"),
    (timedelta, "P1D", timedelta(days=1), 60),
    (UUID, ID, UUID(ID), "x"),
    (Path, "a", Path("a"), 1),
    (Sku, "a", Sku("a"), 1),
    (UserId, 1, 1, 1.5),
    (Final[date], DAY_TEXT, DAY, 1),
    (Annotated[date, {"un": "hashable"}], DAY_TEXT, DAY, 1),
    (Color, "red", Color.RED, "RED"),
    (Level, 2, Level.HIGH, True),
    (Access, 3, Access.READ | Access.WRITE, 4),
    (Literal["a", 1, None], None, None, True),
    (Literal[Color.RED], "red", Color.RED, "green"),
    (list[Point], [POINT_DATA], [POINT], [{}]),
    (list[str], ["a"], ["a"], "abc"),
    (set[int], [1, 2], {1, 2}, [1, 1]),
    (frozenset[Point], [POINT_DATA], frozenset({POINT}), [1]),
    (Set[date], [DAY_TEXT], frozenset({DAY}), [1]),
    (collections.deque[int], [1], collections.deque([1]), {}),
    (tuple[int, ...], [1, 2], (1, 2), ["a"]),
    (tuple[Point, date], [POINT_DATA, DAY_TEXT], (POINT, DAY), [POINT_DATA]),
    (tuple[()], [], (), [1]),
    (tuple, [1, "a"], (1, "a"), {}),
    (dict[str, Point], {"a": POINT_DATA}, {"a": POINT}, {"a": 1}),
    (dict[int, str], {"-1": "a"}, {-1: "a"}, {"one": "a"}),
    (dict[Level, int], {"1": 1}, {Level.LOW: 1}, {"3": 1}),
    (dict[Color, int], {"red": 1}, {Color.RED: 1}, {"blue": 1}),
    (Mapping[date, float], {DAY_TEXT: 1.5}, {DAY: 1.5}, {"x": 1.5}),
    (collections.Counter[str], {"a": 2}, collections.Counter(a=2), {"a": "b"}),
    (collections.defaultdict[str, list[int]], {}, collections.defaultdict(list), []),
    (dict, {"a": [1]}, {"a": [1]}, []),
    (Pair[date], [DAY_TEXT, DAY_TEXT], (DAY, DAY), [1, 2]),
    (Stop, {"at": POINT_DATA, "wait": "P1D"}, Stop(POINT, timedelta(1)), {"unit": "m"}),
    (Span, [POINT_DATA, DAY_TEXT], Span(POINT, DAY), []),
    (Spot[date], {"at": DAY_TEXT}, {"at": DAY}, {"seen": DAY_TEXT}),
    (NamedSpot, {"at": POINT_DATA, "name": "a"}, {"at": POINT, "name": "a"}, {"at": 1, "name": ""}),
    (Box[date], {"item": DAY_TEXT, "more": []}, Box(DAY), {"item": 1}),
    (Box, {"item": [1], "more": []}, Box([1]), {}),
    (DateBox, {"item": DAY_TEXT, "more": []}, DateBox(DAY), {"item": 1}),
    (Shelf[date], {"item": [DAY_TEXT], "more": [], "label": None}, Shelf([DAY]), {"item": [1]}),
    (Node, {"name": "a", "children": []}, Node("a"), {"name": "a", "children": [{}]}),
    (Point | None, None, None, 1),
    (int | str, "5", "5", 5.5),
    (float | int, 5, 5, "5"),
    (float | str, 5, 5.0, None),
    (date | str, DAY_TEXT, DAY, 1),
    (date | UUID | str, "other", "other", 1),
    (date | datetime, "2026-03-01T09:30:00", datetime(2026, 3, 1, 9, 30), "x"),
    (Color | Level | None, 1, Level.LOW, 3),
    (Cat | Dog | int, {"kind": "cat", "born": DAY_TEXT}, Cat("cat", DAY), {"kind": "cow"}),
    (ByNumber | ByName, {"key": "a"}, ByName("a"), {"key": None}),
    (list[ByNumber] | list[Point], [POINT_DATA], [POINT], [{}]),
    (Point | dict[str, date], {"x": DAY_TEXT}, {"x": DAY}, {"x": None}),
    (Tree, [[DAY_TEXT]], [[DAY]], [[1]]),
]


@pytest.mark.parametrize(("tp", "data", "built", "wrong"), CASES, ids=[str(c[0]) for c in CASES])
def test_a_type_is_described_built_and_dumped(tp, data, built, wrong):
    fields = {"x": attrs.field(type=type(None) if tp is None else tp)}
    cls = attrs.make_class("Holder", fields)
    schema = AttrsSchema(cls)
    for mode in ("input", "output"):
        described = schema.to_json_schema(mode=mode)
        Draft202012Validator.check_schema(described)
        Draft202012Validator(described).validate({"x": data})
    for each in (schema, AttrsSchema(cls, precheck=False)):
        got = value(each, {"x": data}).x
        assert (got, type(got)) == (built, type(built))
    assert schema.dump(cls(built)) == schema.dump({"x": built}) == {"x": data}
    assert paths(schema, {"x": wrong})[0][0] == "x"
    assert dump_paths(schema, cls(wrong))[0][0] == "x"


def test_a_sequence_is_built_as_cattrs_builds_it():
    expected = cattrs.structure([1], Sequence[int])
    assert value(holder(Sequence[int]), {"x": [1]}).x == expected


def test_the_schema_of_a_class():
    @attrs.define
    class Line:
        """One line.

        Of an order.
        """

        sku: str = attrs.field(metadata={"description": "The product."})
        color: Color = Color.RED
        note: str | None = None
        tags: list[str] = attrs.Factory(list)
        _user_id: int = attrs.field(default=1, alias="userId")
        total: float = attrs.field(init=False, default=0.0)

    assert AttrsSchema(Line).to_json_schema() == {
        "type": "object",
        "description": "One line.\n\nOf an order.",
        "properties": {
            "sku": {"type": "string", "description": "The product."},
            "color": {"type": "string", "enum": ["red", "green"], "default": "red"},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
            "tags": {"type": "array", "items": {"type": "string"}},
            "userId": {"type": "integer", "default": 1},
        },
        "required": ["sku"],
        "additionalProperties": False,
    }


def test_a_generated_docstring_is_no_description():
    assert "description" not in schema_of_x(holder(Stop)) | schema_of_x(holder(Span))


def test_a_default_that_could_not_be_sent_is_not_advertised():
    assert "default" not in schema_of_x(holder(float, default=float("inf")))
    assert "default" not in schema_of_x(holder(Point, default=POINT))
    implicit = holder(int, default=None)
    assert schema_of_x(implicit) == {"type": "integer"}
    assert implicit.dump(value(implicit, {})) == {"x": None}


def test_a_tagged_union_reports_the_branch_that_applies():
    schema = AttrsSchema(list[Cat | Dog | None])
    assert paths(schema, [None, {"kind": "dog", "born": DAY_TEXT, "tricks": "x"}]) == [
        (1, "tricks")
    ]
    dumped = schema.dump([{"kind": "dog", "born": DAY}, Cat("cat", DAY)])
    assert dumped == [{"kind": "dog", "born": DAY_TEXT}, {"kind": "cat", "born": DAY_TEXT}]


@pytest.mark.parametrize("name", ["attrs", "cl", "converter", "o", "res", "title", "type", "items"])
def test_any_field_name_works(name):
    cls = attrs.make_class("Odd", {name: attrs.field(type=date)})
    schema = AttrsSchema(cls)
    assert schema.dump(value(schema, {name: DAY_TEXT})) == {name: DAY_TEXT}


def test_two_classes_of_one_name_stay_apart():
    one, two = (attrs.make_class("Same", {"v": attrs.field(type=tp)}) for tp in (int, str))
    schema = AttrsSchema(tuple[one, one, two, two])
    assert paths(schema, [{"v": 1}, {"v": "a"}, {"v": 1}, {"v": "a"}]) == [(1, "v"), (2, "v")]


def test_the_old_api():
    @attr.s
    class Old:
        count = attr.ib(type=int)
        name = attr.ib(validator=attr.validators.instance_of(str))
        free = attr.ib(default=None)
        doubled = attr.ib(type=int, default=attr.Factory(lambda s: s.count * 2, takes_self=True))

    schema = as_schema(Old)
    assert value(schema, {"count": 2, "name": "a", "free": [1]}) == Old(2, "a", [1], 4)
    assert paths(schema, {"count": "2", "name": 1}) == [("count",), ("name",)]


def test_an_init_var_is_input_only():
    @dataclasses.dataclass
    class Scaled:
        size: int
        factor: dataclasses.InitVar[int]

        def __post_init__(self, factor):
            self.size *= factor

    schema = holder(Scaled)
    assert schema.dump(value(schema, {"x": {"size": 2, "factor": 3}})) == {"x": {"size": 6}}


def test_output_has_only_declared_fields():
    @attrs.frozen
    class Secret(Point):
        password: str = "hunter2"

    assert AttrsSchema(Point).dump(Secret(1, 2)) == POINT_DATA
    assert AttrsSchema(Point).dump({"x": 1, "_y": 2, "other": 3}) == POINT_DATA
    assert AttrsSchema(Point).dump({"x": 1}) == {"x": 1}


def test_a_corrupt_instance_is_reported():
    node = Node("a", [Node(5.9), Node("b", "abc"), Node("c")])
    del node.children[2].name
    expected = [("children", 0, "name"), ("children", 1, "children"), ("children", 2, "name")]
    assert dump_paths(AttrsSchema(Node), node) == expected


def test_a_cycle_in_the_output_is_an_issue():
    node = Node("a")
    node.children.append(node)
    assert dump_paths(AttrsSchema(Node), node)


def test_an_instance_in_an_untyped_field_is_dumped_by_its_wire_names():
    assert holder(Any).dump({"x": {"a": [POINT, Path("p")]}}) == {"x": {"a": [POINT_DATA, "p"]}}


def test_unknown_keys():
    data = {"x": 1, "z": 2}
    assert paths(AttrsSchema(Point), data) == [("z",)]
    assert value(AttrsSchema(Point, unknown="ignore"), data) == Point(1)
    assert value(AttrsSchema(ByNumber | ByName, unknown="ignore"), {"key": 1, "z": 2}) == ByNumber(
        1
    )
    assert value(AttrsSchema(Point, precheck=False), data) == Point(1)
    assert paths(AttrsSchema(Point, precheck=False, unknown="forbid"), data) == [("z",)]


def test_without_the_check_cattrs_rules_apply():
    schema = AttrsSchema(list[Point], precheck=False)
    assert value(schema, [{"x": "5"}]) == [Point(5)]
    assert paths(schema, [{"x": "five"}, {}, 3]) == [(0, "x"), (1, "x"), (2,)]
    assert issues(schema, None) == [((), "expected an array")]


@pytest.mark.parametrize(("tp", "data", "built", "wrong"), CASES, ids=[str(c[0]) for c in CASES])
def test_without_the_check_no_data_raises(tp, data, built, wrong):
    cls = attrs.make_class("Holder", {"x": attrs.field(type=tp)})
    schema = AttrsSchema(cls, precheck=False)
    for other in (wrong, None, True, 1.5, "x", [], [[]], {}, {"x": {}}):
        assert all(path[0] == "x" for path in paths(schema, {"x": other}))


class Opaque:
    pass


@attrs.define(init=False)
class OwnInit:
    a: int

    def __init__(self, text):
        self.a = int(text)


@attrs.define
class Growing(Generic[T]):
    inner: "Growing[list[T]] | None"


@pytest.mark.parametrize(
    ("tp", "message"),
    [
        (list[Opaque], r"Holder\.x: Opaque has no JSON form.*hooks"),
        (Box[Opaque], r"Box\.item: Opaque has no JSON form"),
        (set[Node], r"Holder\.x: .*no hash; freeze them"),
        (dict[Point, int], r"Holder\.x: the keys of a JSON object cannot be Point"),
        (Literal[b"a"], r"Holder\.x: b'a' is not a JSON"),
        ("Missing", r"Holder\.x: .*'Missing' cannot be evaluated"),
        (Annotated[int, attrs.validators.ge(0)], r"Holder\.x: .*field\(validator"),
        (OwnInit, r"Holder\.x: the constructor of OwnInit"),
        (Growing[int], r"Growing\.inner: .*without end"),
    ],
)
def test_what_cannot_work_fails_at_definition(tp, message):
    with pytest.raises(SchemaError, match=message):
        holder(tp)


def test_another_librarys_class_is_built_by_it_and_its_constraint_is_refused():
    import msgspec

    other = msgspec.defstruct("Other", [("a", int)], rename="upper")
    for converter in (None, cattrs.Converter()):
        schema = holder(list[other], converter)
        assert value(schema, {"x": [{"A": 1}]}).x == [other(1)]
        assert schema.dump(schema.native([other(1)])) == {"x": [{"A": 1}]}
    with pytest.raises(SchemaError, match="x"):
        holder(Annotated[int, msgspec.Meta(gt=0)])


def test_a_type_that_mentions_an_attrs_class_finds_the_bridge():
    for tp in (Point, list[Point], Stop, Span, Box[int], dict[str, Point | None]):
        assert as_schema(tp).vendor == "attrs"


def test_a_schema_pickles():
    schema = pickle.loads(pickle.dumps(AttrsSchema(Point, unknown="ignore")))
    assert value(schema, {"x": 1, "z": 2}) == Point(1)


def test_a_tool_call():
    @tool
    def mirror(point: Point) -> list[Point]:
        """Mirror a point."""
        return [point, Point(-point.x)]

    result = Toolset([mirror]).call("mirror", '{"x": 1, "y": 2}')
    assert result.data == [POINT_DATA, {"x": -1, "y": 0}]


def test_missing_cattrs_names_the_extra():
    script = """
import sys
sys.modules["cattrs"] = None
import attrs
from standard_tool import SchemaError, as_schema
assert as_schema(int).validate(1).value == 1
try:
    as_schema(attrs.make_class("A", ["a"]))
except SchemaError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "standard-tool[attrs]" in run.stdout


@pytest.mark.parametrize("kw_only", [False, True])
def test_each_plain_value_reaches_its_own_field(kw_only):
    @attrs.define
    class Reading:
        _value: float = attrs.field(alias="reading")
        unit: str = attrs.field(default="m", kw_only=kw_only)
        seen: bool = attrs.field(init=False, default=False)
        scale: float = 1
        tags: list[str] = attrs.Factory(list)

    schema = AttrsSchema(Reading)
    assert repr(value(schema, {"reading": 2})) == repr(Reading(2.0))
    data = {"tags": ["a"], "scale": 3, "unit": "s", "reading": 0.5}
    assert repr(value(schema, data)) == repr(Reading(0.5, unit="s", scale=3.0, tags=["a"]))
