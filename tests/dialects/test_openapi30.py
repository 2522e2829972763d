import copy

import pytest
from openapi_schema_validator import OAS30Validator
from openapi_spec_validator import validate

from standard_tool._jsonschema._dialects import convert
from standard_tool.errors import SchemaError

INT, TEXT, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
NULLABLE = {"nullable": True}
ONLY_NULL = {"type": "string", "nullable": True, "enum": [None]}
LOSSY = {"propertyNames": {"maxLength": 1}}


def openapi(schema):
    before = copy.deepcopy(schema)
    result = convert(schema, "openapi-3.0")
    assert schema == before
    OAS30Validator.check_schema(result)
    info = {"title": "Test", "version": "1"}
    validate(
        {"openapi": "3.0.3", "info": info, "paths": {}, "components": {"schemas": {"S": result}}}
    )
    return result


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (NULL, ONLY_NULL),
        ({"type": ["integer", "null"]}, INT | NULLABLE),
        ({"anyOf": [INT, NULL], "default": None}, INT | NULLABLE | {"default": None}),
        ({"anyOf": [INT, TEXT, NULL]}, {"anyOf": [INT | NULLABLE, TEXT | NULLABLE]}),
        ({"anyOf": [TEXT | {"const": "a"}, NULL]}, TEXT | NULLABLE | {"enum": ["a", None]}),
        ({"anyOf": [{"enum": [1, "a"]}, NULL]}, {"anyOf": [{"enum": [1, "a"]}, ONLY_NULL]}),
        ({"type": ["array", "string"]}, {"anyOf": [{"type": "array", "items": {}}, TEXT]}),
        (INT | {"default": None}, INT),
        ({"exclusiveMinimum": 0}, {"minimum": 0, "exclusiveMinimum": True}),
        ({"exclusiveMaximum": 9, "maximum": 5}, {"maximum": 5}),
        ({"examples": [1, 2], "$comment": "c", "x-unit": "m"}, {"example": 1, "x-unit": "m"}),
        (TEXT | {"contentEncoding": "base64"}, TEXT | {"format": "byte"}),
        ({"properties": {"a": True, "b": False}}, {"properties": {"a": {}, "b": {"not": {}}}}),
        ({"required": [], "maxLength": 2.0}, {"maxLength": 2}),
        ({"prefixItems": [INT, INT], "items": False}, {"items": INT, "maxItems": 2}),
        (
            {"prefixItems": [INT, TEXT], "maxItems": 2},
            {"items": {"anyOf": [INT, TEXT]}, "maxItems": 2},
        ),
        ({"prefixItems": [INT]}, {"items": {}}),
        (
            {"patternProperties": {"^a": INT}, "additionalProperties": False},
            {"additionalProperties": INT},
        ),
        (
            {"items": {"$ref": "#/$defs/N", "description": "d"}, "$defs": {"N": INT}},
            {"items": INT | {"description": "d"}},
        ),
        ({"not": INT}, {"not": INT}),
        ({"not": LOSSY}, {}),
        ({"oneOf": [INT, TEXT]}, {"oneOf": [INT, TEXT]}),
        ({"oneOf": [INT, LOSSY]}, {"anyOf": [INT, {}]}),
    ],
)
def test_keywords_are_respelt_or_loosened(source, expected):
    assert openapi(source) == expected


def test_names_that_look_like_keywords_are_left_alone():
    source = {"properties": {"type": TEXT, "title": TEXT, "const": TEXT, "$ref": TEXT}}
    assert convert(source, "openapi-3.0") == source


def test_a_cycle_is_named():
    source = {
        "$ref": "#/$defs/Node",
        "$defs": {"Node": {"items": {"$ref": "#/$defs/Edge"}}, "Edge": {"$ref": "#/$defs/Node"}},
    }
    with pytest.raises(SchemaError, match="cycle Node -> Edge -> Node"):
        convert(source, "openapi-3.0")
