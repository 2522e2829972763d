"""The string formats that every bridge shares, and how each one is normalized."""

import re
from binascii import a2b_base64
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, time, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import partial
from ipaddress import IPv6Address
from uuid import UUID

DECIMAL = r"^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?$"
UNSIGNED_DECIMAL = DECIMAL.replace("-?", "", 1)
# Four digits of exponent at most, or Fraction would work out a huge power of ten.
FRACTION = r"^[+-]?([0-9]+/[0-9]*[1-9][0-9]*|[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?)$"
INTEGER_KEY = r"^(0|-?[1-9][0-9]*)$"
UNSIGNED_INTEGER_KEY = INTEGER_KEY.replace("-?", "")
BASE64 = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
WITH_OFFSET = r"([Zz]|[+-][0-9]{2}:[0-9]{2})$"
WITHOUT_OFFSET = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$"

OUTLINES = {
    **dict.fromkeys(("email", "idn-email"), r"^[\s\S]+@[^@]+$"),
    **dict.fromkeys(("uri", "iri"), r"^[A-Za-z][A-Za-z0-9+.-]*:"),
    "ipv6": r"^[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+(%[^%/]+)?$",
}
"""The only check on a format that its library validates. Unlisted formats get no check."""

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_TIME = rf"{_CLOCK}:[0-5][0-9](?:\.[0-9]+)?(?:[Zz]|[+-]{_CLOCK})?"
_is_decimal = re.compile(DECIMAL).fullmatch
_COUNT = "([0-9]{1,15})"
_duration_parts = re.compile(
    rf"(-?)P(?=.)(?:{_COUNT}Y)?(?:{_COUNT}M)?(?:{_COUNT}W)?(?:{_COUNT}D)?"
    rf"(?:T(?=.)(?:{_COUNT}H)?(?:{_COUNT}M)?(?:{_COUNT}(?:\.([0-9]+))?S)?)?"
).fullmatch
_time_parts = re.compile(
    rf"((?:{_DAY}[Tt])?{_CLOCK}:[0-5][0-9])(?:\.([0-9]{{1,6}})[0-9]*)?([Zz]|[+-]{_CLOCK})?"
).fullmatch
_LOOSE_TIME = re.compile(rf"(?:({_DAY})[Tt ])?({_CLOCK})(:[0-9.]+)?([Zz]|[+-]{_CLOCK})?")


def _duration(text: str) -> timedelta | None:
    if not (match := _duration_parts(text)):
        return None
    sign, *counts, fraction = match.groups("0")
    years, months, weeks, days, hours, minutes, seconds = map(int, counts)
    try:
        # pydantic writes long durations in years, with these lengths for a year and a month.
        length = timedelta(
            days=365 * years + 30 * months + 7 * weeks + days,
            seconds=3600 * hours + 60 * minutes + seconds,
            microseconds=int(fraction[:6].ljust(6, "0")),
        )
        return -length if sign else length
    except OverflowError:
        return None


def _normalize_time(text: str) -> str:
    """The libraries differ on lower case, and on rounding or cutting a long fraction."""
    if not (match := _time_parts(text)):
        return text
    start, fraction, offset = match.groups("")
    fraction = f".{fraction:0<6}" if fraction.strip("0") else ""
    written = f"{start}{fraction}{'Z' if offset[1:] == '00:00' else offset}".upper()
    return text if written == text else written


def _normalize_duration(text: str) -> str:
    if (length := _duration(text)) is None:
        return text
    sign, length = "-" if length < timedelta() else "", abs(length)
    minutes, whole = divmod(length.seconds, 60)
    seconds = f"{whole}.{length.microseconds:06}".rstrip("0").rstrip(".")
    parts = zip((*map(str, divmod(minutes, 60)), seconds), "HMS", strict=True)
    clock = "".join(count + unit for count, unit in parts if count != "0")
    days = f"{length.days}D" if length.days else ""
    return f"{sign}P{days}{'T' if clock else ''}{clock}" if length else "PT0S"


NORMALIZERS: dict[str, Callable[[str], str]] = {
    "time": _normalize_time,
    "date-time": _normalize_time,
    "duration": _normalize_duration,
}
"""How to normalize a string of each format. An invalid string is returned unchanged."""

_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_BY_FOUR = "(?:0[48]|[2468][048]|[13579][26])"
_REAL_DAY = (
    f"(?:{_YEAR}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    f"|(?:0[13578]|1[02])-31)|(?:[0-9]{{2}}{_BY_FOUR}|{_BY_FOUR}00)-02-29)"
)
_MICROSECONDS = "|".join(f"{'0' * i}[1-9][0-9]{{{5 - i}}}" for i in range(6))
_OFFSET = "[+-](?:(?:0[1-9]|1[0-9]|2[0-3]):[0-5][0-9]|00:(?:0[1-9]|[1-5][0-9]))"
_NORMAL_TIME = rf"{_CLOCK}:[0-5][0-9](?:\.(?:{_MICROSECONDS}))?(?:Z|{_OFFSET})?"
_DAYS, _HOURS = "[1-9][0-9]{0,7}D", "(?:[1-9]|1[0-9]|2[0-3])H"
_MINUTES = "(?:[1-9]|[1-5][0-9])M"
_SECONDS = r"(?:[1-9]|[1-5][0-9]|(?:[0-9]|[1-5][0-9])\.[0-9]{0,5}[1-9])S"
_PART_OF_DAY = f"T(?:{_HOURS}(?:{_MINUTES})?(?:{_SECONDS})?|{_MINUTES}(?:{_SECONDS})?|{_SECONDS})"

NORMALIZED = {
    "date": f"^{_REAL_DAY}$",
    "time": f"^{_NORMAL_TIME}$",
    "date-time": f"^{_REAL_DAY}T{_NORMAL_TIME}$",
    "duration": f"^(?:PT0S|-?P(?:{_DAYS}(?:{_PART_OF_DAY})?|{_PART_OF_DAY}))$",
}
"""Patterns that match only strings that are valid and already normalized."""

VALID = {"date": NORMALIZED["date"], "time": f"^{_TIME}$", "date-time": f"^{_REAL_DAY}[Tt]{_TIME}$"}
"""Patterns that match just the valid strings."""


def _matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text) is not None


CHECKS: dict[str, Callable[[str], bool]] = {
    **{name: partial(_matches, pattern) for name, pattern in VALID.items()},
    "duration": lambda text: _duration(text) is not None,
}


def _path(text: str) -> object:
    from pathlib import PurePath

    return PurePath(text)


PARSERS: dict[str, Callable[[str], object]] = {
    "time": time.fromisoformat,
    "date-time": datetime.fromisoformat,
    "duration": _duration,
    "decimal": lambda text: Decimal(text) if _is_decimal(text) else None,
    "uuid": UUID,
    "ipv6": IPv6Address,
    "path": _path,
    "base64": a2b_base64,
}
"""The formats in which different strings can stand for one value, and how to find that value."""


def parsed_value(names: Iterable[str], text: str) -> object:
    """What `text` stands for in the first of these formats that it has, or else `text`."""
    for name in names:
        with suppress(KeyError, ValueError):
            if (value := PARSERS[name](text)) is not None:
                return value
    return text


def completed_time(text: str) -> str | None:
    """The RFC 3339 form of a time or date-time that lacks its seconds or its `T`."""
    if not (match := _LOOSE_TIME.fullmatch(text)):
        return None
    day, clock, seconds, offset = match.groups("")
    return f"{day}{'T' if day else ''}{clock}{seconds or ':00'}{offset}"


def _is_multiple(number: Decimal, step: Decimal) -> bool:
    return not Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX).remainder(number, step)


BOUNDS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "minimum": Decimal.__ge__,
    "exclusiveMinimum": Decimal.__gt__,
    "maximum": Decimal.__le__,
    "exclusiveMaximum": Decimal.__lt__,
    "multipleOf": _is_multiple,
}


def is_numeral(schema: dict[str, object]) -> bool:
    """Whether strings here stand for numbers, so that the bounds beside them apply to them."""
    integer_keys = (INTEGER_KEY, UNSIGNED_INTEGER_KEY)
    return schema.get("format") == "decimal" or schema.get("pattern") in integer_keys


def is_fraction(schema: dict[str, object]) -> bool:
    """Whether strings here stand for a `Fraction`, as pydantic or the reader of types says it."""
    return schema.get("format") == "fraction" or schema.get("pattern") == FRACTION


def broken_bounds(schema: dict[str, object], text: str) -> list[str]:
    """The bounds in `schema` that the number written in `text` breaks."""
    if not _is_decimal(text):
        return []
    number = Decimal(text)
    return [
        keyword
        for keyword, holds in BOUNDS.items()
        if keyword in schema and not holds(number, Decimal(str(schema[keyword])))
    ]
