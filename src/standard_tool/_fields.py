"""Read a JSON Schema as fields, for the flags, the docs and the forms.

This is a view for people, and may leave out what has no simple wording. Only the tool itself
validates a value.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from standard_tool._check import messages
from standard_tool._json import InvalidData, Limits, exact_number, keep_digits, parse
from standard_tool._jsonschema import Place, Schema, formats, hints, json_type, type_list

_SCALARS = frozenset({"string", "integer", "number", "boolean"})
_TYPES = _SCALARS | {"array", "object"}
# Shared definitions make the number of nested fields exponential in the depth.
_MAX_GROUP_DEPTH = 4
# Past this many fields in all, or this many levels, a definition is no longer written out.
_MAX_FIELDS = 20_000
_MAX_DEPTH = 40
_is_integer = re.compile(r"[+-]?[0-9]{1,308}").fullmatch
_is_number = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?").fullmatch


class _Document(Place):
    """A schema's root, which counts the fields that have been read from it."""

    fields_read = 0


@dataclass(frozen=True)
class Field:
    """One place in a schema. Its parts are read on demand, since a schema may be recursive."""

    schema: Schema
    """With references followed, `allOf` merged and the null branch of a union taken out."""
    path: tuple[str, ...]
    required: bool
    nullable: bool
    refs: tuple[str, ...]
    """The references that were followed at this place."""
    title: str
    """Its own. That of a definition that it refers to names a type, which other fields share."""
    _refs_above: tuple[str, ...]
    _depth: int
    _root: _Document

    @classmethod
    def of(cls, root: Schema) -> Self:
        place = _Document(root)
        schema, refs, nullable = place.merged_without_null
        return cls(schema, (), True, nullable, (*refs, "#"), "", (), 0, place)

    @classmethod
    def of_input(cls, root: Schema | None) -> Self:
        """A tool with no input schema offers nothing to fill in."""
        return cls.of({"additionalProperties": False} if root is None else root)

    def _part(self, schema: Any, path: tuple[str, ...], required: bool = True) -> Self:
        merged, refs, nullable = self._root.of(schema).merged_without_null
        title = str((schema if refs else merged).get("title") or "")
        above = self._refs_above + self.refs
        root, depth = self._root, self._depth + 1
        root.fields_read += 1
        return type(self)(merged, path, required, nullable, refs, title, above, depth, root)

    @property
    def recursive(self) -> bool:
        """Whether it repeats a definition that it is inside."""
        return any(ref in self._refs_above for ref in self.refs)

    @cached_property
    def is_folded(self) -> bool:
        """Whether it shows no parts: it is recursive, or too much has been written out already."""
        is_too_deep = self._depth > _MAX_DEPTH and "enum" not in self.schema
        is_too_much = is_too_deep or self._root.fields_read > _MAX_FIELDS
        return self.recursive or (is_too_much and bool(self.refs and self._refs_above))

    def _get(self, keyword: str, default: Any = None) -> Any:
        return default if self.is_folded else self.schema.get(keyword, default)

    @cached_property
    def properties(self) -> list[Self]:
        required = set(self.schema.get("required", ()))
        return [
            self._part(schema, (*self.path, key), key in required)
            for key, schema in self._get("properties", {}).items()
            if schema is not False
        ]

    @cached_property
    def branches(self) -> list[Self]:
        """The alternatives of a union. Those that only add rules to a typed schema are not."""
        if "type" in self.schema or "properties" in self.schema:
            return []
        return [self._part(s, self.path) for s in self._get("anyOf") or self._get("oneOf", ())]

    @cached_property
    def positions(self) -> list[Self]:
        """The leading items of a tuple."""
        return [self._part(schema, self.path) for schema in self._get("prefixItems", ())]

    @cached_property
    def item(self) -> Self | None:
        """Any item of an array, or any value of a map."""
        schema = self._get("items") or self._get("additionalProperties")
        return self._part(schema, self.path) if isinstance(schema, dict) and schema else None

    @cached_property
    def choices(self) -> list[Any]:
        """The values allowed besides null, if they can be listed."""
        if self.branches and all(branch.choices for branch in self.branches):
            return [choice for branch in self.branches for choice in branch.choices]
        members = [self.schema["const"]] if "const" in self.schema else self._get("enum", ())
        self._root.fields_read += len(members) // 20
        return [member for member in members if member is not None]

    @cached_property
    def titles(self) -> dict[str, str]:
        """What its values are called, by the JSON text of each value."""
        parts = (self, *self.branches)
        names = {k: name for part in parts for k, name in part._get(hints.NAMES, {}).items()}
        return {as_json(c): names[str(c)] for c in self.choices if str(c) in names} | {
            as_json(branch.choices[0]): str(branch.schema["title"])
            for branch in reversed(self.branches)
            if len(branch.choices) == 1 and branch.schema.get("title")
        }

    @cached_property
    def types(self) -> frozenset[str]:
        """The JSON types allowed besides null."""
        if self.choices:
            return frozenset(map(json_type, self.choices))
        if self.branches:
            return frozenset().union(*(branch.types for branch in self.branches))
        implied = ["object"] if "properties" in self.schema else _TYPES
        return _TYPES.intersection(type_list(self.schema) or implied)

    @property
    def is_any(self) -> bool:
        return self.types == _TYPES

    @property
    def is_scalar(self) -> bool:
        return bool(self.types) and self.types <= _SCALARS

    @property
    def is_empty(self) -> bool:
        """Whether it is an object that takes no keys."""
        closed = self.schema.get("additionalProperties") is False
        return closed and not (self.schema.get("properties") or "patternProperties" in self.schema)

    @property
    def is_group(self) -> bool:
        """Whether to offer its properties one by one."""
        shallow = len(self.path) < _MAX_GROUP_DEPTH
        return shallow and self.types == {"object"} and bool(self.properties)

    @property
    def description(self) -> str:
        return str(hints.with_rules(self.schema).get("description", ""))

    @property
    def default(self) -> str | None:
        """The default as JSON text, if there is one."""
        return as_json(self.schema["default"]) if "default" in self.schema else None

    @cached_property
    def type_name(self) -> str:
        names = self._type_names() + ["null"] * self.nullable
        return " or ".join(dict.fromkeys(names))

    @property
    def outline(self) -> str:
        """Its type and the keys in it, for a person who must write it as JSON."""
        inner = [p for branch in self.branches or [self] for p in (branch, branch.item) if p]
        shapes = [", ".join(f.path[-1] for f in part.properties) for part in inner]
        keys = " or ".join(f"{{{shape}}}" for shape in shapes if shape)
        if not keys:
            return self.type_name
        return (
            f"{self.type_name.removesuffix(' or null')} with keys {keys}"
            + " or null" * self.nullable
        )

    def _type_names(self) -> list[str]:
        if self.choices:
            return list(map(as_json, self.choices))
        if self.branches:
            return [name for branch in self.branches for name in branch._type_names()]
        if self.is_any:
            return ["any"]
        if self.positions:
            names = [part.type_name for part in self.positions]
            rest = [f"{self.item.type_name}..."] if self.item else []
            return [f"[{', '.join(names + rest)}]"]
        if self.item and not self.properties and self.types in ({"array"}, {"object"}):
            inner = self.item.type_name
            container = "array" if "array" in self.types else "map"
            return [f"{container} of ({inner})" if " or " in inner else f"{container} of {inner}"]
        if self.schema.get("format") == "decimal":
            return ["decimal"]
        form = self.schema.get("format") or self.schema.get("contentEncoding")
        return [f"{form} string" if form and t == "string" else t for t in sorted(self.types)]

    @cached_property
    def constraints(self) -> list[str]:
        """Its bounds, in the words that an issue would use."""
        found = [
            messages.broken(self.schema, keyword)
            .removeprefix("expected ")
            .replace("a string matching the pattern", "pattern", 1)
            for keyword in messages.ASSERTIONS
            if self.schema.get(keyword, False) is not False
        ]
        if self.schema.get("pattern") in (formats.DECIMAL, formats.UNSIGNED_DECIMAL):
            found.remove("a decimal number")
        parts = [("", branch) for branch in self.branches]
        parts += [(f"item {i}: ", part) for i, part in enumerate(self.positions)]
        parts += [("each: ", self.item)] if self.item else []
        found += [label + text for label, part in parts for text in part.constraints]
        if isinstance(keys := self._get("propertyNames"), dict):
            key = self._part(keys, self.path)
            allowed = [key.type_name] if key.choices else key.constraints
            found += [f"each key: {text}" for text in allowed]
        return list(dict.fromkeys(found)) + ["deprecated"] * bool(self.schema.get("deprecated"))

    def descendants(self) -> Iterator[Self]:
        """Its properties and, within groups, theirs."""
        for field in self.properties:
            yield field
            if field.is_group:
                yield from field.descendants()

    def read(self, text: str) -> Any:
        """The value that a person means by `text`; else `text` itself, for the check to refuse."""
        if text in self.choices:
            return text
        value = _literal(text, loose=not self.is_any)
        if isinstance(value, dict | list):
            return value if json_type(value) in self.types else text
        return text if self.takes_text else value

    @property
    def takes_text(self) -> bool:
        """Whether `007` or `true` could be meant as a string."""
        if self.branches:
            return any(branch.takes_text for branch in self.branches)
        is_date = self.schema.get("format") in formats.CHECKS
        return "string" in self.types and not self.is_any and not self.choices and not is_date


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _literal(text: str, *, loose: bool) -> Any:
    """Read JSON and, if `loose`, the numbers that JSON lacks, such as `007` and `.5`."""
    if loose and _is_integer(text):
        return int(text)
    if loose and _is_number(text):
        return exact_number(text)
    with suppress(InvalidData):
        return parse(text, Limits(), keep_digits)
    return text
