"""Rewrites a tool's input schema for a provider that takes only a subset of JSON Schema.

In the result, every value has one type or is an `anyOf`, and every object is closed. Two
encodings make that possible, and a call's repair undoes both: null stands for an absent key,
and a list of pairs for a map. A constraint that the dialect lacks moves into the description.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from standard_tool._jsonschema import (
    ANNOTATIONS,
    TYPE_KEYWORDS,
    Place,
    Schema,
    both,
    follow,
    fresh_name,
    json_type,
    transform,
    type_list,
)
from standard_tool._jsonschema.formats import BOUNDS, WITHOUT_OFFSET, is_numeral

NULL: Schema = {"type": "null"}

# Left to right, so that an escaped bracket or backslash is not taken for syntax.
_PATTERN_TOKEN = re.compile(r"\\.|\(\?.|[*+?}]\+", re.DOTALL)
_PORTABLE_TOKEN = re.compile(r"\\[\W_dDsSwWfnrtvux]|\(\?:")


def is_portable(pattern: str) -> bool:
    """Whether a Python pattern keeps to the syntax that the providers' engines share.

    That rules out lookaround, backreferences, flags, named groups, `\\b`, `\\A` and `\\Z`.
    """
    return all(map(_PORTABLE_TOKEN.fullmatch, _PATTERN_TOKEN.findall(pattern)))


def labelled(label: str, value: object) -> str:
    return f"{label}: {json.dumps(value, ensure_ascii=False)}"


def described(schema: Schema, before: str = "", after: str = "") -> Schema:
    """Add lines around a schema's description."""
    own = schema.get("description", "")
    text = "\n".join(line for line in (before, own if own != before else "", after) if line)
    return _with_annotations(schema, {"description": text} if text else {})


def also_satisfying(schema: Schema, constraints: Schema) -> Schema:
    """Put constraints that cannot be sent as keywords into the description."""
    if not constraints:
        return schema
    return described(schema, after=labelled("Must also satisfy", constraints))


def annotated(schema: Schema, source: Schema) -> Schema:
    """Copy the annotations of `source` into the title and description of `schema`."""
    notes = ["Deprecated."] if source.get("deprecated") else []
    if source.get("examples"):
        notes.append(labelled("Examples", source["examples"]))
    if source.get("default") is not None:
        notes.append(labelled("Default", source["default"]))
    titled = _with_annotations(schema, {"title": source["title"]} if "title" in source else {})
    return described(titled, source.get("description", ""), "\n".join(notes))


def describing(kept: Schema, rest: Schema) -> Schema:
    """Return `kept`, with the keywords of `rest` written into its title and description."""
    moved = {keyword: value for keyword, value in rest.items() if keyword not in ANNOTATIONS}
    return also_satisfying(annotated(kept, rest), moved)


def union(branches: list[Schema]) -> Schema:
    """Return one flat `anyOf` with null last, or the only branch."""
    values = [branch for branch in branches if branch != NULL]
    nullable = len(values) < len(branches)
    annotations: Schema = {}
    if len(values) == 1:  # A model looks for these on the property, not on its branch.
        only = dict(values[0])
        annotations = {key: only.pop(key) for key in ("title", "description") if key in only}
        values = [only]
    distinct: dict[str, Schema] = {}
    for branch in [*values, NULL] if nullable else values:
        for part in branch["anyOf"] if branch.keys() == {"anyOf"} else [branch]:
            distinct.setdefault(json.dumps(part, sort_keys=True), dict(part))
    flat = sorted(distinct.values(), key=NULL.__eq__)
    return _with_annotations(flat[0] if len(flat) == 1 else {"anyOf": flat}, annotations)


def _with_annotations(schema: Schema, annotations: Schema) -> Schema:
    # OpenAI refuses any sibling of a `$ref`.
    return ({"anyOf": [schema]} if annotations and "$ref" in schema else schema) | annotations


STRICT_FORMATS = frozenset(
    {"date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid"}
)

_OF_ANY_TYPE = {"enum", "not", "allOf", "anyOf", "oneOf", "if", "then", "else"}
_CONSTRAINTS = {"type", "const", "$ref", "$dynamicRef"}.union(_OF_ANY_TYPE, *TYPE_KEYWORDS.values())

# Written-out references and unions can multiply. No provider takes a schema near this size.
_MAX_NODES = 20_000

_Path = tuple[str, ...]
Supports = Callable[[str, Any], bool]
OrAbsent = Callable[[Schema, Place, bool], Schema]


class Inexpressible(Exception):
    """A dialect cannot express the schema. The message states the place, the cause and a fix."""

    def __init__(self, cause: str, path: _Path = ()) -> None:
        super().__init__(f"{'.'.join(path) or 'the input'} {cause}")


def rewrite(
    root: Schema, supports: Supports, *, references: bool, or_absent: OrAbsent | None = None
) -> Schema:
    """Return the schema of an object in a provider's dialect, or raise `Inexpressible`.

    Args:
        root: The schema.
        supports: Whether a keyword with this value may be sent. Any portable `pattern` may.
        references: Whether `$ref` may be sent.
        or_absent: For a dialect in which every key is required. It rewrites the value of an
            optional key, given its original and whether its object requires any other key.
    """
    rewriter = _Rewriter(Place(root), supports, references, or_absent)
    try:
        result = rewriter.satisfiable(root, ())
    except RecursionError:
        raise Inexpressible("is nested too deeply; flatten it") from None
    if result.get("type") != "object":
        raise Inexpressible("is a map; put it under a named field")
    return {**result, "$defs": rewriter.definitions} if rewriter.definitions else result


@dataclass
class _Rewriter:
    """In each method, `path` is the value's place in the input."""

    view: Place
    supports: Supports
    references: bool
    or_absent: OrAbsent | None
    definitions: dict[str, Schema] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    outer: list[Schema] = field(default_factory=list)
    """The schemas around the one that is being rewritten."""
    nodes: int = 0

    def satisfiable(self, schema: Schema | bool, path: _Path) -> Schema:
        result = self.value(schema, path)
        if result is None:
            raise Inexpressible("allows no value at all; correct its schema", path)
        return result

    def value(self, schema: Schema | bool, path: _Path) -> Schema | None:
        """Rewrite any schema. None means that no value fits it."""
        annotations = _only(schema, ANNOTATIONS) if isinstance(schema, dict) else {}
        rules = _only(schema, _CONSTRAINTS) if isinstance(schema, dict) else schema
        place = self.view.of(rules)
        self.count(1 + len(place.members or ()) // 20)
        if not place.types:
            return None
        flat, refs, _ = place.merged
        flat = _only(flat, (_CONSTRAINTS | ANNOTATIONS) - {"const"})
        if place.members is not None:
            flat["enum"] = place.members
        if refs and self.references:
            return annotated(self.reference(flat, refs[0], path), annotations)
        if refs and flat in self.outer:
            raise Inexpressible(f"is recursive, through {refs[0]}; use a flat list with ids", path)
        self.outer.append(flat)
        result = self.choice(_only(flat, _CONSTRAINTS), path)
        self.outer.pop()
        result = result and annotated(annotated(result, flat), annotations)
        # A tuple's description quotes those of its items, so it doubles at each level.
        self.count(len(result.get("description", "")) // 500 if result else 0)
        return result

    def count(self, nodes: int) -> None:
        self.nodes += nodes
        if self.nodes > _MAX_NODES:
            raise Inexpressible("is too large once written out; split the tool")

    def reference(self, schema: Schema, ref: str, path: _Path) -> Schema:
        # Keyed by content, since one target gives different schemas beside different keywords.
        key = json.dumps(schema, sort_keys=True)
        if key not in self.names:
            wanted = "Input" if ref == "#" else ref.rpartition("/")[2]
            name = self.names[key] = fresh_name(wanted, self.names.values())
            self.definitions[name] = self.satisfiable(schema, path)
        return {"$ref": f"#/$defs/{self.names[key]}"}

    def choice(self, schema: Schema, path: _Path) -> Schema | None:
        """Split a schema into its alternatives, each with the keywords that they share."""
        if "$dynamicRef" in schema:
            raise Inexpressible("uses $dynamicRef; use $ref", path)
        keyword = next((k for k in ("anyOf", "oneOf") if k in schema), None)
        if keyword:
            shared = _only(schema, schema.keys() - {keyword})
            options = self.without_free_objects(schema[keyword])
            found = [self.value(both(branch, shared), path) for branch in options]
        else:
            found = [self.typed(name, schema, path) for name in _types(schema, path)]
        branches = [branch for branch in found if branch is not None]
        if keyword == "oneOf" and len(branches) > 1:
            return described(union(branches), after="Exactly one alternative must match.")
        return union(branches) if branches else None

    def without_free_objects(self, branches: list[Any]) -> list[Any]:
        """Drop "any object", which no dialect can express, if JSON text is allowed instead."""
        flat = [self.view.of(branch).merged.schema for branch in branches]
        if not any(each.get("contentMediaType") == "application/json" for each in flat):
            return branches
        return [branch for branch in branches if branch != {"type": "object"}]

    def typed(self, name: str, schema: Schema, path: _Path) -> Schema | None:
        """Rewrite for one type. The structural methods take their keywords out of `rules`."""
        rules = _only(schema, TYPE_KEYWORDS[name] | _OF_ANY_TYPE)
        if "enum" in rules:
            names = (name, "integer") if name == "number" else (name,)
            members = [member for member in rules.pop("enum") if json_type(member) in names]
            if not members:
                return None
            if name != "null":
                rules["enum"] = members
        structure = {"object": self.object, "array": self.array}.get(name)
        result = structure(rules, path) if structure else {"type": name}
        if result is None:
            return None
        moved = _only(schema, set(BOUNDS)) if name == "string" and is_numeral(schema) else {}
        if rules.get("pattern") == WITHOUT_OFFSET and "format" in rules:
            # A provider's own `time` and `date-time` demand the offset that this field forbids.
            moved["format"] = rules.pop("format")
        if structure and "enum" in rules:
            moved["enum"] = rules.pop("enum")
        for keyword, value in rules.items():
            is_sent = is_portable(value) if keyword == "pattern" else self.supports(keyword, value)
            (result if is_sent else moved)[keyword] = value
        return also_satisfying(result, transform(moved, partial(follow, self.view.schema)))

    def array(self, rules: Schema, path: _Path) -> Schema:
        prefix = rules.pop("prefixItems", [])
        rest = rules.pop("items", True)
        positions = [self.satisfiable(item, (*path, str(i))) for i, item in enumerate(prefix)]
        is_open = rest in (True, {}) and rules.get("minItems", 0) <= len(prefix)
        if rules.get("maxItems", len(prefix) + 1) <= len(prefix) or (prefix and is_open):
            rest = False
        others = self.value(rest, (*path, "*"))
        if others is None:
            rules["maxItems"] = min(rules.get("maxItems", len(prefix)), len(prefix))
        kinds = [*positions, others] if others else positions
        # Even an array that must be empty has to name a type for its items.
        result = {"type": "array", "items": union(kinds or [{"type": "string"}])}
        if any(kind != kinds[0] for kind in kinds):
            order = {"prefixItems": positions} | ({"items": others} if others else {})
            return also_satisfying(result, order)
        return result

    def object(self, rules: Schema, path: _Path) -> Schema | None:
        properties = rules.pop("properties", {})
        rest = rules.pop("additionalProperties", rules.pop("unevaluatedProperties", True))
        patterns = rules.pop("patternProperties", {})
        if not properties and (patterns or rest is not False):
            return self.pairs(rules, rest, patterns, path)
        if patterns or rest not in (True, False, {}):
            raise Inexpressible("is both an object and a map; give the map its own field", path)
        required = dict.fromkeys(rules.pop("required", ()))
        for key in (*required, *_conditional_keys(self.view.of(dict(rules)))):
            if key not in properties and rest is not False:
                raise Inexpressible("is not among its object's properties; list it", (*path, key))
        result: dict[str, Schema] = {}
        for key, schema in properties.items():
            if (value := self.value(schema, (*path, key))) is not None:
                if self.or_absent and key not in required:
                    value = self.or_absent(value, self.view.of(schema), bool(required))
                result[key] = value
        if not result.keys() >= set(required):
            return None
        return _closed(result, [key for key in result if self.or_absent or key in required])

    def pairs(self, rules: Schema, value: Any, patterns: Schema, path: _Path) -> Schema:
        key = both({"type": "string"}, rules.pop("propertyNames", True))
        if len(patterns) > 1 or (patterns and value not in (True, False, {})):
            raise Inexpressible("has several kinds of key; give each kind its own map", path)
        for pattern, schema in patterns.items():
            key, value = both(key, {"pattern": pattern}), schema
        for bound in ("min", "max"):
            if f"{bound}Properties" in rules:
                rules[f"{bound}Items"] = rules.pop(f"{bound}Properties")
        pair = {"key": self.satisfiable(key, path), "value": self.satisfiable(value, (*path, "*"))}
        note = "A map, written as a list of pairs. No key may repeat."
        return {"type": "array", "items": _closed(pair, list(pair)), "description": note}


def _closed(properties: Schema, required: list[str]) -> Schema:
    keys = {"properties": properties, "required": required}
    return {"type": "object", **keys, "additionalProperties": False}


def _only(schema: Schema, keywords: set[str] | frozenset[str]) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword in keywords}


def _types(schema: Schema, path: _Path) -> list[str]:
    if "type" in schema:
        names = type_list(schema)
    elif "enum" in schema:
        names = [json_type(member) for member in schema["enum"]]
    else:
        names = [name for name in ("object", "array") if schema.keys() & TYPE_KEYWORDS[name]]
    if not names:
        raise Inexpressible("may be any JSON value; give it a type", path)
    return [n for n in dict.fromkeys(names) if n != "integer" or "number" not in names]


def _conditional_keys(start: Place) -> list[str]:
    """List the keys that an object's conditions ask for, which closing it must not shut out."""
    keys: list[str] = []
    for place in start.possible:
        keys += [*place.own_properties, *place.schema.get("required", ())]
        keys += chain.from_iterable(place.schema.get("dependentRequired", {}).values())
    return keys
