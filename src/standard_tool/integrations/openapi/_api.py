"""What all the tools of one document share: the client, the user's options and the routes."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from standard_tool import SchemaError
from standard_tool.integrations.openapi._cautions import missing_headers, other_server
from standard_tool.integrations.openapi._document import MALFORMED, Document, Operation
from standard_tool.integrations.openapi._endpoint import Endpoint
from standard_tool.integrations.openapi._input import Input
from standard_tool.integrations.openapi._lazy import LazySchema
from standard_tool.integrations.openapi._media_types import is_endless, is_json
from standard_tool.integrations.openapi._paths import VARIABLE, PathTemplate, Route, split_key
from standard_tool.integrations.openapi._schemas import Schemas
from standard_tool.integrations.openapi._transport import Transport

_LOCATIONS = ("path", "query", "querystring", "header", "cookie")
_CREDENTIAL_HEADERS = frozenset({"authorization", "proxy-authorization", "cookie"})
_HEADERS_OF_HTTP = frozenset({
    "accept-encoding", "connection", "content-encoding", "content-length", "content-type", "host",
    "transfer-encoding", "upgrade",
})  # fmt: skip


class Api:
    """Makes the endpoint and the input schema of each operation, and collects the `cautions`."""

    def __init__(
        self,
        document: Document,
        chosen: list[Operation],
        transport: Transport,
        offer_headers: Collection[str],
        multi_segment: Collection[str],
    ) -> None:
        self.cautions: list[str] = []
        self._document = document
        self._schemas = Schemas(document)
        self._transport = transport
        self._offered = {name.lower() for name in offer_headers}
        self._by_method: dict[str, list[Route]] = {}

        names = {operation.name for operation in chosen}
        declared: set[tuple[str, str]] = set()
        self._route_of: dict[str, Route] = {}
        for operation in document.operations:
            spanning = set(multi_segment)
            with suppress(*MALFORMED):  # It is reported if it is chosen.
                for (location, name), parameter in document.parameters(operation).items():
                    declared.add((location, name.lower()))
                    if location == "path" and parameter.get("x-multi-segment"):
                        spanning.add(name)
            tool = operation.name if operation.name in names else None
            route = Route(split_key(operation.path)[0], spanning, tool)
            self._route_of[operation.name] = route
            self._by_method.setdefault(operation.method, []).append(route)

        for name in offer_headers:
            if name.lower() in self._never_offered():
                raise ValueError(
                    f"offer_headers: {name} is a credential, or belongs to HTTP itself"
                )
            if ("header", name.lower()) not in declared:
                raise ValueError(f"offer_headers: no operation has the header parameter {name}")
        for name in multi_segment:
            if not any(f"{{{name}}}" in operation.path for operation in document.operations):
                raise ValueError(f"multi_segment: no path has the variable {name}")

    def prepare(self, operation: Operation) -> tuple[Endpoint, LazySchema]:
        """Raises SchemaError, or another of `MALFORMED`, if the operation cannot be a tool."""
        document, client = self._document, self._transport.client
        route = self._route_of[operation.name]
        if operation.method in ("TRACE", "TRACK"):
            raise SchemaError("its answer would show the client's credentials")
        if operation.method == "CONNECT" or not re.fullmatch(r"[A-Z_-]+", operation.method):
            raise SchemaError("its method does not ask the server for an answer")
        if not re.match(r"/(?!/)", route.template):
            raise SchemaError("its path must start with one slash")

        declared = document.parameters(operation)
        in_key = [piece.partition("=") for piece in split_key(operation.path)[1].split("&")]
        fixed = {name: name + equals + value for name, equals, value in in_key if name}
        for name, _, value in in_key:
            if variable := VARIABLE.fullmatch(value):
                del fixed[name]
                known = (declared.pop((at, variable[1]), None) for at in ("path", "query"))
                parameter = next(filter(None, known), {"schema": {"type": "string"}})
                declared["query", name] = parameter | {"in": "query", "name": name, "style": "form"}
        reserved = document.api_keys["query"] | {name.lower() for name in fixed}
        offered = list(self._offered_parameters(route, declared, reserved))
        input = Input(document, self._schemas, operation, offered)

        exempt = self._never_offered() | self._offered
        needed = [
            name
            for (location, name), parameter in declared.items()
            if location == "header" and parameter.get("required")
            if name.lower() not in exempt and name not in client.headers
        ]
        missing = missing_headers(operation, needed, client)
        endpoint = Endpoint(
            # The rest of the document's object is not kept in memory.
            operation=Operation(operation.name, operation.method, operation.path, {}),
            transport=self._transport,
            input=input,
            path=PathTemplate(route, input.parameters.values(), self._by_method[operation.method]),
            fixed_query="&".join(fixed.values()),
            reserved_query=reserved,
            api_keys=frozenset().union(*document.api_keys.values()),
            accept=self._accept(operation),
            unconfirmed_headers=[] if missing else needed,
            shows_etag=any(name.startswith("if-") for name in self._offered),
        )
        self.cautions += filter(None, [other_server(document, operation, client), missing])
        owner = f"the input schema of {operation}"
        return endpoint, LazySchema(input.schema, self._schemas.definitions, owner)

    def _never_offered(self) -> frozenset[str]:
        return _CREDENTIAL_HEADERS | _HEADERS_OF_HTTP | self._document.api_keys["header"]

    def _offered_parameters(
        self,
        route: Route,
        declared: dict[tuple[str, str], dict[str, Any]],
        reserved: frozenset[str],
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
            if location == "header" and name.lower() in self._offered:
                yield parameter

    def _accept(self, operation: Operation) -> str | None:
        """Give the JSON type to ask for, if there is one. Refuse answers that may never end."""
        offered: list[str] = []
        for status, response in (operation.fields.get("responses") or {}).items():
            if str(status).startswith("2"):
                with suppress(*MALFORMED):  # A tool can do without knowing its answers.
                    offered += self._document.follow(response).get("content", ())
        if offered and all(map(is_endless, offered)):
            raise SchemaError("it answers with a stream of events, which may never end")
        return next((f"{t}, */*;q=0.5" for t in offered if is_json(t)), None)
