"""Describes marshmallow's fields and schemas in JSON Schema 2020-12, for input or for output."""

import copy
import inspect
import re
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

from marshmallow import EXCLUDE, INCLUDE, RAISE, Schema, fields, missing, validate

from standard_tool import SchemaError
from standard_tool.bridging import (
    Form,
    TypeReader,
    claimant,
    describe_rule,
    descriptions,
    enum_names,
    free_name,
    in_order,
    is_secret,
    search_pattern,
    tighten,
    tighten_bound,
    tighten_length,
    wire_annotation,
)
from standard_tool_bridges.marshmallow._dataclasses import uses_dataclasses_json
from standard_tool_bridges.marshmallow._dump import as_json
from standard_tool_bridges.marshmallow._internals import (
    VERSION_3,
    Field,
    addon_of,
    dataclass_of,
    dumps_null,
    has_custom_dump,
    has_custom_load,
    is_computed,
    kind_of,
    label,
    one_of_class,
    overrides,
    overrides_load_or_dump,
    reshapes_collection,
    reshapes_dump,
    wire_function,
    wire_name,
)

JsonSchema = dict[str, Any]
# marshmallow's `partial`: every field, some fields by dotted name, or not set.
_Partial = bool | tuple[str, ...] | None
_ANNOTATIONS = ("title", "description", "default", "examples", "deprecated")


def describe(field: Field, mode: str, *, is_root: bool) -> JsonSchema:
    describer = _Describer(mode)
    schema = describer.field(field)
    is_object = type(field) is fields.Nested and not field.schema.many
    if is_root and is_object and not _SHAPE & schema.keys():
        # Below the root a hook may well turn an object into a string. A tool's result stays one.
        schema["type"] = "object"
    return describer.document(schema)


def describe_fields(schema: Schema, partial: bool) -> JsonSchema:
    """What `schema` dumps before its hooks have run."""
    describer = _Describer("output")
    return describer.document(describer.fields_of(schema, partial, RAISE))


class _Describer:
    def __init__(self, mode: str) -> None:
        self._loading = mode == "input"
        self._documents = 0
        self._names: dict[tuple[Any, ...], str] = {}
        self._definitions: dict[str, JsonSchema] = {}
        # A queue, because hundreds of schemas that refer to each other would exhaust the stack.
        self._pending: deque[tuple[JsonSchema, Schema, _Partial, str]] = deque()

    def document(self, root: JsonSchema) -> JsonSchema:
        while self._pending:
            definition, schema, partial, unknown = self._pending.popleft()
            body = self._one_of if one_of_class(schema) else self.fields_of
            definition |= body(schema, partial, unknown)
        return {**root, "$defs": self._definitions}

    def field(self, field: Field, partial: _Partial = None) -> JsonSchema:
        own = _declared(field)
        self._add_definitions(own.pop("$defs", {}), field)
        nullable = own.pop("nullable", False) and not self._loading
        nullable |= field.allow_none if self._loading else dumps_null(field)
        schema = self._value(field, partial)
        notes = [note for note in (own.get("description"), schema.get("description")) if note]
        if _SHAPE & own.keys() and not _refines(own, schema):
            schema, notes = {}, [own.get("description")]
        schema |= own | ({"description": " ".join(notes)} if any(notes) else {})
        if nullable:
            outer = {key: schema.pop(key) for key in _ANNOTATIONS if key in schema}
            return {"anyOf": [schema, {"type": "null"}], **outer}
        if self._loading and not _SHAPE & schema.keys() and schema.get("format") != "decimal":
            tighten(schema, "not", {"type": "null"})
        return schema

    def _add_definitions(self, definitions: dict[str, JsonSchema], field: Field) -> None:
        for name, definition in definitions.items():
            if self._definitions.setdefault(name, definition) != definition:
                raise SchemaError(f"{label(field)}: $defs has another {name!r}; rename this one")

    def _value(self, field: Any, partial: _Partial) -> JsonSchema:
        """Describe the values other than null."""
        if has_custom_load(field) if self._loading else has_custom_dump(field):
            return _registered(field) or self._annotated(field)
        if isinstance(field, fields.Method | fields.Function) and (own := self._annotated(field)):
            return own
        schema = self._structure(field, partial)
        # Validators see the loaded value, which a custom field may have changed.
        if not self._loading and _is_stored(field):
            if kind_of(field) in _TEXT:
                schema.pop("format", None)
        elif not has_custom_load(field) and (self._loading or not is_computed(field)):
            constrain(schema, field, self._loading)
        return schema

    def _annotated(self, field: Field) -> JsonSchema:
        """What the annotation of the user's function for a field says, if anything."""

        def leave_open(annotation: Any, reader: TypeReader) -> Form | None:
            """A schema class is no type of value, and may be the one that is being described."""
            is_schema = isinstance(annotation, type) and Schema in annotation.__mro__
            return Form({}) if is_schema else None

        reader = TypeReader("input" if self._loading else "output", leave_open)
        with suppress(SchemaError):
            wire = wire_annotation(wire_function(field, loading=self._loading), reader.mode)
            schema = reader.document(reader.read(wire))
            if not schema.get("$defs"):
                return {keyword: v for keyword, v in schema.items() if keyword != "$defs"}
            self._documents += 1  # An id keeps its references apart from ours.
            return {"$id": f"urn:field:{self._documents}", **schema}
        return {}

    def _structure(self, field: Any, partial: _Partial) -> JsonSchema:
        addon = addon_of(field)
        if addon == "Union":
            return {"anyOf": [self.field(member, partial) for _, member in field.union_fields]}
        if addon == "Related":
            return self._related(field)
        if addon.startswith("Delimited"):
            return self._delimited(field)
        if isinstance(field, fields.Nested):
            return self._nested(field, field.schema.partial if partial is None else partial)
        if isinstance(field, fields.List):
            unique = {"uniqueItems": True, "x-unordered": True} if addon == "Set" else {}
            return {"type": "array", "items": self.field(field.inner, partial), **unique}
        if isinstance(field, fields.Tuple):
            items = [self.field(item, partial) for item in field.tuple_fields]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
        if isinstance(field, fields.Mapping):
            schema: JsonSchema = {"type": "object"}
            if keys := field.key_field:
                schema["propertyNames"] = self._value(keys, None) | _declared(keys)
            if field.value_field:
                schema["additionalProperties"] = self.field(field.value_field, partial)
            return schema
        return _registered(field) or _scalar(field, self._loading)

    def _related(self, field: Any) -> JsonSchema:
        """marshmallow-sqlalchemy's relationship: the other row's key, or an object of its keys."""
        from marshmallow_sqlalchemy import property2field

        columns: dict[str, Any] = {key.key: property2field(key) for key in field.related_keys}
        for column in columns.values():
            column.metadata = {}
            # With no row, it dumps an object whose keys are all null.
            column.allow_none = not self._loading and field.allow_none and len(columns) > 1
        keys = {name: self.field(column) for name, column in columns.items()}
        if len(keys) > 1:
            return {"type": "object", "properties": keys, "required": list(keys)}
        [(name, key)] = keys.items()
        return key | {"description": f"The {name} of the {field.related_model.__name__}."}

    def _delimited(self, field: Any) -> JsonSchema:
        """webargs' list or tuple in one string."""
        if isinstance(field, fields.Tuple):
            parts = ", then ".join(map(self._in_words, field.tuple_fields))
        else:
            parts = f"each {self._in_words(field.inner)}"
        return {"type": "string", "description": f'Values joined by "{field.delimiter}": {parts}.'}

    def _in_words(self, field: Field) -> str:
        schema = self.field(field)
        if "enum" in schema:
            return "one of " + ", ".join(map(str, schema["enum"]))
        kind = schema.get("format") or schema.get("type")
        return f"of type {kind}" if isinstance(kind, str) else "of type string"

    def _nested(self, field: fields.Nested, partial: Any) -> JsonSchema:
        schema = field.schema
        if not isinstance(partial, bool | None):
            partial = tuple(sorted(partial))
        one: JsonSchema
        if not self._loading and reshapes_dump(schema):
            if schema.many and reshapes_collection(schema):
                return {}
            one = {}
        elif isinstance(field, fields.Pluck):
            plucked = schema.fields[field.field_name]
            one = self.field(plucked, _nested_partial(partial, field.field_name, plucked))
            if not schema.many and one.get("anyOf", [None])[-1] == {"type": "null"}:
                one = {**one, "anyOf": one["anyOf"][:-1]}  # The Pluck field decides on null.
        else:
            one = self._reference(schema, partial, field.unknown or schema.unknown)
        return {"type": "array", "items": one} if schema.many else one

    def _reference(self, schema: Schema, partial: _Partial, unknown: str) -> JsonSchema:
        unknown = unknown if self._loading else RAISE
        key = (vars(schema)["_definition_key"], partial or None, unknown)
        if key not in self._names:
            stem = type(schema).__name__.removesuffix("Schema") or "Schema"
            _refuse_foreign_dataclass(schema)
            name = self._names[key] = free_name(stem, self._definitions)
            self._definitions[name] = definition = _title_and_description(schema)
            self._pending.append((definition, schema, partial, unknown))
        return {"$ref": f"#/$defs/{self._names[key]}"}

    def _one_of(self, schema: Any, partial: _Partial, unknown: str) -> JsonSchema:
        """A OneOfSchema: each member's fields, and the tag that chooses it."""
        key, branches = schema.type_field, []
        # A user's own `get_data_type` may read any key, or none.
        has_tag = not (self._loading and overrides(schema, one_of_class(schema), "get_data_type"))
        for tag, member in schema.type_schemas.items():
            branch: JsonSchema
            if one_of_class(member) or (not self._loading and reshapes_dump(member)):
                branch = {"type": "object", "properties": {}, "additionalProperties": True}
            else:
                own_partial = member.partial if partial is None else partial
                branch = self.fields_of(member, own_partial, unknown if has_tag else INCLUDE)
            if has_tag:
                others = {k: v for k, v in branch.get("properties", {}).items() if k != key}
                branch["properties"] = {key: {"const": tag}, **others}
            branches.append(_title_and_description(member) | branch)
        tagged = {"discriminator": {"propertyName": key}} if has_tag else {}
        return {"type": "object", "anyOf": branches, **tagged}

    def fields_of(self, schema: Schema, partial: _Partial, unknown: str) -> JsonSchema:
        members = schema.load_fields if self._loading else schema.dump_fields
        cls = dataclass_of(schema)
        if not (schema.declared_fields or cls) and overrides_load_or_dump(schema):
            return {"type": "object", "additionalProperties": True}  # As a polymorphic schema does.
        properties, required = {}, []
        documented = descriptions(cls or type(schema))
        for name, field in members.items():
            key = wire_name(name, field)
            properties[key] = self.field(field, _nested_partial(partial, name, field))
            if name in documented:
                properties[key].setdefault("description", documented[name])
            if partial is True or (partial and name in partial):
                continue
            if field.required or (not self._loading and kind_of(field) is fields.Constant):
                required.append(key)
            elif self._loading and field.load_default is not missing:
                properties[key] = _default(field, properties[key]) | properties[key]
        record = {"type": "object", "properties": properties, "required": required}
        if unknown == RAISE:
            return record
        if unknown == EXCLUDE:
            return record | {"additionalProperties": True, "x-strip": True}
        # An included key goes into the same dict as the loaded fields.
        paths = (field.attribute or name for name, field in schema.declared_fields.items() if field)
        reserved = sorted({path.split(".")[0] for path in paths} - properties.keys())
        return record | {"additionalProperties": True, "x-reserved": reserved}


def _is_stored(field: Any) -> bool:
    """Whether a field is read-only or a table's, so that rules on input are no promise about it."""
    while isinstance(field.parent, fields.Field) and not field.dump_only:
        field = field.parent
    return bool(field.dump_only or getattr(getattr(field.parent, "opts", None), "model", None))


def _refuse_foreign_dataclass(schema: Schema) -> None:
    """marshmallow-dataclass would load and dump every field of another library's dataclass."""
    cls = dataclass_of(schema)
    owner = cls and claimant(cls)
    if cls and owner and (owner.vendor != "marshmallow" or uses_dataclasses_json(cls)):
        raise SchemaError(
            f"marshmallow-dataclass would take {cls.__name__} for a plain dataclass, and ignore "
            "its own library: hold it in a plain dataclass, or give it a parameter of its own"
        )


def _refines(own: JsonSchema, schema: JsonSchema) -> bool:
    """Whether a declaration adds to the field's own description, and does not replace it."""
    if "type" in own:
        return bool(own["type"] == schema.get("type"))
    return not own.keys() & {"anyOf", "oneOf", "$ref"}


def _nested_partial(partial: _Partial, name: str, field: Field) -> _Partial:
    if not isinstance(partial, tuple):
        return partial
    prefix = f"{wire_name(name, field) if VERSION_3 else name}."
    return tuple(path.removeprefix(prefix) for path in partial if path.startswith(prefix))


def _default(field: Field, schema: JsonSchema) -> JsonSchema:
    default = field.load_default
    if not (field.load_only or callable(default) or is_secret(default, schema)):
        with suppress(ValueError):
            return {"default": as_json(field, default)}
    return {}


def _title_and_description(schema: Schema) -> JsonSchema:
    cls = dataclass_of(schema) or type(schema)
    docstring = inspect.cleandoc(cls.__doc__ or "")
    if docstring.startswith(f"{cls.__name__}("):  # A dataclass with none gets its signature.
        docstring = ""
    heading = {
        "title": getattr(schema.Meta, "title", None),
        "description": getattr(schema.Meta, "description", docstring),
    }
    return {keyword: str(text) for keyword, text in heading.items() if text}


# Scalar fields: apispec's schema, corrected where it is wrong

_ISO = ("iso", "iso8601")
# In marshmallow 3, the first two are kinds of the last.
_ISO_FORMATS = {fields.Date: "date", fields.Time: "time", fields.DateTime: "date-time"}
_EXAMPLE = datetime(2026, 3, 21, 14, 30, 45, tzinfo=UTC)
_LAST_SECOND = 253402300799  # Of the year 9999.
_RFC_822 = (
    r"^(\w{3}, )?[0-9]{1,2} \w{3} [0-9]{4} [0-9]{2}:[0-9]{2}(:[0-9]{2})? ([A-Z]+|[+-][0-9]{4})$"
)
_SIXTY = "[0-5]?[0-9]"
_DIRECTIVES = {
    "%Y": "[0-9]{4}",
    "%y": "[0-9]{2}",
    "%m": "(0?[1-9]|1[0-2])",
    "%d": "(0?[1-9]|[12][0-9]|3[01])",
    "%H": "([01]?[0-9]|2[0-3])",
    "%I": "(0?[1-9]|1[0-2])",
    "%M": _SIXTY,
    "%S": _SIXTY,
    "%f": "[0-9]{1,6}",
    "%j": "[0-9]{1,3}",
    "%z": "(Z|[+-][0-9]{2}:?[0-9]{2})",
    "%%": "%",
}


@cache
def _apispec() -> Any:
    """Its converter for single fields, which needs no document and keeps no state."""
    try:
        from apispec.ext.marshmallow.field_converter import FieldConverterMixin
    except ImportError as error:
        raise SchemaError("apispec is missing: install standard-tool[marshmallow]") from error
    return FieldConverterMixin()


def _registered(field: Field) -> JsonSchema | None:
    """What the user told apispec's `map_to_openapi_type` about a custom class."""
    classes = type(field).__mro__
    if any(cls in _apispec().field_mapping for cls in classes[: classes.index(kind_of(field))]):
        return dict(_apispec().field2type_and_format(field))
    return None


def _scalar(field: Any, loading: bool) -> JsonSchema:
    for cls, name in _ISO_FORMATS.items():
        if isinstance(field, cls):
            return _temporal(field, name, loading)
    if isinstance(field, fields.TimeDelta):
        return _timedelta(field, loading)
    if isinstance(field, fields.Enum) or addon_of(field) == "EnumField":
        return _enum(field, loading)
    if isinstance(field, fields.Integer) and field.as_string:
        # It loads either form, and dumps the string.
        taken = ["integer"] if field.strict else ["string", "integer"]
        return {"type": taken if loading else ["string"], "pattern": "^-?[0-9]+$"}
    if isinstance(field, fields.Decimal) or (isinstance(field, fields.Number) and field.as_string):
        return {"format": "decimal"}
    if isinstance(field, fields.Boolean):
        return _boolean(field) if loading else {"type": "boolean"}
    if isinstance(field, fields.Constant):
        with suppress(ValueError):
            return {"const": as_json(field, field.constant)}
        return {}
    version_6 = {"type": "string", "format": "ipv6", "x-loose-format": True}  # It may name a zone.
    if kind_of(field) is fields.IPv6:
        return version_6
    if kind_of(field) is fields.IP:
        return {"anyOf": [{"type": "string", "format": "ipv4"}, version_6]}
    text = {"type": "string"} if isinstance(field, fields.IP | fields.IPInterface) else {}
    return dict(_apispec().field2type_and_format(field), **text)


def _temporal(field: Any, name: str, loading: bool) -> JsonSchema:
    form = field.format or field.DEFAULT_FORMAT
    if form in _ISO:
        schema: JsonSchema = {"type": "string", "format": name}
        if isinstance(field, fields.AwareDateTime) and field.default_timezone is None:
            schema["x-offset"] = True
        elif isinstance(field, fields.NaiveDateTime) and field.timezone is None:
            schema["x-offset"] = False
        return schema
    if form not in field.SERIALIZATION_FUNCS:
        note = f"In the format {form}, as in {_EXAMPLE.strftime(form)}."
        return {"type": "string", "pattern": _strftime_pattern(form), "description": note}
    if form in ("rfc", "rfc822"):
        note = "An RFC 822 date, as in Sat, 21 Mar 2026 14:30:45 +0000."
        return {"type": "string", "pattern": _RFC_822, "description": note}
    if form in ("timestamp", "timestamp_ms"):
        unit, scale = ("seconds", 1) if form == "timestamp" else ("milliseconds", 1000)
        bounds = {"minimum": 0, "maximum": _LAST_SECOND * scale} if loading else {}
        return {"type": "number", **bounds, "description": f"Unix time in {unit}."}
    return {}


def _strftime_pattern(form: str) -> str:
    def translate(match: re.Match[str]) -> str:
        if match[0].startswith("%"):
            return _DIRECTIVES.get(match[0], ".*")  # The others depend on the locale or platform.
        return f"\\{match[0]}"

    return "^" + re.sub(r"%[-:]?.|[\\^$.*+?()\[\]{}|]", translate, form) + "$"


def _timedelta(field: Any, loading: bool) -> JsonSchema:
    # marshmallow 3 counts whole units unless it is told otherwise.
    whole = getattr(field, "serialization_type", int if VERSION_3 else float) is int
    longest = timedelta(days=timedelta.max.days) // timedelta(**{field.precision: 1})
    finest = ", to the microsecond" if loading and not whole else ""
    return {
        "type": "integer" if whole else "number",
        **({"minimum": -longest, "maximum": longest, "x-exact": True} if loading else {}),
        "description": f"A duration in {field.precision}{finest}.",
    }


def _boolean(field: Any) -> JsonSchema:
    if not field.truthy or (True in field.truthy and False in field.falsy):
        return {"type": "boolean"}
    words = field.truthy | field.falsy
    return {"enum": [*in_order(words), *(flag for flag in (True, False) if flag in words)]}


def _enum(field: Any, loading: bool) -> JsonSchema:
    where = label(field)
    if addon_of(field):  # marshmallow-enum may load by name and dump by value.
        way = field.load_by if loading else field.dump_by
        field = fields.Enum(field.enum, by_value=way is field.VALUE)
    if not field.by_value:
        return {"enum": list(field.enum.__members__)}
    try:
        values = [as_json(field, member) for member in field.enum]
    except ValueError:
        values = []
    if not values or (field.by_value is True and values != [m.value for m in field.enum]):
        raise SchemaError(
            f"{where}: the values of {field.enum.__name__} are not JSON; "
            "leave by_value out, or set it to the field that loads them"
        )
    return {"enum": [value for value in values if value is not None], **enum_names(field.enum)}


# Validators as keywords. marshmallow runs them all, so one with no keyword is enforced too.

_TEXT = (fields.String, fields.Email, fields.Url)
# Each value of these has one form on the wire, so `enum` can list the allowed values.
# A Decimal, a date-time or a Nested object has several.
_ONE_WIRE_FORM = (
    *_TEXT, fields.Integer, fields.Float, fields.Boolean, fields.Enum, fields.Date, fields.UUID,
    fields.Raw, Field,
)  # fmt: skip
_ON_ITEMS = (validate.ContainsOnly, validate.ContainsNoneOf)
_LIBRARY = (validate.__name__, "builtins")


def constrain(schema: JsonSchema, field: Field, loading: bool) -> None:
    for rule in field.validators:
        _state_rule(schema, field, rule, loading)


def _state_rule(schema: JsonSchema, field: Field, rule: Any, loading: bool) -> None:
    kind = next(cls for cls in type(rule).__mro__ if cls.__module__ in _LIBRARY)
    is_text = kind_of(field) in _TEXT
    is_list = schema.get("type") == "array" and not isinstance(field, fields.Nested | fields.Tuple)
    if overrides(rule, kind, "__call__"):
        return
    if type(rule) is validate.And:
        for part in rule.validators:
            _state_rule(schema, field, part, loading)
    elif kind is validate.Range:
        _range(schema, field, rule)
    # A string on the wire, such as a date, may load as something of another length.
    elif kind is validate.Length and (is_text or schema.get("type") != "string"):
        bounds = (rule.min, rule.max) if rule.equal is None else (rule.equal, rule.equal)
        tighten_length(schema, *bounds)
    elif kind is validate.Regexp and is_text and isinstance(rule.regex.pattern, str):
        tighten(schema, "pattern", search_pattern(rule.regex, "match"))
    elif kind in (validate.Email, validate.URL) and is_text:
        _address(schema, rule, loading)
    elif kind in (validate.Equal, validate.OneOf, validate.NoneOf):
        _choose(schema, field, rule)
    elif kind in _ON_ITEMS and is_list:
        inner = field.inner if isinstance(field, fields.List) else fields.Raw()
        _choose(schema.setdefault("items", {}), inner, rule)


def _range(schema: JsonSchema, field: Any, rule: validate.Range) -> None:
    for keyword, bound in (
        ("minimum" if rule.min_inclusive else "exclusiveMinimum", rule.min),
        ("maximum" if rule.max_inclusive else "exclusiveMaximum", rule.max),
    ):
        if isinstance(field, fields.TimeDelta) and isinstance(bound, timedelta):
            tighten(schema, keyword, bound / timedelta(**{field.precision: 1}))
        elif isinstance(field, fields.Number) and isinstance(bound, int | float | Decimal):
            tighten(schema, keyword, bound)
        elif not isinstance(bound, int | float | Decimal):
            tighten_bound(schema, keyword, bound)


def _address(schema: JsonSchema, rule: validate.Email | validate.URL, loading: bool) -> None:
    # marshmallow takes more than the formats do, such as letters beyond ASCII.
    schema["x-loose-format"] = True
    if isinstance(rule, validate.Email):
        schema["format"] = "email" if loading else "idn-email"
        return
    schema["format"] = ("uri" if loading else "iri") + "-reference" * rule.relative
    if loading and not rule.relative:
        schemes = "|".join(re.sub("[.+]", r"\\\g<0>", scheme) for scheme in sorted(rule.schemes))
        tighten(schema, "pattern", f"^({schemes})://")


def _choose(schema: JsonSchema, field: Field, rule: Any) -> None:
    """State a rule that lists the values which are allowed, or those which are not."""
    if has_custom_load(field):
        return
    allowed = not isinstance(rule, validate.NoneOf)
    if isinstance(rule, validate.Equal):
        values = [rule.comparable]
    else:
        values = in_order(rule.choices if allowed else rule.iterable)
    if not isinstance(rule, _ON_ITEMS):
        # Validators never see None: `allow_none` alone decides on it.
        values = [value for value in values if value is not None]
    with suppress(ValueError):
        members = [as_json(field, value) for value in values]
        if kind_of(field) not in _ONE_WIRE_FORM or getattr(field, "as_string", False):
            listed = ", ".join(map(str, members))
            describe_rule(schema, f"Must be {'one' if allowed else 'none'} of {listed}.")
        elif allowed:
            tighten(schema, "enum", members)
        elif members:
            tighten(schema, "not", {"enum": members})


# What the user declares in a field's `metadata`

_SHAPE = frozenset({"type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"})
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_OPENAPI_ONLY = ("readOnly", "xml", "externalDocs")


def _declared(field: Field) -> JsonSchema:
    """apispec's keywords, and over them those under `json_schema`."""
    own = field.metadata.get("json_schema", {})
    if not isinstance(own, dict):
        raise SchemaError(f"{label(field)}: metadata['json_schema'] must be a dict")
    # The convention of marshmallow-jsonschema: a method, or an entry of the metadata.
    mapping = field.metadata.get("_jsonschema_type_mapping", {})
    with suppress(AttributeError, TypeError):
        mapping = field._jsonschema_type_mapping()  # type: ignore[attr-defined]
    schema = _from_openapi(mapping | _apispec().metadata2properties(field)) | copy.deepcopy(own)
    return {key: _with_text_patterns(value) for key, value in schema.items()}


def _with_text_patterns(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_text_patterns(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_text_patterns(item) for item in value]
    return search_pattern(value) if isinstance(value, re.Pattern) else value


def _from_openapi(node: Any) -> Any:
    """Convert the keywords of OpenAPI 2 and 3.0, and drop those that JSON Schema lacks."""
    if not isinstance(node, dict):
        return node
    node = {k: v for k, v in node.items() if k not in _OPENAPI_ONLY and v is not None}
    if isinstance(node.get("examples"), dict):
        named = node["examples"].values()
        node["examples"] = [e.get("value", e) if isinstance(e, dict) else e for e in named]
    if "example" in node:
        node.setdefault("examples", [node.pop("example")])
    for keyword, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(keyword), bool) and node.pop(keyword) and bound in node:
            node[keyword] = node.pop(bound)
    if isinstance(node.get("required"), bool):
        del node["required"]
    if isinstance(node.get("type"), str) and node["type"] not in _TYPES:
        del node["type"]
    for keyword in node.keys() & {"title", "description"}:
        node[keyword] = str(node[keyword])  # Often a lazy translation.
    for keyword in node.keys() & {"items", "additionalProperties", "not"}:
        node[keyword] = _subschema_from_openapi(node[keyword])
    for keyword in node.keys() & {"allOf", "anyOf", "oneOf"}:
        node[keyword] = [_subschema_from_openapi(branch) for branch in node[keyword]]
    if "properties" in node:
        node["properties"] = {
            name: _subschema_from_openapi(sub) for name, sub in node["properties"].items()
        }
    return node


def _subschema_from_openapi(node: Any) -> Any:
    node = _from_openapi(node)
    if isinstance(node, dict) and node.pop("nullable", False):
        return {"anyOf": [node, {"type": "null"}]}
    return node
