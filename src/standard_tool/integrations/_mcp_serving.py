"""What our MCP server shares with the export to FastMCP. It uses only the public API."""

from typing import Any
from urllib.parse import quote
from uuid import uuid4

from mcp import MCPError, types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import TypeAdapter, ValidationError

from standard_tool import Media, ToolCall, approval_question
from standard_tool.integrations._exporting import DECLINED, Claims

_CANNOT_ASK = "This call needs approval, which this client cannot ask for, so it did not run."
_KEY = "approval"
_BLOCKS = TypeAdapter(list[types.ContentBlock])
# Accepting is the yes, so there is nothing to fill in.
_NO_FIELDS = {"type": "object", "properties": {}}
# A sealed question stays valid for minutes, in which a retried request must not run a call again.
_answered = Claims()


async def ask(
    call: ToolCall, request: Any, retry: Any, subject: str = ""
) -> str | types.InputRequiredResult | None:
    """Ask the client's user to approve a call, by elicitation.

    Args:
        call: The call that waits.
        request: The SDK's context of the request, or FastMCP's. None outside a request.
        retry: Has the `request_state`, unsealed, and the `input_responses` that the client sent.
        subject: Identifies the call, where the seal on the state does not.

    Returns:
        None for a yes. Otherwise why the call must not run, or a question that the client must
        repeat its call to answer.
    """
    if request is None or not _takes_forms(request.session.client_capabilities):
        return _CANNOT_ASK
    message = approval_question(call)

    if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        try:
            reply = await request.session.elicit_form(message, _NO_FIELDS, request.request_id)
        except MCPError:
            return _CANNOT_ASK
        return _unless_accepted(reply)

    state, reply = retry.request_state, (retry.input_responses or {}).get(_KEY)
    if state and reply and state.startswith(subject) and _answered.claim(state, object()):
        return _unless_accepted(reply)
    form = types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS)
    questions: types.InputRequests = {_KEY: types.ElicitRequest(params=form)}
    return types.InputRequiredResult(input_requests=questions, request_state=subject + uuid4().hex)


def _takes_forms(capabilities: types.ClientCapabilities | None) -> bool:
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode takes forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _unless_accepted(reply: object) -> str | None:
    return None if isinstance(reply, types.ElicitResult) and reply.action == "accept" else DECLINED


def block_of(media: Media) -> types.ContentBlock:
    encoded = media.base64
    if media.media_type.startswith("image/"):
        return types.ImageContent(data=encoded, mime_type=media.media_type)
    if media.media_type.startswith("audio/"):
        return types.AudioContent(data=encoded, mime_type=media.media_type)
    # A resource has no name but the end of its URI.
    uri = f"attachment:///{quote(media.name or '', safe='')}"
    resource = types.BlobResourceContents(uri=uri, blob=encoded, mime_type=media.media_type)
    return types.EmbeddedResource(resource=resource)


def split(data: Any) -> tuple[Any, list[types.ContentBlock]] | None:
    """The output and the blocks, if `data` is an imported tool's reply that has both."""
    if not isinstance(data, dict) or data.keys() != {"output", "content"}:
        return None
    try:
        blocks = _BLOCKS.validate_python(data["content"])
    except ValidationError:
        return None
    return None if all(block.type == "text" for block in blocks) else (data["output"], blocks)
