"""These need this package installed, since the bridge is found through its entry point."""

from pathlib import Path
from typing import Annotated

import pytest
import standard_tool_voluptuous
from voluptuous import Required, Schema, Self
from voluptuous_models import suite

from standard_tool import Issue, SchemaError, Toolset, as_schema, tool
from standard_tool.conformance import CASES


@pytest.mark.parametrize("case", CASES)
def test_conformance(case):
    suite.test(case)


def test_a_parameter_finds_the_bridge():
    @tool
    def greet(who: Annotated[dict, Schema({Required("name"): str})], times: int) -> str:
        """Greet someone."""
        return who["name"] * times

    tools = Toolset([greet])
    assert tools.call("greet", {"who": {"name": "Bo"}, "times": 2}).data == "BoBo"
    missing = Issue("required key is missing", ("who", "name"))
    assert tools.call("greet", {"who": {}, "times": 2}).issues == (missing,)


def test_self_means_the_nearest_schema():
    schema = as_schema(Schema({"tree": Schema({"children": [Self]})}))
    assert schema.validate({"tree": {"children": [{"children": []}]}}).issues is None
    issues = schema.validate({"tree": {"children": [{"tree": {}}]}}).issues
    assert [issue.path for issue in issues] == [("tree", "children", 0, "tree")]


def test_what_cannot_be_told_truthfully_fails_at_definition():
    with pytest.raises(SchemaError, match=r"Coerce\(float\)"):
        as_schema(Schema({"weight": float}))


def test_the_bridge_is_under_100_lines():
    assert len(Path(standard_tool_voluptuous.__file__).read_text().splitlines()) < 100
