"""Standard tools in Strands Agents."""

from standard_tool._extras import needs_extra

with needs_extra("strands"):
    from standard_tool.integrations.strands._export import export

__all__ = ["export"]
