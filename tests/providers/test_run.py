import asyncio
import json
import subprocess
import sys
import threading
from typing import Annotated

import pytest

from standard_tool import FromContext, ToolError, Toolset, standard_tool, tool
from standard_tool.providers import anthropic, gemini, openai_chat, openai_responses
from tests.providers import wire

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)
both_ways = pytest.mark.parametrize(
    "run",
    [
        lambda module, *args, **options: module.run(*args, **options),
        lambda module, *args, **options: asyncio.run(module.arun(*args, **options)),
    ],
    ids=["run", "arun"],
)


@tool
def double(n: int) -> int:
    """Double a number."""
    return 2 * n


@tool
async def refuse() -> str:
    """Say no."""
    raise ToolError("not today")


@tool
def crash() -> str:
    """Fail."""
    raise RuntimeError("postgres://admin:hunter2@db")


TOOLS = Toolset([double, refuse, crash])


@every_provider
@both_ways
def test_every_call_is_answered_in_order_whatever_the_others_do(provider, run):
    calls = [("crash", {}), ("double", {"n": 2}), ("nope", {}), ("refuse", {})]
    calls += [("double", {"n": "x"}), ("double", {"n": 3.0})]
    messages = run(provider.module, TOOLS, provider.response(calls))
    ids, texts = zip(*provider.results(messages), strict=True)
    assert ids == tuple(f"call_{i}" for i in range(6))
    assert (texts[1], texts[5]) == ("4", "6")
    assert "double" in texts[2]
    assert "not today" in texts[3]
    assert "n: " in texts[4]
    assert "hunter2" not in json.dumps(messages)


@every_provider
@both_ways
def test_no_call_gives_no_message(provider, run):
    assert run(provider.module, TOOLS, provider.response([])) == []


@every_provider
@both_ways
def test_the_context_reaches_the_handler(provider, run):
    context = []

    @tool
    def note(text: str, log: Annotated[list, FromContext]) -> None:
        """Keep a note."""
        log.append(text)

    response = provider.response([("note", {"text": "hi"})])
    run(provider.module, [note], response, context=context)
    assert context == ["hi"]


@every_provider
def test_arun_overlaps_sync_and_async_tools_and_keeps_the_order(provider):
    meeting = threading.Barrier(3, timeout=20)

    async def waits():
        await asyncio.to_thread(meeting.wait)
        await asyncio.sleep(0.01)
        return "async"

    def blocks():
        meeting.wait()
        return "sync"

    tools = [
        standard_tool(name=f.__name__, description="Meet.", execute=f) for f in (waits, blocks)
    ]
    response = provider.response([("waits", {}), ("blocks", {}), ("blocks", {})])
    results = provider.results(asyncio.run(provider.module.arun(tools, response)))
    assert [text for _, text in results] == ["async", "sync", "sync"]


def test_cancelling_arun_cancels_every_call():
    async def scenario():
        started, cancelled = asyncio.Barrier(3), []

        @tool
        async def hang() -> None:
            """Never return."""
            try:
                await started.wait()
                await asyncio.Event().wait()
            finally:
                cancelled.append(True)

        task = asyncio.create_task(openai_chat.arun(hang, wire.chat_completion([("hang", {})] * 2)))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert cancelled == [True, True]

    asyncio.run(scenario())


@every_provider
def test_another_providers_response_is_not_taken_for_an_empty_one(provider):
    for other in wire.ALL:
        if other is not provider:
            with pytest.raises(TypeError, match="pass the whole response"):
                provider.module.run(TOOLS, other.response([("double", {"n": 1})]))


def test_a_chunk_of_a_stream_is_not_taken_for_an_empty_response():
    with pytest.raises(TypeError, match="get_final_completion"):
        openai_chat.run(TOOLS, {"choices": [{"delta": {"tool_calls": []}}]})


def test_a_piece_of_a_streamed_gemini_call_is_not_run():
    part = {"functionCall": {"name": "refuse", "willContinue": True}}
    with pytest.raises(TypeError, match="streamed call"):
        gemini.run(TOOLS, {"candidates": [{"content": {"parts": [part]}}]})


@pytest.mark.parametrize("provider", [wire.CHAT, wire.RESPONSES], ids=str)
@both_ways
def test_a_call_that_the_reply_ended_in_is_answered_but_not_run(provider, run):
    @tool
    def purge(older_than: int = 0) -> str:
        """Delete files."""
        return f"purged from {older_than}"

    response = provider.response([("purge", {"older_than": 30}), ("purge", {})])
    if provider is wire.CHAT:
        response["choices"][0]["finish_reason"] = "length"
        response["choices"][0]["message"]["tool_calls"][-1]["function"]["arguments"] = ""
    else:
        response["output"][-1] |= {"status": "incomplete", "arguments": ""}
    whole, cut_off = provider.results(run(provider.module, purge, response))
    assert whole == ("call_0", "purged from 30")
    assert cut_off[0] == "call_1"
    assert "cut off" in cut_off[1]


def test_chat_skips_custom_calls_and_answers_broken_ones():
    calls = [
        {"id": "a", "type": "custom", "custom": {"name": "double", "input": "2"}},
        {"id": "b", "type": "function", "function": {"name": "double", "arguments": '{"n": '}},
        {"id": "c", "function": {"name": "double", "arguments": {"n": 4}}},
        {"id": "d", "type": "function", "function": {"name": None, "arguments": None}},
    ]
    cut_off, untyped, nameless = openai_chat.run(
        TOOLS, {"choices": [{"message": {"tool_calls": calls}}]}
    )
    assert (cut_off["tool_call_id"], nameless["tool_call_id"]) == ("b", "d")
    assert "JSON" in cut_off["content"]
    assert untyped == {"role": "tool", "tool_call_id": "c", "content": "8"}


def test_responses_skips_other_items_and_answers_a_program():
    call = {"name": "double", "arguments": '{"n": 1}', "call_id": "a"}
    caller = {"type": "program", "caller_id": "p"}
    output = [{"type": kind, **call} for kind in ("mcp_call", "custom_tool_call", "not_yet_known")]
    output.append({"type": "function_call", **call, "caller": caller})
    assert openai_responses.run(TOOLS, {"output": output}) == [
        {"type": "function_call_output", "call_id": "a", "output": "2", "caller": caller}
    ]


def test_anthropic_skips_blocks_that_are_not_ours():
    call = {"id": "a", "name": "double", "input": {"n": 1}}
    content = [{"type": kind, **call} for kind in ("server_tool_use", "mcp_tool_use")]
    content.append({"type": "tool_use", "toolset_name": "browser", **call})
    assert anthropic.run(TOOLS, {"content": content}) == []


@pytest.mark.parametrize(
    "response",
    [
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"candidates": None},
        {"candidates": [{"finishReason": "SAFETY"}]},
        {"candidates": [{"content": {"role": "model", "parts": None}}]},
    ],
)
def test_gemini_responses_with_nothing_in_them(response):
    assert gemini.run(TOOLS, response) == []


@pytest.mark.parametrize(
    ("returned", "sent"),
    [
        ({"a": [{"$ref": "#/x"}]}, '{"a":[{"$ref":"#/x"}]}'),
        ({"a": "$ref"}, {"a": "$ref"}),
        ({"error": "only data"}, {"error": "only data"}),
        (None, None),
    ],
)
def test_gemini_results_for_a_call_with_no_id_and_no_args(returned, sent):
    give = standard_tool(name="give", description="Give.", execute=lambda: returned)
    part = {"function_call": {"name": "give", "args": None, "id": None}}
    [content] = gemini.run([give], {"candidates": [{"content": {"parts": [part]}}]})
    answer = {"name": "give", "response": {"output": sent}}
    assert content == {"role": "user", "parts": [{"function_response": answer}]}


def test_no_sdk_is_imported():
    code = """
import sys
from standard_tool.providers import anthropic, bedrock, gemini, gemini_interactions, ollama
from standard_tool.providers import openai_chat, openai_responses
sdks = {"openai", "anthropic", "google.genai", "botocore", "ollama", "httpx", "pydantic"}
assert not sdks & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@every_provider
def test_run_in_a_running_loop_refuses_before_any_call_runs(provider):
    ran = []
    note = standard_tool(name="note", description="Note.", execute=lambda: ran.append("note"))
    reply = provider.response([("note", {}), ("refuse", {})])

    async def main():
        with pytest.raises(RuntimeError, match="event loop is running"):
            provider.module.run([note, refuse], reply)
        assert ran == []
        await provider.module.arun([note, refuse], reply)

    asyncio.run(main())
    assert ran == ["note"]
