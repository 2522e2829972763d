"""The string formats that every bridge shares, and the spelling that each one settles on."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

DECIMAL = r"^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?$"
UNSIGNED_DECIMAL = DECIMAL.replace("-?", "", 1)
INTEGER_KEY = r"^(0|-?[1-9][0-9]*)$"
UNSIGNED_INTEGER_KEY = INTEGER_KEY.replace("-?", "")
BASE64 = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
WITH_OFFSET = r"([Zz]|[+-][0-9]{2}:[0-9]{2})$"
WITHOUT_OFFSET = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$"

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
_TIME = rf"{_CLOCK}:[0-5][0-9](?:\.[0-9]+)?(?:[Zz]|[+-]{_CLOCK})?"
_is_day = re.compile(_DAY).fullmatch
_is_time = re.compile(_TIME).fullmatch
_is_date_time = re.compile(f"{_DAY}[Tt]{_TIME}").fullmatch
_COUNT = "([0-9]{1,15})"
_duration_parts = re.compile(
    rf"(-?)P(?=.)(?:{_COUNT}Y)?(?:{_COUNT}M)?(?:{_COUNT}W)?(?:{_COUNT}D)?"
    rf"(?:T(?=.)(?:{_COUNT}H)?(?:{_COUNT}M)?(?:{_COUNT}(?:\.([0-9]+))?S)?)?"
).fullmatch
_FRACTION = re.compile(r"\.([0-9]+)")
_LOOSE_TIME = re.compile(rf"(?:({_DAY})[Tt ])?({_CLOCK})(:[0-9.]+)?([Zz]|[+-]{_CLOCK})?")


def _day_exists(text: str) -> bool:
    try:
        date.fromisoformat(text[:10])
    except ValueError:
        return False
    return True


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


CHECKS: dict[str, Callable[[str], bool]] = {
    "date": lambda text: bool(_is_day(text)) and _day_exists(text),
    "time": lambda text: bool(_is_time(text)),
    "date-time": lambda text: bool(_is_date_time(text)) and _day_exists(text),
    "duration": lambda text: _duration(text) is not None,
}


def _spell_time(text: str) -> str:
    """The libraries differ on lower case, and on rounding or cutting a long fraction."""
    if "." in text:
        text = _FRACTION.sub(
            lambda match: f".{digits}" if int(digits := match[1][:6].ljust(6, "0")) else "", text
        )
    text = text.upper()
    return text[:-6] + "Z" if text.endswith(("+00:00", "-00:00")) else text


def _spell_duration(text: str) -> str:
    length = _duration(text) or timedelta()
    sign, length = "-" if length < timedelta() else "", abs(length)
    minutes, whole = divmod(length.seconds, 60)
    seconds = f"{whole}.{length.microseconds:06}".rstrip("0").rstrip(".")
    parts = zip((*map(str, divmod(minutes, 60)), seconds), "HMS", strict=True)
    clock = "".join(count + unit for count, unit in parts if count != "0")
    days = f"{length.days}D" if length.days else ""
    return f"{sign}P{days}{'T' if clock else ''}{clock}" if length else "PT0S"


SPELLINGS: dict[str, Callable[[str], str]] = {
    "time": _spell_time,
    "date-time": _spell_time,
    "duration": _spell_duration,
}


def completed_time(text: str) -> str | None:
    """The RFC 3339 form of a time or date-time that lacks its seconds or its `T`."""
    if not (match := _LOOSE_TIME.fullmatch(text)):
        return None
    day, clock, seconds, offset = match.groups("")
    return f"{day}{'T' if day else ''}{clock}{seconds or ':00'}{offset}"


_is_decimal = re.compile(DECIMAL).fullmatch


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
