"""The attrs bridge: attrs classes, built by cattrs."""

from standard_tool_bridges.attrs._bridge import AttrsSchema

__all__ = ["AttrsSchema"]
