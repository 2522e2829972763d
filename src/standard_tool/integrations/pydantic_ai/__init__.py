"""Standard tools in pydantic-ai, and pydantic-ai's tools in a Toolset."""

from standard_tool._extras import needs_extra

with needs_extra("pydantic-ai"):
    from standard_tool.integrations.pydantic_ai._export import export
    from standard_tool.integrations.pydantic_ai._import import tools_from

__all__ = ["export", "tools_from"]
