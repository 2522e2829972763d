import asyncio
import datetime as dt
import threading
from decimal import Decimal
from typing import Annotated

import pytest

from standard_tool import (
    FromContext,
    Limits,
    ToolError,
    Toolset,
    tool,
    with_formatted_output,
)
from tests.core.support import running


@tool
def add(a: int, b: int = 10) -> int:
    return a + b


@tool
async def greet(name: str) -> str:
    return f"Hello, {name}"


def raising(error):
    def execute():
        raise error

    return running(execute)


def test_it_is_an_ordered_immutable_collection():
    tools = Toolset([greet, add])
    assert (list(tools), len(tools), tools["add"]) == ([greet, add], 2, add)
    assert ("add" in tools, add in tools, "sub" in tools) == (True, True, False)
    assert [t.name for t in tools + tools.prefixed("x_")] == ["greet", "add", "x_greet", "x_add"]
    assert list(tools.filter(lambda t: t.name == "add")) == [add]
    with pytest.raises(ValueError, match="two tools are named 'greet'"):
        tools + tools
    with pytest.raises(AttributeError):
        tools.other = 1
    with pytest.raises(TypeError, match="@tool"):
        Toolset([len])


def test_a_subclass_is_pointed_to_hooks():
    with pytest.raises(TypeError, match="hooks"):
        type("Logging", (Toolset,), {})


def test_a_result_is_immutable_and_is_no_record_to_dump():
    result = Toolset([add]).call("add", {"a": 1})
    with pytest.raises(AttributeError):
        result.kind = "crash"
    assert running(lambda: result).call("run").kind == "invalid_output"


def test_a_tool_keeps_its_toolsets_rules():
    tools = Toolset([add], repair=False, limits=Limits(max_bytes=12)).prefixed("exact_")
    tools += Toolset([add])
    assert tools.call("add", {"a": "1"}).data == 11
    assert tools.call("exact_add", {"a": "1"}).is_error
    assert "max_bytes=12" in tools.call("exact_add", '{"a": 1, "b": 2}').text


@pytest.mark.parametrize(
    "arguments", ['{"a": 1}', b'{"a": 1}', b'\xef\xbb\xbf{"a": 1}\r\n', {"a": 1}, '{"a": 1.0}']
)
def test_arguments_are_text_bytes_or_a_mapping(call, arguments):
    result = call(Toolset([add]), "add", arguments)
    assert (result.is_error, result.data, result.text) == (False, 11, "11")
    assert (result.issues, result.repairs, result.exception) == ((), (), None)


def test_a_string_result_is_its_own_text(call):
    assert call(Toolset([greet]), "greet", {"name": '"é"'}).text == 'Hello, "é"'


def test_a_result_with_no_schema_is_still_json(call):
    result = call(running(lambda: {1: (Decimal("1.50"), dt.date(2026, 1, 2), {"b", "a"})}), "run")
    assert result.text == '{"1":["1.50","2026-01-02",["a","b"]]}'
    assert call(running(lambda: [object()]), "run").issues[0].path == (0,)


@pytest.mark.parametrize(
    ("name", "arguments", "text"),
    [
        ("ad", "{}", 'unknown tool "ad"; did you mean "add"?'),
        (None, "{}", 'unknown tool ""; available tools: "add"'),
        ("add", '{"a": 1', "invalid JSON: EOF while parsing an object at line 1 column 7"),
        ("add", '{"a": NaN}', "a: expected a finite number that a float can hold"),
        ("add", '{"a": 1e999}', "a: expected a finite number that a float can hold"),
        ("add", '{"\\ud800": 1}', "invalid JSON: lone surrogate at line 1 column 9"),
        ("add", {"\ud800": 1}, "\\ud800: expected Unicode text, got a lone surrogate"),
        ("add", "[1]", "expected an object, got an array"),
        ("add", {"a": None}, "a: expected an integer, got null"),
    ],
)
def test_what_a_model_gets_wrong_is_a_result(call, name, arguments, text):
    result = call(Toolset([add]), name, arguments)
    assert (result.is_error, result.data) == (True, None)
    assert result.text.removeprefix("input validation failed: ") == text


def test_a_tool_error_reaches_the_model(call):
    assert call(raising(ToolError("out of stock")), "run").text == "out of stock"


@pytest.mark.parametrize("kind", [OSError, TimeoutError])
def test_any_other_exception_is_masked_and_logged(call, caplog, kind):
    error = kind("postgres://app:hunter2@db")
    result = call(raising(error), "run")
    assert (result.text, result.exception) == ("tool 'run' failed with an internal error", error)
    assert "hunter2" in caplog.text


def test_a_handlers_own_bad_call_is_not_blamed_on_the_model(call):
    result = call(running(lambda: add.execute({})), "run")
    assert (result.text, result.issues) == ("tool 'run' failed with an internal error", ())


def test_stop_iteration_is_a_failure_like_any_other(call):
    assert call(raising(StopIteration()), "run").is_error


def test_a_timeout_is_a_result(call):
    async def forever():
        await asyncio.Event().wait()

    for handler in forever, lambda: forever():
        result = call(running(handler, timeout=0.01), "run")
        assert result.text.startswith("tool 'run' timed out after 0.01 s. It was stopped partway")


def test_interrupts_and_cancellation_propagate():
    with pytest.raises(KeyboardInterrupt):
        raising(KeyboardInterrupt()).call("run")

    async def main():
        task = asyncio.create_task(running(asyncio.Event().wait).acall("run"))
        await asyncio.sleep(0)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())


def test_call_inside_a_loop_points_to_acall():
    async def main():
        assert Toolset([add]).call("add", {"a": 1}).data == 11
        Toolset([greet]).call("greet", {"name": "x"})

    with pytest.raises(RuntimeError, match="acall"):
        asyncio.run(main())


def test_sync_tools_overlap():
    both = threading.Barrier(2, timeout=30)
    tools = running(lambda: both.wait())

    async def main():
        return await asyncio.gather(tools.acall("run"), tools.acall("run"))

    assert sorted(result.data for result in asyncio.run(main())) == [0, 1]


def test_the_callers_data_is_never_changed(call):
    @tool
    def clear(items: Annotated[list, {"type": "array"}], n: int):
        items.clear()

    sent = {"items": [1], "n": "1"}
    assert not call(Toolset([clear]), "clear", sent).is_error
    assert sent == {"items": [1], "n": "1"}


def test_meta_is_passed_by_identity(call):
    @tool
    def note(seen: Annotated[list, FromContext]) -> None:
        seen.append(1)

    seen = []
    assert call(Toolset([note]), "note", "{}", seen).text == "null"
    assert seen == [1]


def test_a_formatter_says_what_the_model_reads(call):
    tools = Toolset([with_formatted_output(add, lambda outcome: f"<{outcome}>")])
    assert call(tools, "add", {"a": "1"}).text == "<11>"
    failed = call(tools, "add", {})
    assert failed.is_error
    assert failed.text == "<input validation failed: a: required key is missing>"


def test_a_slip_of_syntax_is_listed_with_the_other_repairs(call):
    sent = """```json\n{"arguments": {"a": "1",}}\n```"""
    result = call(Toolset([add]), "add", sent)
    assert (result.data, len(result.repairs)) == (11, 4)
    assert call(Toolset([add], repair=False), "add", sent).kind == "invalid_json"


@pytest.mark.parametrize("schema", [dict[str, int], None])
def test_a_model_reads_no_map_key_of_a_refused_result(call, schema):
    result = call(running(lambda: {"sk-secret": object()}, output_schema=schema), "run")
    assert result.text.startswith("output validation failed: *: ")
    assert result.issues[0].path == ("sk-secret",)
