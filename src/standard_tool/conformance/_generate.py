"""Seeded inputs for a schema, from hypothesis-jsonschema. The judge says which are valid."""

import warnings
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any

from standard_tool._extras import needs_extra
from standard_tool.conformance._judge import EXAMPLES
from standard_tool.schemas._dialects import convert
from standard_tool.schemas._refs import merge, resolve
from standard_tool.schemas._walk import ANNOTATIONS, Schema, map_subschemas, transform

with needs_extra("conformance"):
    from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings, strategies
    from hypothesis.configuration import set_hypothesis_home_dir
    from hypothesis_jsonschema import from_schema

_EXAMPLES = 40
_FULL_EXAMPLES = 5
_MAX_REFERENCES = 200
# Draft 7, which is the last that the generator reads, has nothing for these.
_UNREAD = ANNOTATIONS | {
    "$defs", "definitions", "$dynamicRef", "maxContains", "minContains", "unevaluatedItems",
    "unevaluatedProperties",
}  # fmt: skip


def generate(schema: Schema) -> list[Any]:
    """Inputs as they come, then some with every optional key, to reach the whole schema."""
    finite = _unrolled(schema)
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Otherwise hypothesis leaves its caches in the user's folder.
        set_hypothesis_home_dir(folder)
        try:
            return _draw(finite, _EXAMPLES) + _draw(transform(finite, _filled), _FULL_EXAMPLES)
        finally:
            set_hypothesis_home_dir(None)


def _draw(schema: Schema, count: int) -> list[Any]:
    drawn: list[Any] = []
    formats = {name: strategies.sampled_from(texts) for name, texts in EXAMPLES.items()}

    @seed(0)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(
        strategies.deferred(
            lambda: from_schema(convert(schema, "draft-07"), custom_formats=formats)
        )
    )
    def collect(data: Any) -> None:
        drawn.append(data)

    # It gives up in many ways on a schema that it cannot satisfy. The caller reports a dearth.
    with suppress(Exception):
        collect()
    return drawn


def _unrolled(root: Schema) -> Schema:
    """The generator cannot follow a cycle, so go round each one once and then close it off."""
    room = _MAX_REFERENCES

    def expand(node: Schema, trail: tuple[str, ...], optional: bool) -> Any:
        nonlocal room
        node = {keyword: value for keyword, value in node.items() if keyword not in _UNREAD}
        ref, required = node.pop("$ref", None), node.get("required", ())

        def within(subschema: Schema, keys: tuple[str | int, ...]) -> Any:
            is_needed = keys[0] in ("allOf", "anyOf", "oneOf") or keys[-1] in required
            return expand(subschema, trail, not is_needed)

        node = map_subschemas(node, within)
        if ref is None:
            return node
        room -= 1
        if trail.count(ref) > 1 or (room < 0 and (optional or ref in trail)):
            return False
        return merge(expand(merge(resolve(root, ref), {}), (*trail, ref), optional), node)

    unrolled: Schema = expand(root, (), False)
    return unrolled


def _filled(node: Schema) -> Schema:
    if "properties" in node:
        wanted = [name for name, schema in node["properties"].items() if schema is not False]
        node["required"] = list(dict.fromkeys([*node.get("required", ()), *wanted]))
    if isinstance(node.get("items"), dict) and node.get("maxItems") != 0:
        node["minItems"] = max(node.get("minItems", 0), 1)
    if branches := [b for b in node.get("anyOf", ()) if b not in ({"type": "null"}, False)]:
        node["anyOf"] = branches
    return node
