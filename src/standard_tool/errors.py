"""The exceptions that standard-tool raises, and the one that handlers raise."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from standard_tool.spec import Issue

__all__ = ["ReplyError", "SchemaError", "StandardToolValidationError", "ToolError"]

# An error's text goes to a model, while keys and validators' messages can be of any length.
_MAX_KEY = 80
_MAX_PATH = 600
_MAX_MESSAGE = 800
_MAX_TEXT_BYTES = 3500


class SchemaError(TypeError, ValueError):
    """A definition cannot work, or a schema cannot be written in the dialect asked for.

    It is raised when a tool or a schema is made, and its message names the field and the way out.
    """


class ToolError(Exception):
    """Raised by a handler or a hook whose message is meant for the model.

    A Toolset gives the message as the text of an error result. It masks every other exception.
    """


class ReplyError(Exception):
    """A model's reply holds no answer: it refused, was cut off, or said nothing.

    Attributes:
        reason: The provider's own word for why, such as `"refusal"` or `"max_tokens"`.
    """

    def __init__(self, message: str, reason: str) -> None:
        self.reason = reason
        super().__init__(message)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self.args, self.reason), self.__dict__


class StandardToolValidationError(ValueError):
    """A tool's input or output, or a model's answer, broke its schema.

    Attributes:
        target: `"input"` or `"output"`.
        issues: What is wrong, each an `Issue` with its path.
    """

    def __init__(self, target: Literal["input", "output"], issues: Iterable[Issue]) -> None:
        self.target = target
        self.issues = tuple(issues)
        super().__init__(f"{target} validation failed: {_format_issues(self.issues)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.target, self.issues), self.__dict__


def _shorten(text: str, length: int) -> str:
    """Cut out the middle of a long text, and escape what UTF-8 cannot hold."""
    if len(text) > length:
        text = f"{text[: length // 2]}...{text[-(length // 2) :]}"
    return text.encode(errors="backslashreplace").decode()


def _format_path(path: Sequence[str | int]) -> str:
    return _shorten(".".join(_shorten(str(key), _MAX_KEY) for key in path), _MAX_PATH)


def _format_issues(issues: Sequence[Issue]) -> str:
    lines: list[str] = []
    room = _MAX_TEXT_BYTES
    for issue in issues:
        message = _shorten(issue.message, _MAX_MESSAGE)
        line = f"{_format_path(issue.path)}: {message}" if issue.path else message
        room -= len(line.encode())
        if room < 0 and lines:
            lines.append(f"and {len(issues) - len(lines)} more")
            break
        lines.append(line)
    return "; ".join(lines)
