"""No library alters a value, or takes one from a key that the schema does not name."""

from dataclasses import dataclass, field, make_dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal
from uuid import UUID

import attrs
import msgspec
import pytest
from marshmallow import EXCLUDE, INCLUDE, Schema, fields, pre_load
from mashumaro import DataClassDictMixin
from mashumaro.config import BaseConfig
from mashumaro.types import Discriminator
from pydantic import AliasChoices, AliasPath, BaseModel, Field, Json, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema

from standard_tool import Issue, as_schema


@dataclass
class Cat(DataClassDictMixin):
    name: str


@dataclass
class Dog(DataClassDictMixin):
    name: str
    breed: str
    price: Decimal = Decimal(0)

    def __post_init__(self):
        if self.breed == "wolf":
            raise ValueError("no wolves")


@dataclass
class Home(DataClassDictMixin):
    pet: Cat | Dog | None = None
    pets: dict[str, list[Cat | Dog]] = field(default_factory=dict)
    stray: Annotated[Cat | Dog, Discriminator(include_supertypes=True)] | None = None
    sizes: list[int] | list[float] | list[str] = field(default_factory=list)
    since: date | bool = False
    next_door: "Home | Cat | None" = None

    class Config(BaseConfig):
        serialization_strategy = {date: {"deserialize": lambda text: date(int(text), 1, 1)}}  # noqa: RUF012


DOG = {"name": "Rex", "breed": "collie", "price": 19.99}
REX = Dog("Rex", "collie", Decimal("19.99"))


@pytest.mark.parametrize(
    ("key", "sent", "value"),
    [
        ("pet", DOG, REX),
        ("pet", None, None),
        ("pets", {"a": [{"name": "Tom"}, DOG]}, {"a": [Cat("Tom"), REX]}),
        ("stray", DOG, REX),
        ("sizes", [5.5], [5.5]),
        ("sizes", ["007"], ["007"]),
        ("since", "2020", date(2020, 1, 1)),
        ("next_door", {"pet": DOG}, Home(REX)),
    ],
)
def test_mashumaro_builds_the_member_that_fits(key, sent, value):
    assert getattr(as_schema(Home).validate({key: sent}).value, key) == value


def test_mashumaro_tries_no_other_member_after_a_validation_error():
    result = as_schema(Home).validate({"pets": {"a": [DOG | {"breed": "wolf"}]}})
    assert result.issues == (Issue("no wolves", ("pets", "a", 0)),)


def test_a_fraction_is_the_number_that_was_written():
    class Share(BaseModel):
        part: Fraction

    @dataclass
    class Stake(DataClassDictMixin):
        part: Fraction

    for cls in (Share, Stake):
        assert as_schema(cls).validate({"part": 0.1}).value.part == Fraction(1, 10)


def test_pydantics_json_text_may_not_repeat_a_key():
    class Payment(BaseModel):
        details: Json[dict[str, int]]

    schema = as_schema(Payment)
    assert schema.validate({"details": '{"cents": 1}'}).value.details == {"cents": 1}
    assert schema.validate({"details": '{"cents": 1, "cents": 5}'}).issues[0].path == ("details",)


def account(extra):
    class Account(BaseModel, extra=extra, populate_by_name=True):
        user_role: str = Field("guest", validation_alias=AliasChoices("role", "rank"))
        admin: SkipJsonSchema[bool] = False
        team: str = Field(
            "", validation_alias=AliasChoices(AliasPath("in", "a"), AliasPath("in", "b"))
        )

    return Account


UNNAMED = [{"user_role": "root"}, {"rank": "root"}, {"admin": True}, {"in": {"b": "root"}}]


@pytest.mark.parametrize("sent", UNNAMED)
def test_a_key_that_pydantic_ignores_fills_no_field(sent):
    model = account("ignore")
    assert as_schema(list[model]).validate([sent]).value == [model()]


@pytest.mark.parametrize("sent", UNNAMED)
def test_an_extra_key_cannot_be_another_name_of_a_pydantic_field(sent):
    schema = as_schema(account("allow"))
    assert schema.validate(sent).issues == (Issue("this key is not allowed", tuple(sent)),)
    assert schema.validate({"other": 1}).value.other == 1
    assert "admin" not in str(schema.to_json_schema())


def validated_both_ways(annotation, sent):
    """The result must not depend on whether a value beside it has to be normalized."""
    first, second = (as_schema(tuple[int, annotation]).validate([n, sent]) for n in (1, 1.0))
    assert repr(first) == repr(second)
    return first


@pytest.mark.parametrize("sent", UNNAMED)
@pytest.mark.parametrize("extra", ["ignore", "allow"])
def test_a_map_in_the_same_union_lets_no_such_key_reach_the_model(extra, sent):
    model, sent = account(extra), sent | {"role": "clerk"} if "in" in sent else sent | {"in": {}}
    assert validated_both_ways(model | dict, sent) == validated_both_ways(model, sent)


KEY = "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"
NANOSECONDS = "2026-01-01T00:00:00.123456789Z"
RECORDS = {
    "dataclass": lambda tp: make_dataclass("Record", [("value", tp)]),
    "msgspec": lambda tp: msgspec.defstruct("Record", [("value", tp)]),
    "attrs": lambda tp: attrs.make_class("Record", {"value": attrs.field(type=tp)}),
    "pydantic": lambda tp: create_model("Record", value=(tp, ...)),
}


@pytest.mark.parametrize("library", RECORDS)
@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (int, 5.0),
        (int, 9007199254740994.0),
        (datetime, NANOSECONDS),
        (timedelta, "P1Y"),
        (Decimal, 0.12345678901234567),
        (frozenset[UUID], [KEY, KEY.upper()]),
    ],
)
def test_a_member_of_a_union_loads_as_it_would_alone(library, annotation, value):
    record, sent = RECORDS[library](annotation), {"value": value}
    alone = repr(validated_both_ways(record, sent))
    assert repr(validated_both_ways(record | dict[str, Any], sent)) == alone
    assert repr(validated_both_ways(dict[str, Any] | record, sent)) == alone


def test_a_whole_float_is_an_integer_if_no_member_takes_a_float():
    assert repr(validated_both_ways(int | Literal["all", 1], 1.0).value[1]) == "1"


@pytest.mark.parametrize("library", ["dataclass", "attrs", "pydantic"])
def test_a_time_that_would_be_cut_stays_text_if_its_union_takes_text(library):
    result = validated_both_ways(RECORDS[library](datetime | str), {"value": NANOSECONDS})
    assert result.value[1].value == NANOSECONDS


def test_a_validator_never_sees_an_ignored_key():
    class Job(BaseModel, extra="ignore"):
        env: str = "dev"

        @model_validator(mode="before")
        @classmethod
        def old_name(cls, data):
            return {"env": data["stage"]} if "stage" in data else data

    class JobSchema(Schema):
        env = fields.Str(load_default="dev")

        @pre_load
        def old_name(self, data, **kwargs):
            return {"env": data["stage"]} if "stage" in data else data

    assert as_schema(Job).validate({"stage": "prod"}).value.env == "dev"
    assert as_schema(JobSchema(unknown=EXCLUDE)).validate({"stage": "prod"}).value == {"env": "dev"}


def test_a_map_beside_a_model_that_ignores_keys_keeps_them():
    class Options(BaseModel, extra="ignore"):
        depth: int = 1

    class Job(BaseModel):
        options: Options | dict[str, int]

    assert as_schema(Job).validate({"options": {"a": 1}}).value.options == {"a": 1}


@pytest.mark.parametrize("key", ["user_id", "admin", "owner"])
def test_an_included_key_cannot_be_another_name_of_a_marshmallow_field(key):
    class User(Schema):
        user_id = fields.Int(data_key="userId")
        admin = fields.Bool(dump_only=True)
        boss = fields.Str(attribute="owner")

    schema = as_schema(User(unknown=INCLUDE))
    assert schema.validate({key: "x"}).issues == (Issue("this key is not allowed", (key,)),)
    assert schema.validate({"other": 1, "userId": 1}).value == {"other": 1, "user_id": 1}


def test_drf_refuses_the_offset_that_it_would_drop():
    from rest_framework import serializers

    from tests.django_project import setup

    setup()

    class Shop(serializers.Serializer):
        opens = serializers.TimeField()

    [issue] = as_schema(Shop).validate({"opens": "09:00:00+05:00"}).issues
    assert issue == Issue("expected no UTC offset", ("opens",))


def test_a_models_tag_keeps_its_default_where_its_keys_tell_it_apart():
    class Move(BaseModel):
        kind: Literal["move"] = "move"
        steps: int

    class Stop(BaseModel):
        kind: Literal["stop"] = "stop"

    schema = as_schema(Move | Stop)
    assert schema.validate({"steps": 2}).value == Move(steps=2)
    assert schema.validate({}).issues[0].path == ("kind",)
