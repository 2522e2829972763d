"""The ASGI app: its routes, and the JSON API."""

from collections.abc import Iterable
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from standard_tool._check.messages import unknown_tool
from standard_tool._json import Limits, too_large
from standard_tool._tools import Tools, as_toolset, describe_tools
from standard_tool.integrations.http._forms import Runs, ToolPages, index
from standard_tool.integrations.http._guard import Guard
from standard_tool.integrations.http._openapi import document
from standard_tool.integrations.http._site import Answer, ServedTool, mount_path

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
    toolset, runs = as_toolset(tools), Runs()
    described = describe_tools(toolset)
    served = {each.name: ServedTool(toolset, each, context) for each in described}

    async def home(request: Request) -> Response:
        return index(request, described)

    async def openapi(request: Request) -> Response:
        return JSONResponse(document(described, mount_path(request) or "/"))

    async def form_or_call(request: Request) -> Response:
        """A tool's form and its JSON endpoint share an address. The content type decides."""
        name, is_post = request.path_params["name"], request.method == "POST"
        if not (tool := served.get(name)):
            answer = Answer("unknown_tool", unknown_tool(name, list(served)))
            return answer.as_json() if is_post else index(request, described, answer.text)
        if not is_post:
            return await ToolPages(request, tool, runs).get()
        # First, so that a caller whom it turns away gets no further.
        own_context = await tool.context_for(request)
        if request.headers.get("content-type", "").lower().startswith(_FORM_TYPE):
            return await ToolPages(request, tool, runs).post(own_context)
        return await _call_with_json(request, tool, own_context)

    return Starlette(
        routes=[
            Route("/", home),
            Route("/openapi.json", openapi),
            Route("/tools/{name:path}", form_or_call, methods=["GET", "POST"]),
        ],
        middleware=[Middleware(Guard, allowed_hosts=tuple(allowed_hosts))],
        # Nobody is left to answer, and it is no fault of the server's.
        exception_handlers={ClientDisconnect: lambda request, error: Response(status_code=400)},
    )


async def _call_with_json(request: Request, tool: ServedTool, context: Any) -> Response:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > tool.max_bytes:
            error = too_large(Limits(max_bytes=tool.max_bytes))
            return Answer("too_large", str(error), error.issues).as_json()
    answer = await tool.call(bytes(body), context)
    return answer.as_json(request.headers.get("accept", ""))
