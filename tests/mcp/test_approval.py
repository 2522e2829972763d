"""Approval by elicitation, through the official client and FastMCP's."""

import json

import fastmcp
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.server.request_state import RequestStateSecurity
from pydantic import BaseModel, SecretStr

from standard_tool import Toolset, tool
from standard_tool.integrations.mcp import server, tools_from
from tests.mcp import shop
from tests.mcp.support import SERVE, both_revisions, in_loop, listening

YES = {"approval": types.ElicitResult(action="accept", content={})}
REFUNDS = f"{shop.__file__}:refund"


class Person:
    def __init__(self, *actions):
        self.actions, self.asked = list(actions), []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        return types.ElicitResult(action=self.actions.pop(0))


@pytest.fixture
def paid():
    return []


@pytest.fixture
def tools(paid):
    @tool(needs_approval=lambda call: call.arguments["amount"] > 10)
    def pay(amount: int) -> None:
        """Pay."""
        paid.append(amount)

    return Toolset([pay])


@both_revisions
@in_loop
async def test_only_a_yes_runs_the_call(mode, tools, paid):
    person = Person("accept", "decline", "cancel")
    async with Client(server(tools), mode=mode, elicitation_callback=person) as client:
        replies = [await client.call_tool("pay", {"amount": n}) for n in (1, "11", 12, 13, "much")]
    assert paid == [1, 11]
    assert [reply.is_error for reply in replies] == [False, False, True, True, True]
    assert "declined" in replies[2].content[0].text
    assert len(person.asked) == 3
    assert person.asked[0] == 'Allow pay to run with these arguments?\n{\n  "amount": 11\n}'


@both_revisions
@in_loop
async def test_a_client_that_cannot_ask_is_refused(mode, tools, paid):
    async with Client(server(tools), mode=mode) as client:
        reply = await client.call_tool("pay", {"amount": 11})
    assert (reply.is_error, paid) == (True, [])
    assert "needs approval" in reply.content[0].text


@both_revisions
@in_loop
async def test_the_question_names_the_tool_behind_a_search(mode, tools, paid):
    person = Person("accept")
    async with Client(server(tools.searchable()), mode=mode, elicitation_callback=person) as client:
        await client.call_tool("call_tool", {"name": "pay", "arguments": {"amount": 11}})
    assert paid == [11]
    assert person.asked[0].startswith("Allow pay ")


async def send(client, name, amount, **options):
    arguments = {"amount": amount}
    return await client.session.call_tool(name, arguments, allow_input_required=True, **options)


@in_loop
async def test_a_yes_holds_only_for_the_call_that_was_asked_about(tools, paid):
    served = server(tools + tools.prefixed("other_"))
    async with Client(served, elicitation_callback=Person()) as client:
        state = (await send(client, "pay", 11)).request_state
        for name, amount, sent in (
            ("pay", 99, state),
            ("other_pay", 11, state),
            ("pay", 11, "approval"),
        ):
            with pytest.raises(MCPError):
                await send(client, name, amount, input_responses=YES, request_state=sent)
        for half in ({"input_responses": YES}, {"request_state": state}):
            assert isinstance(await send(client, "pay", 11, **half), types.InputRequiredResult)
        assert paid == []
        await send(client, "pay", 11, input_responses=YES, request_state=state)
    assert paid == [11]


@pytest.mark.parametrize("action", ["accept", "decline"])
@in_loop
async def test_a_question_is_answered_once(action, tools, paid):
    answer = {"approval": types.ElicitResult(action=action)}
    async with Client(server(tools), elicitation_callback=Person()) as client:
        state = (await send(client, "pay", 11)).request_state
        await send(client, "pay", 11, input_responses=answer, request_state=state)
        again = await send(client, "pay", 11, input_responses=YES, request_state=state)
    assert isinstance(again, types.InputRequiredResult)
    assert paid == ([11] if action == "accept" else [])


@in_loop
async def test_workers_that_share_keys_take_each_others_questions(tools, paid):
    def worker(**options):
        return Client(server(tools, **options), elicitation_callback=Person())

    shared = {"request_state_security": RequestStateSecurity(keys=[b"k" * 32])}
    async with worker(**shared) as first, worker(**shared) as second, worker() as stranger:
        answer = {"request_state": (await send(first, "pay", 11)).request_state}
        with pytest.raises(MCPError):
            await send(stranger, "pay", 11, input_responses=YES, **answer)
        await send(second, "pay", 11, input_responses=YES, **answer)
    assert paid == [11]


@pytest.fixture(scope="module")
def url():
    with listening(*SERVE, REFUNDS, "--http", "--port=0") as url:
        yield url


@both_revisions
@pytest.mark.parametrize("transport", ["stdio", "http"])
@in_loop
async def test_the_command_asks_on_every_transport(transport, mode, url):
    stdio = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], REFUNDS])
    target = url if transport == "http" else stdio
    async with Client(
        target, mode=mode, elicitation_callback=Person("decline", "accept")
    ) as client:
        assert (await client.call_tool("refund", {"amount": 5})).is_error
        assert (await client.call_tool("refund", {"amount": 5})).content[0].text == "refunded 5"


@both_revisions
@in_loop
async def test_fastmcps_client_can_answer(mode, url):
    async def accept(*_):
        return {}

    async with fastmcp.Client(url, mode=mode, elicitation_handler=accept) as client:
        assert (
            await (await tools_from(client)).acall("refund", {"amount": 5})
        ).data == "refunded 5"


@in_loop
async def test_an_imported_tool_asks_through_its_client_and_a_bare_session_says_it_cannot(
    tools, paid
):
    async with Client(server(tools), elicitation_callback=Person("accept")) as client:
        assert not (await (await tools_from(client)).acall("pay", {"amount": 11})).is_error
        result = await (await tools_from(client.session)).acall("pay", {"amount": 12})
    assert (result.kind, paid) == ("tool_error", [11])
    assert "requires more input" in result.text


class Login(BaseModel):
    user: str
    pin: SecretStr


@both_revisions
@pytest.mark.parametrize("is_searched", [False, True])
@in_loop
async def test_the_question_masks_secrets_and_the_handler_gets_them(mode, is_searched):
    @tool(needs_approval=True)
    def connect(
        logins: list[Login] | None, vault: dict[str, SecretStr], api_key: str, note: str
    ) -> str:
        """Connect."""
        return logins[0].pin.get_secret_value() + vault["a"].get_secret_value() + api_key

    questions = []

    async def accept(context, question):
        questions.append(json.loads(question.message.partition("\n")[2]))
        assert "\u202e" not in question.message
        return types.ElicitResult(action="accept")

    def arguments(pin, a, key):
        logins = [{"user": "é", "pin": pin}]
        return {"logins": logins, "vault": {"a": a}, "api_key": key, "note": "\u202eok"}

    tools, call = Toolset([connect]), ("connect", arguments("1", "2", "3"))
    if is_searched:
        tools, call = tools.searchable(), ("call_tool", {"name": call[0], "arguments": call[1]})
    async with Client(server(tools), mode=mode, elicitation_callback=accept) as client:
        assert (await client.call_tool(*call)).content[0].text == "123"
    assert questions == [arguments(*["••••••••"] * 3)]
