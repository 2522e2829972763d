"""Turns a response into a tool's result or error, with the client's credentials redacted."""

import base64
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from email.message import Message
from typing import Any

import httpx

from standard_tool import Media, ToolError
from standard_tool._issues import WORD_END, quoted
from standard_tool._json import OUTPUT_LIMITS, copy_json, encode, keep_digits, parse
from standard_tool._tools import Presented
from standard_tool.integrations.openapi._content import BYTES, is_json, is_text, media_type
from standard_tool.integrations.openapi._document import Operation
from standard_tool.integrations.openapi._styles import plain_text
from standard_tool.integrations.openapi._transport import Received, UnreadBodyError

# Blanking a setting such as `2` or `true` would garble the text. So the less a value's name says
# that it is a credential, the longer it must be.
_MIN_SECRET, _MIN_NAMED_SECRET = 8, 4
_MIN_INSIDE_A_WORD = 6
_AUTHORIZATION = ("authorization", "proxy-authorization")
_ORDINARY_HEADERS = frozenset({
    "accept", "accept-encoding", "connection", "content-length", "content-type", "host",
    "user-agent",
})  # fmt: skip
_CREDENTIAL_NAME = re.compile(
    r"auth(?!ors?\b)|cred|csrf|jwt|key|pass|pwd|secret|sess|\bsig\b|signature|token|\bsid\b",
    re.IGNORECASE,
)
_BLANK = "[redacted]"

_MAX_QUOTED_LENGTH = 4000
# The headers that say where the next page, or the thing just made, is.
_NAVIGATION_HEADERS = re.compile(
    r"^(link|(content-|operation-)?location|content-range|retry-after)$"
    r"|\b(next|cursor|continuation|pagination|paging|has-?more)\b"
    r"|\b(next|total|page)-?(page|cursor|token|link|url|offset|marker|count|number|size)s?$"
    r"|\b(page|total|total-?(item|result|record|entrie|element)s)$"
)


class _Unavailable(httpx.HTTPStatusError, ToolError):
    """A server's error that asks for a later try. The model reads its status and its delay."""


class Secrets:
    """What the client, and not the model, put in one request.

    In an error, every such value is blanked. In a successful answer, an API version or a tenant's
    name must stay as it is. There only credentials are blanked, and the client's query
    parameters where they stand in a URL.
    """

    def __init__(
        self, response: Any, from_model: Collection[tuple[str, str]], api_keys: Collection[str]
    ) -> None:
        """`from_model` holds query parameters and headers. `api_keys` are names, in lower case."""
        request = response.request
        query = [pair for pair in request.url.params.multi_items() if pair not in from_model]
        headers = [pair for pair in request.headers.multi_items() if pair not in from_model]
        cookies = response.headers.get_list("set-cookie")
        headers += [("cookie", cookie.partition(";")[0]) for cookie in cookies]

        def is_credential(name: str) -> bool:
            return name.lower() in api_keys or bool(_CREDENTIAL_NAME.search(name))

        def is_secret(name: str, value: str) -> bool:
            if name.lower() in (*api_keys, *_AUTHORIZATION):
                return bool(value)
            if is_credential(name):
                return len(value) >= _MIN_NAMED_SECRET and value.lower() not in ("true", "false")
            return len(value) >= _MIN_SECRET and (name == "cookie" or not response.is_success)

        self._values = {v for name, v in [*query, *_header_values(headers)] if is_secret(name, v)}
        self._patterns = [
            re.compile(f"({quoted(f'{name}=')}){quoted(value)}{WORD_END}")
            for name, value in query
            if value and (len(value) >= _MIN_SECRET or is_credential(name))
        ]
        for value in sorted(self._values, key=len, reverse=True):
            pattern = quoted(value, as_word=len(value) < _MIN_INSIDE_A_WORD)
            self._patterns.append(re.compile(f"(){pattern}"))

    def are_in(self, file: bytes) -> bool:
        """Short values are not looked for, since any large file has them by chance."""
        return any(len(v) >= _MIN_INSIDE_A_WORD and v.encode() in file for v in self._values)

    def redact(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(rf"\1{_BLANK}", text)
        return text


def _header_values(headers: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for name, value in headers:
        if name == "cookie":
            for key, _, text in (cookie.partition("=") for cookie in value.split(";")):
                yield from ((each, text.strip(' "')) for each in (name, key.strip()))
        elif name not in _ORDINARY_HEADERS:
            scheme, _, token = value.partition(" ")
            has_scheme = name in _AUTHORIZATION or scheme.lower() in ("basic", "bearer", "token")
            yield name, token if has_scheme and token else value
            yield from re.findall(r'([\w-]+)="?([^\s",=]+)', value)  # As in `Token token="..."`.
            if scheme.lower() == "basic":
                with suppress(ValueError):
                    user, _, password = base64.b64decode(token).decode().partition(":")
                    # Some APIs take their key as the user's name, beside a password such as `x`.
                    yield name, password if len(password) > 1 else user
                    if re.fullmatch(r"[\w-]{20,}", user):
                        yield name, user


def read_response(received: Received, operation: Operation, secrets: Secrets, *, etag: bool) -> Any:
    """Return what the handler returns. With `etag`, the model is shown that header too."""
    response, error = received
    status = secrets.redact(f"HTTP {response.status_code} {response.reason_phrase}".rstrip())
    navigation = _navigation_headers(response, secrets, etag)
    # 303 is how a server answers a write with the address of its outcome.
    if response.status_code == 303 and not operation.is_read_only:
        return Presented(None, text=_paragraphs(f"{status}: the request succeeded", navigation))
    if response.is_client_error:
        text = secrets.redact(response.text)[:_MAX_QUOTED_LENGTH].strip()
        raise ToolError(_paragraphs(f"{status}: {text}" if text else status, navigation))
    if response.status_code == 304:
        raise ToolError(status)
    if response.is_redirect:
        text = f"{status}: the answer is a redirect, which is not followed"
        raise ToolError(_paragraphs(text, navigation))
    if not response.is_success:
        delay = secrets.redact(response.headers.get("retry-after", ""))[:_MAX_QUOTED_LENGTH]
        if delay or response.status_code == 503:
            text = _paragraphs(status, delay and f"Retry-After: {delay}")
            raise _Unavailable(text, request=response.request, response=response)
        # httpx's own message holds the URL, and with it any key in the query.
        message = f"{operation.route} answered {status}"
        raise httpx.HTTPStatusError(message, request=response.request, response=response)
    if error is None:
        value = _value(response, secrets)
        replacements = value.count("\ufffd") if isinstance(value, str) else 0
        if replacements and replacements > response.content.count("\ufffd".encode()):
            note = f"[Bytes that are not valid {response.encoding} are shown as \ufffd.]"
            navigation = _paragraphs(note, navigation)
        if not (isinstance(value, Media) and secrets.are_in(value.data)):
            return _success(value, status, navigation, secrets)
        error = UnreadBodyError("it is a file that holds a credential")

    is_ours = isinstance(error, UnreadBodyError)
    unread = f"the answer was not read: {error}" if is_ours else "the answer could not be read"
    if not operation.is_read_only:
        # A model that is told of a failure would write again.
        text = f"{status}: the request succeeded, but {unread}"
        return Presented(None, text=_paragraphs(text, navigation))
    raise ToolError(f"{status}, but {unread}") if is_ours else error


def _success(value: Any, status: str, navigation: str, secrets: Secrets) -> Any:
    """The program gets the answer as it came. Only the model's text is redacted, or added to."""
    is_rounded = False
    if isinstance(value, Media):
        text = shown = f"{status}: a file of the type {value.media_type}"
    else:
        text = status if value is None else plain_text(value)
        shown = secrets.redact(text)
    if isinstance(value, dict | list | float):
        value = copy_json(value, OUTPUT_LIMITS)  # With plain floats, where the text has each digit.
        is_rounded = encode(value).decode() != text
    if shown == text and not (navigation or is_rounded):
        return value
    return Presented(value, _paragraphs(shown, navigation), withholds=shown != text)


def _value(response: Any, secrets: Secrets) -> Any:
    if not response.content:
        return None
    content_type = response.headers.get("content-type", "")
    if content_type and not is_text(content_type):
        return _media(response, media_type(content_type), secrets)
    if is_json(content_type):
        # A body such as `Created` is then given as the text it is.
        with suppress(ValueError):
            encoding = json.detect_encoding(response.content)
            text = response.content.decode(encoding)
            return parse(text, OUTPUT_LIMITS, keep_digits, has_decimals=lambda: False)
    # A file may come with no type, or with the JSON type that its server puts on everything.
    errors = "strict" if not content_type or is_json(content_type) else "replace"
    try:
        return response.content.decode(response.encoding, errors)
    except (LookupError, ValueError):
        return _media(response, BYTES, secrets)


def _media(response: Any, kind: str, secrets: Secrets) -> Media:
    headers = Message()
    headers["content-disposition"] = response.headers.get("content-disposition", "")
    name = re.split(r"[/\\]", headers.get_filename(""))[-1]
    is_well_formed = re.fullmatch(r"[\w.+-]+/[\w.+-]+", kind, re.ASCII)
    return Media(response.content, kind if is_well_formed else BYTES, secrets.redact(name) or None)


def _navigation_headers(response: Any, secrets: Secrets, etag: bool) -> str:
    lines = []
    for name, value in response.headers.multi_items():
        if name == "location" and response.is_redirect:
            # The query of a redirect often holds a signature or a session, which is a credential.
            value = re.sub(r"(?<=//)[^/]*@|[?#].*", "", value)
        if _NAVIGATION_HEADERS.search(name) or (etag and name == "etag"):
            lines.append(f"{name.title()}: {secrets.redact(value)[:_MAX_QUOTED_LENGTH]}")
    return "\n".join(lines)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
