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
    for name in ("api_key", "tenant", "API_KEY", "tenant[]"):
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


def test_json_is_asked_for_unless_the_client_has_chosen():
    responses = {"200": {"content": {"application/xml": {}, "application/json": {}}}}
    accept = Server().offer(responses=responses).sent().headers["accept"]
    assert accept.startswith("application/json")
    chosen = Server(headers={"accept": "application/vnd.v2+json"}).offer(responses=responses)
    assert chosen.sent().headers["accept"] == "application/vnd.v2+json"


@pytest.mark.parametrize("params", [None, {"v": "2"}])
def test_a_query_in_the_base_url_is_the_clients_too(params):
    server = Server(base_url="http://api.test/v1?key=abc", params=params)
    declared = [parameter("query", "key"), parameter("query", "q", {}, explode=False)]
    server.offer(parameters=declared)
    assert list(server.schema["properties"]) == ["q"]
    own = "key=abc&v=2" if params else "key=abc"
    assert str(server.sent({"q": [1, 2]}).url) == f"http://api.test/v1/x?{own}&q=1,2"


@pytest.mark.parametrize(
    ("url", "warns"),
    [
        ("https://files.test/", True),
        ("/v2", True),
        ("https://api.example", False),
        ("http://api.test/v1/", False),
        ("http://{region}.test/v1", False),
        ("/v1", False),
    ],
)
def test_an_operation_with_a_server_of_its_own_is_named(url, warns, recwarn):
    api = document({"/x": {"servers": [{"url": url}], "get": {}}, "/y": {"get": {}}})
    api["servers"] = [{"url": "https://api.example/"}]
    assert len(tools_from(api, Server(base_url="http://api.test/v1").client)) == 2
    said = [str(warning.message).partition(" is served by ")[0] for warning in recwarn]
    assert said == ["get_x (GET /x)"] * warns


TENANT = [parameter("header", "X-Tenant", required=True)]


@pytest.mark.parametrize("auth", [("user", "password"), lambda request: request])
def test_a_required_header_that_auth_does_not_add_is_named(auth):
    with pytest.warns(UserWarning, match=r"op \(POST /x\) requires the header X-Tenant"):
        server = Server(auth=auth).offer(parameters=TENANT)
    assert server.requests == []
    assert server.sent()


def test_what_a_hook_adds_shows_only_in_a_call():
    server = Server(event_hooks={"request": [lambda request: None]}).offer(parameters=TENANT)
    with pytest.warns(UserWarning, match=r"op \(POST /x\) requires the header X-Tenant"):
        server.sent()


def test_a_header_is_offered_on_request_and_stays_one_header():
    declared = [*TENANT, parameter("header", "X-Ids", {}), parameter("header", "X-Other")]
    server = Server().offer(parameters=declared, options={"offer_headers": ["x-tenant", "X-Ids"]})
    assert list(server.schema["properties"]) == ["X-Tenant", "X-Ids"]
    headers = server.sent({"X-Tenant": "a b", "X-Ids": [1, 2]}).headers
    assert (headers["x-tenant"], headers["x-ids"]) == ("a b", "1,2")
    for value in ("a\r\nX-Key: b", "é", " a"):
        assert server.refuses({"X-Tenant": value}) == [("X-Tenant",)]


@pytest.mark.parametrize(
    "name", ["Authorization", "x-key", "Cookie", "Host", "X-Own", "X-Misspelt"]
)
def test_a_credential_or_an_unknown_header_is_never_offered(name):
    names = ("Authorization", "X-Key", "Cookie", "Host", "X-Own")
    server, declared = Server(headers={"x-own": "1"}), [parameter("header", n) for n in names]
    with pytest.raises(ValueError, match=f"offer_headers: .*{name}"):
        server.offer(parameters=declared, components=SCHEMES, options={"offer_headers": [name]})


def test_a_subclass_that_signs_in_request_is_still_called_there():
    class Signing(httpx.Client):
        def request(self, *args, **options):
            return super().request(*args, auth=("user", "password"), **options)

    def answer(request):
        return httpx.Response(200, json=[str(request.url), "authorization" in request.headers])

    client = Signing(
        transport=httpx.MockTransport(answer), base_url="http://api.test", params={"v": "1"}
    )
    tools = tools_from(document({"/x": {"get": {"parameters": [parameter("query", "q")]}}}), client)
    assert tools.call("get_x", {"q": "a"}).data == ["http://api.test/x?v=1&q=a", True]
