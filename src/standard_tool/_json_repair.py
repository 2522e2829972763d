"""Repairs the syntax errors that models make in JSON text, where they have only one meaning.

The text is rewritten token by token, and then goes through the parser. Nothing is ever added
to finish it, so text that was cut off stays an error.
"""

import json
import re
from typing import Any

from standard_tool._json import Digits, InvalidData, Limits, parse
from standard_tool.spec import Issue

# More than any model's reply can hold. Rewriting runs in Python, at about a megabyte a second.
_MAX_LENGTH = 2**20

_FENCED = re.compile(r"[^`\[\]{}]*+(`{3,}+|`)(?:[A-Za-z][\w-]*+)?(.*[^`])\1[^`\[\]{}]*+", re.DOTALL)
_TOKEN = re.compile(
    r"""\s*+(?:
      (?P<string> "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | “[^“”"\\]*+” )
    | (?P<comment> (?://|\#)[^\n]*+ | /\*.*?\*/ )
    | (?P<markup> <\|[\w-]++\|> | </?(?:tool_call|function_call|arguments|json)> )
    | (?P<word> [\w$+.-]++ )
    | (?P<mark> [][{}(),:;] )
    | (?P<other> . )
    )""",
    re.DOTALL | re.VERBOSE,
)
_IN_STRING = re.compile(r'\\x[0-9a-fA-F]{2}|\\U[0-9a-fA-F]{8}|\\.|["\0-\x1f]', re.DOTALL)
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


class _Unclear(ValueError):
    """The text has no meaning, or more than one."""


def parse_with_repair(
    text: str | bytes | bytearray, limits: Limits, digits: Digits | None = None
) -> tuple[Any, list[Issue]]:
    """Return the data in `text`, and the repairs that it needed.

    Raises `InvalidData`, with the parser's own error if the text cannot be repaired.
    """
    try:
        return parse(text, limits, digits), []
    except InvalidData as error:
        original = error
    return repair_syntax(text, original, limits, digits)


def repair_syntax(
    text: str | bytes | bytearray, original: InvalidData, limits: Limits, digits: Digits | None
) -> tuple[Any, list[Issue]]:
    """As `parse_with_repair`, for text that the parser has refused with the `original` error."""
    if original.kind != "invalid_json" or len(text) > _MAX_LENGTH:
        raise original
    try:
        rewriter = _Rewriter(text if isinstance(text, str) else text.decode())
        return rewriter.sole_value(limits, digits), [Issue(repair) for repair in rewriter.repairs]
    except ValueError as error:
        if isinstance(error, InvalidData) and error.kind != "invalid_json":
            raise
    raise original


class _Rewriter:
    """Rewrites a text as the JSON texts of the values in it."""

    def __init__(self, text: str) -> None:
        self.repairs: dict[str, None] = {}
        self._values: list[str] = []
        self._tokens: list[str] = []
        self._open: list[str] = []  # "(," stands for a parenthesis that is known to be a tuple.
        text = text.removeprefix("\ufeff").strip()
        if fenced := _FENCED.fullmatch(text):
            text = fenced[2].strip()
            self._note("a Markdown fence, taken as what it holds")
        for match in _TOKEN.finditer(text):
            self._take(str(match.lastgroup), match[match.lastindex or 0])

    def sole_value(self, limits: Limits, digits: Digits | None) -> Any:
        if self._open or not self._values:
            raise _Unclear
        first, *others = [parse(text, limits, digits) for text in dict.fromkeys(self._values)]
        if self._values[1:]:
            spellings = {json.dumps(value, sort_keys=True) for value in (first, *others)}
            if len(spellings) > 1 or not isinstance(first, dict):
                raise _Unclear
            self._note("the same object more than once, taken once")
        return first

    def _note(self, repair: str) -> None:
        self.repairs[repair] = None

    def _take(self, kind: str, token: str) -> None:
        if kind == "comment":
            self._note("a comment, left out")
        elif kind == "markup" and not self._open:
            self._note("markup around the JSON, left out")
        elif kind == "string":
            self._add(self._string(token))
        elif kind == "word":
            if token in _CONSTANTS:
                self._note("Python's True, False or None, taken as JSON's")
            self._add(_CONSTANTS.get(token, token))
        elif kind != "mark":
            raise _Unclear
        elif token in _CLOSERS:
            self._open.append(token)
            self._add("[" if token == "(" else token)
        elif self._open:
            self._punctuate(token)
        elif token in "}];" and self._values:
            self._note("a closing bracket or semicolon after the end, left out")
        else:
            raise _Unclear

    def _punctuate(self, mark: str) -> None:
        tokens, opener = self._tokens, self._open[-1]
        if mark == ":":
            if tokens[-1][0] not in '"{}[],:' and tokens[-1] not in _CONSTANTS.values():
                tokens[-1] = f'"{tokens[-1]}"'
                self._note("a key without quotes, taken as a string")
        elif mark == ",":
            self._open[-1] = "(," if opener == "(" else opener
        elif mark != _CLOSERS[opener[0]] or (opener == "(" and tokens[-1] != "["):
            raise _Unclear
        else:
            self._open.pop()
            if tokens[-1] == "," and tokens[-2] not in ("{", "[", ","):
                tokens.pop()
                self._note("a trailing comma, left out")
            if mark == ")":
                mark = "]"
                self._note("a Python tuple, taken as an array")
        self._add(mark)

    def _add(self, token: str) -> None:
        self._tokens.append(token)
        if not self._open:
            self._values.append(" ".join(self._tokens))
            self._tokens.clear()

    def _string(self, token: str) -> str:
        def escape(match: re.Match[str]) -> str:
            # In double quotes, `\x86` may as well be part of a path whose backslash is not doubled.
            if len(match[0]) > 2 and token[0] == "'":
                return json.dumps(match[0].encode().decode("unicode_escape"))[1:-1]
            if match[0] < " ":
                return json.dumps(match[0])[1:-1]
            return {'"': '\\"', "\\'": "'"}.get(match[0], match[0])

        text = f'"{_IN_STRING.sub(escape, token[1:-1])}"'
        if token[0] != '"':
            self._note("a string in other quotes, taken as a string")
        elif "\\'" in _IN_STRING.findall(token):
            self._note("an escaped apostrophe, taken as an apostrophe")
        if not token.isprintable() and min(token) < " ":
            self._note("a line break or control character in a string, taken as itself")
        return text
