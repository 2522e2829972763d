"""The apps that the tests run under uvicorn."""

import os
from typing import Annotated, Any

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from starlette.routing import Mount

from standard_tool import FromContext, tool
from standard_tool.integrations import http, mcp
from tests.mcp.shop import refund, wait


@tool
def whoami(user: Annotated[str, FromContext]) -> dict[str, Any]:
    """Name the caller and the process."""
    return {"user": user, "pid": os.getpid()}


both = mcp.server(whoami, context=lambda call: call.request.headers["x-user"]).streamable_http_app()
both.routes.append(
    Mount("/web", http.app(whoami, context=lambda request: request.headers["x-user"]))
)
with_sessions = mcp.server(wait).streamable_http_app(stateless_http=False)
with_json = mcp.server(wait).streamable_http_app(json_response=True)


class Tokens:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="desk", scopes=[token])


def tools_for(request):
    return [whoami, refund] if "refunds" in get_access_token().scopes else [whoami]


by_rights = mcp.server(tools_for).streamable_http_app(
    token_verifier=Tokens(),
    auth=AuthSettings(issuer_url="http://127.0.0.1", resource_server_url=None),
)
