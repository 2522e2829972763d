"""Approval, in each framework's own way of pausing, and on tools imported from them."""

import asyncio

import agents
import genkit
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from agents.tool_context import ToolContext
from langchain_core.messages import AIMessage
from langchain_core.tools import tool as langchain_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send

from standard_tool.integrations import openai_agents, pydantic_ai as from_pydantic_ai
from tests.frameworks.loops import LOOPS
from tests.frameworks.test_export import Bank, payments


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


def graph_of(bank, route, node=ToolNode):
    graph = StateGraph(MessagesState).add_node("tools", node(LOOPS["langchain"].export(bank.tools)))
    return graph.set_conditional_entry_point(lambda state: route(state["messages"][-1]))


def by_hand(tools):
    """A node that runs the calls itself, and passes on no ids."""

    def node(state):
        calls = state["messages"][-1].tool_calls
        return {"messages": [tools[0].invoke(call["args"]) for call in calls]}

    return node


def reply_of(*amounts):
    calls = [{"name": "pay", "args": {"amount": n}, "id": str(n)} for n in amounts]
    return AIMessage("", tool_calls=calls)


OPTIONS = {"config": {"configurable": {"thread_id": 1}}}
SHARED_TASKS = {
    "an edge": (lambda reply: "tools", ToolNode),
    "one Send of the calls": (lambda reply: Send("tools", reply.tool_calls), ToolNode),
    "one Send of the state": (lambda reply: Send("tools", {"messages": [reply]}), ToolNode),
    "a node written by hand": (lambda reply: "tools", by_hand),
}


@pytest.mark.parametrize("loop", ["langchain", "langchain-async"], indirect=True)
@pytest.mark.parametrize("shape", SHARED_TASKS)
@pytest.mark.parametrize("amounts", [(5, 5000), (1, 5000)], ids=repr)
def test_a_call_that_shares_its_task_cannot_pause_until_it_is_made_alone(loop, shape, amounts):
    bank = Bank(lambda call: call.arguments["amount"] > 1)
    graph = graph_of(bank, *SHARED_TASKS[shape]).compile(InMemorySaver())

    state = loop.invoke(graph, {"messages": [reply_of(*amounts)]}, OPTIONS)
    assert "__interrupt__" not in state
    assert "Make it again" in state["messages"][-1].content
    harmless = [amount for amount in amounts if amount == 1]
    assert bank.paid == harmless

    assert "__interrupt__" in loop.invoke(graph, {"messages": [reply_of(5000)]}, OPTIONS)
    loop.invoke(graph, Command(resume=True), OPTIONS)
    assert bank.paid == [*harmless, 5000]


@pytest.mark.parametrize("loop", ["langchain", "langchain-async"], indirect=True)
def test_a_yes_finds_its_call_in_a_graph_that_shares_only_the_checkpoints(loop):
    def start():
        bank = Bank(lambda call: call.arguments["amount"] > 1)
        graph = graph_of(bank, lambda reply: [Send("tools", [call]) for call in reply.tool_calls])
        return bank, graph.compile(checkpoints)

    checkpoints = InMemorySaver()
    before, graph = start()
    state = loop.invoke(graph, {"messages": [reply_of(5000, 1, 5)]}, OPTIONS)
    ids = {q.value["action_requests"][0]["args"]["amount"]: q.id for q in state["__interrupt__"]}
    after, graph = start()
    loop.invoke(graph, Command(resume={ids[5]: True}), OPTIONS)
    assert (before.paid, after.paid) == ([1], [5])
    loop.invoke(graph, Command(resume={ids[5000]: False}), OPTIONS)
    assert after.paid == [5]


def test_a_call_that_another_langchain_tool_makes_can_pause():
    bank, loop = Bank(), LOOPS["langchain"]
    (native,) = loop.export(bank.tools)

    @langchain_tool
    def pay_double(amount: int) -> str:
        """Pay twice as much."""
        return native.invoke({"amount": 2 * amount})

    loop.run([pay_double], [("pay_double", {"amount": 1})], approve=bank.approve)
    assert (bank.asked, bank.paid) == ([2], [2])


def test_a_task_of_the_functional_api_can_pause():
    bank = Bank()
    (native,) = LOOPS["langchain"].export(bank.tools)

    @task
    def pay(call):
        return native.invoke(call)

    @entrypoint(InMemorySaver())
    def run(reply):
        return [pay(call).result() for call in reply.tool_calls]

    run.invoke(reply_of(5, 5000), **OPTIONS)
    run.invoke(Command(resume=True), **OPTIONS)
    run.invoke(Command(resume={"type": "reject"}), **OPTIONS)
    assert bank.paid == [5]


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
