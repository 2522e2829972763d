"""A handler's result in, JSON text out."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from standard_tool._check import Check
from standard_tool._json import (
    OPAQUE,
    OUTPUT_LIMITS,
    STACK_EXHAUSTED,
    Convert,
    InvalidData,
    copy_json,
    decoder,
    json_form,
)
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.schemas._discovery import as_schema, claimant

# JSON encoding turns NaN and the infinities into null. MessagePack keeps them, as these bytes.
_holds_non_finite = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]").search
_schema_of: Callable[[type], Any] = lru_cache(maxsize=64)(as_schema)


@cache
def _encoders() -> tuple[Any, Any]:
    import msgspec

    return msgspec.json.Encoder().encode, msgspec.msgpack.Encoder().encode


def encode(data: Any) -> bytes:
    """Write plain JSON data."""
    text: bytes = _encoders()[0](data)
    return text


def _unsupported(value: Any) -> Any:
    import msgspec

    if isinstance(value, msgspec.Raw):
        return decoder()(value)
    if isinstance(value, Mapping):
        return dict(value)
    if (converted := json_form(value)) is not value:
        return converted
    if isinstance(value, str | int | float):
        return copy_json(value, OUTPUT_LIMITS)
    # A model of any library may sit where the schema says nothing.
    if claimant(kind := type(value)):
        return _schema_of(kind).dump(value)
    return OPAQUE


def _convert(value: Any) -> Any:
    import msgspec

    if isinstance(value, set | frozenset):
        return json_form(value)
    try:
        return msgspec.to_builtins(value, enc_hook=_unsupported, str_keys=True)
    except (AttributeError, TypeError):
        return value


def _convert_by_own_bridge(value: Any) -> Any:
    with suppress(SchemaError):  # msgspec writes some models that it cannot read.
        if claimant(kind := type(value)):
            return _schema_of(kind).dump(value)
    return _convert(value)


def to_data(value: Any, convert: Convert = _convert_by_own_bridge) -> Any:
    """Give a result as plain JSON data."""
    try:
        return copy_json(value, OUTPUT_LIMITS, convert)
    except InvalidData as error:
        raise StandardToolValidationError("output", error.issues) from None


def writer(serialize: Callable[[Any], Any], check: Check) -> Callable[[Any], bytes]:
    """Compile the writing of a result, which must satisfy `check` once serialized and tidied."""
    to_json, to_msgpack = _encoders()
    is_tidy = None if check.has_sets else check.is_tidy_text

    def write(value: Any) -> bytes:
        try:
            value = serialize(value)
            if is_tidy:
                try:
                    text: bytes = to_json(value)
                    is_lossy = text.find(b"null") >= 0 and _holds_non_finite(to_msgpack(value))
                    if not is_lossy and is_tidy(text):
                        return text
                except Exception:  # The slow way says what is wrong, and where.
                    pass
            data = check.tidy(to_data(value, _convert), output=True)
        except RecursionError:
            raise StandardToolValidationError("output", [STACK_EXHAUSTED]) from None
        if issues := check.issues(data):
            raise StandardToolValidationError("output", issues)
        return encode(data)

    return write
