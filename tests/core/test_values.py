"""Nothing is rounded, merged or dropped in silence, and patterns keep their meaning."""

import datetime as dt
import itertools
import json
import random
import re
import uuid
from decimal import Decimal
from typing import Annotated

import msgspec
import pytest

from standard_tool import Toolset, as_schema, standard_tool
from standard_tool._jsonschema import formats

ID = "6fa459ea-ee8a-3ca4-894e-db77e160355e"


def call(schema, arguments):
    made = standard_tool(name="t", description="", input_schema=schema, execute=repr)
    return Toolset([made]).call("t", arguments)


def accepts(schema, data):
    return schema.validate(data).issues is None


@pytest.mark.parametrize("schema", [list[int], {"items": {"type": "integer"}}])
def test_a_large_integer_is_exact_or_refused(schema):
    for digits in "9007199254740993", "10000000000000001", "-100000000000000000000":
        for text in f"[{digits}.0]", f'["{digits}.0"]', f"\ufeff[{digits}e0]":
            assert call(schema, text).text == f"[{digits}]"
    for sent in "[1, -1e23]", "[1, 1.2345678901234567e30]", [1, 9007199254740993.0]:
        (issue,) = call(schema, sent).issues
        assert (issue.path, "digits alone" in issue.message) == ((1,), True)
    assert "finite" in call(schema, "[1234567890123456, 1e999]").text


@pytest.mark.parametrize("text", ["5.0000000000000000001", "-0.99999999999999999999"])
def test_a_tiny_fraction_does_not_pass_for_an_integer(text):
    assert "expected an integer" in call(int, text).text
    assert "expected an integer" in call(list[int], [text]).text
    assert float(call(float, text).text) == pytest.approx(float(text), rel=1e-15)
    assert call(int, "5.0000000000000000000").text == "5"


def test_other_large_numbers_are_exact():
    assert (
        call(list[int], "[9007199254740993, 1e15]").text == "[9007199254740993, 1000000000000000]"
    )
    assert call(list[int | float], "[1e23]").text == "[1e+23]"
    assert call({"const": 2**53}, "9007199254740992.0").text == "9007199254740992"


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        (uuid.UUID, ID, ID.upper()),
        (dt.datetime, "2026-01-01T10:00:00Z", "2026-01-01T11:00:00+01:00"),
        (dt.datetime, "2026-01-01T10:00:00.123456", "2026-01-01T10:00:00.1234560"),
        (dt.time, "10:00:00", "10:00:00.000"),
        (dt.timedelta, "PT60S", "PT1M"),
        (Decimal, "1.0", "1.00"),
        (float, "1", "1.0"),
    ],
)
def test_two_spellings_of_one_value_are_not_merged(kind, first, second):
    assert not call(dict[kind, int], {second: 2}).is_error
    for sent in {first: 1, second: 2}, json.dumps({first: 1, second: 2}):
        assert [issue.path for issue in call(dict[kind, int], sent).issues] == [(second,)]
    if kind is not float:
        assert "unique items" in call(set[kind], [first, second]).text


def test_a_time_is_not_cut_as_a_key_either():
    key = "2026-12-31T23:59:59.9999999Z"
    [issue] = as_schema(dict[dt.datetime, int]).validate({key: 1}).issues
    assert issue.path == (key,)


def test_a_refused_result_shows_no_key_of_a_map():
    class Report(msgspec.Struct):
        uses: dict[str, list[int]]

    made = standard_tool(
        name="t", description="", output_schema=Report, execute=lambda: Report({"sk-1": ["x"]})
    )
    result = Toolset([made]).call("t", {})
    assert "uses.*.0: expected an integer" in result.text
    assert "sk-1" not in result.text


def test_a_long_array_is_unique_by_json_equality():
    schema, filler = as_schema({"uniqueItems": True}), list(range(2, 50))
    assert accepts(schema, [1, True, "1", [1], {"a": 1}, 2**64, 2**64 + 1, *filler])
    for twins in [1, 1.0], [{"a": 1, "b": [0]}, {"b": [0.0], "a": 1}], [2**64, 2**64]:
        assert not accepts(schema, twins + filler)


@pytest.mark.parametrize(
    ("pattern", "fits", "does_not"),
    [
        (r"^\d+$", "3", "\u0663"),
        (r"^[\w-]{1,255}$", "a-b", "é"),
        (r"^[^\d]$", "\u0663", "3"),
        (r"^\s$", "\ufeff", "\x85"),
        (r"^.$", "é", "\r"),
        (r"\bcaf\b", "café", "cafe"),
        (r"^(?=.)caf\b", "café", "cafe"),
        (r"^\ud83d\ude00$", "\U0001f600", "a"),
        (r"^\p{Letter}{2,900}$", "éa", "é1"),
        (r"a|[]", "a", "b"),
        (r"^[^[][][]$", "a]", "[]"),
        (r"^[^][a-z]$", "\na", "a1"),
        (r"(?s)^.\Z", "\n", "ab"),
    ],
)
def test_a_raw_pattern_means_what_ecmascript_says(pattern, fits, does_not):
    by_key = {"patternProperties": {pattern: {"type": "integer"}}, "additionalProperties": False}
    assert accepts(as_schema({"pattern": pattern}), fits)
    assert not accepts(as_schema({"pattern": pattern}), does_not)
    assert call(by_key, {fits: "1"}).text == repr({fits: 1})
    assert "unknown key" in call(by_key, {does_not: 1}).text
    assert as_schema(by_key).to_json_schema() == by_key


def test_two_patterns_for_the_same_keys_both_apply():
    schema = {"patternProperties": {r"\d": {"type": "integer"}, "[0-9]": {"minimum": 3}}}
    assert not call(schema, {"1": 3}).is_error
    assert "1: expected an integer" in call(schema, {"1": "x"}).text
    assert "1: expected at least 3" in call(schema, {"1": 2}).text


def test_a_reference_may_lead_through_a_pattern():
    by_key = {"patternProperties": {r"\d": {"type": "integer"}}}
    schema = by_key | {"properties": {"a": {"$ref": "#/patternProperties/%5Cd"}}}
    assert not call(schema, {"a": 1}).is_error
    assert "a: expected an integer" in call(schema, {"a": "x"}).text


def test_a_librarys_pattern_means_what_python_says_on_every_engine():
    rng = random.Random(0)
    atoms = [r"\w", r"\d", r"[\w-]", r"[^\W\d]", r"\S", ".", "a", "(?:a|é1)", r"(\w\s?)"]
    counts = ["", "", "+", "*?", "{2}", "{1,300}", "{0,70}", "{2,}"]
    marks = ["", "", "", r"\b", r"(?=.*\d)", "(?!a)", "(?<!-)"]
    texts = ["".join(rng.choices("aA1é\u0663- ", k=rng.randint(1, 5))) for _ in range(40)]
    for _ in range(150):
        body = "".join(rng.choice(each) for each in (marks, atoms, counts, atoms, counts))
        pattern = rng.choice(["{}", "^{}$", "(?i)^{}", "(?a){}$"]).format(body)
        schema = as_schema(Annotated[str, msgspec.Meta(pattern=pattern)])
        check = schema._port.input_check
        for text in texts:
            assert check.accepts(text) == bool(re.search(pattern, text)), (pattern, text)


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(?=.*\d)(?=.*[A-Z]).{8,}$",
        r"(?=.*\d)(?=.*[A-Z])",
        r"^(?:(?!foo).)*$",
        r"\bA1\b",
        r"\w{2,99}$",
    ],
)
def test_a_long_valid_string_still_matches(pattern):
    assert accepts(as_schema({"pattern": pattern}), "a " * 25_000 + "A1")


DROP = {"pattern": r"(?<!\w)DROP\s+\w+"}


@pytest.mark.parametrize(
    "schema", [{"not": DROP}, {"if": DROP, "then": False}, {"oneOf": [DROP, {}]}]
)
def test_a_pattern_that_runs_out_of_steps_lets_nothing_through(schema):
    schema = {"properties": {"query": schema}}
    for query in "DROP it", "word " * 3000 + "DROP it":
        (issue,) = call(schema, {"query": query}).issues
        assert issue.path == ("query",)
        assert "x-" not in issue.message
    assert not call(schema, {"query": "keep it"}).is_error


def test_a_key_on_which_a_pattern_runs_out_is_refused():
    schema = as_schema({"patternProperties": {r"^(a+)+\1b|!$": False}})
    assert not accepts(schema, {"a" * 40 + "!": 1})
    assert accepts(schema, {"aaa": 1})


@pytest.mark.parametrize("others", [True, False])
@pytest.mark.parametrize(
    ("pattern", "key"), [(r"^(a+)+\1b|!$", "a" * 40 + "!"), (r"(?=.*!)", "a" * 2000 + "!")]
)
def test_an_undecided_key_does_not_pass_a_negation(pattern, key, others):
    keys = {"patternProperties": {pattern: True}, "additionalProperties": others, "type": "object"}
    for negation in {"not": keys}, {"if": keys, "then": False}, {"oneOf": [keys, {}]}:
        schema = {"properties": {"rows": {"items": negation}}}
        assert call(schema, {"rows": [{key: 1}]}).issues
        assert call(schema, {"rows": [{"a!": 1}]}).issues
        assert not call(schema, {"rows": [1]}).is_error


def test_the_patterns_for_normalized_times_agree_with_the_normalizers():
    years = ["0000", "0001", "0400", "1900", "2000", "2024", "2026"]
    days = [
        f"{y}-{m:02}-{d:02}" for y in years for m in range(14) for d in (0, 1, 28, 29, 30, 31, 32)
    ]
    clocks = ["00:00:00", "23:59:59", "24:00:00", "10:00:60"]
    fractions = ["", ".5", ".000000", ".000001", ".120000", ".1234567"]
    offsets = ["", "Z", "z", "+00:00", "-00:00", "+00:01", "-23:59", "+24:00"]
    times = list(map("".join, itertools.product(clocks, fractions, offsets)))
    parts = ["P", "-P"], ["", "0D", "400D"], ["", "T"], ["", "1H", "24H"], ["", "59M", "60M"]
    durations = map("".join, itertools.product(*parts, ["", "0S", "0.5S", "0.50S", "60S"]))
    samples = {
        "date": days,
        "time": times,
        "date-time": [f"2024-02-29{t}{time}" for t in "Tt" for time in times],
        "duration": durations,
    }
    for name, texts in samples.items():
        for text in texts:
            is_normal = (
                formats.CHECKS[name](text) and formats.NORMALIZERS.get(name, str)(text) == text
            )
            assert bool(re.search(formats.NORMALIZED[name], text)) == is_normal, text


def test_a_parent_that_lists_its_children_loads():
    children = {
        f"c{i}": {"allOf": [{"$ref": "#/$defs/pet"}], "required": [f"k{i}"]} for i in range(300)
    }
    pet = {"type": "object", "anyOf": [{"$ref": f"#/$defs/{name}"} for name in children]}
    uses = {f"p{i}": {"$ref": "#/$defs/pet"} for i in range(300)}
    schema = as_schema({"properties": uses, "$defs": {"pet": pet, **children}})
    assert accepts(schema, {"p1": {"k7": 1}})
    assert not accepts(schema, {"p1": 1})
