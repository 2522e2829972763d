"""The quick test: a schema tightened to refuse what is valid, but would still have to be tidied."""

from functools import partial

from standard_tool._check._engine import NEGATING, WHOLE, Test, compile_schema
from standard_tool._jsonschema import (
    Place,
    Schema,
    demand,
    formats,
    hints,
    keywords_in,
    transform,
    type_list,
)


def compile_tidy_test(schema: Schema, *, text: bool = False, integers_only: bool = False) -> Test:
    tightened = transform(schema, _tighten_integers)
    step = _with_patterns if integers_only else partial(_tighten_hinted, Place(schema))
    tightened = transform(tightened, step)
    tight = compile_schema(tightened, text=text)
    if keywords_in(schema).isdisjoint(NEGATING):  # Else a tighter part can loosen the whole.
        return tight
    exact = compile_schema(schema, text=text)
    return lambda data: exact(data) and tight(data)


def _tighten_integers(node: Schema) -> Schema:
    kinds = type_list(node)
    members = node.get("enum", [node.get("const")])
    if kinds == ["integer"] and "$ref" not in node:
        del node["type"]
        node["$ref"] = WHOLE
    elif "number" not in kinds and ("integer" in kinds or int in map(type, members)):
        demand(node, {"if": {"type": "integer"}, "then": {"$ref": WHOLE}})
    return node


def _with_patterns(node: Schema) -> Schema:
    """The engine runs a pattern itself, where it would call Python for each format."""
    if node.get("format") in formats.VALID and hints.LOOSE_FORMAT not in node:
        demand(node, {"pattern": formats.VALID[node.pop("format")]})
    return node


def _tighten_hinted(root: Place, node: Schema) -> Schema:
    if hints.PARSED in node and node.get("format") in formats.SETTLED:
        demand(node, {"pattern": formats.SETTLED[node.pop("format")]})
    node = _with_patterns(node)
    if hints.STRIP in node:
        node["additionalProperties"] = False

    def is_parsed(keyword: str) -> bool:
        places = root.of(node.get(keyword, True)).alternatives
        return any(hints.PARSED in place.schema for place in places)

    # No keyword can tell that two strings are the same once parsed.
    if "propertyNames" in node and is_parsed("propertyNames"):
        demand(node, {"maxProperties": 1})
    if hints.UNORDERED in node and is_parsed("items"):
        demand(node, {"maxItems": 1})
    return node
