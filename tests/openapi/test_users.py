"""One shared client, and each call as its own user."""

import asyncio
import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, quote_plus

import httpx
import httpx2
import pytest
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.testclient import TestClient

from standard_tool import ToolError, Toolset
from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import Server, document, parameter

app = FastAPI()
USERS = [f"user{n:02}" for n in range(16)]


@app.get("/me", operation_id="me")
async def me(request: Request, response: Response, moved: bool = False):
    token = request.headers["authorization"].removeprefix("Bearer ")
    await asyncio.sleep(0)
    if moved:
        response = RedirectResponse(f"/me?token={token}")
    response.set_cookie("visit", f"visit-{token}")
    return response if moved else {"token": token, "new": f"visit-{token}", **request.cookies}


def bearer(user):
    return {"Authorization": f"Bearer {user}"}


async def async_bearer(user):
    return bearer(user)


class Subclass(httpx.AsyncClient):
    async def request(self, *args, **options):
        return await super().request(*args, **options | {"auth": ("service", "password")})


def check_apart(results, client):
    for user, (moved, result) in zip(USERS, results, strict=True):
        assert result.data == {"token": user, "new": f"visit-{user}", "lang": "en"}
        assert "HTTP 307" in moved.text
        assert "user" not in moved.text + result.text
    assert dict(client.cookies) == {"lang": "en", "visit": "visit-admin"}


@pytest.mark.parametrize("headers", [bearer, async_bearer])
@pytest.mark.parametrize("kind", [httpx.AsyncClient, httpx2.AsyncClient, Subclass])
def test_concurrent_async_calls_share_no_credential(kind, headers):
    transport = (httpx2 if kind is httpx2.AsyncClient else httpx).ASGITransport(app)
    options = {"cookies": {"lang": "en"}, "follow_redirects": True}

    async def main():
        async with kind(transport=transport, base_url="http://app.test", **options) as client:
            await client.send(client.build_request("GET", "/me", headers=bearer("admin")))
            client.auth = ("service", "password")
            tools = tools_from(app.openapi(), client, headers=headers)

            async def visit(user):
                return [await tools.acall("me", {"moved": m}, user) for m in (True, False)]

            check_apart(await asyncio.gather(*map(visit, USERS)), client)

    asyncio.run(main())


def test_concurrent_sync_calls_share_no_credential():
    with TestClient(app, cookies={"lang": "en"}) as client, ThreadPoolExecutor(4) as pool:
        client.get("/me", headers=bearer("admin"))
        tools = tools_from(app.openapi(), client, headers=bearer)

        def visit(user):
            return [tools.call("me", {"moved": m}, user) for m in (True, False)]

        check_apart(list(pool.map(visit, USERS)), client)


def test_without_headers_the_client_is_one_user_and_keeps_its_session():
    with TestClient(app, headers=bearer("someone")) as client:
        tools = tools_from(app.openapi(), client)
        assert [tools.call("me").data.get("visit") for _ in range(2)] == [None, "visit-someone"]


def sign_in_first(context):
    raise ToolError("Sign in first.")


@pytest.mark.parametrize(
    ("headers", "kind"),
    [
        (lambda context: context["token"], "crash"),
        (lambda context: None, "crash"),
        (lambda context: {"Authorization": None}, "crash"),
        (lambda context: {"Authorization": "s3cret\r\nX-Admin: 1"}, "crash"),
        (lambda context: {"Host": "other.test"}, "crash"),
        (sign_in_first, "tool_error"),
    ],
)
def test_nothing_is_sent_if_the_function_fails(headers, kind, caplog):
    server = Server(headers=bearer("service")).offer(options={"headers": headers})
    result = server.call()
    assert (result.kind, server.requests) == (kind, [])
    assert "s3cret" not in result.text + caplog.text


@pytest.mark.parametrize("headers", [bearer("x"), async_bearer])
def test_headers_that_cannot_work_are_refused_at_once(headers):
    with pytest.raises(TypeError, match="headers"):
        Server().offer(options={"headers": headers})


def test_a_calls_headers_win_over_the_models_and_a_hooks_and_reach_no_other_host():
    class Refreshing(httpx.Auth):
        def auth_flow(self, request):
            yield httpx.Request("POST", "http://login.test/token")
            request.headers["Authorization"] = "Bearer gateway"
            yield request

    hooks = {"request": [lambda request: request.headers.update({"X-Key": "service"})]}
    own = {"X-Key": "mine", "X-Tenant": "acme", "X-Needed": "1"}
    declared = [parameter("header", "X-Tenant"), parameter("header", "X-Needed", required=True)]
    server = Server(auth=Refreshing(), event_hooks=hooks)
    server.offer(
        parameters=declared, options={"headers": lambda _: own, "offer_headers": "X-Tenant"}
    )
    sent = server.sent({"X-Tenant": "other"}).headers
    assert {name: sent[name] for name in own} == own
    assert sent["authorization"] == "Bearer gateway"
    assert "x-tenant" not in server.requests[0].headers


@pytest.mark.parametrize("status", [200, 401])
@pytest.mark.parametrize("secret", ["hunter2", "s3cr", "two words"])
@pytest.mark.parametrize(
    ("name", "value"),
    [("Authorization", "Bearer {}"), ("X-Api-Key", "{}"), ("Cookie", "a=1; session={}")],
)
def test_a_short_credential_is_masked(status, secret, name, value):
    own = {name: value.format(secret), "X-Auth-Version": "2"}
    echo = httpx.Response(status, json=[f"bad key {secret}.", f"Bearer%20{secret}", 2])
    for server in (
        Server(lambda _: echo, headers=own).offer(),
        Server(lambda _: echo).offer(options={"headers": lambda _: own}),
    ):
        text = server.call().text.replace(", ", ",")  # httpx before 0.28 writes the spaces.
        assert '["bad key [redacted].","Bearer%20[redacted]",2]' in text


@pytest.mark.parametrize(
    "options",
    [
        {"auth": ("hunter2", "x")},
        {"auth": ("ada", "hunter2")},
        {"headers": {"Authorization": 'Token token="hunter2", realm="api"'}},
        {"params": {"api_key": "hunter2"}},
    ],
    ids=str,
)
def test_a_credential_is_masked_whatever_it_is_wrapped_in(options):
    server = Server(lambda _: httpx.Response(200, text="ada: hunter2"), **options)
    assert server.offer().call().text == "ada: [redacted]"


def test_a_file_that_holds_a_credential_is_withheld():
    file = httpx.Response(200, content=b"\xff hunter2", headers={"content-type": "application/pdf"})
    client = Server(lambda _: file, headers=bearer("hunter2")).client
    result = tools_from(document({"/x": {"get": {}}}), client).call("get_x")
    assert (result.is_error, result.media) == (True, ())
    assert "holds a credential" in result.text


@pytest.mark.parametrize("escape", [str, repr, json.dumps, html.escape, quote, quote_plus])
def test_a_bound_value_is_masked_however_the_server_escapes_it(escape):
    owner = "ann@acme & 'sons'\n\"é😀\x7f\\end"
    server = Server(lambda request: httpx.Response(404, text=f"no {escape(owner)} here"))
    server.offer(parameters=[parameter("query", "owner")])
    text = Toolset([server.tools["op"].bind(owner=owner)]).call("op", {}).text
    assert re.fullmatch(r"HTTP 404 Not Found: no .?\*\*\*.? here", text)
