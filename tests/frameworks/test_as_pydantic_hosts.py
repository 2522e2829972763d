"""`as_pydantic` in the frameworks and SDKs, with a scripted model."""

import asyncio
import json

import agents
import anthropic
import fastapi
import fastmcp
import httpx2
import openai
import pydantic
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from openapi_spec_validator import validate
from pydantic_ai.models.function import FunctionModel
from starlette.testclient import TestClient

from standard_tool.integrations.pydantic import as_pydantic
from tests.frameworks.answers import BAD, GOOD, STRICT, each_library, message_for_bad
from tests.frameworks.test_as_pydantic import ADA, TEXT_TREES, Node, each_login

KEYS = ["due", "lines", "copies", "note"]


@each_library
def test_pydantic_ai_retries_with_our_issues(case):
    script = [BAD, STRICT]

    def reply(messages, info):
        [tool] = info.output_tools
        assert list(tool.parameters_json_schema["properties"]) == KEYS
        return pydantic_ai.ModelResponse([pydantic_ai.ToolCallPart(tool.name, script.pop(0))])

    agent = pydantic_ai.Agent(FunctionModel(reply), output_type=as_pydantic(case.schema))
    run = asyncio.run(agent.run("go"))
    assert run.output == case.value
    [error] = run.all_messages()[2].parts[0].content
    assert (error["loc"], error["msg"]) == (["lines", 1, "qty"], message_for_bad(case))


@each_library
def test_openai_agents(case):
    def run(answer):
        model = ScriptedModel([[assistant_message(json.dumps(answer))]])
        agent = agents.Agent(name="agent", model=model, output_type=as_pydantic(case.schema))
        config = agents.RunConfig(tracing_disabled=True)
        output = asyncio.run(agents.Runner.run(agent, "go", run_config=config)).final_output
        assert model.last_call.output_schema.json_schema()["required"] == KEYS
        return output

    assert run(STRICT) == case.value
    with pytest.raises(agents.ModelBehaviorError):
        run(BAD)


class Chat(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def chat(name, *answers):
    calls = [{"name": name, "args": args, "id": str(i)} for i, args in enumerate(answers)]
    return Chat(messages=iter(AIMessage("", tool_calls=[call]) for call in calls))


@each_library
def test_langchain_retries_with_our_issues(case):
    model = as_pydantic(case.schema)
    agent = create_agent(chat(model.__name__, BAD, STRICT), response_format=ToolStrategy(model))
    state = agent.invoke({"messages": ["go"]})
    assert state["structured_response"] == case.value
    assert f"lines.1.qty\n  {message_for_bad(case)}" in state["messages"][2].content
    assert chat(model.__name__, GOOD).with_structured_output(model).invoke("go") == case.value


def parse_chat(options, model, text):
    message = {"role": "assistant", "content": text}
    reply = {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
    client = openai.OpenAI(**options(reply))
    done = client.chat.completions.parse(model="m", messages=[], response_format=model)
    return done.choices[0].message.parsed


def parse_response(options, model, text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    client = openai.OpenAI(**options({"output": [{"type": "message", "content": content}]}))
    return client.responses.parse(model="m", input="go", text_format=model).output_parsed


def parse_message(options, model, text):
    reply = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
    client = anthropic.Anthropic(**options(reply))
    done = client.messages.parse(model="m", max_tokens=9, messages=[], output_format=model)
    return done.parsed_output


@each_library
@pytest.mark.parametrize("parse", [parse_chat, parse_response, parse_message])
def test_the_sdks_parse(parse, case):
    sent = []

    def options(reply):
        def answer(request):
            sent.append(request.content.decode())
            return httpx2.Response(200, json=reply)

        client = httpx2.Client(transport=httpx2.MockTransport(answer))
        return {"api_key": "unused", "http_client": client}

    model = as_pydantic(case.schema)
    assert parse(options, model, json.dumps(STRICT)) == case.value
    assert '"qty"' in sent[0]
    with pytest.raises(pydantic.ValidationError, match=r"lines\.1\.qty"):
        parse(options, model, json.dumps(BAD))


def call_fastmcp(function, *calls):
    async def converse():
        server = fastmcp.FastMCP()
        server.tool(function)
        async with fastmcp.Client(server) as client:
            [tool] = await client.list_tools()
            return tool, *[await client.call_tool_mcp(tool.name, each) for each in calls]

    return asyncio.run(converse())


@each_library
def test_a_parameter_of_a_fastmcp_tool(case):
    def place(order: as_pydantic(case.schema)) -> bool:
        return order == case.value

    tool, good, bad = call_fastmcp(place, {"order": GOOD}, {"order": BAD})
    assert list(tool.input_schema["properties"]["order"]["properties"]) == KEYS
    assert good.structured_content == {"result": True}
    assert bad.is_error
    assert "order.lines.1.qty" in bad.content[0].text
    assert message_for_bad(case) in bad.content[0].text


@each_library
def test_the_body_of_a_fastapi_route(case):
    app = fastapi.FastAPI()

    @app.post("/")
    def place(order: as_pydantic(case.schema)) -> bool:
        return order == case.value

    with TestClient(app) as client:
        assert client.post("/", json=GOOD).json() is True
        [error] = client.post("/", json=BAD).json()["detail"]
    assert (error["loc"], error["msg"]) == (["body", "lines", 1, "qty"], message_for_bad(case))


def test_fastapi_documents_two_recursive_classes_of_one_name():
    app, numbers, texts = fastapi.FastAPI(), as_pydantic(Node), as_pydantic(TEXT_TREES["root"])

    @app.post("/")
    def convert(a: numbers, b: texts) -> numbers: ...

    validate(app.openapi())
    schemas = app.openapi()["components"]["schemas"]

    def at(node, *keys):
        while "$ref" in node:
            node = schemas[node["$ref"].removeprefix("#/components/schemas/")]
        return at(node[keys[0]], *keys[1:]) if keys else node

    inner = "properties", "children", "items", "properties", "value"
    body = schemas["Body_convert__post"]["properties"]
    assert [at(body[key], *inner)["type"] for key in "ab"] == ["integer", "string"]


@each_login
def test_servers_do_not_send_hidden_fields(schema):
    app, model = fastapi.FastAPI(), as_pydantic(schema)

    @app.post("/")
    def echo(login: model) -> model:
        return login

    with TestClient(app) as client:
        assert client.post("/", json=ADA).json() == {"name": "ada"}
    _, result = call_fastmcp(echo, {"login": ADA})
    assert "hunter2" not in result.model_dump_json()
    assert result.structured_content == {"name": "ada"}
