"""Builds the handler for each operation, and warns where the client cannot serve it."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote

import httpx

from standard_tool import SchemaError, ToolError, current_call
from standard_tool.integrations._exporting import maybe_await
from standard_tool.integrations.openapi._content import is_event_stream, is_json
from standard_tool.integrations.openapi._document import MALFORMED, Document, Operation
from standard_tool.integrations.openapi._input import Input
from standard_tool.integrations.openapi._paths import VARIABLE, PathTemplate, Route, split_key
from standard_tool.integrations.openapi._responses import Secrets, read_response
from standard_tool.integrations.openapi._schemas import LazySchema, Schemas
from standard_tool.integrations.openapi._transport import (
    HEADERS_OF_HTTP,
    Client,
    Outgoing,
    Received,
    Transport,
    checked_headers,
    explaining_network_errors,
)

Declared = dict[tuple[str, str], dict[str, Any]]
"""An operation's parameters, by location and name."""

_LOCATIONS = ("path", "query", "querystring", "header", "cookie", "formData")
_CREDENTIAL_HEADERS = frozenset({"authorization", "proxy-authorization", "cookie"})

HEADER_FIX = "set that on the client or with headers=, or name it in offer_headers="


@dataclass(frozen=True)
class Endpoint:
    operation: Operation
    transport: Transport
    input: Input
    path: PathTemplate
    fixed_query: str
    """The query that is written into the document's key for this path."""
    reserved_query: frozenset[str]
    """The query parameters, in lower case, that the model may not set, beside the client's own."""
    api_keys: frozenset[str]
    accept: str | None
    unconfirmed_headers: list[str]
    """Required headers that the client's auth or hooks may add, which only a call can show."""
    shows_etag: bool
    is_served_elsewhere: bool

    def call(self, arguments: dict[str, Any], context: Any) -> Any:
        outgoing = self._outgoing(arguments, self._own_headers(context))
        with explaining_network_errors(self.operation.route):
            return self._result(outgoing, self.transport.send(outgoing))

    async def acall(self, arguments: dict[str, Any], context: Any) -> Any:
        outgoing = self._outgoing(arguments, await maybe_await(self._own_headers(context)))
        with explaining_network_errors(self.operation.route):
            return self._result(outgoing, await self.transport.asend(outgoing))

    def _own_headers(self, context: Any) -> Any:
        return self.transport.headers_for(context) if self.transport.headers_for else {}

    def _outgoing(self, arguments: dict[str, Any], own_headers: Any) -> Outgoing:
        if self.is_served_elsewhere:
            raise ToolError(
                f"{self.operation} is on another server than this tool's, so nothing was sent"
            )
        if call := current_call():
            arguments = call._run.as_written(arguments)
        arguments = self.input.without_empty_defaults(arguments)
        headers, content = self.input.headers(arguments), None
        if self.accept and not self.transport.sets_header("accept"):
            headers.setdefault("accept", self.accept)
        if body := self.input.body(arguments):
            headers["content-type"], content = body
        query = self.input.query(arguments, self.reserved_query | self.transport.own_query_names())
        query = "&".join(filter(None, [quote(self.fixed_query, safe="%&=+,:/"), query]))
        method, path = self.operation.method, self.path.fill(arguments)
        return Outgoing(method, path, query, headers, content, checked_headers(own_headers))

    def _result(self, outgoing: Outgoing, received: Received) -> Any:
        sent = received.response.request.headers
        absent = [name for name in self.unconfirmed_headers if name not in sent]
        if warning := not_sent(self.operation, absent):
            warnings.warn(warning, stacklevel=1)
        ours = {*parse_qsl(outgoing.query, keep_blank_values=True), *outgoing.headers.items()}
        secrets = Secrets(received.response, ours - outgoing.own_headers.items(), self.api_keys)
        return read_response(received, self.operation, secrets, etag=self.shows_etag)


class Api:
    """A document with the user's client and options. It collects the `warnings` for the user."""

    def __init__(
        self,
        document: Document,
        chosen: list[Operation],
        transport: Transport,
        offer_headers: Collection[str],
        multi_segment: Collection[str],
        encode_slashes: Collection[str],
    ) -> None:
        self.warnings: list[str] = []
        self._document = document
        self._schemas = Schemas(document)
        self._transport = transport
        self._offered_headers = {name.lower() for name in offer_headers}
        for name in offer_headers:
            self._check_offered(name)
        for option, names in ("multi_segment", multi_segment), ("encode_slashes", encode_slashes):
            for name in names:
                if not any(f"{{{name}}}" in operation.path for operation in document.operations):
                    raise ValueError(f"{option}: no path has the variable {name}")

        # Routes that were not chosen are included: a path's value must not reach them either.
        tools = {operation.name for operation in chosen}
        self._routes: dict[str, dict[str, Route]] = {}
        for operation in document.operations:
            marked = [p["name"] for p in self._readable(operation) if p.get("x-multi-segment")]
            self._routes.setdefault(operation.method, {})[operation.name] = Route(
                split_key(operation.path)[0],
                multi_segment={*multi_segment, *marked, *encode_slashes},
                encode_slashes=encode_slashes,
                tool=operation.name if operation.name in tools else None,
            )

    def prepare(self, operation: Operation) -> tuple[Endpoint, LazySchema]:
        """Raises SchemaError, or another of `MALFORMED`, if the operation cannot be a tool."""
        document, client = self._document, self._transport.client
        routes = self._routes[operation.method]
        route = routes[operation.name]
        _check_route(operation.method, route)
        declared = document.parameters(operation)
        fixed_query = _take_query_of_key(operation.path, declared)
        reserved = document.api_keys["query"] | {name.lower() for name in fixed_query}
        offered = list(self._offered_parameters(route, declared, reserved))
        input = Input(document, self._schemas, operation, offered)
        needed = self._needed_headers(declared)
        missing = (
            None if self._transport.headers_for else missing_headers(operation, needed, client)
        )
        elsewhere = other_server(document, operation, client)
        endpoint = Endpoint(
            # The rest of the document's object is not kept in memory.
            operation=Operation(operation.name, operation.method, operation.path, {}),
            transport=self._transport,
            input=input,
            path=PathTemplate(route, input.parameters.values(), routes.values()),
            fixed_query="&".join(fixed_query.values()),
            reserved_query=reserved,
            api_keys=frozenset().union(*document.api_keys.values()),
            accept=self._accept(operation),
            unconfirmed_headers=[] if missing else needed,
            shows_etag=any(name.startswith("if-") for name in self._offered_headers),
            is_served_elsewhere=bool(elsewhere),
        )
        self.warnings += filter(None, [elsewhere, missing])
        owner = f"the input schema of {operation}"
        return endpoint, LazySchema(input.schema, self._schemas.definitions, owner)

    def _readable(self, operation: Operation) -> list[dict[str, Any]]:
        """An operation's parameters, or none if they are malformed, which `prepare` reports."""
        try:
            return list(self._document.parameters(operation).values())
        except MALFORMED:
            return []

    def _never_offered(self) -> frozenset[str]:
        return _CREDENTIAL_HEADERS | HEADERS_OF_HTTP | self._document.api_keys["header"]

    def _check_offered(self, header: str) -> None:
        if header.lower() in self._never_offered():
            raise ValueError(f"offer_headers: {header} is a credential, or belongs to HTTP itself")
        if self._transport.sets_header(header):
            raise ValueError(f"offer_headers: the client sets {header}, so a model may not")
        declared = (p for o in self._document.operations for p in self._readable(o))
        if not any(p["in"] == "header" and p["name"].lower() == header.lower() for p in declared):
            raise ValueError(f"offer_headers: no operation has the header parameter {header}")

    def _offered_parameters(
        self, route: Route, declared: Declared, reserved: frozenset[str]
    ) -> Iterator[dict[str, Any]]:
        """Yield the parameters that the model may set: the path's, the query's, then headers."""
        for location, name in declared:
            if location not in _LOCATIONS:
                raise SchemaError(f"the parameter {name} has the unknown location {location}")
        for name in dict.fromkeys(VARIABLE.findall(route.template)):
            undeclared = {"in": "path", "name": name, "schema": {"type": "string"}}
            yield declared.get(("path", name), undeclared) | {"required": True}
        reserved |= self._transport.own_query_names()
        for (location, name), parameter in declared.items():
            if location == "querystring" or (location == "query" and name.lower() not in reserved):
                yield parameter
        for (location, name), parameter in declared.items():
            if location == "header" and name.lower() in self._offered_headers:
                yield parameter

    def _needed_headers(self, declared: Declared) -> list[str]:
        """The required headers that neither the model nor the client's `headers` supply."""
        # Missing credentials are the server's to refuse.
        exempt = self._never_offered() | self._offered_headers
        return [
            name
            for (location, name), parameter in declared.items()
            if location == "header" and parameter.get("required")
            if name.lower() not in exempt and name not in self._transport.client.headers
        ]

    def _accept(self, operation: Operation) -> str | None:
        """Return the JSON type to ask for, if there is one. Refuse answers that may never end."""
        offered: list[str] = []
        for status, response in operation.fields.get("responses", {}).items():
            if str(status).startswith("2"):
                with suppress(*MALFORMED):  # A tool can do without knowing its answers.
                    offered += self._document.follow(response).get("content", ())
        if offered and all(map(is_event_stream, offered)):
            raise SchemaError("it answers with a stream of events, which may never end")
        return next((f"{t}, */*;q=0.5" for t in offered if is_json(t)), None)


def _check_route(method: str, route: Route) -> None:
    if method in ("TRACE", "TRACK"):
        raise SchemaError("its answer would show the client's credentials")
    if method == "CONNECT" or not re.fullmatch(r"[A-Z_-]+", method):
        raise SchemaError("its method does not ask the server for an answer")
    if not re.match(r"/(?!/)", route.template):
        raise SchemaError("its path must start with one slash")


def _take_query_of_key(key: str, declared: Declared) -> dict[str, str]:
    """Return, by name, the fixed parts of the query in a key of `paths`, as in `/search?v=2&q={q}`.

    A part with a variable is added to `declared` as an ordinary query parameter.
    """
    fixed = {}
    for part in filter(None, split_key(key)[1].split("&")):
        name, _, value = part.partition("=")
        if variable := VARIABLE.fullmatch(value):
            known = (declared.pop((at, variable[1]), None) for at in ("query", "path"))
            parameter = next(filter(None, known), {"schema": {"type": "string"}})
            declared["query", name] = parameter | {"in": "query", "name": name, "style": "form"}
        else:
            fixed[name] = part
    return fixed


def other_server(document: Document, operation: Operation, client: Client) -> str | None:
    """A warning for an operation that has servers of its own, none of which is the client's."""
    own, common = _servers(operation.fields), _servers(document.root)
    if not own:
        return None
    base = client.base_url.copy_with(query=None, userinfo=b"")
    ours = [str(base).rstrip("/"), base.path.rstrip("/")]

    def is_ours(servers: dict[str, str]) -> bool:
        return any(re.fullmatch(pattern, url) for pattern in servers.values() for url in ours)

    # A client that is at none of the document's servers, as in a test, stands for the first.
    if is_ours(own) or (not is_ours(common) and next(iter(common), None) in own):
        return None
    return (
        f"{operation} is served by {next(iter(own)) or '/'}, and not by the client's base_url, so "
        "its calls are refused; import it apart, with a client for that server"
    )


def _servers(owner: dict[str, Any]) -> dict[str, str]:
    """Each server's URL, with a pattern of the URLs that its variables allow."""
    found = {}
    for server in filter(lambda each: isinstance(each, dict), owner.get("servers", ())):
        url, variables = server.get("url", "").rstrip("/"), server.get("variables", {})
        parts = VARIABLE.split(url)
        choices = (variables.get(name, {}).get("enum", ()) for name in parts[1::2])
        parts[1::2] = [f"({'|'.join(re.escape(str(c)) for c in each) or '.*'})" for each in choices]
        parts[::2] = map(re.escape, parts[::2])
        found[url] = "".join(parts)
    return found


def missing_headers(operation: Operation, needed: Collection[str], client: Client) -> str | None:
    """A warning for the `needed` headers that the client's `auth` is seen not to add.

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
