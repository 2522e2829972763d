import asyncio
import contextvars
import pickle
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from types import SimpleNamespace
from typing import Annotated

import pytest

from standard_tool import (
    Failure,
    FromContext,
    Issue,
    Limits,
    Success,
    ToolError,
    Toolset,
    standard_tool,
    tool,
    with_formatted_output,
)
from tests.core.support import running

HAS_RUN = "The tool did run"
STOPPED = "It was stopped partway and may have run, so check its effect before you repeat the call."


@tool
def add(a: int, log: Annotated[list, FromContext], b: int = 10) -> int:
    """Add numbers."""
    log.append("handler")
    return a + b


def recording(name):
    @contextmanager
    def hook(call):
        call.context.append(f"{name} in")
        try:
            yield
        finally:
            call.context.append(f"{name} out {call.result.kind}")

    return hook


def deny(call):
    raise ToolError("not allowed")


def test_hooks_of_every_form_nest_with_the_first_outermost(call):
    @asynccontextmanager
    async def second(call):
        await asyncio.sleep(0)
        with recording("second")(call):
            yield
        await asyncio.sleep(0)

    async def third(call):
        call.context.append("third")

    log = []
    tools = Toolset([add], hooks=[second, third, lambda call: None]).with_hooks(recording("first"))
    assert call(tools, "add", {"a": 1}, context=log).data == 11
    assert log == ["first in", "second in", "third", "handler", "second out ok", "first out ok"]


def test_a_hook_sees_what_the_handler_gets_and_cannot_change_it(call):
    seen = []

    def look(call):
        call.arguments["a"] = "changed"
        seen.append((call.name, call.tool, call.arguments, call.id, call.result))

    assert (
        call(Toolset([add], hooks=[look, look]), "add", '{"a": "1", "b": 2.0}', context=[]).data
        == 3
    )
    assert seen == [("add", add, {"a": 1, "b": 2}, None, None)] * 2
    assert type(seen[0][2]["b"]) is int


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [("{", "invalid_json"), ({"a": []}, "invalid_input"), ('"%s"' % ("x" * 99), "too_large")],
)
def test_refused_input_is_known_on_entry(call, arguments, kind):
    seen = []
    tools = Toolset(
        [add], limits=Limits(max_bytes=50), hooks=[lambda c: seen.append(c.result.kind)]
    )
    assert [call(tools, "add", arguments).kind] == seen == [kind]
    assert (call(tools, "sub").kind, seen) == ("unknown_tool", [kind])


def test_a_handlers_failure_is_a_result_inside_the_hook(call):
    log = []
    call(running(lambda: 1 / 0).with_hooks(recording("hook")), "run", context=log)
    assert log == ["hook in", "hook out crash"]


def test_a_crash_is_logged_once_and_only_if_no_hook_handled_it(call, caplog):
    @contextmanager
    def explain(call):
        try:
            yield
        finally:
            raise ToolError("no such key")

    tools = running(lambda: {}["key"])
    assert (call(tools.with_hooks(explain), "run").text, caplog.records) == ("no such key", [])
    call(tools.with_hooks(lambda call: None).searchable(), "call_tool", {"name": "run"})
    assert [record.exc_info[0] for record in caplog.records] == [KeyError]


def undecorated(call):
    raise ToolError("not allowed")
    yield


async def aundecorated(call):
    yield


@contextmanager
def never_yields(call):
    return
    yield


@pytest.mark.parametrize(
    "guard",
    [deny, lambda call: 1 / 0, lambda call: False, undecorated, aundecorated, never_yields,
     lambda: None, lambda call: add.execute({})],
)  # fmt: skip
def test_a_guard_fails_closed(call, guard):
    log = []
    result = call(Toolset([add], hooks=[recording("audit"), guard]), "add", {"a": 1}, context=log)
    masked = ("crash", "tool 'add' failed with an internal error")
    assert (result.kind, result.text) == (
        ("tool_error", "not allowed") if guard is deny else masked
    )
    assert log == ["audit in", f"audit out {result.kind}"]


@pytest.mark.parametrize("error", [ToolError("withheld"), KeyError("secret")])
def test_a_hook_that_fails_afterwards_withholds_the_result_and_says_the_tool_ran(call, error):
    @contextmanager
    def redact(call):
        yield
        raise error

    result = call(Toolset([add], hooks=[redact]), "add", {"a": 1}, context=[])
    assert (result.is_error, result.data, result.exception) == (True, None, error)
    assert HAS_RUN in result.text
    assert "secret" not in result.text


def test_responding_first_skips_the_handler_but_no_guard(call):
    log = []
    cached = Toolset([add], hooks=[lambda call: call.respond(7), recording("inner")])
    assert call(cached, "add", {"a": 1}, context=log).data == 7
    assert log == ["inner in", "inner out ok"]
    assert call(
        Toolset([add], hooks=[lambda call: call.respond(7), deny]), "add", {"a": 1}
    ).is_error


@pytest.mark.parametrize(("value", "kind"), [(0, "ok"), ("zero", "invalid_output")])
def test_a_response_goes_through_the_output_check(call, value, kind):
    @contextmanager
    def afterwards(call):
        yield
        call.respond(value)

    earlier = running(lambda: value).call("run")
    for hook in afterwards, lambda call: call.respond(value), lambda call: call.respond(earlier):
        result = call(Toolset([add], hooks=[hook]), "add", {"a": 1}, context=[])
        assert (result.kind, result.data) == (kind, 0 if kind == "ok" else None)
        assert (HAS_RUN in result.text) is (kind != "ok" and hook is afterwards)


@pytest.mark.parametrize("value", [2, 3])
def test_a_response_goes_through_an_async_output_schema(call, value):
    class Even:
        async def validate(self, n):
            return SimpleNamespace(
                value=n, issues=[SimpleNamespace(message="odd")] if n % 2 else None
            )

        def to_json_schema(self, *, target):
            return {"type": "integer"}

    tools = running(lambda: 1 / 0, output_schema=Even()).with_hooks(lambda c: c.respond(value))
    assert call(tools, "run").kind == ("ok" if value == 2 else "invalid_output")


def test_a_hook_sees_the_formatters_value(call):
    @contextmanager
    def shout(call):
        yield
        call.respond(call.result.text.upper())

    tools = Toolset([with_formatted_output(add, lambda n: f"it is {n}")], hooks=[shout])
    assert call(tools, "add", {"a": 1}, context=[]).text == "IT IS 11"


GUARDED = Toolset([add], hooks=[deny])


@pytest.mark.parametrize(
    "derive",
    [
        lambda tools: tools + Toolset([]),
        lambda tools: tools.filter(bool),
        lambda tools: tools.prefixed(""),
        lambda tools: tools.search("add"),
        lambda tools: tools.searchable(keep=["add"]),
        lambda tools: Toolset(tools, repair=False),
        lambda tools: tools.with_hooks(lambda call: None),
        lambda tools: pickle.loads(pickle.dumps(tools.prefixed(""))),
    ],
)
def test_hooks_stay_with_their_tools(call, derive):
    assert call(derive(GUARDED), "add", {"a": 1}, context=[]).text == "not allowed"


def test_execute_runs_no_hook():
    assert GUARDED["add"].execute({"a": 1}, []) == 11


def test_a_hooks_context_variables_reach_the_handler(call):
    outer, inner = contextvars.ContextVar("outer"), contextvars.ContextVar("inner")

    @contextmanager
    def first(call):
        token = outer.set(1)
        yield
        outer.reset(token)

    @asynccontextmanager
    async def second(call):
        token = inner.set(2)
        yield
        inner.reset(token)

    tools = running(lambda: [outer.get(), inner.get()]).with_hooks(first, second)
    assert call(tools, "run").data == [1, 2]


def test_cancellation_unwinds_a_hook_that_cannot_swallow_it():
    log = []

    @contextmanager
    def swallow(call):
        try:
            yield
        except BaseException as error:
            log.append(type(error))

    async def main():
        task = asyncio.create_task(running(asyncio.Event().wait).with_hooks(swallow).acall("run"))
        await asyncio.sleep(0)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert log == [asyncio.CancelledError]


def test_an_async_hook_inside_a_loop_points_to_acall():
    async def main():
        Toolset([add], hooks=[lambda call: asyncio.sleep(0)]).call("add", {"a": 1})

    with pytest.raises(RuntimeError, match="acall"):
        asyncio.run(main())


def test_sync_hooks_need_no_event_loop():
    code = """
import contextlib, sys
from standard_tool import Toolset, tool
tools = Toolset([tool(lambda: 1, name="one")], hooks=[lambda call: contextlib.nullcontext()])
assert tools.call("one").data == 1 and "asyncio" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_long_text_is_cut_and_the_data_is_not(call):
    words = standard_tool(name="words", description="", execute=lambda n: ["tea"] * n)
    tools = Toolset([words], limits=Limits(max_text=20))
    assert call(tools, "words", "2").text == '["tea","tea"]'
    result = call(tools, "words", "100")
    assert result.data == ["tea"] * 100
    assert (
        result.text
        == '["tea","tea","tea","\n[The text was cut here, after 20 of its 601 characters.]'
    )


async def never():
    await asyncio.Event().wait()


def test_a_hooks_own_deadline_fails_only_its_call(call):
    seen = []

    @contextmanager
    def audit(call):
        try:
            yield
        finally:
            seen.append(call.result.text)

    @asynccontextmanager
    async def deadline(call):
        try:
            async with asyncio.timeout(0):
                yield
        except TimeoutError:
            raise ToolError("too slow") from None

    assert call(running(never).with_hooks(audit, deadline), "run").kind == "tool_error"
    assert seen == [f"too slow. {STOPPED}"]


def test_a_cancel_scope_that_a_hook_leaves_quietly_is_a_failure(call):
    anyio = pytest.importorskip("anyio")

    @asynccontextmanager
    async def deadline(call):
        with anyio.move_on_after(0):
            yield

    assert call(running(never).with_hooks(deadline), "run").kind == "crash"


def test_both_halves_of_an_async_hook_run_in_one_task(call):
    tasks = []

    @asynccontextmanager
    async def locked(call):
        tasks.append(asyncio.current_task())
        yield
        tasks.append(asyncio.current_task())

    # The handler still finds no event loop running in its thread.
    tools = running(lambda: asyncio.run(asyncio.sleep(0, 7))).with_hooks(locked)
    assert call(tools, "run").data == 7
    assert tasks[0] is tasks[1]


class OnlyOne:
    async def validate(self, value):
        return Success(value) if value == 1 else Failure((Issue("not one"),))

    def to_json_schema(self, *, target):
        return {}


@pytest.mark.parametrize(("response", "kind"), [(1, "ok"), (2, "invalid_output")])
def test_a_response_after_the_handler_passes_an_async_output_schema(response, kind):
    @contextmanager
    def replace(call):
        yield
        call.respond(response)

    assert running(lambda: 1, output_schema=OnlyOne()).with_hooks(replace).call("run").kind == kind
