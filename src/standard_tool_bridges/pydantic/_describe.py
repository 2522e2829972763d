"""Pydantic's JSON Schema generator, corrected so that the schema can be enforced."""

import re
from collections.abc import Hashable
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from enum import Enum, Flag
from typing import Any

from pydantic import PydanticInvalidForJsonSchema, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import PydanticOmit, SchemaValidator, ValidationError, to_json

from standard_tool import SchemaError
from standard_tool.bridging import (
    TypeReader,
    claimant,
    describe_rule,
    descriptions,
    enum_names,
    is_secret,
    search_pattern,
    tighten,
    tighten_bound,
    tighten_length,
)
from standard_tool_bridges.pydantic._internals import (
    CLASSES,
    MAPS,
    PREPROCESSORS,
    SEQUENCES,
    CoreTree,
    Node,
    Path,
    choices,
    dump_overrides,
    fields,
    input_path,
    input_paths,
    is_parsed,
    is_user_serializer,
    output_key,
    secret_mask,
    split_late_constraints,
    without_type_descriptions,
)

Schema = dict[str, Any]

_NULL = {"type": "null"}
_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_BASE64_URL = "^(?:[A-Za-z0-9_-]{4})*(?:[A-Za-z0-9_-]{2}==|[A-Za-z0-9_-]{3}=)?$"
_ENCODINGS: dict[str, Schema] = {
    "base64": {"contentEncoding": "base64"},
    "base64url": {"format": "base64url", "pattern": _BASE64_URL},
    "hex": {"pattern": "^(?:[0-9A-Fa-f]{2})*$"},
}
_TEMPORAL = {"date": "date", "datetime": "date-time", "time": "time", "timedelta": "duration"}
_NUMBERS = frozenset({"bool", "date", "datetime", "decimal", "float", "int", "time", "timedelta"})
_is_number = re.compile(r"-?[0-9.]+(E[+-]?[0-9]+)?").fullmatch
_CONTAINERS = MAPS | SEQUENCES | {"tuple"}
_UNFIT = {
    "min_length": _NUMBERS,
    "max_length": _NUMBERS,
    "pattern": _NUMBERS | _CONTAINERS,
} | dict.fromkeys(("gt", "ge", "lt", "le", "multiple_of"), _CONTAINERS | {"str"})
_RULES = frozenset({*_UNFIT, "max_digits", "decimal_places"})


def describe(tree: CoreTree, *, output: bool) -> Schema:
    """Return the JSON Schema of input or output, or raise a `SchemaError` that names the field."""
    generator = _Generator(tree, output)
    # A root that anything refers to is in a "definitions" node. Naming any other is wasted work.
    root = {key: value for key, value in tree.root.items() if key != "ref"}
    try:
        if not any("ref" in node for node in tree.nodes[1:]):
            # `generate` also sorts out definitions, which is 8% of a tool's time even with none.
            schema = generator.generate_inner(root)
            if not generator.definitions:
                return schema
        return generator.generate(root, generator.mode)
    except PydanticUserError as error:
        raise SchemaError(error.message) from None
    except PydanticOmit:
        raise SchemaError("SkipJsonSchema hides the whole type: put it on a field") from None


class _Generator(GenerateJsonSchema):
    # Nodes are typed as Any because pydantic's own names for them differ between its versions.

    def __init__(self, tree: CoreTree, output: bool) -> None:
        super().__init__(by_alias=False)  # `_object` applies the aliases.
        self._tree = tree
        self._output = output
        self._ancestors: list[Node] = []
        overriding = [node for node in tree.nodes if output and dump_overrides(node.get("cls"))]
        self._under_overrides = {node.get("cls") for node in tree.reachable(overriding)} - {None}

    def build_schema_type_to_method(self) -> Any:
        return self  # Pydantic would look them all up, which is 7% of a definition's time.

    def __getitem__(self, kind: str) -> Any:
        """The method for a type of node."""
        return getattr(self, f"{kind.replace('-', '_')}_schema")

    @property
    def mode(self) -> JsonSchemaMode:
        # A model's `json_schema_mode_override` would describe the wrong side.
        return "serialization" if self._output else "validation"

    @property
    def _settings(self) -> Node:
        configs = (node["config"] for node in reversed(self._ancestors) if "config" in node)
        return next(configs, self._tree.config)

    @property
    def _class(self) -> Any:
        """The innermost class that is being described, if any."""
        classes = (node.get("cls") for node in reversed(self._ancestors) if node["type"] in CLASSES)
        return next(classes, None)

    def generate_inner(self, schema: Any) -> Schema:
        schema, late = split_late_constraints(schema)
        if self._output:
            if mask := secret_mask(schema):
                return mask
            if is_user_serializer(schema.get("serialization", {})):
                schema = without_type_descriptions(schema)  # A masked address is no address.
            if hasattr(self._class, "__mapper__"):  # A table's rows may break the rules on input.
                schema, late = {k: v for k, v in schema.items() if k not in _RULES}, {}
        self._ancestors.append(schema)
        try:
            self._check_supported(schema, late)
            # Pydantic's own dispatch only adds work, unless the node has one of these.
            is_bare = not any(map(schema.get, ("ref", "metadata", "serialization")))
            result: Schema = (self[schema["type"]] if is_bare else super().generate_inner)(schema)
        finally:
            self._ancestors.pop()
        if "cls" in schema and (schema["type"] == "enum" or schema["type"] in CLASSES):
            self._drop_generated_title(result, schema["cls"])
        if self._output and "serialization" in schema:
            result.pop("writeOnly", None)  # A secret's, whose author has given it a serializer.
        if "format" in result:
            self._correct_format(result, schema)
        if late and not (self._output and _is_rewritten(schema)):
            _constrain(result, late)
        return result

    def _correct_format(self, result: Schema, node: Node) -> None:
        name = str(result["format"])
        if name in ("base64", "base64url"):  # Only pydantic knows these, and uuid4 and the like.
            del result["format"]
            result.update(_ENCODINGS[name])
        elif re.fullmatch(r"uuid\d", name):
            result["format"] = "uuid"
            tighten(result, "pattern", f"^.{{14}}{name[-1]}.{{4}}[89ABab]")
        elif name in ("email", "ipv6", "uri") and is_parsed(node):
            result["x-loose-format"] = True  # Pydantic takes more than the format does.
        if self._output and name == "email":
            result["format"] = "idn-email"  # EmailStr holds addresses that are not ASCII too.

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        """Keep the keys in their order."""
        return value

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def emit_warning(self, kind: Any, detail: str) -> None:
        """Ignore it: each warning is about a default or a union member that JSON cannot hold."""

    def encode_default(self, dft: Any) -> Any:
        self.by_alias = True
        try:
            return super().encode_default(dft)
        finally:
            self.by_alias = False

    # What JSON cannot carry

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        is_open = schema["type"] == "function-plain" or schema.get("cls") is Hashable
        if is_open or self._is_preprocessed():
            return {}
        name = getattr(schema.get("cls"), "__name__", schema["type"])
        hook = "a PlainSerializer" if self._output else "a PlainValidator"
        raise self._error(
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

    def _is_preprocessed(self) -> bool:
        """Whether a user's validator gets the input first, and so may accept anything."""
        return not self._output and any(node["type"] in PREPROCESSORS for node in self._ancestors)

    def _error(self, reason: str, name: str | None = None) -> PydanticInvalidForJsonSchema:
        """Make an error that names the field. Pydantic skips a union member that raises it."""
        where = _location(self._ancestors) + (f".{name}" if name else "")
        return PydanticInvalidForJsonSchema(f"{where}: {reason}" if where else reason)

    def _check_supported(self, node: Node, constraints: Node) -> None:
        if owner := other_library(node):
            # Not an error that a union may skip, since pydantic would still dump such a member.
            raise SchemaError(
                f"{_location(self._ancestors[:-1])}: {node['cls'].__name__} belongs to "
                f"{owner}, and pydantic would take it for a plain dataclass: hold it in a plain "
                "dataclass, or give it a parameter of its own".removeprefix(": ")
            )
        if constraints and "schema" in node:
            self._check_applicable(constraints, node["schema"])
        reason = None if self._output else _unreadable(self._tree, node, self._ancestors)
        if reason and not self._is_preprocessed():
            raise self._error(reason)

    def _check_applicable(self, constraints: Node, node: Node) -> None:
        kind = node["type"]
        for name, value in constraints.items():
            # Pydantic does compare two strings, or two lists.
            if kind in _UNFIT.get(name, ()) and (name == "pattern" or type(value) in (int, float)):
                reason = f"{name} does not apply to {kind}: remove it, or put it on the items"
                raise self._error(reason)

    # Scalars

    def str_schema(self, schema: Any) -> Schema:
        settings = {key.removeprefix("str_"): value for key, value in self._settings.items()}
        settings |= schema
        result: Schema = {"type": "string"}
        tighten_length(result, settings.get("min_length"), settings.get("max_length"))
        # The pattern is matched before the case is changed.
        is_recased = self._output and (settings.get("to_lower") or settings.get("to_upper"))
        if "pattern" in schema and not is_recased:
            tighten(result, "pattern", search_pattern(schema["pattern"]))
        if schema.get("ascii_only"):
            tighten(result, "pattern", r"^[\x00-\x7f]*$")
        return result

    def bytes_schema(self, schema: Any) -> Schema:
        setting = "ser_json_bytes" if self._output else "val_json_bytes"
        encoding = self._settings.get(setting, "utf8")
        if self._output and encoding == "base64":
            encoding = "base64url"  # Pydantic reads both alphabets, and writes this one.
        result: Schema = {"type": "string", **_ENCODINGS.get(encoding, {})}
        if encoding != "utf8":
            _note_size(result, schema)
        else:  # A character may take several bytes, so a result's text may be shorter.
            minimum = None if self._output else schema.get("min_length")
            tighten_length(result, minimum, schema.get("max_length"))
        return result

    def decimal_schema(self, schema: Any) -> Schema:
        result: Schema = {"format": "decimal"}
        _constrain(result, schema)
        return result

    def date_schema(self, schema: Any) -> Schema:
        unit = self._settings.get("ser_json_temporal", "iso8601")
        is_duration = schema["type"] == "timedelta"
        if is_duration and "ser_json_temporal" not in self._settings:
            unit = "seconds" if self._settings.get("ser_json_timedelta") == "float" else unit
        if self._output and unit != "iso8601":
            return {"type": "number"}

        result: Schema = {"type": "string", "format": _TEMPORAL[schema["type"]]}
        if "tz_constraint" in schema:
            result["x-offset"] = schema["tz_constraint"] != "naive"
        if "now_op" in schema:
            describe_rule(result, f"Must be in the {schema['now_op']}.")
        _constrain(result, schema)
        if is_duration and unit == "seconds":
            bounds = {key: schema[key].total_seconds() for key in _BOUNDS if key in schema}
            seconds: Schema = {"type": "number"}
            _constrain(seconds, bounds)
            return {"anyOf": [seconds, result]}
        return result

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
        if self._output and issubclass(schema["cls"], Flag):
            return {"type": "integer"}  # A combination is no member.
        return super().enum_schema(schema) | enum_names(schema["members"])

    def literal_schema(self, schema: Any) -> Schema:
        return super().literal_schema(schema) | enum_names(schema["expected"])

    # Containers

    def set_schema(self, schema: Any) -> Schema:
        return super().set_schema(schema) | {"x-unordered": True}

    frozenset_schema = set_schema

    def dict_schema(self, schema: Any) -> Schema:
        values = self.generate_inner(schema.get("values_schema", {"type": "any"}))
        result: Schema = {"type": "object", "additionalProperties": values or True}
        keys = schema.get("keys_schema")
        if keys and not _is_compound(self._tree.unwrap(keys)):
            result["propertyNames"] = self.generate_inner(keys)
        _constrain(result, schema)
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
        dumped = result.get("default")
        # The JSON Schema of `Secret[int]` does not say that it is secret.
        is_masked = dumped and any(map(secret_mask, self._tree.reachable([schema])))
        # Pydantic would take "$ref" in a default for a reference.
        if is_masked or is_secret(schema.get("default"), result) or "'$ref'" in repr(dumped):
            result.pop("default", None)
        return result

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
                self._check_applicable({"pattern": pattern}, first)
                tighten(result, "pattern", pattern)
        return result

    def union_schema(self, schema: Any) -> Schema:
        branches: list[Schema] = []
        errors = []
        for choice in choices(schema):
            try:
                branches.append(self.generate_inner(choice))
            except PydanticInvalidForJsonSchema as error:
                errors.append(error)
            except PydanticOmit:
                if self._output and choice["type"] == "none":  # SkipJsonSchema[None] is dumped.
                    branches.append(dict(_NULL))
        if not branches:
            raise errors[0] if errors else PydanticOmit
        return self.get_flattened_anyof(branches)

    def tagged_union_schema(self, schema: Any) -> Schema:
        # Not `oneOf`: the members that a function tells apart may overlap.
        result = self.union_schema(schema)
        if "anyOf" in result and (key := _tag_key(self._tree, schema, self._output)):
            result["discriminator"] = {"propertyName": key}
        return result

    def ser_schema(self, schema: Any) -> Schema | None:
        result = super().ser_schema(schema)
        # Pydantic would guess that an unannotated serializer keeps the type.
        if result is None and is_user_serializer(schema):
            return {}
        return result

    # Classes

    def _drop_generated_title(self, result: Schema, cls: type) -> None:
        target = self.get_schema_from_definitions(result["$ref"]) if "$ref" in result else result
        if target and target.get("title") == cls.__name__:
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
        members, cls = result["properties"], self._class
        for name, text in descriptions(cls).items() if cls else ():
            members.get(name, {}).setdefault("description", text)
        declared: dict[str, Any] = {} if self._output else fields(body)
        for name, field in declared.items():
            if name not in members:
                is_needed = self.field_is_present(field) and self.field_is_required(field, True)
                if is_needed and not self._is_preprocessed():
                    reason = "SkipJsonSchema hides a required field: give it a default"
                    raise self._error(reason, name)
            elif field.get("serialization_exclude"):
                members[name].pop("default", None)
        if cls in self._under_overrides:  # An overridden dump may drop any key, at any depth.
            result["required"] = []
            if dump_overrides(cls):  # A class inside stays closed, which may be what hides a field.
                result["additionalProperties"] = True
        return self._with_wire_names(result, body)

    def _with_wire_names(self, schema: Schema, body: Node) -> Schema:
        """Rebuild an object schema that is keyed by Python names, and say whether it is open."""
        config, declared = self._settings, fields(body)
        computed = {field["property_name"]: field for field in body.get("computed_fields", ())}
        extra = config.get("extra_fields_behavior")
        is_open = extra == "allow" or (extra == "ignore" and not self._output)
        result: Schema = schema | {"properties": {}}
        required = result.pop("required", ())
        if is_open:
            result.setdefault("additionalProperties", True)

        placed: list[Path] = []
        for name, member in schema["properties"].items():
            path = _wire_path(name, computed.get(name) or declared[name], config, self._output)
            if any(isinstance(step, int) and step < 0 for step in path):
                reason = "JSON Schema cannot count from the end: use an index from 0"
                raise self._error(reason, name)
            if any(_collide(path, other) for other in placed):
                reason = "its alias overlaps another field's: give each a key of its own"
                raise self._error(reason, name)
            placed.append(path)
            if len(path) == 1 and path[0] != name:
                member = member | {"x-attribute": name}
            _place(result, path, member, name in required, is_open)
        if is_open and extra == "ignore":
            result["x-strip"] = True
        elif is_open and not self._output:
            paths = (
                p for name, field in declared.items() for p in input_paths(name, field, config)
            )
            names = {*declared, *computed, *(str(path[0]) for path in paths)}
            result["x-reserved"] = sorted(names - result["properties"].keys())
        return result


def _is_rewritten(node: Node) -> bool:
    """Whether the dump is something other than the value that the constraints apply to."""
    if secret_mask(node) or is_user_serializer(node.get("serialization", {})):
        return True
    return "schema" in node and _is_rewritten(node["schema"])


# Constraints that pydantic's own JSON Schema omits or gets wrong


def _constrain(schema: Schema, constraints: Node) -> None:
    """State pydantic's `constraints` in the keywords that suit the type of `schema`."""
    for branch in schema.get("anyOf", ()):
        _constrain(branch, constraints)
    if "anyOf" in schema or schema.get("type") == "null":
        return
    if schema.get("format") in _TEMPORAL.values():
        for name in filter(constraints.__contains__, _BOUNDS):
            tighten_bound(schema, _BOUNDS[name], constraints[name])
    elif schema.get("type") not in ("string", "array", "object"):
        _constrain_number(schema, constraints)

    if "contentEncoding" in schema or schema.get("format") == "base64url":
        _note_size(schema, constraints)
        return
    for kind in ("string", "array", "object"):
        if schema.get("type", kind) == kind:  # A reference has no type, and may be any of them.
            typed = schema | {"type": kind}
            tighten_length(typed, constraints.get("min_length"), constraints.get("max_length"))
            schema.update((key, value) for key, value in typed.items() if key != "type")


def _constrain_number(schema: Schema, constraints: Node) -> None:
    bounds = [(name, constraints[name]) for name in _BOUNDS if name in constraints]
    digits, places = constraints.get("max_digits"), constraints.get("decimal_places")
    if digits is not None:
        limit = 10 ** max(digits - (places or 0), 0)
        bounds += [("gt", -limit), ("lt", limit)]
        if places is None:
            describe_rule(schema, f"At most {digits} digits.")
    for name, value in bounds:
        # Pydantic has turned a Decimal into text by the time it is a late constraint.
        bound = Decimal(value) if isinstance(value, str) and _is_number(value) else value
        if isinstance(bound, int | float | Decimal) and Decimal(bound).is_finite():
            tighten(schema, _BOUNDS[name], bound)
    if "multiple_of" in constraints:
        step = constraints["multiple_of"]
        schema["multipleOf"] = Decimal(step) if isinstance(step, str) else step
    elif places is not None:
        schema.setdefault("multipleOf", Decimal(10) ** -places)


def _note_size(schema: Schema, constraints: Node) -> None:
    for name, words in (("min_length", "At least"), ("max_length", "At most")):
        if name in constraints:
            describe_rule(schema, f"{words} {constraints[name]} bytes once decoded.")


# Aliases


def _wire_path(name: str, field: Node, config: Node, output: bool) -> Path:
    return (output_key(name, field),) if output else input_path(name, field, config)


def _collide(path: Path, other: Path) -> bool:
    """Whether one path lies within the other, or they disagree on what holds them."""
    for step, other_step in zip(path, other, strict=False):
        if step != other_step:
            return type(step) is not type(other_step)
    return path != other


def _place(holder: Schema, path: Path, member: Schema, required: bool, is_open: bool) -> None:
    """Put `member` at `path`, making the objects and arrays that an `AliasPath` goes through."""
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        holder.setdefault("type", "object")
        slots = holder.setdefault("properties", {})
        slots.setdefault(step, {})
        if is_open and "additionalProperties" not in holder:
            holder |= {"additionalProperties": True, "x-strip": True}
        if required and step not in holder.setdefault("required", []):
            holder["required"].append(step)
    else:
        holder.setdefault("type", "array")
        slots = holder.setdefault("prefixItems", [])
        slots.extend({} for _ in range(len(slots), step + 1))
        if required:
            holder["minItems"] = max(step + 1, holder.get("minItems", 0))
    if rest:
        _place(slots[step], rest, member, required, is_open)
    elif slots[step] and slots[step] != member:  # Two fields read the same key.
        slots[step] = {"allOf": [slots[step], member]}
    else:
        slots[step] = member


def _tag_key(tree: CoreTree, union: Node, output: bool) -> str | None:
    """Return the key that tells the members of a tagged union apart, if one key does."""
    discriminator = union["discriminator"]
    if callable(discriminator):
        return None
    while isinstance(discriminator, list):  # The Python name comes first, then the alias.
        discriminator = discriminator[0]

    paths: set[Path] = set()
    pending = tree.members(union)
    for node in pending:
        if node.get("root_model"):
            pending += tree.members(tree.body(node))
            continue
        field = fields(tree.body(node)).get(discriminator) if node["type"] in CLASSES else None
        if field is None or (output and field.get("serialization_exclude")):
            return None
        paths.add(_wire_path(discriminator, field, node.get("config", {}), output))
    path = paths.pop()
    return None if paths or len(path) > 1 else str(path[0])


# Fields that pydantic lets one define, but that would fail on every call


def _location(ancestors: list[Node]) -> str:
    """Name the innermost class on the way down to a node, and the field of it."""
    where = ""
    for parent, child in zip(ancestors, [*ancestors[1:], {}], strict=True):
        if parent["type"] in CLASSES and "cls" in parent:
            where = parent["cls"].__name__
        if parent["type"] not in ("dataclass", "model"):
            names = (k for k, f in fields(parent).items() if f["schema"] is child.get("schema"))
            where += "".join(f".{name}" for name in names)
        if "property_name" in parent:
            where += f".{parent['property_name']}"
    return where


def other_library(node: Node) -> str | None:
    """Name the library, other than pydantic, that owns the dataclass of `node`."""
    bridge = claimant(node["cls"]) if node["type"] == "dataclass" else None
    return bridge.vendor if bridge and bridge.vendor != "pydantic" else None


def _unreadable(tree: CoreTree, node: Node, ancestors: list[Node]) -> str | None:
    """Return the reason if pydantic would refuse the JSON that describes `node`."""
    kind = node["type"]
    if kind == "literal" and not _loads(node, _unpatched(node["expected"], ancestors)):
        return "pydantic cannot read this Literal from JSON: use members of a StrEnum or IntEnum"
    if kind == "enum" and not _loads(node, [member.value for member in node["members"]]):
        name = node["cls"].__name__
        return f"pydantic cannot read {name} from JSON: give it strings or numbers as values"
    if kind in MAPS and "keys_schema" in node and not _loads_keys(tree, node["keys_schema"]):
        return "pydantic cannot read these keys from JSON: use str, int, a StrEnum or an IntEnum"
    if kind in ("frozenset", "set") and "items_schema" in node:
        item = node["items_schema"]
        shape = tree.unwrap(item)
        cls = shape.get("cls") or {"dict": dict, "list": list, "set": set}.get(shape["type"])
        if cls and cls.__hash__ is None and not item["type"].startswith("function"):
            return f"a set cannot hold {cls.__name__}, which has no hash: freeze it, or use a list"
    return None


def _is_compound(node: Node) -> bool:
    """Whether an unwrapped node is an array or object, and so no JSON key."""
    return node["type"] in CLASSES | _CONTAINERS | {"named-tuple"} and not node.get("root_model")


def _unpatched(values: list[Any], ancestors: list[Node]) -> list[Any]:
    """The Literal values that may not load. The bridge patches Enum members outside models."""
    in_model = any(node["type"] in ("dataclass", "model") for node in ancestors)
    return [value for value in values if in_model or not isinstance(value, Enum)]


def _loads_keys(tree: CoreTree, keys: Node) -> bool:
    if keys["type"] in PREPROCESSORS:
        return True
    shape = tree.unwrap(keys)
    if listed := shape.get("expected") or shape.get("members"):
        return _loads({"type": "dict", "keys_schema": shape}, [dict.fromkeys(listed)])
    return not _is_compound(shape)


def _loads(node: Node, values: list[Any]) -> bool:
    try:
        for value in values:
            if not isinstance(value, str | int):
                SchemaValidator(node).validate_json(to_json(value), strict=False)
    except ValidationError:
        return False
    return True
