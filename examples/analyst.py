"""An analyst's toolbox: SQL, a chart, an audit trail and a write that needs approval.

The real Anthropic client drives it. Its transport is a script, so this needs no key and no network:

    pip install . anthropic && python examples/analyst.py
"""

import json
import sqlite3
import struct
import zlib
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import httpx2
from anthropic import Anthropic

from standard_tool import FromContext, Limits, Media, ToolCall, ToolError, Toolset, tool
from standard_tool.providers import anthropic

SALES = [("north", 120), ("north", 80), ("south", 310), ("east", 45), ("test", 9999)]


@dataclass
class Session:
    user: str
    database: sqlite3.Connection


Database = Annotated[sqlite3.Connection, FromContext("database")]


@tool(annotations={"readOnlyHint": True})
def query(sql: str, database: Database) -> list[dict[str, Any]]:
    """Run one SELECT on the table sales(region, amount)."""
    reads = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
    # Without this, a model could write through here and go around the approval below.
    database.set_authorizer(lambda action, *_: 0 if action in reads else sqlite3.SQLITE_DENY)
    try:
        return [dict(row) for row in database.execute(sql)]
    except sqlite3.Error as error:
        raise ToolError(f"SQLite said: {error}") from error
    finally:
        database.set_authorizer(None)


@dataclass
class Chart:
    bars: dict[str, float]
    image: Media


@tool(annotations={"readOnlyHint": True})
def chart(measure: Literal["sum", "avg"], database: Database) -> Chart:
    """Draw the sales of each region as a bar chart."""
    rows = database.execute("SELECT region, sum(amount) sum, avg(amount) avg FROM sales GROUP BY 1")
    bars = {row["region"]: row[measure] for row in rows}
    return Chart(bars, Media(bar_chart(list(bars.values())), "image/png", "sales.png"))


@tool(needs_approval=True, annotations={"destructiveHint": True})
def delete_region(region: str, database: Database) -> str:
    """Delete all the sales of a region."""
    with database:
        deleted = database.execute("DELETE FROM sales WHERE region = ?", [region]).rowcount
    return f"deleted {deleted} row(s)"


@contextmanager
def audit(call: ToolCall):
    try:
        yield
    finally:
        arguments = json.dumps(call.arguments)
        print(f"audit: {call.context.user} {call.name} {arguments} {call.result.kind}")


tools = Toolset([query, chart, delete_region], hooks=[audit], limits=Limits(max_text=4000))


def ask(call: ToolCall) -> bool:
    """Stands for a person, who agrees to delete only the test data."""
    agreed = call.arguments["region"] == "test"
    print(f"asked: {call.name} {json.dumps(call.arguments)}? {'yes' if agreed else 'no'}")
    return agreed


def converse(client: Anthropic, session: Session, question: str) -> str:
    messages = [{"role": "user", "content": question}]
    while True:
        reply = client.messages.create(
            model="scripted", max_tokens=1024, tools=anthropic.definitions(tools), messages=messages
        )
        approved = {
            call.id for call in anthropic.pending(tools, reply, context=session) if ask(call)
        }
        results = anthropic.run(tools, reply, context=session, approved=approved)
        if not results:
            return reply.content[0].text
        messages += [{"role": "assistant", "content": reply.content}, *results]


def bar_chart(values: list[float], width: int = 240, thickness: int = 20) -> bytes:
    """A grey PNG of horizontal bars, so that the example needs no plotting library."""
    lengths = [round(width * value / max(values)) for value in values]
    lines = [n if i > 3 else 0 for n in lengths for i in range(thickness)]
    pixels = b"".join(b"\0" + (b"\x50" * n).ljust(width, b"\xff") for n in lines)
    header = struct.pack(">IIBBBBB", width, len(lines), 8, 0, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(pixels), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def scripted_model(request: httpx2.Request) -> httpx2.Response:
    """Show what the model was sent, and make the next call of the script."""
    script = [
        ("query", {"sql": "SELECT region, amount FROM sales WHERE amount > 300"}),
        ("query", {"sql": "DELETE FROM sales"}),
        ("delete_region", {"region": "south"}),
        ("delete_region", {"region": "test"}),
        ("chart", {"measure": "sum"}),
    ]
    messages = json.loads(request.content)["messages"]
    turn = len(messages) // 2
    if turn:
        sent = messages[-1]["content"][0]["content"]
        parts = [sent] if isinstance(sent, str) else [p.get("text", f"<{p['type']}>") for p in sent]
        print("model reads:", *parts, end="\n\n")
    block = {"type": "text", "text": "The test data is gone, and the south sells most."}
    if turn < len(script):
        name, arguments = script[turn]
        block = {"type": "tool_use", "id": f"call_{turn}", "name": name, "input": arguments}
    stop_reason = "tool_use" if turn < len(script) else "end_turn"
    reply = {"type": "message", "role": "assistant", "content": [block], "stop_reason": stop_reason}
    return httpx2.Response(200, json=reply)


def main() -> None:
    transport = httpx2.MockTransport(scripted_model)
    client = Anthropic(api_key="none", http_client=httpx2.Client(transport=transport))
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        with database:
            database.execute("CREATE TABLE sales(region TEXT, amount INTEGER)")
            database.executemany("INSERT INTO sales VALUES (?, ?)", SALES)
        print(converse(client, Session("analyst", database), "Clean up the sales, and chart them."))


if __name__ == "__main__":
    main()
