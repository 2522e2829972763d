"""Real Chromium, and the app served by uvicorn on loopback."""

import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from starlette.applications import Starlette
from starlette.routing import Mount

from standard_tool.integrations.http import app
from tests.http.desk import Desk

expect.set_options(timeout=30_000)

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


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


@pytest.fixture
def serve():
    """Serve any ASGI app under a path, and give its address."""
    with ExitStack() as servers:
        yield (
            lambda inner: (
                servers.enter_context(serving(Starlette(routes=[Mount("/desk", inner)]))) + "/desk"
            )
        )


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def site(serve, desk):
    yield serve(app(desk.tools))
    desk.may_finish.set()


@pytest.fixture(scope="module")
def launch():
    """Not kept for the session: its event loop would stop later tests from running their own."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:

        @cache
        def launch(keeps_pages):
            ignored = ["--disable-back-forward-cache"] if keeps_pages else None
            return playwright.chromium.launch(
                executable_path=path, args=FLAGS, ignore_default_args=ignored
            )

        yield launch


@pytest.fixture
def keeps_pages():
    """Whether the back-forward cache is on. Playwright turns it off."""
    return False


@pytest.fixture
def browser(launch, keeps_pages):
    return launch(keeps_pages)


@pytest.fixture(params=[True, False], ids=["scripts", "no scripts"])
def scripts(request):
    return request.param


@pytest.fixture
def page(browser, scripts):
    page = browser.new_page(viewport={"width": 760, "height": 600}, java_script_enabled=scripts)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors
