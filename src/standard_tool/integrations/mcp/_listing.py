"""Reading every page of another server's list of tools."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import ClientSession, types
from pydantic import ValidationError

from standard_tool.integrations._slips import despite_slips

_log = logging.getLogger("standard_tool")

_MAX_PAGES = 1000


async def list_all(session: ClientSession) -> list[types.Tool]:
    # By name, since a listing that changes between pages can show a tool twice.
    tools: dict[str, types.Tool] = {}
    cursor: str | None = None
    seen = set()
    for _ in range(_MAX_PAGES):
        page = await _page(session, types.PaginatedRequestParams(cursor=cursor))
        tools.update((tool.name, tool) for tool in page.tools)
        cursor = page.next_cursor
        if cursor is None:  # An empty string is a cursor like any other.
            return list(tools.values())
        if cursor in seen:
            raise RuntimeError(f"the server's list of tools never ends: it repeats {cursor=}")
        seen.add(cursor)
    raise RuntimeError(f"the server's list of tools never ends: the limit is {_MAX_PAGES:,} pages")


async def _page(
    session: ClientSession, params: types.PaginatedRequestParams
) -> types.ListToolsResult:
    """The SDK refuses a whole page for a slip at one schema's root, so it is read again, mended."""
    try:
        return await session.list_tools(params=params)
    except ValidationError:
        # Only middleware sees a page before that check, and no public name adds any to a session.
        layers = getattr(session, "_layers", None)
        if not isinstance(layers, list):
            raise
    layer = _mending_roots, session
    layers.insert(0, layer)
    try:
        return await session.list_tools(params=params)
    finally:
        layers.remove(layer)


async def _mending_roots(message: Any, send: Callable[[Any], Awaitable[dict[str, Any]]]) -> Any:
    page = await send(message)
    if message.method != "tools/list" or not isinstance(page.get("tools"), list):
        return page
    return {**page, "tools": [_mended(tool) for tool in page["tools"] if isinstance(tool, dict)]}


def _mended(tool: dict[str, Any]) -> dict[str, Any]:
    tool, owner = dict(tool), f"the MCP tool {tool.get('name')!r}"
    if tool.get("outputSchema") is not None and not _has_valid_root(tool["outputSchema"]):
        _log.warning("the output schema of %s is ignored: MCP does not allow its root", owner)
        del tool["outputSchema"]
    if not _has_valid_root(schema := tool.get("inputSchema")):
        _log.warning("the input schema of %s is mended: MCP does not allow its root", owner)
        schema = {**(schema if isinstance(schema, dict) else {}), "type": "object"}
        tool["inputSchema"] = despite_slips(schema, f"the input schema of {owner}").to_json_schema()
    return tool


def _has_valid_root(schema: Any) -> bool:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return False
    properties, required = schema.get("properties", {}), schema.get("required", [])
    return (
        isinstance(properties, dict)
        and all(isinstance(part, dict | bool) for part in properties.values())
        and isinstance(required, list)
        and all(isinstance(key, str) for key in required)
    )
