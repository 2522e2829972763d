"""Converts a document's schemas to JSON Schema 2020-12 that describes a request."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from standard_tool import SchemaError
from standard_tool._jsonschema import (
    ANNOTATIONS,
    Place,
    Schema,
    as_dict,
    both,
    either,
    fresh_name,
    map_subschemas,
    nodes_in,
    reachable,
    references_in,
    resolve,
    type_list,
    upgrade_bounds,
    used_definitions,
)
from standard_tool.integrations._lenient import compile_leniently
from standard_tool.integrations.openapi._content import FILE, describes_bytes
from standard_tool.integrations.openapi._document import Document, log_unquoted, numbered

_DEFS = "#/$defs/"
_ANCHORS = ("$anchor", "$dynamicAnchor")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_DROPPED = frozenset({
    "$id", "$schema", "$defs", "definitions", "$recursiveAnchor", *_ANCHORS, *_REFERENCES,
    "discriminator", "externalDocs", "readOnly", "xml",
})  # fmt: skip
_UNIONS = ("oneOf", "anyOf")
_MAX_DEPTH = 100
# 3.0 ignores the siblings of a `$ref`. These demand nothing, and generators write them there.
_KEPT_BESIDE_REF = ANNOTATIONS | {"$ref", "example", "nullable"}
_MERGED_BY_A_PATCH = ("properties", "additionalProperties", "allOf", *_UNIONS)

_PLAIN_OBJECT = ANNOTATIONS | {"type", "properties", "required", "additionalProperties"}

_Nesting = tuple[Any, ...]
"""Schemas, of which each holds the next."""


class Hierarchy(NamedTuple):
    """A parent with a discriminator, which stands for any of the schemas that extend it."""

    tag: str
    parent: Schema
    """A reference to what the parent itself says."""
    children: dict[str, Schema]
    """For each value of the tag, a reference to its child."""

    def union(self) -> Schema:
        """Each child under its tag. Documents leave out tags, so any other gets the parent."""
        branches = [
            child | {"properties": {self.tag: {"enum": [value]}}, "required": [self.tag]}
            for value, child in self.children.items()
        ]
        other = {"properties": {self.tag: {"not": {"enum": list(self.children)}}}}
        return {"anyOf": [*branches, self.parent | other]}


class _Position(NamedTuple):
    """Where a schema stands in the document."""

    name: str
    files: bool
    """Whether it describes a multipart body, in which raw bytes are a file."""
    around: _Nesting = ()
    """The schemas that hold it."""
    extends: bool = False
    """Whether a reference here names a component's parent, and not a value of that type."""
    hidden: frozenset[str] = frozenset()
    """The properties that the `allOf` around it marks as read-only."""
    patch: bool = False
    """Whether it describes a part of a merge patch, in which null removes a key."""


class Schemas:
    """Converts the schemas of one document. Each component is converted once, for all tools."""

    def __init__(self, document: Document) -> None:
        self.definitions: dict[str, Any] = {}
        """The converted components. Converted schemas refer to them as `#/$defs/NAME`."""
        self.view = Place({"$defs": self.definitions})
        self.hierarchies: dict[str, Hierarchy] = {}
        """By the reference to each one's union of children."""
        self._document = document
        self._names: dict[tuple[int, str, bool, bool], str] = {}
        self._converters: dict[str, Callable[[], Any]] = {}
        self._complete: set[str] = set()

    def convert(self, schema: Any, name: str, *, files: bool = False, patch: bool = False) -> Any:
        """Convert `schema`, which stands under `name`, and every component that it leads to."""
        converted = self._convert(schema, _Position(name, files, patch=patch))

        def incomplete(schema: Any) -> list[str]:
            return [name for name in _used_by(schema) if name not in self._complete]

        def make(name: str) -> list[str]:
            if name not in self.definitions:
                self.definitions[name] = self._converters[name]()
            return incomplete(self.definitions[name])

        self._complete.update(reachable(incomplete(converted), make))
        return converted

    def _convert(self, schema: Any, at: _Position) -> Any:
        if not isinstance(schema, dict):
            return schema
        if len(at.around) > _MAX_DEPTH:
            raise SchemaError(f"its schema is nested more than {_MAX_DEPTH} levels deep")
        if at.files and describes_bytes(schema):
            return FILE | {key: schema[key] for key in schema.keys() & {"description"}}
        if "$ref" in schema and self._document.is_3_0 and schema.keys() - _KEPT_BESIDE_REF:
            schema = {k: v for k, v in schema.items() if k in _KEPT_BESIDE_REF}
        hidden = at.hidden | self._read_only(schema)
        node = {k: v for k, v in schema.items() if k not in _DROPPED and not k.startswith("x-")}
        if "enum" in node and (unquoted := _unquoted_members(node)):
            del node["enum"]
            log_unquoted(f"the enum of {at.name} is ignored", unquoted[0])
        if "properties" in node:
            node["properties"] = {k: v for k, v in node["properties"].items() if k not in hidden}
        if isinstance(node.get("required"), list):
            names = (key for key in node["required"] if isinstance(key, str))
            node["required"] = [key for key in names if key not in hidden]
        else:
            node.pop("required", None)  # A parameter's boolean, which means nothing here.
        around = (*at.around, schema)

        def convert_child(child: Schema, keys: tuple[Any, ...]) -> Any:
            is_patch = at.patch and keys[0] in _MERGED_BY_A_PATCH
            inside = _Position(str(keys[-1]), at.files, around, patch=is_patch)
            if keys[0] == "allOf":
                inside = inside._replace(extends=at.extends, hidden=hidden)
            converted = self._convert(child, inside)
            is_key = keys[0] in ("properties", "additionalProperties")
            if is_patch and is_key and keys[-1] not in node.get("required", ()):
                return _or_null(converted)
            return converted

        node = map_subschemas(node, convert_child)
        for keyword in _REFERENCES:
            if keyword in schema:
                name, (*holders, target) = self._find(keyword, schema[keyword], around)
                there = at._replace(name=name, around=tuple(holders), hidden=frozenset())
                node |= self._refer(target, there)
        if node.get("format") == "decimal" and "string" not in type_list(node):
            del node["format"]  # The check would refuse a long number, which is sent as written.
        # Frameworks make a title from every name, which tells a model nothing.
        if "title" in node and _letters(str(node["title"])) == _letters(at.name):
            del node["title"]
        # Generators write `oneOf` for any union, even of integer and number, which both match 5.
        if "oneOf" in node and "anyOf" not in node and not _is_choice_of_keys(node["oneOf"]):
            node["anyOf"] = node.pop("oneOf")
        return _from_3_0(node)

    def _read_only(self, schema: Schema) -> frozenset[str]:
        """An `allOf` branch may require a property that another one marks as read-only."""
        if "properties" not in schema and "allOf" not in schema and "required" not in schema:
            return frozenset()
        return frozenset(
            name
            for part in self._document.view.of(schema).whole
            if part.schema.get("properties")
            for name, value in part.own_properties.items()
            if any(each.schema.get("readOnly") for each in value.whole)
        )

    def _find(self, keyword: str, ref: str, around: _Nesting) -> tuple[str, _Nesting]:
        """Return a name for what a reference points at, and that schema after its holders."""
        outward = [around[:end] for end in range(len(around), 0, -1)]
        if keyword == "$recursiveRef" or ref == "#":
            anchored = [each for each in reversed(outward) if each[-1].get("$recursiveAnchor")]
            identified = [each for each in outward if "$id" in each[-1]]
            return "Recursive", (anchored or identified or outward[-1:])[0]
        name = re.split("[/#]", ref)[-1]
        try:
            return name, (self._document.target(ref),)
        except SchemaError:
            # A schema that was pasted in whole still refers to its own definitions.
            for holders in outward:
                with suppress(SchemaError):
                    return name, (*holders, resolve(holders[-1], ref))
            if not (found := _identified(around[:1]).get(ref) or self._in_components.get(ref)):
                raise
            return name, found

    @cached_property
    def _in_components(self) -> dict[str, _Nesting]:
        return _identified(self._document.components("schemas").values())

    def _refer(self, target: Any, at: _Position) -> Schema:
        """Return a reference to the converted `target`, which is converted later."""
        own = at._replace(extends=True)
        if "propertyName" in as_dict(as_dict(target).get("discriminator", {})):
            place = self._document.view.of(target)
            if at.extends and any(place in b.whole for u in place.unions.values() for b in u):
                # A parent that lists its children would lead each of them back to itself.
                base = {k: v for k, v in target.items() if k not in _UNIONS}
                return self._define(target, "Base", at, partial(self._convert, base, own))
            if not at.extends and not place.unions and (hierarchy := self._hierarchy(target, own)):
                union = self._define(target, "Kinds", at, hierarchy.union)
                self.hierarchies[union["$ref"]] = hierarchy
                return union
        return self._define(target, "", at, partial(self._convert, target, own))

    def _define(self, target: Any, form: str, at: _Position, convert: Callable[[], Any]) -> Schema:
        key = id(target), form, at.files, at.patch
        if key not in self._names:
            self._names[key] = numbered(fresh_name(at.name + form, ()), self._converters)
            self._converters[self._names[key]] = convert
        return {"$ref": _DEFS + self._names[key]}

    def _hierarchy(self, parent: Schema, at: _Position) -> Hierarchy | None:
        """The children are those in the discriminator's mapping, and all that extend `parent`."""
        components, discriminator = self._document.components("schemas"), parent["discriminator"]
        found = {}
        for value, to in discriminator.get("mapping", {}).items():
            with suppress(SchemaError):  # A child that is missing leaves its tag to the parent.
                ref = f"#/components/schemas/{to}" if to in components else to
                name, (*_, child) = self._find("$ref", ref, (*at.around, parent))
                found[value] = name, child
        mapped = {id(child) for _, child in found.values()}
        for name in self._subtypes.get(id(parent), ()):
            if id(components[name]) not in mapped:
                found.setdefault(name, (name, components[name]))
        children = {v: self._refer(child, at._replace(name=n)) for v, (n, child) in found.items()}
        if not children:
            return None
        return Hierarchy(discriminator["propertyName"], self._refer(parent, at), children)

    @cached_property
    def _subtypes(self) -> dict[int, list[str]]:
        """For the id of a schema, the names of the components that extend it."""
        subtypes: dict[int, list[str]] = {}
        for name, component in self._document.components("schemas").items():
            for ancestor in self._document.view.of(component).whole[1:]:
                subtypes.setdefault(id(ancestor.schema), []).append(name)
        return subtypes


def _identified(roots: Iterable[Any]) -> dict[str, _Nesting]:
    """The schemas that an `$id`, an anchor or `$defs` name within these, each after its root."""
    found: dict[str, _Nesting] = {}
    for root in map(as_dict, roots):
        for node in nodes_in(root):
            found |= {f"#{node[word]}": (root, node) for word in _ANCHORS if word in node}
            found |= {_DEFS + name: (root, each) for name, each in node.get("$defs", {}).items()}
            if "$id" in node:
                found[node["$id"]] = root, node
    return found


def _used_by(schema: Any) -> list[str]:
    """The names of the definitions that a converted schema itself refers to."""
    return [ref.removeprefix(_DEFS) for ref in references_in(schema)]


def with_notes(schema: Any, owner: dict[str, Any]) -> Any:
    """Add to a schema what its parameter or its request body says of itself."""
    notes = {key: owner[key] for key in ("description", "deprecated") if owner.get(key)}
    return schema | notes if isinstance(schema, dict) else schema


def _is_choice_of_keys(branches: list[Any]) -> bool:
    """Whether a `oneOf` says only "exactly one of these keys", which no generator writes."""
    return all(as_dict(branch).keys() == {"required"} for branch in branches)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _from_3_0(node: Schema) -> Schema:
    """Replace 3.0's own keywords. Many 3.1 documents still have them, with the same meaning."""
    upgrade_bounds(node)
    if "example" in node:
        node.setdefault("examples", [node.pop("example")])
    return _or_null(node) if node.pop("nullable", False) else node


def _or_null(node: Schema) -> Schema:
    notes = {key: value for key, value in node.items() if key in ANNOTATIONS}
    rules = {key: value for key, value in node.items() if key not in notes}
    if not rules or (len(rules) == 1 and {"type": "null"} in rules.get("anyOf", ())):
        return node
    return {"anyOf": [rules, {"type": "null"}], **notes}


def _unquoted_members(node: Schema) -> list[Any]:
    """The members of a string's enum that YAML read as something else, as `on` or `1.10`."""
    if set(type_list(node)) - {"null"} != {"string"} or not isinstance(node["enum"], list):
        return []
    return [member for member in node["enum"] if isinstance(member, int | float)]


class Fields(NamedTuple):
    properties: Schema
    required: list[str]
    others: Schema | bool | None = None
    """The schema's `additionalProperties`, if it has any."""
    tagged: tuple[str, dict[str, "Fields"]] | None = None
    """The name of a discriminator, and what more each of its values demands."""


def flatten(schemas: Schemas, schema: Any) -> Fields | None:
    """Return the fields of a converted schema, or None if it says more than they can."""
    place = schemas.view.of(schema)
    flat, refs, _ = place.merged_without_null
    if hierarchy := next(filter(None, map(schemas.hierarchies.get, refs)), None):
        return _flatten_hierarchy(schemas, flat, hierarchy)
    if flat.keys() - _PLAIN_OBJECT or set(type_list(flat)) - {"object", "null"}:
        return None
    # Documents extend closed objects with `allOf`, where an exact merge forbids the new keys.
    properties: Schema = dict.fromkeys(flat.get("properties", ()), True)
    for part in place.alternatives:
        for name, value in part.schema.get("properties", {}).items():
            properties[name] = both(properties[name], value)
    return Fields(properties, flat.get("required", []), flat.get("additionalProperties"))


def _flatten_hierarchy(schemas: Schemas, flat: Schema, hierarchy: Hierarchy) -> Fields | None:
    """Offer the fields of every child, and hold the input to the child that its tag names."""
    beside = {keyword: value for keyword, value in flat.items() if keyword != "anyOf"}
    parent = flatten(schemas, {"allOf": [beside, hierarchy.parent]})
    children = {v: f for v, child in hierarchy.children.items() if (f := flatten(schemas, child))}
    if parent is None or len(children) < len(hierarchy.children):
        return None
    forms: dict[str, list[Any]] = {}
    for child in children.values():
        for name, schema in child.properties.items():
            forms.setdefault(name, []).append(schema)
    own = {name: either(each) for name, each in forms.items()}
    properties = {hierarchy.tag: {"type": "string"}} | own | parent.properties
    properties[hierarchy.tag] = {"examples": list(children), **as_dict(properties[hierarchy.tag])}
    variants = {}
    for value, child in children.items():
        narrower = {n: s for n, s in child.properties.items() if s != properties[n]}
        narrower.pop(hierarchy.tag, None)
        variants[value] = Fields(narrower, [n for n in child.required if n not in parent.required])
    return Fields(properties, parent.required, parent.others, (hierarchy.tag, variants))


class LazySchema:
    """A Standard Schema that gathers its definitions and compiles on first use."""

    def __init__(self, root: Schema, definitions: dict[str, Any], owner: str) -> None:
        """`definitions` are those of the whole document. A warning calls the schema `owner`."""
        self._root = root
        self._definitions = definitions
        self._owner = owner

    def validate(self, value: Any, /) -> Any:
        return self._compiled.validate(value)

    def to_json_schema(self, **options: Any) -> Schema:
        """Return a fresh copy of the schema. The options are those of `Bridge.to_json_schema`."""
        schema: Schema = self._compiled.to_json_schema(**options)
        return schema

    def outline(self) -> Schema:
        """The root and the definitions that it uses itself, for a search to read."""
        return self._with({name: self._definitions[name] for name in _used_by(self._root)})

    @cached_property
    def _compiled(self) -> Any:
        schema = self._with(used_definitions(self._root, self._definitions))
        return compile_leniently(schema, self._owner)

    def _with(self, definitions: Schema) -> Schema:
        return self._root | {"$defs": definitions} if definitions else self._root

    def __repr__(self) -> str:
        return f"<{self._owner}>"
