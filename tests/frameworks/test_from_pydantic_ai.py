import asyncio
import datetime

import pydantic
import pytest
from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    FunctionToolset,
    ModelRetry,
    RunContext,
    TextContent,
    Tool,
    ToolFailed,
    ToolReturn,
)
from pydantic_ai.tools import ToolAnnotations

from standard_tool import SchemaError
from standard_tool.integrations.pydantic_ai import tools_from


def delete(path: str) -> str:
    return path


def whoami(context: RunContext[str]) -> str:
    return context.deps


@pytest.mark.parametrize(
    ("native", "reason"),
    [
        (Tool(delete, requires_approval=True), "'delete': it needs approval"),
        (FunctionToolset([delete], requires_approval=True), "'delete': it needs approval"),
        (FunctionToolset([delete]).approval_required(), "ApprovalRequiredToolset.*run context"),
        (Tool(whoami), "'whoami'.*run context"),
        (Tool(delete, prepare=lambda context, definition: None), "run context.*prepare"),
        (Tool(delete, args_validator=lambda context, path: None), "run context.*args_validator"),
    ],
)
def test_a_tool_that_needs_a_run_is_refused(native, reason):
    with pytest.raises(SchemaError, match=reason):
        tools_from(native)


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ModelRetry("try a city"), "try a city"),
        (ToolFailed("no stock"), "no stock"),
        (ApprovalRequired(), "needs approval"),
        (CallDeferred(), "run context"),
    ],
)
def test_its_signals_are_errors_for_the_model(error, text):
    def fail():
        raise error

    result = tools_from(Tool(fail)).call("fail")
    assert result.is_error
    assert text in result.text


def test_a_sole_strict_model_is_flat_and_takes_json():
    class Day(pydantic.BaseModel, strict=True):
        on: datetime.date

    def weekday(day: Day, /) -> int:
        return day.on.isoweekday()

    assert tools_from(Tool(weekday)).call("weekday", {"on": "2026-03-01"}).data == 7


def test_a_raw_schema_is_enforced_and_stays_open():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    tools = tools_from(Tool.from_schema(lambda **sent: sent, "echo", "Echo.", schema))
    assert tools.call("echo", {"n": "many"}).issues[0].path == ("n",)
    assert tools.call("echo", {"other": 1}).data == {"other": 1}


def test_a_tool_return_gives_its_value_and_content_but_not_its_metadata():
    def draw(caption: str | None = None):
        return ToolReturn({"id": 1}, content=caption, metadata="private")

    tools = tools_from(Tool(draw))
    assert tools.call("draw").data == {"id": 1}
    assert tools.call("draw", {"caption": "A"}).data == {"output": {"id": 1}, "content": "A"}


def test_the_metadata_of_text_content_is_not_given_either():
    def draw():
        return ToolReturn(1, content=[TextContent("A", metadata="private")])

    assert tools_from(Tool(draw)).call("draw").text == '{"output":1,"content":["A"]}'


def test_hints_sequential_and_the_toolsets_timeout_are_kept():
    async def wait():
        await asyncio.Event().wait()

    native = Tool(wait, annotations=ToolAnnotations(read_only=True), sequential=True)
    tools = tools_from(FunctionToolset([native], timeout=0.01))
    assert dict(tools["wait"].annotations) == {"readOnlyHint": True}
    assert tools["wait"].sequential
    assert isinstance(tools.call("wait").exception, TimeoutError)
