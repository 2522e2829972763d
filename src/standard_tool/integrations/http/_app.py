"""The ASGI app: its routes, and the JSON API."""

from collections.abc import AsyncIterator, Iterable
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from standard_tool._tools import Tools, as_toolset
from standard_tool.integrations.http._forms import Forms
from standard_tool.integrations.http._guard import Guard
from standard_tool.integrations.http._openapi import document
from standard_tool.integrations.http._site import Answer, Site, mount_path

_FORM_TYPE = "application/x-www-form-urlencoded"


def app(tools: Tools, *, context: Any = None, allowed_hosts: Iterable[str] = ()) -> Starlette:
    """Make an ASGI app with a JSON endpoint and a form for each tool.

    Args:
        tools: A Toolset, a list of tools or one tool.
        context: What handlers and hooks get as the context. If it is callable, it is called with
            the `Request` of each post and of each look at a form's result, and its result is
            the context. It may be async, and may raise `HTTPException` to turn the caller away.
        allowed_hosts: The names, besides loopback ones, that the Host header may have on a
            loopback connection.

    Returns:
        A Starlette app, which may be mounted at any path.

    Raises:
        TypeError: `allowed_hosts` is one string.
    """
    if isinstance(allowed_hosts, str):
        raise TypeError(f"allowed_hosts takes a list of names: write [{allowed_hosts!r}]")
    endpoints = _Endpoints(Site(as_toolset(tools), context))
    return Starlette(
        routes=[
            Route("/", endpoints.forms.index),
            Route("/openapi.json", endpoints.openapi),
            Route("/tools/{name:path}", endpoints.tool, methods=["GET", "POST"]),
        ],
        middleware=[Middleware(Guard, allowed_hosts=tuple(allowed_hosts))],
        # Nobody is left to answer, and it is no fault of the server's.
        exception_handlers={ClientDisconnect: lambda request, error: Response(status_code=400)},
    )


class _Endpoints:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.forms = Forms(site)

    async def openapi(self, request: Request) -> Response:
        servers = [{"url": mount_path(request) or "/"}]
        return JSONResponse({**document(self._site.tools.values()), "servers": servers})

    async def tool(self, request: Request) -> Response:
        """A tool's form and its JSON endpoint share an address. The content type decides."""
        site, name = self._site, request.path_params["name"]
        if request.method != "POST":
            return await self.forms.get(request, name)
        if name not in site.tools:
            return site.unknown(name).as_json()
        # First, so that a caller whom it turns away gets no further.
        context = await site.context_for(request)
        if request.headers.get("content-type", "").lower().startswith(_FORM_TYPE):
            return await self.forms.post(request, name, context)
        limit = site.max_bytes(name)
        body = await _read(request.stream(), limit)
        if len(body) > limit:
            return Answer.over_limit(limit).as_json()
        answer = await site.call(name, body, context)
        return answer.as_json(request.headers.get("accept", ""))


async def _read(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    """The body, or enough of it to show that it is over the limit."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)
