import pytest

from standard_tool import SchemaError, standard_tool, tool
from standard_tool.providers import anthropic, gemini, openai_chat
from tests.providers import dialects, wire
from tests.providers.wire import ANTHROPIC, CHAT, GEMINI, RESPONSES, closed, echo

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)
TEXT = {"type": "string"}


class Foreign:
    """A tool that imports nothing of ours, so nothing has checked its name."""

    description = "Answer."
    input_schema = None

    def __init__(self, name):
        self.name = name

    def execute(self, input, meta=None):
        return "answered"


@every_provider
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
def test_a_foreign_tool(provider):
    assert provider.schema_of(Foreign("ask"))["properties"] == {}
    assert provider.call([Foreign("ask")], "ask", {}) == "answered"


@pytest.mark.parametrize(
    ("name", "takers"),
    [
        ("a" * 64, wire.ALL),
        ("a" * 65, [GEMINI]),
        ("a" * 129, []),
        ("github.search", [GEMINI]),
        ("2fa", [CHAT, RESPONSES, ANTHROPIC]),
        ("get weather", []),
        ("météo", []),
        ("name\n", []),
    ],
)
@every_provider
def test_names(provider, name, takers):
    if provider in takers:
        assert name in str(provider.module.definitions([Foreign(name)]))
    else:
        with pytest.raises(SchemaError, match="rename the tool") as caught:
            provider.module.definitions([Foreign(name)])
        assert repr(name) in str(caught.value)


@pytest.mark.parametrize("strict", [False, True, "auto"])
@pytest.mark.parametrize("inner", [{"filter[id]": TEXT}, {"a": closed({"filter[id]": TEXT})}])
def test_anthropic_refuses_some_keys(inner, strict):
    with pytest.raises(SchemaError, match=r"'echo'.*'filter\[id\]'.*alias"):
        anthropic.definitions([echo(closed(inner))], strict=strict)
    assert "filter[id]" in str(CHAT.schema_of(echo(closed(inner)), strict=strict))


@every_provider
@pytest.mark.parametrize(
    "root",
    [
        list[int],
        int,
        {"anyOf": [closed({"a": TEXT}), closed({"b": TEXT})]},
        closed({"a": TEXT}, [], oneOf=[{"required": ["a"]}, closed({})]),
        closed({"a": TEXT}, allOf=[{"minProperties": 1}, {"maxProperties": 1}]),
    ],
)
def test_a_root_that_is_not_one_object(provider, root):
    with pytest.raises(SchemaError, match="'echo'"):
        provider.module.definitions([echo(root)])


def test_openai_refuses_not_at_the_root_unless_strict_mode_moves_it():
    subject = echo(closed({"a": TEXT, "b": TEXT}, [], **{"not": {"required": ["a", "b"]}}))
    with pytest.raises(SchemaError, match=r"'echo'.*'not' at the root"):
        openai_chat.definitions([subject])
    assert '"not"' in CHAT.schema_of(subject, strict=True)["description"]


def test_openai_needs_items_on_every_array():
    @tool
    def plot(at: tuple[int, str], extras: list) -> None:
        """Plot."""

    properties = CHAT.schema_of(plot)["properties"]
    assert properties["at"]["items"] == properties["extras"]["items"] == {}
    assert properties["at"]["maxItems"] == len(properties["at"]["prefixItems"]) == 2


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
        ({"per-page": TEXT}, "'per-page'"),
    ],
)
def test_what_geminis_openapi_subset_cannot_hold(properties, words):
    subject = echo(closed(properties))
    with pytest.raises(SchemaError, match=f"'echo'.*{words}"):
        gemini.definitions([subject], openapi_subset=True)
    assert GEMINI.schema_of(subject)["properties"] == properties
