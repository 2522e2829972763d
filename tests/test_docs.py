"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import examples, run_examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name(page):
    return page.relative_to(ROOT).as_posix()


# The recipes need large packages, so tests/hosts/test_recipes.py runs them.
RUNNABLE = [page for page in PAGES if examples(page) and page.name != "recipes.md"]


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_examples_run(page, tmp_path):
    done = run_examples(page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [name(page) for page in PAGES[1:] if f"({name(page)})" not in readme] == []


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
