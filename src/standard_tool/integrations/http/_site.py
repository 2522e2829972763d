"""The tools that an app serves, and how a request calls one."""

import inspect
from typing import Any
from urllib.parse import quote

from starlette.requests import Request

from standard_tool._check.messages import unknown_tool
from standard_tool._tools import (
    Request as CallRequest,
    Toolset,
    adispatch,
    describe_tools,
    max_bytes,
)
from standard_tool.integrations.http._answers import Answer


class Site:
    """What the JSON API and the forms share."""

    def __init__(self, toolset: Toolset, context: Any) -> None:
        self._toolset = toolset
        self._context = context
        self.tools = {tool.name: tool for tool in describe_tools(toolset)}

    def unknown(self, name: str) -> Answer:
        return Answer("unknown_tool", unknown_tool(name, list(self.tools)))

    def max_bytes(self, name: str) -> int:
        return max_bytes(self._toolset, name)

    async def context_for(self, request: Request) -> Any:
        """The context of a request's call. The author's function raises to turn a caller away."""
        if not callable(self._context):
            return self._context
        context = self._context(request)
        return await context if inspect.isawaitable(context) else context

    async def call(
        self, name: str, arguments: str | bytes, context: Any, *, approved: bool = False
    ) -> Answer:
        call = CallRequest(name, arguments, context, approved=approved)
        return Answer.of(await adispatch(self._toolset, call), name)


def mount_path(request: Request) -> str:
    return quote(request.scope.get("root_path", "")).rstrip("/")


def tool_path(name: str) -> str:
    return f"/tools/{quote(name, safe='')}"
