"""The tools of GitHub's MCP server, through every provider."""

import json

import pytest
from google.genai import types
from hypothesis import given, settings
from jsonschema import Draft202012Validator

from standard_tool import SchemaError, Toolset
from standard_tool.providers import anthropic, gemini, ollama, openai_chat
from tests.providers import clients, decoder, dialects, obedient, wire
from tests.providers.wire import ANTHROPIC, CHAT, GEMINI

# Each takes a value of any type, which none of the restricted dialects can state.
UNTYPED = {"actions_run_trigger": "inputs.*", "projects_write": "updated_field.value"}


@pytest.fixture(scope="module")
def schemas(public_data):
    listed = json.loads((public_data / "github-mcp-tools/tools.json").read_bytes())
    assert len(listed) == 117
    return {tool["name"]: tool["inputSchema"] for tool in listed}


@pytest.fixture(scope="module")
def tools(schemas):
    return Toolset([wire.echo(schema, name) for name, schema in schemas.items()], repair=False)


@pytest.mark.parametrize("provider", wire.WHOLE_SCHEMAS, ids=str)
def test_every_schema_is_sent_unchanged(provider, tools, schemas):
    assert {tool.name: provider.schema_of(tool) for tool in tools} == schemas


@pytest.mark.parametrize(
    ("provider", "option", "faults"),
    [
        (CHAT, "strict", dialects.openai_faults),
        (ANTHROPIC, "strict", dialects.anthropic_faults),
        (GEMINI, "openapi_subset", dialects.gemini_faults),
    ],
    ids=["openai", "anthropic", "gemini"],
)
def test_each_tool_fits_the_dialect_or_says_where_it_cannot(provider, option, faults, tools):
    for tool in tools:
        if tool.name in UNTYPED:
            with pytest.raises(SchemaError, match=tool.name) as caught:
                provider.schema_of(tool, **{option: True})
            assert UNTYPED[tool.name] in str(caught.value)
        else:
            assert faults(provider.schema_of(tool, **{option: True})) == [], tool.name


def test_auto_on_one_request(tools):
    functions = [entry["function"] for entry in openai_chat.definitions(tools, strict="auto")]
    assert {function["name"] for function in functions if not function["strict"]} == set(UNTYPED)

    sent = anthropic.definitions(tools, strict="auto")
    strict = [entry["input_schema"] for entry in sent if entry.get("strict")]
    assert (len(sent), len(strict)) == (117, 20)
    assert dialects.anthropic_faults(*strict) == []


def test_geminis_sdk_takes_the_openapi_subset(tools):
    typed = tools.filter(lambda tool: tool.name not in UNTYPED)
    [entry] = gemini.definitions(typed, openapi_subset=True)
    assert types.Tool.model_validate(entry).model_dump(mode="json", exclude_none=True) == entry


@pytest.mark.parametrize("provider", [CHAT, ANTHROPIC], ids=str)
def test_what_fits_the_strict_schema_is_accepted(provider, tools, schemas):
    def check(name):
        @settings(obedient.SETTINGS, max_examples=20)
        @given(obedient.arguments(provider.schema_of(tools[name], strict=True)))
        def round_trip(arguments):
            text = provider.call(tools, name, arguments)
            assert text.startswith("{"), text
            Draft202012Validator(schemas[name]).validate(received := json.loads(text))
            assert obedient.meaning(received) == obedient.meaning(arguments)

        round_trip()

    for name in sorted(schemas.keys() - UNTYPED):
        check(name)


@pytest.mark.parametrize("provider", [CHAT, ANTHROPIC], ids=str)
def test_what_a_constrained_decoder_writes_comes_back(provider, tools, schemas):
    for name in sorted(schemas.keys() - UNTYPED):
        for arguments, received in decoder.round_trip(provider, tools[name], samples=5):
            Draft202012Validator(schemas[name]).validate(received)
            assert obedient.meaning(received) == obedient.meaning(arguments)


def test_ollamas_client_keeps_all_that_it_is_given(tools):
    definitions = ollama.definitions(tools)
    _, body = clients.ask(wire.OLLAMA, wire.ollama_response([]), tools=definitions)
    assert body["tools"] == definitions
