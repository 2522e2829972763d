"""The apps that the tests run under uvicorn."""

import os
from typing import Annotated, Any

from starlette.routing import Mount

from standard_tool import ToolMeta, tool
from standard_tool.integrations import http, mcp
from tests.mcp.shop import wait


@tool
def whoami(user: Annotated[str, ToolMeta]) -> dict[str, Any]:
    """Name the caller and the process."""
    return {"user": user, "pid": os.getpid()}


both = mcp.server(whoami, meta=lambda call: call.request.headers["x-user"]).streamable_http_app()
both.routes.append(Mount("/web", http.app(whoami, meta=lambda request: request.headers["x-user"])))
with_sessions = mcp.server(wait).streamable_http_app(stateless_http=False)
with_json = mcp.server(wait).streamable_http_app(json_response=True)
