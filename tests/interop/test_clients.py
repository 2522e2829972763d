"""Our tools in two TypeScript frameworks, through their own MCP clients."""

import json

import pytest

from tests.interop.node import node
from tests.mcp import shop
from tests.mcp.support import SERVE, SHOP, both_revisions, listening

BOX = {"due": "2026-03-01", "size": "small", "inside": []}
PACKED = {**BOX, "size": "large", "inside": [{**BOX, "inside": [BOX]}]}
GOOD = [
    *((tool.name, {"qty": 2}, {"total": 6, "note": None}) for tool in shop.orders),
    ("count", {"to": 2}, {"result": [1, 2]}),
    ("size", {"text": "thé 🍵"}, {"result": 5}),
    ("pack", {"boxes": [{"due": BOX["due"], "inside": [{"due": BOX["due"]}]}]}, PACKED),
]
BAD = [
    *((tool.name, {"qty": 0}, "qty") for tool in shop.orders),
    ("refuse", {}, "out of stock"),
    ("crash", {}, "internal error"),
]


@pytest.fixture(scope="module")
def url():
    with listening(*SERVE, SHOP, "--http", "--port=0") as url:
        yield url


@both_revisions
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("client", ["vercel", "mastra"])
def test_a_client_lists_and_calls(client, transport, mode, url):
    stdio = {"command": SERVE[0], "args": [*SERVE[1:], SHOP]}
    job = {
        "server": {"url": url} if transport == "http" else stdio,
        "legacy": mode == "legacy",
        "calls": [call[:2] for call in BAD + GOOD],
    }
    done = node(f"{client}.js", json.dumps(job))
    assert done.returncode == 0, done.stderr
    # Mastra logs to stdout too.
    report = json.loads(done.stdout.splitlines()[-1])

    for listed, tool in zip(report["listed"], shop.tools, strict=True):
        assert (listed["name"], listed["description"]) == (tool.name, tool.description)
    for listed in report["listed"][: len(shop.orders)]:
        assert listed["input"]["properties"] == {"qty": {"type": "integer", "minimum": 1}}
    for (_, _, words), result in zip(BAD, report["results"], strict=False):
        assert words in result["error"]
    assert report["results"][len(BAD) :] == [{"data": data} for _, _, data in GOOD]
    assert "hunter2" not in done.stdout
