"""Two-turn exchanges through the real clients. Only the transport is replaced."""

import asyncio
import json

import httpx
import httpx2
import pytest
from anthropic import Anthropic, AsyncAnthropic
from google import genai
from openai import OpenAI

from standard_tool import Toolset, tool
from standard_tool.providers import anthropic, gemini, openai_chat, openai_responses
from tests.providers import clients, wire
from tests.providers.clients import QUESTION, URL

RESULT = {"labels": {"snake_key": "a", "camelKey": "b"}, "limit": 10, "note": None}
PAIRS = [{"key": key, "value": value} for key, value in RESULT["labels"].items()]


@tool
def label(labels: dict[str, str], limit: int = 10) -> dict[str, object]:
    """Label the issue."""
    return {"labels": labels, "limit": limit, "note": None}


TOOLS = Toolset([label], repair=False)
TEXT = json.dumps(RESULT, separators=(",", ":"))
ERROR = TOOLS.call("label", {}).text


def server(library, respond, arguments):
    """A transport that asks for one good and one bad call, then ends. It keeps the bodies."""
    script = clients.Server(respond(calls_with(arguments)), respond([]))
    return script.transport(library), script.bodies


def calls_with(arguments):
    return [("label", arguments), ("label", {})]


def arguments_for(strict):
    return {"labels": PAIRS, "limit": None} if strict else {"labels": RESULT["labels"]}


@pytest.mark.parametrize("strict", [False, True])
def test_openai_chat(strict):
    transport, bodies = server(httpx2, wire.chat_completion, arguments_for(strict))
    tools, messages = openai_chat.definitions(TOOLS, strict=strict), [QUESTION]
    with OpenAI(
        api_key="k", base_url=URL, http_client=httpx2.Client(transport=transport)
    ) as client:
        first = client.chat.completions.create(model="m", messages=messages, tools=tools)
        messages += [first.choices[0].message, *openai_chat.run(TOOLS, first)]
        last = client.chat.completions.create(model="m", messages=messages, tools=tools)

    function = {"name": "label", "description": "Label the issue.", "strict": strict}
    function["parameters"] = wire.CHAT.schema(tools[0])
    assert bodies[0]["tools"] == [{"type": "function", "function": function}]
    assert bodies[1]["messages"][2:] == [
        {"role": "tool", "tool_call_id": "call_0", "content": TEXT},
        {"role": "tool", "tool_call_id": "call_1", "content": ERROR},
    ]
    assert openai_chat.run(TOOLS, first.model_dump()) == messages[2:]
    assert openai_chat.run(TOOLS, last) == []


@pytest.mark.parametrize("strict", [False, True])
def test_openai_responses(strict):
    transport, bodies = server(httpx2, wire.openai_response, arguments_for(strict))
    tools, items = openai_responses.definitions(TOOLS, strict=strict), [QUESTION]
    with OpenAI(
        api_key="k", base_url=URL, http_client=httpx2.Client(transport=transport)
    ) as client:
        first = client.responses.create(model="m", input=items, tools=tools)
        items += [*first.output, *openai_responses.run(TOOLS, first)]
        last = client.responses.create(model="m", input=items, tools=tools)

    function = {"name": "label", "description": "Label the issue.", "strict": strict}
    function["parameters"] = wire.CHAT.schema_of(label, strict=strict)
    assert bodies[0]["tools"] == [{"type": "function", **function}]
    assert bodies[1]["input"][4:] == [
        {"type": "function_call_output", "call_id": "call_0", "output": TEXT},
        {"type": "function_call_output", "call_id": "call_1", "output": ERROR},
    ]
    assert openai_responses.run(TOOLS, first.model_dump()) == items[4:]
    assert openai_responses.run(TOOLS, last) == []


ANTHROPIC_RESULTS = {
    "role": "user",
    "content": [
        {"type": "tool_result", "tool_use_id": "call_0", "content": TEXT, "is_error": False},
        {"type": "tool_result", "tool_use_id": "call_1", "content": ERROR, "is_error": True},
    ],
}


@pytest.mark.parametrize("strict", [False, True])
def test_anthropic(strict):
    arguments = {"labels": arguments_for(strict)["labels"]}
    transport, bodies = server(httpx2, wire.anthropic_message, arguments)
    tools, messages = anthropic.definitions(TOOLS, strict=strict), [QUESTION]
    http = httpx2.Client(transport=transport)
    with Anthropic(api_key="k", base_url=URL, http_client=http) as client:
        first = client.messages.create(model="m", max_tokens=9, messages=messages, tools=tools)
        messages += [{"role": "assistant", "content": first.content}, *anthropic.run(TOOLS, first)]
        last = client.messages.create(model="m", max_tokens=9, messages=messages, tools=tools)

    definition = {"name": "label", "description": "Label the issue."}
    definition["input_schema"] = wire.ANTHROPIC.schema(tools[0])
    assert bodies[0]["tools"] == [definition | ({"strict": True} if strict else {})]
    assert bodies[1]["messages"][2:] == [ANTHROPIC_RESULTS]
    assert anthropic.run(TOOLS, first.model_dump()) == messages[2:]
    assert anthropic.run(TOOLS, last) == []


def test_anthropic_async():
    transport, bodies = server(httpx2, wire.anthropic_message, arguments_for(False))

    async def converse():
        http = httpx2.AsyncClient(transport=transport)
        request = {"model": "m", "max_tokens": 9, "tools": anthropic.definitions(TOOLS)}
        async with AsyncAnthropic(api_key="k", base_url=URL, http_client=http) as client:
            first = await client.messages.create(messages=[QUESTION], **request)
            said = {"role": "assistant", "content": first.content}
            results = await anthropic.arun(TOOLS, first)
            await client.messages.create(messages=[QUESTION, said, *results], **request)

    asyncio.run(converse())
    assert bodies[1]["messages"][2:] == [ANTHROPIC_RESULTS]


@pytest.mark.parametrize("subset", [False, True])
def test_gemini(subset):
    arguments = {"labels": arguments_for(subset)["labels"], "limit": 10.0}
    transport, bodies = server(httpx, wire.gemini_response, arguments)
    config = {"tools": gemini.definitions(TOOLS, openapi_subset=subset)}
    contents = [{"role": "user", "parts": [{"text": "Label it."}]}]
    options = {"base_url": URL, "httpx_client": httpx.Client(transport=transport)}
    with genai.Client(api_key="k", http_options=options) as client:
        first = client.models.generate_content(model="m", contents=contents, config=config)
        contents += [first.candidates[0].content, *gemini.run(TOOLS, first)]
        last = client.models.generate_content(model="m", contents=contents, config=config)

    [entry] = bodies[0]["tools"]
    [declaration] = entry["functionDeclarations"]
    assert (declaration.pop("name"), declaration.pop("description")) == (
        "label",
        "Label the issue.",
    )
    [(field, schema)] = declaration.items()
    assert field.replace("_", "").lower() == ("parameters" if subset else "parametersjsonschema")
    assert schema == wire.GEMINI.schema(config["tools"][0])
    answers = [
        {"id": "call_0", "name": "label", "response": {"output": RESULT}},
        {"id": "call_1", "name": "label", "response": {"error": ERROR}},
    ]
    parts = [{"functionResponse": answer} for answer in answers]
    assert bodies[1]["contents"][2:] == [{"role": "user", "parts": parts}]
    assert gemini.run(TOOLS, first.model_dump()) == contents[2:]
    assert gemini.run(TOOLS, first.to_json_dict()) == contents[2:]
    assert gemini.run(TOOLS, last) == []


@pytest.mark.parametrize("strict", [False, True])
def test_bedrock(strict):
    calls = calls_with({"labels": arguments_for(strict)["labels"]})
    first, second = clients.exchange(wire.BEDROCK, TOOLS, calls, strict=strict)
    spec = {"name": "label", "description": "Label the issue."} | (
        {"strict": True} if strict else {}
    )
    spec["inputSchema"] = {"json": wire.ANTHROPIC.schema_of(label, strict=strict)}
    assert first["toolConfig"] == {"tools": [{"toolSpec": spec}]}
    results = [
        {"toolUseId": "call_0", "content": [{"text": TEXT}], "status": "success"},
        {"toolUseId": "call_1", "content": [{"text": ERROR}], "status": "error"},
    ]
    assert second["messages"][2:] == [
        {"role": "user", "content": [{"toolResult": r} for r in results]}
    ]


def test_gemini_interactions():
    first, second = clients.exchange(wire.INTERACTIONS, TOOLS, calls_with(arguments_for(False)))
    function = {"type": "function", "name": "label", "description": "Label the issue."}
    assert first["tools"] == [function | {"parameters": wire.CHAT.schema_of(label)}]
    result = {"type": "function_result", "name": "label"}
    assert second["input"] == [
        result | {"call_id": "call_0", "result": TEXT, "is_error": False},
        result | {"call_id": "call_1", "result": ERROR, "is_error": True},
    ]


def test_ollama():
    first, second = clients.exchange(wire.OLLAMA, TOOLS, calls_with(arguments_for(False)))
    assert first["tools"] == wire.OLLAMA.module.definitions(TOOLS)
    assert second["messages"][2:] == [
        {"role": "tool", "tool_name": "label", "content": text} for text in (TEXT, ERROR)
    ]
