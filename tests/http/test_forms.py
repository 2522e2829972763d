import json
from html.parser import HTMLParser

import pytest
from starlette.testclient import TestClient

from standard_tool import Toolset, standard_tool
from standard_tool.integrations.http import app
from tests.cli import shop

STRING, BOOLEAN, NULL = {"type": "string"}, {"type": "boolean"}, {"type": "null"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", **dict(attributes)})

    def handle_data(self, data):
        if self.elements:
            self.elements[-1]["text"] += data

    def find(self, **wanted):
        [found] = [element for element in self.elements if wanted.items() <= element.items()]
        return found

    def issue(self, name):
        place = self.find(id=self.find(name=name)["aria-describedby"].split()[1])
        return self.elements[self.elements.index(place) + 1]["text"].strip()


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def site(schema, execute=lambda value: 1, **options):
    options = {"name": "t", "description": "A tool.", **options}
    tool = standard_tool(input_schema=schema, execute=execute, **options)
    return TestClient(app(Toolset([tool], repair=False)))


def post(client, entries, name="t"):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    return client.post(f"/tools/{name}", data=entries, headers=headers)


@pytest.mark.parametrize(
    ("schema", "kind"),
    [
        (STRING, "text"),
        ({"type": ["integer", "null"]}, "number"),
        ({**STRING, "format": "date"}, "date"),
        ({**STRING, "format": "date-time"}, "datetime-local"),
        ({**STRING, "format": "date-time", "pattern": "Z$"}, "text"),
        ({**STRING, "format": "email"}, "email"),
        ({**STRING, "maxLength": 5000}, "textarea"),
        ({**BOOLEAN, "default": True}, "checkbox"),
        (BOOLEAN, "select"),
        ({"anyOf": [{"enum": ["a", "b"]}, NULL]}, "select"),
        ({"type": "array"}, "textarea"),
        ({"$ref": "#"}, "textarea"),
        ({}, "textarea"),
    ],
)
def test_each_type_has_a_labelled_control(schema, kind):
    page = Page(site(record(x=schema)).get("/tools/t").text)
    control = page.find(name="x")
    assert control.get("type", control["tag"]) == kind
    assert page.find(**{"for": control["id"]})["text"].strip() == "x"


GROUP = record("on", on=BOOLEAN, zip=STRING)


@pytest.mark.parametrize(
    ("schema", "entries", "expected"),
    [
        (record(x=STRING, y={"type": "number"}), {"x": "007", "y": ".5"}, {"x": "007", "y": 0.5}),
        (record(x=STRING), {"x": " é\r\n& "}, {"x": " é\n& "}),
        (record(x=STRING, y={}), {"x": "", "y": " "}, {}),
        (record("x", x={"anyOf": [STRING, NULL]}), {"x": ""}, {"x": None}),
        (record(x={**BOOLEAN, "default": True}), {}, {"x": False}),
        (record(x=BOOLEAN, y=BOOLEAN), {"x": "false", "y": ""}, {"x": False}),
        (record(x={"enum": [1, "1", ""]}), {"x": '"1"'}, {"x": "1"}),
        (record(x={"enum": [1, "1", ""]}), {"x": "1"}, {"x": 1}),
        (record(x={"enum": ["a", ""]}), {"x": '""'}, {"x": ""}),
        (record(x={**STRING, "format": "time"}), {"x": "09:30"}, {"x": "09:30:00"}),
        (record(x={"type": "array"}), {"x": "[1,\r\n2]"}, {"x": [1, 2]}),
        (record(g=GROUP), {"g.on": "", "g.zip": ""}, {}),
        (record(g=GROUP), {"g.on": "false"}, {"g": {"on": False}}),
        (record("g", g=GROUP), {}, {"g": {"on": False}}),
        (record("g", g={"anyOf": [GROUP, NULL]}), {}, {"g": None}),
        (record(g=GROUP, **{"g.zip": STRING}), {r"g\.zip": "1"}, {"g.zip": "1"}),
        ({"type": "array"}, {"arguments": "[1]"}, [1]),
        ({"type": "object"}, {"arguments": '{"a": 1}'}, {"a": 1}),
        (STRING, {"arguments": "007"}, "007"),
    ],
)
def test_what_the_handler_gets(schema, entries, expected):
    got = []
    assert post(site(schema, got.append), entries).status_code == 200
    assert json.dumps(got) == json.dumps([expected])


def test_issues_are_beside_their_fields_and_entries_are_kept():
    entries = {"ship_to.zip": "x", "lines": '[{"sku": 1}]', "speed": "express", "gift": "true"}
    response = post(TestClient(app(shop.place_order)), entries, "place_order")
    page = Page(response.text)
    assert response.status_code == 422
    assert page.issue("ship_to.city") == "required key is missing"
    assert page.issue("lines") == "0.sku: expected a string, got an integer"
    assert page.find(name="ship_to.zip")["value"] == "x"
    assert page.find(name="lines")["text"].strip() == entries["lines"]
    assert "selected" in page.find(value="express")
    assert "checked" in page.find(name="gift")
    assert "aria-invalid" not in page.find(name="speed")


@pytest.mark.parametrize(
    ("entries", "message"), [({"x": "[1,"}, "invalid JSON"), ({"y": "1"}, "has no field y")]
)
def test_a_form_that_cannot_be_read_runs_nothing(entries, message):
    got = []
    response = post(site(record(x={}), got.append), entries)
    assert (response.status_code, got) == (422, [])
    assert message in response.text


def test_all_text_is_escaped():
    text = "\"'></textarea></title><b onclick=x>"
    field = {"description": text, "default": text}
    schema = record(**{text: field}, a={"enum": [text]}, b={"pattern": text, **STRING})
    client = site(schema, lambda value: value, title=text, description=text)
    responses = [
        client.get("/"),
        client.get("/tools/t"),
        client.get("/tools/" + text),
        post(client, {"b": text}),
        post(client, {text: text, "b": text}),
    ]
    assert [response.status_code for response in responses] == [200, 200, 404, 200, 422]
    for response in responses:
        assert "onclick" in response.text
        assert not [e for e in Page(response.text).elements if e["tag"] == "b" or "onclick" in e]
        assert "default-src 'none'" in response.headers["content-security-policy"]


def test_shared_definitions_do_not_make_a_huge_page():
    links = ({"$ref": f"#/$defs/{i + 1}"} for i in range(40))
    levels = {str(i): record(a=link, b=link) for i, link in enumerate(links)} | {"40": STRING}
    page = site({"$ref": "#/$defs/0", "$defs": levels}).get("/tools/t")
    assert page.text.count("<textarea") == 16


def test_a_description_keeps_its_paragraphs_and_lists_but_not_its_margin():
    page = Page(site(None, description="One\ntwo.\n\nSteps:\n- a\n1. b").get("/tools/t").text)
    shown = page.find(**{"class": "description"})["text"]
    assert shown.strip() == "One two.\n\nSteps:\n- a\n1. b"


def test_a_title_is_the_label():
    page = Page(site(record(zip={**STRING, "title": "Postcode"})).get("/tools/t").text)
    assert page.find(**{"for": page.find(name="zip")["id"]})["text"].strip() == "Postcode"
