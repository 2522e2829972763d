"""Small values that fit a schema, with which `diff` proves a break."""

import math
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from standard_tool._check import compile_schema
from standard_tool._jsonschema import Place, Schema, formats, merge
from standard_tool._jsonschema.patterns import Term, parse_branches, pieces_of

_MAX_LENGTH = 5001
_MAX_DEPTH = 8
_MAX_GUESSES = 60
_TEXTS = (
    "a", "", "1", "A", " ", "2030-01-31", "2030-01-31T09:30:00Z", "2030-01-31T09:30:00",
    "09:30:00Z", "P1D", "a@example.com", "https://example.com", "192.0.2.1", "2001:db8::1",
    "123e4567-e89b-42d3-a456-426614174000",
)  # fmt: skip
_LOOKAROUND = ("(?=", "(?!", "(?<=", "(?<!")


def alone(place: Place) -> Schema:
    """A subschema as a document of its own."""
    definitions = place.root.schema.get("$defs", {})
    return {"allOf": [not place.is_false and place.schema], "$defs": definitions}


def examples(place: Place, depth: int = 0) -> Iterator[Any]:
    """Values that fit, the smaller first. There may be none, though the schema has some."""
    if depth < _MAX_DEPTH:
        guesses = islice(_guesses(place, depth + 1), _MAX_GUESSES)
        yield from filter(compile_schema(alone(place)), guesses)


def holding(place: Place, key: str | int, value: Any, depth: int = 0) -> Any:
    """A small object or array for `place`, with `value` at `key`."""
    node = place.merged_without_null.schema
    if isinstance(key, str):
        return _required(place, node, depth, key) | {key: value}
    size = min(max(key + 1, node.get("minItems", 0)), _MAX_LENGTH)
    return [value if i == key else _one(place.of(part(node, i)), depth) for i in range(size)]


def part(node: Schema, key: str | int) -> Any:
    """The subschema for one key of an object, or one position of an array."""
    if isinstance(key, str):
        return node.get("properties", {}).get(key, node.get("additionalProperties", True))
    prefix = node.get("prefixItems", ())
    return prefix[key] if key < len(prefix) else node.get("items", True)


def _one(place: Place, depth: int) -> Any:
    return next(examples(place, depth), None)


def _required(place: Place, node: Schema, depth: int, but: str | None = None) -> dict[str, Any]:
    keys = [key for key in node.get("required", ()) if key != but]
    return {key: _one(place.of(part(node, key)), depth) for key in keys}


def _guesses(place: Place, depth: int) -> Iterator[Any]:
    node, types = place.merged.schema, place.types
    if place.members is not None:
        yield from place.members
        return
    for word in {"anyOf", "oneOf"} & node.keys():
        rest = {keyword: value for keyword, value in node.items() if keyword != word}
        for branch in sorted(node[word], key=lambda branch: len(str(branch))):
            yield from islice(examples(place.of(merge(branch, rest)), depth), 5)
        return
    yield from node.get("examples", ())
    bounds = [*sorted((node[word] for word in formats.BOUNDS if word in node), key=abs), 1]
    if types & {"integer", "number"}:
        yield from (math.floor(bound) + step for bound in bounds for step in (0, 1, -1))
        yield from (bound + step for bound in bounds for step in (0, 0.5, -0.5))
    if "string" in types:
        branches = parse_branches(pieces_of(node.get("pattern", "")))
        texts = [*_TEXTS, _matching(branches[0]), *map(str, bounds)]
        yield from (text.ljust(min(node.get("minLength", 0), _MAX_LENGTH), "a") for text in texts)
    yield from [False, True] * ("boolean" in types) + [None] * ("null" in types)
    if "array" in types:
        yield []
        for item in islice(examples(place.of(node.get("contains", part(node, 0))), depth), 3):
            yield (items := holding(place, 0, item, depth))
            yield items * 2
    if "object" in types:
        yield (least := _required(place, node, depth))
        for key in [*node.get("properties", ()), "extra", "1"]:
            values = islice(examples(place.of(part(node, key)), depth), 2)
            yield from (least | {key: value} for value in values)


def _matching(terms: list[Term]) -> str:
    """A short match for a simple pattern: each first alternative, repeated as little as allowed."""
    text = ""
    for term in terms:
        if term.piece in _LOOKAROUND:
            continue
        once = _matching(term.branches[0]) if term.branches else _character(term.piece)
        text = (text + once * min(term.counts[0], 100))[:_MAX_LENGTH]
    return text


def _character(piece: str) -> str:
    """A character that `piece` matches. An anchor has none."""
    with suppress(re.error):
        return next(filter(re.compile(piece).fullmatch, string.printable + piece), "")
    return ""
