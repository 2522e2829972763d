"""The forms in real Chromium, served by uvicorn on loopback."""

import json
import shutil
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Mount

from standard_tool import standard_tool
from standard_tool.integrations.http import app
from tests.cli import shop

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MARKUP = "\"></textarea><script>document.title = 'run'</script><img src=x>"
PROPERTIES = {
    "when": {"type": "string", "format": "date-time"},
    "ratio": {"type": "number"},
    "cache": {"type": "boolean", "default": True},
    "level": {"enum": [1, "1"]},
    "letter": {"type": "string", "maxLength": 1000, "description": MARKUP},
    "two words": {"type": "string"},
    "extra": {
        "type": "object",
        "properties": {"on": {"type": "boolean", "default": True}, "key": {"type": "string"}},
        "required": ["key"],
    },
}
echo = standard_tool(
    name="echo",
    description=MARKUP,
    input_schema={"type": "object", "properties": PROPERTIES},
    execute=lambda value: value,
)


@contextmanager
def serving(application):
    server = uvicorn.Server(uvicorn.Config(application, log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def site():
    tools = [shop.place_order, shop.forecast, shop.ping, echo]
    with serving(Starlette(routes=[Mount("/shop", app(tools))])) as url:
        yield f"{url}/shop"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 700, "height": 600})
    yield page
    page.close()


def run(page):
    with page.expect_navigation() as navigation:
        page.get_by_role("button", name="Run").click()
    return navigation.value.status


def result(page):
    return json.loads(page.get_by_role("region", name="Result").locator("pre").inner_text())


def test_an_order_is_corrected_and_placed(page, site, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(site)
    page.screenshot(path=tmp_path / "index.png")
    page.get_by_role("link", name="Place an order").click()
    address = page.get_by_role("group", name="ship_to")
    address.get_by_label("city").fill("Zürich")
    address.get_by_label("zip").fill("007")
    page.get_by_label("lines").fill('[{"sku": "tea", "qty": 0}]')
    page.get_by_label("speed").select_option("express")
    page.get_by_label("deliver_on").fill("2030-01-31")
    page.get_by_label("gift").check()
    assert run(page) == 422
    page.screenshot(path=tmp_path / "issues.png", full_page=True)

    expect(page.get_by_role("alert")).to_be_focused()
    page.get_by_role("alert").get_by_role("link", name="lines.0.qty").click()
    expect(page.get_by_label("lines")).to_be_focused()
    expect(page.get_by_label("lines")).to_have_accessible_description(
        "What to send. JSON: array of object with keys {sku, qty} 0.qty: expected at least 1"
    )
    page.get_by_label("lines").fill('[{"sku": "tea", "qty": 2}]')
    assert run(page) == 200
    page.screenshot(path=tmp_path / "result.png", full_page=True)
    assert result(page) == {
        "ship_to": {"city": "Zürich", "zip": "007"},
        "items": 2,
        "speed": "express",
        "gift": True,
        "deliver_on": "2030-01-31",
    }
    assert all(url.startswith(site) for url in requests)


def test_the_keyboard_is_enough(page, site):
    page.goto(f"{site}/tools/forecast")
    for key in ("Tab", "Tab", "Tab", "X", "Tab", "7", "Enter"):
        page.keyboard.press(key)
    assert result(page) == {"city": "X", "days": 7}


def test_an_untouched_form_sends_only_its_checkbox(page, site):
    page.goto(f"{site}/tools/echo")
    assert run(page) == 200
    assert result(page) == {"cache": True}


def test_entries_come_back_as_typed_and_stay_text(page, site, tmp_path):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(f"{site}/tools/echo")
    page.get_by_label("when").fill("2030-01-31T09:30")
    page.get_by_label("ratio").fill("-0.25")
    page.get_by_label("cache").uncheck()
    page.get_by_label("level").select_option('"1"')
    page.get_by_label("letter").fill(f"\n{MARKUP}\nend")
    page.get_by_label("two words").fill(MARKUP)
    page.get_by_label("on", exact=True).select_option("false")
    assert run(page) == 422
    page.screenshot(path=tmp_path / "narrow.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_role("textbox", name="key").fill("k")
    assert run(page) == 200
    assert result(page) == {
        "when": "2030-01-31T09:30:00",
        "ratio": -0.25,
        "cache": False,
        "level": "1",
        "letter": f"\n{MARKUP}\nend",
        "two words": MARKUP,
        "extra": {"on": False, "key": "k"},
    }
    assert page.locator("script, img").count() == 0


def test_a_form_on_another_origin_is_refused(page, site):
    form = f'<form method="post" action="{site}/tools/ping"><button>Run</button></form>'
    with serving(Starlette(routes=[Mount("", HTMLResponse(form))])) as other:
        page.goto(other)
        assert run(page) == 403
