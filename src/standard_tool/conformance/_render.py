"""Values as text that tells apart what `==` does not: 1, 1.0 and True; 1.1 and 1.10."""

import datetime
import json
import reprlib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from standard_tool._issues import format_path, shorten
from standard_tool.conformance._models import FIELDS


def render(value: Any) -> str:
    """The same text for equal values, whichever library's records hold them."""
    if isinstance(value, Enum):
        return f"Enum({render(value.value)})"
    if isinstance(value, datetime.date | datetime.time):
        return f"{type(value).__name__}({value.isoformat()})"
    if value is None or isinstance(value, str | int | float | Decimal | UUID | datetime.timedelta):
        return ascii(value)
    if isinstance(value, list):
        return f"[{', '.join(map(render, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(render, value))})"
    if isinstance(value, set | frozenset):
        return f"set({', '.join(sorted(map(render, value)))})"
    if not isinstance(value, Mapping):
        value = {name: getattr(value, name) for name in FIELDS if hasattr(value, name)}
    return "{" + ", ".join(sorted(f"{render(k)}: {render(v)}" for k, v in value.items())) + "}"


def render_issues(issues: Iterable[Any]) -> str:
    return "; ".join(f"{issue.path!a}: {issue.message}" for issue in issues)


def render_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {shorten(str(error), 600)}"


def plain_issues(issues: Iterable[Any]) -> str:
    return "; ".join(f"{format_path(i.path or ()) or '(root)'}: {i.message}" for i in issues)


def show(data: Any, length: int = 600) -> str:
    """An input for people to read, however deep, long or far from JSON it is."""
    try:
        return shorten(json.dumps(data), length)
    except (TypeError, ValueError, RecursionError):
        return shorten(_SHORT.repr(data), length)


_SHORT = reprlib.Repr()
_SHORT.maxdict = 10
