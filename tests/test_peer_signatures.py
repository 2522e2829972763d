"""Functions written for other frameworks, judged against pydantic-ai's reading of them."""

from pathlib import Path
from typing import Annotated

import agents
import fastmcp
import pydantic
import pydantic_ai
import pytest
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg
from marshmallow import fields
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType

from standard_tool import FromContext, SchemaError, Toolset, tool


def bounded(limit: int = Field(5, ge=1, description="How many.")):
    return limit


def in_annotation(limit: Annotated[int, Field(default=3, le=9)]):
    return limit


def required(limit: int = Field(ge=1)):
    return limit


def aliased(start: int = Field(0, alias="limit")):
    return start


def made_each_time(limit: int = 1, seen: list[int] = Field(default_factory=list)):  # noqa: B008
    seen.append(limit)
    return seen


def starred(limit: int, *more: int, **named: int):
    return [limit, list(more), named]


@pytest.mark.parametrize(
    "sent", [{}, {"limit": 0}, {"limit": 2}, {"limit": 10}, {"limit": 2, "x": 1}]
)
@pytest.mark.parametrize("function", [bounded, in_annotation, aliased, made_each_time, starred])
@pytest.mark.anyio
async def test_it_takes_and_gives_what_pydantic_ai_does(function, sent):
    peer = pydantic_ai.Tool(function).function_schema
    result = await Toolset([tool(function)]).acall(function.__name__, sent)
    try:
        arguments = peer.validator.validate_python(
            sent | ({"more": []} if function is starred else {})
        )
    except pydantic.ValidationError:
        assert result.kind == "invalid_input"
    else:
        assert result.data == await peer.call(arguments, None)


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_a_field_as_the_default_is_advertised():
    limit = tool(bounded).input_schema.to_json_schema()["properties"]["limit"]
    assert limit == {"type": "integer", "minimum": 1, "description": "How many.", "default": 5}


def test_a_field_with_no_default_is_required():
    assert tool(required).input_schema.to_json_schema()["required"] == ["limit"]


def test_a_secret_default_is_not():
    @tool
    def log_in(token: pydantic.SecretStr = pydantic.SecretStr("hunter2")):  # noqa: B008
        return token.get_secret_value() == "hunter2"

    assert "default" not in log_in.input_schema.to_json_schema()["properties"]["token"]
    assert log_in.execute({}) is True


@pytest.mark.parametrize(
    "annotation",
    [
        agents.RunContextWrapper[dict],
        pydantic_ai.RunContext[int],
        fastmcp.Context | None,
        RunnableConfig,
        Annotated[str, InjectedToolArg],
    ],
    ids=str,
)
def test_an_injected_parameter_is_refused_until_it_is_marked(annotation):
    def handler(n: int, given):
        return given

    handler.__annotations__["given"] = annotation
    with pytest.raises(SchemaError, match=r"'given'.*FromContext"):
        tool(handler)
    handler.__annotations__["given"] = Annotated[annotation, FromContext]
    assert tool(handler).execute({"n": 1}, context="mine") == "mine"


def test_a_skipped_parameter_is_hidden_and_keeps_its_default():
    @tool
    def page(size: SkipJsonSchema[int] = 3, **filters: int):
        return size

    assert page.input_schema.to_json_schema()["properties"] == {}
    assert page.execute({}) == 3
    assert Toolset([page]).call("page", {"size": 9}).kind == "invalid_input"


def test_a_fields_default_counts_behind_an_alias_and_is_validated_if_it_says_so():
    Limit = TypeAliasType("Limit", Annotated[int, Field(default=3, ge=1)])

    @tool
    def find(limit: Limit, root: Path = Field("a/b", validate_default=True)):  # noqa: B008
        return [limit, root.name]

    assert find.execute({}) == [3, "b"]
    assert Toolset([find]).call("find", {"limit": 0}).kind == "invalid_input"


def test_a_skipped_parameter_takes_its_default_from_a_field():
    @tool
    def page(n: int, size: SkipJsonSchema[int] = Field(3)):  # noqa: B008
        return size

    assert list(page.input_schema.to_json_schema()["properties"]) == ["n"]
    assert page.execute({"n": 1}) == 3


def test_marshmallows_options_act_on_a_parameter_as_on_a_field():
    @tool
    def sign_up(
        age: Annotated[int, fields.Integer(data_key="years")],
        admin: Annotated[bool, fields.Boolean(dump_only=True)] = False,
        **extras: bool,
    ):
        return [age, admin]

    assert list(sign_up.input_schema.to_json_schema()["properties"]) == ["years"]
    assert sign_up.execute({"years": 3}) == [3, False]
    for key in "admin", "age":
        result = Toolset([sign_up]).call("sign_up", {"years": 3, key: True})
        assert result.text.endswith(f"{key}: unknown key")


def test_a_parameter_that_a_marker_leaves_out_needs_a_default():
    def promote(admin: Annotated[bool, fields.Boolean(dump_only=True)]): ...

    with pytest.raises(SchemaError, match=r"'admin'.*needs a default"):
        tool(promote)


@pytest.mark.parametrize("marker", [Field(exclude=True), fields.String(load_only=True)])
def test_the_default_of_a_write_only_parameter_is_not_advertised(marker):
    @tool
    def log_in(password: Annotated[str, marker] = "hunter2"):
        return password == "hunter2"

    assert "hunter2" not in str(log_in.input_schema.to_json_schema())
    assert log_in.execute({}) is True
