"""The server, through the official client in this process."""

import asyncio
import sys
import threading
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any

import jsonschema_rs
import msgspec
import pydantic
import pytest
from mcp import Client, MCPError

from standard_tool import (
    FromContext,
    Media,
    SchemaError,
    ToolError,
    Toolset,
    standard_tool,
    tool,
    with_formatted_output,
)
from standard_tool._mcp_wire import definitions
from standard_tool.integrations.mcp import server, tools_from
from tests.mcp import shop
from tests.mcp.support import both_revisions, in_loop


class Node(msgspec.Struct):
    children: list["Node"]


def returning(value, schema=None, name="give"):
    return standard_tool(name=name, description="", output_schema=schema, execute=lambda: value)


@tool
def echo_context(context: Annotated[Any, FromContext]) -> str:
    """Give the context back."""
    return context


@both_revisions
@in_loop
async def test_the_listing_is_the_plain_definitions(mode):
    odd = standard_tool(
        name="odd",
        description="",
        input_schema={"properties": {"any": True, "none": False}},
        annotations={"readOnlyHint": True, "open_world_hint": None, "colour": "red"},
        execute=lambda: None,
    )
    tools = shop.tools + Toolset([odd])
    async with Client(server(tools), mode=mode) as client:
        listed = (await client.list_tools()).tools
    wire = [one.model_dump(by_alias=True, exclude_none=True) for one in listed]
    assert wire == definitions(tools)
    assert (wire[0]["title"], wire[0]["annotations"]) == ("Order", {"idempotentHint": False})
    assert list(wire[0]["outputSchema"]["properties"]) == ["total", "note"]
    assert wire[-1]["inputSchema"]["properties"] == {"any": {}, "none": {"not": {}}}
    assert wire[-1]["annotations"] == {"readOnlyHint": True}


def test_an_input_schema_is_listed_as_written():
    schema = {
        "type": "object",
        "properties": {"home": {"$ref": "#place"}},
        "$defs": {"place": {"$anchor": "place", "type": "string"}},
    }
    move = standard_tool(name="move", description="", input_schema=schema, execute=print)
    assert definitions(move)[0]["inputSchema"] == schema


@both_revisions
@pytest.mark.parametrize(
    ("schema", "value", "structured"),
    [
        (int, 5, {"result": 5}),
        (str, "5", {"result": "5"}),
        (type(None), None, {"result": None}),
        (dict[str, int], {"result": 1}, {"result": 1}),
        (dict[str, int] | None, {"a": 1}, {"result": {"a": 1}}),
        (Node, {"children": [{"children": []}]}, {"children": [{"children": []}]}),
        (list[Node], [{"children": []}], {"result": [{"children": []}]}),
        ({"type": "array", "items": {"$ref": "#"}}, [[[]]], {"result": [[[]]]}),
        ({}, {"a": None}, {"result": {"a": None}}),
        (None, {"result": None}, {"result": None}),
        (None, {}, {}),
        (None, [10**30], {"result": [10**30]}),
        (None, None, {"result": None}),
        (None, "5", None),
        (None, "", None),
    ],
)
@in_loop
async def test_any_result_is_structured_and_comes_back_as_it_left(mode, schema, value, structured):
    tools = Toolset([returning(value, schema)])
    local = await tools.acall("give")
    async with Client(server(tools), mode=mode) as client:
        reply = await client.call_tool("give")
        remote = await (await tools_from(client)).acall("give")
    assert reply.structured_content == structured
    assert [block.text for block in reply.content] == [local.text]
    assert (remote.is_error, remote.data) == (False, value)


@both_revisions
@in_loop
async def test_a_tool_that_fails_gives_a_result_and_not_a_protocol_error(mode):
    slow = standard_tool(name="slow", description="", timeout=0.01, execute=asyncio.Event().wait)
    formatted = with_formatted_output(shop.refuse)
    tools = Toolset([slow, returning("five", int), formatted])
    async with Client(server(tools), mode=mode) as client:
        for name, words in {"slow": "timed out", "give": "output", "refuse": "stock"}.items():
            reply = await client.call_tool(name)
            assert (reply.is_error, reply.structured_content) == (True, None)
            assert words in reply.content[0].text


@both_revisions
@in_loop
async def test_handlers_get_the_request_context_by_default(mode):
    @tool
    async def work(context: Annotated[Any, FromContext]) -> str:
        """Report progress."""
        await context.session.report_progress(1, 2)
        return context.lifespan_context

    @asynccontextmanager
    async def lifespan(_):
        yield "pool"

    progress = asyncio.Queue()
    served = server(work, name="shop", instructions="Be brief.", lifespan=lifespan)
    async with Client(served, mode=mode) as client:
        assert (client.server_info.name, client.instructions) == ("shop", "Be brief.")
        reply = await client.call_tool("work", progress_callback=lambda *p: progress.put(p))
        assert await progress.get() == (1, 2, None)
    assert reply.content[0].text == "pool"


async def user_later(context):
    await asyncio.sleep(0)
    return context.meta["user"]


@pytest.mark.parametrize("hook", [lambda context: context.meta["user"], user_later])
@in_loop
async def test_the_context_is_derived_from_each_request(hook):
    users = [f"user{n}" for n in range(20)]
    async with Client(server(echo_context, context=hook)) as client:
        calls = (client.call_tool("echo_context", meta={"user": user}) for user in users)
        assert [reply.content[0].text for reply in await asyncio.gather(*calls)] == users


@in_loop
async def test_a_context_that_is_not_callable_is_passed_as_it_is():
    async with Client(server(echo_context, context="fixed")) as client:
        assert (await client.call_tool("echo_context")).content[0].text == "fixed"


@both_revisions
@in_loop
async def test_a_failing_context_function_stops_the_call(mode):
    ran = []
    errors = [ToolError("sign in"), MCPError(1, "no entry"), KeyError("hunter2")]

    def hook(context):
        raise errors.pop(0)

    note = standard_tool(name="note", description="", execute=lambda: ran.append(1))
    async with Client(server(note, context=hook), mode=mode) as client:
        reply = await client.call_tool("note")
        assert (reply.is_error, reply.content[0].text) == (True, "sign in")
        with pytest.raises(MCPError, match="no entry"):
            await client.call_tool("note")
        with pytest.raises(MCPError) as caught:
            await client.call_tool("note")
    assert caught.value.code == -32603
    assert "hunter2" not in repr(caught.value.error)
    assert not ran


@in_loop
async def test_a_cursor_that_was_never_given_is_refused():
    async with Client(server([])) as client:
        assert (await client.list_tools()).tools == []
        with pytest.raises(MCPError, match="unknown cursor"):
            await client.list_tools(cursor="2")


def test_an_input_that_is_not_an_object_is_refused_at_once():
    with pytest.raises(SchemaError, match="'total'"):
        server(standard_tool(name="total", description="", input_schema=list[int], execute=sum))


def test_a_function_that_lacks_its_decorator_is_refused_at_once():
    with pytest.raises(TypeError, match="@tool"):
        server(lambda a, b: a + b)


def test_every_array_is_listed_with_items():
    schema = {"type": "object", "properties": {"raw": {"type": ["array", "null"]}}}
    raw = standard_tool(name="raw", description="", input_schema=schema, execute=print)

    @tool
    def bare(rows: list) -> list:
        """Take anything."""

    raw, bare = definitions([raw, bare])
    assert raw["inputSchema"]["properties"]["raw"]["items"] == {}
    assert bare["inputSchema"]["properties"]["rows"]["items"] == {}
    assert bare["outputSchema"]["properties"]["result"]["items"] == {}


@both_revisions
@in_loop
async def test_a_tools_mcp_fields_are_listed_and_no_other_meta_is(mode):
    fields = {"icons": [{"src": "data:,"}], "_meta": {"ui": {"resourceUri": "ui://a"}}}
    meta = {"mcp": fields, "anthropic": {"defer_loading": True}, "owner": "secret"}
    tools = [returning({"a": 1}, dict[str, int]).replace(meta=meta), shop.count.replace(meta=meta)]
    async with Client(server(tools), mode=mode) as client:
        listed = (await client.list_tools()).tools
        assert (await client.call_tool("give")).structured_content == {"a": 1}
        assert (await client.call_tool("count", {"to": 1})).structured_content == {"result": [1]}
    for each in listed:
        assert (each.icons[0].src, each.meta["ui"]) == ("data:,", {"resourceUri": "ui://a"})
        assert "secret" not in each.model_dump_json()
        assert "defer_loading" not in each.model_dump_json()
    with pytest.raises(SchemaError, match="cannot set name"):
        server(shop.count.replace(meta={"mcp": {"name": "other"}}))
    with pytest.raises(SchemaError, match="must be mappings"):
        server(shop.count.replace(meta={"mcp": {"_meta": "ui"}}))


@both_revisions
@in_loop
async def test_media_goes_as_blocks_and_comes_back_as_media(mode):
    media = (
        Media(b"\x89PNG", "image/png"),
        Media(b"RIFF.", "audio/wav"),
        Media(b"%PDF-1", "application/pdf", "Q1/Q2 é?.pdf"),
    )

    @tool
    def report() -> list[Media]:
        """Give files."""
        return list(media)

    local = await Toolset([report]).acall("report")
    async with Client(server(report), mode=mode) as client:
        reply = await client.call_tool("report")
        remote = await (await tools_from(client)).acall("report")
    assert [block.type for block in reply.content] == ["text", "image", "audio", "resource"]
    assert reply.structured_content == {"result": local.data}
    assert (remote.media, remote.text) == (media, local.text)


@both_revisions
@in_loop
async def test_hooks_see_each_call_with_its_id(mode):
    ids = []
    async with Client(server(shop.tools.with_hooks(lambda c: ids.append(c.id))), mode=mode) as c:
        await c.call_tool("count", {"to": 1})
        await c.call_tool("count", {"to": "many"})
    assert len({id for id in ids if isinstance(id, str)}) == 2


@both_revisions
@pytest.mark.parametrize("is_async", [False, True])
@in_loop
async def test_each_user_lists_and_calls_only_their_own_tools(mode, is_async):
    def tools_for(request):
        if (role := (request.meta or {}).get("role")) is None:
            raise ToolError("sign in")
        return shop.tools.filter(lambda t: t.name == "count" or (role, t.name) == ("admin", "size"))

    async def tools_later(request):
        return tools_for(request)

    admin, guest = {"role": "admin"}, {"role": "guest"}
    async with Client(server(tools_later if is_async else tools_for), mode=mode) as client:
        for who, names in ((guest, ["count"]), (admin, ["count", "size"])):
            assert [t.name for t in (await client.list_tools(meta=who)).tools] == names
        reply = await client.call_tool("size", {"text": "tea"}, meta=admin)
        assert reply.structured_content == {"result": 3}
        with pytest.raises(MCPError) as unknown:
            await client.call_tool("size", {"text": "tea"}, meta=guest)
        assert unknown.value.code == -32602
        assert (await client.call_tool("count", {"to": 1})).content[0].text == "sign in"
        with pytest.raises(MCPError, match="sign in"):
            await client.list_tools(cache_mode="bypass")


@both_revisions
@in_loop
async def test_a_searchable_toolset_needs_nothing_special(mode):
    async with Client(server(shop.tools.searchable()), mode=mode) as client:
        found = await client.call_tool("search_tools", {"query": "measure a text"})
        reply = await client.call_tool("call_tool", {"name": "size", "arguments": {"text": "tea"}})
        unknown = await client.call_tool("call_tool", {"name": "nothing", "arguments": {}})
    assert '"size"' in found.content[0].text
    assert reply.content[0].text == "3"
    assert unknown.is_error


@both_revisions
@in_loop
async def test_the_server_outlives_handlers_that_exit_or_never_end(mode):
    async def leave_async():
        sys.exit(2)

    released = threading.Event()
    tools = [
        standard_tool(name="leave", description="", execute=lambda: sys.exit(2)),
        standard_tool(name="leave_async", description="", execute=leave_async),
        standard_tool(name="stuck", description="", timeout=0.01, execute=lambda: released.wait()),
        shop.size,
    ]
    try:
        async with Client(server(tools), mode=mode) as client:
            # More than the 32 threads of the largest default executor.
            names = ["leave", "leave_async", *["stuck"] * 40]
            assert all(r.is_error for r in await asyncio.gather(*map(client.call_tool, names)))
            assert (await client.call_tool("size", {"text": "tea"})).content[0].text == "3"
    finally:
        released.set()


class Times(pydantic.BaseModel):
    at: list[datetime | None]
    opens: time
    late: timedelta
    aware: pydantic.AwareDatetime
    day: date


@in_loop
async def test_a_result_fits_its_output_schema_for_a_client_that_checks_formats():
    @tool
    def times() -> Times:
        """Tell the time."""
        naive = datetime(2026, 1, 2)
        late, aware = timedelta(seconds=-1.5), naive.replace(tzinfo=UTC)
        return Times(at=[naive], opens=time(9), late=late, aware=aware, day=naive.date())

    async with Client(server([times])) as client:
        schema = (await client.list_tools()).tools[0].output_schema
        result = (await client.call_tool("times")).structured_content
    jsonschema_rs.validate(schema, result, validate_formats=True)
    promised = {
        key: each["format"] for key, each in schema["properties"].items() if "format" in each
    }
    assert promised == {"aware": "date-time", "day": "date"}


@both_revisions
@in_loop
async def test_a_cancelled_sync_call_is_rolled_back(mode):
    started, may_end, ended, outcomes = *(threading.Event() for _ in range(3)), []

    @contextmanager
    def transaction(call):
        try:
            yield
            outcomes.append("committed")
        except BaseException as error:
            outcomes.append(type(error))
            raise
        finally:
            ended.set()

    @tool
    def write() -> None:
        """Write."""
        started.set()
        may_end.wait(60)

    async def notice(message, handle):
        try:
            return await handle(message)
        finally:
            if message.method == "tools/call":
                may_end.set()

    served = server(Toolset([write], hooks=[transaction]))
    served.middleware.append(notice)
    async with Client(served, mode=mode) as client:
        calling = asyncio.create_task(client.call_tool("write"))
        await asyncio.to_thread(started.wait, 60)
        calling.cancel()
        await asyncio.to_thread(ended.wait, 60)
    assert outcomes == [asyncio.CancelledError]
