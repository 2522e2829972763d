"""Keeps the client's credentials from the model. Servers echo them in errors and page links."""

import base64
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

# A shorter value is more likely a setting than a secret, and blanking it would garble the text.
_MIN_SECRET = 8
_ORDINARY_HEADERS = frozenset({
    "accept", "accept-encoding", "connection", "content-length", "content-type", "host",
    "user-agent",
})  # fmt: skip
_CREDENTIAL_NAME = re.compile(
    r"auth(?!ors?\b)|cred|csrf|jwt|key|pass|pwd|secret|sess|\bsig\b|signature|token|\bsid\b",
    re.IGNORECASE,
)
_BLANK = "[redacted]"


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

        def is_credential(name: str) -> bool:
            return name.lower() in api_keys or bool(_CREDENTIAL_NAME.search(name))

        anywhere = {
            value
            for name, value in [*query, *_header_values(headers)]
            if len(value) >= _MIN_SECRET and (is_credential(name) or not response.is_success)
        }
        self._patterns = [
            re.compile(f"({_spellings(f'{name}=')}){_spellings(value)}(?![A-Za-z0-9])")
            for name, value in query
            if value and (len(value) >= _MIN_SECRET or is_credential(name))
        ]
        longest_first = sorted(anywhere, key=len, reverse=True)
        self._patterns += [re.compile(f"(){_spellings(value)}") for value in longest_first]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def redact(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(rf"\1{_BLANK}", text)
        return text


def _header_values(headers: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for name, value in headers:
        if name == "cookie":
            yield from (cookie.partition("=")[::2] for cookie in value.split("; "))
        elif name not in _ORDINARY_HEADERS:
            scheme, _, token = value.rpartition(" ")
            yield name, token
            if scheme.lower() == "basic":
                with suppress(ValueError):
                    user, _, password = base64.b64decode(token).decode().partition(":")
                    yield name, password or user  # Some APIs take their key as the user's name.


def _spellings(text: str) -> str:
    """A pattern for `text` as it is, or escaped for a URL, for JSON or for HTML."""

    def spellings(character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        percent = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode())
        code = ord(character)
        forms = [
            percent,
            rf"\\{{1,2}}u{code:04x}",
            f"&#(?:{code}|x{code:x});",
            "&(?:amp|quot|lt|gt);",
        ]
        forms.append(r"[ +]" if character == " " else rf"\\{{0,3}}{re.escape(character)}")
        return f"(?i:{'|'.join(forms)})"

    return "".join(map(spellings, text))
