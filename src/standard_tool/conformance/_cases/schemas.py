"""The advertised schemas: valid, canonical and true."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from standard_tool._jsonschema import Schema, nodes_in
from standard_tool.conformance._cases.case import Case
from standard_tool.conformance._findings import Mismatch, Tolerated, expect, render_error
from standard_tool.conformance._generate import disagreements, probes
from standard_tool.conformance._judge import judge_of, metaschema_error
from standard_tool.conformance._models import CANONICAL, EXTRAS, SAMPLES
from standard_tool.conformance._subject import Subject
from standard_tool.errors import SchemaError

_MODES = ("input", "output")
_ADDITIONS = frozenset({
    "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minimum",
    "maximum", "exclusiveMinimum", "exclusiveMaximum", "pattern", "description", "examples",
})  # fmt: skip
_text = partial(json.dumps, sort_keys=True)


def cases() -> Iterator[Case]:
    for model in ("Item", "Event", "Order", "Tree", "Extras"):
        yield Case("schemas", model, "passes its metaschemas", _valid)
        yield Case("schemas", model, "has an object root and no titles", _plain)
        yield Case("schemas", model, "is a fresh copy", _fresh)
        yield Case("schemas", model, "agrees with validate", partial(_agrees, SAMPLES[model]))
    for model, schema in CANONICAL.items():
        yield Case("schemas", model, "lists its keys", partial(_keys, schema))
        for name, field in schema["properties"].items():
            yield Case("schemas", f"{model}.{name}", "is canonical", partial(_field, name, field))
    for name, field in EXTRAS.items():
        yield Case("schemas", f"Extras.{name}", "is canonical", partial(_field, name, field))
    for name in ("ends", "price"):
        yield Case("schemas", f"Event.{name}", "is canonical as output", partial(_output, name))
    yield Case("schemas", "Order", "means the same in draft-07", _draft_07)
    yield Case("schemas", "Order", "has no reference or null type in openapi-3.0", _openapi)
    yield Case("schemas", "Tree", "has no openapi-3.0 form", partial(_unsupported, "openapi-3.0"))
    yield Case("schemas", "Item", "has no other target", partial(_unsupported, "draft-03"))


def _valid(subject: Subject) -> None:
    for target in ("draft-2020-12", "draft-07"):
        for mode in _MODES:
            problem = metaschema_error(subject.describe(mode, target), target)
            expect(f"to_json_schema({target=}, {mode=})", None, "valid", problem or "valid")


def _plain(subject: Subject) -> None:
    for mode in _MODES:
        schema = subject.describe(mode)
        through = f"to_json_schema({mode=})"
        expect(through, None, "type object", f"type {schema.get('type')}")
        titles = [node["title"] for node in nodes_in(schema) if "title" in node]
        expect(through, None, "titles []", f"titles {titles}")


def _fresh(subject: Subject) -> None:
    # A schema of its own, so that one which fails here does not fail the other cases too.
    describe = subject.with_options().describe
    first = describe()
    before = _text(first)
    _empty(first)
    expect("to_json_schema, after emptying its last answer", None, before, _text(describe()))


def _empty(data: Any) -> None:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            _empty(item)
        data.clear()


def _agrees(sample: Any, subject: Subject) -> None:
    inputs = probes(subject.judge.schema, [sample])
    for mismatch in disagreements(subject.schema.validate, subject.judge, inputs).values():
        raise mismatch


def _keys(expected: Schema, subject: Subject) -> None:
    def keys(schema: Schema) -> str:
        rest = {keyword: schema.get(keyword) for keyword in ("required", "additionalProperties")}
        return _text({"properties": list(schema.get("properties", ())), **rest})

    expect("to_json_schema", None, keys(expected), keys(subject.judge.schema))


def _field(name: str, expected: Schema, subject: Subject) -> None:
    got = subject.judge.schema["properties"].get(name)
    if isinstance(got, dict) and "enum" in got:  # A model may list its choices in any order.
        got = got | {"enum": sorted(got["enum"], key=str)}
    if _text(got) != _text(expected):
        only_adds = _text(_without_additions(got, expected)) == _text(expected)
        kind = Tolerated if only_adds else Mismatch
        raise kind("to_json_schema", None, _text(expected), _text(got))


def _output(name: str, subject: Subject) -> None:
    """An output schema may promise less, but a move between libraries then changes the contract."""
    expected = CANONICAL["Event"]["properties"][name] | {"type": "string"}
    if (got := subject.output_judge.schema["properties"].get(name)) != expected:
        raise Tolerated("to_json_schema(mode='output')", None, _text(expected), _text(got))


def _without_additions(got: Any, expected: Any) -> Any:
    """A library may have limits of its own, such as refusing a blank string, and should say so.

    The cases for input still fail a limit that refuses what the model takes.
    """
    if isinstance(got, list) and isinstance(expected, list) and len(got) == len(expected):
        return list(map(_without_additions, got, expected))
    if not (isinstance(got, dict) and isinstance(expected, dict)):
        return got
    kept = [key for key in got if key in expected or key not in _ADDITIONS]
    return {key: _without_additions(got[key], expected.get(key)) for key in kept}


def _draft_07(subject: Subject) -> None:
    older = judge_of(subject.describe(target="draft-07"), "draft-07")
    for data in probes(subject.judge.schema, [SAMPLES["Order"]]):
        expect("the draft-07 schema", data, subject.judge.accepts(data), older.accepts(data))


def _openapi(subject: Subject) -> None:
    for node in nodes_in(subject.describe(target="openapi-3.0")):
        is_newer = node.keys() & {"$ref", "$defs", "const", "prefixItems", "propertyNames"}
        if is_newer or node.get("type") == "null" or isinstance(node.get("type"), list):
            raise Mismatch("to_json_schema", None, "OpenAPI 3.0 keywords only", _text(node))


def _unsupported(target: str, subject: Subject) -> None:
    schema = subject.schema
    try:
        got = _text(schema.to_json_schema(target=target))
    except SchemaError:
        return
    except Exception as error:
        got = render_error(error)
    raise Mismatch(f"to_json_schema({target=})", None, "a SchemaError", got)
