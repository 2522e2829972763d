"""What differs between the exports."""

import asyncio
import json
from decimal import Decimal

import agents
import openai
import pytest
from agents.tool_context import ToolContext

from standard_tool import (
    Media,
    Toolset,
    standard_tool,
    tool,
)
from tests.frameworks.loops import LOOPS
from tests.frameworks.test_export import count, returning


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


@pytest.mark.parametrize("name", ["pydantic-ai", "openai-agents", "genkit"])
def test_broken_argument_text_is_an_error_like_any_other(name):
    """LangChain is left out: its model classes parse the text, so no tool ever sees it."""
    good = json.dumps({"labels": {"a": 2}})
    bad = ['{"labels": ', "[1, 2]", "5", "nonsense", '{"labels": {"a": NaN}}', "[" * 300]
    # A guard could not read these, so they are not repaired.
    bad += [json.dumps(good), json.dumps({"arguments": good}), f"```json\n{good}\n```"]
    if name != "openai-agents":  # Its runner raises on a lone surrogate before any tool is called.
        bad += ['{"labels": {"\\ud800": 1}}']

    seen = LOOPS[name].run(LOOPS[name].export(count), [("count", text) for text in [*bad, good]])

    results = [Toolset([count]).call("count", text, guarded=True) for text in bad]
    assert all(result.is_error for result in results)
    assert seen.answers == [*(result.text for result in results), "2"]


@pytest.mark.parametrize("name", ["pydantic-ai", "openai-agents"])
def test_argument_text_is_read_exactly(name):
    @tool
    def pay(amount: Decimal) -> str:
        """Pay."""
        return str(amount)

    texts = ['{"amount": 12345678901234567.89}', '{"amount": 1, "amount": 5000}']
    seen = LOOPS[name].run(LOOPS[name].export(pay), [("pay", text) for text in texts])
    assert seen.answers == ["12345678901234567.89", Toolset([pay]).call("pay", texts[1]).text]
    assert seen.answers[1] != "5000"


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


def test_a_sequential_tool_can_call_another_and_a_cancelled_call_keeps_the_queue_in_order():
    events = []

    async def converse():
        started, release = asyncio.Event(), asyncio.Event()

        @tool(sequential=True)
        async def outer() -> None:
            """Call the other."""
            await inner_native.ainvoke({"label": "nested"})
            started.set()
            await release.wait()
            events.append("outer")

        @tool(sequential=True)
        async def inner(label: str) -> None:
            """Note a label."""
            events.append(label)

        outer_native, inner_native = LOOPS["langchain"].export([outer, inner])
        first = asyncio.create_task(outer_native.ainvoke({}))
        await started.wait()
        cancelled, last = (asyncio.create_task(inner_native.ainvoke({"label": n})) for n in "ab")
        await asyncio.sleep(0.02)
        cancelled.cancel()
        await asyncio.sleep(0.02)
        release.set()
        await asyncio.gather(first, last)

    asyncio.run(converse())
    assert events == ["nested", "outer", "b"]


def test_in_sync_code_an_async_context_function_always_runs_on_one_loop():
    loops = []

    async def look_up(config):
        loops.append(asyncio.get_running_loop())
        return config["configurable"]["user"]

    (native,) = LOOPS["langchain"].export(count, context=look_up)
    assert native.invoke({"labels": {"a": 2}}, {"configurable": {"user": "ada"}}) == "2"
    with pytest.raises(KeyError, match="user"):
        native.invoke({"labels": {}})
    assert loops[0] is loops[1]
