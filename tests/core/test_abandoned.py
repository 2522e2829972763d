"""A coroutine that a call gives up on is closed, so Python has no "never awaited" to warn of."""

import asyncio
import inspect
import threading

import pytest

from tests.core.support import running


@pytest.fixture
def work():
    coroutine = asyncio.Event().wait()
    yield coroutine
    coroutine.close()


def is_closed(coroutine):
    return inspect.getcoroutinestate(coroutine) == inspect.CORO_CLOSED


class Closing:
    """Tells when the coroutine that it runs in is closed."""

    def __init__(self):
        self.closed = threading.Event()
        self.coroutine = self.run()
        self.coroutine.send(None)

    async def run(self):
        try:
            await self
        finally:
            self.closed.set()

    def __await__(self):
        yield


def test_a_thread_returns_it_after_the_timeout():
    work, timed_out = Closing(), threading.Event()
    tools = running(lambda: timed_out.wait() and work.coroutine, timeout=0.01)
    assert asyncio.run(tools.acall("run")).kind == "timeout"
    timed_out.set()
    assert work.closed.wait(60)


def test_a_thread_returns_it_as_the_call_is_cancelled():
    work, returning = Closing(), threading.Event()

    async def main():
        task = asyncio.create_task(running(lambda: returning.set() or work.coroutine).acall("run"))
        await asyncio.sleep(0)
        returning.wait()  # Holds the loop, so that the call cannot go on.
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert work.closed.wait(60)


@pytest.mark.parametrize("source", ["handler", "timed handler", "input_schema", "output_schema"])
def test_a_sync_call_cannot_await_it_inside_a_loop(work, source):
    class Schema:
        def validate(self, value):
            return work

        def to_json_schema(self, *, target):
            return {"type": "object"}

    if source.endswith("schema"):
        tools = running(lambda: None, **{source: Schema()})
    else:
        tools = running(lambda: work, timeout=60 if source == "timed handler" else None)

    async def main():
        tools.call("run", {})

    with pytest.raises(RuntimeError, match="acall"):
        asyncio.run(main())
    assert is_closed(work)
