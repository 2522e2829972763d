"""Rewrites JSON Schema 2020-12 for readers that accept less: draft 7, OpenAPI 3.0 and model APIs.

The check always enforces the original schema.
"""

import json
import operator
from collections.abc import Collection
from functools import reduce
from typing import Any
from urllib.parse import unquote

from standard_tool._json import Path
from standard_tool._jsonschema import formats
from standard_tool._jsonschema._merge import UNEVALUATED, both, distinct
from standard_tool._jsonschema._refs import (
    embed,
    fresh_name,
    inline,
    keys_of,
    localize,
    references_in,
    resolve,
)
from standard_tool._jsonschema._view import Place, reachable
from standard_tool._jsonschema._walk import (
    ANNOTATIONS,
    Schema,
    as_dict,
    demand,
    keywords_in,
    map_subschemas,
    transform,
    type_list,
)
from standard_tool.errors import SchemaError

# A result may break these as clients check them: a time may have no offset, a duration a sign or a
# fraction, and the others are checked only in outline.
_LOOSE_FORMATS = ("date-time", "time", "duration", *formats.OUTLINES)


def convert(schema: Schema, target: str) -> Schema:
    """Return a 2020-12 `schema` as `draft-07` or `openapi-3.0`. It is not altered."""
    if "$dynamicRef" in keywords_in(schema):
        raise SchemaError(
            f"{target} cannot express $dynamicRef: use a plain $ref, or the draft-2020-12 target"
        )
    try:
        root = localize(schema)
        return _to_draft07(root) if target == "draft-07" else _ToOpenAPI().convert(inline(root))
    except RecursionError:
        raise SchemaError(
            f"the schema is nested too deeply for {target}: use the draft-2020-12 target"
        ) from None


_DRAFT07_URI = "http://json-schema.org/draft-07/schema#"
_DRAFT07_UNSUPPORTED = ("maxContains", "minContains", "unevaluatedItems", "unevaluatedProperties")
# Definitions are gathered anew. The last two mean nothing in 2020-12, but would in draft 7.
_DRAFT07_DROPPED = (
    "$defs", "$dynamicAnchor", "$schema", "$vocabulary", "definitions",
    "additionalItems", "dependencies",
)  # fmt: skip


def _to_draft07(root: Schema) -> Schema:
    """Convert a localized schema to one with the same meaning, or raise `SchemaError`."""
    # Converting moves subschemas, so whatever is referred to gets a place under `definitions`.
    names: dict[str, str] = {}
    pending: list[str] = []

    def repoint(ref: str) -> str:
        if ref == "#":
            return ref
        if ref not in names:
            names[ref] = fresh_name(unquote(ref.rpartition("/")[2]), names.values())
            pending.append(ref)
        return f"#/definitions/{names[ref]}"

    def convert(node: Schema, at: str) -> Schema:
        node = _restate_unevaluated(root, node)
        for keyword in _DRAFT07_DROPPED:
            node.pop(keyword, None)
        _drop_redundant_counts(node)
        for keyword in _DRAFT07_UNSUPPORTED:
            if keyword in node:
                raise SchemaError(
                    f"draft-07 cannot express {keyword} (at {at}): "
                    "remove it, or use the draft-2020-12 target"
                )
        node = map_subschemas(node, lambda sub, keys: convert(sub, "/".join(map(str, (at, *keys)))))
        if "$ref" in node:
            node["$ref"] = repoint(node["$ref"])
        return _draft07_keywords(node)

    result = convert(root, "#")
    definitions: dict[str, Any] = {}
    for ref in pending:  # It grows as definitions are converted.
        target = resolve(root, ref)
        definitions[names[ref]] = convert(target, ref) if isinstance(target, dict) else target
    if definitions:
        result["definitions"] = definitions
    return _isolate_ref({"$schema": _DRAFT07_URI, **result})


def _drop_redundant_counts(node: Schema) -> None:
    """Remove the `minContains` and `maxContains` that say no more than draft 7 can."""
    if node.get("minContains") == 0 and "maxContains" not in node:
        node.pop("contains", None)
    if "contains" not in node:
        node.pop("maxContains", None)
    if "contains" not in node or node.get("minContains") == 1:
        node.pop("minContains", None)


def _draft07_keywords(node: Schema) -> Schema:
    if "prefixItems" in node:
        if "items" in node:
            node["additionalItems"] = node["items"]
        node["items"] = node.pop("prefixItems")

    dependencies = dict(node.pop("dependentRequired", {}))
    for name, schema in node.pop("dependentSchemas", {}).items():
        keys = dependencies.get(name)
        dependencies[name] = {"required": keys, "allOf": [schema]} if keys else schema
    if dependencies:
        node["dependencies"] = dependencies
    return _isolate_ref(node)


def _isolate_ref(node: Schema) -> Schema:
    """Draft 7 ignores the siblings of a `$ref`."""
    if "$ref" in node and len(node) > 1:
        node["allOf"] = [{"$ref": node.pop("$ref")}, *node.get("allOf", ())]
    return node


_KEPT = frozenset({
    "default", "deprecated", "description", "enum", "example", "externalDocs", "format", "maximum",
    "minimum", "multipleOf", "pattern", "readOnly", "title", "uniqueItems", "writeOnly", "xml",
})  # fmt: skip
_COUNTS = frozenset(
    {"maxItems", "maxLength", "maxProperties", "minItems", "minLength", "minProperties"}
)
# All but the last two are dropped. Those two excuse a property from `required`.
_LOOSENED = frozenset({
    "contains", "dependentRequired", "dependentSchemas", "if", "patternProperties",
    "propertyNames", "unevaluatedItems", "unevaluatedProperties", "readOnly", "writeOnly",
})  # fmt: skip
_COMBINATORS = frozenset({"allOf", "anyOf", "not", "oneOf"})
_BOUNDS = (
    ("exclusiveMinimum", "minimum", operator.ge),
    ("exclusiveMaximum", "maximum", operator.le),
)


class _ToOpenAPI:
    """Converts a schema without references to one that is never stricter."""

    def __init__(self) -> None:
        # A looser subschema makes `not` and `oneOf` stricter, so those two watch this count.
        self._losses = 0

    def convert(self, schema: Schema | bool) -> Schema:
        if isinstance(schema, bool):
            return as_dict(schema)
        source = _restate_unevaluated(schema, schema)
        self._losses += len(_LOOSENED & source.keys())
        node = _scalar_keywords(source)
        self._add_properties(source, node)
        self._add_items(source, node)
        self._add_combinators(source, node)
        if "type" in source:
            _add_type(type_list(source), node)
        node = _fold_null(node)
        if "type" in node and not node.get("nullable") and node.get("default", ...) is None:
            del node["default"]  # OpenAPI demands that a default be of the schema's type.
        return node

    def _add_properties(self, source: Schema, node: Schema) -> None:
        if "properties" in source:
            node["properties"] = {k: self.convert(v) for k, v in source["properties"].items()}
        if source.get("required"):
            node["required"] = source["required"]
        if "additionalProperties" in source:
            others = [*source.get("patternProperties", {}).values(), source["additionalProperties"]]
            merged = self._any_of(others)
            node["additionalProperties"] = False if merged == {"not": {}} else merged or True

    def _add_items(self, source: Schema, node: Schema) -> None:
        if "prefixItems" not in source and "items" not in source:
            return
        prefix, rest = source.get("prefixItems", []), source.get("items", True)
        if rest is False:
            node["maxItems"] = min(len(prefix), node.get("maxItems", len(prefix)))
        closed = prefix and node.get("maxItems", len(prefix) + 1) <= len(prefix)
        members = prefix if closed else [*prefix, rest]
        self._losses += len(distinct(members)) > 1
        node["items"] = self._any_of(members)

    def _any_of(self, schemas: list[Schema | bool]) -> Schema:
        options = distinct([schema for schema in schemas if schema is not False])
        if True in options or {} in options:
            return {}
        return self.convert({"anyOf": options} if options else False)

    def _add_combinators(self, source: Schema, node: Schema) -> None:
        for keyword in ("allOf", "anyOf", "oneOf"):
            if keyword in source:
                before = self._losses
                branches = [self.convert(branch) for branch in source[keyword]]
                overlapping = keyword == "oneOf" and self._losses > before
                _also(node, "anyOf" if overlapping else keyword, branches)
        if "not" in source:
            before = self._losses
            negated = self.convert(source["not"])
            if self._losses == before:
                _also(node, "not", negated)


def _scalar_keywords(source: Schema) -> Schema:
    node = {k: v for k, v in source.items() if k in _KEPT or k.startswith("x-")}
    node.update((k, int(v)) for k, v in source.items() if k in _COUNTS)
    if node.get("enum") == []:
        del node["enum"]
        node["not"] = {}
    if "const" in source:
        _also(node, "enum", [source["const"]])
    for exclusive, inclusive, is_tighter in _BOUNDS:
        bound: Any = source.get(exclusive)
        if bound is not None and is_tighter(bound, source.get(inclusive, bound)):
            node.update({inclusive: bound, exclusive: True})
    if source.get("examples"):
        node.setdefault("example", source["examples"][0])
    if source.get("contentEncoding") == "base64":
        node.setdefault("format", "byte")
    return node


def _also(node: Schema, keyword: str, value: Any) -> None:
    """Add a constraint, through `allOf` if its keyword is taken."""
    if keyword in node:
        demand(node, {keyword: value})
    else:
        node[keyword] = value


def _null() -> Schema:
    # There is no null type, and `nullable` counts only beside a type.
    return {"type": "string", "nullable": True, "enum": [None]}


def _add_type(names: list[str], node: Schema) -> None:
    branches = [{"type": name} for name in names if name != "null"]
    if not branches:
        node.update(type="string", nullable=True)
        if node.get("enum") != [None]:
            _also(node, "enum", [None])
        return
    typed: list[Schema] = branches if len(branches) > 1 else [node]
    for schema, branch in zip(typed, branches, strict=True):
        schema.update(branch)
        if "null" in names:
            schema["nullable"] = True
        if schema["type"] == "array":
            schema.setdefault("items", {})
    if len(branches) > 1:
        _also(node, "anyOf", branches)


def _fold_null(node: Schema) -> Schema:
    """Write a union with null as `nullable`, and a union of one as its member."""
    if "anyOf" not in node:
        return node
    branches = [branch for branch in node["anyOf"] if branch != _null()]
    if len(branches) < len(node["anyOf"]):
        plain = [b for b in branches if "type" in b and not _COMBINATORS & b.keys()]
        if not plain:
            return node
        for branch in plain:
            branch["nullable"] = True
            if None not in branch.get("enum", [None]):
                branch["enum"] = [*branch["enum"], None]
    beside = {keyword: value for keyword, value in node.items() if keyword != "anyOf"}
    if len(branches) == 1 and all(k in ANNOTATIONS or k == "example" for k in beside):
        return {**branches[0], **beside}
    return {**node, "anyOf": branches}


# For each `unevaluated*`: its plain counterpart, and the keywords that name keys or positions.
_EVALUATING = {
    "unevaluatedProperties": ("additionalProperties", ("properties", "patternProperties")),
    "unevaluatedItems": ("items", ("prefixItems",)),
}


def _restate_unevaluated(root: Schema, node: Schema) -> Schema:
    """Copy `node`, keeping only the `unevaluated*` keywords that have no other form.

    They have one when the keys and positions that a schema evaluates do not depend on the data.
    """
    result = dict(node)
    for keyword in filter(node.__contains__, _EVALUATING):
        rest, naming = _EVALUATING[keyword]
        beside = Place(root).of({key: value for key, value in node.items() if key != keyword})
        always, possibly = beside.whole, beside.possible
        if node[keyword] in (True, {}) or _any_has(always, {keyword, rest}):
            del result[keyword]  # It refuses nothing.
            continue
        varies = _any_has(possibly, {keyword, rest}) or (
            rest == "items" and _any_has(possibly, {"contains"})
        )
        if varies or any(_named(always, word) != _named(possibly, word) for word in naming):
            continue
        result[rest] = result.pop(keyword)
        for word in naming:
            if named := _named(always, word):
                named |= _by_key(node.get(word, {}))
                result[word] = list(named.values()) if word == "prefixItems" else named
    return result


def _any_has(places: list[Place], keywords: set[str]) -> bool:
    return any(keywords & place.schema.keys() for place in places)


def _named(places: list[Place], keyword: str) -> dict[Any, Any]:
    """The keys or positions that any of `places` has under `keyword`, each taking any value."""
    return {key: True for place in places for key in _by_key(place.schema.get(keyword, {}))}


def _by_key(held: list[Any] | Schema) -> dict[Any, Any]:
    return dict(enumerate(held)) if isinstance(held, list) else held


_COMBINERS = ("allOf", "anyOf", "oneOf")
_MAX_OUTLINED = 5000


def with_items(schema: Schema) -> Schema:
    """Add `items` to every array, even a tuple or a bare list: model APIs refuse one without."""

    def complete(node: Schema) -> Schema:
        if "array" in type_list(node):
            node.setdefault("items", {})
        return node

    return transform(schema, complete)


def with_true_formats(output: Schema) -> Schema:
    """Clients reject a result that breaks a `format`, so one that may not hold is `x-format`."""
    demoted: list[Path] = []

    def demote(node: Schema, path: Path) -> Schema:
        node = map_subschemas(node, lambda part, keys: demote(part, path + keys))
        if node.get("format") in _LOOSE_FORMATS and node.get("pattern") != formats.WITH_OFFSET:
            node["x-format"] = node.pop("format")
            demoted.append(path)
        return node

    return keep_loose(demote(output, ()), demoted)


def keep_loose(schema: Schema, loosened: list[Path]) -> Schema:
    """Drop or weaken each keyword under which a `loosened` place would make the whole stricter."""
    affected = {path[:n] for path in loosened for n in range(len(path) + 1)}

    def visit(source: Schema, path: Path) -> Schema:
        def may_be_looser(keyword: str) -> bool:
            held = {keyword: source.get(keyword)}
            return keyword in source and (
                (*path, keyword) in affected or "$ref" in keywords_in(held)
            )

        node = map_subschemas(source, lambda part, keys: visit(part, path + keys))
        if may_be_looser("oneOf"):
            node.setdefault("anyOf", node.pop("oneOf"))
        dropped = list(filter(may_be_looser, ("not", "if")))
        if may_be_looser("contains"):
            dropped.append("maxContains")
        if dropped or path in affected:
            dropped += UNEVALUATED
        return {keyword: value for keyword, value in node.items() if keyword not in dropped}

    return visit(schema, ()) if loosened else schema


def as_one_object(schema: Schema, also_refused: Collection[str] = ()) -> Schema:
    """Rewrite a localized schema with a literal `type: object` root, as model APIs and MCP demand.

    A root `allOf` is merged. A root union becomes one object with the keys of all its branches,
    and its description says which go together. Keywords in `also_refused` move there too.

    Raises:
        SchemaError: No object fits the schema.
    """
    if "object" not in (root := Place(schema)).types or root.members is not None:
        raise SchemaError(
            "the root of its input schema is not an object; "
            "wrap it in a model with one field, or use @tool, which names each parameter"
        )
    refused = [*_COMBINERS, *also_refused]
    if schema.keys().isdisjoint(refused):
        return {**schema, "type": "object", "properties": schema.get("properties", {})}

    # References to the root, or into it, must go on meaning what was there.
    definitions: Schema = {}
    root = Place(embed(schema, "Input", definitions) | {"$defs": definitions})
    result = {k: v for k, v in root.merged.schema.items() if k not in ("$defs", "discriminator")}
    result |= {"type": "object", "properties": _properties(root)}
    if branches := _innermost_branches(root):
        always = frozenset.intersection(*(branch.required for branch in branches)) | root.required
        result["required"] = [key for key in result["properties"] if key in always]
        result["required"] += sorted(always - result["properties"].keys())
        if all(map(_is_closed, branches)):
            result["additionalProperties"] = False
    moved = {keyword: result.pop(keyword) for keyword in refused if keyword in result}
    if moved := _outline(moved, root, result["properties"]):
        note = f"Must also satisfy: {json.dumps(moved, ensure_ascii=False)}"
        result["description"] = "\n".join(filter(None, (result.get("description"), note)))
    used = used_definitions(result, definitions)
    return {**result, "$defs": used} if used else result


def used_definitions(schema: Schema, definitions: Schema) -> Schema:
    """Select the `definitions` that `schema` refers to, directly or through one another."""

    def named_in(part: Any) -> list[str]:
        paths = map(keys_of, references_in(part))
        return [path[1] for path in paths if path[:1] == ("$defs",) and path[1] in definitions]

    names = reachable(named_in(schema), lambda name: named_in(definitions[name]))
    return {name: definitions[name] for name in names}


def _innermost_branches(root: Place) -> list[Place]:
    """The branches of the root's unions that can be objects and hold no further union."""
    return [
        branch
        for place in root.alternatives
        for union in place.unions.values()
        for branch in union
        if "object" in branch.types and not any(part.unions for part in branch.whole)
    ]


def _is_closed(place: Place) -> bool:
    flat = place.merged.schema
    rest = flat.get("additionalProperties", flat.get("unevaluatedProperties"))
    return rest is False and "patternProperties" not in flat


def _properties(root: Place) -> Schema:
    """Every key that the root may have, with a schema that holds whichever branch is taken."""
    shared: dict[str, list[Any]] = {}
    varying: dict[str, list[Any]] = {}
    for place in root.alternatives:
        for key, value in place.schema.get("properties", {}).items():
            found = (shared if place in root.whole else varying).setdefault(key, [])
            if value is not False:
                found.append(value)
    properties = {key: reduce(both, distinct(values)) for key, values in shared.items() if values}
    # A branch that is a map has every key. One that is merely open is not counted, or no key
    # would keep its type.
    rests = (place.schema.get("additionalProperties") for place in root.alternatives)
    map_values = [rest for rest in rests if isinstance(rest, dict) and rest]
    for key, values in varying.items():
        if values and properties.get(key, True) in (True, {}):
            properties[key] = _union_of(distinct(values + map_values))
    return properties


def _union_of(schemas: list[Any]) -> Any:
    """Return a schema that takes what any of these does. A union's tags become one `enum`."""
    if len(schemas) == 1:
        return schemas[0]
    places = [Place(schema) for schema in schemas]
    is_tag = all(
        place.types == {"string"} and place.members and "description" not in place.schema
        for place in places
    )
    if not is_tag:
        return {"anyOf": schemas}
    members = [member for place in places for member in place.members or ()]
    return {"type": "string", "enum": list(dict.fromkeys(members))}


def _outline(conditions: Schema, root: Place, properties: Schema) -> Schema:
    """Write out the branches in `conditions`, without what the root's `properties` already say."""
    room = _MAX_OUTLINED

    def brief(schema: Schema | bool) -> Schema:
        flat = {k: v for k, v in root.of(schema).merged.schema.items() if k != "$defs"}
        if flat.get("type") == "object":
            del flat["type"]
        if own := flat.get("properties"):
            flat["properties"] = {k: {} if v == properties.get(k) else v for k, v in own.items()}
        return flat

    def written(keyword: str, value: Any, depth: int) -> Any:
        nonlocal room
        if keyword not in _COMBINERS:
            return value
        is_left_as_is = depth > 2 or room < 0  # Nested unions multiply.
        room -= len(value)
        if is_left_as_is:
            return value
        return [{k: written(k, v, depth + 1) for k, v in brief(part).items()} for part in value]

    return {keyword: written(keyword, value, 0) for keyword, value in conditions.items()}
