"""What every export does, in its framework's real loop. This module imports no framework."""

import asyncio
import datetime
import json
import re
import time
from contextlib import contextmanager
from decimal import Decimal
from types import SimpleNamespace
from typing import Annotated, Any, Literal

import attrs
import cattrs
import marshmallow
import msgspec
import pydantic
import pytest
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override
from jsonschema import Draft202012Validator

from standard_tool import (
    FromContext,
    Limits,
    Media,
    ToolError,
    Toolset,
    as_schema,
    report_progress,
    standard_tool,
    tool,
)
from standard_tool_bridges.attrs import AttrsSchema
from tests.frameworks.loops import FORBIDDEN


class Model(pydantic.BaseModel):
    self: str
    config: int = pydantic.Field(ge=1)


class Struct(msgspec.Struct):
    self: str
    config: Annotated[int, msgspec.Meta(ge=1)]


@attrs.define
class Attrs:
    me: str
    config: int = attrs.field(validator=attrs.validators.ge(1))


def attrs_schema():
    """An attrs class cannot have an argument named `self`, so a converter renames one."""
    converter, me = cattrs.Converter(), override(rename="self")
    converter.register_structure_hook(Attrs, make_dict_structure_fn(Attrs, converter, me=me))
    converter.register_unstructure_hook(Attrs, make_dict_unstructure_fn(Attrs, converter, me=me))
    return AttrsSchema(Attrs, converter=converter)


class Marshmallow(marshmallow.Schema):
    self = marshmallow.fields.String(required=True)
    config = marshmallow.fields.Integer(required=True, validate=marshmallow.validate.Range(min=1))


RAW = {
    "type": "object",
    "properties": {"self": {"type": "string"}, "config": {"type": "integer", "minimum": 1}},
    "required": ["self", "config"],
    "additionalProperties": False,
}
BRIDGES = {
    "pydantic": (Model, Model),
    "msgspec": (Struct, Struct),
    "attrs": (attrs_schema(), Attrs),
    "marshmallow": (Marshmallow, dict),
    "json-schema": (RAW, dict),
}


def properties(schema):
    """A schema's properties, without the descriptions that Strands makes up."""
    return {
        name: {key: value for key, value in each.items() if value != f"Property {name}"}
        for name, each in schema["properties"].items()
    }


def returning(value):
    return standard_tool(name="give", description="Give a value.", execute=lambda: value)


@pytest.mark.parametrize("bridge", BRIDGES)
def test_bad_calls_then_the_correction_then_the_result(loop, bridge):
    schema, built = BRIDGES[bridge]
    received = []

    def echo(value):
        received.append(value)
        return value

    tools = Toolset(
        [
            standard_tool(
                name="echo",
                description="Echo.",
                input_schema=schema,
                output_schema=schema,
                execute=echo,
            )
        ]
    )
    good = {"self": "me", "config": 2}
    bad = [good | {"config": 0}, {"config": 2}, good | {"confg": 1}, good | {"self": None}]

    seen = loop.run(loop.export(tools), [("echo", arguments) for arguments in [*bad, good]])

    assert properties(seen.schemas["echo"]) == RAW["properties"]
    assert seen.answers[:-1] == [tools.call("echo", arguments).text for arguments in bad]
    for answer, key in zip(seen.answers, ["config", "self", "confg", "self"], strict=False):
        assert f"input validation failed: {key}: " in answer
    assert json.loads(seen.answers[-1]) == good
    assert seen.failed in (None, [True, True, True, True, False])
    assert [type(value) for value in received] == [built]


def test_no_name_is_taken_by_the_framework(loop):
    names = "self config run_manager callbacks runtime ctx context arguments args kwargs title"
    sent = {name: f"my {name}" for name in names.split()} | {"type": "tool_call", "id": "7"}
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in sent}}
    echo = standard_tool(name="echo", description="Echo.", input_schema=schema, execute=lambda x: x)

    seen = loop.run(loop.export(echo), [("echo", sent)])

    assert json.loads(seen.answers[0]) == sent
    assert properties(seen.schemas["echo"]) == schema["properties"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, None),
        (False, False),
        ([], []),
        (["a"], ["a"]),
        (["a", "b"], ["a", "b"]),
        ({"type": "text", "text": "a"}, {"type": "text", "text": "a"}),
        ([{"type": "text", "text": "a"}], [{"type": "text", "text": "a"}]),
        ({"on": datetime.date(2026, 3, 1), "x": None}, {"on": "2026-03-01", "x": None}),
        ((Decimal("1.50"), Struct("é", 1)), ["1.50", {"self": "é", "config": 1}]),
    ],
    ids=repr,
)
def test_a_result_arrives_as_json(loop, value, expected):
    seen = loop.run(loop.export(returning(value)), [("give", {})])
    assert json.loads(seen.answers[0]) == expected


def test_a_string_result_is_not_quoted(loop):
    assert loop.run(loop.export(returning("it's 5")), [("give", {})]).answers == ["it's 5"]


def test_handlers_get_the_run_context_unless_a_function_maps_it(loop):
    contexts = []

    @tool
    async def whoami(context: Annotated[Any, FromContext]) -> None:
        """Note the caller."""
        contexts.append(context)

    async def look_up(context):
        return loop.user_context(context).user

    session = SimpleNamespace(user="ada")
    for options in ({}, {"context": loop.user_context}, {"context": look_up}):
        loop.run(loop.export([whoami], **options), [("whoami", {})], session)

    assert isinstance(contexts[0], loop.context_type)
    assert contexts[1] is session
    assert contexts[2:] == ["ada"]


def test_hooks_see_the_call_and_its_id_and_can_stop_it(loop):
    calls = []

    def guard(call):
        calls.append((call.id, call.arguments))
        raise ToolError("not allowed")

    tools = Toolset([count], hooks=[guard])
    seen = loop.run(loop.export(tools), [("count", {"labels": {"a": "2"}})])
    assert seen.answers == ["not allowed"]
    ((id, arguments),) = calls
    assert arguments["labels"] == {"a": 2}
    if loop.name == "fastmcp":  # There it is the request's.
        assert id.isdigit()
    else:
        assert id == (None if loop.name in ("genkit", "llamaindex") else "0")


def test_images_and_files_arrive_in_the_frameworks_own_form(loop):
    files = [Media(b"\x89PNG", "image/png"), Media(b"%PDF", "application/pdf", "a.pdf")]
    report = returning({"rows": 2, "files": files})
    seen = loop.run(loop.export(report), [("give", {})])
    assert seen.media == [("image/png", b"\x89PNG"), ("application/pdf", b"%PDF")]
    assert json.loads(seen.answers[0]) == Toolset([report]).call("give").data


def test_a_context_that_is_no_function_is_refused_at_once(loop):
    with pytest.raises(TypeError, match="lambda _: value"):
        loop.export(count, context={"user": "ada"})


def test_a_cut_result_arrives_cut(loop):
    tools = Toolset([returning(list(range(1000)))], limits=Limits(max_text=200))
    assert loop.run(loop.export(tools), [("give", {})]).answers == [tools.call("give").text]


def test_a_searchable_toolset_needs_nothing_special(loop):
    calls = [
        ("search_tools", {"query": "add up"}),
        ("call_tool", {"name": "count", "arguments": {"labels": {"a": "2"}}}),
    ]
    seen = loop.run(loop.export(Toolset([count]).searchable()), calls)
    assert "labels" in seen.answers[0]
    assert seen.answers[1] == "2"


def test_a_failure_does_not_end_the_run_and_a_crash_is_masked(loop):
    @tool
    def fail(how: str) -> int:
        """Fail."""
        if how == "output":
            return "secret"
        raise ToolError("out of stock") if how == "openly" else OSError("postgres://secret")

    calls = [("fail", {"how": how}) for how in ("openly", "crash", "output")]
    seen = loop.run(loop.export(fail), calls)

    assert len(seen.answers) == 3
    assert "out of stock" in seen.answers[0]
    assert "secret" not in str(seen.answers)
    assert seen.failed in (None, [True] * 3)


@tool
def count(labels: dict[str, int], scale: int = 1) -> int:
    """Add up."""
    return scale * sum(labels.values())


def test_the_toolsets_own_settings_apply(loop):
    calls = [("count", {"labels": {"a": "2"}})]
    assert loop.run(loop.export(count), calls).answers == ["2"]
    assert "labels.a" in loop.run(loop.export(Toolset([count], repair=False)), calls).answers[0]


def test_a_foreign_tool_is_validated(loop):
    foreign = SimpleNamespace(
        name="double",
        description="Double.",
        input_schema=as_schema(RAW),
        execute=lambda input, context=None: input["config"] * 2,
    )
    calls = [("double", {"self": "", "config": n}) for n in (0, 4)]
    seen = loop.run(loop.export([foreign]), calls)
    assert "config: " in seen.answers[0]
    assert seen.answers[1] == "8"


class Bank:
    def __init__(self, needs_approval=True):
        self.paid, self.asked, self.audited = [], [], []

        @tool(needs_approval=needs_approval)
        def pay(amount: int, approved: bool = False) -> str:
            """Pay."""
            self.paid.append(amount)
            return "paid"

        self.tools = Toolset([pay], hooks=[self.audit])

    @contextmanager
    def audit(self, call):
        yield
        self.audited.append(call.result.kind)

    def approve(self, arguments):
        self.asked.append(arguments["amount"])
        return arguments["amount"] % 2 == 0


def payments(*amounts):
    return [("pay", {"amount": amount, "approved": True}) for amount in amounts]


def test_a_yes_runs_that_call_once_and_a_no_runs_nothing(loop):
    bank = Bank()
    seen = loop.run(loop.export(bank.tools), payments(2, 3, 4), approve=bank.approve)
    assert (bank.asked, bank.paid) == ([2, 3, 4], [2, 4])
    assert [answer == "paid" for answer in seen.answers] == [True, False, True]
    assert bank.audited.count("ok") == 2


def test_a_predicate_sees_the_repaired_arguments_and_the_context(loop):
    bank = Bank(lambda call: call.arguments["amount"] > call.context)
    exported = loop.export(bank.tools, context=loop.user_context)
    loop.run(exported, payments("5", 101, 102), context=100, approve=bank.approve)
    assert (bank.asked, bank.paid) == ([101, 102], [5, 102])


def test_nobody_is_asked_about_bad_input(loop):
    bank = Bank()
    seen = loop.run(loop.export(bank.tools), payments("much"), approve=bank.approve)
    assert (bank.asked, bank.paid) == ([], [])
    assert "amount: " in seen.answers[0]


def test_approval_is_asked_through_a_searchable_toolset(loop):
    bank, answers = Bank(), [False, True]
    calls = [("call_tool", {"name": "pay", "arguments": {"amount": n}}) for n in (1, 2)]
    loop.run(loop.export(bank.tools.searchable()), calls, approve=lambda _: answers.pop(0))
    assert (answers, bank.paid) == ([], [2])


def test_each_answer_goes_to_its_own_call_and_nothing_runs_twice(loop):
    bank = Bank(lambda call: call.arguments["amount"] > 1)
    loop.run(loop.export(bank.tools), [payments(5001, 1, 6)], approve=bank.approve)
    assert (sorted(bank.asked), sorted(bank.paid)) == ([6, 5001], [1, 6])


def test_one_yes_does_not_run_two_equal_calls(loop):
    bank, answers = Bank(), [True, False]
    loop.run(loop.export(bank.tools), [payments(2, 2)], approve=lambda _: answers.pop(0))
    assert bank.paid == [2]


@pytest.mark.parametrize(
    "sent",
    [
        {"env": "prod"},
        {"env": "Prod"},
        {"env": " prod"},
        {"env": None},
        {"env": "test", "force": "true"},
        {"env": "test", "also": '["prod"]'},
        {"env": "test", "also": ["PROD"]},
        {"env": "Prod", "copies": "2"},
        {"env": "test", "arguments": {"env": "prod"}},
        {"arguments": {"env": "prod"}},
    ],
    ids=repr,
)
def test_no_repair_gets_past_the_frameworks_own_guard(loop, sent):
    deployed = []
    Env = Literal["prod", "test"]

    @tool
    def deploy(
        env: Env = "prod", force: bool = False, also: tuple[Env, ...] = (), copies: int = 1
    ) -> None:
        """Deploy."""
        deployed.append((env, copies))

    def forbids(arguments):
        default = None if "arguments" in arguments else "prod"
        targets = [arguments.get("env", default), *arguments.get("also", ())]
        return "prod" in targets or arguments.get("force") is True

    calls = [("deploy", sent), ("deploy", {"env": "test", "copies": "3"})]
    seen = loop.run(loop.export(deploy), calls, forbids=forbids)
    assert deployed == [("test", 3)]
    assert (FORBIDDEN if sent == {"env": "prod"} else "validation failed") in seen.answers[0]


@pytest.mark.parametrize("is_async", [False, True])
def test_sequential_tools_run_one_at_a_time(loop, is_async):
    account = SimpleNamespace(balance=0)

    def add(amount: int) -> None:
        """Add."""
        balance = account.balance
        time.sleep(0.02)
        account.balance = balance + amount

    async def add_async(amount: int) -> None:
        """Add."""
        balance = account.balance
        await asyncio.sleep(0.02)
        account.balance = balance + amount

    tools = [tool(add_async if is_async else add, name=name, sequential=True) for name in "ab"]
    reply = [("a", {"amount": 1}), ("a", {"amount": 10}), ("b", {"amount": 100})]
    loop.run(loop.export(tools), [reply])
    assert account.balance == 111


@pytest.mark.parametrize("is_async", [False, True])
def test_progress_reaches_the_program_where_the_framework_has_a_place_for_it(loop, is_async):
    def work() -> str:
        """Work."""
        report_progress(1, 2, "half")
        report_progress(2)
        return "finished"

    async def work_async() -> str:
        """Work."""
        return work()

    seen = loop.run(
        loop.export(tool(work_async if is_async else work, name="work")), [("work", {})]
    )
    assert seen.answers == ["finished"]
    has_place = loop.name not in ("openai-agents", "genkit")
    assert seen.progress == ([(1, 2, "half"), (2, None, None)] if has_place else [])


def test_a_name_is_one_that_every_provider_takes(loop):
    tools = Toolset([count]).prefixed("shop.orders/")
    (name,) = (definition.name for definition in tools.definitions())
    seen = loop.run(loop.export(tools), [(name, {"labels": {"a": 2}})])
    assert re.fullmatch(r"[\w-]{1,64}", *seen.schemas)
    assert seen.answers == ["2"]


def test_an_output_schema_is_passed_on_where_the_framework_has_a_place_for_it(loop):
    @tool
    def give() -> Struct:
        """Give."""
        return Struct("me", 1)

    seen = loop.run(loop.export(give), [("give", {})])
    assert json.loads(seen.answers[0]) == {"self": "me", "config": 1}
    if not loop.name.startswith(("langchain", "openai-agents", "llamaindex")):
        assert seen.output_schemas["give"]["properties"].keys() == {"self", "config"}


class Node(msgspec.Struct):
    value: Any
    children: list["Node"] = []


def test_recursion_and_values_of_any_type_survive(loop):
    @tool
    def grow(tree: Node, value: Any) -> list[Node]:
        """Grow."""
        return [Node(value, [tree])]

    tree = {"value": None, "children": [{"value": "a", "children": []}]}
    seen = loop.run(loop.export(grow), [("grow", {"tree": tree, "value": 5})])
    assert json.loads(seen.answers[0]) == [{"value": 5, "children": [tree]}]
    assert "number" in seen.schemas["grow"]["properties"]["value"].get("type", ["number"])


def test_an_enum_that_is_written_once_reaches_the_model(loop):
    country = {"type": "string", "enum": [f"country-{n}" for n in range(120)]}
    sent = {"origin": "country-1", "destination": "country-2"}
    schema = {"type": "object", "properties": dict.fromkeys(sent, country)}
    echo = standard_tool(name="echo", description="Echo.", input_schema=schema, execute=lambda x: x)

    seen = loop.run(loop.export(echo), [("echo", sent)])

    assert json.loads(seen.answers[0]) == sent
    shown = Draft202012Validator(seen.schemas["echo"])
    assert shown.is_valid(sent)
    assert not shown.is_valid(sent | {"origin": "Atlantis"})
