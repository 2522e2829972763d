"""Asking the client's user whether a call may run, by elicitation."""

import json
from typing import Any, Literal

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from standard_tool import ToolCall

Answer = Literal["yes", "no", "cannot ask"]

_KEY = "approval"
# Accepting is the yes, so there is nothing to fill in.
_NO_FIELDS = {"type": "object", "properties": {}}


async def ask(
    call: ToolCall, context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> Answer | types.InputRequiredResult:
    """Give the user's answer, or the question that the client must repeat its call to answer."""
    if not _takes_forms(context.session.client_capabilities):
        return "cannot ask"
    arguments = json.dumps(call.arguments, ensure_ascii=False, indent=2)
    message = f"Allow {call.name} to run with these arguments?\n{arguments}"

    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        try:
            reply = await context.session.elicit_form(message, _NO_FIELDS, context.request_id)
        except MCPError:
            return "cannot ask"
        return _answer(reply)

    # The SDK has unsealed the state, which proves that we asked about this very call.
    if params.request_state == _KEY and _KEY in (responses := params.input_responses or {}):
        return _answer(responses[_KEY])
    form = types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS)
    questions: types.InputRequests = {_KEY: types.ElicitRequest(params=form)}
    return types.InputRequiredResult(input_requests=questions, request_state=_KEY)


def _takes_forms(capabilities: types.ClientCapabilities | None) -> bool:
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode takes forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _answer(reply: object) -> Answer:
    return "yes" if isinstance(reply, types.ElicitResult) and reply.action == "accept" else "no"
