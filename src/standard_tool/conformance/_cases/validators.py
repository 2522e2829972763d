"""The library's own validation: the user's validators, and `precheck=False`."""

from collections.abc import Iterator
from typing import Any

from standard_tool.conformance._cases.case import Case, expect, issues_at, sample_with
from standard_tool.conformance._models import SAMPLES, checked_guests
from standard_tool.conformance._subject import Answer, Subject, expect_issues
from standard_tool.spec import Issue

_UNWELCOME = "this guest is not welcome"


def _trip(**changes: Any) -> dict[str, Any]:
    """Two bookings, so that a path has an index to get wrong."""
    booking = SAMPLES["Trip"]["bookings"][0]
    return {"bookings": [booking, {**booking, "guestName": "Bo", **changes}]}


def _expect_runs(answers: Iterator[Answer], guests: list[str], *, accepted: bool = True) -> None:
    """Each answer, as it is made, runs the user's validator on exactly these guests."""
    with checked_guests() as names:
        for answer in answers:
            if accepted:
                answer.expect_issues()
            answer.expect(f"runs for {guests}", f"runs for {names}")
            names.clear()


def cases() -> Iterator[Case]:
    def run_once(subject: Subject) -> None:
        _expect_runs(subject.answers(_trip()), ["Ada", "Bo"])

    def run_once_when_refusing(subject: Subject) -> None:
        answers = subject.answers(_trip(guestName="nobody"), repair=True)
        _expect_runs(answers, ["Ada", "nobody"], accepted=False)

    def run_once_after_repair(subject: Subject) -> None:
        _expect_runs(subject.calls(_trip(end="3"), repair=True), ["Ada", "Bo"])

    def after_the_check(subject: Subject) -> None:
        issues = issues_at("Trip.bookings.1.end", "expected an integer, got a string")
        with checked_guests() as names:
            for answer in subject.answers(_trip(end="3")):
                answer.expect_issues(*issues)
                answer.expect("runs for []", f"runs for {names}")

    def not_on_the_way_out(subject: Subject) -> None:
        built = subject.validate(_trip()).value
        with checked_guests() as names:
            for value in (built, _trip(guestName="nobody")):
                for answer in subject.dumps(value):
                    answer.expect_issues()
                    answer.expect("runs for []", f"runs for {names}")

    def message_kept(subject: Subject) -> None:
        near = Issue(_UNWELCOME, ("bookings", 1))
        for answer in subject.answers(_trip(guestName="nobody")):
            if answer.issues != (near,):
                answer.expect_issues(Issue(_UNWELCOME, ("bookings", 1, "guestName")))

    def at_the_field(subject: Subject) -> None:
        for answer in subject.answers(_trip(guestName="nobody")):
            answer.expect_issues(Issue(_UNWELCOME, ("bookings", 1, "guestName")))

    def across_fields(subject: Subject) -> None:
        for answer in subject.answers(_trip(start=4)):
            answer.expect_issues(Issue("end is before start", ("bookings", 1)))

    def bug(subject: Subject) -> None:
        for answer in subject.answers(_trip(guestName="bug")):
            answer.expect("raised KeyError: 'bug'", answer.outcome)

    for label, run in {
        "run once": run_once,
        "run once when they refuse": run_once_when_refusing,
        "run once after a repair": run_once_after_repair,
        "do not run when the check fails": after_the_check,
        "do not run on output": not_on_the_way_out,
        "a field's message is kept, at the field or its object": message_kept,
        "a field's message is at the field": at_the_field,
        "a cross-field message is at its object": across_fields,
        "a bug propagates": bug,
    }.items():
        yield Case("validators", "Trip", label, run)
    yield from _precheck()


def _precheck() -> Iterator[Case]:
    def library_decides(subject: Subject) -> None:
        subject = subject.with_options(precheck=False)
        for sent in (2, "2", 2.5, 0, None):
            data = sample_with("Item.qty", sent)
            issues = subject.schema.build(dict(data)).issues or ()
            expect_issues(subject.answers(data), *issues)

    def still_judges(subject: Subject) -> None:
        subject = subject.with_options(precheck=False)
        expect_issues(subject.answers(SAMPLES["Order"]))
        for answer in subject.answers({}):
            answer.expect("refused", answer.outcome.partition(":")[0])

    def same_schema(subject: Subject) -> None:
        unchecked = subject.with_options(precheck=False)
        expect("to_json_schema", None, subject.judge.schema, unchecked.judge.schema)

    yield Case("precheck", "Item", "the verdict is that of build", library_decides)
    yield Case("precheck", "Order", "the library accepts and refuses", still_judges)
    yield Case("precheck", "Order", "the advertised schema is the same", same_schema)
