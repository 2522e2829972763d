import datetime as dt
import json
import re
from collections import OrderedDict
from decimal import Decimal
from typing import Annotated, Literal

import msgspec
import pytest

from standard_tool import SchemaError, as_schema
from standard_tool_bridges.json_schema import JsonSchema


def issues(schema, value):
    return [(issue.path, issue.message) for issue in as_schema(schema).validate(value).issues or ()]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (float("nan"), "expected a finite number that a float can hold"),
        (float("-inf"), "expected a finite number that a float can hold"),
        (10**400, "expected a finite number that a float can hold"),
        ("\ud800", "expected Unicode text, got a lone surrogate"),
        (object(), "expected a JSON value, got object"),
        (dt.date(2026, 1, 1), "expected a JSON value, got date"),
        ((1, 2), "expected a JSON value, got tuple"),
        ({1: 2}, "expected strings as keys, got int"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_not_json_is_an_issue_at_its_path(value, message):
    assert issues({}, {"a": [0, value]}) == [(("a", 1), message)]


def test_subclasses_of_json_types_become_plain():
    class Name(str):
        pass

    value = as_schema({}).validate(OrderedDict(a=Name("x"))).value
    assert (type(value), type(value["a"])) == (dict, str)


@pytest.mark.parametrize(
    "schema",
    [
        int,
        Literal[5, 6],
        int | str,
        {"type": "integer"},
        {"type": ["integer", "null"]},
        {"enum": [5, "five"]},
        {"oneOf": [{"type": "integer"}, {"type": "string"}]},
        {"allOf": [{"minimum": 1}, {"$ref": "#/$defs/n"}], "$defs": {"n": {"type": "integer"}}},
    ],
)
def test_a_whole_float_becomes_an_integer(schema):
    assert repr(as_schema(schema).validate(5.0).value) == "5"


def test_a_whole_float_stays_where_a_float_will_do():
    assert repr(as_schema(int | float).validate(5.0).value) == "5.0"


def test_tightening_under_a_negation_accepts_nothing_more():
    assert issues({"not": {"type": "integer"}}, 5.0) == [
        ((), 'expected a value that does not match {"type": "integer"}')
    ]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (dt.datetime, "2026-03-01t09:30:00z", dt.datetime(2026, 3, 1, 9, 30, tzinfo=dt.UTC)),
        (dt.time, "23:59:59.9999990", dt.time(23, 59, 59, 999999)),
        (dt.timedelta, "P2W", dt.timedelta(days=14)),
        (dt.timedelta, "-PT1.5S", dt.timedelta(seconds=-1.5)),
        (Decimal, 19.99, Decimal("19.99")),
    ],
)
def test_formats(kind, text, value):
    assert as_schema(kind).validate(text).value == value


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (dt.date, "2026-02-30"),
        (dt.date, "20260301"),
        (dt.datetime, "2026-03-01T23:59:60Z"),
        (dt.datetime, "2026-03-01T09:30:00\n"),
        (dt.timedelta, "PT"),
        (dt.timedelta, "P9999999999D"),
        (Decimal, "NaN"),
        (Decimal, "1_0"),
    ],
)
def test_the_check_itself_refuses_a_bad_format(kind, text):
    [(_, message)] = issues(kind, text)
    assert message.startswith("expected a")


def test_bounds_apply_to_numbers_written_as_strings():
    price = {"type": ["number", "string"], "format": "decimal", "maximum": 10, "multipleOf": 0.01}
    assert issues(price, "10.01") == issues(price, 10.01) == [((), "expected at most 10")]
    assert issues(price, "1.005") == [((), "expected a multiple of 0.01")]
    assert issues(price, "9.99") == []
    keys = dict[Annotated[int, msgspec.Meta(le=5)], str]
    assert issues(keys, {"6": ""}) == [(("6",), "invalid key: expected at most 5")]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "pattern",
    [r"^[[a]+\Z", "^[a&&b]$", r"^\<\w\>$", r"(?a)^\w+$", r"(?ai)\bA\b", r"^[^]a]$", r"(?x)^[ a] $"],
)
def test_patterns_mean_what_they_do_in_python(pattern):
    schema = as_schema(Annotated[str, msgspec.Meta(pattern=pattern)])
    texts = ["a", "[a", "&", "<é>", "é", "éa", "]", " ", "b"]
    verdicts = [schema.validate(text).issues is None for text in texts]
    assert verdicts == [bool(re.search(pattern, text)) for text in texts]


@pytest.mark.parametrize(("pattern", "text"), [(r"^[\w-.]+$", "a-.b"), ("^[^]$", "\n")])
def test_patterns_from_ecmascript(pattern, text):
    assert issues({"pattern": pattern}, text) == []
    assert issues({"pattern": pattern}, text + "!")


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (
            {"dependentRequired": {"card": ["cvc"]}},
            {"card": 1},
            [(("cvc",), 'required when "card" is given')],
        ),
        (
            {"if": {"required": ["a"]}, "then": {"properties": {"a": {"maximum": 1}}}},
            {"a": 2},
            [(("a",), "expected at most 1")],
        ),
        (
            {"allOf": [{"properties": {"name": {}}}], "unevaluatedProperties": False},
            {"nam": 1},
            [(("nam",), 'unknown key; did you mean "name"?')],
        ),
        (
            {"patternProperties": {"^x-": {"type": "string"}}, "additionalProperties": False},
            {"x-a": 1, "y": 1},
            [(("x-a",), "expected a string, got an integer"), (("y",), "unknown key")],
        ),
        (
            {"oneOf": [{"minimum": 1}, {"maximum": 9}]},
            5,
            [((), "expected a value that fits exactly one of the alternatives, but several fit")],
        ),
        (
            {"contains": {"const": 1}},
            [2],
            [((), 'expected at least 1 of the items to match {"const": 1}')],
        ),
        (
            {"items": {"$ref": "item"}, "$defs": {"i": {"$id": "item", "type": "string"}}},
            [1],
            [((0,), "expected a string, got an integer")],
        ),
        (
            {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]},
            [1, 2],
            [((0,), "expected a string, got an integer")],
        ),
    ],
)
def test_issues_for_the_rest_of_json_schema(schema, value, expected):
    assert issues(schema, value) == expected


def test_issues_are_capped_and_independent_of_key_order():
    data = {f"k{i:02}": "x" for i in range(30)}
    found = issues(dict[str, int], data)
    assert [path for path, _ in found] == [(f"k{i:02}",) for i in range(20)]
    assert issues(dict[str, int], dict(reversed(data.items()))) == found


def test_a_json_schema_is_advertised_as_written_and_copied():
    written = {"title": "T", "properties": {"a": {"enum": ["z", "a"], "default": "z"}}}
    schema = JsonSchema(written)
    advertised = json.dumps(written)
    written["properties"].clear()
    schema.to_json_schema()["properties"]["a"]["enum"].clear()
    assert json.dumps(schema.to_json_schema(mode="output")) == advertised
    assert schema.validate({"other": 1}).value == {"other": 1}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"properties": {"a": {"type": "text"}}}, "properties.a.type"),
        ({"properties": {"a": {"pattern": "("}}}, "properties.a.pattern"),
        ({"$ref": "#/$defs/gone"}, "gone"),
        ({"default": object()}, "not JSON: default"),
        (5, "expected a model, a type or a JSON Schema"),
    ],
)
def test_a_broken_schema_fails_at_definition(schema, words):
    with pytest.raises(SchemaError, match=words):
        as_schema(schema)


def test_a_reference_to_a_file_is_not_followed(tmp_path):
    target = tmp_path / "other.json"
    target.write_text("{}")
    with pytest.raises(SchemaError, match="never fetched"):
        as_schema({"$ref": target.as_uri()})


def test_unknown_keys_can_be_ignored_or_forbidden():
    class Inner(msgspec.Struct, forbid_unknown_fields=True):
        a: int

    ignoring = as_schema(list[Inner], unknown="ignore")
    assert ignoring.validate([{"a": 1, "b": 2}]).value == [Inner(1)]
    assert ignoring.to_json_schema()["items"]["additionalProperties"] is True
    forbidding = as_schema({"properties": {"a": {}}}, unknown="forbid")
    assert issues(forbidding, {"b": 1}) == [(("b",), 'unknown key; allowed keys: "a"')]


def test_bad_options_name_the_good_ones():
    with pytest.raises(SchemaError, match="draft-07"):
        as_schema(int).to_json_schema(target="draft-04")
    with pytest.raises(SchemaError, match="'ignore', 'forbid'"):
        as_schema(int, unknown="drop")
    with pytest.raises(SchemaError, match="ready schema"):
        as_schema(as_schema(int), unknown="ignore")
