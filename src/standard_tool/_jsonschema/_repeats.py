"""Writes a repeated enum or record once, since a model is charged for definitions on every request.

Repeats are found by content, so it does not matter which library or parameter each came from.
"""

import json
from collections.abc import Set
from itertools import count

from standard_tool._jsonschema._refs import IDENTIFIERS, is_by_name, pointer
from standard_tool._jsonschema._walk import ANNOTATIONS, Schema, nodes_in, transform

# A reference is harder to read than what it stands for, so it must save this many characters.
_MIN_SAVING = 100
# Frameworks read the other annotations, such as `default`, only on the property itself.
_MOVABLE = ("title", "description", "examples")


def share_repeats(schema: Schema, *, beside_ref: Set[str] = ANNOTATIONS) -> Schema:
    """Return an equivalent schema, in which large repeats are references to its `$defs`.

    Annotations that differ stay where they are. If one is not among those that the reader takes
    `beside_ref`, the reference goes in an `anyOf` of one.
    """
    nodes = nodes_in(schema)
    if sum(map(_is_shareable, nodes[1:])) < 2 or not all(map(_can_move, nodes)):
        return schema
    root = transform(schema, dict)  # A copy, whose nodes are changed in place.
    groups: dict[str, list[Schema]] = {}
    for node in filter(_is_shareable, nodes_in(root)[1:]):
        rules = sorted(item for item in node.items() if item[0] not in ANNOTATIONS)
        groups.setdefault(_text(rules), []).append(node)
    dropped: set[int] = set()
    # The largest go first: what a record holds is no repeat once that record is written once.
    for text in sorted(groups, key=len, reverse=True):
        uses = [node for node in groups[text] if id(node) not in dropped]
        if len(uses) > 1:
            dropped.update(map(id, _share(root, uses, beside_ref)))
    return root


def _is_shareable(node: Schema) -> bool:
    return "enum" in node or "properties" in node


def _can_move(node: Schema) -> bool:
    """Whether moving subschemas leaves this node's identity, and what it refers to, unchanged."""
    return is_by_name(node.get("$ref", "#")) and node.keys().isdisjoint(IDENTIFIERS)


def _share(root: Schema, uses: list[Schema], beside_ref: Set[str]) -> list[Schema]:
    """Point `uses` at one definition, if that is worth it. Return the subschemas that are gone."""
    common = {
        keyword: value
        for keyword, value in uses[0].items()
        if keyword not in ANNOTATIONS
        or (keyword in _MOVABLE and all(use.get(keyword) == value for use in uses))
    }
    definitions = root.get("$defs", {})
    homes = (k for k, v in definitions.items() if v == common and any(v is use for use in uses))
    names = (f"{'Enum' if 'enum' in common else 'Record'}{n}" for n in count(1))
    name = next(homes, None) or next(name for name in names if name not in definitions)
    home = definitions.get(name, common)
    uses = [use for use in uses if use is not home]

    def reference(use: Schema) -> Schema:
        ref = {"$ref": pointer(("$defs", name))}
        own = {keyword: value for keyword, value in use.items() if keyword not in common}
        return (ref if own.keys() <= beside_ref else {"anyOf": [ref]}) | own

    references = list(map(reference, uses))
    added = "" if name in definitions else _text({"$defs": {name: home}})
    if len(_text(uses)) - len(_text(references)) - len(added) < _MIN_SAVING:
        return []
    root["$defs"] = definitions | {name: home}
    gone = [node for use in uses[home is common :] for node in nodes_in(use)]
    for use, replacement in zip(uses, references, strict=True):
        use.clear()
        use.update(replacement)
    return gone


def _text(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
