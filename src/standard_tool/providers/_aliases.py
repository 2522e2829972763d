"""Aliases for the tool names and property keys that a provider would refuse."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from standard_tool._json import OUTPUT_LIMITS, InvalidData, encode, keep_digits
from standard_tool._json_repair import parse_with_repair
from standard_tool._jsonschema import (
    Place,
    Schema,
    keys_of,
    pointer,
    reachable,
    subschemas,
    transform,
    walk,
)
from standard_tool._tools import Toolset, aliases_for, describe_tools, meant_name
from standard_tool.errors import SchemaError
from standard_tool.providers._subset import described, labelled

_HASHED_KEY = re.compile(r"""_[0-9a-f]{6}\\*["']?\s*:""")  # Also in JSON text within JSON text.
_BLANK = re.compile("null|__absent__")

UndoStrict = Callable[[Any, Schema], Any]
"""Takes the keys that strict mode forced a model to send out of its data for a schema."""


class Aliases:
    """The aliases of one toolset's names."""

    def __init__(self, toolset: Toolset) -> None:
        self._toolset = toolset

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return aliases_for([tool.name for tool in self._toolset])

    def of(self, name: str, pattern: str) -> str:
        """Return the name under which a tool goes to a provider whose names match `pattern`."""
        return name if re.fullmatch(pattern, name) else self._by_name[name]

    def in_text(self, text: str, pattern: str) -> str:
        """Replace each quoted tool name in `text` by the name that the provider was given."""
        for name in self._by_name:
            text = text.replace(json.dumps(name, ensure_ascii=False), f'"{self.of(name, pattern)}"')
        return text

    def undo(self, name: str, arguments: Any, strict: UndoStrict | None = None) -> tuple[str, Any]:
        """Return a call's name and arguments as its tool knows them.

        A model's own decoration, as in `functions.NAME`, is kept for the toolset to repair.
        """
        own: str | None = name
        if name not in self._toolset:
            by_alias = {alias: real for real, alias in self._by_name.items()}
            if alias := meant_name(name, by_alias):
                name = name.replace(alias, by_alias[alias])
            own = name if name in self._toolset else meant_name(name, self._toolset)
        if own and (_may_hold(_HASHED_KEY, arguments) or (strict and _may_hold(_BLANK, arguments))):
            with suppress(SchemaError):  # A tool that has no JSON Schema was sent with no alias.
                [tool] = describe_tools(self._toolset[own])
                arguments = _own_arguments(arguments, tool.input_schema or {}, strict)
        return name, arguments


def _key_aliases(schema: Schema) -> dict[str, str]:
    keys: set[str] = set()
    for _, node in walk(schema):
        keys.update(node.get("properties", ()), node.get("required", ()))
    return aliases_for(keys)


def _refused(schema: Schema, pattern: str) -> dict[str, str]:
    return {k: alias for k, alias in _key_aliases(schema).items() if not re.fullmatch(pattern, k)}


def with_key_aliases(schema: Schema, pattern: str) -> Schema:
    """Replace the property keys that do not match `pattern`, wherever `schema` names them."""
    aliases = _refused(schema, pattern)
    if not aliases:
        return schema

    def rename(key: str) -> str:
        return aliases.get(key, key)

    def change(node: Schema) -> Schema:
        if "required" in node:
            node["required"] = list(map(rename, node["required"]))
        if "dependentRequired" in node:
            needs = node["dependentRequired"].items()
            node["dependentRequired"] = {rename(k): list(map(rename, keys)) for k, keys in needs}
        if "dependentSchemas" in node:
            node["dependentSchemas"] = {rename(k): v for k, v in node["dependentSchemas"].items()}
        if "properties" in node:
            node["properties"] = {
                rename(key): _standing_for(key, value) if key in aliases else value
                for key, value in node["properties"].items()
            }
        if "/properties/" in node.get("$ref", ""):
            path = keys_of(node["$ref"])
            steps = zip(("", *path), path, strict=False)
            node["$ref"] = pointer(tuple(rename(k) if by == "properties" else k for by, k in steps))
        return node

    return transform(schema, change)


def _standing_for(key: str, schema: Schema | bool) -> Schema | bool:
    """Tell the model the real key, which descriptions and error messages go on using."""
    if schema is False:
        return schema
    return described({} if schema is True else schema, after=labelled("Stands for the key", key))


def _may_hold(pattern: re.Pattern[str], data: Any) -> bool:
    """A quick test, which saves most calls from describing their tool."""
    with suppress(ValueError, TypeError, RecursionError):  # The toolset will say what is wrong.
        return bool(pattern.search(data if isinstance(data, str) else json.dumps(data)))
    return False


def _own_arguments(arguments: Any, schema: Schema, strict: UndoStrict | None) -> Any:
    """Undo the aliases and strict mode in a call's arguments, which stay text if they were."""

    def undo(data: Any) -> Any:
        return under_own_keys(strict(data, schema) if strict else data, schema)

    if not isinstance(arguments, str):
        return undo(arguments)
    try:
        data, repairs = parse_with_repair(arguments, OUTPUT_LIMITS, keep_digits)
    except InvalidData:  # The toolset will say what is wrong.
        return arguments
    if (own := undo(data)) == data:
        return arguments
    # As a string that holds JSON, what needed repair runs only if the toolset repairs.
    return encode(encode(own).decode() if repairs else own).decode()


def under_own_keys(data: Any, schema: Schema) -> Any:
    """Undo the aliases in data for `schema`."""
    own = {alias: key for key, alias in _key_aliases(schema).items()}
    try:
        return _Renamer(own).value(data, [Place(schema)]) if own else data
    except RecursionError:  # The toolset will say what is wrong.
        return data


def under_aliases(data: Any, schema: Schema, pattern: str) -> Any:
    """Write data for `schema` as it would be for `with_key_aliases(schema, pattern)`."""
    return _Renamer(_refused(schema, pattern)).value(data, [Place(schema)])


@dataclass(frozen=True)
class _Renamer:
    """Renames keys, to an alias or from one, only where the schema names them: not in a map."""

    names: dict[str, str]
    text_levels: int = 2
    """How deep to go into JSON text within JSON text. Each level can double its size."""

    def value(self, data: Any, places: list[Place]) -> Any:
        if not places:
            return data
        if isinstance(data, str):
            return self._text(data, places)
        if not isinstance(data, Mapping | list | tuple):
            return data
        parts = reachable(places, Place.in_place)
        if not isinstance(data, Mapping):
            return [self._item(item, index, parts) for index, item in enumerate(data)]
        declared = {key for part in parts for key in (*part.own_properties, *part.required)}
        result = {}
        for key, value in data.items():
            other = self.names.get(key, key)
            own = key if key in declared else other
            inside = [part.own_properties[own] for part in parts if own in part.own_properties]
            # If the key and its alias were both sent, neither may silently replace the other.
            name = other if own in declared and other not in data else key
            # An unknown key may be a wrapper around the object, which repair will take off.
            result[name] = self.value(value, inside or _map_values(parts) or places)
        return result

    def _text(self, text: str, places: list[Place]) -> str:
        """JSON text in place of a value stays text, so that only repair can make it pass."""
        takes_text = any("string" in place.types for place in places)
        if self.text_levels and not takes_text and _HASHED_KEY.search(text):
            with suppress(InvalidData):
                data, _ = parse_with_repair(text, OUTPUT_LIMITS, keep_digits)
                inner = _Renamer(self.names, self.text_levels - 1)
                return encode(inner.value(data, places)).decode()
        return text

    def _item(self, item: Any, index: int, parts: list[Place]) -> Any:
        inside = [part.slots[index] for part in parts if index in part.slots]
        inside += [part.at("items") for part in parts if "items" in part.schema]
        if not inside and isinstance(item, Mapping) and item.keys() == {"key", "value"}:
            # Strict mode's way to write one entry of a map.
            return {**item, "value": self.value(item["value"], _map_values(parts))}
        return self.value(item, inside)


def _map_values(parts: list[Place]) -> list[Place]:
    return [
        part.of(value)
        for part in parts
        for (keyword, *_), value in subschemas(part.schema)
        if keyword in ("additionalProperties", "patternProperties", "unevaluatedProperties")
    ]
