"""The mashumaro bridge, against mashumaro's own `from_dict` and `to_dict`."""

import enum
import functools
import pickle
from collections import ChainMap, Counter, deque
from dataclasses import dataclass, field, make_dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, Self, TypedDict, TypeVar
from uuid import UUID

import pytest
from mashumaro import DataClassDictMixin, field_options, pass_through
from mashumaro.config import BaseConfig
from mashumaro.dialect import Dialect
from mashumaro.mixins.json import DataClassJSONMixin
from mashumaro.types import Alias, Discriminator, SerializableType, SerializationStrategy

from standard_tool import Issue, SchemaError, Toolset, as_schema, tool
from standard_tool_bridges import mashumaro as bridge
from standard_tool_bridges.mashumaro import MashumaroSchema

T = TypeVar("T")
Access = enum.Flag("Access", "READ WRITE")
STR, NULL = {"type": "string"}, {"type": "null"}


@dataclass
class Login(DataClassJSONMixin):
    user_name: str = field(metadata=field_options(alias="userName"))
    password: str = field(metadata=field_options(serialize="omit"))

    def __post_init__(self):
        if self.user_name == "root":
            raise ValueError("root may not log in")


@dataclass
class Plain:
    wait: timedelta


@dataclass
class Box(DataClassDictMixin, Generic[T]):
    item: T


class Point(NamedTuple):
    x: int
    day: date


class Row(TypedDict):
    wait: timedelta


class Airport(SerializableType):
    def __init__(self, code):
        self.code = code

    def __eq__(self, other):
        return self.code == other.code

    def _serialize(self) -> str:
        return self.code

    @classmethod
    def _deserialize(cls, value: str):
        return cls(value)


class Stamp(SerializationStrategy):
    def serialize(self, value) -> float:
        return value.timestamp()

    def deserialize(self, value: float):
        return datetime.fromtimestamp(value, UTC)


def holder(tp, config=None, default=(), **metadata):
    options = {"default": default[0]} if default else {}
    namespace = {"__annotations__": {"x": tp}, "x": field(metadata=metadata, **options)}
    namespace |= {"Config": type("Config", (BaseConfig,), config or {}), "__module__": __name__}
    # mashumaro's generated code finds a class through its module.
    name = f"Holder{len(globals())}"
    globals()[name] = dataclass(type(name, (DataClassDictMixin,), namespace))
    return globals()[name]


def of_x(cls, mode="input"):
    return as_schema(cls).to_json_schema(mode=mode)["properties"]["x"]


def assert_as_mashumaro(cls, data):
    schema, expected = as_schema(cls), cls.from_dict(data)
    assert schema.vendor == "mashumaro"
    result = schema.validate(data)
    assert (result.issues, result.value) == (None, expected)
    assert schema.dump(expected) == expected.to_dict()


@pytest.mark.parametrize(
    ("tp", "data", "wrong"),
    [
        (timedelta, 90.5, "PT1M"),
        (timezone, "UTC+03:00", 3),
        (bytes, "aGk=", 1),
        (Decimal, "1.10", "one"),
        (Fraction, "1/3", None),
        (UUID, str(UUID(int=1)), "x"),
        (Path, "a", 1),
        (IPv4Address, "192.0.2.1", "x"),
        (Access, 3, "READ"),
        (deque[date], ["2026-03-01"], [1]),
        (Counter[str], {"a": 1}, {"a": "b"}),
        (ChainMap[str, int], [{"a": 1}], {"a": 1}),
        (Point, [1, "2026-03-01"], {"x": 1}),
        (Row, {"wait": 1.5}, {"wait": "PT1S"}),
        (Plain, {"wait": 1.5}, {"wait": "PT1S"}),
        (Box[timedelta], {"item": 1.5}, {"item": "a"}),
        (Airport, "CDG", 1),
        (list[Login] | None, [{"userName": "ada", "password": "x"}], [{"user_name": "ada"}]),
        (Self | None, {"x": None}, {"x": 1}),
        (int | str, "5", 5.5),
    ],
    ids=str,
)
def test_a_type_has_mashumaros_wire_form(tp, data, wrong):
    cls = holder(tp)
    assert_as_mashumaro(cls, {"x": data})
    assert as_schema(cls).validate({"x": wrong}).issues[0].path[0] == "x"


def test_an_omitted_field_never_leaves():
    @tool
    def typed(login: Login) -> list[Login | None]:
        """Under a declared type."""
        return [login, {"user_name": "ada", "password": "hush"}]

    @tool
    def untyped(login: Login):
        """Under no type."""
        return [login, {"held": [Box(login)]}]

    tools, data = Toolset([typed, untyped]), {"userName": "ada", "password": "hush"}
    shown = {"user_name": "ada"}
    assert tools.call("typed", data).data == [shown, shown]
    assert tools.call("untyped", data).data == [shown, {"held": [{"item": shown}]}]


def test_a_dataclass_with_mashumaros_options_needs_no_mixin():
    @dataclass
    class Token:
        id: Annotated[int, Alias("Id")]
        key: str = field(default="hush", metadata=field_options(serialize="omit"))

    schema = as_schema(Token)
    assert schema.dump(schema.validate({"Id": 1}).value) == {"id": 1}
    assert not MashumaroSchema.claims(Plain)
    assert MashumaroSchema(Plain).validate({"wait": 1}).value == Plain(timedelta(seconds=1))


@pytest.mark.parametrize("by_dialect", [False, True])
@pytest.mark.parametrize(
    ("tp", "options", "data"),
    [
        (int | None, {"omit_none": True}, None),
        (Point, {"namedtuple_as_dict": True}, {"x": 1, "day": "2026-03-01"}),
        (list[datetime], {"serialization_strategy": {datetime: Stamp()}}, [1.5]),
        (int, {"serialization_strategy": {int: {"serialize": hex}}}, 255),
    ],
)
def test_an_option_of_the_config_or_its_dialect(tp, options, data, by_dialect):
    config = {"dialect": type("Own", (Dialect,), options)} if by_dialect else options
    assert_as_mashumaro(holder(tp, config), {"x": data})


def test_aliases():
    assert_as_mashumaro(holder(int, {"aliases": {"x": "y"}}), {"y": 1})
    both = holder(Annotated[int, Alias("y")], {"serialize_by_alias": True})
    assert_as_mashumaro(both, {"y": 1})
    assert as_schema(both).dump({"x": 1}) == {"y": 1}


def test_a_fields_own_functions():
    stamped = holder(datetime | None, default=[None], serialization_strategy=Stamp())
    assert of_x(stamped, "output") == {"anyOf": [{"type": "number"}, NULL]}
    for data in ({"x": 1.5}, {"x": None}, {}):
        assert_as_mashumaro(stamped, data)
    masked = holder(str, serialize=lambda _: "***")
    assert as_schema(masked).dump(masked("hush")) == as_schema(masked).dump({"x": "hush"})
    assert as_schema(masked).dump(masked("hush")) == {"x": "***"}
    assert of_x(holder(list[str], deserialize=lambda text: text.split())) == {}
    assert of_x(holder(list[str], deserialize=str.split, json_schema=STR)) == STR
    assert of_x(holder(date, serialization_strategy=pass_through)) == {}
    assert_as_mashumaro(holder(Point, serialize="as_dict"), {"x": [1, "2026-03-01"]})


def test_the_hooks_of_a_class_have_the_last_word():
    @dataclass
    class Card(DataClassDictMixin):
        number: int

        def __post_serialize__(self, d):
            return {"last": str(d["number"])[-2:]}

    assert_as_mashumaro(holder(list[Card]), {"x": [{"number": 1234}]})
    assert as_schema(Card).dump(Card(1234)) == {"last": "34"}


@dataclass
class Shape(DataClassDictMixin):
    class Config(BaseConfig):
        discriminator = Discriminator(field="kind", include_subtypes=True)


@dataclass
class Circle(Shape):
    radius: int
    kind: Literal["circle"] = "circle"


@dataclass
class Square(Shape):
    side: int
    kind = "square"


@pytest.mark.parametrize(
    "tp", [Shape, Annotated[Circle | Square, Discriminator(field="kind", include_supertypes=True)]]
)
def test_a_discriminator(tp):
    cls = holder(list[tp])
    assert_as_mashumaro(
        cls, {"x": [{"kind": "circle", "radius": 1}, {"kind": "square", "side": 1}]}
    )
    for data, path in [({"radius": 1}, "kind"), ({"kind": "square", "side": "a"}, "side")]:
        assert [i.path for i in as_schema(cls).validate({"x": [data]}).issues] == [("x", 0, path)]
    assert as_schema(tp).validate({"kind": "square", "side": 1}).value == Square(1)


@pytest.mark.parametrize(
    ("tp", "data"),
    [
        (list[Circle | Square], [{"kind": "circle", "radius": 1}]),
        (dict[str, tuple[Circle | Square, ...]] | None, {"a": [{"kind": "circle", "radius": 1}]}),
    ],
    ids=str,
)
def test_a_discriminator_reaches_into_containers(tp, data):
    cls = holder(Annotated[tp, Discriminator(field="kind", include_supertypes=True)])
    assert_as_mashumaro(cls, {"x": data})


class SinceMarch(SerializationStrategy, use_annotations=True):
    def serialize(self, value) -> timedelta:
        return value - date(2026, 3, 1)

    def deserialize(self, value: timedelta):
        return date(2026, 3, 1) + value


def test_with_use_annotations_a_strategy_takes_and_gives_mashumaros_forms():
    cls = holder(date, serialization_strategy=SinceMarch())
    assert of_x(cls) == of_x(cls, "output") == {"type": "number"}
    assert_as_mashumaro(cls, {"x": 86400})
    assert as_schema(cls).dump({"x": date(2026, 3, 2)}) == {"x": 86400}


def test_a_rejection_is_at_its_place():
    logins = [{"userName": name, "password": ""} for name in ("ada", "root")]
    result = as_schema(holder(dict[str, list[Login]], alias="y")).validate({"y": {"a": logins}})
    assert result.issues == (Issue("root may not log in", ("y", "a", 1)),)


def test_without_the_check_mashumaro_decides():
    schema = as_schema(holder(list[Login], {"forbid_extra_keys": True}), precheck=False)
    assert schema.validate({"x": [{"userName": 5, "password": 6}]}).value.x == [Login("5", "6")]
    assert schema.validate({"x": [{}]}).issues == (
        Issue("required key is missing", ("x", 0, "userName")),
    )
    assert schema.validate({"x": [], "y": 1}).issues == (Issue("unknown key", ("y",)),)


def test_what_mashumaro_cannot_convert_is_refused():
    with pytest.raises(SchemaError, match="mashumaro cannot decode"):
        MashumaroSchema(make_dataclass("Holder", [("x", complex)]))


def test_a_value_under_any_and_a_pickled_schema():
    schema = pickle.loads(pickle.dumps(as_schema(Box[Any])))
    assert schema.dump(Box(Login("ada", "hush"))) == {"item": {"user_name": "ada"}}


def test_a_change_in_mashumaros_generated_code_is_loud(monkeypatch):
    monkeypatch.setattr(bridge, "_being_decoded", lambda error: [])
    with pytest.raises(SchemaError, match="cannot read the errors of this release of mashumaro"):
        bridge._self_check.__wrapped__()


def test_an_alias_that_mashumaro_does_not_see_is_not_advertised():
    cls = holder(Annotated[int, Alias("y")] | None, default=[0])
    (key,) = as_schema(cls).to_json_schema()["properties"]
    assert as_schema(cls).validate({key: 1}).value.x == 1


def test_a_replaced_from_dict_is_not_bypassed():
    cls = holder(Decimal)
    cls.from_dict = functools.wraps(cls.from_dict)(lambda data: cls(Decimal(0)))
    with pytest.raises(SchemaError, match="from_dict cannot be made to load a Decimal"):
        as_schema(cls)


@pytest.mark.parametrize("precheck", [True, False])
def test_another_librarys_dataclass_is_loaded_by_that_library(precheck):
    pydantic = pytest.importorskip("pydantic")

    @pydantic.dataclasses.dataclass
    class Stop:
        wait: timedelta = pydantic.Field(timedelta(0), alias="waitFor")

        @pydantic.field_validator("wait")
        def short(cls, wait):
            if wait.days:
                raise ValueError("too long")
            return wait

    @dataclass
    class Trip(DataClassDictMixin):
        first: Stop | None
        stops: list[Stop]

    schema, sent = MashumaroSchema(Trip, precheck=precheck), {"waitFor": "PT5M"}
    stop = pydantic.TypeAdapter(Stop).validate_python(sent)
    assert stop.wait == timedelta(minutes=5)
    assert schema.validate({"first": sent, "stops": [sent]}).value == Trip(stop, [stop])
    (issue,) = schema.validate({"first": None, "stops": [sent, {"waitFor": "P2D"}]}).issues
    assert issue.path == ("stops", 1, "waitFor") and "too long" in issue.message
