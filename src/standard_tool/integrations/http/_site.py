"""What the JSON API and the forms share: calling a tool, and the answer to a call."""

import json
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from standard_tool._json import encode
from standard_tool._jsonschema import Schema
from standard_tool._media import Media
from standard_tool._schemas import Bridge
from standard_tool._tools import (
    CallOptions,
    Request as CallRequest,
    ToolDescription,
    Toolset,
    data_to_serve,
    max_bytes,
)
from standard_tool.integrations._exporting import maybe_await
from standard_tool.spec import Issue

WITH_MEDIA = "application/vnd.standard-tool.media+json"
"""What a program accepts in order to get a result's media with it."""

_STATUSES = {
    "ok": 200,
    "declined": 200,
    "needs_approval": 403,
    "unknown_tool": 404,
    "too_large": 413,
    "foreign_form": 415,
    "invalid_json": 422,
    "invalid_input": 422,
    "tool_error": 422,
    "timeout": 500,
}


@dataclass(frozen=True)
class Answer:
    """A `ToolResult` without its exception, or anything else about the server's internals."""

    kind: str
    """The result's kind; `declined` if a person said no; or `foreign_form`."""
    text: str = ""
    """The result as JSON, or what went wrong."""
    issues: tuple[Issue, ...] = ()
    media: tuple[Media, ...] = ()

    @property
    def status(self) -> int:
        return _STATUSES.get(self.kind, 500)

    def as_json(self, accept: str = "") -> Response:
        """The JSON API's response to a request with this `Accept` header."""
        if self.kind != "ok":
            issues = [{"message": issue.message, "path": issue.path} for issue in self.issues]
            # As ASCII, because a path may hold the lone surrogate that its issue is about.
            body = json.dumps({"error": self.text, "issues": issues})
            return Response(body, self.status, media_type="application/json")
        # A client made from the OpenAPI document may list both, and expects the plain result.
        if WITH_MEDIA not in accept.lower() or "application/json" in accept.lower():
            return Response(self.text, media_type="application/json")
        media = json.dumps(list(map(_with_data, self.media)))
        return Response(f'{{"result":{self.text},"media":{media}}}', media_type=WITH_MEDIA)


def _with_data(media: Media) -> dict[str, Any]:
    facts = {"media_type": media.media_type, "name": media.name, "size": len(media.data)}
    return {**facts, "data": media.base64}


class ServedTool:
    """One tool of the app."""

    def __init__(self, toolset: Toolset, described: ToolDescription, context: Any) -> None:
        self._toolset = toolset
        self._context = context
        self.described = described
        self.name = described.name
        self.max_bytes = max_bytes(toolset, self.name)

    def schema(self, mode: Literal["input", "output"]) -> Schema | None:
        """One side of the tool, with the names of enum members, which are not advertised."""
        side = f"{mode}_schema"
        advertised: Schema | None = getattr(self.described, side)
        bridge = getattr(self.described.tool, side)
        if advertised is None or not isinstance(bridge, Bridge) or bridge.verbatim:
            return advertised
        return (bridge._port.input_check if mode == "input" else bridge._port.output_check).source

    async def context_for(self, request: Request) -> Any:
        """The context of a request's call. The author's function raises to turn a caller away."""
        context = self._context
        return await maybe_await(context(request)) if callable(context) else context

    async def call(self, arguments: str | bytes, context: Any, *, approved: bool = False) -> Answer:
        options = CallOptions(approved=approved, reads_notes=False)
        result = await CallRequest(self._toolset, self.name, arguments, context, options).arun()
        if result.kind == "ok":
            return Answer("ok", encode(data_to_serve(result)).decode(), media=result.media)
        if result.kind in _STATUSES:
            return Answer(result.kind, result.text, result.issues)
        # Not the result's text: output issues and a formatter's wording can reveal the cause.
        return Answer(result.kind, f"tool {self.name!r} failed with an internal error")


def mount_path(request: Request) -> str:
    return quote(request.scope.get("root_path", "")).rstrip("/")


def tool_path(name: str) -> str:
    return f"/tools/{quote(name, safe='')}"
