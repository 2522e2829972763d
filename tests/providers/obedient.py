"""A stand-in for a model that obeys a strict schema and its descriptions, and knows no more."""

import functools
import json

from hypothesis import HealthCheck, Phase, settings, strategies as st
from hypothesis_jsonschema import from_schema
from jsonschema import Draft202012Validator

SETTINGS = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # Shrinking a schema together with its data takes minutes.
)

_FORMATS = {
    "uuid": st.uuids().map(str),
    "duration": st.sampled_from(["P1D", "PT90M", "P1Y2M3DT4H5M6S", "P2W"]),
    "date": st.dates().map(str),
    "time": st.sampled_from(["09:30:00Z", "23:59:59.5+02:00", "09:30:00"]),
    "date-time": st.sampled_from(
        ["2026-03-01T09:30:00Z", "1999-12-31T23:59:59.25-05:00", "2026-03-01T09:30:00"]
    ),
    "decimal": st.sampled_from(["0", "1", "1.5", "19.99", "-2.25", "1000"]),
    "email": st.just("ada@example.com"),
    "uri": st.just("https://example.com/a"),
}
_MOVED = "Must also satisfy: "
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


def meaning(data):
    """What data says, whichever way it is written: pairs are a map, and null is nothing."""
    if isinstance(data, list):
        if all(isinstance(item, dict) and item.keys() == {"key", "value"} for item in data):
            return meaning({item["key"]: item["value"] for item in data})
        return [meaning(item) for item in data]
    if isinstance(data, dict):
        return {key: meaning(value) for key, value in _present(data).items()}
    return data


def arguments(root):
    """A strategy for what fits `root`, the constraints in its descriptions included."""
    validator = Draft202012Validator(root)

    def fits(schema, data):
        return validator.evolve(schema=schema).is_valid(data)

    def build(node, fuel, inherited=()):
        lines = [*inherited, *node.get("description", "").splitlines()]
        if "$ref" in node:
            target = root["$defs"][node["$ref"].rpartition("/")[2]]
            return build(target, fuel - 1, lines) if fuel else st.nothing()
        if "anyOf" in node:
            # These words were written for the one branch that is not null, or for the union.
            branches = node["anyOf"]
            values = st.one_of([build(branch, fuel, lines) for branch in branches])
            if "decimal" in json.dumps(branches):  # A longer float is refused, as maybe rounded.
                values = values.map(lambda v: float(f"{v:.15g}") if type(v) is float else v)
            if "Exactly one alternative must match." in lines:
                return values.filter(lambda data: sum(fits(b, data) for b in branches) == 1)
            return values
        if node["type"] == "null":
            return st.none()
        moved = {}
        for line in lines:
            moved |= json.loads(line.removeprefix(_MOVED)) if line.startswith(_MOVED) else {}
        node = {key: value for key, value in node.items() if key != "description"} | moved
        if node["type"] == "number" and "A duration in seconds, to the microsecond." in lines:
            return _leaf(json.dumps(node)).map(lambda seconds: round(seconds, 6))
        if node["type"] == "object":
            keys = {key: build(value, fuel) for key, value in node["properties"].items()}
            required = {key: keys.pop(key) for key in node["required"]}
            values = st.fixed_dictionaries(required, optional=keys)
            return values.filter(lambda data: fits(moved, _present(data))) if moved else values
        if node["type"] != "array":
            return _leaf(json.dumps(node))
        if "prefixItems" in node:
            values = st.tuples(*(build(item, fuel) for item in node["prefixItems"])).map(list)
        else:
            items, least = build(node["items"], fuel), node.get("minItems", 0)
            is_map = any(line.startswith("A map") for line in lines)
            identity = (lambda p: p["key"]) if is_map else None
            if node.get("uniqueItems"):
                identity = lambda item: json.dumps(meaning(item), sort_keys=True)  # noqa: E731
            most = min(node.get("maxItems", least + 2), least + 2)
            if items.is_empty:
                return st.nothing() if least else st.just([])
            values = st.lists(items, min_size=least, max_size=most, unique_by=identity)
        return values.filter(lambda data: fits(moved, data))

    return build(root, 3)


def _present(data):
    return {key: value for key, value in data.items() if value not in (None, "__absent__")}


@functools.cache
def _leaf(text):
    schema = json.loads(text)
    if schema["type"] in ("number", "integer") and "enum" not in schema:
        # Within what every JSON reader holds exactly.
        schema = {"minimum": -(10**9), "maximum": 10**9, **schema}
    if schema.get("format") in _FORMATS:
        values = _FORMATS[schema["format"]].filter(Draft202012Validator(schema).is_valid)
    else:
        # Python's `$` also matches before a final newline; JSON Schema's does not.
        values = from_schema(schema, codec="ascii").filter(lambda v: not str(v).endswith("\n"))
    bounds = {key: schema[key] for key in _BOUNDS if key in schema}
    if schema["type"] == "string" and bounds:
        return values.filter(lambda text: Draft202012Validator(bounds).is_valid(float(text)))
    return values
