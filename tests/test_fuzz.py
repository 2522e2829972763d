"""Generated text and data through `Toolset.call`. FUZZ_ROUNDS makes the run longer."""

import json
import os
import random

import attrs
import jsonschema
import msgspec
import pydantic

from standard_tool import Toolset, as_schema, standard_tool
from tests.trees import TREES

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1500"))
GOOD = {
    "ids": [[], [1, -2], [5.0, 2**70], "[3]", ["4"]],
    "word": ["a", "aaa", None, ""],
    "size": [0, 1.5, 1e300, "2"],
    "unit": ["cm", "in", " IN"],
    "at": [None, "2026-03-01T09:30:00Z", "2026-03-01t09:30:00.1234567+05:30", "2026-03-01 09:30"],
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


def test_a_call_always_gives_a_result_and_the_handler_sees_only_valid_values():
    seen = []

    def echo(value):
        seen.append(as_data(value))
        return value

    tools = Toolset(
        standard_tool(name=name, description="", input_schema=t, output_schema=t, execute=echo)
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
        ran += bool(seen)
        while seen:
            judge.validate(json.loads(json.dumps(seen.pop(), allow_nan=False)))
    assert ROUNDS / 4 < ran < ROUNDS * 3 / 4
