"""The one converter from JSON Schema 2020-12 to the other targets."""

from standard_tool._jsonschema._draft07 import to_draft07
from standard_tool._jsonschema._openapi30 import to_openapi30
from standard_tool._jsonschema._refs import localize
from standard_tool._jsonschema._walk import Schema, walk
from standard_tool.errors import SchemaError

_CONVERTERS = {"draft-07": to_draft07, "openapi-3.0": to_openapi30}


def convert(schema: Schema, target: str) -> Schema:
    """Give a 2020-12 `schema` as `draft-07` or `openapi-3.0`. It is not altered."""
    if any("$dynamicRef" in node for _, node in walk(schema)):
        raise SchemaError(
            f"{target} cannot express $dynamicRef: use a plain $ref, or the draft-2020-12 target"
        )
    try:
        return _CONVERTERS[target](localize(schema))
    except RecursionError:
        raise SchemaError(
            f"the schema is nested too deeply for {target}: use the draft-2020-12 target"
        ) from None
