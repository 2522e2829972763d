"""Objects that import nothing of ours."""

import asyncio
import threading
from types import SimpleNamespace
from typing import Annotated

import msgspec
import pytest

from standard_tool import (
    SchemaError,
    StandardSchemaV1,
    Success,
    Toolset,
    as_schema,
    standard_tool,
    tool,
    with_formatted_output,
)
from standard_tool.providers import openai_chat


class Even:
    def validate(self, value):
        if isinstance(value, dict) and type(value.get("n")) is int and value["n"] % 2 == 0:
            return SimpleNamespace(value=value, issues=None)
        return SimpleNamespace(value=None, issues=[SimpleNamespace(message="odd", path=["n"])])

    def to_json_schema(self, *, target):
        return {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


class AsyncEven(Even):
    async def validate(self, value):
        await asyncio.sleep(0)
        return super().validate(value)


class Halve:
    name = "halve"

    def __init__(self, schema):
        self.input_schema = self.output_schema = schema

    def execute(self, input, meta=None):
        return {"n": input["n"] // 2}


def test_two_methods_make_a_schema():
    schema = Even()
    assert isinstance(schema, StandardSchemaV1)
    assert as_schema(schema) is schema


@pytest.mark.parametrize("schema", [Even(), AsyncEven()])
def test_a_foreign_tool_is_checked_on_both_sides(schema):
    halve = Halve(schema)
    tools = Toolset([halve])
    assert tools["halve"] is halve
    for call in tools.call, lambda *args: asyncio.run(tools.acall(*args)):
        assert call("halve", '{"n": "4"}').data == {"n": 2}
        assert call("halve", {"n": 3}).text == "input validation failed: n: odd"
        assert call("halve", {"n": 2}).text.startswith("output validation failed: n: odd. The tool")
    assert tools.prefixed("x_").call("x_halve", {"n": 4}).data == {"n": 2}
    assert with_formatted_output(halve).execute({}) == {"error": "input validation failed: n: odd"}


def test_a_foreign_tool_is_handed_json_even_behind_a_bridge():
    class Number(msgspec.Struct):
        n: int

    assert Toolset([Halve(as_schema(Number))]).call("halve", '{"n": 4.0}').text == '{"n":2}'


@pytest.mark.parametrize("schema", [Even(), AsyncEven()])
def test_a_foreign_schema_in_our_tool(schema):
    made = standard_tool(name="n", description="", input_schema=schema, execute=lambda v: v["n"])
    assert made.execute({"n": 2}) == asyncio.run(made.aexecute({"n": 2})) == 2


def test_a_foreign_dump_is_checked_against_its_output_schema():
    class Text(Even):
        def dump(self, value):
            return value if value == 0 else str(value)

        def to_json_schema(self, *, target, mode="input"):
            return {"type": "string" if mode == "output" else "integer"}

    made = standard_tool(name="n", description="", output_schema=Text(), execute=lambda n: n)
    assert Toolset([made]).call("n", "5").data == "5"
    assert Toolset([made]).call("n", "0").is_error


def test_a_foreign_schema_as_one_parameter():
    def scale(even: Annotated[dict, Even()], by: int) -> int:
        return even["n"] * by

    tools = Toolset([tool(scale)])
    assert tools.call("scale", {"even": {"n": "2"}, "by": 3}).data == 6
    assert tools.call("scale", {"even": {"n": 1}, "by": 3}).issues[0].path == ("even", "n")

    def later(even: Annotated[dict, AsyncEven()], by: int): ...

    with pytest.raises(SchemaError, match=r"'even'.*async validate"):
        tool(later)


@pytest.mark.parametrize(
    ("describe", "words"),
    [
        (lambda: {"properties": {"n": {"type": "int"}}}, "invalid schema at properties.n.type"),
        (lambda: "{}", "returned a str, not a dict"),
        (lambda: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_foreign_schema_that_cannot_describe_itself_is_named(describe, words):
    class Broken:
        def validate(self, value):
            return Success(value)

        def to_json_schema(self, *, target):
            return describe()

    made = standard_tool(name="t", description="", input_schema=Broken(), execute=str)
    with pytest.raises(SchemaError, match=f"tool 't': .*{words}"):
        openai_chat.definitions([made])


def test_a_tool_of_ours_in_a_foreign_wrapper_runs_its_validators_once():
    built = []

    class Counted(msgspec.Struct):
        n: int = 0

        def __post_init__(self):
            built.append(self.n)

    ours = standard_tool(name="n", description="", input_schema=Counted, execute=lambda c: c.n)
    wrapped = SimpleNamespace(name="m", input_schema=ours.input_schema, execute=ours.execute)
    assert Toolset([wrapped]).call("m", {"n": "1"}).data == 1
    assert built == [1]
    assert ours.execute(None) == 0


@pytest.mark.parametrize("segment", [{"key": "n"}, SimpleNamespace(key="n")])
def test_a_foreign_path_may_have_key_segments(segment):
    class Keyed(Even):
        def validate(self, value):
            return SimpleNamespace(issues=[SimpleNamespace(message="odd", path=[segment, 0])])

    result = Toolset([Halve(Keyed())]).call("halve", {"n": 1})
    assert result.text == "input validation failed: n.0: odd"


def test_a_tool_that_borrows_execute_under_its_own_schema_keeps_the_timeout():
    finish = threading.Event()
    slow = standard_tool(name="slow", description="", execute=lambda: finish.wait(30), timeout=0.01)
    wrapper = SimpleNamespace(name="slow", input_schema={"type": "object"}, execute=slow.execute)
    try:
        assert Toolset([wrapper]).call("slow", {}).kind == "timeout"
    finally:
        finish.set()
