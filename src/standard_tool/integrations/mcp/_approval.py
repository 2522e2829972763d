"""Asking the client's user whether a call may run, by elicitation."""

import json
from typing import Any, Literal
from uuid import uuid4

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from standard_tool import ToolCall
from standard_tool.integrations._claims import Claims

Answer = Literal["yes", "no", "cannot ask"]

_KEY = "approval"
# Accepting is the yes, so there is nothing to fill in.
_NO_FIELDS = {"type": "object", "properties": {}}
# A sealed question stays valid for minutes, in which a retried request must not run a call again.
_answered = Claims()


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
    question_id, response = params.request_state, (params.input_responses or {}).get(_KEY)
    if question_id and response and _answered.claim(question_id, object()):
        return _answer(response)
    form = types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS)
    questions: types.InputRequests = {_KEY: types.ElicitRequest(params=form)}
    return types.InputRequiredResult(input_requests=questions, request_state=uuid4().hex)


def _takes_forms(capabilities: types.ClientCapabilities | None) -> bool:
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode takes forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _answer(reply: object) -> Answer:
    return "yes" if isinstance(reply, types.ElicitResult) and reply.action == "accept" else "no"
