"""What the pydantic bridge advertises and accepts."""

import dataclasses
import enum
import pickle
import re
import sys
import typing
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypeVar

import annotated_types as at
import msgspec
import pydantic as p
import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from standard_tool import SchemaError, as_schema
from standard_tool_bridges.pydantic import PydanticSchema

T = TypeVar("T")
V4 = "3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"
SAME = p.AfterValidator(lambda value: value)


class Color(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    LOW = 1


class Point(NamedTuple):
    x: int
    y: int = 0


class Line(BaseModel):
    """One line of an order."""

    qty: int = Field(gt=0, description="How many")


class Branch(typing.TypedDict, Generic[T]):
    """A tree."""

    size: Annotated[int, Field(gt=0)]
    label: NotRequired[T]


class Tree(typing.TypedDict):
    branch: Branch[str]
    children: "list[Tree] | None"


class Opaque:
    pass


def model(annotation, default=..., **config):
    return p.create_model("Model", f=(annotation, default), __config__=ConfigDict(**config))


def paths(schema, data):
    return [issue.path for issue in schema.validate(data).issues or ()]


def accepts(schema, data):
    """Give the verdict, on which the advertised schema and `validate` must agree."""
    advertised = schema.to_json_schema()
    Draft202012Validator.check_schema(advertised)
    result = schema.validate(data)
    assert Draft202012Validator(advertised).is_valid(data) == (result.issues is None), result
    return result.issues is None


@pytest.mark.parametrize(
    ("native", "good", "bad"),
    [
        (p.PositiveInt, 1, 0),
        (Annotated[int, at.Interval(ge=1, lt=3)], 2, 3),
        (Annotated[int, SAME, Field(gt=1)], 2, 1),
        (Annotated[int, Field(ge=5), SAME, Field(ge=1, multiple_of=2)], 6, 4),
        (Annotated[int | float, Field(le=1)], 0.5, 1.5),
        (Annotated[set[int], SAME, Field(max_length=1)], [1], [1, 2]),
        (Annotated[dict[str, int], SAME, Field(min_length=1)], {"a": 1}, {}),
        (Annotated[str | list[int], Field(max_length=1)], [1], [1, 2]),
        (Annotated[Sequence[int], Field(min_length=1)], [1], []),
        (Annotated[deque[int], Field(max_length=1)], [1], [1, 2]),
        (Annotated[str, SAME, Field(pattern="^a")], "ab", "ba"),
        (Annotated[str, Field(pattern=re.compile("^a", re.IGNORECASE))], "A", "b"),
        (Annotated[Decimal, Field(max_digits=3, decimal_places=1)], "12.5", 100),
        (Annotated[Decimal, Field(decimal_places=1)], 1.5, 1.25),
        (Annotated[Decimal, SAME, Field(lt=Decimal("1.5"))], "1.25", 1.5),
        (p.AwareDatetime, "2026-03-01T09:30:00Z", "2026-03-01T09:30:00"),
        (p.NaiveDatetime, "2026-03-01T09:30:00", "2026-03-01T09:30:00+01:00"),
        (p.UUID4, V4, V4.replace("-4e6f", "-1e6f")),
        (p.HttpUrl, "https://example.com/", "ftp://example.com/"),
        (p.Base64Bytes, "/+8=", "not base64"),
        (Annotated[p.Base64Bytes, Field(max_length=3)], "YWJj", "YWJ"),
        (p.Base64UrlBytes, "_-8=", "/+8="),
        (Annotated[p.SecretStr, Field(min_length=2)], "ab", "a"),
        (p.Json[list[int]], "[1]", [1]),
        (dict[p.PositiveInt, int], {"1": 1}, {"a": 1}),
        (dict[Level, p.PositiveInt], {"1": 1}, {"2": 1}),
        (dict[Color, p.PositiveInt], {"red": 1}, {"blue": 1}),
        (dict[Annotated[str, Field(pattern="^a")], int], {"a": 1}, {"b": 1}),
        (p.RootModel[list[Line]], [{"qty": 1}], [{"qty": 1, "more": 1}]),
        (p.TypeAdapter(list[str], config={"str_max_length": 1}), ["a"], ["ab"]),
        (model(str, str_min_length=1), {"f": "a"}, {"f": ""}),
        (model(bytes, val_json_bytes="hex"), {"f": "6a"}, {"f": "f"}),
        (model(timedelta, ser_json_timedelta="float"), {"f": 1.5}, {"f": True}),
        (model(Point), {"f": [1]}, {"f": {"x": 1}}),
        (model(Counter[str]), {"f": {"a": 1}}, {"f": {"a": "1"}}),
        (model(OrderedDict[int, int]), {"f": {"1": 1}}, {"f": {"a": 1}}),
        (model(defaultdict[str, list[int]]), {"f": {"a": []}}, {"f": {"a": 1}}),
        (model(p.JsonValue), {"f": {"a": [None]}}, {}),
        (model(int, 1, json_schema_mode_override="serialization"), {}, {"f": None}),
        (Tree, {"branch": {"size": 1}, "children": []}, {"branch": {"size": 0}, "children": None}),
        (list[Branch[int]], [{"size": 1, "label": 1}], [{"size": 1, "label": "a"}]),
    ],
)
def test_the_schema_states_the_constraint(native, good, bad):
    schema = PydanticSchema(native)
    assert accepts(schema, good)
    assert not accepts(schema, bad)
    dumped = schema.dump(schema.validate(good).value)
    assert Draft202012Validator(schema.to_json_schema(mode="output")).is_valid(dumped)


def test_a_model_is_closed_and_has_only_its_authors_titles():
    class Order(BaseModel):
        title: Color
        type: Line = Field(title="First line")
        tags: list[str] = Field(default_factory=lambda: ["new"])

    assert as_schema(Order).to_json_schema() == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "const": "red"},
            "type": {
                "type": "object",
                "title": "First line",
                "description": "One line of an order.",
                "properties": {
                    "qty": {"type": "integer", "exclusiveMinimum": 0, "description": "How many"}
                },
                "required": ["qty"],
                "additionalProperties": False,
            },
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["title", "type"],
        "additionalProperties": False,
    }


def test_a_bound_on_a_date_is_put_in_words_and_enforced():
    schema = as_schema(model(date, Field(ge=date(2026, 1, 1), description="Delivery day.")))
    described = schema.to_json_schema()["properties"]["f"]
    assert described["description"] == "Delivery day. Must be no earlier than 2026-01-01."
    assert paths(schema, {"f": "2025-12-31"}) == [("f",)]
    assert paths(schema, {"f": "2026-01-01"}) == []


@pytest.mark.parametrize(("extra", "kept"), [("ignore", None), ("allow", {"more": 1})])
def test_an_authors_choice_on_unknown_keys_stands(extra, kept):
    native = model(int, extra=extra)
    assert accepts(as_schema(native), {"f": 1, "more": 1})
    assert as_schema(native).validate({"f": 1, "more": 1}).value.model_extra == kept
    assert paths(as_schema(native, unknown="forbid"), {"f": 1, "more": 1}) == [("more",)]


def test_unknown_ignore_overrides_forbid():
    native = model(int, extra="forbid")
    assert as_schema(native, unknown="ignore").validate({"f": 1, "g": 1}).value == native(f=1)


def test_a_field_has_one_wire_name():
    class User(BaseModel):
        model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)
        user_id: int
        city: str = Field(validation_alias=p.AliasChoices(p.AliasPath("home", 0), "town", "place"))

    assert accepts(as_schema(User), {"userId": 1, "town": "Oslo"})
    assert not accepts(as_schema(User), {"user_id": 1, "town": "Oslo"})
    assert not accepts(as_schema(User), {"userId": 1, "place": "Oslo"})
    lenient = as_schema(User, precheck=False)
    assert lenient.validate({"user_id": 1, "place": "Oslo"}).value.city == "Oslo"


def test_aliases_can_be_turned_off():
    native = model(int, Field(alias="g"), validate_by_alias=False, validate_by_name=True)
    assert accepts(as_schema(native), {"f": 1})
    assert not accepts(as_schema(native), {"g": 1})


def test_alias_paths_are_described_as_the_nesting_they_read():
    class User(BaseModel):
        first: str = Field(validation_alias=p.AliasPath("names", 0))
        last: str = Field("", validation_alias=p.AliasPath("names", 1))
        city: str = Field("", validation_alias=p.AliasPath("home", "city"))

    schema = as_schema(User)
    value = schema.validate({"names": ["Ada", "King"], "home": {"city": "London"}}).value
    assert schema.dump(value) == {"first": "Ada", "last": "King", "city": "London"}
    assert accepts(schema, {"names": ["Ada"]})
    assert not accepts(schema, {"names": []})
    assert paths(schema, {"names": ["Ada", 1], "home": {"town": ""}}) == [
        ("home", "town"),
        ("names", 1),
    ]


def test_a_strict_model_takes_json_forms_even_behind_a_before_validator():
    class Event(BaseModel, strict=True):
        day: date
        color: Color
        span: tuple[int, int]
        price: Annotated[Decimal, p.Strict()]

        @p.model_validator(mode="before")
        @classmethod
        def look(cls, data):
            return data

    data = {"day": "2026-03-01", "color": "red", "span": [1, 2.0], "price": "1.10"}
    value = as_schema(Event).validate(data).value
    assert tuple(dict(value).values()) == (date(2026, 3, 1), Color.RED, (1, 2), Decimal("1.10"))


def test_without_the_check_the_models_own_strictness_decides():
    strict = as_schema(model(tuple[int, date], strict=True), precheck=False)
    assert paths(strict, {"f": [1, "2026-03-01"]}) == []
    assert paths(strict, {"f": ["1", "2026-03-01"]}) == [("f", 0)]
    assert as_schema(model(int), precheck=False).validate({"f": "1"}).value.f == 1


@pytest.mark.parametrize(
    ("annotation", "sent", "built"),
    [
        (datetime | date, "2026-03-01", date(2026, 3, 1)),
        (int | Decimal, "5", Decimal(5)),
        (float | int, 5, 5),
        (Path, "a", Path("a")),
        (IPv4Address, "192.0.2.1", IPv4Address("192.0.2.1")),
    ],
)
def test_a_value_is_built_as_pydantic_builds_it_from_json(annotation, sent, built):
    value = PydanticSchema(annotation).validate(sent).value
    assert (type(value), value) == (type(built), built)


def test_a_tag_with_a_default_and_an_alias_is_required_in_a_recursive_union():
    class Leaf(BaseModel):
        node_kind: Literal["leaf"] = Field("leaf", alias="nodeKind")

    class Fork(BaseModel):
        node_kind: Literal["fork"] = Field("fork", alias="nodeKind")
        next: Annotated["Leaf | Fork", Field(discriminator="node_kind")]

    schema = as_schema(Fork)
    assert accepts(schema, {"next": {"nodeKind": "fork", "next": {"nodeKind": "leaf"}}})
    assert not accepts(schema, {"next": {}})
    assert paths(schema, {"next": {}}) == [("next", "nodeKind")]


def test_members_that_a_function_tells_apart_may_overlap():
    small, large = Annotated[int, p.Tag("small")], Annotated[float, p.Tag("large")]
    choose = p.Discriminator(lambda value: "small" if value < 10 else "large")
    assert accepts(as_schema(Annotated[small | large, choose]), 1)


@pytest.mark.skipif(p.VERSION < "2.13", reason="pydantic reuses each model's own validator")
def test_a_union_member_takes_only_the_objects_that_its_schema_allows():
    def refuse(value):
        raise ValueError("sold out")

    class Options(BaseModel):
        fast: bool = False

    class Item(BaseModel):
        sku: Annotated[str, p.AfterValidator(refuse)]

    class Renamed(BaseModel):
        new: int

        @p.model_validator(mode="before")
        @classmethod
        def add_a_key(cls, data):
            return {"seen": True, **data}

    loose = as_schema(model(Options | dict[str, Any]))
    assert loose.validate({"f": {"a": 1}}).value.f == {"a": 1}
    assert loose.validate({"f": {"fast": True}}).value.f == Options(fast=True)
    either = as_schema(model(Item | Options | Renamed))
    assert paths(either, {"f": {"sku": "a"}}) == [("f", "sku")]
    assert either.validate({"f": {"new": 1}}).value.f.new == 1


def test_generic_models():
    class Page(BaseModel, Generic[T]):
        items: list[T]

    assert paths(as_schema(Page[Line]), {"items": [{"qty": 0}]}) == [("items", 0, "qty")]
    assert accepts(as_schema(Page), {"items": [1, "a"]})


@pytest.mark.parametrize("decorate", [dataclasses.dataclass, p.dataclasses.dataclass])
def test_dataclasses(decorate):
    @decorate
    class Box:
        scale: dataclasses.InitVar[int]
        side: int = Field(gt=0)
        area: int = dataclasses.field(init=False, default=0)

        def __post_init__(self, scale):
            self.area = self.side**2 * scale

    schema = as_schema(Box)
    assert (schema.vendor == "pydantic") == (decorate is not dataclasses.dataclass)
    assert schema.dump(schema.validate({"side": 2, "scale": 3}).value) == {"side": 2, "area": 12}
    assert paths(schema, {"side": 0, "scale": 1, "area": 1}) == [("area",), ("side",)]
    assert "description" not in schema.to_json_schema()


def test_a_wire_type_that_only_a_validator_knows_is_left_open_or_declared():
    def parse(value):
        return Opaque()

    before = model(Annotated[Opaque, p.BeforeValidator(parse)], arbitrary_types_allowed=True)
    assert as_schema(before).to_json_schema()["properties"]["f"] == {}
    declared = as_schema(Annotated[int, p.BeforeValidator(len, json_schema_input_type=str)])
    assert declared.validate("abc").value == 3
    assert not accepts(declared, 3)


@dataclasses.dataclass
class HoldsOpaque:
    count: p.PositiveInt
    thing: list[Opaque]


class Unfinished(BaseModel):
    f: "Nowhere"  # noqa: F821


@pytest.mark.parametrize(
    ("native", "message"),
    [
        (model(Opaque, arbitrary_types_allowed=True), "Model.f: .*Opaque.*PlainValidator"),
        (HoldsOpaque, "HoldsOpaque.thing: .*Opaque"),
        (list[model(Callable[[], int] | None, None)], "Model.f: .*callable"),
        (model(type[int]), "Model.f: .*class"),
        (model(Literal[Color.RED]), "Model.f: .*StrEnum"),
        (model(enum.Enum("Pair", {"A": (1, 2)})), "Model.f: .*Pair.*strings or numbers"),
        (model(dict[Literal[1, 2], int]), "Model.f: .*keys.*IntEnum"),
        (model(dict[tuple[int, int], int]), "Model.f: .*keys"),
        (model(set[Line]), "Model.f: .*Line.*freeze"),
        (model(set[list[int]]), "Model.f: a set cannot hold list"),
        (model(int, Field(max_length=3)), "Model.f: max_length does not apply to int"),
        (model(str, Field(gt=0)), "Model.f: gt does not apply to str"),
        (model(list[str], Field(pattern="a")), "Model.f: pattern .*on the items"),
        (model(SkipJsonSchema[int]), "Model.f: .*default"),
        (model(int, Field(validation_alias=p.AliasPath("a", -1))), "Model.f: .*index from 0"),
        (model(list[Annotated[datetime, at.Timezone(...)]]), "Timezone at Model.f .*would ignore"),
        (p.TypeAdapter(Annotated[datetime, at.Timezone(...)]), "Timezone .*would ignore"),
        (model(Annotated[int, msgspec.Meta(gt=0)]), "msgspec"),
        (Unfinished, "Unfinished refers to 'Nowhere'.*model_rebuild"),
    ],
)
def test_what_cannot_work_fails_at_definition(native, message):
    with pytest.raises(SchemaError, match=message):
        as_schema(native)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="pydantic takes typing.TypedDict there")
def test_a_typing_typeddict_inside_a_dataclass_names_the_backport():
    with pytest.raises(SchemaError, match=r"typing_extensions\.TypedDict"):
        PydanticSchema(dataclasses.make_dataclass("Garden", [("tree", Tree)]))


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="pydantic 1 does not run there")
def test_pydantic_1_is_refused_by_name():
    from pydantic.v1 import create_model

    with pytest.raises(SchemaError, match="Old is from pydantic 1"):
        as_schema(create_model("Old", f=(int, ...)))


@pytest.mark.parametrize(
    "native", [model(p.SecretStr | None, p.SecretStr("a")), model(dict, {"$ref": "elsewhere"})]
)
def test_a_default_that_cannot_be_shown_is_left_out(native):
    assert "default" not in as_schema(native).to_json_schema()["properties"]["f"]
    assert as_schema(native).validate({}).value == native()


def test_a_deferred_model_works():
    assert accepts(as_schema(model(int, defer_build=True)), {"f": 1})


def test_the_users_model_is_left_as_it_was():
    native = model(Annotated[list[Line], SAME, Field(min_length=1)], Field(alias="g"))
    before = repr(native.__pydantic_core_schema__), native.model_json_schema()
    schema = as_schema(native)
    schema.dump(schema.validate({"g": [{"qty": 1}]}).value)
    assert (repr(native.__pydantic_core_schema__), native.model_json_schema()) == before


def test_a_schema_that_has_been_used_pickles():
    schema = as_schema(Line)
    schema.dump(Line(qty=1))
    assert pickle.loads(pickle.dumps(schema)).validate({"qty": 2}).value == Line(qty=2)


@pytest.mark.parametrize("plain", [int, Any, Color, Point, Opaque(), "text", None, list[int]])
def test_plain_types_are_not_claimed(plain):
    assert not PydanticSchema.claims(plain)


class Member(BaseModel):
    joined: datetime | date
    admin: SkipJsonSchema[bool] = Field(default=False, validate_default=True)


class Guest(BaseModel):
    joined: str
    admin: bool


class Normalized(Member):
    @p.model_validator(mode="before")
    @classmethod
    def promote_founders(cls, data):
        return data | ({"admin": True} if data["joined"] < "2000" else {})


@pytest.mark.parametrize("cls", [Member, Normalized])
@pytest.mark.parametrize("other", [dict, Guest])
def test_a_key_of_another_member_fills_no_field_that_the_schema_leaves_out(cls, other):
    sent = {"joined": "2026-03-01", "admin": True}
    schema = PydanticSchema(cls | other)
    assert type(schema.validate(sent).value) is other
    own = p.TypeAdapter(cls | other).validate_json('{"joined": "2026-03-01"}')
    assert schema.validate({"joined": "2026-03-01"}).value == own
    lenient = as_schema(cls | other, unknown="ignore").validate(sent).value
    assert not (isinstance(lenient, cls) and lenient.admin)


def test_a_validator_may_fill_a_field_that_the_schema_leaves_out():
    assert PydanticSchema(Normalized | Guest).validate({"joined": "1999-03-01"}).value.admin


def test_an_issue_keeps_its_path_beside_a_field_that_the_schema_leaves_out():
    class Team(Member):
        size: Annotated[int, p.AfterValidator(lambda size: int("many"))]

    issues = PydanticSchema(list[Team]).validate([{"joined": "2026-03-01", "size": 1}]).issues
    assert [issue.path for issue in issues] == [(0, "size")]


class Wrapped(Member):
    @p.model_validator(mode="wrap")
    @classmethod
    def unchanged(cls, data, handler):
        return handler(data)


nested_unions = pytest.mark.skipif(p.VERSION < "2.13", reason="it reuses a model's own validator")


@nested_unions
@pytest.mark.parametrize("mode", ["before", "wrap"])
@pytest.mark.parametrize("cls", [Member, Wrapped])
@pytest.mark.parametrize("other", [dict, Guest])
def test_an_outer_validator_lets_no_such_key_through(mode, cls, other):
    class Club(BaseModel):
        people: list[cls | other]

        @p.model_validator(mode=mode)
        @classmethod
        def unchanged(cls, data, handler):
            return handler(data) if mode == "wrap" else data

    sent = {"people": [{"joined": "2026-03-01", "admin": True}]}
    assert type(as_schema(Club).validate(sent).value.people[0]) is other
    plain = {"people": [{"joined": "2026-03-01"}]}
    assert as_schema(Club).validate(plain).value == Club.model_validate(plain)


def test_an_outer_validator_may_copy_its_own_key_to_a_member_of_a_union():
    class Club(BaseModel):
        admin: bool
        people: list[Member | int]

        @p.model_validator(mode="before")
        @classmethod
        def hand_down(cls, data):
            return data | {"people": [each | {"admin": data["admin"]} for each in data["people"]]}

    sent = {"admin": True, "people": [{"joined": "2026-03-01"}]}
    assert as_schema(Club).validate(sent).value.people[0].admin


@pytest.mark.parametrize("key", ["amount", "sum"])
def test_a_key_of_another_member_fills_no_field_under_a_second_name(key):
    class Refund(BaseModel, populate_by_name=True):
        amount: int = Field(validation_alias=p.AliasChoices("Amount", "sum"))

    schema = PydanticSchema(Refund | dict[str, float])
    assert schema.validate({key: 5000}).value == {key: 5000}
    assert schema.validate({"Amount": 5}).value == Refund(amount=5)
