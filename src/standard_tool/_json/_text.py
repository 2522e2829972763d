"""JSON text in, plain JSON data out, within the limits."""

import json
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from itertools import accumulate
from math import inf, nextafter
from typing import Any

from standard_tool._json._data import LARGEST, copy_json
from standard_tool._json._limits import STACK_EXHAUSTED, InvalidData, Limits, too_deep, too_large
from standard_tool.spec import Issue

# Openers become 1 and closers -1, as signed bytes. Only quotes are kept besides.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(set(range(256)) - set(b'[]{}"'))

# An integer too large for a float has more digits than this.
_FLOAT_DIGITS = 308
# From here on, several integers are read as the same float.
INEXACT = 2**53

# With every digit or point as 0 and every opener as `{`, a count and a search clear most texts.
_OUTLINE = bytes.maketrans(b"123456789.[", b"0000000000{")
# A float holds any number of up to 15 digits.
_LONG_NUMBER = b"0" * 16


def parse(text: str | bytes | bytearray, limits: Limits) -> Any:
    """Give the data in `text`, or raise `InvalidData`."""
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
    try:
        if outline.find(_LONG_NUMBER) < 0:
            return decoder()(raw)
        if outline.find(b"0" * _FLOAT_DIGITS) < 0:
            return _exact_decoder()(raw)
    except Exception:  # Before 0.21, msgspec's DecodeError is not a ValueError.
        pass
    return _parse_closely(text, limits)


def exact_number(literal: str) -> int | float:
    """Read a number with a fraction or an exponent, so that it passes for no other integer.

    A whole one that a float would round is given as an integer. One whose fraction the nearest
    float would lose is given as the float on its other side.
    """
    number = float(literal)
    if not number or not number.is_integer():
        return number
    written = Decimal(literal)
    if written == written.to_integral_value():
        return number if written == Decimal(repr(number)) else int(written)
    beside = nextafter(number, inf if written > int(number) else -inf)
    return number if beside.is_integer() else beside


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


def decode_at(text: bytes, keys: list[str]) -> dict[str, Any]:
    """Decode an object's values at `keys`. The others stay text, which the encoder copies."""
    members, decode = _members_decoder()(text), decoder()
    for key in keys:
        if key in members:
            members[key] = decode(members[key])
    return members


@cache
def _members_decoder() -> Callable[[bytes], dict[str, Any]]:
    import msgspec

    return msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


@cache
def _exact_decoder() -> Callable[[bytes], Any]:
    import msgspec

    def finite(literal: str) -> int | float:
        if abs(number := exact_number(literal)) > LARGEST:
            raise OverflowError
        return number

    return msgspec.json.Decoder(float_hook=finite).decode


def _parse_closely(text: str | bytes | bytearray, limits: Limits) -> Any:
    """The slow way, which says where a syntax error, a NaN or a lone surrogate is."""
    try:
        if not isinstance(text, str):
            text = text.decode()
        data = json.loads(text.removeprefix("\ufeff"), parse_int=_integer, parse_float=exact_number)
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
