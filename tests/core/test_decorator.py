from __future__ import annotations

import asyncio
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import msgspec
import pytest

from standard_tool import (
    FromContext,
    SchemaError,
    StandardToolValidationError,
    Toolset,
    as_schema,
    tool,
)

if TYPE_CHECKING:
    import sqlite3


class Filters(msgspec.Struct):
    limit: int = 10


class Node(msgspec.Struct):
    children: list[Node] = []


def properties(made):
    return made.input_schema.to_json_schema()["properties"]


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    city: Where to look.",
        "Parameters\n----------\ncity : str\n    Where to look.",
        ":param city: Where to look.",
    ],
)
def test_docstrings(section):
    def weather(city: str, days: int = 1): ...

    weather.__doc__ = f"Give the weather.\n\nIn Celsius.\n\n{section}\n"
    made = tool(weather)
    assert (made.name, made.description) == ("weather", "Give the weather.\n\nIn Celsius.")
    assert properties(made) == {
        "city": {"type": "string", "description": "Where to look."},
        "days": {"type": "integer", "default": 1},
    }


def test_it_stays_callable():
    @tool(name="sum", title="Sum")
    def add(a: int, /, b: int = 2, *, c: int = 0) -> int:
        return a + b + c

    assert (add(1, c=1), add.execute({"a": 1, "c": 1})) == (4, 4)
    assert (add.name, add.title, add.__name__) == ("sum", "Sum", "add")


def test_a_sole_model_is_flattened_unless_told_not_to():
    def search(filters: Filters) -> int:
        return filters.limit

    assert tool(search).input_schema.to_json_schema()["type"] == "object"
    assert list(properties(tool(search))) == ["limit"]
    assert tool(search).execute({}) == 10
    assert tool(search, flatten=False).execute({"filters": {"limit": 3}}) == 3


def test_a_sole_map_is_not_flattened():
    @tool
    def count(labels: dict[str, str]): ...

    assert list(properties(count)) == ["labels"]


def test_a_tool_with_no_parameters_refuses_keys():
    ping = tool(lambda: "pong", name="ping")
    assert ping.execute() == ping.execute(None) == "pong"
    assert Toolset([ping]).call("ping", {"a": 1}).text.endswith("a: unknown key")


def test_the_type_of_the_context_need_not_exist():
    @tool
    def query(sql: str, db: Annotated[sqlite3.Connection | None, FromContext]):
        return db

    db = object()
    assert list(properties(query)) == ["sql"]
    assert query.execute({"sql": ""}, db) is db


def test_another_missing_name_fails_at_definition():
    def query(db: sqlite3.Connection): ...

    with pytest.raises(SchemaError, match="'query': parameter 'db': the name 'sqlite3'"):
        tool(query)


def test_a_local_class_is_resolved():
    @dataclass
    class Point:
        x: int

    @tool
    def move(point: Point, by: int) -> Point:
        return Point(point.x + by)

    assert move.execute({"point": {"x": 1}, "by": 2}) == Point(3)
    assert move.execute({"point": Point(1), "by": 2.0}) == Point(3)
    for bad in {"point": Point("1"), "by": 2}, {"point": Point(1)}:
        with pytest.raises(StandardToolValidationError):
            move.execute(bad)


def test_arguments_bound_by_a_partial_are_hidden():
    def search(index: str, query: str, api_key: str) -> str:
        """Search."""
        return f"{index} {query} {api_key}"

    made = tool(functools.partial(search, "docs", api_key="secret"))
    assert (made.name, made.description, list(properties(made))) == ("search", "Search.", ["query"])
    assert made.execute({"query": "q"}) == "docs q secret"
    assert Toolset([made]).call("search", {"query": "q", "api_key": "mine"}).is_error


class Counter:
    def __init__(self, start):
        self.start = start

    @tool
    async def add(self, n: int) -> int:
        return self.start + n

    @tool
    @classmethod
    def kind(cls) -> str:
        return cls.__name__

    def sub(self, n: int) -> int:
        return self.start - n

    def __call__(self, n: int) -> int:
        """Multiply."""
        return self.start * n


def test_methods_are_bound_per_instance():
    one, ten = Counter(1).add, Counter(10).add
    assert list(properties(one)) == ["n"]
    assert (asyncio.run(one.execute({"n": 1})), asyncio.run(ten(1))) == (2, 11)
    assert Counter.kind.execute() == "Counter"
    assert tool(Counter(5).sub).execute({"n": 1}) == 4
    with pytest.raises(TypeError, match="from an instance"):
        Toolset([Counter.add])


def test_a_callable_object():
    made = tool(Counter(5))
    assert (made.name, made.description, made.execute({"n": 2})) == ("Counter", "Multiply.", 10)


def test_parameters_named_like_keywords_survive():
    @tool
    def post(title: str, type: str, self: int, default: int = 0):
        return title, type, self

    assert post.execute({"title": "a", "type": "b", "self": 1}) == ("a", "b", 1)
    for target in "draft-2020-12", "draft-07", "openapi-3.0":
        schema = post.input_schema.to_json_schema(target=target)
        assert list(schema["properties"]) == ["title", "type", "self", "default"]


def test_parameters_keep_their_own_definitions():
    other = {"type": "array", "items": {"$ref": "#/$defs/Node"}, "$defs": {"Node": {"const": 1}}}
    nested = {"type": "array", "items": {"$ref": "#"}}

    @tool
    def draw(tree: Node, ones: Annotated[list, other], lists: Annotated[list, nested]): ...

    sent = {"tree": {"children": [{"children": [1]}]}, "ones": [1, {}], "lists": [[[], 1]]}
    paths = [issue.path for issue in draw.input_schema.validate(sent).issues]
    assert paths == [("lists", 0, 1), ("ones", 1), ("tree", "children", 0, "children", 0)]


def test_each_parameter_keeps_its_options():
    lenient, loose = as_schema(Filters, unknown="ignore"), as_schema(Filters, precheck=False)

    @tool
    def search(a: Annotated[Filters, lenient], b: Annotated[Filters, loose], n: int):
        return a, b, n

    assert search.execute({"a": {"x": 1}, "b": {"x": 1}, "n": 1.0}) == (Filters(), Filters(), 1)
    assert search.input_schema.validate({"a": {}, "b": {}, "n": "1"}).issues[0].path == ("n",)


def wrapper(*args, **kwargs): ...
def stream() -> int:
    yield 1


def marker(n: int = msgspec.Meta(gt=0)): ...
def unsupported(lock: asyncio.Lock): ...


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (wrapper, "functools.wraps"),
        (stream, "generator"),
        (marker, "'n'.*Annotated"),
        (unsupported, "'lock'.*Lock has no JSON form.*FromContext"),
    ],
)
def test_what_cannot_work_fails_at_definition(function, words):
    with pytest.raises(SchemaError, match=words):
        tool(function)
