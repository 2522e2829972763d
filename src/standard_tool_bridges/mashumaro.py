"""The bridge for mashumaro's dataclasses."""

import dataclasses
from collections import ChainMap
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone
from decimal import Decimal, InvalidOperation
from enum import Enum, Flag
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from traceback import walk_tb
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

from standard_tool import Bridge, Failure, Issue, SchemaError, StandardToolValidationError, Success
from standard_tool.bridging import (
    Field,
    Form,
    Property,
    TypeReader,
    as_mapping,
    claimant,
    dump_as_instance,
    dump_or_refuse,
    fields_of,
    may_hide_fields,
    tighten,
    wire_annotation,
)

try:
    from mashumaro import DataClassDictMixin, exceptions, pass_through
    from mashumaro.codecs import BasicDecoder, BasicEncoder
    from mashumaro.config import BaseConfig
    from mashumaro.dialect import Dialect
    from mashumaro.types import (
        Alias,
        Discriminator,
        GenericSerializableType,
        SerializableType,
        SerializationStrategy,
    )
except ImportError as error:
    raise ImportError("MashumaroSchema needs: pip install 'standard-tool[mashumaro]'") from error


__all__ = ["MashumaroSchema"]

_T = TypeVar("_T")
_Convert = Callable[[Any], Any]
_Path = tuple[str | int, ...]

_SENT_AS: dict[type, Any] = {timedelta: float, timezone: str, Flag: int}
_TOLD_APART = (str, int, float, bool, Literal)
_FIELD_OPTIONS = {"serialize", "deserialize", "serialization_strategy"}
_WOULD_SHOW = (
    "mashumaro would send what a subclass or another library's class hides; "
    "declare that subclass, or use a mashumaro class"
)
_claimant = lru_cache(maxsize=256)(claimant)  # A dump asks it about each object.


class MashumaroSchema(Bridge[_T]):
    """A schema for a dataclass that mashumaro's `from_dict` builds and its `to_dict` dumps.

    Args:
        native: The class, or any annotation that mashumaro's codecs take.
        unknown: As for `as_schema`.
        precheck: As for `as_schema`.

    Raises:
        SchemaError: mashumaro cannot convert some part of it.
    """

    vendor = "mashumaro"
    reads_annotations = True

    def __init__(self, native: type[_T] | Any, **options: Any) -> None:
        _self_check()
        self._decode = _decoder(native)
        super().__init__(native, **options)
        describer = _Describer("input", precheck=self.precheck)
        describer.read_root(native)
        if describer.strategies:
            self._decode = _decoder(native, describer.dialect)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        if not isinstance(obj, type):
            return _is_marker_or_config(type(obj))
        if not dataclasses.is_dataclass(obj):
            return False
        # A class that is used through a codec has no mixin, but may have mashumaro's options.
        marks = [m for f in dataclasses.fields(obj) for m in getattr(f.type, "__metadata__", ())]
        return (
            issubclass(obj, DataClassDictMixin)
            or any(map(_is_marker_or_config, [getattr(obj, "Config", None), *map(type, marks)]))
            or any(f.metadata.keys() & _FIELD_OPTIONS for f in dataclasses.fields(obj))
        )

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        return _Describer(mode).read_root(self.native).schema

    def build(self, data: Any) -> Success[_T] | Failure:
        try:
            return Success(self._decode(data))
        except Exception as error:
            caught = error
        # Outside the except block, so that a bug is not chained to mashumaro's wrapper.
        return Failure(_issues(caught, data))

    def serialize(self, value: Any) -> Any:
        return self._dump(value) if self._dump else value

    @cached_property
    def _dump(self) -> Any:
        return _Describer("output").read_root(self.native).convert


# Schemas


def _is_marker_or_config(cls: Any) -> bool:
    """Whether a class is, or derives from, one of mashumaro's markers or its config."""
    modules = ("mashumaro.types", "mashumaro.jsonschema.annotations", "mashumaro.config")
    is_value = hasattr(cls, "_serialize")
    return not is_value and any(b.__module__ in modules for b in getattr(cls, "__mro__", ()))


def _configs(cls: Any) -> tuple[Any, Any]:
    """Where a class's options are looked for: its dialect, then its config."""
    config = getattr(cls, "Config", None)
    return getattr(config, "dialect", None), config


def _option(cls: Any, name: str) -> Any:
    values = (getattr(source, name, None) for source in _configs(cls))
    return next((v for v in values if v is not None and type(v).__name__ != "Sentinel"), None)


def _alias_of(cls: Any, name: str) -> str:
    """The key that mashumaro first looks for a field under."""
    field, names = cls.__dataclass_fields__[name], []
    # Not `Field.markers`, because mashumaro does not look into a union or a `type` alias.
    with suppress(SchemaError), TypeReader("input").field(cls, name, field.type) as tp:
        names = [m.name for m in getattr(tp, "__metadata__", ()) if isinstance(m, Alias)]
    alias = field.metadata.get("alias") or names or (_option(cls, "aliases") or {}).get(name, name)
    return alias if isinstance(alias, str) else alias[0]


class _Describer:
    """Reads a type as mashumaro puts it on the wire, in one direction."""

    def __init__(self, mode: Literal["input", "output"], *, precheck: bool = True) -> None:
        self._reader = TypeReader(mode, lambda tp, _: self._read(tp), precheck=precheck)
        self._is_input = mode == "input"
        self._is_checked = self._is_input and precheck  # Or else mashumaro's own rules decide.
        self._verb = "deserialize" if self._is_input else "serialize"
        self._holder: Any = None  # The class whose field is being read, and whose options apply.
        self._engine: Any = None  # That field's own option, if it is a word such as "as_dict".
        # How to load what mashumaro would alter: it takes a float's binary value for a Decimal,
        # the first member of a union that does not fail, and any dataclass for a plain one.
        self.strategies: dict[Any, Any] = {}
        self._plain_classes: list[type] = []  # mashumaro dumps these by their declared fields.

    @cached_property
    def dialect(self) -> Any:
        """A default dialect, which gives way to any strategy of the user's."""
        return type("Exact", (Dialect,), {"serialization_strategy": self.strategies})

    def read_root(self, annotation: Any) -> Form:
        form = self._reader.read(annotation)
        return replace(form, schema=self._reader.document(form))

    def _read(self, tp: Any) -> Form | None:
        reader, cls = self._reader, get_origin(tp) or tp
        if form := self._converted(tp, self._strategy_for(tp, cls)):
            return form
        if cls is Annotated:
            return self._annotated(tp)
        if self._is_checked and tp in (Decimal, Fraction):
            self.strategies[tp] = {"deserialize": lambda number: tp(str(number))}
        if self._is_checked and cls in (Union, UnionType):
            return self._union(tp, {member: reader.read(member) for member in get_args(tp)})
        if tp is Self or not isinstance(cls, type):
            return reader.read(self._holder) if tp is Self else None
        if issubclass(cls, SerializableType | GenericSerializableType):
            return self._converted(tp, getattr(cls, f"_{self._verb}"))
        if _is_foreign(cls):
            self._plain_classes.append(cls)
            if self._is_input and (load := reader.read_standard(tp).convert):
                self.strategies[tp] = {"deserialize": lambda d: load(d)}  # See `_being_decoded`.
        elif dataclasses.is_dataclass(cls):
            if choice := getattr(vars(cls).get("Config"), "discriminator", None):
                return self._variants([cls], replace(choice, include_supertypes=False))
            return self._record(tp)
        engine = self._engine or (_option(self._holder, "namedtuple_as_dict") and "as_dict")
        if issubclass(cls, tuple) and fields_of(tp) and engine == "as_dict":
            return self._record(tp)
        if cls is ChainMap:
            return reader.read(list[dict[get_args(tp) or (str, Any)]])  # type: ignore[misc]
        # Its base64 ends with a newline, which the shared form of bytes does not.
        sent_as = _SENT_AS | ({} if self._is_input else {bytes: str, bytearray: str})
        if wire := next((sent_as[base] for base in cls.__mro__ if base in sent_as), None):
            return Form(reader.read_standard(wire).schema, _dumper(cls, None), cls)
        return None

    def _union(self, tp: Any, members: dict[Any, Form]) -> Form:
        """The input form of a union, whose member the schemas choose and mashumaro then loads."""
        if len(members.keys() - {NoneType}) < 2:
            return self._reader.union(members.values())
        form = self._reader.union(
            Form(form.schema, self._loader(member), form.cls) for member, form in members.items()
        )
        with suppress(TypeError):  # mashumaro finds no strategy for a type that has no hash.
            self.strategies[tp] = {"deserialize": form.convert}
        return form

    def _loader(self, tp: Any) -> _Convert:
        """Load a value as a field of the current class would be, under that class's options."""
        names = ("dialect", "serialization_strategy", "namedtuple_as_dict")
        config = getattr(self._holder, "Config", None)
        options = {name: getattr(config, name) for name in names if hasattr(config, name)}
        namespace = {"Config": type("Config", (BaseConfig,), options)}
        holder = dataclasses.make_dataclass("Member", [("value", tp)], namespace=namespace)
        decoder = cache(lambda: _decoder(holder, self.dialect))

        def load(data: Any) -> Any:
            try:
                return decoder()({"value": data}).value
            except exceptions.InvalidFieldValue as error:
                cause = error.__context__ or error
            raise cause

        return load

    def _strategy_for(self, tp: Any, cls: Any) -> Any:
        for source in _configs(self._holder):
            for key, strategy in getattr(source, "serialization_strategy", {}).items():
                is_wide = getattr(strategy, "__match_subclasses__", False)
                matches = key in (tp, cls, *getattr(cls, "__mro__", ()) * is_wide)
                if matches and (function := self._function(strategy)):
                    return function
        return None

    def _function(self, strategy: Any) -> Any:
        if isinstance(strategy, SerializationStrategy) and strategy is not pass_through:
            return getattr(strategy, self._verb)
        return strategy.get(self._verb) if isinstance(strategy, dict) else strategy

    def _converted(self, tp: Any, function: Any) -> Form | None:
        """The form of what the user's function converts: as its annotation says, or else open."""
        if function is pass_through or not callable(function):
            return Form({}) if function is pass_through and self._is_input else None
        is_text = function is str and not self._is_input
        reader, schema = TypeReader(self._reader.mode), {}
        with suppress(SchemaError):
            wire = str if is_text else wire_annotation(function, reader.mode)
            owner = getattr(function, "__self__", get_origin(tp) or tp)
            if getattr(owner, "__use_annotations__", False) and wire != tp:
                # mashumaro then converts the function's side too, as it would a field of that type.
                form = self._reader.read(wire)
                then = form.convert or (lambda data: data)
                return Form(form.schema, lambda value: then(dump_or_refuse(function, value)))
            schema = reader.document(reader.read(wire))
        return Form(schema, partial(dump_or_refuse, function))

    def _annotated(self, tp: Any) -> Form:
        reader, (base, *markers) = self._reader, get_args(tp)
        if choice := next((m for m in markers if isinstance(m, Discriminator)), None):
            return self._discriminated(base, choice)
        others = [marker for marker in markers if not _is_marker_or_config(type(marker))]
        form = reader.read_standard(Annotated[base, *others]) if others else reader.read(base)
        schema = dict(form.schema)
        # The markers for mashumaro's own JSON Schema are named after their keywords.
        for marker in (marker for marker in markers if marker not in others):
            if isinstance(value := getattr(marker, "value", None), int | float | str):
                name = type(marker).__name__
                tighten(schema, name[0].lower() + name[1:], value)
        return replace(form, schema=schema)

    def _discriminated(self, tp: Any, choice: Discriminator) -> Form:
        """A discriminator applies to every dataclass within the type that it annotates."""
        origin: Any = Union if get_origin(tp) is UnionType else get_origin(tp)
        members = list(get_args(tp)) if origin is Union else [tp]
        if all(m is NoneType or dataclasses.is_dataclass(get_origin(m) or m) for m in members):
            return self._variants(members, choice, Annotated[tp, choice])
        if get_args(tp) and origin is not Literal:
            tp = origin[tuple(a if a is ... else Annotated[a, choice] for a in get_args(tp))]
        return self._reader.read(tp)

    def _variants(self, bases: list[Any], choice: Discriminator, annotation: Any = None) -> Form:
        """The union of the classes that a discriminator chooses from."""
        classes = [sub for base in bases if choice.include_subtypes for sub in _subclasses(base)]
        classes += [base for base in bases if choice.include_supertypes and base is not NoneType]
        key, tagger = choice.field, choice.variant_tagger_fn
        forms: dict[Any, Form] = {NoneType: self._reader.read(None)} if NoneType in bases else {}
        for cls in classes:
            if not (key and self._is_input):  # A tag is dumped only if it is a field.
                forms[cls] = self._record(cls)
            elif tagger or key in vars(cls):
                tag = tagger(cls) if tagger else vars(cls)[key]
                forms[cls] = self._record(cls, (key, *(tag if isinstance(tag, list) else [tag])))
        if not forms:
            raise SchemaError(f"{choice} finds no class; define the subclasses before the schema")
        if annotation and self._is_checked and not key:
            return self._union(annotation, forms)
        return self._reader.union(forms.values())

    def _record(self, tp: Any, tag: tuple[Any, ...] = ()) -> Form:
        """A dataclass, or a named tuple as an object. `tag` is a key, followed by its values."""
        cls, reader = get_origin(tp) or tp, self._reader
        is_dataclass = dataclasses.is_dataclass(cls)

        def read() -> Form:
            outer = self._holder, self._engine
            self._holder = cls if is_dataclass else self._holder
            try:
                found = [self._property(tp, field, is_dataclass) for field in fields_of(tp) or ()]
            finally:
                self._holder, self._engine = outer
            properties = [p for p in found if p and p.key not in tag[:1]]
            properties += [Property(tag[0], reader.read(Literal[tag[1:]]))] if tag else []
            record = reader.record(cls, properties)
            if self._is_input or not is_dataclass:
                return record
            # What `__post_serialize__` makes of the keys cannot be known.
            schema = {} if _has_hook(cls, "__post_serialize__") else record.schema
            self._plain_classes += [] if issubclass(cls, DataClassDictMixin) else [cls]
            names = {field.name for field in fields_of(tp) or () if _may_misdump(field, set())}
            redone = [p for p in properties if p.name in names]
            return Form(schema, _dumper(tp, record, self._plain_classes, redone), cls)

        return reader.define(tp, read, tag)

    def _property(self, owner: Any, field: Field, may_have_alias: bool) -> Property | None:
        options, holder, reader = field.metadata, self._holder, self._reader
        is_hidden = options.get("serialize") == "omit" or options.get("exclude") is True
        if not field.stored or (not field.init if self._is_input else is_hidden):
            return None
        function = options.get(self._verb) or self._function(options.get("serialization_strategy"))
        self._engine = function if isinstance(function, str) else None
        with reader.field(owner, field.name, field.annotation) as tp:
            form = (converted := self._converted(tp, function)) or reader.read(tp)
        if (declared := options.get("json_schema")) and (self._is_input or not form.schema):
            form = replace(form, schema=declared if converted else form.schema | declared)
        may_be_none = field.default is None or NoneType in get_args(tp) or tp is Any
        if converted and may_be_none:  # The function is not given a None.
            form = reader.union([form, reader.read(None)])
        by_alias = may_have_alias and (self._is_input or _option(holder, "serialize_by_alias"))
        may_be_omitted = may_be_none and not self._is_input and _option(holder, "omit_none")
        omits_default = not (self._is_input or field.required) and _option(holder, "omit_default")
        is_plain = isinstance(field.default, str | int | float | Enum)
        shows_default = field.default is None or (is_plain and not (converted or is_hidden))
        return Property(
            field.name,
            form,
            key=_alias_of(holder, field.name) if by_alias else field.name,
            required=field.required and not may_be_omitted,
            default=field.default if shows_default else dataclasses.MISSING,
            description=options.get("description"),
            omit=(lambda value: value == field.default) if omits_default else None,
        )


def _is_foreign(cls: type) -> bool:
    """Whether it is another library's dataclass, which mashumaro takes for a plain one."""
    return dataclasses.is_dataclass(cls) and _claimant(cls) not in (None, MashumaroSchema)


def _subclasses(cls: Any) -> list[type]:
    return [each for sub in cls.__subclasses__() for each in (sub, *_subclasses(sub))]


# Loading


def _decoder(native: Any, dialect: Any = None) -> Callable[[Any], Any]:
    if isinstance(native, type) and issubclass(native, DataClassDictMixin):
        if dialect is None:
            return native.from_dict
        if native.from_dict != getattr(native, "__mashumaro_from_dict__", None):  # It is replaced.
            raise SchemaError(
                f"{native.__name__}.from_dict cannot be made to load a Decimal, a union or another "
                "library's class exactly; move your code to __pre_deserialize__ or "
                "__post_deserialize__"
            )
    try:
        return BasicDecoder(native, default_dialect=dialect).decode
    except (TypeError, NameError, AttributeError) as error:
        name = getattr(get_origin(native) or native, "__name__", native)
        raise SchemaError(f"mashumaro cannot decode {name}: {error}") from error


def _issues(error: Any, data: Any) -> tuple[Issue, ...]:
    """mashumaro wraps whatever is raised once for each field on the way, and reports no index."""
    paths = dict(_containers(data, ()))
    path: _Path = ()
    while True:
        path = max([path, *(paths.get(id(part), ()) for part in _being_decoded(error))], key=len)
        if isinstance(error, exceptions.InvalidFieldValue | exceptions.MissingField):
            path += (_alias_of(error.holder_class, error.field_name),)
        if not isinstance(error, exceptions.InvalidFieldValue):
            break
        error, outer = error.__context__, error
        # A union raises one more for the same field, and does not say why its members failed.
        if error is None or getattr(error, "field_value", outer) is outer.field_value:
            return (Issue("invalid value", path),)
    if isinstance(error, exceptions.MissingField | exceptions.MissingDiscriminatorError):
        return (Issue("required key is missing", path),)
    if isinstance(error, exceptions.ExtraKeysError):
        return tuple(Issue("unknown key", (*path, key)) for key in error.extra_keys)
    if isinstance(error, StandardToolValidationError):
        return tuple(Issue(issue.message, (*path, *issue.path)) for issue in error.issues)
    if isinstance(error, InvalidOperation | OverflowError):
        return (Issue("invalid value", path),)
    if isinstance(error, ValueError | TypeError):
        return (Issue(str(error) or "invalid value", path),)
    raise error


def _containers(data: Any, path: _Path) -> Iterator[tuple[int, _Path]]:
    if isinstance(data, dict | list):
        yield id(data), path
        for key, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _containers(part, (*path, key))


# Dumping


def _has_hook(cls: Any, name: str) -> bool:
    return getattr(cls, name, None) not in (None, getattr(DataClassDictMixin, name))


@lru_cache(maxsize=256)
def _encoder(tp: Any) -> _Convert:
    if isinstance(tp, type) and issubclass(tp, DataClassDictMixin):
        return tp.to_dict
    return BasicEncoder(tp).encode


def _takes_other_types(member: Any) -> bool:
    """The first member that does not fail wins: "ab" as a sequence, or any repr as a path."""
    cls = get_origin(member) or member
    return not (cls in _TOLD_APART or dataclasses.is_dataclass(cls))


def _may_misdump(field: Field, seen: set[Any]) -> bool:
    """Whether a field holds, at any depth, a union that mashumaro may dump by a wrong member."""
    with suppress(SchemaError):  # The type of an omitted field need not exist.
        for tp in (parts := [field.type]):
            cls, members = get_origin(tp) or tp, [m for m in get_args(tp) if m is not NoneType]
            if cls in (Union, UnionType) and any(map(_takes_other_types, members[:-1])):
                return True
            if cls is not Literal:
                parts += members[:1] if cls is Annotated else members
            if isinstance(cls, Hashable) and cls not in seen:
                seen.add(cls)
                parts += [cls.__value__] if hasattr(cls, "__value__") else []
                if any(_may_misdump(each, seen) for each in fields_of(tp) or ()):
                    return True
    return False


def _dumper(
    tp: Any,
    record: Form | None,
    plain_classes: Sequence[type] = (),
    redone: Sequence[Property] = (),
) -> _Convert:
    """Dump an instance with mashumaro, and a mapping with `record`, the form of the fields.

    The fields in `redone` are dumped again by their own forms, which choose a member by its class.
    """
    cls = get_origin(tp) or tp
    encoder = cache(lambda: _encoder(tp) if tp is cls else BasicEncoder(tp).encode)

    def by_field(value: Any) -> Any:
        if record and record.convert and isinstance(data := record.convert(value), Mapping):
            return {key: item for key, item in data.items() if key in record.schema["properties"]}
        return value

    def dump(value: Any) -> Any:
        if not isinstance(value, cls):
            if not (record and _has_dump_hook(cls)):
                return by_field(value)
            fields = fields_of(tp) or []
            if isinstance(value := as_mapping(value, [f.name for f in fields]), Mapping):
                names = {_alias_of(cls, field.name): field.name for field in fields}
                value = {names.get(key, key): item for key, item in value.items()}
            return dump_as_instance(encoder(), cls, fields, value)
        kind: Any = type(value)
        may_hold = any(type.__subclasses__(each) or _is_foreign(each) for each in plain_classes)
        if may_hold and _holds_hiding(value, tuple(plain_classes), is_root=True):
            if not _has_dump_hook(kind):
                return by_field(value)
            issue = Issue(_WOULD_SHOW)
            raise StandardToolValidationError("output", [issue])
        try:  # A subclass may omit more.
            data = encoder()(value) if kind is cls or not record else _encoder(kind)(value)
        except (AttributeError, TypeError, ValueError):
            if _has_dump_hook(kind):
                raise
            return by_field(value)  # A corrupt instance, which the output check will explain.
        for p in redone if kind is cls and not _has_dump_hook(cls) else ():
            if p.key in data:
                held = getattr(value, p.name)
                data[p.key] = p.form.convert(held) if p.form.convert else held
        return data

    return dump


def _holds_hiding(value: Any, plain_classes: tuple[type, ...], *, is_root: bool = False) -> bool:
    """Whether a value is, or holds, an instance that hides more than mashumaro would."""
    cls: Any = type(value)
    is_subclass = isinstance(value, plain_classes) and cls not in plain_classes
    may_hide = _is_foreign(cls) or (is_subclass and (_claimant(cls) or may_hide_fields(cls)))
    if may_hide and not (is_root and _claimant(cls) is MashumaroSchema):
        return True
    if dataclasses.is_dataclass(cls):
        value = [getattr(value, field.name, None) for field in dataclasses.fields(cls)]
    if isinstance(value, str | bytes | bytearray) or not isinstance(value, Collection):
        return False
    parts = value.values() if isinstance(value, Mapping) else value
    return any(_holds_hiding(part, plain_classes) for part in parts)


def _has_dump_hook(cls: Any) -> bool:
    """Such a hook may mask something, so it is never skipped."""
    return _has_hook(cls, "__pre_serialize__") or _has_hook(cls, "__post_serialize__")


# mashumaro's errors give no list index or map key. These come from the traceback, because decoding
# the parts again would run the user's validators twice.


def _being_decoded(error: Exception) -> list[Any]:
    """The objects that mashumaro's generated functions were given, as their parameter `d`."""
    return [frame.f_locals.get("d") for frame, _ in walk_tb(error.__traceback__)]


@cache
def _self_check() -> None:
    """Fail loudly if mashumaro's generated functions have changed."""
    data: list[Any] = [{}]
    probe: Any = dataclasses.make_dataclass("Probe", [("x", int)])
    try:
        BasicDecoder(list[probe]).decode(data)
    except exceptions.MissingField as error:
        if _issues(error, data)[0].path == (0, "x"):
            return
    raise SchemaError(
        "standard-tool cannot read the errors of this release of mashumaro; "
        "upgrade standard-tool, or install an earlier mashumaro"
    )
