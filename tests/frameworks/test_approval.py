"""Approval, in each framework's own way of pausing, and on tools imported from them."""

import asyncio
from contextlib import contextmanager

import agents
import genkit
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from agents.tool_context import ToolContext
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send

from standard_tool import Toolset, tool
from standard_tool.integrations import openai_agents, pydantic_ai as from_pydantic_ai
from tests.frameworks.loops import LOOPS


@pytest.fixture(params=LOOPS)
def loop(request):
    return LOOPS[request.param]


class Bank:
    def __init__(self, needs_approval=True):
        self.paid, self.asked, self.audited = [], [], []

        @tool(needs_approval=needs_approval)
        def pay(amount: int, approved: bool = False) -> str:
            """Pay."""
            self.paid.append(amount)
            return "paid"

        self.tools = Toolset([pay], hooks=[self.audit])

    @contextmanager
    def audit(self, call):
        yield
        self.audited.append(call.result.kind)

    def approve(self, arguments):
        self.asked.append(arguments["amount"])
        return arguments["amount"] % 2 == 0


def payments(*amounts):
    return [("pay", {"amount": amount, "approved": True}) for amount in amounts]


def test_a_yes_runs_that_call_once_and_a_no_runs_nothing(loop):
    bank = Bank()
    seen = loop.run(loop.export(bank.tools), payments(2, 3, 4), approve=bank.approve)
    assert (bank.asked, bank.paid) == ([2, 3, 4], [2, 4])
    assert [answer == "paid" for answer in seen.answers] == [True, False, True]
    assert bank.audited.count("ok") == 2


def test_a_predicate_sees_the_repaired_arguments_and_the_context(loop):
    bank = Bank(lambda call: call.arguments["amount"] > call.context)
    exported = loop.export(bank.tools, context=loop.user_context)
    loop.run(exported, payments("5", 101, 102), context=100, approve=bank.approve)
    assert (bank.asked, bank.paid) == ([101, 102], [5, 102])


def test_nobody_is_asked_about_bad_input(loop):
    bank = Bank()
    seen = loop.run(loop.export(bank.tools), payments("much"), approve=bank.approve)
    assert (bank.asked, bank.paid) == ([], [])
    assert "amount: " in seen.answers[0]


def test_approval_is_asked_through_a_searchable_toolset(loop):
    bank, answers = Bank(), [False, True]
    calls = [("call_tool", {"name": "pay", "arguments": {"amount": n}}) for n in (1, 2)]
    loop.run(loop.export(bank.tools.searchable()), calls, approve=lambda _: answers.pop(0))
    assert (answers, bank.paid) == ([], [2])


def test_outside_a_run_nothing_can_ask_so_the_call_is_refused():
    bank = Bank()
    (native,) = LOOPS["langchain"].export(bank.tools)
    assert "approval" in native.invoke({"amount": 2})
    (native,) = LOOPS["openai-agents"].export(bank.tools)
    run = ToolContext(None, tool_name="pay", tool_call_id="1", tool_arguments="")
    assert "approval" in asyncio.run(native.on_invoke_tool(run, '{"amount": 2}'))
    assert bank.paid == []


@pytest.mark.parametrize("key", ["approved", "tool_approved", "toolApproved"])
def test_a_genkit_restart_that_says_no_is_a_no(key, monkeypatch):
    restart = genkit.restart_tool
    no = {key: False}
    monkeypatch.setattr(
        genkit, "restart_tool", lambda **asked: restart(**asked, resumed_metadata=no)
    )
    bank, loop = Bank(), LOOPS["genkit"]
    seen = loop.run(loop.export(bank.tools), payments(2), approve=bank.approve)
    assert "declined" in seen.answers[0]
    assert bank.paid == []


def test_a_renamed_agents_tool_still_hears_its_yes():
    bank, loop = Bank(), LOOPS["openai-agents"]
    (native,) = loop.export(bank.tools)
    native.name = "transfer"
    loop.run([native], [("transfer", {"amount": 2})], approve=bank.approve)
    assert bank.paid == [2]


def test_a_namespaced_agents_tool_hears_a_yes_that_was_saved_and_loaded():
    bank = Bank()
    exported = openai_agents.export(bank.tools)
    call = function_call("pay", {"amount": 2}, call_id="1", namespace="bank")
    agent = agents.Agent(
        name="agent",
        model=ScriptedModel([[call], [assistant_message("done")]]),
        tools=agents.tool_namespace(name="bank", description="A bank.", tools=exported),
    )

    async def run():
        paused = await agents.Runner.run(agent, "go")
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        await agents.Runner.run(agent, await agents.RunState.from_string(agent, state.to_string()))

    asyncio.run(run())
    assert bank.paid == [2]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (True, "paid"),
        ({"type": "approve"}, "paid"),
        ({"decisions": [{"type": "reject", "message": "too dear"}]}, "too dear"),
        ({"decisions": [{"type": "edit"}]}, "declined"),
        ("no", "declined"),
    ],
    ids=repr,
)
def test_only_a_clear_yes_resumes_a_graph_of_ones_own(answer, words):
    bank = Bank()
    graph = StateGraph(MessagesState).add_node(ToolNode(LOOPS["langchain"].export(bank.tools)))
    graph = graph.set_entry_point("tools").compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    call = AIMessage("", tool_calls=[{"name": "pay", "args": {"amount": 2}, "id": "1"}])
    assert "__interrupt__" in graph.invoke({"messages": [call]}, config)
    assert words in graph.invoke(Command(resume=answer), config)["messages"][-1].content
    assert bank.paid == ([2] if words == "paid" else [])


@pytest.mark.parametrize("loop", ["langchain", "langchain-async"], indirect=True)
@pytest.mark.parametrize("shares_a_task", [True, False])
def test_of_several_waiting_calls_each_approved_one_runs_once(loop, shares_a_task):
    bank = Bank()
    calls = [{"name": "pay", "args": {"amount": n}, "id": str(n)} for n in (2, 4, 6)]
    reply = AIMessage("", tool_calls=calls)
    route = "tools" if shares_a_task else [Send("tools", [call]) for call in reply.tool_calls]
    graph = StateGraph(MessagesState).add_node(ToolNode(loop.export(bank.tools)))
    graph.set_conditional_entry_point(lambda _: route)
    graph, options = graph.compile(InMemorySaver()), {"config": {"configurable": {"thread_id": 1}}}

    state = loop.invoke(graph, {"messages": [reply]}, options)
    questions = state["__interrupt__"]
    asked = [question.value["action_requests"][0]["args"]["amount"] for question in questions]
    state = loop.invoke(graph, Command(resume={each.id: True for each in questions}), options)

    assert "__interrupt__" not in state
    assert sorted(bank.paid) == sorted(asked)
    refused = sum("Make it again" in message.content for message in state["messages"])
    assert (len(asked), refused) == ((1, 2) if shares_a_task else (3, 0))


def erase(path: str, recursive: bool = True) -> str:
    return f"erased {path}"


@pytest.mark.parametrize(
    ("module", "native"),
    [
        (from_pydantic_ai, pydantic_ai.Tool(erase, requires_approval=True)),
        (from_pydantic_ai, pydantic_ai.FunctionToolset([erase], requires_approval=True)),
        (from_pydantic_ai, pydantic_ai.FunctionToolset([erase]).approval_required()),
        (openai_agents, agents.function_tool(erase, needs_approval=True)),
        (openai_agents, agents.function_tool(erase, needs_approval=lambda run, *_: run.context)),
    ],
)
def test_an_imported_tool_keeps_its_need_for_approval(module, native):
    tools = module.tools_from(native, approval=True)
    assert tools.call("erase", {"path": "a"}).kind == "needs_approval"
    assert tools.call("erase", {"path": "a"}, approved=True).data == "erased a"


def test_an_agents_rule_judges_the_arguments_with_their_defaults():
    async def is_recursive(run, arguments, call_id):
        return arguments.get("recursive")

    native = agents.function_tool(erase, needs_approval=is_recursive)
    tools = openai_agents.tools_from(native, approval=True)
    assert tools.call("erase", {"path": "a", "recursive": False}).kind == "ok"
    assert tools.call("erase", {"path": "a"}).kind == "needs_approval"
