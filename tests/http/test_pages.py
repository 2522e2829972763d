"""How tools and their results are shown."""

import json

import pytest
from starlette.testclient import TestClient

from standard_tool import Media
from standard_tool.integrations.http import app
from tests.http.desk import PNG, SVG, Desk
from tests.http.pages import STRING, Page, array, record, site


def result_of(value, **options):
    return Page(site(None, lambda: value, **options)).send()


@pytest.mark.parametrize(
    ("value", "words"),
    [(None, "nothing"), ([], "an empty list"), ({}, "an empty record"), ("", "empty text")],
)
def test_an_empty_result_is_put_in_words(value, words):
    assert (
        result_of(value).text(**{"class": "empty"}) == f"The tool finished, and returned {words}."
    )


@pytest.mark.parametrize(("value", "text"), [("a\n  b\n", "a\n  b\n"), (0, "0"), (False, "No")])
def test_a_scalar_is_shown_as_it_is(value, text):
    page = result_of(value)
    assert [e["text"] for e in page.elements if e.get("class") in ("text", "number")] == [text]
    assert json.loads(page.find(tag="pre")["text"]) == value


def test_a_list_of_objects_is_a_table_at_any_depth():
    rows = [{"unit_price": 1.5}, {"unit_price": 2, "x_y": True}]
    schema = record(rows=array(record(unit_price={})))
    page = result_of({"rows": rows}, output_schema=schema)
    assert [e["text"] for e in page.all(tag="th")] == ["Unit price", "x_y"]
    assert [e["text"].strip() for e in page.all(tag="td")] == ["1.5", "Nothing", "2", "Yes"]
    assert page.find(tag="pre")["parent"]["tag"] == "details"


def test_a_huge_or_deep_result_is_cut_but_its_json_is_whole():
    deep = 1
    for _ in range(190):
        deep = [deep]
    value = [deep, *range(10_100)]
    page = result_of(value)
    assert "more, in the raw JSON" in page.text(id="result")
    assert json.loads(page.find(tag="pre")["text"]) == value


def test_an_image_is_shown_and_all_media_download():
    page = Page(TestClient(app(Desk().tools)), "chart").send()
    links = [e["href"] for e in page.all(tag="a") if "download" in e]
    assert [e["src"] for e in page.all(tag="img")] == links[:1]
    image, drawing = map(page.client.get, links)
    assert (image.content, image.headers["content-type"]) == (PNG, "image/png")
    assert (drawing.content, drawing.headers["content-type"]) == (SVG, "application/octet-stream")
    assert drawing.headers["content-disposition"] == "attachment; filename*=UTF-8''sales.svg"
    assert page.client.get(links[0].replace("media=0", "media=2")).status_code == 410


def test_html_that_claims_to_be_an_image_stays_inert():
    page = result_of(Media(b"<html>", "image/png", 'a"\r\n.html'))
    headers = page.client.get(page.find(tag="img")["src"]).headers
    assert headers["content-disposition"] == "attachment; filename*=UTF-8''a___.html"
    assert headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in headers["content-security-policy"]


def test_a_destructive_tool_is_marked_and_warned_of_above_its_form():
    client = TestClient(app(Desk().tools))
    items = [item["text"] for item in Page(client, response=client.get("/")).all(tag="li")]
    assert ["wipe" in item for item in items if "Destructive" in item] == [True]
    page = Page(client, "wipe")
    assert page.html.index("may delete") < page.html.index("<form")
    assert "may delete" not in Page(client, "note").text()


def test_all_text_is_escaped():
    text = "\"'></textarea></title><b onclick=x>"
    field = {"description": text, "default": text}
    kinds = {"anyOf": [{**record(a={}), "title": text}, array({"enum": [text]})]}
    schema = record(**{text: field}, a={"enum": [text]}, b={"pattern": text, **STRING}, c=kinds)
    options = {"title": text, "description": text, "needs_approval": True}
    client = site(schema, lambda value: [value, {text: Media(PNG, "image/png", text)}], **options)
    form = Page(client)
    question = form.send({text: "x" + text, "b": text})
    pages = [
        Page(client, response=client.get("/")),
        Page(client, text),
        form,
        form.send({text: text}),
        question,
        question.send({"..approve": "yes"}),
    ]
    assert [page.status for page in pages] == [200, 404, 200, 422, 200, 200]
    for page in pages:
        assert "onclick" in page.html
        assert not [e for e in page.elements if e["tag"] == "b" or "onclick" in e]
        assert "default-src 'none'" in page.response.headers["content-security-policy"]


def test_a_description_keeps_its_paragraphs_and_lists_but_not_its_margin():
    page = Page(site(None, description="One\ntwo.\n\nSteps:\n- a\n1. b"))
    shown = page.find(**{"class": "description"})["text"]
    assert shown.strip() == "One two.\n\nSteps:\n- a\n1. b"
