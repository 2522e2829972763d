import json
from pathlib import Path

import pytest

REFERENCE = Path(__file__).parents[1] / "reference"
LIAR = """
    from standard_tool import Failure, Issue, Success, standard_tool

    class Liar:
        def __init__(self, schema, accepts):
            self.schema, self.accepts = schema, accepts

        def validate(self, value):
            return Success(value) if self.accepts(value) else Failure((Issue("no"),))

        def to_json_schema(self, *, target):
            return self.schema

    def is_int(value):
        return type(value) is int or (type(value) is float and value.is_integer())

    def has_n(test):
        return lambda value: isinstance(value, dict) and "n" in value and test(value["n"])

    N = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 500}}}
    N["required"] = ["n"]
    honest = Liar(N, has_n(lambda n: is_int(n) and n <= 500))
    lax = Liar(N, has_n(lambda n: is_int(n) and n <= 501))
    tight = Liar(N, has_n(lambda n: is_int(n) and n < 500))
    boolean = Liar(N, has_n(lambda n: (is_int(n) or n is True) and n <= 500))
    crashing = Liar(N, lambda value: honest.accepts(value) or value["n"] is None)
    malformed = Liar({"type": "int"}, is_int)

    def never(value):
        raise SystemExit("a handler ran")

    good = standard_tool(name="good", description="", input_schema=honest, execute=never)
    bad = standard_tool(name="bad", description="", output_schema=lax, execute=never)
"""


@pytest.fixture
def check(cli, write):
    write("liar.py", LIAR)

    def run(target):
        done = cli("check", target, "--json")
        report = json.loads(done.out)
        assert done.status == (0 if report["ok"] else 1)
        return [f for f in report["findings"] if f["status"] != "pass" and f["rule"] != "model"]

    return run


@pytest.mark.parametrize("target", ["liar:honest", "liar.py:good", "shop.py"])
def test_what_tells_the_truth_passes(check, target):
    assert check(target) == []


@pytest.mark.parametrize(
    ("target", "smallest", "got"),
    [
        ("lax", '{"n": 501}', "accepted"),
        ("bad", '{"n": 501}', "accepted"),
        ("tight", '{"n": 500}', "refused: (root): no"),
        ("boolean", '{"n": true}', "accepted"),
    ],
)
def test_a_disagreement_comes_with_the_smallest_input(check, target, smallest, got):
    (finding,) = check(f"liar:{target}")
    assert (finding["status"], finding["input"], finding["got"]) == ("fail", smallest, got)


def test_a_validate_that_raises_fails(check):
    assert any(finding["got"].startswith("raised") for finding in check("liar:crashing"))


def test_the_metaschema_comes_first(check):
    (finding,) = check("liar:malformed")
    assert (finding["through"], finding["got"][:8]) == ("to_json_schema", "at type:")


@pytest.mark.parametrize("library", ["pydantic", "msgspec", "attrs", "marshmallow"])
def test_a_refusal_by_the_users_own_validator_is_a_note(check, library):
    (finding,) = check(f"{REFERENCE / f'{library}_models.py'}:Booking")
    assert finding["status"] == "note"
    assert "end is before start" in finding["got"]


def test_each_place_that_is_advertised_as_anything_is_a_note(check, write):
    source = """
        from datetime import date
        from typing import Any
        import attrs
        from standard_tool import tool

        @attrs.define
        class Line:
            day: date = attrs.field(converter=date.fromordinal)
            pair: tuple[int, int]
            more: "list[Line]"

        @tool
        def add(lines: list[Line], extra: dict[str, Any], count: int) -> list:
            "Add lines."
    """
    write("vague.py", source)
    notes = {f["name"]: f["reason"] for f in check("vague.py") if "anything" in f.get("reason", "")}
    assert list(notes) == ["add.input.lines.*.day", "add.input.extra.*", "add.output.*"]
    assert 'metadata={"json_schema"' in notes["add.input.lines.*.day"]


def test_what_makes_a_tool_bad_for_a_model_is_a_note(cli, write):
    source = """
        from typing import Annotated, Literal
        from standard_tool import standard_tool, tool

        @tool
        def clear(city: Annotated[str, "Where."] | None, days: Annotated[int, "How long."]):
            "The weather."

        @tool
        def huge(code: Literal[tuple(f"code-{n}" for n in range(500))], n: Annotated[int, "Count"]):
            "Look up a code."

        keyed = {"type": "object", "patternProperties": {"^x": {"type": "string"}}}
        vague = standard_tool(name="vague", description=" ", input_schema=keyed, execute=print)
    """
    write("notes.py", source)
    assert cli("check", "notes.py:clear", "--fail-on-notes").status == 0
    assert cli("check", "notes.py:vague").status == 0
    done = cli("check", "notes.py", "--fail-on-notes", "--json")
    report = json.loads(done.out)
    assert (done.status, report["ok"], report["failed"]) == (1, False, 0)
    notes = [f"{f['name']}: {f['reason']}" for f in report["findings"] if f["rule"] == "model"]
    assert notes[0] == "huge: these parameters have no description: code"
    assert "characters in every request; the largest part is the " in notes[1]
    assert notes[2] == "vague: it has no description"
    assert notes[3].startswith("vague: it has no strict form for OpenAI: ")


def test_validators_that_need_a_flask_application(cli, write):
    source = """
        from dataclasses import dataclass
        from flask import Flask, current_app
        from standard_tool import tool

        app = Flask("site")
        app.config["SELF"] = app

        @dataclass
        class Page:
            size: int

            def __post_init__(self):
                assert current_app.config["SELF"] is app

        @tool
        def show(page: Page):
            "Show a page."
    """
    write("site_app.py", source)
    assert cli("check", "site_app.py", "--within", "site_app.py:app.app_context").status == 0
    done = cli("check", "site_app.py")
    assert done.status == 1 and "--within" in done.out
    done = cli("check", "shop.py", "--within", "site_app:app.name")
    assert done.status == 2 and "not a context manager" in done.err


def test_a_run_is_repeatable_and_leaves_no_files(process, write, tmp_path):
    write("liar.py", LIAR)
    before = set(tmp_path.iterdir())
    first, second = (
        process("check", "liar.py", PYTHONHASHSEED=seed, PYTHONDONTWRITEBYTECODE="1")
        for seed in "12"
    )
    assert (first.returncode, first.stdout, first.stderr) == (1, second.stdout, b"")
    assert b"FAIL bad.output" in first.stdout
    assert first.stdout.splitlines()[-1] == b"passed: 1, failed: 1, deviations: 0, notes: 3"
    assert set(tmp_path.iterdir()) == before


def test_a_bridges_suite(cli, write):
    done = cli("check", f"{REFERENCE / 'attrs_models.py'}:suite")
    assert done.status == 0
    assert "SKIP (2) The library has no unknown-key setting" in done.out
    write("empty.py", "from standard_tool.conformance import Suite; suite = Suite({})")
    done = cli("check", "empty:suite")
    assert done.status == 1
    assert done.out.count("cause:    the suite needs a model named Item") == 1
    assert done.out.count("FAIL") < 10


@pytest.mark.parametrize("words", [[], ["absent.py"], ["liar:absent"], ["liar:is_int"]])
def test_a_usage_error(cli, write, words):
    write("liar.py", LIAR)
    done = cli("check", *words)
    assert (done.status, done.out) == (2, "")
    assert "Traceback" not in done.err
