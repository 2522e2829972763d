"""What a model is told when a real connection fails."""

import asyncio
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import httpx2
import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import document

API = document({f"/{name}": {"get": {}, "post": {}} for name in ("silent", "stalls", "drops")})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path.startswith("/stalls"):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n[")
        if not self.path.startswith("/drops"):
            self.rfile.read()  # Until the client gives up.

    do_GET = do_POST


@pytest.fixture(scope="module")
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(params=[httpx, httpx2], ids=lambda library: library.__name__)
def library(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def call(request, library):
    def call(port, name, seconds=60):
        options = {
            "base_url": f"http://127.0.0.1:{port}",
            "params": {"api_key": "s3cret-key"},
            "timeout": library.Timeout(60, read=seconds),
            "trust_env": False,
            "verify": False,  # Loading the certificates is slow, and nothing here has one.
        }

        async def acall():
            async with library.AsyncClient(**options) as client:
                return await tools_from(API, client).acall(name)

        if request.param == "async":
            result = asyncio.run(acall())
        else:
            with library.Client(**options) as client:
                result = tools_from(API, client).call(name)
        assert "s3cret" not in f"{result.text} {result.exception}"
        assert "127.0.0.1" not in result.text
        assert result.exception.request.url.port == port
        return result

    return call


@pytest.mark.parametrize("name", ["post_silent", "get_stalls"])
def test_a_timeout_says_that_the_request_may_still_finish(call, library, port, name):
    result = call(port, name, seconds=0.1)
    assert (result.kind, result.text.count("may still finish")) == ("timeout", 1)
    assert isinstance(result.exception, library.ReadTimeout)
    assert isinstance(result.exception, TimeoutError)


def test_so_does_a_lost_connection(call, library, port):
    result = call(port, "post_drops")
    assert (result.kind, result.text.count("may still finish")) == ("tool_error", 1)
    assert isinstance(result.exception, library.TransportError)


def test_a_failure_to_connect_says_that_nothing_was_sent(call, library, caplog):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        result = call(not_listening.getsockname()[1], "post_silent")
    assert result.kind == "tool_error"
    assert result.text == "POST /silent could not connect to its server, so nothing was sent"
    assert isinstance(result.exception, library.ConnectError)
    assert "POST /silent failed: ConnectError" in caplog.text


@pytest.mark.parametrize("is_async", [False, True])
def test_an_apps_own_failure_to_connect_may_follow_its_work(is_async):
    app = FastAPI()

    @app.post("/orders", operation_id="order")
    def order():
        with socket.socket() as not_listening:
            not_listening.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/notify"
            httpx.post(url, trust_env=False, verify=False)

    client = TestClient(app)
    if is_async:
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app")
    result = asyncio.run(tools_from(app.openapi(), client).acall("order"))
    assert isinstance(result.exception, httpx.ConnectError)
    assert "may still finish" in result.text
