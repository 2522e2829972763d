"""Patterns come from Python and from ECMAScript; the check runs them on Rust's engine.

The three agree on nearly everything. This respells the rest, so that it keeps its meaning.
"""

import re

_TOKEN = re.compile(r"\\c[A-Za-z]|\\0[0-7]{0,2}|\\N\{[^}]+\}|\\.|.", re.DOTALL)
_ASCII_FLAG = re.compile(r"(?<!\\)\(\?([imsx]*)a([imsx]*)([:)])")
_ASCII = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t-\r\x20"}
_ASCII_BOUNDARY = "(?:(?<=[{w}])(?![{w}])|(?<![{w}])(?=[{w}]))".format(w=_ASCII["w"])
_CLASSES = frozenset(rf"\{letter}" for letter in "dDsSwW")


def for_engine(pattern: str) -> str:
    pattern, ascii_only = _ASCII_FLAG.subn(_without_ascii_flag, pattern)
    if "[^]" in pattern and not re.search(r"\[\^\][^\[]*\]", pattern):
        pattern = pattern.replace("[^]", r"[\s\S]")
    tokens = _TOKEN.findall(pattern)
    spelt = []
    first = None  # Where the members of the open character class begin.
    for i, token in enumerate(tokens):
        if token.startswith("\\"):
            token = _escape(token, in_class=first is not None, ascii_only=bool(ascii_only))
        elif first is None:
            if token == "[":
                first = i + (2 if tokens[i + 1 : i + 2] == ["^"] else 1)
        elif token == "]" and i > first:
            first = None
        # To the engine these nest and combine classes, and verbose mode reaches into a class.
        elif token in "[]&~ #" or (token == "-" and _CLASSES & set(tokens[i - 1 : i + 2])):
            token = _literal(token)
        spelt.append(token)
    return "".join(spelt)


def _without_ascii_flag(match: re.Match[str]) -> str:
    flags = match[1] + match[2]
    return f"(?{flags}{match[3]}" if flags or match[3] == ":" else ""


def _escape(token: str, *, in_class: bool, ascii_only: bool) -> str:
    letter = token[1:2]
    if letter in ("<", ">") or not letter.isascii():
        return _literal(letter)
    if letter == "c" and len(token) == 3:
        return _literal(chr(ord(token[2]) % 32))
    if letter == "0":
        return _literal(chr(int(token[1:], 8)))
    if letter == "N" and len(token) > 2:
        return _literal(token.encode().decode("unicode_escape"))
    if letter == "Z":
        return r"\z"
    if letter == "b" and in_class:
        return _literal("\b")
    if ascii_only and token in _CLASSES:
        return f"[{'^' if letter.isupper() else ''}{_ASCII[letter.lower()]}]"
    if ascii_only and letter in ("b", "B"):
        return _ASCII_BOUNDARY if letter == "b" else f"(?!{_ASCII_BOUNDARY})"
    return token


def _literal(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"
