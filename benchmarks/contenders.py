"""Each way to go from JSON text, through an async handler that returns its input, to JSON text."""

import json
from functools import partial

import agents
import cattrs.preconf.json
import fastmcp
import msgspec
import pydantic_core
from agents.tool_context import ToolContext
from langchain_core.tools import tool as langchain_tool
from mcp.server import MCPServer
from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai._function_schema import function_schema

from benchmarks.models import MODELS
from standard_tool import Toolset, tool


def handler(model):
    async def echo(value):
        """Give the input back."""
        return value

    echo.__annotations__ = {"value": model, "return": model}
    return echo


def ours(model):
    tools = Toolset([tool(handler(model))])

    async def call(text):
        return (await tools.acall("echo", text)).text

    return call


def pydantic_ai(model):
    schema = function_schema(handler(model), GenerateJsonSchema)

    async def call(text):
        result = await schema.call(schema.validator.validate_json(text), None)
        return pydantic_core.to_json(result).decode()

    return call


def mcp_server(kind, model):
    server = kind("benchmark")
    server.tool()(handler(model))

    async def call(text):
        return (await server.call_tool("echo", {"value": json.loads(text)})).content[0].text

    return call


def openai_agents(model):
    made = agents.function_tool(handler(model))
    context = ToolContext(None, tool_name="echo", tool_call_id="1", tool_arguments="")

    async def call(text):
        return (await made.on_invoke_tool(context, f'{{"value":{text}}}')).model_dump_json()

    return call


def langchain(model):
    made = langchain_tool(handler(model))

    async def call(text):
        return (await made.ainvoke({"value": json.loads(text)})).model_dump_json()

    return call


def by_hand(load, dump, model):
    echo = handler(model)

    async def call(text):
        return dump(await echo(load(text)))

    return call


def msgspec_by_hand(model):
    encode = msgspec.json.Encoder().encode
    return by_hand(msgspec.json.Decoder(model).decode, lambda v: encode(v).decode(), model)


def pydantic_by_hand(model):
    return by_hand(model.model_validate_json, model.model_dump_json, model)


def attrs_by_hand(model):
    converter = cattrs.preconf.json.make_converter()
    return by_hand(partial(converter.loads, cl=model), converter.dumps, model)


def marshmallow_by_hand(model):
    schema = model()
    return by_hand(schema.loads, schema.dumps, model)


_MAKERS = {
    **{f"standard-tool, {library}": (ours, library) for library in MODELS},
    "pydantic-ai": (pydantic_ai, "pydantic"),
    "FastMCP": (partial(mcp_server, fastmcp.FastMCP), "pydantic"),
    "MCP SDK": (partial(mcp_server, MCPServer), "pydantic"),
    "OpenAI Agents": (openai_agents, "pydantic"),
    "LangChain": (langchain, "pydantic"),
    "msgspec by hand": (msgspec_by_hand, "msgspec"),
    "pydantic by hand": (pydantic_by_hand, "pydantic"),
    "cattrs by hand": (attrs_by_hand, "attrs"),
    "marshmallow by hand": (marshmallow_by_hand, "marshmallow"),
}


def contenders(shape):
    return {name: make(MODELS[library][shape]) for name, (make, library) in _MAKERS.items()}
