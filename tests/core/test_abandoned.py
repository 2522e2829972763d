"""A coroutine that a call gives up on is closed, so Python has no "never awaited" to warn of."""

import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.support import running


@pytest.fixture
def work():
    coroutine = asyncio.Event().wait()
    yield coroutine
    coroutine.close()


def is_closed(coroutine):
    return inspect.getcoroutinestate(coroutine) == inspect.CORO_CLOSED


class OnlyReturnsOnceStarted(ThreadPoolExecutor):
    """Takes the thread's start out of the race with a timeout."""

    def submit(self, function):
        started = threading.Event()
        future = super().submit(lambda: (started.set(), function())[1])
        started.wait()
        return future


def test_a_thread_returns_it_after_the_timeout(work):
    timed_out = threading.Event()
    tools = running(lambda: timed_out.wait() and work, timeout=0.01)

    async def main():
        asyncio.get_running_loop().set_default_executor(OnlyReturnsOnceStarted())
        try:
            return await tools.acall("run")
        finally:
            timed_out.set()

    assert asyncio.run(main()).text == "tool 'run' timed out after 0.01 s"
    assert is_closed(work)


def test_a_thread_has_returned_it_when_the_call_is_cancelled(work):
    async def main():
        threads = ThreadPoolExecutor()
        asyncio.get_running_loop().set_default_executor(threads)
        task = asyncio.create_task(running(lambda: work).acall("run"))
        await asyncio.sleep(0)
        threads.shutdown()  # Holds the loop until the handler has returned.
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert is_closed(work)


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
