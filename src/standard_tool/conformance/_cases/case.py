"""A test case, and builders for the two commonest kinds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from standard_tool.conformance._findings import expect, render_issues, show
from standard_tool.conformance._models import ABSENT, path_of, sample_with
from standard_tool.conformance._subject import Subject, expect_issues
from standard_tool.spec import Issue

Expected = str | Mapping[Any, str]
"""The message at the place itself, or messages by their paths from the place, in order."""

ANY = object()
MISSING = "required key is missing"


@dataclass(frozen=True)
class Case:
    rule: str
    place: str
    label: str
    run: Callable[[Subject], None]

    @property
    def name(self) -> str:
        return f"{self.rule}/{self.place}/{self.label}"

    @property
    def model(self) -> str:
        return self.place.partition(".")[0]


def list_of(annotation: Any) -> Any:
    return list[annotation]


def label_of(sent: Any) -> str:
    return "absent" if sent is ABSENT else show(sent, 60)


def issues_at(place: str, expected: Expected) -> list[Issue]:
    messages = {(): expected} if isinstance(expected, str) else expected
    return [Issue(message, path_of(place) + path) for path, message in messages.items()]


def accepts(rule: str, place: str, sent: Any, value: Any = ANY, **options: Any) -> Case:
    """`sent` is valid at `place`, is never repaired, and reaches the handler as `value`."""

    def run(subject: Subject) -> None:
        subject = subject.with_options(**options) if options else subject
        data = sample_with(place, sent)
        for answer in [*subject.answers(data), *subject.calls(data, repair=True)]:
            answer.expect_issues()
            answer.expect("no repairs", render_issues(answer.repairs) or "no repairs")
            if value is not ANY:
                answer.expect_value(value, path_of(place))
        expect("the advertised schema", data, True, subject.judge.accepts(data))

    return Case(rule, place, label_of(sent) + _suffix(options), run)


def refuses(
    rule: str,
    place: str,
    sent: Any,
    expected: Expected,
    *,
    label: str = "",
    is_json: bool = True,
    **options: Any,
) -> Case:
    """`sent` at `place` has exactly these issues. The schema is asked only if it `is_json`."""

    def run(subject: Subject) -> None:
        subject = subject.with_options(**options) if options else subject
        data = sample_with(place, sent)
        expect_issues(subject.answers(data), *issues_at(place, expected))
        if is_json:
            expect("the advertised schema", data, False, subject.judge.accepts(data))

    return Case(rule, place, (label or label_of(sent)) + _suffix(options), run)


def _suffix(options: dict[str, Any]) -> str:
    return "".join(f" with {name}={value}" for name, value in options.items())
