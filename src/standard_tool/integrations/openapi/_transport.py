"""Sends a request through the user's client, and reads no more of the answer than is allowed."""

import copy
import inspect
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager, suppress
from traceback import walk_tb
from typing import Any, NamedTuple, Protocol
from urllib.parse import parse_qsl, urlencode

import httpx

from standard_tool import ToolError
from standard_tool._tools import STILL_RUNNING, TimedOut
from standard_tool.integrations.openapi._content import is_event_stream
from standard_tool.integrations.openapi._styles import HEADER_VALUE

HEADERS_OF_HTTP = frozenset({
    "accept-encoding", "connection", "content-encoding", "content-length", "content-type", "host",
    "transfer-encoding", "upgrade",
})  # fmt: skip

# httpx inflates whatever it is handed in one go, so it is handed little at a time.
_COMPRESSED_STEP = 128
_OF_THE_ENCODED_BODY = (b"content-encoding", b"content-length", b"transfer-encoding")
_BEFORE_SENDING = frozenset({"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError"})


class Client(Protocol):
    """A client of httpx or httpx2, sync or async. Starlette's TestClient is one."""

    @property
    def base_url(self) -> Any: ...
    @property
    def params(self) -> Any: ...
    @property
    def headers(self) -> Any: ...
    @property
    def auth(self) -> Any: ...
    @property
    def event_hooks(self) -> Any: ...
    @property
    def request(self) -> Callable[..., Any]: ...


class Outgoing(NamedTuple):
    """A request, less what the client adds. `path` and `query` are percent-encoded."""

    method: str
    path: str
    query: str
    headers: dict[str, str]
    content: bytes | None
    own_headers: dict[str, str]
    """From the `headers` function. They replace any others of the same names."""


class Received(NamedTuple):
    response: Any
    """The client's kind of response, read and closed."""
    error: Exception | None = None
    """Why the body could not be read, in which case the response has none."""


class UnreadBodyError(Exception):
    """A body that is not read on purpose. A model may be told why."""


class Transport:
    def __init__(
        self, client: Client, max_bytes: int, headers: Callable[[Any], Any] | None
    ) -> None:
        if not (headers is None or callable(headers)):
            raise TypeError(
                "headers must be a function of the call's context; set fixed ones on the client"
            )
        if not client.base_url.host:
            raise ValueError(
                "the client has no base_url, and the document's `servers` are never used: "
                'create it with base_url="https://host/prefix"'
            )
        if not isinstance(max_bytes, int) or max_bytes < 1:
            raise ValueError(f"max_answer_bytes must be a positive integer, not {max_bytes!r}")
        self.client: Any = client
        self.headers_for = headers
        self._max_bytes = max_bytes
        self.is_async = inspect.iscoroutinefunction(client.request)
        if inspect.iscoroutinefunction(headers) and not self.is_async:
            raise TypeError("an async headers function needs an AsyncClient")
        # A subclass may add its credentials in `request`, as Authlib's does, and so must be
        # called there, although that reads the whole body at once.
        self._can_stream = getattr(client.request, "__module__", "").startswith("httpx")

    def sets_header(self, name: str) -> bool:
        """Whether the client has this header, other than httpx's default `Accept`."""
        return bool(self.client.headers.get(name, "*/*") != "*/*")

    def own_query_names(self) -> set[str]:
        """The names of the client's query parameters, in lower case, as some servers read them."""
        return {name.lower() for name, _ in self._own_query()}

    def _own_query(self) -> list[tuple[str, str]]:
        """The query parameters that the client sends with every request."""
        # httpx ends a base URL with a slash, even where that falls in its query.
        in_base_url = self.client.base_url.query.decode().removesuffix("/")
        return [*parse_qsl(in_base_url, keep_blank_values=True), *self.client.params.multi_items()]

    def own_headers(self, context: Any) -> Any:
        return self.headers_for(context) if self.headers_for else {}

    def headers_from_auth(self, method: str) -> Any:
        """The headers of a trial request, which is not sent. None if only a real one can tell."""
        auth = self.client.auth
        # By httpx's contract `auth_flow` does no I/O. An auth that needs any overrides these.
        flows = type(auth).sync_auth_flow, type(auth).async_auth_flow
        if all(flow.__qualname__.startswith("Auth.") for flow in flows):
            trial = httpx.Request(method, str(self.client.base_url))
            with suppress(Exception):  # Its failures are for a real call to report.
                if next(auth.auth_flow(trial)) is trial:
                    return trial.headers
        return None

    def send(self, outgoing: Outgoing) -> Received:
        with closing(self._start(outgoing)) as response:
            try:
                body = _Body(response, self._max_bytes)
                for chunk in response.iter_bytes():
                    body.add(chunk)
                return Received(_with_body(response, body.decompressed()))
            except Exception as error:
                return Received(_with_body(response, b""), error)

    async def asend(self, outgoing: Outgoing) -> Received:
        response = await self._start(outgoing)
        async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
            try:
                body = _Body(response, self._max_bytes)
                async for chunk in chunks:
                    body.add(chunk)
                return Received(_with_body(response, body.decompressed()))
            except Exception as error:
                return Received(_with_body(response, b""), error)

    def _start(self, outgoing: Outgoing) -> Any:
        """Send the request. Return its response, or for an async client an awaitable of that."""
        url, headers = self._url(outgoing), outgoing.headers | outgoing.own_headers
        client = self._copy_for(url, outgoing.own_headers) if self.headers_for else self.client
        parts = {"url": url, "headers": headers, "content": outgoing.content}
        # A redirect leads to another route, and httpx takes API key headers to any host.
        if not self._can_stream:
            params = url.params if client.params else None
            return client.request(
                method=outgoing.method, **parts, params=params, follow_redirects=False
            )
        request = client.build_request(outgoing.method, **parts)
        request.url = url  # A client with `params` has put those in place of the whole query.
        return client.send(request, stream=True, follow_redirects=False)

    def _copy_for(self, url: Any, own_headers: dict[str, str]) -> Any:
        """A client for one user's call. It shares the connections, but not the sessions."""

        def restore_headers(request: Any) -> None:
            """Undo what the client's auth or hooks replaced. An auth may send other requests."""
            if request.url.copy_with(query=None) == url.copy_with(query=None):
                request.headers.update(own_headers)

        async def arestore_headers(request: Any) -> None:
            restore_headers(request)

        client = copy.copy(self.client)
        # A cookie that a server set has a domain, and may be another user's session.
        client.cookies = [(c.name, c.value) for c in list(client.cookies.jar) if not c.domain]
        last = arestore_headers if self.is_async else restore_headers
        hooks = client.event_hooks
        client.event_hooks = hooks | {"request": [*hooks["request"], last]}
        return client

    def _url(self, outgoing: Outgoing) -> Any:
        base = self.client.base_url
        prefix = base.raw_path.decode().partition("?")[0].removesuffix("/")
        query = "&".join(filter(None, [urlencode(self._own_query()), outgoing.query]))
        target = prefix + outgoing.path + (f"?{query}" if query else "")
        return base.copy_with(raw_path=target.encode())


class _Body:
    """Collects a body up to a limit, which holds both before and after decompression."""

    def __init__(self, response: Any, max_bytes: int) -> None:
        self._response_class = type(response)
        self._max_bytes = max_bytes
        self._data = bytearray()
        self._encoding = ""
        if not response.is_stream_consumed:  # A transport, a hook or a subclass may have read it.
            # Without this header, httpx yields the bytes as they come.
            self._encoding = response.headers.pop("content-encoding", "")
            if is_event_stream(response.headers.get("content-type", "")):
                raise UnreadBodyError("it is a stream of events, which may never end")
            if "," in self._encoding:
                raise UnreadBodyError("it is compressed more than once, so its size has no bound")

    def add(self, chunk: bytes) -> None:
        if len(self._data) + len(chunk) > self._max_bytes:
            raise UnreadBodyError(f"it is larger than {self._max_bytes:,} bytes")
        self._data += chunk

    def decompressed(self) -> bytes:
        if self._encoding and self._data:
            raw, self._data = bytes(self._data), bytearray()
            steps = (raw[i : i + _COMPRESSED_STEP] for i in range(0, len(raw), _COMPRESSED_STEP))
            headers = {"content-encoding": self._encoding}
            for chunk in self._response_class(200, headers=headers, content=steps).iter_bytes():
                self.add(chunk)
        return bytes(self._data)


@contextmanager
def explaining_network_errors(route: str) -> Iterator[None]:
    """Tell the model whether a request that failed may have had its effect.

    httpx's own message may name a host or quote a header, so only the log gets it.
    """
    try:
        yield
    except Exception as error:
        # By name, since httpx and httpx2 each have their own classes.
        names = {cls.__name__ for cls in type(error).__mro__ if cls.__module__.startswith("httpx")}
        kind: type[Exception] = ToolError
        if names & _BEFORE_SENDING and not _is_from_another_request(error):
            message = f"{route} could not connect to its server, so nothing was sent"
        elif "TimeoutException" in names:
            kind, message = TimedOut, f"{route} did not answer in time. {STILL_RUNNING}"
        elif names & {"NetworkError", "RemoteProtocolError"}:
            message = f"{route} ended in a network error. {STILL_RUNNING}"
        else:
            raise
        logging.getLogger("standard_tool").warning("%s failed: %r", route, error)
        # A program still catches it as the class that httpx raised.
        explained = type(type(error).__name__, (type(error), kind), {})(message)
        vars(explained).update(vars(error))
        raise explained from error


def _is_from_another_request(error: Exception) -> bool:
    """An app in this process, or a hook, may fail to connect after our request had its effect."""
    frames = (frame for frame, _ in walk_tb(error.__traceback__))
    return sum(f.f_code.co_qualname in ("Client.send", "AsyncClient.send") for f in frames) > 1


def checked_headers(headers: Any) -> dict[str, str]:
    """Check what the `headers` function returned. Unlike httpx's, these errors show no value."""
    if not isinstance(headers, Mapping):
        raise TypeError(f"headers= must return a mapping, not {type(headers).__name__}")
    for name, value in headers.items():
        if name.lower() in HEADERS_OF_HTTP:
            raise ValueError(f"headers= returned {name}, which belongs to HTTP itself")
        if not (isinstance(value, str) and HEADER_VALUE.fullmatch(value)):
            raise ValueError(
                f"headers= must give {name} a string of printable ASCII with no space at either end"
            )
    return {name.lower(): value for name, value in headers.items()}


def _with_body(response: Any, body: bytes) -> Any:
    headers = [pair for pair in response.headers.raw if pair[0].lower() not in _OF_THE_ENCODED_BODY]
    return type(response)(
        response.status_code,
        headers=headers,
        content=body,
        request=response.request,
        extensions=response.extensions,
        default_encoding=response.default_encoding,
    )
