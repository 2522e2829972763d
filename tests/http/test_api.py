import asyncio
import json
import sys
from base64 import b64decode

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount
from starlette.testclient import TestClient

from standard_tool import Limits, Toolset, standard_tool, with_formatted_output
from standard_tool.integrations.http import app
from tests.cli import shop
from tests.http.desk import PNG, SVG, Desk
from tests.http.pages import Page

TOOLS = Toolset([shop.place_order, shop.forecast, shop.ping])
OSLO = {"city": "Oslo"}


def client(tools=TOOLS, url="http://127.0.0.1:8000", **options):
    return TestClient(app(tools, **options), url)


def make(execute, name="t", **options):
    return standard_tool(name=name, description="A tool.", execute=execute, **options)


def test_the_body_is_the_result():
    assert client().post("/tools/forecast", json=OSLO).json() == {"city": "Oslo", "days": 3}
    assert client().post("/tools/ping").json() == "ouvert ✓"
    assert client(make(lambda: None)).post("/tools/t").text == "null"


def test_bad_input_gives_every_issue():
    response = client().post("/tools/place_order", json={"lines": [{"sku": "a", "qty": 0}]})
    assert response.status_code == 422
    assert response.json()["issues"] == [
        {"message": "expected at least 1", "path": ["lines", 0, "qty"]},
        {"message": "required key is missing", "path": ["ship_to"]},
    ]


@pytest.mark.parametrize(
    ("name", "body", "status", "message"),
    [
        ("forcast", b"{}", 404, 'did you mean "forecast"'),
        ("forecast", b"{", 422, "invalid JSON"),
        ("forecast", b"\xff", 422, "not UTF-8"),
        ("forecast", rb'{"\ud800": 1}', 422, "surrogate"),
        ("forecast", b"[" * 1000, 422, "max_depth"),
        ("forecast", b'{"city": "Atlantis"}', 422, "no station there"),
    ],
)
def test_errors(name, body, status, message):
    response = client().post(f"/tools/{name}", content=body)
    assert response.status_code == status
    assert message in response.json()["error"]


def leak():
    raise RuntimeError("hunter2")


@pytest.mark.parametrize(
    "tool",
    [
        make(leak),
        with_formatted_output(make(leak)),
        make(lambda: {"hunter2": "x"}, output_schema=dict[str, int]),
    ],
)
@pytest.mark.parametrize(
    "send", [lambda site: site.post("/tools/t"), lambda site: Page(site).send().response]
)
def test_a_failure_is_masked_and_logged(tool, send, caplog):
    response = send(client(tool))
    assert response.status_code == 500
    assert "hunter2" not in response.text
    assert "hunter2" in caplog.text


def test_a_timeout():
    async def forever():
        await asyncio.Event().wait()

    response = client(make(forever, timeout=0.01)).post("/tools/t")
    assert response.status_code == 500
    assert "timed out" in response.json()["error"]


async def exit_on_the_loop():
    sys.exit(0)


@pytest.mark.parametrize("execute", [lambda: sys.exit(0), exit_on_the_loop])
def test_a_handler_that_exits_leaves_the_server_answering(execute):
    with client([make(execute), shop.ping]) as served:
        assert served.post("/tools/t").status_code == 500
        assert served.post("/tools/t", data={"..token": "a"}).status_code == 500
        assert served.post("/tools/ping").status_code == 200


def test_a_call_that_needs_approval_is_forbidden():
    desk = Desk()
    response = client(desk.tools).post("/tools/pay?approved=true", json={"amount": 1, "pin": "1"})
    assert (response.status_code, desk.calls) == (403, [])
    assert "approval" in response.json()["error"]


def test_media_come_with_the_result_on_request_as_the_document_says():
    served = client(Desk().tools)
    document = served.get("/openapi.json").json()
    described = document["paths"]["/tools/chart"]["post"]["responses"]["200"]["content"]
    bodies = []
    for accept in described:
        response = served.post("/tools/chart", headers={"accept": accept})
        assert response.headers["content-type"] == accept
        Draft202012Validator({**document, **described[accept]["schema"]}).validate(response.json())
        bodies.append(response.json())
    plain, whole = bodies
    assert plain["files"][0] == {"media_type": "image/png", "name": "sales.png", "size": len(PNG)}
    assert whole["result"] == plain
    assert [b64decode(media.pop("data")) for media in whole["media"]] == [PNG, SVG]
    assert whole["media"] == plain["files"]
    assert served.post("/tools/chart", headers={"accept": ", ".join(described)}).json() == plain


def test_the_size_limit_is_the_tools_own():
    small = client(Toolset(TOOLS, limits=Limits(max_bytes=20)))
    body = json.dumps(OSLO)
    assert small.post("/tools/forecast", content=body.ljust(20)).status_code == 200
    assert small.post("/tools/forecast", content=body.ljust(21)).status_code == 413
    assert small.post("/tools/forecast", content=body.rjust(90)).status_code == 413
    assert small.post("/tools/ping", content=" " * 21).status_code == 413
    assert Page(small, "forecast").send({"city": "x" * 20}).status == 413


@pytest.mark.parametrize(
    ("event", "status"),
    [
        ({"type": "http.request", "body": b"1" * 2**20, "more_body": True}, 413),
        ({"type": "http.disconnect"}, 400),
    ],
)
def test_a_body_that_never_ends(event, status):
    events, sent = [event] * 11, []

    async def receive():
        return events.pop()

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/tools/forecast", "headers": []}
    asyncio.run(app(TOOLS)(scope, receive, send))
    assert sent[0]["status"] == status


async def user_of(request):
    if "x-user" not in request.headers:
        raise HTTPException(401)
    return request.headers["x-user"]


@pytest.mark.parametrize("context", ["ada", lambda request: request.headers["x-user"], user_of])
def test_context(context):
    whoami = client(make(lambda _, context: context), context=context)
    assert whoami.post("/tools/t", headers={"x-user": "ada"}).json() == "ada"


def test_the_context_can_turn_a_caller_away():
    assert client(context=user_of).post("/tools/ping").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://127.0.0.1:8000"}, 200),
        ({"origin": "https://proxied.test", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:8001"}, 403),
        ({"origin": "https://127.0.0.1:8000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"host": "localhost:9"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "[::1]"}, 200),
        ({"host": "Allowed.test:443"}, 200),
        ({"host": "other.test", "origin": "http://other.test"}, 403),
        ({"host": "127.0.0.1.other.test"}, 403),
        ({"host": "localhost.other.test"}, 403),
    ],
)
def test_origin_and_host(headers, status):
    calls = []
    guarded = client(make(lambda: calls.append(1)), allowed_hosts=["allowed.test"])
    assert guarded.post("/tools/t", headers=headers).status_code == status
    assert len(calls) == (status == 200)


def test_host_matters_for_pages_too_but_only_on_loopback():
    assert client().get("/", headers={"host": "other.test"}).status_code == 403
    assert client().get("/", headers={"sec-fetch-site": "cross-site"}).status_code == 200
    assert client(url="http://public.test").get("/").status_code == 200


def test_one_allowed_host_must_be_in_a_list():
    with pytest.raises(TypeError, match="list of names"):
        app(TOOLS, allowed_hosts="allowed.test")


def test_openapi_is_valid_and_its_references_hold():
    def tree(leaf):
        node = {"properties": {"leaf": leaf, "root": {"$ref": "#"}}}
        return {"properties": {"node": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}}

    extra = [
        make(len, "numbers", input_schema=tree({"type": "integer"})),
        make(len, "words", input_schema=tree({"type": "string"})),
        make(lambda: 1, "bare"),
    ]
    document = client([*TOOLS, *extra]).get("/openapi.json").json()
    assert document["openapi"].startswith("3.1.")
    validate(document)

    def accepts(name, leaf):
        body = document["paths"][f"/tools/{name}"]["post"]["requestBody"]
        schema = {**document, **body["content"]["application/json"]["schema"]}
        return Draft202012Validator(schema).is_valid({"node": {"root": {"node": {"leaf": leaf}}}})

    assert (accepts("numbers", 1), accepts("numbers", "a")) == (True, False)
    assert (accepts("words", 1), accepts("words", "a")) == (False, True)


def test_a_schema_with_dynamic_references_holds_in_the_document():
    named = {
        "$id": "https://example.com/named",
        "$dynamicAnchor": "node",
        "properties": {
            "name": {"$ref": "#/$defs/name"},
            "kids": {"items": {"$dynamicRef": "#node"}},
        },
        "$defs": {"name": {"type": "string"}},
    }
    served = client(make(len, input_schema=named))
    document = served.get("/openapi.json").json()
    body = document["paths"]["/tools/t"]["post"]["requestBody"]["content"]["application/json"]
    judge = Draft202012Validator({"components": document["components"], "allOf": [body["schema"]]})
    for name, is_valid in (("a", True), (1, False)):
        tree = {"kids": [{"name": name}]}
        assert judge.is_valid(tree) == served.post("/tools/t", json=tree).is_success == is_valid


def test_mounted():
    outer = TestClient(Starlette(routes=[Mount("/my api", app(TOOLS))]))
    assert 'href="/my%20api/tools/ping"' in outer.get("/my api/").text
    assert 'action="/my%20api/tools/ping"' in outer.get("/my api/tools/ping").text
    assert outer.get("/my api/openapi.json").json()["servers"] == [{"url": "/my%20api"}]
    assert outer.post("/my api/tools/ping").status_code == 200


def test_a_value_arrives_as_it_was_sent_or_the_call_fails():
    price = {"type": ["number", "string"], "format": "decimal"}
    schema = {"type": "object", "properties": {"price": price, "owner": {"type": "string"}}}
    web = client(Toolset([make(lambda data: data, input_schema=schema)]))

    def post(text):
        return web.post("/tools/t", content=text, headers={"content-type": "application/json"})

    assert post('{"price": 12345678901234567.89}').json() == {"price": "12345678901234567.89"}
    assert post('{"price": 1, "price": 5000}').status_code == 422
    assert post('{"owner": null}').json()["issues"][0]["path"] == ["owner"]
