"""The bridge for a type whose only markers are annotated_types'."""

from collections import abc
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args, get_origin

from standard_tool._foreign import look_up
from standard_tool._schemas._type_bridge import TypeBridge
from standard_tool._schemas._types import Form, TypeReader
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue

_FORMATS = {
    "pathlib.PurePath": "path",
    "os.PathLike": "path",
    "re.Pattern": "regex",
    "ipaddress.IPv4Network": "ipv4network",
    "ipaddress.IPv6Network": "ipv6network",
    "ipaddress.IPv4Interface": "ipv4interface",
    "ipaddress.IPv6Interface": "ipv6interface",
}


class ConstrainedType(TypeBridge[Any]):
    """These markers are written for pydantic, so the type has pydantic's wire forms.

    pydantic itself is not used, so the result is the same whether or not it is installed.
    """

    vendor = "pydantic"
    _plain_first = True

    def read(self, annotation: Any, reader: TypeReader, /) -> Form | None:
        cls = get_origin(annotation) or annotation
        if cls is bytes:
            return Form({"type": "string"}, _encode if reader.mode == "input" else _decode, bytes)
        if cls is abc.Set:
            return reader.read(frozenset[*get_args(annotation) or [Any]])  # type: ignore[misc]
        if isinstance(cls, type) and (name := look_up(_FORMATS, cls)):
            schema = {"type": "string", "format": name}
            return replace(reader.read_standard(annotation), schema=schema)
        return None


def _encode(data: Any) -> bytes:
    if type(data) is str:
        with suppress(UnicodeError):
            return data.encode()
    raise StandardToolValidationError("input", [Issue("expected a string")])


def _decode(value: Any) -> Any:
    try:
        return value.decode() if isinstance(value, bytes | bytearray) else value
    except UnicodeError:
        issue = Issue("bytes are not UTF-8; encode them as base64 in the handler")
        raise StandardToolValidationError("output", [issue]) from None
