"""Calls inside real applications: their transactions, their connections and their clients."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from standard_tool import ToolError
from tests.core.support import running


@pytest.fixture
def path(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        parent = "parent REFERENCES t DEFERRABLE INITIALLY DEFERRED"
        db.execute(f"CREATE TABLE t (n INTEGER PRIMARY KEY, {parent})")
    return tmp_path / "db"


def saved(path):
    with closing(sqlite3.connect(path)) as db:
        return [n for (n,) in db.execute("SELECT n FROM t ORDER BY n")]


@pytest.fixture
def engine(path):
    sqlalchemy = pytest.importorskip("sqlalchemy")
    engine = sqlalchemy.create_engine(
        f"sqlite:///{path}", pool_size=3, max_overflow=0, connect_args={"timeout": 60}
    )
    yield engine
    engine.dispose()


def unit_of_work(begin):
    @contextmanager
    def hook(call):
        with begin() as call.context:
            yield

    return hook


def insert_if_even(n, db):
    db.exec_driver_sql("INSERT INTO t (n) VALUES (?)", (n,))
    if n % 2:
        raise KeyError(n)


async def at_once(tools, count):
    calls = (tools.acall("run", str(n)) for n in range(count))
    return [result.kind for result in await asyncio.wait_for(asyncio.gather(*calls), 60)]


def test_more_calls_than_connections_commit_or_roll_back(engine, path):
    tools = running(insert_if_even).with_hooks(unit_of_work(engine.begin))
    assert asyncio.run(at_once(tools, 12)) == ["ok", "crash"] * 6
    assert (saved(path), engine.pool.checkedout()) == ([0, 2, 4, 6, 8, 10], 0)


def test_a_hook_may_return_a_connection_whose_commit_can_fail(call, path):
    @contextmanager
    def connect(call):
        with closing(sqlite3.connect(path)) as call.context:
            call.context.execute("PRAGMA foreign_keys = ON")
            yield

    def insert(parent, db):
        db.execute("INSERT INTO t VALUES (1, ?)", [parent])
        return 1 / parent

    tools = running(insert).with_hooks(connect, lambda call: call.context)
    results = [call(tools, "run", parent) for parent in ("0", "9")]
    assert [type(r.exception) for r in results] == [ZeroDivisionError, sqlite3.IntegrityError]
    assert saved(path) == []
    assert (call(tools, "run", "1").kind, saved(path)) == ("ok", [1])


def test_a_scoped_session_is_removed_in_the_handlers_thread(call, engine, path):
    import sqlalchemy.orm

    session = sqlalchemy.orm.scoped_session(sqlalchemy.orm.sessionmaker(engine))

    @contextmanager
    def remove(call):
        try:
            yield
        finally:
            session.remove()

    def save(n):
        insert_if_even(n, session.connection())
        session.commit()

    tools = running(save).with_hooks(remove)
    assert [call(tools, "run", n).kind for n in "12"] == ["crash", "ok"]
    assert saved(path) == [2]


@pytest.mark.parametrize("ending", ["timeout", "cancellation"])
def test_an_abandoned_call_rolls_back(engine, path, ending):
    inserted, release, left = threading.Event(), threading.Event(), threading.Event()

    def slow(n, db):
        insert_if_even(n, db)
        inserted.set()
        release.wait()

    @contextmanager
    def outermost(call):
        try:
            yield
        finally:
            left.set()

    tools = running(slow, timeout=0.01 if ending == "timeout" else None)
    tools = tools.with_hooks(outermost, unit_of_work(engine.begin))

    async def main():
        task = asyncio.create_task(tools.acall("run", "2"))
        await asyncio.to_thread(inserted.wait)
        if ending == "cancellation":
            task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    release.set()
    assert left.wait(60)
    assert (saved(path), engine.pool.checkedout()) == ([], 0)


def test_an_async_session_rolls_back(path):
    pytest.importorskip("aiosqlite")
    pytest.importorskip("greenlet")
    sqlalchemy = pytest.importorskip("sqlalchemy.ext.asyncio")
    engine = sqlalchemy.create_async_engine(f"sqlite+aiosqlite:///{path}")

    def begin(call):
        call.context = sqlalchemy.AsyncSession(engine)
        return call.context

    async def save(n, session):
        await (await session.connection()).run_sync(lambda db: insert_if_even(n, db))

    tools = running(save).with_hooks(begin, lambda call: call.context.begin())
    assert [tools.call("run", n).kind for n in "1234"] == ["crash", "ok"] * 2
    assert saved(path) == [2, 4]
    assert running(lambda: engine.dispose()).call("run").kind == "ok"


@pytest.fixture
def django_db():
    db = pytest.importorskip("django.db")
    from tests import django_project

    django_project.setup()
    db.connection.cursor().execute("CREATE TABLE atomic (n)")
    yield db
    db.connection.cursor().execute("DROP TABLE atomic")


def test_djangos_atomic_is_a_hook(call, django_db):
    from django.db import transaction

    def save(n):
        django_db.connection.cursor().execute("INSERT INTO atomic VALUES (%s)", [n])
        if n % 2:
            raise ToolError("odd")

    tools = running(save).with_hooks(lambda call: transaction.atomic())
    assert [call(tools, "run", n).kind for n in "12"] == ["tool_error", "ok"]
    assert django_db.connection.cursor().execute("SELECT n FROM atomic").fetchall() == [(2,)]


def test_djangos_connections_end_with_each_call(django_db):
    used = []

    def query(n):
        django_db.connection.cursor().execute("SELECT 1")
        used.append(django_db.connections["default"])
        if n % 2:
            django_db.connection.connection.close()  # As when the server drops it.

    assert asyncio.run(at_once(running(query), 200)) == ["ok"] * 200
    assert {each.connection for each in used} == {None}
    assert len({id(each) for each in used}) <= 40


def test_djangos_async_orm_recovers_from_a_dropped_connection(django_db):
    from asgiref.sync import sync_to_async

    def query(drop):
        django_db.connection.cursor().execute("SELECT 1")
        if drop:
            django_db.connection.connection.close()

    async def handler(drop):
        await sync_to_async(query)(drop)

    kinds = [asyncio.run(running(handler).acall("run", drop)).kind for drop in "100"]
    assert kinds == ["ok", "crash", "ok"]


def test_handlers_that_fill_every_thread_may_call_tools_through_asgiref():
    sync = pytest.importorskip("asgiref.sync")
    inner = running(lambda: 1)
    outer = running(lambda: sync.async_to_sync(inner.acall)("run").data)
    assert asyncio.run(at_once(outer, 130)) == ["ok"] * 130


def test_async_tools_share_a_client_across_calls_and_threads():
    httpx = pytest.importorskip("httpx")
    posts = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            posts.append(self.path)
            self.send_response(204)
            self.end_headers()

    async def post(n):
        if n is None:
            return await client.aclose()
        return (await client.post(f"/{n}")).status_code

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        client, tools = httpx.AsyncClient(base_url=address, trust_env=False), running(post)
        results = [tools.call("run", str(n)) for n in range(6)]
        with ThreadPoolExecutor(4) as pool:
            results += pool.map(lambda n: tools.call("run", str(n)), range(6, 40))
        tools.call("run")
        server.shutdown()
    assert [result.data for result in results] == [204] * 40
    assert sorted(posts) == sorted(f"/{n}" for n in range(40))
