"""Each way to go from a call's arguments, through a handler, to JSON text."""

import json

import pydantic_core
from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai._function_schema import function_schema

from standard_tool import Toolset, tool


def ours(handler, hooks=()):
    tools = Toolset([tool(handler, name="t")], hooks=hooks)

    async def call(arguments):
        return (await tools.acall("t", arguments)).text

    return call


def pydantic_ai(handler, form):
    """Its bare path, with no agent, tool manager or output check around it."""
    schema = function_schema(handler, GenerateJsonSchema)
    validate = schema.validator.validate_json if form is str else schema.validator.validate_python

    async def call(arguments):
        return pydantic_core.to_json(await schema.call(validate(arguments), None)).decode()

    return call


def marshmallow_by_hand(handler, form):
    takes, gives = handler.__annotations__.values()
    load = takes().loads if form is str else takes().load
    dump = json.dumps if gives is dict else gives().dumps

    async def call(arguments):
        return dump(await handler(load(arguments)))

    return call
