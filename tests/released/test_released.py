"""A program that follows the manual of the last release keeps working.

`manual/` holds that manual's examples. They change only by the upgrade steps in CHANGELOG.md.
"""

from pathlib import Path

import pytest

from tests.manual import run_examples

PAGES = sorted(Path(__file__).parent.glob("manual/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_released_examples_run_with_no_deprecation(page, tmp_path):
    flags = [f"-Werror::{kind}Warning" for kind in ("Deprecation", "PendingDeprecation", "Future")]
    done = run_examples(page, tmp_path, *flags)
    assert done.returncode == 0, done.stderr
