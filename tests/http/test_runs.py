"""A form runs its tool once, and asks first where it must."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.exceptions import HTTPException
from starlette.testclient import TestClient

from standard_tool import ToolError
from standard_tool.integrations.http import app
from standard_tool.integrations.http._forms import _runs
from tests.http.desk import Desk
from tests.http.pages import Page, post, record, site


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def client(desk):
    return TestClient(app(desk.tools))


@pytest.mark.parametrize(("text", "status"), [("hello", 200), ("refuse", 422)])
def test_a_form_that_is_sent_again_or_reloaded_runs_nothing(desk, client, text, status):
    form = Page(client, "note")
    first, again = form.send({"text": text}), form.send({"text": text})
    assert (first.status, again.status, first.reload().status) == (status,) * 3
    assert "not run again" in again.text()
    assert "not run again" not in first.text()
    assert desk.calls == [text]


def test_other_entries_or_the_form_under_a_result_make_a_new_call(desk, client):
    form = Page(client, "note")
    form.send({"text": "a"})
    form.send({"text": "b"}).send()
    assert desk.calls == ["a", "b", "b"]


def test_a_repeat_waits_for_the_call_that_is_running(desk, client):
    form = Page(client, "slow")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(form.send, {"text": "a"})
        assert desk.started.wait(60)
        second = pool.submit(form.send, {"text": "a"})
        desk.may_finish.set()
    assert [each.result().text(tag="pre") for each in (first, second)] == ["1", "1"]
    assert desk.calls == ["a"]


def test_a_run_outlives_the_request_that_started_it(desk, client):
    entries = Page(client, "slow").entries | {"text": "a"}

    async def main():
        transport = httpx.ASGITransport(client.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as browser:
            first = asyncio.create_task(browser.post("/tools/slow", data=entries))
            assert await asyncio.to_thread(desk.started.wait, 60)
            first.cancel()
            await asyncio.wait([first])
            desk.may_finish.set()
            return await browser.post("/tools/slow", data=entries, follow_redirects=True)

    assert Page(client, "slow", asyncio.run(main())).text(tag="pre") == "1"
    assert desk.calls == ["a"]


@pytest.mark.parametrize(
    ("bound", "value"), [("MAX_KEPT", 1), ("MAX_KEPT_BYTES", 10), ("KEPT_SECONDS", 0)]
)
def test_a_result_that_is_no_longer_kept_is_not_made_again(desk, client, monkeypatch, bound, value):
    form = Page(client, "note")
    old = form.send({"text": "old"})
    monkeypatch.setattr(_runs, bound, value)
    assert form.send({"text": "new"}).status == (410 if bound == "KEPT_SECONDS" else 200)
    assert (old.reload().status, form.send({"text": "old"}).status) == (410, 410)
    assert desk.calls == ["old", "new"]


def test_even_the_memory_of_runs_is_bounded(desk, client, monkeypatch):
    monkeypatch.setattr(_runs, "MAX_KEPT", 1)
    monkeypatch.setattr(_runs, "MAX_REMEMBERED", 2)
    form = Page(client, "note")
    for text in "abcca":
        form.send({"text": text})
    assert desk.calls == list("abca")


def test_another_worker_runs_nothing_for_a_result_that_it_lacks(desk, client):
    result = Page(client, "note").send({"text": "a"})
    other = TestClient(app(desk.tools), cookies=client.cookies)
    assert (other.get(result.response.url).status_code, desk.calls) == (410, ["a"])


def test_a_result_is_for_its_own_browser_and_for_those_whom_the_context_admits(desk):
    def user(request):
        if "x-user" not in request.headers:
            raise HTTPException(401)

    served = app(desk.tools, context=user)
    client = TestClient(served, headers={"x-user": "ada"})
    result = Page(client, "note").send({"text": "a"}).response
    assert result.headers["cache-control"] == "no-store"
    assert TestClient(served, headers=client.headers).get(result.url).status_code == 410
    assert TestClient(served, cookies=client.cookies).get(result.url).status_code == 401


def test_the_page_for_approval_masks_a_secret_inside_json():
    got = []
    page = Page(site(record(options={}), got.append, needs_approval=True))
    question = page.send({"options": '{"host": "db1", "password": "hunter2"}'})
    assert "hostdb1 password••••••••" in question.text()
    assert "hunter2" not in question.html
    question.send({"..approve": "yes"})
    assert got == [{"options": {"host": "db1", "password": "hunter2"}}]


def test_a_yes_holds_once_and_for_those_arguments(desk, client):
    question = Page(client, "pay").send({"amount": "5", "pin": "hunter2"})
    assert "Amount5 Pin•••••••• CurrencyEUR" in question.text(tag="dl")
    assert "hunter2" not in question.html
    assert desk.calls == []
    altered = {**question.entries, "..approve": "yes", "amount": "500"}
    assert "paid 5 EUR" in post(client, altered, "pay").text
    assert "paid 5 EUR" in question.send({"..approve": "yes"}).text()
    assert "paid 5 EUR" in question.reload().text()
    assert post(client, altered, "note").status_code == 410
    assert desk.calls == [(5, "hunter2")]


def test_a_no_is_final_and_keeps_the_entries(desk, client):
    question = Page(client, "pay").send({"amount": "5", "pin": "1"})
    declined = question.send({"..approve": "no"})
    assert "Not run" in declined.text(role="alert")
    assert declined.entries["amount"] == ["5"]
    question.send({"..approve": "yes"})
    assert desk.calls == []


def test_no_entry_of_the_form_itself_approves(desk, client):
    entries = Page(client, "pay").entries | {"amount": "5", "pin": "1", "..approve": "yes"}
    assert "Approve this call?" in post(client, entries, "pay").text
    assert post(client, entries | {"..run": "0"}, "pay").status_code == 410
    assert desk.calls == []


def test_hooks_see_a_form_and_may_stop_it(desk):
    def closed(call):
        raise ToolError(f"closed to {call.context}")

    client = TestClient(app(desk.tools.with_hooks(closed), context="guests"))
    assert "closed to guests" in Page(client, "note").send({"text": "a"}).text(role="alert")
    assert desk.calls == []


@pytest.mark.parametrize("execute", [lambda: time.sleep(0.3), lambda: asyncio.Event().wait()])
def test_a_timeout_says_that_the_tool_may_still_finish(execute):
    told = Page(site(None, execute, timeout=0.01)).send().text(role="alert")
    assert "may still finish" in told
    assert "failed" not in told
