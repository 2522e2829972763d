"""Serve a connection whose client may give up on its opening probe.

A client asks `server/discover` first, and sends the older `initialize` if no answer comes in time:
one second, for the Vercel AI SDK, which is about what importing the MCP SDK takes. The SDK lets
the probe fix the connection's revision, and then refuses that handshake. So the probe is answered
on a connection of its own, and the next request chooses the revision.
"""

from typing import Any

import anyio
from mcp.server import Server
from mcp.shared.message import SessionMessage


async def run_after_probe(server: Server[Any], read: Any, write: Any) -> None:
    """As `server.run`."""
    requests, received = anyio.create_memory_object_stream[Any]()
    async with anyio.create_task_group() as group, requests, read:
        group.start_soon(server.run, received, write, server.create_initialization_options())
        is_opening = True
        async for item in read:
            if is_opening and _is_probe(item):
                await write.send(await _answer(server, item))
            else:
                is_opening = False
                await requests.send(item)


def _is_probe(item: SessionMessage | Exception) -> bool:
    message = getattr(item, "message", None)
    return hasattr(message, "id") and getattr(message, "method", None) == "server/discover"


async def _answer(server: Server[Any], probe: SessionMessage) -> SessionMessage:
    requests, received = anyio.create_memory_object_stream[Any]()
    sent, replies = anyio.create_memory_object_stream[SessionMessage]()
    async with replies, anyio.create_task_group() as group, requests:
        group.start_soon(server.run, received, sent, server.create_initialization_options())
        await requests.send(probe)
        reply = await replies.receive()
    return reply  # noqa: RET504 (mypy refuses a return inside a task group)
