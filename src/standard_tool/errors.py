"""The exceptions that standard-tool raises, and the one that handlers raise."""

from collections.abc import Iterable
from typing import Any, Literal

from standard_tool._issues import format_issues
from standard_tool.spec import Issue

__all__ = ["ReplyError", "SchemaError", "StandardToolValidationError", "ToolError"]


class SchemaError(TypeError, ValueError):
    """A definition cannot work, or a schema cannot be written in the dialect asked for.

    It is raised when a tool or a schema is made, and its message names the field and the way out.
    """


class ToolError(Exception):
    """Raised by a handler or a hook whose message is meant for the model.

    A Toolset returns the message as the text of an error result. It masks every other exception.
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
        super().__init__(f"{target} validation failed: {format_issues(self.issues)}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.target, self.issues), self.__dict__
