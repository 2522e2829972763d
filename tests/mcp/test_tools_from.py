"""Other servers' tools in a Toolset."""

import asyncio
import json
import pickle
import threading
from contextlib import AsyncExitStack, asynccontextmanager

import fastmcp
import pydantic
import pytest
from mcp import Client, MCPError, types
from mcp.server import MCPServer, Server

from standard_tool import Limits, Media, ToolError, Toolset, report_progress, tool
from standard_tool._mcp_wire import definitions
from standard_tool.integrations.mcp import server, tools_from
from tests.mcp import shop
from tests.mcp.support import both_revisions, check_cancels, in_loop

TEXT = {"type": "text", "text": "a dot"}
BLOCKS = [
    TEXT,
    {"type": "image", "data": "AAAA", "mimeType": "image/png"},
    {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
    {"type": "resource_link", "name": "dot", "uri": "test://dot"},
    {"type": "resource", "resource": {"uri": "test://dot", "text": "."}},
]
SIZE = {"type": "object", "properties": {"px": {"type": "integer"}}, "required": ["px"]}


def listed(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}, **fields}


def scripted(pages, reply=None):
    """A server whose pages are `{cursor: (tools, next cursor)}`, and whose tools give `reply`."""

    async def list_tools(context, params):
        tools, cursor = pages[params.cursor]
        return types.ListToolsResult(tools=tools, next_cursor=cursor)

    async def call_tool(context, params):
        if isinstance(reply, Exception):
            raise reply
        return types.CallToolResult.model_validate(reply)

    return Server("scripted", on_list_tools=list_tools, on_call_tool=call_tool)


async def result_of(reply, mode="auto", **fields):
    async with Client(scripted({None: ([listed("t", **fields)], None)}, reply), mode=mode) as c:
        return await (await tools_from(c)).acall("t")


@both_revisions
@in_loop
async def test_our_tools_come_back_unchanged(mode):
    async with Client(server(shop.tools), mode=mode) as client:
        assert definitions(await tools_from(client)) == definitions(shop.tools)


@both_revisions
@in_loop
async def test_an_empty_cursor_may_lead_to_more_pages(mode):
    pages = {
        None: ([listed("a")], ""),
        "": ([], "more"),
        "more": ([listed("a"), listed("b", annotations={"title": "Bee"})], None),
    }
    async with Client(scripted(pages), mode=mode) as client:
        tools = await tools_from(client)
    assert [(tool.name, tool.title) for tool in tools] == [("a", None), ("b", "Bee")]


@in_loop
async def test_pages_that_go_in_a_circle_are_an_error():
    async with Client(scripted({None: ([], "a"), "a": ([], "a")})) as client:
        with pytest.raises(RuntimeError, match="never ends"):
            await tools_from(client)


@in_loop
async def test_pages_with_ever_new_cursors_end_at_the_limit(monkeypatch):
    monkeypatch.setattr("standard_tool.integrations.mcp._client._MAX_PAGES", 5)
    pages = {str(n) if n else None: ([], str(n + 1)) for n in range(9)}
    async with Client(scripted(pages)) as client:
        with pytest.raises(RuntimeError, match="the limit is 5 pages"):
            await tools_from(client)


@both_revisions
@pytest.mark.parametrize("side", ["inputSchema", "outputSchema"])
@pytest.mark.parametrize(
    "slip", [{"$ref": "#/nowhere"}, {"type": "text"}, {"$ref": 1}, {"required": False}], ids=repr
)
@in_loop
async def test_a_tool_with_a_slip_in_a_schema_is_usable(mode, side, slip, caplog):
    schema = {"type": "object", "properties": {"result": slip}, "x-fastmcp-wrap-result": True}
    reply = {"content": [], "structuredContent": {"result": 1}}
    peer = scripted({None: ([listed("t", **{side: schema})], None)}, reply)
    async with Client(peer, mode=mode) as client:
        result = await (await tools_from(client)).acall("t", {"result": 1})
    assert result.data == (1 if side == "outputSchema" else {"result": 1})
    assert "'t' is loosened at #/properties/result/" in caplog.text


@both_revisions
@pytest.mark.parametrize(
    "fields",
    [
        {"inputSchema": {}},
        {"inputSchema": None},
        {"inputSchema": {"properties": SIZE["properties"]}},
        {"inputSchema": SIZE | {"required": True}},
        {"inputSchema": SIZE | {"properties": {"px": "integer"}}},
        {"inputSchema": {}, "outputSchema": {"properties": []}},
    ],
    ids=repr,
)
@in_loop
async def test_a_slip_at_a_schemas_root_loses_no_tool(mode, fields, caplog):
    async def slip(message, send):  # The SDK's server would refuse to send this.
        page = await send(message)
        if message.method == "tools/list":
            page["tools"][0].update(fields)
        return page

    reply = {"content": [], "structuredContent": {"px": 1}}
    peer = scripted({None: ([listed("t"), listed("sound", inputSchema=SIZE)], None)}, reply)
    async with Client(peer, mode=mode, middleware=[slip]) as client:
        tools = await tools_from(client)
        assert (await tools.acall("t", {"px": 1})).data == {"px": 1}
        assert (await tools.acall("sound", {})).kind == "invalid_input"
    assert "schema of the MCP tool 't'" in caplog.text
    assert "'sound'" not in caplog.text


@pytest.mark.parametrize(
    ("part", "value"),
    [
        ({"type": "string", "format": "date-time"}, "yesterday"),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 1),
    ],
)
@in_loop
async def test_a_call_that_took_effect_is_not_failed_for_a_format_or_a_dialect(part, value):
    schema = {"type": "object", "properties": {"at": part}}
    reply = {"content": [], "structuredContent": {"at": value}}
    assert (await result_of(reply, outputSchema=schema)).data == {"at": value}


@in_loop
async def test_tools_that_a_model_cannot_call_are_left_out(caplog):
    tools = [
        listed("app", _meta={"ui": {"visibility": ["app"]}}),
        listed("both", _meta={"ui": {"visibility": ["app", "model"]}}),
        listed("task", execution={"taskSupport": "required"}),
        listed("either", execution={"taskSupport": "optional"}),
        listed(""),
    ]
    async with Client(scripted({None: (tools, None)}), mode="legacy") as client:
        assert [tool.name for tool in await tools_from(client)] == ["both", "either"]
    assert "'task': it runs only as a task" in caplog.text


def text(words, **annotations):
    return {"type": "text", "text": words} | ({"annotations": annotations} if annotations else {})


PRIVATE = [text("secret", audience=["user"]), BLOCKS[1] | {"annotations": {"audience": ["user"]}}]


@pytest.mark.parametrize(
    ("blocks", "structured", "read"),
    [
        ([text("3 more pages")], {"px": 1}, '{"px":1}\n3 more pages'),
        ([text('{\n  "px": 1\n}')], {"px": 1}, '{"px":1}'),
        ([text("a"), text("2")], {"result": ["a", 2]}, '{"result":["a",2]}'),
        ([text("a", audience=["user", "assistant"]), *PRIVATE], None, "a"),
        (PRIVATE, {"px": 1}, '{"px":1}'),
    ],
)
@in_loop
async def test_the_model_reads_what_is_meant_for_it_once(blocks, structured, read):
    result = await result_of({"content": blocks, "structuredContent": structured})
    assert (result.text, result.media) == (read, ())


@in_loop
async def test_an_error_keeps_the_users_words_from_the_model():
    assert (await result_of({"content": [TEXT, *PRIVATE], "isError": True})).text == "a dot"


@in_loop
async def test_binary_blocks_become_media_and_the_rest_is_read():
    result = await result_of({"content": BLOCKS})
    assert result.media == (Media(bytes(3), "image/png"), Media(bytes(3), "audio/wav"))
    words, *rest = result.text.splitlines()
    assert words == "a dot"
    assert [json.loads(line) for line in rest] == [
        *BLOCKS[3:],
        {"media_type": "image/png", "name": None, "size": 3},
        {"media_type": "audio/wav", "name": None, "size": 3},
    ]
    broken = await result_of({"content": [TEXT, BLOCKS[1] | {"data": "A"}]})
    assert (broken.is_error, broken.media) == (False, ())
    assert "malformed" in broken.text


@pytest.mark.parametrize(
    ("reply", "fields", "data"),
    [
        ({"content": []}, {}, ""),
        ({"content": [TEXT, TEXT]}, {}, "a dot\na dot"),
        ({"content": [TEXT], "structuredContent": {"result": 1}}, {}, {"result": 1}),
        ({"content": [], "structuredContent": [1]}, {"outputSchema": {"type": "array"}}, [1]),
        ({"content": BLOCKS}, {}, {"output": "a dot", "content": BLOCKS}),
        (
            {"content": BLOCKS, "structuredContent": {"px": 1}},
            {"outputSchema": SIZE},
            {"output": {"px": 1}, "content": BLOCKS},
        ),
    ],
)
@in_loop
async def test_every_kind_of_content_is_kept(reply, fields, data):
    result = await result_of(reply, **fields)
    assert (result.is_error, result.data) == (False, data)


@asynccontextmanager
async def proxied(reply, change=lambda tools: tools, mode="auto", **fields):
    """A client of a gateway to a scripted server, whose one tool it names `far_t`."""
    async with Client(scripted({None: ([listed("t", **fields)], None)}, reply)) as first:
        gateway = server(change((await tools_from(first)).prefixed("far_")))
        async with Client(gateway, mode=mode) as second:
            yield second


@both_revisions
@pytest.mark.parametrize(
    "reply",
    [
        {"content": BLOCKS, "structuredContent": {"px": 1}, "_meta": {"trace": "7"}},
        {"content": [TEXT, *PRIVATE], "structuredContent": {"px": 1}},
        {"content": [TEXT, *PRIVATE], "isError": True},
    ],
)
@in_loop
async def test_a_remote_tool_served_again_is_passed_on_whole(mode, reply):
    fields = {"icons": [{"src": "data:,", "sizes": ["any"]}], "_meta": {"ui": {"resourceUri": "a"}}}
    async with proxied(reply, mode=mode, outputSchema=SIZE, **fields) as client:
        (tool,) = (await client.list_tools()).tools
        passed = await client.call_tool("far_t")
    assert tool.model_dump(by_alias=True, exclude_none=True, include={"icons", "meta"}) == fields
    expected = types.CallToolResult.model_validate(reply)
    for field in ("content", "structured_content", "is_error"):
        assert getattr(passed, field) == getattr(expected, field)
    assert (passed.meta or {}).items() >= (expected.meta or {}).items()


@in_loop
async def test_a_gateways_hooks_and_limits_hold_for_a_remote_reply():
    def redact(call):
        call.respond({"output": {"px": 0}, "content": [BLOCKS[1]]})

    reply = {"content": [text("secret " * 100)], "structuredContent": {"px": 1}}
    async with proxied(reply, lambda tools: tools.with_hooks(redact), outputSchema=SIZE) as client:
        passed = await client.call_tool("far_t")
    assert (passed.structured_content, passed.content[0].type) == ({"px": 0}, "image")
    async with proxied(reply, lambda tools: Toolset(tools, limits=Limits(max_text=50))) as client:
        (block,) = (await client.call_tool("far_t")).content
    assert block.text.count("secret") < 10


@pytest.mark.parametrize("structured", [None, {"px": 1}])
@pytest.mark.parametrize("blocks", [[TEXT, *PRIVATE], [TEXT, PRIVATE[0]], [TEXT, BLOCKS[1]]])
@in_loop
async def test_a_cut_reply_brings_no_hidden_block_or_base64_along_as_data(blocks, structured):
    def cut_behind_a_search(tools):
        return Toolset(tools, limits=Limits(max_text=3)).searchable()

    reply = {"content": blocks, "structuredContent": structured}
    async with proxied(reply, cut_behind_a_search) as client:
        result = await (await tools_from(client)).acall("call_tool", {"name": "far_t"})
    assert "was cut" in result.text
    assert "secret" not in result.text
    assert "AAAA" not in result.text


@both_revisions
@in_loop
async def test_errors_keep_their_words_and_their_content(mode):
    failed = await result_of({"content": BLOCKS, "isError": True}, mode)
    assert (failed.is_error, failed.text) == (True, "a dot\n.")
    assert isinstance(failed.exception, ToolError)
    assert pickle.loads(pickle.dumps(failed)).exception.content == BLOCKS

    mute = await result_of({"content": [], "structuredContent": {"no": 7}, "isError": True}, mode)
    assert (mute.is_error, mute.text) == (True, "tool 't' failed: {\"no\": 7}")

    refused = await result_of(MCPError(-32602, "city is missing"), mode)
    assert (refused.is_error, refused.text) == (True, "city is missing")
    assert refused.exception.__cause__.code == -32602

    for reply in ({"content": [], "structuredContent": {}}, {"content": [TEXT]}):
        assert (await result_of(reply, mode, outputSchema=SIZE)).kind == "invalid_output"


class SearchOutput(pydantic.BaseModel):
    result: int


def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


def search() -> SearchOutput:
    return SearchOutput(result=1)


def many() -> list[SearchOutput]:
    return [SearchOutput(result=1)]


def peer_of(kind):
    peer = kind("peer")
    peer.tool(name="plus")(add)
    peer.tool()(search)
    peer.tool()(many)
    return peer


@both_revisions
@in_loop
async def test_the_sdks_server_does_not_mark_its_wrapping_so_that_stays(mode):
    async with Client(peer_of(MCPServer), mode=mode) as client:
        tools = await tools_from(client)
        assert (await tools.acall("plus", {"a": 2})).data == {"result": 3}
        assert (await tools.acall("search")).data == {"result": 1}
    assert tools["plus"].output_schema.to_json_schema()["required"] == ["result"]


@both_revisions
@in_loop
async def test_fastmcps_wrapping_is_undone_and_an_authors_own_is_not(mode):
    async with fastmcp.Client(peer_of(fastmcp.FastMCP), mode=mode) as client:
        tools = await tools_from(client)
        repaired = await tools.acall("plus", '{"a": "2"}')
        assert (repaired.data, len(repaired.repairs)) == (3, 1)
        assert (await tools.acall("plus", {"a": 1.5})).issues[0].path == ("a",)
        assert (await tools.acall("search")).data == {"result": 1}
        assert (await tools.acall("many")).data == [{"result": 1}]
    assert tools["plus"].output_schema.to_json_schema()["type"] == "integer"


@in_loop
async def test_a_fastmcp_server_with_pages_an_error_and_an_image():
    peer = fastmcp.FastMCP("peer", list_page_size=1)

    @peer.tool
    def refuse():
        raise fastmcp.exceptions.ToolError("out of stock")

    @peer.tool
    def draw():
        return fastmcp.utilities.types.Image(data=bytes(3), format="png")

    async with fastmcp.Client(peer) as client:
        tools = await tools_from(client)
        refused = await tools.acall("refuse")
        assert (refused.is_error, refused.text) == (True, "out of stock")
        assert (await tools.acall("draw")).data["content"] == [BLOCKS[1]]


@both_revisions
@in_loop
async def test_fastmcps_client_gets_past_a_faulty_output_schema(mode):
    peer = fastmcp.FastMCP("peer")
    schema = {"type": "object", "properties": {"px": {"type": "int"}}}
    peer.tool(lambda: {"px": 1}, name="size", output_schema=schema)
    async with fastmcp.Client(peer, mode=mode) as client:
        assert (await (await tools_from(client)).acall("size")).data == {"px": 1}


@both_revisions
@in_loop
async def test_a_session_will_do_and_a_thread_may_call(mode):
    async with Client(server(shop.tools), mode=mode) as client:
        tools = await tools_from(client.session)
        assert (await asyncio.to_thread(tools.call, "count", {"to": 2})).data == [1, 2]
    assert (await tools.acall("count", {"to": 2})).is_error


@in_loop
async def test_a_server_is_not_a_client():
    with pytest.raises(TypeError, match="connected MCP client, not a MCPServer"):
        await tools_from(MCPServer("peer"))


@both_revisions
@in_loop
async def test_cancelling_a_call_cancels_it_on_the_server(mode, tmp_path):
    async with Client(server(shop.wait), mode=mode) as client:
        await check_cancels((await tools_from(client)).acall, tmp_path)


def test_a_call_after_the_loop_has_gone_says_why():
    async def fetch():
        async with Client(server(shop.tools)) as client:
            return await tools_from(client)

    result = asyncio.run(fetch()).call("count", {"to": 2})
    assert "client is closed" in str(result.exception)


@pytest.mark.parametrize("then", ["starts again", "fails"])
@pytest.mark.parametrize("count", [1, 3])
@in_loop
async def test_a_listing_may_end_with_an_empty_cursor(count, then):
    async def list_tools(context, params):
        if params.cursor == "" and then == "fails":
            raise MCPError(types.INVALID_PARAMS, "bad cursor")
        page = int(params.cursor or 0)
        cursor = str(page + 1) if page + 1 < count else ""
        return types.ListToolsResult(tools=[listed(f"t{page}")], next_cursor=cursor)

    async with Client(Server("paged", on_list_tools=list_tools)) as client:
        assert len(await tools_from(client)) == count


@both_revisions
@in_loop
async def test_the_model_is_told_where_the_user_must_sign_in(mode):
    page = {
        "mode": "url",
        "url": "https://login.test/a",
        "message": "Sign in",
        "elicitationId": "1",
    }
    result = await result_of(MCPError(-32042, "URL required", {"elicitations": [page]}), mode)
    assert result.text == "URL required\nAsk the user to open https://login.test/a: Sign in"


@in_loop
async def test_an_error_in_a_text_resource_is_read():
    block = {"type": "resource", "resource": {"uri": "test://log", "text": "disk full"}}
    assert (await result_of({"content": [block], "isError": True})).text == "disk full"


@both_revisions
@pytest.mark.parametrize("whose", ["client", "tool"])
@in_loop
async def test_a_timeout_says_that_the_tool_may_still_finish(mode, whose, tmp_path):
    async with Client(server(shop.tools), mode=mode) as client:
        wait = (await tools_from(client))["wait"]
        if whose == "client":  # Set only now, so that a slow machine can still connect.
            client.session._session_read_timeout_seconds = 0.05
        else:
            wait = wait.replace(timeout=0.05)
        result = await Toolset([wait]).acall("wait", {"folder": str(tmp_path)})
    assert (result.kind, result.text.count("may still finish")) == ("timeout", 1)


@pytest.mark.parametrize("via", ["auto", "legacy", "session", "fastmcp", "thread", "gateway"])
@in_loop
async def test_progress_goes_from_a_sync_handler_to_the_remote_caller(via):
    steps, heard = [], threading.Event()

    @tool
    def count() -> bool:
        """Count."""
        report_progress(1)
        report_progress(2, 2, "last")
        return heard.wait(60)

    def note(*step):
        steps.append(step)
        if len(steps) == 2:
            heard.set()

    async with AsyncExitStack() as stack:
        client = Client(server([count]), mode="legacy" if via == "legacy" else "auto")
        client = await stack.enter_async_context(client)
        if via == "gateway":
            client = await stack.enter_async_context(Client(server(await tools_from(client))))
        elif via == "fastmcp":
            peer = fastmcp.FastMCP()

            @peer.tool(name="count")
            async def theirs(context: fastmcp.Context) -> bool:
                await context.report_progress(1)
                await context.report_progress(2, 2, "last")
                return await asyncio.to_thread(heard.wait, 60)

            client = await stack.enter_async_context(fastmcp.Client(peer))
        tools = await tools_from(client.session if via == "session" else client)
        if via == "thread":
            result = await asyncio.to_thread(tools.call, "count", on_progress=note)
        else:
            result = await tools.acall("count", on_progress=note)
    assert (result.data, steps) == (True, [(1, None, None), (2, 2, "last")])
