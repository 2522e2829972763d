"""Aliases for the tool names and property keys that a provider would refuse."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from standard_tool._check import Part, possible_parts, possibly_inside
from standard_tool._json import OUTPUT_LIMITS, InvalidData, encode, keep_digits
from standard_tool._json_repair import parse_with_repair
from standard_tool._jsonschema import Schema, keys_of, nodes_in, pointer, transform
from standard_tool._tools import Toolset, aliases_for, describe_tools, tool_called
from standard_tool.errors import SchemaError
from standard_tool.providers._subset import described, labelled

_HASHED_KEY = re.compile(r"""_[0-9a-f]{6}\\*["']?\s*:""")  # Also in JSON text within JSON text.
_BLANK = re.compile("null|__absent__")

UndoStrict = Callable[[Any, Schema], Any]
"""Takes the keys that strict mode forced a model to send out of its data for a schema."""


def refused_names(names: Collection[str], pattern: str) -> dict[str, str]:
    """Return the alias of each of `names` that does not match a provider's `pattern`."""
    aliases = aliases_for(names).items()
    return {name: alias for name, alias in aliases if not re.fullmatch(pattern, name)}


def with_name_aliases(text: str, toolset: Toolset, pattern: str) -> str:
    """Replace each quoted tool name in `text` by the name that the provider was given."""
    for name, alias in refused_names([tool.name for tool in toolset], pattern).items():
        text = text.replace(json.dumps(name, ensure_ascii=False), f'"{alias}"')
    return text


def _keys_in(schema: Schema) -> set[str]:
    keys: set[str] = set()
    for node in nodes_in(schema):
        keys.update(node.get("properties", ()), node.get("required", ()))
    return keys


def with_key_aliases(schema: Schema, pattern: str) -> Schema:
    """Replace the property keys that do not match `pattern`, wherever `schema` names them."""
    aliases = refused_names(_keys_in(schema), pattern)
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


def own_arguments(toolset: Toolset, name: str, arguments: Any, strict: UndoStrict | None) -> Any:
    """Undo the aliases and strict mode in a call's arguments, which stay text if they were."""
    may_change = _may_hold(_HASHED_KEY, arguments) or (strict and _may_hold(_BLANK, arguments))
    if not (may_change and (tool := tool_called(toolset, name))):
        return arguments
    try:
        schema = describe_tools(tool)[0].input_schema or {}
    except SchemaError:  # A tool that has no JSON Schema was sent with no alias.
        return arguments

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
    own = {alias: key for key, alias in aliases_for(_keys_in(schema)).items()}
    try:
        return _Renamer(own).value(data, [Part(schema)]) if own else data
    except RecursionError:  # The toolset will say what is wrong.
        return data


def under_aliases(data: Any, schema: Schema, pattern: str) -> Any:
    """Write data for `schema` as it would be for `with_key_aliases(schema, pattern)`."""
    return _Renamer(refused_names(_keys_in(schema), pattern)).value(data, [Part(schema)])


@dataclass(frozen=True)
class _Renamer:
    """Renames keys, to an alias or from one, only where the schema names them: not in a map."""

    names: dict[str, str]
    text_levels: int = 2
    """How deep to go into JSON text within JSON text. Each level can double its size."""

    def value(self, data: Any, places: list[Part]) -> Any:
        if not places:
            return data
        if isinstance(data, str):
            return self._text(data, places)
        if not isinstance(data, Mapping | list | tuple):
            return data
        parts = possible_parts(places)
        if not isinstance(data, Mapping):
            return [self._item(item, index, parts) for index, item in enumerate(data)]
        declared = {key for part in parts for key in (*part.own_properties, *part.required)}
        result = {}
        for key, value in data.items():
            other = self.names.get(key, key)
            own = key if key in declared else other
            inside = [part for part in possibly_inside(parts, str(own)) if part.schema]
            # If the key and its alias were both sent, neither may silently replace the other.
            name = other if own in declared and other not in data else key
            # An unknown key may be a wrapper around the object, which repair will take off.
            result[name] = self.value(value, inside or ([] if own in declared else places))
        return result

    def _text(self, text: str, places: list[Part]) -> str:
        """JSON text in place of a value stays text, so that only repair can make it pass."""
        takes_text = any("string" in place.types for place in places)
        if self.text_levels and not takes_text and _HASHED_KEY.search(text):
            with suppress(InvalidData):
                data, _ = parse_with_repair(text, OUTPUT_LIMITS, keep_digits)
                inner = _Renamer(self.names, self.text_levels - 1)
                return encode(inner.value(data, places)).decode()
        return text

    def _item(self, item: Any, index: int, parts: list[Part]) -> Any:
        inside = possibly_inside(parts, index)
        if not inside and isinstance(item, Mapping) and item.keys() == {"key", "value"}:
            # Strict mode's way to write one entry of a map.
            inside = possibly_inside(parts, str(item["key"]))
            return {**item, "value": self.value(item["value"], inside)}
        return self.value(item, inside)
