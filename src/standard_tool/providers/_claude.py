"""Claude's rules for a schema, which apply on Anthropic's own API and on Bedrock."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from standard_tool._jsonschema import Schema, nodes_in, share_repeats
from standard_tool._tools import Tools
from standard_tool.errors import SchemaError
from standard_tool.providers._aliases import with_key_aliases
from standard_tool.providers._answers import answer_schema
from standard_tool.providers._definitions import Declaration, Strict, declare
from standard_tool.providers._subset import STRICT_FORMATS, Inexpressible, rewrite

KEYS = r"[A-Za-z0-9_.-]{1,64}"

_LIMITS = {"strict tools": 20, "optional parameters": 24, "union parameters": 16}


def declarations(tools: Tools, names: str, strict: Strict) -> Iterator[Declaration]:
    return declare(tools, names, keys=KEYS, strict=strict, rewrite=partial(_strict, Counter()))


def strict_answer_schema(schema: object) -> Schema:
    """Return the JSON Schema of a typed answer, which for Claude is always strict."""
    try:
        return _strict(Counter(), with_key_aliases(answer_schema(schema), KEYS))
    except Inexpressible as error:
        raise SchemaError(f"the answer cannot be strict, as this API demands: {error}") from None


def _strict(spent: Counter[str], root: Schema) -> Schema:
    """Return the strict form of `root`, and add its cost to what the request has `spent`."""
    # References are written out first, which also finds recursion. What is behind a reference
    # is not counted, so they are kept where the schema would not fit otherwise.
    for references in (False, True):
        schema = rewrite(root, _supports, references=references)
        total = spent + (cost := _cost(schema))
        if not (over := [what for what, limit in _LIMITS.items() if total[what] > limit]):
            spent.update(cost)
            shared = share_repeats(schema, beside_ref={"description"})
            # One with a title is wrapped in a union, which a later tool may need.
            return shared if _cost(shared) <= cost else schema
    raise Inexpressible(
        f"brings the request to {total[over[0]]} {over[0]}, and Anthropic allows "
        f"{_LIMITS[over[0]]}; send fewer"
    )


def _cost(schema: Schema) -> Counter[str]:
    cost = Counter({"strict tools": 1})
    for node in nodes_in(schema | {"$defs": {}}):
        optional = node.get("properties", {}).keys() - node.get("required", ())
        cost["optional parameters"] += len(optional)
        cost["union parameters"] += "anyOf" in node
    return cost


def _supports(keyword: str, value: Any) -> bool:
    if keyword == "format":
        return value in STRICT_FORMATS or value == "uri"
    return value <= 1 if keyword == "minItems" else keyword == "enum"
