"""What OpenAI's two APIs write the same way: a function, a response format, a strict schema."""

import json
import re
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from standard_tool._check import Part, member_chooser
from standard_tool._json import OUTPUT_LIMITS, InvalidData, copy_json, encode, keep_digits
from standard_tool._json_repair import parse_with_repair
from standard_tool._jsonschema import (
    Place,
    Schema,
    as_one_object,
    nodes_in,
    share_repeats,
    subschemas,
)
from standard_tool._tools import Tools
from standard_tool.providers._aliases import with_key_aliases
from standard_tool.providers._answers import answer_name, answer_schema
from standard_tool.providers._definitions import Strict, check_strict, declare, strict_form
from standard_tool.providers._grammar import compilable
from standard_tool.providers._media import MB
from standard_tool.providers._subset import (
    NULL,
    STRICT_FORMATS,
    Inexpressible,
    described,
    rewrite,
    union,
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
_ABSENT = "__absent__"
_ABSENT_NOTE = f'Send "{_ABSENT}" to leave this out. null is sent on as null.'
_ABSENT_AS, _NULLABLE = "x-absent-as", "x-nullable"


def functions(tools: Tools, strict: Strict, module: str) -> list[dict[str, Any]]:
    """Write each tool as a function, with the fields that its `meta` holds for `module`."""
    return [
        tool.fields(module, parameters=compilable(tool.schema), strict=tool.is_strict)
        for tool in declare(tools, NAMES, strict=strict, rewrite=_strict, also_refused=("not",))
    ]


def json_schema_format(schema: object, strict: Strict) -> dict[str, Any]:
    """Write the format of a typed answer."""
    check_strict(strict)
    loose = answer_schema(schema)
    sent = strict_form("the answer", loose, strict, _strict)
    form = compilable(sent or loose, is_answer=True)
    return {"name": answer_name(schema), "schema": form, "strict": sent is not None}


def _supports(keyword: str, value: Any) -> bool:
    if keyword == "enum":
        return all(re.fullmatch(_LITERAL, str(member)) for member in value)
    return value in STRICT_FORMATS if keyword == "format" else keyword in _SUPPORTED


def _absent_as(place: Place, beside_required: bool) -> str | None:
    """Strict mode has no optional key. Null stands for absent, unless it must mean itself."""
    is_default = beside_required and place.merged.schema.get("default", ...) is None
    return _ABSENT if "null" in place.types and not is_default else None


def _or_absent(value: Schema, place: Place, beside_required: bool) -> Schema:
    if _absent_as(place, beside_required) is None:
        return union([value, NULL])
    notes = {key: value[key] for key in ("title", "description") if key in value}
    rules = {key: rule for key, rule in value.items() if key not in notes}
    choices = union([rules, {"type": "string", "enum": [_ABSENT]}])
    return described(choices | notes, after=_ABSENT_NOTE)


@lru_cache(maxsize=256)
def _marked_form(text: str) -> Part | None:
    """The strict form of a schema's text, in which each optional key says what leaves it out."""

    def marked(value: Schema, place: Place, beside_required: bool) -> Schema:
        marks = {_ABSENT_AS: _absent_as(place, beside_required), _NULLABLE: "null" in place.types}
        return _or_absent(value, place, beside_required) | marks

    with suppress(Inexpressible):
        root = with_key_aliases(as_one_object(json.loads(text), ("not",)), _LITERAL)
        return Part(rewrite(root, _supports, references=True, or_absent=marked))
    return None


def without_absent(data: Any, schema: Schema) -> Any:
    """Take out the keys that a model left out, in the way that the strict form of `schema` says.

    A null is taken out only of data that fits that form. Any other was the model's own choice.
    """
    if (root := _marked_form(json.dumps(schema))) is not None:
        with suppress(InvalidData):  # The toolset will say what is wrong.
            plain = copy_json(data, OUTPUT_LIMITS)
            return _present(root, data, plain, is_strict=root.accepts(plain))
    return data


def _present(node: Part, data: Any, plain: Any, *, is_strict: bool, is_shared: bool = False) -> Any:
    """`plain` is a copy of `data` that can be tested, as it has no `ExactNumber`.

    `is_shared` says that several members of a union would take the data without its nulls.
    """
    present, node = partial(_present, is_strict=is_strict), node.whole[-1]
    if isinstance(plain, str) and _ABSENT in plain and not node.accepts(plain):
        # JSON text in place of a value stays text, so that only repair can make it pass.
        with suppress(InvalidData):
            inner, _ = parse_with_repair(plain, OUTPUT_LIMITS, keep_digits)
            return encode(present(node, inner, copy_json(inner, OUTPUT_LIMITS))).decode()
    if not isinstance(plain, dict | list):
        return data
    if branches := node.unions.get("anyOf"):
        index = member_chooser(branches)(plain)
        is_shared |= isinstance(plain, dict) and _fits_several(node, plain)
        return data if index is None else present(branches[index], data, plain, is_shared=is_shared)
    if isinstance(plain, list):
        return list(map(partial(present, (node.rest["items"] or [node])[0]), data, plain))
    kept = {}
    for key, value in plain.items():
        # An unknown key may be a wrapper around the object, which repair will take off.
        part = node.own_properties.get(key, node)
        is_absent = part is not node and value == part.schema.get(_ABSENT_AS, ...)
        if is_absent and value is None:
            # A null that is valid stays, if only its key shows which member was meant.
            is_absent = is_strict and not (is_shared and part.schema[_NULLABLE])
        if not is_absent:
            kept[key] = present(part, data[key], value)
    return kept


def _fits_several(node: Part, plain: dict[str, Any]) -> bool:
    """Whether more than one record in a union takes all the values that are not null."""
    records = [part.own_properties for part in node.alternatives if part.own_properties]
    given = [(key, value) for key, value in plain.items() if value is not None]
    fits = (all(key in own and own[key].accepts(value) for key, value in given) for own in records)
    return len(records) > 1 and sum(fits) > 1


def _strict(root: Schema) -> Schema:
    root = with_key_aliases(root, _LITERAL)
    rewritten = rewrite(root, _supports, references=True, or_absent=_or_absent)
    schema = share_repeats(rewritten, beside_ref=set())
    nodes = nodes_in(schema)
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
