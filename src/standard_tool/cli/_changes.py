"""The changes between two versions of a schema, and which of them can break a caller.

jsonschema-rs decides on the whole schema. The walk here only finds the places to name, by making
each edit alone and asking again.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Literal

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from standard_tool._check import compile_schema
from standard_tool._issues import shorten
from standard_tool._jsonschema import (
    ANNOTATIONS,
    Place,
    Schema,
    demand,
    embed,
    formats,
    localize,
    nodes_in,
    transform,
)
from standard_tool.cli._examples import alone, examples, holding, part
from standard_tool.errors import SchemaError

_MAX_DEPTH = 32
_NOT_NULL = {"not": {"type": "null"}}
_FAILURES = (ValueError, jsonschema_rs.ReferencingError, SchemaError)
_text = partial(json.dumps, sort_keys=True, ensure_ascii=False)

_Path = tuple[str, ...]
_Put = Callable[[Any], Any]
"""Makes whole arguments, or a whole result, around a value for one place."""


@dataclass(frozen=True)
class Change:
    path: _Path
    message: str
    breaking: bool = False
    undecided: bool = False
    example: tuple[Any, ...] = ()
    """Arguments that are no longer taken, or a result that was not possible, if one was found."""


def text_change(path: _Path, name: str, old: Any, new: Any) -> Iterator[Change]:
    if (old or None) != (new or None):
        yield Change(path, f"the {name} changed")


def schema_changes(side: Literal["input", "output"], old: Schema, new: Schema) -> list[Change]:
    return [] if _text(old) == _text(new) else _Comparison(side, old, new).changes()


class _Comparison:
    """Values go from the `source` to the `target`, which has to cover it.

    For input the source is the old schema, and for output it is the new one.
    """

    def __init__(self, side: str, old: Schema, new: Schema) -> None:
        self._side, self._is_input = side, side == "input"
        self._originals = self._by_age(old, new)
        # Both share one document, so that a part of one can be put into the other.
        homes: Schema = {"source": {"$defs": {}}, "target": {"$defs": {}}}
        document = Place({"$defs": homes})
        schemas = _comparable(*map(localize, self._originals))
        self._source, self._target = (
            document.of(embed(schema, "Root", homes[name]["$defs"], ("$defs", name, "$defs")))
            for name, schema in zip(homes, schemas, strict=True)
        )
        self._seen: set[tuple[Place, Place]] = set()

    def _by_age(self, source: Any, target: Any) -> tuple[Any, Any]:
        """The old one and the new one. It is its own inverse."""
        return (source, target) if self._is_input else (target, source)

    def changes(self) -> list[Change]:
        source, target, path = self._source, self._target, (self._side,)
        found = list(self._walk(source, target, path, lambda value: value))
        bare = [_text(transform(schema, _without_annotations)) for schema in self._originals]
        is_same = bare[0] == bare[1]
        if is_same or _covers(target, source):
            found = [Change(change.path, change.message) for change in found]
            is_explained = is_same or bool(found)
        else:
            is_explained = any(change.breaking for change in found)
        if not is_explained:
            found += self._judge(source, target, path, "the schema changed", lambda value: value)
        return found

    def _walk(self, source: Place, target: Place, path: _Path, put: _Put) -> Iterator[Change]:
        if (source, target) in self._seen or len(path) > _MAX_DEPTH:
            return
        if source.schema and target.schema:
            self._seen.add((source, target))
        # The two sides' references never have the same text, so none is taken on trust.
        if source.is_false == target.is_false and _text(source.schema) == _text(target.schema):
            return
        ours, theirs = source.merged_without_null.schema, target.merged_without_null.schema
        old, new = self._by_age(ours, theirs)
        yield from text_change(path, "description", old.get("description"), new.get("description"))
        noted = ["deprecated", "default"] if self._is_input else ["deprecated"]
        # A default of null says no more than that the key may be left out.
        if edits := [_edit(k, old, new) for k in noted if old.get(k) != new.get(k)]:
            yield Change(path, "; ".join(edits))

        is_typed = Place(True).types not in (source.types, target.types)
        if is_typed and ("null" in source.types) != ("null" in target.types):
            sides = [source.of("null" in p.types and {"type": "null"}) for p in (source, target)]
            is_added = "null" in self._by_age(source, target)[1].types
            message = "null is allowed" if is_added else "null is not allowed any more"
            yield from self._judge(sides[0], sides[1], path, message, put)

        # What is left of the target's edits, once those that have a place of their own are undone.
        rest = dict(theirs)
        for keyword, key, name, a, b in _shared_parts(source, target):
            rest[keyword] = ours[keyword] if keyword != "properties" else rest[keyword]
            inner = partial(_put_at, put, source, key)
            yield from self._walk(source.of(a), target.of(b), (*path, name), inner)
        for word in {"anyOf", "oneOf"} & ours.keys() & theirs.keys():
            mine, others = _by_kind(source, ours[word]), _by_kind(target, theirs[word])
            for kind in filter(others.__contains__, mine):
                yield from self._walk(source.of(mine[kind]), target.of(others[kind]), path, put)
            if others:
                rest[word] = [mine.get(kind, branch) for kind, branch in others.items()]
        if "properties" in ours and "properties" in theirs:
            rest |= {"properties": ours["properties"], "required": ours.get("required", [])}
            yield from self._key_changes(source, ours, theirs, path, put)

        old, new = self._by_age({"required": []} | ours, {"required": []} | rest)
        differing = [k for k in old | new if _text(old.get(k, "")) != _text(new.get(k, ""))]
        # A numeral's `allOf` repeats its bounds, as formats.
        unsaid = ANNOTATIONS | {"allOf"} if formats.BOUNDS.keys() & differing else ANNOTATIONS
        if edits := [_edit(k, old, new) for k in differing if k not in unsaid]:
            sides = [source.of({"allOf": [node, _NOT_NULL]}) for node in (ours, rest)]
            yield from self._judge(sides[0], sides[1], path, "; ".join(edits), put)

    def _key_changes(
        self, source: Place, ours: Schema, theirs: Schema, path: _Path, put: _Put
    ) -> Iterator[Change]:
        """The keys that were added or removed, or became required or optional."""
        properties, required = ours["properties"], ours.get("required", [])
        keys = [*properties, *theirs["properties"], *required, *theirs.get("required", ())]
        for key in dict.fromkeys(keys):
            old, new = self._by_age(_presence(ours, key), _presence(theirs, key))
            if old == new:
                continue
            is_shared = key in properties and key in theirs["properties"]
            edited = ours | {"required": [other for other in required if other != key]}
            edited["required"] += [key] * (key in theirs.get("required", ()))
            edited["properties"] = properties | {key: part(ours if is_shared else theirs, key)}
            message = f"{old} -> {new}" if old and new else f"added, {new}" if new else "removed"
            judged = self._judge(source.of(ours), source.of(edited), (*path, key), message, put)
            yield from judged or [Change((*path, key), message)]

    def _judge(
        self, source: Place, target: Place, path: _Path, message: str, put: _Put
    ) -> list[Change]:
        """One change, or none if the two are equivalent."""
        if covers := _covers(target, source):
            return [] if _covers(source, target) else [Change(path, message)]
        example = self._example(source, target, put)
        return [Change(path, message, True, covers is None and not example, example)]

    def _example(self, source: Place, target: Place, put: _Put) -> tuple[Any, ...]:
        values = examples(source)
        with suppress(*_FAILURES):
            difference: Any = _canonical(source).subtract(_canonical(target)).to_json_schema()
            values = chain(examples(Place(difference)), values)
        with suppress(*_FAILURES):
            fits_source, fits_target = map(compile_schema, self._originals)
            for whole in map(put, values):
                if fits_source(whole) and not fits_target(whole):
                    return (whole,)
        return ()


def _canonical(place: Place) -> jsonschema_rs.CanonicalSchema:
    # A format that is unknown here may be one that the tool's library checks.
    return jsonschema_rs.canonicalize(
        alone(place),
        draft=jsonschema_rs.Draft202012,
        formats=formats.CHECKS,
        validate_formats=True,
        ignore_unknown_formats=False,
        offline=True,
    )


def _covers(outer: Place, inner: Place) -> bool | None:
    """Whether `outer` takes every value that `inner` takes, or None if that cannot be decided."""
    try:
        answer = _canonical(outer).covers(_canonical(inner))
    except _FAILURES:
        return None
    return answer == Containment.YES if isinstance(answer, Containment) else None


def _comparable(*schemas: Schema) -> list[Schema]:
    """State as formats the rules that jsonschema-rs would ignore or refuse.

    Those are patterns in Python's own syntax, and bounds on a number that is written as text. Such
    a number gets a format for every bound, in either schema, that its own bounds imply.
    """

    def bounds_of(node: Schema) -> Schema:
        return {k: node[k] for k in formats.BOUNDS if k in node and formats.is_numeral(node)}

    nodes = [node for schema in schemas for node in nodes_in(schema)]
    every = dict.fromkeys(bound for node in nodes for bound in bounds_of(node).items())

    def mark(node: Schema) -> Schema:
        for keyword, limit in every if (own := bounds_of(node)) else ():
            if _covers(Place({keyword: limit}), Place(own)):
                demand(node, {"format": f"{keyword} {limit}"})
        if "pattern" in node and not _covers(Place(True), Place({"pattern": node["pattern"]})):
            demand(node, {"format": f"pattern {node.pop('pattern')}"})
        return node

    return [transform(schema, mark) for schema in schemas]


def _without_annotations(node: Schema) -> Schema:
    return {keyword: value for keyword, value in node.items() if keyword not in ANNOTATIONS}


def _shared_parts(source: Place, target: Place) -> Iterator[tuple[str, str | int, str, Any, Any]]:
    """Each part that both have: its keyword, a key that reaches it, its name and its schemas."""
    ours, theirs = source.merged_without_null.schema, target.merged_without_null.schema
    for key, schema in ours.get("properties", {}).items():
        if key in theirs.get("properties", ()):
            yield "properties", key, key, schema, theirs["properties"][key]
    prefix = ours.get("prefixItems", ())
    if len(prefix) == len(theirs.get("prefixItems", ())):
        yield from (("prefixItems", i, str(i), a, part(theirs, i)) for i, a in enumerate(prefix))
    others: dict[str, str | int] = {"items": len(prefix), "additionalProperties": "1"}
    if ours.get("maxItems") == len(prefix):
        del others["items"]
    for keyword, key in others.items():
        if isinstance(ours.get(keyword), dict) and isinstance(theirs.get(keyword), dict):
            yield keyword, key, "*", ours[keyword], theirs[keyword]


def _put_at(put: _Put, holder: Place, key: str | int, value: Any) -> Any:
    return put(holding(holder, key, value))


def _by_kind(place: Place, branches: list[Any]) -> dict[str, Any]:
    """A union's branches by their types and tags, or nothing if those do not tell them apart."""

    def kind(branch: Place) -> str:
        members = {key: slot.members or () for key, slot in branch.slots.items()}
        return str((sorted(branch.types), {k: m for k, m in members.items() if len(m) == 1}))

    kinds = {kind(place.of(branch)): branch for branch in branches}
    return kinds if len(kinds) == len(branches) else {}


def _presence(node: Schema, key: str) -> str | None:
    if key in node.get("required", ()):
        return "required"
    return "optional" if key in node["properties"] else None


def _edit(keyword: str, old: Schema, new: Schema) -> str:
    if keyword == "enum" and keyword in old and keyword in new:
        before, after = (list(map(_text, node[keyword])) for node in (old, new))
        moves = [f"-{m}" for m in before if m not in after]
        moves += [f"+{m}" for m in after if m not in before]
        return shorten(" ".join(["enum", *moves]), 200)
    was, now = (shorten(_text(n[keyword]), 80) if keyword in n else "(none)" for n in (old, new))
    return f"{keyword} {was} -> {now}"
