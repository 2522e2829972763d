"""The view of a schema, the merger and the embedder, judged by the jsonschema package."""

import itertools

import pytest
from jsonschema import Draft202012Validator

from standard_tool._check import Check, member_chooser
from standard_tool._jsonschema import Place, embed, merge, with_true_formats, wrap

INTEGER, STRING, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
SCHEMAS = [
    {}, INTEGER, STRING, {"type": ["number", "null"]}, {"enum": [1, "a", None]}, {"enum": [True]},
    {"enum": [1.0, 2]}, {"const": 1}, {"const": True}, {"const": None}, {"minimum": 1},
    {"minimum": 2, "maximum": 2}, {"pattern": "a"}, {"pattern": "b"}, {"items": INTEGER},
    {"items": {"minimum": 2}}, {"prefixItems": [STRING]}, {"contains": STRING},
    {"properties": {"a": INTEGER}, "required": ["a"]}, {"additionalProperties": STRING},
    {"properties": {"b": STRING}, "additionalProperties": False}, {"required": ["b"]},
    {"patternProperties": {"^a": INTEGER}, "additionalProperties": False},
    {"properties": {"b": True}, "unevaluatedProperties": False}, {"if": INTEGER, "then": False},
    {"if": STRING, "else": NULL}, {"anyOf": [INTEGER, NULL]}, {"anyOf": [STRING, NULL]},
]  # fmt: skip
VALUES = [
    None, True, 1, 2, 2.5, "a", "ab", [], [1], [2], ["a"], ["a", 2], {}, {"a": 1}, {"a": "x"},
    {"b": "x"}, {"a": 1, "b": "x"}, {"ab": 1},
]  # fmt: skip


def verdicts(schema):
    return list(map(Draft202012Validator(schema).is_valid, VALUES))


def test_merging_keeps_the_meaning():
    for inner, outer in itertools.product(SCHEMAS, repeat=2):
        assert verdicts(merge(inner, outer)) == verdicts({**outer, "allOf": [inner]})
        together = {"allOf": [inner, outer]}
        assert verdicts(Place(together).merged.schema) == verdicts(together)


def test_a_place_answers_through_references_and_all_of():
    base = {"type": "object", "properties": {"id": INTEGER}, "required": ["id"], "title": "Base"}
    pet = {"allOf": [{"$ref": "#/$defs/base"}, {"properties": {"name": STRING}}], "title": "Pet"}
    root = Place({"anyOf": [{"$ref": "#/$defs/pet"}, NULL], "$defs": {"base": base, "pet": pet}})
    assert root.types == {"object", "null"}
    assert root.at("anyOf", 0).slots.keys() == {"id", "name"}
    assert root.at("anyOf", 0).required == {"id"}
    schema, refs, nullable = root.merged_without_null
    assert (refs, nullable) == (("#/$defs/pet", "#/$defs/base"), True)
    assert (schema["title"], schema["properties"]) == ("Pet", {"id": INTEGER, "name": STRING})


@pytest.mark.parametrize("keyword", ["allOf", "anyOf"])
def test_shared_definitions_are_followed_once(keyword):
    levels = {f"d{i}": {keyword: [{"$ref": f"#/$defs/d{i + 1}"} for _ in "ab"]} for i in range(60)}
    root = Place({"$ref": "#/$defs/d0", "$defs": {**levels, "d60": INTEGER}})
    assert root.types == {"integer"}
    assert len(root.alternatives) == 182


def test_an_embedded_schema_keeps_its_references():
    tree = {"type": "array", "items": {"anyOf": [{"$ref": "#"}, {"$ref": "#/$defs/a b"}]}}
    tree["$defs"] = {"a b": INTEGER}
    wrapped = Draft202012Validator(wrap(tree, "result"))
    assert wrapped.is_valid({"result": [1, [2]]})
    assert not wrapped.is_valid({"result": [1, ["x"]]})
    components = {}
    body = embed(tree, "my tree", components, home=("components", "schemas"))
    assert components.keys() == {"a_b", "my_tree"}
    assert verdicts({**body, "components": {"schemas": components}}) == verdicts(tree)


def test_a_child_is_known_by_its_tag_beside_a_parent_that_takes_the_rest():
    def branch(parent, kind):
        return {"$ref": f"#/$defs/{parent}", "properties": {"kind": kind}}

    cat = {"allOf": [{"$ref": "#/$defs/pet"}, {"required": ["lives"]}]}
    branches = [branch("pet", {"not": {"enum": ["cat", "dog"]}}), branch("pet", {"const": "dog"})]
    branches.append(branch("cat", {"const": "cat"}))
    check = Check({"anyOf": branches, "$defs": {"pet": record(kind=STRING), "cat": cat}})
    assert [issue.path for issue in check.issues({"kind": "cat"})] == [("lives",)]


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    ("members", "data", "chosen"),
    [
        ([record(kind={"const": "a"}), record(kind={"const": "b"})], {"kind": "b"}, 1),
        ([{"type": "number"}, INTEGER], 5, 1),
        ([{"type": "number"}, INTEGER], 5.5, 0),
        ([STRING, {"type": "string", "format": "date"}], "2026-01-02", 1),
        ([STRING, {"type": "string", "format": "date"}], "today", 0),
        ([STRING, {"const": "today"}], "today", 1),
        ([{"type": "object"}, record(a=INTEGER)], {"a": 1}, 1),
        ([record(a=INTEGER), record(a=INTEGER, b=STRING)], {"a": 1, "b": "x"}, 1),
        ([{"items": {"type": "number"}}, {"items": INTEGER}], [1, 2], 1),
        ([{"items": INTEGER}, {"items": STRING}], [], 0),
        ([INTEGER, STRING], None, None),
    ],
)
def test_a_member_is_chosen_by_tag_then_by_fit_then_by_order(members, data, chosen):
    assert member_chooser([Check(member).root for member in members])(data) == chosen


def test_members_that_are_equal_as_json_are_common():
    assert Place({"enum": [[1.0], [True]], "allOf": [{"enum": [[1]]}]}).members == [[1.0]]


@pytest.mark.parametrize(
    "rules",
    [
        {"not": {"format": "email"}},
        {"if": {"format": "email"}, "then": False},
        {"oneOf": [{"format": "email"}, {"type": "string"}]},
        {"oneOf": [{"$ref": "#/$defs/email"}, {"type": "string"}]},
    ],
)
def test_a_schema_without_its_loose_formats_still_takes_a_valid_result(rules):
    schema = rules | {"$defs": {"email": {"format": "email"}}}
    assert Check(schema).accepts("ada")
    assert Check(with_true_formats(schema)).accepts("ada")
