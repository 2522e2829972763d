"""Keeps pydantic from giving an object to a union member that the schema rules out.

A model that ignores unknown keys would take `{"a": 1}` in `Options | dict[str, int]`, and drop
the key. It would also take whatever the validators of another member have just refused.
"""

from typing import Any

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator

from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CONVERTERS,
    CoreTree,
    Node,
    choices,
    compile_anew,
    map_children,
)


def closed_validator(adapter: TypeAdapter[Any], tree: CoreTree) -> Any:
    """Give a validator for data that has passed the check: the adapter's own, if it will do."""
    members = [c for node in tree.nodes if node["type"] == "union" for c in choices(node)]
    if not any(node["type"] in CLASSES for node in tree.reachable(members)):
        return adapter.validator

    # What a before or wrap validator hands on may well have keys for a model to ignore.
    converters = [node for node in tree.nodes if node["type"] in CONVERTERS]
    converted = set(map(id, tree.reachable(converters)))

    def close(node: Node) -> Node:
        result = map_children(node, close)
        config = node.get("config", {})
        if node["type"] not in CLASSES or "extra_fields_behavior" in config:
            return result
        if id(tree.body(node)) not in converted:
            result["config"] = config | {"extra_fields_behavior": "forbid"}
            if result.get("extra_behavior") == "ignore":  # A TypedDict repeats the default here.
                result["extra_behavior"] = "forbid"
        return result

    return compile_anew(SchemaValidator, close(tree.root), tree.config)
