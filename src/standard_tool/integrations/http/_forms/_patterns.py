"""Say in words what a simple regular expression takes, such as "3 to 5 digits"."""

import re

_PIECE = re.compile(
    r"(?P<atom>\[(?:\\.|[^\]\\])+\]|\((?:\?:)?[\w |-]+\)|\\[dws]|\.|"
    # A run of plain characters leaves its last one to a count that follows.
    r"(?:(?:\\\W|[^\\\[\](){}|*+?^$.])(?![*+?{]))+|\\\W|[^\\\[\](){}|*+?^$])"
    r"(?:(?P<sign>[*+?])|\{(?P<least>\d+)(?P<comma>,?)(?P<most>\d*)\})?"
)
_MEMBER = re.compile(r"\\.|.-[^\\]|.", re.DOTALL)
# Each as one and as several.
_CLASSES = {
    "0-9": ("digit", "digits"),
    "a-z": ("lowercase letter", "lowercase letters"),
    "A-Z": ("capital letter", "capital letters"),
    "letter": ("letter", "letters"),
    " ": ("space", "spaces"),
    ".": ("dot", "dots"),
    "-": ("hyphen", "hyphens"),
    "_": ("underscore", "underscores"),
}
_SHORTHANDS = {r"\d": ["0-9"], r"\w": ["a-z", "A-Z", "0-9", "_"], r"\s": [" "]}
_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_MAX_STEPS = 7


def in_words(pattern: str) -> str | None:
    """What to enter, or None if the pattern is more than a short run of plain pieces."""
    body = re.sub(r"^\^\(\?:(.*)\)(\$?)$", r"^\1\2", pattern) if "|" not in pattern else pattern
    from_start, to_end = body.startswith("^"), body.endswith("$") and not body.endswith(r"\$")
    body = body[from_start : len(body) - to_end]
    pieces = list(_PIECE.finditer(body))
    if not pieces or sum(len(piece[0]) for piece in pieces) != len(body):
        return None
    steps = list(map(_step, pieces))
    if None in steps:
        return None
    text = ", then ".join(filter(None, steps))
    if text.count(", then ") >= _MAX_STEPS:
        return None
    if from_start and to_end:
        return text
    return f"text that {'starts with' if from_start else 'ends with' if to_end else 'has'} {text}"


def _step(piece: re.Match[str]) -> str | None:
    atom = piece["atom"]
    least, most = _repeats(piece)
    if atom.startswith("(") or (atom[0] != "[" and atom not in (".", *_SHORTHANDS)):
        literal = _literal(atom)
        return None if most != 1 else literal if least else f"perhaps {literal}"
    if not (nouns := _nouns(atom)):
        return None
    if least == most:
        count = str(least)
    elif most is None:
        count = f"{least} or more" if least else "any"
    else:
        count = f"{least} to {most}" if least else f"up to {most}"
    return f"{count} {_either([noun[most != 1] for noun in nouns])}"


def _repeats(piece: re.Match[str]) -> tuple[int, int | None]:
    if piece["least"] is None:
        return _SIGNS.get(piece["sign"], (1, 1))
    most = piece["most"] if piece["comma"] else piece["least"]
    return int(piece["least"]), int(most) if most else None


def _literal(atom: str) -> str:
    if atom.startswith("("):
        return _either([f"“{word}”" for word in atom[1:-1].removeprefix("?:").split("|")])
    return "“{}”".format(re.sub(r"\\(.)", r"\1", atom))


def _nouns(atom: str) -> list[tuple[str, str]] | None:
    if atom == ".":
        return [("character", "characters")]
    if atom.startswith("[^"):
        return None
    members: list[str] = []
    for member in _MEMBER.findall(atom[1:-1]) if atom[0] == "[" else [atom]:
        if member not in _SHORTHANDS and member[0] == "\\" and member[1].isalnum():
            return None
        members += _SHORTHANDS.get(member, [member.removeprefix("\\")])
    if {"a-z", "A-Z"} <= set(members):
        members = ["letter" if member in ("a-z", "A-Z") else member for member in members]
    return [_CLASSES.get(member) or _as_written(member) for member in dict.fromkeys(members)]


def _as_written(member: str) -> tuple[str, str]:
    if member[1:]:
        span = f"from {member[0]} to {member[2]}"
        return f"character {span}", f"characters {span}"
    return f"“{member}”", f"“{member}”"


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
