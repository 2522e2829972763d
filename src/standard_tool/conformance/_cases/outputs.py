"""Results: built values and plain mappings, valid and invalid."""

from collections.abc import Iterator, MutableMapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

from standard_tool.conformance._cases.case import (
    ABSENT,
    MISSING,
    Case,
    expect,
    issues_at,
    label_of,
    path_of,
    sample_with,
    value_at,
)
from standard_tool.conformance._findings import render
from standard_tool.conformance._models import SAMPLES
from standard_tool.conformance._subject import Subject, expect_issues

_ITEM = {**SAMPLES["Item"], "gift": True, "limit": 3, "coupon": "SPRING"}
_ORDER = {**SAMPLES["Order"], "items": [_ITEM]}


def cases() -> Iterator[Case]:
    whole: dict[str, Any] = {"Item": _ITEM, "Order": _ORDER}
    for model, data in (whole | {name: SAMPLES[name] for name in ("Event", "Tree")}).items():
        yield Case("output", model, "a built value", partial(_round_trip, model, data, data))
    for model in ("Item", "Event", "Order", "Tree"):
        yield Case("output", model, "a mapping", partial(_mapping, model, SAMPLES[model], None))

    round_trips: list[tuple[str, Any, Any]] = [
        ("Extras.ref", "5", "5"),
        ("Extras.method", {"type": "cash", "amount": 5}, {"type": "cash", "amount": 5}),
        ("Extras.wait", "P1DT2H30M", "P1DT2H30M"),
        ("Extras.tags", ["a"], ["a"]),
    ]
    for place, sent, dumped in round_trips:
        yield Case("output", place, "a built value", partial(_round_trip, place, sent, dumped))
    normalized: list[tuple[str, Any, Any]] = [
        ("Event.ends", "2026-03-01T09:30:00.5+00:00", "2026-03-01T09:30:00.500000Z"),
        ("Event.price", 5, "5"),
        ("Extras.wait", "PT90M", "PT1H30M"),
        ("Extras.tags", list("lkjihgfedcba"), list("abcdefghijkl")),
    ]
    for place, sent, dumped in normalized:
        yield Case("output", place, "has one spelling", partial(_round_trip, place, sent, dumped))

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
        yield Case("output", place, "a Python value", partial(_mapping, place, value, dumped))
    for place in ("Item.secret", "Order.items.0.secret"):
        yield Case("output", place, "is not declared", partial(_mapping, place, "hush", ABSENT))
    yield Case("output", "Order.userId", "by its Python name", _python_name)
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
        label = label_of(value)
        yield Case("output", place, f"{label} in a mapping", partial(_wrong, place, value, message))
        corrupt = partial(_corrupt, place, value, message)
        yield Case("output", place, f"{label} in a built value", corrupt)
    for place in ("Item.qty", "Order.items", "Order.items.0.note"):
        yield Case("output", place, "absent", partial(_wrong, place, ABSENT, MISSING))
    yield Case(
        "output", "Item", "null", partial(_wrong, "Item", None, "expected an object, got null")
    )


def _expect_dumped(subject: Subject, value: Any, place: str, dumped: Any) -> None:
    for answer in subject.dumps(value):
        answer.expect_issues()
        answer.expect(render(dumped), render(value_at(answer.value, path_of(place))))
        is_valid = subject.output_judge.accepts(answer.value)
        expect("the advertised output schema", answer.value, True, is_valid)


def _round_trip(place: str, sent: Any, dumped: Any, subject: Subject) -> None:
    _expect_dumped(subject, subject.built(sample_with(place, sent)), place, dumped)


def _mapping(place: str, value: Any, dumped: Any, subject: Subject) -> None:
    _expect_dumped(subject, sample_with(place, value), place, value if dumped is None else dumped)


def _python_name(subject: Subject) -> None:
    _expect_dumped(
        subject, {**sample_with("Order.userId", ABSENT), "user_id": 8}, "Order.userId", 8
    )


def _wrong(place: str, value: Any, message: str, subject: Subject) -> None:
    expect_issues(subject.dumps(sample_with(place, value)), *issues_at(place, message))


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
