"""Keeps a schema to what llama.cpp and Ollama can compile into a grammar.

They serve OpenAI's and Anthropic's APIs too, and for anything else they refuse the request, drop
the grammar or crash. What they cannot take is rewritten to an equal form, or else moves into the
description. A call is always checked against the original.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse

from standard_tool._jsonschema import (
    ANNOTATIONS,
    Schema,
    as_dict,
    either,
    embed,
    keywords_in,
    nodes_in,
    references_in,
    type_list,
    with_items,
)
from standard_tool._jsonschema.formats import BOUNDS, WITHOUT_OFFSET
from standard_tool._jsonschema.patterns import Regex, Term, parse_branches
from standard_tool.providers._aliases import with_key_aliases
from standard_tool.providers._subset import also_satisfying, is_portable

# A grammar has a rule for each repeat, and may have fewer than 2,000 of them in one place.
_MAX_REPEATS = 1000
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
# A grammar ignores these groups of keywords, but OpenAI refuses a pattern that it cannot read.
_CONDITIONS = (
    ("not",),
    ("if", "then", "else"),
    ("contains", "minContains", "maxContains"),
    ("propertyNames",),
    ("dependentSchemas",),
)
# Most properties have only these, and skipping them saves a fifth of the time of `definitions`.
_HARMLESS = ANNOTATIONS | {"type", "enum", "const", "format", "$ref"}
_TYPING = ("type", "$ref", "enum", "const", "anyOf", "oneOf", "allOf", "properties")
_TYPES = ("string", "number", "boolean", "null", "object", "array")
_KEYS = r"(?s)(?!\$ref\Z).*"  # A property of that name is taken for a reference.

_CHARACTER = re.compile(r"\\x\{(\w+)\}|\\x(\w{2})|\\u(\w{4})|\\?(.)", re.DOTALL)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v"}


def compilable(root: Schema, *, is_answer: bool = False) -> Schema:
    """Return a schema that takes all that `root` does, and that those servers compile."""
    if "#" in references_in(root):
        definitions: Schema = {}
        root = embed(root, "Input", definitions) | {"$defs": definitions}
    return _compilable(with_key_aliases(root, _KEYS), is_answer)


def _compilable(schema: Schema, is_answer: bool) -> Schema:
    def value(part: Schema | bool) -> Schema:
        return _typed(_compilable(as_dict(part), is_answer), is_answer)

    if schema.keys() <= _HARMLESS:
        return schema
    node = dict(schema)
    if "pattern" in node and (pattern := plain_pattern(node["pattern"])):
        node["pattern"] = pattern
    moved = {keyword: node.pop(keyword) for keyword in _beyond_grammar(schema) if keyword in node}
    if "patternProperties" in moved:
        node["additionalProperties"] = True
    if "prefixItems" in node or node.get("items") is False:
        moved |= _cover_positions(node)
    for keyword in node.keys() & {"properties", "$defs", "definitions"}:
        node[keyword] = {key: value(part) for key, part in node[keyword].items()}
    for keyword in node.keys() & {"anyOf", "oneOf", "prefixItems"}:
        node[keyword] = [value(part) for part in node[keyword]]
    if "allOf" in node:
        node["allOf"] = [_compilable(as_dict(part), is_answer) for part in node["allOf"]]
    if "items" in node:
        node["items"] = value(node["items"])
    if isinstance(node.get("additionalProperties"), dict):
        node["additionalProperties"] = value(node["additionalProperties"])
    if node.get("oneOf") != schema.get("oneOf") and "oneOf" in node and "anyOf" not in node:
        node["anyOf"] = node.pop("oneOf")  # Its branches may overlap once they are loosened.
    return also_satisfying(node, moved)


def _beyond_grammar(node: Schema) -> Iterator[str]:
    """Yield the keywords that must move into the description."""
    types = type_list(node)
    yield from (keyword for keyword in _COUNTS if node.get(keyword, 0) > _MAX_REPEATS)
    if "integer" in types:  # Its bounds are read as 64-bit integers.
        yield from (k for k in BOUNDS if k in node and (node[k] % 1 or abs(node[k]) >= 2**63 - 1))
    if "pattern" in node and not plain_pattern(node["pattern"]):
        # A grammar's own `time` and `date-time` demand the offset that this field forbids.
        yield from ("format", "pattern") if node["pattern"] == WITHOUT_OFFSET else ("pattern",)
    if "patternProperties" in node:
        yield from ("patternProperties", "additionalProperties", "unevaluatedProperties")
    for keywords in filterfalse(node.keys().isdisjoint, _CONDITIONS):
        parts = nodes_in({keyword: node[keyword] for keyword in keywords if keyword in node})
        if not all(is_portable(part.get("pattern", "")) for part in parts):
            yield from keywords
    # A grammar reads a union in place of the keywords beside it, and any `allOf` as an object.
    for keyword in ("anyOf", "oneOf") if types or "properties" in node else ():
        if not all(_has_type(as_dict(branch)) for branch in node.get(keyword, ())):
            yield keyword
    if types and "object" not in types:
        yield "allOf"


def _covering(position: Schema | bool) -> Schema | bool:
    """A position, or only its type if it holds a tuple: copies would double at each level."""
    if "prefixItems" not in keywords_in(schema := as_dict(position)):
        return position
    return with_items({"type": schema["type"]}) if "type" in schema else {}


def _cover_positions(node: Schema) -> Schema:
    """Make a tuple's `items`, which is all that a grammar reads, take each of its positions.

    Return the constraint that this loosens, if any.
    """
    kinds, rest = list(map(_covering, node.get("prefixItems", ()))), node.get("items", {})
    if rest is False:
        node["maxItems"] = min(node.get("maxItems", len(kinds)), len(kinds))
    is_open = node.get("maxItems", len(kinds) + 1) > len(kinds)
    kinds += [rest] if is_open else []
    node["items"] = either(kinds or [{}])
    return {"items": rest} if is_open and rest not in (True, {}, node["items"]) else {}


def _has_type(node: Schema) -> bool:
    return not node.keys().isdisjoint(_TYPING)


def _typed(node: Schema, is_answer: bool) -> Schema:
    """Say that a value may be of any type. A grammar reads `{}` as "any object"."""
    if is_answer and not _has_type(node):  # Ollama compiles only answers, and needs the types.
        return {"type": [*_TYPES], "items": {"type": [*_TYPES], "items": {}}} | node
    return node or {"description": "Any JSON value."}


class _NotPlain(Exception):
    """The pattern has no equal that a grammar can hold."""


@lru_cache(maxsize=1024)
def plain_pattern(pattern: str) -> str | None:
    """Return an equal pattern of only characters, classes, groups and counts, between `^` and `$`.

    An unanchored pattern has none, as padding it with "anything" would let a model write past the
    string's closing quote. Nor has `\\w` or `\\s`, which in Python stand for much of Unicode.
    """
    pieces = Regex(pattern, ecma=False).pieces
    counts = [max(map(int, re.findall("[0-9]+", p)), default=1) for p in pieces if p[0] in "*+?{"]
    if len(pieces) + sum(counts) > _MAX_REPEATS:
        return None
    try:
        branches = list(map(_between_anchors, parse_branches(pieces)))
        body = _alternatives(branches)
    except (_NotPlain, RecursionError):
        return None
    return f"^({body})$" if len(branches) > 1 else f"^{body}$"


def _between_anchors(terms: list[Term]) -> list[Term]:
    texts = [term.piece + term.quantifier for term in terms]
    if not texts or texts[0] not in ("^", r"\A") or texts[-1] not in ("$", r"\z"):
        raise _NotPlain
    return terms[1:-1]


def _alternatives(branches: list[list[Term]]) -> str:
    return "|".join("".join(map(_term, terms)) for terms in branches)


def _term(term: Term) -> str:
    count = term.quantifier[:1] + term.quantifier[1:].removesuffix("?")
    is_left_recursive = count not in ("", "?") and _can_be_empty(term.branches)
    if is_left_recursive or not term.is_plain:
        raise _NotPlain
    text = f"({_alternatives(term.branches)})" if term.branches else _atom(term.piece, bool(count))
    return text + count.replace("{,", "{0,")


def _can_be_empty(branches: list[list[Term]]) -> bool:
    return any(
        all(term.counts[0] == 0 or _can_be_empty(term.branches) for term in terms)
        for terms in branches
    )


def _atom(piece: str, is_repeated: bool) -> str:
    if piece in (".", r"\d"):
        return piece.replace(r"\d", "[0-9]")
    if piece.startswith("["):
        opener = "[^" if piece.startswith("[^") else "["
        return f"{opener}{''.join(map(_member, _CHARACTER.finditer(piece[len(opener) : -1])))}]"
    if piece in "^$*+?" or not (match := _CHARACTER.fullmatch(piece)):
        raise _NotPlain
    character = _character(match)
    # A grammar matches JSON text, in which these are written with a backslash.
    if character in '"\\' or character < " ":
        raise _NotPlain
    is_syntax = character in "^$.[](){}|*+?"
    # A quantifier would apply to the text before an escape too, or to a character's last byte.
    if is_repeated and (is_syntax or not character.isascii()):
        return f"[{_in_class(character)}]"
    return f"\\{character}" if is_syntax else character


def _member(match: re.Match[str]) -> str:
    if match[0] in ("-", "^", r"\d"):
        return "0-9" if match[0] == r"\d" else match[0]
    return _in_class(_character(match))


def _in_class(character: str) -> str:
    if character in "\\[]":
        return f"\\{character}"
    return rf"\x{ord(character):02x}" if character in "-^\x7f" or character < " " else character


def _character(match: re.Match[str]) -> str:
    if code := match[1] or match[2] or match[3]:
        if not re.fullmatch("[0-9A-Fa-f]{1,4}", code) or 0xD800 <= int(code, 16) <= 0xDFFF:
            raise _NotPlain
        return chr(int(code, 16))
    if match[0] == match[4] or not match[4].isalnum():
        return match[4]
    if match[4] not in _CONTROLS:
        raise _NotPlain
    return _CONTROLS[match[4]]
