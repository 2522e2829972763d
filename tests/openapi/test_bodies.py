import base64
import email
import io
import json
from urllib.parse import parse_qsl

import flask
import flask_smorest
import httpx
import marshmallow
import pytest
from fastapi import FastAPI, Form, UploadFile
from fastapi.testclient import TestClient
from werkzeug.wrappers import Request

from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import INTEGER, STRING, Server, body, document, parameter, record, ref

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
BINARY = {"type": "string", "format": "binary"}
DEEP = {"style": "deepObject", "explode": True}
PNG = b"\x89PNG\r\n\x00\xff"


def file(name="cat.png", data=PNG):
    return {"filename": name, "base64": base64.b64encode(data).decode()}


def taking(content_type, schema, **encoding):
    content = {content_type: {"schema": schema, "encoding": encoding}}
    return Server().offer(requestBody={"required": True, "content": content})


def offering(**content):
    media = {content_type: {"schema": schema} for content_type, schema in content.items()}
    return Server().offer(requestBody={"required": True, "content": media})


def parts(request):
    """The fields and the files, as Werkzeug reads them."""
    with Request.from_values(
        input_stream=io.BytesIO(request.content),
        content_type=request.headers["content-type"],
        method="POST",
    ) as parsed:
        files = parsed.files.items(multi=True)
        return list(parsed.form.items(multi=True)), [
            (name, each.filename, each.content_type, each.read()) for name, each in files
        ]


@pytest.mark.parametrize(
    ("encoding", "value", "expected"),
    [
        ({}, "é &a=+1", [("f", "é &a=+1")]),
        ({}, False, [("f", "false")]),
        ({}, None, []),
        ({}, [1, 2], [("f", "1"), ("f", "2")]),
        ({}, {"a": [1]}, [("f", '{"a":[1]}')]),
        ({}, [{"a": 1}], [("f", '{"a":1}')]),
        ({"contentType": "application/json"}, "a", [("f", '"a"')]),
        ({"explode": False}, [1, 2], [("f", "1,2")]),
        ({"explode": True}, {"a": 1}, [("a", "1")]),
        ({"style": "pipeDelimited"}, [1, 2], [("f", "1|2")]),
        (DEEP, "", [("f", "")]),
        (DEEP, ["a", "b"], [("f[]", "a"), ("f[]", "b")]),
        (DEEP, [{"a": {"b": 1}}, {"c": [2]}], [("f[0][a][b]", "1"), ("f[1][c][]", "2")]),
    ],
)
def test_a_forms_field_follows_its_encoding(encoding, value, expected):
    request = taking(FORM, record(f={}), f=encoding).sent({"f": value})
    assert request.headers["content-type"] == FORM
    assert parse_qsl(request.content.decode(), keep_blank_values=True) == expected


def test_a_field_that_cannot_be_written_is_reported_at_its_key_in_the_input():
    form = {"schema": record(id={}), "encoding": {"id": DEEP}}
    server = Server().offer("/x/{id}", requestBody={"content": {FORM: form}})
    assert server.refuses({"id": "1", "body_id": {"a][admin": 1}}) == [("body_id",)]
    assert server.requests == []


@pytest.mark.parametrize(
    ("method", "schema"), [("get", record()), ("post", record() | {"additionalProperties": False})]
)
def test_an_optional_form_with_no_fields_is_neither_offered_nor_sent(method, schema):
    server = Server()
    operation = {"operationId": "op", "requestBody": body(schema, FORM, required=False)}
    tools = tools_from(document({"/x": {method: operation}}), server.client)
    assert tools["op"].input_schema.to_json_schema()["properties"] == {}
    assert not tools.call("op").is_error
    assert (server.requests[0].content, server.requests[0].headers.get("content-type")) == (
        b"",
        None,
    )


def test_a_form_that_is_a_union_goes_under_body():
    server = taking(MULTIPART, {"oneOf": [record("url", url=STRING), record("pic", pic=BINARY)]})
    assert parts(server.sent({"body": {"url": "u"}})) == ([("url", "u")], [])
    assert parts(server.sent({"body": {"pic": file()}}))[1] == [
        ("pic", "cat.png", "image/png", PNG)
    ]
    assert server.refuses({"body": {"pic": file("")}}) == [("body", "pic", "filename")]


def test_a_multipart_form():
    schema = record(
        pics={"type": "array", "items": BINARY}, n=INTEGER, about=record(a=STRING), link=record()
    )
    server = taking(MULTIPART, schema, link=DEEP, pics={"contentType": "image/jpeg, image/png"})
    sent = {"pics": [file(), file("é.exe")], "n": 1, "about": {"a": "é"}, "link": {"on": True}}
    request = server.sent(sent)
    assert parts(request) == (
        [("n", "1"), ("about", '{"a":"é"}'), ("link[on]", "true")],
        [("pics", "cat.png", "image/png", PNG), ("pics", "é.exe", "image/jpeg", PNG)],
    )
    assert b'name="about"\r\nContent-Type: application/json' in request.content
    assert parts(server.sent({})) == ([], [])


@pytest.mark.parametrize(
    ("name", "schema", "encoding"),
    [
        ("pic", BINARY | {"nullable": True}, {}),
        ("pic", STRING | {"contentMediaType": "image/png"}, {}),
        ("pic", {"description": "A picture."}, {}),
        ("pic", STRING, {"contentType": "image/*"}),
        ("file", STRING, {}),
    ],
)
def test_each_way_to_declare_a_file(name, schema, encoding):
    server = taking(MULTIPART, record(**{name: schema}), **{name: encoding})
    assert parts(server.sent({name: file()}))[1] == [(name, "cat.png", "image/png", PNG)]


@pytest.mark.parametrize(
    ("value", "path"),
    [
        (__file__, ("pic",)),
        (file("../cat.png"), ("pic", "filename")),
        (file("a\\b"), ("pic", "filename")),
        (file("a\r\nX: y"), ("pic", "filename")),
        (file(".."), ("pic", "filename")),
        (file() | {"base64": "not base64!"}, ("pic", "base64")),
        (file() | {"base64": "é"}, ("pic", "base64")),
    ],
    ids=range(7),
)
def test_a_file_is_base64_with_a_plain_name(value, path):
    server = taking(MULTIPART, record(pic=BINARY))
    assert server.refuses({"pic": value}) == [path]
    assert server.requests == []


def test_a_component_is_a_file_only_in_a_multipart_body():
    paths = {
        f"/{name}": {"post": {"operationId": name, "requestBody": body(ref("Pic"), content_type)}}
        for name, content_type in (("json", "application/json"), ("form", MULTIPART))
    }
    tools = tools_from(document(paths, schemas={"Pic": record(pic=BINARY)}), Server().client)
    assert not tools.call("json", {"pic": "text"}).is_error
    assert not tools.call("form", {"pic": file()}).is_error


def test_fastapi_takes_the_forms_and_the_uploads():
    app = FastAPI()

    @app.post("/login", operation_id="login")
    def login(user: str = Form(), scopes: list[int] = Form()):  # noqa: B008
        return [user, scopes]

    @app.post("/upload", operation_id="upload")
    def upload(pics: list[UploadFile], extra: UploadFile | None = None, note: str = Form()):
        return [note, [(each.filename, each.file.read() == PNG) for each in [*pics, extra]]]

    # The client's own content type must not replace the one that names the boundary.
    with TestClient(app, headers={"content-type": "application/json"}) as client:
        tools = tools_from(app.openapi(), client)
        assert tools.call("login", {"user": "a&b é", "scopes": [1, 2]}).data == ["a&b é", [1, 2]]
        sent = {"pics": [file()], "extra": file("b"), "note": "hi"}
        assert tools.call("upload", sent).data == ["hi", [["cat.png", True], ["b", True]]]


PATCH, MERGE = "application/json-patch+json", "application/merge-patch+json"
LIST, OBJECT = {"type": "array"}, {"type": "object"}


@pytest.mark.parametrize(
    ("offered", "value", "content_type", "content"),
    [
        ({PATCH: OBJECT, MERGE: OBJECT}, {}, MERGE, b"{}"),
        ({"application/apply-patch+yaml": OBJECT, PATCH: {}, MERGE: {}}, {}, MERGE, b"{}"),
        ({PATCH: LIST, MERGE: OBJECT}, [], PATCH, b"[]"),
        ({FORM: OBJECT, "application/json": OBJECT}, {}, "application/json", b"{}"),
        ({"application/yaml": OBJECT}, {"a": 1}, "application/yaml", b'{"a": 1}'),
        ({"text/plain": STRING}, "a\r\n", "text/plain", b"a\r\n"),
        ({"text/plain": STRING | {"nullable": True}}, None, "text/plain", b""),
        ({"text/csv": {}}, "é", "text/csv; charset=utf-8", "é".encode()),
        ({"application/xml": record(a=STRING)}, "<a/>", "application/xml", b"<a/>"),
        (
            {"application/x-ndjson": OBJECT},
            [{}, {"a": 1}],
            "application/x-ndjson",
            b'{}\n{"a":1}\n',
        ),
        ({"application/json-seq": INTEGER}, [1], "application/json-seq", b"\x1e1\n"),
        ({"application/octet-stream": BINARY}, file(), "application/octet-stream", PNG),
        ({"image/jpeg": {}, "image/png": {}}, file(), "image/png", PNG),
        ({"*/*": BINARY}, file(), "image/png", PNG),
    ],
)
def test_the_media_type_of_a_body(offered, value, content_type, content):
    request = offering(**offered).sent({"body": value})
    assert (request.headers["content-type"], request.content) == (content_type, content)


def test_a_form_with_a_file_is_sent_as_multipart_where_both_are_offered():
    server = offering(**dict.fromkeys([FORM, MULTIPART], record(pic=BINARY)))
    assert parts(server.sent({"pic": file()}))[1] == [("pic", "cat.png", "image/png", PNG)]


PETS = {
    "Pet": record("kind", kind=STRING, name=STRING)
    | {"discriminator": {"propertyName": "kind", "mapping": {"dog": "Dog", "Pet": "gone.json"}}},
    "Cat": {"allOf": [ref("Pet"), record("lives", lives=INTEGER, size=INTEGER)]},
    "Kitten": {"allOf": [ref("Cat"), record(weeks=INTEGER)]},
    "Dog": {"allOf": [ref("Pet"), record(size=STRING)]},
}


@pytest.mark.parametrize("nested", [False, True])
def test_a_discriminator_on_a_parent_offers_each_childs_fields(nested):
    server = Server().offer(
        parameters=[parameter("query", "q")],
        requestBody=body(record(pet=ref("Pet")) if nested else ref("Pet")),
        components={"schemas": PETS},
    )

    def placed(pet):
        return {"pet": pet} if nested else pet

    assert '"weeks"' in json.dumps(server.schema)
    for pet in (
        {"kind": "Cat", "lives": 9, "size": 1},
        {"kind": "Kitten", "lives": 9, "weeks": 2},
        {"kind": "dog", "size": "big", "name": "Rex"},
        {"kind": "Pet", "name": "Io"},
    ):
        assert json.loads(server.sent(placed(pet) | {"q": "a"}).content) == placed(pet)
    for pet in ({"kind": "Cat"}, {"kind": "dog", "size": 1}, {"lives": 9}):
        assert server.refuses(placed(pet))
    if not nested:
        assert server.refuses({"kind": "Cat"}) == [("lives",)]


def test_a_parent_may_list_the_children_that_extend_it():
    schemas = PETS | {"Pet": PETS["Pet"] | {"oneOf": [ref("Cat"), ref("Dog")]}}
    server = Server().offer(requestBody=body(ref("Pet")), components={"schemas": schemas})
    assert server.sent({"body": {"kind": "Cat", "lives": 9}})
    assert server.refuses({"body": {"kind": "Cat", "size": 1}})
    child = Server().offer(requestBody=body(ref("Cat")), components={"schemas": schemas})
    assert set(child.schema["properties"]) == {"kind", "name", "lives", "size"}


def test_json_gives_way_to_a_multipart_form_when_a_file_is_given():
    """drf-spectacular offers one schema in all three types."""
    schema = record("n", n=INTEGER, pic=BINARY, more={"type": "array", "items": BINARY})
    server = offering(**dict.fromkeys(["application/json", FORM, MULTIPART], schema))
    assert json.loads(server.sent({"n": 1, "pic": "a"}).content) == {"n": 1, "pic": "a"}
    for name, value in ("pic", file()), ("more", [file()]):
        sent = server.sent({"n": 1, name: value})
        assert parts(sent) == ([("n", "1")], [(name, "cat.png", "image/png", PNG)])


def test_a_multipart_form_with_other_fields_adds_nothing_to_json():
    offered = {"application/json": record(n=INTEGER), MULTIPART: record(about=STRING, pic=BINARY)}
    assert offering(**offered).schema["properties"] == {"n": INTEGER}


@pytest.mark.parametrize("value", [{"a": 1}, {"filename": 1, "base64": 2}])
def test_a_part_with_no_type_may_be_json(value):
    [(_, text)], _ = parts(taking(MULTIPART, record(about={})).sent({"about": value}))
    assert json.loads(text) == value


def test_another_multipart_type_with_named_parts():
    server = taking("multipart/mixed", record(about=record(), pic=BINARY))
    sent = server.sent({"about": {"a": 1}, "pic": file()})
    head = f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + sent.content)
    assert [(p.get_content_type(), p.get_payload(decode=True)) for p in message.walk()] == [
        ("multipart/mixed", None),
        ("application/json", b'{"a":1}'),
        ("image/png", PNG),
    ]


@pytest.mark.parametrize("locations", [("form", "files"), ("files", "form")])
def test_flask_smorest_takes_a_form_beside_an_upload(locations):
    fields = {
        "form": {"n": marshmallow.fields.Integer(required=True)},
        "files": {"pic": flask_smorest.fields.Upload(required=True)},
    }

    def view(first, second):
        given = first | second
        return [given["n"], given["pic"].read() == PNG]

    blueprint = flask_smorest.Blueprint("pics", __name__)
    for location in locations:
        schema = marshmallow.Schema.from_dict(fields[location], name=location)
        view = blueprint.arguments(schema, location=location)(view)
    blueprint.post("/pics")(view)
    app = flask.Flask(__name__)
    app.config.update(API_TITLE="Pics", API_VERSION="1", OPENAPI_VERSION="3.0.3")
    api = flask_smorest.Api(app)
    api.register_blueprint(blueprint)

    client = httpx.Client(transport=httpx.WSGITransport(app), base_url="http://app")
    tools = tools_from(api.spec.to_dict(), client)
    assert tools.call("post_pics", {"n": 1, "pic": file()}).data == [1, True]
    assert [issue.path for issue in tools.call("post_pics", {"n": 1}).issues] == [("pic",)]
