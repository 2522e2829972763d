"""A parameter and a field read one annotation in one way."""

import dataclasses
from typing import Annotated, Final, NewType, NotRequired, Required, Unpack

import msgspec
import pytest
from typing_extensions import ReadOnly, TypeAliasType, TypedDict

from standard_tool import FromContext, SchemaError, Toolset, as_schema, tool

Inner = Annotated[int, "inner"]
Json = int | list["Json"]


def function_of(annotation):
    def function(n):
        return n

    function.__annotations__["n"] = annotation
    return function


def as_parameter(annotation):
    return tool(function_of(annotation)).input_schema.to_json_schema()["properties"]["n"]


def as_field(annotation):
    record = dataclasses.make_dataclass("Record", [("n", annotation)])
    return as_schema(record).to_json_schema()["properties"]["n"]


@pytest.mark.parametrize("read", [as_parameter, as_field])
@pytest.mark.parametrize(
    "inner", [Inner, Inner | None, TypeAliasType("Alias", Inner), NewType("New", Inner)], ids=str
)
def test_the_outermost_description_wins(read, inner):
    assert read(inner)["description"] == "inner"
    assert read(Annotated[inner, "outer"])["description"] == "outer"


class Keys(TypedDict, total=False):
    a: "ReadOnly[Required[Annotated[int, 'A.']]]"
    b: Annotated[NotRequired[ReadOnly[Annotated[int, msgspec.Meta(ge=1)]]], "B."]


def test_qualifiers_are_stripped_however_they_nest():
    def function(**keys: Unpack[Keys]): ...

    for schema in tool(function).input_schema, as_schema(Keys):
        document = schema.to_json_schema()
        assert document["required"] == ["a"]
        assert document["properties"] == {
            "a": {"type": "integer", "description": "A."},
            "b": {"type": "integer", "minimum": 1, "description": "B."},
        }


def test_final_may_be_in_quotes():
    @dataclasses.dataclass
    class Record:
        n: "Final[int]"

    assert as_schema(Record).to_json_schema()["properties"] == {"n": {"type": "integer"}}


def test_an_alias_that_names_itself_in_quotes():
    tools = Toolset([tool(function_of(Json))])
    assert tools.call("function", {"n": [1, [2]]}).data == [1, [2]]
    assert tools.call("function", {"n": [1, [None]]}).kind == "invalid_input"


def test_a_marker_is_seen_beside_an_undefined_name():
    @dataclasses.dataclass
    class Job:
        owner: "Annotated[Absent, FromContext]"  # noqa: F821

    with pytest.raises(SchemaError, match="FromContext cannot stand inside"):
        tool(function_of(Job))


@pytest.mark.parametrize("read", [as_parameter, as_field])
@pytest.mark.parametrize(("text", "cause"), [("list[Absent]", "Absent"), ("1 / 0", "by zero")])
def test_an_annotation_that_cannot_be_evaluated_names_the_cause(read, text, cause):
    with pytest.raises(SchemaError, match=cause):
        read(text)


def test_a_base_made_at_run_time_has_its_markers_read():
    members = {"__annotations__": {"owner": Annotated[str, FromContext]}, "__module__": "builtins"}
    base = dataclasses.dataclass(type("Base", (), members))
    job = dataclasses.dataclass(type("Job", (base,), {}))
    with pytest.raises(SchemaError, match="FromContext cannot stand inside"):
        tool(function_of(job))
