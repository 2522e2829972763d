"""What a person is told about a mistake, and where."""

import pytest
from msgspec import Struct
from starlette.testclient import TestClient

from standard_tool import Limits, Toolset
from standard_tool.integrations.http import app
from tests.http.desk import Desk
from tests.http.pages import INTEGER, STRING, Page, array, post, record, site

NUMBERED = {"type": "object", "additionalProperties": INTEGER, "propertyNames": {"maxLength": 2}}


@pytest.mark.parametrize(
    ("schema", "entry", "message"),
    [
        (STRING, "", "Fill this in."),
        ({"enum": ["a"]}, "", "Choose one."),
        (INTEGER, "1,5", "Enter a whole number."),
        ({"type": ["number", "null"]}, "1e999", "Enter a number."),
        ({**INTEGER, "minimum": 1}, "0", "Enter at least 1."),
        ({**STRING, "maxLength": 1}, "ab", "Enter at most 1 character."),
        ({**STRING, "format": "duration"}, "soon", "Enter a length of time, such as 1h 30m."),
        ({"oneOf": [INTEGER, {"type": "number"}]}, "1", "These entries fit more than one"),
        ({}, "[1,", "This starts like JSON, but cannot be read as JSON. EOF while parsing"),
        (
            {**STRING, "pattern": "^((a+)b)+$", "examples": ["aab"]},
            "c",
            "This is not in the right form, such as aab.",
        ),
    ],
)
def test_wording(schema, entry, message):
    page = Page(site(record("x", x=schema))).send({"x": entry})
    assert page.status == 422
    assert page.issues["x"].startswith(message)
    assert page.find(name="x")["aria-invalid"] == "true"


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("^[0-9]{3,5}$", "3 to 5 digits"),
        (r"^[A-Z]{2}-\d{4}$", "2 capital letters, then “-”, then 4 digits"),
        (r"^(?:\w+)$", "1 or more letters, digits or underscores"),
        (r"^https?://", "text that starts with “http”, then perhaps “s”, then “://”"),
        (r"\.csv$", "text that ends with “.csv”"),
        ("^(red|dark blue)$", "“red” or “dark blue”"),
        ("^#[0-9a-f]{6}$", "“#”, then 6 digits or characters from a to f"),
        ("^a|b$", None),
        (r"^(a\|b)$", "“a|b”"),
        (r"^(?P<year>\d{4})x+?$", "4 digits, then 1 or more of (“x”)"),
        (r"^\d{5}(-\d{4})?$", "5 digits, then perhaps “-” and 4 digits"),
        (r"^(?:a(\d,){2})$", "“a”, then 2 of (1 digit and “,”)"),
        ("^[^0-9]$", "1 character other than digits"),
        (r"^\S{4,}$", "4 or more characters other than spaces"),
        (r"^(?=.*\d).{8,}$", None),
        (r"^\p{L}$", None),
    ],
)
def test_a_pattern_is_put_in_words(pattern, words):
    page = Page(site(record(x={**STRING, "pattern": pattern}))).send({"x": "!!!"})
    assert page.issues == {"x": f"Enter {words}." if words else "This is not in the right form."}
    assert (pattern in page.text()) == (words is None)


def test_each_issue_is_beside_its_own_control_whatever_rows_are_blank():
    desk = Desk()
    page = Page(TestClient(app(desk.tools)), "order")
    page = page.send({"..add": "lines"}).send({"..add": "lines"})
    changes = {"lines.1.sku": "TEA-01", "lines.2.sku": "tea", "lines.2.qty": "0"}
    page = page.send({**changes, "payment..kind": "0", "extras..tick": ["receipt"]})
    assert page.issues == {
        "lines.2.sku": "Enter 3 capital letters, then “-”, then 2 digits.",
        "lines.2.qty": "Enter at least 1.",
        "payment..0.number": "Fill this in.",
    }
    assert "Lines \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} Row 3" in page.text(role="alert")
    assert {name: page.entries[name] for name in changes} == {k: [v] for k, v in changes.items()}
    assert (page.entries["extras..tick"], page.entries["payment..kind"]) == (["receipt"], ["0"])
    assert desk.calls == []


def test_an_unreadable_entry_hides_no_other_mistake():
    got = []
    schema = record("c", a=array({}), b=INTEGER, c=STRING)
    page = Page(site(schema, got.append)).send({"..add": "a"}).send({"a.0": "{", "b": "x"})
    assert (list(page.issues), got) == (["a.0", "b", "c"], [])


def test_a_long_number_is_no_integer_and_hides_no_other_mistake():
    page = Page(site(record("b", a=INTEGER, b=STRING, c={"type": "number"})))
    assert list(page.send({"a": "4503599627370497.5", "b": "x"}).issues) == ["a"]
    assert list(page.send({"c": "12345678901234567.89"}).issues) == ["b"]


def test_every_blank_is_told_however_many():
    keys = [f"k{i}" for i in range(30)]
    assert list(Page(site(record(*keys, **dict.fromkeys(keys, STRING)))).send().issues) == keys


def test_the_rows_of_a_map():
    page = Page(site(record("x", x=NUMBERED)))
    for _ in range(4):
        page = page.send({"..add": "x"})
    rows = [("a", "x"), ("a", "1"), ("long", "1"), ("", "1"), ("b", "")]
    changes = {
        f"x.{i}.{part}": text
        for i, row in enumerate(rows)
        for part, text in zip(("key", "value"), row, strict=True)
    }
    assert page.send(changes).issues == {
        "x.0.value": "Enter a whole number.",
        "x.1.key": "This key is already used.",
        "x.2.key": "Enter at most 2 characters.",
        "x.3.key": "Fill this in.",
        "x.4.value": "Fill this in.",
    }


def test_the_rules_of_a_list():
    schema = record("a", "b", a=array(STRING, minItems=2), b=array({"enum": ["x"]}, minItems=1))
    page = Page(site(schema)).send({"a.0": "one"})
    assert page.issues == {"a": "Enter at least 2 rows.", "b": "Tick at least 1."}


def test_a_blank_in_a_tuple_is_told_once():
    pair = {"type": "array", "prefixItems": [STRING, STRING], "minItems": 2}
    assert Page(site(record(x=pair))).send({"x.0": "a"}).issues == {"x.1": "Fill this in."}


def test_the_chosen_kind_is_not_taken_for_another():
    got = []
    schema = record("x", x={"anyOf": [record(a=STRING), record("iban", iban=STRING)]})
    page = Page(site(schema, got.append)).send({"x..kind": "1"})
    assert (page.issues, got) == ({"x..1.iban": "Fill this in."}, [])


def test_a_validator_of_the_author_keeps_its_words():
    class Span(Struct):
        start: int
        end: int

        def __post_init__(self):
            raise ValueError("end must follow start")

    page = Page(site(Span)).send({"start": "2", "end": "1"})
    assert page.status == 422
    assert "end must follow start" in page.text(role="alert")


def test_an_unknown_entry_runs_nothing():
    got = []
    client = site(record(x={}), got.append)
    response = post(client, Page(client).entries | {"y": "1"})
    assert (response.status_code, got) == (422, [])
    assert "has no field y" in response.text


@pytest.mark.parametrize(
    ("schema", "name"),
    [
        (record(a={**STRING, "format": "password"}), "a"),
        (record(db_password=STRING), "db_password"),
        (record(api_key={}), "api_key"),
        (record("a", a=array(STRING, writeOnly=True)), "a.0"),
        (record("a", a=record(b={"anyOf": [{**STRING, "writeOnly": True}, INTEGER]})), "a.b"),
    ],
)
def test_a_password_is_never_written_back(schema, name):
    got = []
    page = Page(site({**schema, "properties": {**schema["properties"], "n": INTEGER}}, got.append))
    for changes in ({"n": "x"}, {"n": "1"}):
        page = page.send({name: "hunter2", **changes})
        assert "hunter2" not in page.html
        assert "Enter this again" in page.text()
    assert "hunter2" in str(got)


@pytest.mark.parametrize("size", [2_000, 100_000, 1_000_000])
def test_a_post_over_the_limit_keeps_what_it_can(size):
    desk = Desk()
    client = TestClient(app(Toolset(desk.tools, limits=Limits(max_bytes=1000))))
    page = Page(client, "order").send(
        {"lines.0.sku": "é" * size, "payment..kind": "1", "deliver_on": "2030-01-31"}
    )
    assert (page.status, desk.calls) == (413, [])
    assert "up to 1.0 kB" in page.text(role="alert")
    assert (page.entries["deliver_on"], page.entries["payment..kind"]) == (["2030-01-31"], ["1"])
    assert page.entries["lines.0.sku"] == ["é" * size if size == 2_000 else ""]
    assert list(page.issues) == ["lines.0.sku"]


def test_the_limit_is_that_of_the_arguments_and_not_of_their_encoding():
    desk = Desk()
    client = TestClient(app(Toolset(desk.tools, limits=Limits(max_bytes=100))))
    assert Page(client, "note").send({"text": "語" * 25}).status == 200
