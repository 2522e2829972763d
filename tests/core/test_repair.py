import copy
import datetime as dt
import json
import random
from typing import Literal

import msgspec
import pytest

from standard_tool import Limits, Toolset, as_schema, standard_tool
from standard_tool._tools import CallOptions, Request


class Line(msgspec.Struct):
    qty: int
    note: str = "none"


class Search(msgspec.Struct):
    ids: list[int] = []
    lines: list[Line] = []
    limit: int = 10
    ratio: float = 0.0
    force: bool = False
    unit: Literal["celsius", "fahrenheit", "K", "k"] = "celsius"
    at: dt.datetime | None = None
    opens: dt.time | None = None
    day: dt.date | None = None
    labels: dict[str, int] = {}
    either: int | str = 0
    name: str = "x"


def echo(schema, **options):
    made = standard_tool(name="echo", description="", input_schema=schema, execute=lambda v: v)
    return Toolset([made], **options)


TOOLS = echo(Search)
DEFAULTS = TOOLS.call("echo", {}).data


@pytest.mark.parametrize(
    ("key", "sent", "becomes"),
    [
        ("ids", "[1,2]", [1, 2]),
        ("lines", '[{"qty": "2", "note": null}]', [{"qty": 2, "note": "none"}]),
        ("limit", "5", 5),
        ("limit", "5.0", 5),
        ("limit", None, 10),
        ("limit", "", 10),
        ("ratio", "-1.5e2", -150),
        ("force", "false", False),
        ("force", "True", True),
        ("unit", " Fahrenheit", "fahrenheit"),
        ("at", "2026-03-01 09:30", "2026-03-01T09:30:00"),
        ("at", "2026-03-01T09:30+02:00", "2026-03-01T09:30:00+02:00"),
        ("opens", "09:30", "09:30:00"),
        ("labels", [{"key": "a", "value": "1"}], {"a": 1}),
        ("labels", [], {}),
        ("at", "null", None),
        ("ids", "[1, 2,]", [1, 2]),
        ("labels", "{'a': 1}", {"a": 1}),
    ],
)
def test_repairs(key, sent, becomes):
    result = TOOLS.call("echo", {key: sent})
    assert result.data == {**DEFAULTS, key: becomes}
    assert result.repairs[0].path == (key,)
    assert echo(Search, repair=False).call("echo", {key: sent}).is_error


@pytest.mark.parametrize("sent", [None, "", " ", "null", '""', json.dumps("{}")])
def test_the_root_object(sent):
    result = TOOLS.call("echo", sent)
    assert (result.data, [repair.path for repair in result.repairs]) == (DEFAULTS, [()])


@pytest.mark.parametrize(
    ("key", "sent"),
    [
        *(
            ("limit", text)
            for text in (5.5, "5.5", "1,5", "+5", "05", " 5", "0x5", "1_0", "\u0665")
        ),
        *(("ratio", text) for text in (".5", "5.", "NaN", "Infinity", "1e999")),
        ("force", "yes"),
        ("force", 1),
        ("day", "03/04/2026"),
        ("at", "2026-03-01"),
        ("name", 5),
        ("ids", 1),
        ("ids", "1"),
        ("ids", "[1,"),
        ("unit", " k"),
        ("limt", 5),
        ("limt", None),
    ],
)
def test_never_a_guess(key, sent):
    result = TOOLS.call("echo", {key: sent})
    assert ([issue.path for issue in result.issues], result.repairs) == ([(key,)], ())


MEANT = {"name": "it's, ]", "ids": [1, 2], "force": True, "at": None}
TEXT = json.dumps(MEANT)


@pytest.mark.parametrize(
    ("sent", "slips"),
    [
        (f"```json\n{TEXT}\n```", ["fence"]),
        (f"Here it is:\r\n```\r\n{TEXT}\r\n```\r\n".encode("utf-8-sig"), ["fence"]),
        (f"`{TEXT}`", ["fence"]),
        (TEXT.replace("2]", "2,]")[:-1] + ",\n}", ["trailing comma"]),
        (repr(MEANT), ["other quotes", "True"]),
        (repr(MEANT | {"ids": (1, 2)}), ["other quotes", "tuple", "True"]),
        (TEXT.replace('"it\'s, ]"', r"'it\'s,\x20]'"), ["other quotes"]),
        (TEXT.replace('"ids"', "\u201cids\u201d"), ["other quotes"]),
        (TEXT.replace("'", "\\'"), ["apostrophe"]),
        (TEXT.replace('"ids"', "ids"), ["without quotes"]),
        (TEXT.replace("2]", '2 /* "} */, // more\n]'), ["comment", "trailing comma"]),
        (TEXT + json.dumps(MEANT, sort_keys=True), ["more than once"]),
        (TEXT + "}", ["after the end"]),
        (f"<tool_call>{TEXT}</tool_call><|call|>", ["markup"]),
        ({"arguments": MEANT}, ["around"]),
        ({"arguments": TEXT}, ["around", "JSON text"]),
        ({"name": "echo", "parameters": MEANT}, ["around"]),
        (f"```\n{{'arguments': {TEXT}}}\n```", ["fence", "other quotes", "around"]),
    ],
)
def test_each_slip_is_mended_and_listed(sent, slips):
    result = TOOLS.call("echo", sent)
    assert result.data == DEFAULTS | MEANT
    for slip, repair in zip(slips, result.repairs, strict=True):
        assert slip in repair.message
    assert echo(Search, repair=False).call("echo", sent).is_error


def test_what_strings_hold_is_kept():
    for name in "a\n\tb", "```py\nx = {1,}\n```", "// True, None", "\\n é \U0001f600 \"'":
        for sent in repr({"name": name}), f"```json\n{json.dumps({'name': name})}\n```":
            assert TOOLS.call("echo", sent).data["name"] == name
    assert TOOLS.call("echo", '{"name": "a\nb"}').data["name"] == "a\nb"


@pytest.mark.parametrize(
    "sent",
    [
        *('{"limit": 1}{"limit": 2}', '{}{"limit": 2}', '{"force": true}{"force": 1}'),
        *('{"limit": 1}{"limit": 1', '{"limit": 1}, "ratio": 2}', '{"limit": 1} or not'),
        *('```\n{"limit": 1}\n```\n```\n{"limit": 2}\n```', '{"limit": 1 + 2}', '{"limit": (1)}'),
        *('{"name": tea}', '{"ids": [1 2]}', '{"ids": [1,,]}', '{"ids": [,]}', '{"ids": [1}}'),
        *('{"name": "C:\\dir"}', "{'name': 'a' 'b'}", "{'name': str(1)}", '{"limit": 1/**/2}'),
        *('{"name": "say "hi""}', "{True: 1}", "{'limit': 1_0}", ":", "```"),
    ],
)
def test_text_with_no_one_meaning_stays_an_error(sent):
    assert TOOLS.call("echo", sent).kind == "invalid_json"


@pytest.mark.parametrize("whole", [TEXT, repr(MEANT), f"```json\n{TEXT}\n```"])
def test_cut_off_text_is_never_completed(whole):
    assert {TOOLS.call("echo", whole[:end]).kind for end in range(1, len(whole))} == {
        "invalid_json"
    }


def test_mended_text_is_held_to_the_limits():
    assert "max_depth=2" in echo({}, limits=Limits(max_depth=2)).call("echo", "(((1,),),)").text
    assert "finite" in TOOLS.call("echo", "{'ratio': 1e999}").text


def test_a_wrapper_is_kept_where_the_schema_has_a_place_for_it():
    own = {"type": "object", "properties": {"arguments": {"type": "integer"}, "a": {}}}
    assert echo(own).call("echo", {"arguments": {"a": 1}}).is_error
    assert echo(dict[str, int]).call("echo", {"arguments": {"a": 1}}).is_error
    assert TOOLS.call("echo", {"name": "other", "arguments": {}}).is_error
    assert TOOLS.call("echo", {"arguments": {"limit": "x"}}).issues[0].path == ("limit",)
    assert TOOLS.call("echo", {"input": {"limit": "x"}}).issues[0].path == ("input",)


def test_null_for_a_key_of_another_branch_is_absent():
    def branch(key):
        properties = {key: {"type": "integer"}}
        return {"properties": properties, "required": [key], "additionalProperties": False}

    keys = [f"k{i}" for i in range(12)]
    tools = echo({"type": "object", "anyOf": list(map(branch, keys))})
    assert tools.call("echo", dict.fromkeys(keys) | {"k11": 1}).data == {"k11": 1}


def test_a_repeated_key_is_an_error():
    result = TOOLS.call("echo", {"labels": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]})
    assert result.text.endswith(": labels.1.key: repeated key; give each key once")


def test_only_what_repair_cannot_mend_is_reported():
    result = TOOLS.call("echo", {"limit": "5", "lines": [{"qty": None}]})
    assert [issue.path for issue in result.issues] == [("lines", 0, "qty")]


def test_each_branch_of_a_union_is_tried():
    lists = [{"type": "array", "items": {"type": kind}} for kind in ("integer", "boolean")]
    assert echo({"anyOf": lists}).call("echo", '["true"]').data == [True]


def test_strict_mode_is_undone_where_nothing_else_is_repaired():
    def call(arguments):
        options = CallOptions(undo_strict=True)
        return Request(echo(Search, repair=False), "echo", arguments, None, options).run()

    sent = {"limit": None, "labels": [{"key": "a", "value": 1}]}
    assert call(sent).data == {**DEFAULTS, "labels": {"a": 1}}
    assert call({"limit": "5"}).is_error
    assert call({"limit": ""}).is_error


def test_valid_input_is_never_changed_and_repaired_input_is_valid():
    schema = as_schema(as_schema(Search).to_json_schema())
    tools, rng = echo(schema), random.Random(0)
    values = [
        *(5, 1.5, True, None, "", "5", "true", "[1]", '["2"]', "K", "Celsius", "09:30", "09:30:00"),
        *("2026-03-01 09:30", [], [1], ["1"], {}, {"a": "1"}, [{"qty": "1"}], [{"qty": 1}]),
        [{"key": "a", "value": 1}],
    ]
    untouched = repaired = 0
    for _ in range(3000):
        sent = {key: rng.choice(values) for key in rng.sample(sorted(DEFAULTS), rng.randint(1, 2))}
        before = copy.deepcopy(sent)
        result = tools.call("echo", sent)
        assert sent == before
        if schema.validate(sent).issues is None:
            untouched += 1
            assert (result.data, result.repairs) == (sent, ())
        elif not result.is_error:
            repaired += 1
            assert schema.validate(result.data).issues is None
            changed = {key for key in sent if result.data.get(key, ...) != sent[key]}
            assert changed == {repair.path[0] for repair in result.repairs}
            assert all(schema.validate({key: sent[key]}).issues for key in changed)
    assert min(untouched, repaired) > 200
