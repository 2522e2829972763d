"""What the kit reports, and how values are written in a report."""

import datetime
import json
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Any, Literal
from uuid import UUID

from standard_tool._issues import shorten
from standard_tool.conformance._models import ABSENT, FIELDS

RULES = {
    "exact": "validate takes JSON types only, coerces nothing and leaves its input alone",
    "unknown-keys": "unknown keys are refused at every level, unless the author chose otherwise",
    "issues": "all issues come at once, in one order, at wire paths, with the shared messages",
    "validators": "the user's validators run once, after the check, and keep their messages",
    "formats": "dates, times, UUIDs, decimals and patterns are read the same way everywhere",
    "schemas": "the advertised schema is valid and canonical, and tells the truth",
    "output": "a result is checked, has wire names and fits the output schema",
    "precheck": "precheck=False leaves validation to the library, within the limits",
    "values": "the handler gets Python values, under Python names, with defaults filled in",
    "repair": "a toolset repairs what the repair table lists, and never guesses",
    "limits": "past a limit, or on a cycle, the answer is an issue that names the limit",
    "directions": "a write-only field is never returned, and a read-only field is never accepted",
    "composition": "a model behaves the same inside a larger type, and claims takes only its own",
    "threads": "build and serialize are thread-safe: no call sees the data of another",
}


@dataclass
class Mismatch(Exception):
    """An observed result that differs from the expected one."""

    through: str
    input: str | None
    expected: str
    got: str


class Tolerated(Mismatch):
    """A difference that the contract allows, and that a suite may list as a deviation or not."""


@dataclass(frozen=True)
class Finding:
    """The outcome of one case, or of one comparison. `mismatch` is the evidence."""

    name: str
    rule: str
    status: Literal["pass", "fail", "deviation", "note", "skip"]
    mismatch: Mismatch | None = None
    reason: str | None = None
    cause: str | None = None
    """What failures that probably come from one mistake have in common."""

    def __str__(self) -> str:
        rule = f"{self.rule}: {RULES[self.rule]}" if self.rule in RULES else None
        rows = {"rule": rule, "reason": self.reason, "cause": self.cause}
        if found := self.mismatch:
            rows |= {"through": found.through, "input": found.input}
            rows |= {"expected": found.expected, "got": found.got}
        lines = [f"  {label + ':':<10}{text}" for label, text in rows.items() if text is not None]
        return "\n".join([f"{self.status.upper()} {self.name}", *lines])


def render(value: Any) -> str:
    """The same text for equal values, whichever library's records hold them."""
    if value is ABSENT:
        return "(no such key)"
    if isinstance(value, Enum):
        return f"Enum({render(value.value)})"
    if isinstance(value, datetime.date | datetime.time):
        return f"{type(value).__name__}({value.isoformat()})"
    if value is None or isinstance(value, str | int | float | Decimal | UUID | datetime.timedelta):
        return ascii(value)
    if isinstance(value, list):
        return f"[{', '.join(map(render, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(render, value))})"
    if isinstance(value, set | frozenset):
        return f"set({', '.join(sorted(map(render, value)))})"
    if not isinstance(value, Mapping):
        value = {name: getattr(value, name) for name in FIELDS if hasattr(value, name)}
    return "{" + ", ".join(sorted(f"{render(k)}: {render(v)}" for k, v in value.items())) + "}"


def render_issues(issues: Iterable[Any]) -> str:
    return "; ".join(f"{issue.path!a}: {issue.message}" for issue in issues)


def render_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {shorten(str(error), 600)}"


def expect(through: str, data: Any, expected: Any, got: Any) -> None:
    if got != expected:
        raise Mismatch(through, None if data is None else show(data), str(expected), str(got))


def show(data: Any, length: int = 600) -> str:
    """An input for people to read, however deep, long or far from JSON it is."""
    try:
        return shorten(json.dumps(data), length)
    except (TypeError, ValueError, RecursionError):
        return shorten(_SHORT.repr(data), length)


_SHORT = reprlib.Repr()
_SHORT.maxdict = 10
