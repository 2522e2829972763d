"""Writes the value of a parameter, or of a form's field, in its style."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool._json import encode

Pairs = list[tuple[str, str]]

# For each location, its styles, the default first, with what separates a list's items.
_DELIMITERS = {
    "path": {"simple": ",", "label": ",", "matrix": ","},
    "query": {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|", "deepObject": ","},
    "header": {"simple": ","},
}
# What `allowReserved` lets through. The other reserved characters would end or alter the value.
_HARMLESS_RESERVED = ":/?@!$'()*,%"
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
HEADER_VALUE = re.compile(r"([!-~]([ -~]*[!-~])?)?")


class Parameter:
    def __init__(
        self, declared: dict[str, Any], key: str, *, brackets_lists: bool, as_json: bool = False
    ) -> None:
        self.key = key
        """Its name in the tool's input."""
        self.name: str = declared["name"]
        self.location: str = declared["in"]
        self.style: str = declared.get("style", next(iter(_DELIMITERS[self.location])))
        if self.style not in _DELIMITERS[self.location]:
            owner = f"the {self.location} parameter {self.name}"
            raise SchemaError(f"{owner} cannot have the style {self.style}")
        self.explode: bool = declared.get("explode", self.style == "form")
        self.as_json = as_json
        self.brackets_lists = brackets_lists
        """Whether a `deepObject` writes a list as `a[b][]=1&a[b][]=2`, and not `a[b]=1&a[b]=2`."""
        self._unescaped = _HARMLESS_RESERVED if declared.get("allowReserved") else ""

    def pairs(self, value: Any, escape: Callable[[str], str] = str) -> Pairs:
        """Return the names and the values that stand for `value`.

        `escape` is applied to the values, but not to the commas between a list's items.
        """
        if self.as_json:
            return [(self.name, escape(json_text(value)))]
        refuse_empty(value, self.key)
        if self.style == "deepObject":
            deep = self._deep(self.name, value, self.brackets_lists or isinstance(value, list))
            return [(name, escape(text)) for name, text in deep]
        if self.explode and isinstance(value, dict):
            return [(k, escape(text)) for k, v in value.items() for text in self._texts(v)]
        if self.explode:
            return [(self.name, escape(text)) for text in self._texts(value)]
        if isinstance(value, dict):
            value = [part for item in value.items() for part in item]
        delimiter = _DELIMITERS[self.location][self.style]
        texts = self._apart(delimiter, self._texts(value), value)
        between = delimiter if delimiter == "," else escape(delimiter)
        return [(self.name, between.join(map(escape, texts)))]

    def in_query(self, value: Any) -> Pairs:
        """As `pairs`, with the values percent-encoded."""
        return self.pairs(
            value, lambda text: _LONE_PERCENT.sub("%25", quote(text, self._unescaped))
        )

    def in_path(self, value: Any) -> str:
        """Return the text that replaces this variable in a path, not yet percent-encoded."""
        if value in (None, [], {}) or not any(text.strip() for _, text in self.pairs(value)):
            raise input_error("must not be empty", self.key)
        return self._in_one_text(value)

    def in_header(self, value: Any) -> str:
        if not HEADER_VALUE.fullmatch(text := self._in_one_text(value)):
            raise input_error("must be printable ASCII, with no space at either end", self.key)
        return text

    def _in_one_text(self, value: Any) -> str:
        named = self.style == "matrix" or (self.explode and isinstance(value, dict))
        texts = [f"{name}={text}" if named else text for name, text in self.pairs(value)]
        prefix = {"label": ".", "matrix": ";"}.get(self.style, "")
        if not self.explode:
            return prefix + texts[0]
        return prefix + (prefix or ",").join(self._apart(prefix or ",", texts, value))

    def _deep(self, name: str, value: Any, brackets_lists: bool) -> Pairs:
        """The specification stops at one object. Deeper, these brackets are what servers read."""
        if isinstance(value, dict):
            if any(not key or "[" in key or "]" in key for key in value):
                raise input_error("a key must not be empty or contain a square bracket", self.key)
            parts = list(value.items())
        elif isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
            parts, brackets_lists = list(enumerate(value)), True
        else:
            if isinstance(value, list) and brackets_lists:
                name = f"{name.removesuffix('[]')}[]"
            return [(name, text) for text in self._texts(value)]
        return [pair for k, v in parts for pair in self._deep(f"{name}[{k}]", v, brackets_lists)]

    def _texts(self, value: Any) -> list[str]:
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, list | dict) for item in items):
            raise input_error(
                f"is nested too deeply to be sent in the style {self.style}", self.key
            )
        return [plain_text(item) for item in items]

    def _apart(self, delimiter: str, texts: list[str], value: Any) -> list[str]:
        # Servers split after they decode, so no encoding keeps such an item whole.
        if isinstance(value, list | dict) and any(delimiter in text for text in texts):
            raise input_error(
                f"an item must not contain {delimiter!r}, which separates the items", self.key
            )
        return texts


def input_error(message: str, *path: str | int) -> StandardToolValidationError:
    """An error for the model, about a value that fits the schema but cannot be sent."""
    return StandardToolValidationError("input", [Issue(message, path)])


def refuse_empty(value: Any, *path: str | int) -> None:
    """No style can write null, `[]` or `{}`, and a request without them could mean much more."""
    if value in (None, [], {}):
        message = f"{json_text(value)} cannot be sent here: the server would take it as not given"
        raise input_error(message, *path)
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            refuse_empty(item, *path, key)


def query_text(pairs: Pairs) -> str:
    """Join names with values that are percent-encoded already."""
    return "&".join(f"{quote(name, safe='')}={text}" for name, text in pairs)


def json_text(value: Any) -> str:
    return encode(value).decode()


def plain_text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)
