"""With `guarded=True`, what runs is what a guard outside the toolset read."""

from typing import Literal

import pytest

from standard_tool import Toolset, tool


@tool(needs_approval=True)
def deploy(env: Literal["prod", "test"] = "prod", copies: int = 1, force: bool = False) -> int:
    """Deploy."""
    return copies


def direct(arguments):
    return Toolset([deploy]), "deploy", arguments


def through_search(arguments):
    return Toolset([deploy]).searchable(), "call_tool", {"name": "deploy", "arguments": arguments}


@pytest.mark.parametrize("route", [direct, through_search])
@pytest.mark.parametrize(
    "sent",
    [
        {"env": "Prod"},
        {"env": "Prod", "copies": "2"},
        {"force": "true"},
        {"arguments": {"env": "prod"}},
        "{'env': 'prod'}",
    ],
    ids=repr,
)
def test_a_repair_that_could_mislead_a_guard_is_not_made(route, sent):
    tools, *call = route(sent)
    assert tools.call(*call, approved=True).kind == "ok"
    assert tools.call(*call, approved=True, guarded=True).kind.startswith("invalid_")
    assert tools.pending(*call, guarded=True) is None


@pytest.mark.parametrize("route", [direct, through_search])
def test_a_number_in_quotes_is_repaired(route):
    tools, *call = route({"copies": "2"})
    assert tools.call(*call, approved=True, guarded=True).data == 2
    assert tools.pending(*call, guarded=True).arguments["copies"] == 2
