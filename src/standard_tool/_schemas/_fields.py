"""The fields of dataclasses, TypedDicts and named tuples, and what their markers say of them."""

import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass
from functools import cached_property
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

from standard_tool._annotations import (
    Scope,
    field_annotations,
    field_scopes,
    is_record,
    is_typed_dict,
    is_union,
    outer_markers,
    own_annotations,
    unwrap,
)
from standard_tool._docstrings import Docstring
from standard_tool._jsonschema import Schema, nodes_in
from standard_tool._schemas._discovery import claimant, is_library_class
from standard_tool.errors import SchemaError

_MASK = "**********"  # What pydantic shows in place of a secret.


@dataclass(frozen=True, kw_only=True)
class FieldOptions:
    """What a library's marker says about the field or the parameter that it is on.

    Attributes:
        input_key: Its wire name on input, if that is not its Python name.
        output_key: Its wire name on output.
        settable: False leaves it out of the input.
        hidden: True leaves it out of results.
        skipped: True leaves it out of both. On a member of a union, only that member is left out.
        omit: Tells from its value whether to leave it out of a result.
        default: The default to advertise, or `dataclasses.MISSING`.
        make_default: Makes the value when none is sent, from the other fields' values by name.
        keywords: Annotations for the value's schema, such as `description` and `examples`.
        markers: The markers that constrain the value, which take this marker's place.
        validate: Does the work of `markers` on a value that is built already, if that is possible.
    """

    input_key: str | None = None
    output_key: str | None = None
    settable: bool = True
    hidden: bool = False
    skipped: bool = False
    omit: Callable[[Any], bool] | None = None
    default: Any = dataclasses.field(default_factory=lambda: MISSING)
    make_default: Callable[[dict[str, Any]], Any] | None = None
    keywords: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    markers: tuple[Any, ...] = ()
    validate: Callable[[Any], Any] | None = None

    @property
    def shapes_field(self) -> bool:
        """Whether the field is renamed, left out or filled in, which its class must then do."""
        return bool(self.shapes_input or self.hidden or self.omit or self.output_key)

    @property
    def shapes_input(self) -> bool:
        """As `shapes_field`, for input alone."""
        return bool(self.skipped or not self.settable or self.input_key or self.make_default)


def read_marker(marker: Any, annotation: Any) -> FieldOptions | None:
    """The options of a marker on `annotation`, or None if it is not a field marker."""
    if isinstance(marker, dataclasses.Field):
        if callable(factory := marker.default_factory):
            return FieldOptions(make_default=lambda _: factory())
        make = None if marker.default is MISSING else lambda _: copy.copy(marker.default)
        return FieldOptions(default=marker.default, make_default=make)
    bridge = None if isinstance(marker, type) else claimant(marker)
    return bridge.read_marker(marker, annotation) if bridge else None


def field_options(
    annotation: Any, default: Any = MISSING, metadata: Mapping[Any, Any] | None = None
) -> tuple[Any, FieldOptions]:
    """Read the markers of a field or a parameter. Where two disagree, the outer one counts.

    Args:
        annotation: Its evaluated type.
        default: Its default as written, which may be a marker too.
        metadata: A dataclass field's, from which pydantic takes `exclude` and `exclude_if`.

    Returns:
        The type, with any constraints from the default added to it, and the options.
    """
    found = [o for marker in outer_markers(annotation) if (o := read_marker(marker, annotation))]
    if default is not MISSING and (in_default := read_marker(default, annotation)):
        if in_default.markers or in_default.keywords:
            annotation = Annotated[annotation, default]
            in_default = read_marker(default, annotation) or in_default
        found, default = [*found, in_default], MISSING
    if metadata:
        omit = omit if callable(omit := metadata.get("exclude_if")) else None
        found.append(FieldOptions(hidden=metadata.get("exclude") is True, omit=omit))
    if not found:
        return annotation, FieldOptions(default=default)
    found.reverse()
    filling = next((each for each in found if each.make_default and default is MISSING), None)
    return annotation, FieldOptions(
        input_key=next((each.input_key for each in found if each.input_key), None),
        output_key=next((each.output_key for each in found if each.output_key), None),
        settable=all(each.settable for each in found),
        hidden=any(each.hidden for each in found),
        skipped=any(each.skipped for each in found) and is_skipped(annotation),
        omit=next((each.omit for each in found if each.omit), None),
        default=filling.default if filling else default,
        make_default=filling.make_default if filling else None,
    )


def value_markers(annotation: Any) -> tuple[list[Any], Schema, list[Callable[[Any], Any]]]:
    """Sort the markers of an `Annotated`, so that a library gets only those that need it.

    Returns:
        The markers that constrain the value, the keywords that describe it, and the validators
        that come after all those markers.
    """
    markers: list[Any] = []
    keywords: Schema = {}
    trailing: list[FieldOptions] = []
    for marker in get_args(annotation)[1:]:
        options = read_marker(marker, annotation) or _plain_options(marker)
        keywords |= options.keywords
        if options.validate:
            trailing.append(options)
        elif options.markers:
            markers += (m for each in (*trailing, options) for m in each.markers)
            trailing = []
    return markers, keywords, [each.validate for each in trailing if each.validate]


def _plain_options(marker: Any) -> FieldOptions:
    text = _text_of(marker)
    return FieldOptions(keywords={"description": text}) if text else FieldOptions(markers=(marker,))


def is_skipped(annotation: Any) -> bool:
    """Whether markers leave out the whole of this type, or all of it but None."""
    base, markers, _ = unwrap(annotation)
    if any(o.skipped for marker in markers if (o := read_marker(marker, annotation))):
        return True
    return is_union(base) and all(m is NoneType or is_skipped(m) for m in get_args(base))


@dataclass(frozen=True)
class Field:
    """A field as its class declares it.

    Attributes:
        name: Its Python name.
        annotation: Its type as written, which may be a string.
        required: Whether it has neither a default nor a factory.
        default: Its default, or `dataclasses.MISSING` if it has none or has a factory.
        init: Whether the constructor takes it.
        stored: Whether an instance keeps it. An `InitVar` is not kept.
        metadata: A dataclass field's metadata.
        default_factory: A dataclass field's factory, or None.
    """

    name: str
    annotation: Any
    required: bool
    default: Any = dataclasses.field(default_factory=lambda: MISSING)
    init: bool = True
    stored: bool = True
    metadata: Mapping[Any, Any] = dataclasses.field(default_factory=dict)
    default_factory: Callable[[], Any] | None = None
    _scope: Scope = dataclasses.field(default=Scope(), repr=False, compare=False, kw_only=True)

    @cached_property
    def type(self) -> Any:
        """Its annotation, evaluated, and without qualifiers such as `Required`.

        Raises:
            SchemaError: It names something that is not defined.
        """
        return unwrap(self._scope.resolve(self.annotation)).annotated

    @cached_property
    def markers(self) -> list[Any]:
        """The metadata of `Annotated` on its type, the outermost last."""
        return outer_markers(self._scope.resolve(self.annotation, lenient=True))

    @cached_property
    def library_markers(self) -> list[Any]:
        """The markers that some library claims. One may be a serializer that masks."""
        return list(filter(claimant, self.markers))

    @cached_property
    def options(self) -> FieldOptions:
        """What its markers say: whether it is hidden, renamed, not settable or filled in.

        Raises:
            SchemaError: Its annotation cannot be evaluated.
        """
        annotation = self._scope.resolve(self.annotation, lenient=True)
        return field_options(annotation, self.default, self.metadata)[1]


def fields_of(annotation: Any) -> list[Field] | None:
    """List the fields of a dataclass, a TypedDict or a named tuple, inherited ones included.

    Args:
        annotation: The class, which may be subscripted.

    Returns:
        Its fields in order, or None if it is none of these.
    """
    cls: Any = get_origin(annotation) or annotation
    if not (isinstance(cls, type) and is_record(cls)):
        return None
    scopes = field_scopes(annotation)
    if is_typed_dict(cls):
        return list(_typed_dict_fields(cls, scopes))
    return list(
        (_dataclass_fields if dataclasses.is_dataclass(cls) else _tuple_fields)(cls, scopes)
    )


def _dataclass_fields(cls: Any, scopes: Mapping[str, Scope]) -> Iterator[Field]:
    stored = {field.name for field in dataclasses.fields(cls)}
    for name, field in cls.__dataclass_fields__.items():
        if name in stored or "class_var" not in _qualifiers(scopes[name], field.type):
            factory = None if field.default_factory is MISSING else field.default_factory
            yield Field(
                name,
                field.type,
                required=field.default is MISSING and factory is None,
                default=field.default,
                init=field.init,
                stored=name in stored,
                metadata=field.metadata,
                default_factory=factory,
                _scope=scopes[name],
            )


def _tuple_fields(cls: Any, scopes: Mapping[str, Scope]) -> Iterator[Field]:
    annotations = own_annotations(next(base for base in cls.__mro__ if "_fields" in vars(base)))
    for name in cls._fields:
        annotation, default = annotations.get(name, Any), cls._field_defaults.get(name, MISSING)
        yield Field(name, annotation, default is MISSING, default, _scope=scopes[name])


def _typed_dict_fields(cls: Any, scopes: Mapping[str, Scope]) -> Iterator[Field]:
    for name, annotation in own_annotations(cls).items():
        # `__required_keys__` cannot see a qualifier in a string annotation.
        qualifiers = _qualifiers(scopes[name], annotation)
        is_listed = name in cls.__required_keys__ and "not_required" not in qualifiers
        yield Field(name, annotation, is_listed or "required" in qualifiers, _scope=scopes[name])


def _qualifiers(scope: Scope, annotation: Any) -> frozenset[str]:
    with suppress(SchemaError):  # It is raised again, with its place, when the field is read.
        return unwrap(scope.resolve(annotation, lenient=True)).qualifiers
    return frozenset()


def descriptions(annotation: Any) -> dict[str, str]:
    """Find what a class says about its fields in the ways that belong to no library.

    These are, from the first to count: `metadata={"description": ...}` on a dataclass's field, a
    plain string in the field's `Annotated`, and the field's entry in a docstring's `Attributes:`.

    Args:
        annotation: Any class, which may be subscripted.

    Returns:
        The description of each field that has one, by its Python name.
    """
    cls = get_origin(annotation) or annotation
    scopes, found = field_scopes(annotation), {}
    annotations = {name: written for _, name, written in reversed(list(field_annotations(cls)))}
    for name in scopes.keys() & annotations.keys():
        with suppress(SchemaError):  # Its library may see names that are not in scope here.
            found[name] = description_in(scopes[name].resolve(annotations[name]))
    found |= {f.name: text for f in fields_of(cls) or () if (text := described_in_metadata(f))}
    return documented(cls) | {name: text for name, text in found.items() if text}


def described_in_metadata(field: Field) -> str | None:
    text = field.metadata.get("description", field.metadata.get("doc"))
    return text if isinstance(text, str) else None


def described(cls: type) -> Schema:
    """The class's own docstring. Dataclasses and named tuples make one up from their fields."""
    doc = vars(cls).get("__doc__")  # From Python 3.15, a dataclass's may be a descriptor.
    if not isinstance(doc, str) or (doc.startswith(f"{cls.__name__}(") and doc.endswith(")")):
        return {}
    return {"description": inspect.cleandoc(doc)} if doc.strip() else {}


def documented(cls: type) -> dict[str, str]:
    """What the docstrings of a class and its bases say of each attribute."""
    found: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        if not is_library_class(base) and described(base):
            describe = Docstring(base.__doc__).description_of
            words = set(re.findall(r"\w+", str(base.__doc__)))
            found |= {word: entry for word in words if (entry := describe(word))}
    return found


def _text_of(marker: Any) -> str | None:
    """The description in a plain string or a `Doc`."""
    text = getattr(marker, "documentation", marker)
    return text if isinstance(text, str) else None


def description_in(annotation: Any) -> str | None:
    """What an annotation says of its value, also from under `| None`, a qualifier or an alias."""
    base, markers, _ = unwrap(annotation)
    members = get_args(base) if is_union(base) else ()
    is_choice = sum(member is not NoneType for member in members) > 1  # Each describes only itself.
    texts = map(_text_of, reversed(markers if is_choice else outer_markers(annotation)))
    return next((text for text in texts if text is not None), None)


def is_secret(default: Any, schema: Schema) -> bool:
    """Tell whether a field's default must be kept out of its schema.

    It must if it is masked, or holds something that is, or if any part of the schema is
    `writeOnly` or has the format `password`.

    Args:
        default: The default, as a value or as dumped.
        schema: The field's input schema, with the definitions that it refers to.
    """
    if hasattr(default, "get_secret_value") or _MASK in repr(default):
        return True
    return default is not None and any(map(is_marked_secret, nodes_in(schema)))


def is_marked_secret(schema: Schema) -> bool:
    return bool(schema.get("writeOnly")) or schema.get("format") == "password"
