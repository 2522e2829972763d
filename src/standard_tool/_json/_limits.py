from dataclasses import dataclass
from typing import Any, Literal

from standard_tool._issues import format_issues
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue

MAX_ISSUES = 20
# jsonschema-rs recurses on the native stack, and aborts the process some thousands of levels down.
DEEPEST = 1000


@dataclass(frozen=True, slots=True)
class Limits:
    """The bounds on one call through a Toolset.

    Args:
        max_bytes: How large the arguments may be, as JSON text.
        max_depth: How deeply their arrays and objects may nest. At most 1,000.
        max_text: How many characters of a result's `text` a model reads. The rest is cut, with a
            note that says so, and `data` stays whole. None cuts nothing.
    """

    max_bytes: int = 10 * 2**20
    max_depth: int = 64
    max_text: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.max_bytes, int) or self.max_bytes < 1:
            raise ValueError(f"max_bytes must be a positive integer, not {self.max_bytes!r}")
        if self.max_text is not None and (not isinstance(self.max_text, int) or self.max_text < 1):
            raise ValueError(f"max_text must be a positive integer or None, not {self.max_text!r}")
        if not isinstance(self.max_depth, int) or not 1 <= self.max_depth <= DEEPEST:
            raise ValueError(
                f"max_depth must be an integer from 1 to {DEEPEST}, not {self.max_depth!r}"
            )


# Data from the program itself is held to the depth alone. The size here only stops a list that
# holds itself twice at each of many levels, which is small in memory and endless to check.
PROGRAM_LIMITS = Limits(max_bytes=2**30)
OUTPUT_LIMITS = Limits(max_bytes=2**30, max_depth=DEEPEST)


class InvalidData(StandardToolValidationError):
    """A validation error inside the package. Its message is formatted only if it is read.

    A bridge's converters raise and catch the public class, so this one passes through them as it
    is. Ports raise only this one, which tells it from an error that a user's code lets escape.

    Attributes:
        kind: The `kind` of the `ToolResult` that reports it.
    """

    def __init__(self, *issues: Issue, kind: str = "invalid_input") -> None:
        self.issues = issues
        self.kind = kind

    @property
    def target(self) -> Literal["input", "output"]:  # type: ignore[override]
        return "output" if self.kind == "invalid_output" else "input"

    def __str__(self) -> str:
        return f"{self.target} validation failed: {format_issues(self.issues)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.public().__reduce__()

    def public(self) -> StandardToolValidationError:
        """The same error, for a user to catch."""
        error = StandardToolValidationError(self.target, self.issues)
        error.__cause__ = self.__cause__
        return error

    def under(self, *keys: str | int) -> "InvalidData":
        """The same fault, as seen from the value that holds this one at `keys`."""
        moved = [Issue(issue.message, (*keys, *issue.path)) for issue in self.issues]
        return InvalidData(*moved, kind=self.kind)


def too_large(limits: Limits) -> InvalidData:
    issue = Issue(f"larger than the size limit (max_bytes={limits.max_bytes})")
    return InvalidData(issue, kind="too_large")


def too_deep(limits: Limits, *, cycle: bool = False) -> InvalidData:
    cause = "contains itself (a cycle), so it is" if cycle else "nested"
    return InvalidData(Issue(f"{cause} deeper than the depth limit (max_depth={limits.max_depth})"))


STACK_EXHAUSTED = Issue("nested deeper than the depth that Python's recursion limit allows")
