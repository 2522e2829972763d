"""Defining tools and calling them. Private: users import from `standard_tool`."""

from standard_tool._tools._builder import (
    adopt as adopt,
    imported as imported,
    standard_tool as standard_tool,
    with_formatted_output as with_formatted_output,
)
from standard_tool._tools._context import FromContext as FromContext
from standard_tool._tools._function import tool as tool
from standard_tool._tools._hooks import ToolCall as ToolCall, current_call as current_call
from standard_tool._tools._loop import run_sync as run_sync
from standard_tool._tools._names import (
    aliases_for as aliases_for,
    digest as digest,
)
from standard_tool._tools._parameters import Parameters as Parameters
from standard_tool._tools._progress import report_progress as report_progress
from standard_tool._tools._result import (
    STILL_RUNNING as STILL_RUNNING,
    Presented as Presented,
    ToolResult as ToolResult,
    data_to_serve as data_to_serve,
    native_of as native_of,
    not_run as not_run,
    truncated as truncated,
)
from standard_tool._tools._steps import CallOptions as CallOptions
from standard_tool._tools._threads import TimedOut as TimedOut
from standard_tool._tools._tool import Tool as Tool
from standard_tool._tools._toolset import (
    Request as Request,
    ToolDefinition as ToolDefinition,
    ToolDescription as ToolDescription,
    Tools as Tools,
    Toolset as Toolset,
    as_toolset as as_toolset,
    describe_tools as describe_tools,
    max_bytes as max_bytes,
    tool_called as tool_called,
)
