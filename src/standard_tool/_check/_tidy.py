"""Settle what JSON Schema leaves open, so that no library has to: 5.0 or 5, `z` or `Z`."""

from typing import Any

from standard_tool._check._branches import ranked
from standard_tool._check._parts import Part, inside, keys_in, parts_of
from standard_tool._json import member_order
from standard_tool._jsonschema import formats, hints


def tidy(nodes: list[Part], data: Any, *, output: bool) -> Any:
    """Give `data` in its settled form. What is wrong is left as it is, for the check to report.

    A result also takes wire names, loses its undeclared keys and has its sets sorted.
    """

    def pick(node: Part, keyword: str) -> Part | None:
        branches = node.unions[keyword]
        fitting = ranked(branches, data) or [b for b in branches if output and _is_decimal(b)]
        if len(fitting) > 1:
            fitting = [branch for branch in fitting if branch.accepts(data)] or fitting
        return fitting[0] if fitting else None

    if not nodes or data is None or data is True or data is False:
        return data
    parts = parts_of(nodes, data, pick)
    if not isinstance(data, dict | list):
        return _scalar(parts, data, output)
    data = _with_known_keys(parts, data, output) if isinstance(data, dict) else data.copy()
    for key in keys_in(data):
        data[key] = tidy(inside(parts, key), data[key], output=output)
    if output and isinstance(data, list) and any(hints.UNORDERED in p.schema for p in parts):
        data.sort(key=member_order)
    return data


def _is_decimal(node: Part) -> bool:
    return node.schema.get("format") == "decimal"


def _scalar(parts: list[Part], data: Any, output: bool) -> Any:
    for part in parts:
        if isinstance(data, str):
            if hints.PARSED in part.schema and formats.CHECKS[part.schema["format"]](data):
                return formats.SPELLINGS[part.schema["format"]](data)
        elif output and _is_decimal(part) and "integer" not in part.types:
            return str(data)
        elif data == int(data) and _wants_integer(part):
            return int(data)
    return data


def _wants_integer(node: Part) -> bool:
    if node.schema.get("type") == "number":
        return False
    if node.own_members is not None:
        return any(type(member) is int for member in node.own_members)
    return "type" in node.schema and "integer" in node.types and "number" not in node.types


def _with_known_keys(parts: list[Part], data: dict[str, Any], output: bool) -> dict[str, Any]:
    def known(key: str) -> bool:
        return any(part.declared(key) for part in parts)

    if output:
        wire_names = {
            node.schema[hints.ATTRIBUTE]: name
            for part in parts
            for name, node in part.own_properties.items()
            if hints.ATTRIBUTE in node.schema and name not in data
        }
        data = {key if known(key) else wire_names.get(key, key): v for key, v in data.items()}
    closed = any(
        hints.STRIP in part.schema or (output and part.schema.get("additionalProperties") is False)
        for part in parts
    )
    return {key: value for key, value in data.items() if not closed or known(key)}
