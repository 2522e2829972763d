"""The `$defs` of one document, and the unions that can be compiled only once they are complete."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

from standard_tool._annotations import type_name
from standard_tool._check import Check, tag_of
from standard_tool._json import Convert
from standard_tool._jsonschema import (
    Place,
    Schema,
    canonical,
    embed,
    fresh_name,
    localize,
    with_unknown,
)
from standard_tool._schemas._types._forms import Form
from standard_tool._schemas._types._unions import Compiled
from standard_tool.errors import SchemaError

_MAX_NESTING = 50


@dataclass
class _Definition:
    name: str
    form: Form
    """A reference to it. While it is being read, this converts through `convert`."""
    convert: Convert | None = None
    is_recursive: bool = False


class Definitions:
    """What one reader has defined so far. `mode` and `unknown` are that reader's."""

    def __init__(self, mode: str, unknown: str | None) -> None:
        self.mode = mode
        self._unknown = unknown
        self._schemas: Schema = {}
        self._known: dict[Any, _Definition] = {}
        self._open: list[_Definition] = []
        self._unions: list[list[Schema]] = []
        self._compiled: list[Compiled] = []
        self._never_required: dict[int, Schema] = {}
        self.from_libraries: list[Schema] = []
        """Schemas that a library wrote. A tag keeps its default if a required key can stand in."""

    def define(
        self,
        key: Any,
        name: str,
        cls: type,
        make: Callable[[], Form],
        *,
        only_if_recursive: bool = False,
    ) -> Form:
        """Return a reference to the form that `make` reads. `make` is called once for each key."""
        key = _hashable(key)
        if known := self._known.get(key):
            known.is_recursive |= any(known is each for each in self._open)
            return known.form
        if sum(each.name == name for each in self._open) > _MAX_NESTING:
            raise SchemaError("its type arguments grow without end; use a plainly recursive type")

        def convert(value: Any) -> Any:
            return definition.convert(value) if definition.convert else value

        place = fresh_name(name, self._schemas)
        reference = Form({"$ref": f"#/$defs/{place}"}, convert, cls)
        sizes = len(self._known), len(self._schemas), len(self._unions)
        definition = self._known[key] = _Definition(name, reference)
        self._schemas[place] = {"type": "object"}  # A guess, for `types_of`.
        self._open.append(definition)
        try:
            form = make()
            if any(each.schema == reference.schema for each in (form, *form.members)):
                raise SchemaError(f"{name} is defined as itself; put it inside a list or a dict")
        except SchemaError:
            self._forget_since(*sizes)
            raise
        finally:
            self._open.pop()
        definition.convert = form.convert
        self._schemas[place] = self.embedded(form, name).schema
        if only_if_recursive and not definition.is_recursive:
            definition.form = form
        else:
            definition.form = replace(form, schema=reference.schema, members=())
        return definition.form

    def _forget_since(self, known: int, schemas: int, unions: int) -> None:
        """What was read inside a type that failed may refer to that type."""
        self._known = dict(islice(self._known.items(), known))
        self._schemas = dict(islice(self._schemas.items(), schemas))
        del self._unions[unions:]

    def embedded(self, form: Form, source: Any) -> Form:
        """If a form is a whole document, move its definitions in here. `source` names it."""
        if "$defs" not in form.schema:
            return form
        name = source if isinstance(source, str) else type_name(source)
        return replace(form, schema=embed(localize(form.schema), name, self._schemas))

    def types_of(self, schema: Schema) -> frozenset[str]:
        """The JSON types that a form's schema could accept."""
        if schema.get("format") == "decimal":
            return frozenset({"string", "integer", "number"})
        branches = [branch for branch in schema.get("anyOf", ()) if type(branch) is dict]
        if any(branch.get("format") == "decimal" for branch in branches):
            return frozenset().union(*map(self.types_of, branches))
        return Place({"$defs": self._schemas}).of(schema).types

    def never_require(self, property_schema: Schema) -> None:
        """Keep a property optional even if it is the tag of a union."""
        self._never_required[id(property_schema)] = property_schema

    def union(self, branches: list[Schema]) -> Callable[[], Compiled]:
        """Register the branches of an `anyOf`. `document` makes their tag required."""
        index = len(self._unions)
        self._unions.append(branches)

        @cache
        def compiled() -> Compiled:
            if index >= len(self._compiled):
                self._compiled = self._compile_unions()
            return self._compiled[index]

        return compiled

    def _compile_unions(self) -> list[Compiled]:
        # Tuples keep the branches in place, where the canonical form of a union would not.
        unions = [{"prefixItems": branches} for branches in self._unions]
        schema = canonical(self.document({"prefixItems": unions}), self.mode)
        if self._unknown and self.mode == "input":
            schema = with_unknown(schema, self._unknown)
        check = Check(schema, lazy=True)
        return [Compiled(check, u.each("prefixItems")) for u in check.root.each("prefixItems")]

    def document(self, schema: Schema) -> Schema:
        root = Place({"$defs": self._schemas})
        for branches in self._unions:
            self._require_tag(branches, root)
        return {**schema, "$defs": self._schemas} if self._schemas else dict(schema)

    def _require_tag(self, branches: list[Schema], root: Place) -> None:
        if sum("$ref" in branch or "properties" in branch for branch in branches) < 2:
            return
        objects = {i: p for i, p in enumerate(map(root.of, branches)) if p.types == {"object"}}
        if isinstance(tag := tag_of(list(objects.values())), str):
            for i, place in objects.items():
                is_optional = id(place.slots[tag].schema) in self._never_required
                if branches[i] in self.from_libraries and "default" in place.slots[tag].schema:
                    others = (other.slots for other in objects.values() if other is not place)
                    is_optional |= bool(set(place.required).difference(*others))
                if not (is_optional or tag in place.required):
                    required = [*branches[i].get("required", ()), tag]
                    branches[i] = {**branches[i], "required": required}


def _hashable(key: Any) -> Any:
    try:
        hash(key)
    except TypeError:  # Annotated takes any object.
        return repr(key)
    return key
