"""The forms take posts from their own pages only. A program uses the JSON API."""

import pytest
from starlette.testclient import TestClient

from standard_tool import tool
from standard_tool.integrations.http import app
from tests.http.pages import Page, post


@pytest.fixture
def calls():
    return []


@pytest.fixture
def client(calls):
    @tool(name="t")
    def purge(table: str, dry_run: bool = True) -> None:
        """Empty a table."""
        calls.append((table, dry_run))

    return TestClient(app(purge))


@pytest.mark.parametrize("body", ["table=logs", "table=logs&..token=", '{"table": "logs"}', ""])
def test_a_form_post_with_no_token_runs_nothing(client, calls, body):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    response = client.post("/tools/t", content=body, headers=headers)
    assert (response.status_code, calls) == (415, [])
    assert "Content-Type: application/json" in response.json()["error"]


def test_an_omitted_flag_keeps_its_default(client, calls):
    client.post("/tools/t", json={"table": "a"})
    post(client, {"table": "b", "..token": Page(client).entries["..token"]})
    assert calls == [("a", True), ("b", True)]


def test_a_box_that_is_unticked_on_the_page_is_false(client, calls):
    Page(client).send({"table": "logs", "dry_run": []})
    assert calls == [("logs", False)]
