"""Rewrites a core schema, so that its serializer neither coerces, nor guesses, nor drops data."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from standard_tool_bridges.pydantic._faults import other_owner
from standard_tool_bridges.pydantic._internals import (
    MAPS,
    Node,
    is_authors,
    is_sqlmodel,
    keeps_extras,
    map_children,
    walk,
)

_TEMPORAL = ("date", "datetime", "time", "timedelta")
_TEXT = frozenset({str})


class Shielded:
    """Hides a value from pydantic. It is put back afterwards, for the core to dump or refuse."""

    def __init__(self, value: Any) -> None:
        self.value = value


# Stands in for a map that would lose an entry. The core refuses it, at that map's path.
_SAME_KEYS = Shielded({1: None, "1": None})


def exact(root: Node, dump_any: Callable[[Any], Any], *, expects_nat: bool) -> Node:
    """Give the rewritten tree.

    Args:
        root: The core schema.
        dump_any: Prepares each value that has no declared type.
        expects_nat: Whether to look for pandas' NaT in every date and duration, which is slow.
    """
    untyped = _through("plain", dump_any)

    def dump_mapping(value: Any) -> Any:
        return dump_any(value) if isinstance(value, dict) else value

    def rewrite(original: Node) -> Node:
        node = map_children(original, rewrite)
        kind = node["type"]
        if keeps_extras(node) and kind != "dataclass":
            body = next((n for n in walk(node) if n["type"] in ("model-fields", "typed-dict")), {})
            body.setdefault("extras_schema", untyped)
        if callable(node.get("function")):  # It is a serializer, which may return anything.
            return {"return_schema": untyped} | node if is_authors(node) else node
        if node.get("serialization", {}).get("type") == "any":
            return node | {"serialization": untyped["serialization"]}
        if "serialization" in node:
            return node
        name = {"ref": node.pop("ref")} if "ref" in node else {}
        if kind in ("any", "function-plain", "is-instance") or other_owner(node):
            node = untyped
        elif kind in ("float", "int"):  # True in a number's place would be dumped as 1.
            node = {"type": "union", "choices": [node, {"type": "bool"}]}
        elif kind in MAPS:
            node = _guarded_map(node, original.get("keys_schema", {"type": "any"}))
        elif kind in _TEMPORAL and expects_nat:
            node = _through("plain", _shield_nat, return_schema=node)
        elif is_sqlmodel(node):
            refresh = partial(_refreshed, tuple(node["cls"].model_fields))
            node = _through("plain", refresh, return_schema=_anew(node))
        elif kind in ("dataclass", "model"):
            node = _anew(node)
            if expects_nat:  # Pydantic guesses its way through a mapping in a model's place.
                node = _through("plain", dump_mapping, return_schema=node)
        return node | name

    return rewrite(root)


def _anew(node: Node) -> Node:
    """In this position, even the versions that `compile_anew` cannot tell read a class's node."""
    return {"type": "any", "serialization": node}


def _through(kind: str, function: Callable[..., Any], **schemas: Node) -> Node:
    serializer = {"type": f"function-{kind}", "function": function, **schemas}
    return {"type": "any", "serialization": serializer}


def _guarded_map(node: Node, keys: Node) -> Node:
    node["keys_schema"] = keys  # As declared: nothing hides in a key, and True is written "true".
    if any("serialization" in part for part in walk(keys)):
        return _through("wrap", _dump_every_entry, schema=node)
    return _through("plain", with_distinct_keys, return_schema=node)


def with_distinct_keys(value: Any) -> Any:
    """Give `value`, unless it is a map with keys such as 1 and "1", which pydantic would merge."""
    if not isinstance(value, dict) or _TEXT.issuperset(map(type, value)):
        return value
    if any(cls.__module__.startswith(("numpy", "pandas")) for cls in set(map(type, value))):
        value = {key.item() if hasattr(key, "item") else key: item for key, item in value.items()}
    written = to_jsonable_python(dict.fromkeys(value), fallback=repr)
    return value if len(written) == len(value) else _SAME_KEYS


def _dump_every_entry(value: Any, dump: Callable[[Any], Any]) -> Any:
    data = dump(value)
    return _SAME_KEYS if isinstance(value, dict) and len(data) < len(value) else data


def _shield_nat(value: Any) -> Any:
    return Shielded(value) if isinstance(value, date) and value != value else value


def _refreshed(names: tuple[str, ...], row: Any) -> Any:
    """A commit empties a row. Reading an attribute loads it again, but pydantic's dump does not."""
    if hasattr(row, "__mapper__"):
        for name in names:
            getattr(row, name, None)
    return row
