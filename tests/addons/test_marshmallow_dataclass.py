"""marshmallow-dataclass."""

import dataclasses
import enum
from collections.abc import Sequence
from dataclasses import field
from datetime import date, datetime
from typing import Annotated, Any, Literal, Optional, TypedDict

import pydantic
import pytest
from marshmallow import Schema, ValidationError, fields, post_dump, validate, validates_schema
from marshmallow_dataclass import NewType, class_schema, dataclass

from standard_tool import Issue, SchemaError, Toolset, as_schema, standard_tool, tool
from tests.addons.support import agrees, assert_strict, paths, properties

Code = NewType("Code", str, validate=validate.Length(equal=3))
Role = enum.Enum("Role", {"ADMIN": "admin"})
ADA = {"userName": "ada", "password": "hush", "age": 36}
SHOWN = {"userName": "ada", "age": 36}


@dataclass
class User:
    """Someone who can log in.

    Attributes:
        age: In whole years.
    """

    name: str = field(metadata={"data_key": "userName"})
    password: str = field(metadata={"load_only": True})
    age: int = field(metadata={"validate": validate.Range(min=0)})


@dataclass
class Card:
    kind: Literal["card"]
    digits: str

    @validates_schema
    def check(self, data, **kwargs):
        if data["digits"] == "0000":
            raise ValidationError("That card is blocked.", "digits")


@dataclass
class Cash:
    kind: Literal["cash"]


@dataclass
class Order:
    buyer: User
    payment: Cash | Card
    reference: date | int
    codes: set[Code]
    sizes: frozenset[int]
    steps: Sequence[int]
    role: Role
    note: str | None = None


class Envelope(pydantic.BaseModel):
    body: Any


ORDER = {
    "buyer": ADA,
    "payment": {"kind": "card", "digits": "1234"},
    "reference": "2026-03-01",
    "codes": ["abc"],
    "sizes": [1, 2],
    "steps": [2, 2],
    "role": "ADMIN",
}


def test_a_class_behaves_as_its_schema_does():
    assert agrees(User, User.Schema(), ADA) == SHOWN
    assert paths(User, ADA | {"age": -5}) == [("age",)]
    assert as_schema(User).to_json_schema()["description"].startswith("Someone who can log in.")
    assert properties(User)["age"] == {
        "type": "integer",
        "minimum": 0,
        "description": "In whole years.",
    }


@pytest.mark.parametrize("native", [Order, Order.Schema, Annotated[Order, Order.Schema]])
@pytest.mark.parametrize("change", [{}, {"payment": {"kind": "cash"}, "reference": 5}])
def test_unions_and_sets_have_their_wire_form(native, change):
    assert agrees(native, Order.Schema(), ORDER | change)["buyer"] == SHOWN
    assert_strict(native)


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"reference": True}, ("reference",)),
        ({"codes": ["abc", "abc"]}, ("codes",)),
        ({"codes": ["ab"]}, ("codes", 0)),
        ({"steps": ["1"]}, ("steps", 0)),
        ({"payment": {"kind": "card"}}, ("payment", "digits")),
    ],
)
def test_their_parts_are_checked(change, path):
    assert paths(Order, ORDER | change) == [path]


def test_a_union_reports_the_member_that_the_value_is_for():
    result = as_schema(Order).validate(ORDER | {"payment": {"kind": "card", "digits": "0000"}})
    assert result.issues == (Issue("That card is blocked.", ("payment", "digits")),)


def test_a_mapping_is_dumped_by_the_member_that_it_is_for():
    @dataclass
    class Visit:
        by: Cash | User

    assert as_schema(Visit).dump({"by": ADA}) == {"by": SHOWN}


def test_a_mapping_is_masked_by_the_member_that_its_tag_names():
    @dataclass
    class Public:
        kind: Literal["public"]
        text: str

    @dataclass
    class Private:
        kind: Literal["private"]
        text: str

        @post_dump
        def mask(self, data, **options):
            return data | {"text": "***"}

    @dataclass
    class Masked:
        kind: Literal["masked"]
        text: str = field(metadata={"marshmallow_field": fields.Function(lambda _: "***", str)})

    @dataclass
    class Post:
        note: Public | Masked | Private

    for kind, text in (("public", "hush"), ("masked", "***"), ("private", "***")):
        dumped = as_schema(Post).dump({"note": {"kind": kind, "text": "hush"}})
        assert dumped == {"note": {"kind": kind, "text": text}}


def test_a_hidden_field_stays_hidden_wherever_the_object_sits():
    @dataclasses.dataclass
    class Plain:
        user: User

    @tool
    def echo(users: list[User]) -> dict[str, Any]:
        """Give the first user back."""
        return {"bare": users[0], "plain": Plain(users[0]), "model": Envelope(body=users)}

    data = {"bare": SHOWN, "plain": {"user": SHOWN}, "model": {"body": [SHOWN]}}
    assert Toolset([echo]).call("echo", {"users": [ADA]}).data == data
    untyped = standard_tool(name="who", description="", execute=lambda: User("ada", "hush", 36))
    assert Toolset([untyped]).call("who").data == SHOWN


def test_a_subclass_is_loaded_as_itself_with_its_parents_base_schema():
    class Shouting(Schema):
        def on_bind_field(self, name, field):
            field.data_key = name.upper()

    @dataclass(base_schema=Shouting)
    class Parent:
        a: int

    @dataclasses.dataclass
    class Child(Parent):
        b: int

    assert as_schema(Child).validate({"A": 1, "B": 2}).value == Child(1, 2)
    assert Parent.Schema().load({"A": 1}) == Parent(1)


def test_a_plain_dataclass_with_marshmallows_options_goes_to_class_schema():
    @dataclasses.dataclass
    class Login:
        password: str = field(metadata={"load_only": True})

    assert agrees(Login, class_schema(Login)(), {"password": "hush"}) == {}


@dataclass
class Topic:
    name: str
    parent: Optional["Topic"] = None


def test_a_class_may_hold_itself():
    agrees(Topic, Topic.Schema(), {"name": "a", "parent": {"name": "b"}})


def test_neither_library_may_take_the_others_dataclass_for_a_plain_one():
    @pydantic.dataclasses.dataclass
    class Key:
        secret: str = pydantic.Field(exclude=True)

    @dataclass
    class Door:
        key: Key

    class Team(pydantic.BaseModel):
        lead: int | User

    with pytest.raises(SchemaError, match=r"Team\.lead: User belongs to marshmallow.*of its own"):
        as_schema(Team)
    with pytest.raises(SchemaError, match=r"Key .*of its own"):
        as_schema(Door)
    untyped = standard_tool(
        name="t", description="", execute=lambda: Envelope(body=Team(lead=User("ada", "hush", 36)))
    )
    assert Toolset([untyped]).call("t").data == {"body": {"lead": SHOWN}}


@dataclass
class Even:
    number: int

    def __post_init__(self):
        if self.number % 2:
            raise ValidationError("odd")


@dataclass
class Evens:
    items: list[Even]


def test_post_init_refuses_at_its_place():
    assert as_schema(Even).validate({"number": 1}).issues == (Issue("odd"),)
    assert paths(Evens, {"items": [{"number": 2}, {"number": 3}]}) == [("items", 1)]


def test_a_plain_dataclass_whose_meta_hides_a_field():
    @dataclasses.dataclass
    class Login:
        password: str

        class Meta:
            load_only = ("password",)

    assert agrees(Login, class_schema(Login)(), {"password": "hush"}) == {}


def test_a_class_with_no_input_takes_no_key():
    @dataclass
    class Ping:
        sent: int = field(default=0, metadata={"dump_only": True})

    assert_strict(Ping)
    assert paths(Ping, {"sent": 1}) == [("sent",)]


@pytest.mark.parametrize("sent", [5, 5.5, "007", [1.5], ["1"], None])
def test_a_union_loads_the_member_that_fits(sent):
    @dataclass
    class Cell:
        value: int | float | str | list[int] | list[float] | list[str] | None

    assert repr(as_schema(Cell).validate({"value": sent}).value.value) == repr(sent)


def test_an_instance_hides_in_the_place_of_a_class_that_would_show_more():
    @dataclass
    class Shown:
        name: str
        password: str = ""

    @dataclass
    class Hidden:
        name: str
        password: str = field(metadata={"load_only": True})

    class Model(pydantic.BaseModel):
        name: str
        password: str = pydantic.Field(exclude=True)

    for value in Hidden("ada", "hush"), Model(name="ada", password="hush"):
        assert "hush" not in str(as_schema(Shown).dump(value))
        either = as_schema(dict[str, Shown] | dict[str, Hidden])
        assert "hush" not in str(either.dump({"first": value}))
        assert either.dump({"first": value})["first"]["name"] == "ada"


@pytest.mark.parametrize("sent", [True, 2**53 + 1, "2026-03-01T09:30:00"])
def test_a_union_dumps_a_value_by_its_own_class(sent):
    @dataclass
    class Cell:
        value: float | int | bool | date | datetime

    schema = as_schema(Cell)
    assert repr(schema.dump(schema.validate({"value": sent}).value)["value"]) == repr(sent)


@pytest.mark.filterwarnings("ignore:.*which is not a dataclass")
def test_a_typed_dict_field_loads_and_dumps_as_in_the_library():
    class Stay(TypedDict):
        day: date

    @dataclass
    class Trip:
        stay: Stay

    data = {"stay": {"day": "2026-01-02"}}
    trip = as_schema(Trip).validate(data).value
    assert trip == Trip.Schema().load(data)
    assert as_schema(Trip).dump(trip) == Trip.Schema().dump(trip) == data
