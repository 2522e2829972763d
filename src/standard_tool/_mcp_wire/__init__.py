"""Tools in MCP's wire form, as plain data that needs no SDK."""

from standard_tool._mcp_wire._definitions import WRAPPED as WRAPPED, definitions as definitions
