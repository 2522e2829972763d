"""Converts the media in tool results to a provider's formats, within its limits."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import inf
from typing import Any

from standard_tool import Media
from standard_tool._tools import ToolResult
from standard_tool.providers._replies import Call, Outcome

MB = 1_000_000
PDF = "application/pdf"
TEXTS = ("text/*", "application/json", "application/xml", "application/yaml")
OFFICE = {
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}

# Spellings that `mimetypes` and web servers give, and that the providers refuse.
_USUAL_TYPE = {
    "image/jpg": "image/jpeg",
    "audio/mp3": "audio/mpeg",
    "audio/vnd.wave": "audio/wav",
    "audio/wave": "audio/wav",
    "audio/x-wav": "audio/wav",
}
# How a file of each type starts. Providers refuse an image or a PDF whose label is wrong.
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/heic": rb"....ftyphei[cx]",
    "image/avif": rb"....ftypavif",
    "image/svg+xml": rb"\s*(<\?xml[^>]*>\s*)?<svg",
    "text/html": rb"(?i)\s*<(!doctype )?html",
    PDF: rb"%PDF-",
}


@dataclass(frozen=True, eq=False)
class MediaKind:
    """Media types that a provider takes in one format, and under one set of limits."""

    types: Collection[str]
    """Shell patterns, such as `text/*`."""
    part: Callable[[Media], Any]
    """Writes the provider's format, given a type in lower case and with no parameters."""
    max_bytes: float = inf
    max_count: int | None = None
    by_default: bool = True
    """Whether the API's usual models take it. A refused message would end the conversation."""


class Attacher:
    """Attaches the media of one reply's results, until the request's limits are reached."""

    def __init__(
        self, kinds: Collection[MediaKind], max_bytes: int, wanted: Collection[str] | None
    ) -> None:
        if isinstance(wanted, str | bool):
            raise TypeError(f"media takes a list of types, such as ['image/*'], not {wanted!r}")
        self._kinds = kinds
        self._wanted = wanted
        self._max_bytes = self._room = max_bytes
        self._sent: Counter[MediaKind] = Counter()

    def attach(self, call: Call, result: ToolResult) -> Outcome:
        lines, parts = [result.text], []
        for media in result.media:
            try:
                if result.is_error:
                    raise _Unsendable("an error goes as text only")
                parts.append(self._part(Media(media.data, _true_type(media), media.name)))
            except _Unsendable as reason:
                name = f" {media.name!r}" if media.name else ""
                facts = f"{media.media_type}, {len(media.data):,} bytes"
                lines.append(f"[The file{name} ({facts}) was not sent: {reason}.]")
        return Outcome(call, result, "\n".join(filter(None, lines)), parts)

    def _part(self, media: Media) -> Any:
        kind, size = self._kind_of(media.media_type), len(media.data)
        if size == 0:
            raise _Unsendable("it is empty")
        if size > (limit := min(kind.max_bytes, self._max_bytes)):
            raise _Unsendable(f"it is too large: this API takes up to {limit:,} bytes")
        if size > self._room or self._sent[kind] == kind.max_count:
            raise _Unsendable("these results already hold as much media as this API takes at once")
        try:
            part = kind.part(media)
        except UnicodeDecodeError:
            raise _Unsendable("it is not UTF-8 text") from None
        self._room -= size
        self._sent[kind] += 1
        return part

    def _kind_of(self, media_type: str) -> MediaKind:
        for kind in self._kinds:
            if _matches(media_type, kind.types):
                if kind.by_default if self._wanted is None else _matches(media_type, self._wanted):
                    return kind
                raise _Unsendable("the application has not enabled that type for this model")
        raise _Unsendable("this API does not take that type in a tool's result")


def _matches(media_type: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(media_type, pattern) for pattern in patterns)


def _true_type(media: Media) -> str:
    label = media.media_type.partition(";")[0].strip().lower()
    if label.startswith("image/") or label == PDF:
        for media_type, signature in _SIGNATURES.items():
            if re.match(signature, media.data[:200], re.DOTALL):
                return media_type
    return _USUAL_TYPE.get(label, label)


class _Unsendable(Exception):
    """Its message is the reason that the model reads."""
