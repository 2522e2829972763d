"""The canonical form: equivalent schemas look alike, whichever library made them."""

from collections import Counter
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

from standard_tool._issues import format_issues
from standard_tool._json import (
    OUTPUT_LIMITS,
    InvalidData,
    Limits,
    Path,
    copy_json,
    json_form,
    member_order,
)
from standard_tool._jsonschema import formats, hints
from standard_tool._jsonschema._merge import merge
from standard_tool._jsonschema._refs import (
    IDENTIFIERS,
    follow,
    inline,
    is_by_name,
    localize,
    references_in,
    resolve,
)
from standard_tool._jsonschema._walk import (
    ANNOTATIONS,
    TYPE_KEYWORDS,
    Schema,
    as_dict,
    demand,
    json_type,
    keywords_in,
    map_subschemas,
    nodes_in,
    transform,
    type_list,
)
from standard_tool.errors import SchemaError

_OUTER = ANNOTATIONS | {"$defs", hints.ATTRIBUTE}
_NULL = {"type": "null"}
_KEYWORDS_OF = TYPE_KEYWORDS | {
    "string": TYPE_KEYWORDS["string"] | {hints.OFFSET, hints.LOOSE_FORMAT},
    "array": TYPE_KEYWORDS["array"] | {hints.UNORDERED},
}
_TYPED = frozenset().union(*_KEYWORDS_OF.values())
_NO_OPS: dict[str, tuple[Any, ...]] = {
    "items": ({}, True),
    "minItems": (0,),
    "minLength": (0,),
    "minProperties": (0,),
    "prefixItems": ([],),
    "propertyNames": ({}, True),
    "required": ([],),
    "uniqueItems": (False,),
    "default": ([], {}),
    "description": ("", None),
}


def plain(schema: Any, limits: Limits = OUTPUT_LIMITS) -> Schema:
    """Copy a schema as JSON data."""
    try:
        copied: Schema = copy_json(schema, limits, json_form)
    except InvalidData as error:
        raise SchemaError(
            f"the schema is too large or not JSON: {format_issues(error.issues)}"
        ) from None
    return copied


def canonical(schema: Schema, mode: str) -> Schema:
    """Return a bridge's schema for "input" or "output" in the canonical form."""
    schema = plain(transform(schema, partial(_prepare, mode=mode)))
    keywords = keywords_in(schema)
    if not keywords.isdisjoint(IDENTIFIERS):
        schema = localize(schema)
    if "$ref" in keywords or "$defs" in keywords:
        schema = _inline_definitions(schema)
    schema = transform(schema, partial(_canonical_node, mode=mode))
    return follow(schema, schema)


def _prepare(node: Schema, mode: str) -> Schema:
    default = node.pop("default", node)
    if default is not node and mode == "input":
        with suppress(InvalidData):
            node["default"] = copy_json(default, OUTPUT_LIMITS, json_form)
    for keyword in formats.BOUNDS.keys() & node.keys():
        if isinstance(bound := node[keyword], Decimal | float):
            if Decimal(bound).is_infinite() and (bound < 0) == keyword.endswith("inimum"):
                del node[keyword]
            elif Decimal(bound).is_finite():
                node[keyword] = int(bound) if bound == int(bound) else float(bound)
    if isinstance(tag := node.pop("discriminator", None), dict):
        branches = node.pop("oneOf", None) or node.get("anyOf", ())
        required = {"required": [tag["propertyName"]]}
        node["anyOf"] = [_each_branch(branch, required) for branch in branches]
    return node


def _each_branch(node: Schema, extra: Schema) -> Schema:
    if "anyOf" in node and "properties" not in node:
        return {**node, "anyOf": [_each_branch(branch, extra) for branch in node["anyOf"]]}
    return node if node == _NULL else merge(node, extra)


def _inline_definitions(root: Schema) -> Schema:
    """Keep as definitions only the models that are shared or recursive."""
    uses = references_in({k: v for k, v in root.items() if k != "$defs"})
    counts = Counter(["#"])
    for ref in uses:  # It grows by what each target refers to.
        counts[ref] += 1
        if counts[ref] == 1:
            uses += references_in(resolve(root, ref))
    if not all(map(is_by_name, counts)):
        return root
    shared = {ref: as_dict(resolve(root, ref)) for ref in counts if counts[ref] > 1}
    kept = {ref for ref, target in shared.items() if keywords_in(target) & {"properties", "$ref"}}
    result = inline(root, kept)
    for node in nodes_in(result) if kept else ():
        # A union demands its tag, which a definition may do already.
        target = shared.get(node.get("$ref", ""), {})
        if set(node.get("required", ())) <= set(target.get("required", ())):
            node.pop("required", None)
    return result


def _canonical_node(node: Schema, mode: str) -> Schema:
    if "propertyNames" in node:
        node["propertyNames"] = _key_schema(node["propertyNames"])
    for keyword in _NO_OPS.keys() & node.keys():
        if node[keyword] in _NO_OPS[keyword]:
            del node[keyword]
    if len(parts := node.get("allOf", ())) == 1:
        node = merge(parts[0], {k: v for k, v in node.items() if k != "allOf"})
    if "enum" in node or "const" in node:
        node = _choices(node)
    elif isinstance(node.get("type"), list) and "anyOf" not in node:
        node = _split_types(node, mode)
    else:
        _strings(node, mode)
        _containers(node)
    return _union(node) if "anyOf" in node else node


def _split(node: Schema) -> tuple[Schema, Schema]:
    """Split a schema into what describes a field and what constrains its value."""
    outer = {k: v for k, v in node.items() if k in _OUTER}
    return outer, {k: v for k, v in node.items() if k not in _OUTER}


def _split_types(node: Schema, mode: str) -> Schema:
    outer, inner = _split(node)
    kinds = inner.pop("type")
    branches = []
    if inner.get("format") == "decimal":
        branches.append(_canonical_node(inner.copy(), mode))
        kinds = [kind for kind in kinds if kind == "null"]
    for kind in kinds:
        own = _KEYWORDS_OF.get(kind, ())
        kept = {k: v for k, v in inner.items() if k in own or k not in _TYPED}
        branches.append(
            dict(_NULL) if kind == "null" else _canonical_node({"type": kind, **kept}, mode)
        )
    return {"anyOf": branches, **outer}


def _choices(node: Schema) -> Schema:
    members = [node.pop("const")] if "const" in node else node["enum"]
    node.pop("enum", None)
    if kinds := set(type_list(node)):
        del node["type"]
        kinds |= {"integer"} if "number" in kinds else set()
        members = [member for member in members if json_type(member) in kinds]
    values = list({member_order(m): m for m in members if m is not None}.values())
    outer, inner = _split(node)
    if members and not values:
        return {**_NULL, **outer}
    kinds = {json_type(value) for value in values}
    kinds -= {"integer"} if "number" in kinds else set()
    choice = {
        **({"type": kinds.pop()} if len(kinds) == 1 else {}),
        **({"const": values[0]} if len(values) == 1 else {"enum": values}),
        **inner,
    }
    return {"anyOf": [choice, dict(_NULL)], **outer} if None in members else {**choice, **outer}


def _union(node: Schema) -> Schema:
    flat: list[Any] = []
    for branch in node.pop("anyOf"):
        outer, inner = _split(branch := as_dict(branch))
        if inner.keys() == {"anyOf"}:
            flat += inner["anyOf"]
            node = {**outer, **node}
        else:
            flat.append(branch)
    if any(not _split(branch)[1] for branch in flat):
        return node
    bare = [b for b in flat if b.keys() - {"type", hints.NAMES} in ({"enum"}, {"const"})]
    if len(bare) > 1:
        joined = _choices({"enum": [m for b in bare for m in b.get("enum", [b.get("const")])]})
        if names := {k: name for b in bare for k, name in b.get(hints.NAMES, {}).items()}:
            joined[hints.NAMES] = names
        flat = [joined if branch in bare else branch for branch in flat]
    branches = [branch for i, branch in enumerate(flat) if branch not in flat[:i]]
    branches.sort(key=lambda branch: branch.get("type") == "null")
    return merge(branches[0], node) if len(branches) == 1 else {"anyOf": branches, **node}


def _strings(node: Schema, mode: str) -> None:
    name = node.get("format")
    if name == "decimal":
        node["type"] = ["number", "string"] if mode == "input" else "string"
        _add_pattern(node, formats.UNSIGNED_DECIMAL if _unsigned(node) else formats.DECIMAL)
    if name in formats.PARSERS:
        node[hints.PARSED] = True
    if (offset := node.pop(hints.OFFSET, None)) is not None:
        pattern = formats.WITH_OFFSET if offset else formats.WITHOUT_OFFSET
        _add_pattern(node, pattern)
    if node.get("contentEncoding") == "base64":
        _add_pattern(node, formats.BASE64)
        node.setdefault(hints.PARSED, "base64")


def _add_pattern(node: Schema, pattern: str) -> None:
    if node.setdefault("pattern", pattern) != pattern:
        demand(node, {"pattern": pattern})


def _unsigned(node: Schema) -> bool:
    """JSON Schema has no bounds for strings, but a pattern can at least state the sign."""
    return bool(max(node.get("minimum", -1), node.get("exclusiveMinimum", -1)) >= 0)


def _containers(node: Schema) -> None:
    if node.get("items") is False:
        del node["items"]
        length = len(node.get("prefixItems", ()))
        node["maxItems"] = min(length, node.get("maxItems", length))
    if node.get("additionalProperties") in ({}, True):
        node["additionalProperties"] = True
        if "properties" not in node:
            del node["additionalProperties"]
    if node.get("type") == "object" and "properties" in node:
        if "unevaluatedProperties" not in node:
            node.setdefault("additionalProperties", False)
        if "required" in node:
            places = {name: i for i, name in enumerate(node["properties"])}
            node["required"] = sorted(node["required"], key=lambda name: places.get(name, -1))


def _key_schema(node: Schema | bool) -> Schema | bool:
    """Restate a key type's schema for the text that keys are on the wire."""
    if isinstance(node, bool):
        return node
    node = _split(node)[1]
    kind = node.pop("type", None)
    if "anyOf" in node:
        node["anyOf"] = [_key_schema(branch) for branch in node["anyOf"] if branch != _NULL]
    elif "enum" in node or "const" in node or kind == "boolean":
        members = [node.pop("const")] if "const" in node else node.get("enum", [False, True])
        node["enum"] = [m if isinstance(m, str) else str(m).lower() for m in members]
    elif kind == "integer":
        node["pattern"] = formats.UNSIGNED_INTEGER_KEY if _unsigned(node) else formats.INTEGER_KEY
    elif kind == "number":
        node.update({"format": "decimal", "pattern": formats.DECIMAL, hints.PARSED: True})
    return node


# These describe the same object as their parent does, and list only some of its keys.
_PARTIAL = frozenset({"if", "then", "else", "not", "dependentSchemas", "allOf"})


def with_unknown(schema: Schema, unknown: str, keys: Path = ()) -> Schema:
    """Make every object with properties refuse (`"forbid"`) or drop (`"ignore"`) other keys."""
    node = map_subschemas(schema, lambda sub, keys: with_unknown(sub, unknown, keys))
    parts = [part for part in node.get("allOf", ()) if isinstance(part, dict)]
    if any("properties" in part or "$ref" in part for part in parts):
        raise SchemaError(
            f"unknown={unknown!r} cannot be applied to an object composed with allOf; "
            "say it in the schema, with unevaluatedProperties"
        )
    others = node.get("additionalProperties")
    if "properties" not in node or (keys and keys[0] in _PARTIAL):
        return node
    if unknown == "forbid":
        node["additionalProperties"] = False
    elif others is None or others is False:
        node.update({"additionalProperties": True, hints.STRIP: True})
    return node
