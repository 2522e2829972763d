"""Finds where a client cannot give an operation what its document asks for."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from standard_tool import SchemaError
from standard_tool._extras import needs_extra
from standard_tool.integrations.openapi._document import Document, Operation
from standard_tool.integrations.openapi._paths import VARIABLE
from standard_tool.integrations.openapi._transport import Client

with needs_extra("openapi"):
    import httpx

HEADER_FIX = "set that on the client, or name it in offer_headers="


def other_server(document: Document, operation: Operation, client: Client) -> str | None:
    """A caution for an operation that has servers of its own, none of which is the client's."""
    own = _urls(operation.fields)
    if not own or not set(own).isdisjoint(_urls(document.root)):
        return None
    base = client.base_url.copy_with(query=None, userinfo=b"")
    for url in own:
        pattern = ".*".join(map(re.escape, VARIABLE.split(url)[::2]))
        if any(re.fullmatch(pattern, ours.rstrip("/")) for ours in (str(base), base.path)):
            return None
    return (
        f"{operation} is served by {own[0] or '/'}, but is sent to the client's base_url; "
        "import it apart, with a client for that server"
    )


def _urls(owner: dict[str, Any]) -> list[str]:
    servers = (server for server in owner.get("servers", ()) if isinstance(server, dict))
    return [server.get("url", "").rstrip("/") for server in servers]


def missing_headers(operation: Operation, needed: Collection[str], client: Client) -> str | None:
    """A caution for the `needed` headers that the client's `auth` is seen not to add.

    Raises SchemaError if the client has nothing that could add them.
    """
    if not needed or client.event_hooks["request"]:
        return None
    if not client.auth:
        raise SchemaError(f"it requires the header {' and '.join(needed)}; {HEADER_FIX}")
    if (supplied := _headers_from_auth(operation, client)) is None:
        return None
    return not_sent(operation, [name for name in needed if name not in supplied])


def not_sent(operation: Operation, headers: list[str]) -> str | None:
    if not headers:
        return None
    names = " and ".join(headers)
    return f"{operation} requires the header {names}, which the client does not send; {HEADER_FIX}"


def _headers_from_auth(operation: Operation, client: Client) -> Any:
    """The headers of a trial request, which is not sent. None if only a real one can tell."""
    auth = type(client.auth)
    # By httpx's contract `auth_flow` does no I/O. An auth that needs any overrides one of these.
    if not all(
        getattr(auth, flow).__qualname__.startswith("Auth.")
        for flow in ("sync_auth_flow", "async_auth_flow")
    ):
        return None
    trial = httpx.Request(operation.method, str(client.base_url))
    with suppress(Exception):  # Its failures are for a real call to report.
        if next(client.auth.auth_flow(trial)) is trial:
            return trial.headers
    return None
