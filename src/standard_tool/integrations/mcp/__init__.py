"""Tools as an MCP server, and an MCP server's tools as a Toolset, on the official SDK."""

from standard_tool._extras import needs_extra

with needs_extra("mcp"):
    from standard_tool.integrations.mcp._client import tools_from
    from standard_tool.integrations.mcp._probe import run_after_probe as run_after_probe
    from standard_tool.integrations.mcp._server import server

__all__ = ["server", "tools_from"]
