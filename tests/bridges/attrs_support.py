"""Short ways to ask an attrs schema one thing."""

import attrs
import pytest

from standard_tool import StandardToolValidationError
from standard_tool_bridges.attrs import AttrsSchema


def holder(tp, converter=None, **field):
    """The schema of a class whose one field, `x`, has this type."""
    return AttrsSchema(attrs.make_class("Holder", {"x": attrs.field(type=tp, **field)}), converter)


def schema_of_x(schema, mode="input"):
    return schema.to_json_schema(mode=mode)["properties"]["x"]


def value(schema, data):
    result = schema.validate(data)
    assert result.issues is None
    return result.value


def issues(schema, data):
    return [(issue.path, issue.message) for issue in schema.validate(data).issues or ()]


def paths(schema, data):
    return [path for path, _ in issues(schema, data)]


def dump_paths(schema, result):
    with pytest.raises(StandardToolValidationError) as caught:
        schema.dump(result)
    assert caught.value.target == "output"
    return [issue.path for issue in caught.value.issues]
