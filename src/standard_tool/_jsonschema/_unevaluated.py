"""Restates `unevaluatedProperties` and `unevaluatedItems` with keywords that older dialects have.

That is possible when the keys and positions that a schema evaluates do not depend on the data.
"""

from collections.abc import Iterator

from standard_tool._jsonschema._refs import resolve
from standard_tool._jsonschema._walk import Schema, subschemas

_IN_PLACE = frozenset({"allOf", "anyOf", "dependentSchemas", "else", "if", "oneOf", "then"})
_OTHER_PROPERTIES = frozenset({"additionalProperties", "unevaluatedProperties"})
_OTHER_ITEMS = frozenset({"items", "unevaluatedItems"})


def restate_unevaluated(root: Schema, node: Schema) -> Schema:
    """Copy `node`, keeping only the `unevaluated*` keywords that have no other form."""
    result = dict(node)
    for keyword, restate in (("unevaluatedProperties", _properties), ("unevaluatedItems", _items)):
        if keyword not in node:
            continue
        rest = result.pop(keyword)
        if rest in (True, {}):
            continue
        always: list[Schema] = []
        sometimes: list[Schema] = []
        beside = {key: value for key, value in node.items() if key != keyword}
        for part, certain in _in_place(root, beside, True, set()):
            (always if certain else sometimes).append(part)
        restated = restate(always, sometimes, rest)
        result.update({keyword: rest} if restated is None else restated)
    return result


def _in_place(
    root: Schema, node: Schema, certain: bool, seen: set[tuple[str, bool]]
) -> Iterator[tuple[Schema, bool]]:
    """Yield the schemas that apply to the same value as `node`, and whether each always does."""
    yield node, certain
    if "$ref" in node and (node["$ref"], certain) not in seen:
        seen.add((node["$ref"], certain))
        if isinstance(target := resolve(root, node["$ref"]), dict):
            yield from _in_place(root, target, certain, seen)
    for (keyword, *_), subschema in subschemas(node):
        if keyword in _IN_PLACE:
            yield from _in_place(root, subschema, certain and keyword == "allOf", seen)


def _properties(always: list[Schema], sometimes: list[Schema], rest: object) -> Schema | None:
    if any(_OTHER_PROPERTIES & part.keys() for part in always):
        return {}
    if any(_OTHER_PROPERTIES & part.keys() for part in sometimes):
        return None
    restated: Schema = {"additionalProperties": rest}
    for keyword in ("properties", "patternProperties"):
        names = {name: True for part in always for name in part.get(keyword, ())}
        if any(part.get(keyword, {}).keys() - names.keys() for part in sometimes):
            return None
        if names:
            restated[keyword] = names | always[0].get(keyword, {})
    return restated


def _items(always: list[Schema], sometimes: list[Schema], rest: object) -> Schema | None:
    if any(_OTHER_ITEMS & part.keys() for part in always):
        return {}
    length = max(len(part.get("prefixItems", ())) for part in always)
    if any("contains" in part for part in always + sometimes) or any(
        _OTHER_ITEMS & part.keys() or len(part.get("prefixItems", ())) > length
        for part in sometimes
    ):
        return None
    own = always[0].get("prefixItems", [])
    prefix = own + [True] * (length - len(own))
    return {"prefixItems": prefix, "items": rest} if prefix else {"items": rest}
