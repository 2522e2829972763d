"""Standard tools in Genkit, and Genkit's tools in a Toolset."""

from standard_tool._extras import needs_extra

with needs_extra("genkit"):
    from standard_tool.integrations.genkit._export import export
    from standard_tool.integrations.genkit._import import tools_from

__all__ = ["export", "tools_from"]
