"""Everything that touches jsonschema-rs. Only yes or no is ever asked of it.

Its own error listing is eager, exponential on recursive unions, and quotes the value.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from standard_tool._json import Path
from standard_tool._jsonschema import (
    Schema,
    demand,
    for_engine,
    formats,
    hints,
    pointer,
    transform,
)
from standard_tool.errors import SchemaError, _format_path, _shorten

Test = Callable[[Any], bool]

_DOCUMENT = "urn:standard-tool:document"
# In draft 4, and no later one, 5.0 is not an integer.
WHOLE = "urn:standard-tool:integer"
_WHOLE_SCHEMA = {"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer"}
_NUMERAL = "x-numeral-bounds"


class _NumeralBounds:
    def __init__(self, parent_schema: Schema, value: Any, schema_path: list[str | int]) -> None:
        self.schema = parent_schema

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and formats.broken_bounds(self.schema, instance):
            raise ValueError


@cache
def _options() -> dict[str, Any]:
    import jsonschema_rs

    return {
        "offline": True,
        "validate_formats": True,
        "formats": formats.CHECKS,
        "keywords": {_NUMERAL: _NumeralBounds},
        "pattern_options": jsonschema_rs.FancyRegexOptions(
            syntax="engine", backtrack_limit=200_000, size_limit=2**27
        ),
        "registry": jsonschema_rs.Registry([(WHOLE, _WHOLE_SCHEMA)]),
    }


def _for_engine(node: Schema) -> Schema:
    if not formats.BOUNDS.keys().isdisjoint(node) and formats.is_numeral(node):
        node[_NUMERAL] = True
    if hints.LOOSE_FORMAT in node and (outline := formats.OUTLINES.get(node.pop("format", ""))):
        demand(node, {"pattern": outline})
    if isinstance(node.get("pattern"), str):
        node["pattern"] = for_engine(node["pattern"])
    if isinstance(patterns := node.get("patternProperties"), dict):
        node["patternProperties"] = {for_engine(key): value for key, value in patterns.items()}
    return node


def compile_schema(schema: Schema, *, text: bool = False) -> Test:
    """A test of JSON data, or of JSON text."""
    import jsonschema_rs

    schema = transform(schema, _for_engine)
    try:
        if text:
            draft = jsonschema_rs.Draft202012
            return jsonschema_rs.JsonTextValidator(schema, draft=draft, **_options()).is_valid
        return jsonschema_rs.Draft202012Validator(schema, **_options()).is_valid
    except jsonschema_rs.ValidationError as error:
        place = f" at {_format_path(error.instance_path)}" if error.instance_path else ""
        is_remote = "Retrieval is disabled" in error.message
        fix = "; references are never fetched, so copy the target into $defs" if is_remote else ""
        raise SchemaError(f"invalid schema{place}: {_shorten(error.message, 400)}{fix}") from None
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise SchemaError(f"invalid schema: {_shorten(str(error), 400)}") from None


def subschema_compiler(schema: Schema) -> Callable[[Path], Test]:
    """Compile parts of `schema`, each still able to refer to the rest."""
    import jsonschema_rs

    document = [(_DOCUMENT, transform(schema, _for_engine))]
    registry = jsonschema_rs.Registry(document, jsonschema_rs.Draft202012, retriever=_never_fetch)
    options = {**_options(), "registry": registry}

    def compile_part(path: Path) -> Test:
        keys = [
            for_engine(str(key)) if i and path[i - 1] == "patternProperties" else key
            for i, key in enumerate(path)
        ]
        part = {"$ref": _DOCUMENT + pointer(tuple(keys))}
        return jsonschema_rs.Draft202012Validator(part, **options).is_valid

    return compile_part


def _never_fetch(uri: str, /) -> Any:
    raise SchemaError(f"the reference {uri!r} is never fetched")
