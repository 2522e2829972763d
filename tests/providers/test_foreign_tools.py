"""A tool that is written to the protocol, and imports nothing of ours."""

import pytest

from tests.providers import wire


class Foreign:
    name = "ask"
    description = "Answer."
    input_schema = None

    def execute(self, input, context=None):
        return "answered"


@pytest.mark.parametrize("provider", wire.ALL, ids=str)
def test_every_provider_takes_it(provider):
    assert provider.schema_of(Foreign())["properties"] == {}
    assert provider.call([Foreign()], "ask", {}) == "answered"
