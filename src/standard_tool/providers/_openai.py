"""What OpenAI's two APIs write the same way: a function, a response format, a strict schema."""

import re
from typing import Any

from standard_tool._jsonschema import Schema, subschemas, walk
from standard_tool._tools import Tools
from standard_tool.providers._aliases import with_key_aliases
from standard_tool.providers._answers import answer_name, answer_schema
from standard_tool.providers._definitions import Strict, check_strict, declare, strict_form
from standard_tool.providers._media import MB
from standard_tool.providers._subset import (
    STRICT_FORMATS,
    Dialect,
    Inexpressible,
    is_portable,
    rewrite,
)

NAMES = r"[A-Za-z0-9_-]{1,64}"
MAX_MEDIA = 37 * MB  # 50 MB, as base64.

_SUPPORTED = frozenset({
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems",
    "maxItems",
})  # fmt: skip
# In strict mode, no key or enum value may hold a character that JSON escapes.
_LITERAL = r'[^"\\\x00-\x1f]*'
_MAX_DEPTH = 10


def functions(tools: Tools, strict: Strict, module: str) -> list[dict[str, Any]]:
    """Write each tool as a function, with the fields that its `meta` holds for `module`."""
    return [
        tool.fields(module, parameters=tool.schema, strict=tool.is_strict)
        for tool in declare(tools, NAMES, strict=strict, rewrite=_strict, also_refused=("not",))
    ]


def json_schema_format(schema: object, strict: Strict) -> dict[str, Any]:
    """Write the format of a typed answer."""
    check_strict(strict)
    loose = answer_schema(schema)
    sent = strict_form("the answer", loose, strict, _strict)
    return {"name": answer_name(schema), "schema": sent or loose, "strict": sent is not None}


def _supports(keyword: str, value: Any) -> bool:
    if keyword == "pattern":
        return is_portable(value)
    if keyword == "enum":
        return all(re.fullmatch(_LITERAL, str(member)) for member in value)
    return value in STRICT_FORMATS if keyword == "format" else keyword in _SUPPORTED


def _strict(root: Schema) -> Schema:
    dialect = Dialect(_supports, optional_keys=False, references=True)
    schema = rewrite(with_key_aliases(root, _LITERAL), dialect)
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
    """Return the longest path through objects and arrays, going round no cycle."""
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
