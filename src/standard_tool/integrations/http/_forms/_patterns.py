"""Say in words what a simple regular expression takes, such as "3 to 5 digits"."""

import math
import re
from itertools import groupby

from standard_tool._jsonschema.patterns import Term, parse_branches, pieces_of

_is_set = re.compile(r"\[(?:\\.|[^\]\\])+\]|\\[dwsS]|\.").fullmatch
_is_literal = re.compile(r"\\\W|[^(*+?^$.]").fullmatch
_MEMBER = re.compile(r"\\.|.-[^\\]|.", re.DOTALL)
_NOUNS = {
    "0-9": "digit",
    "a-z": "lowercase letter",
    "A-Z": "capital letter",
    "letter": "letter",
    " ": "space",
    ".": "dot",
    "-": "hyphen",
    "_": "underscore",
}
_SHORTHANDS = {r"\d": ["0-9"], r"\w": ["a-z", "A-Z", "0-9", "_"], r"\s": [" "]}
_MAX_LENGTH = 200


class _TooComplex(Exception):
    """Words would not be plainer than the pattern."""


def describe_pattern(pattern: str) -> str | None:
    """What to enter, or None if the pattern is more than a short run of plain pieces."""
    terms, *others = parse_branches(pieces_of(pattern))
    from_start, to_end = terms[:1] == [Term("^", [])], terms[-1:] == [Term("$", [])]
    terms = terms[from_start : len(terms) - to_end]
    # A bridge that anchors a pattern puts it in a group.
    if [(t.piece, len(t.branches), t.quantifier) for t in terms] == [("(?:", 1, "")]:
        terms = terms[0].branches[0]
    try:
        text = ", then ".join(_steps(terms))
    except _TooComplex:
        return None
    if others or len(text) > _MAX_LENGTH:
        return None
    where = "starts with" if from_start else "ends with" if to_end else "has"
    return text if from_start and to_end else f"text that {where} {text}"


def _steps(terms: list[Term]) -> list[str]:
    if not terms or not all(term.is_plain for term in terms):
        raise _TooComplex
    steps: list[str] = []
    for is_text, run in groupby(terms, _is_text):
        if is_text:
            steps.append(f"“{''.join(term.piece[-1] for term in run)}”")
        else:
            steps += map(_step, run)
    return steps


def _is_text(term: Term) -> bool:
    return bool(_is_literal(term.piece)) and not term.quantifier


def _step(term: Term) -> str:
    least, most = term.counts
    if _is_set(term.piece):
        return f"{_count(least, most)} {_characters(term.piece, plural='s' * (most != 1))}"
    if _is_literal(term.piece):
        words = f"“{term.piece[-1]}”"
    elif term.branches and not any(inner.branches for terms in term.branches for inner in terms):
        words = _either([" and ".join(_steps(terms)) for terms in term.branches])
    else:
        raise _TooComplex
    if most == 1:
        return words if least else f"perhaps {words}"
    return f"{_count(least, most)} of ({words})"


def _count(least: int, most: float) -> str:
    if least == most:
        return str(least)
    if most == math.inf:
        return f"{least} or more" if least else "any"
    return f"{least} to {most:.0f}" if least else f"up to {most:.0f}"


def _characters(atom: str, *, plural: str) -> str:
    if atom == ".":
        return f"character{plural}"
    if atom == r"\S" or atom.startswith("[^"):
        excluded = _characters(f"[{atom[2:-1] or ' '}]", plural="s")
        return f"character{plural} other than {excluded}"
    members: list[str] = []
    for member in _MEMBER.findall(atom[1:-1]) if atom[0] == "[" else [atom]:
        if member not in _SHORTHANDS and member[0] == "\\" and member[1].isalnum():
            raise _TooComplex
        members += _SHORTHANDS.get(member, [member.removeprefix("\\") or member])
    if {"a-z", "A-Z"} <= set(members):
        members = ["letter" if member in ("a-z", "A-Z") else member for member in members]
    return _either([_noun(member, plural) for member in dict.fromkeys(members)])


def _noun(member: str, plural: str) -> str:
    if member in _NOUNS:
        return _NOUNS[member] + plural
    return f"character{plural} from {member[0]} to {member[2]}" if member[1:] else f"“{member}”"


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
