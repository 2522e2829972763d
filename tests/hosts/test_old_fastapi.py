"""The `http` extra beside FastAPI 0.115, as the nox session `floors(web)` installs them."""

import subprocess
import sys

import fastapi
import httpx
from starlette.testclient import TestClient

from standard_tool import tool
from standard_tool.integrations.http import app
from standard_tool.integrations.pydantic import as_pydantic
from tests.frameworks.answers import BAD, GOOD, Order


@tool
def double(number: int) -> int:
    """Double a number."""
    return 2 * number


def test_tools_are_mounted_beside_a_route():
    assert fastapi.__version__.startswith("0.115.")
    site, model = fastapi.FastAPI(), as_pydantic(Order)
    site.mount("/desk", app(double))

    @site.post("/orders")
    def place(order: model) -> model:
        return order

    with TestClient(site) as client:
        assert client.post("/desk/tools/double", json={"number": 2}).json() == 4
        assert "/desk/tools/double" in client.get("/desk/").text
        assert client.post("/orders", json=GOOD).json()["copies"] == 1
        [error] = client.post("/orders", json=BAD).json()["detail"]
        assert error["loc"] == ["body", "lines", 1, "qty"]
        assert "Order" in client.get("/openapi.json").text


def test_uvicorn_serves_them():
    command = [sys.executable, "-m", "standard_tool", "serve", f"{__name__}:double", "--web"]
    with subprocess.Popen([*command, "--port=0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            options = {"trust_env": False, "timeout": 60}
            assert httpx.post(f"{url}tools/double", json={"number": 2}, **options).json() == 4
        finally:
            server.kill()
