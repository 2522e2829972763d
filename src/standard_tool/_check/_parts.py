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
from standard_tool._jsonschema import Place, hints, reachable

_STEERING = frozenset({hints.ECMA, hints.LOOSE_FORMAT})


class Part(Place):
    """A place in a schema that can also test data."""

    @cached_property
    def _compile(self) -> Callable[[Path], Test]:
        return subschema_compiler(self.schema)

    @cached_property
    def accepts(self) -> Test:
        return self.root._compile(self.path)

    @cached_property
    def _tests(self) -> dict[tuple[str, str], Test]:
        return {}

    def holds(self, keyword: str, data: Any, value: str = "") -> bool:
        """Test one keyword that has no subschemas: this node's, or one with the `value` given."""
        if (keyword, value) not in self._tests:
            steering = {hint: self.schema[hint] for hint in _STEERING & self.schema.keys()}
            alone = {keyword: value or self.schema[keyword], **steering}
            self._tests[keyword, value] = compile_schema(alone)
        return self._tests[keyword, value](data)

    @cached_property
    def spellings(self) -> dict[str, set[str]]:
        """Its own members that are strings, under what `plainly` makes of each."""
        found: dict[str, set[str]] = {}
        for member in self.own_members or ():
            if isinstance(member, str):
                found.setdefault(plainly(member), set()).add(member)
        return found

    @cached_property
    def conditionals(self) -> list["Part"]:
        """The parts that apply with this one only to some data, besides the branches of unions."""
        sides = [self.at(side) for side in ("then", "else") if {"if", side} <= self.schema.keys()]
        names = self.schema.get("dependentSchemas", ())
        return sides + [self.at("dependentSchemas", name) for name in names]

    @cached_property
    def is_unconditional(self) -> bool:
        """Whether the same parts apply with this one, whatever the data."""
        return not any(part.unions or part.conditionals for part in self.whole)

    def implied(self, data: Any) -> list["Part"]:
        """The other parts that `data` must satisfy because of this one."""
        nodes, schema = self.conjuncts, self.schema
        if "if" in schema and (side := "then" if self.at("if").accepts(data) else "else") in schema:
            nodes = [*nodes, self.at(side)]
        if "dependentSchemas" in schema and isinstance(data, dict):
            present = [name for name in schema["dependentSchemas"] if name in data]
            nodes = [*nodes, *(self.at("dependentSchemas", name) for name in present)]
        return nodes

    def declared(self, key: str) -> list["Part"]:
        """The parts that name `key`, outright or by a pattern."""
        nodes = [self.own_properties[key]] if key in self.own_properties else []
        for pattern in self.schema.get("patternProperties", ()):
            if not pattern or self.holds("pattern", key, pattern):
                nodes.append(self.at("patternProperties", pattern))
        return nodes

    @cached_property
    def rest(self) -> dict[str, list["Part"]]:
        """The parts for the items and keys that have none of their own."""
        words = ("items", "additionalProperties")
        return {word: [self.at(word)] if word in self.schema else [] for word in words}

    def inside(self, key: str | int) -> list["Part"]:
        """The parts that apply to the value at `key`."""
        if isinstance(key, str):
            return self.declared(key) or self.rest["additionalProperties"]
        if key < len(self.schema.get("prefixItems", ())):
            return [self.at("prefixItems", key)]
        return self.rest["items"]


def plainly(text: str) -> str:
    """`text` without its case and outer spaces."""
    return text.strip().casefold()


Pick = Callable[[Part, str], Part | None]


def parts_of(nodes: list[Part], data: Any, pick: Pick) -> list[Part]:
    """All that applies to `data` itself. `pick(node, keyword)` chooses the branch of a union."""

    if len(nodes) == 1 and nodes[0].is_unconditional:
        return nodes[0].whole

    def step(node: Part) -> list[Part]:
        picked = (pick(node, keyword) for keyword in node.unions)
        return [*node.implied(data), *filter(None, picked)]

    return reachable(nodes, step)


def inside(parts: list[Part], key: str | int) -> list[Part]:
    if len(parts) == 1:
        return parts[0].inside(key)
    return [node for part in parts for node in part.inside(key)]


def accepted(nodes: list[Part], data: Any) -> bool:
    return nodes[0].accepts(data) if len(nodes) == 1 else all(n.accepts(data) for n in nodes)


def refused_keys(parts: list[Part], data: Any) -> Iterator[Any]:
    """The keys or indexes of `data` whose values `parts` refuse, lazily and in order."""
    if isinstance(data, dict):
        # In an ordinary object a named key has one part, which saves four calls to find it.
        is_simple = len(parts) == 1 and "patternProperties" not in parts[0].schema
        named = parts[0].own_properties if is_simple else {}
        return (
            key
            for key, item in data.items()
            if not (
                named[key].accepts(item) if key in named else accepted(inside(parts, key), item)
            )
        )
    start = min(len(data), max(len(part.schema.get("prefixItems", ())) for part in parts))
    placed = (i for i in range(start) if not accepted(inside(parts, i), data[i]))
    # The rest share their parts, so a long array is searched with no Python code for each item.
    nodes = inside(parts, start)
    test = nodes[0].accepts if len(nodes) == 1 else partial(accepted, nodes)
    return chain(placed, compress(count(start), map(not_, map(test, islice(data, start, None)))))


def keys_in(data: Any) -> Iterable[Any]:
    return range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
