"""Finds the fields that pydantic lets one define, but that could only fail on a call."""

from enum import Enum
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, to_json

from standard_tool.bridging import claimant
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CONVERTERS,
    MAPS,
    SEQUENCES,
    CoreTree,
    Node,
    fields,
)

_NUMBERS = frozenset({"bool", "date", "datetime", "decimal", "float", "int", "time", "timedelta"})
_CONTAINERS = MAPS | SEQUENCES | {"tuple"}
_UNFIT = {
    "min_length": _NUMBERS,
    "max_length": _NUMBERS,
    "pattern": _NUMBERS | _CONTAINERS,
} | dict.fromkeys(("gt", "ge", "lt", "le", "multiple_of"), _CONTAINERS | {"str"})


def location(ancestors: list[Node]) -> str:
    """Name the innermost class on the way down to a node, and the field of it."""
    where = ""
    for parent, child in zip(ancestors, [*ancestors[1:], {}], strict=True):
        if parent["type"] in CLASSES and "cls" in parent:
            where = parent["cls"].__name__
        if parent["type"] not in ("dataclass", "model"):
            names = (k for k, f in fields(parent).items() if f["schema"] is child.get("schema"))
            where += "".join(f".{name}" for name in names)
        if "property_name" in parent:
            where += f".{parent['property_name']}"
    return where


def other_owner(node: Node) -> str | None:
    """Name the library, other than pydantic, whose dataclass `node` stands for."""
    bridge = claimant(node["cls"]) if node["type"] == "dataclass" else None
    return bridge.vendor if bridge and bridge.vendor != "pydantic" else None


def misapplied(constraints: Node, node: Node) -> str | None:
    """Say what is wrong if one of `constraints` has no meaning for the type of `node`."""
    for name, value in constraints.items():
        # Pydantic does compare two strings, or two lists.
        if node["type"] in _UNFIT.get(name, ()) and (
            name == "pattern" or type(value) in (int, float)
        ):
            return f"{name} does not apply to {node['type']}: remove it, or put it on the items"
    return None


def unreadable(tree: CoreTree, node: Node, ancestors: list[Node]) -> str | None:
    """Say what is wrong if pydantic would refuse the JSON that describes `node`."""
    kind = node["type"]
    if kind == "literal" and not _reads(node, _unmended(node["expected"], ancestors)):
        return "pydantic cannot read this Literal from JSON: use members of a StrEnum or IntEnum"
    if kind == "enum" and not _reads(node, _exotic([member.value for member in node["members"]])):
        name = node["cls"].__name__
        return f"pydantic cannot read {name} from JSON: give it strings or numbers as values"
    if kind in MAPS and "keys_schema" in node and not _reads_keys(tree, node["keys_schema"]):
        return "pydantic cannot read these keys from JSON: use str, int, a StrEnum or an IntEnum"
    if kind in ("frozenset", "set") and "items_schema" in node:
        item = node["items_schema"]
        shape = tree.unwrap(item)
        cls = shape.get("cls") or {"dict": dict, "list": list, "set": set}.get(shape["type"])
        if cls and cls.__hash__ is None and not item["type"].startswith("function"):
            return f"a set cannot hold {cls.__name__}, which has no hash: freeze it, or use a list"
    return None


def is_compound(node: Node) -> bool:
    """Tell whether an unwrapped node is an array or object, and so no JSON key."""
    return node["type"] in CLASSES | _CONTAINERS | {"named-tuple"} and not node.get("root_model")


def _exotic(values: list[Any]) -> list[Any]:
    return [value for value in values if not isinstance(value, str | int)]


def _unmended(values: list[Any], ancestors: list[Node]) -> list[Any]:
    """The bridge reads an Enum's member in a Literal, but leaves a model as pydantic made it."""
    in_model = any(node["type"] in ("dataclass", "model") for node in ancestors)
    return [value for value in _exotic(values) if in_model or not isinstance(value, Enum)]


def _reads_keys(tree: CoreTree, keys: Node) -> bool:
    if keys["type"] in CONVERTERS:
        return True
    shape = tree.unwrap(keys)
    if listed := shape.get("expected") or shape.get("members"):
        return _reads({"type": "dict", "keys_schema": shape}, [dict.fromkeys(listed)])
    return not is_compound(shape)


def _reads(node: Node, values: list[Any]) -> bool:
    try:
        for value in values:
            SchemaValidator(node).validate_json(to_json(value), strict=False)
    except ValidationError:
        return False
    return True
