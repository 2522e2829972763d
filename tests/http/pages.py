"""Fill in and post the forms as a browser with no scripts would."""

from html.parser import HTMLParser
from urllib.parse import urlencode

from starlette.testclient import TestClient

from standard_tool import Toolset, standard_tool
from standard_tool.integrations.http import app

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
BOOLEAN, NULL = {"type": "boolean"}, {"type": "null"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items, **rules):
    return {"type": "array", "items": items, **rules}


def site(schema, execute=lambda value: 1, **options):
    """A client of an app with the one tool `t`, which repairs nothing."""
    options = {"name": "t", "description": "A tool.", **options}
    tool = standard_tool(input_schema=schema, execute=execute, **options)
    return TestClient(app(Toolset([tool], repair=False)))


def post(client, entries, name="t", **options):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    body = urlencode(entries, doseq=True)
    return client.post(f"/tools/{name}", content=body, headers=headers, **options)


class Page(HTMLParser):
    def __init__(self, client, name="t", response=None):
        super().__init__()
        self.client, self.name = client, name
        self.response = response or client.get(f"/tools/{name}")
        self.status, self.html = self.response.status_code, self.response.text
        self.elements, self._open = [], []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        parent = self._open[-1] if self._open else None
        self.elements.append({"tag": tag, "text": "", "parent": parent, **dict(attributes)})
        if tag not in ("input", "img", "meta", "link"):
            self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self._open:
            element["text"] += data

    def all(self, **wanted):
        return [e for e in self.elements if all(e.get(k) == v for k, v in wanted.items())]

    def find(self, **wanted):
        [found] = self.all(**wanted)
        return found

    def text(self, **wanted):
        return " ".join(self.find(**wanted or {"tag": "main"})["text"].split())

    @property
    def issues(self):
        """What stands beside each control, by the control's name."""
        ids = [element["id"] for element in self.all(**{"class": "issue"})]
        return {id.removeprefix("field-").removesuffix(":issue"): self.text(id=id) for id in ids}

    @property
    def entries(self):
        found = {}
        for element in self.elements:
            if element["tag"] == "option" and "selected" in element:
                found[element["parent"]["name"]] = [element["value"]]
            elif element["tag"] == "textarea":
                found[element["name"]] = [element["text"].removeprefix("\n")]
            elif element["tag"] == "select":
                found[element["name"]] = [""]
            elif element["tag"] == "input" and "name" in element:
                texts = found.setdefault(element["name"], [])
                if element["type"] not in ("checkbox", "radio") or "checked" in element:
                    texts.append(element.get("value", ""))
        return found

    def send(self, changes=None):
        """Change some entries and press Run, or the button that `changes` names."""
        for name, value in (changes or {}).items():
            assert name in self.entries or self.all(tag="button", name=name, value=value), name
        response = post(self.client, self.entries | (changes or {}), self.name)
        return Page(self.client, self.name, response)

    def reload(self):
        return Page(self.client, self.name, self.client.get(self.response.url))
