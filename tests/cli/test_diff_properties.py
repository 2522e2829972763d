"""The verdicts of `diff` on generated schemas, against the `jsonschema` package."""

import json
import random
import re
from copy import deepcopy
from itertools import combinations

import pytest
from jsonschema import Draft202012Validator

from standard_tool._jsonschema import nodes_in
from standard_tool.cli._changes import schema_changes
from standard_tool.conformance import CASES
from tests.conformance.support import BRIDGES, suite_of

SCALARS = [None, True, False, -1, 0, 1, 2, 3, 6, 0.5, 2.5, "", "a", "b", "ab", "abc", "1", "A1"]
KEYWORDS = {
    "minimum": [0, 1, 2.5],
    "exclusiveMaximum": [1, 3, 6],
    "multipleOf": [2, 3],
    "minLength": [1, 2],
    "maxLength": [1, 2],
    "pattern": ["^a", "^[a-z]+$", "b$", "[0-9]"],
    "format": ["date", "ipv4"],
    "minItems": [1, 2],
    "maxItems": [0, 1],
    "uniqueItems": [True],
    "required": [["a"], ["b"], ["a", "b"]],
    "additionalProperties": [False, {"type": "integer"}],
    "unevaluatedProperties": [False],
    "patternProperties": [{"^a": {"type": "string"}}],
    "propertyNames": [{"enum": ["a", "c"]}],
    "dependentRequired": [{"a": ["b"]}],
    "not": [{"type": "null"}, {"const": 1}],
    "enum": [["a", "b"], [1, "a", None], [True, 2]],
    "type": ["string", "integer", "number", "array", "object", ["string", "null"]],
    "default": [1],
}


def schema(rng, depth=0):
    kind = rng.choice(["leaf", "object", "object", "array", "union"] if depth < 2 else ["leaf"])
    if kind == "object":
        keys = rng.sample("abc", rng.randint(1, 3))
        node = {"type": "object", "properties": {key: schema(rng, depth + 1) for key in keys}}
        node["properties"] |= {"c": {"$ref": "#"}} if rng.random() < 0.15 else {}
    elif kind == "array":
        node = {"type": "array", "items": schema(rng, depth + 1)}
        node |= {"prefixItems": [schema(rng, 2)]} if rng.random() < 0.3 else {}
    elif kind == "union":
        node = {rng.choice(["anyOf", "oneOf", "allOf"]): [schema(rng, depth + 1) for _ in "ab"]}
    else:
        node = {"type": rng.choice(KEYWORDS["type"])}
    for keyword in rng.sample(list(KEYWORDS), rng.randint(0, 2)):
        node.setdefault(keyword, deepcopy(rng.choice(KEYWORDS[keyword])))
    return node


def mutated(rng, original):
    changed = deepcopy(original)
    node = rng.choice(nodes_in(changed))
    keyword = rng.choice(list(node) if node and rng.random() < 0.7 else list(KEYWORDS))
    if keyword in KEYWORDS and (keyword not in node or rng.random() < 0.6):
        node[keyword] = deepcopy(rng.choice(KEYWORDS[keyword]))
    elif keyword == "properties":
        node[keyword][rng.choice("abc")] = schema(rng, 2)
    else:
        del node[keyword]
    return changed


def sample(rng, node, depth=0):
    """A value of roughly the right shape."""
    node = node if isinstance(node, dict) else {}
    for word in sorted({"anyOf", "oneOf", "allOf"} & node.keys()):
        node = node | rng.choice(node[word])
    kind = node.get("type") or rng.choice(["scalar"] * 3 + ["object", "array"])
    if kind == "object" and depth < 4:
        keys = rng.sample("abc", rng.randint(0, 3))
        return {key: sample(rng, node.get("properties", {}).get(key), depth + 1) for key in keys}
    if kind == "array" and depth < 4:
        return [sample(rng, node.get("items"), depth + 1) for _ in range(rng.randint(0, 2))]
    return rng.choice([*SCALARS, "2030-01-31", "192.0.2.1"])


def validator(document):
    return Draft202012Validator(document, format_checker=Draft202012Validator.FORMAT_CHECKER)


@pytest.mark.parametrize("seed", range(3))
def test_no_sample_contradicts_a_verdict(seed):
    rng, safe, proved, tried = random.Random(seed), 0, 0, 0
    for _ in range(100):
        source = schema(rng)
        target = mutated(rng, source)
        side = rng.choice(["input", "output"])
        changes = schema_changes(side, *((source, target) if side == "input" else (target, source)))
        sends, takes = validator(source).is_valid, validator(target).is_valid
        story = json.dumps([side, source, target])
        for example in (value for change in changes for value in change.example):
            assert sends(example) and not takes(example), (story, example)
            proved += 1
        if not any(change.breaking for change in changes):
            safe += 1
            for value in (sample(rng, rng.choice([source, target])) for _ in range(60)):
                tried += (is_sent := sends(value))
                assert takes(value) or not is_sent, (story, value)
                assert changes or is_sent or not takes(value), (story, value)
    assert safe > 30 and proved > 10 and tried > 500


@pytest.mark.parametrize("model", ["Item", "Event", "Order", "Tree", "Trip", "Extras"])
@pytest.mark.parametrize("side", ["input", "output"])
def test_the_reference_models_differ_only_where_a_bridge_says_so(model, side):
    def described(suite):
        return suite._subjects[model].schema.to_json_schema(mode=side)

    for suites in combinations(map(suite_of, BRIDGES), 2):
        excused = [c for c in CASES if any(c in s._reasons or c in s._lacking for s in suites)]
        places = {case.split("/")[1] for case in excused if re.search("canonical|^formats/", case)}
        places |= {"Extras.wait"} if "output/Extras.wait/a built value" in excused else set()
        for change in schema_changes(side, *map(described, suites)):
            path = ".".join([model, *change.path[1:]]).replace("Order.event.", "Event.")
            assert path in places, (change, suites[1].models[model])
