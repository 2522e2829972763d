"""The handler of each operation, with warnings where the client cannot serve it."""

import re
import warnings
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote

from standard_tool import SchemaError, ToolError, current_call
from standard_tool.integrations._exporting import maybe_await
from standard_tool.integrations.openapi._content import is_event_stream, is_json
from standard_tool.integrations.openapi._document import MALFORMED, Declared, Document, Operation
from standard_tool.integrations.openapi._input import Input
from standard_tool.integrations.openapi._paths import VARIABLE, Route, split_key
from standard_tool.integrations.openapi._responses import Secrets, read_response
from standard_tool.integrations.openapi._schemas import LazySchema, Schemas
from standard_tool.integrations.openapi._transport import (
    HEADERS_OF_HTTP,
    Outgoing,
    Received,
    Transport,
    checked_headers,
    explaining_network_errors,
)

_LOCATIONS = ("path", "query", "querystring", "header", "cookie", "formData")
_NEVER_OFFERED = HEADERS_OF_HTTP | {"authorization", "proxy-authorization", "cookie"}
_HEADER_FIX = "set that on the client or with headers=, or name it in offer_headers="


class Api:
    """A document with the user's client and options."""

    def __init__(
        self,
        document: Document,
        chosen: list[Operation],
        transport: Transport,
        offer_headers: Collection[str],
        multi_segment: Collection[str],
        encode_slashes: Collection[str],
    ) -> None:
        self.document = document
        self.schemas = Schemas(document)
        self.transport = transport
        self.offered_headers = {name.lower() for name in offer_headers}
        self.warnings: list[str] = []
        # Routes that were not chosen are included: a path's value must not reach them either.
        self.routes: dict[str, dict[str, Route]] = {}
        tools = {operation.name for operation in chosen}
        headers = set()
        for operation in document.operations:
            spanning = {*multi_segment, *encode_slashes}
            with suppress(*MALFORMED):  # It is reported if the operation is to be a tool.
                declared = document.parameters(operation)
                headers |= {name.lower() for location, name in declared if location == "header"}
                spanning |= {p["name"] for p in declared.values() if p.get("x-multi-segment")}
            routes = self.routes.setdefault(operation.method, {})
            template = split_key(operation.path)[0]
            tool = operation.name if operation.name in tools else None
            routes[operation.name] = Route(
                template, spanning, encode_slashes, tool, routes.values()
            )

        for name in offer_headers:
            if name.lower() in _NEVER_OFFERED | document.api_keys["header"]:
                raise ValueError(
                    f"offer_headers: {name} is a credential, or belongs to HTTP itself"
                )
            if transport.sets_header(name):
                raise ValueError(f"offer_headers: the client sets {name}, so a model may not")
            if name.lower() not in headers:
                raise ValueError(f"offer_headers: no operation has the header parameter {name}")
        for option, names in ("multi_segment", multi_segment), ("encode_slashes", encode_slashes):
            for name in names:
                if not any(f"{{{name}}}" in operation.path for operation in document.operations):
                    raise ValueError(f"{option}: no path has the variable {name}")


class Endpoint:
    """One operation's input `schema` and handler. It does not keep the document in memory."""

    def __init__(self, api: Api, operation: Operation) -> None:
        """Raises SchemaError, or another of `MALFORMED`, if the operation cannot be a tool."""
        document = api.document
        self._operation = replace(operation, fields={})
        self._transport = api.transport
        self._route = api.routes[operation.method][operation.name]
        _check_route(operation.method, self._route)
        self._api_keys = frozenset().union(*document.api_keys.values())
        self._shows_etag = any(name.startswith("if-") for name in api.offered_headers)

        declared = document.parameters(operation)
        fixed = _take_query_of_key(operation.path, declared)
        self._fixed_query = quote("&".join(fixed.values()), safe="%&=+,:/")
        self._reserved_query = document.api_keys["query"] | {name.lower() for name in fixed}
        offered = list(self._offered_parameters(declared, api.offered_headers))
        self._input = Input(document, api.schemas, operation, offered)
        owner = f"the input schema of {operation}"
        self.schema = LazySchema(self._input.schema, api.schemas.definitions, owner)

        # Missing credentials are the server's to refuse.
        exempt = _NEVER_OFFERED | document.api_keys["header"] | api.offered_headers
        self._unconfirmed_headers = [
            name
            for (location, name), parameter in declared.items()
            if location == "header" and parameter.get("required")
            if name.lower() not in exempt and name not in api.transport.client.headers
        ]
        missing = self._try_required_headers()
        self._elsewhere = _other_server(document, operation, api.transport.client.base_url)
        self._accept = _accept(document, operation)
        api.warnings += filter(None, [self._elsewhere, missing])

    def _offered_parameters(
        self, declared: Declared, headers: Container[str]
    ) -> Iterator[dict[str, Any]]:
        """Yield the parameters that the model may set: the path's, the query's, then headers."""
        for name in dict.fromkeys(VARIABLE.findall(self._route.template)):
            undeclared = {"in": "path", "name": name, "schema": {"type": "string"}}
            yield declared.get(("path", name), undeclared) | {"required": True}
        reserved = self._reserved_query | self._transport.own_query_names()
        for (location, name), parameter in declared.items():
            if location not in _LOCATIONS:
                raise SchemaError(f"the parameter {name} has the unknown location {location}")
            if location == "querystring" or (location == "query" and name.lower() not in reserved):
                yield parameter
        for (location, name), parameter in declared.items():
            if location == "header" and name.lower() in headers:
                yield parameter

    def _try_required_headers(self) -> str | None:
        """Return a warning if it is plain before any call that a required header is not sent."""
        needed, client = self._unconfirmed_headers, self._transport.client
        if not needed or self._transport.headers_for or client.event_hooks["request"]:
            return None
        if not client.auth:
            raise SchemaError(f"it requires the header {' and '.join(needed)}; {_HEADER_FIX}")
        trial = self._transport.headers_from_auth(self._operation.method)
        if trial is not None and (warning := self._missing_from(trial)):
            self._unconfirmed_headers = []
            return warning
        return None

    def _missing_from(self, sent: Container[str]) -> str:
        names = " and ".join(name for name in self._unconfirmed_headers if name not in sent)
        problem = f"{self._operation} requires the header {names}, which the client does not send"
        return f"{problem}; {_HEADER_FIX}" if names else ""

    def call(self, arguments: dict[str, Any], context: Any) -> Any:
        outgoing = self._outgoing(arguments, self._transport.own_headers(context))
        with explaining_network_errors(self._operation.route):
            return self._result(outgoing, self._transport.send(outgoing))

    async def acall(self, arguments: dict[str, Any], context: Any) -> Any:
        outgoing = self._outgoing(
            arguments, await maybe_await(self._transport.own_headers(context))
        )
        with explaining_network_errors(self._operation.route):
            return self._result(outgoing, await self._transport.asend(outgoing))

    def _outgoing(self, arguments: dict[str, Any], own_headers: Any) -> Outgoing:
        if self._elsewhere:
            raise ToolError(
                f"{self._operation} is on another server than this tool's, so nothing was sent"
            )
        if call := current_call():
            arguments = call._run.as_written(arguments)
        arguments = self._input.without_empty_defaults(arguments)
        headers, content = self._input.headers(arguments), None
        if self._accept and not self._transport.sets_header("accept"):
            headers.setdefault("accept", self._accept)
        if body := self._input.body(arguments):
            headers["content-type"], content = body
        reserved = self._reserved_query | self._transport.own_query_names()
        query = "&".join(filter(None, [self._fixed_query, self._input.query(arguments, reserved)]))
        method, path = self._operation.method, self._input.path(arguments, self._route)
        return Outgoing(method, path, query, headers, content, checked_headers(own_headers))

    def _result(self, outgoing: Outgoing, received: Received) -> Any:
        if warning := self._missing_from(received.response.request.headers):
            warnings.warn(warning, stacklevel=1)
        ours = {*parse_qsl(outgoing.query, keep_blank_values=True), *outgoing.headers.items()}
        secrets = Secrets(received.response, ours - outgoing.own_headers.items(), self._api_keys)
        return read_response(received, self._operation, secrets, etag=self._shows_etag)


def _accept(document: Document, operation: Operation) -> str | None:
    """Return the JSON type to ask for, if there is one. Refuse answers that may never end."""
    offered: list[str] = []
    for status, response in operation.fields.get("responses", {}).items():
        if str(status).startswith("2"):
            with suppress(*MALFORMED):  # A tool can do without knowing its answers.
                offered += document.follow(response).get("content", ())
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


def _other_server(document: Document, operation: Operation, base_url: Any) -> str | None:
    """A warning for an operation that has servers of its own, none of which is the client's."""
    own, common = _servers(operation.fields), _servers(document.root)
    if not own:
        return None
    base = base_url.copy_with(query=None, userinfo=b"")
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
