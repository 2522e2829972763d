"""Fills in a path template so that the request can reach only that route.

Encoding is not enough: servers decode `%2F` before they route, and a proxy or a test client in
front of them may decode once more. What could still change the route is refused.
"""

import glob
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from urllib.parse import quote, unquote

from standard_tool.integrations.openapi._styles import input_error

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


@dataclass(eq=False, repr=False)
class Route:
    template: str
    multi_segment: Collection[str] = ()
    """The variables whose values may have slashes."""
    encode_slashes: Collection[str] = ()
    """Those of them whose slashes are percent-encoded."""
    tool: str | None = None
    """The name of its tool, unless the user left it out."""
    others: Iterable["Route"] = ()
    """The document's routes for the same method."""

    def fill(self, texts: Mapping[str, str], matrix: Collection[str]) -> str:
        """Return the percent-encoded path. `matrix` names the variables that have that style."""
        self._check(texts)
        encoded = {}
        for name, text in texts.items():
            # Only a matrix parameter may start a `;` section, which some servers cut off.
            safe = ",;=" if name in matrix else ",="
            encoded[name] = quote(text, safe if name in self.encode_slashes else f"/{safe}")
        return quote(_filled(self.template, encoded), safe="/%:@!$&'()*+,;=")

    def _check(self, texts: Mapping[str, str], decodings: int = 0) -> None:
        parts = []
        for segment in self.template.split("/"):
            pieces = [piece.strip() for piece in _filled(segment, texts).split("/")]
            parts += [piece.lower() for piece in pieces]
            for name in VARIABLE.findall(segment):
                self._check_value(name, texts[name], pieces)
        for other in self._conflicting_routes:
            if other._matches(parts):
                hint = f"; for that, use {other.tool}" if other.tool else ""
                message = f"this value would name a different operation{hint}"
                raise input_error(message, self._variable_to_blame(other, texts))
        if escaped := [name for name, text in texts.items() if unquote(text) != text]:
            if decodings == _MAX_DECODINGS:
                raise input_error("must not be percent-encoded", escaped[0])
            self._check({name: unquote(text) for name, text in texts.items()}, decodings + 1)

    def _check_value(self, name: str, text: str, pieces: list[str]) -> None:
        """`pieces` are the segments of the path that `text` is a part of."""
        if name in self.multi_segment:
            if _UNSAFE.search(text):
                raise input_error("must not contain a backslash or a control character", name)
            # Some servers cut off a segment at `;`, even an encoded one behind a proxy.
            if any(piece.partition(";")[0] in ("", ".", "..") for piece in pieces):
                raise input_error("no part between slashes may be empty, '.' or '..'", name)
        elif "/" in text or _UNSAFE.search(text):
            raise input_error("must not contain a slash, a backslash or a control character", name)
        elif pieces in ([""], ["."], [".."]):
            raise input_error("must not be empty, '.' or '..'", name)

    def _variable_to_blame(self, other: "Route", texts: Mapping[str, str]) -> str:
        """One that spans segments, or else the first where `other` is more specific."""
        spanning = [name for name, text in texts.items() if "/" in text]
        segments = zip(self.template.split("/"), other.template.split("/"), strict=False)
        narrowed = [
            name
            for ours, theirs in segments
            if not Route(theirs)._covers(ours)
            for name in VARIABLE.findall(ours)
        ]
        return [*spanning, *narrowed, *texts][0]

    @cached_property
    def _conflicting_routes(self) -> list["Route"]:
        """Found on first use: doing it for every operation of a large document takes seconds."""
        alike = filter(self._could_share_a_path_with, self.others)
        return [other for other in alike if not other._covers(self.template)]

    @cached_property
    def _segments(self) -> list[tuple[list[str], bool]]:
        """For each segment, the text around its variables, and whether it may span several."""
        parts = map(VARIABLE.split, self.template.split("/"))
        return [
            ([text.lower() for text in p[::2]], any(name in self.multi_segment for name in p[1::2]))
            for p in parts
        ]

    @cached_property
    def _patterns(self) -> list[str]:
        """Each segment as a shell pattern, in which a variable takes one character or more."""
        return ["?*".join(map(glob.escape, literals)) for literals, _ in self._segments]

    def _could_share_a_path_with(self, other: "Route") -> bool:
        """A quick test, which looks only at the fixed segments before any that may span."""
        segments = zip(self._segments, other._segments, strict=False)
        for (ours, we_span), (theirs, they_span) in segments:
            if we_span or they_span:
                return True
            if len(ours) == len(theirs) == 1 and ours != theirs:
                return False
        return len(self._segments) == len(other._segments)

    def _covers(self, template: str) -> bool:
        """Whether it matches `template` whatever the values are, so that no value is at fault."""
        return self._matches(VARIABLE.sub("\0", template).lower().split("/"))

    def _matches(self, parts: list[str]) -> bool:
        """Match the lower-case segments of a path, as some routers do, in linear time."""
        reached = {0}
        for (literals, spans), pattern in zip(self._segments, self._patterns, strict=True):
            ahead = [i for i in reached if i < len(parts)]
            reached = {i + 1 for i in ahead if fnmatchcase(parts[i], pattern)}
            if spans and (starts := [i for i in ahead if parts[i].startswith(literals[0])]):
                later = range(min(starts) + 1, len(parts))
                reached.update(i + 1 for i in later if parts[i].endswith(literals[-1]))
            if not reached:
                return False
        return len(parts) in reached


def _filled(template: str, texts: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda match: texts[match[1]], template)
