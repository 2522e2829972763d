"""Flags and docs come from the schema alone, so they are the same whatever made it."""

import pytest

MODELS = {
    "pydantic": """
from pydantic import BaseModel, Field
class Model(BaseModel):
    zip: str
    days: int = Field(3, ge=1)
""",
    "msgspec": """
from typing import Annotated
from msgspec import Meta, Struct
class Model(Struct):
    zip: str
    days: Annotated[int, Meta(ge=1)] = 3
""",
    "attrs": """
from attrs import define, field, validators
@define
class Model:
    zip: str
    days: int = field(default=3, validator=validators.ge(1))
""",
    "marshmallow": """
from marshmallow import Schema, fields, validate
class Model(Schema):
    zip = fields.Str(required=True)
    days = fields.Int(load_default=3, validate=validate.Range(min=1))
""",
}
TOOL = """
from standard_tool import standard_tool
echo = standard_tool(
    name="echo", description="Echo.", input_schema=Model, output_schema=Model, execute=lambda x: x
)
"""
FOREIGN = """
from types import SimpleNamespace as Object
class Schema:
    def validate(self, value):
        issue = Object(message="expected at least 1", path=("days",))
        return Object(value=value, issues=[issue] if value.get("days", 3) < 1 else None)
    def to_json_schema(self, *, target):
        days = {"type": "integer", "minimum": 1, "default": 3}
        return {"properties": {"zip": {"type": "string"}, "days": days}, "required": ["zip"]}
echo = Object(name="echo", description="Echo.", input_schema=Schema(), execute=lambda x, _=None: x)
"""
SOURCES = {**{name: model + TOOL for name, model in MODELS.items()}, "foreign": FOREIGN}


@pytest.mark.parametrize("library", SOURCES)
def test_flags_and_docs(cli, write, library):
    write("echo.py", SOURCES[library])
    call = ("call", "echo.py", "echo", "--zip", "007", "--days")
    assert cli(*call, "2").out == '{"zip":"007","days":2}\n'
    refused = cli(*call, "0")
    assert refused.status == 1
    assert refused.err == "input validation failed: days: expected at least 1\n"
    assert cli("docs", "echo.py", "--prompt").out.startswith(
        "echo: Echo.\n  zip (string, required)\n  days (integer, default 3, at least 1)\n"
    )


def test_a_foreign_schema_that_cannot_describe_itself(cli, write):
    write("echo.py", FOREIGN.replace('days = {"type"', 'raise NotImplementedError("not yet")  #'))
    for words in ("docs echo.py", "schema echo.py", "call echo.py echo --help"):
        result = cli(*words.split())
        assert (result.status, result.out) == (2, "")
        assert "not yet" in result.err
    assert cli("call", "echo.py", "echo", '{"zip": "1"}').out == '{"zip":"1"}\n'
