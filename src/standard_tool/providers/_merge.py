"""Folding `$ref` and `allOf` into one schema, for dialects that have no conjunction."""

import json
from typing import Any

from standard_tool._jsonschema import ANNOTATIONS, Schema, resolve

# Keywords that are read together, and so cannot be taken from different parts.
_GROUPS = (
    ("if", "then", "else"),
    ("contains", "minContains", "maxContains"),
    ("prefixItems", "items"),
)
_APPLICATORS = {"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"}


def flatten(root: Schema, schema: Schema | bool) -> tuple[Schema | None, list[str]]:
    """Merge a schema's parts, and list the references that were followed.

    The schema is None if no value fits it. `type` becomes a list and `const` an `enum`. What
    cannot be merged, such as a second pattern, is left under `allOf`.
    """
    merged: Schema = {}
    followed: list[str] = []
    pending = [schema]
    while pending:
        part = pending.pop(0)
        if part is False:
            return None, followed
        part = {} if part is True else dict(part)
        if "unevaluatedProperties" in part and not part.keys() & _APPLICATORS:
            # It must go on seeing only its own part's properties.
            part.setdefault("additionalProperties", part.pop("unevaluatedProperties"))
        if (ref := part.pop("$ref", None)) is not None and ref not in followed:
            followed.append(ref)
            pending.append(resolve(root, ref))
        if "const" in part:
            pending.append({"enum": [part.pop("const")]})
        if isinstance(part.get("type"), str):
            part["type"] = [part["type"]]
        pending += part.pop("allOf", ())
        merged = _merge(merged, part)
    return None if [] in (merged.get("type"), merged.get("enum")) else merged, followed


def both(first: Schema | bool, second: Schema | bool) -> Schema | bool:
    """Give a schema that demands both."""
    if first is False or second is False:
        return False
    if first in (True, {}):
        return second
    return first if second in (True, {}) else {"allOf": [first, second]}


def _merge(first: Schema, second: Schema) -> Schema:
    merged, second = dict(first), dict(second)
    unmerged: Schema = {}
    if "properties" in first or "properties" in second:
        names = [*first.get("properties", ()), *second.get("properties", ())]
        merged["properties"] = {n: both(_property(first, n), _property(second, n)) for n in names}
        second.pop("properties", None)
    for group in _GROUPS:
        theirs = [keyword for keyword in group if keyword in second]
        ours = [keyword for keyword in group if keyword in first]
        if ours and theirs and not ours == theirs == ["items"]:
            unmerged |= {keyword: second.pop(keyword) for keyword in theirs}
    for keyword, value in second.items():
        if keyword not in first:
            merged[keyword] = value
        elif keyword in ("additionalProperties", "items", "propertyNames"):
            merged[keyword] = both(first[keyword], value)
        elif keyword == "required":
            merged[keyword] = list(dict.fromkeys(first[keyword] + value))
        elif keyword == "type":
            merged[keyword] = _common_types(first[keyword], value)
        elif keyword == "enum":
            allowed = set(map(_identity, value))
            merged[keyword] = [member for member in first[keyword] if _identity(member) in allowed]
        elif keyword not in ANNOTATIONS and value != first[keyword]:
            unmerged[keyword] = value
    if unmerged:
        merged["allOf"] = [*merged.get("allOf", ()), unmerged]
    return merged


def _property(schema: Schema, name: str) -> Any:
    return schema.get("properties", {}).get(name, schema.get("additionalProperties", True))


def _common_types(first: list[str], second: list[str]) -> list[str]:
    def within(name: str, names: list[str]) -> bool:
        return name in names or (name == "integer" and "number" in names)

    return [n for n in dict.fromkeys(first + second) if within(n, first) and within(n, second)]


def _identity(value: object) -> str:
    """Compare as JSON does, where true is not 1."""
    return json.dumps(value, sort_keys=True)
