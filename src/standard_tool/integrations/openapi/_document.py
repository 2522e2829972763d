"""Reads a document: its references, its operations and their tool names."""

import re
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from standard_tool import SchemaError
from standard_tool._jsonschema import Place, resolve

_METHODS = frozenset({"get", "put", "post", "delete", "options", "head", "patch", "trace"})
_MAX_NAME = 64


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    fields: dict[str, Any]
    """The document's object, with `method`, `path` and the path's own parameters added."""

    @property
    def route(self) -> str:
        return f"{self.method} {self.path}"


class Document:
    def __init__(self, document: Mapping[str, Any]) -> None:
        if not isinstance(document, Mapping):
            raise TypeError(
                f"the document must be a mapping, not {type(document).__name__}: "
                "load and parse it first, as with client.get('/openapi.json').json()"
            )
        if not re.match(r"3\.[01](\.|$)", str(document.get("openapi"))):
            raise SchemaError(
                "the document's `openapi` field must be 3.0 or 3.1: convert it to one of these"
            )
        # Parsed YAML holds dates, and integers as status codes.
        self._root: dict[str, Any] = msgspec.to_builtins(dict(document), str_keys=True)
        self.view = Place(self._root)
        self.operations = list(self._read_operations())

    def find(self, wanted: Iterable[str]) -> list[Operation]:
        found = {}
        for key in wanted:
            matches = [
                o for o in self.operations if key in (o.name, o.route, o.fields.get("operationId"))
            ]
            if not matches:
                names = ", ".join(o.name for o in self.operations)
                raise ValueError(f"the document has no operation {key!r}; it has: {names}")
            found.update({o.name: o for o in matches})
        return list(found.values())

    def target(self, ref: str) -> Any:
        if not ref.startswith("#/"):
            raise SchemaError(f"the reference {ref} is never fetched; bundle the document first")
        return resolve(self._root, ref)

    def follow(self, node: dict[str, Any]) -> dict[str, Any]:
        """Give the object that `node` stands for: a parameter, a body, a response and so on."""
        seen = set()
        while ref := node.get("$ref"):
            if ref in seen:
                raise SchemaError(f"{ref} refers to itself")
            seen.add(ref)
            node = self.target(ref) | {key: node[key] for key in node if key != "$ref"}
        return node

    def api_keys(self, location: str) -> set[str]:
        """The names under which the security schemes send a key in the query or the headers."""
        schemes = self._root.get("components", {}).get("securitySchemes", {})
        return {s["name"] for s in map(self.follow, schemes.values()) if s.get("in") == location}

    def _read_operations(self) -> Iterator[Operation]:
        # Names are given before any selection, so that selecting never changes one.
        taken: set[str] = set()
        for path, item in self._root.get("paths", {}).items():
            if path.startswith("x-"):
                continue
            item = self.follow(item)
            for key in filter(_METHODS.__contains__, item):
                fields = item[key] | {"method": key.upper(), "path": path}
                fields["parameters"] = [*item.get("parameters", ()), *fields.get("parameters", ())]
                name = _name(fields.get("operationId") or f"{key} {path}", taken)
                taken.add(name)
                yield Operation(name, key.upper(), path, fields)


def _name(text: str, taken: Container[str]) -> str:
    """Make a name that every provider accepts."""
    name = "_".join(re.findall(r"[A-Za-z0-9_-]+", text))
    if not re.match(r"[A-Za-z_]", name):
        name = f"_{name}"
    if len(name) > _MAX_NAME:
        name = f"{name[: _MAX_NAME - 9]}_{zlib.crc32(text.encode()):08x}"
    return unique(name, taken)


def unique(name: str, taken: Container[str]) -> str:
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = f"{name[: _MAX_NAME - len(str(count)) - 1]}_{count}"
    return candidate


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def is_json(content_type: str) -> bool:
    return media_type(content_type).endswith(("/json", "+json"))
