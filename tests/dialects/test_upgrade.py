import copy

import pytest
from jsonschema import Draft202012Validator, validators

from standard_tool._jsonschema._external import upgrade

D4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
D6 = {"$schema": "http://json-schema.org/draft-06/schema#"}
D7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
D2019 = {"$schema": "https://json-schema.org/draft/2019-09/schema"}
INT, TEXT = {"type": "integer"}, {"type": "string"}
TREE = {
    "$id": "https://example.com/tree",
    "$recursiveAnchor": True,
    "type": "array",
    "items": {"$recursiveRef": "#"},
}
VALUES = [0, 1, 5, "a", [], [1], ["a"], [1, 1], [1, "a"], [[], []], [[[], []]], [[1]]]
VALUES += [{}, {"a": 1}, {"a": "a"}, {"a": 1, "b": 1}, {"items": 1}, {"items": "a"}]


@pytest.mark.parametrize(
    "source",
    [
        D4 | {"minimum": 0, "exclusiveMinimum": True, "maximum": 1, "exclusiveMaximum": False},
        D4 | {"items": {"$ref": "#n"}, "definitions": {"N": {"id": "#n", **INT}}},
        D4 | {"const": 1, **INT},
        D6 | {"if": INT, "then": False, "maxItems": 1},
        D7 | {"items": [INT], "additionalItems": TEXT},
        D7 | {"items": INT, "additionalItems": False},
        D7 | {"items": [INT, {"$ref": "#/items/0"}]},
        D7 | {"items": [{"$ref": "#/additionalItems"}], "additionalItems": INT},
        D7 | {"dependencies": {"a": ["b"], "items": {"properties": {"items": INT}}}},
        D7 | {"$ref": "#/definitions/N", "minimum": 3, "definitions": {"N": INT}},
        D7 | {"$ref": "#/$defs/N", "$defs": {"N": INT}, "definitions": {"N": TEXT}},
        D7 | {"properties": {"definitions": INT, "a": {"$ref": "#/properties/definitions"}}},
        D7 | {"prefixItems": [TEXT], "items": INT},
        D2019 | {"$ref": "#/$defs/N", "minimum": 3, "$defs": {"N": INT}},
        D2019 | {"items": [INT], "unevaluatedItems": False},
        D2019 | TREE,
        D2019
        | {"$id": "https://example.com/chain", "$recursiveAnchor": True, "$ref": "tree"}
        | {"maxItems": 1, "$defs": {"tree": TREE}},
    ],
)
def test_the_meaning_is_kept(source):
    before = copy.deepcopy(source)
    upgraded = upgrade(source)
    assert source == before
    assert "$schema" not in upgraded
    Draft202012Validator.check_schema(upgraded)
    expected = list(filter(validators.validator_for(source)(source).is_valid, VALUES))
    assert 0 < len(expected) < len(VALUES)
    assert list(filter(Draft202012Validator(upgraded).is_valid, VALUES)) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"items": [INT], "additionalItems": False}, {"prefixItems": [INT], "items": False}),
        ({"minimum": 0, "exclusiveMinimum": True, "const": 1}, {"exclusiveMinimum": 0, "const": 1}),
        ({"not": {"dependencies": {"a": ["b"]}}}, {"not": {"dependentRequired": {"a": ["b"]}}}),
    ],
)
def test_old_spellings_are_read_where_no_draft_is_named(source, expected):
    assert upgrade(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        {"prefixItems": [INT], "exclusiveMinimum": 0, "definitions": {"N": INT}},
        {"properties": {"dependencies": INT}, "default": {"items": [1]}},
        {"$schema": "https://json-schema.org/draft/2020-12/schema", "dependencies": {"a": ["b"]}},
    ],
)
def test_a_2020_12_schema_is_unchanged(source):
    assert upgrade(source) is source
