"""The manual's examples run as scripts, its links lead somewhere, and its messages are real."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import blocks, examples, run_examples

ROOT = Path(__file__).parents[1]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]


def name(page):
    return page.relative_to(ROOT).as_posix()


# The recipes need large packages, so tests/hosts/test_recipes.py runs them.
RUNNABLE = [page for page in PAGES if examples(page) and page.stem not in ("recipes", "tutorial")]


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_examples_run(page, tmp_path):
    done = run_examples(page, tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_tutorial_can_be_followed(tmp_path):
    """Its `sh` blocks succeed, and its `console` blocks print what they show."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def shell(script):
        return subprocess.run(
            script,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    _install, *steps = blocks(TUTORIAL)
    for language, text in steps:
        if language == "python":
            with (tmp_path / "shop.py").open("a", encoding="utf-8") as file:
                file.write(text)
        elif language == "sh":
            done = shell(f"set -e\n{text}")
            assert done.returncode == 0, done.stdout
        elif language == "console":
            for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = session.partition("\n")
                assert shell(command).stdout == shown, command
    assert (tmp_path / "tools.json").exists()


def without_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`]*`", "", without_blocks(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"], ids=name
)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    links = "[1](#a-b) [2](a.md#a-b) [3](b.md) [4](a.md#c) [5](#comment)"
    page.write_text(f"# A, `b`\n{links}\n```python\n# comment\n```\n")
    assert list(broken_links(page)) == ["b.md", "a.md#c", "#comment"]


def test_the_readme_lists_every_page():
    readme = README.read_text("utf-8")
    assert [name(page) for page in PAGES[1:] if f"({name(page)})" not in readme] == []


def test_troubleshooting_quotes_messages_from_the_source():
    strings = "\n".join(
        node.value
        for file in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    page = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")
    messages = re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE)
    parts = [part.strip() for message in messages for part in message.split("...")]
    assert parts
    assert [part for part in parts if part not in strings] == []


def test_the_analyst_example():
    script = ROOT / "examples" / "analyst.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert re.findall(r"audit: analyst (\w+) .* (\w+)", done.stdout) == [
        ("query", "ok"),
        ("query", "tool_error"),
        ("delete_region", "needs_approval"),
        ("delete_region", "ok"),
        ("chart", "ok"),
    ]
    assert re.search(r'reads: {"bars":{"east":45,"north":200,"south":310},.* <image>', done.stdout)


def test_the_main_example():
    script = ROOT / "examples" / "mixed_toolset.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert 'ok        {"order_id":1,"total":"21.00"}' in done.stdout
    assert 'lines.1.qyt: unknown key; did you mean "qty"?' in done.stdout
    assert done.stdout.count("input validation failed: order_id: expected at least 1") == 2
