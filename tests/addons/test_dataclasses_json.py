"""dataclasses-json, which needs marshmallow 3."""

import enum
import json
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Any, NamedTuple, Optional
from uuid import UUID

import pydantic
import pytest
from marshmallow import fields

from standard_tool import SchemaError, StandardToolValidationError, Toolset, as_schema, tool
from tests.addons.support import assert_strict, paths, properties

dj = pytest.importorskip("dataclasses_json")
Size = enum.Enum("Size", {"BIG": "big"})
ISO = dj.config(encoder=date.isoformat, decoder=date.fromisoformat, mm_field=fields.Date())


@dataclass
class Address:
    post_code: str
    flat_number: int = field(default=0, metadata=dj.config(field_name="flat"))


@dj.dataclass_json(letter_case=dj.LetterCase.CAMEL)
@dataclass
class User:
    user_id: UUID
    home_address: Address
    last_seen: datetime
    born_on: date = field(metadata=ISO)
    credit: Decimal
    sizes: set[Size]
    password: str = field(metadata=dj.config(exclude=dj.Exclude.ALWAYS))
    nick: Optional[str] = field(default=None, metadata=dj.config(exclude=lambda v: v is None))  # noqa: UP045

    def __post_init__(self):
        if self.nick == "root":
            raise ValueError("that name is reserved")


ADA = {
    "userId": "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b",
    "homeAddress": {"post_code": "N1", "flat": 2},
    "lastSeen": 1772357400.5,
    "bornOn": "1815-12-10",
    "credit": "1.50",
    "sizes": ["big"],
    "password": "hush",
}


@pytest.mark.parametrize("data", [ADA, ADA | {"nick": "ada"}])
def test_a_class_is_loaded_and_dumped_by_its_library(data):
    schema = as_schema(User)
    user = schema.validate(data).value
    assert user == User.from_dict(data)
    assert schema.dump(user) == json.loads(user.to_json())
    assert "password" not in schema.dump(user) | properties(User, "output")
    assert_strict(User)


def test_its_wire_form_is_checked():
    assert paths(User, ADA | {"bornOn": "soon", "lastSeen": "now"}) == [("bornOn",), ("lastSeen",)]
    [issue] = as_schema(User).validate(ADA | {"nick": "root"}).issues
    assert issue.message == "that name is reserved"


def test_a_hidden_field_stays_hidden_in_either_librarys_any():
    @pydantic.dataclasses.dataclass
    class Key:
        held: Any
        secret: str = pydantic.Field("hush", exclude=True)

    @dataclass
    class Box(dj.DataClassJsonMixin):
        item: Any

    @tool
    def pack(users: list[User]) -> Any:
        """Pack a user."""
        return Box([Key(users[0])])

    result = Toolset([pack]).call("pack", {"users": [ADA]})
    assert result.data["item"][0]["held"]["bornOn"] == "1815-12-10"
    assert "hush" not in result.text


@pytest.mark.parametrize("hold", [lambda v: [v], lambda v: deque([v]), lambda v: OrderedDict(a=v)])
def test_a_marker_that_hides_a_field_is_honoured_or_refused(hold):
    @dataclass
    class Login:
        name: str
        password: Annotated[str, fields.Str(load_only=True)]

    @dataclass
    class Box(dj.DataClassJsonMixin):
        item: Any

    @dataclass
    class Declared(dj.DataClassJsonMixin):
        item: Login

    text = json.dumps(as_schema(Box).dump(Box(hold(Login("ada", "hush")))))
    assert "ada" in text
    assert "hush" not in text
    with pytest.raises(SchemaError, match=r"Login\.password: .*would ignore"):
        as_schema(Declared)


def test_unknown_keys_follow_the_class():
    @dj.dataclass_json(undefined=dj.Undefined.INCLUDE)
    @dataclass
    class Open:
        n: int
        rest: dj.CatchAll

    schema = as_schema(Open)
    assert schema.dump(schema.validate({"n": 1, "more": 2}).value) == {"n": 1, "more": 2}
    assert paths(User, ADA | {"more": 2}) == [("more",)]


def test_a_class_that_it_cannot_build_is_refused():
    @dataclass
    class Box(dj.DataClassJsonMixin):
        item: pydantic.create_model("Model")

    with pytest.raises(SchemaError, match=r"Box\.item: .*Model.*decoder"):
        as_schema(Box)


def test_global_functions_apply_at_any_depth(monkeypatch):
    monkeypatch.setitem(dj.global_config.encoders, datetime, datetime.isoformat)
    monkeypatch.setitem(dj.global_config.decoders, datetime, datetime.fromisoformat)

    @dataclass
    class Visits(dj.DataClassJsonMixin):
        first: datetime
        last: datetime | None
        every: list[datetime]

    at = "2026-03-01T09:30:00"
    data, schema = {"first": at, "last": at, "every": [at]}, as_schema(Visits)
    assert schema.validate(data).value == Visits.from_dict(data)
    assert schema.dump(Visits.from_dict(data)) == data
    assert paths(Visits, data | {"every": [5]}) == [("every", 0)]
    assert_strict(Visits)


def test_decimals_and_unions_are_loaded_exactly():
    @dataclass
    class Cat:
        name: str

    @dataclass
    class Dog:
        name: str
        prices: list[Decimal]

    @dataclass
    class Home(dj.DataClassJsonMixin):
        pet: Cat | Dog
        rent: Decimal

    sent = {"pet": {"name": "Rex", "prices": [0.1]}, "rent": 19.99}
    home = Home(Dog("Rex", [Decimal("0.1")]), Decimal("19.99"))
    assert as_schema(Home).validate(sent).value == home


@pytest.mark.parametrize("undefined", [dj.Undefined.EXCLUDE, dj.Undefined.INCLUDE])
def test_a_python_name_fills_no_renamed_field(undefined):
    @dj.dataclass_json(letter_case=dj.LetterCase.CAMEL, undefined=undefined)
    @dataclass
    class User:
        is_admin: bool = False
        others: dj.CatchAll = None

    result = as_schema(User).validate({"is_admin": True})
    assert result.issues or not result.value.is_admin


def test_another_librarys_marker_holds_in_what_is_not_declared():
    masked = Annotated[str, pydantic.PlainSerializer(lambda _: "***")]

    @dataclass
    class Login:
        tokens: list[masked]

    class Pair(NamedTuple):
        token: masked

    @dataclass
    class Box(dj.DataClassJsonMixin):
        held: Any

    @dataclass
    class Hiding(Box):
        held: Annotated[str, pydantic.Field(exclude=True)]

    schema = as_schema(Box)
    assert schema.dump(Box([Login(["hush"]), Pair("hush")])) == {
        "held": [{"tokens": ["***"]}, ["***"]]
    }
    with pytest.raises(StandardToolValidationError):
        schema.dump(Box(Hiding("hush")))


def test_a_set_of_times_in_a_returned_mapping_is_dumped_as_in_an_instance():
    @dataclass
    class Log(dj.DataClassJsonMixin):
        times: set[datetime]

    times = {datetime(2026, 1, 2, tzinfo=UTC)}
    assert as_schema(Log).dump({"times": times}) == json.loads(Log(times).to_json())
