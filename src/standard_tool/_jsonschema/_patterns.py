"""Patterns come from Python and from ECMAScript; the check runs them on Rust's engines.

The three agree on nearly everything. This respells the rest, so that it keeps its meaning, and
reads from a pattern's shape what it may cost.
"""

import math
import re
from contextlib import suppress
from functools import cached_property

_ESCAPE = (
    r"\\(?:c[A-Za-z]|0[0-7]{0,2}|[NPpux]\{[^}]{1,100}\}|[Pp]\w|x\w{2}|U\w{8}|k<\w+>"
    r"|u[Dd][89ABab]\w{2}\\u[Dd][C-Fc-f]\w{2}|u\w{4}|.)"
)
_CLASS = r"\[\^?\]?(?:\\.|[^\]\\])*+\]?"
# ECMAScript's classes of nothing and of anything. In Python, that `]` is a member of a longer one.
_EMPTY_CLASS = r"\[\](?![^\]]*\])|\[\^\](?![^\[]*\]|\[\])"
_OPENER = r"\((?:\?(?:[=!>(]|<[=!]|P?<\w+>|P=\w+|\#[^)]*+|[A-Za-z-]*+:?))?"
_QUANTIFIER = r"(?:[*+?]|\{(?=,?[0-9])([0-9]{0,10})(,?)([0-9]{0,10})\})[?+]?"
_PIECE = re.compile(f"{_ESCAPE}|{_EMPTY_CLASS}|{_CLASS}|{_OPENER}|{_QUANTIFIER}|.", re.DOTALL)
_VERBOSE_PIECE = re.compile(rf"\#[^\n]*|{_PIECE.pattern}", re.DOTALL)
_IN_CLASS = re.compile(f"{_ESCAPE}|.", re.DOTALL)
_quantifier = re.compile(_QUANTIFIER).fullmatch
_is_backreference = re.compile(r"\\[1-9gk]|\(\?P=").match
_needs_backtracking = re.compile(r"\(\?(?:[=!>(]|<[=!])|\\[GK]|[*+?{].*\+$").match
_FLAGS = re.compile(r"(?<!\\)\(\?([aimsux]+)[-:)]")
_ASCII_FLAG = re.compile(r"(?<!\\)\(\?([imsx]*)a([imsx]*)([:)])")

_ASCII = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t-\r\x20"}
_LINE_ENDS = r"\n\r\x{2028}\x{2029}"
_ECMA = _ASCII | {"s": _LINE_ENDS + r"\t\x0b\x0c\x{feff}\p{Zs}"}
_CLASSES = frozenset(rf"\{letter}" for letter in "dDsSwW")
_BOUNDARY = "(?:(?<=[{w}])(?![{w}])|(?<![{w}])(?=[{w}]))".format(w=_ASCII["w"])
_ASCII_BOUNDARIES = {r"(?-u:\b)": _BOUNDARY, r"(?-u:\B)": f"(?!{_BOUNDARY})"}
# A repetition of up to this many costs little more than a fixed one.
_SHORT = 64


class Regex:
    """A pattern in the engines' syntax, as its pieces: characters, classes, brackets, quantifiers.

    With `ecma`, `\\d`, `\\w`, `\\s`, `\\b` and `.` have ECMA-262's meaning, and not Python's.
    """

    def __init__(self, pattern: str, *, ecma: bool) -> None:
        self._flags = flags = "".join(_FLAGS.findall(pattern))
        ecma = ecma and "u" not in flags
        self._classes = _ASCII if "a" in flags else _ECMA if ecma else None
        self._dot = f"[^{_LINE_ENDS}]" if ecma and "s" not in flags else "."
        is_verbose = bool(re.match(r"(\(\?[a-z]+\))*\(\?[a-z]*x[a-z]*\)", pattern))
        pattern = _ASCII_FLAG.sub(_without_ascii_flag, pattern)
        pieces = [m[0] for m in (_VERBOSE_PIECE if is_verbose else _PIECE).finditer(pattern)]
        if is_verbose:
            pieces = [piece for piece in pieces if not piece.isspace() and piece[0] != "#"]
        self._pieces = list(map(self._respell, pieces))

    @cached_property
    def backtracking_parts(self) -> int:
        """How many of its parts the linear engine lacks, such as lookaround and backreferences."""
        return sum(bool(_needs_backtracking(p) or _is_backreference(p)) for p in self._pieces)

    @cached_property
    def has_ascii_boundary(self) -> bool:
        return not _ASCII_BOUNDARIES.keys().isdisjoint(self._pieces)

    @cached_property
    def may_rescan(self) -> bool:
        """Whether one step back may read the rest of the text again, which is quadratic."""
        pieces = self._pieces
        first = next((p for p in pieces if p != ")" and not re.fullmatch(r"\(\?[a-z]+", p)), "")
        is_anchored = first == r"\A" or (first == "^" and "m" not in self._flags)
        depth, scans = 0, 0
        for piece in pieces:
            depth += _opens(piece) - (piece == ")")
            is_anchored &= piece != "|" or depth > 0
            scans += bool(_is_backreference(piece)) or _counts(piece)[1] > _SHORT
        return scans + (not is_anchored) > 1

    @cached_property
    def least_repeats(self) -> int:
        """The most times that nested counts demand any one part to be repeated."""
        most = [1]  # Within each open group.
        last = 1
        for piece in self._pieces:
            if _quantifier(piece):
                last = min(last * max(_counts(piece)[0], 1), 2**63)
            else:
                most += [1] * _opens(piece)
                last = most.pop() if piece == ")" and most[1:] else 1
            most[-1] = max(most[-1], last)
        return max(most)

    def text(self, *, linear: bool = False) -> str:
        """The pattern for the backtracking engine, or for the linear one."""
        pieces = self._pieces
        return "".join(pieces if linear else map(_ASCII_BOUNDARIES.get, pieces, pieces))

    def ascii_text(self) -> str:
        """A far smaller pattern for the linear engine, which agrees with this one on ASCII text."""

        def narrowed(piece: str) -> str:
            if piece in _CLASSES or piece.startswith(("[", r"\p", r"\P")):
                return f"[{piece}&&[:ascii:]]"
            return r"[^\n[:^ascii:]]" if piece == "." and "s" not in self._flags else piece

        return "".join(map(narrowed, self._pieces))

    def counting_text(self) -> str:
        """The pattern, such that the engine counts each `x{m,n}` and does not write out n copies.

        An empty lookahead does that, because it keeps the repetition from the linear engine.
        """
        spelt: list[str] = []
        openers: list[int] = []
        start = 0  # Of what a quantifier would repeat.
        for piece in map(_ASCII_BOUNDARIES.get, self._pieces, self._pieces):
            if piece.startswith("{") and _quantifier(piece) and spelt:
                spelt[start] = f"(?:{spelt[start]}"
                piece = f"(?=)){piece}"
            elif _opens(piece):
                openers.append(len(spelt))
            else:
                start = openers.pop() if piece == ")" and openers else len(spelt)
            spelt.append(piece)
        return "".join(spelt)

    def _respell(self, piece: str) -> str:
        if piece in ("[]", "[^]"):
            return r"[^\s\S]" if piece == "[]" else r"[\s\S]"
        if piece.startswith("["):
            return self._class(piece)
        if piece in (r"\b", r"\B") and self._classes:
            return f"(?-u:{piece})"
        return self._dot if piece == "." else self._escape(piece)

    def _class(self, piece: str) -> str:
        opener = "[^" if piece.startswith("[^") else "["
        *members, closer = _IN_CLASS.findall(piece[len(opener) :]) or [""]
        spelt = []
        for i, member in enumerate(members):
            beside_class = _CLASSES.intersection(members[max(i - 1, 0) : i + 2])
            # To the engine these nest and combine classes, and verbose mode reaches into a class.
            if member in "[]&~ #" or (member == "-" and beside_class):
                spelt.append(_literal(member))
            else:
                spelt.append(_literal("\b") if member == r"\b" else self._escape(member))
        return f"{opener}{''.join(spelt)}{closer}"

    def _escape(self, piece: str) -> str:
        if not piece.startswith("\\") or not (letter := piece[1:2]):
            return piece
        if letter in "<>" or not letter.isascii():
            return _literal(letter)
        if letter == "c" and len(piece) == 3:
            return _literal(chr(ord(piece[2]) % 32))
        if letter == "0":
            return _literal(chr(int(piece[1:], 8)))
        if (letter == "N" and len(piece) > 2) or piece.count(r"\u") == 2:
            with suppress(UnicodeError):  # The engine reports a name or a pair that is wrong.
                named = piece.encode().decode("unicode_escape")
                return _literal(named.encode("utf-16", "surrogatepass").decode("utf-16"))
        if self._classes and piece in _CLASSES:
            return f"[{'^' if letter.isupper() else ''}{self._classes[letter.lower()]}]"
        return r"\z" if letter == "Z" else piece


def _opens(piece: str) -> bool:
    return piece.startswith("(") and not piece.endswith(")")


def _counts(piece: str) -> tuple[int, float]:
    """The least count of a quantifier, and by how much the greatest exceeds it."""
    if not (match := _quantifier(piece)):
        return 1, 0
    least, comma, most = match.groups("")
    if piece[0] != "{":
        return 1, 1 if piece[0] == "?" else math.inf
    return int(least or 0), (float(most or "inf") - int(least or 0) if comma else 0)


def _without_ascii_flag(match: re.Match[str]) -> str:
    flags = match[1] + match[2]
    return f"(?{flags}{match[3]}" if flags or match[3] == ":" else ""


def _literal(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"
