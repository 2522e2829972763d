"""Pydantic's JSON Schema generator, corrected so that the schema can be enforced."""

import enum
import weakref
from collections.abc import Hashable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from pydantic import PydanticInvalidForJsonSchema, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import PydanticOmit

from standard_tool import SchemaError
from standard_tool.bridging import TypeReader, claimant, descriptions, tighten
from standard_tool_bridges.pydantic import _faults, _leaves
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    CONVERTERS,
    CoreTree,
    Node,
    choices,
    fields,
    is_authors,
    is_parsed,
    secret_mask,
    split_loose_constraints,
    without_type_descriptions,
)
from standard_tool_bridges.pydantic._leaves import Schema
from standard_tool_bridges.pydantic._objects import tag_key, with_wire_names

_NULL = {"type": "null"}


def describe(tree: CoreTree, *, output: bool) -> Schema:
    """Give the JSON Schema of one side, or raise a `SchemaError` that names the field."""
    generator = _Generator(tree, output)
    # A root that anything refers to is in a "definitions" node. Naming any other is wasted work.
    root = {key: value for key, value in tree.root.items() if key != "ref"}
    try:
        return generator.generate(root, generator.mode)
    except PydanticUserError as error:
        raise SchemaError(error.message) from None
    except PydanticOmit:
        raise SchemaError("SkipJsonSchema hides the whole type: put it on a field") from None


class _Methods(dict[Any, Any]):
    """Finds the method for a type of node when asked. Pydantic binds all sixty for each schema."""

    def __init__(self, generator: GenerateJsonSchema) -> None:
        self._generator = weakref.proxy(generator)

    def __missing__(self, kind: str) -> Any:
        return getattr(self._generator, f"{kind.replace('-', '_')}_schema")


class _Generator(GenerateJsonSchema):
    # Nodes are typed as Any because pydantic's own names for them differ between its versions.

    def __init__(self, tree: CoreTree, output: bool) -> None:
        super().__init__(by_alias=False)  # `with_wire_names` applies the aliases.
        self._tree = tree
        self._output = output
        self._ancestors: list[Node] = []

    def build_schema_type_to_method(self) -> _Methods:
        return _Methods(self)

    @property
    def mode(self) -> JsonSchemaMode:
        # A model's `json_schema_mode_override` would describe the wrong side.
        return "serialization" if self._output else "validation"

    @property
    def _settings(self) -> Node:
        configs = (node["config"] for node in reversed(self._ancestors) if "config" in node)
        return next(configs, self._tree.config)

    def generate_inner(self, schema: Any) -> Schema:
        if self._output and (mask := secret_mask(schema)):
            return mask
        if self._output and is_authors(schema.get("serialization", {})):
            schema = without_type_descriptions(schema)  # A masked address is no address.
        schema, loose = split_loose_constraints(schema)
        self._ancestors.append(schema)
        try:
            self._refuse_faults(schema, loose)
            result = super().generate_inner(schema)
        finally:
            self._ancestors.pop()
        if schema["type"] == "enum" or schema["type"] in CLASSES:
            self._drop_generated_title(result, schema)
        _leaves.mend_format(result)
        if result.get("format") in ("email", "ipv6", "uri") and is_parsed(schema):
            result["x-loose-format"] = True  # Pydantic takes more than the format does.
        if self._output and result.get("format") == "email":
            result["format"] = "idn-email"  # EmailStr holds addresses that are not ASCII too.
        if loose and not (self._output and _is_rewritten(schema)):
            _leaves.constrain(result, loose)
        return result

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        """Finish the schema. Pydantic calls this last."""
        finished: Schema = _leaves.join_notes(value)
        return finished

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def emit_warning(self, kind: Any, detail: str) -> None:
        """Say nothing: each warning is of a default or a union member that JSON cannot hold."""

    def encode_default(self, dft: Any) -> Any:
        self.by_alias = True
        try:
            return super().encode_default(dft)
        finally:
            self.by_alias = False

    # What JSON cannot carry

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        is_open = schema["type"] == "function-plain" or schema.get("cls") is Hashable
        if is_open or self._is_converted():
            return {}
        name = getattr(schema.get("cls"), "__name__", schema["type"])
        hook = "a PlainSerializer" if self._output else "a PlainValidator"
        raise self._refusal(
            f"pydantic has no JSON form for {name}: use a pydantic model or a plain type, "
            f"or annotate it with {hook} and WithJsonSchema"
        )

    def is_instance_schema(self, schema: Any) -> Schema:
        """The core dumps an arbitrary class, and knows `Media`, a DataFrame and others."""
        if self._output and not claimant(schema["cls"]):
            with suppress(SchemaError):
                known = TypeReader("output").read(schema["cls"]).schema
                if "$ref" not in known:
                    return deepcopy(known)
        return super().is_instance_schema(schema)

    def is_subclass_schema(self, schema: Any) -> Schema:
        return self.handle_invalid_for_json_schema({"type": "a class"}, "")

    def _is_converted(self) -> bool:
        """Tell whether an author's validator gets the input first, and so may make anything."""
        return not self._output and any(node["type"] in CONVERTERS for node in self._ancestors)

    def _refusal(self, reason: str, name: str | None = None) -> PydanticInvalidForJsonSchema:
        """Make an error that names the field. Pydantic skips a union member that raises it."""
        where = _faults.location(self._ancestors) + (f".{name}" if name else "")
        return PydanticInvalidForJsonSchema(f"{where}: {reason}" if where else reason)

    def _refuse_faults(self, node: Node, constraints: Node) -> None:
        if owner := _faults.other_owner(node):
            # Not a refusal that a union may skip, since pydantic would still dump such a member.
            raise SchemaError(
                f"{_faults.location(self._ancestors[:-1])}: {node['cls'].__name__} belongs to "
                f"{owner}, and pydantic would take it for a plain dataclass: hold it in a plain "
                "dataclass, or give it a parameter of its own".removeprefix(": ")
            )
        if (
            constraints
            and "schema" in node
            and (reason := _faults.misapplied(constraints, node["schema"]))
        ):
            raise self._refusal(reason)
        if (
            not self._output
            and (reason := _faults.unreadable(self._tree, node, self._ancestors))
            and not self._is_converted()
        ):
            raise self._refusal(reason)

    # Leaves

    def str_schema(self, schema: Any) -> Schema:
        return _leaves.string(schema, self._settings, self._output)

    def bytes_schema(self, schema: Any) -> Schema:
        return _leaves.binary(schema, self._settings, self._output)

    def decimal_schema(self, schema: Any) -> Schema:
        return _leaves.decimal(schema)

    def date_schema(self, schema: Any) -> Schema:
        return _leaves.temporal(schema, self._settings, self._output)

    datetime_schema = time_schema = timedelta_schema = date_schema

    def url_schema(self, schema: Any) -> Schema:
        result = super().url_schema(schema) | {"x-loose-format": True}
        if schemes := schema.get("allowed_schemes"):
            tighten(result, "pattern", f"^(?:{'|'.join(schemes)}):".replace("+", r"\+"))
        if self._output:  # Pydantic writes a browser's URLs, in which `|` and `[` stay unescaped.
            result["format"] = "url"
            result.setdefault("pattern", "^[A-Za-z][A-Za-z0-9+.-]*:")
        return result

    def enum_schema(self, schema: Any) -> Schema:
        if self._output and issubclass(schema["cls"], enum.Flag):
            return {"type": "integer"}  # A combination is no member.
        return super().enum_schema(schema)

    # Containers

    def set_schema(self, schema: Any) -> Schema:
        return super().set_schema(schema) | {"x-unordered": True}

    frozenset_schema = set_schema

    def dict_schema(self, schema: Any) -> Schema:
        values = self.generate_inner(schema.get("values_schema", {"type": "any"}))
        result: Schema = {"type": "object", "additionalProperties": values or True}
        keys = schema.get("keys_schema")
        if keys and not _faults.is_compound(self._tree.unwrap(keys)):
            result["propertyNames"] = self.generate_inner(keys)
        _leaves.constrain(result, schema)
        return result

    counter_schema = frozendict_schema = ordered_dict_schema = dict_schema

    # Wrappers and unions

    def default_schema(self, schema: Any) -> Schema:
        if self._output:
            result = self.generate_inner(schema["schema"])
            # Defaults are not validated, so `limit: int = None` does dump a null.
            if schema.get("default", ...) is None and result not in ({}, _NULL):
                return self.get_flattened_anyof([result, dict(_NULL)])
            return result
        result = super().default_schema(schema)
        # A secret would show, or its mask would. Pydantic would take "$ref" for a reference.
        if "default" in result and (
            "'$ref'" in repr(result["default"]) or self._holds_secret(schema, result["default"])
        ):
            result.pop("default", None)
        return result

    def _holds_secret(self, node: Node, default: Any) -> bool:
        """Tell whether a default may be secret. Given as plain text, it would not be masked."""
        if hasattr(node.get("default"), "get_secret_value") or "**********" in repr(default):
            return True
        return bool(default) and any(map(secret_mask, self._tree.reachable([node])))

    def nullable_schema(self, schema: Any) -> Schema:
        try:
            return super().nullable_schema(schema)
        except PydanticInvalidForJsonSchema:
            if not self._output:
                raise
            return dict(_NULL)  # As in any union, what JSON cannot carry is left out.

    def chain_schema(self, schema: Any) -> Schema:
        first, *later = schema["steps"]
        # A string constraint that follows a validator becomes a step of its own.
        if not all(s["type"] == "function-wrap" and s["schema"]["type"] == "str" for s in later):
            return super().chain_schema(schema)
        result = self.generate_inner(first)
        for step in later:
            if pattern := self.generate_inner(step).get("pattern"):
                if reason := _faults.misapplied({"pattern": pattern}, first):
                    raise self._refusal(reason)
                tighten(result, "pattern", pattern)
        return result

    def union_schema(self, schema: Any) -> Schema:
        branches: list[Schema] = []
        refusals = []
        for choice in choices(schema):
            try:
                branches.append(self.generate_inner(choice))
            except PydanticInvalidForJsonSchema as refusal:
                refusals.append(refusal)
            except PydanticOmit:
                if self._output and choice["type"] == "none":  # SkipJsonSchema[None] is dumped.
                    branches.append(dict(_NULL))
        if not branches:
            raise refusals[0] if refusals else PydanticOmit
        return self.get_flattened_anyof(branches)

    def tagged_union_schema(self, schema: Any) -> Schema:
        # Not `oneOf`: the members that a function tells apart may overlap.
        result = self.union_schema(schema)
        if "anyOf" in result and (key := tag_key(self._tree, schema, self._output)):
            result["discriminator"] = {"propertyName": key}
        return result

    def ser_schema(self, schema: Any) -> Schema | None:
        result = super().ser_schema(schema)
        # Pydantic would guess that an unannotated serializer keeps the type.
        if result is None and is_authors(schema):
            return {}
        return result

    # Classes

    def _drop_generated_title(self, result: Schema, node: Node) -> None:
        target = self.get_schema_from_definitions(result["$ref"]) if "$ref" in result else result
        if target and "cls" in node and target.get("title") == node["cls"].__name__:
            del target["title"]

    def typed_dict_schema(self, schema: Any) -> Schema:
        return self._object(super().typed_dict_schema(schema), schema)

    def model_fields_schema(self, schema: Any) -> Schema:
        return self._object(super().model_fields_schema(schema), schema)

    def dataclass_args_schema(self, schema: Any) -> Schema:
        return self._object(super().dataclass_args_schema(schema), schema)

    def field_is_present(self, field: Any) -> bool:
        taken = not field.get("init_only") if self._output else field.get("init", True)
        return bool(taken) and super().field_is_present(field)

    def _object(self, result: Schema, body: Node) -> Schema:
        if not self._output and not self._is_converted():
            declared: dict[str, Any] = fields(body)
            for name, field in declared.items():
                needed = self.field_is_present(field) and self.field_is_required(field, True)
                if needed and name not in result["properties"]:
                    raise self._refusal(
                        "SkipJsonSchema hides a required field: give it a default", name
                    )
        owner = next(node for node in reversed(self._ancestors) if node["type"] in CLASSES)
        for name, text in descriptions(owner["cls"]).items() if "cls" in owner else ():
            if name in result["properties"]:
                result["properties"][name].setdefault("description", text)
        return with_wire_names(result, body, self._settings, self._output, self._refusal)


def _is_rewritten(node: Node) -> bool:
    """Tell whether the dump is something other than the value that the constraints apply to."""
    if secret_mask(node) or is_authors(node.get("serialization", {})):
        return True
    return "schema" in node and _is_rewritten(node["schema"])
