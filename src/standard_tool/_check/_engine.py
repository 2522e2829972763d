"""Compiles schemas with jsonschema-rs, which is only ever asked whether data is valid.

Its own error listing is eager, exponential on recursive unions, and quotes the value.
"""

from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from typing import Any

from standard_tool._issues import format_path, shorten
from standard_tool._json import Path
from standard_tool._jsonschema import (
    Schema,
    demand,
    formats,
    hints,
    keywords_in,
    patterns,
    pointer,
    resolve,
    subschemas,
    transform,
)
from standard_tool.errors import SchemaError

NUMERAL_BOUNDS = "x-numeral-bounds"
SHARED_PATTERN = "x-shared-pattern"
UNIQUE_ITEMS = "x-unique-items"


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
            identity = repr if set(map(type, instance)) <= {int, str} else _identity
            if len(set(map(identity, instance))) < len(instance):
                raise ValueError


def _identity(data: Any) -> str:
    """Text that is equal for equal JSON values. Unlike a number's, its hash is randomized."""
    if isinstance(data, dict):
        return f"{{{','.join(sorted(f'{key!r}:{_identity(item)}' for key, item in data.items()))}}}"
    if isinstance(data, list):
        return f"[{','.join(map(_identity, data))}]"
    if isinstance(data, float | Decimal):
        data = int(data) if float(data).is_integer() else float(data)
    return repr(data)


KEYWORDS = {
    NUMERAL_BOUNDS: _NumeralBounds,
    SHARED_PATTERN: _SharedPattern,
    UNIQUE_ITEMS: _UniqueItems,
}


Test = Callable[[Any], bool]

_DOCUMENT = "urn:standard-tool:document"
# In draft 4, and no later one, 5.0 is not an integer.
STRICT_INTEGER = "urn:standard-tool:integer"
_STRICT_INTEGER_SCHEMA = {"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer"}
# The engine compares this many items pair by pair in no time, however badly it hashes them.
_FEW_ITEMS = 32
_MAX_PATTERN_BYTES = 2**26
# More siblings than this are compiled together, since each may refer to the whole document,
# which would make compiling them one by one quadratic.
_FEW_SIBLINGS = 16
_RESTATED = frozenset({"format", "pattern", "patternProperties", "uniqueItems", *KEYWORDS})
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
        "keywords": KEYWORDS,
        "pattern_options": jsonschema_rs.FancyRegexOptions(
            syntax="engine", backtrack_limit=patterns.MAX_BACKTRACKS, size_limit=patterns.MAX_SIZE
        ),
        "registry": jsonschema_rs.Registry([(STRICT_INTEGER, _STRICT_INTEGER_SCHEMA)]),
    }


def _for_engine(schema: Schema) -> Schema:
    """Replace the keywords that the engine runs slowly, or not as we need, with custom ones."""
    seen: set[patterns.Pattern] = set()
    room = _MAX_PATTERN_BYTES

    def pattern_of(node: Schema, source: str) -> patterns.Pattern | None:
        nonlocal room
        if (
            pattern := patterns.compiled_pattern(source, hints.ECMA in node)
        ) and pattern not in seen:
            seen.add(pattern)
            if (room := room - pattern.size) < 0:
                raise SchemaError(
                    f"the schema's patterns take over {_MAX_PATTERN_BYTES >> 20} MiB when "
                    "compiled; use fewer or simpler ones"
                )
        return pattern

    def restate(node: Schema) -> Schema:
        if _RESTATED.isdisjoint(node):
            return node
        node = {keyword: value for keyword, value in node.items() if keyword not in KEYWORDS}
        if not isinstance(node.get("allOf", []), list):
            return node  # The engine reports it.
        if not formats.BOUNDS.keys().isdisjoint(node) and formats.is_numeral(node):
            node[NUMERAL_BOUNDS] = True
        if hints.LOOSE_FORMAT in node and (outline := formats.OUTLINES.get(node.pop("format", ""))):
            demand(node, {"pattern": outline})
        if hints.LOOSE_FORMAT in node and node.get("pattern", "").endswith((":", "://")):
            node["pattern"] = f"(?i){node['pattern']}"  # It lists schemes, whose case is free.
        if node.get("uniqueItems") is True:
            few = {"uniqueItems": node.pop("uniqueItems")}
            demand(
                node, {"if": {"maxItems": _FEW_ITEMS}, "then": few, "else": {UNIQUE_ITEMS: True}}
            )
        _restate_patterns(node, partial(pattern_of, node))
        return node

    return transform(schema, restate)


def _restate_patterns(node: Schema, pattern_of: Callable[[str], patterns.Pattern | None]) -> None:
    """A malformed pattern is left as it is, for the engine to report with its place."""
    source = node.get("pattern")
    if isinstance(source, str) and source not in _OURS and (pattern := pattern_of(source)):
        node["pattern"] = pattern.text
        if not pattern.is_inline:
            del node["pattern"]
            node[SHARED_PATTERN] = [source, hints.ECMA in node]
    if isinstance(by_pattern := node.get("patternProperties"), dict):
        node["patternProperties"] = {}
        for source, subschema in by_pattern.items():
            pattern = pattern_of(source)
            node["patternProperties"][pattern.key_text if pattern else source] = subschema
            if pattern and pattern.may_be_quadratic:
                demand(node, {"propertyNames": {"maxLength": patterns.MAX_RESCANNED_KEY}})
            if pattern and pattern.decided_key_text:
                demand(node, {"propertyNames": {"pattern": pattern.decided_key_text}})


def _may_negate_a_search(restated: Schema) -> bool:
    keywords = keywords_in(restated)
    return SHARED_PATTERN in keywords and not keywords.isdisjoint(NEGATING)


def _refusing_if_undecided(test: Test) -> Test:
    """Refuse data on which a pattern hit its backtrack limit, which `not` would let pass."""

    def decided(data: Any) -> bool:
        token = patterns.ran_out.set(False)
        try:
            return test(data) and not patterns.ran_out.get()
        finally:
            patterns.ran_out.reset(token)

    return decided


def compile_schema(schema: Schema, *, text: bool = False) -> Test:
    """A test of JSON data, or of JSON text."""
    import jsonschema_rs

    schema = _for_engine(schema)
    try:
        if text:
            draft = jsonschema_rs.Draft202012
            test: Test = jsonschema_rs.JsonTextValidator(schema, draft=draft, **_options()).is_valid
        else:
            test = jsonschema_rs.Draft202012Validator(schema, **_options()).is_valid
    except jsonschema_rs.ValidationError as error:
        place = f" at {format_path(error.instance_path)}" if error.instance_path else ""
        is_remote = "Retrieval is disabled" in error.message
        fix = "; references are never fetched, so copy the target into $defs" if is_remote else ""
        raise SchemaError(f"invalid schema{place}: {shorten(error.message, 400)}{fix}") from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise SchemaError(f"invalid schema: {shorten(str(error), 400)}") from None
    return _refusing_if_undecided(test) if _may_negate_a_search(schema) else test


def subschema_compiler(schema: Schema) -> Callable[[Path], Test]:
    """Compile parts of `schema`, each still able to refer to the rest."""
    import jsonschema_rs

    restated = _for_engine(schema)
    registry = jsonschema_rs.Registry(
        [(_DOCUMENT, restated)], jsonschema_rs.Draft202012, retriever=_never_fetch
    )
    options = {**_options(), "registry": registry}
    is_guarded = _may_negate_a_search(restated)

    def compiled(part: Schema) -> Test:
        test = jsonschema_rs.Draft202012Validator(part, **options).is_valid
        return _refusing_if_undecided(test) if is_guarded else test

    def reference(path: Path) -> Schema:
        return {"$ref": _DOCUMENT + pointer(path)}

    @cache
    def siblings_test(holder: Path) -> Test | None:
        """A test of `{key: data}`, for each of the many subschemas that one keyword holds."""
        parent = resolve(restated, pointer(holder[:-1]))
        held = subschemas(parent) if isinstance(parent, dict) else ()
        keys = [str(keys[1]) for keys, _ in held if keys[:-1] == holder[-1:]]
        if len(keys) <= _FEW_SIBLINGS:
            return None
        return compiled({"properties": {key: reference((*holder, key)) for key in keys}})

    def compile_part(path: Path) -> Test:
        path = _restated_path(schema, path)
        is_held = path[1:] and isinstance(resolve(restated, pointer(path)), dict)
        if is_held and (test := siblings_test(path[:-1])):
            key = str(path[-1])
            return lambda data: test({key: data})
        return compiled(reference(path))

    return compile_part


def _restated_path(schema: Schema, path: Path) -> Path:
    """The keys of `patternProperties` are translated in the schema that the engine gets."""
    keys = list(path)
    for i in range(1, len(path)):
        if path[i - 1] == "patternProperties":
            node = resolve(schema, pointer(path[: i - 1]))
            pattern = patterns.compiled_pattern(str(path[i]), hints.ECMA in node)
            keys[i] = pattern.key_text if pattern else path[i]
    return tuple(keys)


def _never_fetch(uri: str, /) -> Any:
    raise SchemaError(f"the reference {uri!r} is never fetched")
