"""Turns a `ValidationError` into issues: bare messages, at wire paths, for one union member."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from standard_tool import Issue
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    Path,
    choices,
    fields,
    input_path,
    input_paths,
)

# The errors by which a union member says that the value is not of its kind at all.
_MISMATCHES = (
    "_parsing", "_type", "enum", "extra_forbidden", "is_instance_of", "literal_error", "missing",
    "none_required", "union_tag_invalid", "union_tag_not_found",
)  # fmt: skip


class _Reading(NamedTuple):
    """One way to read the start of a `loc`, in which union labels are mixed with keys."""

    node: Node
    used: int = 0
    path: Path = ()
    labels: tuple[int, ...] = ()  # Where in the `loc` the members of untagged unions are named.


class _Found(NamedTuple):
    issue: Issue
    members: tuple[Path, ...]  # The `loc` up to each such label, outermost first.
    mismatch: bool


def to_issues(error: ValidationError, tree: CoreTree, data: Any) -> tuple[Issue, ...]:
    found = []
    for detail in error.errors(include_url=False, include_input=False):
        loc = detail["loc"]
        reading = _read(tree, loc)
        found.append(
            _Found(
                Issue(_message(detail), _nearest(reading.path + loc[reading.used :], data)),
                tuple(loc[: position + 1] for position in reading.labels),
                detail["type"].endswith(_MISMATCHES),
            )
        )
    return tuple(dict.fromkeys(item.issue for item in _best_members(found, 0)))


def _message(detail: ErrorDetails) -> str:
    raised = detail.get("ctx", {}).get("error")
    if detail["type"] in ("value_error", "assertion_error") and raised is not None:
        return str(raised) or "invalid value"
    return detail["msg"]


def _best_members(found: list[_Found], depth: int) -> list[_Found]:
    """Keep, of each union, the errors of the member that came nearest to taking the value."""
    kept = []
    unions: dict[Path, dict[str | int, list[_Found]]] = {}
    for item in found:
        if len(item.members) == depth:
            kept.append(item)
        else:
            member = item.members[depth]
            unions.setdefault(member[:-1], {}).setdefault(member[-1], []).append(item)
    for members in unions.values():
        kept += min((_best_members(items, depth + 1) for items in members.values()), key=_distance)
    return kept


def _distance(items: list[_Found]) -> tuple[bool, int, int]:
    depth = max(len(item.issue.path) for item in items)
    return any(item.mismatch for item in items), -depth, len(items)


def _read(tree: CoreTree, loc: Path) -> _Reading:
    """Follow `loc` down the core schema, as far as any member of each union allows."""
    readings = [_Reading(tree.root)]
    seen = set()
    for reading in readings:
        if reading.used == len(loc):
            return reading
        for following in _steps(tree, reading, loc[reading.used :]):
            if (key := (id(following.node), following.used)) not in seen:
                seen.add(key)
                readings.append(following)
    return max(readings, key=lambda reading: reading.used)


def _steps(tree: CoreTree, reading: _Reading, loc: Path) -> Iterator[_Reading]:
    def then(node: Node, used: int, path: Path = ()) -> _Reading:
        return _Reading(node, reading.used + used, reading.path + path, reading.labels)

    node = tree.unwrap(reading.node)
    kind = node["type"]
    if kind == "union":
        labels = (*reading.labels, reading.used)
        yield from (then(choice, 1)._replace(labels=labels) for choice in choices(node))
    elif kind == "tagged-union":
        yield from (then(choice, 1) for choice in choices(node))
    elif node.get("root_model"):
        yield then(node["schema"], 0)
    elif kind in CLASSES:
        config = node.get("config", {})
        for name, field in fields(tree.body(node)).items():
            if not config.get("loc_by_alias", True):
                if loc[0] == name:
                    yield then(field["schema"], 1, input_path(name, field, config))
                continue
            for path in input_paths(name, field, config):
                if loc[: len(path)] == path:
                    yield then(field["schema"], len(path), path)
    elif kind in MAPS and loc[1:2] == ("[key]",):
        yield then(node, len(loc), loc[:1])
    elif kind in MAPS and "values_schema" in node:
        yield then(node["values_schema"], 1, loc[:1])
    elif kind in SEQUENCES and "items_schema" in node:
        yield then(node["items_schema"], 1, loc[:1])
    elif kind == "tuple":
        yield from (then(item, 1, loc[:1]) for item in node["items_schema"])
    elif kind in ("arguments", "named-tuple"):
        members = node.get("arguments_schema") or node["fields"]
        yield from (then(member["schema"], 1, loc[:1]) for member in members)


def _nearest(path: Path, data: Any) -> Path:
    """Cut `path` where it leaves the data, as it does when a validator has reshaped that."""
    for position, step in enumerate(path):
        if isinstance(data, dict) and step not in data:
            return path[: position + isinstance(step, str)]
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if not in_list and not isinstance(data, dict):
            return path[:position]
        data = data[step]
    return path
