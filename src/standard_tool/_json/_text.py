"""JSON text in, plain JSON data out, within the limits."""

import json
import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any

from standard_tool._json._data import copy_json
from standard_tool._json._limits import STACK_EXHAUSTED, InvalidData, Limits, too_deep, too_large
from standard_tool.spec import Issue

# Openers become 1 and closers -1, as signed bytes. Only quotes are kept besides.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(set(range(256)) - set(b'[]{}"'))

# An integer too large for a float has 309 digits or more, so ten in a row among every 30th byte.
_FLOAT_DIGITS = 308
_SAMPLED_DIGITS = re.compile(rb"[0-9]{10}").search

# With every digit as 0 and every opener as `{`, one count and two searches clear most texts.
_OUTLINE = bytes.maketrans(b"123456789E[", b"000000000e{")
# A float holds any number of up to 15 digits, with up to two in its exponent, apart from the rest.
_LONG_NUMBER = b"0" * 16
_has_long_exponent = re.compile(rb"0e000++(?![^\s,\]}])").search


def ordinary_text(text: str | bytes | bytearray, limits: Limits) -> bytes | None:
    """Give `text` as bytes if it is within the limits, and every JSON parser reads it alike.

    Whether it is JSON at all is not tested. Raises `ValueError` for a lone surrogate.
    """
    if len(text) > limits.max_bytes:
        return None
    raw = text.encode() if isinstance(text, str) else bytes(text)
    outline, deepest = raw.translate(_OUTLINE, b"+."), limits.max_depth
    if len(raw) > limits.max_bytes or raw[:1] == b"\xef":  # A byte order mark.
        return None
    if len(raw) > 2 * deepest and outline.count(b"{") > deepest and _depth(raw) > deepest:
        return None
    return None if _has_long_exponent(outline) or outline.find(_LONG_NUMBER) >= 0 else raw


def parse(text: str | bytes | bytearray, limits: Limits) -> Any:
    """Give the data in `text`, or raise `InvalidData`."""
    if len(text) > limits.max_bytes:
        raise too_large(limits)
    raw = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else bytes(text)
    size, deepest = len(raw), limits.max_depth
    if size > limits.max_bytes:
        raise too_large(limits)
    # Each level takes an opener and a closer, so most texts are cleared by a length or a count.
    if size > 2 * deepest and raw.count(b"{") + raw.count(b"[") > deepest and _depth(raw) > deepest:
        raise too_deep(limits)
    if size <= _FLOAT_DIGITS or not _SAMPLED_DIGITS(raw[::30]):
        try:
            return decoder()(raw)
        except Exception:  # Before 0.21, msgspec's DecodeError is not a ValueError.
            pass
    return _parse_closely(text, limits)


def _depth(raw: bytes) -> int:
    if b"\\" in raw:
        raw = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = raw.translate(_STEPS, _OTHER_BYTES).replace(b'""', b"")
    outside_strings = b"".join(marks.split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0)


@cache
def decoder() -> Any:
    import msgspec

    return msgspec.json.Decoder().decode


@cache
def encoder() -> Callable[[Any], bytes]:
    import msgspec

    return msgspec.json.Encoder().encode


def _parse_closely(text: str | bytes | bytearray, limits: Limits) -> Any:
    """The slow way, which says where a syntax error, a NaN or a lone surrogate is."""
    try:
        if not isinstance(text, str):
            text = text.decode()
        data = json.loads(text.removeprefix("\ufeff"), parse_int=_integer)
    except UnicodeDecodeError as error:
        issue = Issue(f"invalid JSON: not UTF-8 at byte {error.start}")
        raise InvalidData(issue, kind="invalid_json") from None
    except json.JSONDecodeError as error:
        raise InvalidData(Issue(f"invalid JSON: {error}"), kind="invalid_json") from None
    except RecursionError:
        raise InvalidData(STACK_EXHAUSTED) from None
    return copy_json(data, limits)


def _integer(digits: str) -> int | float:
    # Converting digits takes quadratic time, and a number this long is refused anyway.
    return int(digits) if len(digits) <= _FLOAT_DIGITS + 2 else float("inf")
