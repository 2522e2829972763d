"""Defining tools and calling them. Private: users import from `standard_tool`."""

from standard_tool._schemas import Media as Media, unsent_note as unsent_note
from standard_tool._tools._builder import (
    as_output_schema as as_output_schema,
    standard_tool as standard_tool,
)
from standard_tool._tools._context import (
    FromContext as FromContext,
    one_context as one_context,
)
from standard_tool._tools._descriptions import (
    ToolDescription as ToolDescription,
    describe_tools as describe_tools,
)
from standard_tool._tools._dispatch import (
    Request as Request,
    adispatch as adispatch,
    apending_call as apending_call,
    dispatch as dispatch,
    pending_call as pending_call,
    runs_in_turn as runs_in_turn,
)
from standard_tool._tools._formatting import with_formatted_output as with_formatted_output
from standard_tool._tools._function import tool as tool
from standard_tool._tools._hooks import (
    Hook as Hook,
    NeedsApproval as NeedsApproval,
    ToolCall as ToolCall,
)
from standard_tool._tools._names import meant_name as meant_name
from standard_tool._tools._parameters import Parameters as Parameters
from standard_tool._tools._result import (
    Presented as Presented,
    ToolResult as ToolResult,
    data_to_serve as data_to_serve,
    for_model as for_model,
    native_of as native_of,
    refusal as refusal,
)
from standard_tool._tools._running import wait as wait
from standard_tool._tools._tool import Tool as Tool, imported as imported
from standard_tool._tools._toolset import (
    Tools as Tools,
    Toolset as Toolset,
    as_toolset as as_toolset,
    max_bytes as max_bytes,
)
