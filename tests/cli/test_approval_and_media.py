import io
import os
import subprocess
import sys

import pytest

SOURCE = '''
from standard_tool import Media, tool

@tool(needs_approval=True)
def drop(table: str = "logs") -> str:
    """Drop a table."""
    return f"dropped {table}"

@tool(needs_approval=True)
def vote(yes: bool = False, save_media: str = "") -> list:
    """A tool whose flags have the names of the command's own."""
    return [yes, save_media]

@tool
def draw(names: list[str]):
    """Draw a chart for each name."""
    return [Media(name.encode(), "image/png", name or None) for name in names]
'''


@pytest.fixture
def call(cli, write, monkeypatch):
    write("box.py", SOURCE)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    return lambda words, *more: cli("call", *words.split(), *more)


def test_with_no_terminal_a_call_that_needs_approval_is_refused(call):
    result = call("box.py drop")
    assert (result.status, result.out) == (1, "")
    assert "--yes" in result.err


@pytest.mark.parametrize(
    "words",
    [
        "--yes box.py drop",
        "box.py drop --yes",
        "box.py drop --table logs --yes",
        "box.py drop --yes {}",
        "box.py drop {} --yes",
    ],
)
def test_yes(call, words):
    assert call(words).out == "dropped logs\n"


def test_a_value_does_not_approve(call):
    assert call("box.py drop --table=--yes").status == 1


def test_a_tool_keeps_its_own_flags(call, tmp_path):
    assert call("box.py vote --yes").status == 1
    assert call("--yes box.py vote --yes --save-media out").out == '[true,"out"]\n'
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "out"), [(b"y\n", b"dropped a\xe2\x80\xae\n"), (b"\n", b"")])
def test_a_terminal_is_asked(call, typed, out):
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal, "rb") as stdin:
        keys.write(typed)
        words = ["-m", "standard_tool", "call", "box.py", "drop", r'{"table": "a\u202e"}']
        result = subprocess.run([sys.executable, *words], stdin=stdin, capture_output=True)
    assert result.stderr.startswith(rb'Run drop with {"table": "a\u202e"}? [y/N] ')
    assert (result.stdout, result.returncode) == (out, 0 if out else 1)


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("chart.png", "chart.png"),
        ("", "media.png"),
        ("..", "media.png"),
        ("../up.png", "up.png"),
        ("C:\\folder\\é.png", "é.png"),
        (".profile", "profile.png"),
        ("a\nb?.png", "a_b_.png"),
        ("nul.png", "_nul.png"),
        ("x" * 300 + ".png", "x" * 50 + ".png"),
    ],
)
def test_media_are_saved_in_the_folder_whatever_their_names(call, tmp_path, name, saved):
    result = call("--save-media out/new box.py draw --names", name)
    assert (result.status, result.err) == (0, f"saved {os.path.join('out', 'new', saved)}\n")
    assert (tmp_path / "out" / "new" / saved).read_bytes() == name.encode()


def test_no_file_is_overwritten(call, tmp_path):
    (tmp_path / "a.png").write_text("mine")
    result = call("box.py draw --names a.png a.png --save-media=.")
    assert result.err == "saved a-2.png\nsaved a-3.png\n"
    assert (tmp_path / "a.png").read_text() == "mine"


def test_media_are_saved_only_on_request(call, tmp_path):
    result = call("box.py draw --names a.png")
    assert result.out == '[{"media_type":"image/png","name":"a.png","size":5}]\n'
    assert "--save-media" in result.err
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("folder", ["", "box.py", "--yes"])
def test_a_bad_folder_runs_nothing(call, folder):
    result = call(f"--yes box.py drop --save-media {folder}")
    assert (result.status, result.out) == (2, "")
