"""Hooks as `with` blocks, and what code inside a call can learn about it."""

import asyncio
import contextvars
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from standard_tool import (
    StandardToolValidationError,
    Success,
    ToolError,
    Toolset,
    current_call,
    report_progress,
    standard_tool,
    with_formatted_output,
)
from tests.core.support import running


def watching(seen):
    @contextmanager
    def hook(call):
        try:
            yield
        except BaseException as error:
            seen.put((type(error), call.result.kind))  # And it is swallowed.
        else:
            seen.put((None, call.result.kind))

    return hook


def schema(validate):
    return SimpleNamespace(validate=validate, to_json_schema=lambda target: {})


def deny(call):
    raise ToolError("no")


@pytest.mark.parametrize(
    ("tools", "raised", "kind"),
    [
        (running(lambda: 1), None, "ok"),
        (running(lambda: {}[0]), KeyError, "crash"),
        (running(lambda: next(iter(()))), (StopIteration, RuntimeError), "crash"),
        (Toolset(map(with_formatted_output, running(lambda: {}[0]))), KeyError, "crash"),
        (running(lambda: 1, input_schema=schema(lambda _: {}[0])), KeyError, "crash"),
        (running(lambda: "a", output_schema=int), StandardToolValidationError, "invalid_output"),
        (running(lambda: 1).with_hooks(deny), ToolError, "tool_error"),
        (running(lambda: asyncio.sleep(60), timeout=0.01), TimeoutError, "timeout"),
        (running(lambda: 1, input_schema=list[int]), None, "invalid_input"),
        (running(lambda: 1, needs_approval=True), None, "needs_approval"),
    ],
)
def test_what_ends_a_call_is_raised_into_every_hook(call, tools, raised, kind):
    seen = SimpleQueue()
    assert call(tools.with_hooks(watching(seen), watching(seen)), "run", {"a": 1}).kind == kind
    for error, known in seen.get_nowait(), seen.get_nowait():
        assert known == kind
        assert issubclass(error, raised) if raised else error is None


def test_a_hook_that_responds_ends_the_failure(call, caplog):
    @contextmanager
    def fallback(call):
        try:
            yield
        except KeyError:
            call.respond(0)

    seen = SimpleQueue()
    assert call(running(lambda: {}[0]).with_hooks(watching(seen), fallback), "run").data == 0
    assert (seen.get_nowait(), caplog.records) == ((None, "ok"), [])


def test_an_assigned_context_reaches_only_what_is_inside_the_hook(call):
    seen = {}

    @contextmanager
    def outer(call):
        yield
        seen["outer"] = call.context

    def assign(call):
        call.context = "new"

    def note(name, value):
        return lambda _: seen.update({name: current_call().context}) or value

    tools = running(
        lambda _, context: context,
        input_schema=schema(note("validator", Success(1))),
        needs_approval=note("rule", False),
    ).with_hooks(outer, assign, note("inner", None))
    assert call(tools, "run", "1", "own").data == "new"
    assert seen == {"outer": "own", "rule": "own", "inner": "new", "validator": "new"}


@pytest.mark.parametrize("timeout", [None, 60])
def test_sync_hooks_and_rules_share_the_handlers_thread_and_variables(call, timeout):
    threads, variable = set(), contextvars.ContextVar("variable", default=0)

    def step():
        threads.add(threading.current_thread())
        with pytest.raises(RuntimeError, match="no running"):
            asyncio.get_running_loop()
        return variable.get()

    @contextmanager
    def sync(call):
        token = variable.set(before := step() + 1)
        yield
        assert step() == before
        variable.reset(token)

    @asynccontextmanager
    async def between(call):
        token = variable.set(variable.get() * 10)
        yield
        variable.reset(token)

    tools = running(step, timeout=timeout, needs_approval=lambda call: not step())
    assert call(tools.with_hooks(sync, between, sync), "run").data == 11
    assert len(threads) == 1


def test_an_async_function_may_return_a_deadline(call):
    async def deadline(call):
        return asyncio.timeout(call.context)

    tools = running(asyncio.Event().wait).with_hooks(deadline)
    assert isinstance(call(tools, "run", {}, 0.01).exception, TimeoutError)
    assert call(running(lambda: 1).with_hooks(deadline), "run", {}, 60).data == 1


def test_a_sync_hook_that_needs_a_loop_is_called_once_and_fails_the_call(call):
    seen = []
    tools = running(seen.append).with_hooks(lambda call: seen.append("hook") or asyncio.timeout(9))
    assert (str(call(tools, "run").exception), seen) == ("no running event loop", ["hook"])


def test_a_failed_commit_does_not_say_that_the_change_was_made(call):
    @contextmanager
    def commit(call):
        yield
        raise ConnectionError

    assert "may have been rolled back" in call(running(lambda: 1).with_hooks(commit), "run").text


@pytest.mark.parametrize("format", [None, lambda outcome: "sorry"])
def test_after_a_timeout_sync_hooks_end_once_the_handler_does(call, format):
    release, seen = threading.Event(), SimpleQueue()
    tools = running(lambda: release.wait(), timeout=0.01).with_hooks(watching(seen))
    result = call(Toolset(with_formatted_output(t, format) for t in tools), "run")
    assert (result.kind, "may still finish" in result.text, seen.empty()) == ("timeout", True, True)
    release.set()
    assert issubclass(seen.get(timeout=60)[0], TimeoutError)


def test_a_sync_timeout_holds_inside_a_running_loop():
    async def main():
        return running(lambda: release.wait(), timeout=0.01).call("run")

    release = threading.Event()
    assert asyncio.run(main()).kind == "timeout"
    release.set()


def test_a_call_cancelled_while_a_hook_enters_leaves_that_hook():
    entering, release, seen, ran = threading.Event(), threading.Event(), SimpleQueue(), []

    def slow(call):
        entering.set()
        release.wait()
        return watching(seen)(call)

    async def main():
        task = asyncio.create_task(running(ran.append).with_hooks(slow).acall("run"))
        await asyncio.to_thread(entering.wait)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    release.set()
    assert (seen.get(timeout=60)[0], ran) == (asyncio.CancelledError, [])


@pytest.mark.parametrize("limit", ["0", "many"])
def test_a_bad_limit_on_threads_is_named(monkeypatch, limit):
    monkeypatch.setenv("STANDARD_TOOL_THREADS", limit)
    assert "STANDARD_TOOL_THREADS" in str(asyncio.run(running(lambda: 1).acall("run")).exception)


def working():
    for done in 1, 2, 3:
        report_progress(done, 3, "step")
    return [current_call().name, current_call().arguments, current_call().id]


async def aworking():
    return await asyncio.to_thread(working)


async def working_on_the_loop():
    return working()


@pytest.mark.parametrize("handler", [working, aworking, working_on_the_loop])
@pytest.mark.parametrize("is_async", [False, True])
def test_progress_arrives_in_order_though_the_listener_fails(call, handler, is_async):
    heard = []

    def listen(*update):
        heard.append(update)
        raise OSError("gone")

    async def alisten(done, total, message):
        await asyncio.sleep(0.01 if done == 1 else 0)
        listen(done, total, message)

    result = call(running(handler), "run", {}, id="c1", on_progress=alisten if is_async else listen)
    assert (result.data, heard) == (["run", {}, "c1"], [(done, 3, "step") for done in (1, 2, 3)])


def test_the_current_call_is_known_under_execute_and_not_after_it():
    for handler in working, aworking, lambda: aworking():
        made = running(handler, input_schema=dict)["run"]
        assert asyncio.run(made.aexecute({"a": 1})) == ["run", {"a": 1}, None]
    assert asyncio.run(made.execute({})) == running(working, input_schema=dict)["run"].execute({})
    assert current_call() is report_progress(1) is None


def test_a_definitions_name_suits_every_provider_and_can_be_called():
    made = standard_tool(name="a.b/c", description="", execute=lambda: 1, needs_approval=True)
    tools = Toolset([made], repair=False)
    [definition] = tools.definitions()
    assert definition.name.isidentifier()
    assert (definition.input_schema["type"], definition.may_need_approval) == ("object", True)
    assert asyncio.run(tools.apending(definition.name, {})).name == "a.b/c"
    assert tools.call(definition.name, {}, approved=True).data == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")
def test_the_shared_loop_survives_an_interrupt_and_a_fork_and_ends_quietly():
    code = """
import asyncio, atexit, os, signal, sys, threading
from standard_tool import Toolset, tool
asyncio.set_event_loop(own := asyncio.new_event_loop())
atexit.register(own.close)
async def seven():
    tasks.append(asyncio.create_task(asyncio.sleep(600)))
    return await asyncio.to_thread(int, 7)
async def hang():
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        await asyncio.sleep(600)
    finally:
        print("ended")
signal.signal(signal.SIGINT, signal.default_int_handler)
tools, tasks = Toolset([tool(seven), tool(hang)]), []
try:
    tools.call("hang")
except KeyboardInterrupt:
    print("interrupted", flush=True)
if os.fork() == 0:
    sys.exit(tools.call("seven").data)
print(os.waitstatus_to_exitcode(os.wait()[1]), tools.call("seven").data)
assert asyncio.get_event_loop() is own
"""
    command = [sys.executable, "-W", "ignore", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == (["ended", "interrupted", "7", "7"], "")
