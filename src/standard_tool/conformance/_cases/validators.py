"""The library's own validation: the user's validators, and `precheck=False`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from standard_tool.conformance._cases.case import Case, refuses
from standard_tool.conformance._findings import expect
from standard_tool.conformance._models import SAMPLES, checked_guests, sample_with
from standard_tool.conformance._subject import Answer, Subject, expect_issues
from standard_tool.spec import Issue

_UNWELCOME = "this guest is not welcome"


def _trip(**changes: Any) -> dict[str, Any]:
    """Two bookings, so that a path has an index to get wrong."""
    booking = SAMPLES["Trip"]["bookings"][0]
    return {"bookings": [booking, {**booking, "guestName": "Bo", **changes}]}


def cases() -> Iterator[Case]:
    case = partial(Case, "validators", "Trip")
    bad = partial(refuses, "validators", "Trip", is_json=False)
    yield case("run once", lambda subject: _expect_runs(subject.answers(_trip()), ["Ada", "Bo"]))
    yield case("run once when they refuse", _run_once_when_refusing)
    yield case("run once after a repair", _run_once_after_repair)
    yield case("do not run when the check fails", _after_the_check)
    yield case("do not run on output", _not_on_output)
    yield case("a field's message is kept, at the field or its object", _message_kept)
    at_the_field = {("bookings", 1, "guestName"): _UNWELCOME}
    yield bad(_trip(guestName="nobody"), at_the_field, label="a field's message is at the field")
    at_the_object = {("bookings", 1): "end is before start"}
    yield bad(_trip(start=4), at_the_object, label="a cross-field message is at its object")
    yield case("a bug propagates", _bug_propagates)
    yield Case("precheck", "Item", "the verdict is that of build", _library_decides)
    yield Case("precheck", "Order", "the library accepts and refuses", _library_validates)
    yield Case("precheck", "Order", "the advertised schema is the same", _same_schema)


def _expect_runs(answers: Iterator[Answer], guests: list[str], *issues: Issue) -> None:
    """Each answer, as it is made, runs the user's validator on exactly these guests."""
    with checked_guests() as names:
        for answer in answers:
            if "nobody" not in guests:  # Other cases say where that refusal is reported.
                answer.expect_issues(*issues)
            answer.expect(f"runs for {guests}", f"runs for {names}")
            names.clear()


def _run_once_when_refusing(subject: Subject) -> None:
    _expect_runs(subject.answers(_trip(guestName="nobody"), repair=True), ["Ada", "nobody"])


def _run_once_after_repair(subject: Subject) -> None:
    _expect_runs(subject.calls(_trip(end="3"), repair=True), ["Ada", "Bo"])


def _after_the_check(subject: Subject) -> None:
    issue = Issue("expected an integer, got a string", ("bookings", 1, "end"))
    _expect_runs(subject.answers(_trip(end="3")), [], issue)


def _not_on_output(subject: Subject) -> None:
    for value in (subject.built(_trip()), _trip(guestName="nobody")):
        _expect_runs(subject.dumps(value), [])


def _message_kept(subject: Subject) -> None:
    for answer in subject.answers(_trip(guestName="nobody")):
        if answer.issues != (Issue(_UNWELCOME, ("bookings", 1)),):
            answer.expect_issues(Issue(_UNWELCOME, ("bookings", 1, "guestName")))


def _bug_propagates(subject: Subject) -> None:
    for answer in subject.answers(_trip(guestName="bug")):
        answer.expect("raised KeyError: 'bug'", answer.outcome)


def _library_decides(subject: Subject) -> None:
    subject = subject.with_options(precheck=False)
    for sent in (2, "2", 2.5, 0, None):
        data = sample_with("Item.qty", sent)
        issues = subject.schema.build(dict(data)).issues or ()
        expect_issues(subject.answers(data), *issues)


def _library_validates(subject: Subject) -> None:
    subject = subject.with_options(precheck=False)
    expect_issues(subject.answers(SAMPLES["Order"]))
    for answer in subject.answers({}):
        answer.expect("refused", answer.outcome.partition(":")[0])


def _same_schema(subject: Subject) -> None:
    unchecked = subject.with_options(precheck=False)
    expect("to_json_schema", None, subject.judge.schema, unchecked.judge.schema)
