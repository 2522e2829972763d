"""Reading and running the examples of a Markdown page."""

import re
import subprocess
import sys


def blocks(page):
    """Each fenced block of a page, as its language and its text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def examples(page):
    return [text for language, text in blocks(page) if language == "python"]


def run_examples(page, folder, python_arguments=("page.py",)):
    """Save a page's examples as the script `page.py`, and run Python beside it."""
    (folder / "page.py").write_text("\n".join(examples(page)), "utf-8")
    command = [sys.executable, *python_arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
