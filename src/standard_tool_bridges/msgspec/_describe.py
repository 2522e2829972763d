"""What `Meta` and a Struct's options add to the schemas that the reader of types gives.

msgspec's own generator leaves out formats, key types and hooks, and has no output side.
"""

from decimal import Decimal
from typing import Any

import msgspec

from standard_tool import SchemaError
from standard_tool.bridging import tighten

Schema = dict[str, Any]

_CONSTRAINTS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "pattern": "pattern",
    "tz": "x-offset",
}
_UNITS = {"string": "Length", "array": "Items", "object": "Properties"}


def with_meta(schema: Schema, metas: list[msgspec.Meta]) -> Schema:
    schema = dict(schema)
    for meta in metas:
        step = meta.multiple_of
        if step and schema.get("type") == "number" and Decimal(step) != Decimal(str(step)):
            raise SchemaError(
                f"msgspec tests multiple_of={step} in binary, and so refuses most true multiples; "
                f"write Meta(extra_json_schema={{'multipleOf': {step}}}), which is enforced exactly"
            )
        for name, keyword in _CONSTRAINTS.items():
            tighten(schema, keyword, getattr(meta, name))
        for bound, size in (("min", meta.min_length), ("max", meta.max_length)):
            if size is not None:
                # Padding makes base64 up to two bytes looser than msgspec, which has the last word.
                size = 4 * -(-size // 3) if "contentEncoding" in schema else size
                tighten(schema, bound + _UNITS[schema["type"]], size)
        notes = {name: getattr(meta, name) for name in ("title", "description", "examples")}
        schema |= {name: note for name, note in notes.items() if note is not None}
        schema |= meta.extra_json_schema or {}
    return schema


def struct_schema(cls: type[msgspec.Struct], record: Schema) -> Schema:
    """Add a Struct's tag to the schema of its fields, and lay them out as it does."""
    config, properties = cls.__struct_config__, record["properties"]
    if config.tag_field is not None:
        properties = {config.tag_field: {"const": config.tag}, **properties}
    if not config.array_like:
        return record | {"properties": properties}
    needed = (config.tag_field, *record["required"])
    return {
        "type": "array",
        "description": record.get("description"),
        "prefixItems": list(properties.values()),
        "minItems": max((i for i, key in enumerate(properties, 1) if key in needed), default=0),
        "maxItems": len(properties),
    }
