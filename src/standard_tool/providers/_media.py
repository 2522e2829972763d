"""Fitting the media in a reply's results into what a provider takes."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from standard_tool import Media
from standard_tool._tools import ToolResult, unsent_note
from standard_tool.providers._aliases import digest
from standard_tool.providers._replies import Call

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


@dataclass(frozen=True)
class Attachment:
    """One `Media` on its way out."""

    media: Media
    """Its media type is in lower case, with no parameters."""
    tag: str
    """A few letters and digits that tell it from the conversation's other attachments."""


@dataclass(frozen=True, eq=False)
class MediaKind:
    """Media types that a provider takes in one form, and under one set of limits."""

    types: Collection[str]
    """Shell patterns, such as `text/*`."""
    part: Callable[[Attachment], Any]
    """Writes the provider's form. It may raise `UnicodeDecodeError`, if that form is text."""
    max_bytes: int
    max_count: int | None = None


class Attacher:
    """Spends a provider's allowance for one request on the media of one reply's results."""

    def __init__(self, kinds: Collection[MediaKind], max_bytes: int) -> None:
        self._kinds = kinds
        self._room = max_bytes
        self._sent: Counter[MediaKind] = Counter()

    def attach(self, call: Call, result: ToolResult) -> tuple[str, list[Any]]:
        """Give a result's text, with a note for each item that cannot go, and the others' parts."""
        lines, parts = [result.text], []
        for place, media in enumerate(result.media):
            media_type = media.media_type.partition(";")[0].strip().lower()
            media_type = _USUAL_TYPE.get(media_type, media_type)
            item = Attachment(Media(media.data, media_type, media.name), digest(call.id, place))
            try:
                if result.is_error:
                    raise _Unsendable("an error goes as text only")
                parts.append(self._part(item))
            except _Unsendable as reason:
                lines.append(unsent_note(media, str(reason)))
        return "\n".join(filter(None, lines)), parts

    def _part(self, item: Attachment) -> Any:
        kind = self._kind_of(item.media.media_type)
        size = len(item.media.data)
        if size == 0:
            raise _Unsendable("it is empty")
        if size > kind.max_bytes:
            raise _Unsendable(f"it is too large: this API takes up to {kind.max_bytes:,} bytes")
        if size > self._room or self._sent[kind] == kind.max_count:
            raise _Unsendable("these results already hold as much media as this API takes at once")
        try:
            part = kind.part(item)
        except UnicodeDecodeError:
            raise _Unsendable("it is not UTF-8 text") from None
        self._room -= size
        self._sent[kind] += 1
        return part

    def _kind_of(self, media_type: str) -> MediaKind:
        for kind in self._kinds:
            if any(fnmatchcase(media_type, pattern) for pattern in kind.types):
                return kind
        raise _Unsendable("this API does not take that type in a tool's result")


class _Unsendable(Exception):
    """Its message is the reason that the model reads."""


def content(text: str, parts: list[Any], text_type: str = "text") -> str | list[Any]:
    """Give a result as plain text, or as a list of parts if it has media."""
    if not parts:
        return text
    return [{"type": text_type, "text": text}, *parts] if text else parts
