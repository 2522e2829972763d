"""What fits a strict schema and its descriptions is accepted on return, with nothing lost."""

import json

import pytest
from hypothesis import given, reject, settings, strategies as st
from jsonschema import Draft202012Validator

from standard_tool import SchemaError, Toolset
from tests.providers import dialects, obedient
from tests.providers.wire import ANTHROPIC, CHAT, GEMINI, closed, echo

TEXT = {"type": "string"}
DEFINITIONS = {
    "Point": closed({"x": {"type": "integer", "minimum": 0}, "label": TEXT}, ["x"]),
    "Tree": closed(
        {
            "tags": {"type": "object", "additionalProperties": TEXT},
            "left": {"$ref": "#/$defs/Tree"},
        },
        [],
    ),
}
LEAVES = [
    TEXT,
    {"type": "boolean"},
    {"type": "string", "minLength": 2, "maxLength": 4},
    {"type": "string", "pattern": "^[a-c]{2}$"},
    {"type": "string", "pattern": "(?i)^x[0-9]$"},
    {"type": "string", "format": "date-time"},
    {"type": "integer", "exclusiveMinimum": 3, "maximum": 30, "multipleOf": 2, "default": 4},
    {"type": "integer", "minimum": 0, "maximum": 3, "not": {"const": 2}},
    {"type": ["string", "number", "null"], "maxLength": 1, "minimum": 5},
    {"enum": ["a", "b", 1, True, None]},
    {"const": "only"},
    {"allOf": [{"type": "integer", "minimum": 1, "maximum": 9}, {"minimum": 4}]},
    {"oneOf": [{"type": "integer", "minimum": 7}, {"type": "boolean"}]},
    {"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True, "minItems": 2},
    closed({"a": TEXT, "b": TEXT}, [], oneOf=[{"required": ["a"]}, {"required": ["b"]}]),
    closed({"a": TEXT, "b": TEXT}, [], dependentRequired={"a": ["b"]}, minProperties=1),
    closed({"a": TEXT, "b": TEXT}, [], dependentSchemas={"a": {"required": ["b"]}}),
    {"$ref": "#/$defs/Point", "description": "A point."},
    {"$ref": "#/$defs/Point", "required": ["label"]},
    {"$ref": "#/$defs/Tree"},
]


@st.composite
def objects(draw, values):
    names = st.sampled_from(["a", "b", "type", "title", "items"])
    properties = draw(st.dictionaries(names, values, min_size=1, max_size=3))
    required = [name for name in properties if draw(st.booleans())]
    return closed(properties, required, additionalProperties=draw(st.booleans()))


def tagged(branches):
    return [closed({"kind": {"const": f"k{i}"}, "a": a}, ["kind"]) for i, a in enumerate(branches)]


def containers(values):
    several = st.lists(values, min_size=2, max_size=3)
    keys = [{}, {"propertyNames": {"enum": ["x", "y"]}}, {"minProperties": 1, "maxProperties": 2}]
    return st.one_of(
        objects(values),
        values.map(lambda v: {"type": "array", "items": v, "maxItems": 2}),
        values.map(lambda v: {"anyOf": [v, {"type": "null"}]}),
        st.builds(
            lambda v, more: {"type": "object", "additionalProperties": v, **more},
            values,
            st.sampled_from(keys),
        ),
        values.map(
            lambda v: {
                "type": "object",
                "patternProperties": {"^x[0-9]$": v},
                "additionalProperties": False,
            }
        ),
        several.map(
            lambda vs: {"type": "array", "prefixItems": vs, "minItems": len(vs), "items": False}
        ),
        several.map(lambda vs: {"anyOf": vs}),
        several.map(lambda vs: {"oneOf": tagged(vs)}),
        st.builds(
            lambda a, b: {"allOf": [{"properties": {"a": a}}, {"properties": {"b": b}}]},
            values,
            values,
        ),
    )


SCHEMAS = objects(st.recursive(st.sampled_from(LEAVES), containers, max_leaves=4)).map(
    lambda schema: {**schema, "$defs": DEFINITIONS}
)


def sent(provider, subject, **options):
    try:
        return provider.schema_of(subject, **options)
    except SchemaError as error:
        # Every value here has a type, so only a provider's own limits may stand in the way.
        assert any(words in str(error) for words in ("recursive", "allows")), error
        assert "no value" not in str(error)
        reject()


@pytest.mark.parametrize(
    ("provider", "faults"),
    [(CHAT, dialects.openai_faults), (ANTHROPIC, dialects.anthropic_faults)],
    ids=["openai", "anthropic"],
)
@settings(obedient.SETTINGS, max_examples=80)
@given(schema=SCHEMAS, repair=st.booleans(), data=st.data())
def test_generated_schemas(provider, faults, schema, repair, data):
    tools = Toolset([echo(schema)], repair=repair)
    strict = sent(provider, tools["echo"], strict=True)
    assert faults(strict) == []
    arguments = data.draw(obedient.arguments(strict))
    Draft202012Validator(strict).validate(arguments)

    text = provider.call(tools, "echo", arguments)
    assert text.startswith("{"), text
    received = json.loads(text)
    Draft202012Validator(schema).validate(received)
    assert obedient.meaning(received) == obedient.meaning(arguments)


@settings(obedient.SETTINGS, max_examples=50)
@given(schema=SCHEMAS)
def test_generated_schemas_fit_geminis_openapi_subset(schema):
    assert dialects.gemini_faults(sent(GEMINI, echo(schema), openapi_subset=True)) == []
