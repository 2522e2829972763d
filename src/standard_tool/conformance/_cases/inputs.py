"""Input: what is accepted, the issues for what is not, and the values that result."""

import json
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Any
from uuid import UUID

from standard_tool.conformance._cases.case import MISSING, Case, accepts, issues_at, refuses
from standard_tool.conformance._findings import expect
from standard_tool.conformance._models import ABSENT, SAMPLES, sample_with, value_at
from standard_tool.conformance._subject import Answer, Subject, expect_issues, expect_value

_ITEM, _EVENT = SAMPLES["Item"], SAMPLES["Event"]
_Size = Enum("_Size", {"LARGE": "large"})


def cases() -> Iterator[Case]:
    for group in (_exact, _digits, _not_json, _unknown_keys, _issues, _unions, _formats, _values):
        yield from group()


def _exact() -> Iterator[Case]:
    good, bad = partial(accepts, "exact"), partial(refuses, "exact")
    as_they_are: dict[str, list[Any]] = {
        "Item.qty": [1, 100],
        "Item.limit": [-1, 2**70],
        "Item.weight": [0.001, 999.5],
        "Item.title": ["ab", "abcdefghij", " a ", "\N{SNOWMAN}\N{PILE OF POO}" * 5],
        "Item.note": [None, "", "5"],
        "Item.gift": [True],
        "Order.unit": ["Mb"],
        "Order.stock": [{}, {"title": 1, "type": 2}],
        "Order.event": [None],
        "Tree.children.0.name": ["twig"],
        "Extras.ref": [5, "5"],
    }
    yield from (good(place, sent, sent) for place, values in as_they_are.items() for sent in values)
    for place in (
        "Item.qty",
        "Order.items.1.qty",
        "Order.spot.1",
        "Order.stock.north",
        "Extras.ref",
    ):
        yield good(place, 5.0, 5)
    yield good("Item.limit", 1e20, 10**20)
    yield good("Item.weight", 2)
    yield good("Item.gift", ABSENT)

    wrong_types: dict[tuple[str, str], list[tuple[Any, str]]] = {
        ("Item.qty", "an integer"): [
            ("5", "a string"), (True, "a boolean"), (5.5, "a number"), (None, "null"),
            ([5], "an array"),
        ],
        ("Item.limit", "an integer"): [(None, "null")],
        ("Item.weight", "a number"): [("1.5", "a string"), (True, "a boolean")],
        ("Item.title", "a string"): [(55, "an integer"), (None, "null"), ({}, "an object")],
        ("Item.gift", "a boolean"): [("false", "a string"), (1, "an integer"), (None, "null")],
        ("Item.note", "a string or null"): [(5, "an integer")],
        ("Item", "an object"): [([], "an array"), (5, "an integer")],
        ("Order.items", "an array"): [("abc", "a string"), ({}, "an object")],
        ("Order.items.0", "an object"): [(None, "null")],
        ("Order.stock", "an object"): [([["north", 3]], "an array")],
        ("Order.spot.1", "an integer"): [("2", "a string")],
        ("Order.event", "an object or null"): [(False, "a boolean")],
        ("Extras.tags", "an array"): [("abc", "a string")],
        ("Extras.ref", "a string or an integer"): [(True, "a boolean"), (5.5, "a number")],
    }  # fmt: skip
    for (place, wanted), rows in wrong_types.items():
        yield from (bad(place, sent, f"expected {wanted}, got {kind}") for sent, kind in rows)


def _digits() -> Iterator[Case]:
    """Numbers that only JSON text can hold."""

    def calls(subject: Subject, place: str, number: str) -> Iterator[Answer]:
        text = json.dumps(sample_with(place, "NUMBER")).replace('"NUMBER"', number)
        return (subject.call(text, repair=repair) for repair in (False, True))

    def decimal(number: str, subject: Subject) -> None:
        expect_value(calls(subject, "Event.price", number), Decimal(number), ("price",))

    def integer(number: str, subject: Subject) -> None:
        issues = issues_at("Item.limit", "expected an integer, got a number")
        expect_issues(calls(subject, "Item.limit", number), *issues)

    for number in ("19.99", "12345678901234567.89", "0.10000000000000001"):
        yield Case("values", "Event.price", f"every digit of {number}", partial(decimal, number))
    for number in ("4503599627370497.5", "5.0000000000000000001", "1e-400"):
        yield Case("exact", "Item.limit", number, partial(integer, number))


def _not_json() -> Iterator[Case]:
    bad = partial(refuses, "exact", is_json=False)
    infinite = "expected a finite number that a float can hold"
    for number in ("nan", "inf", "-inf"):
        yield bad("Order.spot.0", float(number), infinite)
    yield bad("Item.limit", 10**400, infinite, label="401 digits")
    yield bad("Order.items.0.note", "\ud800", "expected Unicode text, got a lone surrogate")
    yield bad("Item.note", b"ab", "expected a JSON value, got bytes", label="bytes")

    def overflow(subject: Subject) -> None:
        text = '{"sku": "ABC-1", "title": "ab", "qty": 1, "weight": 1e999, "note": null}'
        subject.call(text, repair=True).expect_issues(*issues_at("Item.weight", infinite))

    def python_values(subject: Subject) -> None:
        data = {**_EVENT, "day": date(2026, 3, 1)}
        issues = issues_at("Event.day", "expected a JSON value, got date")
        subject.validate(data).expect_issues(*issues)
        answer = subject.execute({**data, "id": UUID(_EVENT["id"]), "price": Decimal("19.90")})
        answer.expect_value(subject.built(_EVENT))

    def instance(subject: Subject) -> None:
        built = subject.built(_ITEM)
        subject.execute(built).expect_value(built)

    yield Case("exact", "Item.weight", "1e999", overflow)
    yield Case("exact", "Event", "only execute takes a date for its text", python_values)
    yield Case("exact", "Item", "execute takes a built value", instance)


def _unknown_keys() -> Iterator[Case]:
    good, bad = partial(accepts, "unknown-keys"), partial(refuses, "unknown-keys")
    yield bad("Item.limt", 5, 'unknown key; did you mean "limit"?')
    yield bad("Order.items.1.Gift", True, 'unknown key; did you mean "gift"?')
    yield bad("Tree.children.0.zzz", 1, 'unknown key; allowed keys: "children", "name"')
    allowed = '"day", "ends", "id", "opens", "price", "starts"'
    yield bad("Order.event.zzz", None, f"unknown key; allowed keys: {allowed}")
    by_attribute = {**sample_with("Order.userId", ABSENT), "user_id": 7}
    issues = {("userId",): MISSING, ("user_id",): 'unknown key; did you mean "userId"?'}
    yield bad("Order", by_attribute, issues, label="a Python name is not a wire name")
    for place in ("Item.zzz", "Order.items.0.zzz", "Order.event.zzz", "Tree.children.0.zzz"):
        yield good(place, 1, ABSENT, unknown="ignore")
    yield bad("Item.qty", "2", "expected an integer, got a string", unknown="ignore")
    yield good("Loose.zzz", 1)
    yield bad("Loose.zzz", 1, 'unknown key; allowed keys: "name"', unknown="forbid")


def _issues() -> Iterator[Case]:
    bad = partial(refuses, "issues")
    for place in ("Item.qty", "Item.note", "Order.userId", "Order.items.1.sku", "Order.event.day"):
        yield bad(place, ABSENT, MISSING)
    yield bad("Item.qty", 0, "expected at least 1")
    yield bad("Item.qty", 101, "expected at most 100")
    yield bad("Item.weight", 0, "expected more than 0")
    yield bad("Item.weight", 1000, "expected less than 1000")
    yield bad("Item.title", "a", "expected at least 2 characters")
    yield bad("Item.title", "abcdefghijk", "expected at most 10 characters")
    yield bad("Order.userId", "7", "expected an integer, got a string")
    yield bad("Order.items", [], "expected at least 1 item")
    yield bad("Order.items", [_ITEM] * 31, "expected at most 30 items", label="31 items")
    yield bad("Order.size", "LARGE", 'expected one of "large", "small"')
    yield bad("Order.size", 1, 'expected one of "large", "small"')
    yield bad("Order.unit", "TB", 'expected one of "GB", "MB", "Mb"')
    yield bad("Order.spot", [1.5], "expected exactly 2 items")
    yield bad("Order.spot", [1.5, 2, 3], "expected exactly 2 items")
    yield bad("Order.stock", {"a.b": "x"}, {("a.b",): "expected an integer, got a string"})
    yield bad("Order.names", {"2": 2}, {("2",): "expected a string, got an integer"})
    for key in ("two", "01", "1.0"):
        yield bad("Order.names", {key: "a"}, {(key,): "invalid key: expected an integer"})
    yield bad("Extras.tags", ["a", "a"], "expected unique items")
    yield bad("Extras.tags", ["a", 1], {(1,): "expected a string, got an integer"})
    twig = [{"name": "twig", "children": [{"name": 1}]}]
    deep = {(0, "children", 0, "name"): "expected a string, got an integer"}
    yield bad("Tree.children.0.children", twig, deep)

    faulty = {"weight": 0, "title": 5, "qtty": 1, "sku": "ABC-1", "note": None}
    every = {
        ("qtty",): 'unknown key; did you mean "qty"?',
        ("qty",): MISSING,
        ("title",): "expected a string, got an integer",
        ("weight",): "expected more than 0",
    }
    yield bad("Item", faulty, every, label="four faults at once")
    yield bad("Item", dict(reversed(faulty.items())), every, label="one order whatever was sent")
    first = {(i, "qty"): "expected at least 1" for i in range(20)}
    yield bad("Order.items", [{**_ITEM, "qty": 0}] * 25, first, label="the first 20 of 25")


def _unions() -> Iterator[Case]:
    bad = partial(refuses, "issues", "Extras.method")
    tags = 'expected one of "card", "cash"'
    yield bad({"type": "cash", "amount": "5"}, {("amount",): "expected an integer, got a string"})
    yield bad({"type": "card"}, {("number",): MISSING})
    yield bad({"type": "cheque", "amount": 5}, {("type",): tags})
    yield bad({"amount": 5}, {("type",): f"{MISSING}; {tags}"})
    yield bad("cash", "expected an object or null, got a string")
    unknown = {("zzz",): 'unknown key; allowed keys: "amount", "type"'}
    yield refuses("unknown-keys", "Extras.method", {"type": "cash", "amount": 5, "zzz": 1}, unknown)

    def branches(subject: Subject) -> None:
        for tag, key, sent, value in [("cash", "amount", 5.0, 5), ("card", "number", "4", "4")]:
            answers = subject.answers({"method": {"type": tag, key: sent}})
            expect_value(answers, value, ("method", key))

    yield Case("exact", "Extras.method", "each tag builds its branch", branches)


def _formats() -> Iterator[Case]:
    india = timezone(timedelta(hours=5, minutes=30))
    parsed: dict[str, list[tuple[Any, Any]]] = {
        "Event.id": [(text, UUID(text)) for text in (_EVENT["id"], _EVENT["id"].upper())],
        "Event.day": [("2024-02-29", date(2024, 2, 29))],
        "Event.opens": [
            ("09:30:00", time(9, 30)),
            ("09:30:00.25Z", time(9, 30, 0, 250_000, UTC)),
            ("09:30:00+05:30", time(9, 30, tzinfo=india)),
        ],
        "Event.starts": [
            ("2026-03-01T09:30:00", datetime(2026, 3, 1, 9, 30)),
            ("2026-03-01t09:30:00z", datetime(2026, 3, 1, 9, 30, tzinfo=UTC)),
            ("2026-03-01T09:30:00.1234560", datetime(2026, 3, 1, 9, 30, 0, 123_456)),
        ],
        "Event.ends": [("2026-03-01T09:30:00+05:30", datetime(2026, 3, 1, 9, 30, tzinfo=india))],
        "Event.price": [(sent, Decimal(str(sent))) for sent in ("1.10", "-1e3", 0.1, 5)],
        "Extras.wait": [
            ("P1DT2H30M", timedelta(days=1, hours=2.5)),
            ("-PT1.5S", timedelta(seconds=-1.5)),
            ("P2W", timedelta(days=14)),
        ],
    }
    for place, rows in parsed.items():
        for sent, value in rows:
            yield accepts("formats", place, sent)
            yield accepts("values", place, sent, value)

    date_time = "a date-time (YYYY-MM-DDTHH:MM:SS)"
    malformed = {
        ("Event.id", "a UUID"): ["123", _EVENT["id"].replace("-", "")],
        ("Event.day", "a date (YYYY-MM-DD)"): ["2026-02-30", "20260301", "2026-03-01T00:00:00"],
        ("Event.opens", "a time (HH:MM:SS)"): ["09:30", "24:00:00", "23:59:60Z"],
        ("Event.starts", date_time): ["2026-03-01", "2026-03-01 09:30:00", "1772357400"],
        ("Event.ends", "a UTC offset (Z or +HH:MM)"): ["2026-03-01T09:30:00"],
        ("Event.price", "a decimal number"): ["NaN", "1,5", "1_0", " 1"],
        ("Extras.wait", "an ISO 8601 duration (such as P1DT2H30M)"): ["P", "01:30:00"],
        ("Item.sku", "a string matching the pattern ^[A-Z]{3}-[0-9]+$"): [
            "abc-1", "xABC-1", "ABC-1x",
        ],
    }  # fmt: skip
    for (place, wanted), texts in malformed.items():
        yield from (refuses("formats", place, text, f"expected {wanted}") for text in texts)
    too_fine = "expected at most 6 digits in the fraction of a second"
    for place, text in [("Event.opens", "09:30:00.1234569"), ("Extras.wait", "PT0.0000001S")]:
        yield refuses("values", place, text, too_fine, is_json=False)
    yield refuses("formats", "Event.starts", 1772357400, f"expected {date_time}, got an integer")
    yield refuses("formats", "Event.price", True, "expected a decimal number, got a boolean")


def _values() -> Iterator[Case]:
    built: list[tuple[str, Any, Any]] = [
        ("Item.weight", 2, 2.0),
        ("Item.gift", ABSENT, False),
        ("Item.coupon", ABSENT, None),
        ("Order.items.1.limit", ABSENT, 10),
        ("Order.size", "large", _Size.LARGE),
        ("Order.spot", [1, 2], (1.0, 2)),
        ("Order.names", {"-2": "a", "10": "b"}, {-2: "a", 10: "b"}),
        ("Order.event.day", "2026-03-01", date(2026, 3, 1)),
        ("Tree.children", ABSENT, []),
        ("Extras.tags", ["b", "a"], {"a", "b"}),
    ]
    yield from (accepts("values", *row) for row in built)

    def alias(subject: Subject) -> None:
        expect_value(subject.answers(SAMPLES["Order"]), 7, ("user_id",))

    def unshared(subject: Subject) -> None:
        value_at(subject.built({"name": "a"}), ("children",)).append("stale")
        again = value_at(subject.built({"name": "b"}), ("children",))
        expect("validate, a second time", {"name": "b"}, [], again)

    def absent_or_null(subject: Subject) -> None:
        for sent, bio in [({}, "unchanged"), ({"bio": None}, None), ({"bio": ""}, "")]:
            expect_value(subject.answers(sent, repair=True), bio, ("bio",))

    yield Case("values", "Patch.bio", "absent is not null", absent_or_null)
    yield Case("values", "Order.userId", "has its Python name", alias)
    yield Case("values", "Tree.children", "the default is not shared", unshared)
