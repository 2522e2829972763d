"""A program that follows the manual of the last release keeps working.

`manual/` holds that manual's examples. They change only by the upgrade steps in CHANGELOG.md.
"""

from pathlib import Path

import pytest

from tests.manual import run_examples

PAGES = sorted(Path(__file__).parent.glob("manual/*.md"))

# That manual has `await` outside functions, which a plain script cannot have.
RUNNER = """
import ast, asyncio, pathlib
source = pathlib.Path("page.py").read_bytes()
code = compile(source, "page.py", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if running := eval(code):
    asyncio.run(running)
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_released_examples_run_with_no_deprecation(page, tmp_path):
    flags = [f"-Werror::{kind}Warning" for kind in ("Deprecation", "PendingDeprecation", "Future")]
    done = run_examples(page, tmp_path, [*flags, "-c", RUNNER])
    assert done.returncode == 0, done.stderr
