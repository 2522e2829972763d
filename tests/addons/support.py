"""Holds a schema to its library's own load and dump."""

import json

from jsonschema import Draft202012Validator

from standard_tool import as_schema, standard_tool
from standard_tool.providers import anthropic, openai_chat


def as_json(data):
    return json.loads(json.dumps(data, default=str))


def agrees(native, own, data, *, comparable=lambda value: value):
    """Assert that `data` is advertised, loaded and dumped as by the marshmallow schema `own`."""
    schema = as_schema(native)
    Draft202012Validator(schema.to_json_schema()).validate(data)
    result = schema.validate(data)
    assert result.issues is None, result.issues
    assert comparable(result.value) == comparable(own.load(data))
    dumped = schema.dump(result.value)
    assert dumped == as_json(own.dump(result.value))
    Draft202012Validator(schema.to_json_schema(mode="output")).validate(dumped)
    return dumped


def paths(native, data):
    return [issue.path for issue in as_schema(native).validate(data).issues or ()]


def properties(native, mode="input"):
    return as_schema(native).to_json_schema(mode=mode)["properties"]


def assert_strict(native):
    """With `strict=True`, a provider raises on any place that is advertised as anything."""
    tool = standard_tool(name="t", description="", input_schema=native, execute=lambda value: None)
    assert openai_chat.definitions([tool], strict=True)[0]["function"]["strict"]
    assert anthropic.definitions([tool], strict=True)[0]["strict"]
