"""Writes a handler's result as checked JSON text."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import jiter
import msgspec

from standard_tool._check import Check
from standard_tool._json import STACK_EXHAUSTED, Convert, InvalidData, encode
from standard_tool._jsonschema import (
    IDENTIFIERS,
    Place,
    Schema,
    demand,
    hints,
    keywords_in,
    localize,
    nodes_in,
    reachable,
    type_list,
)
from standard_tool._schemas._untyped import attributes_of, is_plain, issues_of_nan, to_data
from standard_tool.errors import StandardToolValidationError

# By these the encoders reject a value. `_write_slowly` converts more, and says what is wrong.
_ENCODING_ERRORS = (
    TypeError,
    ValueError,
    AttributeError,
    OverflowError,
    RecursionError,
    msgspec.EncodeError,
)
_encode_sorted = msgspec.json.Encoder(order="deterministic").encode


def write_untyped(value: Any) -> bytes:
    """Write a result that has no schema, as a port's `dump` would."""
    return encode(to_data(value))


def without_write_only(schema: Schema) -> Schema:
    """Take the `writeOnly` properties out of an output schema, and have the check drop them.

    Any other `writeOnly` value, such as an item, cannot be left out, so it is refused.
    """
    if "writeOnly" not in (keywords := keywords_in(schema)):
        return schema
    root = Place(deepcopy(schema if keywords.isdisjoint(IDENTIFIERS) else localize(schema)))

    def is_write_only(place: Place) -> bool:
        return bool(place.merged_without_null.schema.get("writeOnly") is True)

    hidden: dict[Place, set[str | int]] = defaultdict(set)
    for node in nodes_in(root.schema):
        place = root.of(node)
        named = [item for each in place.alternatives for item in each.own_slots.items()]
        shown = {name for name, value in named if not is_write_only(value)}
        always = [item for each in place.whole for item in each.own_slots.items()]
        # Of a union, the keys that no branch shows: an open branch would let them through.
        names = {name for name, _ in named} - shown | {n for n, v in always if is_write_only(v)}
        for each in reachable([place], _written_in_place):
            hidden[each] |= names
    for place, keys in hidden.items():
        node = place.schema
        for position in sorted(key for key in keys if isinstance(key, int)):
            demand(node, {"prefixItems": [{} for _ in range(position)] + [{"type": "null"}]})
        if names := {key for key in keys if isinstance(key, str)}:
            node[hints.WITHHELD] = sorted(names)
            if "properties" in node:
                node["properties"] = {k: v for k, v in node["properties"].items() if k not in names}
            if required := [name for name in node.pop("required", ()) if name not in names]:
                node["required"] = required
    for node in [node for node in nodes_in(root.schema) if node.get("writeOnly") is True]:
        node["not"] = {}
    return root.schema


def _written_in_place(place: Place) -> list[Place]:
    """The parts that describe the same object. A definition is left out, as it may be shared."""
    return [each for word in ("allOf", "anyOf", "oneOf") for each in place.each(word)]


def serializer(bridge: Any, schema: Schema | None = None) -> Convert:
    """A bridge's `serialize`, and then `dump_untyped` if objects could be left in open places.

    Without that, msgspec would write every field of any dataclass or attrs class that it met.
    """
    serialize: Convert = bridge.serialize
    if bridge.dumps_untyped:
        return serialize
    nodes = nodes_in(schema or bridge.describe("output"))
    if not any(_is_open(node, bridge.verbatim) for node in nodes):
        return serialize
    as_left = _as_left_by(bridge)

    def serialize_whole(value: Any) -> Any:
        data = serialize(value)
        return data if is_plain(data) else to_data(data, as_left)

    return serialize_whole


def _as_left_by(bridge: Any) -> Convert:
    """A bridge may leave its own dataclass to msgspec. Calling it would recurse forever."""
    return lambda value: attributes_of(value) if type(value) is bridge.native else value


def _is_open(node: Schema, verbatim: bool) -> bool:
    """Whether an object with any fields at all could pass at this place, or directly inside it."""
    kinds = type_list(node)
    # The canonical form closes what has `properties`, but a user's own schema stays as written.
    others = node.get("additionalProperties", verbatim or "properties" not in node)
    if ("object" in kinds and others is not False) or _has_free_part(node):
        return True
    if "array" in kinds and "items" not in node:
        return verbatim or "prefixItems" not in node
    telling = (
        "type",
        "enum",
        "const",
        "anyOf",
        "$ref",
        *(() if verbatim else ("format", "pattern")),
    )
    return node.keys().isdisjoint(telling)


def _has_free_part(node: Schema) -> bool:
    """Whether a subschema is `true`, which no walk visits."""
    parts = [node.get("items"), *node.get("anyOf", ()), *node.get("prefixItems", ())]
    for keyword in ("properties", "patternProperties", "$defs"):
        parts += node.get(keyword, {}).values()
    return True in parts


def writer(bridge: Any, check: Check, serialize: Convert | None) -> Callable[[Any], bytes]:
    """Make the function that serializes a result, normalizes it and holds it to `check`."""
    as_left = _as_left_by(bridge)
    nodes = nodes_in(check.schema)
    has_maps = any(map(_is_typed_map, nodes))
    # Where it takes no null, the check itself catches an infinity, which saves a second encoding.
    takes_null = bridge.verbatim or not all(map(_refuses_null, nodes))

    def write(value: Any) -> bytes:
        try:
            value = serialize(value) if serialize else value
        except RecursionError:
            raise InvalidData(STACK_EXHAUSTED, kind="invalid_output") from None
        except StandardToolValidationError as error:
            raise InvalidData(*error.issues, kind="invalid_output") from error.__cause__
        try:
            text = encode(value)
            if takes_null and text.find(b"null") >= 0:  # An infinity is written as null too.
                jiter.to_json(value, allow_inf_nan=False, fallback=msgspec.to_builtins)
            if has_maps:
                _refuse_repeated_keys(value, text)
        except _ENCODING_ERRORS:
            return _write_slowly(value, check, as_left)
        return check.output_text(text) or _write_slowly(value, check, as_left)

    return write


def _refuse_repeated_keys(value: Any, text: bytes) -> None:
    """The encoder writes both keys of {1: ..., "1": ...}, and a reader keeps only one."""
    try:
        _encode_sorted(value)  # It takes only strings as keys, which saves parsing the text.
    except TypeError:
        jiter.from_json(text, catch_duplicate_keys=True)


def _is_typed_map(node: Schema) -> bool:
    return "propertyNames" in node or isinstance(node.get("additionalProperties"), dict)


def _refuses_null(node: Schema) -> bool:
    """Whether null is surely refused here, and at each place inside that has no node of its own."""
    kinds = type_list(node)
    if "object" in kinds and node.get("additionalProperties", True) is True:
        return False
    if "null" in kinds or ("array" in kinds and "items" not in node) or _has_free_part(node):
        return False
    return bool(kinds) or "anyOf" in node or "$ref" in node


def _write_slowly(value: Any, check: Check, as_left: Convert) -> bytes:
    try:
        data = check.normalize(to_data(value, as_left), output=True)
    except InvalidData as error:
        raise InvalidData(*error.issues, kind="invalid_output") from None
    if not (issues := check.issues(data)):
        return encode(data)
    # Where null is refused, say so of the NaN that the handler returned, not of its placeholder.
    non_finite = {issue.path: issue for issue in issues_of_nan(value, as_left)}
    raise InvalidData(*[non_finite.get(i.path, i) for i in issues], kind="invalid_output")
