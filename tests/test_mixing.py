"""What only shows with several libraries at once."""

import asyncio
import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Any

import annotated_types
import attrs
import marshmallow
import msgspec
import pydantic
import pytest
from marshmallow import fields

from standard_tool import SchemaError, Toolset, as_schema, standard_tool, tool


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
        (pydantic.PositiveInt, "pydantic"),
        (Annotated[int, annotated_types.Gt(0)], "pydantic"),
        (Constrained, "pydantic"),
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
        ("pydantic", "import annotated_types as a; native = Annotated[int, a.Gt(0)]", "pydantic"),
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
