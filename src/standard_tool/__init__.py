"""One neutral shape for LLM tools, behaving the same behind any validator."""

from standard_tool._json import Limits
from standard_tool._media import Media
from standard_tool._schemas import Bridge, as_schema
from standard_tool._secrets import approval_question
from standard_tool._tools import (
    FromContext,
    Tool,
    ToolCall,
    ToolDefinition,
    ToolResult,
    Toolset,
    as_toolset,
    current_call,
    report_progress,
    run_sync,
    standard_tool,
    tool,
    with_formatted_output,
)
from standard_tool.errors import ReplyError, SchemaError, StandardToolValidationError, ToolError
from standard_tool.spec import Failure, Issue, StandardSchemaV1, StandardToolV0, Success

__all__ = [
    "Bridge",
    "Failure",
    "FromContext",
    "Issue",
    "Limits",
    "Media",
    "ReplyError",
    "SchemaError",
    "StandardSchemaV1",
    "StandardToolV0",
    "StandardToolValidationError",
    "Success",
    "Tool",
    "ToolCall",
    "ToolDefinition",
    "ToolError",
    "ToolResult",
    "Toolset",
    "approval_question",
    "as_schema",
    "as_toolset",
    "current_call",
    "report_progress",
    "run_sync",
    "standard_tool",
    "tool",
    "with_formatted_output",
]
