"""The reader of types under the whole conformance suite."""

import pytest

pytest.importorskip("jsonschema")

from standard_tool.conformance import CASES
from tests.reference.dataclass_models import suite


@pytest.mark.parametrize("case", CASES)
def test_conformance(case):
    suite.test(case)
