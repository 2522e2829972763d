import asyncio
import gzip
import json
import pickle
import tracemalloc
from itertools import repeat

import httpx
import httpx2
import pytest
from mcp import Client
from starlette.testclient import TestClient

from standard_tool import Limits, Media, Toolset
from standard_tool._tools import data_to_serve
from standard_tool.integrations import http, mcp
from standard_tool.integrations.openapi import tools_from
from tests.openapi.mock import Server, document, parameter

JSON = {"content-type": "application/json"}
API = document({"/x": {"get": {"operationId": "read"}, "post": {"operationId": "write"}}})
KEY = "k3y/with+signs=="


def answering(status, **fields):
    return Server(lambda _: httpx.Response(status, **fields)).offer().call()


@pytest.fixture(params=["sync", "async", "httpx2"])
def streaming(request):
    """Call a tool whose answer comes in `chunks`."""
    library = httpx2 if request.param == "httpx2" else httpx

    def call(name, chunks, headers=JSON, status=200, **options):
        async def each():
            for chunk in chunks:
                yield chunk

        is_async = request.param == "async"
        response = library.Response(
            status, headers=headers, content=each() if is_async else iter(chunks)
        )
        client = (library.AsyncClient if is_async else library.Client)(
            transport=library.MockTransport(lambda _: response), base_url="http://api.test"
        )
        result = asyncio.run(tools_from(API, client, **options).acall(name))
        assert response.is_closed
        return result

    return call


@pytest.mark.parametrize(
    ("content_type", "content", "data"),
    [
        ("application/hal+json; charset=utf-8", b"[1]", [1]),
        ("application/json", b"\xef\xbb\xbf[1]", [1]),
        ("application/json; charset=latin-1", '["é"]'.encode(), ["é"]),
        ("application/json", b"Created", "Created"),
        ("application/json", b"[NaN]", "[NaN]"),
        ("application/json", b'["\\ud800"]', '["\\ud800"]'),
        pytest.param("application/json", b"[" * 999 + b"]" * 999, "[" * 999 + "]" * 999, id="deep"),
        ("text/csv", b"[1]", "[1]"),
        ("text/plain", b"a\xff", "a\ufffd"),
        ("application/xml", b"[1]", "[1]"),
        ("application/xml", b"<a>\xe9</a>", "<a>\ufffd</a>"),
        ("application/json; charset=utf-16", '["é"]'.encode("utf-16"), ["é"]),
        ("application/vnd.diff; charset=utf-8", b"+a", "+a"),
    ],
)
def test_a_success_is_one_whatever_its_body(content_type, content, data):
    result = answering(201, content=content, headers={"content-type": content_type})
    assert (result.is_error, result.data) == (False, data)


@pytest.mark.parametrize(
    ("headers", "media_type", "name"),
    [
        ({"content-type": "application/pdf;charset=UTF-8"}, "application/pdf", None),
        ({"content-type": "image/png", "link": "</x>; rel=next"}, "image/png", None),
        (JSON, "application/octet-stream", None),
        ({"content-type": "what, ever"}, "application/octet-stream", None),
        (
            {"content-disposition": "attachment; filename*=UTF-8''..%2F%C3%A9.pdf"},
            "application/octet-stream",
            "é.pdf",
        ),
    ],
)
def test_a_binary_answer_is_media(headers, media_type, name):
    result = answering(201, content=b"%PDF\xff", headers=headers)
    assert result.media == (Media(b"%PDF\xff", media_type, name),)
    assert result.data == {"media_type": media_type, "name": name, "size": 5}


def test_the_model_is_told_where_the_next_page_is():
    link = '<http://api.test/x?page=2>; rel="next"'
    headers = {
        "link": link,
        "x-next-page": "2",
        "x-total-count": "9",
        "set-cookie": "a=b",
        "etag": "e",
    }
    result = answering(200, json=[1], headers=headers)
    assert result.data == [1]
    assert result.text == f"[1]\n\nLink: {link}\nX-Next-Page: 2\nX-Total-Count: 9"


@pytest.mark.parametrize(
    ("names", "is_shown"),
    [
        ("X-Has-More X-Next Next-Range X-Pagination X-Pagination-Next X-Ms-Continuation", True),
        ("X-Total X-Total-Results X-Wp-Totalpages X-Page X-Page-Size X-Per-Page X-Nexttoken", True),
        ("X-Nextjs-Cache X-Page-Speed X-Total-Time X-Auth-Token X-Geo-Location X-Homepage", False),
    ],
)
def test_which_headers_are_about_paging(names, is_shown):
    text = answering(200, json=[], headers=dict.fromkeys(names.split(), "1")).text
    assert text.splitlines()[2:] == [f"{name}: 1" for name in names.split() if is_shown]


@pytest.mark.parametrize("status", [201, 202, 303])
def test_the_model_is_told_where_a_write_went(status):
    result = answering(status, headers={"location": "/x/7"})
    assert (result.is_error, result.data) == (False, None)
    assert result.text.endswith("\n\nLocation: /x/7")


def test_a_model_that_may_send_if_match_is_shown_the_etag():
    server = Server(lambda _: httpx.Response(200, json=1, headers={"etag": '"v1"'}))
    server.offer(
        parameters=[parameter("header", "If-Match")], options={"offer_headers": ["If-Match"]}
    )
    assert server.call().text == '1\n\nEtag: "v1"'


def test_an_answer_is_put_together_and_decompressed(streaming):
    packed = gzip.compress(json.dumps(list(range(999))).encode())
    headers = JSON | {"content-encoding": "gzip"}
    assert streaming("read", [packed[:9], packed[9:]], headers).data == list(range(999))
    assert streaming("read", [b"[1,", b"2]"], max_answer_bytes=5).data == [1, 2]
    assert streaming("read", [b"oops"], status=500).exception.response.text == "oops"


def test_an_endless_answer_is_given_up_at_the_limit(streaming):
    result = streaming("read", repeat(b"1" * 100), max_answer_bytes=1000)
    assert result.is_error
    assert "larger than 1,000 bytes" in result.text


def test_a_small_answer_that_inflates_is_given_up_at_the_limit(streaming):
    packed = gzip.compress(bytes(30_000_000))
    tracemalloc.start()
    try:
        result = streaming("read", [packed], {"content-encoding": "gzip"}, max_answer_bytes=100_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "larger than 100,000 bytes" in result.text
    assert peak < 10_000_000


def broken():
    yield b"[1"
    raise httpx.ReadTimeout("db.internal")


@pytest.mark.parametrize(
    ("chunks", "headers"),
    [
        (broken, JSON),
        (lambda: [b"1" * 11], JSON),
        (lambda: [b"not gzip"], {"content-encoding": "gzip"}),
        (lambda: [b"1"], {"content-encoding": "gzip, gzip"}),
        (lambda: repeat(b""), {"content-type": "text/event-stream"}),
    ],
)
def test_a_body_that_cannot_be_read_fails_a_read_but_not_a_write(streaming, chunks, headers):
    read, write = (streaming(n, chunks(), headers, max_answer_bytes=10) for n in ("read", "write"))
    assert read.is_error
    assert (write.is_error, write.data) == (False, None)
    assert "HTTP 200 OK: the request succeeded, but the answer" in write.text
    assert "db.internal" not in read.text + write.text


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    "echo",
    [KEY, KEY.replace("/", "\\/"), KEY.replace("=", "\\u003D"), "k3y%2fwith%2bsigns%3d%3d",
     "k3y%252Fwith%252Bsigns%253D%253D", KEY.replace("/", "&#x2F;")],
)  # fmt: skip
@pytest.mark.parametrize(
    "options",
    [
        {"params": {"api_key": KEY}},
        {"base_url": "http://api.test?token=k3y%2Fwith%2Bsigns%3D%3D"},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"cookies": {"session": KEY}},
        {"auth": (KEY, "")},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_credential_is_blanked_however_it_is_echoed(status, echo, options):
    content = f'{{"you": ["{echo}"]}}'.encode()
    response = httpx.Response(status, content=content, headers=JSON | {"link": f"</{echo}>"})
    result = Server(lambda _: response, **options).offer().call()
    assert "k3y" not in result.text
    assert result.data == (json.loads(content) if status == 200 else None)
    assert result.text.count("[redacted]") == 2


def test_a_success_keeps_the_clients_settings_and_loses_its_query_only_in_links():
    def page(request):
        return httpx.Response(
            200, json={"next": f"{request.url}&p=2", "seen": "2026-03-01 acme-corp"}
        )

    server = Server(
        page,
        params={"appid": "0123456789", "key": "abc", "v": "2"},
        headers={"X-Version": "2026-03-01", "X-Tenant": "acme-corp"},
    )
    assert json.loads(server.offer().call().text) == {
        "next": "http://api.test/x?appid=[redacted]&key=[redacted]&v=2&p=2",
        "seen": "2026-03-01 acme-corp",
    }


@pytest.mark.parametrize("max_text", [None, 60])
def test_a_server_passes_on_no_credential_that_is_in_the_data(max_text):
    page = {"next": "/x?api_key=0123456789", "items": list(range(99))}
    server = Server(lambda _: httpx.Response(200, json=page), params={"api_key": "0123456789"})
    tools = Toolset(server.offer().tools, limits=Limits(max_text=max_text))
    assert tools.call("op").data == tools["op"].execute({}) == page

    async def over_mcp(served, name, arguments):
        async with Client(mcp.server(served, name="api")) as client:
            return (await client.call_tool(name, arguments)).model_dump_json()

    for sent in (
        asyncio.run(over_mcp(tools, "op", {})),
        asyncio.run(over_mcp(tools.searchable(), "call_tool", {"name": "op", "arguments": {}})),
        TestClient(http.app(tools)).post("/tools/op", json={}).text,
        data_to_serve(pickle.loads(pickle.dumps(tools.call("op")))),
    ):
        assert "api_key=[redacted]" in sent
        assert "0123456789" not in sent
