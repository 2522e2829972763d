"""Repairs a model's input where the check failed, if it can have only one meaning."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from standard_tool._check._check import Check
from standard_tool._check._parts import (
    ENVELOPES,
    Part,
    Rounded,
    all_of,
    folded,
    is_same_word,
    ranked,
    with_digits,
)
from standard_tool._json import (
    LARGEST,
    MAX_ISSUES,
    STACK_EXHAUSTED,
    ExactNumber,
    InvalidData,
    Limits,
    Path,
    exact_number,
    in_order,
    too_deep,
)
from standard_tool._json_repair import parse_with_repair
from standard_tool._jsonschema import formats, json_type
from standard_tool.spec import Issue

NO_ARGUMENTS = Issue("no arguments, taken as an empty object")
QUOTED_NUMBER = "a string, taken as a number"

# More places than any model's reply can hold. Past them, the rest is left to fail the check.
_MAX_PLACES = 50_000
_MAX_BRANCHES = 8
# Recursive unions multiply the branches. After this many failed attempts, try only the likeliest.
_MAX_FAILED_BRANCHES = 500
_is_number = re.compile(r"-?(0|[1-9][0-9]{0,308})(\.[0-9]+)?([eE][+-]?[0-9]+)?").fullmatch
_starts_container = re.compile(r"\s*[\[{`]").match


class Dropped(str):
    """The message of a repair that left out what the model may have meant, so it must be told."""


@dataclass(slots=True)
class Repaired:
    data: Any
    valid: bool = False
    repairs: list[Issue] = field(default_factory=list)
    # Errors that only repair can see. They replace the check's issue at the same place.
    issues: list[Issue] = field(default_factory=list)

    def explained(self, issues: Iterable[Issue]) -> tuple[Issue, ...]:
        """The check's `issues` for data that is still wrong, with what only repair could see."""
        covered = {issue.path[:n] for issue in self.issues for n in range(len(issue.path) + 1)}
        return in_order(self.issues + [issue for issue in issues if issue.path not in covered])


def repair_data(
    check: Check,
    data: Any,
    limits: Limits,
    rounded: Rounded | None = None,
    *,
    strict_only: bool = False,
    name: str | None = None,
) -> Repaired:
    """Repair a copy of JSON data that `check` refuses. The caller must check the result again.

    With `strict_only`, only strict mode's encodings are undone. `name` is the tool's name,
    which a model may repeat beside the arguments. Floats that lose digits are added to `rounded`.
    """
    repairer = _Repairer(limits, {} if rounded is None else rounded, strict_only=strict_only)
    try:
        return repairer.repair_root(check.root, data, name)
    except RecursionError:
        return Repaired(data, issues=[STACK_EXHAUSTED])


class _Repairer:
    """One call's repair. With `strict_only`, it undoes only strict mode's encodings."""

    def __init__(self, limits: Limits, rounded: Rounded, *, strict_only: bool) -> None:
        self._digits = partial(with_digits, rounded)
        self._limits = limits
        self._strict_only = strict_only
        self._room = _MAX_PLACES
        self._failed_branches = 0
        # Branches of a union share their subtrees; without this, trying each is exponential.
        self._seen: dict[tuple[Path, Part], tuple[Any, Repaired]] = {}

    def repair_root(self, root: Part, data: Any, name: str | None = None) -> Repaired:
        if root.accepts(data):
            return Repaired(data, True)
        if self._strict_only:
            return self._repair(root, data, ())
        if data in (None, "") and "object" in root.types:
            return Repaired({}, root.accepts({}), [NO_ARGUMENTS])
        repaired = self._repair(root, data, ())
        if repaired.valid or (key := _envelope(root, repaired.data, name)) is None:
            return repaired
        inner = self.repair_root(root, repaired.data[key])
        # Any other key may be a misspelt one, unless what it holds fits.
        if not inner.valid and (key != "arguments" or not isinstance(inner.data, dict)):
            return repaired
        unwrapped = Issue(f'an object around the arguments, taken as its "{key}"')
        return replace(inner, repairs=[*repaired.repairs, unwrapped, *inner.repairs])

    def _repair(self, node: Part, data: Any, path: Path) -> Repaired:
        """Repair `data`, which `node` refuses."""
        key = (path, node)
        if (seen := self._seen.get(key)) and seen[0] is data:
            return seen[1]
        self._room -= 1
        first = None
        for attempt in self._attempts(node, data, path) if self._room > 0 else ():
            if attempt.valid:
                first = attempt
                break
            first = first or attempt
        self._seen[key] = (data, first := first or Repaired(data))
        return first

    def _attempts(self, node: Part, data: Any, path: Path) -> Iterator[Repaired]:
        types = node.types
        if isinstance(data, dict | list) and json_type(data) in types:
            yield from self._by_branch(node, data, path)
        try:
            for value, fixes in self._candidates(node, data, len(path)):
                repairs = [Issue(fix, path) for fix in fixes]
                if node.accepts(value):
                    yield Repaired(value, True, repairs)
                elif isinstance(value, dict | list):
                    inner = self._repair(node, value, path)
                    yield replace(inner, repairs=repairs + inner.repairs)
                elif json_type(value) in types and ("string" not in types or type(value) is str):
                    # Still wrong, but now the issue can be about the value, not about its type.
                    yield Repaired(value, False, repairs)
        except InvalidData as error:
            yield Repaired(data, issues=[Issue(i.message, path + i.path) for i in error.issues])

    def _candidates(self, node: Part, data: Any, depth: int) -> Iterator[tuple[Any, list[str]]]:
        """Yield the other values that `data` may mean, each with the repairs that lead to it."""
        types = node.types
        if isinstance(data, list) and "object" in types and any(map(_is_map, node.alternatives)):
            if (pairs := _from_pairs(data)) is not None:
                yield pairs, ["key and value pairs, taken as a map"]
        elif isinstance(data, str) and not self._strict_only:
            if _starts_container(data) and types & {"array", "object"}:
                value, fixes = self._parse(node, data, depth)
                if isinstance(value, dict | list) and json_type(value) in types:
                    taken = f"JSON text, taken as the {json_type(value)} that it holds"
                    yield value, [taken, *(fix.message for fix in fixes)]
            for value, what in _scalar_candidates(node, data):
                is_long = type(value) is ExactNumber
                yield self._digits(node, value, (), value) if is_long else value, [what]

    def _parse(self, node: Part, text: str, depth: int) -> tuple[Any, list[Issue]]:
        """Parse JSON text inside the data. Text that is not JSON is returned as it is."""
        if depth >= self._limits.max_depth:
            raise too_deep(self._limits)
        limits = replace(self._limits, max_depth=self._limits.max_depth - depth)
        try:
            return parse_with_repair(text, limits, partial(self._digits, node))
        except InvalidData as error:
            if error.kind == "invalid_json":
                return text, []
            if error.issues == too_deep(limits).issues:
                raise too_deep(self._limits) from None
            raise

    def _by_branch(self, node: Part, data: Any, path: Path) -> Iterator[Repaired]:
        for rank, chosen in enumerate(islice(_choices(node, data), _MAX_BRANCHES)):
            if rank and self._failed_branches >= _MAX_FAILED_BRANCHES:
                return
            repaired = self._within(chosen, data, path)
            repaired.valid = repaired.valid and node.accepts(repaired.data)
            self._failed_branches += rank > 0 and not repaired.valid
            yield repaired
            if len(repaired.data) < len(data) and any(part.conditionals for part in chosen.whole):
                # A key that is now absent may have been the only reason to require another.
                again = self._repair(node, repaired.data, path)
                yield replace(again, repairs=repaired.repairs + again.repairs)

    def _within(self, node: Part, data: Any, path: Path) -> Repaired:
        result = Repaired(data.copy())
        failures = 0
        for key in node.refused_keys(data):
            value = data[key]
            blank = value is None or (value == "" and not self._strict_only)
            if blank and (message := _as_absent(node, key, value)):
                del result.data[key]
                result.repairs.append(Issue(message, (*path, key)))
                continue
            inner = self._repair(node.inside(key), value, (*path, key))
            result.data[key] = inner.data
            result.repairs += inner.repairs
            result.issues += inner.issues
            failures += not inner.valid
            if failures > MAX_ISSUES:
                break
        result.valid = not failures
        return result


def _choices(node: Part, data: Any) -> Iterator[Part]:
    """What applies, for each way through the unions, the likeliest first."""
    ways: list[dict[tuple[Part, str], Part]] = [{}]
    # In strict mode a model sends null for the keys of all the other branches.
    non_null = {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data

    def pick(way: dict[tuple[Part, str], Part], part: Part, keyword: str) -> Part | None:
        if (part, keyword) not in way and (fitting := ranked(part.unions[keyword], non_null)):
            ways.extend(way | {(part, keyword): other} for other in fitting[1:])
            way[part, keyword] = fitting[0]
        return way.get((part, keyword))

    for way in ways:  # It grows at each union that is met.
        yield all_of(node.applying(data, partial(pick, way)))


def _scalar_candidates(node: Part, text: str) -> Iterator[tuple[Any, str]]:
    types, parts = node.types, node.alternatives
    if types & {"integer", "number"} and (match := _is_number(text)):
        number = exact_number(text) if match[2] or match[3] else int(text)
        if abs(number) <= LARGEST:
            yield number, QUOTED_NUMBER
    if "boolean" in types and text.lower() in ("true", "false"):
        yield text.lower() == "true", "a string, taken as a boolean"
    key = folded(text)
    matches = {member for part in parts for member in part.members_by_folded.get(key, ())}
    members = (member for part in parts for member in part.own_members or ())
    if len(matches) == 1 and is_same_word(member := matches.pop(), text, members):
        yield member, "taken as the allowed value that differs only in case or spaces"
    if "null" in types and text in ("null", "NULL", "None"):
        yield None, "a string, taken as null"
    is_time = any(part.schema.get("format") in ("time", "date-time") for part in parts)
    if is_time and (completed := formats.completed_time(text)) not in (None, text):
        yield completed, "completed to the RFC 3339 form"


def _is_map(node: Part) -> bool:
    others = node.schema.get("additionalProperties")
    if isinstance(others, dict) or "patternProperties" in node.schema:
        return True
    is_object = "type" in node.schema and "object" in node.types
    is_bare = len(node.alternatives) == 1 and not node.own_properties and others is not False
    return is_object and is_bare


def _from_pairs(items: list[Any]) -> dict[str, Any] | None:
    result = {}
    for i, item in enumerate(items):
        if not isinstance(item, dict) or item.keys() != {"key", "value"}:
            return None
        if type(item["key"]) not in (str, int):
            return None
        if (key := str(item["key"])) in result:
            raise InvalidData(Issue("repeated key; give each key once", (i, "key")))
        result[key] = item["value"]
    return result


def _envelope(root: Part, data: Any, name: str | None) -> str | None:
    """The key that holds the arguments, if `data` is a wrapper that the schema does not ask for."""
    if not isinstance(data, dict) or "object" not in root.types:
        return None
    keys = data.keys() - {"name"} if name and data.get("name") == name else set(data)
    if len(keys) != 1 or (key := keys.pop()) not in ENVELOPES:
        return None
    is_wanted = bool(root.any_branch.inside(key).keywords)
    is_declared = any(part.declared(key) for part in root.alternatives)
    return None if is_wanted or is_declared or not isinstance(data[key], dict | str) else str(key)


def _as_absent(node: Part, key: str | int, blank: Any) -> str | None:
    """The repair that leaves out a null or an empty string, if `key` is optional."""
    if key not in node.any_branch.names or key in node.required:
        return None
    message = f"{'null' if blank is None else 'an empty string'}, taken as absent"
    if key not in node.names:  # It is another branch's key.
        return message
    inner = node.inside(key)
    defaults = inner.values_of("default")
    if blank == "" and "string" in inner.types:  # Then it may well be meant as the value.
        return None if defaults and defaults[0] is not None else Dropped(message)
    return message if defaults else Dropped(message)
