import asyncio
from typing import Annotated

import pytest

from standard_tool import FromContext, Toolset, tool
from standard_tool.providers import gemini, openai_chat
from tests.providers import clients, wire

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)


@tool(needs_approval=lambda call: call.arguments["amount"] > call.context["limit"])
def pay(amount: int, paid: Annotated[list, FromContext("paid")]) -> str:
    """Pay."""
    paid.append(amount)
    return "paid"


PAYMENTS = [("pay", {"amount": amount}) for amount in (1, "200", 300, "x")]


@every_provider
def test_stop_then_call_again(provider):
    hooked = []
    tools, context = Toolset([pay], hooks=[hooked.append]), {"limit": 100, "paid": []}
    reply, _ = clients.ask(provider, provider.response(PAYMENTS))
    waiting = provider.module.pending(tools, reply, context=context)
    assert [call.arguments for call in waiting] == [{"amount": 200}, {"amount": 300}]
    assert (hooked, context["paid"]) == ([], [])

    messages = provider.module.run(tools, reply, context=context, approved={waiting[1].id})
    assert context["paid"] == [1, 300]
    assert "approval" in provider.results(messages)[1][1]
    assert [call.result.kind for call in hooked] == ["ok", "needs_approval", "ok", "invalid_input"]
    assert hooked[2].id == waiting[1].id


@every_provider
def test_the_same_in_async_code(provider):
    async def asks(call):
        return call.arguments["amount"] > 100

    async def scenario():
        tools, reply = pay.replace(needs_approval=asks), provider.response(PAYMENTS)
        waiting = await provider.module.apending(tools, reply, context=context)
        await provider.module.arun(tools, reply, context=context, approved=[waiting[0].id])

    context = {"paid": []}
    asyncio.run(scenario())
    assert sorted(context["paid"]) == [1, 200]


@pytest.mark.parametrize("shared_id", [None, "call_0"])
def test_approving_one_call_never_approves_another(shared_id):
    def reply(*amounts):
        calls = [{"id": shared_id, "name": "pay", "args": {"amount": n}} for n in amounts]
        return {"candidates": [{"content": {"parts": [{"function_call": c} for c in calls]}}]}

    context = {"limit": 0, "paid": []}
    first, _, _ = gemini.pending(pay, reply(5, 5, 7), context=context)
    gemini.run(pay, reply(5, 5, 7), context=context, approved={first.id, shared_id})
    gemini.run(pay, reply(900, 5), context=context, approved={first.id})
    assert context["paid"] == [5]


@pytest.mark.parametrize("approved", [True, "call_0", [object()]])
def test_approved_takes_only_ids(approved):
    with pytest.raises(TypeError, match="approved takes ids"):
        openai_chat.run(pay, wire.chat_completion(PAYMENTS), approved=approved)


@every_provider
def test_one_sequential_tool_makes_the_whole_reply_run_in_turn(provider):
    log = []

    @tool
    async def step(n: int) -> None:
        """Take a step."""
        log.append(n)
        await asyncio.sleep(0)
        log.append(n)

    tools = [step, step.replace(name="careful", sequential=True)]
    for name, order in (("step", [1, 2, 3, 1, 2, 3]), ("careful", [1, 1, 2, 2, 3, 3])):
        log.clear()
        reply = provider.response([("step", {"n": 1}), ("step", {"n": 2}), (name, {"n": 3})])
        asyncio.run(provider.module.arun(tools, reply))
        assert log == order
