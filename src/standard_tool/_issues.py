"""The text of errors: issues within a bounded length, and finding a value in order to mask it."""

import json
import re
from collections.abc import Sequence

from standard_tool.spec import Issue

# An error's text goes to a model, while keys and validators' messages can be of any length.
_MAX_KEY = 80
_MAX_PATH = 600
_MAX_MESSAGE = 800
_MAX_TEXT_BYTES = 3500

_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2})|(?<=\\[nrt]))"
WORD_END = "(?![A-Za-z0-9])"


def shorten(text: str, length: int) -> str:
    """Cut out the middle of a long text, and escape what UTF-8 cannot hold."""
    if len(text) > length:
        text = f"{text[: length // 2]}...{text[-(length // 2) :]}"
    return text.encode(errors="backslashreplace").decode()


def format_path(path: Sequence[str | int]) -> str:
    return shorten(".".join(shorten(str(key), _MAX_KEY) for key in path), _MAX_PATH)


def format_issues(issues: Sequence[Issue]) -> str:
    lines: list[str] = []
    room = _MAX_TEXT_BYTES
    for issue in issues:
        message = shorten(issue.message, _MAX_MESSAGE)
        line = f"{format_path(issue.path)}: {message}" if issue.path else message
        room -= len(line.encode())
        if room < 0 and lines:
            lines.append(f"and {len(issues) - len(lines)} more")
            break
        lines.append(line)
    return "; ".join(lines)


def quoted(text: str, *, as_word: bool = False) -> str:
    """A pattern for `text` as it is, or escaped for a URL, for JSON, for Python or for HTML."""
    pattern = "".join(c if c.isascii() and c.isalnum() else _any_escaping(c) for c in text)
    return f"{_WORD_START}{pattern}{WORD_END}" if as_word else pattern


def _any_escaping(character: str) -> str:
    code = ord(character)
    escapes = {json.dumps(character)[2:-1], repr(character)[2:-1], f"u{code:04x}"} - {"", character}
    forms = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        *(rf"\\{{1,2}}{re.escape(each)}" for each in escapes),
        f"&#(?:{code}|x{code:x});",
        "&(?:amp|quot|lt|gt);",
        "[ +]" if character == " " else rf"\\{{0,3}}{re.escape(character)}",
    ]
    return f"(?i:{'|'.join(forms)})"
