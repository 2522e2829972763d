"""Loads the user's code that TARGET names: `module`, `file.py`, or either with `:attr`.

What that code prints goes to stderr, and its exceptions are shown in one line.
"""

import argparse
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from difflib import get_close_matches
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from standard_tool._tools import Toolset, as_toolset
from standard_tool.cli._module_tools import public_tools

_LIBRARIES = (
    "<",
    str(Path(__file__).parent.parent),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
)


class UsageError(Exception):
    """A mistake on the command line. Its message is printed, and the exit status is 2."""


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help="module:attr or file.py:attr; without :attr, the module's public tools",
    )


def load(target: str, *, again: bool = True) -> Any:
    """Return the attribute that `target` names or, if it names none, the module's public tools.

    Without `again`, a file that has been imported already is not run a second time.
    """
    source, _, attribute = target.rpartition(":")
    # The colon may be that of a Windows drive.
    if not source or attribute.startswith(("/", "\\")):
        source, attribute = target, ""
    with stdout_to_stderr():
        found: Any = _import(source, again)
        if not attribute:
            return _public_tools(found, source)
        for name in attribute.split("."):
            try:
                found = getattr(found, name)
            except AttributeError:
                hint = suggest(name, dir(found))
                raise UsageError(f"{source} has no attribute {attribute!r}{hint}") from None
    return found


def load_tools(target: str) -> Toolset:
    """Do as `load` does, for a command that takes only tools."""
    found = load(target)
    try:
        return as_toolset(found)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{target} is not a tool, a Toolset or a list of tools: {error}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean {near}?" for near in get_close_matches(word, list(known), 1))


def _import(source: str, again: bool) -> ModuleType:
    is_file = source.endswith(".py")
    if is_file and not os.path.isfile(source):
        raise UsageError(f"no such file: {source}")
    if not is_file and (not source or source.startswith(".") or {"/", "\\"} & set(source)):
        raise UsageError(f"{source!r} is neither a module's name nor a .py file")
    try:
        if is_file:
            return _import_file(Path(source).absolute(), again)
        # `python -m` searches the current folder, and the installed command should agree.
        sys.path.insert(0, os.getcwd())
        return import_module(source)
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import {source}: {summarize(error)}") from None


def _import_file(path: Path, again: bool) -> ModuleType:
    # A file inside a package is imported as part of it, so that its relative imports work.
    top = path
    while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
        top = top.parent
    sys.path.insert(0, str(top.parent))
    if top != path:
        parts = path.relative_to(top.parent).with_suffix("").parts
        return import_module(".".join(parts).removesuffix(".__init__"))
    name = path.stem
    while name in sys.modules:
        if not again and getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    # Postponed annotations are resolved through sys.modules.
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _public_tools(module: ModuleType, source: str) -> Toolset:
    try:
        tools = public_tools(module)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{source}: {error}. Choose the tools with {source}:NAME") from None
    if not tools:
        raise UsageError(f"{source} has no public tools; add @tool, or name some as {source}:NAME")
    return tools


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

    Python's development mode prints the whole traceback instead.
    """
    if sys.flags.dev_mode:
        return "".join(traceback.format_exception(error)).rstrip()
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({f.filename}:{f.lineno})" for f in frames if not f.filename.startswith(_LIBRARIES)
    ]
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    return cause + "".join(places[-1:])
