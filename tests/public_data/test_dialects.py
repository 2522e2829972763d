"""The dialect converters against the JSON-Schema-Test-Suite."""

import json

import jsonschema_rs
import pytest
from jsonschema import Draft7Validator, Draft202012Validator
from openapi_schema_validator import OAS30Validator

from standard_tool._jsonschema._dialects import convert
from standard_tool._jsonschema._external import upgrade
from standard_tool.errors import SchemaError


@pytest.fixture(scope="module")
def groups(public_data):
    files = sorted((public_data / "json-schema-test-suite").glob("*.json"))
    found = [group for file in files for group in json.loads(file.read_text("utf-8"))]
    assert len(found) > 300
    for group in found:
        if isinstance(group["schema"], bool):
            group["schema"] = {"allOf": [group["schema"]]}
    return found


def converted(groups, target):
    """Pair each group that converts with its new schema. The others must say what is in the way."""
    pairs = []
    for group in groups:
        try:
            pairs.append((group, convert(group["schema"], target)))
        except SchemaError as error:
            named = ("$dynamicRef", "unevaluated", "Contains", "leaves the schema", "cycle")
            assert any(word in str(error) for word in named), error
    print(f"\n{target}: {len(pairs)} of {len(groups)} groups ({len(pairs) / len(groups):.1%})")
    return pairs


def changed_verdicts(group, judge):
    return [
        (group["description"], test["description"])
        for test in group["tests"]
        if judge.is_valid(test["data"]) != test["valid"]
    ]


def has_unicode_classes(schema):
    """Python's `re`, and so the `jsonschema` package, cannot compile these patterns."""
    return "\\\\p{" in json.dumps(schema)


def test_draft_07_changes_no_verdict(groups):
    pairs = converted(groups, "draft-07")
    changed = []
    for group, schema in pairs:
        Draft7Validator.check_schema(schema, format_checker=None)
        if has_unicode_classes(schema):
            judge = jsonschema_rs.Draft7Validator(schema, offline=True)
        else:
            judge = Draft7Validator(schema)
        changed += changed_verdicts(group, judge)
    print(f"{sum(len(group['tests']) for group, _ in pairs)} verdicts")
    assert changed == []
    assert len(pairs) >= 0.6 * len(groups)


def test_upgrading_the_draft_07_form_changes_no_verdict(groups):
    changed = []
    for group, schema in converted(groups, "draft-07"):
        if not has_unicode_classes(schema):
            upgraded = upgrade(schema)
            Draft202012Validator.check_schema(upgraded)
            changed += changed_verdicts(group, Draft202012Validator(upgraded))
    assert changed == []


def test_a_2020_12_schema_needs_no_upgrade(groups):
    assert all(upgrade(group["schema"]) is group["schema"] for group in groups)


def test_openapi_is_self_contained_and_never_stricter(groups):
    pairs = converted(groups, "openapi-3.0")
    stricter, invalid, looser = [], 0, 0
    for group, schema in pairs:
        OAS30Validator.check_schema(schema, format_checker=None)
        if has_unicode_classes(schema):
            continue
        for test in group["tests"]:
            accepted = OAS30Validator(schema).is_valid(test["data"])
            invalid += not test["valid"]
            looser += accepted and not test["valid"]
            if test["valid"] and not accepted:
                stricter.append((schema, test["data"]))
    print(f"{invalid - looser} of {invalid} invalid instances are still refused")
    # This judge goes by Python's types. In OpenAPI 3.0.4, as in JSON Schema, 1.0 is an integer.
    assert stricter == [({"type": "integer"}, 1.0)]
    assert len(pairs) >= 0.6 * len(groups)
    assert looser < invalid / 2
