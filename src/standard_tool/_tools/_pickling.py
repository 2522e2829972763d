"""Pickle a module-level object by its name, as functions are, since it may hold lambdas."""

import sys
from importlib import import_module
from types import FrameType
from typing import Any


def calling_frame() -> FrameType:
    """The nearest frame outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("standard_tool."):
        frame = frame.f_back
    return frame


def calling_module() -> str:
    return str(calling_frame().f_globals.get("__name__"))


def by_name(thing: object, module: str) -> tuple[Any, ...] | None:
    """A `__reduce__` value, if `thing` is a global of `module`."""
    names = getattr(sys.modules.get(module), "__dict__", {})
    found = [name for name, value in list(names.items()) if value is thing]
    return (_load, (module, found[0])) if found else None


def _load(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
