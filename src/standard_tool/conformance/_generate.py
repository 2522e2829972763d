"""Seeded inputs for a schema. Most are valid, and `Judge` tells which.

hypothesis-jsonschema draws the strings and numbers. It cannot follow a recursive reference, takes
minutes over nested unions and gives up on a whole model over one field, so the objects and arrays
around them are put together here.
"""

import json
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from standard_tool._extras import needs_extra
from standard_tool._jsonschema import Schema, resolve
from standard_tool.conformance._judge import EXAMPLES, Judge
from standard_tool.conformance._probes import NEAR_FORMATS, item_schema, value_schemas

with needs_extra("conformance"):
    from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings, strategies
    from hypothesis.configuration import set_hypothesis_home_dir

_INPUTS = 100
_DRAWS = 12
_OPTIONAL_PARTS = 12
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_SCALAR_KEYWORDS = (
    "pattern", "format", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum",
    "exclusiveMaximum", "multipleOf",
)  # fmt: skip

_Trail = tuple[str, ...]


class _NoValue(Exception):
    """Nothing was found that fits here."""


def generate(schema: Schema) -> Iterator[Any]:
    """`schema` has only local references."""
    builder = _Builder(schema)
    for count in range(_INPUTS):
        builder.room = count % _OPTIONAL_PARTS
        with suppress(_NoValue):
            yield builder.value([schema], ())


class _Builder:
    def __init__(self, root: Schema) -> None:
        self.room = 0
        """How many more optional keys and items the current input may get."""
        self._root = root
        self._random = Random(0)
        self._uses: Counter[tuple[object, ...]] = Counter()

    def value(self, pending: list[Any], trail: _Trail, parts: tuple[Schema, ...] = ()) -> Any:
        """A value for all the schemas that are `pending`, and for those already taken apart."""
        if not pending:
            return self._plain(parts, trail)
        part, *pending = pending
        if part is False:
            raise _NoValue
        if not isinstance(part, dict):
            return self.value(pending, trail, parts)
        pending += part.get("allOf", ())
        if ref := part.get("$ref"):
            if trail.count(ref) > (self.room > 0):
                raise _NoValue
            pending, trail = [*pending, resolve(self._root, ref)], (*trail, ref)
        ways = [[branch] for branch in part.get("anyOf") or part.get("oneOf") or [True]]
        if "if" in part:
            outcomes = [part["if"], part.get("then")], [part.get("else")]
            ways = [way + outcome for way in ways for outcome in outcomes]
        for i in self._in_turn(range(len(ways)), id(part)):
            with suppress(_NoValue):
                return self.value(pending + ways[i], trail, (*parts, part))
        raise _NoValue

    def _in_turn(self, options: Any, *place: object) -> Iterator[Any]:
        """The least used first, so that few inputs reach the whole schema."""
        shuffled = self._random.sample(list(options), len(options))
        for option in sorted(shuffled, key=lambda option: self._uses[*place, option]):
            self._uses[*place, option] += 1
            yield option

    def _plain(self, parts: tuple[Schema, ...], trail: _Trail) -> Any:
        for part in parts:
            if members := [part["const"]] if "const" in part else part.get("enum"):
                return self._random.choice(members)
        kinds = [kind for kind in _TYPES if all(_allows(part, kind) for part in parts)]
        for kind in self._in_turn(kinds, *map(id, parts), "type"):
            with suppress(_NoValue):
                if kind == "object":
                    return self._object(parts, trail)
                return self._array(parts, trail) if kind == "array" else self._scalar(parts, kind)
        raise _NoValue

    def _object(self, parts: tuple[Schema, ...], trail: _Trail) -> dict[str, Any]:
        required = [key for part in parts for key in part.get("required", ())]
        data = {key: self.value(value_schemas(parts, key), trail) for key in required}
        optional = [key for part in parts for key in part.get("properties", ()) if key not in data]
        least = max((part.get("minProperties", 0) for part in parts), default=0)
        keys = self._in_turn(optional, *map(id, parts))
        for _ in range(min(int(least), _INPUTS) + self._random.randint(0, max(len(optional), 2))):
            if self.room <= 0 and len(data) >= least:
                break
            with suppress(_NoValue):
                key = next(keys, None) or self._key(parts, trail)
                data[key] = self.value(value_schemas(parts, key), trail)
                self.room -= 1
        return data

    def _key(self, parts: tuple[Schema, ...], trail: _Trail) -> str:
        names = [{"type": "string"}, *(part.get("propertyNames") for part in parts)]
        if patterns := [pattern for part in parts for pattern in part.get("patternProperties", ())]:
            names.append({"pattern": self._random.choice(patterns)})
        return str(self.value(names, trail))

    def _array(self, parts: tuple[Schema, ...], trail: _Trail) -> list[Any]:
        least = min(int(max((part.get("minItems", 0) for part in parts), default=0)), 2000)
        most = min((part.get("maxItems", least + 2) for part in parts), default=2)
        wanted = min(most, least + self._random.randint(0, 2) * (self.room > 0))
        self.room -= wanted > least
        data = [self.value([part["contains"]], trail) for part in parts if "contains" in part]
        is_set = any(part.get("uniqueItems") for part in parts)
        for _ in range(4 * int(wanted)):
            if len(data) < wanted:
                with suppress(_NoValue):
                    item = self.value([item_schema(part, len(data)) for part in parts], trail)
                    data += [] if is_set and item in data else [item]
        if len(data) < least:
            raise _NoValue
        return data

    def _scalar(self, parts: tuple[Schema, ...], kind: str) -> Any:
        rules = [{key: part[key] for key in _SCALAR_KEYWORDS if key in part} for part in parts]
        leaf = {"type": kind, "allOf": [rule for rule in rules if rule] or [{}]}
        # The author's own examples are the likeliest to pass the author's own validators.
        hints = [hint for part in parts for hint in part.get("examples", ())]
        hints += [part["default"] for part in parts if "default" in part]
        for name in (rule.get("format", "") for rule in rules):
            hints += [*EXAMPLES.get(name, ()), *NEAR_FORMATS.get(name, ())]
        if not (values := _scalars(json.dumps([leaf, hints]))):
            raise _NoValue
        return self._random.choice(values)


def _allows(part: Schema, kind: str) -> bool:
    kinds = part.get("type", _TYPES)
    kinds = [kinds] if isinstance(kinds, str) else kinds
    return kind in kinds or (kind == "integer" and "number" in kinds)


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
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)
