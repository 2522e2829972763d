"""Chooses the validator for a type, and turns its `ValidationError` into issues."""

from collections.abc import Callable, Container, Hashable, Iterator, Mapping
from enum import Enum
from functools import cache, partial
from typing import Any, NamedTuple

import jiter
import msgspec
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, PydanticKnownError, SchemaValidator
from pydantic_core.core_schema import (
    no_info_after_validator_function as after,
    no_info_before_validator_function as before,
    no_info_plain_validator_function as plain,
    tagged_union_schema,
)

from standard_tool import Issue
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    PREPROCESSORS,
    CoreTree,
    Node,
    Path,
    choices,
    fields,
    input_path,
    input_paths,
    is_misapplied,
    is_undescribed,
    items,
    recompile,
    rewrite,
    split_late_constraints,
    table_of,
)

# Two different JSON keys of these types never load as the same key.
_DISTINCT_KEYS = frozenset({"any", "bool", "date", "enum", "int", "literal", "str"})
_STRING_CHANGES = ("strip_whitespace", "to_lower", "to_upper")
_TIMES = ("datetime", "time")
_GUARD = "\0guard"  # The tag that `_without_keys` adds to the `loc` of an error.


def loader(adapter: TypeAdapter[Any], tree: CoreTree, *, checked: bool) -> Callable[[Any], Any]:
    """Load with pydantic's own validator, or a patched one where that would lose or refuse data.

    `checked` says that the data will have passed the JSON Schema check.
    """
    members = {id(n): n for n in tree.reachable([n for n in tree.nodes if "choices" in n])}
    patch = _Patcher(tree, checked, members).patch

    def compiled(change: Callable[[Node, Node], Any]) -> Callable[[Any], Any]:
        root = rewrite(tree.root, change)
        is_same = root == tree.root
        validator = adapter.validator if is_same else recompile(SchemaValidator, root, tree.config)
        # The check is exact already, and strict mode would refuse the JSON form of a date.
        strict = False if checked else None
        if checked and not tree.needs_json_mode():
            return partial(validator.validate_python, strict=strict)
        return lambda data: validator.validate_json(msgspec.json.encode(data), strict=strict)

    # Only in a union can a key pass the check, as another member's, and then fill such a field.
    unnamed = {i: _unnamed_keys(tree, n) for i, n in members.items() if n["type"] in CLASSES}
    load, keys = compiled(patch), set().union(*unnamed.values())
    if not (checked and keys):
        return load

    @cache
    def guarded() -> Callable[[Any], Any]:
        return compiled(lambda node, was: _without_keys(unnamed.get(id(was)), patch(node, was)))

    def choose(data: Any) -> Any:
        """A before validator may add such a key itself, so the guard is only for one sent."""
        for path in _paths_to(keys, data, ()):
            position = _locate(tree, path)
            if position.used < len(path) or id(position.node) in members:
                return guarded()(data)
        return load(data)

    return choose


def _unnamed_keys(tree: CoreTree, cls: Node) -> set[str | int]:
    """The keys that fill a field, though the schema leaves it out or names it otherwise."""
    config, declared = cls.get("config", {}), fields(tree.body(cls)).items()
    taken = {path[0] for name, field in declared for path in input_paths(name, field, config)}
    named = (input_path(n, f, config) for n, f in declared if not is_undescribed(f, output=False))
    return taken - {path[0] for path in named}


def _paths_to(keys: set[str | int], data: Any, path: Path) -> Iterator[Path]:
    """The places in `data` where an object has one of `keys`."""
    if isinstance(data, dict | list):
        for key, part in data.items() if isinstance(data, dict) else enumerate(data):
            if key in keys:
                yield (*path, key)
            if isinstance(part, dict | list):
                yield from _paths_to(keys, part, (*path, key))


class _Patcher:
    def __init__(self, tree: CoreTree, checked: bool, in_unions: Container[int]) -> None:
        self._tree = tree
        self._checked = checked
        self._in_unions = in_unions
        self._closed = _classes_to_close(tree) if checked else set()

    def patch(self, node: Node, original: Node) -> Any:
        if table := table_of(original):
            return self._table(table, self._tree.unwrap(original))
        if id(original) in self._closed:
            node["config"] = node.get("config", {}) | {"extra_fields_behavior": "forbid"}
            if node.get("extra_behavior") == "ignore":  # A TypedDict repeats the default here.
                node["extra_behavior"] = "forbid"
        elif node["type"] == "generator":
            # Pydantic would take any string for an Iterable, and refuse its items in the handler.
            return after(iter, node | {"type": "list"})
        elif self._may_lose_keys(original):
            return after(_unboxed, node | {"keys_schema": after(_Key, node["keys_schema"])})
        elif self._checked and node["type"] in _BEFORE:
            return before(_BEFORE[node["type"]], node)
        elif self._checked and node["type"] in _TIMES and id(original) in self._in_unions:
            node["microseconds_precision"] = "error"  # It may have passed the check as a string.
        elif members := _members_by_value(node):
            return before(partial(_look_up, members), node)
        elif self._constrains_text(original):
            function = node["function"]
            node["function"] = function | {"function": _if_it_applies(function["function"])}
        return node

    def _constrains_text(self, node: Node) -> bool:
        """Whether `node` may apply a length or pattern to a value, such as a Path, that has none.

        Pydantic would crash, and the check has already applied the constraint to the JSON text.
        """
        if not (self._checked and isinstance(node.get("function"), dict) and "schema" in node):
            return False
        lengths = split_late_constraints(node)[1].keys() & {"min_length", "max_length"}
        return bool(lengths) or (node["type"] == "function-wrap" and "pattern" in node["schema"])

    def _may_lose_keys(self, node: Node) -> bool:
        if node["type"] not in MAPS or (keys := node.get("keys_schema")) is None:
            return False
        if keys["type"] != "str":
            return keys["type"] not in _DISTINCT_KEYS
        configs = [self._tree.config, *(each.get("config", {}) for each in self._tree.nodes)]
        return any(
            keys.get(name) or config.get(f"str_{name}")
            for name in _STRING_CHANGES
            for config in configs
        )

    def _table(self, table: Any, model: Node) -> Any:
        """A SQLModel table's validator only assigns. Its `model_validate` does validate."""
        declared = fields(self._tree.body(model)).items()
        keys = {input_path(name, field, model.get("config", {}))[0] for name, field in declared}
        is_closed = id(model) in self._closed

        def load(data: Any) -> Any:
            if is_closed and isinstance(data, dict) and data.keys() - keys:
                raise PydanticKnownError("extra_forbidden")
            return table.model_validate(data, strict=False)

        return plain(load)


def _without_keys(keys: set[str | int] | None, node: Node) -> Any:
    """Refuse data with one of `keys`. A before validator would take `node` out of JSON mode."""
    if not keys:
        return node

    def tag_of(data: Any) -> str | None:
        return None if isinstance(data, dict) and not keys.isdisjoint(data) else _GUARD

    return tagged_union_schema({_GUARD: node}, tag_of, custom_error_type="extra_forbidden")


def _classes_to_close(tree: CoreTree) -> set[int]:
    """Find, by id, the classes that must refuse unknown keys for a union to choose rightly.

    A model that ignores them would take `{"a": 1}` in `Options | dict[str, int]`, and drop the
    key. It would also take whatever the validators of another member have just refused. The check
    has taken out the keys that the member which fits ignores.
    """
    # What a before or wrap validator returns may well have keys that the schema lacks.
    converted = set(map(id, tree.reachable([n for n in tree.nodes if n["type"] in PREPROCESSORS])))
    members = [c for node in tree.nodes if node["type"] == "union" for c in choices(node)]
    classes = [node for node in tree.reachable(members) if node["type"] in CLASSES]
    return {
        id(node)
        for node in classes
        if node.get("config", {}).get("extra_fields_behavior", "ignore") == "ignore"
        and id(tree.body(node)) not in converted
    }


def _members_by_value(node: Node) -> dict[Any, Enum]:
    """Return the members of a plain Enum in a Literal. Pydantic reads none of them from JSON."""
    members = (member for member in node.get("expected", ()) if isinstance(member, Enum))
    return {
        m.value: m
        for m in members
        if not isinstance(m, str | int) and isinstance(m.value, Hashable)
    }


def _look_up(members: dict[Any, Enum], data: Any) -> Any:
    return members.get(data, data) if isinstance(data, Hashable) else data


def _without_repeated_keys(text: Any) -> Any:
    if isinstance(text, str):
        jiter.from_json(text.encode(), catch_duplicate_keys=True)  # Raises ValueError.
    return text


# Pydantic would take the last of two equal keys in `Json`, and a float's binary value.
_BEFORE = {
    "json": _without_repeated_keys,
    "fraction": lambda data: str(data) if type(data) is float else data,
}


def _if_it_applies(constraint: Any) -> Any:
    def apply(value: Any, *others: Any) -> Any:
        try:
            return constraint(value, *others)
        except TypeError as error:
            if not is_misapplied(error):
                raise
            return value

    return apply


class _Key:
    """Holds a loaded key, and is equal to no other, so that no entry is overwritten."""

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


class _Position(NamedTuple):
    """A node that the start of a `loc` may lead to. A `loc` mixes keys and union labels."""

    node: Node
    used: int = 0
    path: Path = ()
    labels: tuple[int, ...] = ()  # Where in the `loc` the members of untagged unions are named.


class _Error(NamedTuple):
    issue: Issue
    members: tuple[Path, ...]  # The `loc` up to each such label, outermost first.
    mismatch: bool


def to_issues(error: ValidationError, tree: CoreTree, data: Any) -> tuple[Issue, ...]:
    found = []
    for detail in error.errors(include_url=False, include_input=False):
        loc = tuple(step for step in detail["loc"] if step != _GUARD)
        position = _locate(tree, loc)
        path = _existing_prefix(position.path + loc[position.used :], data)
        members = tuple(loc[: index + 1] for index in position.labels)
        is_mismatch = detail["type"].endswith(_MISMATCHES)
        found.append(_Error(Issue(_message(detail), path), members, is_mismatch))
    return tuple(dict.fromkeys(item.issue for item in _best_members(found, 0)))


def _message(detail: ErrorDetails) -> str:
    raised = detail.get("ctx", {}).get("error")
    if detail["type"] in ("value_error", "assertion_error") and raised is not None:
        return str(raised) or "invalid value"
    return detail["msg"]


def _best_members(found: list[_Error], depth: int) -> list[_Error]:
    """For each union, keep only the errors of the member that matched best."""
    kept = []
    unions: dict[Path, dict[str | int, list[_Error]]] = {}
    for item in found:
        if len(item.members) == depth:
            kept.append(item)
        else:
            member = item.members[depth]
            unions.setdefault(member[:-1], {}).setdefault(member[-1], []).append(item)
    for members in unions.values():
        kept += min(
            (_best_members(errors, depth + 1) for errors in members.values()), key=_distance
        )
    return kept


def _distance(errors: list[_Error]) -> tuple[bool, int, int]:
    depth = max(len(error.issue.path) for error in errors)
    return any(error.mismatch for error in errors), -depth, len(errors)


def _locate(tree: CoreTree, loc: Path) -> _Position:
    """Follow `loc` down the core schema, as far as any member of each union allows."""
    positions = [_Position(tree.root)]
    seen = set()
    for position in positions:
        if position.used == len(loc):
            return position
        for following in _steps(tree, position, loc[position.used :]):
            if (key := (id(following.node), following.used)) not in seen:
                seen.add(key)
                positions.append(following)
    return max(positions, key=lambda position: position.used)


def _steps(tree: CoreTree, position: _Position, loc: Path) -> Iterator[_Position]:
    def then(node: Node, used: int, path: Path = ()) -> _Position:
        return _Position(node, position.used + used, position.path + path, position.labels)

    node = tree.unwrap(position.node)
    kind = node["type"]
    if kind == "union":
        labels = (*position.labels, position.used)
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
    else:
        yield from (then(item, 1, loc[:1]) for item in items(node))


def _existing_prefix(path: Path, data: Any) -> Path:
    """Cut `path` where it leaves the data, as it does when a validator has reshaped that."""
    for index, step in enumerate(path):
        if isinstance(data, dict) and step not in data:
            return path[: index + isinstance(step, str)]
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if not in_list and not isinstance(data, dict):
            return path[:index]
        data = data[step]
    return path
