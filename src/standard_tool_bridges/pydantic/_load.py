"""Chooses the validator for a type, and turns its `ValidationError` into issues."""

from collections.abc import Hashable, Iterator, Mapping
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, PydanticKnownError, SchemaValidator, core_schema

from standard_tool import Issue
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CONVERTERS,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    Path,
    choices,
    compile_anew,
    fields,
    input_path,
    input_paths,
    is_misapplied,
    map_children,
    split_loose_constraints,
    table_of,
)

# Keys of these kinds are the same once built only if the shared check can see that they are.
_DISTINCT_KEYS = frozenset({"any", "bool", "date", "enum", "int", "literal", "str"})
_RESPELLINGS = ("strip_whitespace", "to_lower", "to_upper")


def validator_for(adapter: TypeAdapter[Any], tree: CoreTree, *, checked: bool) -> Any:
    """Give the validator. `checked` says that the data will have passed the check."""
    mender = _Mender(tree, checked)
    if not any(map(mender.is_needed, tree.nodes)):
        return adapter.validator
    return compile_anew(SchemaValidator, mender.mend(tree.root), tree.config)


class _Mender:
    def __init__(self, tree: CoreTree, checked: bool) -> None:
        self._tree = tree
        self._checked = checked
        self._closed = _classes_to_close(tree) if checked else set()

    def is_needed(self, node: Node) -> bool:
        return (
            id(node) in self._closed
            or node["type"] == "generator"
            or bool(table_of(node))
            or bool(_members_by_value(node))
            or self._may_lose_keys(node)
            or self._constrains_text(node)
        )

    def mend(self, node: Node) -> Node:
        if table := table_of(node):
            return self._table(table, node)
        result = map_children(node, self.mend)
        if id(node) in self._closed:
            result["config"] = node.get("config", {}) | {"extra_fields_behavior": "forbid"}
            if result.get("extra_behavior") == "ignore":  # A TypedDict repeats the default here.
                result["extra_behavior"] = "forbid"
        elif node["type"] == "generator":
            # Pydantic would take any string for an Iterable, and refuse its items in the handler.
            return _around("after", iter, result | {"type": "list"})
        elif self._may_lose_keys(node):
            result["keys_schema"] = _around("after", _Key, result["keys_schema"])
            return _around("after", _unboxed, result)
        elif members := _members_by_value(node):
            return _around("before", partial(_look_up, members), result)
        elif self._constrains_text(node):
            function = result["function"]
            result["function"] = function | {"function": _if_it_applies(function["function"])}
        return result

    def _constrains_text(self, node: Node) -> bool:
        """Tell whether `node` may hold, say, a Path to a length or pattern, on which it would fail.

        The check has held the text to that constraint already.
        """
        if not (self._checked and isinstance(node.get("function"), dict) and "schema" in node):
            return False
        lengths = split_loose_constraints(node)[1].keys() & {"min_length", "max_length"}
        return bool(lengths) or (node["type"] == "function-wrap" and "pattern" in node["schema"])

    def _may_lose_keys(self, node: Node) -> bool:
        if node["type"] not in MAPS or (keys := node.get("keys_schema")) is None:
            return False
        if keys["type"] != "str":
            return keys["type"] not in _DISTINCT_KEYS
        configs = [self._tree.config, *(each.get("config", {}) for each in self._tree.nodes)]
        return any(
            keys.get(name) or config.get(f"str_{name}")
            for name in _RESPELLINGS
            for config in configs
        )

    def _table(self, table: Any, node: Node) -> Node:
        """A SQLModel table's validator only assigns. Its `model_validate` does validate."""
        model = self._tree.unwrap(node)
        declared = fields(self._tree.body(model)).items()
        keys = {input_path(name, field, model.get("config", {}))[0] for name, field in declared}
        is_closed = id(model) in self._closed

        def load(data: Any) -> Any:
            if is_closed and isinstance(data, dict) and data.keys() - keys:
                raise PydanticKnownError("extra_forbidden")
            return table.model_validate(data, strict=False)

        return dict(core_schema.no_info_plain_validator_function(load, ref=node["ref"]))


def _classes_to_close(tree: CoreTree) -> set[int]:
    """Find, by id, the classes that must refuse unknown keys for a union to choose rightly.

    A model that ignores them would take `{"a": 1}` in `Options | dict[str, int]`, and drop the
    key. It would also take whatever the validators of another member have just refused.
    """
    members = [c for node in tree.nodes if node["type"] == "union" for c in choices(node)]
    classes = [node for node in tree.reachable(members) if node["type"] in CLASSES]
    # What a before or wrap validator hands on may well have keys for a model to ignore.
    converters = [node for node in tree.nodes if classes and node["type"] in CONVERTERS]
    converted = set(map(id, tree.reachable(converters)))
    return {
        id(node)
        for node in classes
        if "extra_fields_behavior" not in node.get("config", {})
        and id(tree.body(node)) not in converted
    }


def _members_by_value(node: Node) -> dict[Any, Enum]:
    """Give the members of a plain Enum in a Literal. Pydantic reads none of them from JSON."""
    members = (member for member in node.get("expected", ()) if isinstance(member, Enum))
    return {
        m.value: m
        for m in members
        if not isinstance(m, str | int) and isinstance(m.value, Hashable)
    }


def _look_up(members: dict[Any, Enum], data: Any) -> Any:
    return members.get(data, data) if isinstance(data, Hashable) else data


def _if_it_applies(constraint: Any) -> Any:
    def apply(value: Any, *others: Any) -> Any:
        try:
            return constraint(value, *others)
        except TypeError as error:
            if not is_misapplied(error):
                raise
            return value

    return apply


def _around(kind: str, function: Any, node: Node) -> Node:
    """Put `node` inside a validator of this kind, which takes over its name."""
    inner = dict(node)
    name = {"ref": inner.pop("ref")} if "ref" in inner else {}
    call = {"type": "no-info", "function": function}
    return {"type": f"function-{kind}", "function": call, "schema": inner, **name}


class _Key:
    """Holds a built key, and is equal to no other, so that no entry is overwritten."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unboxed(mapping: Mapping[_Key, Any]) -> Any:
    entries = {key.value: item for key, item in mapping.items()}
    if len(entries) < len(mapping):
        raise ValueError("two keys of this object mean the same")
    kind: Any = type(mapping)
    return kind(entries)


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
