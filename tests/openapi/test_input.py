import json

import pydantic
import pytest

from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import INTEGER, STRING, Server, body, document, parameter, record, ref


def taking(schema, version="3.1.0", required=True, **schemas):
    return Server().offer(
        requestBody=body(schema, required=required),
        components={"schemas": schemas},
        version=version,
    )


def test_a_clash_gives_the_later_one_a_prefix_and_renames_nothing_else():
    server = Server().offer(
        "/x/{id}",
        parameters=[parameter("query", "id"), parameter("query", "query_id")],
        requestBody=body(record("id", id=STRING, body_id=STRING)),
    )
    keys = ["id", "query_query_id", "query_id", "body_body_id", "body_id"]
    assert list(server.schema["properties"]) == keys
    request = server.sent(dict(zip(keys, "abcde", strict=True)))
    assert request.url.raw_path == b"/x/a?id=b&query_id=c"
    assert json.loads(request.content) == {"id": "d", "body_id": "e"}


def test_an_operation_inherits_and_replaces_the_parameters_of_its_path():
    item = {
        "parameters": [{"$ref": "#/components/parameters/Page"}, parameter("query", "q")],
        "get": {"parameters": [parameter("query", "q", INTEGER, required=True)]},
    }
    page = parameter("query", "page", INTEGER, description="From 1.")
    api = document(
        {"/x": {"$ref": "#/components/pathItems/X"}},
        parameters={"Page": page},
        pathItems={"X": item},
    )
    assert tools_from(api, Server().client)["get_x"].input_schema.to_json_schema() == {
        "type": "object",
        "properties": {"page": INTEGER | {"description": "From 1."}, "q": INTEGER},
        "required": ["q"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "array", "items": INTEGER}, [1]),
        ({"type": ["string", "null"]}, None),
        ({"type": "object", "additionalProperties": INTEGER}, {"a": 1}),
        ({"oneOf": [record("a", a=INTEGER), record("b", b=INTEGER)]}, {"b": 1}),
        (record(a=INTEGER) | {"minProperties": 1}, {"a": 1}),
    ],
)
def test_a_body_that_is_no_plain_object_goes_under_body(schema, value):
    server = taking(schema)
    assert server.schema["required"] == ["body"]
    assert json.loads(server.sent({"body": value}).content) == value


def test_an_optional_body_is_sent_whole_or_not_at_all():
    pet = record("name", name=STRING, age=INTEGER)
    server = taking({"anyOf": [ref("Pet"), {"type": "null"}]}, required=False, Pet=pet)
    assert server.sent().content == b""
    assert json.loads(server.sent({"name": "Rex"}).content) == {"name": "Rex"}
    assert server.refuses({"age": 1})
    assert len(server.requests) == 2


def test_no_default_is_filled_in_and_the_media_type_is_the_documents():
    patch = body(record(age=INTEGER | {"default": 1}), "application/merge-patch+json")
    request = Server().offer(requestBody=patch).sent()
    assert request.content == b"{}"
    assert request.headers["content-type"] == "application/merge-patch+json"


def test_extra_keys_go_to_a_body_that_allows_them():
    server = taking(record(a=STRING) | {"additionalProperties": INTEGER})
    assert json.loads(server.sent({"a": "x", "b": 1}).content) == {"a": "x", "b": 1}
    assert server.refuses({"b": "x"}) == [("b",)]


def test_all_of_is_merged_and_read_only_properties_go_at_every_level():
    server = taking(
        ref("Pet"),
        Id=INTEGER | {"readOnly": True},
        Base=record("id", id=ref("Id"), name=STRING),
        Pet={
            "allOf": [
                ref("Base"),
                record("id", "name", name={"minLength": 2}, mother=ref("Pet")),
            ]
        },
    )
    assert list(server.schema["properties"]) == ["name", "mother"]
    assert '"id"' not in json.dumps(server.schema)
    pet = {"name": "Rex", "mother": {"name": "Bella", "mother": {"name": "Io"}}}
    assert json.loads(server.sent(pet).content) == pet
    assert server.refuses({"name": "R", "mother": {}}) == [("mother", "name"), ("name",)]


def test_all_of_may_extend_a_closed_object():
    closed = record(name=STRING) | {"additionalProperties": False}
    server = taking({"allOf": [ref("Base"), record(age=INTEGER)]}, Base=closed)
    assert server.schema["properties"] == {"name": STRING, "age": INTEGER}


def test_the_keywords_of_3_0():
    server = taking(
        record(
            "note",
            "owner",
            note=STRING | {"nullable": True, "example": "Hi", "xml": {}, "x-order": 1},
            owner={"allOf": [ref("Owner")], "nullable": True},
            size={"type": "number", "minimum": 0, "exclusiveMinimum": True}
            | {"maximum": 5, "exclusiveMaximum": False},
            nullable=STRING | {"nullable": False},
        ),
        version="3.0.3",
        Owner=record("name", name=STRING),
    )
    properties = server.schema["properties"]
    assert properties["note"] == {"anyOf": [STRING, {"type": "null"}], "examples": ["Hi"]}
    assert properties["size"] == {"type": "number", "exclusiveMinimum": 0, "maximum": 5}
    assert properties["nullable"] == STRING
    nulls = {"note": None, "owner": None}
    assert json.loads(server.sent(nulls).content) == nulls
    assert server.refuses(nulls | {"size": 0, "owner": {}}) == [("owner", "name"), ("size",)]


def test_overlapping_one_of_branches_and_a_discriminator():
    union = {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": {"propertyName": "kind"}}
    server = taking(
        record(n={"oneOf": [INTEGER, {"type": "number"}]}, pet=union),
        Cat=record("kind", kind=STRING),
        Dog=record("kind", kind=STRING),
    )
    sent = {"n": 5, "pet": {"kind": "Cat"}}
    assert json.loads(server.sent(sent).content) == sent


def test_a_one_of_that_only_chooses_a_key_stays_exclusive():
    choice = {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}
    server = taking(record(a=INTEGER, b=INTEGER) | choice)
    assert server.sent({"body": {"a": 1}})
    assert server.refuses({"body": {"a": 1, "b": 2}})


def test_only_the_components_in_use_are_shown_however_long_the_chain():
    chain = {f"Link{i}": record(next=ref(f"Link{(i + 1) % 300}")) for i in range(300)}
    server = taking(ref("Link0"), Unused=record(secret=STRING), **chain)
    assert "secret" not in json.dumps(server.schema)
    assert server.refuses({"next": {"next": 1}}) == [("next", "next")]


LIST, OBJECT = ["a", "b"], {"x": 1, "y": True}


@pytest.mark.parametrize(
    ("style", "explode", "expected"),
    [
        ("simple", False, ["5", "a,b", "x,1,y,true"]),
        ("simple", True, ["5", "a,b", "x=1,y=true"]),
        ("label", False, [".5", ".a,b", ".x,1,y,true"]),
        ("label", True, [".5", ".a.b", ".x=1.y=true"]),
        ("matrix", False, [";p=5", ";p=a,b", ";p=x,1,y,true"]),
        ("matrix", True, [";p=5", ";p=a;p=b", ";x=1;y=true"]),
    ],
)
def test_path_styles(style, explode, expected):
    declared = parameter("path", "p", {}, style=style, explode=explode)
    server = Server().offer("/x/{p}", parameters=[declared])
    paths = [server.sent({"p": value}).url.raw_path.decode() for value in (5, LIST, OBJECT)]
    assert paths == [f"/x/{text}" for text in expected]


@pytest.mark.parametrize(
    ("fields", "value", "expected"),
    [
        ({}, LIST, [("q", "a"), ("q", "b")]),
        ({}, OBJECT, [("x", "1"), ("y", "true")]),
        ({}, None, []),
        ({}, "", [("q", "")]),
        ({}, 0, [("q", "0")]),
        ({"explode": False}, "a,b", [("q", "a,b")]),
        ({"explode": False}, LIST, [("q", "a,b")]),
        ({"explode": False}, OBJECT, [("q", "x,1,y,true")]),
        ({"style": "spaceDelimited"}, LIST, [("q", "a b")]),
        ({"style": "pipeDelimited"}, LIST, [("q", "a|b")]),
        ({"style": "deepObject"}, {"x": 1, "y": {"gt": 2}}, [("q[x]", "1"), ("q[y][gt]", "2")]),
        ({"content": {"application/json": {}}}, OBJECT, [("q", '{"x":1,"y":true}')]),
    ],
)
def test_query_styles(fields, value, expected):
    server = Server().offer(parameters=[parameter("query", "q", {}, **fields)])
    assert server.sent({"q": value}).url.params.multi_items() == expected


@pytest.mark.parametrize(("value", "text"), [(["a,b"], "separates the items"), ([[1]], "nested")])
def test_a_value_that_its_style_would_change_is_refused(value, text):
    server = Server().offer(parameters=[parameter("query", "q", {}, explode=False)])
    assert text in server.call({"q": value}).text
    assert server.requests == []


@pytest.mark.parametrize(
    ("ours", "other", "value", "allowed"),
    [
        ("/jobs/{id}", "/jobs/{id}:cancel", "7:cancel", False),
        ("/jobs/{id}", "/jobs/{id}:cancel", "7:other", True),
        ("/jobs/{id}", "/jobs/{name}.{kind}", "a.json", False),
        ("/jobs/{id}", "/jobs/{name}.{kind}", ".json", True),
        ("/jobs/{id}", "/{kind}/count", "count", False),
        ("/jobs/{id}", "/users/me", "me", True),
        ("/jobs/{id}.json", "/jobs/{id}", "7", True),
        ("/jobs/.{id}", "/other", ".", False),
    ],
)
def test_a_path_value_never_selects_a_more_specific_route(ours, other, value, allowed):
    server = Server()
    api = document({ours: {"get": {"operationId": "op"}}, other: {"get": {}}})
    result = tools_from(api, server.client, operations=["op"]).call("op", {"id": value})
    assert len(server.requests) == allowed
    assert ("input validation failed: id: " in result.text) != allowed


@pytest.mark.parametrize(
    ("fields", "value", "query"),
    [
        ({"explode": False}, ["a b", "c&d"], "q=a%20b,c%26d"),
        ({"explode": False}, "a,b", "q=a%2Cb"),
        ({"style": "pipeDelimited"}, LIST, "q=a%7Cb"),
        ({"allowReserved": True}, "a/b:c&d=#+", "q=a/b:c%26d%3D%23%2B"),
        ({"style": "deepObject"}, [{"x": [1]}], "q%5B0%5D%5Bx%5D%5B%5D=1"),
        ({"content": {"text/plain": {}}}, "a b", "q=a%20b"),
    ],
)
def test_what_is_percent_encoded_in_a_query(fields, value, query):
    server = Server().offer(parameters=[parameter("query", "q", {}, **fields)])
    assert server.sent({"q": value}).url.query.decode() == query


@pytest.mark.parametrize(
    ("key", "arguments", "target"),
    [
        ("/x/{id}#variant", {"id": "1"}, "/x/1"),
        ("/x/{id}?acl", {"id": "1", "q": "a"}, "/x/1?acl&q=a"),
        ("/x?q=fixed", {}, "/x?q=fixed"),
        ("/x?kind=a&text={q}", {"text": "&"}, "/x?kind=a&text=%26"),
        ("/x{?q}", {"q": "a"}, "/x?q=a"),
        ("/é x", {}, "/%C3%A9%20x"),
    ],
)
def test_a_query_or_a_fragment_in_the_key_of_a_path(key, arguments, target):
    server = Server().offer(key, parameters=[parameter("query", "q")])
    assert server.sent(arguments).url.raw_path.decode() == target


@pytest.mark.parametrize("marked", [True, False], ids=["by the document", "by the user"])
def test_a_value_of_several_segments(marked):
    item = {"parameters": [parameter("path", "ref", **{"x-multi-segment": marked})], "get": {}}
    api = document({"/{repo}/refs/{ref}": item, "/{repo}/refs/{ref}/lock": item})
    server = Server()
    tools = tools_from(api, server.client, multi_segment=[] if marked else ["ref"])

    def call(ref, repo="r", tool="get_repo_refs_ref"):
        return tools.call(tool, {"repo": repo, "ref": ref})

    for value in (
        *("..", "a/../b", "a/.", "/a", "a/", "a//b", "a/%2e%2e/b", "a%2F..", "a/..;/b", "a\\b"),
        *("a/ .. /b", "a/lock", "a/b/LOCK", "a%2Flock"),
    ):
        assert [issue.path for issue in call(value).issues] == [("ref",)], value
    assert "use get_repo_refs_ref_lock" in call("a/lock").text
    assert call("a", repo="r/s").is_error
    assert server.requests == []

    call("heads/a b?/..c")
    call("heads/main", tool="get_repo_refs_ref_lock")
    assert [request.url.raw_path for request in server.requests] == [
        b"/r/refs/heads/a%20b%3F/..c",
        b"/r/refs/heads/main/lock",
    ]


@pytest.mark.parametrize(
    ("anchor", "reference"),
    [
        ({"$recursiveAnchor": True}, {"$recursiveRef": "#"}),
        ({"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}),
        ({"$anchor": "node"}, {"$ref": "#node"}),
        ({"$id": "urn:node"}, {"$ref": "urn:node"}),
        ({"$defs": {"Next": ref("Node")}}, {"$ref": "#/$defs/Next"}),
    ],
)
def test_each_way_for_a_component_to_refer_to_itself(anchor, reference):
    node = record("n", n=INTEGER, next=reference) | anchor
    server = taking(record(first=ref("Node")), Node=node)
    assert server.sent({"first": {"n": 1, "next": {"n": 2}}})
    assert server.refuses({"first": {"n": 1, "next": {}}}) == [("first", "next", "n")]


def pasted(leaf):
    """A schema with its own `$defs`, as FastAPI's `openapi_extra` takes one from pydantic."""
    line = pydantic.create_model("Line", part=pydantic.create_model("Part", id=leaf))
    return pydantic.create_model("Order", line=line).model_json_schema()


def order(id):
    return {"line": {"part": {"id": id}}}


def test_the_definitions_of_a_pasted_schema_refer_to_one_another():
    server = taking(pasted(int))
    assert json.loads(server.sent(order(1)).content) == order(1)
    assert server.refuses(order("a")) == [("line", "part", "id")]


def test_pasted_schemas_keep_their_own_definitions_of_one_name():
    server = taking(record(old=ref("Old"), new=ref("New")), Old=pasted(int), New=pasted(bool))
    assert server.sent({"old": order(7), "new": order(True)})
    assert server.refuses({"old": order(True)}) == [("old", "line", "part", "id")]


@pytest.mark.parametrize(
    "node",
    [
        record("n", n=INTEGER, next={"$ref": "#"}) | {"$id": "urn:node"},
        record("n", n=INTEGER, next={"$ref": "#node"}) | {"$anchor": "node"},
        record("n", n=INTEGER, next={"$ref": "#/$defs/Next"})
        | {"$id": "urn:node", "$defs": {"Next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}},
    ],
)
def test_a_pasted_schema_refers_to_its_own_root(node):
    server = taking(record("first", first=node))
    assert server.sent({"first": {"n": 1, "next": {"n": 2}}})
    assert server.refuses({"first": {"n": 1, "next": {}}}) == [("first", "next", "n")]


def test_a_pattern_from_a_python_server_takes_any_letter():
    assert taking(record(name=STRING | {"pattern": r"^\w+$"})).sent({"name": "Zoë"})


@pytest.mark.parametrize(
    ("others", "value", "query"),
    [
        ([], {"a": [1, 2]}, "q[a]=1&q[a]=2"),
        ([], [1, 2], "q[]=1&q[]=2"),
        ([], {"a": [{"b": [1]}]}, "q[a][0][b][]=1"),
        ([{"type": "array", "items": STRING}], {"a": [1, 2]}, "q[a][]=1&q[a][]=2"),
    ],
)
def test_a_list_in_a_deep_object_has_brackets_where_the_server_reads_them(others, value, query):
    declared = [
        parameter("query", name, schema, style="deepObject")
        for name, schema in zip(["q", "expand"], [{}, *others], strict=False)
    ]
    sent = Server().offer(parameters=declared).sent({"q": value})
    assert "&".join(map("=".join, sent.url.params.multi_items())) == query


def test_a_declared_name_may_start_as_one_of_the_clients_does():
    server = Server(params={"page": "1"}).offer(parameters=[parameter("query", "page[size]")])
    assert server.sent({"page[size]": "5"}).url.params["page[size]"] == "5"
