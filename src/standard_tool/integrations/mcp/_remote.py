"""Calling one tool of another server, and reading its reply."""

import asyncio
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jsonschema import SchemaError
from jsonschema.validators import validator_for
from mcp import ClientSession, InputRequiredRoundsExceededError, MCPError, types
from pydantic import TypeAdapter

from standard_tool import Issue, StandardToolValidationError, ToolError
from standard_tool._mcp_wire import WRAPPED
from standard_tool._tools import Presented
from standard_tool.integrations._presenting import present
from standard_tool.integrations._slips import without_slips
from standard_tool.integrations.mcp._content import (
    Blocks,
    as_data,
    as_part,
    join,
    meant_for_model,
    repeats,
    text_of,
)

_REPLY: TypeAdapter[types.CallToolResult | types.InputRequiredResult] = TypeAdapter(
    types.CallToolResult | types.InputRequiredResult
)
# The SDK's client has no exception class for these.
_REFUSED_RESULT = re.compile("Invalid structured content|did not return structured content")


@dataclass(frozen=True)
class RemoteReply:
    """What a server needs to pass a remote tool's reply on as it came."""

    output: Any
    is_structured: bool
    blocks: Blocks
    meta: dict[str, Any]


class RemoteError(ToolError):
    content: list[dict[str, Any]]


@dataclass(frozen=True)
class RemoteTool:
    client: Any
    loop: asyncio.AbstractEventLoop
    listed: types.Tool
    wrapped: bool

    async def call(self, arguments: dict[str, Any], context: object) -> Presented:
        if asyncio.get_running_loop() is self.loop:
            reply = await self._send(arguments)
        elif self.loop.is_running():
            # `Toolset.call` in a worker thread has its own loop, where the client cannot run.
            handed = asyncio.run_coroutine_threadsafe(self._send(arguments), self.loop)
            reply = await asyncio.wrap_future(handed)
        else:
            raise RuntimeError("the MCP client is closed; call its tools inside its `async with`")
        if reply.is_error:
            raise self._failure(reply)
        return self._present(reply)

    async def _send(self, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            if isinstance(self.client, ClientSession) or not self._client_can_check_results:
                return await self._send_unchecked(arguments)
            # FastMCP's `call_tool` raises on an error, and gives a result of its own kind.
            send = getattr(self.client, "call_tool_mcp", self.client.call_tool)
            reply: types.CallToolResult = await send(self.listed.name, arguments)
        except MCPError as error:
            raise ToolError(error.message) from error
        except InputRequiredRoundsExceededError as error:
            raise ToolError(f"tool {self.listed.name!r} kept asking for more input") from error
        except RuntimeError as error:
            if not _REFUSED_RESULT.search(str(error)):
                raise
            issue = Issue("the server's result does not fit its own output schema")
            raise StandardToolValidationError("output", (issue,)) from error
        return reply

    @cached_property
    def _client_can_check_results(self) -> bool:
        """The SDK's client raises on a faulty output schema, but only once the tool has run."""
        if (schema := self.listed.output_schema) is None:
            return True
        if without_slips(schema)[1]:
            return False
        try:
            validator_for(schema).check_schema(schema)
        except SchemaError:
            return False
        return True

    async def _send_unchecked(self, arguments: dict[str, Any]) -> types.CallToolResult:
        session: ClientSession = getattr(self.client, "session", self.client)
        params = types.CallToolRequestParams(name=self.listed.name, arguments=arguments)
        reply = await session.send_request(types.CallToolRequest(params=params), _REPLY)
        if isinstance(reply, types.CallToolResult):
            return reply
        cause = "it is a bare ClientSession, not a Client"
        if session is not self.client:
            cause = "the tool's output schema is faulty"
        raise ToolError(
            f"tool {self.listed.name!r} requires more input from the user, "
            f"which this connection cannot ask for: {cause}"
        )

    def _failure(self, reply: types.CallToolResult) -> RemoteError:
        data = reply.structured_content
        detail = "the server gave no reason" if data is None else json.dumps(data)
        words = text_of(meant_for_model(reply.content))
        failure = RemoteError(words or f"tool {self.listed.name!r} failed: {detail}")
        failure.content = as_data(reply.content)
        return failure

    def _present(self, reply: types.CallToolResult) -> Presented:
        output = structured = reply.structured_content
        shown = meant_for_model(reply.content)
        is_structured = structured is not None or self.listed.output_schema is not None
        if is_structured:
            if isinstance(output, dict) and "result" in output and (self.wrapped or _marked(reply)):
                output = output["result"]
            parts = [output, *(as_part(b) for b in shown if not repeats(b, structured))]
        else:
            output, parts = text_of(reply.content), [as_part(block) for block in shown]
        native = RemoteReply(output, is_structured, reply.content, _authors_meta(reply))
        data = join(output, reply.content)
        holds_the_blocks = data is not output or not is_structured
        withholds = holds_the_blocks and len(shown) < len(reply.content)
        return present(data, parts, native, withholds=withholds)


def is_remote(tool: object) -> bool:
    return isinstance(getattr(getattr(tool, "_handler", None), "__self__", None), RemoteTool)


def _marked(reply: types.CallToolResult) -> bool:
    """A tool with no output schema says in each result whether that one is wrapped."""
    marks = reply.meta or {}
    return bool(marks.get(WRAPPED)) or marks.get("fastmcp") == {"wrap_result": True}


def _authors_meta(reply: types.CallToolResult) -> dict[str, Any]:
    """A reply's `_meta`, less what is true of this connection only."""
    return {
        key: value
        for key, value in (reply.meta or {}).items()
        if key not in (WRAPPED, "fastmcp") and not key.startswith("io.modelcontextprotocol/")
    }
