"""Python data in, a private copy of plain JSON data out, within the limits."""

import datetime
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from standard_tool._json._limits import (
    MAX_ISSUES,
    STACK_EXHAUSTED,
    InvalidData,
    Limits,
    too_deep,
    too_large,
)
from standard_tool._json._plain import copy_if_plain
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue

Path = tuple[str | int, ...]
Convert = Callable[[Any], Any]
"""Gives the stand-in for an object that is not JSON, or the object itself if it has none."""

LARGEST = sys.float_info.max

_SCALARS = (datetime.date, datetime.time, datetime.timedelta, UUID, Decimal)
_JSON_CLASSES = (str, int, float, bool, list, dict)
_NOT_JSON = "expected a JSON value"
_NOT_FINITE = "expected a finite number that a float can hold"
_NOT_UNICODE = "expected Unicode text, got a lone surrogate"


def path_order(path: Path) -> list[tuple[bool, str | int]]:
    return [(isinstance(key, str), key) for key in path]


def in_order(issues: Any) -> tuple[Issue, ...]:
    """The first issues by path, each once."""
    ordered = sorted(dict.fromkeys(issues), key=lambda issue: path_order(issue.path))
    return tuple(ordered[:MAX_ISSUES])


def member_order(member: Any) -> tuple[str, Any]:
    """A sort key for JSON values of any types."""
    if type(member) in (int, float):
        return "number", member
    return type(member).__name__, member if isinstance(member, str) else repr(member)


def json_form(value: Any) -> Any:
    """Convert the standard library's values that stand for a JSON value."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(map(json_form, value), key=member_order)
    if isinstance(value, datetime.date | datetime.time) and type(value).__module__ != "datetime":
        return value.isoformat()
    if isinstance(value, _SCALARS):
        import msgspec

        return msgspec.to_builtins(value, enc_hook=str)
    return value


def copy_json(value: Any, limits: Limits, convert: Convert | None = None) -> Any:
    """Copy `value` as plain JSON data, or raise `InvalidData`."""
    if (data := copy_if_plain(value, limits)) is not None:
        return data
    copier = _Copier(limits, convert)
    try:
        data = copier.copy(value)
    except RecursionError:
        raise InvalidData(STACK_EXHAUSTED) from None
    if copier.size > limits.max_bytes:
        raise too_large(limits)
    if copier.issues:
        raise InvalidData(*in_order(copier.issues))
    return data


class _Copier:
    def __init__(self, limits: Limits, convert: Convert | None) -> None:
        self.limits = limits
        self.convert = convert
        self.size = 0  # Never more than the length of the JSON text.
        self.path: list[str | int] = []
        self.issues: list[Issue] = []
        self.open: set[int] = set()
        # A container met again is not walked again. Holding it keeps its id from being reused.
        self.done: dict[int, tuple[Any, Any, int, int]] = {}

    def copy(self, value: Any) -> Any:
        kind = type(value)
        if kind is dict or kind is list:
            return self.container(value)
        if kind is str:
            return self.text(value)
        if value is None or kind is bool:
            return value
        if kind is int or kind is float:
            return value if -LARGEST <= value <= LARGEST else self.stand_in(value, _NOT_FINITE)
        if isinstance(value, Mapping | list) or (self.convert and isinstance(value, tuple)):
            return self.container(value)
        if isinstance(value, str):
            return self.text(str.__str__(value))
        if isinstance(value, int | float):
            return self.copy(int(value) if isinstance(value, int) else float(value))
        return self.stand_in(value, f"{_NOT_JSON}, got {kind.__name__}")

    def stand_in(self, value: Any, otherwise: str) -> Any:
        """Copy what `convert` puts in the place of `value`, or refuse it in these words."""
        converted = self.converted(value)
        return self.refuse(otherwise) if converted is value else self.copy(converted)

    def converted(self, value: Any) -> Any:
        try:
            return self.convert(value) if self.convert else value
        except StandardToolValidationError as error:
            raise InvalidData(*error.issues).under(*self.path) from None

    def text(self, value: str) -> str:
        try:
            self.size += 2 + len(value if value.isascii() else value.encode())
        except UnicodeEncodeError:
            self.refuse(_NOT_UNICODE)
        return value

    def container(self, value: Any) -> Any:
        identity, path = id(value), self.path
        depth, before = len(path), self.size
        if (done := self.done.get(identity)) and depth <= done[2]:
            self.size += done[3]
            return done[1]
        if depth >= self.limits.max_depth or identity in self.open:
            raise too_deep(self.limits, cycle=identity in self.open)
        self.size += 1 + len(value)
        if self.size > self.limits.max_bytes:
            raise too_large(self.limits)
        self.open.add(identity)
        is_array = isinstance(value, list | tuple)
        result: Any = list(value) if is_array else self.with_text_keys(value)
        for key, item in enumerate(result) if is_array else result.items():
            kind = type(item)
            if kind is str and item.isascii():
                self.size += 2 + len(item)
            elif (kind is int or kind is float) and -LARGEST <= item <= LARGEST:
                self.size += 1
            else:
                path.append(key)
                result[key] = self.copy(item)
                path.pop()
        self.open.remove(identity)
        self.done[identity] = (value, result, depth, self.size - before)
        return result

    def with_text_keys(self, value: Mapping[Any, Any]) -> dict[str, Any]:
        result = {}
        for key, item in value.items():
            if type(key) is str and key.isascii():
                self.size += 3 + len(key)
            elif (key := self.key(key)) is None:
                continue
            if key in result:
                self.refuse("two keys are the same as text")
            result[key] = item
        return result

    def key(self, key: Any) -> str | None:
        if self.convert:
            while type(key) not in _JSON_CLASSES and (converted := self.converted(key)) is not key:
                key = converted
            if type(key) in (int, float, bool) and -LARGEST <= key <= LARGEST:
                key = str(key).lower()
        if not isinstance(key, str):
            self.refuse(f"expected strings as keys, got {type(key).__name__}")
            return None
        self.path.append(key := str.__str__(key))
        self.text(key)
        self.path.pop()
        return str(key)

    def refuse(self, message: str) -> Any:
        self.issues.append(Issue(message, tuple(self.path)))
        if len(self.issues) >= MAX_ISSUES:
            raise InvalidData(*in_order(self.issues))
