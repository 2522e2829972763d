"""A loosened root takes all that the original does, by an independent validator."""

import itertools

import pytest
from jsonschema import Draft202012Validator

from standard_tool import SchemaError
from standard_tool._jsonschema import as_one_object
from tests.providers.wire import closed

TEXT, COUNT = {"type": "string"}, {"type": "integer"}
CAT = closed({"kind": {"const": "cat"}, "a": TEXT})
DOG = closed({"kind": {"const": "dog"}, "a": COUNT, "b": TEXT}, ["kind", "b"])
PETS = {"$defs": {"Cat": CAT, "Dog": DOG}}
REFS = [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}]
VALUES = {"kind": ["cat", "dog"], "a": ["x", 1], "b": ["y", {"kind": "cat", "a": "x"}]}
OBJECTS = [
    {key: value for key, value in zip(VALUES, values, strict=True) if value is not None}
    for values in itertools.product(*([None, *each] for each in VALUES.values()))
]


@pytest.mark.parametrize(
    "root",
    [
        {"anyOf": [CAT, DOG]},
        {"oneOf": REFS, **PETS},
        {"anyOf": [{"oneOf": REFS}, closed({"b": TEXT}), {"type": "null"}], **PETS},
        {"anyOf": [CAT, closed({"b": {"$ref": "#"}})]},
        {"anyOf": [CAT, closed({"b": {"$ref": "#/anyOf/0"}})]},
        {"anyOf": [CAT, {"type": "object", "additionalProperties": COUNT}]},
        closed({"a": TEXT, "b": TEXT}, [], oneOf=[{"required": ["a"]}, {"required": ["b"]}]),
        {"allOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}, "required": ["a"]}]},
        {"allOf": [{"anyOf": REFS}, {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}], **PETS},
        {"allOf": [{"properties": {"a": TEXT}}], "unevaluatedProperties": False},
    ],
)
def test_it_is_one_object_that_takes_all_that_the_original_does(root):
    loose = as_one_object(root)
    assert loose["type"] == "object"
    assert loose.keys().isdisjoint({"anyOf", "oneOf", "allOf", "$ref"})
    valid = list(filter(Draft202012Validator(root).is_valid, OBJECTS))
    assert valid
    assert list(filter(Draft202012Validator(loose).is_valid, valid)) == valid


def test_a_tagged_union():
    loose = as_one_object({"oneOf": REFS, "description": "A pet.", **PETS})
    own, note = loose.pop("description").splitlines()
    kind = {"type": "string", "enum": ["cat", "dog"]}
    assert loose == closed({"kind": kind, "a": {"anyOf": [TEXT, COUNT]}, "b": TEXT}, ["kind"])
    assert own == "A pet."
    assert '{"const": "dog"}, "a": {"type": "integer"}, "b": {}}, "required": ["kind", "b"]' in note


@pytest.mark.parametrize("root", [COUNT, {"anyOf": [TEXT, COUNT]}, {"enum": [{"a": 1}]}])
def test_a_root_that_is_no_object_is_refused(root):
    with pytest.raises(SchemaError, match="not an object"):
        as_one_object(root)
