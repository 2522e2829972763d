"""Standard tools in Google's Agent Development Kit."""

from standard_tool._extras import needs_extra

with needs_extra("adk"):
    from standard_tool.integrations.adk._export import export

__all__ = ["export"]
