"""Which of a reply's calls were finished and meant to run."""

import asyncio
import json
import pickle

import pytest
from anthropic.types import Message
from anthropic.types.beta import BetaStopReason
from google.genai import types
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from standard_tool import ReplyError, Toolset, tool
from standard_tool.providers import (
    anthropic,
    bedrock,
    gemini,
    gemini_interactions,
    openai_chat,
    openai_responses,
)
from tests.providers import clients, wire
from tests.providers.wire import ANTHROPIC, BEDROCK, CHAT, GEMINI, INTERACTIONS, OLLAMA, RESPONSES


@tool
def purge(days: int = 0) -> str:
    """Delete old files."""
    return "purged"


TWO = [("purge", {"days": 30}), ("purge", {"days": 60})]
# Where each API says why a reply ended.
REASON = {
    CHAT: (lambda reply: reply["choices"][0], "finish_reason"),
    RESPONSES: (lambda reply: reply, "status"),
    ANTHROPIC: (lambda reply: reply, "stop_reason"),
    BEDROCK: (lambda reply: reply, "stopReason"),
    GEMINI: (lambda reply: reply["candidates"][0], "finishReason"),
    INTERACTIONS: (lambda reply: reply, "status"),
    OLLAMA: (lambda reply: reply, "done_reason"),
}


def ending(provider, reason, calls=TWO, text="Hm."):
    """A reply that ended for `reason`, or with `...` for none that it gives."""
    reply = provider.response(calls, text)
    holder, name = REASON[provider]
    holder(reply)[name] = reason
    if reason is ...:
        del holder(reply)[name]
    return reply


def ran(provider, reply, **options):
    return [
        text == "purged"
        for _, text in provider.results(provider.module.run(purge, reply, **options))
    ]


@pytest.mark.parametrize(
    ("provider", "reason"),
    [
        *((ANTHROPIC, r) for r in BetaStopReason.__args__ if r not in ("tool_use", "end_turn")),
        (ANTHROPIC, "not_yet_known"),
        *((CHAT, r) for r in ("content_filter", "sensitive", "network_error", "repetition")),
        (CHAT, "model_context_window_exceeded"),
        (RESPONSES, "not_yet_known"),
        (RESPONSES, "failed"),
        (RESPONSES, "cancelled"),
        *((BEDROCK, r) for r in ("max_tokens", "guardrail_intervened", "malformed_tool_use")),
        *((GEMINI, r) for r in ("MAX_TOKENS", "SAFETY", "MALFORMED_FUNCTION_CALL")),
        *((INTERACTIONS, r) for r in ("incomplete", "failed", "cancelled", "in_progress")),
        (OLLAMA, "length"),
    ],
    ids=str,
)
def test_no_call_runs_and_each_is_answered(provider, reason):
    reply, _ = clients.ask(provider, ending(provider, reason))
    messages = provider.module.run(purge, reply)
    assert [f"({reason})" in text for _, text in provider.results(messages)] == [True, True]
    assert asyncio.run(provider.module.arun(purge, reply)) == messages
    assert provider.module.pending(purge.replace(needs_approval=True), reply) == []


@pytest.mark.parametrize("provider", wire.ALL, ids=str)
def test_complete_calls_run_when_the_server_omits_the_reason(provider):
    # Anthropic's SDK closes the brackets of half a call, so its dict proves nothing.
    assert ran(provider, ending(provider, ...)) == [provider is not ANTHROPIC] * 2


@pytest.mark.parametrize("arguments", [{}, {"days": 30}])
def test_the_last_call_of_a_cut_reply_is_held_back_though_it_looks_whole(arguments):
    calls = [("purge", {"days": 60}), ("purge", arguments)]
    assert ran(CHAT, ending(CHAT, "length", calls)) == [True, False]
    reply = ending(RESPONSES, "incomplete", calls)
    reply["incomplete_details"] = {"reason": "max_output_tokens"}
    assert ran(RESPONSES, reply) == [True, False]
    reply["output"][-1]["status"] = "completed"
    assert ran(RESPONSES, reply) == [True, False]


def test_empty_arguments_with_no_reason_are_not_a_whole_call():
    chat, responses = ending(CHAT, ..., TWO), ending(RESPONSES, ..., TWO)
    chat["choices"][0]["message"]["tool_calls"][1]["function"]["arguments"] = ""
    responses["output"][-1]["arguments"] = ""
    assert ran(CHAT, chat) == ran(RESPONSES, responses) == [True, False]


ERROR = {"message": "Out of credit.", "code": 402}


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        (CHAT, {"choices": None, "error": ERROR}),
        (CHAT, {"choices": [{"message": {}, "finish_reason": "error", "error": ERROR}]}),
        (RESPONSES, {"status": "failed", "output": [], "error": ERROR}),
        (ANTHROPIC, {"type": "error", "error": ERROR}),
        (GEMINI, {"error": ERROR}),
        (INTERACTIONS, {"status": "failed", "steps": [], "errors": [ERROR]}),
        (OLLAMA, {"error": ERROR["message"]}),
    ],
    ids=lambda value: str(value) if isinstance(value, wire.Provider) else "",
)
def test_an_error_in_a_200_reply_is_raised(provider, reply):
    sdk_type = {CHAT: ChatCompletion, RESPONSES: Response, ANTHROPIC: Message}.get(provider)
    for form in [reply, sdk_type.construct(**reply)] if sdk_type else [reply]:
        for function in (provider.module.run, provider.module.pending):
            with pytest.raises(ReplyError, match="Out of credit"):
                function(purge, form)
        with pytest.raises(ReplyError, match="Out of credit"):
            provider.module.answer(int, form)


def test_calls_beside_an_error_are_answered_and_not_run():
    assert ran(CHAT, wire.chat_completion(TWO) | {"error": ERROR}) == [False, False]


@pytest.mark.parametrize("reason", [..., None])
@pytest.mark.parametrize("provider", [CHAT, ANTHROPIC], ids=str)
def test_a_response_that_came_in_one_piece_is_no_cut_stream(provider, reason):
    reply = ending(provider, reason, [("purge", {})])
    if provider is CHAT:
        reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = ""
    assert ran(provider, clients.ask(provider, reply)[0]) == [True]


@pytest.mark.parametrize("provider", wire.ALL, ids=str)
def test_complete_calls_run_from_the_sdks_object_when_the_server_omits_the_reason(provider):
    assert ran(provider, clients.ask(provider, ending(provider, ...))[0]) == [True, True]


@pytest.mark.parametrize("reason", [None, "length", "model_length", "abort"])
def test_a_chat_call_runs_after_an_early_end_only_if_its_arguments_are_whole(reason):
    texts = ['{"days": 30,}', "```json\n{'days': 30}\n```", '{"days": 30', "```json\n{}", ""]
    reply = ending(CHAT, reason, [("purge", {})] * len(texts))
    for call, text in zip(reply["choices"][0]["message"]["tool_calls"], texts, strict=True):
        call["function"]["arguments"] = text
    assert ran(CHAT, reply) == [True, True, False, False, False]


def test_calls_before_a_fallback_do_not_run():
    reply = wire.anthropic_message(TWO)
    reply["content"].insert(2, {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}})
    assert ran(ANTHROPIC, reply) == [False, True]


def test_calls_beside_a_refusal_do_not_run():
    reply = wire.chat_completion(TWO)
    reply["choices"][0]["message"]["refusal"] = "No."
    assert ran(CHAT, reply) == [False, False]


@pytest.mark.parametrize(
    ("options", "answered"),
    [
        ({}, [0, 1, 2, 3]),
        ({"namespace": "files"}, [1]),
        ({"namespace": None}, [0, 3]),
        ({"namespace": "other"}, []),
    ],
)
def test_only_the_calls_of_one_namespace_are_answered(options, answered):
    reply = wire.openai_response(TWO * 2)
    for item, namespace in zip(reply["output"][2:], ("files", "mail", "purge"), strict=True):
        item["namespace"] = namespace
    ids = [f"call_{i}" for i in answered]
    outputs = openai_responses.run(purge, reply, **options)
    assert [output["call_id"] for output in outputs] == ids
    assert asyncio.run(openai_responses.arun(purge, reply, **options)) == outputs
    guarded = purge.replace(needs_approval=True)
    assert [call.id for call in openai_responses.pending(guarded, reply, **options)] == ids
    assert len(asyncio.run(openai_responses.apending(guarded, reply, **options))) == len(ids)


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"])
def test_a_malformed_call_is_asked_for_again(reason):
    reply, _ = clients.ask(GEMINI, {"candidates": [{"finishReason": reason}]})
    [content] = gemini.run(purge, reply)
    assert "again" in types.Content.model_validate(content).parts[0].text
    [message] = bedrock.run(purge, ending(BEDROCK, "malformed_tool_use", []))
    assert (message["role"], "again" in message["content"][0]["text"]) == ("user", True)


LIVE = types.LiveServerMessage(
    tool_call={"function_calls": [{"id": "1", "name": "purge", "args": {}}]},
    usage_metadata={"total_token_count": 1},
)


@pytest.mark.parametrize("provider", wire.ALL, ids=str)
@pytest.mark.parametrize(
    "other",
    [
        LIVE,
        LIVE.model_dump(),
        LIVE.to_json_dict(),
        wire.chat_completion(TWO)["choices"][0]["message"],
        wire.converse_response(TWO)["output"]["message"],
        {"choices": [{"text": "A legacy completion."}]},
        {"stream": iter(())},
        {"role": "assistant", "content": "Only text."},
        "text",
        None,
    ],
)
def test_what_is_no_response_of_this_api_is_not_taken_for_an_empty_one(provider, other):
    with pytest.raises(TypeError, match="pass the whole response"):
        provider.module.run(purge, other)


def test_a_stored_interaction_does_not_run_its_earlier_calls_again():
    reply = wire.interaction(TWO * 2)
    reply["steps"].insert(2, {"type": "user_input", "content": []})
    reply["steps"].append({"type": "function_result", "call_id": "call_1", "result": "purged"})
    assert [step["call_id"] for step in gemini_interactions.run(purge, reply)] == [
        "call_2",
        "call_3",
    ]


def test_the_last_event_of_a_streamed_interaction_is_not_taken_for_an_empty_one():
    with pytest.raises(TypeError, match="asks for action and has no steps"):
        gemini_interactions.run(purge, {"status": "requires_action", "steps": None})


def test_bedrock_skips_a_servers_own_tool():
    reply = wire.converse_response(TWO)
    reply["output"]["message"]["content"][1]["toolUse"]["type"] = "server_tool_use"
    assert BEDROCK.results(bedrock.run(purge, reply)) == [("call_1", "purged")]


@pytest.mark.parametrize("missing", [{}, {"id": None}, {"id": ""}])
def test_a_chat_call_with_no_id_gets_one_that_the_server_can_match(missing):
    first = wire.chat_completion([("purge", {})] * 2)
    for call in first["choices"][0]["message"]["tool_calls"]:
        del call["id"]
        call |= missing
    server = clients.Server(first, wire.chat_completion([]))
    with clients.openai_client(server) as client:
        reply = client.chat.completions.create(model="m", messages=[])
        messages = [reply.choices[0].message, *openai_chat.run(purge, reply)]
        client.chat.completions.create(model="m", messages=messages)

    said, *results = server.bodies[1]["messages"]
    ids = [call["id"] for call in said["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids
    assert len(set(ids)) == 2
    assert openai_chat.run(purge, first) == results
    assert ids[0] in json.dumps(first)


@pytest.mark.parametrize("provider", wire.ALL, ids=str)
def test_run_can_be_sent_to_another_process(provider):
    run, reply = pickle.loads(pickle.dumps(provider.module.run)), provider.response(TWO)
    assert run(purge, reply) == provider.module.run(purge, reply)


def test_a_mapping_of_verdicts_approves_nothing():
    guarded, reply = purge.replace(needs_approval=True), wire.anthropic_message(TWO)
    with pytest.raises(TypeError, match="approved takes ids"):
        anthropic.run(guarded, reply, approved={"call_0": False})
    assert anthropic.run(guarded, reply, approved={}) == anthropic.run(guarded, reply)


def test_strict_mode_is_undone_without_repair():
    tools = Toolset([purge], repair=False)
    reply = wire.anthropic_message([("purge", {"days": None})])
    assert ANTHROPIC.results(anthropic.run(tools, reply)) == [("call_0", "purged")]
    assert asyncio.run(anthropic.arun(tools, reply)) == anthropic.run(tools, reply)
