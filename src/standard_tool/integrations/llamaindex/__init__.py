"""Standard tools in LlamaIndex."""

from standard_tool._extras import needs_extra

with needs_extra("llamaindex"):
    from standard_tool.integrations.llamaindex._export import export

__all__ = ["export"]
