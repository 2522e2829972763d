"""Turns a document's schemas into JSON Schema 2020-12 that describes a request."""

import re
from typing import Any

from standard_tool._jsonschema import (
    ANNOTATIONS,
    Place,
    Schema,
    as_dict,
    both,
    map_subschemas,
    type_list,
    upgrade_bounds,
    walk,
)
from standard_tool.integrations.openapi._document import Document, unique

_DROPPED = frozenset({"$id", "$schema", "$defs", "discriminator", "externalDocs", "xml"})
_PLAIN_OBJECT = ANNOTATIONS | {"type", "properties", "required", "additionalProperties"}


class Schemas:
    """Converts one operation's schemas, and gathers the components that they refer to."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._names: dict[str, str] = {}
        self._converted: dict[str, Any] = {}

    def convert(self, schema: Any, name: str = "", hidden: frozenset[str] = frozenset()) -> Any:
        """Convert `schema`, which stands under `name`, less the `hidden` properties."""
        if not isinstance(schema, dict):
            return schema
        # An `allOf` branch may require a property that another one marks as read-only.
        hidden |= self._read_only(schema)
        node = {k: v for k, v in schema.items() if k not in _DROPPED and not k.startswith("x-")}
        if "properties" in node:
            node["properties"] = {k: v for k, v in node["properties"].items() if k not in hidden}
        if isinstance(node.get("required"), list):
            node["required"] = [key for key in node["required"] if key not in hidden]
        node = map_subschemas(
            node,
            lambda child, keys: self.convert(
                child, str(keys[-1]), hidden if keys[0] == "allOf" else frozenset()
            ),
        )
        if "$ref" in node:
            node["$ref"] = f"#/$defs/{self._define(node['$ref'])}"
        # Frameworks make a title from every name, which tells a model nothing.
        if _letters(node.get("title", "")) == _letters(name):
            node.pop("title", None)
        # Generators write `oneOf` for any union, even of integer and number, which both match 5.
        if "oneOf" in node and "anyOf" not in node:
            node["anyOf"] = node.pop("oneOf")
        return _from_3_0(node)

    def definitions(self, root: Schema) -> dict[str, Any]:
        """The converted components that `root` can reach."""
        reached: dict[str, Any] = {}
        pending = [root]
        while pending:
            for _, node in walk(pending.pop()):
                if "$ref" in node and (name := _defined_name(node)) not in reached:
                    reached[name] = self._component(name)
                    if isinstance(reached[name], dict):
                        pending.append(reached[name])
        return reached

    def as_object(self, schema: Any) -> Schema | None:
        """Merge a converted schema into one list of properties, if that loses nothing."""
        place = self._place(schema)
        flat = place.merged_without_null.schema
        if flat.keys() - _PLAIN_OBJECT or set(type_list(flat)) - {"object", "null"}:
            return None
        # Documents extend closed objects with `allOf`, where an exact merge forbids the new keys.
        properties: Schema = dict.fromkeys(flat.get("properties", ()), True)
        for part in place.alternatives:
            for name, value in part.schema.get("properties", {}).items():
                properties[name] = both(properties[name], value)
        return {"required": [], **flat, "properties": properties}

    def is_nested_list(self, schema: Any) -> bool:
        """Tell whether a converted schema is a list that holds only lists or objects."""
        items = self._place(schema).merged.schema.get("items", {})
        return self._place(items).merged.schema.get("type") in ("array", "object")

    def _place(self, schema: Any) -> Place:
        return Place({"$defs": self.definitions(as_dict(schema))}).of(schema)

    def _define(self, ref: str) -> str:
        if ref not in self._names:
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", ref.rpartition("/")[2])
            self._names[ref] = unique(name, self._names.values())
        return self._names[ref]

    def _component(self, name: str) -> Any:
        # Converted on demand, so that neither a cycle nor a long chain of references recurses.
        if name not in self._converted:
            ref = next(ref for ref, defined in self._names.items() if defined == name)
            self._converted[name] = self.convert(self._document.target(ref), name)
        return self._converted[name]

    def _read_only(self, schema: Schema) -> frozenset[str]:
        return frozenset(
            name
            for part in self._document.view.of(schema).whole
            for name, value in part.own_properties.items()
            if any(each.schema.get("readOnly") for each in value.whole)
        )


def _defined_name(node: Schema) -> str:
    return str(node["$ref"]).removeprefix("#/$defs/")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _from_3_0(node: Schema) -> Schema:
    """Replace 3.0's own keywords. Many 3.1 documents still have them, with the same meaning."""
    upgrade_bounds(node)
    if "example" in node:
        node.setdefault("examples", [node.pop("example")])
    if node.pop("nullable", False) and node.keys() - ANNOTATIONS:
        notes = {key: node.pop(key) for key in list(node) if key in ANNOTATIONS}
        return {"anyOf": [node, {"type": "null"}], **notes}
    return node
