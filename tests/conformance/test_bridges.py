"""The suite against each bridge. `-k NAME` runs one, and needs only that library."""

from contextlib import suppress
from importlib import import_module

import pytest

from standard_tool import Toolset
from standard_tool.conformance import CASES

BRIDGES = ("pydantic", "msgspec", "attrs", "marshmallow", "json_schema", "drf", "mashumaro")


def suite_of(bridge):
    return import_module(f"tests.reference.{bridge}_models").suite


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("bridge", BRIDGES)
def test_conformance(bridge, case):
    suite_of(bridge).test(case)


@pytest.mark.parametrize("bridge", BRIDGES)
def test_conformance_by_the_async_shortcut(bridge, monkeypatch):
    """The suite calls from sync code, which takes every stage of the pipeline."""

    def call(tools, name, *arguments):
        entry = tools._entries[name]
        on_loop = Toolset(
            [entry.tool.replace(threaded=False)], repair=entry.repair == "all", limits=entry.limits
        )
        with pytest.raises(StopIteration) as finished:  # Nothing in it waits.
            on_loop.acall(name, *arguments).send(None)
        return finished.value.value

    monkeypatch.setattr(Toolset, "call", call)
    for case in CASES:
        with suppress(pytest.xfail.Exception, pytest.skip.Exception):
            suite_of(bridge).test(case)
