import asyncio

import pytest


@pytest.fixture(params=["call", "acall"])
def call(request):
    """Call a tool of a toolset, from sync code and from async code."""
    if request.param == "call":
        return lambda tools, *args, **options: tools.call(*args, **options)
    return lambda tools, *args, **options: asyncio.run(tools.acall(*args, **options))
