"""Seeded arguments for a tool, made from the schema that a model would be shown."""

import base64

from rstr.xeger import Xeger

_FORMATS = {
    "date": "2026-03-01",
    "date-time": "2026-03-01T09:30:00Z",
    "email": "a+b@example.test",
    "uri": "https://example.test/a?b=c&d",
}
_TEXTS = ["plain", "a b&c=d", "é+100%", "#1?", "x;y:z"]
_FULLEST_DEPTH = 4


def sample(schema, rng, root=None, depth=0):
    """A value that is likely to fit. The caller checks that it does."""
    root = root or schema
    if not isinstance(schema, dict):
        schema = {}
    if "$ref" in schema:
        return sample(root["$defs"][schema["$ref"].rpartition("/")[2]], rng, root, depth)
    if "allOf" in schema or "anyOf" in schema:
        own = {key: schema[key] for key in schema.keys() - {"allOf", "anyOf"}}
        branches = [b for b in schema.get("anyOf", ()) if b != {"type": "null"}]
        parts = [*schema.get("allOf", ()), *rng.sample(branches, min(len(branches), 1))]
        if "properties" in own or not parts:
            needed = [key for part in (own, *parts) for key in part.get("required", ())]
            return sample(own | {"required": needed}, rng, root, depth)
        values = [sample(own | part, rng, root, depth) for part in parts]
        if all(isinstance(value, dict) for value in values):
            return {key: item for value in values for key, item in value.items()}
        return values[0]
    if "enum" in schema:
        return rng.choice([member for member in schema["enum"] if member is not None])

    kind = schema.get("type", "object" if "properties" in schema else "string")
    if kind == "object":
        chance = 0.5 if depth < _FULLEST_DEPTH else 0
        properties = schema.get("properties") or {"key": schema.get("additionalProperties", {})}
        keys = [k for k in properties if k in schema.get("required", ()) or rng.random() < chance]
        # A form cannot tell an empty object from an absent one.
        keys = [key for key in keys or list(properties)[:1] if properties[key] is not False]
        return {key: sample(properties[key], rng, root, depth + 1) for key in keys}
    if kind == "array":
        count = min(max(schema.get("minItems", 0), rng.randint(1, 2)), schema.get("maxItems", 9))
        return [sample(schema.get("items", {}), rng, root, depth + 1) for _ in range(count)]
    if kind in ("integer", "number"):
        lowest = int(schema.get("minimum", 1))
        return rng.randint(lowest, int(min(schema.get("maximum", lowest + 99), lowest + 99)))
    if kind == "boolean":
        return rng.random() < 0.5
    if schema.get("contentEncoding") == "base64" or schema.get("format") == "byte":
        return base64.b64encode(rng.randbytes(9)).decode()
    if "pattern" in schema:
        return Xeger(rng).xeger(schema["pattern"])
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    return rng.choice(_TEXTS).ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
