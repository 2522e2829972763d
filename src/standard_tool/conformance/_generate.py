"""Test inputs for a schema, and the smallest on which it and `validate` disagree.

`generate` makes seeded inputs, most of them valid, and `probes` changes one place in each to try
the boundaries. hypothesis-jsonschema draws only the strings and numbers: it cannot follow a
recursive reference, takes minutes over nested unions and gives up on a whole model over one field.
"""

import json
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, Literal

from standard_tool._check import Part, all_of, possible_parts, possibly_inside
from standard_tool._extras import needs_extra
from standard_tool._issues import format_path
from standard_tool._jsonschema import TYPE_KEYWORDS, Schema
from standard_tool.conformance._findings import Mismatch, render_error
from standard_tool.conformance._judge import EXAMPLES, Judge
from standard_tool.conformance._models import ABSENT

with needs_extra("conformance"):
    from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings, strategies
    from hypothesis.configuration import set_hypothesis_home_dir

_INPUTS = 100
_DRAWS = 12
_OPTIONAL_PARTS = 12
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_SCALAR_KEYWORDS = sorted(TYPE_KEYWORDS["string"] | TYPE_KEYWORDS["number"])

_Trail = tuple[str, ...]

_EVERY_TYPE: list[Any] = [
    None, True, False, 0, 1, -1, 1.0, 0.5, 2**31, 2**63, -(2**63) - 1, "", " ", "a", "0", "1",
    "1.5", "true", "é", "a" * 300, [], [0], ["a"], [None], {}, {"a": 0}, {"a": "a"},
]  # fmt: skip
_NEAR_FORMATS = {
    "date": ["2026-02-30", "20260301", "2026-03-01T00:00:00"],
    "time": ["09:30:00", "09:30", "24:00:00Z"],
    "date-time": ["2026-03-01T09:30:00", "2026-03-01t09:30:00z", "2026-03-01 09:30:00"],
    "duration": ["P", "P1W", "-PT1.5S", "1 day"],
    "uuid": ["123E4567-E89B-42D3-A456-426614174000", "123e4567e89b42d3a456426614174000"],
    "decimal": ["1e3", "-0.10", "NaN", "1_0"],
}  # fmt: skip
_LONGEST = 10_000

Kind = Literal["accepts more", "accepts less", "own rule", "raises"]

_SHRINKING_STEPS = 2000


class _NoValue(Exception):
    """Nothing was found that fits here."""


def generate(schema: Schema) -> Iterator[Any]:
    """`schema` has only local references."""
    builder, root = _Builder(), Part(schema)
    for count in range(_INPUTS):
        builder.room = count % _OPTIONAL_PARTS
        with suppress(_NoValue):
            yield builder.value([root], ())


class _Builder:
    def __init__(self) -> None:
        self.room = 0
        """How many more optional keys and items the current input may get."""
        self._random = Random(0)
        self._uses: Counter[tuple[object, ...]] = Counter()

    def value(self, pending: list[Part], trail: _Trail, parts: tuple[Part, ...] = ()) -> Any:
        """A value for all the parts that are `pending`, and for those already taken apart."""
        if not pending:
            return self._plain(all_of(list(parts)), trail)
        part, *pending = pending
        if ref := part.schema.get("$ref"):
            if trail.count(ref) > (self.room > 0):
                raise _NoValue
            trail = (*trail, ref)
        ways = [[branch] for branch in next(iter(part.unions.values()), [])] or [[]]
        if "if" in part.schema:
            outcomes = [part.at("if"), part.under("then")], [part.under("else")]
            ways = [way + outcome for way in ways for outcome in outcomes]
        for i in self._in_turn(range(len(ways)), part):
            with suppress(_NoValue):
                return self.value(pending + part.conjuncts + ways[i], trail, (*parts, part))
        raise _NoValue

    def _in_turn(self, options: Any, *place: object) -> Iterator[Any]:
        """The least used first, so that few inputs reach the whole schema."""
        shuffled = self._random.sample(list(options), len(options))
        for option in sorted(shuffled, key=lambda option: self._uses[*place, option]):
            self._uses[*place, option] += 1
            yield option

    def _plain(self, node: Part, trail: _Trail) -> Any:
        if node.members:
            return self._random.choice(node.members)
        for kind in self._in_turn([k for k in _TYPES if k in node.types], *node.whole, "type"):
            with suppress(_NoValue):
                if kind == "object":
                    return self._object(node, trail)
                return self._array(node, trail) if kind == "array" else self._scalar(node, kind)
        raise _NoValue

    def _object(self, node: Part, trail: _Trail) -> dict[str, Any]:
        data = {key: self.value([node.inside(key)], trail) for key in sorted(node.required)}
        optional = sorted(node.names - node.required)
        least = max(node.values_of("minProperties"), default=0)
        keys = self._in_turn(optional, *node.whole)
        for _ in range(min(int(least), _INPUTS) + self._random.randint(0, max(len(optional), 2))):
            if self.room <= 0 and len(data) >= least:
                break
            with suppress(_NoValue):
                key = next(keys, None) or self._key(node, trail)
                data[key] = self.value([node.inside(key)], trail)
                self.room -= 1
        return data

    def _key(self, node: Part, trail: _Trail) -> str:
        rules = {"type": "string"}
        if patterns := [
            pattern for each in node.values_of("patternProperties") for pattern in each
        ]:
            rules["pattern"] = self._random.choice(patterns)
        return str(self.value([Part(rules), node.under("propertyNames")], trail))

    def _array(self, node: Part, trail: _Trail) -> list[Any]:
        least = min(int(max(node.values_of("minItems"), default=0)), 2000)
        wanted = least + self._random.randint(0, 2) * (self.room > 0)
        wanted = int(min([wanted, *node.values_of("maxItems")]))
        self.room -= wanted > least
        holders = [part for part in node.whole if "contains" in part.schema]
        data = [self.value([part.at("contains")], trail) for part in holders]
        is_set = any(node.values_of("uniqueItems"))
        for _ in range(4 * wanted):
            if len(data) < wanted:
                with suppress(_NoValue):
                    item = self.value([node.inside(len(data))], trail)
                    data += [] if is_set and item in data else [item]
        if len(data) < least:
            raise _NoValue
        return data

    def _scalar(self, node: Part, kind: str) -> Any:
        schemas = [part.schema for part in node.whole]
        rules = [{key: each[key] for key in _SCALAR_KEYWORDS if key in each} for each in schemas]
        leaf = {"type": kind, "allOf": [rule for rule in rules if rule] or [{}]}
        # The author's own examples are the likeliest to pass the author's own validators.
        hints = [hint for each in node.values_of("examples") for hint in each]
        hints += node.values_of("default")
        for name in node.values_of("format"):
            hints += [*EXAMPLES.get(name, ()), *_NEAR_FORMATS.get(name, ())]
        if not (values := _scalars(json.dumps([leaf, hints]))):
            raise _NoValue
        return self._random.choice(values)


@lru_cache(maxsize=4096)
def _scalars(text: str) -> list[Any]:
    leaf, values = json.loads(text)
    if not any(rule.get("format") in EXAMPLES for rule in leaf["allOf"]):
        values += _draw(leaf)
    anywhere, shared = (Judge(leaf, shared_formats=shared).accepts for shared in (False, True))
    sure = list(filter(anywhere, values))
    return sure or [value for value in [*values, "a", 1] if shared(value) is not False]


def _draw(leaf: Schema) -> list[Any]:
    with _isolated(), needs_extra("conformance"):
        from hypothesis_jsonschema import from_schema  # Even its import writes a cache.

    drawn: list[Any] = []
    # It gives up in many ways on a schema that it cannot satisfy. The audit reports that.
    with _isolated(), suppress(Exception):

        @seed(0)
        @settings(
            max_examples=_DRAWS,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(strategies.deferred(lambda: from_schema(leaf)))
        def collect(value: Any) -> None:
            drawn.append(value)

        collect()
    return drawn


@contextmanager
def _isolated() -> Iterator[None]:
    """Otherwise hypothesis prints warnings, and leaves its caches in the user's folder."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def probes(schema: Schema, samples: Iterable[Any]) -> Iterator[Any]:
    """Yield each sample, and its variants at each part of `schema` that it is first to reach."""
    prober, root = _Prober(), Part(schema)
    for sample in samples:
        yield sample
        yield from prober.variants([root], sample)


class _Prober:
    def __init__(self) -> None:
        self._seen: set[tuple[object, ...]] = set()

    def variants(self, nodes: list[Part], data: Any) -> Iterator[Any]:
        parts = possible_parts(nodes)
        if self._is_new(parts):
            yield from _EVERY_TYPE
            for part in parts:
                yield from _edges(part.schema)
        if self._is_new(parts, type(data), bool(data)):
            for part in parts:
                yield from _resized(part.schema, data)
            yield from _neighbours(data)
        if isinstance(data, list):
            for i, item in enumerate(data):
                for variant in self.variants(possibly_inside(parts, i), item):
                    yield [*data[:i], variant, *data[i + 1 :]]
        elif isinstance(data, dict):
            yield from self._keys(parts, data)

    def _keys(self, parts: list[Part], data: dict[str, Any]) -> Iterator[Any]:
        # In a union, probe only the branches that this object can belong to.
        parts = [part for part in parts if _may_hold(part.schema, data)]
        declared = [key for part in parts for key in part.own_properties]
        for key in dict.fromkeys([*data, *declared]):
            nodes = possibly_inside(parts, key)
            if key in data and self._is_new(nodes, "absent"):
                yield {other: value for other, value in data.items() if other != key}
            for variant in self.variants(nodes, data.get(key)):
                yield {**data, key: variant}

    def _is_new(self, parts: list[Part], *aspect: object) -> bool:
        mark = (*(part for part in parts if part.schema), *aspect)
        is_new = mark not in self._seen
        self._seen.add(mark)
        return is_new


def _may_hold(part: Schema, data: dict[str, Any]) -> bool:
    return all(key in data for key in part.get("required", ())) and all(
        data[key] == schema["const"]
        for key, schema in part.get("properties", {}).items()
        if key in data and isinstance(schema, dict) and "const" in schema
    )


def _edges(part: Schema) -> Iterator[Any]:
    for bound in (value for keyword, value in part.items() if keyword in TYPE_KEYWORDS["number"]):
        yield from (bound, bound - 1, bound + 1, str(bound))
        if abs(bound) < 2**53:
            yield from (math.nextafter(bound, way) for way in (-math.inf, math.inf))
    for member in [*part.get("enum", ())[:50], *([part["const"]] if "const" in part else ())]:
        yield member
        yield from _neighbours(member)
    yield from ("a" * length for length in _lengths(part, "minLength", "maxLength"))
    yield from EXAMPLES.get(part.get("format", ""), ())
    yield from _NEAR_FORMATS.get(part.get("format", ""), ())


def _lengths(part: Schema, *keywords: str) -> list[int]:
    limits = [int(part[keyword]) for keyword in keywords if keyword in part]
    return [n + step for n in limits for step in (-1, 0, 1) if 0 <= n + step <= _LONGEST]


def _resized(part: Schema, data: Any) -> Iterator[Any]:
    if isinstance(data, str) and data:
        for length in _lengths(part, "minLength", "maxLength"):
            yield data[:length].ljust(length, data[-1])
    elif isinstance(data, list) and data:
        for length in _lengths(part, "minItems", "maxItems"):
            yield (data + data[-1:] * length)[:length]
    elif isinstance(data, dict) and data:
        last = list(data.values())[-1]
        for length in _lengths(part, "minProperties", "maxProperties"):
            yield dict([*data.items(), *((str(i), last) for i in range(length))][:length])


def _neighbours(data: Any) -> list[Any]:
    """What a lax validator would take for `data`, and what is one step from it."""
    if isinstance(data, str):
        return [data.swapcase(), f" {data}", f"{data}a", f"a{data}", [data]]
    if isinstance(data, list):
        return [data + data[-1:], data[:-1], *data[:1]]
    if isinstance(data, dict):
        return [{**data, "unknown": value} for value in [0, *list(data.values())[:1]]]
    if type(data) is int and abs(data) < 2**53:
        return [float(data), data + 0.5, str(data), data + 1, data - 1]
    return [str(data), [data]]


def disagreements(
    validate: Callable[[Any], Any],
    judge: Judge,
    inputs: Iterable[Any],
    passed_check: Callable[[Any], bool] | None = None,
) -> dict[Kind, Mismatch]:
    """The smallest example of each kind of disagreement that `inputs` hold.

    If `validate` refuses an input that `passed_check`, the user's own validator is the cause.
    """

    def compare(data: Any) -> tuple[Kind, str, str] | None:
        try:
            issues = validate(deepcopy(data)).issues
        except Exception as error:
            return "raises", "a result", f"raised {render_error(error)}"
        is_valid = judge.accepts(data)
        if issues is None and is_valid is False:
            reason = judge.first_error(data)
            return "accepts more", f"refused, as the schema says ({reason})", "accepted"
        if issues is not None and is_valid:
            kind: Kind = "own rule" if passed_check and passed_check(data) else "accepts less"
            lines = (f"{format_path(i.path or ()) or '(root)'}: {i.message}" for i in issues)
            return kind, "accepted, as the schema says", f"refused: {'; '.join(lines)}"
        return None

    found: dict[Kind, Mismatch] = {}
    for data in sorted(inputs, key=_size):
        if (outcome := compare(data)) and (kind := outcome[0]) not in found:
            candidates = _smaller(data)
            for _ in range(_SHRINKING_STEPS):
                if (smaller := next(candidates, ABSENT)) is ABSENT:
                    break
                if (same := compare(smaller)) and same[0] == kind:
                    data, outcome, candidates = smaller, same, _smaller(smaller)
            found[kind] = Mismatch("validate", json.dumps(data), *outcome[1:])
    return found


def _size(data: Any) -> int:
    return len(json.dumps(data))


def _smaller(data: Any) -> Iterator[Any]:
    """Values one step simpler than `data`, the largest steps first."""
    if isinstance(data, dict):
        for key in data:
            yield {other: value for other, value in data.items() if other != key}
        for key, value in data.items():
            yield from ({**data, key: smaller} for smaller in _smaller(value))
    elif isinstance(data, list | str):
        for width in _halves(len(data)):
            for start in range(0, len(data), width):
                yield data[:start] + data[start + width :]  # type: ignore[operator]
        for i, item in enumerate(data):
            if isinstance(data, list):
                yield from ([*data[:i], smaller, *data[i + 1 :]] for smaller in _smaller(item))
            elif not (item.isascii() and item.isalnum()):
                yield f"{data[:i]}a{data[i + 1 :]}"
    elif type(data) is int:
        yield from (data - step if data > 0 else data + step for step in _halves(abs(data)))
    elif type(data) is float:
        yield int(data)
        yield from (short for short in (0.5, round(data, 1)) if _size(short) < _size(data))


def _halves(count: int) -> Iterator[int]:
    while count:
        yield count
        count //= 2
