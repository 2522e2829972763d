"""The shared check: one compiled JSON Schema, and the slow walks that start from it."""

import json
from functools import cached_property
from itertools import islice
from typing import Any

from standard_tool._check._engine import Test, compile_schema, demanding_tidiness
from standard_tool._check._explain import explain
from standard_tool._check._parts import Part
from standard_tool._check._tidy import tidy
from standard_tool._json import MAX_ISSUES, STACK_EXHAUSTED, in_order
from standard_tool._jsonschema import IDENTIFIERS, Schema, hints, keywords_in, localize, transform
from standard_tool.spec import Issue

# Under these, a tighter subschema can make the whole schema looser.
_NEGATING = frozenset(
    {"not", "oneOf", "if", "maxContains", "unevaluatedItems", "unevaluatedProperties"}
)


class Check:
    """Data given to a check must be plain JSON, within the depth limit."""

    def __init__(self, schema: Schema) -> None:
        self.accepts = compile_schema(schema)
        self.source = schema
        self._keywords = keywords_in(schema)
        self.schema = schema if self._keywords.isdisjoint(IDENTIFIERS) else localize(schema)
        self.has_sets = hints.UNORDERED in self._keywords

    @cached_property
    def is_tidy(self) -> Test:
        """The quick test: valid, and with nothing for `tidy` to do."""
        return self._compile_tidy(text=False)

    @cached_property
    def is_tidy_text(self) -> Test:
        return self._compile_tidy(text=True)

    def _compile_tidy(self, *, text: bool) -> Test:
        tight = compile_schema(transform(self.schema, demanding_tidiness), text=text)
        if self._keywords.isdisjoint(_NEGATING):
            return tight
        exact = compile_schema(self.schema, text=True) if text else self.accepts
        return lambda data: exact(data) and tight(data)

    @cached_property
    def advertised(self) -> str:
        """The source without its hints, as text from which to make fresh copies."""
        return json.dumps(hints.without_hints(self.source))

    @cached_property
    def root(self) -> Part:
        return Part(self.schema)

    def tidy(self, data: Any, *, output: bool = False) -> Any:
        return tidy([self.root], data, output=output)

    def issues(self, data: Any) -> tuple[Issue, ...]:
        try:
            if self.accepts(data):
                return ()
            return in_order(islice(explain([self.root], data), MAX_ISSUES))
        except RecursionError:
            return (STACK_EXHAUSTED,)
