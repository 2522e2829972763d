"""Subschemas that can test data, and the choice among a union's branches.

Explaining, repairing and normalizing each go down the data once, carrying all the subschemas that
apply, so none of them is exponential.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain, compress, count, islice
from operator import not_
from typing import Any

from standard_tool._check import messages
from standard_tool._check._engine import Test, compile_schema, subschema_compiler
from standard_tool._json import ExactNumber, InvalidData, Path
from standard_tool._jsonschema import ANY_TYPE, Place, formats, hints, json_type, reachable
from standard_tool.spec import Issue

ENVELOPES = ("arguments", "parameters", "args", "input")
"""The keys under which the providers' own messages hold a call's arguments."""
_LETTERS = re.compile(r"[^\W\d_]+")
_KEYWORD_HINTS = frozenset({hints.ECMA, hints.LOOSE_FORMAT})


class Part(Place):
    """A subschema that can also test data."""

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
            own_hints = {hint: self.schema[hint] for hint in _KEYWORD_HINTS & self.schema.keys()}
            alone = {keyword: value or self.schema[keyword], **own_hints}
            self._tests[keyword, value] = compile_schema(alone)
        return self._tests[keyword, value](data)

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
        return {word: held([self], word) for word in ("items", "additionalProperties")}

    def inside(self, key: str | int) -> list["Part"]:
        """The parts that apply to the value at `key`."""
        if isinstance(key, str):
            return self.declared(key) or self.rest["additionalProperties"]
        if key < len(self.schema.get("prefixItems", ())):
            return [self.at("prefixItems", key)]
        return self.rest["items"]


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


def held(parts: list[Part], keyword: str) -> list[Part]:
    """The subschemas that `parts` have under a keyword such as `items`."""
    return [part.at(keyword) for part in parts if keyword in part.schema]


def positions(parts: list[Part]) -> int:
    """How many leading items of an array have parts of their own."""
    return max(len(part.schema.get("prefixItems", ())) for part in parts)


def alternatives(nodes: list[Part]) -> list[Part]:
    """All that may apply with `nodes`, whichever branches are taken."""
    return [part for node in nodes for part in node.alternatives]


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
    start = min(len(data), positions(parts))
    placed = (i for i in range(start) if not accepted(inside(parts, i), data[i]))
    # The rest share their parts, so a long array is searched with no Python code for each item.
    nodes = inside(parts, start)
    test = nodes[0].accepts if len(nodes) == 1 else partial(accepted, nodes)
    return chain(placed, compress(count(start), map(not_, map(test, islice(data, start, None)))))


Rounded = dict[int, tuple[float, ExactNumber]]
"""Each float that lost digits, with those digits. It is found by its id, as repair may move it."""


def with_digits(
    rounded: Rounded, nodes: list[Part], data: Any, path: Path, number: ExactNumber
) -> Any:
    """The `Digits` for data of `nodes`: text for a decimal or a fraction, else the nearest float.

    The data is not yet checked or repaired. An integer's fraction is refused here, while it shows.
    """
    for key in path:
        parts = _likely_parts(nodes, data)
        if isinstance(key, int) and "array" not in types_of(nodes):
            pass  # The pairs of a map, as strict mode writes one.
        elif key == "value" and data.keys() == {"key", "value"} and not _declares(parts, key):
            nodes = inside(parts, str(data["key"]))
        elif key not in ENVELOPES or _declares(parts, key) or "object" not in types_of(nodes):
            nodes = inside(parts, key)
        else:  # It may be a wrapper, which repair will take off.
            nodes = [node for node in inside(parts, key) if node.types] or nodes
        data = data[key]
    parts = alternatives(nodes)
    typed = [part for part in parts if "type" in part.schema and "number" in part.types]
    if typed and all(part.schema.get("format") == "decimal" for part in typed):
        if "string" in types_of(nodes):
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
    if number.is_integer() and types_of(nodes) & {"integer", "number"} == {"integer"}:
        raise InvalidData(Issue("expected an integer, got a number", path))
    rounded[id(nearest)] = nearest, number
    return nearest


def _likely_parts(nodes: list[Part], data: Any) -> list[Part]:
    def step(node: Part) -> list[Part]:
        likeliest = (ranked(branches, data)[:1] for branches in node.unions.values())
        return sum(likeliest, node.conjuncts)

    return reachable(nodes, step)


def _declares(parts: list[Part], key: str | int) -> bool:
    return any(key in part.own_properties for part in parts)


def types_of(nodes: list[Part]) -> frozenset[str]:
    """The JSON types that all of `nodes` may accept."""
    return ANY_TYPE.intersection(*(node.types for node in nodes))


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


def first_fit(branches: list[Part], data: Any) -> Part | None:
    likely = ranked(branches, data)
    return next((branch for branch in likely if branch.accepts(data)), next(iter(likely), None))


def _most_specific(members: list[Part], data: Any) -> Part:
    fitting = [member for member in members if member.accepts(data)]
    if len(fitting) > 1:
        return max(fitting, key=lambda member: _specificity(member, data, _LEVELS_COMPARED))
    return (fitting or ranked(members, data))[0]


def _specificity(node: Part, data: Any, levels: int) -> tuple[int, int]:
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
    within = [(inner, data[key]) for key in keys for part in parts for inner in part.inside(key)]
    return top, sum(sum(_specificity(inner, item, levels - 1)) for inner, item in within)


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
    drops_all = not present and any(hints.STRIP in part.schema for part in branch.whole)
    return tags.count(False), not any(tags), missing - len(present), wrong_types, drops_all


def _alike(member: Any, value: Any) -> bool:
    """Whether two values are equal, ignoring case and outer spaces."""
    if isinstance(member, str) and isinstance(value, str):
        return folded(member) == folded(value)
    return bool(member == value)
