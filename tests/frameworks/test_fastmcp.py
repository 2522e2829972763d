"""Exported tools among a FastMCP server's own."""

import asyncio
from datetime import datetime
from typing import Annotated

import fastmcp
import httpx
import pytest
from fastmcp.server.auth import StaticTokenVerifier
from fastmcp.server.dependencies import get_access_token
from fastmcp.tools import ToolResult
from jsonschema import Draft202012Validator
from mcp import types
from pydantic import SecretStr
from starlette.testclient import TestClient

from standard_tool import FromContext, standard_tool, tool
from standard_tool.integrations.fastmcp import export
from standard_tool.integrations.mcp import tools_from
from tests.frameworks.loops import LOOPS
from tests.frameworks.test_export import Bank, Node, payments
from tests.openapi.mock import INTEGER, Server, record

MODES = ["auto", "legacy"]


def test_they_are_served_beside_its_own_and_behind_its_auth():
    @tool
    def whoami(user: Annotated[str, FromContext]) -> str:
        """Name the caller."""
        return user

    server = fastmcp.FastMCP(
        auth=StaticTokenVerifier({"key": {"client_id": "ada"}}),
        tools=export(whoami, context=lambda _: get_access_token().client_id),
    )
    server.tool(lambda: "pong", name="ping")

    with TestClient(server.http_app(stateless_http=True, json_response=True)) as client:

        def call(name, token):
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}
            headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
            return client.post("/mcp", json=body, headers=headers)

        assert call("whoami", "wrong").status_code == 401
        results = [call(name, "key").json()["result"] for name in ("whoami", "ping")]
    assert [result["content"][0]["text"] for result in results] == ["ada", "pong"]


@pytest.mark.parametrize("mode", MODES)
def test_a_client_is_asked_for_approval_or_refused_if_it_cannot_be(mode):
    bank, loop = Bank(), LOOPS["fastmcp"]
    assert "cannot ask" in loop.run(export(bank.tools), payments(4), mode=mode).answers[0]
    loop.run(export(bank.tools), payments(2, 3), approve=bank.approve, mode=mode)
    assert (bank.asked, bank.paid) == ([2, 3], [2])


def test_the_servers_own_code_cannot_be_asked():
    bank = Bank()
    server = fastmcp.FastMCP(tools=export(bank.tools))
    assert asyncio.run(server.call_tool("pay", {"amount": 2})).is_error
    assert bank.paid == []


def test_a_yes_that_is_sent_twice_or_unasked_runs_nothing_more():
    bank = Bank()
    yes = {"approval": types.ElicitResult(action="accept", content={})}

    async def converse():
        server = fastmcp.FastMCP(tools=export(bank.tools))
        async with fastmcp.Client(server, elicitation_handler=lambda *_: None) as client:

            def pay(**answer):
                options = {"allow_input_required": True, "input_responses": yes, **answer}
                return client.session.call_tool("pay", {"amount": 2}, **options)

            question = await pay()
            assert bank.paid == []
            await pay(request_state=question.request_state)
            await pay(request_state=question.request_state)

    asyncio.run(converse())
    assert bank.paid == [2]


def test_the_question_masks_a_secret():
    @tool(needs_approval=True)
    def sign_in(user: str, token: SecretStr) -> None:
        """Sign in."""

    asked = []
    calls = [("sign_in", {"user": "ada", "token": "hunter2"})]
    LOOPS["fastmcp"].run(export(sign_in), calls, approve=asked.append)
    assert asked[0]["user"] == "ada"
    assert "hunter2" not in str(asked)


def test_an_output_schema_promises_no_format_that_a_result_may_break():
    @tool
    def now() -> datetime:
        """Tell the time."""
        return datetime(2026, 3, 1, 9, 30)

    [exported] = export(now)
    assert exported.output_schema["properties"]["result"] == {
        "type": "string",
        "x-format": "date-time",
    }


def test_a_wrapped_output_schema_still_refers_to_its_own_root():
    nested = {"type": "array", "items": {"$ref": "#"}}
    [exported] = export(standard_tool(name="t", description="", output_schema=nested, execute=list))
    assert Draft202012Validator(exported.output_schema).is_valid({"result": [[], [[]]]})


@pytest.mark.parametrize("mode", MODES)
def test_its_client_unwraps_a_result_that_is_no_object(mode):
    @tool
    def leaves() -> list[Node]:
        """List the leaves."""
        return [Node(1)]

    async def call():
        async with fastmcp.Client(fastmcp.FastMCP(tools=export(leaves)), mode=mode) as client:
            return await client.call_tool("leaves")

    assert [node.value for node in asyncio.run(call()).data] == [1]


def test_an_imported_number_is_not_sent_rounded():
    text = '{"rate":0.12345678901234567890123}'
    json_type = {"content-type": "application/json"}
    api = Server(lambda request: httpx.Response(200, text=text, headers=json_type)).offer()
    result = asyncio.run(fastmcp.FastMCP(tools=export(api.tools)).call_tool("op", {}))
    assert (result.content[0].text, result.structured_content) == (text, None)


def test_an_imported_result_with_an_image_fits_its_output_schema():
    origin = fastmcp.FastMCP()

    @origin.tool(output_schema=record("n", n=INTEGER))
    def chart():
        return ToolResult([types.ImageContent(data="AAAA", mime_type="image/png")], {"n": 1})

    async def relay():
        async with fastmcp.Client(origin) as inner:
            server = fastmcp.FastMCP(tools=export(await tools_from(inner)))
            async with fastmcp.Client(server) as outer:
                return await outer.call_tool("chart")

    result = asyncio.run(relay())
    assert (result.structured_content, result.content[-1].data) == ({"n": 1}, "AAAA")
