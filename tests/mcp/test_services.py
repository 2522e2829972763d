"""The Flask and Django examples, served by both routes to the real client, as two users."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.mcp.support import ROOT, SERVE, in_loop, listening

SCHEMES = {"flask": "Bearer", "django": "Token"}


@asynccontextmanager
async def signed_in(url, authorization):
    async with (
        httpx2.AsyncClient(headers={"Authorization": authorization}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def call(client, name, **arguments):
    """The result's data, or the text of its error."""
    reply = await client.call_tool(name, arguments)
    return reply.content[0].text if reply.is_error else json.loads(reply.content[0].text)


async def titles(client, **paging):
    page = await call(client, "tasks_list", **paging)
    return [task["title"] for task in (page if isinstance(page, list) else page["results"])]


@pytest.mark.parametrize("route", ["by_schemas", "by_openapi"])
@pytest.mark.parametrize("app", SCHEMES)
@in_loop
async def test_each_user_works_on_their_own_tasks(app, route, tmp_path, monkeypatch):
    def patch(client, id, **changes):
        arguments = {"changes": changes} if route == "by_schemas" else changes
        return call(client, "tasks_partial_update", id=id, **arguments)

    monkeypatch.setenv("DATABASE", str(tmp_path / "tasks.db"))
    with listening(*SERVE, f"examples/{app}_service.py:{route}", "--http", "--port", "0") as url:
        async with (
            signed_in(url, f"{SCHEMES[app]} ada-token") as ada,
            signed_in(url, f"{SCHEMES[app]} bob-token") as bob,
            signed_in(url, f"{SCHEMES[app]} eve-token") as eve,
        ):
            for title in "abc":
                hers, his = await asyncio.gather(
                    call(ada, "tasks_create", title=title, done=True),
                    call(bob, "tasks_create", title=title.upper()),
                )
            assert "too many tasks" in await call(ada, "tasks_create", title="d")
            assert [await titles(ada), await titles(ada, page=2)] == [["a", "b"], ["c"]]
            assert await titles(bob) == ["A", "B"]

            assert await patch(ada, hers["id"], title="c") == hers
            renamed = {"id": hers["id"], "title": "z", "done": True}
            assert await patch(ada, hers["id"], title="z") == renamed
            assert "title" in await patch(ada, hers["id"], title="x" * 81)
            for id in (his["id"], 99):
                assert "No Task matches" in await patch(ada, id, title="mine")
            assert [await titles(ada, page=2), await titles(bob, page=2)] == [["z"], ["C"]]
            assert "Invalid token" in await call(eve, "tasks_list")


@pytest.mark.parametrize("app", SCHEMES)
def test_each_route_takes_at_most_25_lines(app):
    source = (ROOT / "examples" / f"{app}_service.py").read_text("utf-8")
    _, by_schemas, by_openapi = re.split(r"# Glue: .*", source)
    for glue in (by_schemas, by_openapi):
        assert len([line for line in glue.splitlines() if line]) <= 25
