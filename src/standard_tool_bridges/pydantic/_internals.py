"""Reads pydantic's core schema, the tree from which it makes its validator and serializer."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import TypeAdapter

Node = dict[str, Any]
Path = tuple[str | int, ...]

CLASSES = frozenset({"dataclass", "model", "typed-dict"})
CONVERTERS = frozenset({"function-before", "function-wrap"})
SEQUENCES = frozenset({"deque", "frozenset", "generator", "list", "set"})
MAPS = frozenset({"counter", "dict", "frozendict", "ordered-dict"})

_CHILD_KEYS = frozenset({
    "arguments_schema", "choices", "computed_fields", "definitions", "extras_schema", "fields",
    "items_schema", "json_schema", "keys_schema", "lax_schema", "python_schema", "return_schema",
    "schema", "serialization", "steps", "values_schema",
})  # fmt: skip
# The nodes that add no level to the data, each with the key of the node that it wraps.
_WRAPPERS = {
    "call": "arguments_schema",
    "json-or-python": "json_schema",
    "lax-or-strict": "lax_schema",
} | dict.fromkeys(
    (
        "custom-error", "default", "definitions", "function-after", "function-before",
        "function-wrap", "json", "missing-sentinel", "nullable",
    ),
    "schema",
)  # fmt: skip


class CoreTree:
    """A core schema, with the config that applies outside any class."""

    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        self.root: Node = dict(adapter.core_schema)
        self.nodes = walk(self.root)
        self._definitions = {node["ref"]: node for node in self.root.get("definitions", ())}
        # Pickling is the one public way to the config that a serializer was made with.
        self.config: Node = adapter.serializer.__reduce__()[1][1] or {}  # type: ignore[assignment]

    def unwrap(self, node: Node) -> Node:
        """Go down through references, defaults and validators to the node that gives the shape."""
        while True:
            if node["type"] == "definition-ref":
                node = self._definitions[node["schema_ref"]]
            elif node["type"] == "chain":
                node = node["steps"][0]
            elif _WRAPPERS.get(node["type"]) in node:
                node = node[_WRAPPERS[node["type"]]]
            else:
                return node

    def body(self, node: Node) -> Node:
        """Give the node that holds a class's fields, or a root model's type."""
        return node if node["type"] == "typed-dict" else self.unwrap(node["schema"])

    def reachable(self, starts: list[Node]) -> list[Node]:
        """List the given nodes and all below them, references followed."""
        nodes = [node for start in starts for node in walk(start)]
        followed = set()
        for node in nodes:
            if (ref := node.get("schema_ref")) and ref not in followed:
                followed.add(ref)
                nodes += walk(self._definitions[ref])
        return nodes

    def tells_json_from_python(self) -> bool:
        """Tell whether pydantic's JSON mode could build another value than its faster Python mode.

        From Python data, `datetime | date` makes a datetime of "2026-03-01".
        """
        return any(
            node["type"] in ("json-or-python", "union")
            or (isinstance(node.get("function"), dict) and node["function"]["type"] == "with-info")
            for node in self.nodes
        )


def compile_anew(kind: Any, node: Node, config: Node) -> Any:
    """Make a validator or serializer of a rewritten tree.

    Unless told not to, pydantic skips the node of a class and reuses the class's own compiled
    form. Before 2.13 it cannot be told.
    """
    try:
        return kind(node, config, _use_prebuilt=False)
    except TypeError:
        return kind(node, config)


def walk(node: Node) -> list[Node]:
    """List `node` and all below it. References are not followed."""
    nodes = [node]
    for parent in nodes:
        if not _CHILD_KEYS.isdisjoint(parent):
            map_children(parent, nodes.append)
    return nodes


def map_children(node: Node, change: Callable[[Node], Any]) -> Node:
    """Copy `node`, with `change(child)` in the place of each node directly below it."""

    def visit(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(visit, value))
        if not isinstance(value, dict):
            return value
        # A table of fields or tags may have the key "type" too, but holds a node under it.
        if isinstance(value.get("type"), str):
            return change(value)
        return {key: visit(item) for key, item in value.items()}

    return node | {key: visit(node[key]) for key in _CHILD_KEYS.intersection(node)}


def choices(union: Node) -> list[Node]:
    """List the members of a union, tagged or not."""
    if union["type"] == "tagged-union":
        return list(union["choices"].values())
    return [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]


def fields(body: Node) -> dict[str, Node]:
    """Give the fields of a class by their Python names."""
    declared = body.get("fields", {})
    return declared if isinstance(declared, dict) else {field["name"]: field for field in declared}


def input_paths(name: str, field: Node, config: Node) -> Iterator[Path]:
    """Yield each place in the input where pydantic looks for a field."""
    alias = field.get("validation_alias") if config.get("validate_by_alias", True) else None
    if isinstance(alias, str):
        yield (alias,)
    elif alias:
        yield from map(tuple, alias if isinstance(alias[0], list) else [alias])
    if not alias or config.get("validate_by_name"):
        yield (name,)


def input_path(name: str, field: Node, config: Node) -> Path:
    """Give the place that the schema advertises: the first plain key, or else the first path."""
    return min(input_paths(name, field, config), key=lambda path: len(path) > 1)


def output_key(name: str, field: Node) -> str:
    """Give the key under which a field, or a computed field, is dumped."""
    return str(field.get("serialization_alias") or field.get("alias") or name)


def shapes_the_dump(node: Node) -> bool:
    """Tell whether a node has a serializer, an exclusion, computed fields or a dump setting."""
    keys = ("computed_fields", "serialization", "serialization_exclude", "serialization_exclude_if")
    return any(map(node.get, keys)) or any(k.startswith("ser_json") for k in node.get("config", ()))
