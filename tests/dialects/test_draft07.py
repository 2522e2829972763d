import copy

import pytest
from jsonschema import Draft7Validator

from standard_tool._jsonschema._dialects import convert
from standard_tool.errors import SchemaError

INT, TEXT = {"type": "integer"}, {"type": "string"}


def draft07(schema):
    before = copy.deepcopy(schema)
    result = convert(schema, "draft-07")
    assert schema == before
    Draft7Validator.check_schema(result)
    assert result.pop("$schema") == "http://json-schema.org/draft-07/schema#"
    return result


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"prefixItems": [INT], "items": TEXT}, {"items": [INT], "additionalItems": TEXT}),
        ({"prefixItems": [INT], "additionalItems": False}, {"items": [INT]}),
        ({"dependentRequired": {"a": ["b"]}}, {"dependencies": {"a": ["b"]}}),
        (
            {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": False}},
            {"dependencies": {"a": {"required": ["b"], "allOf": [False]}}},
        ),
        ({"contains": INT, "minContains": 1}, {"contains": INT}),
        ({"contains": INT, "minContains": 0}, {}),
        ({"unevaluatedItems": False}, {"items": False}),
        (
            {"allOf": [{"properties": {"a": INT}}], "unevaluatedProperties": False},
            {
                "allOf": [{"properties": {"a": INT}}],
                "properties": {"a": True},
                "additionalProperties": False,
            },
        ),
        (
            {"items": {"$ref": "#/$defs/N", "minimum": 1}, "$defs": {"N": INT, "Unused": TEXT}},
            {
                "items": {"minimum": 1, "allOf": [{"$ref": "#/definitions/N"}]},
                "definitions": {"N": INT},
            },
        ),
        (
            {"$ref": "#n", "$defs": {"N": {"$anchor": "n", **INT}}},
            {"allOf": [{"$ref": "#/definitions/N"}], "definitions": {"N": INT}},
        ),
    ],
)
def test_keywords_are_respelt(source, expected):
    assert draft07(source) == expected


def test_a_reference_follows_a_subschema_that_moves():
    judge = Draft7Validator(draft07({"prefixItems": [INT], "items": {"$ref": "#/prefixItems/0"}}))
    assert judge.is_valid([1, 2])
    assert not judge.is_valid([1, "2"])


def test_definitions_that_share_a_name_stay_apart():
    source = {
        "prefixItems": [{"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B/$defs/A"}],
        "$defs": {"A": INT, "B": {"$defs": {"A": TEXT}}},
    }
    assert draft07(source)["definitions"] == {"A": INT, "A_": TEXT}


def test_recursion_is_kept():
    source = {"type": "array", "items": {"$ref": "#"}}
    assert draft07(source) == source


def test_names_and_data_that_look_like_keywords_are_left_alone():
    source = {
        "properties": {"prefixItems": INT, "$defs": INT, "title": INT, "minContains": INT},
        "default": {"$ref": "#/$defs/x", "prefixItems": [1]},
    }
    assert draft07(source) == source


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ({"properties": {"a": {"contains": INT, "maxContains": 2}}}, "maxContains .*/properties/a"),
        ({"contains": INT, "minContains": 2}, "minContains"),
        ({"contains": INT, "unevaluatedItems": False}, "unevaluatedItems"),
        (
            {"anyOf": [{"properties": {"a": INT}}, {}], "unevaluatedProperties": False},
            "unevaluatedProperties",
        ),
        ({"$dynamicAnchor": "n", "items": {"$dynamicRef": "#n"}}, r"\$dynamicRef"),
        ({"$ref": "https://example.com/other.json"}, "other.json"),
    ],
)
def test_what_cannot_be_kept_is_named(source, named):
    with pytest.raises(SchemaError, match=named):
        convert(source, "draft-07")
