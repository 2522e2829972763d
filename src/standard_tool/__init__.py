"""One neutral shape for LLM tools, behaving the same behind any validator."""

from standard_tool._json import Limits
from standard_tool.errors import SchemaError, StandardToolValidationError, ToolError
from standard_tool.schemas import Bridge, as_schema
from standard_tool.spec import Failure, Issue, StandardSchemaV1, StandardToolV0, Success
from standard_tool.tools import (
    Tool,
    ToolMeta,
    ToolResult,
    Toolset,
    standard_tool,
    tool,
    with_formatted_output,
)

__all__ = [
    "Bridge",
    "Failure",
    "Issue",
    "Limits",
    "SchemaError",
    "StandardSchemaV1",
    "StandardToolV0",
    "StandardToolValidationError",
    "Success",
    "Tool",
    "ToolError",
    "ToolMeta",
    "ToolResult",
    "Toolset",
    "as_schema",
    "standard_tool",
    "tool",
    "with_formatted_output",
]
