"""What the tests on real packages share: seeded sample data, and a survey of many classes."""

import json
import math
import random
import re
from dataclasses import dataclass, field

import jsonschema_rs
from jsonschema import Draft7Validator, Draft202012Validator
from openapi_schema_validator import OAS30Validator

from standard_tool import SchemaError, StandardToolValidationError

JUDGES = {
    "draft-2020-12": Draft202012Validator,
    "draft-07": Draft7Validator,
    "openapi-3.0": OAS30Validator,
}
FORMATS = {
    "date": ["2026-03-01"],
    "date-time": ["2026-03-01T09:30:00Z", "2026-03-01T09:30:00"],
    "decimal": ["12.5", "1"],
    "duration": ["PT30S"],
    "email": ["ada@example.com"],
    "ipv4": ["192.0.2.1"],
    "ipv6": ["2001:db8::1"],
    "time": ["09:30:00", "09:30:00Z"],
    "uri": ["https://example.com/a", "file:///srv/a"],
    "url": ["https://example.com/a"],
    "uuid": ["3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b"],
}
WORDS = ["alpha", "Zoë", "two words", "x", "main.py", "ABC", "42", "YWJj"]
MAX_DEPTH = 4  # Below it a sample holds only what is required, so that recursion ends.


class NoSample(Exception):
    """The generator knows no value for this schema."""


def sample(schema, rng, fill=0.6, usual=False):
    """Make data for a 2020-12 `schema`. Each optional key is there with the probability `fill`.

    `usual` data is as programs send it: a constant tag is always there, and an optional null never.
    """

    def make(node, depth):
        if depth > 8 * MAX_DEPTH or node is False:
            raise NoSample("no finite value")
        node = _flatten(schema, node)
        if "const" in node or "enum" in node:
            return rng.choice(node.get("enum", [node.get("const")]))
        if branches := node.pop("anyOf", None) or node.pop("oneOf", None):
            branches = rng.sample(branches, len(branches))
            if depth > MAX_DEPTH:
                branches.sort(key=lambda b: "$ref" in b or b.get("type") in ("array", "object"))
            for branch in branches:
                try:
                    return make({"allOf": [node, branch]}, depth)
                except NoSample:
                    pass
            raise NoSample("no member of a union has a value")
        kind = node.get("type", "object" if "properties" in node else "string")
        kind = rng.choice(kind) if isinstance(kind, list) else kind
        if kind == "object":
            return make_object(node, depth)
        if kind == "array":
            return make_array(node, depth)
        return _scalar(kind, node, rng)

    def wanted(depth):
        return depth < MAX_DEPTH and rng.random() < fill

    def make_object(node, depth):
        data = {}
        for key, member in node.get("properties", {}).items():
            required = key in node.get("required", ())
            try:
                if required or (usual and "const" in _flatten(schema, member)) or wanted(depth):
                    data[key] = make(member, depth + 1)
                    if usual and not required and data[key] is None:
                        del data[key]
            except NoSample:
                if required:
                    raise
        values = node.get("additionalProperties", True)
        is_map = "properties" not in node and values is not False
        if is_map and (node.get("minProperties") or wanted(depth)):
            data[make(node.get("propertyNames", {}), depth + 1)] = make(values, depth + 1)
        return data

    def make_array(node, depth):
        prefix = node.get("prefixItems", [])
        length = max(len(prefix), node.get("minItems", 0), wanted(depth) + wanted(depth))
        members = prefix + [node.get("items", {})] * length
        items = [make(m, depth + 1) for m in members[: min(length, node.get("maxItems", length))]]
        if node.get("uniqueItems"):
            return [item for _, item in sorted({json.dumps(i): i for i in items}.items())]
        return items

    return make(schema, 0)


def _flatten(root, node):
    """Merge a schema with what its `$ref` and `allOf` bring in."""
    node = {} if node is True else dict(node)
    parts = list(node.pop("allOf", ()))
    if ref := node.pop("$ref", None):
        parts.append(root if ref == "#" else root["$defs"][ref.rpartition("/")[2]])
    for part in (_flatten(root, part) for part in parts):
        required = [*part.get("required", ()), *node.get("required", ())]
        node = {**part, **node, "required": required}
    return node


def _scalar(kind, node, rng):
    if kind in ("null", "boolean"):
        return None if kind == "null" else rng.random() < 0.5
    if kind == "string":
        shortest = node.get("minLength", 0)
        words = [word.ljust(shortest, "a") for word in rng.sample(WORDS, len(WORDS))]
        for text in FORMATS.get(node.get("format"), words):
            fits = len(text) <= node.get("maxLength", math.inf)
            if fits and re.search(node.get("pattern", ""), text):
                return text
        raise NoSample(f"no string for {node}")
    edges = [node[key] for key in ("minimum", "maximum", "multipleOf") if key in node]
    edges += [node[key] + step for key in node if key.startswith("exclusiveM") for step in (-1, 1)]
    numbers = [n for n in (1, 2, 7, 40, 0.5, 2.25, *edges) if kind == "number" or n == int(n)]
    if numbers := list(filter(Draft202012Validator({**node, "type": kind}).is_valid, numbers)):
        return rng.choice(numbers)
    raise NoSample(f"no number for {node}")


@dataclass
class Survey:
    passed: list[str] = field(default_factory=list)
    recursive: list[str] = field(default_factory=list)  # These pass, but have no OpenAPI 3.0 form.
    refused: dict[str, str] = field(default_factory=dict)  # A SchemaError at definition.
    failed: dict[str, str] = field(default_factory=dict)
    samples: int = 0

    @property
    def share(self):
        return len(self.passed) / (len(self.passed) + len(self.refused) + len(self.failed))

    def __str__(self):
        counts = (
            f"{len(self.passed)} classes pass ({self.share:.1%}) on {self.samples} samples, "
            f"{len(self.recursive)} of them recursive; {len(self.refused)} are refused at "
            f"definition; {len(self.failed)} fail"
        )
        reasons = (f"  {name}: {why}" for name, why in (self.refused | self.failed).items())
        return "\n".join([counts, *reasons])


def survey(classes, make_schema, *, samples=6, usual=False, adjust=None, same=None):
    """Put each class through `make_schema(cls)`, all three targets, `validate` and `dump`.

    `adjust(cls, data)` may return data that the package's own validators take, where the schema
    cannot say what those want. `same(cls, sent, dumped)` replaces the comparison of a dump with
    its input. A test should print the result, and assert `not failed` and `share >= 0.98`.
    """
    result = Survey()
    for cls in classes:
        name = cls.__name__
        try:
            schema = make_schema(cls)
            schema.to_json_schema(mode="output")
        except SchemaError as error:
            result.refused[name] = str(error)
            continue
        try:
            inputs, outputs = judges_of(schema, "input"), judges_of(schema, "output")
            advertised, rng = schema.to_json_schema(), random.Random(name)
            for fill in (0, 1, *[0.6] * (samples - 2)):
                data = sample(advertised, rng, fill, usual)
                data = adjust(cls, data) if adjust else data
                dumped = _round_trip(schema, data, inputs, outputs)
                is_same = same(cls, data, dumped) if same else comes_back(data, dumped)
                assert is_same, f"{data} came back as {dumped}"
                result.samples += 1
        except (AssertionError, NoSample, StandardToolValidationError) as error:
            result.failed[name] = str(error)
            continue
        result.passed.append(name)
        if "openapi-3.0" not in inputs:
            result.recursive.append(name)
    return result


def judges_of(schema, mode):
    judges = {}
    for target, judge in JUDGES.items():
        try:
            document = schema.to_json_schema(target=target, mode=mode)
        except SchemaError as error:
            assert target == "openapi-3.0" and "cycle" in str(error), f"{target}: {error}"
            continue
        document = json.loads(json.dumps(document, allow_nan=False))
        if judge is OAS30Validator:
            judge.check_schema(document)
        else:  # The `jsonschema` package takes seconds over the metaschema of a large model.
            assert jsonschema_rs.meta.is_valid(document), f"the {target} schema is malformed"
        judges[target] = judge(document)
    return judges


def _round_trip(schema, data, inputs, outputs):
    result = schema.validate(data)
    assert result.issues is None, f"{data} is refused: {result.issues}"
    dumped = schema.dump(result.value)
    for value, judges in ((data, inputs), (dumped, outputs)):
        for target, judge in judges.items():
            assert judge.is_valid(value), f"the {target} schema refuses {value}"
    return dumped


def comes_back(sent, dumped):
    """Tell whether `dumped` holds all of `sent`. It may add defaults and omit empty values."""
    if isinstance(sent, dict) and isinstance(dumped, dict):
        return all(
            comes_back(item, dumped[key]) if key in dumped else item in (None, [], {})
            for key, item in sent.items()
        )
    if isinstance(sent, list) and isinstance(dumped, list):
        return len(sent) == len(dumped) and all(map(comes_back, sent, dumped))
    return sent == dumped
