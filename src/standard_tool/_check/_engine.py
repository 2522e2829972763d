"""Compiles schemas with jsonschema-rs, which is only ever asked whether data is valid.

Its own error listing is eager, exponential on recursive unions, and quotes the value.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from standard_tool._issues import format_path, shorten
from standard_tool._json import Path
from standard_tool._jsonschema import (
    Schema,
    demand,
    formats,
    hints,
    identity,
    keys_of,
    keywords_in,
    patterns,
    pointer,
    resolve,
    subschemas,
    transform,
)
from standard_tool._jsonschema.patterns import Pattern
from standard_tool.errors import SchemaError

Test = Callable[[Any], bool]

_NUMERAL_BOUNDS = "x-numeral-bounds"
_SHARED_PATTERN = "x-shared-pattern"
_UNIQUE_ITEMS = "x-unique-items"


class _NumeralBounds:
    """The bounds beside it hold for a number that is written as a string."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        self._schema = parent_schema

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and formats.broken_bounds(self._schema, instance):
            raise ValueError


class _SharedPattern:
    """A pattern that is too large to compile for each schema, or that may backtrack."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        pattern = patterns.compiled_pattern(*value)
        assert pattern is not None
        self._search = pattern.search
        self._longest = parent_schema.get("maxLength")

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str):
            is_too_long = self._longest is not None and len(instance) > self._longest
            if is_too_long or not self._search(instance):
                raise ValueError


class _UniqueItems:
    """The engine hashes a number as a float, so it compares large integers pair by pair."""

    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        pass

    def validate(self, instance: Any) -> None:
        if isinstance(instance, list):
            text_of = repr if set(map(type, instance)) <= {int, str} else identity
            if len(set(map(text_of, instance))) < len(instance):
                raise ValueError


_KEYWORDS = {
    _NUMERAL_BOUNDS: _NumeralBounds,
    _SHARED_PATTERN: _SharedPattern,
    _UNIQUE_ITEMS: _UniqueItems,
}
_DOCUMENT = "urn:standard-tool:document"
# In draft 4, and no later one, 5.0 is not an integer.
STRICT_INTEGER = "urn:standard-tool:integer"
_DRAFT_4 = "http://json-schema.org/draft-04/schema#"
_RESOURCES: list[Any] = [(STRICT_INTEGER, {"$schema": _DRAFT_4, "type": "integer"})]
# The engine compares this many items pair by pair in no time, however badly it hashes them.
_FEW_ITEMS = 32
_MAX_PATTERN_BYTES = 2**26
# More siblings than this are compiled together, since each may refer to the whole document,
# which would make compiling them one by one quadratic.
_FEW_SIBLINGS = 16
_TRANSLATED = frozenset({"format", "pattern", "patternProperties", "uniqueItems", *_KEYWORDS})
# Under these, a subschema's failure can make the whole schema pass.
NEGATING = frozenset(
    {"not", "oneOf", "if", "maxContains", "unevaluatedItems", "unevaluatedProperties"}
)
_OURS = frozenset({*formats.NORMALIZED.values(), *formats.VALID.values()})


@cache
def _options() -> dict[str, Any]:
    import jsonschema_rs

    return {
        "offline": True,
        "validate_formats": True,
        "formats": formats.CHECKS,
        "keywords": _KEYWORDS,
        "pattern_options": jsonschema_rs.FancyRegexOptions(
            syntax="engine", backtrack_limit=patterns.MAX_BACKTRACKS, size_limit=patterns.MAX_SIZE
        ),
        "registry": jsonschema_rs.Registry(_RESOURCES),
    }


def compile_schema(schema: Schema, *, text: bool = False) -> Test:
    """A test of JSON data, or of JSON text."""
    translation = _Translation(schema, text=text)
    return translation.guarded(_compile(translation.schema, text=text))


class _Translation:
    """A schema, with custom keywords in place of those that the engine runs slowly or wrongly."""

    def __init__(self, source: Schema, *, text: bool = False) -> None:
        self._source = source
        self._text = text
        self._patterns: set[Pattern] = set()
        self._room = _MAX_PATTERN_BYTES
        self._key_limits: dict[Pattern, Schema] = {}
        keywords = keywords_in(source)
        self._negates = not keywords.isdisjoint(NEGATING)
        self.schema = source if keywords.isdisjoint(_TRANSLATED) else transform(source, self._node)

    def _node(self, node: Schema) -> Schema:
        if isinstance(ref := node.get("$ref"), str) and re.match("#.*/patternProperties/", ref):
            node["$ref"] = pointer(_translated_path(self._source, keys_of(ref)))
        if _TRANSLATED.isdisjoint(node):
            return node
        node = {keyword: value for keyword, value in node.items() if keyword not in _KEYWORDS}
        if not isinstance(node.get("allOf", []), list):
            return node  # The engine reports it.
        if not formats.BOUNDS.keys().isdisjoint(node) and formats.is_numeral(node):
            node[_NUMERAL_BOUNDS] = True
        if hints.LOOSE_FORMAT in node and (outline := formats.OUTLINES.get(node.pop("format", ""))):
            demand(node, {"pattern": outline})
        if hints.LOOSE_FORMAT in node and node.get("pattern", "").endswith((":", "://")):
            node["pattern"] = f"(?i){node['pattern']}"  # It lists schemes, whose case is free.
        if node.get("uniqueItems") is True:
            few = {"uniqueItems": node.pop("uniqueItems")}
            many = {_UNIQUE_ITEMS: True}
            demand(node, {"if": {"maxItems": _FEW_ITEMS}, "then": few, "else": many})
        self._translate_patterns(node)
        return node

    def _translate_patterns(self, node: Schema) -> None:
        """A malformed pattern is left as it is, for the engine to report with its place."""
        source, ecma = node.get("pattern"), hints.ECMA in node
        if isinstance(source, str) and source not in _OURS and (pattern := self._add(source, ecma)):
            node["pattern"] = pattern.text
            if not pattern.is_inline:
                del node["pattern"]
                node[_SHARED_PATTERN] = [source, ecma]
        if isinstance(by_pattern := node.get("patternProperties"), dict):
            node["patternProperties"] = {}
            for source, subschema in by_pattern.items():
                pattern = self._add(source, ecma)
                node["patternProperties"][_key_text(source, ecma)] = subschema
                if pattern and (limit := pattern.decidable_keys):
                    demand(node, {"propertyNames": limit})
                    self._key_limits[pattern] = limit

    def _add(self, source: str, ecma: bool) -> Pattern | None:
        pattern = patterns.compiled_pattern(source, ecma)
        if pattern and pattern not in self._patterns:
            self._patterns.add(pattern)
            self._room -= pattern.size
            if self._room < 0:
                raise SchemaError(
                    f"the schema's patterns take over {_MAX_PATTERN_BYTES >> 20} MiB when "
                    "compiled; use fewer or simpler ones"
                )
        return pattern

    def guarded(self, test: Test) -> Test:
        """Make `test` refuse data on which a pattern is undecided, which `not` would let pass."""
        if not self._negates or all(pattern.is_inline for pattern in self._patterns):
            return test

        def decided(data: Any) -> bool:
            token = patterns.ran_out.set(False)
            try:
                is_valid = test(data) and not patterns.ran_out.get()
            finally:
                patterns.ran_out.reset(token)
            return is_valid and (not self._key_limits or self._has_decidable_keys(data))

        return decided

    @cached_property
    def _has_decidable_keys(self) -> Test:
        """The engine doesn't report an undecided key, so the limits are applied to all keys."""
        limits, again = {"allOf": list(self._key_limits.values())}, {"$ref": "#"}
        schema = {"propertyNames": limits, "additionalProperties": again, "items": again}
        return _compile(schema, text=self._text)


def _compile(schema: Schema, *, text: bool = False, **overrides: Any) -> Test:
    import jsonschema_rs

    options = _options() | overrides
    try:
        if text:
            draft = jsonschema_rs.Draft202012
            return jsonschema_rs.JsonTextValidator(schema, draft=draft, **options).is_valid
        return jsonschema_rs.Draft202012Validator(schema, **options).is_valid
    except jsonschema_rs.ValidationError as error:
        place = f" at {format_path(error.instance_path)}" if error.instance_path else ""
        is_remote = "Retrieval is disabled" in error.message
        fix = "; references are never fetched, so copy the target into $defs" if is_remote else ""
        raise SchemaError(f"invalid schema{place}: {shorten(error.message, 400)}{fix}") from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise SchemaError(f"invalid schema: {shorten(str(error), 400)}") from None


def subschema_compiler(schema: Schema) -> Callable[[Path], Test]:
    """Compile parts of `schema`, each still able to refer to the rest."""
    import jsonschema_rs

    translation = _Translation(schema)
    # A draft that is given to the registry would hold for `STRICT_INTEGER` too.
    document = translation.schema | {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    registry = jsonschema_rs.Registry([(_DOCUMENT, document), *_RESOURCES], retriever=_never_fetch)

    def compiled(part: Schema) -> Test:
        return translation.guarded(_compile(part, registry=registry))

    def reference(path: Path) -> Schema:
        return {"$ref": _DOCUMENT + pointer(path)}

    @cache
    def siblings_test(holder: Path) -> Test | None:
        """A test of `{key: data}`, for each of the many subschemas that one keyword holds."""
        parent = resolve(translation.schema, pointer(holder[:-1]))
        held = subschemas(parent) if isinstance(parent, dict) else ()
        keys = [str(keys[1]) for keys, _ in held if keys[:-1] == holder[-1:]]
        if len(keys) <= _FEW_SIBLINGS:
            return None
        return compiled({"properties": {key: reference((*holder, key)) for key in keys}})

    def compile_part(path: Path) -> Test:
        path = _translated_path(schema, path)
        is_held = path[1:] and isinstance(resolve(translation.schema, pointer(path)), dict)
        if is_held and (test := siblings_test(path[:-1])):
            key = str(path[-1])
            return lambda data: test({key: data})
        return compiled(reference(path))

    return compile_part


def _translated_path(schema: Schema, path: Path) -> Path:
    """The keys of `patternProperties` are translated in the schema that the engine gets."""
    keys = list(path)
    for i in range(1, len(path)):
        if path[i - 1] == "patternProperties":
            with suppress(SchemaError):  # A reference may be relative to an `$id`.
                node = resolve(schema, pointer(path[: i - 1]))
                keys[i] = _key_text(str(path[i]), hints.ECMA in node)
    return tuple(keys)


def _key_text(source: str, ecma: bool) -> str:
    """A comment keeps two keys apart that have one translation, as `\\d` and `[0-9]` do."""
    pattern = patterns.compiled_pattern(source, ecma)
    if pattern is None or pattern.key_text == source:
        return source
    return f"(?#{source.encode().hex()}){pattern.key_text}"


def _never_fetch(uri: str, /) -> Any:
    raise SchemaError(f"the reference {uri!r} is never fetched")
