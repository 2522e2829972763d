"""Standard tools in a FastMCP server."""

from standard_tool._extras import needs_extra

with needs_extra("fastmcp"):
    from standard_tool.integrations.fastmcp._export import export

__all__ = ["export"]
