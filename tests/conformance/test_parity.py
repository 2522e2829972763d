"""One nested model in four libraries, under seeded mutations of its input."""

import json
import random
from copy import deepcopy

from standard_tool import Toolset, as_schema, standard_tool
from standard_tool.conformance._findings import render
from standard_tool.conformance._models import SAMPLES
from tests.reference import attrs_models, marshmallow_models, msgspec_models, pydantic_models

MODULES = (pydantic_models, msgspec_models, attrs_models, marshmallow_models)
MUTATIONS = 3000
VALUES = [
    *(None, True, False, 0, 1, -1, 100, 101, 5.0, 5.5, -0.0, 1e-9, 999.5, 1000, 1e22, 2**63),
    *(10**400, float("nan"), float("inf"), "", " ", "5", "5.0", "1e3", "true", "False", "null"),
    *("ab", "é" * 10, "é" * 11, "\ud800", "ABC-1", "ABC-1\n", "abc-1", "small", " Large", "mb"),
    *("2024-02-29", "2026-02-29", "09:30", "23:59:59.1234567Z", "2026-03-01 09:30", "-0.10"),
    *("2026-03-01t09:30:00z", "2026-03-01T09:30:00-00:00", "123E4567-E89B-42D3-A456-426614174000"),
    *([], [1], [1, 2.0], [1, 2, 3], "[1, 2]", {}, {"7": "a"}, {"07": "a"}, {"a": 1}, '{"a": 1}'),
    [{"key": "7", "value": 1}],
]
KEYS = ["gift", "limit", "coupon", "user_id", "qyt", "", "-3", "+3"]


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def mutate(data, rng):
    holder, key = rng.choice(list(places(data)))
    kin = [value for value in VALUES if type(value) is type(holder[key])]
    value = deepcopy(rng.choice(kin if rng.random() < 0.6 else VALUES))
    match rng.choice(["replace"] * 5 + ["add", "remove"]):
        case "replace":
            holder[key] = value
        case "remove":
            del holder[key]
        case _ if isinstance(holder, list):
            holder.append(deepcopy(holder[key]))
        case _:
            holder[rng.choice(KEYS)] = value


def mutations():
    rng, texts = random.Random(0), set()
    while len(texts) < MUTATIONS:
        data = json.loads(json.dumps(SAMPLES["Order"]))
        for _ in range(rng.choice([1, 1, 2, 2, 3, 6])):
            mutate(data, rng)
        texts.add(json.dumps(data))
    return sorted(texts)


def echo(native):
    made = standard_tool(
        name="echo", description="", input_schema=native, output_schema=native, execute=lambda v: v
    )
    return Toolset([made])


def test_validate_gives_one_verdict_one_value_and_one_list_of_issues():
    schemas = [as_schema(module.Order) for module in MODULES]
    accepted = 0
    for text in mutations():
        results = [schema.validate(json.loads(text)) for schema in schemas]
        first, *others = [(render(result.value), result.issues) for result in results]
        assert others == [first] * 3, text
        accepted += first[1] is None
    assert MUTATIONS / 20 < accepted < MUTATIONS / 2


def test_a_call_gives_one_text_and_one_list_of_repairs():
    toolsets = [echo(module.Order) for module in MODULES]
    repaired = 0
    for text in mutations():
        first, *others = [tools.call("echo", text) for tools in toolsets]
        assert others == [first] * 3, text
        assert first.is_error == bool(first.issues), text
        repaired += bool(first.repairs)
    assert repaired > 10
