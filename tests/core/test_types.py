"""The types that need no library: their wire forms, their values, and what is refused."""

import enum
import ipaddress
import os
import pickle
import re
import sqlite3
from collections import ChainMap, Counter, OrderedDict, UserString, abc, defaultdict, deque
from contextlib import closing
from dataclasses import InitVar, dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    NamedTuple,
    NotRequired,
    Protocol,
    Self,
    TypedDict,
    TypeGuard,
    TypeVar,
)
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest

from standard_tool import Issue, SchemaError, StandardToolValidationError, Toolset, as_schema, tool
from standard_tool.bridging import descriptions

T = TypeVar("T")
ID = "12345678-1234-5678-1234-567812345678"
DAY, DAY_TEXT = date(2026, 3, 1), "2026-03-01"


class Colour(enum.Enum):
    """A colour."""

    RED = "red"
    BLUE = "blue"


class Odd(enum.Enum):
    HALF = 0.5
    PAIR = (1, 2)
    YES = True


class Tags(list[Colour]):
    pass


@dataclass(frozen=True)
class Named:
    name: str


@dataclass
class Aged:
    name: str
    age: int = 0


@dataclass
class Cat:
    kind: Literal["cat"]
    home: Path


@dataclass
class Dog:
    kind: Literal["dog"]
    home: Path


class Text(TypedDict):
    type: NotRequired[Literal["text"]]
    text: str


class Link(TypedDict):
    type: Literal["link"]
    to: Path


@dataclass
class Folder(Generic[T]):
    children: list["Folder[T]"]
    item: T


@dataclass
class Chain:
    at: date
    rest: Self | None = None


class Span(NamedTuple):
    start: Path
    end: date | None = None


@dataclass(init=False)
class OwnInit:
    at: Path
    tags: list[str] = field(default_factory=list)

    def __init__(self, directory, name):
        self.at, self.tags = Path(directory, name), []


# A type, its data, and the value that is built.
CASES = [
    (Path, "a/b", Path("a/b")),
    (PurePosixPath, "a", PurePosixPath("a")),
    (os.PathLike[str], "a", Path("a")),
    (ipaddress.IPv4Address, "192.0.2.1", ipaddress.ip_address("192.0.2.1")),
    (ipaddress.IPv6Address, "fe80::1%eth0", ipaddress.ip_address("fe80::1%eth0")),
    (ipaddress.IPv4Network, "192.0.2.0/24", ipaddress.ip_network("192.0.2.0/24")),
    (ipaddress.IPv6Interface, "2001:db8::1/32", ipaddress.ip_interface("2001:db8::1/32")),
    (ZoneInfo, "UTC", ZoneInfo("UTC")),
    (re.Pattern[str], "(?P<a>b)", re.compile("(?P<a>b)")),
    (Fraction, "1/3", Fraction(1, 3)),
    (complex, "1+2j", 1 + 2j),
    (Literal[0.5], 0.5, 0.5),
    (Literal[Colour.RED, 1], "red", Colour.RED),
    (Odd, [1, 2], Odd.PAIR),
    (Odd, True, Odd.YES),
    (abc.Hashable, 1, 1),
    (abc.Iterable[date], [DAY_TEXT], [DAY]),
    (deque[Path], ["a"], deque([Path("a")])),
    (frozenset[Path], ["a", "b"], frozenset({Path("b"), Path("a")})),
    (Tags, ["red"], Tags([Colour.RED])),
    (OrderedDict[str, date], {"a": DAY_TEXT}, OrderedDict(a=DAY)),
    (Counter[Colour], {"red": 2}, Counter({Colour.RED: 2})),
    (defaultdict[int, list[int]], {"1": []}, defaultdict(list, {1: []})),
    (ChainMap[str, int], {"a": 1}, ChainMap({"a": 1})),
    (dict[Path, int], {"a": 1}, {Path("a"): 1}),
    (dict[bool, int], {"true": 1}, {True: 1}),
    (dict[float, Path], {"1.5": "a"}, {1.5: Path("a")}),
    (dict[int | date, int], {"1": 1, DAY_TEXT: 2}, {1: 1, DAY: 2}),
    (dict[Literal[1, "a"], int], {"1": 1, "a": 2}, {1: 1, "a": 2}),
    (date | Literal["today"], "today", "today"),
    (date | Literal["today"], DAY_TEXT, DAY),
    (str | UUID, ID, UUID(ID)),
    (str | UUID, "other", "other"),
    (str | bytes, "abcd", "abcd"),
    (ZoneInfo | Path, "not/a/zone", Path("not/a/zone")),
    (
        ipaddress.IPv4Address | ipaddress.IPv4Network,
        "10.0.0.0/8",
        ipaddress.ip_network("10.0.0.0/8"),
    ),
    (date | datetime | time, "09:30:00", time(9, 30)),
    (list[int] | list[date], [DAY_TEXT], [DAY]),
    (Named | Aged, {"name": "a"}, Named("a")),
    (Named | Aged, {"name": "a", "age": 1}, Aged("a", 1)),
    (dict | Named, {"name": "a"}, Named("a")),
    (Named | dict, {"name": "a", "more": 1}, {"name": "a", "more": 1}),
    (Cat | Dog | None, {"kind": "dog", "home": "a"}, Dog("dog", Path("a"))),
    (Text | Link, {"text": "a"}, {"text": "a"}),
    (Text | Link, {"type": "link", "to": "a"}, {"type": "link", "to": Path("a")}),
    (
        Folder[Path],
        {"children": [{"children": [], "item": "b"}], "item": "a"},
        Folder([Folder([], Path("b"))], Path("a")),
    ),
    (Chain, {"at": DAY_TEXT, "rest": {"at": DAY_TEXT, "rest": None}}, Chain(DAY, Chain(DAY))),
    (Span, ["a", DAY_TEXT], Span(Path("a"), DAY)),
    (OwnInit, {"at": "a/b", "tags": []}, OwnInit("a", "b")),
]


@pytest.mark.parametrize(("annotation", "data", "value"), CASES, ids=[str(c[0]) for c in CASES])
def test_a_type_loads_and_dumps_alone_and_nested(annotation, data, value):
    for schema in (as_schema(annotation), as_schema(annotation, precheck=False)):
        built = schema.validate(data).value
        assert (built, type(built)) == (value, type(value))
        assert schema.dump(value) == data
    nested = as_schema(dict[str, list[annotation]])
    assert nested.validate({"a": [data]}).value == {"a": [value]}
    assert nested.dump({"a": [value]}) == {"a": [data]}


@pytest.mark.parametrize("annotation", dict.fromkeys(case[0] for case in CASES), ids=str)
def test_without_the_check_wrong_data_is_an_issue_and_never_an_exception(annotation):
    schema = as_schema(annotation, precheck=False)
    results = [schema.validate(data) for data in (None, True, 1.5, "(", [], [[]], {}, {"x": {}})]
    assert annotation is abc.Hashable or any(result.issues for result in results)


@pytest.mark.parametrize(
    ("annotation", "data", "expected"),
    [
        (ZoneInfo, "../../etc/passwd", "an IANA time zone"),
        (ZoneInfo, "Europe", "an IANA time zone"),
        (re.Pattern, "(", "a regular expression"),
        (ipaddress.IPv4Network, "10.0.0.1/8", "an IPv4 network"),
        (complex, "one", "a complex number"),
    ],
)
def test_text_that_its_class_refuses_is_an_issue_that_does_not_repeat_it(
    annotation, data, expected
):
    issues = as_schema(list[annotation]).validate([data, data]).issues
    assert [issue.path for issue in issues] == [(0,), (1,)]
    assert issues[0].message.startswith(f"expected {expected}")


def test_a_fraction_takes_a_number_and_no_huge_exponent():
    assert as_schema(Fraction).validate(0.1).value == Fraction(1, 10)
    assert as_schema(Fraction).validate("1e999999999").issues


def test_an_iterator_is_given_and_taken():
    schema = as_schema(abc.Iterator[Path])
    assert next(schema.validate(["a"]).value) == Path("a")
    assert schema.dump(Path(name) for name in "ab") == ["a", "b"]


def test_aliases_may_be_generic_and_recursive():
    alias = pytest.importorskip("typing_extensions").TypeAliasType
    tree = alias("Tree", "T | list[Tree[T]] | dict[str, Tree[T]]", type_params=(T,))
    schema = as_schema(tree[date])
    assert schema.validate([DAY_TEXT, {"a": [DAY_TEXT]}]).value == [DAY, {"a": [DAY]}]
    assert schema.dump([DAY, {"a": [DAY]}]) == [DAY_TEXT, {"a": [DAY_TEXT]}]
    assert schema.validate([[1]]).issues[0].path == (0, 0)


def test_an_alias_that_is_its_own_member_is_refused():
    loop = pytest.importorskip("typing_extensions").TypeAliasType("Loop", "Loop | int")
    with pytest.raises(SchemaError, match="Loop is defined as itself"):
        as_schema(loop)


class ByPath(TypedDict):
    rest: "ByPath | ByNumber | None"
    key: Path


class ByNumber(TypedDict):
    rest: "ByPath | ByNumber | None"
    key: int


def test_a_deep_union_with_no_tag_is_not_dumped_twice_at_each_level():
    data = None
    for _ in range(40):
        data = {"rest": data, "key": 1}
    assert as_schema(ByNumber).dump(data) == data


def test_a_typed_dict_may_take_other_keys():
    backport = pytest.importorskip("typing_extensions").TypedDict
    schema = as_schema(backport("Dates", {"name": str}, extra_items=date))
    assert schema.validate({"name": "a", "on": DAY_TEXT}).value == {"name": "a", "on": DAY}
    assert schema.validate({"name": "a", "on": 1}).issues[0].path == ("on",)


def test_post_init_runs_once_and_every_refusal_is_reported():
    runs = []

    @dataclass
    class Scaled:
        size: int
        factor: InitVar[int] = 1

        def __post_init__(self, factor):
            runs.append(self.size)
            if factor < 1:
                raise ValueError("too small")

    data = [{"size": 1, "factor": 0}, {"size": 2}, {"size": 3, "factor": 0}]
    issues = as_schema(list[Scaled]).validate(data).issues
    assert issues == (Issue("too small", (0,)), Issue("too small", (2,)))
    assert runs == [1, 2, 3]


def test_a_subclass_does_not_leak_through_a_map_in_the_union():
    @dataclass
    class Private(Aged):
        password: str = "hunter2"

    assert as_schema(Aged | dict).dump(Private("a")) == {"name": "a", "age": 0}


@pytest.mark.parametrize("annotation", [dict, dict[str, int], dict[int | str, int], dict[Any, int]])
def test_keys_that_are_the_same_once_dumped_are_an_issue(annotation):
    with pytest.raises(StandardToolValidationError, match="two keys"):
        as_schema(annotation).dump({1: 1, "1": 2})


@pytest.mark.parametrize(
    ("annotation", "data"),
    [(dict[Path, int], {"a/b": 1, "a//b": 2}), (dict[Decimal, int], {"1.0": 1, "1.00": 2})],
)
def test_keys_that_are_the_same_once_built_are_an_issue(annotation, data):
    assert as_schema(annotation).validate(data).issues


@dataclass
class Base:
    """A base.

    Attributes:
        colour: From the docstring.
        marked: Loses to the annotation.
    """

    colour: Colour
    marked: Annotated[int, "From the annotation."]


@dataclass
class Described(Base):
    optional: "Annotated[int, 'From under None.'] | None"
    noted: int = field(metadata={"description": "From the metadata."})
    untrue: str = None


def test_a_description_is_found_in_every_usual_place():
    expected = {
        "colour": "From the docstring.",
        "marked": "From the annotation.",
        "optional": "From under None.",
        "noted": "From the metadata.",
    }
    properties = as_schema(Described).to_json_schema()["properties"]
    assert {name: properties[name]["description"] for name in expected} == expected
    assert descriptions(Described) == expected
    assert properties["untrue"] == {"type": "string"}


def test_annotated_types_constraints_need_no_library():
    at = pytest.importorskip("annotated_types")
    bounded = as_schema(list[Annotated[int | None, at.Interval(ge=1, lt=5), at.MultipleOf(2)]])
    number = {"type": "integer", "minimum": 1, "exclusiveMaximum": 5, "multipleOf": 2}
    assert bounded.to_json_schema()["items"] == {"anyOf": [number, {"type": "null"}]}
    for annotation, good, bad, message in [
        (Annotated[list[Path], at.Len(1, 2)], ["a"], [], "at least 1"),
        (Annotated[date, at.Gt(DAY)], "2026-03-02", DAY_TEXT, "must be after 2026-03-01"),
        (Annotated[bytes, at.MaxLen(1)], "YQ==", "YWI=", "at most 1"),
        (Annotated[datetime, at.Timezone(...)], f"{DAY}T00:00:00Z", f"{DAY}T00:00:00", "offset"),
        (at.LowerCase[str], "a", "A", "fails a test"),
        (Annotated[str, at.Not(str.isdigit)], "a", "1", "fails a test"),
    ]:
        for schema in (as_schema(list[annotation]), as_schema(list[annotation], precheck=False)):
            assert schema.validate([good]).issues is None
            (issue,) = schema.validate([good, bad]).issues
            assert (issue.path, message in issue.message) == ((1,), True)


@dataclass
class Job:
    db: sqlite3.Connection


@pytest.mark.parametrize(
    ("annotation", "words"),
    [
        (list[Job], r"^Job\.db: Connection has no JSON form"),
        (abc.Callable[[], int], "Callable.* has no JSON form"),
        (range, "only as a result"),
        (dict[tuple[int, int], int], "keys of a JSON object"),
        (set[Aged], "no hash; freeze"),
        (tuple[int, *tuple[str, ...]], "has no JSON form"),
    ],
)
def test_what_has_no_json_form_is_named(annotation, words):
    with pytest.raises(SchemaError, match=words):
        as_schema(annotation)


def test_a_schema_pickles():
    schema = pickle.loads(pickle.dumps(as_schema(list[Cat | Dog])))
    assert schema.validate([{"kind": "cat", "home": "a"}]).value == [Cat("cat", Path("a"))]


def test_a_time_must_have_an_offset_just_if_its_bound_has():
    at = pytest.importorskip("annotated_types")
    schema = as_schema(Annotated[datetime, at.Gt(datetime(2026, 3, 1, 12))])
    assert schema.validate("2026-03-01T13:00:00").value.hour == 13
    assert "must be after" in schema.validate("2026-03-01T11:00:00").issues[0].message
    assert "offset" in schema.validate("2026-03-01T13:00:00Z").issues[0].message


def test_a_constraint_that_no_value_could_meet_is_refused():
    at = pytest.importorskip("annotated_types")
    for annotation in (Annotated[list[int], at.Gt(0)], Annotated[int, at.MaxLen(2)]):
        with pytest.raises(SchemaError, match="does not apply"):
            as_schema(annotation)


def test_a_literal_may_hold_an_alias():
    alias = pytest.importorskip("typing_extensions").TypeAliasType("Mode", Literal["a", "b"])
    assert as_schema(Literal[alias, "c"]).to_json_schema()["enum"] == ["a", "b", "c"]


def test_a_function_in_a_union_is_left_to_callers_in_python():
    assert as_schema(str | abc.Callable[[], str]).to_json_schema() == {"type": "string"}
    with pytest.raises(SchemaError, match="has no JSON form"):
        as_schema(abc.Callable[[], str] | None)


Days = date | list["Days"]


def test_a_plain_alias_may_name_itself_in_a_signature():
    @tool
    def echo(days: Days) -> abc.Iterator[Days]:
        assert days == [DAY, [[DAY]]]
        yield days

    sent = [DAY_TEXT, [[DAY_TEXT]]]
    assert Toolset([echo]).call("echo", {"days": sent}).data == [sent]
    with pytest.raises(StandardToolValidationError):
        echo.execute({"days": [[[1]]]})
    with pytest.raises(SchemaError, match="make it a `type` alias"):
        as_schema(Days)


class HasName(Protocol):
    name: str


def row():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute("select 1 as id").fetchone()


@pytest.mark.parametrize(
    ("annotation", "value", "data"),
    [
        (UserString, UserString("a"), "a"),
        (sqlite3.Row, row(), {"id": 1}),
        (list[HasName], [Named("a")], [{"name": "a"}]),
        (TypeGuard[int], True, True),
    ],
)
def test_what_only_a_result_can_be(annotation, value, data):
    def give():
        return value

    for declared in annotation, Any:
        give.__annotations__["return"] = declared
        assert Toolset([tool(give)]).call("give", {}).data == data


def test_a_tally_keeps_its_values_even_if_they_are_integers():
    series = pytest.importorskip("pandas").Series([7, 7, 2, 9])
    assert as_schema(Any).dump(series.value_counts()) == {"7": 2, "2": 1, "9": 1}
    assert as_schema(list[int]).dump(series[series > 2]) == [7, 7, 9]


def test_labels_that_are_integers_are_kept():
    pandas, dump = pytest.importorskip("pandas"), as_schema(Any).dump
    frame = pandas.DataFrame({2024: [1, 2], 2025: [3, 4]})
    assert dump(frame.sum()) == {"2024": 3, "2025": 7}
    assert dump(frame.loc[0]) == {"2024": 1, "2025": 3}
    assert [row["index"] for row in dump(frame.T)] == [2024, 2025]
    assert dump(frame[2024]) == [1, 2]
    people = pandas.DataFrame({"name": ["Ada", "Bo"], "age": [36, 7]})
    assert dump(people[people.age < 18]) == [{"name": "Bo", "age": 7}]
    assert dump(people[people.age < 18]["name"]) == ["Bo"]


def test_a_key_may_be_a_union_with_a_decimal():
    loaded = as_schema(dict[int | Decimal, str]).validate({"1.5": "a", "2": "b"}).value
    assert list(map(repr, loaded)) == ["Decimal('1.5')", "Decimal('2')"]
