"""References within one schema document: resolving, inlining and embedding. None is fetched."""

import re
from collections.abc import Collection, Container
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin

from standard_tool._json import Path
from standard_tool._jsonschema._merge import merge
from standard_tool._jsonschema._walk import (
    Schema,
    as_dict,
    keywords_in,
    map_subschemas,
    nodes_in,
    transform,
)
from standard_tool.errors import SchemaError

IDENTIFIERS = ("$id", "$anchor", "$dynamicAnchor")
_MAX_INLINED = 100_000
_BASE = "https://schema.invalid/root"


def pointer(path: Path) -> str:
    """Write `path` as a reference from the root."""
    keys = (str(key).replace("~", "~0").replace("/", "~1") for key in path)
    return "#" + "".join("/" + quote(key, safe="$") for key in keys)


def keys_of(ref: str) -> tuple[str, ...]:
    """The inverse of `pointer`."""
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in unquote(ref).split("/")[1:])


def resolve(root: Schema, ref: str) -> Any:
    """Return what a localized reference points at: a schema, or a boolean."""
    if ref != "#" and not ref.startswith("#/"):
        raise SchemaError(f"the reference {ref!r} leaves the schema; copy its target into $defs")
    target: Any = root
    try:
        for key in keys_of(ref):
            target = target[int(key) if isinstance(target, list) else key]
    except (LookupError, TypeError, ValueError):
        raise SchemaError(f"the reference {ref!r} points at nothing in the schema") from None
    return target


def localize(schema: Schema) -> Schema:
    """Rewrite references by `$id` or `$anchor` as pointers from the root.

    A dynamic reference has no fixed target, so a schema with one is returned as it is.
    """
    keywords = keywords_in(schema)
    if "$dynamicRef" in keywords or keywords.isdisjoint(IDENTIFIERS):
        return schema
    places: dict[str, Path] = {}
    references: list[tuple[Schema, str]] = []

    def without_identifiers(node: Schema, path: Path, base: str) -> Schema:
        if "$id" in node or not path:
            base = _join(base, node.get("$id", "")).rstrip("#")
            places[base] = path
        for keyword in ("$anchor", "$dynamicAnchor"):
            if keyword in node:
                places[f"{base}#{node[keyword]}"] = path
        node = map_subschemas(node, lambda part, keys: without_identifiers(part, path + keys, base))
        for keyword in (*IDENTIFIERS, "$schema") if path else IDENTIFIERS:
            node.pop(keyword, None)
        if "$ref" in node:
            references.append((node, _join(base, node["$ref"])))
        return node

    result = without_identifiers(schema, (), _BASE)
    for node, address in references:
        document, fragment = urldefrag(address)
        if address in places:
            node["$ref"] = pointer(places[address])
        elif document in places:
            node["$ref"] = pointer(places[document]) + fragment
    return result


def _join(base: str, ref: str) -> str:
    # urljoin drops the base of a URN.
    return base + ref if ref.startswith("#") else urljoin(base, ref)


def follow(root: Schema, schema: Schema) -> Schema:
    """Replace the reference at the top of `schema`, if any, by what it points at."""
    seen = set()
    while (ref := schema.get("$ref")) and ref not in seen:
        seen.add(ref)
        schema = merge(resolve(root, ref), {k: v for k, v in schema.items() if k != "$ref"})
    return schema


def inline(root: Schema, keep: Collection[str] = ()) -> Schema:
    """Write out the references of a localized schema. Those to `keep` stay, with their `$defs`."""
    room = _MAX_INLINED

    def expand(node: Schema, trail: tuple[str, ...]) -> Schema:
        nonlocal room
        room -= 1 + len(node.get("enum", ())) // 20
        if room < 0:
            raise SchemaError(f"inlining the references makes over {_MAX_INLINED:,} subschemas")
        node = {k: v for k, v in node.items() if k not in ("$defs", "definitions")}
        node = map_subschemas(node, lambda subschema, _: expand(subschema, trail))
        if "$ref" not in node or node["$ref"] in keep:
            return node
        if (ref := node.pop("$ref")) in trail:
            names = ((keys_of(r) or ("the root",))[-1] for r in (*trail[trail.index(ref) :], ref))
            raise SchemaError(f"a recursive schema cannot be inlined: cycle {' -> '.join(names)}")
        return merge(expand(as_dict(resolve(root, ref)), (*trail, ref)), node)

    result = expand(root, ("#",))
    if kept := sorted(ref for ref in keep if ref != "#"):
        result["$defs"] = {keys_of(ref)[1]: expand(resolve(root, ref), ()) for ref in kept}
    return result


def is_by_name(ref: str) -> bool:
    """Whether it points at the root or at a whole definition, so that no other part is pinned."""
    return ref == "#" or keys_of(ref)[:-1] == ("$defs",)


def references_in(schema: Schema | bool) -> list[str]:
    return [node["$ref"] for node in nodes_in(as_dict(schema)) if "$ref" in node]


def fresh_name(wanted: str, taken: Container[str]) -> str:
    """A name for a definition that is not `taken`, and needs no escaping in any dialect."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", wanted)
    while not name or name in taken:
        name += "_"
    return name


def embed(schema: Schema, name: str, definitions: Schema, home: Path = ("$defs",)) -> Schema:
    """Rewrite a localized schema so that it can be placed anywhere in another document.

    What it refers to is added to `definitions`, which that document keeps at `home`. `name` is
    for the schema itself if it is recursive, and prefixes its definitions if their names are taken.
    """
    own = schema.get("$defs", {})
    body = {k: v for k, v in schema.items() if k not in ("$defs", "$schema")}
    refs = {ref for ref in references_in(schema) if ref.startswith("#")}
    if not refs and not own:
        return body
    refers_to_body = any(keys_of(ref)[:1] != ("$defs",) for ref in refs)
    clash = any(
        key in definitions and (refers_to_body or definitions[key] != value)
        for key, value in own.items()
    )
    taken = {*definitions, *own}
    names = {key: key for key in own}
    for key in own:
        if clash or fresh_name(key, ()) != key:
            names[key] = fresh_name(f"{name}_{key}" if clash else key, taken)
            taken.add(names[key])
    name = fresh_name(name, taken)

    def move(node: Schema) -> Schema:
        if node.get("$ref") in refs:
            keys = keys_of(node["$ref"])
            inner = (names[keys[1]], *keys[2:]) if keys[:1] == ("$defs",) else (name, *keys)
            node["$ref"] = pointer((*home, *inner))
        return node

    definitions.update({names[k]: transform(as_dict(v), move) for k, v in own.items()})
    body = transform(body, move)
    if refers_to_body:
        definitions[name] = body
    return body


def wrap(schema: Schema, key: str) -> Schema:
    """The schema of an object that holds one value of a localized `schema`, under `key`."""
    definitions: Schema = {}
    return {
        "type": "object",
        "properties": {key: embed(schema, key.capitalize(), definitions)},
        "required": [key],
        "additionalProperties": False,
        **({"$defs": definitions} if definitions else {}),
    }
