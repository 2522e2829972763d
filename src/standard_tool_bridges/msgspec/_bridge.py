"""MsgspecSchema, which tells the reader of types which parts are msgspec's own."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, replace
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec

from standard_tool import SchemaError
from standard_tool.bridging import Form, Property, TypeBridge, TypeReader
from standard_tool_bridges.msgspec._build import after, loader, refusal_of, survey
from standard_tool_bridges.msgspec._describe import struct_schema, with_meta
from standard_tool_bridges.msgspec._dump import hook_dumper, struct_dumper

_T = TypeVar("_T")
_MARKERS = (msgspec.Meta, type(msgspec.field()))
_OUTLINES: dict[Any, type] = {"array": list, "object": dict}


class MsgspecSchema(TypeBridge[_T]):
    """A schema for a Struct, for a type built on Structs or `Meta`, or for a plain type.

    Args:
        native: The Struct or annotation.
        dec_hook: msgspec's hook, which then builds every type that msgspec does not know.
        enc_hook: msgspec's hook, which then dumps every such type.
        schema_hook: Gives the JSON Schema of such a type. Without it, the type takes any JSON.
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
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any, /) -> bool:
        return isinstance(obj, _MARKERS) or _is_struct(obj)

    def read(self, annotation: Any, reader: TypeReader, /) -> Form | None:
        origin, loading = get_origin(annotation) or annotation, reader.mode == "input"
        if _is_struct(origin):
            form = reader.define(annotation, lambda: self._struct(annotation, origin, reader))
            return replace(form, native=form.native and annotation)
        if loading and origin is list and any(map(_is_struct, get_args(annotation))):
            form = reader.read_standard(annotation)  # One call builds it, even with validators.
            return form if form.native else replace(form, convert=self._loader(annotation, reader))
        if origin is Annotated:
            return self._with_meta(annotation, reader)
        if annotation is msgspec.Raw:
            return Form(
                {}, _as_raw if loading else None, msgspec.Raw, native=not loading and origin
            )
        if (self._dec_hook if loading else self._enc_hook) and _is_custom(annotation):
            return self._hooked(annotation, loading)
        return None

    def _hooked(self, annotation: Any, loading: bool) -> Form | None:
        if annotation in (Any, object):
            return None if loading else Form({}, hook_dumper(self._enc_hook))
        schema = {}
        with suppress(NotImplementedError):
            if self._schema_hook:
                schema = dict(self._schema_hook(annotation) or {})
        convert = loader(annotation, self._dec_hook) if loading else hook_dumper(self._enc_hook)
        return Form(schema, convert, get_origin(annotation) or annotation)

    def _with_meta(self, annotation: Any, reader: TypeReader) -> Form | None:
        base, *markers = get_args(annotation)
        if not (metas := [marker for marker in markers if isinstance(marker, msgspec.Meta)]):
            return None
        others = [marker for marker in markers if not isinstance(marker, msgspec.Meta)]
        form = reader.read(Annotated[base, *others] if others else base)
        # The constraints are about the value itself, whatever its items are.
        kind = Any if "$ref" in form.schema else _OUTLINES.get(form.schema.get("type"), form.cls)
        outline = Annotated[kind, *metas]  # type: ignore[valid-type]
        if error := refusal_of(outline):
            raise SchemaError(f"msgspec cannot apply this Meta to {base!r} ({error})")
        convert = form.convert
        is_left_to_msgspec = not reader.precheck or "contentEncoding" in form.schema
        if reader.mode == "input" and is_left_to_msgspec and not refusal_of(annotation):
            convert = after(loader(outline, None), convert)
        schema = with_meta(form.schema, metas)
        return replace(form, schema=schema, convert=convert, native=form.native and annotation)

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
        schema = struct_schema(cls, record.schema)
        native = all(p.form.native for p in properties)
        if reader.mode == "output":
            # The core finds the records in a result by way of the garbage collector.
            native &= cls.__struct_config__.gc or not any(p.form.convert for p in properties)
            return Form(schema, struct_dumper(cls, properties, record), cls, native=native)
        if refusal := refusal_of(annotation):
            suspects = [field for field in fields if refusal_of(field.type)]
            # A field that only leads back to this Struct is not itself at fault.
            culprit = min(suspects, key=lambda field: cls.__name__ in repr(field.type))
            with reader.field(annotation, culprit.name, Any):
                raise SchemaError(
                    f"msgspec cannot decode this ({refusal}); change the type, give the members of "
                    "a union distinct JSON types or Struct tags, or use a dataclass"
                )
        convert = loader(annotation, None) if native else self._loader(annotation, reader)
        return Form(schema, convert, cls, native=native and not hasattr(cls, "__post_init__"))

    def _loader(self, annotation: Any, reader: TypeReader) -> Callable[[Any], Any]:
        """Load with msgspec, whose hook is the user's, or else the reader's own loaders."""
        has_raw = survey(annotation, reader)

        @cache
        def loader_of(part: Any) -> Callable[[Any], Any] | None:
            # Only the hook is told a part's type arguments, so it is read on first use.
            own = TypeReader("input", self.read, unknown=self.unknown, precheck=self.precheck)
            return own.read(part).convert

        def load_custom(part: Any, data: Any) -> Any:
            return load(data) if (load := loader_of(part)) else data

        return loader(annotation, self._dec_hook or load_custom, from_text=has_raw)


def _is_struct(obj: Any) -> bool:
    return isinstance(obj, type) and issubclass(obj, msgspec.Struct)


def _is_custom(annotation: Any) -> bool:
    """Whether msgspec would ask its hooks about a value of this type."""
    if not isinstance(get_origin(annotation) or annotation, type) or refusal_of(annotation):
        return False
    kind = msgspec.inspect.type_info(annotation)
    return isinstance(kind, msgspec.inspect.CustomType | msgspec.inspect.AnyType)


def _as_raw(data: Any) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(data))
