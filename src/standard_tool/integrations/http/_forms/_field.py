"""What a form needs to know of a field beyond what flags and docs do, and how it is labelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from standard_tool._check import tag_of
from standard_tool._fields import Field, as_json
from standard_tool._jsonschema import ANNOTATIONS, Schema, both, json_type, nodes_in
from standard_tool._schemas import is_marked_secret
from standard_tool._secrets import is_secret_name

_UNIONS = ("anyOf", "oneOf")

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


@dataclass(frozen=True)
class FormField(Field):
    tags: Mapping[str, Any] = field(default_factory=dict)
    """For one kind of a union, the properties that choosing it fixes."""

    def unfolded(self) -> Self:
        """The same field with its parts visible, even if it is folded."""
        return replace(self, _refs_above=(), _depth=0) if self.is_folded else self

    @cached_property
    def kinds(self) -> list[Self]:
        """The shapes between which a person chooses, each with all that applies to it."""
        shared = {k: v for k, v in self.schema.items() if k not in (*ANNOTATIONS, *_UNIONS)}
        branches = [b for b in self._get("anyOf") or self._get("oneOf", ()) if b is not False]
        if self.branches or any(self._part(branch, ()).properties for branch in branches):
            schemas = [both(shared, branch) for branch in branches]
        elif len(self.types) > 1 and not (self.is_scalar or self.is_any):
            schemas = [{**shared, "type": name} for name in sorted(self.types)]
        else:
            return []
        parts = [self._part(schema, self.path) for schema in schemas]
        kinds = [kind for part in parts for kind in (part.kinds if part.branches else [part])]
        tag = tag_of([self._root.of(kind.schema) for kind in kinds if "properties" in kind.schema])
        return [replace(kind, tags=kind._constants(tag), nullable=False) for kind in kinds]

    def _constants(self, tag: str | int | None) -> dict[str, Any]:
        """The union's tag, and any other text that must be given and can be only one thing."""
        return {
            part.path[-1]: part.choices[0]
            for part in self.unfolded().properties
            if len(part.choices) == 1
            and (part.path[-1] == tag or (part.required and part.types == {"string"}))
        }

    def fits(self, value: Any) -> bool:
        """Whether a default is of this kind, judged by its top level."""
        if self.choices:
            return as_json(value) in map(as_json, self.choices)
        if not isinstance(value, dict) or not (parts := self.unfolded().all_properties):
            return json_type(value) in self.types or (type(value) is int and "number" in self.types)
        named = {part.path[-1]: part for part in parts}
        needed = {key for key, part in named.items() if part.required}
        given = [(named.get(key), each) for key, each in value.items() if each is not None]
        return needed <= value.keys() and all(
            self.takes_other_keys if part is None else not part.choices or part.fits(each)
            for part, each in given
        )

    @property
    def is_record(self) -> bool:
        """Whether it is an object of named properties, even of none, and not a map."""
        names_none = "properties" in self.schema and not self.takes_other_keys
        return bool(self.all_properties) or names_none or self.is_empty

    @cached_property
    def all_properties(self) -> list[Self]:
        """Its properties, then those that only `required` or a condition names."""
        found = {part.path[-1]: part for part in self.properties}
        sources = [
            self._get("then"),
            self._get("else"),
            *self._get("dependentSchemas", {}).values(),
        ]
        for clash in self._get("allOf", ()):
            sources += [clash.get("then"), clash.get("else")]
        for source in filter(None, sources):
            for part in self._part(source, self.path).properties:
                found.setdefault(part.path[-1], replace(part, required=False))
        for key in self._get("required", ()):
            if key not in found:
                found[key] = replace(self.other_value, path=(*self.path, key))
        return list(found.values())

    @property
    def takes_other_keys(self) -> bool:
        """Whether it says so. An object that is silent about them offers none."""
        rest = self.schema.get("additionalProperties", False)
        return rest is not False or "patternProperties" in self.schema

    @property
    def key(self) -> Self:
        """Any key of a map."""
        rules: list[Schema] = [self._get("propertyNames", {}), {"type": "string"}]
        patterns = list(self._get("patternProperties", ()))
        if len(patterns) == 1 and self._get("additionalProperties") is False:
            rules.append({"pattern": patterns[0]})
        return self._part({"allOf": rules}, ())

    @property
    def other_value(self) -> Self:
        """The value of a key that it does not name."""
        schemas = [*self._get("patternProperties", {}).values(), self._get("additionalProperties")]
        options = [schema for schema in schemas if schema not in (None, False)] or [{}]
        return self._part({"anyOf": options}, self.path)

    @property
    def is_secret(self) -> bool:
        """Whether its schema, or else its name, says that it is a password or the like."""
        if any(is_marked_secret(each.schema) for each in (self, *self.branches)):
            return True
        may_be_text = self.takes_text or self.is_any
        return may_be_text and bool(self.path and is_secret_name(self.path[-1]))

    @property
    def may_hold_secret(self) -> bool:
        """Whether anything in the document that it is part of is secret."""
        return any(
            is_marked_secret(node) or any(map(is_secret_name, node.get("properties", ())))
            for node in nodes_in(self._root.schema)
        )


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
