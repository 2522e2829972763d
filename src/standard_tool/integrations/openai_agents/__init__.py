"""Standard tools in the OpenAI Agents SDK, and its function tools in a Toolset."""

from standard_tool._extras import needs_extra

with needs_extra("openai-agents"):
    from standard_tool.integrations.openai_agents._export import export
    from standard_tool.integrations.openai_agents._import import tools_from

__all__ = ["export", "tools_from"]
