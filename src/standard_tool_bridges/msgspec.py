"""The bridge for msgspec Structs, and for every type that mentions no library."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import MISSING, is_dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import inspect as info

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool.bridging import (
    FieldOptions,
    Form,
    Property,
    TypeBridge,
    TypeReader,
    claimant,
    dump_untyped,
    fields_of,
    tighten,
    tighten_length,
)

__all__ = ["MsgspecSchema"]

_T = TypeVar("_T")
_Convert = Callable[[Any], Any]
_Schema = dict[str, Any]

_FIELD = type(msgspec.field())
_CONTAINERS: dict[Any, type] = {"array": list, "object": dict}
_LEFT_TO_THE_CORE = (list, tuple, set, frozenset, dict, msgspec.Raw)
_SCALARS = (str, int, float, bool)
_NOT_KEYS = (info.BoolType, info.CollectionType, info.TupleType, info.DictType)
_CONSTRAINTS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "pattern": "pattern",
    "tz": "x-offset",
}


class MsgspecSchema(TypeBridge[_T]):
    """A schema for a Struct, for a type built on Structs or `Meta`, or for a plain type.

    Args:
        native: The Struct or annotation.
        dec_hook: msgspec's hook, which then builds every type that msgspec does not know.
        enc_hook: msgspec's hook, which then dumps every such type.
        schema_hook: Returns the JSON Schema of such a type. Without it, the type takes any JSON.
        unknown: As for `as_schema`.
        precheck: As for `as_schema`.

    Raises:
        SchemaError: Some part has no JSON form, or a Struct holds what msgspec cannot decode.
    """

    vendor = "msgspec"

    def __init__(
        self,
        native: type[_T] | Any,
        *,
        dec_hook: Callable[[type, Any], Any] | None = None,
        enc_hook: Callable[[Any], Any] | None = None,
        schema_hook: Callable[[type], dict[str, Any]] | None = None,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        self._dec_hook = dec_hook
        self._enc_hook = enc_hook
        self._schema_hook = schema_hook
        self._written_as_is: set[type] = set()  # Structs with no field to convert on output.
        self._has_raw = False
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any, /) -> bool:
        return isinstance(obj, (msgspec.Meta, _FIELD)) or _is_struct(obj)

    @classmethod
    def read_marker(cls, marker: Any, annotation: Any, /) -> FieldOptions | None:
        if not isinstance(marker, _FIELD):
            return None
        options = FieldOptions(input_key=marker.name, output_key=marker.name)
        if marker.default_factory is not msgspec.NODEFAULT:
            return replace(options, make_default=lambda _: marker.default_factory())
        if (default := marker.default) is not msgspec.NODEFAULT:
            return replace(options, default=default, make_default=lambda _: copy.copy(default))
        return options

    def read(self, annotation: Any, reader: TypeReader, /) -> Form | None:
        origin, loading = get_origin(annotation) or annotation, reader.mode == "input"
        if _is_struct(origin):
            return reader.define(annotation, lambda: self._struct(annotation, origin, reader))
        if origin is list and any(map(_is_struct, get_args(annotation))):
            return self._list(annotation, reader)
        if origin is Annotated:
            return self._annotated(annotation, reader)
        if annotation is msgspec.Raw:
            self._has_raw = True
            return Form({}, _as_raw if loading else None, msgspec.Raw)
        if (self._dec_hook if loading else self._enc_hook) and _is_custom(annotation):
            return self._custom(annotation, loading)
        return None

    def _list(self, annotation: Any, reader: TypeReader) -> Form:
        """msgspec takes a list of Structs whole, which saves a Python call for each item."""
        form = reader.read_standard(annotation)
        if reader.mode == "input":
            return replace(form, convert=self._loader(annotation))
        as_is, by_item = self._written_as_is & {*get_args(annotation)}, form.convert

        def dump(value: Any) -> Any:
            is_ready = type(value) is list and as_is.issuperset(map(type, value))
            return value if is_ready or not by_item else by_item(value)

        return replace(form, convert=dump)

    def _annotated(self, annotation: Any, reader: TypeReader) -> Form | None:
        base, *markers = get_args(annotation)
        if not (metas := [marker for marker in markers if isinstance(marker, msgspec.Meta)]):
            return None
        others = [marker for marker in markers if not isinstance(marker, msgspec.Meta)]
        form = reader.read(Annotated[base, *others] if others else base)
        # The constraints are about the value itself, whatever its items are.
        kind = Any if "$ref" in form.schema else _CONTAINERS.get(form.schema.get("type"), form.cls)
        shallow = Annotated[kind, *metas]  # type: ignore[valid-type]
        if reason := _why_undecodable(shallow):
            raise SchemaError(f"msgspec cannot apply this Meta to {base!r} ({reason})")
        schema = _with_meta(form.schema, metas)
        is_checked = reader.precheck and "contentEncoding" not in schema
        if reader.mode == "output" or is_checked or _why_undecodable(annotation):
            return replace(form, schema=schema)
        check = self._loader(shallow)

        def load(data: Any) -> Any:
            check(data)
            return form.convert(data) if form.convert else data

        return replace(form, schema=schema, convert=load)

    def _custom(self, annotation: Any, loading: bool) -> Form | None:
        """The form of a type that the user's hooks convert."""
        if annotation in (Any, object):
            return None if loading else Form({}, _hook_dumper(self._enc_hook))
        schema = {}
        with suppress(NotImplementedError):
            if self._schema_hook:
                schema = dict(self._schema_hook(annotation) or {})
        convert = self._loader(annotation) if loading else _hook_dumper(self._enc_hook)
        return Form(schema, convert, get_origin(annotation) or annotation)

    def _struct(self, annotation: Any, cls: Any, reader: TypeReader) -> Form:
        try:
            fields = msgspec.structs.fields(annotation)
        except NameError as error:
            raise SchemaError(f"{cls.__name__}: {error}; define it at module level") from error
        properties = []
        for field in fields:
            with reader.field(annotation, field.name, field.type):
                form = reader.read(field.type)
            default = MISSING if field.default is msgspec.NODEFAULT else field.default
            properties.append(
                Property(field.name, form, field.encode_name, field.required, default)
            )
        record = reader.record(cls, properties)
        schema = _struct_schema(cls, record.schema)
        if reader.mode == "output":
            if annotation is cls and not any(p.form.convert for p in properties):
                self._written_as_is.add(cls)
            return Form(schema, _struct_dumper(cls, properties, record), cls)
        # Scalars have no problem to find, and looking takes a tenth of a definition's time.
        is_flat = all(p.form.cls in _SCALARS or "enum" in p.form.schema for p in properties)
        for owner, name, problem in _problems(annotation, fields, is_flat):
            with reader.field(owner, name, Any):
                raise SchemaError(problem)
        return Form(schema, self._loader(annotation), cls)

    def _loader(self, annotation: Any) -> _Convert:
        """Load with msgspec. Types that it lacks go to the user's hook, or else to the reader."""
        _self_check()

        @cache
        def loader_of(part: Any) -> _Convert | None:
            # Only the hook is told a part's type arguments, so it is read on first use.
            own = TypeReader("input", self.read, unknown=self.unknown, precheck=self.precheck)
            return own.read(part).convert

        def load_custom(part: Any, data: Any) -> Any:
            return convert(data) if (convert := loader_of(part)) else data

        hook = self._dec_hook or load_custom

        def load(data: Any) -> Any:
            try:
                if self._has_raw:  # msgspec makes a `Raw` only from text.
                    text = msgspec.json.encode(data)
                    return msgspec.json.decode(text, type=annotation, dec_hook=hook)
                return msgspec.convert(data, annotation, str_keys=True, dec_hook=hook)
            except msgspec.ValidationError as error:
                raise StandardToolValidationError("input", _issues_from(error, data)) from None

        return load


# Schemas. msgspec's own generator leaves out formats, key types and hooks, and has no output side.


def _is_struct(obj: Any) -> bool:
    return isinstance(obj, type) and issubclass(obj, msgspec.Struct)


def _is_custom(annotation: Any) -> bool:
    """Whether msgspec would ask its hooks about a value of this type."""
    if not isinstance(get_origin(annotation) or annotation, type) or _why_undecodable(annotation):
        return False
    return isinstance(info.type_info(annotation), info.CustomType | info.AnyType)


def _with_meta(schema: _Schema, metas: list[msgspec.Meta]) -> _Schema:
    schema = dict(schema)
    for meta in metas:
        step = meta.multiple_of
        if step and schema.get("type") == "number" and Decimal(step) != Decimal(str(step)):
            raise SchemaError(
                f"msgspec tests multiple_of={step} in binary, and so refuses most true multiples; "
                f"write Meta(extra_json_schema={{'multipleOf': {step}}}), which is enforced exactly"
            )
        for name, keyword in _CONSTRAINTS.items():
            tighten(schema, keyword, getattr(meta, name))
        tighten_length(schema, meta.min_length, meta.max_length)
        notes = {name: getattr(meta, name) for name in ("title", "description", "examples")}
        schema |= {name: note for name, note in notes.items() if note is not None}
        schema |= meta.extra_json_schema or {}
    return schema


def _struct_schema(cls: type[msgspec.Struct], record: _Schema) -> _Schema:
    """Add a Struct's tag to the schema of its fields, and lay them out as it does."""
    config, properties = cls.__struct_config__, record["properties"]
    if config.tag_field is not None:
        properties = {config.tag_field: {"const": config.tag}, **properties}
    if not config.array_like:
        return record | {"properties": properties}
    needed = (config.tag_field, *record["required"])
    return {
        "type": "array",
        "description": record.get("description"),
        "prefixItems": list(properties.values()),
        "minItems": max((i for i, key in enumerate(properties, 1) if key in needed), default=0),
        "maxItems": len(properties),
    }


# Loading


def _as_raw(data: Any) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(data))


def _why_undecodable(annotation: Any) -> Exception | None:
    """Why msgspec cannot decode a type, if it cannot."""
    try:
        msgspec.json.Decoder(annotation)
    except (TypeError, ValueError, NameError, RecursionError) as error:
        return error
    return None


def _problems(struct: Any, fields: Sequence[Any], is_flat: bool) -> Iterator[tuple[Any, str, str]]:
    """What keeps msgspec from building a Struct as it is described, by class and field."""
    if reason := _why_undecodable(struct):
        suspects = [field for field in fields if _why_undecodable(field.type)]
        # A field that only leads back to this Struct is not the cause.
        cause = min(suspects, key=lambda field: struct.__name__ in repr(field.type))
        problem = (
            f"msgspec cannot decode this ({reason}); change the type, give the members of "
            "a union distinct JSON types or Struct tags, or use a dataclass"
        )
        yield struct, cause.name, problem
    seen = set()
    pending: list[tuple[Any, Any, str]] = [] if is_flat else [(info.type_info(struct), struct, "")]
    for part, owner, name in pending:
        if id(part) not in seen:
            seen.add(id(part))
            if found := _problem(part):
                yield owner, name, found
            pending += [(field.type, part.cls, field.name) for field in getattr(part, "fields", ())]
            pending += [(inner, owner, name) for inner in _inside(part)]


def _inside(part: Any) -> list[Any]:
    single = (getattr(part, name, None) for name in ("type", "item_type", "key_type", "value_type"))
    return [*filter(None, single), *getattr(part, "types", ()), *getattr(part, "item_types", ())]


def _problem(part: Any) -> str | None:
    """The problem with a type that msgspec accepts, but would not build as it is described."""
    if isinstance(part, info.DataclassType):
        cls = get_origin(part.cls) or part.cls
        if owner := claimant(cls):
            return (
                f"msgspec would build {cls.__name__} without {owner.vendor}; "
                "make it a Struct, or hold both in a dataclass"
            )
    if isinstance(part, info.DataclassType | info.TypedDictType):
        for field in fields_of(part.cls) or ():
            if field.options.shapes_input:
                return (
                    f"msgspec would ignore the marker on the field {field.name!r}; "
                    "make its class a Struct, or hold both in a dataclass"
                )
    keys = (part.key_type, *_inside(part.key_type)) if hasattr(part, "key_type") else ()
    if any(isinstance(key, _NOT_KEYS) or hasattr(key, "fields") for key in keys):
        return "msgspec cannot read these keys from JSON; use str, int or an Enum"
    return None


# Dumping


def _struct_dumper(cls: Any, properties: Sequence[Property], record: Form) -> _Convert:
    """Leave a Struct to msgspec's encoder, as a copy if some field must be converted first."""
    dumpers = [(p, p.form.convert) for p in properties if p.form.convert]
    omits_defaults = cls.__struct_config__.omit_defaults and not cls.__struct_config__.array_like

    def dump(value: Any) -> Any:
        if not isinstance(value, cls):
            return record.convert(value) if record.convert else value
        result = value
        for field, dump_field in dumpers:
            item = getattr(value, field.name, msgspec.UNSET)
            if item is msgspec.UNSET or (omits_defaults and _is_default(field, item)):
                continue
            try:
                data = dump_field(item)
            except StandardToolValidationError as error:
                issues = [Issue(i.message, (str(field.key), *i.path)) for i in error.issues]
                raise StandardToolValidationError("output", issues) from None
            if data is not item:
                result = copy.copy(value) if result is value else result
                msgspec.structs.force_setattr(result, field.name, data)
        return result

    return dump


def _is_default(field: Property, item: Any) -> bool:
    """`omit_defaults` knows a default by its identity or, from a factory, as an empty container."""
    return item is field.default or (type(item) in (list, set, dict) and not item)


def _hook_dumper(enc_hook: Any) -> _Convert:
    """Dump with the user's hook, which msgspec asks about each object that it cannot write."""

    def convert(value: Any) -> Any:
        is_known = isinstance(value, _LEFT_TO_THE_CORE) or is_dataclass(value)
        if is_known or claimant(type(value)):
            return value
        with suppress(NotImplementedError):
            return msgspec.to_builtins(value, enc_hook=enc_hook, str_keys=True)
        return value

    return lambda value: dump_untyped(value, convert)


# Internals. msgspec reports where an error is only in its message, whose wording it does not
# promise.

_LOCATION = re.compile(r"(.*) - at (?:`key` in )?`\$(.*)`", re.DOTALL)
_INDEX = re.compile(r"\[(\d+)\]")


@cache
def _self_check() -> None:
    """Fail loudly if msgspec words the location of an error differently."""
    data = {"rows": [{"cell": ""}]}
    probe = msgspec.defstruct("Probe", [("rows", list[dict[str, int]])])
    try:
        msgspec.convert(data, probe)
    except msgspec.ValidationError as error:
        if _issues_from(error, data)[0].path == ("rows", 0, "cell"):
            return
    raise RuntimeError(
        f"standard-tool cannot read the errors of msgspec {msgspec.__version__}; "
        "upgrade standard-tool, or install an older msgspec"
    )


def _issues_from(error: msgspec.ValidationError, data: Any) -> list[Issue]:
    match = _LOCATION.fullmatch(str(error))
    message, location = match.groups() if match else (str(error), "")
    if (cause := error.__cause__) is not None:  # The user's message may look like a location.
        message = str(cause)
        location = location if str(error) != message else ""
    path = _path(location, data)
    if isinstance(cause, StandardToolValidationError):
        return [Issue(issue.message, (*path, *issue.path)) for issue in cause.issues]
    return [Issue(message or "invalid value", path)]


def _path(location: str, data: Any) -> tuple[str | int, ...]:
    """Read `.lines[0].qty` along the data. A map's key is shown as `[...]`, and ends the path."""
    path: list[str | int] = []
    while location:
        steps: dict[Any, str] = {}
        if isinstance(data, list) and (index := _INDEX.match(location)):
            steps = {int(index[1]): index[0]}
        elif isinstance(data, dict) and location.startswith("[...]"):
            steps = dict.fromkeys(data, "[...]") if len(data) == 1 else {}
        elif isinstance(data, dict):
            steps = {key: f".{key}" for key in data if location.startswith(f".{key}")}
        if not steps:
            break
        key = max(steps, key=lambda key: len(steps[key]))
        path.append(key)
        location, data = location[len(steps[key]) :], data[key]
    return tuple(path)
