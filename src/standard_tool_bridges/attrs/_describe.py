"""Describes a type as attrs and the user's converter put it on the wire."""

import inspect
from collections import abc, deque
from collections.abc import Sized
from contextlib import suppress
from dataclasses import MISSING, dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, Flag
from functools import partial, reduce
from operator import or_
from pathlib import PurePath
from types import NoneType
from typing import (
    Annotated,
    Any,
    Final,
    Literal,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
)
from uuid import UUID

import attrs
import cattrs
from cattrs import override

from standard_tool import SchemaError
from standard_tool.bridging import (
    Form,
    Property,
    TypeReader,
    fields_of,
    hidden_fields,
    wire_annotation,
)
from standard_tool_bridges.attrs import _internals
from standard_tool_bridges.attrs._converter import Converter, Opaque, is_union, underlying
from standard_tool_bridges.attrs._dump import is_foreign
from standard_tool_bridges.attrs._internals import Hook, is_custom, is_generated
from standard_tool_bridges.attrs._load import Convert, by_constructor
from standard_tool_bridges.attrs._validators import Validated, constrain

# What cattrs builds for a Sequence depends on its version.
_SEQUENCE: Any = type(cattrs.Converter().structure([], abc.Sequence[int]))  # type: ignore[type-abstract]
_BUILT: dict[Any, Any] = {abc.Set: frozenset, abc.Sequence: _SEQUENCE}
_ANY_OBJECT = {"type": "object", "additionalProperties": True}


def read(converter: Converter, tp: Any, reader: TypeReader) -> Form | None:
    """The form of one part of a type, or None if the reader's own is right."""
    if converter.cattrs is None or reader.mode == "output":
        return _form(converter, tp, reader, converter.hook(tp))
    with converter.inside(tp) as part:
        if (hook := converter.hook(tp)) is None or _would_misread(converter, tp, hook):
            part.leave_to_reader()
            hook = None
        form = replace(_form(converter, tp, reader, hook) or reader.read_standard(tp), native=False)
    if hook is None or isinstance(form, Opaque):
        return form
    whole, by_parts = converter.running(tp), form.convert or (lambda data: data)
    # Chosen late, because a class that this type holds may still be being read.
    return replace(form, convert=lambda data: (whole if part.is_loadable else by_parts)(data))


def _would_misread(converter: Converter, tp: Any, hook: Hook) -> bool:
    """Whether the converter's structure hook is not meant for this type's JSON form."""
    cls = get_origin(tp) or tp
    if _internals.wants_objects(hook):
        return True
    if is_custom(hook):  # One on `int` also catches bool and IntEnum, and one on `date` datetime.
        is_special = _is_subclass(tp, Enum) or tp in (bool, datetime)
        return is_special and any(hook is converter.hook(base) for base in (int, float, str, date))
    if _is_subclass(cls, dict) and cls is not dict and inspect.ismethod(hook):
        return True  # BaseConverter makes a plain dict of each, and fails on a Counter.
    if _is_subclass(cls, abc.Mapping) and get_args(tp):  # A key is text, and no choice parses it.
        key = underlying(get_args(tp)[0])
        listed = get_args(key) if get_origin(key) is Literal else ()
        values = [member.value for member in key] if _is_subclass(key, Enum) else listed
        return not all(isinstance(value, str) for value in values)
    if is_union(tp) and int not in (types := {*get_args(tp)} - {NoneType}) and types > {float}:
        return True  # In cattrs 25.1, the JSON presets refuse an integer for the float.
    if is_union(rest := _internals.spillover(hook)):
        return converter.hook(rest) is None
    is_short_row = getattr(cls, "_field_defaults", None) and not is_generated(hook)
    return bool(is_short_row) or (tp is bytes and not _internals.is_preset(hook))


def _would_miswrite(converter: Converter, tp: Any, hook: Hook) -> bool:
    """Whether the converter's own dump would pass over a mask, or write what it cannot load."""
    if _internals.takes_for_mapping(hook, tp):
        return True
    if get_args(tp) and _internals.prints_keys(hook):  # Such as `Colour.RED`.
        key = underlying(get_args(tp)[0])
        return _is_subclass(key, Enum) or key in (bool, datetime)
    if isinstance(converter.cattrs, cattrs.Converter) or underlying(tp) is tp:
        return False
    # BaseConverter goes by a value's class, which shows neither a NewType nor an annotation.
    return is_custom(hook) or any(isinstance(m, _internals.Override) for m in get_args(tp))


def _form(converter: Converter, tp: Any, reader: TypeReader, hook: Hook | None) -> Form | None:
    cls = get_origin(tp) or tp
    converter.dumper.has_unions |= is_union(tp) and len({*get_args(tp)} - {NoneType}) > 1
    if tp in (Any, object):
        converter.dumper.open_places += 1
        return Form({}, converter.dumper.untyped) if hook and reader.mode == "output" else None
    if is_foreign(cls) and not is_custom(hook):
        converter.dumper.may_leave_objects = True
        converter.part.leave_to_reader()
        return None
    if hook and reader.mode == "output":
        converter.dumper.misses_types |= _would_miswrite(converter, tp, hook)
    if cls is Annotated:
        return _annotated(converter, tp, reader, hook)
    if hook and tp is not NoneType and (form := _hooked(converter, tp, reader, hook)):
        return form
    if fields_in(tp) is not None and (is_generated(hook) or not _is_subclass(cls, tuple)):
        return ClassReader(converter, reader, tp, hook).read()
    if reader.mode == "input" and cls in _BUILT:
        built, item = _BUILT[cls], (*get_args(tp), Any)[0]
        return reader.read_standard(built[item, ...] if built is tuple else built[item])
    return _leaf(converter, tp, reader) if isinstance(tp, type) and not fields_in(tp) else None


def _leaf(converter: Converter, cls: type, reader: TypeReader) -> Form:
    try:
        form = reader.read_standard(cls)
    except SchemaError as error:
        if reader.mode == "output" and is_custom(converter.hook(cls, "input")):
            return reader.read(Any)  # With a structure hook alone, cattrs leaves it as it is.
        way = "give the field a converter, or pass AttrsSchema a cattrs converter with hooks for it"
        raise SchemaError(f"{error}, {way}") from None
    if issubclass(cls, Flag):  # cattrs takes any combination.
        every_flag = reduce(or_, (member.value for member in cls.__members__.values()), 0)
        schema = {"type": "integer", "minimum": 0, "maximum": every_flag, **form.schema}
        form = replace(form, schema={key: schema[key] for key in schema if key != "enum"})
    elif reader.precheck or cls not in (str, int, float, bool):
        return form
    load = converter.running(cls, lambda data, _: cls(data)) if reader.mode == "input" else None
    return Form(form.schema, load, cls)


def _annotated(converter: Converter, tp: Any, reader: TypeReader, hook: Any) -> Form | None:
    base, *markers = get_args(tp)
    others = [m for m in markers if not isinstance(m, Validated | _internals.Override)]
    inner = Annotated[base, *others] if others else base
    if isinstance(markers[-1], Validated):
        return constrain(reader, inner, reader.read(inner), markers[-1].validator)
    for marker in others:
        if type(marker).__module__.partition(".")[0] == "attr":
            raise SchemaError(
                f"attrs does not apply {marker!r} in Annotated; "
                "use attrs.field(validator=...) on a field of an attrs class"
            )
        if is_foreign(marker) or hasattr(marker, "to_json_schema"):
            converter.part.leave_to_reader()
    if hook and _internals.departs_from(hook, converter.hook(base)):
        return converter.opaque(tp, hook)
    return None if len(others) == len(markers) else reader.read(inner)


def _hooked(converter: Converter, tp: Any, reader: TypeReader, hook: Hook) -> Form | None:
    """The form of a type whose hook is neither a stock nor a generated one."""
    mode, cls, union = reader.mode, get_origin(tp) or tp, getattr(tp, "__value__", tp)
    members = _internals.strategy_members(tp, mode, converter.hook)
    if members and all(is_generated(own) for _, own, _ in members):
        forms = []
        for member, own, tag in members:
            with converter.inside((member, tag)):
                forms.append(ClassReader(converter, reader, member, own, tag, tp).read())
        return reader.union(forms)
    if mode == "output" and (join := _internals.collection_override(converter.cattrs, cls)):
        return converter.opaque(tp, join)
    is_usual = hook is str and tp in (UUID, Decimal)
    if is_usual or not _internals.has_own_form(hook, tp, converter.cattrs, mode):
        return None
    # With no unstructure hook the members are written as they are, so the structure hook reads
    # that form, and its job is to choose among them.
    if mode == "input" and is_union(union) and not is_custom(converter.hook(tp, "output")):
        with converter.inside(None):
            return Opaque(_choices(converter, get_args(union), reader), converter.running(tp))
    return converter.opaque(tp, hook)


def _choices(converter: Converter, types: tuple[Any, ...], reader: TypeReader) -> dict[str, Any]:
    """The schema of what a union's own structure hook chooses from."""
    hooks = {tp: hook for tp in types if is_generated(hook := converter.hook(tp))}
    tags = [{f.name for f in fields_in(t) or () if get_origin(f.type) is Literal} for t in hooks]
    # Among classes with no tag, the hook may go by a key that is not one of their fields.
    is_open, forms = len(hooks) > 1 and not set.intersection(*tags), []
    for tp in types:
        try:
            opened = ClassReader(converter, reader, tp, hooks.get(tp), is_open=True)
            forms.append(opened.read() if is_open and tp in hooks else reader.read(tp))
        except SchemaError:
            if tp not in converter.factory_errors:  # The hook may build it by hand.
                forms.append(Form(_ANY_OBJECT if attrs.has(tp) else {}))
            elif all(other in converter.factory_errors or other is NoneType for other in types):
                raise
    return {} if converter.dumper.has_aliases else reader.union(forms).schema


def _is_subclass(tp: Any, base: type) -> bool:
    return isinstance(tp, type) and issubclass(tp, base)


_PLAIN_CONVERTERS = (str, int, float, bool, list, tuple, set, frozenset, dict)
_HOOKED = (*_PLAIN_CONVERTERS, NoneType, Enum, PurePath, deque)  # cattrs has hooks for these.
_INIT_ONLY = object()  # In a field's metadata, it marks an InitVar.


def fields_in(tp: Any) -> list[Any] | None:
    """The fields of an attrs class, a dataclass, a TypedDict or a named tuple, as attrs' are."""
    cls = get_origin(tp) or tp
    marks = ("__attrs_attrs__", "__dataclass_fields__")  # Either may inherit from the other.
    if next((m for b in getattr(cls, "__mro__", ()) for m in marks if m in vars(b)), 0) == marks[0]:
        return [a.evolve(type=a.type or Any) for a in attrs.fields(cls)]
    fields, attributes = fields_of(tp), []
    for f in fields or ():
        declared = getattr(cls, "__dataclass_fields__", {}).get(f.name)
        factory = getattr(declared, "default_factory", object)  # A TypedDict's key has none.
        default = attrs.Factory(factory) if f.default is MISSING else f.default
        options = {"type": f.annotation, "default": attrs.NOTHING if f.required else default}
        options |= {"init": f.init, "metadata": {**f.metadata, _INIT_ONLY: not f.stored}}
        attributes.append(_internals.BLANK_ATTRIBUTE.evolve(name=f.name, alias=f.name, **options))
    return None if fields is None else attributes


@dataclass
class ClassReader:
    """Reads one class. If `hook` is not a generated one, the converter's settings apply."""

    converter: Converter
    reader: TypeReader
    tp: Any
    hook: Any
    tag: _internals.Tag | None = None  # What a strategy adds to the fields,
    union: Any = None  # when it dumps the class as this type.
    is_open: bool = False  # Whether a union's hook may read keys of its own.

    def read(self) -> Form:
        self._cls = get_origin(self.tp) or self.tp
        self._is_input = self.reader.mode == "input"
        return self.reader.define(self.tp, self._record, (self.tag, self.is_open))

    def _record(self) -> Form:
        converter, cls, fields = self.converter, self._cls, fields_in(self.tp) or []
        converter.dumper.has_aliases |= any(
            self._uses_alias(field) for field in fields if field.init
        )
        hidden = () if self._is_input else hidden_fields(self.tp)
        converter.dumper.misses_types |= bool(hidden)
        shown = [
            (f, p)
            for i, f in enumerate(fields)
            if f.name not in hidden and (p := self._property(f, i))
        ]
        if error := converter.factory_errors.get(cls):
            raise SchemaError(f"the converter's hook factory fails on {cls.__name__}: {error}")
        properties = [p for _, p in shown]
        if tag := self.tag:
            omit = None if tag.required else lambda _: False  # So the union does not require it.
            added = Property(tag.key, Form({"enum": [tag.value]}), omit=omit)
            properties = [*(p for p in properties if p.key != tag.key), added]
        if self._is_input:
            form = self.reader.record(cls, properties, self._constructor(shown))
            opened = {"additionalProperties": True} if self.is_open else {}
            return replace(form, schema=form.schema | opened)
        form = self.reader.record(cls, properties)
        return self._dumped_by_converter(form) if self.hook else form

    def _constructor(self, shown: list[tuple[Any, Property]]) -> Convert:
        converter, cls = self.converter, self._cls
        is_forbidding = getattr(converter.cattrs, "forbid_extra_keys", False)
        if self.reader.unknown == "forbid" and not (self.reader.precheck or is_forbidding):
            converter.part.leave_to_reader()
        if issubclass(cls, dict):
            return dict
        if inspect.isabstract(cls):
            raise SchemaError(f"{cls.__name__} is abstract; use a union of its subclasses")
        try:
            # From Python 3.14, a signature may need an annotation that cannot be evaluated.
            with suppress(NameError):
                inspect.signature(cls).bind(**{f.alias: None for f, _ in shown if f.init})
        except (TypeError, ValueError) as error:
            raise SchemaError(
                f"the constructor of {cls.__name__} does not take its fields ({error}); "
                "pass AttrsSchema a cattrs converter that has a structure hook for the class"
            ) from error
        return by_constructor(cls, shown, has_tag=bool(self.tag))

    def _dumped_by_converter(self, record: Form) -> Form:
        schema, tag = record.schema, {self.tag.key: self.tag.value} if self.tag else {}

        def by_field(value: Any) -> Any:
            if not (record.convert and isinstance(data := record.convert(value), dict)):
                return value
            known = {key: item for key, item in data.items() if key in schema["properties"]}
            return known | tag if isinstance(value, record.cls) else known

        if self.converter.dumper.is_overridden:  # Then any key may be added, dropped or renamed.
            schema = schema | {"required": [], "additionalProperties": True}
        dump = self.converter.dumper.by_converter(self.union or self.tp, record.cls, by_field)
        return Form(schema, dump, record.cls)

    def _uses_alias(self, field: Any) -> bool:
        """Whether a field goes by its alias, where the converter would use its name."""
        return bool(field.alias != field.name == _internals.key_in(self.hook, field.name))

    def _override(self, field: Any, position: int) -> Any:
        """How a field is treated, as cattrs' own `override` would say it."""
        if _internals.is_generated(self.hook):
            return _internals.override_in(self.hook, self.reader.mode, field, position)
        by_type = getattr(self.converter.cattrs, "type_overrides", {})
        with suppress(SchemaError), self.reader.field(self.tp, field.name, field.type) as tp:
            found = [o for key, o in by_type.items() if key == tp] + [*get_args(tp), override()]
            return next(each for each in found if isinstance(each, _internals.Override))
        return override()

    def _property(self, field: Any, position: int) -> Property | None:
        converter, chosen = self.converter, self._override(field, position)
        required, is_init_only = field.default is attrs.NOTHING, field.metadata.get(_INIT_ONLY)
        is_omitted = not field.init if chosen.omit is None else chosen.omit
        is_needed = self._is_input and field.init and required and not issubclass(self._cls, dict)
        if (is_omitted and not is_needed) or (is_init_only and not self._is_input):
            return None
        has_factory = isinstance(field.default, attrs.Factory)  # type: ignore[arg-type]
        default = MISSING if required or has_factory else field.default
        with self.reader.field(self.tp, field.name, field.type) as tp:
            if is_omitted:
                raise SchemaError("the converter omits it, so it needs a default")
            # A generated hook evaluates a string, but no forward reference in a larger annotation.
            is_evaluated = isinstance(field.type, str) and _internals.is_generated(self.hook)
            is_known = tp == field.type or is_evaluated or get_args(self.tp)
            tp = type(default) if tp is Final and default is not MISSING else tp
            tp = get_args(tp)[0] if get_origin(tp) in (Required, NotRequired) else tp
            if self._is_input and self._cls in converter.factory_errors and not converter.hook(tp):
                raise SchemaError(f"the converter cannot load {tp!r}; register a structure hook")
            if is_unset := self._is_unset(default, tp):
                tp = Union[tuple(t for t in get_args(tp) if t is not type(default))]  # noqa: UP007
            converter.dumper.may_leave_objects |= is_unset or not is_known
            if is_unset or is_init_only or not is_known or self._uses_alias(field):
                converter.part.leave_to_reader()
            hook = chosen.struct_hook if self._is_input else chosen.unstruct_hook
            form = self._field_form(field, tp, hook)
        omits = (is_unset or chosen.omit_if_default) and not (required or self._is_input)
        omit = partial(_is_default, field.default) if omits else None
        # A default is advertised only where it is also what a caller would send.
        is_sent = _is_sent_as_it_is(default, form) if self._is_input else not field.converter
        text = text if isinstance(text := field.metadata.get("description"), str) else None
        key = field.alias if chosen.rename is None else chosen.rename
        return Property(
            field.name, form, key, required, default if is_sent else MISSING, text, omit
        )

    def _is_unset(self, default: Any, tp: Any) -> bool:
        """`str | Unset = UNSET`: a false default with no JSON form stands for an absent key."""
        if not is_union(tp) or type(default) not in get_args(tp) or isinstance(default, Sized):
            return False
        is_hooked = _internals.is_custom(self.converter.hook(tp))
        return not (default or is_hooked or self._attempt(type(default)))

    def _attempt(self, tp: Any) -> Form | None:
        with suppress(SchemaError):
            return self.reader.read(tp)
        return None

    def _field_form(self, field: Any, tp: Any, hook: Any) -> Form:
        converter, reader = self.converter, self.reader
        open_places, declared = converter.dumper.open_places, field.metadata.get("json_schema")
        if hook and _internals.departs_from(hook, converter.hook(tp)):
            form: Form = converter.opaque(tp, hook, hook)
        elif field.converter and self._is_input:
            form = self._converted(field, tp)
        else:
            # A field converter may make a value of any class, which is then dumped as it comes.
            form = (self._attempt(tp) or reader.read(Any)) if field.converter else reader.read(tp)
            form = constrain(reader, tp, form, field.validator)
        # Where the bridge writes the output itself, a declared input form does not describe it.
        if declared is None or not (self._is_input or converter.dumper.open_places > open_places):
            return form
        if not isinstance(declared, dict):
            raise SchemaError('metadata["json_schema"] must be a JSON Schema as a dict')
        # It stands for a hook's wire form, and adds to any other. Null is kept.
        others = [member for member in form.members if member.cls is not NoneType]
        form = reader.union(others) if others else form
        schema = declared if isinstance(form, Opaque) else form.schema | declared
        form = replace(form, schema=schema)
        is_optional = is_union(tp) and NoneType in get_args(tp)
        return reader.union([form, reader.read(None)]) if is_optional else form

    def _converted(self, field: Any, tp: Any) -> Form:
        """The input of a field with an attrs converter, which runs before its validators."""
        function = getattr(field.converter, "converter", field.converter)
        takes = wire_annotation(function, "input")
        is_annotated = takes not in (Any, object) and not hasattr(takes, "__bound__")
        wanted = takes if is_annotated else tp
        form = None if "json_schema" in field.metadata else self._attempt(wanted)
        if form and not is_annotated:
            if function in _PLAIN_CONVERTERS and function is form.cls:  # It changes nothing.
                return constrain(self.reader, tp, form, field.validator)
            # cattrs hands over the raw data of a type that it has no hook for, such as a date.
            leaves = [m.cls for m in form.members or (form,) if "$ref" not in m.schema]
            is_raw = any(cls is not object and not issubclass(cls, _HOOKED) for cls in leaves)
            if "format" in form.schema and function in (tp, getattr(tp, "fromisoformat", None)):
                form = constrain(self.reader, tp, replace(form, convert=str), field.validator)
            elif is_raw or _internals.prefers_field_converters(self.converter.cattrs):
                form = None
            elif self.reader.precheck or tp not in (str, int, bool):
                return form
            else:  # Without the check, `to_bool` should see "no", and not bool("no").
                form = replace(form, convert=None)
        # cattrs would load the field's own type first, and not what its converter takes.
        self.converter.part.leave_to_reader()
        return form or Opaque({})


def _is_default(default: Any, value: Any) -> bool:
    if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
        return not default.takes_self and bool(value == default.factory())
    return bool(value == default)


def _is_sent_as_it_is(default: Any, form: Form) -> bool:
    parts = (form,) if default is None else (form, *form.members)
    items = default if type(default) is tuple else (default,)
    has_parts = any(fields_in(type(v)) or isinstance(v, list | dict | set | tuple) for v in items)
    return not (has_parts or any(isinstance(part, Opaque) for part in parts))
