"""Reads a document: its references, its operations and their tool names."""

import logging
import re
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import msgspec

from standard_tool import SchemaError
from standard_tool._json import Path
from standard_tool._jsonschema import Place, pointer, resolve

Declared = dict[tuple[str, str], dict[str, Any]]
"""An operation's parameters, by location and name."""

MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What reading a part of a document may raise, since nothing has validated it."""

_METHODS = frozenset({"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"})
# A reference to anything but a schema or a path may override only the first two.
_BESIDE_REF = _METHODS | {"summary", "description", "parameters", "servers", "additionalOperations"}
_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "QUERY"})
_MAY_BE_NULL = frozenset({"const", "default", "example"})
# These hold a user's values. `responses` is skipped for speed: it is large, and barely read.
_LEFT_AS_THEY_ARE = _MAY_BE_NULL | {"enum", "examples", "responses"}
_MAPS_OF_NAMES = frozenset({"$defs", "content", "properties", "schemas"})
_MAX_NAME = 64
_MAX_LISTED = 20


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    fields: dict[str, Any]
    """The document's object, with `method`, `path`, and its path's parameters and servers added."""

    @property
    def route(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def is_read_only(self) -> bool:
        return self.method in _SAFE_METHODS

    def __str__(self) -> str:
        return f"{self.name} ({self.route})"


class Document:
    def __init__(self, document: Mapping[str, Any]) -> None:
        if not isinstance(document, Mapping):
            raise TypeError(
                f"the document must be a mapping, not {type(document).__name__}: "
                "load and parse it first, as with client.get('/openapi.json').json()"
            )
        if not re.match(r"3\.[012](\.|$)", str(document.get("openapi"))):
            raise SchemaError(
                "the document's `openapi` field must be 3.0 or 3.1 or 3.2; convert a Swagger 2 "
                "document first, as with `npx swagger2openapi swagger.json -o openapi.json`"
            )
        self.root: dict[str, Any] = _as_json(dict(document))
        self.is_3_0 = str(document["openapi"]).startswith("3.0")
        self.view = Place(self.root)
        self._targets: dict[str, Any] = {}
        self.unreadable: list[str] = []
        """Why each path whose operations are unknown could not be read."""
        self.operations = list(self._read_operations())

    def find(self, wanted: Iterable[str]) -> list[Operation]:
        """The operations with these tool names, operation ids or routes."""
        known: dict[str | None, list[Operation]] = {}
        for o in self.operations:
            for key in (o.name, o.route, str(o.fields.get("operationId", o.name))):
                known.setdefault(key, []).append(o)
        found = {}
        for key in wanted:
            if key not in known:
                names = [o.name for o in self.operations]
                if len(names) > _MAX_LISTED:
                    names = [*get_close_matches(str(key), names, _MAX_LISTED, 0), "and others"]
                raise ValueError(
                    f"the document has no operation {key!r}; it has: {', '.join(names)}"
                )
            found.update({o.name: o for o in known[key]})
        return list(found.values())

    def target(self, ref: str) -> Any:
        """Return what a reference points at."""
        if ref not in self._targets:
            local = ref.removeprefix(self.root.get("$self", ""))
            if not local.startswith("#/"):
                raise SchemaError(
                    f"the reference {ref} is never fetched; bundle the document first"
                )
            self._targets[ref] = resolve(self.root, local)
        return self._targets[ref]

    def follow(self, node: dict[str, Any]) -> dict[str, Any]:
        """Return the object that `node` stands for: a parameter, a body, a response and so on."""
        seen = set()
        while ref := node.get("$ref"):
            if ref in seen:
                raise SchemaError(f"{ref} refers to itself")
            seen.add(ref)
            node = self.target(ref) | {key: node[key] for key in node if key in _BESIDE_REF}
        return node

    def parameters(self, operation: Operation) -> Declared:
        """An operation's own parameter replaces its path's."""
        found = {(p["in"], p["name"]): p for p in map(self.follow, operation.fields["parameters"])}
        for location, name in found:
            if not isinstance(name, str):
                raise SchemaError(f"the name of a {location} parameter is wrong: {_unquoted(name)}")
        return found

    def content(self, owner: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """What a body, a response or a parameter says of each of its media types."""
        offered = self.follow(owner).get("content", {})
        return {content_type: self.follow(media) for content_type, media in offered.items()}

    def components(self, kind: str) -> dict[str, Any]:
        components: dict[str, Any] = self.root.get("components", {}).get(kind, {})
        return components

    @cached_property
    def api_keys(self) -> dict[str, frozenset[str]]:
        """For each location, the names in lower case under which a security scheme sends a key."""
        schemes = [self.follow(scheme) for scheme in self.components("securitySchemes").values()]
        return {
            location: frozenset(
                s.get("name", "").lower() for s in schemes if s.get("in") == location
            )
            for location in ("query", "header", "cookie")
        }

    def _read_operations(self) -> Iterator[Operation]:
        # Names are given before any selection, so that selecting never changes one.
        taken: set[str] = set()
        for path, item in self.root.get("paths", {}).items():
            if path.startswith("x-"):
                continue
            try:
                found = list(_operations_of(path, self.follow(item)))
            except MALFORMED as error:
                self.unreadable.append(f"the path {path} gives no tools: {reason(error)}")
                continue
            for fields in found:
                method = fields["method"]
                name = _name(str(fields.get("operationId") or f"{method.lower()} {path}"), taken)
                taken.add(name)
                yield Operation(name, method, path, fields)


def reason(error: Exception) -> str:
    """Say why a part of a document could not be used."""
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return str(error) if isinstance(error, SchemaError) else f"it is malformed ({error!r})"


def _as_json(node: Any, levels: int = 3) -> Any:
    """Copy a document as JSON data. Parsed YAML holds dates, and integers as status codes."""
    try:
        try:
            copy = msgspec.to_builtins(node, str_keys=True)
        except TypeError:
            copy = msgspec.to_builtins(_with_text_keys(node, ()), str_keys=True)
        _drop_unset_fields(copy)
    except RecursionError:
        # The operation or component at fault is kept as it is, and so costs only its own tools.
        if not levels or not isinstance(node, Mapping):
            return node
        return {str(key): _as_json(value, levels - 1) for key, value in node.items()}
    return copy


def _with_text_keys(node: Any, path: Path) -> Any:
    """YAML reads a key such as `on` or `null` as a value, which no longer tells its spelling."""
    if isinstance(node, list):
        return [_with_text_keys(item, (*path, i)) for i, item in enumerate(node)]
    if not isinstance(node, Mapping):
        return node
    copy = {}
    for key, value in node.items():
        if not isinstance(key, bool | None):
            copy[key] = _with_text_keys(value, (*path, str(key)))
        else:
            log_unquoted(f"a key of {pointer(path)} is ignored", key)
    if isinstance(named := copy.get("properties"), dict) and len(named) < len(node["properties"]):
        copy["additionalProperties"] = True
    return copy


def _unquoted(value: Any) -> str:
    return f"{value!r} is no string; in YAML, put quotes around on, off, yes, no, null and numbers"


def log_unquoted(outcome: str, value: Any) -> None:
    logging.getLogger("standard_tool").warning("%s: %s", outcome, _unquoted(value))


def _drop_unset_fields(node: Any) -> None:
    """Some generators write null for every field that is not set, as in `"allOf": null`."""
    if type(node) is list:
        for item in node:
            _drop_unset_fields(item)
    elif type(node) is dict:
        for key in [key for key in node if node[key] is None and key not in _MAY_BE_NULL]:
            del node[key]
        for key, value in node.items():
            if type(value) is str or key in _LEFT_AS_THEY_ARE or key.startswith("x-"):
                continue
            if key in _MAPS_OF_NAMES and type(value) is dict:
                value |= {name: {} for name in value if value[name] is None}
                _drop_unset_fields(list(value.values()))
            else:
                _drop_unset_fields(value)


def _operations_of(path: str, item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    standard = {key.upper(): item[key] for key in item if key in _METHODS}
    for method, own in (standard | item.get("additionalOperations", {})).items():
        fields = {**own, "method": method.upper(), "path": path}
        fields["parameters"] = [*item.get("parameters", ()), *fields.get("parameters", ())]
        if item.get("servers") and not fields.get("servers"):
            fields["servers"] = item["servers"]
        yield fields


def _name(text: str, taken: Container[str]) -> str:
    """Make a name that every provider accepts."""
    name = "_".join(re.findall(r"[A-Za-z0-9_-]+", text))
    if not re.match(r"[A-Za-z_]", name):
        name = f"_{name}"
    if len(name) > _MAX_NAME:
        name = f"{name[: _MAX_NAME - 9]}_{zlib.crc32(text.encode()):08x}"
    return numbered(name, taken)


def numbered(name: str, taken: Container[str]) -> str:
    """Return `name`, or if that is taken, the first of `name_2`, `name_3` and so on that is not."""
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = f"{name[: _MAX_NAME - len(str(count)) - 1]}_{count}"
    return candidate
