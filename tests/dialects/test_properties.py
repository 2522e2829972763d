"""Seeded random schemas, with keywords nested in ways that no one would write by hand."""

import random

from jsonschema import Draft7Validator, Draft202012Validator
from openapi_schema_validator import OAS30Validator

from standard_tool._jsonschema._dialects import convert
from standard_tool._jsonschema._external import upgrade
from standard_tool.errors import SchemaError

TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
SCALARS = [None, True, 0, 1, 2.5, "", "a"]
VALUES = [*SCALARS, [], [1], [None], [1, "a"], ["a", 1, 1], [[1]]]
VALUES += [{}, {"a": 1}, {"a": None}, {"b": "a"}, {"a": "a", "b": 1}, {"ab": {"a": 1}}]
OF_ONE = ["not", "if", "then", "else", "items", "contains", "propertyNames"]
OF_ONE += ["additionalProperties", "unevaluatedProperties", "unevaluatedItems"]
OF_MANY = ["allOf", "anyOf", "oneOf", "prefixItems"]
BY_NAME = ["properties", "patternProperties", "dependentSchemas"]


def random_schema(rng, depth, refs):
    schema = {}
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.7:
            keyword = rng.choice(OF_ONE + OF_MANY + BY_NAME)
            parts = [
                rng.random() < 0.5 if rng.random() < 0.2 else random_schema(rng, depth - 1, refs)
                for _ in range(rng.randint(1, 2))
            ]
            by_name = dict(zip("ab", parts, strict=False))
            schema[keyword] = (
                parts[0] if keyword in OF_ONE else parts if keyword in OF_MANY else by_name
            )
            continue
        leaves = [
            {"type": rng.choice(TYPES)},
            {"type": rng.sample(TYPES, rng.randint(1, 3))},
            {"const": rng.choice(SCALARS)},
            {"enum": rng.sample(SCALARS, 2)},
            {rng.choice(["minimum", "exclusiveMinimum", "exclusiveMaximum"]): rng.randint(0, 2)},
            {rng.choice(["maxItems", "minContains", "minLength"]): rng.randint(0, 2)},
            {"required": ["a"]},
            {"dependentRequired": {"a": ["b"]}},
            *refs,
        ]
        schema |= rng.choice(leaves)
    return schema


def cases():
    rng = random.Random(0)
    for _ in range(1000):
        schema = random_schema(rng, 3, [{"$ref": "#/$defs/D"}])
        schema["$defs"] = {"D": random_schema(rng, 1, [])}
        yield schema, verdicts(Draft202012Validator(schema))


def verdicts(judge):
    return [judge.is_valid(value) for value in VALUES]


def test_draft_07_and_the_way_back_keep_every_verdict():
    converted = 0
    for schema, expected in cases():
        try:
            old = convert(schema, "draft-07")
        except SchemaError:
            continue
        converted += 1
        assert verdicts(Draft7Validator(old)) == expected, schema
        assert verdicts(Draft202012Validator(upgrade(old))) == expected, schema
    assert converted > 900


def test_openapi_is_never_stricter():
    for schema, expected in cases():
        loose = convert(schema, "openapi-3.0")
        OAS30Validator.check_schema(loose)
        accepted = verdicts(OAS30Validator(loose))
        assert all(now or not before for now, before in zip(accepted, expected, strict=True)), (
            schema
        )
