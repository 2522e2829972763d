"""A function definition, which OpenAI's two APIs write the same way."""

from typing import Any

from standard_tool._jsonschema import Schema, subschemas, transform, type_list, walk
from standard_tool.providers._definitions import (
    STRICT_FORMATS,
    Strict,
    check_name,
    check_strict,
    loose_schema,
    strict_schema,
)
from standard_tool.providers._describe import is_portable
from standard_tool.providers._subset import Dialect, Inexpressible, rewrite
from standard_tool.tools import ToolDescription, Tools, describe_tools

_HELD = frozenset({
    "enum", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems",
    "maxItems",
})  # fmt: skip
_MAX_DEPTH = 10


def functions(tools: Tools, strict: Strict) -> list[dict[str, Any]]:
    check_strict(strict)
    return [_function(card, strict) for card in describe_tools(tools)]


def _function(card: ToolDescription, strict: Strict) -> dict[str, Any]:
    check_name(card, "OpenAI", r"[A-Za-z0-9_-]{1,64}")
    schema = strict_schema(card, strict, _strict)
    return {
        "name": card.name,
        "description": card.description,
        "parameters": schema or transform(loose_schema(card, "OpenAI", ("not",)), _with_items),
        "strict": schema is not None,
    }


def _with_items(schema: Schema) -> Schema:
    """OpenAI refuses an array without `items`, such as a tuple, even outside strict mode."""
    if "array" in type_list(schema):
        schema.setdefault("items", {})
    return schema


def _holds(keyword: str, value: Any) -> bool:
    if keyword == "pattern":
        return is_portable(value)
    return value in STRICT_FORMATS if keyword == "format" else keyword in _HELD


def _strict(card: ToolDescription) -> Schema:
    schema = rewrite(card, Dialect(_holds, optional_keys=False, references=True))
    nodes = [node for _, node in walk(schema)]
    keys = [key for node in nodes for key in node.get("properties", ())]
    enums = [node["enum"] for node in nodes if "enum" in node]
    members = [member for enum in enums for member in enum]
    names = [*keys, *schema.get("$defs", ()), *members]
    longest = max((_length(enum) for enum in enums if len(enum) > 250), default=0)
    for count, limit, what in (
        (len(keys), 5_000, "properties"),
        (len(members), 1_000, "enum values"),
        (_length(names), 120_000, "characters of names and enum values"),
        (longest, 15_000, "characters in an enum of over 250 values"),
    ):
        if count > limit:
            raise Inexpressible(f"has {count} {what}, and OpenAI allows {limit}; make it smaller")
    if len(levels := _deepest(schema, schema.get("$defs", {}), {})) > _MAX_DEPTH:
        cause = f"is nested deeper than the {_MAX_DEPTH} levels that OpenAI allows; flatten it"
        raise Inexpressible(cause, levels[:_MAX_DEPTH])
    return schema


def _length(values: list[Any]) -> int:
    return sum(len(str(value)) for value in values)


def _deepest(
    schema: Schema, definitions: dict[str, Schema], known: dict[str, tuple[str, ...]]
) -> tuple[str, ...]:
    """Give the longest path through objects and arrays, going round no cycle."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name not in known:
            known[name] = ()
            known[name] = _deepest(definitions[name], definitions, known)
        return known[name]
    paths: list[tuple[str, ...]] = [("*",) if schema.get("type") == "object" else ()]
    for (keyword, *key), part in subschemas(schema):
        if keyword != "$defs":
            step = () if keyword == "anyOf" else (str(key[0]) if key else "*",)
            paths.append(step + _deepest(part, definitions, known))
    return max(paths, key=len)
