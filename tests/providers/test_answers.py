"""Typed answers, through the real clients."""

import datetime
import json
from typing import Annotated, Any, Literal

import attrs
import marshmallow
import msgspec
import pydantic
import pytest
from jsonschema import Draft202012Validator

from standard_tool import ReplyError, SchemaError, StandardToolValidationError, Toolset
from standard_tool.providers import (
    anthropic,
    bedrock,
    gemini,
    ollama,
    openai_chat,
    openai_responses,
)
from tests.providers import clients, dialects, wire
from tests.providers.test_replies import ending
from tests.providers.wire import ANTHROPIC, BEDROCK, CHAT, GEMINI, INTERACTIONS, OLLAMA, RESPONSES

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)
DAY = datetime.date(2026, 3, 1)


class Invoice(msgspec.Struct):
    due: datetime.date
    lines: dict[str, int]
    copies: Annotated[int, msgspec.Meta(ge=1)] = 1


class PydanticInvoice(pydantic.BaseModel):
    due: datetime.date
    lines: dict[str, int]
    copies: int = 1


@attrs.define
class AttrsInvoice:
    due: datetime.date
    lines: dict[str, int]
    copies: int = 1


class InvoiceSchema(marshmallow.Schema):
    due = marshmallow.fields.Date(required=True)
    lines = marshmallow.fields.Dict(
        marshmallow.fields.Str(), marshmallow.fields.Int(), required=True
    )
    copies = marshmallow.fields.Int(load_default=1)


class Cat(msgspec.Struct, tag=True):
    lives: int


class Dog(msgspec.Struct, tag=True):
    name: str


class Tree(msgspec.Struct):
    children: list["Tree"]


# Where the schema is in the body that each client sends.
SENT = {
    CHAT: lambda body: body["response_format"]["json_schema"]["schema"],
    RESPONSES: lambda body: body["text"]["format"]["schema"],
    ANTHROPIC: lambda body: body["output_config"]["format"]["schema"],
    BEDROCK: lambda body: json.loads(
        body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"]
    ),
    GEMINI: lambda body: body["generationConfig"]["responseJsonSchema"],
    INTERACTIONS: lambda body: body["response_format"]["schema"],
    OLLAMA: lambda body: body["format"],
}


def round_trip(provider, schema, data):
    """Have the model answer with `data`, which must fit what the client sent."""
    reply = provider.response([], json.dumps(data))
    response, body = clients.ask(provider, reply, **provider.module.answer_format(schema))
    sent = SENT[provider](body)
    Draft202012Validator(sent).validate(data)
    if provider in wire.STRICT:
        assert dialects.strict_faults(str(provider), sent) == []
    value = provider.module.answer(schema, response)
    assert provider.module.answer(schema, reply) == value
    return value


def answer(provider, schema, text):
    return provider.module.answer(schema, provider.response([], text))


@pytest.mark.parametrize("model", [Invoice, PydanticInvoice, AttrsInvoice, InvoiceSchema])
@every_provider
def test_an_answer_is_the_librarys_own_value(provider, model):
    data = {"due": "2026-03-01", "lines": {"tea": 4}}
    if provider in wire.STRICT:
        data["lines"] = [{"key": "tea", "value": 4}]
    if provider in (CHAT, RESPONSES):
        data["copies"] = None
    build = dict if model is InvoiceSchema else model
    assert round_trip(provider, model, data) == build(due=DAY, lines={"tea": 4}, copies=1)


@pytest.mark.parametrize(
    ("schema", "data", "value"),
    [
        (list[datetime.date], ["2026-03-01"], [DAY]),
        (str, "[1]", "[1]"),
        (str, "", ""),
        (Literal["yes", "no"], "no", "no"),
        (Cat | Dog, {"type": "Dog", "name": "Rex"}, Dog("Rex")),
        (Cat | None, None, None),
    ],
    ids=["list", "str", "empty", "enum", "union", "null"],
)
@every_provider
def test_a_root_that_is_no_object_is_wrapped(provider, schema, data, value):
    assert round_trip(provider, schema, {"result": data}) == value


@pytest.mark.parametrize("provider", [CHAT, GEMINI], ids=str)
def test_a_map_and_a_recursive_list_are_wrapped(provider):
    data = [{"key": "result", "value": 1}] if provider is CHAT else {"result": 1}
    assert round_trip(provider, dict[str, int], {"result": data}) == {"result": 1}
    forest = {"result": [{"children": [{"children": []}]}]}
    assert round_trip(provider, list[Tree], forest) == [Tree([Tree([])])]


def test_an_objects_own_key_is_not_taken_for_the_wrapper():
    assert round_trip(CHAT, wire.closed({"result": {"type": "integer"}}), {"result": 1}) == {
        "result": 1
    }


def test_a_key_travels_under_its_alias():
    schema = {"type": "array", "items": wire.closed({"size (cm)": {"type": "integer"}})}
    sent = SENT[ANTHROPIC](anthropic.answer_format(schema))
    [alias] = sent["properties"]["result"]["items"]["properties"]
    assert round_trip(ANTHROPIC, schema, {"result": [{alias: 3}]}) == [{"size (cm)": 3}]


@pytest.mark.parametrize(
    "text",
    ['{"result": ["1", 2.0]}', '```json\n{"result": [1, 2,]}\n```', "{'result': [1, 2]}", "[1, 2]"],
)
def test_an_answer_is_repaired_as_a_call_is(text):
    assert answer(OLLAMA, list[int], text) == [1, 2]


@pytest.mark.parametrize("text", ['{"due": 5, "lines": {}, "copies": 0, "x": 1}', "Sorry, no."])
@every_provider
def test_bad_data_gives_the_issues_of_a_call(provider, text):
    with pytest.raises(StandardToolValidationError) as caught:
        answer(provider, Invoice, text)
    assert caught.value.issues == Toolset([wire.echo(Invoice)]).call("echo", text).issues != ()


@pytest.mark.parametrize(
    ("schema", "text", "path"),
    [
        (list[int], '{"result": [1], "note": "Hm."}', ("note",)),
        (list[int], '{"numbers": [1]}', ("numbers",)),
        (dict[str, int], '{"result": null}', ()),
        (wire.closed({"a": {"type": "integer"}}, []), "null", ()),
    ],
)
def test_a_wrong_wrapper_is_named_and_null_is_no_empty_answer(schema, text, path):
    with pytest.raises(StandardToolValidationError) as caught:
        answer(OLLAMA, schema, text)
    assert caught.value.issues[0].path == path


@pytest.mark.parametrize("text", ['{"result": [1', "[1, 2", '```json\n{"result": [1'])
def test_half_an_answer_with_no_reason_was_cut_off(text):
    with pytest.raises(ReplyError, match="cut off"):
        openai_chat.answer(list[int], ending(CHAT, None, [], text))


def test_a_bug_in_a_validator_is_raised_as_it_is():
    with pytest.raises(ZeroDivisionError):
        answer(CHAT, Annotated[int, pydantic.AfterValidator(lambda n: 1 / n)], '{"result": 0}')


@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        (CHAT, "length"),
        (CHAT, "content_filter"),
        (RESPONSES, "incomplete"),
        (ANTHROPIC, "refusal"),
        (ANTHROPIC, "max_tokens"),
        (ANTHROPIC, "schema_enforcement_failed"),
        (BEDROCK, "guardrail_intervened"),
        (BEDROCK, "max_tokens"),
        (GEMINI, "MAX_TOKENS"),
        (GEMINI, "SAFETY"),
        (INTERACTIONS, "incomplete"),
        (OLLAMA, "length"),
    ],
    ids=str,
)
def test_a_reply_that_stopped_is_no_answer_even_if_its_text_fits(provider, reason):
    reply, _ = clients.ask(provider, ending(provider, reason, [], "{}"))
    with pytest.raises(ReplyError, match=reason) as caught:
        provider.module.answer(dict[str, int], reply)
    assert (caught.value.reason, type(caught.value.reason)) == (reason, str)


def test_a_refusal_gives_its_explanation():
    chat, response = wire.chat_completion([], None), wire.openai_response([])
    chat["choices"][0]["message"]["refusal"] = "Not that."
    response["output"][1]["content"] = [{"type": "refusal", "refusal": "Not that."}]
    message = ending(ANTHROPIC, "refusal", []) | {"stop_details": {"explanation": "Not that."}}
    blocked = {"promptFeedback": {"blockReason": "SAFETY", "blockReasonMessage": "Not that."}}
    for module, reply, reason in (
        (openai_chat, chat, "refusal"),
        (openai_responses, response, "refusal"),
        (anthropic, message, "refusal"),
        (gemini, blocked, "SAFETY"),
    ):
        with pytest.raises(ReplyError, match="Not that") as caught:
            module.answer(Invoice, reply)
        assert caught.value.reason == reason


@every_provider
def test_a_call_or_no_text_is_no_answer(provider):
    with pytest.raises(ReplyError, match="called a tool"):
        provider.module.answer(dict[str, int], provider.response([("look", {})], "{}"))
    with pytest.raises(ReplyError, match="no text"):
        answer(provider, dict[str, int], " ")


def test_thoughts_and_commentary_are_not_part_of_the_answer():
    text = '{"result": 1}'
    thought, response = wire.gemini_response([], text), wire.openai_response([], text)
    thought["candidates"][0]["content"]["parts"].insert(0, {"text": "Hm.", "thought": True})
    response["output"].append(wire.openai_response([])["output"][1] | {"phase": "commentary"})
    message = wire.anthropic_message([], text)
    message["content"][:0] = [{"type": "text", "text": "Searching."}, {"type": "server_tool_use"}]
    assert gemini.answer(int, thought) == openai_responses.answer(int, response) == 1
    assert (
        anthropic.answer(int, message) == ollama.answer(int, {"response": text, "done": True}) == 1
    )


@pytest.mark.parametrize(
    ("provider", "blocks", "run"),
    [
        (ANTHROPIC, lambda r: r["content"], {"type": "web_search_tool_result"}),
        (RESPONSES, lambda r: r["output"], {"type": "web_search_call"}),
        (BEDROCK, lambda r: r["output"]["message"]["content"], {"toolResult": {"toolUseId": "a"}}),
        (INTERACTIONS, lambda r: r["steps"], {"type": "google_search_result"}),
        *(
            (GEMINI, lambda r: r["candidates"][0]["content"]["parts"], {name: {"id": "a"}})
            for name in ("codeExecutionResult", "tool_response")
        ),
    ],
    ids=lambda value: str(value) if isinstance(value, wire.Provider) else "",
)
def test_a_remark_before_a_servers_own_tool_is_not_part_of_the_answer(provider, blocks, run):
    reply = provider.response([], '{"result": 4}')
    blocks(reply)[:0] = [*blocks(provider.response([], "Let me look.")), run]
    assert provider.module.answer(int, reply) == 4


def test_what_cannot_be_strict():
    loose = openai_chat.answer_format(list[Any])["response_format"]["json_schema"]
    assert not loose["strict"]
    Draft202012Validator(loose["schema"]).validate({"result": [1, "a", None, True, [[[1]]], {}]})
    with pytest.raises(SchemaError, match=r"the answer cannot be strict.*may be any JSON value"):
        openai_responses.answer_format(list[Any], strict=True)
    for module in (anthropic, bedrock):
        with pytest.raises(SchemaError, match=r"the answer cannot be strict.* is recursive"):
            module.answer_format(Tree)


def test_gemini_is_told_in_words_what_it_has_no_keyword_for():
    code = {"type": "string", "pattern": "^[A-Z]+$", "default": "A"}
    pet = {"$ref": "#/$defs/Pet", "description": "Mine."}
    schema = wire.closed({"code": code, "pet": pet}, **{"$defs": {"Pet": {"const": "cat"}}})
    sent = gemini.answer_format(schema)["config"]["response_json_schema"]
    words = 'Default: "A"\nMust also satisfy: {"pattern": "^[A-Z]+$"}'
    assert sent["properties"]["code"] == {"type": "string", "description": words}
    assert sent["properties"]["pet"] == {"anyOf": [{"$ref": "#/$defs/Pet"}], "description": "Mine."}
    assert sent["$defs"]["Pet"] == {"enum": ["cat"]}


def test_what_gemini_is_told_in_words_is_quoted_once():
    keys = {"propertyNames": {"pattern": "^[a-z]+$"}}
    schema = wire.closed({"counts": {"type": "object", **keys}})
    sent = gemini.answer_format(schema)["config"]["response_json_schema"]
    assert sent["properties"]["counts"]["description"] == f"Must also satisfy: {json.dumps(keys)}"
