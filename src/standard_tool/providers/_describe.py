"""Putting into descriptions what a dialect has no keyword for."""

import json
import re

from standard_tool._jsonschema import Schema

NULL: Schema = {"type": "null"}

# Left to right, so that an escaped bracket or backslash is not taken for syntax.
_PATTERN_TOKEN = re.compile(r"\\.|\(\?.|[*+?}]\+", re.DOTALL)
_PORTABLE_TOKEN = re.compile(r"\\[\W_dDsSwWfnrtvux]|\(\?:")


def is_portable(pattern: str) -> bool:
    """Say whether a Python pattern keeps to the syntax that the providers' engines share.

    That rules out lookaround, backreferences, flags, named groups, `\\b`, `\\A` and `\\Z`.
    """
    return all(map(_PORTABLE_TOKEN.fullmatch, _PATTERN_TOKEN.findall(pattern)))


def labelled(label: str, value: object) -> str:
    return f"{label}: {json.dumps(value, ensure_ascii=False)}"


def described(schema: Schema, before: str = "", after: str = "") -> Schema:
    """Add lines around a schema's description."""
    own = schema.get("description", "")
    text = "\n".join(line for line in (before, own if own != before else "", after) if line)
    return _beside(schema, {"description": text} if text else {})


def also_satisfying(schema: Schema, constraints: Schema) -> Schema:
    """Put constraints that cannot be sent as keywords into the description."""
    return described(
        schema, after=labelled("Must also satisfy", constraints) if constraints else ""
    )


def annotated(schema: Schema, source: Schema) -> Schema:
    """Carry over what `source` says to the reader."""
    notes = ["Deprecated."] if source.get("deprecated") else []
    if source.get("examples"):
        notes.append(labelled("Examples", source["examples"]))
    if source.get("default") is not None:
        notes.append(labelled("Default", source["default"]))
    titled = _beside(schema, {"title": source["title"]} if "title" in source else {})
    return described(titled, source.get("description", ""), "\n".join(notes))


def union(branches: list[Schema]) -> Schema:
    """Give one flat `anyOf` with null last, or the only branch."""
    values = [branch for branch in branches if branch != NULL]
    nullable = len(values) < len(branches)
    words: Schema = {}
    if len(values) == 1:  # A model looks for these on the property, not on its branch.
        only = dict(values[0])
        words = {key: only.pop(key) for key in ("title", "description") if key in only}
        values = [only]
    distinct: dict[str, Schema] = {}
    for branch in [*values, NULL] if nullable else values:
        for part in branch["anyOf"] if branch.keys() == {"anyOf"} else [branch]:
            distinct.setdefault(json.dumps(part, sort_keys=True), dict(part))
    flat = sorted(distinct.values(), key=NULL.__eq__)
    return _beside(flat[0] if len(flat) == 1 else {"anyOf": flat}, words)


def _beside(schema: Schema, words: Schema) -> Schema:
    # OpenAI refuses any sibling of a `$ref`.
    return {"anyOf": [schema], **words} if words and "$ref" in schema else {**schema, **words}
