"""Time per call against the entry points that the frameworks' own agent loops use."""

import asyncio
import json

import agents
import fastmcp
import langchain_core.tools
import pydantic_ai
from agents.tool_context import ToolContext
from pydantic_ai.messages import ToolCallPart, ToolReturnPart
from pydantic_ai.models.test import TestModel
from pydantic_ai.tool_manager import ToolManager

from benchmarks.cases import MAIN, OTHERS
from benchmarks.contenders import ours
from benchmarks.timing import microseconds

CASES = {
    "Five parameters": MAIN["Five parameters"],
    "20 nested items": MAIN["20 nested items"],
    "Five parameters, sync handler": OTHERS["A sync handler"],
}


async def with_pydantic_ai(handler):
    toolset = pydantic_ai.FunctionToolset([pydantic_ai.Tool(handler, name="t")])
    run = pydantic_ai.RunContext(deps=None, model=TestModel(), usage=pydantic_ai.RunUsage())
    manager = await ToolManager(toolset).for_run_step(run)

    async def call(text):
        value = await manager.handle_call(ToolCallPart("t", text, "1"))
        return ToolReturnPart("t", value, "1").model_response_str()

    return call


async def with_openai_agents(handler):
    made = agents.function_tool(handler, name_override="t", failure_error_function=None)

    async def call(text):
        context = ToolContext(None, tool_name="t", tool_call_id="1", tool_arguments=text)
        return str(await made.on_invoke_tool(context, text))

    return call


async def with_langchain(handler):
    made = langchain_core.tools.tool("t", description="A tool.")(handler)

    async def call(text):
        request = {"type": "tool_call", "name": "t", "id": "1", "args": json.loads(text)}
        return (await made.ainvoke(request)).content

    return call


async def with_fastmcp(handler):
    server = fastmcp.FastMCP("benchmark")
    server.tool(handler, name="t")

    async def call(text):
        return (await server.call_tool("t", json.loads(text))).content[0].text

    return call


# How each is set up, and whether it takes the fields of a lone model at the top level, as we do.
PEERS = {
    "pydantic-ai": (with_pydantic_ai, True),
    "OpenAI Agents": (with_openai_agents, False),
    "LangChain": (with_langchain, False),
    "FastMCP": (with_fastmcp, False),
}


def sending(call, arguments):
    text = json.dumps(arguments)
    return lambda _: call(text)


async def measure(case):
    handler, arguments = case.handlers[case.peer], case.arguments
    named = {"value": arguments} if "value" in handler.__annotations__ else arguments
    calls = {"standard-tool": sending(ours(handler), arguments)}
    for name, (set_up, flattens) in PEERS.items():
        calls[name] = sending(await set_up(handler), arguments if flattens else named)
    # The frameworks write a result in different ways, but each must hold the handler's value.
    first = next(iter(arguments.values()))
    for name, call in calls.items():
        assert first in await call(None), name
    return await microseconds(calls, None)


def run():
    heads = ["Call", *(f"{name} (µs)" for name in ["standard-tool", *PEERS]), "Against the fastest"]
    print(f"| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for name, case in CASES.items():
        own, *others = asyncio.run(measure(case)).values()
        cells = " | ".join(f"{each:.0f}" for each in (own, *others))
        print(f"| {name} | {cells} | {own / min(others):.2f} |", flush=True)
