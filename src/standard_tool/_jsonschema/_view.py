"""A read-only view of a schema: what applies at a place, with `$ref` and `allOf` followed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self, TypeVar

from standard_tool._json import Path
from standard_tool._jsonschema._merge import UNEVALUATED, common_members, merge
from standard_tool._jsonschema._refs import keys_of, resolve
from standard_tool._jsonschema._walk import IN_PLACE, Schema, json_type, subschemas, type_list
from standard_tool.errors import SchemaError

_T = TypeVar("_T")

_ANY_TYPE = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})


class Merged(NamedTuple):
    """All that always applies at a place, as one schema that the reader must not alter."""

    schema: Schema
    refs: tuple[str, ...]
    """The references that were followed, the outermost first."""
    nullable: bool
    """Whether null is named: as a type, as a member, or as a branch that was taken out."""


class Place:
    """One subschema of a document. `Place(document)` is the root, and leads to the others.

    Each property is cached, so shared or recursive definitions are examined only once.
    """

    def __init__(self, schema: Schema | bool, path: Path = (), root: Self | None = None) -> None:
        self.schema: Schema = schema if isinstance(schema, dict) else {}
        self.is_false = schema is False
        self.path = path
        self.root: Self = root or self
        self._known: dict[int, Self] = root._known if root else {id(schema): self}
        self._types: frozenset[str] | None = None

    def of(self, schema: Schema | bool, path: Path = ()) -> Self:
        """The place of any schema whose references point into this document."""
        if id(schema) not in self._known:
            self._known.setdefault(id(schema), type(self)(schema, path, self.root))
        return self._known[id(schema)]

    def at(self, *keys: str | int) -> Self:
        """The subschema that `keys` lead to, such as `at("properties", "name")`."""
        schema: Any = self.schema
        for key in keys:
            schema = schema[key]
        return self.of(schema, self.path + keys)

    def each(self, keyword: str) -> list[Self]:
        """The subschemas that `keyword` lists."""
        return [self.at(keyword, i) for i in range(len(self.schema.get(keyword, ())))]

    @cached_property
    def conjuncts(self) -> list[Self]:
        """The target of its own `$ref`, and the members of its own `allOf`."""
        if ref := self.schema.get("$ref"):
            with suppress(SchemaError):  # A metaschema, or a reference in a dynamic scope.
                return [self.of(resolve(self.root.schema, ref), keys_of(ref)), *self.each("allOf")]
        return self.each("allOf")

    @cached_property
    def unions(self) -> dict[str, list[Self]]:
        """The branches of its own `anyOf` and `oneOf`."""
        return {word: self.each(word) for word in ("anyOf", "oneOf") if word in self.schema}

    @cached_property
    def own_properties(self) -> dict[str, Self]:
        return {name: self.at("properties", name) for name in self.schema.get("properties", ())}

    @property
    def own_slots(self) -> dict[str | int, Self]:
        """Its own properties, and its own leading items by their positions."""
        return dict([*self.own_properties.items(), *enumerate(self.each("prefixItems"))])

    @cached_property
    def own_members(self) -> list[Any] | None:
        return [self.schema["const"]] if "const" in self.schema else self.schema.get("enum")

    @cached_property
    def whole(self) -> list[Self]:
        """This place and those that always apply with it."""
        return reachable([self], lambda place: place.conjuncts)

    @cached_property
    def alternatives(self) -> list[Self]:
        """This place and those that may apply with it, whichever branches are taken."""
        return reachable([self], lambda place: sum(place.unions.values(), place.conjuncts))

    @cached_property
    def possible(self) -> list[Self]:
        """Its `alternatives`, and also the places that apply or are tested under a condition."""

        def step(place: Self) -> list[Self]:
            held = [place.at(*keys) for keys, _ in subschemas(place.schema) if keys[0] in IN_PLACE]
            return place.conjuncts + held

        return reachable([self], step)

    @cached_property
    def slots(self) -> dict[str | int, Self]:
        """The schema of each named key and array position, preferring one that lists its values."""
        found: dict[str | int, Self] = {}
        for place in self.whole:
            for key, slot in place.own_slots.items():
                if key not in found or found[key].members is None:
                    found[key] = slot
        return found

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(key for place in self.whole for key in place.schema.get("required", ()))

    @cached_property
    def members(self) -> list[Any] | None:
        """The values that `const` and `enum` allow, or None if neither applies."""
        lists = [place.own_members for place in self.whole if place.own_members is not None]
        lists += [p.schema["enum"] for p in self.whole if p.schema.keys() >= {"const", "enum"}]
        return reduce(common_members, lists) if lists else None

    @property
    def types(self) -> frozenset[str]:
        """The JSON types that could be accepted. None at all means that no value fits."""
        return self._types or self._find_types(frozenset())

    def _find_types(self, above: frozenset["Place"]) -> frozenset[str]:
        if self._types is not None:
            return self._types
        if self in above:
            return _ANY_TYPE
        types = frozenset(() if self.is_false else type_list(self.schema) or _ANY_TYPE)
        types |= {"integer"} if "number" in types else set()
        if self.members is not None:
            types &= set(map(json_type, self.members))
        for union in (*self.unions.values(), *([place] for place in self.conjuncts)):
            types &= frozenset().union(*(place._find_types(above | {self}) for place in union))
        self._types = types
        return types

    @cached_property
    def merged(self) -> Merged:
        """All that always applies. Only keywords that cannot be merged stay under `allOf`."""
        return _merged([(place, {}) for place in self.whole])

    @cached_property
    def merged_without_null(self) -> Merged:
        """Like `merged`, without null branches. A union's last remaining branch is merged in."""

        def others(place: Place) -> dict[str, list[Place]]:
            unions = place.unions.items()
            return {word: [b for b in union if b.types != {"null"}] for word, union in unions}

        def step(place: Place) -> list[Place]:
            return place.conjuncts + [kept[0] for kept in others(place).values() if len(kept) == 1]

        return _merged([(place, others(place)) for place in reachable([self], step)])


def _merged(parts: list[tuple[Place, dict[str, list[Place]]]]) -> Merged:
    """Merge places, the outermost first. Each comes with the branches to keep of its unions."""
    flat: Schema = {}
    last: Schema = {}
    nullable = False
    for place, unions in parts:
        own = {k: v for k, v in place.schema.items() if k not in ("$ref", "allOf")}
        for word, kept in unions.items():
            nullable |= len(kept) < len(own.pop(word))
            if len(kept) > 1:
                own[word] = [not branch.is_false and branch.schema for branch in kept]
        if "unevaluatedProperties" in own and place.schema.keys().isdisjoint({"$ref", *IN_PLACE}):
            own.setdefault("additionalProperties", own.pop("unevaluatedProperties"))
        # These must see what the later parts evaluate, so they join once those are in.
        last = {word: own.pop(word) for word in UNEVALUATED & own.keys()} | last
        flat = merge(not place.is_false and own, flat)
    refs = dict.fromkeys(place.schema["$ref"] for place, _ in parts if "$ref" in place.schema)
    nullable |= "null" in type_list(flat) or None in flat.get("enum", ())
    return Merged(flat | last, tuple(refs), nullable)


def reachable(start: Iterable[_T], step: Callable[[_T], Iterable[_T]]) -> list[_T]:
    """`start` and all that `step` leads to from there, each once, the nearest first."""
    seen = dict.fromkeys(start)
    found = list(seen)
    for item in found:
        for other in step(item):
            if other not in seen:
                seen[other] = None
                found.append(other)
    return found
