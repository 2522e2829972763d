"""Chooses the validator: pydantic's own, or one that is mended where that would lose data."""

from collections.abc import Hashable, Mapping
from enum import Enum
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import PydanticKnownError, SchemaValidator, core_schema

from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CONVERTERS,
    MAPS,
    CoreTree,
    Node,
    choices,
    compile_anew,
    fields,
    input_path,
    is_misapplied,
    is_table,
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
            or is_table(node)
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
