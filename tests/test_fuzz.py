"""Generated schemas, text and data through `Toolset.call`. FUZZ_ROUNDS makes the run longer."""

import asyncio
import copy
import json
import os
import random

import attrs
import jsonschema
import msgspec
import pydantic
import pytest

from standard_tool import SchemaError, Toolset, as_schema, standard_tool
from standard_tool._json import InvalidData, Limits, _Copier, copy_json, json_form, parse
from tests.trees import TREES

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1500"))
GOOD = {
    "ids": [[], [1, -2], [5.0, 2**70], "[3]", ["4"]],
    "word": ["a", "aaa", None, ""],
    "size": [0, 1.5, 1e300, "2"],
    "unit": ["cm", "in", " IN"],
    "at": [None, "2026-03-01T09:30:00Z", "2026-03-01t09:30:00.1234560+05:30", "2026-03-01 09:30"],
    "flags": [{}, {"a": True}, {"é": "false"}, [{"key": "a", "value": True}]],
}
WILD = [
    *(None, True, 0, -1, 5.5, -0.0, 1e308, 10**400, float("nan"), float("inf")),
    *("", "b", "a\n", "\ud800", "\0", "null", "[", "{}", "1e999", "2026-02-30T00:00:00", "9" * 400),
    *([], [[]], [None], {}, {"": {}}, {"key": 1, "value": 2}, [{"key": "a", "value": 1}] * 2),
]
NOT_JSON = [object(), b"a", {1: 2}, {None: 1}, (1, 2), {1}, range(2), 1j, int]
SPLINTERS = [*'{}[]",:\\-.eE0 \ufeff', "\\u", "NaN", '"ids":', "true", "\udc80"]


def tree(rng, wild, depth=0):
    data = {}
    for key in rng.sample([*GOOD, "children"], rng.randint(0, 4)):
        if rng.random() < 0.1:
            data[rng.choice([key, key, key[1:]])] = rng.choice(wild)
        elif key == "children":
            data[key] = [tree(rng, wild, depth + 1) for _ in range(rng.randint(0, 2 - depth // 2))]
        else:
            data[key] = rng.choice(GOOD[key])
    return data


def arguments(rng):
    if rng.random() < 0.4:
        return tree(rng, WILD + NOT_JSON)
    text = json.dumps(tree(rng, WILD), ensure_ascii=rng.random() < 0.5)
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(SPLINTERS) + text[at + rng.choice([0, 1, 5]) :]
    return text if rng.random() < 0.7 else text.encode(errors="surrogatepass")


def as_data(value):
    """What the handler saw, written out with no help from the package under test."""
    if isinstance(value, pydantic.BaseModel):
        value = dict(value)
    elif isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    elif attrs.has(type(value)):
        value = attrs.asdict(value, recurse=False)
    if isinstance(value, dict):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_data(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else value


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


def test_a_call_always_gives_a_result_and_the_handler_sees_only_valid_values(run):
    seen = []

    def echo(value):
        seen.append(as_data(value))
        return value

    tools = Toolset(
        standard_tool(
            name=name, description="", input_schema=t, output_schema=t, execute=echo, threaded=False
        )
        for name, t in TREES.items()
    )
    judge = jsonschema.Draft202012Validator(as_schema(TREES["msgspec"]).to_json_schema())
    rng, ran = random.Random(0), 0
    for _ in range(ROUNDS):
        sent = arguments(rng)
        results = [tools.call(name, sent) for name in TREES]
        assert len({tuple(i.path for i in result.issues) for result in results}) == 1, sent
        for result in results:
            assert result.is_error == bool(result.issues), (sent, result.exception)
            assert len(result.text.encode()) < 4096
        assert len(seen) == (0 if results[0].is_error else len(TREES)), sent
        by_pipeline = seen.copy()
        assert [run(tools.acall(name, sent)) for name in TREES] == results, sent
        assert repr(seen) == repr(by_pipeline * 2), sent
        ran += bool(seen)
        while seen:
            judge.validate(json.loads(json.dumps(seen.pop(), allow_nan=False)))
    assert ROUNDS / 4 < ran < ROUNDS * 3 / 4


NAMES = ["a", "b", "arguments"]
SCALARS = [None, True, 0, 1, 5.0, -2.5, 2**64, "", "a", "ab1", "5", "null"]
LEAVES = [
    {}, {"type": "integer"}, {"type": "number", "minimum": 0}, {"type": ["string", "null"]},
    {"type": "boolean"}, {"enum": [1, "a", None]}, {"const": 5}, {"pattern": "^[a-z]{1,999}$"},
    {"pattern": "(?=.*[0-9])(?=.*a)"}, {"maxLength": 1}, {"multipleOf": 2}, {"uniqueItems": True},
    {"required": ["a"]}, {"maxItems": 1}, {"dependentRequired": {"a": ["b"]}},
    {"x-parsed": True}, {"x-strip": 1, "type": "object"}, {"x-attribute": []}, {"x-unordered": 1},
    {"x-numeral-bounds": 1, "minimum": 9}, {"x-shared-pattern": 3}, {"x-unique-items": True},
]  # fmt: skip
MALFORMED = [
    {"type": "text"}, {"allOf": 1, "uniqueItems": True}, {"pattern": "("}, {"$ref": "#/none"},
    {"$ref": 1}, {"properties": []}, {"patternProperties": {"[": {}}}, {"$id": 1, "$ref": "#"},
    {"format": [], "minimum": 1}, {"required": True}, {"$defs": 1}, {"anyOf": [1]}, {"enum": 1},
]  # fmt: skip
ONE = ["items", "additionalProperties", "contains", "propertyNames", "unevaluatedProperties"]


def subschema(rng, depth, is_inside=False):
    """References stand only inside arrays and objects, where they cannot loop on one value."""
    if not depth or rng.random() < 0.2:
        references = [{"$ref": "#"}, {"$ref": "#/$defs/shared"}] * 3 * is_inside
        return copy.deepcopy(
            rng.choice([*LEAVES, *references, *rng.sample(MALFORMED, rng.random() < 0.2)])
        )

    def inner():
        return rng.random() < 0.5 if rng.random() < 0.1 else subschema(rng, depth - 1, True)

    def beside():
        return subschema(rng, depth - 1, is_inside)

    makers = [
        lambda: {"properties": {name: inner() for name in rng.sample(NAMES, 2)}},
        lambda: {"type": "object", "properties": {"a": inner()}, "additionalProperties": False},
        lambda: {"patternProperties": {rng.choice(["^a", "(?=.*b)"]): inner()}},
        lambda: {"prefixItems": [inner()]},
        lambda: {rng.choice(ONE): inner()},
        lambda: {rng.choice(["anyOf", "anyOf", "oneOf", "allOf"]): [beside(), beside()]},
        lambda: {"if": beside(), rng.choice(["then", "else"]): beside()},
        lambda: {"not": beside()},
        lambda: {"dependentSchemas": {"a": beside()}},
    ]
    return rng.choice(makers)() | (rng.choice(makers)() if rng.random() < 0.4 else {})


def value(rng, depth=3):
    roll = rng.random() if depth else 0
    if roll < 0.4:
        return rng.choice(SCALARS)
    if roll < 0.6:
        return [value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return {name: value(rng, depth - 1) for name in rng.sample(NAMES, rng.randint(0, 2))}


def test_any_schema_is_refused_or_gives_the_verdicts_of_another_validator():
    rng, refused, verdicts = random.Random(1), 0, []
    for _ in range(ROUNDS // 5):
        schema = {"$defs": {"shared": subschema(rng, 2)}} | subschema(rng, 3)
        try:
            made = standard_tool(name="t", description="", input_schema=schema, execute=lambda v: v)
        except SchemaError:
            assert any(json.dumps(bad)[1:-1] in json.dumps(schema) for bad in MALFORMED), schema
            refused += 1
            continue
        if any(json.dumps(bad)[1:-1] in json.dumps(schema) for bad in MALFORMED):
            continue  # It is in a definition that nothing uses.
        fits = jsonschema.Draft202012Validator(schema).is_valid
        for data in [value(rng) for _ in range(10)]:
            sent = json.dumps(data) if rng.random() < 0.5 or not isinstance(data, dict) else data
            result = Toolset([made]).call("t", sent)
            assert result.kind in ("ok", "invalid_input"), (schema, data, result.exception)
            verdicts.append(result.kind == "ok" and not result.repairs)
            assert verdicts[-1] == fits(data), (schema, data)
            assert result.issues if result.is_error else fits(result.data), (schema, data)
            assert not verdicts[-1] or result.data == data
    assert 0 < refused < ROUNDS / 20
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.9


def outcome(function, *arguments):
    """What a step gives, spelt so that 5.0 is not 5, or the issues that it raises."""
    try:
        return repr(function(*arguments))
    except InvalidData as error:
        return error.issues


@pytest.mark.parametrize("limits", [Limits(), Limits(max_bytes=120, max_depth=3)])
def test_each_fast_path_agrees_with_the_walk_that_it_spares(limits):
    check = as_schema(TREES["msgspec"])._port.input_check
    rng, quick = random.Random(2), 0

    def copied_in_python(sent):
        copier = _Copier(limits, json_form)
        data = copier.copy(sent, ())
        assert copier.size <= limits.max_bytes and not copier.issues
        return data

    for _ in range(ROUNDS):
        sent = arguments(rng)
        try:
            data = (
                copy_json(sent, limits, json_form)
                if isinstance(sent, dict)
                else parse(sent, limits)
            )
        except InvalidData:
            continue
        walked = check.issues(data) or outcome(check.normalize, data)
        assert outcome(check.input_data, data) == walked, sent
        if isinstance(sent, dict):
            assert repr(data) == repr(copied_in_python(sent))
        if text := check.output_text(json.dumps(data).encode()):
            quick += 1
            assert repr(json.loads(text)) == outcome(
                lambda d: check.normalize(d, output=True), data
            )
            assert check.accepts(json.loads(text))
    assert quick > ROUNDS / 50
