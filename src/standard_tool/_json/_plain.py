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

# JSON encoding would turn a NaN or an infinity into null. MessagePack keeps them, as these bytes.
_holds_non_finite = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]").search


def copy_if_plain(value: Any, limits: Limits) -> Any:
    """Copy an array or object of plain JSON that is well within the limits. Otherwise give None."""
    if type(value) is not dict and type(value) is not list:
        return None
    # Go down level by level first. An encoder would never end on lists that hold the next twice.
    level = get_referents(value)  # All the values that it holds.
    count, room, depth = len(level), limits.max_bytes, 1
    while not _SCALARS.issuperset(map(type, level)):
        if depth == limits.max_depth or count > _MOST_OPENED:
            return None
        if not _PLAIN.issuperset(map(type, level)):
            return None
        if count > _UNMEASURED:
            room -= sum(
                map(length_hint, chain.from_iterable(filter(dict.__instancecheck__, level)))
            )
        if (room := room - sum(map(length_hint, level))) < 0:
            return None
        level = get_referents(*level)
        count, depth = count + len(level), depth + 1
    if count > _UNMEASURED and sum(map(length_hint, level)) > room:
        return None
    pack, copy = _natives()
    try:
        packed = pack(value)
    except (MemoryError, OverflowError, RecursionError, TypeError, UnicodeEncodeError):
        return None
    # What counts against the size limit is at most three times the MessagePack.
    if 3 * len(packed) > limits.max_bytes:
        return None
    if (0x7F in packed or 0xFF in packed) and _holds_non_finite(packed):  # `in` saves the search.
        return None
    return value.copy() if depth == 1 else copy(value)


@cache
def _natives() -> tuple[Callable[[Any], bytes], Callable[[Any], Any]]:
    import msgspec

    # With an order, it refuses keys that are not strings, as well as surrogates and huge integers.
    return msgspec.msgpack.Encoder(order="deterministic").encode, msgspec.to_builtins
