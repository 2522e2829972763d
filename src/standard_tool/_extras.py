"""Errors that name the extra to install, and a package that is older than that extra allows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

_FLOOR = re.compile(r"""([\w.-]+)>=([\d.]+); extra == ['"]([\w-]+)['"]""")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Guard the imports of an extra's packages."""
    advice = f"This needs the {extra!r} extra: install standard-tool[{extra}]."
    # An old version may well import, and go wrong only later.
    if outdated := _outdated(extra):
        raise ImportError(f"{outdated}. {advice}")
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{error}. {advice}", name=error.name) from error


@cache
def _outdated(extra: str) -> str:
    """Name each installed package that is below the floor that our own metadata declares."""
    from importlib import metadata  # It is slow to import, and the core does not need it.

    declared, found = [], []
    with suppress(metadata.PackageNotFoundError):  # A vendored copy has no metadata.
        declared = _FLOOR.findall("\n".join(metadata.requires("standard-tool") or ()))
    for name, floor, owner in declared:
        with suppress(metadata.PackageNotFoundError):
            if owner == extra and _numbers(installed := metadata.version(name)) < _numbers(floor):
                found.append(f"{name} {installed} is too old: {floor} or later is needed")
    return "; ".join(found)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
