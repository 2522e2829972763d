"""Reading and running the Python examples of a Markdown page."""

import re
import subprocess
import sys

RUNNER = """
import ast, asyncio, pathlib
source = pathlib.Path("page.py").read_bytes()
code = compile(source, "page.py", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if running := eval(code):
    asyncio.run(running)
"""


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_examples(page, folder, *python_flags):
    """Run a page's examples as one program, in a process of its own."""
    (folder / "page.py").write_text("\n".join(examples(page)), "utf-8")
    command = [sys.executable, *python_flags, "-c", RUNNER]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
