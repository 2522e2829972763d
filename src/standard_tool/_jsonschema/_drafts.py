"""Reads the older drafts of JSON Schema, so that everything else needs to know only 2020-12."""

import re
from functools import partial

from standard_tool._jsonschema._walk import ANNOTATIONS, Schema, demand, transform, walk

_DRAFT_URI = re.compile(r"https?://json-schema\.org/draft(?:-0([467])|/(2019)-09)/schema#?")
_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_ANCHOR = "recursive"

# An older draft ignores these keywords, so an upgrade must not bring them to life.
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
_FOLLOWED_BY_A_NAME = frozenset(
    {"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"}
)


def upgrade(schema: Schema) -> Schema:
    """Give the 2020-12 form of a draft 4, 6, 7 or 2019-09 schema, and any other one unchanged.

    Where no draft is named, the spellings that 2020-12 gave up are read as the old drafts did.
    Malformed keywords are left for the metaschema to report.
    """
    if "$schema" in schema:
        named = _DRAFT_URI.fullmatch(str(schema["$schema"]))
        if not named:
            return schema
        schema = transform(schema, partial(_as_read_by, int(named[1] or named[2])))
    elif not any(_has_old_spelling(node) for _, node in walk(schema)):
        return schema

    renames = {"additionalItems": "items", "dependencies": "dependentSchemas"}
    if not any("$defs" in node for _, node in walk(schema)):
        renames["definitions"] = "$defs"
    return transform(schema, partial(_respell, renames, _is_extended(schema)))


def upgrade_bounds(node: Schema) -> None:
    """Respell in place the boolean exclusive bounds of draft 4 and OpenAPI 3.0."""
    for exclusive, inclusive in _BOUNDS.items():
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and inclusive in node:
            node[exclusive] = node.pop(inclusive)


def _has_old_spelling(node: Schema) -> bool:
    return (
        isinstance(node.get("items"), list)
        or "dependencies" in node
        or any(isinstance(node.get(keyword), bool) for keyword in _BOUNDS)
        or str(node.get("$id")).startswith("#")
    )


def _is_extended(schema: Schema) -> bool:
    """Tell whether a `$recursiveRef` may lead anywhere but to the root of its own resource."""
    return sum(node.get("$recursiveAnchor") is True for _, node in walk(schema)) > 1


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


def _respell(renames: dict[str, str], extended: bool, node: Schema) -> Schema:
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
    return _respell_references(node, renames, extended)


def _respell_references(node: Schema, renames: dict[str, str], extended: bool) -> Schema:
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
        position += 2 if indexed or keyword in _FOLLOWED_BY_A_NAME else 1
    return f"{uri}#/{'/'.join(tokens)}"
