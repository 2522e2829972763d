"""Writes an object as a form, URL-encoded or multipart, as its `encoding` says."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from standard_tool._extras import needs_extra
from standard_tool.integrations.openapi._files import is_file, read_file
from standard_tool.integrations.openapi._media_types import is_json
from standard_tool.integrations.openapi._styles import Pairs, Parameter, json_text, plain_text

with needs_extra("openapi"):
    import httpx

_STYLE_FIELDS = ("style", "explode", "allowReserved")


class Form:
    """A field with a style is written as a query parameter would be. Any other is written by its
    content type: an object as JSON, a scalar as text, and a list as one field for each item."""

    def __init__(self, encoding: dict[str, dict[str, Any]]) -> None:
        self._styled = {
            name: Parameter.read(rules | {"in": "query", "name": name}, name, brackets_lists=True)
            for name, rules in encoding.items()
            if any(field in rules for field in _STYLE_FIELDS)
        }
        self.content_types = {
            name: [each.strip() for each in rules["contentType"].split(",")]
            for name, rules in encoding.items()
            if "contentType" in rules
        }

    def url_encoded(self, fields: dict[str, Any]) -> Pairs:
        """Give the names, and the values percent-encoded."""
        pairs = []
        for name, value in fields.items():
            if name in self._styled:
                pairs += self._styled[name].in_query(value)
            else:
                texts = (self._text(name, item)[0] for _, item in items_of(name, value))
                pairs += [(name, quote(text, safe="")) for text in texts]
        return pairs

    def multipart(self, fields: dict[str, Any]) -> tuple[str, bytes]:
        """Give the boundary and the body."""
        parts: list[tuple[str, Any]] = []
        for name, value in fields.items():
            items = list(items_of(name, value))
            if name in self._styled and not any(is_file(item) for _, item in items):
                parts += [(key, (None, text)) for key, text in self._styled[name].pairs(value)]
                continue
            for path, item in items:
                if is_file(item):
                    part = read_file(item, self.content_types.get(name, ["*/*"]), path)
                    parts.append((name, part))
                else:
                    parts.append((name, (None, *self._text(name, item))))
        if not parts:
            return "none", b"--none--\r\n"
        encoded = httpx.Request("POST", "/", files=parts)
        return encoded.headers["content-type"].partition("boundary=")[2], encoded.read()

    def _text(self, name: str, item: Any) -> tuple[str, str | None]:
        """One item's text, and the content type that it needs, if any."""
        declared = next((t for t in self.content_types.get(name, ()) if "*" not in t), None)
        if declared and is_json(declared):
            return json_text(item), declared
        return plain_text(item), "application/json" if isinstance(item, dict | list) else declared


def items_of(name: str, value: Any) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Yield a field's value, or each of its items, with its path. Null is left out."""
    if isinstance(value, list):
        yield from (((name, i), item) for i, item in enumerate(value) if item is not None)
    elif value is not None:
        yield (name,), value
