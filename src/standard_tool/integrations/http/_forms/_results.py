"""JSON data laid out for a person, and media as a browser may safely get them."""

import json
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from starlette.responses import Response

from standard_tool._fields import Field, as_json
from standard_tool._media import COMMON_IMAGES, MEDIA_SCHEMA, Media
from standard_tool.integrations.http._forms._field import label_of, option_label

# These hold pixels alone. An SVG can hold a script, so it is a download as HTML is.
_IMAGE_TYPES = {*COMMON_IMAGES, "image/avif", "image/bmp"}
_EMPTY = {type(None): "Nothing", str: "Empty text", list: "An empty list", dict: "An empty record"}
_MAX_COLUMNS = 24
_MAX_DEPTH = 8
_LONG_WORD = 12
_MAX_VALUES = 10_000
_ANY = Field.of({})


@dataclass(frozen=True)
class Shown:
    """One value on the page."""

    layout: Literal["empty", "text", "number", "json", "list", "record", "table"]
    content: Any
    """Text; or a list's values; a record's labels and values; a table's rows of values."""
    columns: tuple[str, ...] = ()
    left_out: int = 0
    """How many more items there are, which only the raw JSON has."""


class Layout:
    """Lays out one result, up to a number of values that a browser can draw quickly."""

    def __init__(self) -> None:
        self._room = _MAX_VALUES

    def of(self, data: Any, field: Field, depth: int = 0) -> Shown:
        self._room -= 1
        if data in (None, "", [], {}):
            return Shown("empty", _EMPTY[type(data)])
        if isinstance(data, str | bool) or (field.titles and as_json(data) in field.titles):
            return Shown("text", option_label(field, str(data), data))
        if not isinstance(data, list | dict):
            return Shown("number", as_json(data))
        if depth > _MAX_DEPTH:
            return Shown("json", as_json(data))
        if isinstance(data, dict):
            return self._record(data, field, depth + 1)
        item = field.item or _ANY
        keys = _columns(data)
        rows = [self._row(each, keys, item, depth + 1) for each in data if self._room > 0]
        columns = tuple(_part(item, key)[0] for key in keys)
        return Shown("table" if keys else "list", rows, columns, len(data) - len(rows))

    def _record(self, data: dict[str, Any], field: Field, depth: int) -> Shown:
        if _is_media_placeholder(data):
            facts = f"{data['media_type']}, {readable_size(data['size'])}"
            return Shown("text", f"{data['name'] or 'A file'} ({facts})")
        parts = ((*_part(field, key), value) for key, value in data.items() if self._room > 0)
        rows = [(label, self.of(value, part, depth)) for label, part, value in parts]
        return Shown("record", rows, left_out=len(data) - len(rows))

    def _row(self, data: Any, keys: list[str], item: Field, depth: int) -> Any:
        if not keys:
            return self.of(data, item, depth)
        return [self.of(data.get(key), _part(item, key)[1], depth) for key in keys]


def _columns(items: list[Any]) -> list[str]:
    """The keys of a list of objects, if it makes a table."""
    if not all(isinstance(item, dict) and not _is_media_placeholder(item) for item in items):
        return []
    keys = list(dict.fromkeys(key for item in items for key in item))
    return keys if len(keys) <= _MAX_COLUMNS else []


def _part(field: Field, key: str) -> tuple[str, Field]:
    """A key's label and field. A key that the schema does not name is data, and stays as it is."""
    for owner in (field, *field.branches):
        for part in owner.properties:
            if part.path[-1] == key:
                return label_of(part), part
    return key, field.item or _ANY


def _is_media_placeholder(data: dict[str, Any]) -> bool:
    return data.keys() == set(MEDIA_SCHEMA["required"]) and isinstance(data["size"], int)


def has_long_word(shown: Shown | str) -> bool:
    """Whether a table must be free to break its words. Other cells keep theirs whole."""
    if isinstance(shown, str):
        return any(len(word) > _LONG_WORD for word in shown.split())
    if shown.layout == "list":
        return any(map(has_long_word, shown.content))
    return shown.layout in ("record", "table") or has_long_word(shown.content)


def indented(text: str) -> str:
    return json.dumps(json.loads(text), indent=2, ensure_ascii=False)


def readable_size(size: int) -> str:
    for unit, scale in (("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size:,} byte{'s' * (size != 1)}"


def is_image(media: Media) -> bool:
    return media.media_type.lower() in _IMAGE_TYPES


def download(media: Media) -> Response:
    """A response that an `<img>` can show, and that a browser otherwise only saves."""
    name = quote(media.file_name, safe="")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "no-store",
    }
    kind = media.media_type if is_image(media) else "application/octet-stream"
    return Response(media.data, headers=headers, media_type=kind)
