"""A bridge for voluptuous. A rule that it cannot describe is left for voluptuous to apply."""

from enum import EnumType

import voluptuous as vol

from standard_tool import Bridge, Failure, Issue, SchemaError, Success
from standard_tool.bridging import in_order

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


class VoluptuousSchema(Bridge):
    vendor = "voluptuous"

    def __init__(self, native, **options):
        # A tool's parameter is written Annotated[dict, schema].
        if not self.claims(schema := getattr(native, "__metadata__", [native])[-1]):
            raise SchemaError(f"{native!r} is not a voluptuous Schema; put the whole type in one")
        super().__init__(schema, **options)

    @classmethod
    def claims(cls, obj):
        return isinstance(obj, vol.Schema)

    def build(self, data):
        try:
            return Success(self.native(data))
        except vol.MultipleInvalid as failure:
            return Failure(tuple(Issue(e.msg, tuple(map(_name, e.path))) for e in failure.errors))

    def serialize(self, value):
        return value

    def describe(self, mode):
        return _describe(self.native.schema, self.native, mode)


def _name(key):
    return key.schema if isinstance(key, vol.Marker) else key


def _describe(rule, owner, mode, kind=None):
    """`owner` is the nearest Schema, and `kind` the JSON type that earlier rules have settled."""
    match rule:
        case _ if hasattr(rule, "json_schema"):  # A function that declares its wire form.
            return rule.json_schema
        case vol.Schema():  # An id of its own keeps a Self inside it from meaning the root.
            return {"$id": f"urn:schema:{id(rule)}", **_describe(rule.schema, rule, mode)}
        case vol.Self:
            return {"$ref": "#"}
        case vol.Any():
            return {"anyOf": [_describe(each, owner, mode) for each in rule.validators]}
        case vol.All():
            schema = {}
            for each in rule.validators:
                schema = _describe(each, owner, mode, schema.get("type")) | schema
            return schema
        case dict():
            return _object(rule, owner, mode)
        case list():
            return {"type": "array", "items": _describe(vol.Any(*rule), owner, mode)}
        case vol.Coerce(type=EnumType() as members) | vol.In(container=members):
            return {"enum": in_order(members)}
        case vol.Coerce(type=cls) | (type() as cls) if cls in _TYPES:
            if rule is float:
                raise SchemaError("float refuses 1, which is a JSON number; use Coerce(float)")
            return {"type": _TYPES[cls]}
        case vol.Match():  # It matches at the start, where JSON Schema would search.
            text = rule.pattern.pattern
            return {"type": "string", "pattern": text if text[:1] == "^" else f"^(?:{text})"}
        case vol.Range():
            low = "minimum" if rule.min_included else "exclusiveMinimum"
            high = "maximum" if rule.max_included else "exclusiveMaximum"
            return {k: v for k, v in {low: rule.min, high: rule.max}.items() if v is not None}
        case vol.Length() if kind in _SIZES:
            limits = {f"min{_SIZES[kind]}": rule.min, f"max{_SIZES[kind]}": rule.max}
            return {k: v for k, v in limits.items() if v is not None}
    return {} if callable(rule) else {"const": rule}


def _object(rules, owner, mode):
    schema = {"type": "object"}
    for key, rule in rules.items():
        field = dict(_describe(rule, owner, mode))
        if not isinstance(name := _name(key), str):
            schema |= {"propertyNames": _describe(name, owner, mode), "additionalProperties": field}
            continue
        schema.setdefault("properties", {})[name] = field
        field["description"] = getattr(key, "description", None)
        if (default := getattr(key, "default", vol.UNDEFINED)) is not vol.UNDEFINED:
            if default.__module__ == vol.Marker.__module__:  # A constant, and not a factory.
                field["default"] = default()
        elif isinstance(key, vol.Required) or (owner.required and key is name):
            schema.setdefault("required", []).append(name)
    if owner.extra == vol.ALLOW_EXTRA or (owner.extra == vol.REMOVE_EXTRA and mode == "input"):
        schema.setdefault("additionalProperties", True)
    return schema
