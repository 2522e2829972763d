"""Which control a field gets, and what the handler gets from it."""

import json

import pytest

from tests.http.pages import BOOLEAN, INTEGER, NULL, STRING, Page, array, record, site

DECIMAL = {"type": ["number", "string"], "format": "decimal"}
GROUP = record("on", on=BOOLEAN, zip=STRING)
LINE = record("sku", sku=STRING, gift={**BOOLEAN, "default": False})
CARD = record("kind", "number", kind={"const": "card"}, number=STRING)
CASH = record("kind", kind={"const": "cash"})
OPTIONS = record(dry={**BOOLEAN, "default": False}, batch={**INTEGER, "default": 1})
COUNTS = {"type": "object", "additionalProperties": INTEGER}
PAIR = {"type": "array", "prefixItems": [INTEGER, STRING], "minItems": 2, "maxItems": 2}


def sent(schema, *steps):
    """What the handler gets after these changes, each of which ends with a button."""
    got = []
    page = Page(site(schema, got.append))
    for step in steps:
        page = page.send(step)
    assert (page.status, page.issues) == (200, {})
    [value] = got
    return json.dumps(value, sort_keys=True)


@pytest.mark.parametrize(
    ("schema", "kind"),
    [
        (STRING, "textarea"),
        ({"type": ["integer", "null"]}, "text"),
        ({**STRING, "format": "date"}, "date"),
        ({**STRING, "format": "date-time"}, "datetime-local"),
        ({**STRING, "format": "date-time", "pattern": "Z$"}, "text"),
        ({**STRING, "format": "password"}, "password"),
        ({**INTEGER, "writeOnly": True}, "password"),
        ({**BOOLEAN, "default": True}, "checkbox"),
        (BOOLEAN, "select"),
        ({"anyOf": [{"enum": ["a", "b"]}, NULL]}, "select"),
        ({}, "textarea"),
    ],
)
def test_each_scalar_has_a_labelled_control(schema, kind):
    page = Page(site(record(x=schema)))
    control = page.find(name="x")
    assert control.get("type", control["tag"]) == kind
    assert page.text(**{"for": control["id"]}) == "X"


@pytest.mark.parametrize(
    ("key", "title", "label"),
    [
        ("deliver_on", None, "Deliver on"),
        ("userId", None, "User ID"),
        ("HTTPProxy", None, "HTTP proxy"),
        ("_", None, "_"),
        ("zip", "Postcode", "Postcode"),
    ],
)
def test_labels(key, title, label):
    page = Page(site(record(**{key: {**STRING, "title": title} if title else STRING})))
    assert page.text(**{"for": page.find(name=key)["id"]}) == label


def test_fields_of_one_type_are_not_all_labelled_by_its_title():
    town = {"$ref": "#/$defs/Town"}
    schema = record(origin=town, via={"anyOf": [town, NULL]}, to={**town, "title": "Goal"})
    page = Page(site({**schema, "$defs": {"Town": {**STRING, "title": "Town"}}}))
    assert [label["text"] for label in page.all(tag="label")] == ["Origin", "Via", "Goal"]


@pytest.mark.parametrize(
    ("default", "shown", "again"),
    [("P1DT5M", "1d 5m", "P1DT0H5M0S"), ("PT0.5S", "0.5s", "P0DT0H0M0.5S"), ("-P1D",) * 3],
)
def test_a_duration_is_shown_as_a_person_writes_it(default, shown, again):
    wait = {**STRING, "format": "duration", "default": default}
    schema = record(x={**record(wait=wait, n=INTEGER), "default": {"wait": default}})
    page = Page(site(schema))
    assert page.entries["x.wait"] == [shown]
    assert f"Default: {shown}." in page.text()
    assert sent(schema, {"x.n": "1"}) == json.dumps({"x": {"n": 1, "wait": again}})


@pytest.mark.parametrize(
    ("start", "kind"),
    [("09:30:00.123", "time"), ("09:30:00.123456", "text"), ("09:30:00Z", "text")],
)
def test_a_picker_is_given_only_what_it_can_hold(start, kind):
    group = {**record(at={**STRING, "format": "time"}), "default": {"at": start}}
    assert Page(site(record(x=group))).find(name="x.at")["type"] == kind


def test_a_required_string_can_be_left_empty_once_its_blank_was_refused():
    schema = record("x", x=STRING)
    assert "x..empty" not in Page(site(schema)).entries
    assert sent(schema, {}, {"x..empty": "true"}) == '{"x": ""}'
    assert "x..empty" not in Page(site(record("x", x={**STRING, "minLength": 1}))).send().entries


@pytest.mark.parametrize(
    ("schema", "entry", "expected"),
    [
        (STRING, "007", "007"),
        (STRING, "one line\r\n", "one line"),
        (STRING, " é\r\n& ", " é\n& "),
        ({"type": "number"}, " .5 ", 0.5),
        (INTEGER, "9007199254740993", 9007199254740993),
        (DECIMAL, "19.900000000000000000010", "19.900000000000000000010"),
        (DECIMAL, " .50", "0.50"),
        ({"anyOf": [STRING, NULL]}, "", None),
        ({"enum": [1, "1", ""]}, '"1"', "1"),
        ({"enum": [1, "1", ""]}, "1", 1),
        ({"enum": ["a", ""]}, '""', ""),
        ({"anyOf": [INTEGER, {"const": "all"}]}, "all", "all"),
        ({**STRING, "format": "time"}, "09:30", "09:30:00"),
        ({**STRING, "format": "duration"}, "1h 30 min", "P0DT1H30M0S"),
        ({}, "[1,\r\n2]", [1, 2]),
        ({}, "plain words", "plain words"),
        (BOOLEAN, [], False),
    ],
)
def test_one_entry(schema, entry, expected):
    assert sent(record("x", x=schema), {"x": entry}) == json.dumps({"x": expected})


@pytest.mark.parametrize(
    ("schema", "steps", "expected"),
    [
        (GROUP, [{"x.on": "true"}], {"on": True}),
        (array(STRING), [{}], []),
        (array(STRING), [{"x.0": "a", "..add": "x"}, {"..add": "x"}, {"x.2": "c"}], ["a", "c"]),
        (array(STRING), [{"x.0": "a", "..add": "x"}, {"x.1": "b", "..remove": "x.0"}, {}], ["b"]),
        (array(LINE), [{"x.0.sku": "a", "..add": "x"}, {}], [{"sku": "a", "gift": False}]),
        (array(BOOLEAN), [{"x.0": "false"}], [False]),
        (array({"type": ["integer", "null"]}), [{"..add": "x"}, {}], [None]),
        (array(record(a=STRING)), [{"..add": "x"}, {}], [{}]),
        (array(array(INTEGER)), [{"x.0.0": "1", "..add": "x.0"}, {"x.0.1": "2"}], [[1, 2]]),
        (array({"enum": ["a", "b", "c"]}), [{"x..tick": ["a", "c"]}], ["a", "c"]),
        (array({"enum": [1, 2]}), [{"x..tick": ["2"]}], [2]),
        (PAIR, [{"x.0": "1", "x.1": "2"}], [1, "2"]),
        (
            {"type": "array", "prefixItems": [STRING], "items": INTEGER},
            [{"x.0": "a", "..add": "x..more"}, {"x..more.0": "1"}],
            ["a", 1],
        ),
        (COUNTS, [{"x.0.key": "a.b", "x.0.value": "1"}], {"a.b": 1}),
        ({"type": "object"}, [{"x.0.key": "a", "x.0.value": "[1]"}], {"a": [1]}),
        (
            {**COUNTS, "propertyNames": {"enum": ["a", "b"]}},
            [{"x.0.key": "b", "x.0.value": "1"}],
            {"b": 1},
        ),
        (
            {"type": "object", "additionalProperties": array(STRING)},
            [{"x.0.key": "a", "x.0.value.0": "b"}],
            {"a": ["b"]},
        ),
        (
            {**record(a=STRING), "additionalProperties": INTEGER},
            [{"x.a": "1", "..add": "x..more"}, {"x..more.0.key": "b", "x..more.0.value": "2"}],
            {"a": "1", "b": 2},
        ),
        (
            {"anyOf": [CARD, CASH]},
            [{"x..kind": "0", "x..0.number": "4"}],
            {"kind": "card", "number": "4"},
        ),
        ({"oneOf": [CARD, CASH]}, [{"x..kind": "1", "x..0.number": "4"}], {"kind": "cash"}),
        ({"anyOf": [record(kind=STRING), CASH]}, [{"x..kind": "1"}], {"kind": "cash"}),
        ({"anyOf": [CARD, CASH, NULL]}, [{}], None),
        (array({"anyOf": [CARD, CASH]}), [{"x.0..kind": "1"}], [{"kind": "cash"}]),
        (
            {**record("id", id=INTEGER), "oneOf": [CARD, CASH]},
            [{"x..kind": "1", "x..1.id": "7"}],
            {"id": 7, "kind": "cash"},
        ),
        ({"anyOf": [STRING, array(STRING)]}, [{"x..kind": "1", "x..1.0": "a"}], ["a"]),
        ({"type": ["string", "array"], "items": STRING}, [{"x..kind": "1", "x..1": "a"}], "a"),
        (
            {**record(a=STRING), "if": record("a"), "then": record("b", b=INTEGER)},
            [{"x.a": "a", "x.b": "1"}],
            {"a": "a", "b": 1},
        ),
    ],
)
def test_several_entries(schema, steps, expected):
    assert sent(record("x", x=schema), *steps) == json.dumps({"x": expected}, sort_keys=True)


DEFAULTS = [
    {**STRING, "default": "a"},
    {**OPTIONS, "default": {"dry": True, "batch": 5}},
    {**OPTIONS, "default": {"batch": 5}},
    {**record("a", a=STRING), "default": {"a": ""}},
    {**array(LINE), "default": [{"sku": "a"}, {"sku": "b", "gift": True}]},
    {**array({"enum": ["a", "b"]}), "default": ["b", "a"]},
    {**COUNTS, "default": {"a": 1}},
    {**PAIR, "default": [1, "a"]},
    {"anyOf": [CARD, CASH], "default": {"kind": "cash"}},
]


@pytest.mark.parametrize(
    "schema",
    [
        *DEFAULTS,
        *(record(inner=schema) for schema in DEFAULTS),
        {},
        GROUP,
        OPTIONS,
        record("a", a=STRING, on={**BOOLEAN, "default": True}, b={"enum": [1], "default": 1}),
        record("a", a=array(LINE)),
        array(LINE),
        COUNTS,
        {"anyOf": [CARD, CASH]},
    ],
)
def test_what_is_optional_and_untouched_is_left_out(schema):
    assert sent(record(x=schema), {}) == "{}"


@pytest.mark.parametrize(
    ("schema", "steps", "expected"),
    [
        (DEFAULTS[0], [{"x..empty": "true"}], ""),
        ({"type": ["integer", "null"], "default": 5}, [{"x..empty": "true"}], None),
        ({"anyOf": [OPTIONS, NULL], "default": {"batch": 5}}, [{"x..empty": "true"}], None),
        (DEFAULTS[0], [{"x..empty": "true", "x": "b"}], "b"),
        (DEFAULTS[1], [{"x.batch": "7"}], {"batch": 7, "dry": True}),
        (DEFAULTS[1], [{"x.dry": []}], {"batch": 5, "dry": False}),
        (
            {**record(o=OPTIONS, n=INTEGER), "default": {"o": {"dry": True}}},
            [{"x.n": "1"}],
            {"n": 1, "o": {"dry": True}},
        ),
        (
            {
                **record(a={"type": ["integer", "null"], "default": 1}, n=INTEGER),
                "default": {"a": None},
            },
            [{"x.n": "1"}],
            {"a": None, "n": 1},
        ),
        (DEFAULTS[4], [{"..remove": "x.0"}, {}], [{"gift": True, "sku": "b"}]),
        (DEFAULTS[5], [{"x..tick": []}], []),
        (DEFAULTS[6], [{"..remove": "x.0"}, {}], {}),
        (DEFAULTS[7], [{"x.0": "2"}], [2, "a"]),
        (
            {"anyOf": [CASH, OPTIONS], "default": {"dry": True}},
            [{"x..1.batch": "2"}],
            {"batch": 2, "dry": True},
        ),
    ],
)
def test_changing_part_of_a_default_keeps_the_rest(schema, steps, expected):
    assert sent(record(x=schema), *steps) == json.dumps({"x": expected}, sort_keys=True)


@pytest.mark.parametrize(
    ("schema", "changes", "expected"),
    [
        (record(g=GROUP, **{"g.zip": STRING}), {r"g\.zip": "1"}, {"g.zip": "1"}),
        (
            record(**{"": STRING, "a\nb": STRING}),
            {r"\e": "1", r"a\nb": "2"},
            {"": "1", "a\nb": "2"},
        ),
        (array(INTEGER), {"arguments.0": "1"}, [1]),
        (STRING, {"arguments": "007"}, "007"),
        ({"anyOf": [CARD, CASH]}, {"arguments..kind": "1"}, {"kind": "cash"}),
    ],
)
def test_odd_keys_and_roots(schema, changes, expected):
    assert sent(schema, changes) == json.dumps(expected)


def test_recursion_unfolds_on_request():
    node = record("name", name=STRING, twin={"$ref": "#"}, kids=array({"$ref": "#"}))
    steps = [
        {"name": "a", "..unfold": "twin"},
        {"twin.name": "b", "..add": "twin.kids"},
        {"twin.kids.0.name": "c"},
    ]
    expected = {"name": "a", "twin": {"kids": [{"name": "c"}], "name": "b"}}
    assert sent(node, *steps) == json.dumps(expected)


def test_a_recursive_union():
    rule = {"$ref": "#/$defs/Rule"}
    negation = record("kind", "of", kind={"const": "not"}, of=rule)
    schema = {**record("x", x=rule), "$defs": {"Rule": {"anyOf": [negation, CASH]}}}
    steps = [{"x..kind": "0", "..unfold": "x..0.of"}, {"x..0.of..kind": "1"}]
    assert sent(schema, *steps) == json.dumps({"x": {"kind": "not", "of": {"kind": "cash"}}})


def test_only_the_deepest_nesting_is_json():
    def boxes(depth):
        schema = record(end=STRING)
        for _ in range(depth):
            schema = record(a=schema)
        return Page(site(schema)).all(**{"class": "json"})

    assert (len(boxes(12)), len(boxes(13))) == (0, 1)


def test_shared_definitions_do_not_make_a_huge_page():
    links = ({"$ref": f"#/$defs/{i + 1}"} for i in range(40))
    levels = {str(i): record(a=link, b=link) for i, link in enumerate(links)} | {"40": STRING}
    page = Page(site({"$ref": "#/$defs/0", "$defs": levels}))
    assert len(page.entries) < 400
    assert len(page.send({"..unfold": "b.b"}).entries) < 800


def test_an_optional_group_says_so_and_demands_nothing():
    page = Page(site(record(x=record("city", city=STRING))))
    assert "may be left blank" in page.text(tag="legend")
    assert "required" not in page.text()
    assert "aria-required" not in page.find(name="x.city")


@pytest.mark.parametrize("schema", [None, record()])
def test_no_input(schema):
    assert "takes no input" in Page(site(schema)).text()


def test_a_value_with_a_title_is_offered_by_it():
    levels = {"oneOf": [{"const": 1, "title": "Low"}, {"const": 2}]}
    options = Page(site(record("x", x=levels))).all(tag="option")
    assert [option["text"] for option in options] == ["Choose", "Low", "2"]


def test_a_full_list_offers_no_more_rows():
    page = Page(site(record("x", x=array(STRING, maxItems=2))))
    assert not page.send({"..add": "x"}).all(name="..add")
