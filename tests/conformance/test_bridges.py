"""The suite against each bridge. `-k NAME` runs one, and needs only that library."""

from importlib import import_module

import pytest

from standard_tool.conformance import CASES

BRIDGES = ("pydantic", "msgspec", "attrs", "marshmallow", "json_schema", "drf", "mashumaro")


def suite_of(bridge):
    return import_module(f"tests.reference.{bridge}_models").suite


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("bridge", BRIDGES)
def test_conformance(bridge, case):
    suite_of(bridge).test(case)
