"""The suite against each bridge. `-k NAME` runs one, and needs only that library."""

import pytest

from standard_tool.conformance import CASES
from tests.conformance.support import BRIDGES, published_tables, suite_of, tables


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("bridge", BRIDGES)
def test_conformance(bridge, case):
    suite_of(bridge).test(case)


@pytest.mark.parametrize("bridge", BRIDGES)
def test_the_support_page_has_what_the_suite_finds(bridge):
    advice = "run python -m tests.conformance.support"
    assert published_tables(bridge) == list(tables([bridge])), advice
