"""Other people's schemas, with the errors that their usual clients overlook."""

import copy

import jsonschema
import pytest

from standard_tool.integrations._lenient import compile_leniently

TEXT = {"type": "string"}
NOWHERE = {"$ref": "#/$defs/Gone"}


@pytest.mark.parametrize(
    ("part", "kept", "value"),
    [
        (TEXT | {"required": False}, TEXT, "a"),
        ({"type": "text", "maxLength": 3}, {"maxLength": 3}, "a"),
        ({"type": ["string", "undefined"]}, {}, "a"),
        (TEXT | {"description": None, "examples": "a", "minLength": "1"}, TEXT, "a"),
        (TEXT | {"pattern": "(["}, TEXT, "a"),
        (TEXT | {"enum": "a"}, TEXT, "a"),
        ({"type": "array", "items": "string"}, {"type": "array"}, ["a"]),
        ("string", {}, "a"),
        (None, {}, "a"),
        (NOWHERE | {"description": "Kept."}, {"description": "Kept."}, "a"),
        ({"$ref": "other.json#/Thing"}, {}, "a"),
        ({"$ref": 1}, {}, "a"),
        ({"anyOf": []}, {}, "a"),
        ({"oneOf": [TEXT, NOWHERE]}, {"anyOf": [TEXT, {}]}, "a"),
        ({"not": {"type": "text"}}, {}, "a"),
        ({"properties": [], "additionalProperties": False}, {}, {"a": 1}),
        ({"patternProperties": {"([": TEXT}, "additionalProperties": False}, {}, {"a": 1}),
        ({"allOf": [NOWHERE], "unevaluatedProperties": False}, {"allOf": [{}]}, {"a": 1}),
    ],
    ids=repr,
)
def test_an_invalid_keyword_loosens_its_own_place_only(part, kept, value, caplog):
    rest = {"type": "object", "required": ["n"], "additionalProperties": False}
    schema = rest | {"properties": {"odd": part, "n": {"type": "integer"}}}
    before = copy.deepcopy(schema)

    loose = compile_leniently(schema, "the schema of 'find'")

    assert loose.to_json_schema() == rest | {"properties": {"odd": kept, "n": {"type": "integer"}}}
    jsonschema.Draft202012Validator.check_schema(loose.to_json_schema())
    assert loose.validate({"odd": value, "n": 1}).issues is None
    assert loose.validate({"odd": value, "n": "one"}).issues[0].path == ("n",)
    assert "the schema of 'find' is loosened at #/properties" in caplog.text
    assert schema == before


def test_an_invalid_keyword_behind_a_reference_does_not_make_a_choice_ambiguous():
    schema = {"oneOf": [TEXT, {"$ref": "#/$defs/N"}], "$defs": {"N": {"type": "int"}}}
    assert compile_leniently(schema, "it").validate("a").issues is None


def test_an_older_draft_keeps_its_meaning():
    schema = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "properties": {"n": {"$ref": "#/definitions/N"}},
        "definitions": {"N": {"minimum": 0, "exclusiveMinimum": True, "required": True}},
    }
    assert compile_leniently(schema, "it").validate({"n": 0}).issues[0].path == ("n",)


def test_where_no_keyword_is_to_blame_the_keys_and_their_descriptions_stay(caplog):
    deep = TEXT
    for _ in range(2000):
        deep = {"items": deep}
    schema = {"properties": {"a": deep | {"description": "Kept."}}}
    outline = compile_leniently(schema, "it").to_json_schema()
    assert outline["properties"] == {"a": {"description": "Kept."}}
    assert "it is not enforced" in caplog.text


def test_a_sound_schema_is_left_alone(caplog):
    schema = {"oneOf": [TEXT, {"$ref": "#/$defs/N"}], "$defs": {"N": {"type": "integer"}}}
    assert compile_leniently(schema, "it").to_json_schema() == schema
    assert not caplog.records
