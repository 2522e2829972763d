"""One neutral shape for LLM tools, behaving the same behind any validator."""

from standard_tool.errors import SchemaError, StandardToolValidationError, ToolError
from standard_tool.schemas._bridge import Bridge
from standard_tool.schemas._discovery import as_schema
from standard_tool.schemas._limits import Limits
from standard_tool.spec import Failure, Issue, StandardSchemaV1, StandardToolV0, Success
from standard_tool.tools._builder import standard_tool
from standard_tool.tools._decorator import tool
from standard_tool.tools._formatting import with_formatted_output
from standard_tool.tools._result import ToolResult
from standard_tool.tools._signature import ToolMeta
from standard_tool.tools._tool import Tool
from standard_tool.tools._toolset import Toolset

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
