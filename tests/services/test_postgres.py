"""Applications served over MCP, on a real PostgreSQL that drops their connections."""

import asyncio
import os
import random
import sys
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg
import pytest
from mcp import Client, StdioServerParameters

FLASK, DJANGO = "flask_app:tools", "django_app:tools"
DJANGO_WITH_NO_HOOK = "django_app:bare"
ENDINGS = {
    "succeed": 320,
    "refuse": 30,
    "crash": 30,
    "miss": 20,
    "conflict": 20,
    "time out": 40,
    "cancel": 30,
    "lose the commit": 10,
}
MAY_HAVE_RUN = "check its effect before you repeat the call"


class Database:
    """The test's own connection, from which it watches and disturbs the application's."""

    def __init__(self, connection):
        self.execute = connection.execute

    def saved(self):
        return {number for (number,) in self.execute("SELECT number FROM orders")}

    def count(self, condition="true", select="pid"):
        self.execute("SELECT pg_stat_clear_snapshot()")
        rows = "pg_stat_activity WHERE application_name = 'shop'"
        return len(self.execute(f"SELECT {select} FROM {rows} AND {condition}").fetchall())

    def blocked(self):
        return self.count("wait_event_type = 'Lock'")

    def drop(self, condition="true"):
        return self.count(condition, "pg_terminate_backend(pid)")

    def lock(self, number):
        self.execute(f"SELECT pg_advisory_lock({number})")

    def unlock(self, number):
        self.execute(f"SELECT pg_advisory_unlock({number})")


@pytest.fixture
def db(postgres):
    with psycopg.connect(host=str(postgres), user="postgres", autocommit=True) as connection:
        assert connection.execute("SHOW max_connections").fetchone() == ("100",)
        connection.execute("DROP TABLE IF EXISTS orders")
        follows = "follows int REFERENCES orders DEFERRABLE INITIALLY DEFERRED"
        connection.execute(f"CREATE TABLE orders (number int PRIMARY KEY, {follows})")
        earlier = len((postgres / "log").read_text())
        yield Database(connection)
    assert "too many clients" not in (postgres / "log").read_text()[earlier:]


@pytest.fixture
def serve(postgres):
    @asynccontextmanager
    async def serve(target):
        env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        server = StdioServerParameters(
            command=str(Path(sys.executable).with_name("standard-tool")),
            args=["serve", f"tests.services.{target}"],
            env=env | {"PGHOST": str(postgres), "PGUSER": "postgres", "PGAPPNAME": "shop"},
            cwd=Path(__file__).parents[2],
        )
        async with asyncio.timeout(240), Client(server) as client:
            yield client

    return serve


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.02)


async def place(client, number, ending="succeed", name="place", follows=None, **options):
    """The failure's text, or None if the call was reported as done."""
    arguments = {"order": {"number": number, "follows": follows}, "ending": ending}
    reply = await client.call_tool(name, arguments, **options)
    return reply.content[0].text if reply.is_error else None


async def round_trip(client):
    await asyncio.wait_for(client.session.list_tools(), 25)


async def place_and_end(client, db, number, ending):
    if ending == "conflict":  # Only the commit finds it.
        return await place(client, number, follows=-1)
    if ending not in ("time out", "cancel"):
        return await place(client, number, ending)
    db.lock(number)
    try:
        if ending == "time out":
            return await place(client, number, "wait", "hurry")

        async def cancel(*progress):
            call.cancel()

        call = asyncio.create_task(place(client, number, "wait", progress_callback=cancel))
        await asyncio.wait([call])
        await round_trip(client)  # So it has read the cancellation.
        return "cancelled" if call.cancelled() else call.result()
    finally:
        db.unlock(number)


@pytest.mark.parametrize("app", [FLASK, DJANGO])
def test_the_database_holds_what_was_reported(serve, db, app):
    endings = list(Counter(ENDINGS).elements())
    random.Random(0).shuffle(endings)

    async def main():
        async with serve(app) as client:
            # Every connection is taken and stuck, and the other calls are waiting for one.
            db.execute("BEGIN; LOCK orders")
            calls = [
                asyncio.create_task(place_and_end(client, db, *each)) for each in enumerate(endings)
            ]
            await until(lambda: db.blocked() >= 15)
            await round_trip(client)
            db.execute("COMMIT")

            dropped = 0
            while not all(call.done() for call in calls):
                if not dropped and sum(call.done() for call in calls) >= 200:
                    dropped = db.drop()
                db.drop("wait_event = 'SyncRep'")
                await round_trip(client)
                await asyncio.sleep(0.02)
            assert dropped

            if app == FLASK:  # Its pool keeps five.
                while (await client.call_tool("borrowed")).structured_content["result"]:
                    await asyncio.sleep(0.02)
            await until(lambda: db.count("state <> 'idle'") == 0)
            await until(lambda: db.count() <= (5 if app == FLASK else 0))
            assert await place(client, len(endings)) is None
        await until(lambda: db.count() == 0)
        return [call.result() for call in calls]

    texts, saved = asyncio.run(main()), db.saved()
    assert len(texts) == 500
    for number, (ending, text) in enumerate(zip(endings, texts, strict=True)):
        if text is None:
            assert (ending, number in saved) == ("succeed", True)
        elif number in saved:
            assert ending in ("succeed", "lose the commit"), (ending, text)
            assert MAY_HAVE_RUN in text
        assert "do not repeat" not in (text or "")  # It may have been rolled back.

    # Any one call may have lost its connection first, but each ending must have happened.
    def seen(ending, words):
        pairs = enumerate(zip(endings, texts, strict=True))
        return {n for n, (each, text) in pairs if each == ending and words in (text or "done")}

    assert len(seen("succeed", "done")) > 200
    assert seen("lose the commit", MAY_HAVE_RUN) & saved
    assert seen("refuse", "sold out")
    assert seen("crash", "internal error")
    assert seen("miss", "404: ")
    assert seen("conflict", "409: ")
    assert seen("time out", "timed out")
    assert seen("cancel", "cancelled")


@pytest.mark.parametrize("app", [DJANGO, DJANGO_WITH_NO_HOOK])
def test_calls_that_time_out_do_not_use_up_the_connections(serve, db, app):
    async def main():
        async with serve(app) as client:
            for number in range(150):
                db.lock(number)
            calls = [asyncio.create_task(place(client, n, "wait", "hurry")) for n in range(150)]
            await until(lambda: sum(call.done() for call in calls) >= 80 and db.blocked() >= 80)
            await asyncio.sleep(1)  # Time for more connections, which must not come.
            await round_trip(client)
            assert db.count() == 80
            db.execute("SELECT pg_advisory_unlock_all()")
            texts = await asyncio.gather(*calls)
            await until(lambda: db.count() == 0)
            return texts

    texts = asyncio.run(main())
    assert all(text is None or "timed out" in text for text in texts)
    done = {number for number, text in enumerate(texts) if text is None}
    assert db.saved() == (done if app == DJANGO else set(range(150)))


def test_django_with_no_hook_ends_its_connections_as_after_a_request(serve, db):
    async def main():
        async with serve(DJANGO_WITH_NO_HOOK) as client:
            for number in range(40):
                db.lock(number)
            cut = asyncio.gather(*(place(client, number, "wait") for number in range(40)))
            await until(lambda: db.blocked() == 40)
            db.drop()
            assert all("internal error" in text for text in await cut)
            later = await asyncio.gather(*(place(client, number) for number in range(40, 240)))
            assert later == [None] * 200
            await until(lambda: db.count() == 0)

    asyncio.run(main())
    assert db.saved() == set(range(240))
