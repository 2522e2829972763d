import asyncio
import functools
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SERVE = [sys.executable, "-m", "standard_tool", "serve"]
SHOP = f"{Path(__file__).with_name('shop.py')}:tools"
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}

both_revisions = pytest.mark.parametrize("mode", REVISIONS)


def in_loop(test):
    """Run an async test, and fail it if it hangs."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 180))

    return run


async def appears(path):
    while not path.exists():
        await asyncio.sleep(0.01)


async def check_cancels(call, folder):
    """Start the shop's `wait` with `call(name, arguments)`, give it up, and see its handler end."""
    calling = asyncio.create_task(call("wait", {"folder": str(folder)}))
    await appears(folder / "started")
    calling.cancel()
    await appears(folder / "cancelled")


@contextmanager
def listening(*command):
    """Start a server that logs its URL to stderr, and give the URL."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            log = ""
            while not (url := re.search(r"http://\S+", log)):
                log += process.stderr.readline() or pytest.fail(f"the server ended:\n{log}")
            yield url[0]
        finally:
            process.terminate()
            process.communicate()
