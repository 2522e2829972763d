"""`standard-tool serve`, in real subprocesses."""

import json
import signal
import socket
import subprocess
import sys
from importlib.metadata import version

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters

from standard_tool._mcp_wire import definitions
from standard_tool.cli import main
from tests.mcp import shop
from tests.mcp.support import (
    REVISIONS,
    SERVE,
    SHOP,
    both_revisions,
    check_cancels,
    in_loop,
    listening,
)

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


@pytest.fixture(scope="module")
def url():
    with listening(*SERVE, SHOP, "--http", "--port=0", "--allow-host=Shop.test") as url:
        yield url


@both_revisions
@pytest.mark.parametrize("transport", ["stdio", "http"])
@in_loop
async def test_the_official_client(transport, mode, url, tmp_path):
    stdio = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], SHOP])
    async with Client(url if transport == "http" else stdio, mode=mode) as client:
        assert client.protocol_version == REVISIONS[mode]
        assert client.server_info.version == version("standard-tool")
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

        # With no session, that revision's notice of cancellation cannot say whose call it means.
        if (transport, mode) != ("http", "legacy"):
            await check_cancels(client.call_tool, tmp_path)
            assert not (await client.call_tool("count", {"to": 1})).is_error


@in_loop
async def test_an_older_client_cancels_over_http_by_hanging_up(url, tmp_path):
    async def call(name, arguments):
        message = request("tools/call", name=name, arguments=arguments)
        headers = ACCEPT | {"mcp-protocol-version": REVISIONS["legacy"]}
        async with httpx2.AsyncClient(trust_env=False, timeout=None) as http:
            await http.post(url, json=message, headers=headers)

    await check_cancels(call, tmp_path)


def test_a_client_that_gave_up_on_its_probe_can_still_shake_hands():
    envelope = {
        "io.modelcontextprotocol/protocolVersion": REVISIONS["auto"],
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    hello = {"name": "test", "version": "1"}
    messages = [
        request("server/discover", _meta=envelope),
        request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=hello),
        request("tools/call", name="count", arguments={"to": 1}),
    ]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    results = []
    with subprocess.Popen([*SERVE, SHOP], encoding="utf-8", **pipes) as child:
        for message in messages:
            print(json.dumps(message), file=child.stdin, flush=True)
            results.append(json.loads(child.stdout.readline())["result"])
    assert REVISIONS["auto"] in results[0]["supportedVersions"]
    assert results[1]["protocolVersion"] == "2025-11-25"
    assert results[2]["structuredContent"] == {"result": [1]}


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


def test_web_serves_the_forms_and_the_api():
    with listening(*SERVE, SHOP, "--web", "--port=0", "--allow-host=shop.test") as url:
        assert url.startswith("http://127.0.0.1:")
        assert "order_attrs" in httpx2.get(url, trust_env=False, timeout=60).text
        assert post(f"{url}tools/count", {"to": 2}, host="shop.test").json() == [1, 2]
        assert post(f"{url}tools/count", {"to": 2}, host="other.test").status_code == 403


@pytest.mark.parametrize("options", [[], ["--http"]])
def test_a_missing_extra_is_named(options):
    program = "import sys, standard_tool.cli as cli; sys.modules['mcp'] = None; exit(cli.main())"
    command = [sys.executable, "-c", program, "serve", SHOP, *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.endswith("install standard-tool[mcp].\n")


def test_usage_errors(capfd, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, words in [
            (["--port=1"], "need --http or --web"),
            (["--http", "--allow-host=https://shop.test"], "not the URL"),
            (["--http", "--port=70000"], "0 to 65535"),
            (["--http", f"--port={taken.getsockname()[1]}"], "cannot listen"),
        ]:
            assert main(["serve", "tests.mcp.shop:tools", *options]) == 2
            assert words in capfd.readouterr().err
