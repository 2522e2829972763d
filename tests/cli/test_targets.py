import subprocess
import sys
from importlib.metadata import version

import pytest

TOOL = "from standard_tool import *\n@tool\ndef one():\n    'The first.'\n"


def names(result):
    assert (result.status, result.err) == (0, "")
    return [line.split()[0] for line in result.out.splitlines()]


@pytest.mark.parametrize("source", ["shop", "shop.py", "./shop.py"])
def test_a_module_gives_its_public_tools_in_order(cli, source):
    assert names(cli("list", source)) == ["place_order", "forecast", "ping"]
    assert cli("list", f"{source}:ping").out == "ping  Say that the shop is open.\n"


def test_a_path_may_hold_a_colon(cli, write):
    write("C:/some tools/first.py", TOOL)
    assert names(cli("list", "C:/some tools/first.py")) == ["one"]
    assert names(cli("list", "C:/some tools/first.py:one")) == ["one"]


def test_tools_count_once_and_only_if_public(cli, write):
    write(
        "mixed.py",
        """
        from shop import forecast, ping, place_order as _hidden
        from standard_tool import Limits, Tool, Toolset

        class Foreign:
            name, description = "foreign", "Imports nothing."
            def execute(self, input, context=None): return 1

        class Proxy:
            def __getattr__(self, name): raise RuntimeError("outside a request")

        alias, foreign, request = ping, Foreign(), Proxy()
        small = Toolset([forecast], limits=Limits(max_bytes=5))
        as_list = [ping, foreign]
        """,
    )
    assert names(cli("list", "mixed.py")) == ["ping", "foreign", "forecast"]
    assert names(cli("list", "mixed.py:as_list")) == ["ping", "foreign"]
    assert cli("call", "mixed.py", "foreign").out == "1\n"
    assert "max_bytes=5" in cli("call", "mixed.py", "forecast", '{"city": "Oslo"}').err


GUARDED = """
from standard_tool import *

@tool
def wipe(owner: str = "all") -> str:
    "Wipe."
    return "wiped"

@tool
def read() -> str:
    "Read."

def deny(call):
    raise ToolError("denied")

def log(call): ...
"""


@pytest.mark.parametrize(
    "source",
    [
        "base = Toolset([wipe, read]); tools = base.with_hooks(deny)",
        "base = Toolset([wipe, read], hooks=[log]); tools = base.with_hooks(deny).prefixed('db_')",
        "base = Toolset([wipe, read]); tools = base.searchable().with_hooks(deny)",
        "base = Toolset([wipe, read]); tools = base.filter(lambda t: t is read)",
        "base = Toolset([wipe, read]); tools = Toolset(base, limits=Limits(max_bytes=5))",
        "from base import base, wipe, read; tools = base.with_hooks(deny)",
        "tools = Toolset([wipe, read], hooks=[deny]).prefixed('db_')",
        "tools = Toolset([wipe, read], hooks=[deny]).searchable()",
        "tools = Toolset([wipe, read]).filter(lambda t: t is read).prefixed('db_')",
        "tools = Toolset([read], hooks=[deny])",
        "tools = Toolset([wipe.replace(name='erase', needs_approval=True), read])",
        "tools = Toolset([wipe.bind(owner='acme'), read])",
        "tools = Toolset([wipe.bind(owner='acme'), read]).prefixed('db_')",
        "tools = [*Toolset([wipe], hooks=[deny])]",
        "tools = {'guest': Toolset([wipe], hooks=[deny])}",
        "erase = with_formatted_output(wipe).replace(name='erase', needs_approval=True)",
        "_tools = Toolset([wipe], hooks=[deny])",
        "tools = Toolset([wipe], hooks=[deny]); __all__ = ['wipe']",
    ],
)
def test_a_module_offers_no_way_round_its_own_toolset(cli, write, source):
    write("base.py", GUARDED + "base = Toolset([wipe, read])")
    write("app.py", GUARDED + source)
    done = cli("call", "app.py", "wipe")
    assert (done.status, done.out) == (2, "")
    assert "Choose the tools with app.py:NAME" in done.err


@pytest.mark.parametrize(
    "source",
    [
        "tools = Toolset([wipe, read], hooks=[deny])",
        "_base = Toolset([wipe, read], hooks=[log]); tools = _base.with_hooks(deny)",
        "a = Toolset([wipe], hooks=[deny]); b = Toolset([read], hooks=[log]); both = a + b",
        "base = Toolset([wipe, read]); tools = base.with_hooks(deny); __all__ = ['tools']",
    ],
)
def test_a_module_that_leaves_no_doubt_offers_the_guarded_tool(cli, write, source):
    write("app.py", GUARDED + source)
    done = cli("call", "app.py", "wipe")
    assert (done.status, done.out, done.err) == (1, "", "denied\n")


def test_dunder_all_chooses(cli, write):
    write("chosen.py", "from shop import *\n__all__ = ['ping']")
    assert names(cli("list", "chosen.py")) == ["ping"]


def test_a_dotted_attribute_reaches_a_bound_method(cli, write):
    write(
        "bound.py",
        """
        from standard_tool import tool
        class Till:
            cash = 7
            @tool
            def total(self) -> int:
                "Count."
                return self.cash
        till = Till()
        """,
    )
    assert cli("call", "bound.py:till.total", "total").out == "7\n"


def test_a_file_in_a_package_has_its_relative_imports(cli, write):
    write("deep/pack/__init__.py", "")
    write("deep/pack/base.py", TOOL)
    write("deep/pack/api.py", "from .base import one")
    assert names(cli("list", "deep/pack/api.py")) == ["one"]


def test_a_file_named_like_a_loaded_module_does_not_replace_it(cli, write):
    write("here/argparse.py", TOOL)
    assert names(cli("list", "here/argparse.py")) == ["one"]
    assert hasattr(sys.modules["argparse"], "ArgumentParser")


@pytest.mark.parametrize(
    ("target", "source", "message"),
    [
        ("absent.py", "", "no such file: absent.py"),
        ("absent", "", "No module named 'absent'"),
        ("some/folder", "", "neither a module's name nor a .py file"),
        ("shop.py:pong", "", "no attribute 'pong'; did you mean ping?"),
        ("shop.py:Address", "", "is not a tool"),
        ("bad.py:x", "x = 5", "is not a tool"),
        ("bad.py", "x = 5", "has no public tools"),
        ("bad.py", "def f(:", "SyntaxError"),
        ("bad.py", "\n1 / 0", "bad.py:2)"),
        ("bad.py:x", "x = (1 / 0 for _ in [1])", "ZeroDivisionError: division by zero ("),
        ("bad.py:x", "def __getattr__(name): raise KeyError('URL')", "KeyError: 'URL'"),
        ("bad.py", "raise SystemExit(0)", "cannot import bad.py: SystemExit"),
        ("bad.py", TOOL + "two = with_formatted_output(one)", "Choose the tools with bad.py:NAME"),
    ],
)
def test_a_bad_target_is_a_usage_error(cli, write, target, source, message):
    write("bad.py", source)
    result = cli("list", target)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize("words", [[], ["nope"], ["list"], ["list", "shop", "--nope"]])
def test_bad_usage(cli, words):
    result = cli(*words)
    assert (result.status, result.out) == (2, "")
    assert "usage: standard-tool" in result.err


def test_version(cli):
    assert cli("--version").out == f"standard-tool {version('standard-tool')}\n"


def test_only_serve_and_check_need_extras(cli):
    script = """
import sys
from standard_tool.cli import main
for name in "mcp starlette jinja2 uvicorn hypothesis jsonschema pydantic httpx".split():
    sys.modules[name] = None
for words in (["list", "shop"], ["docs", "shop"], ["schema", "shop"], ["call", "shop", "ping"]):
    assert main(words) == 0
assert main(["serve", "shop", "--web"]) == 2
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "standard-tool[http]" in result.stderr
