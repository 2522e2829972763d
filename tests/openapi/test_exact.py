"""A request says what the model meant, or it is not sent."""

import json
from decimal import Decimal

import httpx
import pytest

from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import INTEGER, STRING, Server, body, document, parameter, record, ref

FORM = "application/x-www-form-urlencoded"


def calling(method, arguments, **operation):
    server = Server()
    tools = tools_from(document({"/items": {method: operation}}), server.client)
    return tools.call(f"{method}_items", arguments), server.requests


@pytest.mark.parametrize("method", ["get", "delete"])
@pytest.mark.parametrize("value", [[], {}, [None], [1, None], {"a": []}, {"a": None}], ids=str)
@pytest.mark.parametrize("style", [{}, {"explode": False}, {"style": "deepObject"}], ids=str)
def test_a_filter_that_a_query_cannot_hold_is_refused(method, value, style):
    declared = [parameter("query", "ids", {}, **style)]
    result, requests = calling(method, {"ids": value}, parameters=declared)
    assert (result.kind, result.issues[0].path[0], requests) == ("invalid_input", "ids", [])


@pytest.mark.parametrize(
    ("method", "schema", "value", "is_sent"),
    [
        ("post", {}, None, True),
        ("post", {"default": []}, [], True),
        ("post", {}, [], False),
        ("post", {"default": 10}, None, False),
        ("patch", {}, None, False),
        ("delete", {}, None, False),
        ("delete", {"default": []}, [], False),
    ],
)
@pytest.mark.parametrize("place", ["query", FORM, "multipart/form-data"])
def test_an_empty_value_is_left_out_only_if_that_means_the_same(
    method, schema, value, is_sent, place
):
    operation = {"requestBody": body(record(ids=schema), place)}
    if place == "query":
        operation = {"parameters": [parameter("query", "ids", schema)]}
    result, requests = calling(method, {"ids": value}, **operation)
    assert [issue.path for issue in result.issues] == [("ids",)] * (not is_sent)
    assert [b"ids" in each.url.query + each.content for each in requests] == [False] * is_sent


def test_null_in_a_merge_patch_removes_a_key():
    schemas = {
        "Address": record("city", city=STRING, floor=INTEGER),
        "User": record(
            bio=STRING,
            home=ref("Address"),
            past={"type": "array", "items": ref("Address")},
            labels={"type": "object", "additionalProperties": STRING},
        ),
    }
    server = Server().offer(
        requestBody=body(ref("User"), "application/merge-patch+json"),
        components={"schemas": schemas},
    )
    for patch in (
        {"bio": None, "home": None},
        {"home": {"city": "a", "floor": None}},
        {"labels": {"a": None}},
    ):
        assert json.loads(server.sent(patch).content) == patch
    # A list is replaced whole, so null removes nothing in it.
    validate = server.tools["op"].input_schema.validate
    assert validate({"past": [{"city": "a", "floor": None}]}).issues
    assert validate({"home": {"city": None}}).issues


@pytest.mark.parametrize(
    "own",
    [
        {"url": "https://files.test"},
        {"url": "/v2"},
        {"url": "https://listed.test"},
        {"url": "http://{name}.test", "variables": {"name": {"enum": ["files", "cdn"]}}},
    ],
    ids=str,
)
def test_a_call_for_another_server_is_refused(own):
    api = document({"/x": {"delete": {"servers": [own]}}})
    api["servers"] = [{"url": "https://listed.test"}, {"url": "http://api.test"}]
    server = Server()
    with pytest.warns(UserWarning, match="calls are refused"):
        result = tools_from(api, server.client).call("delete_x")
    assert (result.kind, server.requests) == ("tool_error", [])


def test_slashes_are_encoded_on_request_and_still_reach_no_other_route():
    server = Server()
    api = document({"/projects/{id}": {"get": {}}, "/projects/{id}/keys": {"get": {}}})
    tools = tools_from(api, server.client, encode_slashes=["id"])
    for value in ("group/sub/my app", "../admin", "a//b", "a/keys", "a%2F..%2Fb"):
        tools.call("get_projects_id", {"id": value})
    assert [r.url.raw_path for r in server.requests] == [b"/projects/group%2Fsub%2Fmy%20app"]
    with pytest.raises(ValueError, match="encode_slashes: no path has the variable di"):
        tools_from(api, server.client, encode_slashes=["di"])


@pytest.mark.parametrize(
    ("is_allowed", "query"), [(True, b"q=a%2Bb/5%25%26"), (False, b"q=a%252Bb%2F5%25%26")]
)
def test_allow_reserved_keeps_what_is_encoded_already(is_allowed, query):
    server = Server().offer(parameters=[parameter("query", "q", allowReserved=is_allowed)])
    assert server.sent({"q": "a%2Bb/5%&"}).url.query == query


@pytest.mark.parametrize(("version", "refused"), [("3.0.3", []), ("3.1.0", [("name",)])])
def test_the_siblings_of_a_reference_count_from_3_1(version, refused):
    name = ref("Name") | {"maxLength": 2, "description": "Whose."}
    limit = {"$ref": "#/components/parameters/Limit", "required": True}
    components = {"schemas": {"Name": STRING}, "parameters": {"Limit": parameter("query", "n")}}
    server = Server().offer(
        requestBody=body(record(name=name)),
        parameters=[limit],
        components=components,
        version=version,
    )
    assert server.refuses({"name": "long"}) == refused
    assert server.schema["properties"]["name"]["description"] == "Whose."


@pytest.mark.parametrize(("status", "delay"), [(503, "120"), (503, ""), (502, "120")])
def test_the_model_is_told_when_to_try_again(status, delay):
    busy = httpx.Response(
        status, text="db.internal", headers={"retry-after": delay} if delay else {}
    )
    result = Server(lambda _: busy).offer().call()
    assert result.kind == "tool_error"
    assert result.text.startswith(f"HTTP {status}")
    assert result.text.endswith("Retry-After: 120") == bool(delay)
    assert "db.internal" not in result.text
    assert isinstance(result.exception, httpx.HTTPStatusError)


LAMP = """
openapi: 3.0.3
paths:
  /lamp:
    post:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [on]
              properties:
                on: {type: boolean}
                mode: {type: string, enum: [on, off, auto]}
                level: {type: number, minimum: 0, maximum: .inf, default: .nan}
              example: {on: true}
      responses: {200: {description: Done}}
    get:
      parameters: [{in: query, name: on}]
"""


def test_what_yaml_misreads_loosens_only_its_place_and_is_named(caplog):
    yaml = pytest.importorskip("yaml")
    server = Server()
    with pytest.warns(
        UserWarning, match=r"GET /lamp.* query parameter .*True is no string; in YAML"
    ):
        tools = tools_from(yaml.safe_load(LAMP), server.client)
    arguments = {"on": True, "mode": "off", "level": 1e300}
    assert not tools.call("post_lamp", arguments).is_error
    assert json.loads(server.requests[0].content) == arguments
    assert tools.call("post_lamp", {"level": -1}).kind == "invalid_input"
    for place in ("schema/properties is ignored", "the enum of mode", "properties/level/maximum"):
        assert place in caplog.text


@pytest.mark.parametrize("amount", ["12345678901234567.89", "0.1000000000000000000001", "19.99"])
@pytest.mark.parametrize("content_type", ["application/json", FORM])
@pytest.mark.parametrize(
    "schema",
    [
        {"type": "number"},
        {"type": "number", "format": "decimal"},
        {"anyOf": [{"type": "number"}, STRING]},
    ],
    ids=str,
)
def test_a_number_keeps_its_digits_both_ways(amount, content_type, schema):
    answer = f'{{"paid":[{amount}]}}'
    headers = {"content-type": "application/json"}
    server = Server(lambda _: httpx.Response(200, text=answer, headers=headers)).offer(
        parameters=[parameter("query", "most", schema)],
        requestBody=body(record(amount=schema, count=INTEGER), content_type),
    )
    result = server.call(f'{{"most": {amount}, "amount": {amount}, "count": "1"}}')
    assert (result.text, result.data) == (answer, json.loads(answer))
    assert server.requests[0].url.params["most"] == amount
    sent = (
        f"amount={amount}&count=1"
        if content_type == FORM
        else f'{{"amount": {amount}, "count": 1}}'
    )
    assert server.requests[0].content.decode() == sent


def test_the_model_is_told_of_bytes_that_are_not_text():
    latin = httpx.Response(200, content=b"caf\xe9", headers={"content-type": "text/plain"})
    assert "not valid utf-8" in Server(lambda _: latin).offer().call().text


def test_a_repaired_number_keeps_its_digits():
    amount, number = "12345678901234567.89", {"type": "number"}
    server = Server().offer(
        requestBody=body(record(a=number, b={"type": "array", "items": number}))
    )
    sent = server.sent({"a": Decimal(amount), "b": f"[{amount}]"})
    assert sent.content.decode() == f'{{"a": {amount}, "b": [{amount}]}}'
