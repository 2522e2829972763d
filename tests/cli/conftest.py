import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

from standard_tool.cli import main


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    """Run the command in this process, in a folder that holds `shop.py`."""
    (tmp_path / "shop.py").write_bytes(Path(__file__).with_name("shop.py").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*words):
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    yield run
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__dict__", {}).get("__file__")):
            del sys.modules[name]


@pytest.fixture
def process(cli):
    """Run the command as a user does."""

    def run(*words, stdin=b"", **env):
        command = [sys.executable, "-m", "standard_tool", *words]
        return subprocess.run(command, input=stdin, capture_output=True, env=os.environ | env)

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(dedent(text), encoding="utf-8")

    return write
