"""The manual's recipes, in the real libraries, with only the model scripted."""

import asyncio
import json
from pathlib import Path
from typing import Annotated

import claude_agent_sdk
import litellm
import pytest

from standard_tool import FromContext, Toolset, tool
from tests.manual import examples


@pytest.fixture(scope="module")
def recipes():
    names = {}
    exec("\n".join(examples(Path(__file__).parents[2] / "docs" / "recipes.md")), names)
    return names


@tool(needs_approval=lambda call: call.arguments["qty"] > 100)
def order(qty: int, user: Annotated[str, FromContext] = "nobody") -> str:
    """Place an order."""
    return f"{qty} for {user}"


CALLS = [{"qty": "many"}, {"qty": "2"}, {"qty": 500}]


def check(answers, user):
    bad, good, unapproved = answers
    assert "qty: " in bad
    assert good == f"2 for {user}"
    assert "approval" in unapproved


@pytest.mark.filterwarnings("ignore:Items? .* `ReadOnly` qualifier")  # LiteLLM's own classes.
def test_litellm(recipes, monkeypatch):
    complete, turns, requests = litellm.completion, iter(CALLS), []

    def scripted(model, messages, **options):
        requests.append((messages, options["tools"]))
        if (arguments := next(turns, None)) is None:
            return complete(model, messages, mock_response="done", **options)
        function = {"name": "order", "arguments": json.dumps(arguments)}
        call = {"id": f"call_{len(requests)}", "type": "function", "function": function}
        choice = {"finish_reason": "tool_calls", "message": {"tool_calls": [call]}}
        reply = litellm.ModelResponse(choices=[choice])
        return complete(model, messages, mock_response=reply, **options)

    monkeypatch.setattr(litellm, "completion", scripted)
    assert recipes["chat"](Toolset([order]), "openai/scripted", "go") == "done"
    messages, (definition,) = requests[-1]
    assert definition["function"]["parameters"]["required"] == ["qty"]
    check([each["content"] for each in messages if each["role"] == "tool"], "nobody")


class ScriptedCLI(claude_agent_sdk.Transport):
    """Plays the SDK's command-line program, which is never started."""

    def __init__(self, requests):
        self.requests, self.results, self.outbox = iter(requests), [], asyncio.Queue()

    async def write(self, data):
        message = json.loads(data)
        if message["type"] == "control_request":
            response = {"subtype": "success", "request_id": message["request_id"], "response": {}}
            self.outbox.put_nowait({"type": "control_response", "response": response})
            return
        if message["type"] == "control_response":
            self.results.append(message["response"]["response"]["mcp_response"]["result"])
        if request := next(self.requests, None):
            number = len(self.results)
            is_notice = request["method"].startswith("notifications/")
            sent = {"jsonrpc": "2.0", **request, **({} if is_notice else {"id": number})}
            body = {"subtype": "mcp_message", "server_name": "app", "message": sent}
            request = {"type": "control_request", "request_id": str(number), "request": body}
        self.outbox.put_nowait(request)

    async def read_messages(self):
        while message := await self.outbox.get():
            yield message

    async def connect(self):
        pass

    close = end_input = connect

    def is_ready(self):
        return True


def test_the_claude_agent_sdk(recipes):
    client = {"name": "scripted", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    requests = [
        {"method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"method": "tools/list"},
        *({"method": "tools/call", "params": {"name": "order", "arguments": a}} for a in CALLS),
    ]

    async def converse():
        cli, options = ScriptedCLI(requests), recipes["options_for"](Toolset([order]), "ada")
        async with asyncio.timeout(120):
            async for _ in claude_agent_sdk.query(prompt="go", options=options, transport=cli):
                pass
        return cli.results

    _, _, listing, *results = asyncio.run(converse())
    assert listing["tools"][0]["inputSchema"]["required"] == ["qty"]
    check([result["content"][0]["text"] for result in results], "ada")
