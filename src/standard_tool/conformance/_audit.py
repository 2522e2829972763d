"""Whether a user's own schemas accept what they advertise. No handler is ever run."""

import inspect
from collections.abc import Iterator
from typing import Any

from standard_tool._jsonschema import ANNOTATIONS, Schema, localize, resolve, upgrade
from standard_tool._schemas import Bridge, as_schema, claimant
from standard_tool._tools import Parameters, wait
from standard_tool.conformance._findings import Finding, Mismatch, render_error
from standard_tool.conformance._generate import disagreements, generate, probes
from standard_tool.conformance._judge import Judge, metaschema_error
from standard_tool.spec import StandardToolV0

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
    if (schema := getattr(tool, "input_schema", None)) is not None:
        yield from audit_schema(f"{tool.name}.input", as_schema(schema))
    if (schema := getattr(tool, "output_schema", None)) is not None:
        name, schema = f"{tool.name}.output", as_schema(schema)
        if not hasattr(schema, "dump"):
            yield from audit_schema(name, schema)
        else:
            # Its results never meet `validate`, so there is nothing to compare.
            finding = _metaschema_failure(name, schema, mode="output")
            yield finding or Finding(name, "schemas", "pass")
            yield from () if finding else notes_on_anything(name, schema, mode="output")


def audit_schema(name: str, schema: Any) -> Iterator[Finding]:
    if isinstance(schema, Parameters):
        parts = {key: parameter.schema for key, parameter in schema._parameters.items()}
        if not all(map(_is_installed_bridge, parts.values())):
            for key, part in parts.items():
                yield from audit_schema(f"{name}.{key}", part)
            return
    if finding := _metaschema_failure(name, schema):
        yield finding
        return
    try:
        findings = [*_compare(name, schema), *notes_on_anything(name, schema)]
    except Exception as error:
        mismatch = Mismatch(
            "to_json_schema", None, "a schema that can be read", render_error(error)
        )
        findings = [Finding(name, "schemas", "fail", mismatch)]
    if all(finding.status != "fail" for finding in findings):
        yield Finding(name, "schemas", "pass")
    yield from findings


def _metaschema_failure(name: str, schema: Any, **mode: str) -> Finding | None:
    try:
        problem = metaschema_error(schema.to_json_schema(target="draft-2020-12", **mode))
    except Exception as error:
        problem = f"raised {render_error(error)}"
    if problem is None:
        return None
    mismatch = Mismatch("to_json_schema", None, "a schema that passes its metaschema", problem)
    return Finding(name, "schemas", "fail", mismatch)


def _compare(name: str, schema: Any) -> Iterator[Finding]:
    def validate(data: Any) -> Any:
        result = schema.validate(data)
        return wait(result, name) if inspect.isawaitable(result) else result

    advertised = upgrade(schema.to_json_schema(target="draft-2020-12"))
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


def notes_on_anything(name: str, schema: Any, **mode: str) -> Iterator[Finding]:
    document = localize(upgrade(schema.to_json_schema(target="draft-2020-12", **mode)))
    for path in dict.fromkeys(_open_places(document, document, (), set())):
        way = _ADVICE.get(_vendor(schema, path))
        reason = "advertised as anything, so a model must guess its form; declare its type" + (
            f", or if your own code converts it, {way}" if way else ""
        )
        yield Finding(".".join((name, *path)), "schemas", "note", reason=reason)


def _vendor(schema: Any, path: tuple[str, ...]) -> str:
    """A function's parameters each have a library of their own."""
    if path and (parameter := getattr(schema, "_parameters", {}).get(path[0])):
        schema = parameter.schema
    return getattr(schema, "vendor", "")


def _open_places(
    root: Schema, node: Any, path: tuple[str, ...], seen: set[str]
) -> Iterator[tuple[str, ...]]:
    """`*` stands for any item of an array, or any value of a map."""
    if node is True or (node is not False and node.keys() <= ANNOTATIONS | {"$schema", "$defs"}):
        yield path
    if not isinstance(node, dict):
        return
    parts = [(part, path) for key in ("allOf", "anyOf", "oneOf") for part in node.get(key, ())]
    if (ref := node.get("$ref", "")).startswith("#/") and ref not in seen:
        seen.add(ref)
        parts.append((resolve(root, ref), path))
    places = [*node.get("properties", {}).items(), *enumerate(node.get("prefixItems", ()))]
    is_whole = not (parts or node.keys() & {"$ref", "const", "enum", "patternProperties"})
    is_full = node.get("maxItems") == len(node.get("prefixItems", ()))
    if "items" in node or (is_whole and node.get("type") == "array" and not is_full):
        places.append(("*", node.get("items", True)))
    is_map = is_whole and node.get("type") == "object" and "properties" not in node
    if is_map or isinstance(node.get("additionalProperties"), dict):
        places.append(("*", node.get("additionalProperties", True)))
    for part, at in [*parts, *((part, (*path, str(key))) for key, part in places)]:
        yield from _open_places(root, part, at, seen)
