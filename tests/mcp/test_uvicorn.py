"""The HTTP apps as they are deployed."""

import asyncio
import socket
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from tests.mcp.support import REVISIONS, both_revisions, check_cancels, in_loop, listening


@contextmanager
def uvicorn(app, *options):
    command = [sys.executable, "-m", "uvicorn", f"tests.mcp.apps:{app}", "--port=0", *options]
    with listening(*command, "--no-access-log") as url:
        yield url


@pytest.fixture(scope="module")
def workers():
    with uvicorn("both", "--workers=2", "--timeout-worker-healthcheck=120") as url:
        # The port is bound, but refuses connections until a worker is up.
        for _ in range(1800):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0:
                    break
            time.sleep(0.1)
        yield url


def connect(user):
    """With no keep-alive, each request of this one client may land on another worker."""
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.AsyncClient(headers={"x-user": user}, limits=limits, timeout=60, trust_env=False)


async def until_both_answer(ask, user):
    pids = set()
    while len(pids) < 2:
        for answer in await asyncio.gather(*(ask() for _ in range(4))):
            assert answer["user"] == user
            pids.add(answer["pid"])


@both_revisions
@in_loop
async def test_any_worker_serves_any_mcp_request(workers, mode):
    async def visit(user):
        async def ask():
            return (await client.call_tool("whoami")).structured_content

        async with connect(user) as http:
            transport = streamable_http_client(f"{workers}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                await until_both_answer(ask, user)

    await asyncio.gather(visit("ada"), visit("bo"))


@in_loop
async def test_any_worker_serves_any_request_to_the_json_api(workers):
    async def visit(user):
        async def ask():
            return (await http.post(f"{workers}/web/tools/whoami", json={})).json()

        async with connect(user) as http:
            await until_both_answer(ask, user)

    await asyncio.gather(visit("ada"), visit("bo"))


@pytest.mark.parametrize(("app", "mode"), [("with_sessions", "legacy"), ("with_json", "auto")])
@in_loop
async def test_a_call_is_cancelled_under_the_sdks_other_options(app, mode, tmp_path):
    with uvicorn(app) as url:
        async with Client(f"{url}/mcp", mode=mode) as client:
            await check_cancels(client.call_tool, tmp_path)


@in_loop
async def test_tools_chosen_by_each_requests_token_can_ask_on_both_revisions():
    async def accept(*_):
        return types.ElicitResult(action="accept")

    with uvicorn("by_rights") as url:
        for mode in REVISIONS:
            async with connect("ada") as http:
                http.headers["authorization"] = "Bearer refunds"
                transport = streamable_http_client(f"{url}/mcp", http_client=http)
                async with Client(transport, mode=mode, elicitation_callback=accept) as client:
                    assert not (await client.call_tool("refund", {"amount": 5})).is_error
                    http.headers["authorization"] = "Bearer reading"
                    assert [each.name for each in (await client.list_tools()).tools] == ["whoami"]
                    with pytest.raises(MCPError, match="refund"):
                        await client.call_tool("refund", {"amount": 5})
