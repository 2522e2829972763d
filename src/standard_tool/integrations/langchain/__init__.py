"""Standard tools in LangChain, and LangChain's tools in a Toolset."""

from standard_tool._extras import needs_extra

with needs_extra("langchain"):
    from standard_tool.integrations.langchain._export import export
    from standard_tool.integrations.langchain._import import tools_from

__all__ = ["export", "tools_from"]
