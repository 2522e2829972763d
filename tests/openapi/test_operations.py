import datetime
import re

import httpx
import pytest

from standard_tool import SchemaError, Toolset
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


def nested(depth):
    schema = STRING
    for _ in range(depth):
        schema = record(a=schema)
    return schema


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
        ("post /x", {"requestBody": body({"type": "array"}, "multipart/mixed")}, "no names"),
        ("post /x", {"requestBody": body({"$ref": "other.json#/Pet"})}, "never fetched"),
        ("post /x", {"requestBody": body(ref("Missing"))}, "points at nothing"),
        ("post /x", {"requestBody": body(nested(120))}, "nested more than 100 levels"),
        ("post /x", {"requestBody": body(nested(4000))}, "nested"),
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


def test_a_path_that_cannot_be_read_costs_only_itself():
    api = document({"/x": {"$ref": "other.json#/x"}, "/ok": {"get": {"parameters": None}}})
    with pytest.warns(UserWarning, match=r"the path /x gives no tools: .* never fetched"):
        assert names(api) == ["get_ok"]


def test_a_slip_in_a_schema_loosens_only_that_place(caplog):
    fields = {"a": {"type": "text"}, "b": STRING | {"required": True}, "c": {"pattern": "("}}
    server = Server().offer(requestBody=body(record(**fields)))
    assert server.sent({"a": 1, "c": "x"})
    assert server.refuses({"b": 1}) == [("b",)]
    assert "op (POST /x) is loosened at #/properties/a/type" in caplog.text


def test_only_a_tool_in_use_is_compiled(caplog):
    """A slip is logged when its schema is compiled, which shows when that is."""
    pet = record(pet=ref("Pet"), slip={"type": "text"})
    paths = {f"/{name}": {"post": {"requestBody": body(pet)}} for name in "ab"}
    tools = tools_from(document(paths, schemas={"Pet": record(whiskers=STRING)}), Server().client)
    assert len(tools.prefixed("pets_").search("whiskers")) == 2
    assert caplog.messages == []
    assert not tools.call("post_a").is_error
    assert ["post_a" in message for message in caplog.messages] == [True]


def test_hooks_and_approval_see_only_checked_and_repaired_arguments():
    server = Server().offer(parameters=[parameter("query", "n", {"type": "integer"})])
    seen = []
    tools = Toolset(
        [server.tools["op"].replace(needs_approval=True)],
        hooks=[lambda call: seen.append(call.result.kind if call.result else call.arguments)],
    )
    assert tools.call("op", {"n": "x"}).kind == "invalid_input"
    assert tools.call("op", {"n": "5"}).kind == "needs_approval"
    assert tools.call("op", {"n": 6.0}, approved=True).kind == "ok"
    assert seen == ["invalid_input", {"n": 5}, {"n": 6}]
    assert [request.url.query for request in server.requests] == [b"n=6"]


def test_what_version_3_2_adds():
    form = {"application/x-www-form-urlencoded": {"schema": {"type": "object"}}}
    lines = {"application/jsonl": {"$ref": "https://api.test/doc#/components/mediaTypes/Lines"}}
    item = {
        "get": {"parameters": [{"in": "querystring", "name": "filter", "content": form}]},
        "put": {"parameters": [{"in": "querystring", "name": "q", "content": {"text/json": {}}}]},
        "query": {"requestBody": {"content": lines}},
        "additionalOperations": {"COPY": {}},
    }
    api = document({"/x": item}, "3.2.0", mediaTypes={"Lines": {"itemSchema": STRING}})
    server = Server(params={"key": "k"})
    tools = tools_from(api | {"$self": "https://api.test/doc"}, server.client)
    assert tools["query_x"].annotations["readOnlyHint"]
    assert tools.call("get_x", {"filter": {"key": "mine"}}).is_error
    assert tools.call("query_x", {"body": [1]}).is_error

    tools.call("get_x", {"filter": {"a": [1, "&"]}})
    tools.call("put_x", {"q": ["&"]})
    tools.call("query_x", {"body": ["a"]})
    tools.call("copy_x")
    assert [(r.method, r.url.query, r.content) for r in server.requests] == [
        ("GET", b"key=k&a=1&a=%26", b""),
        ("PUT", b"key=k&%5B%22%26%22%5D", b""),
        ("QUERY", b"key=k", b'"a"\n'),
        ("COPY", b"key=k", b""),
    ]


def test_a_document_parsed_from_yaml():
    since = parameter("query", "since", STRING | {"default": datetime.date(2026, 3, 1)})
    server = Server().offer(parameters=[since], responses={200: {"description": "OK"}})
    assert server.schema["properties"]["since"]["default"] == "2026-03-01"


def test_what_is_not_a_document_or_a_ready_client():
    with pytest.raises(SchemaError, match=r"Swagger 2 .* swagger2openapi"):
        names({"swagger": "2.0", "paths": {}})
    with pytest.raises(SchemaError, match=r"must be 3\.0 or 3\.1 or 3\.2"):
        names({"openapi": "4.0.0", "paths": {}})
    with pytest.raises(TypeError, match="parse it first"):
        names("openapi.json")
    with pytest.raises(ValueError, match="no base_url"):
        tools_from(SHOP, httpx.Client(transport=httpx.MockTransport(print)))


def test_a_field_that_is_null_is_not_set(caplog):
    unset = dict.fromkeys(["$ref", "allOf", "oneOf", "anyOf", "not", "enum", "items", "title"])
    fields = record(type=STRING | unset | {"default": None}, free=None, nothing={"const": None})
    tags = parameter("query", "tags", {"type": "array"}, style=None, explode=None, content=None)
    operation = {"parameters": [tags], "requestBody": body(fields | unset), "responses": None}
    api = document({"/x": {"get": None, "post": operation, "servers": None}}, schemas=None)
    server, before = Server(), repr(api)
    [tool] = tools_from(api, server.client)

    assert tool.input_schema.to_json_schema()["properties"] == {
        "tags": {"type": "array"},
        "type": STRING | {"default": None},
        "free": {},
        "nothing": {"const": None},
    }
    tool.execute({"tags": [1, 2]})
    assert server.requests[0].url.query == b"tags=1&tags=2"
    assert (caplog.messages, repr(api)) == ([], before)


@pytest.mark.parametrize("discriminator", ["kind", {"mapping": {"cat": "Cat"}}])
def test_a_discriminator_that_names_no_property_is_ignored(discriminator):
    pet = record(kind=STRING) | {"discriminator": discriminator}
    schemas = {"Pet": pet, "Cat": {"allOf": [ref("Pet")]}}
    server = Server().offer(requestBody=body(ref("Pet")), components={"schemas": schemas})
    assert server.sent({"kind": "cat"})


def test_definitions_of_one_name_are_numbered():
    schemas = {name: record(label={"title": name}) for name in "ABC"}
    fields = record(**{name: ref(f"{name}/properties/label") for name in schemas})
    server = Server().offer(requestBody=body(fields), components={"schemas": schemas})
    assert list(server.schema["$defs"]) == ["label", "label_2", "label_3"]
