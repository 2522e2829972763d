"""Names, keys and roots that a provider would refuse."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from standard_tool import Toolset, standard_tool
from standard_tool.providers import anthropic
from tests.providers import dialects, wire
from tests.providers.wire import (
    ANTHROPIC,
    BEDROCK,
    CHAT,
    GEMINI,
    INTERACTIONS,
    OLLAMA,
    closed,
    echo,
)

every_provider = pytest.mark.parametrize("provider", wire.ALL, ids=str)
TEXT, COUNT = {"type": "string"}, {"type": "integer"}
GOOGLE = [GEMINI, INTERACTIONS]


class Named:
    """A tool that imports nothing of ours, so nothing has checked its name."""

    description = "Say my name."
    input_schema = None

    def __init__(self, name):
        self.name = name

    def execute(self, input, context=None):
        return self.name


@pytest.mark.parametrize(
    ("name", "takers"),
    [
        ("a" * 64, wire.WHOLE_SCHEMAS),
        ("a" * 65, [ANTHROPIC, *GOOGLE]),
        ("a" * 129, []),
        ("github.search", GOOGLE),
        ("2fa", wire.STRICT),
        ("get weather", []),
        ("météo", []),
        ("天気", []),
        ("name\n", []),
    ],
    ids=lambda value: ascii(value[:15]) if isinstance(value, str) else "",
)
@every_provider
def test_a_name_is_sent_as_it_is_or_under_an_alias(provider, name, takers):
    [sent] = provider.names([Named(name)])
    if provider in (*takers, OLLAMA):
        assert sent == name
    else:
        assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", sent)
    assert provider.call([Named(name)], sent, {}) == name


def test_aliases_never_collide_and_change_only_if_they_would():
    names = ["a.b", "a b", "a/b", "a_b", "x" * 70 + "1" + "x" * 70, "x" * 70 + "2" + "x" * 70]
    alone = [CHAT.names([Named(name)])[0] for name in names]
    assert CHAT.names(map(Named, names)) == alone
    assert alone[0] == "a_b_4d8c7b"  # Stored conversations hold aliases, so they never change.

    names.append(alone[0])
    tools = Toolset(map(Named, names))
    sent = CHAT.names(tools)
    assert sent[1:] == [*alone[1:], alone[0]]
    assert [CHAT.call(tools, name, {}) for name in sent] == names


@pytest.mark.parametrize("name", ["pin", "board.pin"])
def test_aliases_are_undone_behind_a_models_own_prefix(name):
    subject = echo(closed({"at[0]": COUNT}), name)
    [sent], [key] = ANTHROPIC.names([subject]), ANTHROPIC.schema_of(subject)["properties"]
    assert ANTHROPIC.call(subject, f"functions.{sent}", {key: 1}) == '{"at[0]":1}'


def test_a_suggestion_names_the_tool_as_the_model_knows_it():
    tools = [Named("github.search")]
    assert f'"{CHAT.names(tools)[0]}"' in CHAT.call(tools, "github_search", {})
    assert '"github.search"' in GEMINI.call(tools, "github_search", {})
    behind_search = Toolset(tools).searchable()
    assert '"github.search"' in CHAT.call(behind_search, "call_tool", {"name": "github_search"})


DATES = closed({"DateSent": TEXT, "DateSent<": TEXT, "DateSent>": TEXT}, ["DateSent<"])


@pytest.mark.parametrize(
    ("provider", "options"),
    [
        (ANTHROPIC, {}),
        (ANTHROPIC, {"strict": True}),
        (BEDROCK, {}),
        (GEMINI, {"openapi_subset": True}),
    ],
    ids=str,
)
def test_keys_travel_under_aliases_that_say_what_they_stand_for(provider, options):
    tools = Toolset([echo(DATES)], repair=False)
    sent = provider.schema_of(tools["echo"], **options)
    on, before, after = sent["properties"]
    assert (on, sent["required"]) == ("DateSent", [before])
    assert all(re.fullmatch(r"\w{1,64}", key) for key in (before, after))
    assert '"DateSent<"' in sent["properties"][before]["description"]
    received = json.loads(provider.call(tools, "echo", {on: "a", before: "b", after: "c"}))
    assert received == {"DateSent": "a", "DateSent<": "b", "DateSent>": "c"}
    assert "unknown key" in provider.call(tools, "echo", {before: "b", "DateSent<": "c"})
    assert CHAT.schema_of(tools["echo"]) == DATES


@pytest.mark.parametrize("strict", [False, True])
def test_keys_are_undone_wherever_the_schema_names_them_and_nowhere_else(strict):
    ref = {"$ref": "#/$defs/Filter"}
    properties = {
        "list": {"type": "array", "items": {"anyOf": [ref, {"type": "null"}]}},
        "map": {"type": "object", "additionalProperties": ref},
        "same": {"$ref": "#/$defs/Filter/properties/f%5Bid%5D"},
    }
    definitions = {
        "Filter": closed({"f[id]": COUNT, "b": COUNT}, [], dependentRequired={"b": ["f[id]"]})
    }
    subject = echo(closed(properties, **{"$defs": definitions}))
    [alias, _] = ANTHROPIC.schema_of(echo(definitions["Filter"]))["properties"]
    entries = [{"key": alias, "value": {alias: 2}}] if strict else {alias: {alias: 2}}
    arguments = {"list": [{alias: 1, "b": 1}, None], "map": entries, "same": 3}
    Draft202012Validator(ANTHROPIC.schema_of(subject, strict=strict)).validate(arguments)
    expected = {"list": [{"f[id]": 1, "b": 1}, None], "map": {alias: {"f[id]": 2}}, "same": 3}
    assert json.loads(ANTHROPIC.call(subject, "echo", arguments)) == expected


@pytest.mark.parametrize(
    "slip",
    [
        lambda key: {"arguments": {"f": {key: 1}}},
        lambda key: {"arguments": json.dumps({"f": {key: 1}})},
        lambda key: {"f": json.dumps({key: 1})},
        lambda key: {"f": repr({key: 1})},
        lambda key: f'```json\n{{"f": {{"{key}": 1,}}}}\n```',
    ],
    ids=["wrapper", "text in a wrapper", "text", "literal", "fence"],
)
def test_keys_are_undone_inside_what_repair_unpacks(slip):
    subject = echo(closed({"f": closed({"at[0]": COUNT})}))
    [alias] = ANTHROPIC.schema_of(subject)["properties"]["f"]["properties"]
    assert ANTHROPIC.call(subject, "echo", slip(alias)) == '{"f":{"at[0]":1}}'
    assert "failed" in ANTHROPIC.call(Toolset([subject], repair=False), "echo", slip(alias))


def test_text_within_text_does_not_grow_without_bound():
    subject = echo(closed({"at[0]": COUNT}))
    [alias] = ANTHROPIC.schema_of(subject)["properties"]
    text = "1"
    for _ in range(50):
        escaped = text.replace("\\", "\\u005c").replace('"', "\\u0022")
        text = f'{{"{alias}": "{escaped}"}}'
    assert "expected an integer" in ANTHROPIC.call(subject, "echo", text)


def test_a_string_that_quotes_an_alias_is_left_alone():
    subject = echo(closed({"at[0]": TEXT}))
    [alias] = ANTHROPIC.schema_of(subject)["properties"]
    text = json.dumps({alias: 1})
    assert json.loads(ANTHROPIC.call(subject, "echo", {alias: text})) == {"at[0]": text}


def test_openais_strict_mode_takes_no_quote_in_a_key_or_an_enum():
    subject = echo(closed({'size"': {"enum": ['13"', "large"]}}))
    [(alias, size)] = CHAT.schema_of(subject, strict="auto")["properties"].items()
    assert ("enum" in size, '"' in alias) == (False, False)
    assert json.dumps(['13"', "large"]) in size["description"]
    assert json.loads(CHAT.call(subject, "echo", {alias: '13"'})) == {'size"': '13"'}
    assert "large" in CHAT.call(subject, "echo", {alias: "15"})


def test_examples_use_the_aliases_too():
    meta = {"anthropic": {"input_examples": [{"DateSent<": "2026"}]}}
    subject = standard_tool(name="a", description="A.", input_schema=DATES, execute=str, meta=meta)
    [entry] = anthropic.definitions(subject)
    Draft202012Validator(entry["input_schema"]).validate(*entry["input_examples"])


CAT = closed({"kind": {"const": "cat"}, "lives": COUNT})
DOG = closed({"kind": {"const": "dog"}, "name": TEXT, "tricks": COUNT}, ["kind", "name"])


@every_provider
def test_a_root_union_is_loosened_and_still_enforced(provider):
    subject = echo({"oneOf": [CAT, DOG]})
    sent = provider.schema_of(subject)
    assert (sent["type"], sent["required"]) == ("object", ["kind"])
    assert list(sent["properties"]) == ["kind", "lives", "name", "tricks"]
    assert "oneOf" not in sent
    assert "oneOf" in json.dumps(provider.module.definitions(subject))
    cat = {"kind": "cat", "lives": 9}
    assert json.loads(provider.call(subject, "echo", cat)) == cat
    assert "lives: " in provider.call(subject, "echo", {"kind": "cat", "name": "Rex"})


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize(
    ("branches", "meant"),
    [
        ([CAT, DOG], {"kind": "dog", "name": "Rex"}),
        ([closed({"id": COUNT}), closed({"email": TEXT})], {"email": "a"}),
    ],
    ids=["tagged", "untagged"],
)
def test_a_strict_root_union_comes_back_without_the_other_branches_keys(branches, meant, repair):
    tools = Toolset([echo({"anyOf": branches})], repair=repair)
    sent = CHAT.schema_of(tools["echo"], strict=True)
    assert dialects.openai_faults(sent) == []
    arguments = dict.fromkeys(sent["properties"]) | meant
    Draft202012Validator(sent).validate(arguments)
    assert json.loads(CHAT.call(tools, "echo", arguments)) == meant
