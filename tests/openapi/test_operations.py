import datetime
import re

import httpx
import pytest

from standard_tool import SchemaError
from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import STRING, Server, body, document, parameter, record, ref

SHOP = document(
    {
        "x-note": "not a path",
        "/pets": {
            "summary": "Pets",
            "get": {"operationId": "pets.list", "summary": "List pets", "tags": ["read"]},
            "post": {"operationId": "pets/list", "summary": "Add", "description": "Add a pet."},
        },
        "/pets/{pet_id}": {"delete": {}},
    }
)


def names(document, **options):
    return [t.name for t in tools_from(document, Server().client, **options)]


def test_names_descriptions_and_hints():
    tools = tools_from(SHOP, Server().client)
    assert [(t.name, t.title, t.description, dict(t.annotations or {})) for t in tools] == [
        ("pets_list", "List pets", "List pets", {"readOnlyHint": True}),
        ("pets_list_2", "Add", "Add\n\nAdd a pet.", {}),
        (
            "delete_pets_pet_id",
            None,
            "DELETE /pets/{pet_id}",
            {"destructiveHint": True, "idempotentHint": True},
        ),
    ]


def test_every_name_suits_every_provider():
    ids = ["2fa", "ペット", "犬", "x" * 70 + "a", "x" * 70 + "b", "y" * 64, "y" * 64]
    found = names(document({f"/{i}": {"get": {"operationId": id}} for i, id in enumerate(ids)}))
    assert len(found) == len(ids)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in found)


def test_selection():
    wanted = ["DELETE /pets/{pet_id}", "pets/list", "pets_list_2"]
    assert names(SHOP, operations=wanted) == ["delete_pets_pet_id", "pets_list_2"]
    assert names(SHOP, operations="pets.list") == ["pets_list"]
    assert names(SHOP, operations=[]) == []
    assert names(SHOP, operations=lambda o: "read" in o.get("tags", ())) == ["pets_list"]
    assert names(SHOP, operations=lambda o: o["method"] == "POST") == ["pets_list_2"]
    with pytest.raises(ValueError, match=r"no operation 'pets'; it has: pets_list, "):
        names(SHOP, operations=["pets"])


@pytest.mark.parametrize(
    ("route", "operation", "reason"),
    [
        ("post /x", {"requestBody": body({}, "multipart/form-data")}, "multipart/form-data"),
        ("post /x", {"requestBody": body({"$ref": "other.json#/Pet"})}, "never fetched"),
        ("post /x", {"requestBody": body(ref("Missing"))}, "points at nothing"),
        ("post /x", {"requestBody": body(record(a={"type": "text"}))}, ""),
        ("post /x", {"requestBody": body({"properties": ["a"]})}, "malformed"),
        ("post /x", {"requestBody": {"$ref": "#/paths/~1x/post/requestBody"}}, "itself"),
        ("get /x", {"parameters": [{"name": "a"}]}, "malformed"),
        ("get /x", {"parameters": [{"in": "body", "name": "a"}]}, "location body"),
        ("get /x", {"parameters": [parameter("query", "a", style="matrix")]}, "style matrix"),
        ("get /x", {"parameters": [parameter("header", "If-Match", required=True)]}, "If-Match"),
        (
            "get /x",
            {"parameters": [parameter("query", "a", {"type": "array", "items": record(b=STRING)})]},
            "list of lists or objects",
        ),
        ("get /x", {"responses": {"200": {"content": {"image/png": {}}}}}, "image/png"),
        ("get /x", {"responses": {"200": {"content": {"text/event-stream": {}}}}}, "stream"),
        ("trace /x", {}, "credentials"),
        ("get http://other.test/x", {}, "one slash"),
        ("get //other.test/x", {}, "one slash"),
    ],
)
def test_what_cannot_be_expressed_is_reported_by_name(route, operation, reason):
    method, path = route.split()
    api = document({"/ok": {"get": {}}, path: {method: {"operationId": "odd", **operation}}})
    report = rf"odd \({method.upper()} {path}\) cannot be a tool: .*{reason}"

    with pytest.warns(UserWarning, match=report) as caught:
        assert names(api) == ["get_ok"]
    assert caught[0].filename == __file__
    with pytest.raises(SchemaError, match=report):
        names(api, operations=["odd"])
    assert names(api, operations=["get_ok"]) == ["get_ok"]


def test_a_document_parsed_from_yaml():
    since = parameter("query", "since", STRING | {"default": datetime.date(2026, 3, 1)})
    server = Server().offer(parameters=[since], responses={200: {"description": "OK"}})
    assert server.schema["properties"]["since"]["default"] == "2026-03-01"


def test_what_is_not_a_document_or_a_ready_client():
    with pytest.raises(SchemaError, match=r"must be 3\.0 or 3\.1"):
        names({"swagger": "2.0", "paths": {}})
    with pytest.raises(TypeError, match="parse it first"):
        names("openapi.json")
    with pytest.raises(ValueError, match="no base_url"):
        tools_from(SHOP, httpx.Client(transport=httpx.MockTransport(print)))
