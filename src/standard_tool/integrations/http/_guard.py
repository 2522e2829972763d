"""Keep other sites' pages from calling the tools through a visitor's browser."""

from collections.abc import Iterable
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class Guard:
    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed_hosts = frozenset(map(_hostname, allowed_hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = self._reason_to_refuse(scope) if scope["type"] == "http" else None
        respond = JSONResponse({"error": reason, "issues": []}, 403) if reason else self._app
        await respond(scope, receive, send)

    def _reason_to_refuse(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = _hostname(host)
        # DNS rebinding gives another site's name a loopback address, and so passes as same-origin.
        on_loopback = _is_loopback((scope.get("server") or [""])[0])
        if on_loopback and not _is_loopback(name) and name not in self._allowed_hosts:
            return "this Host is refused on loopback; use localhost, or add it to allowed_hosts"
        if scope["method"] in ("GET", "HEAD"):
            return None
        # The browser's own header holds even where a proxy has changed the scheme or the Host.
        if site := headers.get("sec-fetch-site"):
            same = site in ("same-origin", "none")
        else:
            own = f"{scope.get('scheme', 'http')}://{host}"
            same = headers.get("origin", own).lower() == own
        return None if same else "a post from another origin is refused"


def _hostname(host: str) -> str:
    name, colon, port = host.lower().rpartition(":")
    return (name if colon and port.isdigit() else host.lower()).removeprefix("[").removesuffix("]")


def _is_loopback(name: str) -> bool:
    try:
        address = ip_address(name)
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
