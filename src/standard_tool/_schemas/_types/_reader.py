"""Reads an annotation into a form, for one direction."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import InitVar, replace
from itertools import groupby
from types import NoneType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    Literal,
    LiteralString,
    Never,
    NewType,
    Self,
    TypeVar,
    Unpack,
    get_args,
    get_origin,
)

from standard_tool._annotations import (
    Scope,
    extra_items,
    field_scopes,
    is_alias,
    is_typed_dict,
    is_union,
    type_name,
    unwrap,
)
from standard_tool._jsonschema import Schema
from standard_tool._schemas._bridge import Mode
from standard_tool._schemas._discovery import Unknown, marker_claimant
from standard_tool._schemas._fields import (
    Field,
    description_in,
    field_options,
    fields_of,
    is_skipped,
    value_markers,
)
from standard_tool._schemas._types._containers import container_form, subclass_form
from standard_tool._schemas._types._definitions import Definitions
from standard_tool._schemas._types._forms import Form, chained, checking_shape
from standard_tool._schemas._types._handover import library_form
from standard_tool._schemas._types._markers import constrain, constraints_among
from standard_tool._schemas._types._records import (
    Make,
    Property,
    is_sent,
    is_unset,
    named_tuple_form,
    plain_property,
    record_form,
    record_maker,
    with_other_keys,
)
from standard_tool._schemas._types._scalars import choice_form, result_form, scalar_form
from standard_tool._schemas._types._unions import union_converter
from standard_tool._schemas._untyped import dump_untyped
from standard_tool.errors import SchemaError


class TypeReader:
    """Reads annotations into forms, for one direction and one schema document.

    It knows containers, unions, dataclasses, TypedDicts, named tuples, aliases, generics and the
    standard library's scalars. A library's own class or marker goes to that library's bridge.

    Args:
        mode: `"input"` for forms that load, or `"output"` for forms that dump.
        claim: Asked first about every annotation, at every depth, with this reader. It returns the
            annotation's form, or None to leave it to the reader.
        unknown: The bridge's `unknown` option.
        precheck: Whether loaders get only data that has passed the check.

    Attributes:
        blocking: Whether some part has gone to a bridge whose `blocking` is true.
    """

    def __init__(
        self,
        mode: Mode,
        claim: "Callable[[Any, TypeReader], Form | None] | None" = None,
        *,
        unknown: Unknown | None = None,
        precheck: bool = True,
    ) -> None:
        self.mode = mode
        self.unknown = unknown
        self.precheck = precheck
        self.blocking = False
        self._claim = claim
        self._loading = mode == "input"
        self._definitions = Definitions(mode, unknown)
        self._scope = Scope()
        self._owner: Any = Any
        self._library_forms: dict[int, tuple[Any, Form, Any]] = {}
        self._field_scopes: dict[int, tuple[Any, Mapping[str, Scope]]] = {}

    def read(self, annotation: Any) -> Form:
        """Return the form of an annotation.

        Raises:
            SchemaError: It has no JSON form. The reader can still be used afterwards.
        """
        annotation = NoneType if annotation is None else annotation
        if get_origin(annotation) is Annotated and annotation.__metadata__[1:]:
            marker_claimant(annotation.__metadata__)  # Raises if they are two libraries'.
        if not (self._claim and (form := self._claim(annotation, self))):
            return self.read_standard(annotation)
        return self._definitions.embedded(form, annotation)

    def read_standard(self, annotation: Any) -> Form:
        """As `read`, but `claim` is asked only about the annotation's parts."""
        annotation = NoneType if annotation is None else annotation
        if get_origin(annotation) is Annotated:
            return self._annotated(annotation)
        return self._of_library(annotation) or self._standard(annotation)

    def document(self, form: Form) -> Schema:
        """Return a form's schema with the definitions that it refers to, as `describe` must."""
        return self._definitions.document(form.schema)

    def define(self, annotation: Any, make: Callable[[], Form], variant: Hashable = None) -> Form:
        """Return the form of a class, which is read once and may contain itself.

        Args:
            annotation: The class, which may be subscripted.
            make: Reads it, the first time that it is met.
            variant: Sets apart several wire forms of one class.
        """
        cls = get_origin(annotation) or annotation
        value_class = dict if is_typed_dict(cls) else cls
        return self._definitions.define((annotation, variant), cls.__name__, value_class, make)

    @contextmanager
    def field(self, owner: Any, name: str, annotation: Any) -> Iterator[Any]:
        """Evaluate a field's annotation where it was written, to be read inside the block.

        Args:
            owner: The class, with its type arguments if it has any.
            name: The field's Python name.
            annotation: Its type as written, which may be a string or hold type variables.

        Raises:
            SchemaError: Any that is raised inside, now starting with `Class.field: `.
        """
        if id(owner) not in self._field_scopes:  # Holding the owner keeps its id from being reused.
            self._field_scopes[id(owner)] = owner, field_scopes(owner)
        outer, scope = self._scope, self._field_scopes[id(owner)][1][name]
        outer_owner, self._owner, self._scope = self._owner, owner, scope
        try:
            resolved = scope.resolve(annotation)
            yield scope.resolve(resolved.type) if isinstance(resolved, InitVar) else resolved
        except SchemaError as error:
            if not vars(error).get("names_field"):
                error.args = (f"{owner.__name__}.{name}: {error}",)
                vars(error)["names_field"] = True
            raise
        finally:
            self._owner, self._scope = outer_owner, outer

    def union(self, forms: Iterable[Form]) -> Form:
        """Return the form of a value that has any of these forms.

        The member is chosen by its tag, which becomes required, else by the most specific fit,
        else as the first.
        """
        flat = (m for form in forms for m in (form.members if _is_bare_union(form) else (form,)))
        members = tuple(dict.fromkeys(flat))
        if len(members) == 1:
            return members[0]
        branches = [member.schema for member in members]
        compiled = self._definitions.union(branches)
        convert = union_converter(members, compiled, loading=self._loading, checked=self.precheck)
        return Form({"anyOf": branches}, convert, members=members)

    def record(self, cls: type, properties: Sequence[Property], make: Make | None = None) -> Form:
        """Return the form of an object with named fields.

        On output it takes an instance of `cls`, or a mapping by wire or Python names.

        Args:
            cls: The class, whose docstring describes the object.
            properties: Its fields, for this reader's direction.
            make: On input, builds the value from a dict of the loaded fields by their Python
                names, which it must not alter. It rejects them with `ValueError` or `TypeError`.
                The default calls `cls`.

        Raises:
            SchemaError: Two fields have one wire name.
        """
        return self._checking(record_form(cls, properties, make, self._definitions))

    def _checking(self, form: Form) -> Form:
        if self.precheck or not self._loading:
            return form
        return checking_shape(form, forbid=self.unknown == "forbid")

    def _of_library(self, annotation: Any) -> Form | None:
        """The form of a part that some library claims, by that library's bridge."""
        if id(annotation) not in self._library_forms:
            options = {"unknown": self.unknown, "precheck": self.precheck}
            if not (found := library_form(annotation, self.mode, options)):
                return None
            self._library_forms[id(annotation)] = annotation, *found
            self.blocking |= found[1].blocking
        _, form, bridge = self._library_forms[id(annotation)]
        if isinstance(annotation, type) and "properties" in form.schema:
            # A model that is used twice is then written once.
            part = self._definitions.define(annotation, annotation.__name__, form.cls, lambda: form)
        else:
            part = self._definitions.embedded(form, annotation)
        if not bridge._composes:
            self._definitions.from_libraries.append(part.schema)
        return part

    def _standard(self, annotation: Any) -> Form:
        origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
        if annotation is Any or annotation is object or origin is Hashable:
            return Form({}, None if self._loading else dump_untyped)
        if annotation is Self:
            return self.read(self._owner)
        if not isinstance(origin, type) and not is_alias(origin) and unwrap(annotation).qualifiers:
            return self.read(arguments[0] if arguments else Any)
        if origin is Literal:
            return self._literal(arguments)
        if is_union(annotation):
            return self._union(annotation)
        if isinstance(annotation, TypeVar):
            return self.union(
                self.read(self._scope.resolve(t)) for t in _possible_types(annotation)
            )
        if isinstance(annotation, NewType):
            return self.read(annotation.__supertype__)
        if annotation is LiteralString:
            return self.read(str)
        if is_alias(origin):
            name, scope = origin.__name__, Scope.of(annotation)
            return self._alias(annotation, name, scope, lambda: origin.__value__)
        if isinstance(annotation, str | ForwardRef):  # Left by a recursive alias.
            name = annotation if isinstance(annotation, str) else annotation.__forward_arg__
            return self._alias((self._scope.module, name), name, self._scope, lambda: annotation)
        if not isinstance(origin, type):
            if not hasattr(annotation, "__module__"):
                kind = type(annotation).__name__
                raise SchemaError(f"expected a model, a type or a JSON Schema, got {kind}")
        elif form := self._class(annotation, origin):
            return form
        raise SchemaError(f"{type_name(annotation)} has no JSON form; use a type that has one")

    def _annotated(self, annotation: Any) -> Form:
        """A library is used only for the markers that annotated_types and keywords cannot state."""
        base = get_args(annotation)[0]
        markers, keywords, validators = value_markers(annotation)
        form = self._of_library(Annotated[base, *markers]) if markers else None
        form = form or self._constrained(base, markers, keywords.pop("description", None))
        for validate in validators if self._loading else ():
            form = replace(form, convert=chained(form.convert, validate), members=())
        return replace(form, schema=form.schema | keywords)

    def _constrained(self, base: Any, markers: Sequence[Any], description: str | None) -> Form:
        with self._within(next((m for m in markers if isinstance(m, Scope)), self._scope)):
            form = _with_description(self.read(base), description)
        for marker in constraints_among(markers):
            members = constrain(
                form.members or (form,), marker, loading=self._loading, checked=self.precheck
            )
            text = form.schema.get("description") if form.members else None
            form = _with_description(self.union(members), text)
        return form

    def _union(self, annotation: Any) -> Form:
        members = [m for m in get_args(annotation) if not (is_unset(m) or is_skipped(m))]
        # In `str | Callable`, the function is for callers in Python.
        sendable = [m for m in members if (get_origin(m) or m) not in (Callable, type)]
        is_any_left = any(member is not NoneType for member in sendable)
        forms = list(map(self.read, sendable if is_any_left else members))
        if not (text := description_in(annotation)):
            return self.union(forms)
        # Move a description from under `| None` to the union, where a model looks for it.
        bare = [
            replace(form, schema={k: v for k, v in form.schema.items() if k != "description"})
            for form in forms
        ]
        description = next(
            (f.schema["description"] for f in forms if "description" in f.schema), text
        )
        return _with_description(self.union(bare), description)

    def _literal(self, values: tuple[Any, ...]) -> Form:
        forms: list[Form] = []
        given = [value for value in values if value is not None]
        for are_aliases, run in groupby(given, is_alias):
            if are_aliases:
                forms += map(self.read, run)
            else:
                forms.append(
                    choice_form(list(run), object, loading=self._loading, checked=self.precheck)
                )
        return self.union([*forms, self.read(None)] if None in values else forms)

    def _alias(self, key: Any, name: str, scope: Scope, value: Callable[[], Any]) -> Form:
        def make() -> Form:
            try:
                with self._within(scope):
                    return self.read(scope.resolve(value()))
            except NameError as error:
                raise SchemaError(f"the alias {name} cannot be evaluated ({error})") from error

        return self._definitions.define(key, name, object, make, only_if_recursive=True)

    @contextmanager
    def _within(self, scope: Scope) -> Iterator[None]:
        outer, self._scope = self._scope, scope
        try:
            yield
        finally:
            self._scope = outer

    def _class(self, annotation: Any, cls: type) -> Form | None:
        arguments = get_args(annotation)
        if any(map(_is_unpacked, arguments)) or (cls is re.Pattern and arguments == (bytes,)):
            return None
        if form := container_form(annotation, self.read, self._definitions):
            return self._checking(form)
        if form := scalar_form(cls, loading=self._loading, checked=self.precheck):
            return form
        if (fields := fields_of(annotation)) is not None:
            return self.define(annotation, lambda: self._plain_record(annotation, cls, fields))
        if form := subclass_form(annotation, self.read, loading=self._loading):
            return form
        if (form := result_form(cls)) and self._loading:
            raise SchemaError(
                f"{cls.__name__} has no JSON form as input, only as a result; "
                "use a type that has one"
            )
        return form

    def _plain_record(self, annotation: Any, cls: type, fields: list[Field]) -> Form:
        """A dataclass, a TypedDict or a named tuple that belongs to no library."""
        properties, defaults, loading = [], {}, self._loading
        for field in fields:
            if not (field.init if loading else field.stored):
                continue
            with self.field(annotation, field.name, field.annotation) as resolved:
                resolved, options = field_options(resolved, field.default, field.metadata)
                if options.make_default:
                    defaults[field.name] = options.make_default
                if is_sent(cls, field, options, loading=loading):
                    form = self.read(resolved)
                    properties.append(plain_property(field, options, form, loading=loading))
        make = record_maker(cls, fields, defaults) if loading else None
        if issubclass(cls, tuple):
            return self._checking(named_tuple_form(cls, properties, make, self._definitions))
        record = self.record(cls, properties, make)
        if (others := extra_items(cls)) is Never:
            return record
        with self.field(annotation, "extra_items", others) as resolved:
            return with_other_keys(record, self.read(resolved))


def _with_description(form: Form, text: str | None) -> Form:
    if not text:
        return form
    return replace(form, schema=form.schema | {"description": text})


def _is_bare_union(form: Form) -> bool:
    """Whether a form says no more than its members do."""
    return bool(form.members) and form.schema.keys() == {"anyOf"}


def _is_unpacked(argument: Any) -> bool:
    """Whether a type argument is `*tuple[...]`, which must not be read as one nested tuple."""
    return getattr(argument, "__unpacked__", False) is True or get_origin(argument) is Unpack


def _possible_types(variable: Any) -> tuple[Any, ...]:
    """What a type variable may be when it has been given no argument."""
    if getattr(variable, "has_default", bool)():
        return (variable.__default__,)
    return variable.__constraints__ or (variable.__bound__ or Any,)
