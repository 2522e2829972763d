"""Sends one operation's request through the client, and reads the answer."""

import json
from collections.abc import Callable
from typing import Any, Protocol
from urllib.parse import quote, quote_plus

from standard_tool import SchemaError, ToolError
from standard_tool._extras import needs_extra
from standard_tool.integrations.openapi._document import Document, Operation, is_json, media_type
from standard_tool.integrations.openapi._input import Input
from standard_tool.integrations.openapi._paths import PathTemplate

with needs_extra("openapi"):
    import httpx

_MAX_ERROR_TEXT = 4000
# A shorter value is more likely a setting than a secret, and blanking it would garble the text.
_MIN_SECRET = 8
_ORDINARY_HEADERS = frozenset(
    {"accept", "accept-encoding", "connection", "content-type", "host", "user-agent"}
)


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


class Endpoint:
    def __init__(self, document: Document, operation: Operation, client: Client) -> None:
        if operation.method == "TRACE":
            raise SchemaError("its answer would show the client's credentials")
        _require_headers(document, operation, client)
        self._client = client
        self._operation = operation
        self._api_keys = document.api_keys("query")
        self._accept = _accept(document, operation)
        self.input = Input(document, operation, {*self._api_keys, *client.params})
        others = [o.path for o in document.operations if o.method == operation.method]
        self._path = PathTemplate(operation.path, self.input.parameters.values(), others)

    def call(self, arguments: dict[str, Any]) -> Any:
        request = self._request(arguments)
        return self._read(self._client.request(**request), request["params"])

    async def acall(self, arguments: dict[str, Any]) -> Any:
        request = self._request(arguments)
        return self._read(await self._client.request(**request), request["params"])

    def _request(self, arguments: dict[str, Any]) -> dict[str, Any]:
        headers, content = {}, None
        if self._accept and self._client.headers.get("accept", "*/*") == "*/*":
            headers["accept"] = self._accept
        if body := self.input.body(arguments):
            headers["content-type"] = self.input.content_type
            content = json.dumps(body[0]).encode()
        return {
            "method": self._operation.method,
            "url": self._path.fill(arguments),
            "params": self._query(arguments),
            "headers": headers,
            "content": content,
            # A redirect leads to another route, and httpx takes API key headers to any host.
            "follow_redirects": False,
        }

    def _query(self, arguments: dict[str, Any]) -> list[tuple[str, str]]:
        query = []
        for key, parameter in self.input.parameters.items():
            if parameter.location != "query" or key not in arguments:
                continue
            for name, text in parameter.pairs(arguments[key]):
                # The keys of an exploded object are the model's to choose.
                if name in self._api_keys or name in self._client.params:
                    raise parameter.refusal("must not set a parameter that the client sends")
                query.append((name, text))
        return query

    def _read(self, response: httpx.Response, query: list[tuple[str, str]]) -> Any:
        status = f"HTTP {response.status_code} {response.reason_phrase}".rstrip()
        if response.is_client_error:
            text = _redacted(response, query)[:_MAX_ERROR_TEXT].strip()
            raise ToolError(f"{status}: {text}" if text else status)
        if response.is_redirect:
            raise ToolError(f"{status}: the answer is a redirect, which is not followed")
        if not response.is_success:
            # httpx's own message holds the URL, and with it any key in the query.
            message = f"{self._operation.route} answered {status}"
            raise httpx.HTTPStatusError(message, request=response.request, response=response)
        if not response.content:
            return None
        content_type = response.headers.get("content-type", "text/plain")
        if is_json(content_type):
            return response.json()
        if _is_text(content_type):
            return response.text
        raise ToolError(
            f"{status}, but the answer is {media_type(content_type)}, which is not text"
        )


def _require_headers(document: Document, operation: Operation, client: Client) -> None:
    if client.auth or client.event_hooks["request"]:
        return  # Either may add any header.
    # Missing credentials are the server's to refuse, and httpx sets the content's headers.
    exempt = {"authorization", "content-length", "content-type"}
    exempt.update(name.lower() for name in document.api_keys("header"))
    for parameter in map(document.follow, operation.fields["parameters"]):
        name = parameter["name"]
        needed = parameter["in"] == "header" and parameter.get("required")
        if needed and name.lower() not in exempt and name not in client.headers:
            raise SchemaError(f"it requires the header {name}; set that on the client")


def _accept(document: Document, operation: Operation) -> str | None:
    """Give the JSON type to ask for, if there is one. Refuse answers that no tool can return."""
    offered = [
        content_type
        for status, response in operation.fields.get("responses", {}).items()
        if status.startswith("2")
        for content_type in document.follow(response).get("content", ())
    ]
    if offered and not any(is_json(t) or _is_text(t) or t == "*/*" for t in offered):
        raise SchemaError(f"it answers with {' or '.join(offered)}, and a result is JSON or text")
    return next((f"{t}, */*;q=0.5" for t in offered if is_json(t)), None)


def _is_text(content_type: str) -> bool:
    kind = media_type(content_type)
    textual = kind.startswith("text/") or kind.endswith(("/xml", "+xml", "yaml", "ndjson", "jsonl"))
    return textual and kind != "text/event-stream"  # A stream may never end.


def _redacted(response: httpx.Response, query: list[tuple[str, str]]) -> str:
    """The body, less what the client added to the request: servers echo both URLs and headers."""
    request, sent = response.request, set(query)
    secrets = [pair[1] for pair in request.url.params.multi_items() if pair not in sent]
    for name, value in request.headers.multi_items():
        if name == "cookie":
            secrets += [cookie.partition("=")[2] for cookie in value.split("; ")]
        elif name not in _ORDINARY_HEADERS:
            secrets.append(value.rpartition(" ")[2])  # Without a scheme such as "Bearer".
    text = response.text
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _MIN_SECRET:
            for form in (secret, quote_plus(secret), quote(secret)):
                text = text.replace(form, "[redacted]")
    return text
