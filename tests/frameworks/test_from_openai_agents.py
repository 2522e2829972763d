import asyncio
import json

import pytest
from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    WebSearchTool,
    function_tool,
    tool_input_guardrail,
    tool_namespace,
    tool_output_guardrail,
)
from agents.tool_context import ToolContext

from standard_tool import SchemaError
from standard_tool.integrations.openai_agents import tools_from

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}


def delete(path: str) -> str:
    raise OSError(f"cannot delete {path}")


def whoami(context: RunContextWrapper[str]) -> str:
    return context.context


class WhoAmI:
    def __call__(self, context: ToolContext[str]) -> str:
        return context.context


@pytest.mark.parametrize(
    ("native", "reason"),
    [
        (function_tool(delete, needs_approval=True), "'delete': it needs approval"),
        (function_tool(delete, needs_approval=lambda *_: False), "it needs approval"),
        (function_tool(whoami), "'whoami'.*takes the context"),
        (function_tool(WhoAmI()), "takes the context"),
        (function_tool(delete, is_enabled=False), "disabled"),
        (function_tool(delete, is_enabled=lambda *_: True), "run context.*is_enabled"),
        (function_tool(delete, tool_input_guardrails=[tool_input_guardrail(id)]), "guardrails"),
        (function_tool(delete, tool_output_guardrails=[tool_output_guardrail(id)]), "guardrails"),
        (Agent(name="helper").as_tool("helper", "Help."), "'helper'.*it is an agent"),
        (WebSearchTool(), "'web_search': it is not a FunctionTool"),
    ],
)
def test_a_tool_that_needs_a_run_is_refused(native, reason):
    with pytest.raises(SchemaError, match=reason):
        tools_from(native)


def test_a_directly_built_tool_is_validated():
    async def double(context, text):
        return {"n": json.loads(text)["n"] * 2, "by": context.tool_name}

    tools = tools_from(FunctionTool("double", "Double.", SCHEMA, double))
    assert tools.call("double", {"n": 2}).data == {"n": 4, "by": "double"}
    assert tools.call("double", {"n": "many"}).issues[0].path == ("n",)


def test_a_directly_built_tool_stops_where_it_reads_the_context():
    ran_for = []

    async def act(context, text):
        ran_for.append(getattr(context, "context", None))

    result = tools_from(FunctionTool("act", "Act.", SCHEMA, act)).call("act", {"n": 1})
    assert "needs a live run context" in result.text
    assert ran_for == []


def test_the_authors_error_function_words_the_error_and_the_original_is_untouched():
    native = function_tool(delete, failure_error_function=lambda _, error: f"Sorry: {error}")

    result = tools_from(native).call("delete", {"path": "a"})

    assert result.is_error
    assert "Sorry: cannot delete a" in result.text
    context = ToolContext(None, tool_name="delete", tool_call_id="1", tool_arguments="")
    assert asyncio.run(native.on_invoke_tool(context, '{"path": "a"}')) == "Sorry: cannot delete a"


def test_the_timeout_is_kept():
    @function_tool(timeout=0.01)
    async def wait() -> None:
        await asyncio.Event().wait()

    assert isinstance(tools_from(wait).call("wait").exception, TimeoutError)


def find(name: str, limit: int = 5) -> str:
    """Find a record.

    Args:
        name: A note for maintainers.
    """
    return name


@pytest.mark.parametrize("strict_mode", [True, False])
@pytest.mark.parametrize("is_shown", [True, False])
def test_the_docstring_is_shown_only_if_its_author_shows_it(strict_mode, is_shown):
    native = function_tool(find, use_docstring_info=is_shown, strict_mode=strict_mode)
    imported = tools_from(native)["find"]
    schema = imported.input_schema.to_json_schema()
    assert ("maintainers" in json.dumps(schema)) is is_shown
    assert ("Find" in imported.description) is is_shown
    assert schema["required"] == ["name"]


def test_a_name_that_two_namespaces_share_is_qualified():
    crm = tool_namespace(name="crm", description="CRM.", tools=[function_tool(find)])
    shop = [function_tool(lambda: "tea", name_override="find"), function_tool(delete)]
    tools = tools_from([*crm, *tool_namespace(name="shop", description="Shop.", tools=shop)])
    assert [tool.name for tool in tools] == ["crm.find", "shop.find", "delete"]
    assert tools.call("crm.find", {"name": "ada"}).data == "ada"
    assert tools.call("shop.find").data == "tea"
