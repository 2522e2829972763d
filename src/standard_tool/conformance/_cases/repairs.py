"""The repair table, and what must never be guessed."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from standard_tool.conformance._cases.case import MISSING, Case, Expected, issues_at, label_of
from standard_tool.conformance._findings import render_issues
from standard_tool.conformance._models import ABSENT, SAMPLES, sample_with
from standard_tool.conformance._subject import Answer, Subject, expect_issues

_NUMBER = "a string, taken as a number"
_BOOLEAN = "a string, taken as a boolean"
_NULL = "null, taken as absent"
_MEMBER = "taken as the allowed value that differs only in case or spaces"
_TIME = "completed to the RFC 3339 form"
_PAIRS = "key and value pairs, taken as a map"
_ARRAY = "JSON text, taken as the array that it holds"
_OBJECT = "JSON text, taken as the object that it holds"
_NOT_AN_INTEGER = "expected an integer, got a string"
_NOT_A_NUMBER = "expected a number, got a string"


def cases() -> Iterator[Case]:
    item, pair = SAMPLES["Item"], {"key": "a", "value": 1}
    cash = {"type": "cash", "amount": 5}
    repairable: list[tuple[str, Any, Any, Expected]] = [
        ("Item", json.dumps(item), item, _OBJECT),
        ("Order.spot", "[1, 2]", [1, 2], _ARRAY),
        ("Order.stock", '{"a": "1"}', {"a": 1}, {(): _OBJECT, ("a",): _NUMBER}),
        ("Order.event", json.dumps(SAMPLES["Event"]), SAMPLES["Event"], _OBJECT),
        ("Extras.tags", '["a"]', ["a"], _ARRAY),
        ("Item.qty", "5", 5, _NUMBER),
        ("Item.qty", "5.0", 5, _NUMBER),
        ("Item.weight", "1.5", 1.5, _NUMBER),
        ("Item.limit", "-1e2", -100, _NUMBER),
        ("Order.items.1.qty", "5", 5, _NUMBER),
        ("Item.gift", "true", True, _BOOLEAN),
        ("Item.gift", "False", False, _BOOLEAN),
        ("Item.limit", None, ABSENT, _NULL),
        ("Item.limit", "", ABSENT, "an empty string, taken as absent"),
        ("Tree.children.0.children", None, ABSENT, _NULL),
        ("Order.size", " Large", "large", _MEMBER),
        ("Order.unit", "GB ", "GB", _MEMBER),
        ("Event.starts", "2026-03-01 09:30", "2026-03-01T09:30:00", _TIME),
        ("Event.opens", "09:30", "09:30:00", _TIME),
        ("Order.stock", [pair], {"a": 1}, _PAIRS),
        ("Order.names", [{"key": "2", "value": "b"}], {"2": "b"}, _PAIRS),
        ("Extras.method", cash | {"amount": "5"}, cash, {("amount",): _NUMBER}),
    ]
    for place, sent, meant, repairs in repairable:
        yield Case("repair", place, label_of(sent), partial(_repairs, place, sent, meant, repairs))
    yield Case("repair", "Extras", "no arguments", _no_arguments)
    yield Case("repair", "Item", "valid neighbours are left alone", _only_the_failing_place)

    unrepairable: list[tuple[str, Any, Expected]] = [
        ("Item.qty", 5.5, "expected an integer, got a number"),
        *(("Item.qty", text, _NOT_AN_INTEGER) for text in ("05", "+5", "0x5", "1_0", "five", "")),
        ("Item.qty", "0", "expected at least 1"),
        ("Item.qty", None, "expected an integer, got null"),
        *(("Item.weight", text, _NOT_A_NUMBER) for text in ("1,5", ".5", "NaN")),
        ("Item.gift", "yes", "expected a boolean, got a string"),
        ("Item.gift", 1, "expected a boolean, got an integer"),
        ("Item.title", 55, "expected a string, got an integer"),
        ("Item.limt", 5, 'unknown key; did you mean "limit"?'),
        ("Item.note", ABSENT, MISSING),
        ("Event.day", "03/04/2026", "expected a date (YYYY-MM-DD)"),
        ("Order.items", item, "expected an array, got an object"),
        ("Order.unit", "mb", 'expected one of "GB", "MB", "Mb"'),
        ("Order.unit", "Gb", 'expected one of "GB", "MB", "Mb"; did you mean "GB"?'),
        ("Order.stock", [pair, pair], {(1, "key"): "repeated key; give each key once"}),
    ]
    for place, sent, issues in unrepairable:
        label = f"not {label_of(sent)}"
        yield Case("repair", place, label, partial(_never_guesses, place, sent, issues))


def _expect_repaired(
    answer: Answer, subject: Subject, meant: Any, place: str, repairs: Expected
) -> None:
    answer.expect_value(subject.built(meant))
    listed = render_issues(issues_at(place, repairs))
    answer.expect(f"repairs {listed}", f"repairs {render_issues(answer.repairs)}")


def _repairs(place: str, sent: Any, meant: Any, repairs: Expected, subject: Subject) -> None:
    data = sample_with(place, sent)
    for answer in subject.calls(data, repair=True):
        _expect_repaired(answer, subject, sample_with(place, meant), place, repairs)
    for answer in subject.answers(data, repair=False):
        answer.expect("refused", answer.outcome.partition(":")[0])


def _no_arguments(subject: Subject) -> None:
    for arguments in ("", "null", '""'):
        answer = subject.call(arguments, repair=True)
        _expect_repaired(answer, subject, {}, "Extras", "no arguments, taken as an empty object")
    subject.call(None, repair=True).expect_issues()


def _only_the_failing_place(subject: Subject) -> None:
    meant = {**SAMPLES["Item"], "title": "[1, 2]", "note": "", "coupon": None}
    for answer in subject.calls({**meant, "qty": "2"}, repair=True):
        _expect_repaired(answer, subject, meant, "Item.qty", _NUMBER)


def _never_guesses(place: str, sent: Any, issues: Expected, subject: Subject) -> None:
    expect_issues(subject.calls(sample_with(place, sent), repair=True), *issues_at(place, issues))
