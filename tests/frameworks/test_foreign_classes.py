"""The core's tables of framework classes, against the classes themselves."""

import base64
import contextvars
import decimal
from typing import Annotated

import agents
import fastapi
import fastmcp
import genkit
import pydantic_ai
import pytest
from agents.tool_context import ToolContext
from fastmcp import dependencies
from fastmcp.utilities import types as fastmcp_types
from langchain.tools import InjectedState, InjectedStore, ToolRuntime
from langchain_core import callbacks
from langchain_core.messages.content import create_file_block, create_image_block
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from mcp import types
from mcp.server import ServerRequestContext, mcpserver
from mcp.server.mcpserver.resolve import Resolve

from standard_tool._foreign import block_fields, injected_by, is_media_class, media_fields

DATA = b"\x89PNG\xff"
ENCODED = base64.b64encode(DATA).decode()
PNG_URL = f"data:image/png;base64,{ENCODED}"
PNG = (DATA, "image/png", None)
PDF = (DATA, "application/pdf", "a b.pdf")


class Mine(agents.RunContextWrapper[int]): ...


class Context: ...


INJECTED = {
    "OpenAI Agents": [agents.RunContextWrapper, agents.RunContextWrapper[int], ToolContext, Mine],
    "pydantic-ai": [pydantic_ai.RunContext, pydantic_ai.RunContext[str]],
    "LangChain": [
        *(InjectedToolArg, InjectedToolArg(), InjectedToolCallId),
        *(InjectedState, InjectedState("key"), InjectedStore(), InMemoryStore),
        *(ToolRuntime, ToolRuntime[None, dict], Runtime[int], RunnableConfig),
        *(callbacks.CallbackManagerForToolRun, callbacks.AsyncCallbackManagerForToolRun),
        *(callbacks.CallbackManager, callbacks.BaseCallbackHandler),
    ],
    "Genkit": [genkit.ToolRunContext, genkit.ActionRunContext],
    "FastMCP": [
        *(fastmcp.Context, dependencies.CurrentContext(), dependencies.CurrentHeaders()),
        *(dependencies.Depends(int), dependencies.Shared(int), dependencies.TokenClaim("sub")),
        *(dependencies.Progress, dependencies.Progress(), dependencies.ProgressLike),
    ],
    "the MCP SDK": [
        *(mcpserver.Context, mcpserver.Context[int, None], ServerRequestContext[int]),
        Resolve(int),
    ],
    "FastAPI": [fastapi.Depends(int), fastapi.Security(int)],
    None: [
        *(Context, contextvars.Context, decimal.Context, types.ImageContent),
        *(int, None, "RunContext", list[int], int | None, Annotated[int, "text"], type, {}),
    ],
}


@pytest.mark.parametrize("framework", INJECTED)
def test_what_a_framework_injects_is_known(framework):
    assert [thing for thing in INJECTED[framework] if injected_by(thing) != framework] == []


def resource(**fields):
    return types.EmbeddedResource(resource={"uri": "file:///tmp/a%20b.pdf", **fields})


@pytest.mark.parametrize(
    ("value", "fields"),
    [
        (types.ImageContent(data=ENCODED, mime_type="image/png"), PNG),
        (types.AudioContent(data=ENCODED, mime_type="audio/wav"), (DATA, "audio/wav", None)),
        (resource(blob=ENCODED), PDF),
        (resource(text="é", mimeType="text/csv"), ("é".encode(), "text/csv", "a b.pdf")),
        (mcpserver.Image(data=DATA), PNG),
        (mcpserver.Audio(data=DATA), (DATA, "audio/wav", None)),
        (fastmcp_types.Image(data=DATA, format="jpg"), (DATA, "image/jpeg", None)),
        (fastmcp_types.Audio(data=DATA), (DATA, "audio/wav", None)),
        (fastmcp_types.File(data=DATA, format="pdf", name="a b"), PDF),
        (fastmcp_types.File(data=DATA, format="csv", name="a"), (DATA, "text/csv", "a.csv")),
        (pydantic_ai.BinaryImage(DATA, media_type="image/png"), PNG),
        (pydantic_ai.BinaryContent(DATA, media_type=PDF[1], identifier=PDF[2]), PDF),
        (pydantic_ai.ImageUrl(PNG_URL), PNG),
        (pydantic_ai.ImageUrl("https://example.org/a.png"), None),
        (agents.ToolOutputImage(image_url=PNG_URL), PNG),
        (agents.ToolOutputImage(file_id="file-1"), None),
        (agents.ToolOutputFileContent(file_data=ENCODED, filename=PDF[2]), PDF),
        (agents.ToolOutputFileContent(file_data=PNG_URL), PNG),
        (agents.ToolOutputFileContent(file_url="https://example.org/a.pdf"), None),
        (genkit.Media(url="data:,a%20b"), (b"a b", "text/plain", None)),
        (genkit.Part.from_media(PNG_URL), PNG),
        (genkit.Part.from_text("words"), None),
    ],
)
def test_a_frameworks_media_object_is_read(value, fields):
    assert is_media_class(type(value))
    assert media_fields(value) == fields


@pytest.mark.parametrize("cls", [mcpserver.Image, fastmcp_types.Image, fastmcp_types.File])
def test_a_file_keeps_its_name_but_not_its_folder(cls, tmp_path):
    (tmp_path / "chart.png").write_bytes(DATA)
    assert media_fields(cls(tmp_path / "chart.png")) == (DATA, "image/png", "chart.png")


@pytest.mark.parametrize("value", [types.TextContent(text="words"), DATA, {"type": "image"}])
def test_nothing_else_is_media(value):
    assert not is_media_class(type(value))
    assert media_fields(value) is None


@pytest.mark.parametrize(
    ("block", "fields"),
    [
        (create_image_block(base64=ENCODED, mime_type="image/png"), PNG),
        (create_file_block(base64=ENCODED, mime_type=PDF[1], filename=PDF[2]), PDF),
        ({"type": "image", "source_type": "base64", "data": ENCODED, "mime_type": PNG[1]}, PNG),
        ({"type": "image_url", "image_url": {"url": PNG_URL}}, PNG),
        (create_image_block(url="https://example.org/a.png"), None),
        ({"type": "text", "text": "words"}, None),
    ],
)
def test_a_langchain_block_is_read(block, fields):
    assert block_fields(block) == fields
