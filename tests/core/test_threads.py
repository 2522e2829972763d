"""Sync handlers under async calls."""

import asyncio
import subprocess
import sys
import threading
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from standard_tool import Bridge, Success, Toolset, standard_tool
from standard_tool._tools import _threads
from tests.core.support import running


class Threads(Bridge):
    """Records the thread of each build and dump."""

    vendor = "threads"

    def __init__(self, seen, **options):
        self.seen = seen
        super().__init__(None, **options)

    def describe(self, mode):
        return {"type": "integer"}

    def build(self, data):
        self.seen.append(threading.current_thread())
        return Success(data)

    def serialize(self, value):
        self.seen.append(threading.current_thread())
        return value


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("hooks", [[], [lambda call: asyncio.sleep(0)]], ids=["bare", "hooked"])
@pytest.mark.parametrize("precheck", [True, False])
@pytest.mark.parametrize("sent", ["1", '"1"'])
def test_build_handler_and_dump_share_one_thread(sent, precheck, hooks):
    seen = []
    schema = Threads(seen, precheck=precheck)

    def handler(n):
        seen.append(threading.current_thread())
        return 1

    tools = running(handler, input_schema=schema, output_schema=schema, timeout=60)
    assert asyncio.run(tools.with_hooks(*hooks).acall("run", sent)).data == 1
    assert (len(seen), len(set(seen))) == (3, 1)
    assert seen[0] is not threading.current_thread()


def test_a_blocking_schema_stays_off_the_loop_around_an_async_handler():
    seen = []
    schema = Threads(seen)
    schema.blocking = True

    async def handler(n):
        await asyncio.sleep(0)
        seen.append(threading.current_thread())
        return n

    assert (
        asyncio.run(
            running(handler, input_schema=schema, output_schema=schema).acall("run", "1")
        ).data
        == 1
    )
    assert [thread is threading.current_thread() for thread in seen] == [False, True, False]


def test_hung_handlers_stop_neither_other_calls_nor_the_host_nor_its_exit():
    code = """
import asyncio, threading
from standard_tool import Toolset, tool
hang = tool(lambda: threading.Event().wait(), name="hang", timeout=0.01)
tools = Toolset([hang, tool(lambda: "fine", name="healthy")])
async def main():
    hung = await asyncio.gather(*(tools.acall("hang") for _ in range(200)))
    print({result.text for result in hung}, (await tools.acall("healthy")).text)
    await asyncio.to_thread(print)
asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(
        "{\"tool 'hang' timed out after 0.01 s. The tool may still finish"
    )
    assert done.stdout.split()[-1] == "fine"


def test_abandoned_threads_have_a_limit_that_lifts_when_they_end(monkeypatch, release):
    monkeypatch.setattr(_threads, "MAX_ABANDONED_PER_TOOL", 2)
    stuck = standard_tool(
        name="stuck", description="", execute=lambda: release.wait(), timeout=0.01
    )
    tools = Toolset([stuck]) + running(lambda: 1)

    async def main():
        results = [await tools.acall(name) for name in ("stuck", "stuck", "stuck", "run")]
        assert [result.kind for result in results] == ["timeout", "timeout", "tool_error", "ok"]
        assert "was not run" in results[2].text
        release.set()
        while (await tools.acall("stuck")).is_error:
            await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(main(), 60))


def test_abandoned_threads_that_may_hold_connections_make_calls_wait(monkeypatch, release):
    monkeypatch.setenv("STANDARD_TOOL_THREADS", "2")
    monkeypatch.setattr(_threads.django, "uses_database_server", lambda: True)
    monkeypatch.setattr(_threads, "_STUCK_SECONDS", 0.01)
    monkeypatch.setattr(_threads, "_pool", _threads._Pool())
    tools = running(lambda: release.wait(), timeout=0.01)

    async def main():
        results = await asyncio.gather(*(tools.acall("run") for _ in range(6)))
        assert [result.kind for result in results] == ["timeout"] * 4 + ["tool_error"] * 2
        assert "was not run" in results[-1].text
        monkeypatch.setattr(_threads, "_STUCK_SECONDS", 60)
        asyncio.get_running_loop().call_later(0.05, release.set)
        assert (await running(lambda: 1).acall("run")).data == 1

    asyncio.run(asyncio.wait_for(main(), 50))


def test_the_clock_starts_with_the_handler(monkeypatch):
    """A call waits for its place, and for its build, longer than its timeout."""
    monkeypatch.setenv("STANDARD_TOOL_THREADS", "1")
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(_threads, "time", clock)

    def validate(value):
        clock.now += 1
        time.sleep(0.01)
        return Success(value)

    slow = SimpleNamespace(validate=validate, to_json_schema=lambda target: {})
    tools = running(lambda: time.sleep(0.01), input_schema=slow, timeout=0.001)

    async def main():
        return await asyncio.gather(*(tools.acall("run", "1") for _ in range(3)))

    assert [result.kind for result in asyncio.run(main())] == ["ok"] * 3
    assert tools.call("run", "1").kind == "ok"


def test_a_timeout_holds_after_a_build_that_took_longer(call, release):
    def validate(value):
        time.sleep(0.03)
        return Success(value)

    slow = SimpleNamespace(validate=validate, to_json_schema=lambda target: {})
    tools = running(lambda: release.wait(), input_schema=slow, timeout=0.01)
    assert call(tools, "run", "1").kind == "timeout"


def test_a_call_cancelled_while_it_waits_or_builds_never_runs(monkeypatch, release):
    monkeypatch.setenv("STANDARD_TOOL_THREADS", "1")
    building, ran = threading.Event(), []

    def validate(value):
        building.set()
        release.wait()
        return Success(value)

    slow = SimpleNamespace(validate=validate, to_json_schema=lambda target: {})
    tools = Toolset(
        [standard_tool(name="slow", description="", input_schema=slow, execute=ran.append)]
    )

    async def main():
        tasks = [asyncio.create_task(tools.acall("slow", str(n))) for n in (1, 2)]
        await asyncio.to_thread(building.wait)
        for task in reversed(tasks):
            task.cancel()
        await asyncio.wait(tasks)
        release.set()
        while _threads._pool.abandoned["slow"]:
            await asyncio.sleep(0.01)
        await tools.acall("slow", "3")

    asyncio.run(asyncio.wait_for(main(), 60))
    assert ran == [3]


def test_a_handler_may_call_tools_when_every_place_is_taken(monkeypatch):
    monkeypatch.setenv("STANDARD_TOOL_THREADS", "1")
    outer = running(lambda: asyncio.run(running(lambda: 1).acall("run")).data)
    assert asyncio.run(asyncio.wait_for(outer.acall("run"), 60)).data == 1


async def exits():
    sys.exit(2)


async def awaits_its_cancelled_task():
    task = asyncio.create_task(asyncio.Event().wait())
    task.cancel()
    await task


@pytest.mark.parametrize("timeout", [None, 60])
@pytest.mark.parametrize(
    "handler",
    [exits, lambda: sys.exit(2), awaits_its_cancelled_task, lambda: awaits_its_cancelled_task(),
     lambda: asyncio.run(awaits_its_cancelled_task())],
)  # fmt: skip
def test_an_exit_or_a_stray_cancellation_ends_only_its_call(handler, timeout):
    assert asyncio.run(running(handler, timeout=timeout).acall("run")).kind == "crash"


def test_an_exit_still_ends_a_sync_program():
    for handler in exits, lambda: sys.exit(2):
        with pytest.raises(SystemExit):
            running(handler).call("run")


def test_bad_output_says_that_the_tool_ran(call):
    text = call(running(lambda: "saved", output_schema=int), "run").text
    assert text.startswith(
        "output validation failed: expected an integer, got a string. The tool did run"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_starts_its_own_threads():
    code = """
import asyncio, os
from standard_tool import Toolset, tool
tools = Toolset([tool(lambda: 7, name="seven")])
asyncio.run(tools.acall("seven"))
if os.fork() == 0:
    os._exit(asyncio.run(tools.acall("seven")).data)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True, timeout=120)


def test_a_hook_may_call_tools_afterwards_when_every_place_is_taken(monkeypatch):
    monkeypatch.setenv("STANDARD_TOOL_THREADS", "1")

    @asynccontextmanager
    async def follow_up(call):
        yield
        call.respond(await running(lambda: 2).acall("run"))

    tools = running(lambda: 1).with_hooks(follow_up)
    assert asyncio.run(asyncio.wait_for(tools.acall("run"), 60)).data == 2


def test_a_hooks_deadline_says_that_a_sync_handler_may_still_finish(release):
    @asynccontextmanager
    async def deadline(call):
        async with asyncio.timeout(0):
            yield

    result = asyncio.run(running(lambda: release.wait()).with_hooks(deadline).acall("run"))
    assert isinstance(result.exception, TimeoutError)
    assert "may still finish" in result.text
