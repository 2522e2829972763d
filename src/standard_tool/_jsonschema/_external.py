"""Prepares an external JSON Schema for the check: upgraded to draft 2020-12, and within limits.

The limits refuse schemas that would make jsonschema-rs, or our own code, hang or abort the process.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice

from standard_tool._json import Limits
from standard_tool._jsonschema import hints
from standard_tool._jsonschema._canonical import plain
from standard_tool._jsonschema._merge import UNEVALUATED
from standard_tool._jsonschema._refs import (
    IDENTIFIERS,
    fresh_name,
    keys_of,
    localize,
    pointer,
    resolve,
)
from standard_tool._jsonschema._walk import (
    ANNOTATIONS,
    IN_PLACE,
    MAPS,
    Schema,
    demand,
    keywords_in,
    nodes_in,
    subschemas,
    transform,
)
from standard_tool.errors import SchemaError

_LIMITS = Limits(max_bytes=2**24, max_depth=200)
_MAX_SUBSCHEMAS = 100_000
# Compiling takes time in the square of this.
_MAX_TARGETS = 10_000
_MAX_CHAIN = 200
# The engine remembers a reference's result, except while it goes round a loop.
_MAX_LOOP_STEPS = 100_000
# Each of these can double the engine's work.
_MAX_NESTED_UNEVALUATED = 10
_MAX_DYNAMIC_NAMES = 8
_SAME_VALUE = IN_PLACE | {"not"}
_REREAD = IN_PLACE | {"contains"}


def adopt(
    schema: Schema, *, ecma: bool = True, repair: Callable[[Schema], Schema] = dict
) -> Schema:
    """Copy an external schema of any draft as draft 2020-12, or raise `SchemaError` past a limit.

    Nothing is compiled, and malformed keywords are left for compiling to report. With `ecma`, its
    patterns get a hint that they mean what ECMA-262 says, as the specification has it. `repair`
    gets the schema first, once it is known to be small enough to walk.
    """
    _subschemas_of(schema)  # Count first: shared dicts can make a walk exponential.
    nodes = _subschemas_of(document := upgrade(plain(repair(schema), _LIMITS)))
    keywords = set[str]().union(*nodes)
    if not keywords.isdisjoint(("$ref", "$dynamicRef")):
        document = _with_checked_references(document, nodes, keywords)
    if keywords & UNEVALUATED and _nested_unevaluated(document) > _MAX_NESTED_UNEVALUATED:
        raise _too_costly(
            f"nests over {_MAX_NESTED_UNEVALUATED} unevaluatedProperties or unevaluatedItems"
        )
    if keywords.isdisjoint({*hints.HIDDEN, "pattern", "patternProperties", "$ref"}):
        return document

    def rehint(node: Schema) -> Schema:
        node = {keyword: value for keyword, value in node.items() if keyword not in hints.HIDDEN}
        has_pattern = "pattern" in node or "patternProperties" in node
        return node | {hints.ECMA: True} if ecma and has_pattern else node

    return transform(document, rehint)


def _too_costly(cause: str) -> SchemaError:
    return SchemaError(f"the schema is too costly to check: it {cause}; simplify it")


def _subschemas_of(schema: Schema, room: int = _MAX_SUBSCHEMAS) -> list[Schema]:
    found = [schema]
    for node in islice(found, room + 1):
        found += [subschema for _, subschema in subschemas(node)]
        if len(found) > room:
            raise _too_costly(f"has over {_MAX_SUBSCHEMAS:,} subschemas")
    return found


def _with_checked_references(document: Schema, nodes: list[Schema], keywords: set[str]) -> Schema:
    """Refuse costly references. Copy targets outside the subschemas into `$defs`."""
    anchors = {str(node["$dynamicAnchor"]) for node in nodes if "$dynamicAnchor" in node}
    if len(anchors) > _MAX_DYNAMIC_NAMES:
        raise _too_costly(f"has over {_MAX_DYNAMIC_NAMES} names in $dynamicAnchor")
    local = document
    if not keywords.isdisjoint(IDENTIFIERS):
        with suppress(AttributeError, TypeError, ValueError):  # Malformed: compiling says how.
            local = localize(transform(document, _as_static))
    gathered = _gathered(local)
    _refuse_long_chains(gathered)
    return document if gathered is local or "$dynamicRef" in keywords else gathered


def _as_static(node: Schema) -> Schema:
    if "$dynamicRef" in node:
        demand(node, {"$ref": node.pop("$dynamicRef")})
    return node


def _target(root: Schema, node: Schema) -> Schema | None:
    with suppress(SchemaError):
        if isinstance(ref := node.get("$ref"), str):
            found = resolve(root, ref)
            return found if isinstance(found, dict) else None
    return None


def _gathered(root: Schema) -> Schema:
    """Copy into `$defs` each target that lies under an unknown keyword, where no walk goes."""
    nodes = _subschemas_of(root)
    known = set(map(id, nodes))
    own = root.get("$defs", {})
    definitions = dict(own) if isinstance(own, dict) else {}
    moved: dict[str, str] = {}
    seen = set()
    for node in nodes:
        if not isinstance(ref := node.get("$ref"), str) or ref in seen:
            continue
        seen.add(ref)
        if len(seen) > _MAX_TARGETS:
            raise _too_costly(f"refers to over {_MAX_TARGETS:,} definitions")
        if (target := _target(root, node)) is not None and id(target) not in known:
            definitions[name := fresh_name(keys_of(ref)[-1], definitions)] = target
            moved[ref] = pointer(("$defs", name))
            nodes += _subschemas_of(target, _MAX_SUBSCHEMAS - len(nodes))

    def repoint(node: Schema) -> Schema:
        return node | {"$ref": moved[node["$ref"]]} if str(node.get("$ref")) in moved else node

    return transform({**root, "$defs": definitions}, repoint) if moved else root


def _refuse_long_chains(root: Schema) -> None:
    """Follow the subschemas that apply to one and the same value, as the engine will."""
    following: dict[int, list[int]] = {}  # Subschemas are known by their ids.
    for node in nodes_in(root):
        parts = [part for keys, part in subschemas(node) if keys[0] in _SAME_VALUE]
        following[id(node)] = [id(p) for p in (*parts, _target(root, node)) if p is not None]
    lengths: dict[int, int] = {}
    in_loops: set[int] = set()
    room = _MAX_LOOP_STEPS

    def longest(node: int, chain: tuple[int, ...]) -> int:
        """The length of the longest chain from `node`. It is remembered unless it meets a loop."""
        nonlocal room
        if node in chain:
            return 0
        if len(chain) + lengths.get(node, 0) > _MAX_CHAIN:
            raise _too_costly(
                f"has a chain of over {_MAX_CHAIN} $ref, allOf, anyOf or the like for one value"
            )
        if node in lengths:
            return lengths[node]
        if len(chain) < 2 and node in in_loops:
            return 1  # Another entry to a loop that was already followed.
        room -= node in in_loops
        if room < 0:
            raise _too_costly(
                f"has references that loop on one value for over {_MAX_LOOP_STEPS:,} steps"
            )
        length = 1 + max((longest(part, (*chain, node)) for part in following[node]), default=0)
        if all(part in lengths for part in following[node]):
            lengths[node] = length
        else:
            in_loops.add(node)
        return length

    for start in following:
        longest(start, ())


def _nested_unevaluated(node: Schema) -> int:
    """The nesting depth of `unevaluated*` keywords that make the engine revisit subschemas."""
    rereads = bool(node.keys() & UNEVALUATED and node.keys() & _REREAD)
    return rereads + max((_nested_unevaluated(part) for _, part in subschemas(node)), default=0)


_DRAFT_URI = re.compile(r"https?://json-schema\.org/draft(?:-0([467])|/(2019)-09)/schema#?")
_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_ANCHOR = "recursive"

# An older draft ignores these keywords, so an upgrade must drop them.
_INTRODUCED_IN = {
    6: ("$id", "const", "contains", "propertyNames"),
    7: ("else", "if", "then"),
    2019: (
        "$anchor", "$recursiveAnchor", "$recursiveRef", "dependentRequired", "dependentSchemas",
        "maxContains", "minContains", "unevaluatedItems", "unevaluatedProperties",
    ),
    2020: ("$dynamicAnchor", "$dynamicRef", "prefixItems"),
}  # fmt: skip
_KEPT_BESIDE_REF = ANNOTATIONS | {"$ref", "$defs", "definitions"}


def upgrade(schema: Schema) -> Schema:
    """Return the 2020-12 form of a draft 4, 6, 7 or 2019-09 schema, and any other one unchanged.

    Where no draft is named, the forms that 2020-12 dropped are read as the old drafts did.
    Malformed keywords are left for the metaschema to report.
    """
    if "$schema" in schema:
        named = _DRAFT_URI.fullmatch(str(schema["$schema"]))
        if not named:
            return schema
        schema = transform(schema, partial(_as_read_by, int(named[1] or named[2])))
    elif not any(map(_has_old_syntax, nodes_in(schema))):
        return schema

    renames = {"additionalItems": "items", "dependencies": "dependentSchemas"}
    if "$defs" not in keywords_in(schema):
        renames["definitions"] = "$defs"
    # With one anchor, a `$recursiveRef` leads to the root of its own resource, as `#` does.
    extended = sum(node.get("$recursiveAnchor") is True for node in nodes_in(schema)) > 1
    return transform(schema, partial(_upgrade_node, renames, extended))


def upgrade_bounds(node: Schema) -> None:
    """Rewrite in place the boolean exclusive bounds of draft 4 and OpenAPI 3.0."""
    for exclusive, inclusive in _BOUNDS.items():
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and inclusive in node:
            node[exclusive] = node.pop(inclusive)


def _has_old_syntax(node: Schema) -> bool:
    return (
        isinstance(node.get("items"), list)
        or "dependencies" in node
        or any(isinstance(node.get(keyword), bool) for keyword in _BOUNDS)
        or str(node.get("$id")).startswith("#")
    )


def _as_read_by(draft: int, node: Schema) -> Schema:
    """Keep only what `draft` gives a meaning to."""
    node.pop("$schema", None)
    for introduced, keywords in _INTRODUCED_IN.items():
        if introduced > draft:
            for keyword in keywords:
                node.pop(keyword, None)
    if draft == 4 and "id" in node:
        node["$id"] = node.pop("id")
    if draft <= 7 and "$ref" in node:
        return {keyword: node[keyword] for keyword in node if keyword in _KEPT_BESIDE_REF}
    return node


def _upgrade_node(renames: dict[str, str], extended: bool, node: Schema) -> Schema:
    if isinstance(node.get("items"), list):
        if prefix := node.pop("items"):
            node["prefixItems"] = prefix
        if "additionalItems" in node:
            node["items"] = node["additionalItems"]
    node.pop("additionalItems", None)
    upgrade_bounds(node)

    if isinstance(node.get("dependencies"), dict):
        for name, needs in node.pop("dependencies").items():
            keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            node[keyword] = {**node.get(keyword, {}), name: needs}

    if "definitions" in node and "definitions" in renames:
        node["$defs"] = node.pop("definitions")
    return _upgrade_references(node, renames, extended)


def _upgrade_references(node: Schema, renames: dict[str, str], extended: bool) -> Schema:
    if isinstance(node.get("$id"), str):
        uri, _, anchor = node.pop("$id").partition("#")
        if uri:
            node["$id"] = uri
        if anchor and not anchor.startswith("/"):
            node["$anchor"] = anchor
    if isinstance(node.get("$ref"), str):
        node["$ref"] = _repoint(node["$ref"], renames)

    if node.pop("$recursiveAnchor", None) is True and extended:
        node["$dynamicAnchor"] = _ANCHOR
    if node.pop("$recursiveRef", None):
        if extended:
            node["$dynamicRef"] = f"#{_ANCHOR}"
        elif "$ref" in node:
            demand(node, {"$ref": "#"})
        else:
            node["$ref"] = "#"
    return node


def _repoint(ref: str, renames: dict[str, str]) -> str:
    """Make a JSON pointer follow the keywords that were renamed."""
    uri, _, pointer = ref.partition("#/")
    if not pointer or _DRAFT_URI.fullmatch(uri):
        return ref
    tokens = pointer.split("/")
    position = 0
    while position < len(tokens):
        keyword = tokens[position]
        indexed = position + 1 < len(tokens) and tokens[position + 1].isdigit()
        tokens[position] = (
            "prefixItems" if keyword == "items" and indexed else renames.get(keyword, keyword)
        )
        position += 2 if indexed or keyword in MAPS else 1
    return f"{uri}#/{'/'.join(tokens)}"
