"""The reader of types under the whole conformance suite, with and without msgspec's help."""

import pytest

pytest.importorskip("jsonschema")

from standard_tool._schemas._types import _reader
from standard_tool.bridging import TypeBridge
from standard_tool.conformance import CASES, Suite
from tests.reference.dataclass_models import suite

# A suite keeps the schemas that it makes, so each route needs its own.
IN_PYTHON = Suite(suite.models, bridge=TypeBridge, deviations=suite.deviations)


@pytest.mark.parametrize("case", CASES)
def test_conformance(case):
    suite.test(case)


@pytest.mark.parametrize("case", CASES)
def test_conformance_of_the_readers_own_converters(case, monkeypatch):
    monkeypatch.setattr(_reader.Definitions, "trusts_native", lambda self: False)
    IN_PYTHON.test(case)
