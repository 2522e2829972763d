"""Values that msgspec does not know: the standard library's, numpy's and pandas'.

Classes are known by name, so that none of their modules is imported for this.
"""

import io
import os
import re
import sys
from collections import abc
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from standard_tool._foreign import look_up
from standard_tool._json import Convert
from standard_tool._jsonschema import Schema, formats, hints
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue

# A range or an iterator is small in memory, yet may fill it as a list, or never end.
_MAX_LAZY_ITEMS = 1_000_000
_NOT_COLLECTIONS = (str, bytes, bytearray, memoryview, set, frozenset, io.IOBase)


class TextType(NamedTuple):
    """A class whose values are sent as strings."""

    expected: str
    """What a string must be, for the message when it is not."""
    keywords: Schema
    load: Callable[[Any, Any], Any] = lambda cls, text: cls(text)
    dump: Convert = str


def _load_path(cls: Any, text: str) -> Any:
    from pathlib import Path

    return Path(text) if cls is os.PathLike else cls(text)


def _explained(what: str, **options: Any) -> TextType:
    """A type with no `format` that a model would know."""
    return TextType(what, {"description": f"{what[0].upper()}{what[1:]}."}, **options)


_PATH = TextType("a path", {hints.PARSED: "path"}, _load_path, os.fsdecode)
_TEXT_TYPES = {
    "pathlib.PurePath": _PATH,
    "os.PathLike": _PATH,
    "posix.DirEntry": _PATH,
    "nt.DirEntry": _PATH,
    "ipaddress.IPv4Address": TextType("an IPv4 address", {"format": "ipv4"}),
    "ipaddress.IPv6Address": TextType(
        "an IPv6 address", {"format": "ipv6", hints.LOOSE_FORMAT: True}
    ),
    "ipaddress.IPv4Network": _explained("an IPv4 network, such as 192.0.2.0/24"),
    "ipaddress.IPv6Network": _explained("an IPv6 network, such as 2001:db8::/32"),
    "ipaddress.IPv4Interface": _explained("an IPv4 address with its prefix, such as 192.0.2.1/24"),
    "ipaddress.IPv6Interface": _explained(
        "an IPv6 address with its prefix, such as 2001:db8::1/32"
    ),
    "zoneinfo.ZoneInfo": _explained("an IANA time zone, such as Europe/Paris"),
    "re.Pattern": _explained(
        "a regular expression in Python's syntax",
        load=lambda cls, text: re.compile(text),
        dump=lambda pattern: os.fsdecode(pattern.pattern),
    ),
    "fractions.Fraction": TextType("a fraction, such as 1/3", {"pattern": formats.FRACTION}),
    "builtins.complex": _explained(
        "a complex number, such as 1+2j", dump=lambda number: str(complex(number)).strip("()")
    ),
}


@lru_cache(maxsize=256)
def text_type(cls: Any) -> TextType | None:
    return look_up(_TEXT_TYPES, cls)


def _bounded_list(lazy: Any) -> list[Any]:
    if len(items := list(islice(lazy, _MAX_LAZY_ITEMS + 1))) > _MAX_LAZY_ITEMS:
        issue = Issue(f"a {type(lazy).__name__} has more than {_MAX_LAZY_ITEMS:,} items")
        raise StandardToolValidationError("output", [issue])
    return items


def _numpy(value: Any) -> Any:
    dtype = value.dtype
    if dtype.kind in "Mm" and re.search(r"[npfa]s\]", dtype.name):  # These would give integers.
        value = value.astype(f"{dtype.kind}8[us]")
    elif dtype.kind in "fc":  # Python has no type for the longest ones.
        value = value.astype(float if dtype.kind == "f" else complex)
    return value.tolist()


def _has_labels(table: Any, *, is_summary: bool) -> bool:
    """Whether an index says more than which row is which.

    Nothing tells integer labels, such as years, from the row numbers that a filter leaves. They
    are kept unless they count from 0, or the rows have some text of their own to be known by.
    """
    index = table.index
    if any(name is not None for name in index.names) or index.dtype.kind not in "iu":
        return True
    return is_summary and index.tolist() != list(range(len(index)))


def _data_frame(frame: Any) -> Any:
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    if len(frame) and _has_labels(frame, is_summary=is_numeric):
        is_repeated = set(frame.index.names) <= set(frame.columns)
        frame = frame.reset_index(drop=is_repeated, allow_duplicates=True)
    names = [
        "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else name
        for name in frame.columns
    ]
    if len(set(names)) < len(names):
        issue = Issue("two columns of a DataFrame have the same name")
        raise StandardToolValidationError("output", [issue])
    return [dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None)]


def _series(series: Any) -> Any:
    index = series.index
    is_tally = str(series.name) in ("count", "proportion")  # `value_counts` labels by value.
    is_summary = series.name is None or series.dtype.kind in "iuf"
    if not (len(series) and (is_tally or _has_labels(series, is_summary=is_summary))):
        return series.tolist()
    return series.to_dict() if index.is_unique and index.nlevels == 1 else series.to_frame()


def _serialized_rows(rows: Any) -> list[Any]:
    """DRF's `many=True` data. Each row keeps its serializer, or it would be serialized again."""
    row_class = sys.modules["rest_framework.utils.serializer_helpers"].ReturnDict
    child = getattr(rows.serializer, "child", None)
    return [row_class(row, serializer=child) if isinstance(row, dict) else row for row in rows]


class ResultType(NamedTuple):
    """A class that a handler may return, but that no model can send."""

    schema: Schema
    dump: Convert


_ARRAY = {"type": "array"}
_RESULT_TYPES = {
    "builtins.range": ResultType({**_ARRAY, "items": {"type": "integer"}}, _bounded_list),
    "collections.UserString": ResultType({"type": "string"}, str),
    "sqlite3.Row": ResultType({"type": "object"}, dict),
    "django.Promise": ResultType({"type": "string"}, str),  # A text that is translated late.
    "django.QuerySet": ResultType(_ARRAY, list),
    "django.BaseManager": ResultType(_ARRAY, lambda related: list(related.all())),
    "rest_framework.ReturnList": ResultType(_ARRAY, _serialized_rows),
    "array.array": ResultType(_ARRAY, list),
    "numpy.ndarray": ResultType(_ARRAY, _numpy),
    "numpy.generic": ResultType({}, _numpy),
    "pandas.DataFrame": ResultType({**_ARRAY, "items": {"type": "object"}}, _data_frame),
    "pandas.Series": ResultType({}, _series),
    "pandas.Index": ResultType(_ARRAY, list),
    "pandas.ExtensionArray": ResultType(_ARRAY, list),
    "pandas.NAType": ResultType({"type": "null"}, lambda _: None),
    "pandas.NaTType": ResultType({"type": "null"}, lambda _: None),
    "pandas.Period": ResultType({"type": "string"}, str),
    "pandas.Interval": ResultType({"type": "string"}, str),
    "pandas.Timestamp": ResultType(
        {"type": "string", "format": "date-time"}, lambda at: at.to_pydatetime(warn=False)
    ),
    "pandas.Timedelta": ResultType(
        {"type": "string", "format": "duration"}, lambda length: length.to_pytimedelta()
    ),
}


@lru_cache(maxsize=256)
def result_type(cls: Any) -> ResultType | None:
    return look_up(_RESULT_TYPES, cls)


def simpler_value(value: Any) -> Any:
    """One step towards JSON for a value of these classes or another collection, else the value."""
    cls: Any = type(value)
    if known := result_type(cls) or text_type(cls):
        return known.dump(value)
    if isinstance(value, _NOT_COLLECTIONS):
        return value
    if isinstance(value, abc.Iterator):
        return _bounded_list(value)
    return list(value) if isinstance(value, abc.Sequence | abc.Set | abc.ValuesView) else value
