"""What a bridge can build on: the reader of Python types, and helpers for writing schemas."""

import re
from collections.abc import Container, Iterable
from typing import Any, Literal

from standard_tool._annotations import wire_annotation
from standard_tool._json import member_order
from standard_tool._jsonschema import fresh_name, merge
from standard_tool._jsonschema.hints import enum_names
from standard_tool._schemas import (
    Field,
    FieldOptions,
    Form,
    Property,
    TypeBridge,
    TypeReader,
    as_list,
    as_mapping,
    claimant,
    describe_rule,
    descriptions,
    dump_as_instance,
    dump_or_refuse,
    dump_untyped,
    fields_of,
    is_secret,
    may_hide_fields,
    tighten_bound,
    tighten_length,
)

__all__ = [
    "Field",
    "FieldOptions",
    "Form",
    "Property",
    "TypeBridge",
    "TypeReader",
    "as_list",
    "as_mapping",
    "claimant",
    "describe_rule",
    "descriptions",
    "dump_as_instance",
    "dump_or_refuse",
    "dump_untyped",
    "enum_names",
    "fields_of",
    "free_name",
    "in_order",
    "is_secret",
    "may_hide_fields",
    "search_pattern",
    "tighten",
    "tighten_bound",
    "tighten_length",
    "wire_annotation",
]

_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_LEADING_FLAGS = re.compile(r"\A(?:\(\?[aimsux]+\))+")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)


def tighten(schema: dict[str, Any], keyword: str, value: Any) -> None:
    """Add a constraint to a schema, so that those already there still hold too.

    Of two bounds the tighter stays, and of two enums their common members. A second pattern, or
    anything else that cannot be said once, goes under `allOf`.

    Args:
        schema: The schema, which is altered.
        keyword: A JSON Schema keyword, such as `"minimum"`.
        value: Its value. None adds nothing.
    """
    if value is not None:
        schema.update(merge({keyword: value}, schema) if keyword in schema else {keyword: value})


def in_order(choices: Iterable[Any]) -> list[Any]:
    """List choices for an `enum` in the same order in every process.

    Args:
        choices: The collection that the model's author wrote.

    Returns:
        The choices in their own order. A set has none, so it is sorted.
    """
    is_set = isinstance(choices, set | frozenset)
    return sorted(choices, key=member_order) if is_set else list(choices)


def free_name(name: str, taken: Container[str]) -> str:
    """Choose the name of a definition in `$defs`.

    Args:
        name: The name that is wanted, such as that of a class.
        taken: The names that are in use.

    Returns:
        A name like it that is not taken, and needs no escaping in a reference.
    """
    return fresh_name(name, taken)


def search_pattern(
    pattern: str | re.Pattern[str], method: Literal["search", "match", "fullmatch"] = "search"
) -> str:
    """Write a Python regex as a `pattern` keyword, which is searched for and takes no flags.

    Args:
        pattern: The regex. The flags of a compiled one are kept.
        method: The function of `re` that the library matches it with.

    Returns:
        A pattern that is found in just the strings that `method` matches.
    """
    if isinstance(pattern, str) and method == "search":
        return pattern
    compiled = re.compile(pattern)
    text = _LEADING_FLAGS.sub("", compiled.pattern)
    flags = "".join(letter for flag, letter in _FLAGS.items() if compiled.flags & flag)
    if method != "search":
        start, end = (r"\A", r"\Z") if "m" in flags else ("^", "$")
        syntax = _ESCAPE_OR_CLASS.sub("_", text)
        if "x" in flags:
            text, syntax = f"(?:{text}\n)", ""  # The newline ends a trailing comment.
        elif _has_alternatives(syntax):
            text, syntax = f"(?:{text})", ""
        if not (syntax.startswith(start) or text.startswith(r"\A")):
            text = start + text
        if method == "fullmatch" and not syntax.endswith(end):
            text += end
    return f"(?{flags}){text}" if flags else text


def _has_alternatives(syntax: str) -> bool:
    """Whether a `|` stands outside every group, where an anchor would not reach past it."""
    depth = 0
    for character in syntax:
        depth += (character == "(") - (character == ")")
        if character == "|" and not depth:
            return True
    return False
