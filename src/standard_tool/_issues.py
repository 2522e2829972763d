"""Formats issues as text of bounded length."""

from collections.abc import Sequence

from standard_tool.spec import Issue

# An error's text goes to a model, while keys and validators' messages can be of any length.
_MAX_KEY = 80
_MAX_PATH = 600
_MAX_MESSAGE = 800
_MAX_TEXT_BYTES = 3500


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
