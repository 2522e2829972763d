import json

import pytest

from standard_tool import Toolset
from standard_tool.providers import (
    anthropic,
    bedrock,
    gemini,
    gemini_interactions,
    ollama,
    openai_chat,
    openai_responses,
)
from tests.cli import shop

TOOLS = Toolset([shop.place_order, shop.forecast, shop.ping])
STRICT = {
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "anthropic": anthropic,
    "bedrock": bedrock,
}
OTHERS = {
    "gemini": gemini,
    "gemini-interactions": gemini_interactions,
    "gemini_interactions": gemini_interactions,
    "ollama": ollama,
}


def printed(cli, *words):
    result = cli("schema", "shop", *words)
    assert (result.status, result.err) == (0, "")
    return json.loads(result.out)


@pytest.mark.parametrize("target", [None, "draft-2020-12", "draft-07", "openapi-3.0"])
def test_dialects(cli, target):
    order, *_ = printed(cli, *(["--target", target] if target else []))
    tool, target = shop.place_order, target or "draft-2020-12"
    assert order == {
        "name": "place_order",
        "title": "Place an order",
        "description": "Order goods from the warehouse.",
        "input_schema": tool.input_schema.to_json_schema(target=target),
        "output_schema": tool.output_schema.to_json_schema(target=target, mode="output"),
    }


@pytest.mark.parametrize(("name", "provider"), (STRICT | OTHERS).items())
def test_providers(cli, name, provider):
    assert printed(cli, "--for", name) == provider.definitions(TOOLS)
    if name in STRICT:
        assert printed(cli, "--for", name, "--strict") == provider.definitions(TOOLS, strict=True)


def test_mcp(cli):
    order, _, ping = printed(cli, "--for", "mcp")
    assert order["inputSchema"]["required"] == ["ship_to", "lines"]
    assert ping["outputSchema"]["properties"] == {"result": {"type": "string"}}


@pytest.mark.parametrize(
    "words", ["--strict", "--for gemini --strict", "--for mcp --target draft-07", "--target 4"]
)
def test_flags_that_do_not_fit(cli, words):
    result = cli("schema", "shop", *words.split())
    assert (result.status, result.out) == (2, "")


@pytest.mark.parametrize("words", ["--for anthropic --strict", "--target openapi-3.0"])
def test_a_schema_that_cannot_be_written_names_its_tool(cli, write, words):
    write(
        "tree.py",
        """
        from standard_tool import standard_tool
        node = {"type": "object", "properties": {"next": {"$ref": "#"}}}
        climb = standard_tool(name="climb", description="Up.", input_schema=node, execute=len)
        """,
    )
    result = cli("schema", "tree.py", *words.split())
    assert (result.status, result.out) == (2, "")
    assert "'climb'" in result.err
