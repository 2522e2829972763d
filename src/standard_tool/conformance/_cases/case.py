"""A test case, and builders for the two commonest kinds.

A place such as `Order.items.0.qty` names a model and a path into its sample input.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from json import dumps, loads
from typing import Any

from standard_tool._json import Path
from standard_tool.conformance._findings import (
    ABSENT as ABSENT,
    Mismatch,
    render,
    render_issues,
    show,
)
from standard_tool.conformance._models import ATTRIBUTES, SAMPLES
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


def path_of(place: str) -> Path:
    return tuple(int(key) if key.isdigit() else key for key in place.split(".")[1:])


def sample_with(place: str, value: Any) -> Any:
    if not (path := path_of(place)):
        return value
    # Through text, so that no two parts of the sample are one object.
    data = holder = loads(dumps(SAMPLES[place.partition(".")[0]]))
    for key in path[:-1]:
        holder = holder[key]
    if value is ABSENT:
        holder.pop(path[-1], None)
    else:
        holder[path[-1]] = deepcopy(value)
    return data


def value_at(value: Any, path: Path) -> Any:
    """Follow wire names through a library's records, be they objects or mappings."""
    for key in path:
        if isinstance(key, int) or (isinstance(value, Mapping) and key in value):
            value = value[key]
        else:
            name = ATTRIBUTES.get(key, key)
            is_mapping = isinstance(value, Mapping)
            value = value.get(name, ABSENT) if is_mapping else getattr(value, name, ABSENT)
    return value


def issues_at(place: str, expected: Expected) -> list[Issue]:
    messages = {(): expected} if isinstance(expected, str) else expected
    return [Issue(message, path_of(place) + path) for path, message in messages.items()]


def expect(through: str, data: Any, expected: Any, got: Any) -> None:
    if got != expected:
        raise Mismatch(through, None if data is None else show(data), str(expected), str(got))


def accepts(rule: str, place: str, sent: Any, value: Any = ANY, **options: Any) -> Case:
    """`sent` is valid at `place`, is never repaired, and reaches the handler as `value`."""

    def run(subject: Subject) -> None:
        subject = subject.with_options(**options) if options else subject
        data = sample_with(place, sent)
        for answer in [*subject.answers(data), *subject.calls(data, repair=True)]:
            answer.expect_issues()
            answer.expect("no repairs", render_issues(answer.repairs) or "no repairs")
            if value is not ANY:
                answer.expect(render(value), render(value_at(answer.value, path_of(place))))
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
