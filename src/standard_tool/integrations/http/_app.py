import inspect
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from standard_tool._check.messages import unknown_tool
from standard_tool._json import Limits, too_large
from standard_tool.errors import StandardToolValidationError
from standard_tool.integrations.http._form import Form
from standard_tool.integrations.http._guard import Guard
from standard_tool.integrations.http._openapi import document
from standard_tool.integrations.http._pages import mount_path, page
from standard_tool.spec import Issue
from standard_tool.tools import Tools, as_toolset, describe_tools, max_bytes

_FORM_TYPE = "application/x-www-form-urlencoded"
# `curl -d` labels JSON as a form too. In JSON, a quote comes before any equals sign.
_is_form_body = re.compile(rb'[^"=]*+=|\Z').match
_STATUSES = {"too_large": 413, "invalid_json": 422, "invalid_input": 422, "tool_error": 422}


def app(tools: Tools, *, meta: Any = None, allowed_hosts: Iterable[str] = ()) -> Starlette:
    """An ASGI app with a JSON endpoint and a form for each tool. It may be mounted at any path.

    `meta` is passed to the handlers. If it is callable, it is called with each post's `Request`,
    and may be async; its result is passed instead. On a loopback connection, the Host header
    must be a loopback name or one of `allowed_hosts`.
    """
    if isinstance(allowed_hosts, str):
        raise TypeError(f"allowed_hosts takes a list of names: write [{allowed_hosts!r}]")
    site = _Site(tools, meta)
    return Starlette(
        routes=[
            Route("/", site.index),
            Route("/openapi.json", site.openapi),
            Route("/tools/{name:path}", site.tool, methods=["GET", "POST"]),
        ],
        middleware=[Middleware(Guard, tuple(allowed_hosts))],
        # Nobody is left to answer, and it is no fault of the server's.
        exception_handlers={ClientDisconnect: lambda request, error: Response(status_code=400)},
    )


@dataclass(frozen=True)
class _Answer:
    """What came of a post, to be written as JSON or as a page."""

    status: int
    data: Any = None
    error: str | None = None
    issues: tuple[Issue, ...] = ()

    def response(self) -> Response:
        if self.error is None:
            return JSONResponse(self.data)
        issues = [{"message": issue.message, "path": issue.path} for issue in self.issues]
        # As ASCII, because a path may hold the lone surrogate that its issue is about.
        body = json.dumps({"error": self.error, "issues": issues})
        return Response(body, self.status, media_type="application/json")


def _refused(status: int, issues: Iterable[Issue]) -> _Answer:
    error = StandardToolValidationError("input", issues)
    return _Answer(status, error=str(error), issues=error.issues)


class _Site:
    def __init__(self, tools: Tools, meta: Any) -> None:
        self._tools = as_toolset(tools)
        self._meta = meta
        self._cards = {card.name: card for card in describe_tools(self._tools)}
        self._form = cache(lambda name: Form(self._cards[name].input_schema))

    async def index(self, request: Request) -> Response:
        return page(request, "index.html", cards=self._cards.values(), error=None)

    async def openapi(self, request: Request) -> Response:
        servers = [{"url": mount_path(request) or "/"}]
        return JSONResponse({**document(self._cards.values()), "servers": servers})

    async def tool(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._cards:
            error = unknown_tool(name, list(self._cards))
            if request.method == "POST":
                return _Answer(404, error=error).response()
            return page(request, "index.html", 404, cards=self._cards.values(), error=error)
        if request.method != "POST":
            return self._page(request, name, self._form(name).initial(), None)
        # First, so that a caller whom it turns away gets no further.
        meta = await self._meta_for(request)
        limit = max_bytes(self._tools, name)
        body = await _read(request, limit)
        label = request.headers.get("content-type", "").lower()
        is_form = label.startswith(_FORM_TYPE) and _is_form_body(body)
        entries: dict[str, str] = {}
        if len(body) > limit:
            answer = _refused(413, too_large(Limits(max_bytes=limit)).issues)
        elif is_form:
            entries = dict(parse_qsl(body.decode(errors="replace")))
            answer = await self._submit(name, entries, meta)
        else:
            answer = await self._call(name, body, meta)
        return self._page(request, name, entries, answer) if is_form else answer.response()

    async def _meta_for(self, request: Request) -> Any:
        if not callable(self._meta):
            return self._meta
        meta = self._meta(request)
        return await meta if inspect.isawaitable(meta) else meta

    def _page(
        self, request: Request, name: str, entries: dict[str, str], answer: _Answer | None
    ) -> Response:
        form = self._form(name)
        return page(
            request,
            "tool.html",
            answer.status if answer else 200,
            card=self._cards[name],
            root=form.root,
            entries=entries,
            answer=answer,
            issues=form.place(answer.issues if answer else ()),
        )

    async def _submit(self, name: str, entries: dict[str, str], meta: Any) -> _Answer:
        arguments, faults = self._form(name).read(entries)
        if faults:
            return _refused(422, faults)
        # The call would take a bare string for JSON text.
        arguments = json.dumps(arguments) if isinstance(arguments, str) else arguments
        return await self._call(name, arguments, meta)

    async def _call(self, name: str, arguments: Any, meta: Any) -> _Answer:
        result = await self._tools.acall(name, arguments, meta)
        if result.kind == "ok":
            return _Answer(200, result.data)
        if result._kind in _STATUSES:
            return _Answer(_STATUSES[result._kind], error=result.text, issues=result.issues)
        if result._kind == "timeout":
            return _Answer(500, error=result.text)
        # Not the result's text: output issues and a formatter's wording can reveal the cause.
        return _Answer(500, error=f"tool {name!r} failed with an internal error")


async def _read(request: Request, limit: int) -> bytes:
    """The body, or enough of it to show that it is over the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
