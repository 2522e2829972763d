"""`standard-tool serve` and uvicorn's workers, in real subprocesses."""

import asyncio
import json
import signal
import socket
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from standard_tool.cli import main
from standard_tool.integrations._mcp_definitions import definitions
from tests.mcp import shop
from tests.mcp.support import REVISIONS, SERVE, SHOP, both_revisions, in_loop, listening

ACCEPT = {"accept": "application/json, text/event-stream"}
NOISY = '''
import atexit, os, subprocess, sys
from standard_tool import tool

print("at import")
atexit.register(print, "at exit")

@tool
def shout() -> str:
    """Write to stdout in every way."""
    print("by print", end="")
    print("by the original stream", file=sys.__stdout__)
    os.write(1, b"by descriptor")
    subprocess.run([sys.executable, "-c", "print('by a child')"])
    return "caf\\u00e9" + sys.stdin.read()
'''


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def post(url, message, **headers):
    return httpx2.post(url, json=message, headers=ACCEPT | headers, trust_env=False, timeout=60)


async def appears(path):
    while not path.exists():
        await asyncio.sleep(0.01)


async def check_cancels(client, folder):
    call = asyncio.create_task(client.call_tool("wait", {"folder": str(folder)}))
    await appears(folder / "started")
    call.cancel()
    await appears(folder / "cancelled")
    assert (await client.call_tool("count", {"to": 1})).structured_content == {"result": [1]}


@pytest.fixture(scope="module")
def url():
    with listening(*SERVE, SHOP, "--http", "--port=0", "--allow-host=shop.test") as url:
        yield url


@both_revisions
@pytest.mark.parametrize("transport", ["stdio", "http"])
@in_loop
async def test_the_official_client(transport, mode, url, tmp_path):
    stdio = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], SHOP])
    async with Client(url if transport == "http" else stdio, mode=mode) as client:
        assert client.protocol_version == REVISIONS[mode]
        listed = (await client.list_tools()).tools
        wire = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]
        assert wire == definitions(shop.tools)

        for tool in shop.orders:
            bad = await client.call_tool(tool.name, {"qty": 0})
            assert bad.is_error
            assert bad.content[0].text == (await shop.tools.acall(tool.name, {"qty": 0})).text
            good = await client.call_tool(tool.name, {"qty": "2"})
            assert good.structured_content == {"total": 6, "note": None}
            assert json.loads(good.content[0].text) == good.structured_content

        assert (await client.call_tool("refuse")).content[0].text == "out of stock"
        crashed = await client.call_tool("crash")
        assert crashed.is_error
        assert "hunter2" not in crashed.model_dump_json()
        with pytest.raises(MCPError, match="count") as unknown:
            await client.call_tool("cuont")
        assert unknown.value.code == -32602

        await check_cancels(client, tmp_path)


@pytest.mark.parametrize("ending", ["eof", "interrupt"])
def test_only_messages_reach_stdout(tmp_path, ending):
    (tmp_path / "noisy.py").write_text(NOISY)
    hello = {"name": "test", "version": "1"}
    messages = [
        request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=hello),
        request("tools/call", name="shout"),
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*SERVE, "noisy.py"], cwd=tmp_path, encoding="utf-8", **pipes) as child:
        for message in messages:
            print(json.dumps(message), file=child.stdin, flush=True)
            reply = json.loads(child.stdout.readline())
        if ending == "interrupt":
            child.send_signal(signal.SIGINT)
            child.wait(60)
        rest, log = child.communicate(timeout=60)
    assert reply["result"]["structuredContent"] == {"result": "café"}
    assert rest == ""
    assert "Traceback" not in log
    if ending == "eof":
        assert child.returncode == 0
        for words in ("import", "exit", "print", "original", "descriptor", "child"):
            assert words in log


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:1", "origin": "http://localhost:2"}, 200),
        ({"host": "shop.test", "origin": "https://shop.test"}, 200),
        ({"host": "other.test"}, 421),
        ({"origin": "http://other.test"}, 403),
    ],
)
def test_http_is_on_loopback_checks_host_and_origin_and_has_no_session(url, headers, status):
    assert url.startswith("http://127.0.0.1:")
    response = post(url, request("tools/list"), **headers)
    assert response.status_code == status
    assert "mcp-session-id" not in response.headers


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127/8 on loopback")
def test_the_protection_stays_on_at_another_address():
    with listening(*SERVE, SHOP, "--http", "--host=127.0.0.2", "--port=0") as url:
        assert post(url, request("tools/list")).status_code == 200
        assert post(url, request("tools/list"), host="other.test").status_code == 421


def test_the_size_limit_is_the_toolsets_and_not_the_sdks(url):
    def send(length):
        return post(url, request("tools/call", name="size", arguments={"text": "x" * length}))

    assert '{"result":5000000}' in send(5_000_000).text
    assert '"isError":true' in send(10 * 2**20 + 1).text
    assert send(11 * 2**20).status_code == 413


@in_loop
async def test_any_worker_serves_any_request():
    uvicorn = [sys.executable, "-m", "uvicorn", "--factory", "tests.mcp.shop:app", "--port=0"]
    options = ["--workers=2", "--no-access-log", "--timeout-worker-healthcheck=60"]

    async def call_until_both_answer(url, mode):
        # With no keep-alive, each request of this one client may land on another worker.
        limits = httpx2.Limits(max_keepalive_connections=0)
        http = httpx2.AsyncClient(headers={"x-user": mode}, limits=limits, timeout=60)
        async with http, Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            workers = set()
            while len(workers) < 2:
                data = (await client.call_tool("whoami")).structured_content
                assert data["user"] == mode
                workers.add(data["pid"])

    with listening(*uvicorn, *options) as root:
        # The port is bound, but refuses connections until a worker is up.
        while True:
            try:
                post(f"{root}/mcp", request("tools/list"))
                break
            except httpx2.ConnectError:
                await asyncio.sleep(0.05)
        await asyncio.gather(*(call_until_both_answer(f"{root}/mcp", mode) for mode in REVISIONS))


def test_web_serves_the_forms_and_the_api():
    with listening(*SERVE, SHOP, "--web", "--port=0", "--allow-host=shop.test") as url:
        assert url.startswith("http://127.0.0.1:")
        assert "order_attrs" in httpx2.get(url, trust_env=False, timeout=60).text
        assert post(f"{url}tools/count", {"to": 2}, host="shop.test").json() == [1, 2]
        assert post(f"{url}tools/count", {"to": 2}, host="other.test").status_code == 403


def test_usage_errors(capfd, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, words in [
            (["--port=1"], "need --http or --web"),
            (["--http", "--port=70000"], "0 to 65535"),
            (["--http", f"--port={taken.getsockname()[1]}"], "cannot listen"),
        ]:
            assert main(["serve", "tests.mcp.shop:tools", *options]) == 2
            assert words in capfd.readouterr().err
