"""Whether a user's own schemas accept what they advertise. No handler is ever run."""

import inspect
from collections.abc import Iterator
from typing import Any

from standard_tool._jsonschema import ANNOTATIONS, Place, Schema, localize, upgrade
from standard_tool._schemas import Bridge, as_schema, claimant
from standard_tool._tools import Parameters, run_sync
from standard_tool.conformance._findings import Finding, Mismatch, render_error
from standard_tool.conformance._generate import disagreements, generate, probes
from standard_tool.conformance._judge import Judge, metaschema_error
from standard_tool.spec import StandardToolV0

_Path = tuple[str, ...]

_OWN_RULE = (
    "the model's own validators refuse more than its schema says; "
    "state such a rule in a description"
)
_NO_INPUT = "no input was found that is surely valid, so only errors were compared"

_ADVICE = {
    "attrs": 'annotate the hook, or give the field metadata={"json_schema": {...}}',
    "drf": "annotate the field's method, or give the field a json_schema attribute",
    "marshmallow": 'give the field metadata={"json_schema": {...}}',
    "mashumaro": 'annotate the function, or give the field metadata={"json_schema": {...}}',
    "pydantic": "annotate the validator or serializer, or use WithJsonSchema",
}


def audit_tool(tool: StandardToolV0) -> Iterator[Finding]:
    for side in ("input", "output"):
        if (given := getattr(tool, f"{side}_schema", None)) is not None:
            schema = as_schema(given)
            is_dumped = side == "output" and hasattr(schema, "dump")
            yield from audit_schema(f"{tool.name}.{side}", schema, is_dumped=is_dumped)


def audit_schema(name: str, schema: Any, *, is_dumped: bool = False) -> list[Finding]:
    """Results that are dumped never meet `validate`, so their schema is only read."""
    if isinstance(schema, Parameters):
        parts = {f"{name}.{key}": parameter.schema for key, parameter in schema._parameters.items()}
        if not all(map(_is_installed_bridge, parts.values())):
            return [finding for part in parts.items() for finding in audit_schema(*part)]
    mode = {"mode": "output"} if is_dumped else {}
    try:
        document = schema.to_json_schema(target="draft-2020-12", **mode)
        if problem := metaschema_error(document):
            return [_unusable(name, "a schema that passes its metaschema", problem)]
        advertised = upgrade(document)
        findings = [] if is_dumped else list(_compare(name, schema, advertised))
        findings += _notes_on_anything(name, schema, localize(advertised))
    except Exception as error:
        return [_unusable(name, "a schema that can be read", f"raised {render_error(error)}")]
    has_failed = any(finding.status == "fail" for finding in findings)
    return findings if has_failed else [Finding(name, "schemas", "pass"), *findings]


def _unusable(name: str, expected: str, got: str) -> Finding:
    return Finding(name, "schemas", "fail", Mismatch("to_json_schema", None, expected, got))


def _compare(name: str, schema: Any, advertised: Schema) -> Iterator[Finding]:
    def validate(data: Any) -> Any:
        result = schema.validate(data)
        return run_sync(result, name) if inspect.isawaitable(result) else result

    judge = Judge(advertised, shared_formats=isinstance(schema, Bridge))
    local = localize(advertised)
    # Valid and small ones first, since each place is probed in the first sample to reach it.
    samples = sorted(generate(local), key=lambda data: (not judge.accepts(data), len(repr(data))))
    # An empty object and an empty array give the probes a start, whatever is generated.
    inputs = list(probes(local, [*samples, {}, []]))
    passed_check = schema._port.input_check.accepts if _is_installed_bridge(schema) else None
    for kind, mismatch in disagreements(validate, judge, inputs, passed_check).items():
        if kind == "own rule":
            yield Finding(name, "validators", "note", mismatch, _OWN_RULE)
        else:
            yield Finding(name, "validators" if kind == "raises" else "schemas", "fail", mismatch)
    if not any(map(judge.accepts, inputs)):
        yield Finding(name, "schemas", "note", reason=_NO_INPUT)


def _is_installed_bridge(schema: Any) -> bool:
    """The suite covers such a bridge's `describe`, so only user code can make `build` refuse."""
    kind = type(schema)
    if not isinstance(schema, Bridge) or kind.validate is not Bridge.validate:
        return False
    is_ours = kind is Parameters or kind.__module__.startswith("standard_tool_bridges.")
    return is_ours or claimant(schema.native) is kind


def _notes_on_anything(name: str, schema: Any, document: Schema) -> Iterator[Finding]:
    parameters = getattr(schema, "_parameters", {})
    for path in dict.fromkeys(_open_places(Place(document), (), set())):
        # A function's parameters each have a library of their own.
        owner = parameters[path[0]].schema if path and path[0] in parameters else schema
        reason = "advertised as anything, so a model must guess its form; declare its type"
        if advice := _ADVICE.get(getattr(owner, "vendor", "")):
            reason += f", or if your own code converts it, {advice}"
        yield Finding(".".join((name, *path)), "schemas", "note", reason=reason)


def _open_places(place: Place, path: _Path, seen: set[Place]) -> Iterator[_Path]:
    """The paths where any value fits. `*` stands for any item of an array or value of a map."""
    node = place.schema
    if place.is_false or place in seen:
        return
    if node.keys() <= ANNOTATIONS | {"$schema", "$defs"}:
        yield path
        return
    seen.add(place)
    parts = sum(place.unions.values(), place.conjuncts)
    for part in parts:
        yield from _open_places(part, path, seen)
    children = [*node.get("properties", {}).items(), *enumerate(node.get("prefixItems", ()))]
    is_whole = not (parts or node.keys() & {"$ref", "const", "enum", "patternProperties"})
    is_full = node.get("maxItems") == len(node.get("prefixItems", ()))
    if "items" in node or (is_whole and node.get("type") == "array" and not is_full):
        children.append(("*", node.get("items", True)))
    is_map = is_whole and node.get("type") == "object" and "properties" not in node
    if is_map or isinstance(node.get("additionalProperties"), dict):
        children.append(("*", node.get("additionalProperties", True)))
    for key, child in children:
        yield from _open_places(place.of(child), (*path, str(key)), seen)
