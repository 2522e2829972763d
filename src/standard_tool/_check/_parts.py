"""Subschemas that can test data, and the choice among a union's branches.

Explaining, repairing and normalizing each go down the data once, carrying all the subschemas that
apply as one `Part`, so none of them is exponential.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain, compress, count, islice
from operator import not_
from typing import Any
from weakref import WeakValueDictionary

from standard_tool._check import messages
from standard_tool._check._engine import Test, compile_schema, subschema_compiler
from standard_tool._json import ExactNumber, InvalidData, Path
from standard_tool._jsonschema import Place, formats, hints, json_type, reachable
from standard_tool._jsonschema.patterns import compiled_pattern
from standard_tool.spec import Issue

ENVELOPES = ("arguments", "parameters", "args", "input")
"""The keys under which the providers' own messages hold a call's arguments."""
_LETTERS = re.compile(r"[^\W\d_]+")
_CHOOSING = frozenset({"anyOf", "oneOf", "if", "dependentSchemas"})
_KEYWORD_HINTS = frozenset({hints.ECMA, hints.LOOSE_FORMAT})


class Part(Place):
    """A subschema that can also test data.

    It answers for its `whole`, with `$ref` and `allOf` followed, except where it says "own".
    """

    @cached_property
    def _compile(self) -> Callable[[Path], Test]:
        return subschema_compiler(self.schema)

    @cached_property
    def _conjunctions(self) -> WeakValueDictionary[tuple["Part", ...], "Part"]:
        return WeakValueDictionary()

    @cached_property
    def accepts(self) -> Test:
        return self.root._compile(self.path)

    @cached_property
    def _tests(self) -> dict[str, Test]:
        return {}

    def holds(self, keyword: str, data: Any) -> bool:
        """Test one of its own keywords that has no subschemas."""
        if keyword not in self._tests:
            alone = {k: v for k, v in self.schema.items() if k == keyword or k in _KEYWORD_HINTS}
            self._tests[keyword] = compile_schema(alone)
        return self._tests[keyword](data)

    @cached_property
    def keywords(self) -> frozenset[str]:
        return frozenset(keyword for part in self.whole for keyword in part.schema)

    def values_of(self, keyword: str) -> list[Any]:
        return [part.schema[keyword] for part in self.whole if keyword in part.schema]

    def under(self, keyword: str) -> "Part":
        """What a keyword such as `propertyNames` holds."""
        return all_of([part.at(keyword) for part in self.whole if keyword in part.schema])

    @cached_property
    def any_branch(self) -> "Part":
        """All its `alternatives` at once, to look up what one of them says. No data need fit it."""
        return all_of(self.alternatives)

    @cached_property
    def members_by_folded(self) -> dict[str, set[str]]:
        """Its own string members, grouped by their `folded` form."""
        found: dict[str, set[str]] = {}
        for member in self.own_members or ():
            if isinstance(member, str):
                found.setdefault(folded(member), set()).add(member)
        return found

    @cached_property
    def conditionals(self) -> list["Part"]:
        """Its own parts that apply only to some data, besides the branches of unions."""
        sides = [self.at(side) for side in ("then", "else") if {"if", side} <= self.schema.keys()]
        names = self.schema.get("dependentSchemas", ())
        return sides + [self.at("dependentSchemas", name) for name in names]

    def applying(self, data: Any, pick: Callable[["Part", str], "Part | None"]) -> list["Part"]:
        """All that applies to `data` itself. `pick(part, keyword)` chooses a union's branch."""

        def step(part: Part) -> list[Part]:
            picked = (pick(part, keyword) for keyword in part.unions)
            return [*part.conjuncts, *part._triggered_by(data), *filter(None, picked)]

        return self.whole if self.keywords.isdisjoint(_CHOOSING) else reachable([self], step)

    def _triggered_by(self, data: Any) -> Iterator["Part"]:
        schema = self.schema
        if "if" in schema and (side := "then" if self.at("if").accepts(data) else "else") in schema:
            yield self.at(side)
        for name in schema.get("dependentSchemas", ()):
            if isinstance(data, dict) and name in data:
                yield self.at("dependentSchemas", name)

    def declared(self, key: str) -> list["Part"]:
        """Its own parts that name `key`, outright or by a pattern."""
        nodes = [self.own_properties[key]] if key in self.own_properties else []
        for source in self.schema.get("patternProperties", ()):
            pattern = compiled_pattern(source, hints.ECMA in self.schema)
            if pattern and pattern.search(key):
                nodes.append(self.at("patternProperties", source))
        return nodes

    @cached_property
    def rest(self) -> dict[str, list["Part"]]:
        """Its own parts for the items and keys that it does not name."""
        words = ("items", "additionalProperties")
        return {word: [self.at(word)] if word in self.schema else [] for word in words}

    def own_inside(self, key: str | int) -> list["Part"]:
        if isinstance(key, str):
            return self.declared(key) or self.rest["additionalProperties"]
        if key < len(self.schema.get("prefixItems", ())):
            return [self.at("prefixItems", key)]
        return self.rest["items"]

    def inside(self, key: str | int) -> "Part":
        """What applies to the value at `key`."""
        return all_of([inner for part in self.whole for inner in part.own_inside(key)])

    @cached_property
    def names(self) -> frozenset[str]:
        """The keys that `properties` lists."""
        return frozenset().union(*self.values_of("properties"))

    @cached_property
    def properties(self) -> dict[str, "Part"]:
        return {name: self.inside(name) for name in sorted(self.names)}

    @cached_property
    def positions(self) -> int:
        """How many leading items of an array have parts of their own."""
        return max(map(len, self.values_of("prefixItems")), default=0)

    def refused_keys(self, data: Any) -> Iterator[Any]:
        """The keys or indexes of `data` whose values it refuses, lazily and in order."""
        if isinstance(data, dict):
            named = self.properties
            return (k for k, v in data.items() if not (named.get(k) or self.inside(k)).accepts(v))
        start = min(len(data), self.positions)
        placed = (i for i in range(start) if not self.inside(i).accepts(data[i]))
        # The rest share one part, so a long array is searched with no Python code for each item.
        results = map(self.inside(start).accepts, islice(data, start, None))
        return chain(placed, compress(count(start), map(not_, results)))


ANYTHING = Part({})


def all_of(parts: list[Part]) -> Part:
    """One part that stands for all of these, as an `allOf` of them would."""
    if not parts:
        return ANYTHING
    if len(parts) == 1 or parts == parts[0].whole:
        return parts[0]
    root, key = parts[0].root, tuple(parts)
    if (joint := root._conjunctions.get(key)) is None:
        joint = root._conjunctions[key] = Part({}, root=root)
        joint.conjuncts = parts
        joint.accepts = lambda data: all(part.accepts(data) for part in parts)
    return joint


def possible_parts(nodes: list[Part]) -> list[Part]:
    """Every part that may describe a value of one of `nodes`, whatever that value is."""
    return list(dict.fromkeys(part for node in nodes for part in node.possible))


def possibly_inside(parts: list[Part], key: str | int) -> list[Part]:
    """What any of `parts` itself says of the value at `key`."""
    rest = "unevaluatedProperties" if isinstance(key, str) else "unevaluatedItems"
    found = [inner for part in parts for inner in part.own_inside(key)]
    return found or [part.at(rest) for part in parts if rest in part.schema]


def folded(text: str) -> str:
    """`text` without its case and outer spaces."""
    return text.strip().casefold()


def is_word(text: str) -> bool:
    """Whether the case of `text` cannot carry its meaning, as it does in `mW`, `M` or `MBps`."""
    runs = _LETTERS.findall(text)
    longest = max(map(len, runs), default=0)
    is_plain = all(run in (run.lower(), run.upper(), run.capitalize()) for run in runs)
    return longest > 4 or (longest > 2 and is_plain)


def _are_codes(members: list[str]) -> bool:
    """Whether a list is like that of countries or languages, and unlike one of units.

    Units mix their cases (`mW`), are one letter (`m`), or share a prefix or a base (`MB`, `GB`).
    """
    in_one_case = all(map(str.isupper, members)) or all(map(str.islower, members))
    if not in_one_case or min(map(len, members)) < 2:
        return False
    variety = min(len({member[end] for member in members}) for end in (0, -1))
    return variety > max(1, min(len(members) / 2, 10))


def is_same_word(member: str, text: str, members: Iterable[Any]) -> bool:
    """Whether `text`, which is one of `members` once both are `folded`, can mean nothing else."""
    if member.strip() == text.strip() or (is_word(member) and is_word(text)):
        return True
    others = [each for each in members if isinstance(each, str)]
    return text.strip() == member.swapcase() and _are_codes(others)


Rounded = dict[int, tuple[float, ExactNumber]]
"""Each float that lost digits, with those digits. It is found by its id, as repair may move it."""


def with_digits(rounded: Rounded, node: Part, data: Any, path: Path, number: ExactNumber) -> Any:
    """The `Digits` for data of `node`: text for a decimal or a fraction, else the nearest float.

    The data is not yet checked or repaired. An integer's fraction is refused here, while it shows.
    """
    for key in path:
        node, data = _likely_inside(node, data, key), data[key]
    parts = node.alternatives
    typed = [part for part in parts if "type" in part.schema and "number" in part.types]
    if typed and all(part.schema.get("format") == "decimal" for part in typed):
        if "string" in node.types:
            return str(number.written)
        raise InvalidData(Issue(messages.TOO_MANY_DIGITS, path))
    if number.written == Decimal(repr(nearest := float(number))):
        return nearest
    # For each string that may stand here, whether it is a fraction. Another would keep the text.
    fractions = {formats.is_fraction(p.schema) for p in parts if p.schema.get("type") == "string"}
    if typed and fractions == {True} and re.match(formats.FRACTION, str(number.written)):
        return str(number.written)
    if any(True in fractions or hints.EXACT in part.schema for part in typed):
        raise InvalidData(Issue(messages.TOO_MANY_DIGITS, path))
    if number.is_integer() and node.types & {"integer", "number"} == {"integer"}:
        raise InvalidData(Issue("expected an integer, got a number", path))
    rounded[id(nearest)] = nearest, number
    return nearest


def _likely_inside(node: Part, data: Any, key: str | int) -> Part:
    """What will apply to `data[key]`, once repair has undone any encoding or wrapper."""

    def step(part: Part) -> list[Part]:
        likeliest = (ranked(branches, data)[:1] for branches in part.unions.values())
        return sum(likeliest, part.conjuncts)

    if isinstance(key, int) and "array" not in node.types:
        return node  # The pairs of a map, as strict mode writes one.
    likely = all_of(reachable([node], step))
    inner, is_named = likely.inside(key), key in likely.names
    if not is_named and key == "value" and data.keys() == {"key", "value"}:
        return likely.inside(str(data["key"]))
    is_envelope = not is_named and key in ENVELOPES and "object" in node.types
    return node if is_envelope and (inner is ANYTHING or not inner.types) else inner


def keys_in(data: Any) -> Iterable[Any]:
    return range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()


# How far into a value to compare union members that all accept it.
_LEVELS_COMPARED = 3
_ITEMS_COMPARED = 16
# Formats that are checked, and that ordinary text does not have by chance.
_DISTINCTIVE_FORMATS = formats.PARSERS.keys() - {"path"}
_DISTINCTIVE_FORMATS |= {"date", "ipv4", *formats.OUTLINES}


def member_chooser(members: Sequence[Part]) -> Callable[[Any], int | None]:
    """Compile the choice of a union's member: by tag, else the most specific fit, else the first.

    The function takes plain JSON data and returns an index, or None if no member takes its type.
    Where the type or a tag leaves one member, the data is not tested against it.
    """
    index: dict[Part | None, int] = {member: i for i, member in reversed(list(enumerate(members)))}
    by_type: dict[str, Callable[[Any], Part | None]] = {}

    def choose(data: Any) -> int | None:
        if (kind := json_type(data)) not in by_type:
            by_type[kind] = chooser([m for m in members if kind in m.types], kind, _most_specific)
        return index.get(by_type[kind](data))

    return choose


def chooser(
    members: list[Part], kind: str, by_fit: Callable[[list[Part], Any], Part | None]
) -> Callable[[Any], Part | None]:
    """Choose among members that take the JSON type `kind`: by their tag, or else `by_fit`."""
    if len(members) < 2:
        return lambda data: members[0] if members else None
    if kind not in ("object", "array") or (tag := tag_of(members)) is None:
        return partial(by_fit, members)
    by_tag = {repr(value): m for m in members for value in m.slots[tag].members or ()}
    return lambda data: (has(data, tag) and by_tag.get(repr(data[tag]))) or by_fit(members, data)


def _most_specific(members: list[Part], data: Any) -> Part:
    fitting = [member for member in members if member.accepts(data)]
    if len(fitting) > 1:
        return max(fitting, key=lambda member: specificity(member, data))
    return (fitting or ranked(members, data))[0]


def specificity(node: Part, data: Any, levels: int = _LEVELS_COMPARED) -> tuple[int, int]:
    """How closely a schema that accepts `data` describes it: at its top, and then inside."""
    parts = [part for part in node.alternatives if part in node.whole or part.accepts(data)]
    keywords = {keyword for part in parts for keyword in part.schema}
    top = bool(keywords & {"type", "enum", "const"}) + 3 * bool(keywords & {"enum", "const"})
    named = {part.schema.get("format") for part in parts}
    if isinstance(data, str):
        # Many ordinary words are valid base64, so that pattern is no evidence.
        top += bool(named & _DISTINCTIVE_FORMATS) + (
            "pattern" in keywords and "contentEncoding" not in keywords
        )
    elif isinstance(data, dict):
        top += sum(any(key in part.own_properties for part in parts) for key in data)
    elif type(data) in (int, float) and top:
        wants_integer = any("number" not in part.types for part in parts)
        top += 2 * (wants_integer == (type(data) is int)) + ("decimal" not in named)
    keys = islice(keys_in(data), _ITEMS_COMPARED if levels else 0)
    within = [(inner, data[key]) for key in keys for p in parts for inner in p.own_inside(key)]
    return top, sum(sum(specificity(inner, item, levels - 1)) for inner, item in within)


def tag_of(branches: Sequence[Place]) -> str | int | None:
    """The key whose allowed values tell the branches apart, if there is one."""
    if len(branches) < 2:
        return None
    all_slots = [branch.slots for branch in branches]
    for key in all_slots[0]:
        choices = [own[key].members if key in own else None for own in all_slots]
        values = [repr(value) for members in choices for value in members or ()]
        if all(choices) and len(set(values)) == len(values):
            return key
    return None


def has(data: Any, key: str | int) -> bool:
    return key in data if isinstance(data, dict) else isinstance(key, int) and key < len(data)


def ranked(branches: list[Part], data: Any) -> list[Part]:
    """The branches that take the type of `data`, the likeliest first."""
    kind = json_type(data)
    fitting = [branch for branch in branches if kind in branch.types]
    if len(fitting) > 1:
        fitting.sort(key=lambda branch: _distance(branch, data))
    return fitting


def _distance(branch: Part, data: Any) -> tuple[int, ...]:
    if json_type(data) not in ("object", "array"):
        return (isinstance(data, float) and "number" not in branch.types,)
    present = {key: node for key, node in branch.slots.items() if has(data, key)}
    tags = [
        _alike(members[0], data[key])
        for key, node in present.items()
        if len(members := node.members or []) == 1
    ]
    missing = sum(not has(data, key) for key in branch.required) if isinstance(data, dict) else 0
    wrong_types = sum(json_type(data[key]) not in node.types for key, node in present.items())
    drops_all = not present and hints.STRIP in branch.keywords
    return tags.count(False), not any(tags), missing - len(present), wrong_types, drops_all


def _alike(member: Any, value: Any) -> bool:
    """Whether two values are equal, ignoring case and outer spaces."""
    if isinstance(member, str) and isinstance(value, str):
        return folded(member) == folded(value)
    return bool(member == value)
