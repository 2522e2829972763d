import asyncio
import pickle
from typing import Annotated

import pytest

from standard_tool import FromContext, Limits, ToolError, Toolset, tool


@tool
def pin(message: int, user: Annotated[str, FromContext] = "nobody") -> str:
    """Pin a message to its channel."""
    return f"{user} pinned {message}"


@tool(needs_approval=True)
async def erase(channel: str) -> str:
    """Delete a channel for good."""
    return "gone"


TOOLS = Toolset([pin, erase])
SMALL = TOOLS.searchable()


def test_it_lists_the_kept_tools_and_two_more(call):
    assert [t.name for t in TOOLS.searchable(keep=["pin"])] == ["pin", "search_tools", "call_tool"]
    schema = erase.input_schema.to_json_schema()
    found = {"name": "erase", "description": erase.description, "input_schema": schema}
    assert call(SMALL, "search_tools", {"query": "deleting"}).data == [found]
    with pytest.raises(ValueError, match='did you mean "pin"'):
        TOOLS.searchable(keep=["pinn"])


@pytest.mark.parametrize("arguments", [{"message": "5"}, '{"message": "5"}'])
@pytest.mark.parametrize(
    "tools", [SMALL, Toolset(list(SMALL)), pickle.loads(pickle.dumps(TOOLS.searchable()))]
)
def test_a_call_keeps_its_repair_and_context(call, tools, arguments):
    result = call(tools, "call_tool", {"name": "pin", "arguments": arguments}, context="ada")
    assert (result.text, [r.path for r in result.repairs]) == ("ada pinned 5", [("message",)])


def test_a_call_keeps_its_approval(call):
    sent = {"name": "erase", "arguments": {"channel": "a"}}
    assert call(SMALL, "call_tool", sent).kind == "needs_approval"
    assert call(SMALL, "call_tool", sent, approved=True).text == "gone"
    waiting = SMALL.pending("call_tool", sent, id="c1")
    assert (waiting.name, waiting.arguments, waiting.id) == ("erase", {"channel": "a"}, "c1")
    with pytest.raises(ToolError, match="approval"):
        asyncio.run(SMALL["call_tool"].execute(sent))


def test_hooks_on_either_side_see_the_real_call_once(call):
    seen = []
    tools = TOOLS.with_hooks(lambda call: seen.append(("before", call.name))).searchable()
    tools = tools.with_hooks(lambda call: seen.append(("after", call.name)))
    call(tools, "call_tool", {"name": "pin", "arguments": {"message": 1}})
    assert seen == [("after", "pin"), ("before", "pin")]


def test_the_text_limit_of_either_side_holds(call):
    short = Limits(max_text=6)
    for tools in Toolset(SMALL, limits=short), Toolset(TOOLS, limits=short).searchable():
        result = call(tools, "call_tool", {"name": "pin", "arguments": {"message": 1}})
        assert result.text == "nobody\n[The text was cut here, after 6 of its 15 characters.]"


def test_a_call_keeps_its_limits(call):
    tools = Toolset([pin], repair=False, limits=Limits(max_bytes=20, max_depth=1)).searchable()
    sent = [{"message": 1}, {"message": "1"}, {"message": "1" * 30}]
    kinds = [call(tools, "call_tool", {"name": "pin", "arguments": each}).kind for each in sent]
    assert kinds == ["ok", "invalid_input", "too_large"]
    assert call(tools, "call_tool", {"name": "call_tool"}).kind == "unknown_tool"


@pytest.mark.parametrize(
    "name",
    ["functions.pin", "functions.pin:0", "default_api.pin", "pin<|channel|>commentary", " pin"],
)
def test_a_models_own_prefix_is_repaired(call, name):
    result = call(TOOLS, name, {"message": 1})
    assert (result.kind, len(result.repairs)) == ("ok", 1)
    assert call(Toolset([pin], repair=False), name).text.endswith('did you mean "pin"?')


def test_another_servers_prefix_is_only_answered_with_a_suggestion(call):
    assert call(TOOLS, "slack_workspace.pin", {"message": 1}).text.endswith('did you mean "pin"?')
