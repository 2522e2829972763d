"""Writes a parameter's value in its style. Nothing here is percent-encoded yet."""

import json
from dataclasses import dataclass
from typing import Any, Self

from standard_tool import Issue, SchemaError, StandardToolValidationError

# For each location, its styles, the default first, with what separates a list's items.
_DELIMITERS = {
    "path": {"simple": ",", "label": ",", "matrix": ","},
    "query": {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|", "deepObject": ","},
}


@dataclass(frozen=True)
class Parameter:
    key: str
    """Its name in the tool's input."""
    name: str
    location: str
    style: str
    explode: bool
    as_json: bool

    @classmethod
    def read(cls, declared: dict[str, Any], key: str) -> Self:
        name, location = declared["name"], declared["in"]
        style = declared.get("style", next(iter(_DELIMITERS[location])))
        if style not in _DELIMITERS[location]:
            raise SchemaError(f"the {location} parameter {name} cannot have the style {style}")
        explode = declared.get("explode", style == "form")
        return cls(key, name, location, style, explode, "content" in declared)

    def pairs(self, value: Any) -> list[tuple[str, str]]:
        """Give the names and values that stand for `value` in a query. Null has none."""
        if self.as_json:
            return [(self.name, _json(value))]
        if value is None or value in ([], {}):
            return []
        if self.style == "deepObject":
            return self._deep(self.name, value)
        if self.explode and isinstance(value, dict):
            return [(k, text) for k, v in value.items() for text in self._texts(v)]
        if self.explode:
            return [(self.name, text) for text in self._texts(value)]
        if isinstance(value, dict):
            value = [part for item in value.items() if item[1] is not None for part in item]
        delimiter = _DELIMITERS[self.location][self.style]
        return [(self.name, self._join(delimiter, self._texts(value), value))]

    def in_path(self, value: Any) -> str:
        """Give the text that replaces this variable in a path."""
        pairs = self.pairs(value)
        if not any(text.strip() for _, text in pairs):
            raise self.refusal("must not be empty")
        named = self.style == "matrix" or (self.explode and isinstance(value, dict))
        texts = [f"{name}={text}" if named else text for name, text in pairs]
        prefix = {"label": ".", "matrix": ";"}.get(self.style, "")
        if not self.explode:
            return prefix + texts[0]
        return prefix + self._join(prefix or ",", texts, value)

    def refusal(self, message: str) -> StandardToolValidationError:
        return StandardToolValidationError("input", [Issue(message, (self.key,))])

    def _deep(self, name: str, value: Any) -> list[tuple[str, str]]:
        if isinstance(value, dict):
            return [pair for k, v in value.items() for pair in self._deep(f"{name}[{k}]", v)]
        return [(name, text) for text in self._texts(value)]

    def _texts(self, value: Any) -> list[str]:
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, list | dict) for item in items):
            raise self.refusal(f"is nested too deeply to be sent in a {self.location}")
        return [i if isinstance(i, str) else _json(i) for i in items if i is not None]

    def _join(self, delimiter: str, texts: list[str], value: Any) -> str:
        # Servers split after they decode, so no encoding keeps such an item whole.
        if isinstance(value, list | dict) and any(delimiter in text for text in texts):
            raise self.refusal(f"an item must not contain {delimiter!r}, which separates the items")
        return delimiter.join(texts)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
