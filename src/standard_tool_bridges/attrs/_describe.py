"""Describes a type as attrs and the user's converter put it on the wire.

The converter does the work wherever it can. Its hooks are read to write the schema, and a part that
it cannot load or dump is converted field by field.
"""

import inspect
from collections import abc, deque
from contextlib import suppress
from dataclasses import MISSING, replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, Flag
from functools import partial, reduce
from operator import or_
from pathlib import PurePath
from types import NoneType
from typing import Annotated, Any, Final, Literal, get_args, get_origin
from uuid import UUID

import attrs
import cattrs
from cattrs.fns import raise_error

from standard_tool import SchemaError
from standard_tool.bridging import Field, FieldOptions, Form, Property, TypeReader, wire_annotation
from standard_tool_bridges.attrs import _internals
from standard_tool_bridges.attrs._dump import Dumper, is_foreign
from standard_tool_bridges.attrs._internals import Hook, Mode, Tag, is_custom, is_generated
from standard_tool_bridges.attrs._load import (
    Convert,
    Plan,
    constructor_loader,
    flat_loader,
    hook_loader,
)
from standard_tool_bridges.attrs._types import (
    fields_in,
    is_attrs,
    is_class,
    is_union,
    members_of,
    underlying,
)
from standard_tool_bridges.attrs._validators import Opaque, Validated, constrain

# What cattrs builds for a Sequence depends on its version.
_SEQUENCE: Any = type(cattrs.Converter().structure([], abc.Sequence[int]))  # type: ignore[type-abstract]
_BUILT: dict[Any, Any] = {abc.Set: frozenset, abc.Sequence: _SEQUENCE}
_BUILTINS = (str, int, float, bool, list, tuple, set, frozenset, dict)
_HOOKED = (*_BUILTINS, NoneType, Enum, PurePath, deque)  # cattrs has hooks for these.
_ANY_OBJECT = {"type": "object", "additionalProperties": True}
_NO_OVERRIDE = cattrs.override()


class Describer:
    """Makes the forms for one reader, from attrs and the converter, which may be None.

    A class under `Any` is not declared. It keeps the converter's keys, and may hold any type.
    """

    def __init__(self, converter: Any, reader: TypeReader, *, is_declared: bool = True) -> None:
        _internals.self_check(has_converter=converter is not None)
        self.converter, self.reader, self.is_input = converter, reader, reader.mode == "input"
        self.plan = Plan()
        self.dumper = Dumper(converter, self.plan, self.hook, self._by_field)
        self.factory_errors: dict[type, Exception] = {}
        self.is_declared = is_declared
        self.has_union_hook = self.has_aliases = False
        self.marked = ""  # A field that another library's marker changes, in this direction.

    def hook(self, tp: Any, mode: Mode | None = None) -> Any:
        """The converter's hook for a type, or None if it cannot make one."""
        if self.converter is None:
            return None
        is_input = (mode or self.reader.mode) == "input"
        get = self.converter.get_structure_hook if is_input else self.converter.get_unstructure_hook
        try:
            return None if (hook := get(tp)) is raise_error else hook
        except Exception as error:
            if is_input == self.is_input and _internals.raised_by_factory(error, tp):
                self.factory_errors[get_origin(tp) or tp] = error
            return None

    def read(self, tp: Any) -> Form | None:
        """The form of one part of a type, or None if the reader's own is right."""
        hook = self.hook(tp)
        if self.converter is None or not self.is_input:
            return self._form(tp, hook)
        with self.plan.inside(tp) as part:
            if hook is None or self._would_misread(tp, hook):
                self.plan.convert_by_field()
                hook = None
            form = self._form(tp, hook) or self.reader.read_standard(tp)
        if self.marked and self.has_union_hook:
            raise SchemaError(
                f"a structure hook for a union could ignore the marker on {self.marked}; "
                "say the same with cattrs.override, or use a tagged union"
            )
        if hook is None or isinstance(form, Opaque):
            return form
        whole, by_field = self._convert(tp), form.convert or (lambda data: data)

        def load(data: Any) -> Any:
            # Chosen late, because a class that this type holds may still be being read.
            return by_field(data) if part in self.plan.by_field else whole(data)

        return Form(form.schema, load, form.cls, form.members)

    def opaque(self, tp: Any, function: Hook, hook: Hook | None = None) -> Opaque:
        """The form of what `function` converts: as its annotation says, or else open."""
        self.dumper.open_places += 1
        is_text = function is str or _internals.is_preset(function)  # A preset's, for bytes.
        wire = str if is_text else wire_annotation(function, self.reader.mode)
        reader, schema = TypeReader(self.reader.mode), {}
        with suppress(SchemaError):
            choices = [wire, None] if NoneType in members_of(tp) else [wire]
            schema = reader.document(reader.union(map(reader.read, choices)))
        return Opaque(schema, self._convert(tp, hook), _runtime_class(tp))

    def _by_field(self, cls: type) -> Convert | None:
        """The dumper of a class under `Any`, if it would be dumped by field were it declared."""
        describer, form = _read_apart(cls, self.converter, "output")
        return form.convert if form and describer.dumper.is_by_field() else None

    def _convert(self, tp: Any, hook: Hook | None = None) -> Convert:
        """Convert with one hook, or else with the converter's own `structure` or `unstructure`."""
        if self.is_input:
            return hook_loader(hook or self.converter.structure, tp, self.hook)
        run = hook or partial(self.converter.unstructure, unstructure_as=tp)
        return self.dumper.by_hook(run, _runtime_class(tp), fields_in(underlying(tp)))

    def _would_misread(self, tp: Any, hook: Hook) -> bool:
        """Whether the converter's structure hook is not meant for this type's JSON form."""
        cls = get_origin(tp) or tp
        if _internals.wants_objects(hook):
            return True
        if is_custom(hook):  # One on `int` also catches bool and IntEnum, one on `date` datetime.
            is_special = _is_subclass(tp, Enum) or tp in (bool, datetime)
            return is_special and any(hook is self.hook(base) for base in (int, float, str, date))
        if _is_subclass(cls, dict) and cls is not dict and inspect.ismethod(hook):
            return True  # BaseConverter makes a plain dict of each, and fails on a Counter.
        if _is_subclass(cls, abc.Mapping) and get_args(tp):  # It does not parse a choice's key.
            key = underlying(get_args(tp)[0])
            listed = get_args(key) if get_origin(key) is Literal else ()
            values = [member.value for member in key] if _is_subclass(key, Enum) else listed
            return not all(isinstance(value, str) for value in values)
        if is_union(tp) and int not in (types := {*get_args(tp)} - {NoneType}) and types > {float}:
            return True  # In cattrs 25.1, the JSON presets refuse an integer for the float.
        if is_union(rest := _internals.spillover(hook)):
            return self.hook(rest) is None
        is_short_row = getattr(cls, "_field_defaults", None) and not is_generated(hook)
        return bool(is_short_row) or (tp is bytes and not _internals.is_preset(hook))

    def _would_miswrite(self, tp: Any, hook: Any) -> bool:
        """Whether the converter's own dump would skip a mask, or write what it cannot load."""
        if _internals.dumps_as_mapping(hook, tp):
            return True
        is_row = _is_subclass(cls := get_origin(tp) or tp, tuple)
        if is_row and any(field.type != field.annotation for field in fields_in(cls) or ()):
            return True  # It skips a forward reference in a named tuple, or from 3.14 fails on it.
        if get_args(tp) and _internals.prints_keys(hook):  # Such as `Colour.RED`.
            key = underlying(get_args(tp)[0])
            return _is_subclass(key, Enum) or key in (bool, datetime)
        if isinstance(self.converter, cattrs.Converter) or underlying(tp) is tp:
            return False
        # BaseConverter goes by a value's class, which shows neither a NewType nor an annotation.
        return is_custom(hook) or any(isinstance(m, _internals.Override) for m in get_args(tp))

    def _form(self, tp: Any, hook: Hook | None) -> Form | None:
        cls, dumper = get_origin(tp) or tp, self.dumper
        if tp in (Any, object):
            dumper.open_places += 1
            return Form({}, dumper.untyped) if hook and not self.is_input else None
        if is_foreign(cls) and not is_custom(hook):
            self.plan.convert_by_field()
            return None
        if self.converter and not self.is_input and self._would_miswrite(tp, hook):
            self.plan.convert_by_field()
        if cls is Annotated:
            return self._annotated(tp, hook)
        if hook and tp is not NoneType and (form := self._hooked(tp, hook)):
            return form
        if fields_in(tp) is not None:
            is_row = issubclass(cls, tuple) and not is_generated(hook)
            return None if is_row else _Record(self, tp, hook).read()
        if self.is_input and cls in _BUILT:
            built, item = _BUILT[cls], (*get_args(tp), Any)[0]
            return self.reader.read_standard(built[item, ...] if built is tuple else built[item])
        return self._scalar(tp) if isinstance(tp, type) else None

    def _scalar(self, cls: type) -> Form:
        try:
            form = self.reader.read_standard(cls)
        except SchemaError as error:
            if not self.is_input and is_custom(self.hook(cls, "input")):
                return self.reader.read(Any)  # With only a structure hook, cattrs leaves it as is.
            raise SchemaError(
                f"{error}, give the field a converter, or pass AttrsSchema a cattrs converter "
                "with hooks for it"
            ) from None
        if issubclass(cls, Flag):  # cattrs takes any combination.
            every_flag = reduce(or_, (member.value for member in cls.__members__.values()), 0)
            schema = {"type": "integer", "minimum": 0, "maximum": every_flag, **form.schema}
            form = replace(form, schema={key: schema[key] for key in schema if key != "enum"})
        elif self.converter and not self.is_input:
            return self.dumper.scalar(form)
        elif self.reader.precheck or cls not in (str, int, float, bool):
            return form
        load = self._convert(cls, lambda data, _: cls(data)) if self.is_input else None
        return Form(form.schema, load, cls)

    def _annotated(self, tp: Any, hook: Any) -> Form | None:
        reader, (base, *markers) = self.reader, get_args(tp)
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
                self.plan.convert_by_field()
        if hook and _internals.differs(hook, self.hook(base)):
            return self.opaque(tp, hook)
        return None if len(others) == len(markers) else reader.read(inner)

    def _hooked(self, tp: Any, hook: Hook) -> Form | None:
        """The form of a type whose hook is neither a stock nor a generated one."""
        mode, cls, union = self.reader.mode, get_origin(tp) or tp, getattr(tp, "__value__", tp)
        members = _internals.strategy_members(tp, mode, self.hook)
        if members and all(is_generated(own) for _, own, _ in members):
            forms = []
            for member, own, tag in members:
                with self.plan.inside((member, tag)):
                    forms.append(_Record(self, member, own).read(tag, tp))
            return self.reader.union(forms)
        if not self.is_input and (join := _internals.collection_override(self.converter, cls)):
            return self.opaque(tp, join)
        is_usual = hook is str and tp in (UUID, Decimal)
        if is_usual or not _internals.has_own_form(hook, tp, self.converter, mode):
            return None
        # With no unstructure hook the members are written as they are, so the structure hook reads
        # that form, and its job is to choose among them.
        if self.is_input and is_union(union) and not is_custom(self.hook(tp, "output")):
            self.has_union_hook = True
            return Opaque(self._choices(get_args(union)), self._convert(tp))
        is_array = is_class(cls) and not is_custom(hook)
        if is_array and _read_apart(tp, None, mode)[0].marked:
            raise SchemaError("AS_TUPLE would ignore a field's marker; use AS_DICT")
        return self.opaque(tp, hook)

    def _choices(self, types: tuple[Any, ...]) -> dict[str, Any]:
        """The schema of what a union's own structure hook chooses from."""
        classes = [tp for tp in types if is_generated(self.hook(tp))]
        tags = [
            {f.name for f in fields_in(tp) or () if get_origin(f.annotation) is Literal}
            for tp in classes
        ]
        # Among classes with no tag, the hook may go by a key that is not one of their fields.
        is_open, forms = len(classes) > 1 and not set.intersection(*tags), []
        for tp in types:
            try:
                if is_open and tp in classes:
                    forms.append(_Record(self, tp, self.hook(tp)).read(is_open=True))
                else:
                    forms.append(self.reader.read(tp))
            except SchemaError:
                if tp not in self.factory_errors:  # The hook may build it by hand.
                    forms.append(Form(_ANY_OBJECT if attrs.has(tp) else {}))
                elif all(other in self.factory_errors or other is NoneType for other in types):
                    raise
        return {} if self.has_aliases else self.reader.union(forms).schema


class _Record:
    """Reads one class. If `hook` is not a generated one, the converter's settings apply."""

    def __init__(self, describer: Describer, tp: Any, hook: Any) -> None:
        self.describer, self.tp, self.hook = describer, tp, hook
        self._reader, self._is_input = describer.reader, describer.is_input
        self._cls = get_origin(tp) or tp
        self._fields = fields_in(tp) or []
        self._attributes = attrs.fields_dict(self._cls) if is_attrs(self._cls) else {}

    def read(self, tag: Tag | None = None, union: Any = None, *, is_open: bool = False) -> Form:
        """A strategy adds `tag` when it dumps the class as `union`. An open class takes any key."""
        make = partial(self._form, tag, union or self.tp, is_open)
        return self._reader.define(self.tp, make, (tag, is_open))

    def _form(self, tag: Tag | None, declared: Any, is_open: bool) -> Form:
        describer, cls, fields = self.describer, self._cls, self._fields
        describer.has_aliases |= any(self._uses_alias(f) for f in fields if f.init)
        properties = own = [p for i, field in enumerate(fields) if (p := self._property(field, i))]
        if error := describer.factory_errors.get(cls):
            raise SchemaError(f"the converter's hook factory fails on {cls.__name__}: {error}")
        if tag:
            omit = None if tag.required else lambda _: False  # So the union does not require it.
            added = Property(tag.key, Form({"enum": [tag.value]}), omit=omit)
            properties = [*(p for p in own if p.key != tag.key), added]
        if self._is_input:
            form = self._input_form(properties, own)
            opened = {"additionalProperties": True} if is_open else {}
            return replace(form, schema=form.schema | opened)
        form, tagged = self._reader.record(cls, properties), {tag.key: tag.value} if tag else {}
        return describer.dumper.by_converter(declared, form, tagged, fields) if self.hook else form

    def _input_form(self, properties: list[Property], own: list[Property]) -> Form:
        """The constructor gets only the class's `own` properties, and not a tag."""
        reader, cls = self._reader, self._cls
        is_forbidding = getattr(self.describer.converter, "forbid_extra_keys", False)
        if reader.unknown == "forbid" and not (reader.precheck or is_forbidding):
            self.describer.plan.convert_by_field()
        aliases = {f.name: self._alias(f) for f in self._fields if f.init}
        plain = [f for f in self._fields if f.init and not self._attributes]
        defaults = {f.name: f.options.make_default for f in plain if f.options.make_default}
        form = reader.record(cls, properties, constructor_loader(cls, own, aliases, defaults))
        flat = flat_loader(cls, own, aliases) if reader.precheck and not plain else None
        return replace(form, convert=flat or form.convert)

    def _alias(self, field: Field) -> str:
        attribute = self._attributes.get(field.name) if self.describer.is_declared else None
        return getattr(attribute, "alias", field.name)

    def _uses_alias(self, field: Field) -> bool:
        """Whether a field goes by its alias, where the converter would use its name."""
        return self._alias(field) != field.name == _internals.key_in(self.hook, field.name)

    def _override(self, field: Field, position: int) -> Any:
        """How a field is treated, as cattrs' own `override` would say it."""
        if is_generated(self.hook):
            return _internals.override_in(self.hook, self._reader.mode, field, position)
        by_type = getattr(self.describer.converter, "type_overrides", {})
        with suppress(SchemaError), self._reader.field(self.tp, field.name, field.annotation) as tp:
            found = [o for key, o in by_type.items() if key == tp] + [*get_args(tp), _NO_OVERRIDE]
            return next(each for each in found if isinstance(each, _internals.Override))
        return _NO_OVERRIDE

    def _property(self, field: Field, position: int) -> Property | None:
        is_input, override = self._is_input, self._override(field, position)
        attribute = self._attributes.get(field.name, _internals.BLANK_ATTRIBUTE)
        is_omitted = not field.init if override.omit is None else override.omit
        is_needed = is_input and field.init and field.required and not issubclass(self._cls, dict)
        if (is_omitted and not is_needed) or not (field.stored or is_input):
            return None
        with self._reader.field(self.tp, field.name, field.annotation) as tp:
            if is_omitted:
                raise SchemaError("the converter omits it, so it needs a default")
            options = self._options(field)
            default, required = options.default, field.required and not options.make_default
            if field.default is not MISSING and default is not field.default:
                tp, required = Annotated[tp, field.default], not options.make_default  # A marker.
            if options.skipped or (not options.settable if is_input else options.hidden):
                if is_needed and required:
                    raise SchemaError("a marker keeps it out of the input, so it needs a default")
                return None
            tp = self._value_type(field, tp, default)
            if is_unset := self._is_unset(default, tp):
                tp = reduce(or_, (member for member in get_args(tp) if member is not type(default)))
                self.describer.plan.convert_by_field()
            hook = override.struct_hook if is_input else override.unstruct_hook
            form = self._field_form(attribute, field.metadata.get("json_schema"), tp, hook)
        is_write_only = any(part.schema.get("writeOnly") for part in (form, *form.members))
        if is_write_only and not self.describer.is_declared:  # No check will drop it.
            return None
        omits = [options.omit] if options.omit and not is_input else []
        if (is_unset or override.omit_if_default) and not (required or is_input):
            omits.append(partial(_is_default, field))
        omit = (lambda value: any(test(value) for test in omits)) if omits else None
        # A default is advertised only if a caller could send it, and results do not hide the field.
        is_withheld = is_input and (options.hidden or self._is_left_out_of_results(field))
        is_shown = _is_sent_as_it_is(default, form) if is_input else not attribute.converter
        default = default if is_shown and not is_withheld else MISSING
        text = text if isinstance(text := field.metadata.get("description"), str) else None
        key = (options.input_key if is_input else options.output_key) or self._alias(field)
        key = key if override.rename is None else override.rename
        return Property(field.name, form, key, required, default, text, omit)

    def _options(self, field: Field) -> FieldOptions:
        """What other libraries' markers say of a field. cattrs knows none of them."""
        # A declared attrs class has none, or it would have been refused.
        has_none = self._attributes and self.describer.is_declared
        options = FieldOptions(default=field.default) if has_none else field.options
        if options.shapes_input if self._is_input else options.shapes_field:
            self.describer.marked = f"{self._cls.__name__}.{field.name}"
            self.describer.plan.convert_by_field()
        return options

    def _value_type(self, field: Field, tp: Any, default: Any) -> Any:
        """A field's evaluated type without qualifiers. The converter may not see the same."""
        # A generated hook evaluates a string, but no forward reference in a larger annotation.
        is_evaluated = isinstance(field.annotation, str) and is_generated(self.hook)
        is_seen = field.stored and (tp == field.annotation or is_evaluated or get_args(self.tp))
        if not is_seen or self._uses_alias(field):
            self.describer.plan.convert_by_field()
        tp = field.type if issubclass(self._cls, dict) else tp
        tp = type(default) if tp is Final and default is not MISSING else tp
        has_failed = self._is_input and self._cls in self.describer.factory_errors
        if has_failed and not self.describer.hook(tp):
            raise SchemaError(f"the converter cannot load {tp!r}; register a structure hook")
        return tp

    def _is_left_out_of_results(self, field: Field) -> bool:
        overrides = getattr(self.describer.hook(self.tp, "output"), "overrides", {})
        return bool(overrides.get(field.name, _NO_OVERRIDE).omit)

    def _is_unset(self, default: Any, tp: Any) -> bool:
        """`str | Unset = UNSET`: a false default with no JSON form stands for an absent key."""
        if not is_union(tp) or type(default) not in get_args(tp) or isinstance(default, abc.Sized):
            return False
        return not (default or is_custom(self.describer.hook(tp)) or self._attempt(type(default)))

    def _attempt(self, tp: Any) -> Form | None:
        with suppress(SchemaError):
            return self._reader.read(tp)
        return None

    def _field_form(self, attribute: Any, declared: Any, tp: Any, hook: Any) -> Form:
        """`declared` is the `json_schema` in the field's metadata, and `hook` the field's own."""
        describer, reader = self.describer, self._reader
        open_places = describer.dumper.open_places
        if hook and _internals.differs(hook, describer.hook(tp)):
            form: Form = describer.opaque(tp, hook, hook)
        elif attribute.converter and self._is_input:
            form = self._converted(attribute, tp)
        elif not (describer.is_declared or self._is_input):
            form = self._attempt(tp) or Form({}, partial(describer.dumper.untyped, tp=tp))
        else:
            # A field converter may make a value of any class, which is then dumped as it comes.
            form = self._attempt(tp) or reader.read(Any) if attribute.converter else reader.read(tp)
            form = constrain(reader, tp, form, attribute.validator)
        # Where the bridge writes the output itself, a declared input form does not describe it.
        if declared is None or not (self._is_input or describer.dumper.open_places > open_places):
            return form
        if not isinstance(declared, dict):
            raise SchemaError('metadata["json_schema"] must be a JSON Schema as a dict')
        # It replaces a hook's wire form, and adds to any other. Null is kept.
        others = [member for member in form.members if member.cls is not NoneType]
        form = reader.union(others) if others else form
        form = replace(
            form, schema=declared if isinstance(form, Opaque) else form.schema | declared
        )
        return reader.union([form, reader.read(None)]) if NoneType in members_of(tp) else form

    def _converted(self, attribute: Any, tp: Any) -> Form:
        """The input of a field with an attrs converter, which runs before its validators."""
        function = getattr(attribute.converter, "converter", attribute.converter)
        takes = wire_annotation(function, "input")
        if "json_schema" in attribute.metadata:
            form = None
        elif takes not in (Any, object) and not hasattr(takes, "__bound__"):
            form = self._annotated_input(takes, tp)
        elif form := self._attempt(tp):
            if function in _BUILTINS and function is form.cls:  # It changes nothing.
                return constrain(self._reader, tp, form, attribute.validator)
            # cattrs hands over the raw data of a type that it has no hook for, such as a date.
            classes = [m.cls for m in form.members or (form,) if "$ref" not in m.schema]
            is_raw = any(cls is not object and not issubclass(cls, _HOOKED) for cls in classes)
            if "format" in form.schema and function in (tp, getattr(tp, "fromisoformat", None)):
                form = constrain(self._reader, tp, replace(form, convert=str), attribute.validator)
            elif is_raw or _internals.prefers_field_converters(self.describer.converter):
                form = None
            elif self._reader.precheck or tp not in (str, int, bool):
                return form
            else:  # Without the check, `to_bool` should see "no", and not bool("no").
                form = replace(form, convert=None)
        # cattrs would load the field's own type first, and not what its converter takes.
        self.describer.plan.convert_by_field()
        return form or Opaque({})

    def _annotated_input(self, takes: Any, tp: Any) -> Form | None:
        """In `Mark | dict`, the dict stands for a Mark's data, which the field's type checks."""
        is_raw = _internals.prefers_field_converters(self.describer.converter)
        if is_raw or not (_is_open(takes) and _takes(takes, tp) and (own := self._attempt(tp))):
            return self._attempt(takes)
        kinds = {form.schema.get("type", "object") for form in own.members or (own,)}
        forms = [own]
        for member in members_of(takes):
            form = self._attempt(member)
            if form and not (_is_open(member) and form.schema.get("type") in kinds):
                forms.append(form)
        return self._reader.union(forms)


def _read_apart(tp: Any, converter: Any, mode: Mode) -> tuple[Describer, Form | None]:
    """Read a type by itself, to learn what it holds."""
    reader = TypeReader(mode, lambda part, _: describer.read(part))
    describer: Describer = Describer(converter, reader, is_declared=False)
    with suppress(SchemaError):
        return describer, reader.read(tp)
    return describer, None


def _is_open(tp: Any) -> bool:
    """Whether some place in a type takes any JSON."""
    if arguments := get_args(tp := underlying(tp)):
        return any(map(_is_open, arguments))
    cls = get_origin(tp) or tp
    return cls in (Any, object, dict, list, tuple) or getattr(cls, "__module__", "") == abc.__name__


def _takes(wide: Any, narrow: Any) -> bool:
    """Whether each value of the type `narrow` is one of the type `wide`."""
    wide, narrow = underlying(wide), underlying(narrow)
    if wide in (Any, object, narrow):
        return True
    if is_union(narrow):
        return all(_takes(wide, member) for member in get_args(narrow))
    if is_union(wide):
        return any(_takes(member, narrow) for member in get_args(wide))
    base = _runtime_class(wide)
    is_related = base is not object and _is_subclass(get_origin(narrow) or narrow, base)
    return is_related and all(map(_takes, get_args(wide), get_args(narrow)))


def _is_default(field: Field, value: Any) -> bool:
    return bool(value == (field.default_factory() if field.default_factory else field.default))


def _is_sent_as_it_is(default: Any, form: Form) -> bool:
    parts = (form,) if default is None else (form, *form.members)
    items = default if type(default) is tuple else (default,)
    has_parts = any(fields_in(type(v)) or isinstance(v, list | dict | set | tuple) for v in items)
    return not (has_parts or any(isinstance(part, Opaque) for part in parts))


def _is_subclass(tp: Any, base: type) -> bool:
    return isinstance(tp, type) and issubclass(tp, base)


def _runtime_class(tp: Any) -> type:
    cls = get_origin(tp := underlying(tp)) or tp
    with suppress(TypeError):  # Any, a TypedDict or a protocol.
        isinstance(None, cls)
        return cls if isinstance(cls, type) and not is_union(tp) else object
    return object
