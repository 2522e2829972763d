"""The one embedder: a schema as part of a larger document, where `#` is no longer its root."""

import re
from collections.abc import Container

from standard_tool._json import Path
from standard_tool._jsonschema._refs import keys_of, pointer
from standard_tool._jsonschema._walk import Schema, as_dict, transform, walk


def fresh_name(wanted: str, taken: Container[str]) -> str:
    """A name for a definition that is not `taken`, and needs no escaping in any dialect."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", wanted)
    while not name or name in taken:
        name += "_"
    return name


def embed(schema: Schema, name: str, definitions: Schema, home: Path = ("$defs",)) -> Schema:
    """Give a localized schema fit to stand anywhere in another document.

    What it refers to is added to `definitions`, which that document keeps at `home`. `name` is
    for the schema itself if it is recursive, and sets its definitions apart if theirs are taken.
    """
    own = schema.get("$defs", {})
    body = {k: v for k, v in schema.items() if k not in ("$defs", "$schema")}
    refs = {node["$ref"] for _, node in walk(schema) if node.get("$ref", "").startswith("#")}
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
