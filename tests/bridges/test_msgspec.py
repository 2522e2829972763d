import dataclasses
import datetime as dt
import enum
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Annotated, Any, Generic, NamedTuple, NotRequired, TypedDict, TypeVar

import msgspec
import pytest
from msgspec import UNSET, Meta, Struct, UnsetType

from standard_tool import SchemaError, StandardToolValidationError, as_schema
from standard_tool_bridges import msgspec as bridge
from standard_tool_bridges.msgspec import MsgspecSchema

T = TypeVar("T")


class Page(Struct, Generic[T]):
    items: list[T]


class Patch(Struct, rename="camel", omit_defaults=True):
    user_id: int
    nick_name: str | UnsetType | None = UNSET
    is_admin: bool = False


class Move(Struct, tag="move", array_like=True):
    x: int
    y: int = 0


class Stop(Struct, tag="stop", array_like=True):
    pass


class Cat(Struct, tag=1, tag_field="kind"):
    lives: int = 9


class Dog(Struct, tag=2, tag_field="kind", frozen=True):
    pass


class Chain(Struct, Generic[T]):
    value: T
    rest: "Chain[T] | None" = None


class Envelope(Struct):
    body: msgspec.Raw


class Point(NamedTuple):
    x: int
    y: int = 0


class Options(TypedDict):
    zoom: int
    at: NotRequired[Point]


@dataclass
class Box:
    side: int
    area: int = field(init=False, default=0)

    def __post_init__(self):
        if self.side == 13:
            raise ValueError("unlucky - at `$.side`")
        self.area = self.side**2 // self.side * self.side


class File(Struct):
    path: PurePosixPath


def model(annotation, *default):
    return msgspec.defstruct("Model", [("f", annotation, *default)])


def issues(schema, value):
    return [(issue.path, issue.message) for issue in as_schema(schema).validate(value).issues]


@pytest.mark.parametrize(
    ("native", "data", "value"),
    [
        (Page[Patch], {"items": [{"userId": 1}]}, Page([Patch(1)])),
        (Patch, {"userId": 1, "nickName": None}, Patch(1, None)),
        (list[Move | Stop], [["move", 1, 2], ["stop"]], [Move(1, 2), Stop()]),
        (Envelope, {"body": {"a": [1]}}, Envelope(msgspec.Raw(b'{"a":[1]}'))),
        (Options, {"zoom": 1, "at": [1, 2]}, {"zoom": 1, "at": Point(1, 2)}),
        (dict[int, bytes], {"1": "YQ=="}, {1: b"a"}),
        (list[Cat | Dog], [{"kind": 2}, {"kind": 1, "lives": 3}], [Dog(), Cat(3)]),
        (set[Dog], [{"kind": 2}], {Dog()}),
        (Annotated[float, Meta(multiple_of=0.25)], 19.75, 19.75),
        (frozenset[int], [1, 8, 200], frozenset({200, 8, 1})),
    ],
)
def test_round_trip(native, data, value):
    schema = as_schema(native)
    assert schema.validate(data).value == value
    assert schema.dump(value) == data


def test_array_like_unions_are_told_apart_by_their_tag():
    assert issues(Move | Stop, ["move", "1"]) == [((1,), "expected an integer, got a string")]
    assert issues(Move | Stop, ["jump"]) == [((0,), 'expected one of "move", "stop"')]


def test_a_tag_is_required_only_where_it_picks_a_member():
    assert as_schema(Cat | None).validate({}).value == Cat()
    assert issues(Cat | Dog, {}) == [(("kind",), "required key is missing; expected one of 1, 2")]


def test_each_parametrization_of_a_recursive_generic_has_its_own_schema():
    pair = tuple[Chain[int], Chain[str]]
    chain = {"value": 1, "rest": {"value": "a"}}
    assert [path for path, _ in issues(pair, [chain, chain])] == [
        (0, "rest", "value"),
        (1, "value"),
    ]


def test_a_decimal_step_is_refused_and_its_way_out_is_exact():
    with pytest.raises(SchemaError, match=r"Model\.f: .*extra_json_schema={'multipleOf': 0\.01}"):
        as_schema(model(Annotated[float, Meta(multiple_of=0.01)]))
    price = Annotated[float, Meta(extra_json_schema={"multipleOf": 0.01})]
    assert as_schema(price).validate(19.99).value == 19.99
    assert issues(price, 19.995) == [((), "expected a multiple of 0.01")]


def test_a_null_default_on_a_type_without_null_can_be_dumped():
    native = model(int, None)
    assert as_schema(native).dump(native()) == {"f": None}
    assert issues(native, {"f": None}) == [(("f",), "expected an integer, got null")]


def test_a_combination_of_flags_can_be_dumped():
    access = enum.Flag("Access", "READ WRITE")
    assert as_schema(access).dump(access.READ | access.WRITE) == 3


def test_two_wrong_fields_are_both_reported():
    assert [path for path, _ in issues(Patch, {"userId": "", "isAdmin": 1})] == [
        ("isAdmin",),
        ("userId",),
    ]


def test_a_derived_field_is_output_only():
    schema = as_schema(Box)
    assert list(schema.to_json_schema()["properties"]) == ["side"]
    assert schema.dump(Box(2)) == {"side": 2, "area": 4}


def test_a_validators_message_is_kept_and_its_bugs_propagate():
    message = "unlucky - at `$.side`"
    assert issues(Box, {"side": 13}) == [((), message)]
    assert issues(Page[Box], {"items": [{"side": 1}, {"side": 13}]}) == [(("items", 1), message)]
    assert issues(dict[str, Box], {"a": {"side": 1}, "b": {"side": 13}}) == [(("b",), message)]
    with pytest.raises(ZeroDivisionError):
        as_schema(Box).validate({"side": 0})


def test_a_refusal_with_no_words_still_has_a_message():
    class Silent(Struct):
        def __post_init__(self):
            raise ValueError

    assert issues(Silent, {}) == [((), "invalid value")]


def test_an_offset_can_be_demanded():
    aware = Annotated[dt.datetime, Meta(tz=True)]
    assert issues(aware, "2026-01-01T00:00:00") == [((), "expected a UTC offset (Z or +HH:MM)")]


def test_a_returned_mapping_may_use_attribute_names():
    assert as_schema(Patch).dump({"user_id": 1, "password": "x"}) == {"userId": 1}
    assert as_schema(Decimal).dump(1.5) == "1.5"


def test_a_subclass_does_not_leak():
    class Private(Patch):
        password: str = ""

    assert as_schema(list[Patch]).dump([Private(1, password="x")]) == [{"userId": 1}]


def test_nan_is_found_where_the_schema_is_open():
    with pytest.raises(StandardToolValidationError, match=r"a\.0: expected a finite number"):
        as_schema(dict[str, Any]).dump({"a": [float("inf")]})


def test_hooks():
    hooks = {"dec_hook": lambda cls, value: cls(value), "enc_hook": str}
    assert MsgspecSchema(File, **hooks).to_json_schema()["properties"] == {"path": {}}
    schema = MsgspecSchema(File, **hooks, schema_hook=lambda cls: {"type": "string"})
    assert schema.dump(schema.validate({"path": "a//b"}).value) == {"path": "a/b"}
    assert issues(schema, {"path": 1}) == [(("path",), "expected a string, got an integer")]


class Untagged(Struct):
    parent: "Untagged | None"
    either: Patch | File


class Outer(Struct):
    inner: list[Untagged]


@pytest.mark.parametrize(
    ("native", "words"),
    [
        (model(Callable[[], int]), r"Model\.f: .*Callable.* has no JSON form"),
        (Outer, r"Untagged\.either: .*Struct tags"),
        (model(set[Cat]), r"Model\.f: .*no hash; freeze"),
        (model(frozenset[list[int] | None]), r"Model\.f: .*no hash"),
        (model(dict[bool, int]), r"Model\.f: .*keys.*use str"),
        (model(dict[tuple[int, int], int]), r"Model\.f: .*keys"),
    ],
)
def test_what_msgspec_cannot_decode_names_the_field(native, words):
    with pytest.raises(SchemaError, match=words):
        as_schema(native)


def test_a_change_in_the_wording_of_msgspecs_errors_is_loud(monkeypatch):
    monkeypatch.setattr(bridge, "_LOCATION", re.compile("(never) (matches)"))
    with pytest.raises(RuntimeError, match="cannot read the errors of msgspec"):
        bridge._self_check.__wrapped__()


class Queue(Struct):
    days: deque[dt.date]
    found: dict[str, re.Pattern[str]]
    later: "deque[Queue] | None" = None


def test_a_struct_holds_generic_types_that_msgspec_does_not_know():
    inner = {"days": ["2026-03-01"], "found": {"a": "a+"}, "later": None}
    schema, sent = as_schema(Queue), inner | {"later": [inner]}
    queue = schema.validate(sent).value
    assert queue.later == deque([Queue(deque([dt.date(2026, 3, 1)]), {"a": re.compile("a+")})])
    assert schema.dump(queue) == sent
    (issue,) = schema.validate(inner | {"found": {"a": "("}}).issues
    assert issue.path == ("found", "a")


@dataclass
class Limits:
    low: int
    high: int = 9


@pytest.mark.parametrize("tracked", [True, False])
def test_an_echoed_dataclass_keeps_its_defaults(tracked):
    holder = msgspec.defstruct("Holder", [("limits", Limits)], gc=tracked)
    schema = as_schema(list[holder])
    built = schema.validate([{"limits": {"low": 1}}]).value
    assert schema.dump(built) == [{"limits": {"low": 1, "high": 9}}]


@pytest.mark.parametrize("option", [{"dump_only": True}, {"data_key": "isAdmin"}])
def test_a_marker_that_msgspec_would_ignore_in_a_type_argument_is_refused(option):
    marker = pytest.importorskip("marshmallow").fields.Bool(**option)
    user = dataclasses.make_dataclass("User", [("admin", Annotated[bool, marker], False)])

    class Holder(Struct, Generic[T]):
        item: T

    with pytest.raises(
        SchemaError, match=r"Holder\.item: .*ignore the marker on the field 'admin'"
    ):
        as_schema(Holder[user])
