import json
from typing import Annotated, Literal

import msgspec
import pytest

from standard_tool import SchemaError, standard_tool, tool
from standard_tool.providers import bedrock, gemini, ollama, openai_chat
from tests.providers import clients, dialects, wire
from tests.providers.wire import CHAT, GEMINI, OLLAMA, closed, echo

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)
TEXT = {"type": "string"}


@pytest.mark.parametrize("provider", wire.WHOLE_SCHEMAS, ids=str)
def test_the_schema_is_sent_as_it_is_and_is_a_fresh_copy(provider):
    schema = closed({"title": {"type": "string", "minLength": 1}, "type": TEXT}, ["title"])
    subject = echo(schema)
    provider.schema_of(subject)["properties"]["title"].clear()
    assert provider.schema_of(subject) == schema


@every_provider
def test_no_input_is_an_empty_object(provider):
    ping = standard_tool(name="ping", description="Ping.", execute=lambda: "pong")
    schema = provider.schema_of(ping)
    assert (schema["type"], schema["properties"]) == ("object", {})
    assert provider.call([ping], "ping", {}) == "pong"


@every_provider
def test_no_tools(provider):
    assert provider.module.definitions([]) == []


@every_provider
@pytest.mark.parametrize("root", [list[int], int, int | str])
def test_a_root_that_is_no_object(provider, root):
    with pytest.raises(SchemaError, match=r"'echo'.*not an object"):
        provider.module.definitions([echo(root)])


@pytest.mark.parametrize("strict", [False, True])
def test_openai_is_told_in_words_of_not_at_the_root(strict):
    subject = echo(closed({"a": TEXT, "b": TEXT}, [], **{"not": {"required": ["a", "b"]}}))
    sent = CHAT.schema_of(subject, strict=strict)
    assert "not" not in sent
    assert '"not"' in sent["description"]


@every_provider
def test_every_array_has_items(provider):
    @tool
    def plot(at: tuple[int, str], extras: list, rows: list[list]) -> None:
        """Plot."""

    at, extras, rows = provider.schema_of(plot)["properties"].values()
    anything = {}
    if provider in (CHAT, wire.RESPONSES, wire.ANTHROPIC):  # To llama.cpp, `{}` is an object.
        anything = {"description": "Any JSON value."}
    assert extras["items"] == rows["items"]["items"] == anything
    assert at["items"] == ({"anyOf": at["prefixItems"]} if anything else {})


@every_provider
def test_only_the_providers_own_static_fields_are_sent(provider):
    meta = {str(other): {"vendor_field": [str(other)]} for other in wire.ALL} | {"owner": "ops"}
    subject = echo(closed({})).replace(meta=meta)
    text = json.dumps(provider.module.definitions(subject))
    assert (text.count("vendor_field"), "ops" in text) == (1, False)
    assert f'"vendor_field": ["{provider}"]' in text


def test_bedrock_takes_a_cache_point_after_a_tool_and_no_empty_description():
    point = {"cachePoint": {"type": "default"}}
    subject = echo(closed({})).replace(description="", meta={"bedrock": point})
    _, body = clients.ask(
        wire.BEDROCK, wire.converse_response([]), tools=bedrock.definitions(subject)
    )
    spec = {"name": "echo", "inputSchema": {"json": closed({})}}
    assert body["toolConfig"]["tools"] == [{"toolSpec": spec}, point]


@pytest.mark.parametrize(("module", "limit"), [(openai_chat, 128), (gemini, 512)])
def test_too_many_tools_are_sent_with_a_warning(module, limit):
    tools = [standard_tool(name=f"t{n}", description="T.", execute=dict) for n in range(limit + 1)]
    module.definitions(tools[:limit])
    with pytest.warns(UserWarning, match="searchable") as caught:
        assert f"t{limit}" in str(module.definitions(tools))
    assert caught[0].filename == __file__


class Address(msgspec.Struct):
    city: Annotated[str, msgspec.Meta(description="The city.")]
    previous: "Address | None" = None


def test_ollamas_client_loses_nothing():
    @tool
    def ship(
        to: Address | None,
        stops: list[Address],
        boxes: Annotated[int, msgspec.Meta(ge=1, description="How many.")] = 2,
        speed: Literal["slow", "fast"] | None = None,
        reference: int | Annotated[str, msgspec.Meta(pattern="^R")] = 0,
    ) -> None:
        """Ship."""

    definitions = ollama.definitions(ship)
    _, body = clients.ask(OLLAMA, wire.ollama_response([]), tools=definitions)
    assert body["tools"] == definitions
    function = definitions[0]["function"]
    to, stops, boxes, speed, reference = function["parameters"]["properties"].values()
    assert to["type"] == ["object", "null"]
    assert '"The city."' in to["description"]
    assert stops["items"]["required"] == ["city"]
    assert function["parameters"]["$defs"].keys() == {"Address"}
    words = 'How many.\nDefault: 2\nMust also satisfy: {"minimum": 1}'
    assert boxes == {"type": "integer", "description": words}
    assert speed == {"type": ["string", "null"], "enum": ["slow", "fast", None]}
    assert '"^R"' in reference["description"]
    assert function["description"].startswith('Ship.\n$defs: {"Address": ')


@pytest.mark.parametrize("provider", wire.STRICT, ids=str)
@pytest.mark.parametrize("strict", ["false", "yes", None, 1])
def test_strict_takes_three_values(provider, strict):
    with pytest.raises(ValueError, match="True, False or 'auto'"):
        provider.module.definitions([], strict=strict)


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": ["string", "null"]}, {"type": "STRING", "nullable": True}),
        ({"const": "a"}, {"type": "STRING", "enum": ["a"]}),
        (
            {"enum": [1, 2]},
            {"type": "INTEGER", "description": 'Must also satisfy: {"enum": [1, 2]}'},
        ),
        (
            {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
            {
                "type": "NUMBER",
                "maximum": 1,
                "description": 'Must also satisfy: {"exclusiveMinimum": 0}',
            },
        ),
        (
            {"type": "array", "items": {"type": "string", "minLength": 1}, "maxItems": 2},
            {"type": "ARRAY", "items": {"type": "STRING", "min_length": 1}, "max_items": 2},
        ),
        (
            {"type": ["string", "integer", "null"], "description": "Id."},
            {
                "any_of": [
                    {"type": "STRING", "nullable": True, "description": "Id."},
                    {"type": "INTEGER", "nullable": True, "description": "Id."},
                ]
            },
        ),
    ],
)
def test_geminis_openapi_subset(schema, expected):
    sent = GEMINI.schema_of(echo(closed({"minItems": schema})), openapi_subset=True)
    assert sent == {
        "type": "OBJECT",
        "properties": {"minItems": expected},
        "required": ["minItems"],
    }
    assert dialects.gemini_faults(sent) == []


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"children": {"type": "array", "items": {"$ref": "#"}}}, r"children.*recursive"),
        ({"anything": {}}, "anything may be any JSON value"),
    ],
)
def test_what_geminis_openapi_subset_cannot_hold(properties, words):
    subject = echo(closed(properties))
    with pytest.raises(SchemaError, match=f"'echo'.*{words}"):
        gemini.definitions([subject], openapi_subset=True)
    assert GEMINI.schema_of(subject)["properties"] == properties
