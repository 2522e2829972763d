"""Results: built values and plain mappings, valid and invalid."""

from collections.abc import Callable, Iterator, MutableMapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

from standard_tool.conformance._cases.case import MISSING, Case, issues_at, label_of
from standard_tool.conformance._findings import expect
from standard_tool.conformance._models import ABSENT, SAMPLES, path_of, sample_with, value_at
from standard_tool.conformance._subject import Subject, expect_issues

_ITEM = {**SAMPLES["Item"], "gift": True, "limit": 3, "coupon": "SPRING"}
_ORDER = {**SAMPLES["Order"], "items": [_ITEM]}


def cases() -> Iterator[Case]:
    for model in ("Item", "Order", "Event", "Tree"):
        full = {"Item": _ITEM, "Order": _ORDER}.get(model, SAMPLES[model])
        yield _round_trip(model, "a built value", full, full)
        yield _mapping(model, "a mapping", SAMPLES[model], SAMPLES[model])

    unchanged = {
        "Extras.ref": "5",
        "Extras.method": {"type": "cash", "amount": 5},
        "Extras.wait": "P1DT2H30M",
        "Extras.tags": ["a"],
    }
    for place, sent in unchanged.items():
        yield _round_trip(place, "a built value", sent, sent)
    normalized: list[tuple[str, Any, Any]] = [
        ("Event.ends", "2026-03-01T09:30:00.5+00:00", "2026-03-01T09:30:00.500000Z"),
        ("Event.price", 5, "5"),
        ("Extras.wait", "PT90M", "PT1H30M"),
        ("Extras.tags", list("lkjihgfedcba"), list("abcdefghijkl")),
    ]
    for place, sent, dumped in normalized:
        yield _round_trip(place, "has one spelling", sent, dumped)

    python_values: list[tuple[str, Any, Any]] = [
        ("Event.id", UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        ("Event.day", date(2026, 3, 1), "2026-03-01"),
        ("Event.ends", datetime(2026, 3, 1, tzinfo=UTC), "2026-03-01T00:00:00Z"),
        ("Event.price", Decimal("1.10"), "1.10"),
        ("Order.spot", (0.5, 1), [0.5, 1]),
        ("Order.names", {2: "two"}, {"2": "two"}),
        ("Extras.wait", timedelta(days=1), "P1D"),
        ("Extras.tags", set("lkjihgfedcba"), list("abcdefghijkl")),
    ]
    for place, value, dumped in python_values:
        yield _mapping(place, "a Python value", value, dumped)
    for place in ("Item.secret", "Order.items.0.secret"):
        yield _mapping(place, "is not declared", "hush", ABSENT)
    renamed = {**sample_with("Order.userId", ABSENT), "user_id": 8}
    yield _dumps("Order.userId", "by its Python name", lambda _: renamed, 8)
    yield from _invalid_results()


def _invalid_results() -> Iterator[Case]:
    invalid: list[tuple[str, Any, str]] = [
        ("Item.qty", 5.9, "expected an integer, got a number"),
        ("Item.qty", "5", "expected an integer, got a string"),
        ("Item.qty", True, "expected an integer, got a boolean"),
        ("Item.qty", 0, "expected at least 1"),
        ("Item.title", None, "expected a string, got null"),
        ("Item.title", 55, "expected a string, got an integer"),
        ("Item.gift", "yes", "expected a boolean, got a string"),
        ("Item.weight", float("nan"), "expected a finite number that a float can hold"),
        ("Order.items", "abc", "expected an array, got a string"),
        ("Order.items.1.qty", 101, "expected at most 100"),
        ("Order.size", "huge", 'expected one of "large", "small"'),
        ("Order.event.day", "soon", "expected a date (YYYY-MM-DD)"),
    ]
    for place, value, message in invalid:
        yield _wrong_mapping(place, f"{label_of(value)} in a mapping", value, message)
        corrupt = partial(_corrupt, place, value, message)
        yield Case("output", place, f"{label_of(value)} in a built value", corrupt)
    for place in ("Item.qty", "Order.items", "Order.items.0.note"):
        yield _wrong_mapping(place, "absent", ABSENT, MISSING)
    yield _wrong_mapping("Item", "null", None, "expected an object, got null")


def _dumps(place: str, label: str, make_result: Callable[[Subject], Any], dumped: Any) -> Case:
    def run(subject: Subject) -> None:
        for answer in subject.dumps(make_result(subject)):
            answer.expect_value(dumped, path_of(place))
            is_valid = subject.output_judge.accepts(answer.value)
            expect("the advertised output schema", answer.value, True, is_valid)

    return Case("output", place, label, run)


def _round_trip(place: str, label: str, sent: Any, dumped: Any) -> Case:
    return _dumps(place, label, lambda subject: subject.built(sample_with(place, sent)), dumped)


def _mapping(place: str, label: str, value: Any, dumped: Any) -> Case:
    return _dumps(place, label, lambda _: sample_with(place, value), dumped)


def _wrong_mapping(place: str, label: str, value: Any, message: str) -> Case:
    def run(subject: Subject) -> None:
        expect_issues(subject.dumps(sample_with(place, value)), *issues_at(place, message))

    return Case("output", place, label, run)


def _corrupt(place: str, value: Any, message: str, subject: Subject) -> None:
    built = subject.built(SAMPLES[place.partition(".")[0]])
    *path, name = path_of(place)
    record = value_at(built, tuple(path))
    if isinstance(record, MutableMapping):
        record[name] = value
    else:
        try:
            # Past any hook that validates on assignment.
            object.__setattr__(record, str(name), value)
        except TypeError:
            setattr(record, str(name), value)
    expect_issues(subject.dumps(built), *issues_at(place, message))
