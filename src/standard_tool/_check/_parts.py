"""A schema as a graph of testable parts, for the walks that follow a failed quick check.

Each walk goes down the data once, carrying all the parts that apply, so none is exponential.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, compress, count, islice
from operator import not_
from typing import Any

from standard_tool._check._engine import Test, compile_schema, subschema_compiler
from standard_tool._json import Path
from standard_tool._jsonschema import Schema, json_type, keys_of, resolve
from standard_tool.errors import SchemaError

_ANY_TYPE = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})


class Document:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.compile = subschema_compiler(schema)
        self.nodes: dict[Path, Part] = {}

    def node(self, path: Path, schema: Any) -> "Part":
        return self.nodes.get(path) or self.nodes.setdefault(path, Part(self, path, schema))


class Part:
    def __init__(self, document: Document, path: Path, schema: Schema | bool) -> None:
        self._document = document
        self._path = path
        self._tests: dict[tuple[str, str], Test] = {}
        self.is_false = schema is False
        self.schema: Schema = schema if isinstance(schema, dict) else {}

    @cached_property
    def accepts(self) -> Test:
        return self._document.compile(self._path)

    def holds(self, keyword: str, data: Any, value: str = "") -> bool:
        """Test one keyword that has no subschemas: this node's, or one with the `value` given."""
        if (keyword, value) not in self._tests:
            self._tests[keyword, value] = compile_schema({keyword: value or self.schema[keyword]})
        return self._tests[keyword, value](data)

    def at(self, *keys: str | int) -> "Part":
        schema: Any = self.schema
        for key in keys:
            schema = schema[key]
        return self._document.node(self._path + tuple(map(str, keys)), schema)

    def _each(self, keyword: str) -> list["Part"]:
        return [self.at(keyword, i) for i in range(len(self.schema.get(keyword, ())))]

    @cached_property
    def properties(self) -> dict[str, "Part"]:
        return {name: self.at("properties", name) for name in self.schema.get("properties", ())}

    @cached_property
    def unions(self) -> dict[str, list["Part"]]:
        return {word: self._each(word) for word in ("anyOf", "oneOf") if word in self.schema}

    @cached_property
    def _conjuncts(self) -> list["Part"]:
        nodes = self._each("allOf")
        if ref := self.schema.get("$ref"):
            try:
                target = resolve(self._document.schema, ref)
            except SchemaError:  # A metaschema, or a reference in a dynamic scope.
                return nodes
            nodes.append(self._document.node(keys_of(ref), target))
        return nodes

    def conjuncts(self, data: Any) -> list["Part"]:
        """The other parts that `data` must satisfy because of this one."""
        nodes, schema = self._conjuncts, self.schema
        if "if" in schema and (side := "then" if self.at("if").accepts(data) else "else") in schema:
            nodes = [*nodes, self.at(side)]
        if "dependentSchemas" in schema and isinstance(data, dict):
            present = [name for name in schema["dependentSchemas"] if name in data]
            nodes = [*nodes, *(self.at("dependentSchemas", name) for name in present)]
        return nodes

    @cached_property
    def whole(self) -> list["Part"]:
        """This part and those that always apply with it."""
        return list(_reachable([self], lambda node: node._conjuncts))

    @cached_property
    def alternatives(self) -> list["Part"]:
        """Every part that may apply with this one, whichever branches are taken."""

        def step(node: Part) -> list[Part]:
            return node._conjuncts + [branch for union in node.unions.values() for branch in union]

        return list(_reachable([self], step))

    @cached_property
    def members(self) -> list[Any] | None:
        """The values allowed by `const` or `enum`."""
        return [self.schema["const"]] if "const" in self.schema else self.schema.get("enum")

    @cached_property
    def types(self) -> frozenset[str]:
        """The JSON types that could be accepted."""
        return self._types(frozenset())

    def _types(self, seen: frozenset["Part"]) -> frozenset[str]:
        if self.is_false or self in seen:
            return frozenset()
        declared = self.schema.get("type", _ANY_TYPE)
        types = frozenset([declared] if isinstance(declared, str) else declared)
        types |= {"integer"} if "number" in types else set()
        if self.members is not None:
            types &= set(map(json_type, self.members))
        for union in (*self.unions.values(), *([node] for node in self._conjuncts)):
            types &= frozenset().union(*(node._types(seen | {self}) for node in union))
        return types

    def declared(self, key: str) -> list["Part"]:
        """The parts that name `key`, outright or by a pattern."""
        nodes = [self.properties[key]] if key in self.properties else []
        for pattern in self.schema.get("patternProperties", ()):
            if not pattern or self.holds("pattern", key, pattern):
                nodes.append(self.at("patternProperties", pattern))
        return nodes

    @cached_property
    def _rest(self) -> dict[str, list["Part"]]:
        words = ("items", "additionalProperties")
        return {word: [self.at(word)] if word in self.schema else [] for word in words}

    def inside(self, key: str | int) -> list["Part"]:
        """The parts that apply to the value at `key`."""
        if isinstance(key, str):
            return self.declared(key) or self._rest["additionalProperties"]
        if key < len(self.schema.get("prefixItems", ())):
            return [self.at("prefixItems", key)]
        return self._rest["items"]


def _reachable(start: Iterable[Part], step: Callable[[Part], Iterable[Part]]) -> Iterator[Part]:
    queue = list(dict.fromkeys(start))
    for node in queue:
        yield node
        queue += [other for other in dict.fromkeys(step(node)) if other not in queue]


Pick = Callable[[Part, str], Part | None]


def parts_of(nodes: list[Part], data: Any, pick: Pick) -> list[Part]:
    """All that applies to `data` itself. `pick(node, keyword)` chooses the branch of a union."""

    def step(node: Part) -> list[Part]:
        picked = (pick(node, keyword) for keyword in node.unions)
        return [*node.conjuncts(data), *filter(None, picked)]

    return list(_reachable(nodes, step))


def inside(parts: list[Part], key: str | int) -> list[Part]:
    if len(parts) == 1:
        return parts[0].inside(key)
    return [node for part in parts for node in part.inside(key)]


def accepted(nodes: list[Part], data: Any) -> bool:
    return nodes[0].accepts(data) if len(nodes) == 1 else all(n.accepts(data) for n in nodes)


def refused_keys(parts: list[Part], data: Any) -> Iterator[Any]:
    """The keys or indexes of `data` whose values `parts` refuse, lazily and in order."""
    if isinstance(data, dict):
        return (key for key, value in data.items() if not accepted(inside(parts, key), value))
    start = min(len(data), max(len(part.schema.get("prefixItems", ())) for part in parts))
    placed = (i for i in range(start) if not accepted(inside(parts, i), data[i]))
    # The rest share their parts, so a long array is searched with no Python code for each item.
    nodes = inside(parts, start)
    test = nodes[0].accepts if len(nodes) == 1 else partial(accepted, nodes)
    return chain(placed, compress(count(start), map(not_, map(test, islice(data, start, None)))))


def keys_in(data: Any) -> Iterable[Any]:
    return range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
