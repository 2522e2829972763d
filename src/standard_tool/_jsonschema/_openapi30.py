"""JSON Schema 2020-12 as an OpenAPI 3.0 Schema Object: self-contained, and never stricter."""

import operator
from typing import Any

from standard_tool._jsonschema._refs import inline
from standard_tool._jsonschema._unevaluated import restate_unevaluated
from standard_tool._jsonschema._walk import ANNOTATIONS, Schema, as_dict, demand, type_list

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


def to_openapi30(root: Schema) -> Schema:
    """Convert a schema whose references are all local pointers."""
    return _Converter().convert(inline(root))


class _Converter:
    def __init__(self) -> None:
        # A looser subschema makes `not` and `oneOf` stricter, so those two watch this count.
        self._losses = 0

    def convert(self, schema: Schema | bool) -> Schema:
        if isinstance(schema, bool):
            return as_dict(schema)
        source = restate_unevaluated(schema, schema)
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
        self._losses += any(repr(member) != repr(members[0]) for member in members)
        node["items"] = self._any_of(members)

    def _any_of(self, schemas: list[Schema | bool]) -> Schema:
        # By `repr`, because `==` takes true for 1.
        distinct = list({repr(s): s for s in schemas if s is not False}.values())
        if not distinct:
            return self.convert(False)
        if True in distinct or {} in distinct:
            return {}
        return self.convert({"anyOf": distinct})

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
    """Spell a union with null as `nullable`, and a union of one as its member."""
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
