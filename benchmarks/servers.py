"""Time per call through an MCP server, ours and two peers', with one client in the same process."""

import asyncio
import json
from contextlib import AsyncExitStack

import fastmcp
from mcp import Client
from mcp.server import MCPServer

from benchmarks.cases import MAIN
from benchmarks.timing import microseconds
from standard_tool import tool
from standard_tool.integrations import mcp


def servers(handler):
    fast, sdk = fastmcp.FastMCP("benchmark"), MCPServer("benchmark", log_level="WARNING")
    fast.tool(handler, name="t")
    sdk.add_tool(handler, name="t")
    ours = mcp.server(tool(handler, name="t", flatten=False))
    return {"standard-tool": ours, "FastMCP": fast._mcp_server, "MCP SDK": sdk}


def calling(client):
    async def call(arguments):
        result = await client.call_tool("t", arguments)
        assert not result.is_error
        return json.loads(result.content[0].text)

    return call


async def measure(handler, arguments):
    async with AsyncExitStack() as stack:
        calls = {
            name: calling(await stack.enter_async_context(Client(server)))
            for name, server in servers(handler).items()
        }
        first, *others = [await call(arguments) for call in calls.values()]
        assert all(other == first for other in others)
        return await microseconds(calls, arguments)


def run():
    print("| Call | standard-tool (µs) | FastMCP (µs) | MCP SDK (µs) | Against FastMCP |")
    print("|---|--:|--:|--:|--:|")
    for name in "Five parameters", "20 nested items":
        case = MAIN[name]
        handler = case.handlers[case.peer]
        arguments = (
            {"value": case.arguments} if "value" in handler.__annotations__ else case.arguments
        )
        times = asyncio.run(measure(handler, arguments))
        cells = " | ".join(f"{each:.0f}" for each in times.values())
        print(f"| {name} | {cells} | {times['standard-tool'] / times['FastMCP']:.2f} |")
