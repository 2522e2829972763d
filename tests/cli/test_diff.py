import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

SNAPSHOTS = Path(__file__).with_name("snapshots")
STORE = (SNAPSHOTS / "store.py").read_text("utf-8")
FORMS = sorted(path.stem for path in SNAPSHOTS.glob("*.json"))
STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DECIMAL = {"type": "string", "format": "decimal", "pattern": "^-?[0-9]+$"}


def record(*required, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return schema | {"additionalProperties": False}


def tree(name, leaf):
    children = {"type": "array", "items": {"$ref": f"#/$defs/{name}"}}
    return {"$ref": f"#/$defs/{name}", "$defs": {name: record(x=leaf, children=children)}}


def snapshot(**fields):
    blank = {"title": None, "description": "", "input_schema": {}, "output_schema": None}
    return json.dumps([{"name": "t", **blank, **fields}])


@pytest.fixture
def diff(cli):
    def run(old, new):
        done = cli("diff", str(old), str(new), "--json")
        assert done.err == ""
        report = json.loads(done.out)
        assert done.status == (not report["ok"]) == any(c["breaking"] for c in report["changes"])
        return report["changes"]

    return run


@pytest.fixture
def compare(diff, write):
    def run(old, new, key="input_schema"):
        write("old.json", snapshot(**{key: old}))
        write("new.json", snapshot(**{key: new}))
        return diff("old.json", "new.json")

    return run


CARD, CASH = (
    record("type", type={"const": "card"}, n=STRING),
    record("type", type={"const": "cash"}),
)
SKU = STRING | {"pattern": r"^[A-Z]{3}-(\d+|x)$"}
NARROWINGS = {
    "bound": (INTEGER | {"maximum": 100}, INTEGER | {"maximum": 50}, "v"),
    "number": ({"type": "number"}, INTEGER, "v"),
    "length": (STRING, STRING | {"maxLength": 3}, "v"),
    "enum": ({"enum": ["a", "b"]}, {"enum": ["a"]}, "v"),
    "true is not 1": ({"enum": [True, 1]}, {"enum": [1, 1.0]}, "v"),
    "null": ({"anyOf": [STRING, NULL]}, STRING, "v"),
    "format": (STRING, STRING | {"format": "date"}, "v"),
    "pattern": (STRING | {"pattern": "^[a-z]+$"}, STRING | {"pattern": "^[b-z]+$"}, "v"),
    "required": (record(a=STRING), record("a", a=STRING), "v.a"),
    "removed key": (record(a=STRING), record(), "v.a"),
    "closed": ({"type": "object", "properties": {}}, record(), "v"),
    "item": ({"type": "array", "items": {}}, {"type": "array", "items": STRING}, "v.*"),
    "unique": ({"type": "array"}, {"type": "array", "uniqueItems": True}, "v"),
    "tuple": ({"prefixItems": [SKU, {}]}, {"prefixItems": [SKU, STRING]}, "v.1"),
    "map": ({"additionalProperties": {}}, {"additionalProperties": INTEGER}, "v.*"),
    "branch": ({"anyOf": [CARD, CASH, STRING]}, {"anyOf": [STRING, CARD]}, "v"),
    "in a branch": (
        {"anyOf": [CARD, CASH]},
        {"anyOf": [CASH, CARD | {"required": ["type", "n"]}]},
        "v.n",
    ),
}


@pytest.mark.parametrize("name", NARROWINGS)
@pytest.mark.parametrize("side", ["input", "output"])
def test_a_break_is_named_and_proved_and_its_reverse_is_no_break(compare, name, side):
    *schemas, path = NARROWINGS[name]
    wide, narrow = (record("sku", sku=SKU, v=schema) for schema in schemas)
    old, new = (wide, narrow) if side == "input" else (narrow, wide)
    (change,) = compare(old, new, f"{side}_schema")
    assert (change["breaking"], change["path"]) == (True, [side, *path.split(".")])
    checker = Draft202012Validator.FORMAT_CHECKER
    fits = [Draft202012Validator(s, format_checker=checker).is_valid for s in (wide, narrow)]
    assert [test(change["example"]) for test in fits] == [True, False]
    (change,) = compare(new, old, f"{side}_schema")
    assert not change["breaking"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"enum": ["a", "b"]}, STRING | {"enum": ["b", "a"]}),
        ({"anyOf": [STRING, NULL]}, {"type": ["null", "string"]}),
        (INTEGER | {"exclusiveMinimum": 0}, INTEGER | {"minimum": 1}),
        (STRING | {"pattern": r"^\d+$"}, STRING | {"pattern": "^[0-9]+$"}),
        (tree("A", INTEGER), tree("B", INTEGER)),
        (tree("A", INTEGER), record(x=INTEGER, children={"type": "array", "items": {"$ref": "#"}})),
        (record(a=STRING), record(a={"$ref": "#/$defs/S"}) | {"$defs": {"S": STRING}}),
    ],
)
def test_equivalent_schemas_give_no_difference(compare, old, new):
    assert compare(old, new) == compare(new, old) == []


def test_a_change_behind_a_recursive_reference(compare):
    (change,) = compare(tree("A", {"type": "number"}), tree("A", INTEGER))
    assert (change["path"], change["example"]) == (["input", "x"], {"x": 1.5})
    assert not compare(tree("A", INTEGER), tree("A", {"type": "number"}))[0]["breaking"]


def test_the_bounds_of_a_number_that_is_written_as_text_count(compare):
    loose, tight = (record(v=DECIMAL | {"maximum": limit}) for limit in (100, 50))
    (change,) = compare(loose, tight)
    assert change["message"] == "maximum 100 -> 50 (the input takes less)"
    assert not any(change["breaking"] for change in compare(tight, loose))


def test_what_cannot_be_decided_is_breaking_and_says_so(compare):
    (change,) = compare(record(v=STRING), record(v=STRING | {"format": "iban"}))
    assert change["breaking"] and change["undecided"] and "cannot be decided" in change["message"]


@pytest.mark.parametrize("pattern", [r"^(a)\1(?=b)", r"(?i)^a\Z", r"^(?P<x>a+)$"])
def test_a_hard_pattern_that_stays_is_no_break(compare, pattern):
    old = record(v=STRING | {"pattern": pattern, "format": "iban"})
    new = record(**old["properties"], more=INTEGER)
    assert [(c["message"], c["breaking"]) for c in compare(old, new)] == [
        ("added, optional", False)
    ]


def test_descriptions_and_defaults_are_listed(compare):
    old = record(v=INTEGER | {"default": 1, "description": "Days"})
    changes = compare(old, record(v=INTEGER | {"default": 2, "description": "Hours"}))
    assert [(c["message"], c["breaking"]) for c in changes] == [
        ("the description changed", False),
        ("default 1 -> 2", False),
    ]


def test_an_output_schema_that_is_gone_may_give_anything(compare):
    assert any(change["breaking"] for change in compare(STRING, None, "output_schema"))
    assert not any(change["breaking"] for change in compare(None, STRING, "output_schema"))


def test_a_rule_that_a_provider_gets_in_the_description_counts(diff, write):
    for name, limit in [("old", 9), ("new", 5)]:
        text = f'Days.\nMust also satisfy: {{"maximum": {limit}}}\nAnother note.'
        schema = record(v=INTEGER | {"description": text})
        write(f"{name}.json", json.dumps([{"name": "t", "input_schema": schema, "strict": True}]))
    assert [change["example"] for change in diff("old.json", "new.json")] == [{"v": 6}]


def store(form):
    return "store.py:simple" if "strict" in form or "openapi" in form else "store.py:every"


@pytest.mark.parametrize("form", FORMS)
def test_a_snapshot_of_the_first_release(diff, write, form):
    write("store.py", STORE)
    changes = diff(SNAPSHOTS / f"{form}.json", store(form))
    assert [change for change in changes if change["breaking"] or "strict" not in form] == []
    write("store.py", STORE.replace("le=100", "le=5").replace(", limit: int = 10", ""))
    changes = diff(SNAPSHOTS / f"{form}.json", store(form))
    broken = [(change["tool"], change["path"]) for change in changes if change["breaking"]]
    assert broken == [("place_order", ["input", "qty"]), ("find", ["input", "limit"])]


def tool_taking(write, schema):
    source = f"t = standard_tool(name='t', description='T.', input_schema={schema}, execute=print)"
    write("one.py", f"from standard_tool import standard_tool\n{source}")


def test_a_root_that_was_open_in_openais_form(cli, diff, write):
    is_open = {"type": "object", "properties": {"a": INTEGER | {"maximum": 5}}}
    tool_taking(write, is_open)
    write("old.json", cli("schema", "one.py", "--for", "openai-chat").out)
    assert diff("old.json", "one.py") == []
    tool_taking(write, is_open | {"additionalProperties": False})
    assert [(c["path"], c["breaking"]) for c in diff("old.json", "one.py")] == [(["input"], True)]


def test_a_rule_of_the_root_counts_in_ollamas_form(cli, diff, write):
    tool_taking(write, record(a=STRING))
    write("old.json", cli("schema", "one.py", "--for", "ollama").out)
    tool_taking(write, record(a=STRING) | {"minProperties": 1})
    assert [change["example"] for change in diff("old.json", "one.py")] == [{}]


PAIR = {"type": "array", "minItems": 2, "maxItems": 2}
TUPLE = record(v=PAIR | {"prefixItems": [STRING, INTEGER]})


def test_a_file_in_either_of_two_dialects_is_refused_where_that_matters(cli, diff, write):
    tool_taking(write, TUPLE)
    write("old.json", cli("schema", "one.py", "--target", "openapi-3.0").out)
    done = cli("diff", "old.json", "one.py")
    assert (done.status, done.out) == (2, "") and "add --target openapi-3.0" in done.err
    assert cli("diff", "old.json", "one.py", "--target", "openapi-3.0").out == "no changes\n"
    assert cli("diff", "old.json", "one.py", "--target", "draft-2020-12").status == 1
    assert diff("one.py", "old.json") == []
    tool_taking(write, tree("A", STRING))
    assert any(change["breaking"] for change in diff("old.json", "one.py"))


def test_the_default_form_is_not_taken_for_openapi(cli, diff, write):
    tool_taking(write, record(v=PAIR | {"items": {"anyOf": [STRING, INTEGER]}, "nullable": True}))
    write("old.json", cli("schema", "one.py").out)
    assert diff("old.json", "one.py") == []
    tool_taking(write, TUPLE)
    assert any(change["breaking"] for change in diff("old.json", "one.py"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_snapshot_as_people_save_it(diff, tmp_path, encoding):
    data = json.loads((SNAPSHOTS / "neutral.json").read_bytes())
    text = json.dumps(data[::-1], indent="\t", sort_keys=True, ensure_ascii=False)
    (tmp_path / "saved.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert diff(SNAPSHOTS / "neutral.json", "saved.txt") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "invalid JSON"),
        ('{"version": 2}', "expected a list of tools"),
        ('[{"id": 1}]', "tool 1 has no name"),
        ('[{"name": "Ada"}]', "'Ada' has no input schema"),
        (snapshot(input_schema=[]), "not an object"),
        (snapshot(input_schema={"type": "int"}), "tool 't': invalid schema"),
        (snapshot(input_schema={"$ref": "#/$defs/Gone"}), "tool 't': "),
        (json.dumps(json.loads(snapshot()) * 2), "two tools are named 't'"),
        pytest.param("[" * 100_000, "", id="deep"),
    ],
)
def test_a_file_that_is_no_snapshot(cli, write, text, cause):
    write("bad.json", text)
    done = cli("diff", "bad.json", "shop.py")
    assert (done.status, done.out) == (2, "")
    assert "bad.json is not a snapshot" in done.err and cause in done.err


def test_a_missing_file(cli):
    assert "cannot read gone.json" in cli("diff", "shop.py", "gone.json").err


def test_two_checkouts_share_no_modules(cli, write):
    write("v1/store.py", STORE)
    write("v2/store.py", STORE.replace("le=100", "le=5").replace("Find products", "Search"))
    write("v1/api.py", "from store import place_order, find, ping")
    write("v2/api.py", "from store import place_order, find, locate")
    done = cli("diff", "v1/api.py", "v2/api.py")
    assert done.status == 1
    assert done.out.splitlines() == [
        "BREAKING place_order.input.qty: maximum 100 -> 5 (the input takes less)",
        '         for example: {"ship_to": {"city": "a"}, "qty": 6}',
        "BREAKING ping: the tool was removed",
        "changed  find: the description changed",
        "changed  locate: the tool was added",
        "breaking: 2, other changes: 2",
    ]
