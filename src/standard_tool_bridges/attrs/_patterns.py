"""Writes a regex so that searching with it means what `matches_re` does."""

import re

_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_LEADING_FLAGS = re.compile(r"\A(?:\(\?[aimsux]+\))+")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)


def searchable(pattern: re.Pattern[str], method: str) -> str:
    """`method` is "search", "match" or "fullmatch". Anchors that are there are not repeated."""
    text = _LEADING_FLAGS.sub("", pattern.pattern)
    flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
    if method != "search":
        start, end = (r"\A", r"\Z") if "m" in flags else ("^", "$")
        syntax = _ESCAPE_OR_CLASS.sub("_", text)
        if "x" in flags:
            text, syntax = f"(?:{text}\n)", ""  # The newline ends a trailing comment.
        elif _has_alternatives(syntax):
            text, syntax = f"(?:{text})", ""
        if not syntax.startswith(start):
            text = start + text
        if method == "fullmatch" and not syntax.endswith(end):
            text += end
    return f"(?{flags}){text}" if flags else text


def _has_alternatives(syntax: str) -> bool:
    depth = 0
    for character in syntax:
        depth += (character == "(") - (character == ")")
        if character == "|" and not depth:
            return True
    return False
