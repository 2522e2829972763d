import asyncio
import datetime
import json
from decimal import Decimal
from types import SimpleNamespace
from typing import Annotated, Any

import agents
import attrs
import cattrs
import marshmallow
import msgspec
import openai
import pydantic
import pytest
from agents.tool_context import ToolContext
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from standard_tool import (
    FromContext,
    Limits,
    Media,
    ToolError,
    Toolset,
    as_schema,
    standard_tool,
    tool,
)
from standard_tool_bridges.attrs import AttrsSchema
from tests.frameworks.loops import LOOPS


@pytest.fixture(params=LOOPS)
def loop(request):
    return LOOPS[request.param]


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

    assert seen.schemas["echo"]["properties"] == RAW["properties"]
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
    assert seen.schemas["echo"]["properties"] == schema["properties"]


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
    assert calls == [(None if loop is LOOPS["genkit"] else "0", {"labels": {"a": 2}})]


def test_images_and_files_arrive_in_the_frameworks_own_form(loop):
    files = [Media(b"\x89PNG", "image/png"), Media(b"%PDF", "application/pdf", "a.pdf")]
    report = returning({"rows": 2, "files": files})
    seen = loop.run(loop.export(report), [("give", {})])
    assert seen.media == [("image/png", b"\x89PNG"), ("application/pdf", b"%PDF")]
    assert json.loads(seen.answers[0]) == Toolset([report]).call("give").data


@pytest.mark.parametrize(
    ("name", "media_type", "is_sent"),
    [
        ("langchain", "audio/wav", False),
        ("openai-agents", "audio/wav", False),
        ("pydantic-ai", "audio/wav", True),
        ("pydantic-ai", "text/x-python", True),
        ("pydantic-ai", "image/x-unheard-of", False),
        ("genkit", "audio/wav", True),
    ],
)
def test_media_that_a_framework_cannot_take_becomes_a_note(name, media_type, is_sent):
    loop = LOOPS[name]
    seen = loop.run(loop.export(returning(Media(b"RIFF", media_type))), [("give", {})])
    assert seen.media == ([(media_type, b"RIFF")] if is_sent else [])
    assert ("take" in seen.answers[0]) is not is_sent


@pytest.mark.parametrize("chosen_by", ["agent", "run", "provider"])
def test_a_chat_completions_agent_reads_a_note_where_its_sdk_would_drop_an_image(chosen_by):
    client = openai.AsyncOpenAI(api_key="unused")
    model = agents.OpenAIChatCompletionsModel("unused", client)
    provider = agents.OpenAIProvider(openai_client=client, use_responses=chosen_by != "provider")
    run = ToolContext(None, tool_name="give", tool_call_id="1", tool_arguments="")
    run.agent = agents.Agent(name="agent", model=model if chosen_by == "agent" else "unused")
    run.run_config = agents.RunConfig(model if chosen_by == "run" else None, provider)
    (native,) = LOOPS["openai-agents"].export(returning(Media(b"\x89PNG", "image/png")))
    _, note = asyncio.run(native.on_invoke_tool(run, "{}"))
    assert "was not sent" in note.text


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
    calls = [("count", {"labels": {"a": "2"}, "scale": None})]
    assert loop.run(loop.export(count), calls).answers == ["2"]
    assert "labels.a" in loop.run(loop.export(Toolset([count], repair=False)), calls).answers[0]


@pytest.mark.parametrize("name", ["pydantic-ai", "openai-agents", "genkit"])
def test_broken_argument_text_is_an_error_like_any_other(name):
    """LangChain is left out: its model classes parse the text, so no tool ever sees it."""
    good = json.dumps({"labels": {"a": 2}})
    bad = ['{"labels": ', "[1, 2]", "5", "nonsense", '{"labels": {"a": NaN}}', "[" * 300]
    mended = [json.dumps(good), json.dumps({"arguments": good}), f"```json\n{good}\n```"]
    if name != "openai-agents":  # Its runner raises on a lone surrogate before any tool is called.
        bad += ['{"labels": {"\\ud800": 1}}']

    seen = LOOPS[name].run(
        LOOPS[name].export(count), [("count", text) for text in [*bad, *mended, good]]
    )

    results = [Toolset([count]).call("count", text) for text in bad]
    assert all(result.is_error for result in results)
    assert seen.answers == [*(result.text for result in results), *"2222"]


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


def test_a_renamed_langchain_tool_still_finds_its_handler():
    (native,) = LOOPS["langchain"].export(count)
    native.name = "add_up"
    assert native.invoke({"labels": {"a": 2}}) == "2"


def test_hints_are_carried_where_the_framework_has_a_place_for_them():
    hinted = standard_tool(
        name="peek", description="Peek.", annotations={"readOnlyHint": True}, execute=lambda: 1
    )
    assert LOOPS["langchain"].export(hinted)[0].metadata == {"readOnlyHint": True}
    assert LOOPS["pydantic-ai"].export(hinted)[0].tool_def.annotations.read_only is True


def test_pydantic_ai_is_told_to_run_a_sequential_tool_alone():
    natives = LOOPS["pydantic-ai"].export([count, count.replace(name="alone", sequential=True)])
    assert [native.tool_def.sequential for native in natives] == [False, True]
