"""The shared check: validates data against one JSON Schema, and normalizes it."""

import json
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from standard_tool._check._engine import NEGATING, WHOLE, Test, compile_schema
from standard_tool._check._explain import explain
from standard_tool._check._normalize import Tidier
from standard_tool._check._parts import Part
from standard_tool._json import (
    MAX_ISSUES,
    STACK_EXHAUSTED,
    InvalidData,
    decode_at,
    decoder,
    encoder,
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
    transform,
    type_list,
)
from standard_tool.spec import Issue


class _Refusal(InvalidData):
    """Finds its issues only if they are read. They are not when repair mends the data."""

    def __init__(self, find_issues: Callable[[], tuple[Issue, ...]]) -> None:
        self._find_issues = find_issues
        self.kind = "invalid_input"

    @cached_property
    def issues(self) -> tuple[Issue, ...]:  # type: ignore[override]
        return self._find_issues()


class Check:
    """Data given to a check must be plain JSON, within the depth limit. It is never altered.

    Only `accepts` is compiled at once, so that a malformed schema is refused at its definition.
    """

    def __init__(self, schema: Schema) -> None:
        self.accepts = compile_schema(schema)
        self.source = schema
        keywords = keywords_in(schema)
        self.schema = schema if keywords.isdisjoint(IDENTIFIERS) else localize(schema)
        self._has_sets = hints.UNORDERED in keywords
        self._parses_strings = hints.PARSED in keywords
        self._was_tidy = True

    @cached_property
    def is_tidy(self) -> Test:
        """The quick test: valid, and with nothing for `tidy` to do but sort sets."""
        return compile_tidy_test(self.schema)

    @cached_property
    def _is_tidy_text(self) -> Test:
        return compile_tidy_test(self.schema, text=True)

    @cached_property
    def _has_tidy_integers(self) -> Test:
        return compile_tidy_test(self.schema, integers_only=True)

    @cached_property
    def _has_tidy_integer_text(self) -> Test:
        return compile_tidy_test(self.schema, text=True, integers_only=True)

    @cached_property
    def advertised(self) -> str:
        """The source without its hints, as text from which to make fresh copies."""
        return json.dumps(hints.without_hints(self.source))

    @cached_property
    def root(self) -> Part:
        return Part(self.schema)

    @cached_property
    def _tidier(self) -> Callable[[bool, bool], Tidier]:
        root = self.root
        return cache(lambda output, thorough: Tidier(root, output=output, thorough=thorough))

    def input_data(self, data: Any) -> Any:
        """Give valid `data` in its settled form, or raise `InvalidData`."""
        # Whoever spells one call's times or integers otherwise does so in the next call too,
        # which is then spared a test of the whole that would fail. The outcome is the same.
        if self._was_tidy and self.is_tidy(data):
            return data
        if self._parses_strings and self._has_tidy_integers(data):
            settled = self._tidier(False, False).tidy(data)
        elif self.accepts(data):
            settled = self._tidier(False, True).tidy(data)
        else:
            raise _Refusal(partial(self.issues, data))
        self._was_tidy = settled is data
        return settled

    def output_text(self, text: bytes) -> bytes | None:
        """Give the JSON text of a result in its settled form, if that is valid.

        None is no verdict: make data of the result, `tidy` it, and ask for its `issues`.
        """
        try:
            if not self._has_sets and self._is_tidy_text(text):
                return text
            tidier = self._tidier(True, False)
            keys = tidier.keys_read if text.startswith(b"{") else None
            # One set or time beside a long list is settled without decoding that list.
            data = decode_at(text, keys) if keys else decoder()(text)
            if (settled := tidier.tidy(data)) is not data:
                text = encoder()(settled)
            # Text is tested, because the engine's parser refuses a depth that would crash it.
            return text if self._is_tidy_text(text) or self._has_tidy_integer_text(text) else None
        except Exception:  # Too deep, or not JSON: the slow way says which, and where.
            return None

    def tidy(self, data: Any, *, output: bool = False) -> Any:
        """Give `data` in its settled form. Raises `InvalidData` rather than merge or round."""
        return self._tidier(output, True).tidy(data)

    def issues(self, data: Any) -> tuple[Issue, ...]:
        try:
            if self.accepts(data):
                return ()
            return in_order(islice(explain([self.root], data), MAX_ISSUES))
        except RecursionError:
            return (STACK_EXHAUSTED,)


def without_map_keys(issues: Iterable[Issue], check: Check | None) -> tuple[Issue, ...]:
    """The issues of a refused result, with `*` for each key that its schema does not name.

    The keys of a map are the result's data, and may be secrets.
    """

    def masked(issue: Issue) -> Issue:
        nodes = [check.root] if check else []
        path: list[str | int] = []
        for key in issue.path:
            parts = {part for node in nodes for part in node.alternatives}
            is_named = any(key in part.own_properties or key in part.required for part in parts)
            path.append(key if is_named or isinstance(key, int) else "*")
            nodes = [node for part in parts for node in part.inside(key)]
        return Issue(issue.message, tuple(path))

    return tuple(dict.fromkeys(map(masked, issues)))


def compile_tidy_test(schema: Schema, *, text: bool = False, integers_only: bool = False) -> Test:
    tightened = transform(schema, _tighten_integers)
    step = _with_patterns if integers_only else partial(_tighten_hinted, Place(schema))
    tightened = transform(tightened, step)
    tight = compile_schema(tightened, text=text)
    if keywords_in(schema).isdisjoint(NEGATING):  # Else a tighter part can loosen the whole.
        return tight
    exact = compile_schema(schema, text=text)
    return lambda data: exact(data) and tight(data)


def _tighten_integers(node: Schema) -> Schema:
    kinds = type_list(node)
    members = node.get("enum", [node.get("const")])
    if kinds == ["integer"] and "$ref" not in node:
        del node["type"]
        node["$ref"] = WHOLE
    elif "number" not in kinds and ("integer" in kinds or int in map(type, members)):
        demand(node, {"if": {"type": "integer"}, "then": {"$ref": WHOLE}})
    return node


def _with_patterns(node: Schema) -> Schema:
    """The engine runs a pattern itself, where it would call Python for each format."""
    if node.get("format") in formats.VALID and hints.LOOSE_FORMAT not in node:
        demand(node, {"pattern": formats.VALID[node.pop("format")]})
    return node


def _tighten_hinted(root: Place, node: Schema) -> Schema:
    if hints.PARSED in node and node.get("format") in formats.SETTLED:
        demand(node, {"pattern": formats.SETTLED[node.pop("format")]})
    node = _with_patterns(node)
    if hints.STRIP in node:
        node["additionalProperties"] = False

    def is_parsed(keyword: str) -> bool:
        places = root.of(node.get(keyword, True)).alternatives
        return any(hints.PARSED in place.schema for place in places)

    # No keyword can tell that two strings are the same once parsed.
    if "propertyNames" in node and is_parsed("propertyNames"):
        demand(node, {"maxProperties": 1})
    if hints.UNORDERED in node and is_parsed("items"):
        demand(node, {"maxItems": 1})
    return node
