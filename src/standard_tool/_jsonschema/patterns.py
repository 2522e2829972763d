"""Runs Python and ECMAScript regular expressions on jsonschema-rs's engines, at a bounded cost.

A pattern is first translated to the engines' syntax. It runs on the linear-time engine if it can,
and otherwise on the backtracking engine with a limit on its steps.
"""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

from standard_tool._issues import shorten
from standard_tool._jsonschema._walk import Schema
from standard_tool.errors import SchemaError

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
_is_verbose = re.compile(r"(\(\?[a-z]+\))*\(\?[a-z]*x[a-z]*\)").match
_is_plain_opener = re.compile(r"\((\?(:|P?<\w+>))?").fullmatch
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
_SIGNS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}


def pieces_of(pattern: str) -> list[str]:
    """Split a pattern into its characters, classes, brackets and quantifiers."""
    if not _is_verbose(pattern):
        return [match[0] for match in _PIECE.finditer(pattern)]
    pieces = (match[0] for match in _VERBOSE_PIECE.finditer(pattern))
    return [piece for piece in pieces if not piece.isspace() and piece[0] != "#"]


class Term(NamedTuple):
    """A character, a class, an anchor or a group, with the quantifier that follows it."""

    piece: str
    branches: list[list["Term"]]
    """The alternatives in a group, whose `piece` is its opening bracket."""
    quantifier: str = ""

    @property
    def counts(self) -> tuple[int, float]:
        return _counts(self.quantifier)

    @property
    def is_plain(self) -> bool:
        """False for lookaround, flags, an atomic group, a possessive quantifier and the like."""
        is_possessive = self.quantifier[1:].endswith("+")
        return not is_possessive and (not self.branches or bool(_is_plain_opener(self.piece)))


def parse_branches(pieces: Iterable[str]) -> list[list[Term]]:
    """Parse a valid pattern's pieces into its alternatives, up to the end of the open group."""
    branches: list[list[Term]] = [[]]
    for piece in (rest := iter(pieces)):
        terms = branches[-1]
        if piece == ")":
            break
        if piece == "|":
            branches.append([])
        elif _quantifier(piece) and terms and not terms[-1].quantifier:
            terms[-1] = terms[-1]._replace(quantifier=piece)
        else:
            terms.append(Term(piece, parse_branches(rest) if _opens(piece) else []))
    return branches


class Regex:
    """A pattern in the engines' syntax, as its pieces.

    With `ecma`, `\\d`, `\\w`, `\\s`, `\\b` and `.` have ECMA-262's meaning, and not Python's.
    """

    def __init__(self, pattern: str, *, ecma: bool) -> None:
        self._flags = flags = "".join(_FLAGS.findall(pattern))
        ecma = ecma and "u" not in flags
        self._classes = _ASCII if "a" in flags else _ECMA if ecma else None
        self._dot = f"[^{_LINE_ENDS}]" if ecma and "s" not in flags else "."
        pieces = pieces_of(_ASCII_FLAG.sub(_without_ascii_flag, pattern))
        self.pieces = list(map(self._translate, pieces))
        self.linear_text = "".join(self.pieces)
        self.text = "".join(_ASCII_BOUNDARIES.get(piece, piece) for piece in self.pieces)
        """For the backtracking engine, which has no ASCII word boundary."""

    @cached_property
    def backtracking_parts(self) -> int:
        """How many of its parts the linear engine lacks, such as lookaround and backreferences."""
        return sum(bool(_needs_backtracking(p) or _is_backreference(p)) for p in self.pieces)

    @cached_property
    def may_rescan(self) -> bool:
        """Whether one backtrack may read the rest of the text again, which is quadratic."""
        pieces = self.pieces
        first = next((p for p in pieces if p != ")" and not re.fullmatch(r"\(\?[a-z]+", p)), "")
        is_anchored = first == r"\A" or (first == "^" and "m" not in self._flags)
        depth, scans = 0, 0
        for piece in pieces:
            depth += _opens(piece) - (piece == ")")
            is_anchored &= piece != "|" or depth > 0
            least, most = _counts(piece)
            scans += bool(_is_backreference(piece)) or most - least > _SHORT
        return scans + (not is_anchored) > 1

    @cached_property
    def least_repeats(self) -> int:
        """The most times that nested counts demand any one part to be repeated."""
        most = [1]  # Within each open group.
        last = 1
        for piece in self.pieces:
            if _quantifier(piece):
                last = min(last * max(_counts(piece)[0], 1), 2**63)
            else:
                most += [1] * _opens(piece)
                last = most.pop() if piece == ")" and most[1:] else 1
            most[-1] = max(most[-1], last)
        return max(most)

    def ascii_text(self) -> str:
        """A far smaller pattern for the linear engine, which agrees with this one on ASCII text."""

        def narrowed(piece: str) -> str:
            if piece in _CLASSES or piece.startswith(("[", r"\p", r"\P")):
                return f"[{piece}&&[:ascii:]]"
            return r"[^\n[:^ascii:]]" if piece == "." and "s" not in self._flags else piece

        return "".join(map(narrowed, self.pieces))

    @cached_property
    def counting_text(self) -> str:
        """The pattern, written so that the engine runs `x{m,n}` as a loop, not as n copies of x.

        An empty lookahead does that, because it keeps the repetition from the linear engine.
        """
        written: list[str] = []
        openers: list[int] = []
        start = 0  # Of what a quantifier would repeat.
        for piece in map(_ASCII_BOUNDARIES.get, self.pieces, self.pieces):
            if piece.startswith("{") and _quantifier(piece) and written:
                written[start] = f"(?:{written[start]}"
                piece = f"(?=)){piece}"
            elif _opens(piece):
                openers.append(len(written))
            else:
                start = openers.pop() if piece == ")" and openers else len(written)
            written.append(piece)
        return "".join(written)

    def _translate(self, piece: str) -> str:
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
        written = []
        for i, member in enumerate(members):
            beside_class = _CLASSES.intersection(members[max(i - 1, 0) : i + 2])
            # To the engine these nest and combine classes, and verbose mode reaches into a class.
            if member in "[]&~ #" or (member == "-" and beside_class):
                written.append(_literal(member))
            else:
                written.append(_literal("\b") if member == r"\b" else self._escape(member))
        return f"{opener}{''.join(written)}{closer}"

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
    """The least and the greatest count of a quantifier. Any other piece counts once."""
    if not (match := _quantifier(piece)):
        return 1, 1
    least, comma, most = match.groups("")
    return _SIGNS.get(piece[0]) or (int(least or 0), float((most or "inf") if comma else least))


def _without_ascii_flag(match: re.Match[str]) -> str:
    flags = match[1] + match[2]
    return f"(?{flags}{match[3]}" if flags or match[3] == ":" else ""


def _literal(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"


MAX_BACKTRACKS = 200_000
MAX_SIZE = 2**24
# The engine's own copy of a pattern this small costs less than calling Python for each string.
_INLINE_SIZE = 2**15
# The linear engine writes `\w{1,255}` out as 255 copies of a class of 50 kB. Past this, use a loop.
_WRITTEN_OUT_SIZE = 2**17
_MAX_LENGTH = 200_000
_MAX_REPEATS = 1_000_000
# The most characters that backtracking may read again in one string.
_RESCAN_BUDGET = 2**24
_MIN_BACKTRACKS = 64
_MAX_RESCANNED_KEY = 1000

ran_out: ContextVar[bool] = ContextVar("ran_out", default=False)
"""Set when a search hits its backtrack limit, so that "no match" cannot be trusted."""


class Pattern:
    """One pattern, on the cheapest engine that can run it. Get it from `compiled_pattern`."""

    def __init__(self, regex: Regex, text: str, size_limit: int, validator: Any) -> None:
        self._regex = regex
        self._size_limit = size_limit
        self._with_limit = cache(partial(_validator, text, size_limit))
        # The backtracking engine hands a pattern that needs none of its syntax to the linear one.
        self._backtracks = regex.backtracking_parts > 0 or text != regex.linear_text
        self._linear = self._on_linear_engine(regex.linear_text) if self._backtracks else validator
        self.text = text
        """It is written for the backtracking engine, which is the one that runs whole schemas."""
        self.is_inline = not self._backtracks and size_limit == _INLINE_SIZE
        """Whether a schema's validator should hold its own copy of `text`."""
        self.size = size_limit * (1 + regex.backtracking_parts // 4)
        """An estimate of its bytes. Each part between two lookarounds is compiled by itself."""

    @property
    def key_text(self) -> str:
        """`text` for `patternProperties`. The engine runs that itself, so long keys never match."""
        if not (self._backtracks and self._regex.may_rescan):
            return self.text
        is_short = rf"\A(?!(?:[\s\S](?=)){{{_MAX_RESCANNED_KEY + 1}}})"
        return rf"{is_short}[\s\S]*?(?:{self.text})"

    @property
    def decidable_keys(self) -> Schema | None:
        """A schema for the keys on which `key_text` can be trusted. None means every key."""
        if not self._backtracks:
            return None
        # The empty alternative always matches, unless the backtrack limit is hit first.
        if self._regex.may_rescan:
            return {"pattern": rf"\A(?:{self.key_text}|)", "maxLength": _MAX_RESCANNED_KEY}
        return {"pattern": rf"\A(?:[\s\S]*?(?:{self.text})|)"}

    def _on_linear_engine(self, text: str) -> Any:
        size_limit = max(self._size_limit, _WRITTEN_OUT_SIZE)
        return None if self._regex.backtracking_parts else _validator(text, size_limit)

    @cached_property
    def _linear_on_ascii(self) -> Any:
        return self._on_linear_engine(self._regex.ascii_text())

    def search(self, text: str) -> bool:
        """Whether the pattern is found in `text`, within the backtrack limit."""
        if linear := self._linear or (text.isascii() and self._linear_on_ascii):
            return bool(linear.is_valid(text))
        cost = max(self._regex.least_repeats, len(text) if self._regex.may_rescan else 0)
        # Rounded up to a power of four, since each limit needs a compiled pattern of its own.
        steps = _RESCAN_BUDGET // 4 ** ((cost.bit_length() + 1) // 2)
        validator = self._with_limit(min(max(steps, _MIN_BACKTRACKS), MAX_BACKTRACKS))
        if validator.is_valid(text):
            return True
        if _hits_limit(validator, text):
            ran_out.set(True)
        return False


def _hits_limit(validator: Any, text: str) -> bool:
    from jsonschema_rs import ValidationErrorKind

    errors = validator.iter_errors(text)
    return not all(isinstance(error.kind, ValidationErrorKind.Pattern) for error in errors)


@lru_cache(maxsize=4096)
def compiled_pattern(source: str, ecma: bool) -> Pattern | None:
    """Return the pattern, or None if it is malformed. Raises `SchemaError` if it costs too much."""
    if len(source) > _MAX_LENGTH:
        raise _too_costly(source, f"is longer than {_MAX_LENGTH:,} characters")
    regex = Regex(source, ecma=ecma)
    if regex.least_repeats > _MAX_REPEATS:
        raise _too_costly(source, f"repeats one part more than {_MAX_REPEATS:,} times")
    attempts = [(regex.text, size) for size in (_INLINE_SIZE, _WRITTEN_OUT_SIZE)]
    attempts += [(regex.counting_text, size) for size in (_WRITTEN_OUT_SIZE, 2**20, MAX_SIZE)]
    for text, size_limit in attempts:
        if validator := _validator(text, size_limit, MAX_BACKTRACKS):
            return Pattern(regex, text, size_limit, validator)
    return None


def _validator(text: str, size_limit: int, backtrack_limit: int | None = None) -> Any:
    """Compile for the backtracking engine, or with no `backtrack_limit` for the linear one."""
    import jsonschema_rs

    options: Any = jsonschema_rs.RegexOptions(size_limit, syntax="engine")
    if backtrack_limit:
        options = jsonschema_rs.FancyRegexOptions(backtrack_limit, size_limit, syntax="engine")
    try:
        return jsonschema_rs.Draft202012Validator({"pattern": text}, pattern_options=options)
    except ValueError:
        return None


def _too_costly(source: str, cause: str) -> SchemaError:
    return SchemaError(f"the pattern {shorten(source, 80)} {cause}; simplify it")
