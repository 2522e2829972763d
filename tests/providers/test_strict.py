import json
from typing import Any

import pytest

from standard_tool import SchemaError, Toolset, standard_tool, tool
from standard_tool.providers import anthropic, openai_chat
from tests.providers import dialects, wire
from tests.providers.wire import ANTHROPIC, CHAT, RESPONSES, closed, echo

every_dialect = pytest.mark.parametrize("provider", wire.STRICT, ids=str)
TEXT, NUMBER, NULL = {"type": "string"}, {"type": "number"}, {"type": "null"}
NODE = closed({"name": TEXT, "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}})


def strict(provider, subject):
    schema = provider.schema_of(subject, strict=True)
    assert dialects.strict_faults(str(provider), schema) == []
    return schema


def strict_value(provider, schema, **root):
    return strict(provider, echo(closed({"x": schema}, **root)))["properties"]["x"]


def is_strict(definition):
    return (definition.get("function") or definition.get("toolSpec") or definition).get(
        "strict", False
    )


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize("provider", [CHAT, RESPONSES], ids=str)
def test_null_comes_back_as_absent_unless_the_field_takes_null(provider, repair):
    @tool
    def search(query: str, limit: int = 10, page: int | None = 1) -> list[Any]:
        """Search."""
        return [limit, page]

    expected = {"anyOf": [{"type": "integer"}, NULL], "description": "Default: 10"}
    assert strict(provider, search)["properties"]["limit"] == expected
    tools = Toolset([search], repair=repair)
    arguments = {"query": "q", "limit": None, "page": None}
    assert json.loads(provider.call(tools, "search", arguments)) == [10, None]
    assert "query: " in provider.call(tools, "search", arguments | {"query": None})


def needs(*keys):
    return {"required": list(keys)}


def two_optional(**more):
    return closed({"a": TEXT, "b": TEXT}, [], **more)


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize(
    ("schema", "b"),
    [
        ({"anyOf": [closed({"c": TEXT}), two_optional(oneOf=[needs("a"), needs("b")])]}, "x"),
        (two_optional(**{"if": needs("a"), "then": needs("b")}), None),
        (two_optional(dependentSchemas={"a": needs("b")}), None),
        (two_optional(dependentRequired={"a": ["b"]}), None),
    ],
    ids=["oneOf in anyOf", "if", "dependentSchemas", "dependentRequired"],
)
def test_a_null_is_absent_to_the_objects_conditions_too(schema, b, repair):
    tools = Toolset([echo(closed({"x": schema}))], repair=repair)
    text = CHAT.call(tools, "echo", {"x": {"a": None, "b": b}})
    assert text == ('{"x":{"b":"x"}}' if b else '{"x":{}}')


@pytest.mark.parametrize("repair", [True, False])
def test_the_last_of_many_untagged_branches_comes_back(repair):
    maps = [{"type": "object", "additionalProperties": {"const": n}} for n in range(12)]
    tools = Toolset([echo(closed({"x": {"anyOf": maps}}))], repair=repair)
    assert CHAT.call(tools, "echo", {"x": [{"key": "a", "value": 11}]}) == '{"x":{"a":11}}'
    objects = [closed({"m": each, "n": TEXT}, ["m"]) for each in maps]
    tools = Toolset([echo(closed({"x": {"anyOf": objects}}))], repair=repair)
    sent = {"m": [{"key": "a", "value": 11}], "n": None}
    assert CHAT.call(tools, "echo", {"x": sent}) == '{"x":{"m":{"a":11}}}'


def test_anthropic_keeps_optional_keys():
    schema = closed({"a": TEXT, "b": TEXT}, ["a"])
    assert strict(ANTHROPIC, echo(schema)) == schema


@every_dialect
@pytest.mark.parametrize("repair", [True, False])
def test_a_map_travels_as_pairs(provider, repair):
    @tool
    def label(labels: dict[str, dict[int, str]]) -> str:
        """Label."""
        return repr(labels)

    labels = strict(provider, label)["properties"]["labels"]
    assert labels["items"]["properties"]["value"]["items"]["required"] == ["key", "value"]
    tools = Toolset([label], repair=repair)
    pair = {"key": "a", "value": [{"key": "1", "value": "x"}]}
    assert provider.call(tools, "label", {"labels": [pair]}) == "{'a': {1: 'x'}}"
    assert provider.call(tools, "label", {"labels": []}) == "{}"
    assert "repeated key" in provider.call(tools, "label", {"labels": [pair, pair]})


@every_dialect
def test_repair_false_still_refuses_what_strict_mode_never_sends(provider):
    tools = Toolset([echo(closed({"n": NUMBER}, []))], repair=False)
    assert "n: " in provider.call(tools, "echo", {"n": "5"})
    assert "n: " in provider.call(tools, "echo", {"n": ""})


@every_dialect
def test_a_tuple_has_items_and_length_bounds_and_is_still_checked(provider):
    @tool
    def plot(at: tuple[float, float], mark: tuple[str, int]) -> str:
        """Plot."""
        return "plotted"

    at, mark = strict(provider, plot)["properties"].values()
    bounds = (
        at if provider in (CHAT, RESPONSES) else json.loads(at["description"].partition(": ")[2])
    )
    assert (at["items"], bounds["minItems"], bounds["maxItems"]) == (NUMBER, 2, 2)
    assert mark["items"] == {"anyOf": [TEXT, {"type": "integer"}]}
    assert provider.call(plot, "plot", {"at": [1, 2], "mark": ["a", 1]}) == "plotted"
    assert "at: " in provider.call(plot, "plot", {"at": [1, 2, 3], "mark": ["a", 1]})
    assert "mark.0: " in provider.call(plot, "plot", {"at": [1, 2], "mark": [1, "a"]})


@every_dialect
def test_properties_named_like_keywords_survive(provider):
    names = ["title", "type", "default", "properties", "required", "anyOf", "description", "enum"]
    schema = closed(dict.fromkeys(names, TEXT))
    assert strict_value(provider, schema) == schema


@pytest.mark.parametrize(
    ("base", "constraint", "bad", "holders"),
    [
        (NUMBER, {"minimum": 1}, 0, [CHAT]),
        (NUMBER, {"multipleOf": 2}, 3, [CHAT]),
        (NUMBER, {"not": {"const": 3}}, 3, []),
        (TEXT, {"maxLength": 2}, "abc", []),
        (TEXT, {"format": "date"}, "soon", [CHAT, ANTHROPIC]),
        (TEXT, {"format": "uri"}, None, [ANTHROPIC]),
        (TEXT, {"pattern": r"^([0-9]+\.)b[(]?$"}, "a", [CHAT, ANTHROPIC]),
        (TEXT, {"pattern": "^(?!a)"}, "a", []),
        (TEXT, {"pattern": "(?i)^b"}, "a", []),
        (TEXT, {"pattern": r"(b)\1"}, "a", []),
        (TEXT, {"pattern": r"\bb\Z"}, "a", []),
        ({"type": "array", "items": TEXT}, {"minItems": 1}, [], [CHAT, ANTHROPIC]),
        ({"type": "array", "items": TEXT}, {"minItems": 2}, ["a"], [CHAT]),
        ({"type": "array", "items": TEXT}, {"uniqueItems": True}, ["a", "a"], []),
        ({"type": "array", "items": TEXT}, {"contains": {"const": "b"}}, ["a"], []),
    ],
)
@pytest.mark.parametrize("provider", [CHAT, ANTHROPIC], ids=str)
def test_a_constraint_is_kept_or_described_and_always_enforced(
    provider, base, constraint, bad, holders
):
    schema = {**base, **constraint, "description": "Mine."}
    moved = {**base, "description": f"Mine.\nMust also satisfy: {json.dumps(constraint)}"}
    assert strict_value(provider, schema) == (schema if provider in holders else moved)
    assert "x: " in provider.call(echo(closed({"x": schema})), "echo", {"x": bad})


@every_dialect
def test_all_of_is_merged(provider):
    base = {"type": "object", "properties": {"a": {"type": ["number", "string"]}}}
    more = {"properties": {"a": {"type": "integer"}, "b": TEXT}, "required": ["a", "b"]}
    schema = {"allOf": [base, more, {"required": ["a"]}]}
    assert strict_value(provider, schema) == closed({"a": {"type": "integer"}, "b": TEXT})


@pytest.mark.parametrize("keyword", ["additionalProperties", "unevaluatedProperties"])
def test_a_closed_part_shuts_out_the_keys_of_the_others(keyword):
    parts = [{"properties": {"a": TEXT}, keyword: False}, {"properties": {"b": TEXT}}]
    assert strict_value(ANTHROPIC, {"allOf": parts}) == closed({"a": TEXT}, [])


@every_dialect
def test_all_of_at_the_root_is_merged(provider):
    root = {
        "properties": {"a": TEXT},
        "allOf": [{"properties": {"b": TEXT}}],
        "required": ["a", "b"],
    }
    assert strict(provider, echo(root)) == closed({"a": TEXT, "b": TEXT})


def test_openai_keeps_recursion_and_gives_a_reference_no_siblings():
    tree = {"$ref": "#/$defs/Node"}
    subject = echo(closed({"tree": {**tree, "description": "Top."}}, **{"$defs": {"Node": NODE}}))
    schema = strict(CHAT, subject)
    assert schema["properties"]["tree"] == {"anyOf": [tree], "description": "Top."}
    assert schema["$defs"] == {"Node": NODE}


def test_anthropic_names_the_cycle():
    subject = echo(closed({"tree": {"$ref": "#/$defs/Node"}}, **{"$defs": {"Node": NODE}}))
    with pytest.raises(SchemaError, match=r"'echo'.*tree\.children\.\* is recursive.*Node"):
        anthropic.definitions([subject], strict=True)


def test_a_base_used_at_two_levels_is_no_cycle():
    base = {"$ref": "#/$defs/Base"}
    schema = {"allOf": [base, {"properties": {"child": base}}]}
    defs = {"$defs": {"Base": {"type": "object", "properties": {"id": TEXT}}}}
    child = strict_value(ANTHROPIC, schema, **defs)["properties"]["child"]
    assert child == closed({"id": TEXT}, [])


@pytest.mark.parametrize("provider", [CHAT, ANTHROPIC], ids=str)
def test_references_that_double_at_each_level_do_not_hang(provider):
    defs = {f"L{i}": closed({k: {"$ref": f"#/$defs/L{i + 1}"} for k in "ab"}) for i in range(40)}
    subject = echo(closed({"x": {"$ref": "#/$defs/L0"}}, **{"$defs": defs | {"L40": TEXT}}))
    with pytest.raises(SchemaError, match=r"too large|nested deeper"):
        provider.module.definitions([subject], strict=True)


@every_dialect
@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (closed({"x": {"type": "array", "items": closed({"y": {}})}}), r"x\.\*\.y may be any"),
        (closed({"x": True}), "x may be any"),
        (closed({"x": {"type": "array"}}), r"x\.\* may be any"),
        (closed({"x": {"type": "object"}}), r"x\.\* may be any"),
        (closed({"x": {"type": "object", "properties": {}}}), r"x\.\* may be any"),
        (closed({"x": closed({"a": TEXT}, additionalProperties=TEXT)}), "x is both"),
        (closed({"a": TEXT}, ["b"], additionalProperties=True), "b is not among"),
        (
            closed({"a": TEXT}, additionalProperties=True, dependentRequired={"a": ["b"]}),
            "b is not",
        ),
        (dict[str, int], "the input is a map"),
        (dict[str, Any], "may be any"),
    ],
)
def test_where_strict_is_impossible(provider, schema, words):
    tools = [echo(closed({"a": TEXT}), "fine"), echo(schema, "loose")]
    with pytest.raises(SchemaError, match=f"'loose' cannot be strict: .*{words}.*strict='auto'"):
        provider.module.definitions(tools, strict=True)
    fine, loose = provider.module.definitions(tools, strict="auto")
    assert is_strict(fine)
    assert loose == provider.module.definitions(tools)[1]


@every_dialect
def test_no_arguments(provider):
    ping = standard_tool(name="ping", description="Ping.", execute=lambda: "pong")
    assert strict(provider, ping) == closed({})
    assert strict(provider, echo({"type": "object", "properties": {}})) == closed({})


def nested(levels):
    return closed({"a": nested(levels - 1)}) if levels else TEXT


@pytest.mark.parametrize(
    ("build", "limit", "words"),
    [
        (nested, 10, r"a(\.a){9} is nested deeper"),
        (lambda n: closed({f"k{i}": TEXT for i in range(n)}), 5000, "5001 properties"),
        (lambda n: closed({"a": {"enum": list(range(n))}}), 1000, "1001 enum values"),
        (lambda n: closed({"a" * n: TEXT}), 120_000, "120001 characters"),
        (lambda n: closed({"a": {"enum": [f"{i:99}" for i in range(n)]}}), 250, "over 250"),
    ],
)
def test_openais_size_limits(build, limit, words):
    assert strict(CHAT, echo(build(limit)))
    with pytest.raises(SchemaError, match=words):
        openai_chat.definitions([echo(build(limit + 1))], strict=True)


@pytest.mark.parametrize(
    ("schema", "fitting", "words"),
    [
        (closed({}), 20, "21 strict tools"),
        (closed({"x": closed(dict.fromkeys("abcdef", TEXT), [])}), 4, "30 optional parameters"),
        (closed({key: {"type": ["string", "null"]} for key in "abcd"}), 4, "20 union parameters"),
    ],
)
def test_anthropics_budget(schema, fitting, words):
    tools = [echo(schema, f"t{i}") for i in range(fitting + 1)]
    with pytest.raises(SchemaError, match=f"'t{fitting}'.*{words}"):
        anthropic.definitions(tools, strict=True)
    sent = anthropic.definitions([*tools, echo(closed({}), "cheap")], strict="auto")
    assert [is_strict(one) for one in sent] == [True] * fitting + [False, fitting < 20]


@pytest.mark.parametrize(
    "schema",
    [
        closed({"a": TEXT}, additionalProperties=True),
        closed({"a": {}}),
        closed({"a": {"oneOf": [TEXT]}}),
        closed({"a": {"type": "array"}}),
        closed({"a": {**TEXT, "default": "x"}}),
        closed({"a": {**TEXT, "pattern": "(?=a)"}}),
        closed({"a": {"$ref": "#/$defs/Missing"}}),
    ],
)
def test_the_checkers_can_fail(schema):
    assert dialects.openai_faults(schema)
    assert dialects.anthropic_faults(schema)
    assert dialects.gemini_faults(schema)


@every_dialect
def test_a_searchable_toolset_can_be_strict(provider):
    tools = Toolset([echo(closed({"n": NUMBER}))]).searchable()
    assert all(map(is_strict, provider.module.definitions(tools, strict=True)))
    arguments = {"name": "echo", "arguments": '{"n": 1}'}
    assert provider.call(tools, "call_tool", arguments) == '{"n":1}'


def test_no_other_union_loses_a_branch_to_be_strict():
    subject = echo(closed({"x": {"anyOf": [{"type": "object"}, TEXT]}}))
    assert not is_strict(openai_chat.definitions(subject, strict="auto")[0])
