"""No route to a tool goes around a Toolset's hooks or a tool's need for approval."""

import asyncio
import json
import pkgutil
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from unittest import mock

import pytest
from mcp import Client
from starlette.testclient import TestClient

from standard_tool import ToolError, Toolset, cli, integrations, providers, standard_tool
from standard_tool.integrations import http, mcp
from tests.frameworks.loops import HOSTS, LOOPS
from tests.http.pages import Page, post
from tests.providers import wire

SERVED = None
"""The command line's target."""


def provider(api, tools, name, arguments):
    return api.call(tools, name, arguments)


def provider_async(api, tools, name, arguments):
    return str(api.results(asyncio.run(api.module.arun(tools, api.response([(name, arguments)])))))


def framework(loop, tools, name, arguments):
    return str(loop.run(loop.export(tools), [(name, arguments)], approve=lambda _: False).answers)


def mcp_client(mode, tools, name, arguments):
    async def call():
        async with Client(mcp.server(tools), mode=mode) as client:
            return str((await client.call_tool(name, arguments)).content)

    return asyncio.run(call())


def json_api(tools, name, arguments):
    return TestClient(http.app(tools)).post(f"/tools/{name}", json=arguments).text


def form(tools, name, arguments):
    if name.endswith("call_tool"):  # Its second kind of arguments is JSON text.
        text = json.dumps(arguments["arguments"])
        arguments = {"name": arguments["name"], "arguments..kind": "1", "arguments..1": text}
    client = TestClient(http.app(tools))
    return post(client, Page(client, name).entries | arguments, name).text


def command(tools, name, arguments, flags=()):
    output = StringIO()
    with mock.patch(f"{__name__}.SERVED", tools), redirect_stdout(output), redirect_stderr(output):
        cli.main(["call", f"{__name__}:SERVED", name, json.dumps(arguments), *flags])
    return output.getvalue()


ROUTES = {
    **{str(api): partial(provider, api) for api in wire.ALL},
    **{f"{api}-async": partial(provider_async, api) for api in wire.ALL},
    **{name.replace("-", "_"): partial(framework, LOOPS[name]) for name in HOSTS},
    "mcp": partial(mcp_client, "auto"),
    "mcp-legacy": partial(mcp_client, "legacy"),
    "http": json_api,
    "form": form,
    "command": command,
}


def deny(call):
    raise ToolError("the guard says no")


@pytest.mark.parametrize("is_searchable", [False, True], ids=["listed", "searchable"])
@pytest.mark.parametrize(
    ("hooks", "needs_approval", "words"),
    [
        ([lambda call: None], False, "wiped"),
        ([deny], False, "the guard says no"),
        ([lambda call: 1 / 0], False, "internal error"),
        ([], True, None),
    ],
    ids=["allowed", "denied", "broken guard", "unapproved"],
)
@pytest.mark.parametrize("route", ROUTES)
def test_a_tool_runs_only_if_it_is_let_through(route, hooks, needs_approval, words, is_searchable):
    ran = []
    wipe = standard_tool(
        name="wipe",
        description="Wipe a disk.",
        input_schema={"type": "object", "properties": {"disk": {"type": "string"}}},
        needs_approval=needs_approval,
        execute=lambda arguments: ran.append(arguments) or "wiped",
    )
    tools, call = Toolset([wipe], repair=False, hooks=hooks), ("wipe", {"disk": "a"})
    if is_searchable:
        tools, call = tools.searchable(), ("call_tool", {"name": "wipe", "arguments": call[1]})
    answer = ROUTES[route](tools, *call)
    assert ran == ([{"disk": "a"}] if words == "wiped" else [])
    assert words in answer if words else "wiped" not in answer


def test_every_module_that_runs_tools_is_among_the_routes():
    found = [
        *pkgutil.iter_modules(providers.__path__),
        *pkgutil.iter_modules(integrations.__path__),
    ]
    public = {module.name for module in found if not module.name.startswith("_")}
    tested_in_own_sessions = {"adk", "llamaindex", "strands"}
    running_no_tools = {"docs", "openapi", "opentelemetry", "pydantic"}
    assert public - ROUTES.keys() - tested_in_own_sessions == running_no_tools
