"""Keep stdout for the command's own result, and stderr free of tracebacks."""

import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

_LIBRARIES = (
    "<",
    str(Path(__file__).parent.parent),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Divert what the user's code prints, and what its child processes print."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def summarize(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's code that it passed.

    Python's development mode gives the whole traceback instead.
    """
    if sys.flags.dev_mode:
        return "".join(traceback.format_exception(error)).rstrip()
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({f.filename}:{f.lineno})" for f in frames if not f.filename.startswith(_LIBRARIES)
    ]
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    return cause + "".join(places[-1:])
