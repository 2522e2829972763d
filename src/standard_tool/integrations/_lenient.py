"""Other people's JSON Schemas, read as leniently as their usual clients read them.

A keyword that cannot be compiled is dropped, such as `"required": false` on a property or a
reference to nothing. Whoever wrote the schema still checks what we send.
"""

import json
import logging
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from standard_tool import SchemaError
from standard_tool._json import OUTPUT_LIMITS, InvalidData, Path, copy_json, json_form
from standard_tool._jsonschema import (
    Schema,
    adopt,
    keep_loose,
    localize,
    map_subschemas,
    pointer,
    resolve,
)
from standard_tool_bridges.json_schema import JsonSchema

_log = logging.getLogger("standard_tool")

_NAMED_SUBSCHEMAS = ("properties", "$defs", "definitions", "dependentSchemas")
_MAX_REPORTED = 5

# Without the key, these keywords would refuse what the author meant to allow.
_RELYING_ON = {
    "properties": ("additionalProperties",),
    "patternProperties": ("additionalProperties",),
    "prefixItems": ("items",),
}


class ImportedSchema(JsonSchema):
    """A JSON Schema whose patterns keep Python's meaning, in which `\\w` takes any letter.

    Many are written by pydantic, and we must not refuse what their own server would take.
    """

    _ecma_patterns = False


def compile_leniently(schema: Schema, owner: str) -> ImportedSchema:
    """Compile `schema`, without its invalid keywords, with one warning in the log.

    Args:
        schema: A JSON Schema of any draft. It is not altered.
        owner: What the warning calls it, such as "the input schema of the MCP tool 'find'".
    """
    try:
        return ImportedSchema(schema)
    except SchemaError as error:
        cause = error
    try:
        loose, errors = drop_invalid_keywords(schema)
        compiled = ImportedSchema(loose)
    except (SchemaError, RecursionError):
        _log.warning("%s is not enforced: %s", owner, cause)
        return ImportedSchema(_outline(schema))
    _log.warning("%s is loosened at %s: %s", owner, ", ".join(errors[:_MAX_REPORTED]), cause)
    return compiled


def drop_invalid_keywords(schema: Schema) -> tuple[Schema, list[str]]:
    """Return `schema` in draft 2020-12 without its invalid keywords, and a pointer to each."""
    errors: list[Path] = []
    schema = adopt(schema, ecma=False, repair=lambda s: _drop_keywords(_is_json, s, (), errors))
    schema = localize(_drop_keywords(_is_usable, schema, (), errors))
    schema = _drop_keywords(partial(_resolves, schema), schema, (), errors)
    return keep_loose(schema, errors), [pointer(path) for path in errors]


def _drop_keywords(
    keeps: Callable[[str, Any], bool], node: Schema, path: Path, errors: list[Path]
) -> Schema:
    node = map_subschemas(node, lambda part, keys: _drop_keywords(keeps, part, path + keys, errors))
    shallow = map_subschemas(node, lambda part, keys: {})
    for keyword, value in shallow.items():
        if keeps(keyword, value):
            continue
        errors.append((*path, keyword))
        if keyword in _NAMED_SUBSCHEMAS and isinstance(value, dict):
            # The names stay, since `required` and references may mention them.
            parts = node[keyword].items()
            node[keyword] = {k: v if isinstance(v, dict | bool) else {} for k, v in parts}
        else:
            for dropped in (keyword, *_RELYING_ON.get(keyword, ())):
                node.pop(dropped, None)
    return node


def _is_json(keyword: str, value: Any) -> bool:
    """False for YAML's `.inf`, for example."""
    try:
        copy_json(value, OUTPUT_LIMITS, json_form)
    except InvalidData:
        return False
    return True


def _is_usable(keyword: str, value: Any) -> bool:
    if keyword in ("$ref", "$dynamicRef", "description", "title"):
        return isinstance(value, str)
    return _compiles(json.dumps({keyword: value}, default=repr))


@lru_cache(maxsize=1024)
def _compiles(schema: str) -> bool:
    try:
        ImportedSchema({"allOf": [json.loads(schema)]})
    except SchemaError:
        return False
    return True


def _resolves(root: Schema, keyword: str, value: Any) -> bool:
    """False for a reference that leads to no schema."""
    try:
        return keyword != "$ref" or isinstance(resolve(root, value), dict | bool)
    except SchemaError:
        return False


def _outline(schema: Schema) -> Schema:
    """Keep only the root's keys and their descriptions, when no single keyword is the cause."""
    properties = schema.get("properties")
    if not isinstance(properties, dict):
        return {}
    described = {
        key: {"description": part["description"]}
        for key, part in properties.items()
        if isinstance(part, dict) and isinstance(part.get("description"), str)
    }
    return {"type": "object", "properties": {key: described.get(key, {}) for key in properties}}
