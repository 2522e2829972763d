"""The bridge for msgspec Structs, and for every type that mentions no library."""

from standard_tool_bridges.msgspec._bridge import MsgspecSchema

__all__ = ["MsgspecSchema"]
