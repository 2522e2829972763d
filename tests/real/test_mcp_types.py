"""The pydantic bridge on the MCP SDK's models: aliases, unions, generics and open objects."""

import mcp_types
from pydantic import BaseModel

from standard_tool import as_schema
from tests.real.support import survey

CLASSES = [
    cls
    for cls in vars(mcp_types).values()
    if isinstance(cls, type) and issubclass(cls, BaseModel) and cls is not BaseModel
]


def satisfy_validators(cls, data):
    """One model demands either of two optional fields, which only its validator says."""
    return {**data, "requestState": "state"} if cls is mcp_types.InputRequiredResult else data


def test_nearly_every_class_works_unchanged():
    result = survey(CLASSES, as_schema, adjust=satisfy_validators)
    print(f"\nmcp-types: {result}")
    assert len(CLASSES) > 100
    assert not result.failed
    assert result.share >= 0.98


def test_a_tool_result_from_the_specification_makes_the_round_trip():
    schema = as_schema(mcp_types.CallToolResult)
    data = {
        "content": [
            {"type": "text", "text": "21 °C"},
            {"type": "image", "data": "aGk=", "mimeType": "image/png"},
        ],
        "structuredContent": {"temperature": 21},
        "isError": False,
    }
    value = schema.validate(data).value
    assert value == mcp_types.CallToolResult.model_validate(data)
    assert schema.dump(value) == value.model_dump(mode="json", by_alias=True)
