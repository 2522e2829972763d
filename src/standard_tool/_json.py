"""JSON text and data: parsing, copying and encoding, within limits."""

import codecs
import datetime
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import partial, reduce
from itertools import accumulate
from math import isfinite
from operator import getitem
from typing import Any, Literal
from uuid import UUID

import jiter
import msgspec

from standard_tool._issues import format_issues, shorten
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue

Path = tuple[str | int, ...]
Convert = Callable[[Any], Any]
"""Returns a replacement for an object that is not JSON, or the object itself if it has none."""


class ExactNumber(float):
    """The nearest float to a number that a float may have altered, with the digits as written.

    `encode` writes those digits. A copy has a plain float instead, unless its `Digits` says else.
    """

    written: Decimal


Digits = Callable[[Any, Path, ExactNumber], Any]
"""Returns what stands for a number at a path of the data, where that has the nearest float."""


def keep_digits(data: Any, path: Path, number: ExactNumber) -> ExactNumber:
    """The `Digits` for data that is only passed on."""
    return number


MAX_ISSUES = 20
DEEPEST = 200
"""jiter parses no deeper."""
LARGEST = sys.float_info.max
INEXACT = 2**53
"""From here on, several integers are read as the same float."""
STACK_EXHAUSTED = Issue("nested deeper than the depth that Python's recursion limit allows")


@dataclass(frozen=True, slots=True)
class Limits:
    """The bounds on one call through a Toolset.

    Args:
        max_bytes: How large the arguments may be, as JSON text.
        max_depth: How deeply their arrays and objects may nest. At most 200.
        max_text: How many characters of a result's `text` a model reads. The rest is cut, with a
            note that says so, and `data` stays whole. None cuts nothing.
    """

    max_bytes: int = 10 * 2**20
    max_depth: int = 64
    max_text: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.max_bytes, int) or self.max_bytes < 1:
            raise ValueError(f"max_bytes must be a positive integer, not {self.max_bytes!r}")
        if self.max_text is not None and (not isinstance(self.max_text, int) or self.max_text < 1):
            raise ValueError(f"max_text must be a positive integer or None, not {self.max_text!r}")
        if not isinstance(self.max_depth, int) or not 1 <= self.max_depth <= DEEPEST:
            raise ValueError(
                f"max_depth must be an integer from 1 to {DEEPEST}, not {self.max_depth!r}"
            )


# Data from the program itself is held to the depth alone. The size here only stops a list that
# holds itself twice at each of many levels, which is small in memory and endless to check.
PROGRAM_LIMITS = Limits(max_bytes=2**30)
OUTPUT_LIMITS = Limits(max_bytes=2**30, max_depth=DEEPEST)


class InvalidData(StandardToolValidationError):
    """A validation error inside the package. Its message is formatted only if it is read.

    A bridge's converters raise and catch the public class, so this one passes through them as it
    is. Ports raise only this one, which tells it from an error that a user's code lets escape.

    Attributes:
        kind: The `kind` of the `ToolResult` that reports it.
    """

    def __init__(self, *issues: Issue, kind: str = "invalid_input") -> None:
        self.issues = issues
        self.kind = kind

    @property
    def target(self) -> Literal["input", "output"]:  # type: ignore[override]
        return "output" if self.kind == "invalid_output" else "input"

    def __str__(self) -> str:
        return f"{self.target} validation failed: {format_issues(self.issues)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.public().__reduce__()

    def public(self) -> StandardToolValidationError:
        """The same error, for a user to catch."""
        error = StandardToolValidationError(self.target, self.issues)
        error.__cause__ = self.__cause__
        return error

    def under(self, *keys: str | int) -> "InvalidData":
        """The same error, with `keys` in front of each path."""
        moved = [Issue(issue.message, (*keys, *issue.path)) for issue in self.issues]
        return InvalidData(*moved, kind=self.kind)


def too_large(limits: Limits) -> InvalidData:
    issue = Issue(f"larger than the size limit (max_bytes={limits.max_bytes})")
    return InvalidData(issue, kind="too_large")


def too_deep(limits: Limits, *, cycle: bool = False) -> InvalidData:
    cause = "contains itself (a cycle), so it is" if cycle else "nested"
    return InvalidData(Issue(f"{cause} deeper than the depth limit (max_depth={limits.max_depth})"))


def in_order(issues: Iterable[Issue]) -> tuple[Issue, ...]:
    """The first issues by path, each once."""
    ordered = sorted(
        dict.fromkeys(issues), key=lambda issue: [(isinstance(k, str), k) for k in issue.path]
    )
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
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta | UUID | Decimal):
        return msgspec.to_builtins(value, enc_hook=str)
    return value


def copy_json(
    value: Any, limits: Limits, convert: Convert | None = None, digits: Digits | None = None
) -> Any:
    """Copy `value` as plain JSON data, or raise `InvalidData`."""
    if (type(value) is dict or type(value) is list) and _is_plain_json(value, limits):
        return msgspec.to_builtins(value)  # A native copy, which saves two thirds of the time.
    copier = _Copier(limits, convert)
    try:
        data = copier.copy(value, ())
    except RecursionError:
        raise InvalidData(STACK_EXHAUSTED) from None
    if copier.size > limits.max_bytes:
        raise too_large(limits)
    if copier.issues:
        raise InvalidData(*in_order(copier.issues))
    if digits is None:
        return data
    root: Any = [data]
    for path, number in copier.exact_numbers:
        *keys, last = 0, *path
        reduce(getitem, keys, root)[last] = digits(data, path, number)
    return root[0]


# Anything larger may be a few containers that are shared, which only `_Copier` can tell.
_MEASURED_SIZE = 2**20
# A small value can repeat a long key only so often, which saves measuring its keys.
_UNMEASURED_KEYS = _MEASURED_SIZE - 500
_pack = msgspec.msgpack.Encoder(order="deterministic").encode


def _is_plain_json(container: Any, limits: Limits) -> bool:
    """Whether an array or object is plain JSON, as an SDK passes it, and well within the limits."""
    try:
        if _room_left(container, limits.max_depth, _MEASURED_SIZE) < 0:
            return False
        # Packing refuses keys that are not strings, lone surrogates and huge integers. What
        # counts against the limit is at most three times as long.
        return 3 * len(_pack(container)) <= limits.max_bytes
    except (TypeError, UnicodeEncodeError, OverflowError, RecursionError):
        return False


def _room_left(container: Any, depth: int, room: int) -> int:
    """Take a container's length, at every level, from `room`. Negative if it is not plain JSON."""
    room -= len(container)
    if room < 0 or not depth:
        return -1
    if type(container) is dict:
        if room < _UNMEASURED_KEYS:
            room -= len("".join(container))
        container = container.values()
    for item in container:
        kind = type(item)
        if kind is str:
            room -= len(item)
        elif kind is int:
            continue
        elif kind is float:
            if not isfinite(item):
                return -1
        elif kind is dict or kind is list:
            room = _room_left(item, depth - 1, room)
        elif kind is not bool and item is not None:
            return -1
    return room


_JSON_CLASSES = (str, int, float, bool, list, dict)
_REMEMBERED_SIZE = 1000


class _Copier:
    def __init__(self, limits: Limits, convert: Convert | None) -> None:
        self.limits = limits
        self.convert = convert
        self.size = 0  # Never more than the length of the JSON text.
        self.issues: list[Issue] = []
        self.exact_numbers: list[tuple[Path, ExactNumber]] = []
        self.open: set[int] = set()
        # A large container is walked once, however often it is shared. Holding on to it keeps
        # its id from being reused.
        self.copied: dict[int, tuple[Any, Any, int, int]] = {}

    def copy(self, value: Any, path: Path) -> Any:
        kind = type(value)
        if kind is dict or kind is list:
            return self.container(value, path)
        if value is None or kind is bool:
            return value
        if isinstance(value, str):
            return self.text(value, path)
        if kind is int or kind is float:
            if -LARGEST <= value <= LARGEST:
                return value
            problem = "expected a finite number that a float can hold"
        elif isinstance(value, list | Mapping) or (self.convert and kind is tuple):
            return self.container(value, path)
        elif isinstance(value, int | float):
            if isinstance(value, ExactNumber):
                self.exact_numbers.append((path, value))
            return self.copy(int(value) if isinstance(value, int) else float(value), path)
        else:
            problem = f"expected a JSON value, got {kind.__name__}"
        if (converted := self.converted(value, path)) is value:
            return self.report(problem, path)
        return self.copy(converted, path)

    def container(self, value: Any, path: Path) -> Any:
        """Copy an array or an object. The usual members are handled in line, to save calls."""
        depth = len(path)
        if (known := self.copied.get(id(value))) and depth <= known[2]:
            self.size += known[3]
            return known[1]
        if depth >= self.limits.max_depth or id(value) in self.open:
            raise too_deep(self.limits, cycle=id(value) in self.open)
        self.open.add(id(value))
        before, size = self.size, 1 + len(value)
        result: Any
        if isinstance(value, list | tuple):
            result = list(value)
            members = enumerate(result)
        else:
            result = dict(value.items())
            for key in result:
                if type(key) is not str or not key.isascii():
                    result, size = self.with_text_keys(result, path), 1
                    break
                size += len(key) + 3
            members = result.items()
        for key, item in members:
            kind = type(item)
            if kind is str and item.isascii():
                size += len(item) + 2
            elif (kind is int or kind is float) and -LARGEST <= item <= LARGEST:
                size += 1
            else:
                result[key] = self.copy(item, (*path, key))
        self.open.remove(id(value))
        self.size = size = self.size + size
        if size > self.limits.max_bytes:
            raise too_large(self.limits)
        if size - before > _REMEMBERED_SIZE:
            self.copied[id(value)] = (value, result, depth, size - before)
        return result

    def with_text_keys(self, value: dict[Any, Any], path: Path) -> dict[str, Any]:
        result = {}
        for key, item in value.items():
            while type(key) not in _JSON_CLASSES and (new := self.converted(key, path)) is not key:
                key = new
            if self.convert and type(key) in (int, float, bool) and -LARGEST <= key <= LARGEST:
                key = str(key).lower()
            if not isinstance(key, str):
                self.report(f"expected strings as keys, got {type(key).__name__}", path)
                continue
            if (key := self.text(key, (*path, str.__str__(key)))) in result:
                self.report("two keys are the same as text", path)
            result[key] = item
        return result

    def text(self, value: str, path: Path) -> str:
        value = str.__str__(value)  # A plain string, also of an enum's member.
        try:
            self.size += 2 + len(value.encode())
        except UnicodeEncodeError:
            self.report("expected Unicode text, got a lone surrogate", path)
        if self.size > self.limits.max_bytes:
            raise too_large(self.limits)
        return value

    def converted(self, value: Any, path: Path) -> Any:
        try:
            return self.convert(value) if self.convert else value
        except StandardToolValidationError as error:
            raise InvalidData(*error.issues).under(*path) from None

    def report(self, message: str, path: Path) -> Any:
        self.issues.append(Issue(message, path))
        if len(self.issues) >= MAX_ISSUES:
            raise InvalidData(*in_order(self.issues))


# In a text's outline, a number is a run of zeros with perhaps an `e`, and every opener is `{`.
_OUTLINE = bytes.maketrans(b"123456789.-+E[", b"000000000000e{")
# A float holds any number of up to 15 digits whose exponent has up to two.
_LONG_NUMBER, _LONG_EXPONENT = b"0" * 16, b"0e000"
_HUGE_EXPONENT = re.compile(r"[eE][+-]?0*[1-9][0-9]{8,}")
# Openers become 1 and closers -1, as signed bytes. Only quotes are kept besides.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(set(range(256)) - set(b'[]{}"'))


def parse(
    text: str | bytes | bytearray,
    limits: Limits,
    digits: Digits | None = None,
    has_decimals: Callable[[], bool] = lambda: True,
) -> Any:
    """Parse JSON text from outside, or raise `InvalidData`. A repeated key is an error.

    `digits` gets each number that a float alters and, if the data `has_decimals`, any other long
    one. That is a function, since few texts need the answer.
    """
    if len(text) > limits.max_bytes:
        raise too_large(limits)
    raw = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else bytes(text)
    size, deepest = len(raw), limits.max_depth
    if size > limits.max_bytes:
        raise too_large(limits)
    outline = raw.translate(_OUTLINE)
    # Each level takes an opener and a closer, so most texts are cleared by a length or a count.
    if size > 2 * deepest and outline.count(b"{") > deepest and _depth(raw) > deepest:
        raise too_deep(limits)
    # Most texts have no number that a float would alter, which saves a walk over the data.
    # Searching backwards is twice as fast for these patterns.
    if outline.rfind(_LONG_NUMBER) < 0 and outline.rfind(_LONG_EXPONENT) < 0:
        try:
            return jiter.from_json(raw, catch_duplicate_keys=True, allow_inf_nan=False)
        except ValueError:
            pass  # The cause may be a byte order mark, or a NaN whose place the walk will find.
    raw = raw.removeprefix(codecs.BOM_UTF8)
    try:
        data = jiter.from_json(raw, catch_duplicate_keys=True, float_mode="lossless-float")
    except ValueError as error:
        issue = Issue(f"invalid JSON: {_syntax_error(raw, str(error))}")
        raise InvalidData(issue, kind="invalid_json") from None
    read_number = partial(_read_number, digits is not None and has_decimals())
    return copy_json(data, limits, read_number, digits)


def _syntax_error(raw: bytes, message: str) -> str:
    """jiter's message, with the two causes that it does not name."""
    try:
        raw.decode()
    except UnicodeDecodeError as error:
        return f"not UTF-8 at byte {error.start}"
    return shorten(message, 200).replace("unexpected end of hex escape", "lone surrogate")


def _read_number(for_decimals: bool, value: Any) -> Any:
    is_number = type(value) is jiter.LosslessFloat
    return exact_number(bytes(value).decode(), for_decimals) if is_number else value


def is_short(number: float) -> bool:
    """Whether a float has at most 15 digits. Several numbers are read as each longer one."""
    return float(f"{number:.15g}") == number


def exact_number(literal: str, for_decimals: bool = True) -> int | float:
    """Read a number with a fraction or an exponent. If a float would alter it, keep its digits.

    `for_decimals`, keep those of any long number, since a decimal refuses a plain long float.
    """
    number = float(literal)
    if (not for_decimals and repr(number) == literal) or not isfinite(number):
        return number
    # Decimal refuses an exponent of many digits, and any such number is as good as zero.
    written = Decimal(_HUGE_EXPONENT.sub("e-99999999", literal))
    is_same = written == Decimal(repr(number))
    if is_same and (not for_decimals or is_short(number)):
        return number
    if not is_same and written == written.to_integral_value():
        return int(written)
    exact = ExactNumber(number)
    exact.written = written
    return exact


def _depth(raw: bytes) -> int:
    if b"\\" in raw:
        raw = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = raw.translate(_STEPS, _OTHER_BYTES).replace(b'""', b"")
    outside_strings = b"".join(marks.split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0)


def _write_digits(value: Any) -> msgspec.Raw:
    if type(value) is not ExactNumber:
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    return msgspec.Raw(str(value.written).encode())


encode: Callable[[Any], bytes] = msgspec.json.Encoder(enc_hook=_write_digits).encode
"""Write JSON text. msgspec also writes records and times, and NaN or an infinity as null."""

decode: Callable[[bytes], Any] = jiter.from_json
"""Read back what `encode` wrote."""

_split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def decode_at(text: bytes, keys: list[str]) -> dict[str, Any]:
    """Decode an object's values at `keys`. The others stay text, which `encode` copies."""
    members = _split_object(text)
    return members | {key: decode(bytes(members[key])) for key in keys if key in members}
