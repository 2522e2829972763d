import json
import subprocess
import sys
from pathlib import Path

import pytest

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
PROPERTIES = {
    "zip": STRING,
    "user_id": INTEGER,
    "ratio": {"type": "number"},
    "loud": {"type": "boolean"},
    "cache": {"type": "boolean"},
    "no_cache": STRING,
    "help": STRING,
    "name": STRING,
    "target": STRING,
    "note": {"type": ["string", "null"]},
    "limit": {"anyOf": [INTEGER, {"const": "all"}, {"type": "null"}]},
    "code": {"anyOf": [INTEGER, STRING]},
    "level": {"enum": [1, 2, "007"]},
    "price": {"type": ["number", "string"], "format": "decimal"},
    "anything": {},
    "tags": {"type": "array", "items": STRING},
    "pair": {"type": "array", "prefixItems": [STRING, INTEGER]},
    "labels": {"type": "object", "additionalProperties": INTEGER},
    "home": {"$ref": "#/$defs/Place"},
    "a-b": STRING,
    "a_b": STRING,
}
PLACE = {"type": "object", "properties": {"zip": STRING, "near": {"$ref": "#/$defs/Place"}}}


@pytest.fixture
def echo(cli, write):
    def call(*words, schema=None):
        schema = schema or {"type": "object", "properties": PROPERTIES, "$defs": {"Place": PLACE}}
        write(
            "echo.py",
            f"""
            from standard_tool import Toolset, standard_tool
            tools = Toolset([standard_tool(
                name="echo", description="Echo.", input_schema={schema!r}, execute=lambda x: [x]
            )], repair=False)
            """,
        )
        return cli("call", "echo.py", "echo", *words)

    return call


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", {}),
        ("--zip 007", {"zip": "007"}),
        ("--zip 5 --name true --target [1]", {"zip": "5", "name": "true", "target": "[1]"}),
        ("--zip= --name=--x=y --target -h", {"zip": "", "name": "--x=y", "target": "-h"}),
        ("--zip @file --name -", {"zip": "@file", "name": "-"}),
        ("--user-id -5 --ratio -1e-3", {"user_id": -5, "ratio": -0.001}),
        ("--user_id 007 --ratio .5", {"user_id": 7, "ratio": 0.5}),
        ("--user-id 9007199254740993", {"user_id": 9007199254740993}),
        ("--loud --zip 1", {"loud": True, "zip": "1"}),
        ("--no-loud", {"loud": False}),
        ("--loud false --cache=true", {"loud": False, "cache": True}),
        ("--no-cache x", {"no_cache": "x"}),
        ("--help me", {"help": "me"}),
        ("--note null --limit null", {"note": "null", "limit": None}),
        ("--limit 5 --code 5", {"limit": 5, "code": "5"}),
        ("--limit all --level 2", {"limit": "all", "level": 2}),
        ("--level 007 --price 1.10", {"level": "007", "price": "1.10"}),
        ("--anything 007", {"anything": "007"}),
        ("--anything [7]", {"anything": [7]}),
        ("--tags 1", {"tags": ["1"]}),
        ("--tags 1 -2 --zip x --tags 3", {"tags": ["1", "-2", "3"], "zip": "x"}),
        ('--tags ["a","b"] --pair 1 2', {"tags": ["a", "b"], "pair": ["1", 2]}),
        ('--tags [] --labels {"a":1}', {"tags": [], "labels": {"a": 1}}),
        ("--home.zip 01 --home.near {}", {"home": {"zip": "01", "near": {}}}),
        ("--a-b 1 --a_b 2", {"a-b": "1", "a_b": "2"}),
    ],
)
def test_flags(echo, words, expected):
    result = echo(*words.split())
    assert (result.status, result.err) == (0, "")
    # Compared as text, because True == 1.
    assert result.out == json.dumps([expected], separators=(",", ":")) + "\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--zap 1", 2, "unknown flag --zap; did you mean --zip?"),
        ("-z", 2, "unknown flag -z"),
        ("--zip", 2, "--zip needs a value"),
        ("--zip --loud", 2, "--zip needs a value"),
        ("--zip 1 --zip 2", 2, "more than once"),
        ("--loud --no-loud", 2, "more than once"),
        ("--zip 1 2", 2, "unexpected argument '2'"),
        ("{} --zip 1", 2, "either one JSON argument or flags"),
        ("--home.zip 1 --home {}", 2, "give --home or --home.zip, not both"),
        ("@absent.json", 2, "cannot read 'absent.json'"),
        ("@.", 2, "cannot read '.'"),
        ("{zip:1}", 1, "invalid JSON"),
        ("in.json", 1, "name a file as @FILE"),
        ("--user-id 1.5 --loud yes", 1, "loud: expected a boolean, got a string; user_id: "),
        ("--ratio nan", 1, "ratio: "),
        ("--ratio 1e999", 1, "ratio: "),
        ("--ratio 1,5", 1, "ratio: "),
    ],
)
def test_mistakes(echo, words, status, message):
    result = echo(*words.split())
    assert (result.status, result.out) == (status, "")
    assert message in result.err


@pytest.mark.parametrize("flag", ["--help", "-h"])
def test_help_shows_the_flags_even_beside_a_field_named_help(echo, flag):
    result = echo(flag)
    assert result.status == 0
    for line in ("--user-id VALUE", "--loud, --no-loud", "--home.near JSON", "--a_b VALUE"):
        assert f"  {line}\n" in result.out


def test_help_shows_descriptions_bounds_and_defaults(cli):
    shown = cli("call", "shop", "forecast", "--help").out
    assert "The weather in a city." in shown
    assert "The city's name.\n      (string, required)" in shown
    assert "(integer, default 3, at least 1, at most 14)" in shown


def test_input_that_is_not_an_object(echo):
    assert echo("-5", schema=INTEGER).out == "[-5]\n"
    assert "no flags. Give JSON: integer." in echo("--help", schema=INTEGER).out


def test_an_unknown_tool_is_a_usage_error(cli):
    result = cli("call", "shop", "forcast")
    assert result.status == 2
    assert 'did you mean "forecast"?' in result.err


def test_repairs_are_reported(cli):
    result = cli("call", "shop", "forecast", '{"city": "Oslo", "days": "2"}')
    assert json.loads(result.out) == {"city": "Oslo", "days": 2}
    assert result.err.startswith("repaired: days: ")


def test_a_file_saved_on_windows(cli):
    Path("in.json").write_bytes('\ufeff{\r\n  "city": "Zürich"\r\n}\r\n'.encode())
    assert cli("call", "shop", "forecast", "@in.json").out == '{"city":"Zürich","days":3}\n'
    Path("in.json").write_bytes('{"city": "Zürich"}'.encode("cp1252"))
    result = cli("call", "shop", "forecast", "@in.json")
    assert (result.status, result.out) == (1, "")
    assert "not UTF-8" in result.err


def test_a_file_in_the_home_folder(cli, write, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    write("home/in.json", '{"city": "Oslo"}')
    assert cli("call", "shop", "forecast", "@~/in.json").out == '{"city":"Oslo","days":3}\n'


def test_stdin_and_stdout_are_utf8_whatever_the_locale(process):
    sent = '\ufeff{"city": "東京"}\r\n'.encode()
    result = process("call", "shop", "forecast", "-", stdin=sent, PYTHONIOENCODING="cp1252")
    assert (result.returncode, json.loads(result.stdout)["city"]) == (0, "東京")


def test_a_tool_error_is_its_message(cli):
    result = cli("call", "shop", "forecast", "--city", "Atlantis")
    assert (result.status, result.out, result.err) == (1, "", "no station there\n")


def test_a_crash_gives_its_cause_and_place_without_a_traceback(process):
    result = process("call", "shop", "forecast", "--city", "crash")
    assert (result.returncode, result.stdout) == (1, b"")
    _, cause = result.stderr.decode().splitlines()
    assert cause.startswith("RuntimeError: ")
    assert "shop.py:" in cause


def test_development_mode_gives_the_traceback(process):
    result = process("call", "shop", "forecast", "--city", "crash", PYTHONDEVMODE="1")
    assert result.returncode == 1
    assert b"Traceback" in result.stderr


@pytest.mark.parametrize("error", ["SystemExit(0)", "asyncio.CancelledError()"])
def test_a_tool_that_exits_has_failed(cli, write, error):
    source = "import asyncio\nfrom standard_tool import tool\n@tool\ndef stop():\n 'Stop.'\n raise "
    write("stop.py", source + error)
    result = cli("call", "stop.py", "stop")
    assert (result.status, result.out) == (1, "")
    assert "gave no result" in result.err


def test_what_a_tool_prints_goes_to_stderr(process, write):
    write(
        "noisy.py",
        """
        import os, sys
        from standard_tool import tool
        print("import")
        @tool
        def noisy() -> int:
            "Print."
            print("print")
            sys.__stdout__.write("original ")
            os.system("echo child")
            return 1
        """,
    )
    result = process("call", "noisy.py", "noisy")
    assert result.stdout.split() == [b"1"]
    assert sorted(result.stderr.split()) == [b"child", b"import", b"original", b"print"]


def test_a_closed_pipe_is_quiet(cli):
    command = [sys.executable, "-m", "standard_tool", "call", "shop", "forecast", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as child:
        child.stdout.close()
        child.stdin.write(b'{"city": "Oslo"}')
        child.stdin.close()
        assert child.stderr.read() == b""
    assert child.returncode == 141


def test_progress_goes_to_stderr(cli, write):
    source = """
        from standard_tool import report_progress, tool

        @tool
        def work() -> int:
            "Work."
            report_progress(0.5)
            report_progress(2, 2, "done\\x1b")
            return 7
    """
    write("slow.py", source)
    done = cli("call", "slow.py", "work")
    assert (done.out, done.err) == ("7\n", "progress: 0.5\nprogress: 2/2 done\n")


def test_flags_keep_every_digit(echo):
    long = "12345678901234567.89"
    schema = {"properties": {"prices": {"type": "array", "items": PROPERTIES["price"]}}}
    for words in (["--prices", long], ["--prices", f"[{long}]"], [f'{{"prices": [{long}]}}']):
        ran = echo(*words, schema={"type": "object", **schema})
        assert json.loads(ran.out) == [{"prices": [long]}]
