"""What is sent in place of a schema that a server could not compile."""

import itertools
import json
import random
import re
from typing import Annotated

import msgspec
import pytest
from jsonschema import Draft202012Validator

from standard_tool import SchemaError, StandardToolValidationError, as_schema
from standard_tool._jsonschema import nodes_in
from standard_tool.providers import anthropic, bedrock, gemini, ollama
from standard_tool.providers._grammar import plain_pattern
from tests.providers import wire
from tests.providers.grammars import COUNT, PATTERNS, SHAPES, TEXT
from tests.providers.wire import ANTHROPIC, CHAT, GEMINI, INTERACTIONS, RESPONSES, closed, echo

compiling = pytest.mark.parametrize("provider", [CHAT, RESPONSES, ANTHROPIC], ids=str)


@pytest.mark.parametrize(("pattern", "sent"), PATTERNS.items())
def test_a_pattern_is_rewritten_or_described(pattern, sent):
    schema = closed({"x": TEXT | {"pattern": pattern}})
    note = "Must also satisfy: " + json.dumps({"pattern": pattern}, ensure_ascii=False)
    expected = closed({"x": TEXT | ({"pattern": sent} if sent else {"description": note})})
    for provider in (CHAT, RESPONSES, ANTHROPIC):
        assert provider.schema_of(echo(schema)) == expected
    assert ollama.answer_format(schema) == {"format": expected}
    assert GEMINI.schema_of(echo(schema)) == schema


def test_a_tuples_items_keep_true_apart_from_one():
    positions = [{"const": 1}, {"const": True}]
    schema = closed({"x": {"type": "array", "prefixItems": positions, "items": False}})
    assert CHAT.schema_of(echo(schema))["properties"]["x"]["items"] == {"anyOf": positions}


def test_a_rewritten_pattern_matches_the_same_texts():
    pieces = ["a", "é", r"\d", r"\.", r"\-", r"\^", ".", r"[\d\-a]", r"[^\^1]", "[a^-]", "$|^"]
    pieces += ["(a|1)", "(?:a|)", "(?:1a?)", "|", "*", "+", "?", "+?", "{2}", "{,2}", "{1,}"]
    texts = ["".join(t) for n in range(4) for t in itertools.product("aé1.-^", repeat=n)]
    rng, rewritten = random.Random(0), 0
    for _ in range(1000):
        pattern = "^{}$".format("".join(rng.choices(pieces, k=rng.randint(1, 4))))
        try:
            original = re.compile(pattern)
        except re.error:
            continue
        if (sent := plain_pattern(pattern)) not in (None, pattern):
            rewritten += 1
            same = re.compile(sent).fullmatch
            assert list(filter(same, texts)) == list(filter(original.search, texts)), pattern
    assert rewritten > 200


@compiling
@pytest.mark.parametrize("strict", [False, True])
def test_the_original_is_enforced(provider, strict):
    subject = echo(closed({"a": TEXT | {"pattern": "^x"}, "b": TEXT | {"maxLength": 5000}}))
    sent = provider.schema_of(subject, strict=strict)["properties"]
    assert sent["a"].keys() == sent["b"].keys() == {"type", "description"}
    text = provider.call(subject, "echo", {"a": "y", "b": "z" * 5001})
    assert ("a: " in text, "b: " in text) == (True, True)


def test_the_original_is_enforced_on_an_answer():
    class Code(msgspec.Struct):
        code: Annotated[str, msgspec.Meta(pattern="^(?!0)")]

    with pytest.raises(StandardToolValidationError, match="code"):
        ollama.answer(Code, wire.ollama_response([], '{"code": "0"}'))


@pytest.mark.parametrize(("shape", "value"), SHAPES)
def test_what_is_sent_takes_what_the_original_does(shape, value):
    schema = closed({"x": shape})
    assert as_schema(schema).validate({"x": value}).issues is None
    for sent in (CHAT.schema_of(echo(schema)), ollama.answer_format(schema)["format"]):
        Draft202012Validator(sent).validate({"x": value})
        assert not any("pattern" in node or node.get("$ref") == "#" for node in nodes_in(sent))


def test_a_naive_time_is_not_held_to_a_format_that_demands_an_offset():
    from pydantic import AwareDatetime, NaiveDatetime, create_model

    model = create_model("Times", naive=(NaiveDatetime, ...), aware=(AwareDatetime, ...))
    naive, aware = CHAT.schema_of(echo(model))["properties"].values()
    assert (naive.get("format"), aware["format"]) == (None, "date-time")


def test_a_property_named_like_a_reference_travels_under_an_alias():
    subject = echo(closed({"$ref": TEXT}))
    [alias] = CHAT.schema_of(subject)["properties"]
    assert alias != "$ref"
    assert CHAT.call(subject, "echo", {alias: "a"}) == '{"$ref":"a"}'


def test_claude_does_not_count_what_is_behind_a_reference():
    record = msgspec.defstruct("Record", [(key, str | None) for key in "abcdefghi"])
    pair = msgspec.defstruct("Pair", [("before", record), ("after", record)])
    sent = anthropic.answer_format(pair)["output_config"]["format"]["schema"]
    assert list(sent["properties"].values()) == [{"$ref": "#/$defs/Record"}] * 2
    assert "#/$defs/Record" in str(bedrock.answer_format(pair))
    assert anthropic.definitions(echo(pair), strict=True)[0]["input_schema"] == sent
    flat = msgspec.defstruct("Flat", [(f"k{i}", str | None) for i in range(17)])
    with pytest.raises(SchemaError, match="17 union parameters"):
        anthropic.answer_format(flat)


NODE = {"$ref": "#/$defs/Node"}


@pytest.mark.parametrize(
    ("child", "required"),
    [
        ({"anyOf": [NODE, COUNT]}, ["name"]),
        ({"anyOf": [NODE, {"type": "null"}]}, ["name"]),
        ({"type": "array", "items": {"anyOf": [NODE, COUNT]}, "minItems": 1}, ["name"]),
        ({"type": "array", "items": NODE}, ["name", "child"]),
    ],
)
def test_gemini_is_sent_no_loop_of_required_references(child, required):
    schema = closed({"top": NODE}, **{"$defs": {"Node": closed({"name": TEXT, "child": child})}})
    answer = gemini.answer_format(schema)["config"]["response_json_schema"]
    for sent in (GEMINI.schema_of(echo(schema)), INTERACTIONS.schema_of(echo(schema)), answer):
        node = sent["$defs"]["Node"]
        assert (sent["required"], node["required"]) == (["top"], required)
        assert ('{"required": ["child"]}' in node.get("description", "")) == (required == ["name"])
    assert "child: " in GEMINI.call(echo(schema), "echo", {"top": {"name": "a"}})


def test_gemini_is_sent_no_loop_through_arrays_alone():
    nested = {"type": "array", "items": {"anyOf": [NODE, COUNT]}, "minItems": 1}
    sent = GEMINI.schema_of(echo(closed({"top": NODE}, **{"$defs": {"Node": nested}})))
    assert "minItems" not in sent["$defs"]["Node"]
