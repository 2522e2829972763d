"""`Tool.bind` and `tool(only=...)`."""

import asyncio
import json
import pickle
import threading
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

import msgspec
import pytest

from standard_tool import (
    Failure,
    FromContext,
    Issue,
    SchemaError,
    StandardToolValidationError,
    Success,
    Toolset,
    standard_tool,
    tool,
    with_formatted_output,
)


class Owner(Enum):
    ACME = "acme"
    GLOBEX = "globex"


@tool
def issues(owner: Owner, tenant: int, repo: str, limit: int = 5) -> str:
    """List issues."""
    return f"{owner.value}/{repo} {tenant} {limit}"


narrow = issues.bind(owner="acme", tenant=FromContext("tenant"))


def echo(schema):
    return standard_tool(name="echo", description="", input_schema=schema, execute=lambda x: x)


def run(made, arguments, context=None):
    return Toolset([made]).call(made.name, arguments, context)


def test_bound_arguments_leave_the_schema_and_reach_the_handler(call):
    assert narrow.input_schema.to_json_schema() == {
        "type": "object",
        "properties": {"repo": {"type": "string"}, "limit": {"type": "integer", "default": 5}},
        "required": ["repo"],
        "additionalProperties": False,
    }
    assert call(Toolset([narrow]), "issues", {"repo": "a"}, {"tenant": 7}).data == "acme/a 7 5"
    assert narrow.execute({"repo": "a"}, {"tenant": 8}) == "acme/a 8 5"
    assert issues.execute({"owner": "globex", "tenant": 1, "repo": "a"}) == "globex/a 1 5"


@pytest.mark.parametrize("wrap", [dict, json.dumps, lambda sent: {"arguments": sent}])
@pytest.mark.parametrize("is_open", [False, True])
def test_sending_one_is_an_unknown_key(is_open, wrap):
    schema = {"type": "object", "properties": {"owner": {}, "repo": {}}, "required": ["repo"]}
    made = echo(schema | {"additionalProperties": is_open}).bind(owner="acme")
    result = run(made, wrap({"repo": "a", "owner": "evil"}))
    assert result.kind == "invalid_input"
    assert "acme" not in result.text
    assert "owner: unknown key" in run(made, {"repo": "a", "owner": "evil"}).text


def test_a_wrong_name_or_value_is_refused_where_it_is_bound():
    with pytest.raises(SchemaError, match="no argument 'ownr' to bind; it has owner, tenant"):
        issues.bind(ownr="acme")
    with pytest.raises(SchemaError, match="no argument 'owner'"):
        narrow.bind(owner="globex")
    with pytest.raises(SchemaError, match="the value for 'tenant' is invalid: expected an integer"):
        issues.bind(tenant="7")
    with pytest.raises(SchemaError, match="the JSON that a model would send"):
        issues.bind(repo=object())
    with pytest.raises(SchemaError, match="before making them searchable"):
        Toolset([issues]).searchable()["call_tool"].bind(name="issues")


@pytest.mark.parametrize("context", [{"tenant": "hush"}, {}, None])
def test_a_bad_value_in_the_context_is_a_crash_that_the_model_cannot_read(context, caplog):
    result = run(narrow, {"repo": "a"}, context)
    assert (result.kind, result.issues) == ("crash", ())
    assert "tenant" not in result.text
    assert "tenant" in caplog.text


def test_a_validator_cannot_quote_a_bound_value():
    class Query(msgspec.Struct):
        token: str
        repo: str

        def __post_init__(self):
            raise ValueError(f"{self.token!r} cannot read {self.repo}")

    made = echo(Query).bind(token="s3cret")
    for each in made, with_formatted_output(made, str):
        assert "'***' cannot read a" in run(each, {"repo": "a"}).text


def test_python_values_are_bound_by_their_wire_form():
    @tool
    def read(folder: Path, id: UUID, owner: Owner) -> str:
        return f"{folder / str(id.int)} {owner.name}"

    made = read.bind(folder=Path("logs"), id=UUID(int=3)).bind(owner=Owner.ACME)
    assert run(made, None).data == f"{Path('logs/3')} ACME"


def test_a_handler_cannot_change_a_bound_value():
    @tool
    def add(items: list) -> list:
        items.append(1)
        return items

    made = add.bind(items=[])
    assert [run(made, {}).data for _ in range(2)] == [[1], [1]]


def test_guards_see_the_bound_values_and_a_pending_call_does_not():
    seen = []

    def log_in(call):
        call.context = {"tenant": 9}

    def audit(call):
        seen.append(call.arguments)

    risky = issues.replace(needs_approval=lambda call: call.arguments["owner"] == "acme")
    guarded = Toolset([risky], hooks=[audit])["issues"]
    tools = Toolset([guarded.bind(owner="acme", tenant=FromContext("tenant"))], hooks=[log_in])
    assert tools.call("issues", {"repo": "a"}).kind == "needs_approval"
    assert tools.pending("issues", {"repo": "a"}).arguments == {"repo": "a", "limit": 5}
    assert tools.call("issues", {"repo": "a"}, approved=True).data == "acme/a 9 5"
    assert seen == [{"owner": "acme", "tenant": 9, "repo": "a", "limit": 5}] * 2


def test_it_holds_through_search_copies_and_pickling():
    tools = Toolset([narrow]).searchable()
    assert "acme" not in tools.call("search_tools", {"query": "issues"}).text
    sent = {"name": "issues", "arguments": {"repo": "a"}}
    assert tools.call("call_tool", sent, {"tenant": 7}).data == "acme/a 7 5"
    sent["arguments"]["owner"] = "globex"
    assert tools.call("call_tool", sent, {"tenant": 7}).kind == "invalid_input"
    again = narrow.bind(limit=2)
    for copy in pickle.loads(pickle.dumps(again)), tool(again, flatten=False), again.replace():
        assert run(copy, {"repo": "a"}, {"tenant": 7}).data == "acme/a 7 2"


@dataclass
class Node:
    owner: str
    children: list["Node"] = field(default_factory=list)


def test_inner_instances_of_a_recursive_model_keep_the_key():
    made = echo(Node).bind(owner="acme")
    assert made.execute({"children": [{"owner": "b"}]}) == Node("acme", [Node("b")])
    assert run(made, {"children": [{}]}).issues[0].path == ("children", 0, "owner")


def test_a_bound_tag_chooses_the_member_of_a_union():
    @dataclass
    class Cat:
        kind: Literal["cat"]
        lives: int

    @dataclass
    class Dog:
        kind: Literal["dog"]
        tricks: int

    made = echo(Cat | Dog).bind(kind="dog")
    assert list(Toolset([made]).definitions()[0].input_schema["properties"]) == ["tricks"]
    assert made.execute({"tricks": 2}) == Dog("dog", 2)


def test_conditions_on_a_bound_key_still_hold():
    schema = {
        "type": "object",
        "properties": {"env": {"type": "string"}, "ticket": {"type": "string"}},
        "if": {"properties": {"env": {"const": "prod"}}},
        "then": {"required": ["ticket"]},
    }
    live, trial = (echo(schema).bind(env=env) for env in ("prod", "test"))
    assert "prod" not in json.dumps(live.input_schema.to_json_schema())
    assert run(live, {}).issues[0].path == ("ticket",)
    assert run(trial, {}).data == {"env": "test"}


def test_a_tool_with_a_foreign_async_schema():
    class Schema:
        async def validate(self, data):
            return Success(data) if data["n"] else Failure((Issue(f"not for {data['who']}"),))

        def to_json_schema(self, *, target):
            return {"type": "object", "properties": {"who": {}, "n": {}}}

    made = echo(Schema()).bind(who="acme")
    assert run(made, {"n": 1}).data == {"n": 1, "who": "acme"}
    assert run(made, {"n": 0}).text == "input validation failed: not for ***"
    assert asyncio.run(made.input_schema.validate({"n": 0})).issues == (Issue("not for ***"),)


def fetch(
    id: int,
    lock: "threading.Lock | None" = None,
    /,
    *rest: "Undefined",  # noqa: F821
    retries: "Undefined" = 3,  # noqa: F821
    user: Annotated[str, FromContext] = "nobody",
    **options,
):
    """Fetch a row.

    Args:
        id: The row.
        retries: How often to try.
    """
    return [id, lock, rest, retries, user, options]


def test_only_offers_some_parameters():
    made = tool(fetch, only=["id"])
    assert made.description == "Fetch a row."
    assert list(made.input_schema.to_json_schema()["properties"]) == ["id"]
    for each in made, tool(made, flatten=False):
        assert run(each, {"id": 1}, "ada").data == [1, None, [], 3, "ada", {}]
        assert "retries: unknown key" in run(each, {"id": 1, "retries": 0}).text


def test_only_names_its_mistakes():
    with pytest.raises(SchemaError, match="no parameter 'ids'"):
        tool(fetch, only=["ids"])
    with pytest.raises(SchemaError, match="parameter 'id': only= leaves it out"):
        tool(fetch, only=[])
    with pytest.raises(SchemaError, match="cannot offer more"):
        tool(tool(fetch, only=["id"]), only=["id", "retries"])
    with pytest.raises(SchemaError, match="use bind"):
        tool(narrow, only=["repo"])


def test_only_keeps_a_default_that_is_in_a_field():
    pydantic = pytest.importorskip("pydantic")

    def page(query: str, size: int = pydantic.Field(default=20)):
        return size

    assert run(tool(page, only=["query"]), {"query": "a"}).data == 20


NUMBERS = {"type": "object", "properties": {key: {"type": "integer"} for key in "abc"}}


@pytest.mark.parametrize(
    "schema",
    [
        NUMBERS | {"dependentRequired": {"b": ["a", "c"]}},
        {"allOf": [NUMBERS, {"required": ["a", "c"]}]},
    ],
)
def test_a_bound_key_is_not_demanded_by_another_rule(schema):
    tools = Toolset([echo(schema).bind(a=1)])
    assert tools.call("echo", {"b": 2, "c": 3}).data == {"a": 1, "b": 2, "c": 3}
    assert [issue.path for issue in tools.call("echo", {"b": 2}).issues] == [("c",)]


def test_a_program_cannot_pass_a_bound_key_either():
    with pytest.raises(StandardToolValidationError, match="owner: unknown key"):
        narrow.execute({"repo": "api", "owner": "globex"}, {"tenant": 7})
