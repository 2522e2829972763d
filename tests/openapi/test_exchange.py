import httpx
import pytest

from standard_tool import with_formatted_output
from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import Server, document, parameter

SCHEMES = {
    "securitySchemes": {
        "query": {"type": "apiKey", "in": "query", "name": "api_key"},
        "header": {"type": "apiKey", "in": "header", "name": "X-Key"},
    }
}


def answering(status, **fields):
    return Server(lambda _: httpx.Response(status, **fields)).offer().call()


def test_only_the_client_says_where_a_request_goes():
    server = Server(base_url="http://api.test/v2")
    servers = {"servers": [{"url": "http://other.test/v1"}]}
    api = document({"/x": {"get": servers, **servers}}) | servers
    tools_from(api, server.client).call("get_x")
    assert [request.url for request in server.requests] == ["http://api.test/v2/x"]


def test_a_redirect_is_not_followed_even_by_a_client_that_would():
    moved = httpx.Response(307, headers={"location": "http://other.test/?token=secret"})
    server = Server(lambda _: moved, follow_redirects=True).offer()
    result = server.call()
    assert result.is_error
    assert "HTTP 307" in result.text
    assert "secret" not in result.text
    assert len(server.requests) == 1


def test_credentials_headers_and_cookies_are_the_clients_alone():
    declared = [
        parameter("query", "api_key", required=True),
        parameter("query", "tenant", required=True),
        parameter("query", "filter", {"type": "object"}),
        parameter("header", "x-key", required=True),
        parameter("header", "Authorization", required=True),
        parameter("header", "X-Tenant", required=True),
        parameter("header", "X-Trace"),
        parameter("cookie", "session", required=True),
    ]
    server = Server(params={"tenant": "acme"}, headers={"x-tenant": "acme"})
    server.offer(parameters=declared, components=SCHEMES)

    assert list(server.schema["properties"]) == ["filter"]
    assert server.sent({"filter": {"a": 1}}).url.query == b"tenant=acme&a=1"
    assert server.sent().url.query == b"tenant=acme"
    for name in ("api_key", "tenant"):
        assert "the client sends" in server.call({"filter": {name: "mine"}}).text
    assert len(server.requests) == 2


def test_an_auth_flow_may_supply_a_required_header():
    def sign(request):
        request.headers["X-Signature"] = "signed"
        return request

    server = Server(auth=sign).offer(parameters=[parameter("header", "X-Signature", required=True)])
    assert server.sent().headers["X-Signature"] == "signed"


def test_an_error_that_echoes_the_request_shows_no_credentials():
    def echo(request):
        return httpx.Response(400, text=f"{request.url} {request.headers.raw}")

    server = Server(
        echo,
        params={"api_key": "secret/in query", "v": "1"},
        headers={"X-Key": "secret-in-header", "Authorization": "Bearer secret-token"},
        cookies={"session": "secret-in-cookie"},
    )
    text = server.offer(parameters=[parameter("query", "q")]).call({"q": "from-the-model"}).text
    assert "secret" not in text
    assert "api_key=[redacted]&v=1&q=from-the-model" in text


def test_a_long_error_is_cut():
    assert 1000 < len(answering(400, text="x" * 100_000).text) < 4200


def test_a_server_error_is_masked_and_kept():
    server = Server(lambda _: httpx.Response(500, text="secret"), params={"api_key": "secret"})
    result = server.offer().call()
    assert result.is_error
    assert "secret" not in result.text
    assert result.exception.response.text == "secret"
    assert with_formatted_output(server.tools["op"]).execute({}) == {
        "error": "POST /x answered HTTP 500 Internal Server Error"
    }


def test_a_network_failure_is_masked():
    def fail(request):
        raise httpx.ConnectError("no route to db.internal")

    result = Server(fail).offer().call()
    assert isinstance(result.exception, httpx.ConnectError)
    assert "db.internal" not in result.text


@pytest.mark.parametrize(
    ("content_type", "data"),
    [("application/hal+json; charset=utf-8", [1]), ("text/csv", "[1]"), ("application/xml", "[1]")],
)
def test_the_content_type_decides_how_an_answer_is_read(content_type, data):
    assert answering(200, content=b"[1]", headers={"content-type": content_type}).data == data


def test_a_binary_answer_is_reported():
    result = answering(200, content=b"\x89PNG", headers={"content-type": "image/png"})
    assert result.is_error
    assert "HTTP 200 OK, but the answer is image/png" in result.text


def test_json_is_asked_for_unless_the_client_has_chosen():
    responses = {"200": {"content": {"application/xml": {}, "application/json": {}}}}
    accept = Server().offer(responses=responses).sent().headers["accept"]
    assert accept.startswith("application/json")
    chosen = Server(headers={"accept": "application/vnd.v2+json"}).offer(responses=responses)
    assert chosen.sent().headers["accept"] == "application/vnd.v2+json"
