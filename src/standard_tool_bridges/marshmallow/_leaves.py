"""Describe the fields that hold no other field: apispec's answer, corrected where it is wrong."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from marshmallow import fields

from standard_tool import SchemaError
from standard_tool_bridges.marshmallow._internals import VERSION_3, Field, kind_of, label
from standard_tool_bridges.marshmallow._values import as_json

JsonSchema = dict[str, Any]

_ISO = ("iso", "iso8601")
_ISO_FORMATS = {fields.DateTime: "date-time", fields.Date: "date", fields.Time: "time"}
_EXAMPLE = datetime(2026, 3, 21, 14, 30, 45, tzinfo=UTC)
_LAST_SECOND = 253402300799  # Of the year 9999.
_RFC_822 = (
    r"^(\w{3}, )?[0-9]{1,2} \w{3} [0-9]{4} [0-9]{2}:[0-9]{2}(:[0-9]{2})? ([A-Z]+|[+-][0-9]{4})$"
)
_SIXTY = "[0-5]?[0-9]"
_DIRECTIVES = {
    "%Y": "[0-9]{4}",
    "%y": "[0-9]{2}",
    "%m": "(0?[1-9]|1[0-2])",
    "%d": "(0?[1-9]|[12][0-9]|3[01])",
    "%H": "([01]?[0-9]|2[0-3])",
    "%I": "(0?[1-9]|1[0-2])",
    "%M": _SIXTY,
    "%S": _SIXTY,
    "%f": "[0-9]{1,6}",
    "%j": "[0-9]{1,3}",
    "%z": "(Z|[+-][0-9]{2}:?[0-9]{2})",
    "%%": "%",
}


@cache
def apispec() -> Any:
    """Its converter for single fields, which needs no document and keeps no state."""
    try:
        from apispec.ext.marshmallow.field_converter import FieldConverterMixin
    except ImportError as error:
        raise SchemaError("apispec is missing: install standard-tool[marshmallow]") from error
    return FieldConverterMixin()


def registered(field: Field) -> JsonSchema | None:
    """What the author told apispec's `map_to_openapi_type` about a custom class."""
    classes = type(field).__mro__
    if any(cls in apispec().field_mapping for cls in classes[: classes.index(kind_of(field))]):
        return dict(apispec().field2type_and_format(field))
    return None


def leaf(field: Any, mode: str) -> JsonSchema:
    for kind in kind_of(field).__mro__:
        if kind in _ISO_FORMATS:
            return registered(field) or _temporal(field, _ISO_FORMATS[kind], mode)
        if kind in _CORRECTIONS:
            return registered(field) or _CORRECTIONS[kind](field, mode)
    return dict(apispec().field2type_and_format(field))


def _temporal(field: Any, name: str, mode: str) -> JsonSchema:
    form = field.format or field.DEFAULT_FORMAT
    if form in _ISO:
        schema: JsonSchema = {"type": "string", "format": name}
        if isinstance(field, fields.AwareDateTime) and field.default_timezone is None:
            schema["x-offset"] = True
        elif isinstance(field, fields.NaiveDateTime) and field.timezone is None:
            schema["x-offset"] = False
        return schema
    if form not in field.SERIALIZATION_FUNCS:
        return {"type": "string", "pattern": _strftime_pattern(form), **_format_note(form)}
    if form in ("rfc", "rfc822"):
        note = "An RFC 822 date, as in Sat, 21 Mar 2026 14:30:45 +0000."
        return {"type": "string", "pattern": _RFC_822, "description": note}
    if form in ("timestamp", "timestamp_ms"):
        unit, scale = ("seconds", 1) if form == "timestamp" else ("milliseconds", 1000)
        bounds = {"minimum": 0, "maximum": _LAST_SECOND * scale} if mode == "input" else {}
        return {"type": "number", **bounds, "description": f"Unix time in {unit}."}
    return {}


def _strftime_pattern(form: str) -> str:
    def spell(match: re.Match[str]) -> str:
        if match[0].startswith("%"):
            return _DIRECTIVES.get(match[0], ".*")  # The others depend on the locale or platform.
        return f"\\{match[0]}"

    return "^" + re.sub(r"%[-:]?.|[\\^$.*+?()\[\]{}|]", spell, form) + "$"


def _format_note(form: str) -> JsonSchema:
    return {"description": f"In the format {form}, as in {_EXAMPLE.strftime(form)}."}


def _timedelta(field: Any, mode: str) -> JsonSchema:
    # marshmallow 3 counts whole units unless it is told otherwise.
    whole = getattr(field, "serialization_type", int if VERSION_3 else float) is int
    longest = timedelta(days=timedelta.max.days) // timedelta(**{field.precision: 1})
    return {
        "type": "integer" if whole else "number",
        **({"minimum": -longest, "maximum": longest} if mode == "input" else {}),
        "description": f"A duration in {field.precision}.",
    }


def _number(field: Any, mode: str) -> JsonSchema:
    if not field.as_string:
        return dict(apispec().field2type_and_format(field))
    if not isinstance(field, fields.Integer):
        return {"format": "decimal"}
    # It loads either form, and dumps the string.
    kinds = ["string", "integer"] if mode == "input" else ["string"]
    kinds = ["integer"] if field.strict and mode == "input" else kinds
    return {"type": kinds, "pattern": "^-?[0-9]+$"}


def _boolean(field: Any, mode: str) -> JsonSchema:
    if mode == "output" or not field.truthy or (True in field.truthy and False in field.falsy):
        return {"type": "boolean"}
    words = field.truthy | field.falsy
    return {"enum": [*words, *(flag for flag in (True, False) if flag in words)]}


def enum_leaf(field: Any, mode: str) -> JsonSchema:
    if not field.by_value:
        return {"enum": list(field.enum.__members__)}
    try:
        values = [as_json(field, member) for member in field.enum]
    except ValueError:
        values = []
    if not values or (field.by_value is True and values != [m.value for m in field.enum]):
        raise SchemaError(
            f"{label(field)}: the values of {field.enum.__name__} are not JSON; "
            "leave by_value out, or set it to the field that loads them"
        )
    return {"enum": [value for value in values if value is not None]}


def _constant(field: Any, mode: str) -> JsonSchema:
    with suppress(ValueError):
        return {"const": as_json(field, field.constant)}
    return {}


def _ip(field: Any, mode: str) -> JsonSchema:
    version_6 = {"type": "string", "format": "ipv6", "x-loose-format": True}  # It may name a zone.
    if kind_of(field) is fields.IP:
        return {"anyOf": [{"type": "string", "format": "ipv4"}, version_6]}
    if kind_of(field) is fields.IPv6:
        return version_6
    return dict(apispec().field2type_and_format(field), type="string")


_CORRECTIONS: dict[type, Callable[[Any, str], JsonSchema]] = {
    fields.Decimal: lambda field, mode: {"format": "decimal"},
    fields.Number: _number,
    fields.Boolean: _boolean,
    fields.TimeDelta: _timedelta,
    fields.Enum: enum_leaf,
    fields.Constant: _constant,
    fields.IP: _ip,
    fields.IPInterface: _ip,
}
