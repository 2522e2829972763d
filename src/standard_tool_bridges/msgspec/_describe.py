"""JSON Schema from msgspec's type information.

msgspec's own generator leaves out formats, key types and hooks, and has no output side.
"""

import dataclasses
import enum
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, get_origin

import msgspec
from msgspec import inspect as info

from standard_tool import SchemaError

Schema = dict[str, Any]

_SIMPLE: dict[type, Schema] = {
    info.AnyType: {},
    info.RawType: {},
    info.NoneType: {"type": "null"},
    info.BoolType: {"type": "boolean"},
    info.IntType: {"type": "integer"},
    info.FloatType: {"type": "number"},
    info.StrType: {"type": "string"},
    info.DateTimeType: {"type": "string", "format": "date-time"},
    info.DateType: {"type": "string", "format": "date"},
    info.TimeType: {"type": "string", "format": "time"},
    info.TimeDeltaType: {"type": "string", "format": "duration"},
    info.UUIDType: {"type": "string", "format": "uuid"},
    info.DecimalType: {"format": "decimal"},
}
_KEYWORDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "min_length": "minLength",
    "max_length": "maxLength",
    "pattern": "pattern",
    "tz": "x-offset",
}
_Model = info.StructType | info.DataclassType | info.TypedDictType | info.NamedTupleType
_Set = info.SetType | info.FrozenSetType
_MUTABLE = info.ListType | info.SetType | info.DictType | info.ByteArrayType
_NOT_KEYS = _Model | info.BoolType | info.CollectionType | info.TupleType | info.DictType


class Hooks(NamedTuple):
    decode: Callable[[type, Any], Any] | None
    encode: Callable[[Any], Any] | None
    schema: Callable[[type], Schema] | None


class Describer:
    def __init__(self, mode: str, hooks: Hooks) -> None:
        self.has_raw = False
        self._mode = mode
        self._hooks = hooks
        self._names: dict[Any, str] = {}
        self._definitions: Schema = {}

    def document(self, root: info.Type) -> Schema:
        return {**self._schema(root, ""), "$defs": self._definitions}

    def _schema(self, t: Any, field: str) -> Schema:
        self.has_raw |= isinstance(t, info.RawType)
        if problem := _unreadable(t):
            raise SchemaError(_at(field, problem))
        if type(t) in _SIMPLE:
            return _SIMPLE[type(t)] | _present(
                {k: getattr(t, a, None) for a, k in _KEYWORDS.items()}
            )
        match t:
            case info.Metadata():
                return self._schema(t.type, field) | (t.extra_json_schema or {})
            case info.LiteralType():
                return {"enum": list(t.values)}
            case info.EnumType() if self._mode == "output" and issubclass(t.cls, enum.Flag):
                return {"type": "integer"}  # A combination is no member.
            case info.EnumType():
                return {"enum": [member.value for member in t.cls], "description": _doc(t.cls)}
            case info.BytesType() | info.ByteArrayType() | info.MemoryViewType():
                return {"type": "string", "contentEncoding": "base64", **_base64_length(t)}
            case info.CollectionType():
                return {
                    "type": "array",
                    "items": self._schema(t.item_type, field),
                    **_present({"minItems": t.min_length, "maxItems": t.max_length}),
                    **({"uniqueItems": True, "x-unordered": True} if isinstance(t, _Set) else {}),
                }
            case info.TupleType():
                return _tuple([self._schema(i, field) for i in t.item_types], len(t.item_types))
            case info.UnionType():
                return self._union(t, field)
            case info.CustomType():
                return self._custom(t.cls, field)
        if isinstance(t, _Model):
            return self._reference(t, field)
        if hasattr(t, "key_type"):
            return {
                "type": "object",
                "propertyNames": self._schema(t.key_type, field),
                "additionalProperties": self._schema(t.value_type, field),
                **_present({"minProperties": t.min_length, "maxProperties": t.max_length}),
            }
        raise SchemaError(_at(field, f"{type(t).__name__} has no JSON form; use another type"))

    def _union(self, t: info.UnionType, field: str) -> Schema:
        branches = [self._schema(member, field) for member in t.types]
        structs = {
            i: struct
            for i, member in enumerate(t.types)
            if isinstance(struct := _bare(member), info.StructType) and not struct.array_like
        }
        if len(structs) > 1:  # Alone, a Struct needs no tag.
            for i, struct in structs.items():
                branches[i]["required"] = [struct.tag_field]
        return {"anyOf": branches}

    def _custom(self, cls: Any, field: str) -> Schema:
        if cls is object:
            return {}
        name = "dec_hook" if self._mode == "input" else "enc_hook"
        if not (self._hooks.decode if self._mode == "input" else self._hooks.encode):
            label = getattr(cls, "__name__", repr(cls))
            fix = f"use a type that has one, or MsgspecSchema(..., {name}=...)"
            raise SchemaError(_at(field, f"msgspec has no JSON form for {label}; {fix}"))
        with suppress(NotImplementedError):
            if self._hooks.schema:
                return dict(self._hooks.schema(cls) or {})
        return {}

    def _reference(self, t: _Model, field: str) -> Schema:
        if t.cls not in self._names:
            cls = _class(t)
            if hasattr(cls, "__attrs_attrs__"):
                problem = f"msgspec would miss the validators of the attrs class {cls.__name__}"
                raise SchemaError(
                    _at(field, f"{problem}; make it a Struct, or use attrs throughout")
                )
            name = re.sub(r"[^A-Za-z0-9_]", "_", cls.__name__)
            while name in self._names.values():
                name += "_"
            self._names[t.cls] = name
            self._definitions[name] = {"description": _doc(cls), **self._model(t, cls)}
        return {"$ref": f"#/$defs/{self._names[t.cls]}"}

    def _model(self, t: _Model, cls: Any) -> Schema:
        fields = list(t.fields)
        if isinstance(t, info.TypedDictType):  # msgspec sorts these.
            fields.sort(key=lambda field: list(cls.__annotations__).index(field.name))
        elif isinstance(t, info.DataclassType) and self._mode == "input":
            derived = {field.name for field in dataclasses.fields(cls) if not field.init}
            fields = [field for field in fields if field.required or field.name not in derived]
        properties = {field.encode_name: self._field(field, cls) for field in fields}
        required = [field.encode_name for field in fields if field.required]
        tagged = isinstance(t, info.StructType) and t.tag_field is not None
        if isinstance(t, info.StructType) and t.tag_field is not None:
            properties = {t.tag_field: {"const": t.tag}, **properties}
        if isinstance(t, info.NamedTupleType) or getattr(t, "array_like", False):
            last = max((i for i, field in enumerate(fields, 1) if field.required), default=0)
            return _tuple(list(properties.values()), last + tagged)
        return {"type": "object", "properties": properties, "required": required}

    def _field(self, field: info.Field, cls: type) -> Schema:
        schema = self._schema(field.type, f"{cls.__name__}.{field.name}")
        # Defaults are not validated, so `limit: int = None` does dump a null.
        dumps_null = self._mode == "output" and field.default is None
        if dumps_null and schema and info.NoneType() not in _members(field.type):
            schema = {"anyOf": [schema, {"type": "null"}]}
        if field.encode_name != field.name:
            schema["x-attribute"] = field.name
        if field.default is not msgspec.NODEFAULT:
            with suppress(TypeError, NotImplementedError):
                schema["default"] = msgspec.to_builtins(field.default, enc_hook=self._hooks.encode)
        return schema


def _unreadable(t: Any) -> str | None:
    """Say what is wrong if msgspec takes the type, yet would refuse the JSON that describes it."""
    step = t.multiple_of if isinstance(t, info.FloatType) else None
    if step and Decimal(step) != Decimal(str(step)):
        return (
            f"msgspec tests multiple_of={step} in binary, and so refuses most true multiples; "
            f"write Meta(extra_json_schema={{'multipleOf': {step}}}), which is enforced exactly"
        )
    if isinstance(t, _Set) and not all(map(_is_hashable, _members(t.item_type))):
        return "a set cannot hold items that have no hash; freeze them, or use a list"
    if hasattr(t, "key_type") and any(isinstance(k, _NOT_KEYS) for k in _members(t.key_type)):
        return "msgspec cannot read these keys from JSON; use str, int or an Enum"
    return None


def _is_hashable(t: info.Type) -> bool:
    if isinstance(t, info.StructType) and _class(t).__hash__ is msgspec.Struct.__hash__:
        config = _class(t).__struct_config__
        return bool(config.frozen or not config.eq)
    return bool(_class(t).__hash__) if isinstance(t, _Model) else not isinstance(t, _MUTABLE)


def _class(t: _Model) -> Any:
    return get_origin(t.cls) or t.cls


def _bare(t: info.Type) -> info.Type:
    return t.type if isinstance(t, info.Metadata) else t


def _members(t: info.Type) -> list[info.Type]:
    t = _bare(t)
    return [m for each in t.types for m in _members(each)] if isinstance(t, info.UnionType) else [t]


def _present(keywords: Schema) -> Schema:
    return {keyword: value for keyword, value in keywords.items() if value is not None}


def _tuple(items: list[Schema], required: int) -> Schema:
    return {"type": "array", "prefixItems": items, "minItems": required, "maxItems": len(items)}


def _base64_length(t: Any) -> Schema:
    """Padding makes these up to two bytes looser than msgspec, which has the last word."""
    lengths = _present({"minLength": t.min_length, "maxLength": t.max_length})
    return {keyword: 4 * -(-size // 3) for keyword, size in lengths.items()}


def _doc(cls: type) -> str:
    text = vars(cls).get("__doc__")  # From Python 3.15, a dataclass's may be a descriptor.
    text = inspect.cleandoc(text) if isinstance(text, str) else ""
    is_generated = text.startswith(f"{cls.__name__}(") and text.endswith(")")
    return "" if is_generated else text


def _at(field: str, problem: str) -> str:
    return f"{field}: {problem}" if field else problem
