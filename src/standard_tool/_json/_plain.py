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
    try:
        if not _has_plain_types(value, limits):
            return None
        packed = pack(value)
    except (MemoryError, OverflowError, RecursionError, TypeError, UnicodeEncodeError):
        return None
    # What counts against the size limit is at most three times the MessagePack.
    return None if 3 * len(packed) > limits.max_bytes or holds_non_finite(packed) else copy(value)


def _has_plain_types(value: Any, limits: Limits) -> bool:
    """Go down level by level. An encoder would never end on lists that hold the next one twice."""
    level, count, size = [value], 0, 0
    for _ in range(limits.max_depth):
        level = get_referents(*level)  # All the values in the containers of this level.
        kinds = set(map(type, level))
        count += len(level)
        if kinds <= _SCALARS and count <= _UNMEASURED:
            return True
        size += sum(map(length_hint, level))
        if not kinds <= _PLAIN or size > limits.max_bytes:
            return False
        if count > _MOST_OPENED and not kinds <= _SCALARS:
            return False
        if dict in kinds and count > _UNMEASURED:
            size += sum(map(len, chain.from_iterable(d for d in level if type(d) is dict)))
        if kinds <= _SCALARS:
            return True
    return False


@cache
def _natives() -> tuple[Callable[[Any], bytes], Callable[[Any], Any]]:
    import msgspec

    # With an order, it refuses keys that are not strings, as well as surrogates and huge integers.
    return msgspec.msgpack.Encoder(order="deterministic").encode, msgspec.to_builtins
