from typing import Annotated

import pydantic
import pytest
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
    tool,
)
from langgraph.types import Command

from standard_tool import Media, SchemaError
from standard_tool.integrations.langchain import tools_from


def call(native, arguments=None):
    return tools_from(native).call(native.name, arguments)


class Query(pydantic.BaseModel):
    q: str


def with_runtime(q: str, needed: ToolRuntime): ...
def with_state(q: str, needed: Annotated[dict, InjectedState]): ...
def with_argument(q: str, needed: Annotated[str, InjectedToolArg] = "admin"): ...
def with_call_id(q: str, needed: Annotated[str, InjectedToolCallId]): ...
def with_config(q: str, needed: RunnableConfig): ...
async def with_postponed_config(q: str, needed: "RunnableConfig"): ...


@pytest.mark.parametrize("args_schema", [None, Query, Query.model_json_schema()], ids=type)
@pytest.mark.parametrize(
    "function",
    [with_runtime, with_state, with_argument, with_call_id, with_config, with_postponed_config],
)
def test_an_injected_argument_is_refused(function, args_schema):
    native = tool(function, description="Search.", args_schema=args_schema)
    with pytest.raises(SchemaError, match=rf"'{function.__name__}'.*run context.*injects needed"):
        tools_from(native)


def test_every_refusal_is_reported_and_the_schema_may_inject_too():
    class Scoped(Query):
        user: Annotated[str, InjectedToolArg]

    scoped = StructuredTool(name="scoped", args_schema=Scoped, func=lambda **_: None)
    with pytest.raises(SchemaError, match=r"'scoped'.*injects user.*\n.*'with_state'"):
        tools_from([scoped, tool(with_state, description="Search.")])


def test_a_subclass_with_no_args_schema():
    class Shout(BaseTool):
        name: str = "shout"
        description: str = "Shout."

        def _run(self, text: str, times: int = 1, run_manager=None):
            return [text.upper()] * times

    assert tools_from(Shout())["shout"].execute({"text": "a", "times": 2}) == ["A", "A"]
    assert call(Shout(), {"text": "a", "run_manager": 1}).issues[0].path == ("run_manager",)


def test_a_subclass_keeps_its_state_and_may_have_a_stub_for_async():
    class Notes(BaseTool):
        name: str = "note"
        description: str = "Take a note."
        last: str = ""

        def _run(self, text: str):
            self.last = text
            return "noted"

        async def _arun(self, text: str):
            raise NotImplementedError("does not support async")

    notes = Notes()
    assert (call(notes, {"text": "a"}).data, notes.last) == ("noted", "a")


def test_a_single_input_tool():
    assert call(Tool("upper", str.upper, "Shout."), {"tool_input": "a"}).data == "A"


def test_a_tool_with_no_arguments():
    assert call(tool("now", description="The time.")(lambda: "noon")).data == "noon"


def test_a_raw_schema_is_enforced_and_a_nested_tool_call_stays_data():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    native = StructuredTool(name="echo", args_schema=schema, func=lambda **sent: sent)
    assert call(native, {"n": "many"}).issues[0].path == ("n",)
    nested = {"type": "tool_call", "id": "1", "args": {"n": "many"}}
    assert call(native, nested).data == nested


def test_an_aliased_field_goes_by_its_wire_name():
    class Lookup(pydantic.BaseModel):
        user_id: int = pydantic.Field(alias="userId")

    native = StructuredTool(name="lookup", args_schema=Lookup, func=lambda user_id: user_id)
    assert call(native, {"userId": 7}).data == 7


@pytest.mark.parametrize(
    ("handler", "text"),
    [(False, "no stock"), (True, "no stock"), ("Sorry.", "Sorry."), (lambda e: f"{e}!", "stock!")],
)
def test_a_tool_exception_is_an_error_even_where_it_is_handled(handler, text):
    def order():
        raise ToolException("no stock")

    native = StructuredTool.from_function(order, description="Order.", handle_tool_error=handler)
    result = call(native)
    assert result.is_error
    assert text in result.text
    assert native.handle_tool_error is handler


def test_messages_artifacts_and_commands():
    def giving(output, **options):
        return call(
            StructuredTool.from_function(lambda: output, name="x", description="x", **options)
        )

    assert giving(("text", object()), response_format="content_and_artifact").data == "text"
    assert giving(ToolMessage("fine", tool_call_id="1")).data == "fine"
    assert giving(ToolMessage("bad", tool_call_id="1", status="error")).is_error
    assert "a command to a graph" in giving(Command(goto="end")).text
    fine = ToolMessage("fine", tool_call_id="1")
    assert giving([fine, fine]).data == ["fine", "fine"]
    refused = giving([fine, Command(update={"token": "secret"})])
    assert refused.is_error
    assert "secret" not in refused.text


def test_the_model_is_shown_no_docstring_that_langchain_keeps_back():
    class Shout(BaseTool):
        name: str = "shout"
        description: str = "Shout."

        def _run(self, text: str):
            return text.upper()

    @tool(description="Whisper.")
    def whisper(text: str):
        """A note for maintainers."""

    for imported in tools_from([Shout(), whisper]):
        assert imported.input_schema.to_json_schema().keys().isdisjoint({"title", "description"})


def test_the_authors_words_replace_a_validators():
    class Known(Query):
        @pydantic.field_validator("q")
        @classmethod
        def refuse(cls, q):
            raise ValueError("not in the secret table")

    native = StructuredTool(name="x", args_schema=Known, func=id, handle_validation_error="Retry.")
    assert call(native, {"q": "a"}).text == "Retry."


def test_a_slip_in_a_raw_schema_does_not_lose_the_tool(caplog):
    schema = {"type": "object", "properties": {"n": {"type": "integer", "required": False}}}
    native = StructuredTool(name="echo", args_schema=schema, func=lambda **sent: sent)
    assert call(native, {"n": "1"}).data == {"n": 1}
    assert "#/properties/n/required" in caplog.text


PDF = "application/pdf"


@pytest.mark.parametrize("sequence", [list, tuple])
@pytest.mark.parametrize(
    "block",
    [
        {"type": "file", "base64": "AAAA", "mime_type": PDF},
        {"type": "document", "source": {"type": "base64", "data": "AAAA", "media_type": PDF}},
        {"type": "file", "file": {"file_data": f"data:{PDF};base64,AAAA"}},
    ],
)
def test_a_block_in_a_providers_own_form_is_media_too(sequence, block):
    result = call(StructuredTool.from_function(lambda: sequence([block]), None, "x", "Give."))
    assert (result.data, result.media) == ([block], (Media(bytes(3), PDF),))
    assert "AAAA" not in result.text
