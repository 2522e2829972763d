"""Copies data that is plain JSON already, as an SDK gives it, with no Python loop over it."""

import re
from collections.abc import Callable
from functools import cache
from gc import get_referents
from itertools import chain
from operator import length_hint
from typing import Any

from standard_tool._json._limits import Limits

_SCALARS = frozenset({str, int, float, bool, type(None)})
_PLAIN = _SCALARS | {dict, list}
# So few values can repeat a long string only so often, which spares an ordinary call the sums.
_UNMEASURED = 100
# So many containers may be a few that are shared, which only the copy in Python can tell.
_MOST_OPENED = 200_000

holds_non_finite = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]").search
"""Whether MessagePack may hold a NaN or an infinity, which JSON encoding would turn into null."""


def copy_if_plain(value: Any, limits: Limits) -> Any:
    """Copy an array or object of plain JSON that is well within the limits. Otherwise give None."""
    if type(value) is not dict and type(value) is not list:
        return None
    pack, copy = _natives()
    level = get_referents(value)  # All the values that it holds.
    is_flat = len(level) <= _UNMEASURED and _SCALARS.issuperset(map(type, level))
    try:
        if not (is_flat or _has_plain_types(level, limits)):
            return None
        packed = pack(value)
    except (MemoryError, OverflowError, RecursionError, TypeError, UnicodeEncodeError):
        return None
    # What counts against the size limit is at most three times the MessagePack.
    if 3 * len(packed) > limits.max_bytes or holds_non_finite(packed):
        return None
    return value.copy() if is_flat else copy(value)


def _has_plain_types(level: list[Any], limits: Limits) -> bool:
    """Go down level by level. An encoder would never end on lists that hold the next one twice."""
    count = size = 0
    for _ in range(limits.max_depth):
        count += len(level)
        is_last = _SCALARS.issuperset(map(type, level))
        if is_last and count <= _UNMEASURED:
            return True
        if not is_last and (count > _MOST_OPENED or not _PLAIN.issuperset(map(type, level))):
            return False
        size += sum(map(length_hint, level))
        if size > limits.max_bytes or is_last:
            return size <= limits.max_bytes
        if count > _UNMEASURED:
            size += sum(map(len, chain.from_iterable(filter(dict.__instancecheck__, level))))
        level = get_referents(*level)
    return False


@cache
def _natives() -> tuple[Callable[[Any], bytes], Callable[[Any], Any]]:
    import msgspec

    # With an order, it refuses keys that are not strings, as well as surrogates and huge integers.
    return msgspec.msgpack.Encoder(order="deterministic").encode, msgspec.to_builtins
