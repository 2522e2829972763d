"""The size of a tool's input schema, beside pydantic-ai's and FastMCP's for the same function."""

import asyncio
import json
from enum import Enum

import fastmcp
import mcp_types
import pydantic
import pydantic_ai

from standard_tool import Toolset, tool
from standard_tool._jsonschema import transform
from tests.reference import pydantic_models

Country = Enum("Country", {f"C{n}": f"country-{n}" for n in range(120)})
STOPS = {f"stop{n}": pydantic.create_model(f"Stop{n}", country=Country) for n in range(9)}


def taking(model):
    def use(value: model):
        """Use it."""

    return use


def one_for_each(models):
    return {model.__name__: taking(model) for model in models}


def three_parameters(origin: Country, via: Country, destination: Country):
    """Use it."""


def models_of(package):
    found = (each for each in vars(package).values() if isinstance(each, type))
    return [cls for cls in found if pydantic.BaseModel in cls.__mro__[1:]]


GROUPS = {
    "The reference models": one_for_each(pydantic_models.MODELS),
    "mcp-types": one_for_each(models_of(mcp_types)),
    "An enum of 120 in nine models": one_for_each([pydantic.create_model("Route", **STOPS)]),
    "The same in three parameters": {"three_parameters": three_parameters},
}


async def schemas(function):
    [listed] = await fastmcp.FastMCP(tools=[function]).list_tools()
    return (
        Toolset([tool(function)]).definitions()[0].input_schema,
        pydantic_ai.Tool(function).tool_def.parameters_json_schema,
        listed.parameters,
    )


def size(schema):
    return len(json.dumps(schema, ensure_ascii=False, separators=(",", ":")).encode())


def loosened(node):
    """Leave out what the others omit: that an object is closed, and the pattern of a format."""
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    if "format" in node:
        node.pop("pattern", None)
    return node


def is_largest(ours, *theirs):
    return size(ours) > max(map(size, theirs))


def run():
    print(
        "| Bytes | Tools | standard-tool | pydantic-ai | FastMCP | Ours is largest | And loosened |"
    )
    print("|---|--:|--:|--:|--:|---|---|")
    for group, functions in GROUPS.items():
        rows = {name: asyncio.run(schemas(function)) for name, function in functions.items()}
        totals = [f"{sum(map(size, column)):,}" for column in zip(*rows.values(), strict=True)]
        largest = [name for name, row in rows.items() if is_largest(*row)]
        still = [n for n in largest if is_largest(*(transform(s, loosened) for s in rows[n]))]
        names = [", ".join(each) or "never" for each in (largest, still)]
        print("|", " | ".join([group, str(len(rows)), *totals, *names]), "|")
