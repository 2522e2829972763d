"""What only shows with several libraries at once."""

import asyncio
import subprocess
import sys
from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Annotated, Any, TypedDict

import annotated_types
import attrs
import marshmallow
import msgspec
import pydantic
import pytest
from marshmallow import fields

from standard_tool import (
    Bridge,
    SchemaError,
    StandardToolValidationError,
    Success,
    Toolset,
    as_schema,
    standard_tool,
    tool,
)
from standard_tool._schemas import _discovery


class Model(pydantic.BaseModel):
    user_id: int = pydantic.Field(alias="userId", ge=1)


class Struct(msgspec.Struct, rename="camel"):
    user_id: Annotated[int, msgspec.Meta(ge=1)]


@attrs.define
class Attrs:
    user_id: int = attrs.field(alias="userId", validator=attrs.validators.ge(1))


class Schema(marshmallow.Schema):
    user_id = fields.Int(data_key="userId", required=True, validate=marshmallow.validate.Range(1))


@dataclass
class Plain:
    n: int


@dataclass
class Constrained:
    n: int = pydantic.Field(gt=0)


@pytest.mark.parametrize("native", [Model, Struct, Attrs, Schema])
def test_the_wire_name_is_in_schema_input_paths_and_output(native):
    echo = standard_tool(
        name="echo", description="", input_schema=native, output_schema=native, execute=lambda v: v
    )
    assert echo.input_schema.to_json_schema() == {
        "type": "object",
        "properties": {"userId": {"type": "integer", "minimum": 1}},
        "required": ["userId"],
        "additionalProperties": False,
    }
    assert Toolset([echo]).call("echo", '{"userId": 1}').text == '{"userId":1}'
    assert Toolset([echo]).call("echo", '{"userId": 0}').issues[0].path == ("userId",)
    assert echo.output_schema.dump({"user_id": 1}) == {"userId": 1}


@pytest.mark.parametrize(
    ("native", "vendor"),
    [
        (list[Model], "pydantic"),
        (pydantic.TypeAdapter(int), "pydantic"),
        (pydantic.StrictInt, "pydantic"),
        (Annotated[int, annotated_types.Gt(0)], "msgspec"),
        (Annotated[int, pydantic.Field(gt=0)], "msgspec"),
        (Constrained, "msgspec"),
        (dict[str, Attrs | None], "attrs"),
        (Schema(), "marshmallow"),
        (Annotated[dict[str, Any], Schema], "marshmallow"),
        (Plain, "msgspec"),
        (Annotated[int, "prose", {"unit": "m"}], "msgspec"),
        ({"type": "integer"}, "json-schema"),
    ],
)
def test_a_type_goes_to_the_library_it_mentions(native, vendor):
    assert as_schema(native).vendor == vendor


def test_each_parameter_may_belong_to_another_library():
    @tool
    async def total(a: Model, b: Struct, c: Attrs, d: Annotated[dict[str, Any], Schema]) -> Plain:
        return Plain(a.user_id + b.user_id + c.user_id + d["user_id"])

    assert asyncio.run(total.execute({key: {"userId": 2} for key in "abcd"})) == Plain(8)
    result = Toolset([total]).call("total", {key: {"userId": 0} for key in "abcd"})
    assert [issue.path for issue in result.issues] == [(key, "userId") for key in "abcd"]


def test_any_librarys_model_is_a_result_with_no_schema():
    users = [Model(userId=1), Struct(1), Attrs(1)]
    made = standard_tool(name="users", description="", execute=lambda: {"users": users})
    assert Toolset([made]).call("users").data == {"users": [{"userId": 1}] * 3}


class StructWithField(msgspec.Struct):
    qty: pydantic.PositiveInt


class StructWithFieldDefault(msgspec.Struct):
    qty: int = pydantic.Field(gt=0)


class ModelWithMeta(pydantic.BaseModel):
    qty: "list[Annotated[int, msgspec.Meta(gt=0)]]"


@attrs.define
class AttrsWithMarker:
    qty: Annotated[int, annotated_types.Gt(0)]


class StructWithAttrs(msgspec.Struct):
    qty: Attrs


@pytest.mark.parametrize(
    "native",
    [StructWithField, StructWithFieldDefault, ModelWithMeta, AttrsWithMarker, StructWithAttrs],
)
def test_another_librarys_constraint_is_never_dropped(native):
    with pytest.raises(SchemaError, match=rf"{native.__name__}\.qty.*; (use|state|make) "):
        as_schema(list[native])


def test_two_libraries_in_one_type():
    def f(qty: Annotated[int, msgspec.Meta(gt=0), pydantic.Field(lt=9)]): ...

    with pytest.raises(SchemaError, match=r"'qty': one type mixes msgspec .* and pydantic"):
        tool(f)


@pytest.mark.parametrize(
    ("absent", "setup", "extra"),
    [
        ("cattrs", "import attrs; native = attrs.make_class('A', [])", "attrs"),
        ("apispec", "import marshmallow; native = marshmallow.Schema", "marshmallow"),
    ],
)
def test_a_missing_extra_is_named_and_harms_no_other_type(absent, setup, extra):
    code = f"""
import sys
from typing import Annotated, Literal
from standard_tool import SchemaError, as_schema
sys.modules[{absent!r}] = None
{setup}
assert as_schema(set[Literal[1]]).validate([1]).value == {{1}}
try:
    as_schema(native)
except SchemaError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert f"standard-tool[{extra}]" in done.stdout


@pydantic.dataclasses.dataclass
class PydanticAccount:
    name: str
    token: str = pydantic.Field(default="secret", exclude=True)


@attrs.define
class AttrsAccount:
    name: str
    token: str = attrs.field(init=False, default="secret")


@dataclass
class MarkedAccount:
    name: str
    token: Annotated[str, pydantic.Field(exclude=True)] = "secret"


class OpenStruct(msgspec.Struct, rename="upper", omit_defaults=True):
    held: Any
    left_out: tuple[int, ...] = (1,)


@dataclass
class OpenDataclass:
    held: Any


@pytest.mark.parametrize("account", [PydanticAccount("a"), AttrsAccount("a"), MarkedAccount("a")])
@pytest.mark.parametrize(
    ("declared", "hold", "held"),
    [
        (dict[str, Any], lambda x: {"a": x}, lambda x: {"a": x}),
        (dict, lambda x: {"a": [x]}, lambda x: {"a": [x]}),
        (list, lambda x: [x], lambda x: [x]),
        (list[dict[str, str]], lambda x: [x], lambda x: [x]),
        (tuple[int, object], lambda x: (1, x), lambda x: [1, x]),
        (OpenStruct, OpenStruct, lambda x: {"HELD": x}),
        (list[OpenDataclass], lambda x: [OpenDataclass(x)], lambda x: [{"held": x}]),
        (list, lambda x: [OpenStruct(OpenDataclass(x))], lambda x: [{"HELD": {"held": x}}]),
        ({"type": "array"}, lambda x: [x], lambda x: [x]),
        ({"properties": {"name": {"type": "string"}}}, lambda x: x, lambda x: x),
    ],
)
def test_a_hidden_field_stays_hidden_wherever_the_object_sits(account, declared, hold, held):
    for output_schema in (declared, None):
        made = standard_tool(
            name="get", description="", output_schema=output_schema, execute=lambda: hold(account)
        )
        assert Toolset([made]).call("get").data == held({"name": "a"})


@dataclass
class Everything:
    one: Model | Attrs
    struct: Struct
    loaded: Annotated[dict, Schema]
    many: Annotated[list[Struct | Plain], pydantic.Field(min_length=1, description="Some.")]
    raw: Annotated[dict, {"type": "object", "properties": {"a": {"type": "integer"}}}]
    positive: Annotated[int, pydantic.AfterValidator(abs)]


def test_each_part_of_one_type_is_built_and_dumped_by_its_own_library():
    schema, user = as_schema(Everything), {"userId": 1}
    data = {"one": user, "struct": user, "loaded": user, "many": [{"n": 2}, user], "raw": {"b": 1}}
    value = Everything(
        Model(userId=1), Struct(1), {"user_id": 1}, [Plain(2), Struct(1)], {"b": 1}, 3
    )
    assert schema.validate(data | {"positive": -3}).value == value
    assert schema.dump(value) == data | {"positive": 3}
    assert schema.to_json_schema()["properties"]["many"]["description"] == "Some."
    wrong = {key: {"userId": 0} for key in ("one", "struct", "loaded")}
    issues = schema.validate(wrong | {"many": [], "raw": {"a": ""}, "positive": 1}).issues
    paths = [("loaded", "userId"), ("many",), ("one", "userId"), ("raw", "a"), ("struct", "userId")]
    assert [issue.path for issue in issues] == paths


def test_validators_of_several_libraries_report_together():
    class Picky(pydantic.BaseModel):
        a: Annotated[int, pydantic.AfterValidator(lambda n: int("x"))]

    @attrs.define
    class Fussy:
        b: int = attrs.field(validator=lambda _, field, n: int("x"))

    issues = as_schema(list[Picky | Fussy]).validate([{"b": 1}, {"a": 1}]).issues
    assert [issue.path for issue in issues] == [(0, "b"), (1, "a")]


def test_a_field_that_pydantic_hides_is_hidden_in_a_mixed_type_too():
    schema = as_schema(tuple[MarkedAccount, Struct])
    assert schema.dump((MarkedAccount("a"), Struct(1))) == [{"name": "a"}, {"userId": 1}]


def test_a_struct_may_hold_what_msgspec_has_no_form_for():
    holder = msgspec.defstruct("Holder", [("at", list[Path]), ("user", Model | None)])
    data = {"at": ["a"], "user": {"userId": 1}}
    assert as_schema(holder).validate(data).value == holder([Path("a")], Model(userId=1))
    assert as_schema(holder).dump(holder([Path("a")], Model(userId=1))) == data


class Word:
    """A third party's schema object, whose bridge knows nothing of annotations."""


class WordSchema(Bridge):
    vendor = "words"

    @classmethod
    def claims(cls, obj):
        return isinstance(obj, Word)

    def describe(self, mode):
        assert isinstance(self.native, Word)
        return {"type": "string"}

    def build(self, data):
        return Success(data.upper())

    def serialize(self, value):
        return value.lower()


def test_any_bridge_gets_lists_unions_and_annotated_for_nothing(monkeypatch):
    libraries = [*_discovery._libraries(), _discovery._Library(__name__, lambda: WordSchema)]
    monkeypatch.setattr(_discovery, "_libraries", lambda: libraries)
    for annotation, data, value in [
        (list[Word()], ["a"], ["A"]),
        (Annotated[str, Word()], "a", "A"),
        (list[Annotated[str | None, Word()]], ["a", None], ["A", None]),
        (list[Annotated[str, Word()] | Struct], ["a", {"userId": 1}], ["A", Struct(1)]),
    ]:
        assert as_schema(annotation).validate(data).value == value
        assert as_schema(annotation).dump(value) == data


@pytest.mark.parametrize(
    ("module", "make"),
    [
        ("serde", lambda serde, cls: serde.serde(cls)),
        ("dataclass_wizard", lambda wizard, cls: type("Person", (cls, wizard.JSONWizard), {})),
    ],
)
def test_a_dataclass_of_a_library_with_no_bridge_is_refused_with_the_way_out(module, make):
    person = make(pytest.importorskip(module), make_dataclass("Person", [("name", str)]))
    for annotation in (person, list[person], tuple[Model, person]):
        with pytest.raises(SchemaError, match=r"Person belongs to .* take and return a dict"):
            as_schema(annotation)
    with pytest.raises(StandardToolValidationError, match="has no bridge"):
        as_schema(list).dump([person("a")])


@dataclass
class Account:
    token: str = "shown"


@pydantic.dataclasses.dataclass
class Guarded(Account):
    token: str = pydantic.Field("secret", exclude=True)


@pytest.mark.parametrize("tracked", [True, False])
@pytest.mark.parametrize(
    "declared",
    [
        Account,
        TypedDict("Keys", {"token": str}, total=False),
        msgspec.defstruct("Fields", [("token", str, "shown")]),
    ],
)
def test_a_hidden_field_stays_hidden_under_another_declared_type(declared, tracked):
    holder = msgspec.defstruct("Holder", [("held", declared)], gc=tracked)

    @tool
    def give() -> list[holder]:
        return [holder(Guarded())]

    assert "secret" not in Toolset([give]).call("give", {}).text


@pytest.mark.parametrize(
    ("annotation", "sent"),
    [(set[Path], ["a/b", "a//b"]), (dict[Path, int], {"a/b": 1, "a//b": 2})],
)
def test_two_spellings_of_one_path_are_not_merged(annotation, sent):
    for model in (
        make_dataclass("Holder", [("x", annotation)]),
        msgspec.defstruct("Holder", [("x", annotation)]),
        pydantic.create_model("Holder", x=(annotation, ...)),
        attrs.make_class("Holder", {"x": attrs.field(type=annotation)}),
    ):
        (issue,) = as_schema(model).validate({"x": sent}).issues
        assert issue.path[0] == "x"
        assert "same" in issue.message


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": {"type": "object", "properties": {"a": {"type": "integer"}}}},
        {"type": "array", "items": {"type": ["object", "null"]}},
        {"type": "array", "prefixItems": [True], "items": False},
        {"type": "array", "prefixItems": [{"type": "object", "properties": {}}]},
    ],
)
def test_a_hidden_field_stays_hidden_under_a_json_schema(schema):
    @attrs.define
    class Account:
        a: int = 1
        token: str = attrs.field(default="secret", init=False)

    assert as_schema(schema).dump([Account()]) == [{"a": 1}]
