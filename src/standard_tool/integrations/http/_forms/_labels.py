"""What fields, kinds and values are called on a page."""

import re
from typing import Any

from standard_tool._fields import Field, as_json
from standard_tool.integrations.http._forms._field import FormField

_ACRONYMS = {"api", "csv", "html", "http", "id", "ip", "json", "pdf", "sql", "uri", "url", "uuid"}
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TYPE_LABELS = {
    "string": "Text",
    "integer": "A whole number",
    "number": "A number",
    "boolean": "Yes or no",
    "array": "A list",
    "object": "Keys and values",
}
_MAX_KEYS_NAMED = 4


def readable(key: str) -> str:
    """`deliver_on` or `deliverOn` as "Deliver on"."""
    words = [
        word.upper() if word.lower() in _ACRONYMS else word.lower() if word.istitle() else word
        for word in _WORD_BREAK.split(key)
        if word
    ]
    text = " ".join(words) or key
    return text[:1].upper() + text[1:]


def label_of(field: Field) -> str:
    return field.title or readable(field.path[-1])


def option_label(field: Field, entry: str, value: Any) -> str:
    """What one of a field's values is called: by its own title, if it has one."""
    if field.titles and (title := field.titles.get(as_json(value))):
        return title
    return ("Yes" if value else "No") if isinstance(value, bool) else entry


def kind_labels(kinds: list[FormField]) -> list[str]:
    """A different label for each branch of a union."""
    labels = [_kind_label(kind.unfolded()) for kind in kinds]
    return [
        label if labels.count(label) == 1 else f"{label} ({labels[: i + 1].count(label)})"
        for i, label in enumerate(labels)
    ]


def _kind_label(kind: FormField) -> str:
    if title := kind.schema.get("title"):
        return str(title)
    if kind.tags:
        labels = (
            readable(value) if isinstance(value, str) else f"{readable(key)} {as_json(value)}"
            for key, value in kind.tags.items()
        )
        return ", ".join(dict.fromkeys(labels))
    if kind.choices:
        return "A set value"
    if parts := kind.all_properties:
        named = ", ".join(map(label_of, parts[:_MAX_KEYS_NAMED]))
        return named + ", …" * (len(parts) > _MAX_KEYS_NAMED)
    if form := kind.schema.get("format"):
        return readable(str(form))
    return "Any value" if kind.is_any else " or ".join(_TYPE_LABELS[t] for t in sorted(kind.types))
