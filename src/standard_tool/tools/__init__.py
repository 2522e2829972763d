"""Defining tools and calling them. Private: users import from `standard_tool`."""

from standard_tool.tools._builder import (
    as_output_schema as as_output_schema,
    standard_tool as standard_tool,
)
from standard_tool.tools._decorator import tool as tool
from standard_tool.tools._descriptions import (
    ToolDescription as ToolDescription,
    describe_tools as describe_tools,
)
from standard_tool.tools._formatting import with_formatted_output as with_formatted_output
from standard_tool.tools._parameters import Parameters as Parameters
from standard_tool.tools._result import ToolResult as ToolResult
from standard_tool.tools._running import wait as wait
from standard_tool.tools._signature import ToolMeta as ToolMeta
from standard_tool.tools._tool import Tool as Tool
from standard_tool.tools._toolset import (
    Tools as Tools,
    Toolset as Toolset,
    as_toolset as as_toolset,
    max_bytes as max_bytes,
    undoing_strict_mode as undoing_strict_mode,
)
