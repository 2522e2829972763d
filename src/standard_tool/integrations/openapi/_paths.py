"""Fills in a path template so that the request can reach only that route.

Encoding is not enough: servers decode `%2F` before they route, and a proxy or a test client in
front of them may decode once more. What could still change the route is refused.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from standard_tool import SchemaError
from standard_tool.integrations.openapi._styles import Parameter

_VARIABLE = re.compile(r"\{([^{}/]+)\}")
# A route's regular expression may end in `$`, which also matches before a newline.
_UNSAFE = re.compile(r"[/\\\x00-\x1f\x7f]")
_MAX_DECODINGS = 3


def variables(template: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(template)))


class PathTemplate:
    def __init__(self, template: str, parameters: Iterable[Parameter], others: list[str]) -> None:
        """`others` are the document's templates for the same method."""
        if not re.fullmatch(r"/(?!/)[^?#]*", template):
            raise SchemaError("its path must start with one slash, and have no ? or #")
        self._segments = template.split("/")
        self._parameters = {p.name: p for p in parameters if p.location == "path"}
        self._others = others

    @cached_property
    def _rivals(self) -> list[str]:
        """Found on first use: doing it for every operation of a large document takes seconds."""
        # A template that matches this one whatever the values are is no value's doing.
        anything = _VARIABLE.sub("\0", "/".join(self._segments))
        alike = (other for other in self._others if other.count("/") == anything.count("/"))
        return [other for other in alike if not _matches(other, anything)]

    def fill(self, arguments: Mapping[str, Any]) -> str:
        texts = {name: p.in_path(arguments[p.key]) for name, p in self._parameters.items()}
        self._check(texts)
        encoded = {
            # Only a matrix parameter may start a `;` section, which some servers cut off.
            name: quote(text, safe=",;=" if self._parameters[name].style == "matrix" else ",=")
            for name, text in texts.items()
        }
        return "/".join(_filled(segment, encoded) for segment in self._segments)

    def _check(self, texts: Mapping[str, str], decodings: int = 0) -> None:
        filled = [_filled(segment, texts).strip() for segment in self._segments]
        for segment, text in zip(self._segments, filled, strict=True):
            for name in variables(segment):
                if _UNSAFE.search(texts[name]):
                    message = "must not contain a slash, a backslash or a control character"
                    raise self._parameters[name].refusal(message)
                if text in ("", ".", ".."):
                    raise self._parameters[name].refusal("must not be empty, '.' or '..'")
        for rival in self._rivals:
            if _matches(rival, "/".join(filled)):
                raise self._culprit(rival).refusal("this value would name a different operation")
        if escaped := [name for name, text in texts.items() if unquote(text) != text]:
            if decodings == _MAX_DECODINGS:
                raise self._parameters[escaped[0]].refusal("must not be percent-encoded")
            self._check({name: unquote(text) for name, text in texts.items()}, decodings + 1)

    def _culprit(self, rival: str) -> Parameter:
        """The first parameter that stands where `rival` is more specific."""
        return next(
            self._parameters[name]
            for ours, theirs in zip(self._segments, rival.split("/"), strict=True)
            if not _matches(theirs, _VARIABLE.sub("\0", ours))
            for name in variables(ours)
        )


def _filled(segment: str, texts: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda match: texts[match[1]], segment)


def _matches(template: str, path: str) -> bool:
    """Match in linear time, and without regard to case, as some routers do."""
    for pattern, text in zip(template.lower().split("/"), path.lower().split("/"), strict=True):
        first, *rest = _VARIABLE.split(pattern)[::2]
        if not rest:
            if text != first:
                return False
            continue
        if not text.startswith(first):
            return False
        position = len(first)
        for literal in rest[:-1]:
            position = text.find(literal, position + 1)
            if position < 0:
                return False
            position += len(literal)
        if not text[position + 1 :].endswith(rest[-1]) or len(text) <= position:
            return False
    return True
