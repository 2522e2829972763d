"""Say in words what a simple regular expression takes, such as "3 to 5 digits"."""

import re

_SET = r"\[(?:\\.|[^\]\\])+\]|\\[dwsS]|\."
_PLAIN = r"(?:\\\W|[^\\\[\](){}|*+?^$.])"
_PIECE = re.compile(
    rf"(?:(?P<set>{_SET})|\((?:\?:)?(?P<group>(?:\\.|[^()\\])+)\)"
    # A run of plain characters leaves its last one to a count that follows.
    rf"|(?P<text>(?:{_PLAIN}(?![*+?{{]))+|{_PLAIN}))"
    r"(?:(?P<sign>[*+?])|\{(?P<least>\d+)(?P<comma>,?)(?P<most>\d*)\})?"
)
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
_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_MAX_LENGTH = 200


class _TooComplex(Exception):
    """Words would not be plainer than the pattern."""


def describe_pattern(pattern: str) -> str | None:
    """What to enter, or None if the pattern is more than a short run of plain pieces."""
    from_start = pattern.startswith("^")
    to_end = pattern.endswith("$") and not pattern.endswith(r"\$")
    body = pattern[from_start : len(pattern) - to_end]
    # A bridge that anchors a pattern puts it in a group.
    for each in (body, body.removeprefix("(?:").removesuffix(")")):
        try:
            text = ", then ".join(_steps(each))
        except _TooComplex:
            continue
        if len(text) > _MAX_LENGTH:
            break
        where = "starts with" if from_start else "ends with" if to_end else "has"
        return text if from_start and to_end else f"text that {where} {text}"
    return None


def _steps(pattern: str) -> list[str]:
    pieces = list(_PIECE.finditer(pattern))
    if not pieces or sum(len(piece[0]) for piece in pieces) != len(pattern):
        raise _TooComplex
    return list(map(_step, pieces))


def _step(piece: re.Match[str]) -> str:
    least, most = _repeats(piece)
    if piece["set"]:
        return f"{_count(least, most)} {_characters(piece['set'], plural='s' * (most != 1))}"
    if piece["text"]:
        words = "“{}”".format(re.sub(r"\\(.)", r"\1", piece["text"]))
    else:
        words = _either([" and ".join(_steps(option)) for option in piece["group"].split("|")])
    if most == 1:
        return words if least else f"perhaps {words}"
    return f"{_count(least, most)} of ({words})"


def _repeats(piece: re.Match[str]) -> tuple[int, int | None]:
    if piece["least"] is None:
        return _SIGNS.get(piece["sign"], (1, 1))
    most = piece["most"] if piece["comma"] else piece["least"]
    return int(piece["least"]), int(most) if most else None


def _count(least: int, most: int | None) -> str:
    if least == most:
        return str(least)
    if most is None:
        return f"{least} or more" if least else "any"
    return f"{least} to {most}" if least else f"up to {most}"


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
