"""Fills in a path template so that the request can reach only that route.

Encoding is not enough: servers decode `%2F` before they route, and a proxy or a test client in
front of them may decode once more. What could still change the route is refused.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from standard_tool.integrations.openapi._styles import Parameter

VARIABLE = re.compile(r"\{([^{}/]+)\}")
# A route's regular expression may end in `$`, which also matches before a newline.
_UNSAFE = re.compile(r"[\\\x00-\x1f\x7f]")
_MAX_DECODINGS = 3


def split_key(key: str) -> tuple[str, str]:
    """Return the path and the query in a key of `paths`.

    Documents tell apart two operations on one path by a query, or by a fragment, which HTTP never
    sends. A closing `{?a,b}` only repeats the query parameters.
    """
    path, _, query = re.sub(r"\{\?[^{}]*\}", "", key).partition("#")[0].partition("?")
    return path, query


@dataclass(frozen=True)
class Route:
    """A path template, as a pattern of the paths that reach it."""

    template: str
    multi_segment: Collection[str] = ()
    """The variables whose values may have slashes."""
    encode_slashes: Collection[str] = ()
    """Those of them whose slashes are percent-encoded."""
    tool: str | None = None
    """The name of its tool, unless the user left it out."""

    @cached_property
    def segments(self) -> list[str]:
        return self.template.split("/")

    @cached_property
    def _patterns(self) -> list[tuple[list[str], bool]]:
        """For each segment, the text around its variables, and whether it may span several."""
        parts = map(VARIABLE.split, self.segments)
        return [
            ([text.lower() for text in p[::2]], any(name in self.multi_segment for name in p[1::2]))
            for p in parts
        ]

    def matches(self, parts: list[str]) -> bool:
        """Match the lower-case segments of a path, as some routers do, in linear time."""
        reached = {0}
        for literals, spans in self._patterns:
            ahead = [i for i in reached if i < len(parts)]
            reached = {i + 1 for i in ahead if _fits(literals, parts[i])}
            if spans and (starts := [i for i in ahead if parts[i].startswith(literals[0])]):
                later = range(min(starts) + 1, len(parts))
                reached.update(i + 1 for i in later if parts[i].endswith(literals[-1]))
            if not reached:
                return False
        return len(parts) in reached

    def could_share_a_path_with(self, other: "Route") -> bool:
        """A quick test, which looks only at the fixed segments before any that may span."""
        for (ours, we_span), (theirs, they_span) in zip(
            self._patterns, other._patterns, strict=False
        ):
            if we_span or they_span:
                return True
            if len(ours) == len(theirs) == 1 and ours != theirs:
                return False
        return len(self.segments) == len(other.segments)


class PathTemplate:
    def __init__(
        self, route: Route, parameters: Iterable[Parameter], others: Iterable[Route]
    ) -> None:
        """`others` are the document's routes for the same method."""
        self._route = route
        self._parameters = {p.name: p for p in parameters if p.location == "path"}
        self._others = others

    @cached_property
    def _conflicting_routes(self) -> list[Route]:
        """Found on first use: doing it for every operation of a large document takes seconds."""
        # A template that matches this one whatever the values are is not caused by a value.
        anything = VARIABLE.sub("\0", self._route.template).lower().split("/")
        alike = filter(self._route.could_share_a_path_with, self._others)
        return [other for other in alike if not other.matches(anything)]

    def fill(self, arguments: Mapping[str, Any]) -> str:
        """Return the percent-encoded path."""
        texts = {name: p.in_path(arguments[p.key]) for name, p in self._parameters.items()}
        self._check(texts)
        encoded = {
            # Only a matrix parameter may start a `;` section, which some servers cut off.
            name: quote(text, safe="/,;=" if self._parameters[name].style == "matrix" else "/,=")
            for name, text in texts.items()
        }
        for name in encoded.keys() & self._route.encode_slashes:
            encoded[name] = encoded[name].replace("/", "%2F")
        return quote(_filled(self._route.template, encoded), safe="/%:@!$&'()*+,;=")

    def _check(self, texts: Mapping[str, str], decodings: int = 0) -> None:
        parts = []
        for segment in self._route.segments:
            pieces = [piece.strip() for piece in _filled(segment, texts).split("/")]
            parts += [piece.lower() for piece in pieces]
            for name in VARIABLE.findall(segment):
                self._check_value(name, texts[name], pieces)
        for other in self._conflicting_routes:
            if other.matches(parts):
                hint = f"; for that, use {other.tool}" if other.tool else ""
                message = f"this value would name a different operation{hint}"
                raise self._parameter_to_blame(other, texts).input_error(message)
        if escaped := [name for name, text in texts.items() if unquote(text) != text]:
            if decodings == _MAX_DECODINGS:
                raise self._parameters[escaped[0]].input_error("must not be percent-encoded")
            self._check({name: unquote(text) for name, text in texts.items()}, decodings + 1)

    def _check_value(self, name: str, text: str, pieces: list[str]) -> None:
        """`pieces` are the segments of the path that `text` is a part of."""
        input_error = self._parameters[name].input_error
        if name in self._route.multi_segment:
            if _UNSAFE.search(text):
                raise input_error("must not contain a backslash or a control character")
            # Some servers cut off a segment at `;`, even an encoded one behind a proxy.
            if any(piece.partition(";")[0] in ("", ".", "..") for piece in pieces):
                raise input_error("no part between slashes may be empty, '.' or '..'")
        elif "/" in text or _UNSAFE.search(text):
            raise input_error("must not contain a slash, a backslash or a control character")
        elif pieces in ([""], ["."], [".."]):
            raise input_error("must not be empty, '.' or '..'")

    def _parameter_to_blame(self, other: Route, texts: Mapping[str, str]) -> Parameter:
        """A parameter that spans segments, or else the first where `other` is more specific."""
        spanning = [name for name, text in texts.items() if "/" in text]
        narrowed = [
            name
            for ours, theirs in zip(self._route.segments, other.segments, strict=False)
            if not Route(theirs).matches([VARIABLE.sub("\0", ours).lower()])
            for name in VARIABLE.findall(ours)
        ]
        return self._parameters[[*spanning, *narrowed, *texts][0]]


def _filled(template: str, texts: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda match: texts[match[1]], template)


def _fits(literals: list[str], text: str) -> bool:
    """Whether `text` is the `literals` in order, with something between each two."""
    first, *rest = literals
    if not rest:
        return text == first
    if not text.startswith(first):
        return False
    position = len(first)
    for literal in rest[:-1]:
        position = text.find(literal, position + 1)
        if position < 0:
            return False
        position += len(literal)
    return len(text) > position and text[position + 1 :].endswith(rest[-1])
