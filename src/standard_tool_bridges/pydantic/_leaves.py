"""States the constraints on a value that pydantic's own JSON Schema omits or gets wrong."""

import re
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python

from standard_tool.bridging import search_pattern, tighten
from standard_tool_bridges.pydantic._internals import Node

Schema = dict[str, Any]

# Holds sentences on what JSON Schema cannot say, until they can be joined to the description.
NOTES = "\0notes"

_BOUNDS = {
    "gt": ("exclusiveMinimum", "after"),
    "ge": ("minimum", "no earlier than"),
    "lt": ("exclusiveMaximum", "before"),
    "le": ("maximum", "no later than"),
}
_DURATION_WORDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}
_COUNTED = {"string": "Length", "array": "Items", "object": "Properties"}
_BASE64_URL = "^(?:[A-Za-z0-9_-]{4})*(?:[A-Za-z0-9_-]{2}==|[A-Za-z0-9_-]{3}=)?$"
_ENCODINGS: dict[str, Schema] = {
    "base64": {"contentEncoding": "base64"},
    "base64url": {"format": "base64url", "pattern": _BASE64_URL},
    "hex": {"pattern": "^(?:[0-9A-Fa-f]{2})*$"},
}
_TEMPORAL = {"date": "date", "datetime": "date-time", "time": "time", "timedelta": "duration"}


def string(node: Node, config: Node, output: bool) -> Schema:
    settings = {key.removeprefix("str_"): value for key, value in config.items()} | node
    schema: Schema = {"type": "string"}
    for setting, keyword in (("min_length", "minLength"), ("max_length", "maxLength")):
        tighten(schema, keyword, settings.get(setting))
    # The pattern is matched before the case is changed.
    if "pattern" in node and not (
        output and (settings.get("to_lower") or settings.get("to_upper"))
    ):
        tighten(schema, "pattern", search_pattern(node["pattern"]))
    if node.get("ascii_only"):
        tighten(schema, "pattern", r"^[\x00-\x7f]*$")
    return schema


def binary(node: Node, config: Node, output: bool) -> Schema:
    encoding = config.get("ser_json_bytes" if output else "val_json_bytes", "utf8")
    if output and encoding == "base64":
        encoding = "base64url"  # Pydantic reads both alphabets, and writes this one.
    schema: Schema = {"type": "string", **_ENCODINGS.get(encoding, {})}
    for bound in ("min", "max"):
        if (length := node.get(f"{bound}_length")) is None:
            continue
        if encoding != "utf8":
            _note_size(schema, bound, length)
        elif bound == "max" or not output:  # A character may take several bytes.
            schema[f"{bound}Length"] = length
    return schema


def decimal(node: Node) -> Schema:
    schema: Schema = {"format": "decimal"}
    constrain(schema, node)
    return schema


def temporal(node: Node, config: Node, output: bool) -> Schema:
    unit = config.get("ser_json_temporal", "iso8601")
    is_duration = node["type"] == "timedelta"
    if is_duration and "ser_json_temporal" not in config:
        unit = "seconds" if config.get("ser_json_timedelta") == "float" else unit
    if output and unit != "iso8601":
        return {"type": "number"}

    schema: Schema = {"type": "string", "format": _TEMPORAL[node["type"]]}
    if "tz_constraint" in node:
        schema["x-offset"] = node["tz_constraint"] != "naive"
    if "now_op" in node:
        _note(schema, f"Must be in the {node['now_op']}.")
    constrain(schema, node)
    if is_duration and unit == "seconds":
        seconds: Schema = {"type": "number"}
        constrain(seconds, {key: node[key].total_seconds() for key in _BOUNDS if key in node})
        return {"anyOf": [seconds, schema]}
    return schema


def mend_format(schema: Schema) -> None:
    """Replace a format of pydantic's own, which no checker knows, with what it stands for."""
    name = schema.get("format")
    if name in ("base64", "base64url"):
        del schema["format"]
        schema.update(_ENCODINGS[name])
    elif isinstance(name, str) and re.fullmatch(r"uuid\d", name):
        schema["format"] = "uuid"
        tighten(schema, "pattern", f"^.{{14}}{name[-1]}.{{4}}[89ABab]")


def constrain(schema: Schema, constraints: Node) -> None:
    """State pydantic's `constraints` in the keywords that suit the type of `schema`."""
    for branch in schema.get("anyOf", ()):
        constrain(branch, constraints)
    if "anyOf" in schema or schema.get("type") == "null":
        return
    if schema.get("format") in _TEMPORAL.values():
        for name in filter(constraints.__contains__, _BOUNDS):
            words = _DURATION_WORDS[name] if schema["format"] == "duration" else _BOUNDS[name][1]
            _note(schema, f"Must be {words} {to_jsonable_python(constraints[name])}.")
    elif schema.get("type") not in _COUNTED:
        _constrain_number(schema, constraints)

    for bound in ("min", "max"):
        if f"{bound}_length" not in constraints:
            continue
        length: int = constraints[f"{bound}_length"]
        if "contentEncoding" in schema or schema.get("format") == "base64url":
            _note_size(schema, bound, length)
            continue
        for kind, noun in _COUNTED.items():
            if schema.get("type", kind) == kind:
                tighten(schema, bound + noun, length)


def _constrain_number(schema: Schema, constraints: Node) -> None:
    bounds = [(name, constraints[name]) for name in _BOUNDS if name in constraints]
    digits, places = constraints.get("max_digits"), constraints.get("decimal_places")
    if digits is not None:
        limit = 10 ** max(digits - (places or 0), 0)
        bounds += [("gt", -limit), ("lt", limit)]
        if places is None:
            _note(schema, f"At most {digits} digits.")
    for name, value in bounds:
        # Pydantic has turned a Decimal into text by the time it is a loose constraint.
        bound = Decimal(value) if isinstance(value, str) and _is_number(value) else value
        if isinstance(bound, int | float | Decimal) and Decimal(bound).is_finite():
            tighten(schema, _BOUNDS[name][0], bound)
    if "multiple_of" in constraints:
        step = constraints["multiple_of"]
        schema["multipleOf"] = Decimal(step) if isinstance(step, str) else step
    elif places is not None:
        schema.setdefault("multipleOf", Decimal(10) ** -places)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?[0-9.]+(E[+-]?[0-9]+)?", text) is not None


def _note_size(schema: Schema, bound: str, length: int) -> None:
    _note(schema, f"At {'least' if bound == 'min' else 'most'} {length} bytes once decoded.")


def _note(schema: Schema, sentence: str) -> None:
    schema[NOTES] = [*schema.get(NOTES, ()), sentence]


def join_notes(value: Any) -> Any:
    """Move every note into the description beside it."""
    if isinstance(value, list):
        return [join_notes(item) for item in value]
    if not isinstance(value, dict):
        return value
    result = {key: join_notes(item) for key, item in value.items() if key != NOTES}
    if NOTES in value:
        result["description"] = " ".join([value.get("description", ""), *value[NOTES]]).lstrip()
    return result
