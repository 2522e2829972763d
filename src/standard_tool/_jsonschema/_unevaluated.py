"""Restates `unevaluatedProperties` and `unevaluatedItems` with keywords that older dialects have.

That is possible when the keys and positions that a schema evaluates do not depend on the data.
"""

from standard_tool._jsonschema._view import Place, reachable
from standard_tool._jsonschema._walk import IN_PLACE, Schema, subschemas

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
        beside = Place(root).of({key: value for key, value in node.items() if key != keyword})
        always = [place.schema for place in beside.whole]
        sometimes = [p.schema for p in reachable([beside], _in_place) if p not in beside.whole]
        restated = restate(always, sometimes, rest)
        result.update({keyword: rest} if restated is None else restated)
    return result


def _in_place(place: Place) -> list[Place]:
    """The schemas that may apply to the same value because of this one."""
    held = [place.of(part) for keys, part in subschemas(place.schema) if keys[0] in IN_PLACE]
    return place.conjuncts + held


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
