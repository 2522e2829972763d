"""One operation as a handler: from a tool's input to a request, and from its answer to a result."""

import warnings
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote

from standard_tool.integrations.openapi._answers import read_answer
from standard_tool.integrations.openapi._cautions import not_sent
from standard_tool.integrations.openapi._document import Operation
from standard_tool.integrations.openapi._input import Input
from standard_tool.integrations.openapi._paths import PathTemplate
from standard_tool.integrations.openapi._secrets import Secrets
from standard_tool.integrations.openapi._transport import Incoming, Outgoing, Transport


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

    def call(self, arguments: dict[str, Any]) -> Any:
        outgoing = self._outgoing(arguments)
        return self._result(outgoing, self.transport.send(outgoing))

    async def acall(self, arguments: dict[str, Any]) -> Any:
        outgoing = self._outgoing(arguments)
        return self._result(outgoing, await self.transport.asend(outgoing))

    def _outgoing(self, arguments: dict[str, Any]) -> Outgoing:
        headers, content = self.input.headers(arguments), None
        if self.accept and not self.transport.sets_header("accept"):
            headers.setdefault("accept", self.accept)
        if body := self.input.body(arguments):
            headers["content-type"], content = body
        query = self.input.query(arguments, self.reserved_query | self.transport.own_query_names())
        query = "&".join(filter(None, [quote(self.fixed_query, safe="%&=+,:/"), query]))
        return Outgoing(self.operation.method, self.path.fill(arguments), query, headers, content)

    def _result(self, outgoing: Outgoing, incoming: Incoming) -> Any:
        sent = incoming.response.request.headers
        absent = [name for name in self.unconfirmed_headers if name not in sent]
        if caution := not_sent(self.operation, absent):
            warnings.warn(caution, stacklevel=1)
        ours = {*parse_qsl(outgoing.query, keep_blank_values=True), *outgoing.headers.items()}
        secrets = Secrets(incoming.response, ours, self.api_keys)
        return read_answer(incoming, self.operation, secrets, etag=self.shows_etag)
