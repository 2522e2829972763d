import asyncio
import dataclasses
import functools
import sys
from collections.abc import AsyncIterator, Iterator
from types import SimpleNamespace
from typing import (
    Annotated,
    NewType,
    NotRequired,
    Optional,
    ParamSpec,
    TypedDict,
    TypeVar,
    TypeVarTuple,
    Unpack,
)

import msgspec
import pytest

from standard_tool import FromContext, SchemaError, Toolset, standard_tool, tool

T = TypeVar("T")


@dataclasses.dataclass
class User:
    name: str
    age: int = 0


def schema(made):
    return made.input_schema.to_json_schema()


def run(made, arguments=None, **options):
    return Toolset([made]).call(made.name, arguments, **options)


def aliases():
    if sys.version_info >= (3, 12):
        from typing import TypeAliasType
    else:
        TypeAliasType = pytest.importorskip("typing_extensions").TypeAliasType
    current = TypeAliasType("Current", Annotated[User, FromContext])
    generic = TypeAliasType("Given", Annotated[T, FromContext], type_params=(T,))
    maybe = TypeAliasType("Maybe", Optional[T], type_params=(T,))  # noqa: UP045
    return {
        "alias": current,
        "optional alias": Optional[current],  # noqa: UP045
        "alias of alias": TypeAliasType("Again", current),
        "annotated alias": Annotated[current, "Who asks."],
        "generic alias": generic[User],
        "argument of an alias": maybe[current],
        "alias of text": TypeAliasType("Late", "Annotated[User, FromContext]"),
        "type for checkers": TypeAliasType("Unseen", Annotated["Absent", FromContext]),  # noqa: F821
        "new type": NewType("Caller", Annotated[User, FromContext]),
    }


@pytest.mark.parametrize(
    "kind",
    ["alias", "optional alias", "alias of alias", "annotated alias", "generic alias",
     "argument of an alias", "alias of text", "type for checkers", "new type"],
)  # fmt: skip
def test_a_context_parameter_is_hidden_behind_any_alias(kind):
    def whoami(n: int, user):
        return user.name

    whoami.__annotations__["user"] = aliases()[kind]
    made = tool(whoami)
    assert list(schema(made)["properties"]) == ["n"]
    assert run(made, {"n": 1}, context=User("ada")).data == "ada"
    assert run(made, {"n": 1, "user": {"name": "root"}}, context=User("ada")).is_error


def test_a_context_marker_inside_a_larger_type_is_refused():
    @dataclasses.dataclass
    class Job:
        owner: Annotated[User, FromContext]

    def start(jobs: list[Job]): ...

    with pytest.raises(SchemaError, match=r"'jobs'.*FromContext cannot stand inside"):
        tool(start)


def test_a_key_or_an_attribute_of_the_context(caplog):
    @tool
    def greet(
        user: Annotated[str, FromContext("user")], items: Annotated[int, FromContext("items")] = 0
    ):
        return [user, items]

    assert run(greet, context={"user": "ada"}).data == ["ada", 0]
    assert run(greet, context=SimpleNamespace(user="bo", items=2)).data == ["bo", 2]
    assert run(greet, context={}).kind == "crash"
    assert "needs the context's 'user'" in caplog.text


def test_a_handler_may_take_the_context_by_keyword():
    made = standard_tool(name="t", description="", execute=lambda _, *, context: context)
    assert made.execute(context=1) == run(made, context=1).data == 1
    assert asyncio.run(made.aexecute(context=1)) == 1


def test_a_handlers_parameter_named_meta_is_its_own():
    made = standard_tool(name="t", description="", execute=lambda _, meta="own": meta)
    assert made.execute(context=1) == "own"


class Options(TypedDict):
    """How to search.

    Attributes:
        exact: Match whole words.
    """

    limit: int
    exact: "NotRequired[bool]"


def test_unpacked_keywords_are_parameters():
    @tool
    def search(query: str, **options: Unpack[Options]):
        return options

    assert schema(search)["required"] == ["query", "limit"]
    assert schema(search)["properties"]["exact"]["description"] == "Match whole words."
    assert run(search, {"query": "", "limit": "2"}).data == {"limit": 2}
    assert run(search, {"query": "", "limit": 2, "other": 1}).is_error


def test_starred_parameters():
    @tool
    def tag(kind: str, *ids: int, **labels: str):
        return kind, ids, labels

    assert run(tag, {"kind": "k", "ids": [1, 2], "a": "b"}).data == ["k", [1, 2], {"a": "b"}]
    assert run(tag, {"kind": "k"}).data == ["k", [], {}]
    assert run(tag, {"kind": "k", "a": 1}).issues[0].path == ("a",)


@pytest.mark.parametrize("hidden", ["index", "key", "user"])
def test_open_keywords_cannot_reach_a_hidden_parameter(hidden):
    def search(index, key, user: Annotated[str, FromContext], **filters: str): ...

    made = tool(functools.partial(search, "docs", key="secret"))
    assert run(made, {hidden: "mine"}).text.endswith(f"{hidden}: unknown key")


def test_a_field_as_the_default():
    @tool
    def add(
        to: list[int] = dataclasses.field(default_factory=list),  # noqa: B008
        n: int = msgspec.field(default=3, name="count"),
    ):
        to.append(n)
        return to

    assert schema(add)["properties"]["count"]["default"] == 3
    assert [run(add, sent).data for sent in ({}, {}, {"count": 1})] == [[3], [3], [1]]


def test_a_sole_model_with_a_default_is_optional():
    @tool
    def greet(user: User = User("guest", 9)):  # noqa: B008
        return user

    assert "required" not in schema(greet)
    assert schema(greet)["default"] == run(greet, {}).data == {"name": "guest", "age": 9}
    assert run(greet, {"name": "ada"}).data == {"name": "ada", "age": 0}
    assert run(greet, {"age": 3}).issues[0].path == ("name",)
    assert greet.execute(User("bo")) == User("bo")


def test_a_default_that_its_schema_refuses_is_not_advertised():
    @tool
    def paint(colour: str = None, coats: Annotated[int, msgspec.Meta(ge=1)] = 0):  # noqa: RUF013
        return colour, coats

    assert not any("default" in each for each in schema(paint)["properties"].values())
    assert run(paint, {"colour": None}).data == [None, 0]


def test_a_description_under_optional():
    @tool
    def find(city: Annotated[str, "Where."] | None = None): ...

    assert schema(find)["properties"]["city"]["description"] == "Where."


def test_a_generator_gives_a_list():
    @tool
    def count(n: int) -> Iterator[int]:
        yield from range(n)

    @tool
    async def acount(n: int) -> AsyncIterator[int]:
        for i in range(n):
            yield i

    for made in count, acount:
        assert run(made, {"n": 3}).data == [0, 1, 2]
        assert made.output_schema.to_json_schema(mode="output")["items"] == {"type": "integer"}


def test_a_tool_made_of_a_tool_keeps_its_options():
    @tool(name="who", timeout=5, annotations={"readOnlyHint": True}, needs_approval=True)
    def whoami(user: User):
        return user.name

    for again in tool(whoami, description="New."), tool(whoami, description="New.", flatten=False):
        assert (again.name, again.description, again.timeout) == ("who", "New.", 5)
        assert (again.annotations, again.needs_approval) == ({"readOnlyHint": True}, True)
    assert again.execute({"user": {"name": "ada"}}) == "ada"


def test_a_handler_of_schemas_takes_parts_of_the_context_too():
    def handler(
        input, user: "Annotated[str, FromContext('user')]", *, db: Annotated[str, FromContext] = ""
    ):
        return user, db

    made = standard_tool(name="who", description="", execute=handler)
    assert made.execute(context={"user": "ada"}) == ("ada", {"user": "ada"})


def test_a_class_is_a_tool_that_gives_its_instance():
    assert run(tool(User), {"name": "ada"}).data == {"name": "ada", "age": 0}


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the type statement")
def test_type_parameters_and_aliases_work_in_postponed_annotations():
    code = """
from __future__ import annotations
class Options[V](TypedDict):
    n: V
type Counted = Options[int]
type Stream[V] = Iterator[V]
def repeat[V: str](word: V, **options: Unpack[Counted]) -> Stream[V]:
    yield from [word] * options["n"]
class Box[V: int]:
    def put(self, item: V): return item
    @tool
    def take(self, item: V): return item
"""
    names = dict(globals())
    exec(code, names)
    assert run(tool(names["repeat"]), {"word": "a", "n": 2}).data == ["a", "a"]
    for made in tool(names["Box"]().put), names["Box"]().take:
        assert schema(made)["properties"] == {"item": {"type": "integer"}}


def test_variadic_type_variables_take_any_values():
    Ts, P = TypeVarTuple("Ts"), ParamSpec("P")

    def spread(*args: *Ts):
        return args

    def forward(*args: P.args, **kwargs: P.kwargs):
        return [args, kwargs]

    def pair(*args: *tuple[int, str]):
        return args

    assert run(tool(spread), {"args": [1, "a"]}).data == [1, "a"]
    assert run(tool(forward), {"args": [1], "a": 2}).data == [[1], {"a": 2}]
    assert run(tool(pair), {"args": [1, "a"]}).data == [1, "a"]
    assert run(tool(pair), {"args": [1]}).kind == "invalid_input"


def test_a_single_dispatch_function_chooses_by_its_first_argument():
    @functools.singledispatch
    def kind(value: User | int, prefix: str = ""):
        return prefix + "number"

    kind.register(User, lambda value, prefix="": prefix + "user")
    assert run(tool(kind), {"value": {"name": "Ada"}, "prefix": "a "}).data == "a user"
    assert run(tool(kind), {"value": 1}).data == "number"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the type statement")
def test_a_type_statement_may_name_a_context_that_only_checkers_import():
    names = {"Annotated": Annotated, "FromContext": FromContext, "__name__": __name__}
    exec("type Db = Annotated[Absent, FromContext]\ndef read(db: Db): return db", names)
    if sys.version_info >= (3, 14):
        assert run(tool(names["read"]), {}, context="db").data == "db"
    else:
        with pytest.raises(SchemaError, match="put it in quotes"):
            tool(names["read"])


def test_unpacked_keywords_may_have_extra_items():
    class Counts(pytest.importorskip("typing_extensions").TypedDict, extra_items=int):
        label: str

    @tool
    def tally(**counts: Unpack[Counts]):
        return counts

    assert run(tally, {"label": "a", "b": 2}).data == {"label": "a", "b": 2}
    assert run(tally, {"label": "a", "b": "x"}).issues[0].path == ("b",)
