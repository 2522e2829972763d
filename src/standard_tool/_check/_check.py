"""The shared check: validates data against one JSON Schema, and normalizes it."""

import json
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

import msgspec

from standard_tool._check._engine import (
    NEGATING,
    STRICT_INTEGER,
    Test,
    compile_schema,
    subschema_compiler,
)
from standard_tool._check._explain import explain
from standard_tool._check._normalize import Normalizer, may_merge_items
from standard_tool._check._parts import ANYTHING, Part
from standard_tool._json import (
    MAX_ISSUES,
    STACK_EXHAUSTED,
    InvalidData,
    Path,
    decode,
    decode_at,
    encode,
    in_order,
)
from standard_tool._jsonschema import (
    IDENTIFIERS,
    Place,
    Schema,
    demand,
    formats,
    hints,
    keywords_in,
    localize,
    nodes_in,
    transform,
    type_list,
)
from standard_tool.spec import Issue


class _LazyInvalidData(InvalidData):
    """Finds its issues only when they are read, which saves the work if repair succeeds."""

    def __init__(self, find_issues: Callable[[], tuple[Issue, ...]]) -> None:
        self._find_issues = find_issues
        self.kind = "invalid_input"

    @cached_property
    def issues(self) -> tuple[Issue, ...]:  # type: ignore[override]
        return self._find_issues()


class Check:
    """Data given to a check must be plain JSON, within the depth limit. It is never altered.

    Only `accepts` is compiled at once, so that a malformed schema is refused at its definition.
    With `lazy`, for a schema whose parts have all been compiled, that too waits for its first use.
    """

    def __init__(self, schema: Schema, *, lazy: bool = False) -> None:
        self.source = schema
        if not lazy:
            _ = self.accepts
        keywords = keywords_in(schema)
        self.schema = schema if keywords.isdisjoint(IDENTIFIERS) else localize(schema)
        self._has_hints = not keywords.isdisjoint(hints.HIDDEN)
        self._has_sets = hints.UNORDERED in keywords
        self._withholds = hints.WITHHELD in keywords
        self._parses_strings = hints.PARSED in keywords
        self._was_normal = True

    @cached_property
    def accepts(self) -> Test:
        return compile_schema(self.source)

    @cached_property
    def _is_normal(self) -> Test:
        """The fast test: whether data is valid and normalized, the order of sets aside."""
        return _compile_tightened(self.schema)

    @cached_property
    def _test_at(self) -> Callable[[Path], Test]:
        """The fast test of one part, by its path. Tightening moves no subschema."""
        return cache(subschema_compiler(_tightened(self.schema)))

    @cached_property
    def _is_normal_text(self) -> Test:
        return _compile_tightened(self.schema, text=True)

    @cached_property
    def _has_normal_integers(self) -> Test:
        return _compile_tightened(self.schema, integers_only=True)

    @cached_property
    def _has_normal_integer_text(self) -> Test:
        return _compile_tightened(self.schema, text=True, integers_only=True)

    @cached_property
    def advertised(self) -> str:
        """The source without its hints, as JSON text, from which copies are quick to make."""
        return json.dumps(hints.without_hints(self.source) if self._has_hints else self.source)

    @cached_property
    def has_decimals(self) -> bool:
        return any(node.get("format") == "decimal" for node in nodes_in(self.schema))

    @cached_property
    def root(self) -> Part:
        return Part(self.schema)

    @cached_property
    def _normalizer(self) -> Callable[[bool, bool], Normalizer]:
        """It changes nothing that the fast test would pass, so it is safe to skip that test."""
        make = partial(Normalizer, self.root, lambda part, data: self._test_at(part.path)(data))
        return cache(lambda output, thorough: make(output=output, thorough=thorough))

    def as_member(self, member: Part, data: Any) -> Any:
        """Normalize input for the member of a union that will load it.

        `input_data` may have left it as it was, because another member takes it so.
        """
        return self._normalizer(False, True).normalize(data, member)

    def input_data(self, data: Any) -> Any:
        """Return valid `data` normalized, or raise `InvalidData`."""
        # If the last input needed normalizing, skip the fast test, which would likely fail.
        if self._was_normal and self._is_normal(data):
            return data
        if self._parses_strings and self._has_normal_integers(data):
            normalized = self._normalizer(False, False).normalize(data)
        elif self.accepts(data):
            normalized = self._normalizer(False, True).normalize(data)
        else:
            raise _LazyInvalidData(partial(self.issues, data))
        self._was_normal = normalized is data
        return normalized

    def output_text(self, text: bytes) -> bytes | None:
        """Return the normalized JSON text of a result, if it is valid.

        None means undecided: convert the result to data, `normalize` it, and read its `issues`.
        """
        try:
            if not self._has_sets and self._is_normal_text(text):
                return text
            if self._withholds:
                return None
            normalizer = self._normalizer(True, False)
            keys = normalizer.keys_read if text.startswith(b"{") else None
            # One set or time beside a long list is normalized without decoding that list.
            data = decode_at(text, keys) if keys else decode(text)
            if (normalized := normalizer.normalize(data)) is not data:
                text = encode(normalized)
            # Text is tested, because the engine's parser refuses a depth that would crash it.
            is_valid = self._is_normal_text(text) or self._has_normal_integer_text(text)
            return text if is_valid else None
        except (InvalidData, RecursionError, ValueError, msgspec.DecodeError):
            return None  # Too deep, or not JSON: the slow path says which, and where.

    def normalize(self, data: Any, *, output: bool = False) -> Any:
        """Return `data` normalized. Raises `InvalidData` rather than merge or round."""
        return self._normalizer(output, True).normalize(data)

    def issues(self, data: Any) -> tuple[Issue, ...]:
        try:
            if self.accepts(data):
                return ()
            return in_order(islice(explain(self.root, data), MAX_ISSUES))
        except RecursionError:
            return (STACK_EXHAUSTED,)


def without_map_keys(issues: Iterable[Issue], check: Check | None) -> tuple[Issue, ...]:
    """The issues of a refused result, with `*` for each key that its schema does not name.

    The keys of a map are the result's data, and may be secrets.
    """

    def masked(issue: Issue) -> Issue:
        node = check.root if check else ANYTHING
        path: list[str | int] = []
        for key in issue.path:
            node = node.any_branch
            is_named = key in node.names or key in node.required
            path.append(key if is_named or isinstance(key, int) else "*")
            node = node.inside(key)
        return Issue(issue.message, tuple(path))

    return tuple(dict.fromkeys(map(masked, issues)))


def _compile_tightened(schema: Schema, *, text: bool = False, integers_only: bool = False) -> Test:
    tight = compile_schema(_tightened(schema, integers_only=integers_only), text=text)
    if keywords_in(schema).isdisjoint(NEGATING):  # Else a tighter part can loosen the whole.
        return tight
    exact = compile_schema(schema, text=text)
    return lambda data: exact(data) and tight(data)


def _tightened(schema: Schema, *, integers_only: bool = False) -> Schema:
    """The schema, changed to refuse valid data that would need normalizing."""
    step = _with_patterns if integers_only else partial(_tighten_hinted, Place(schema))
    return transform(transform(schema, _tighten_integers), step)


def _tighten_integers(node: Schema) -> Schema:
    kinds = type_list(node)
    members = node.get("enum", [node.get("const")])
    if kinds == ["integer"] and "$ref" not in node:
        del node["type"]
        node["$ref"] = STRICT_INTEGER
    elif "number" not in kinds and ("integer" in kinds or int in map(type, members)):
        demand(node, {"if": {"type": "integer"}, "then": {"$ref": STRICT_INTEGER}})
    return node


def _with_patterns(node: Schema) -> Schema:
    """Replace a format by a pattern, which saves a call into Python for each string."""
    if node.get("format") in formats.VALID and hints.LOOSE_FORMAT not in node:
        demand(node, {"pattern": formats.VALID[node.pop("format")]})
    return node


def _tighten_hinted(root: Place, node: Schema) -> Schema:
    if hints.PARSED in node and node.get("format") in formats.NORMALIZED:
        demand(node, {"pattern": formats.NORMALIZED[node.pop("format")]})
    node = _with_patterns(node)
    if hints.STRIP in node:
        node["additionalProperties"] = False
    if hints.PARSED in node and "number" in type_list(node):  # A decimal, which may be rounded.
        demand(node, {"not": {"type": "number"}})
    if reserved := node.get(hints.RESERVED) or node.get(hints.WITHHELD):
        demand(node, {"properties": dict.fromkeys(reserved, False)})

    def is_parsed(keyword: str) -> bool:
        places = root.of(node.get(keyword, True)).alternatives
        return any(hints.PARSED in place.schema for place in places)

    # No keyword can tell that two strings are the same once parsed.
    if "propertyNames" in node and is_parsed("propertyNames"):
        demand(node, {"maxProperties": 1})
    if hints.UNORDERED in node and (is_parsed("items") or may_merge_items(root.of(dict(node)))):
        demand(node, {"maxItems": 1})
    return node
