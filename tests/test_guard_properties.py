"""However a toolset is derived and served, no call skips a guard or approval, or runs twice."""

import asyncio
import copy
import pickle
import random
from functools import partial

import pytest
from mcp import Client
from mcp.types import ElicitResult

from standard_tool import Limits, ToolError, Toolset, tool
from standard_tool._tools import _call, _guards, _steps
from standard_tool.integrations import mcp
from tests.core import test_guards
from tests.frameworks.loops import HOSTS, LOOPS
from tests.providers import wire
from tests.test_routes import ROUTES, command

LOG = []


def is_home(call):
    return call.name == "wipe" and call.arguments["disk"] == "home"


@tool(needs_approval=is_home)
def wipe(disk: str, note: str = "") -> str:
    """Delete rows."""
    LOG.append(f"wiped {disk}")
    return "wiped"


def guard(call):
    LOG.append("guard")
    if call.name == "wipe" and call.result is None and call.arguments["disk"] == "boot":
        raise ToolError("not allowed")


def allow(call):
    pass


async def allow_later(call):
    await asyncio.sleep(0)


OPERATIONS = test_guards.DERIVATIONS | {
    # These can be pickled.
    "wrap": lambda tools: Toolset(tools, hooks=[allow], limits=Limits(max_bytes=9999)),
    "with_hooks": lambda tools: tools.with_hooks(allow_later),
    "keep": lambda tools: tools if len(tools) > 1 else tools.searchable(keep=[names(tools)[0]]),
    "pickle": lambda tools: pickle.loads(pickle.dumps(tools)),
    "deepcopy": copy.deepcopy,
}


def names(tools):
    return [each.name for each in tools]


def derive(chain, arguments):
    """The guarded tool after a chain of operations, and the call that reaches it there."""
    tools = Toolset([wipe], hooks=[guard], limits=Limits(max_bytes=200))
    name, arguments = "wipe", dict(arguments)
    for step in chain:
        if step == "bind":
            if "disk" in arguments:  # It is neither bound already nor behind a `call_tool`.
                bound = tools[name].bind(disk=arguments.pop("disk"))
                tools = Toolset([bound]) + tools.filter(lambda t, name=name: t.name != name)
            continue
        tools = OPERATIONS[step](tools)
        if step == "prefixed":
            name = f"x.{name}"
        elif step == "searchable":
            name, arguments = "call_tool", {"name": name, "arguments": arguments}
    [listed] = tools.filter(lambda t: t.name == name).definitions()
    return tools, name, listed.name, arguments


def approving_provider(api, tools, name, arguments):
    response = api.response([(name, arguments)])
    waiting = [call.id for call in api.module.pending(tools, response)]
    api.module.run(tools, response, approved=waiting)


def approving_framework(host, tools, name, arguments):
    LOOPS[host].run(LOOPS[host].export(tools), [(name, arguments)], approve=lambda _: True)


def approving_mcp_client(mode, tools, name, arguments):
    async def accept(context, question):
        return ElicitResult(action="accept")

    async def call():
        async with Client(mcp.server(tools), mode=mode, elicitation_callback=accept) as client:
            await client.call_tool(name, arguments)

    asyncio.run(call())


APPROVING = {
    **{str(api): partial(approving_provider, api) for api in wire.ALL},
    **{host.replace("-", "_"): partial(approving_framework, host) for host in HOSTS},
    "mcp": partial(approving_mcp_client, "auto"),
    "mcp-legacy": partial(approving_mcp_client, "legacy"),
    "command": partial(command, flags=["--yes"]),
}
# These call a tool by its own name. The others offer one that every provider takes.
OWN_NAMES = {"mcp", "mcp-legacy", "http", "form", "command"}


def chains(seed, count):
    """Random chains, which between them hold every operation."""
    rng, steps = random.Random(seed), [*OPERATIONS, "bind", "bind"]
    steps += rng.choices(steps, k=count)
    rng.shuffle(steps)
    return [steps[start::count] for start in range(count)]


def check(route, chain):
    def send(through, disk, note="x"):
        tools, name, alias, arguments = derive(chain, {"disk": disk, "note": note})
        LOG.clear()
        through(tools, name if route in OWN_NAMES else alias, arguments)
        assert LOG.count("guard") <= 1 or disk == "home", (chain, LOG)
        if runs := [entry for entry in LOG if entry != "guard"]:
            assert LOG[0] == "guard", (chain, LOG)
        return runs

    assert send(ROUTES[route], "spare") == ["wiped spare"], chain
    assert send(ROUTES[route], "spare", "x" * 200) == [], chain
    assert send(ROUTES[route], "home") == [], chain
    assert send(APPROVING.get(route, ROUTES[route]), "boot") == [], chain
    if route in APPROVING:
        assert send(APPROVING[route], "home") == ["wiped home"], chain


@pytest.mark.parametrize("route", ROUTES)
def test_no_call_gets_round_a_guard_runs_unapproved_or_runs_twice(route):
    is_quick = route.removesuffix("-async") in map(str, wire.ALL)
    for chain in chains(route, 5 if is_quick else 2):
        check(route, chain)


def forget(field):
    """Make each new toolset lose one of a tool's guards."""
    inside = _guards.Guards.inside

    def forgetful(self, *arguments):
        return inside(
            _guards.replace(self, **{field: getattr(_guards.NO_GUARDS, field)}), *arguments
        )

    return _guards.Guards, "inside", forgetful


async def never_asks(run, context):
    return False


async def work_twice(run, work=_steps.Run.work):
    await work(run)
    await work(run)


@pytest.mark.parametrize(
    "fault",
    [
        forget("hooks"),
        forget("limits"),
        (_steps.Run, "with_bound", lambda run, arguments: {"disk": ""} | arguments),
        (_call, "asks_approval", never_asks),
        (_steps.Run, "work", work_twice),
    ],
    ids=["hooks lost", "limits lost", "bound values unseen", "approval skipped", "run twice"],
)
def test_the_property_fails_if_a_guard_is_broken(monkeypatch, fault):
    monkeypatch.setattr(*fault)
    with pytest.raises(AssertionError, match="wiped"):
        for chain in chains("anthropic", 5):
            check("anthropic", chain)
