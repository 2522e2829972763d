"""The fields of attrs classes, dataclasses, TypedDicts and named tuples, in one form."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NotRequired, Required, get_args, get_origin

import attrs
from typing_extensions import ReadOnly, is_typeddict

from standard_tool_bridges.attrs._annotations import Scope, Unsupported, own_annotations, scopes

# attrs has no public way to make an Attribute.
BLANK_ATTRIBUTE = attrs.fields(attrs.make_class("Template", ["field"]))[0]


@dataclass(frozen=True, kw_only=True)
class Field:
    name: str
    alias: str
    annotation: Any
    scope: Scope
    default: Any = attrs.NOTHING
    init: bool = True
    stored: bool = True  # An InitVar is not.
    converter: Any = None
    validator: Any = None
    metadata: Mapping[Any, Any] = dataclasses.field(default_factory=dict)

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING

    def resolve(self) -> Any:
        """The field's type. It is evaluated only for the fields that reach the wire."""
        tp = self.scope.resolve(self.annotation)
        return self.scope.resolve(tp.type) if isinstance(tp, dataclasses.InitVar) else tp

    def resolve_or_any(self) -> Any:
        try:
            return self.resolve()
        except Unsupported:
            return Any


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def has_fields(cls: type) -> bool:
    return (
        attrs.has(cls) or dataclasses.is_dataclass(cls) or is_typeddict(cls) or is_named_tuple(cls)
    )


def fields_of(tp: Any) -> list[Field]:
    cls, by_class = get_origin(tp) or tp, scopes(tp)
    if is_typeddict(cls):
        return list(_typed_dict_fields(cls, by_class))
    # An inherited annotation is evaluated where it was written.
    by_name = {
        name: by_class[base]
        for base in reversed(cls.__mro__)
        if base in by_class
        for name in _declared_names(base)
    }
    for base in cls.__mro__:  # A dataclass may inherit from an attrs class, or the reverse.
        if "__attrs_attrs__" in vars(base):
            return list(_attrs_fields(cls, by_name))
        if "__dataclass_fields__" in vars(base):
            return list(_dataclass_fields(cls, by_name))
    return list(_named_tuple_fields(cls, by_name))


def place_of(wanted: Any, root: Any) -> str | None:
    """The first field, as `Class.field`, by which `root` leads to the wanted type."""
    pending: list[tuple[Any, str | None]] = [(root, None)]
    seen = set()
    for tp, place in pending:
        if tp == wanted:
            return place
        pending += [(argument, place) for argument in get_args(tp)]
        cls = get_origin(tp) or tp
        if isinstance(cls, type) and has_fields(cls) and cls not in seen:
            seen.add(cls)
            pending += [(f.resolve_or_any(), f"{cls.__name__}.{f.name}") for f in fields_of(tp)]
    return None


def _declared_names(cls: type) -> list[str]:
    if "__attrs_attrs__" in vars(cls):
        return [a.name for a in attrs.fields(cls) if not a.inherited]
    return list(vars(cls).get("_fields") or own_annotations(cls))


def _attrs_fields(cls: type, scope_of: dict[str, Scope]) -> Iterator[Field]:
    for a in attrs.fields(cls):
        yield Field(
            name=a.name,
            alias=a.alias,
            annotation=Any if a.type is None else a.type,
            scope=scope_of[a.name],
            default=a.default,
            init=a.init,
            converter=a.converter,
            validator=a.validator,
            metadata=a.metadata,
        )


def _dataclass_fields(cls: Any, scope_of: dict[str, Scope]) -> Iterator[Field]:
    stored = {f.name for f in dataclasses.fields(cls)}
    for name, f in cls.__dataclass_fields__.items():
        if name not in stored and _is_class_variable(f.type):
            continue
        default = attrs.NOTHING if f.default is dataclasses.MISSING else f.default
        if f.default_factory is not dataclasses.MISSING:
            default = attrs.Factory(f.default_factory)
        yield Field(
            name=name,
            alias=name,
            annotation=f.type,
            scope=scope_of[name],
            default=default,
            init=f.init,
            stored=name in stored,
            metadata=f.metadata,
        )


def _is_class_variable(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return annotation.partition("[")[0].endswith("ClassVar")
    return (get_origin(annotation) or annotation) is ClassVar


def _named_tuple_fields(cls: Any, scope_of: dict[str, Scope]) -> Iterator[Field]:
    annotations = own_annotations(next(base for base in cls.__mro__ if "_fields" in vars(base)))
    for name in cls._fields:
        yield Field(
            name=name,
            alias=name,
            annotation=annotations.get(name, Any),
            scope=scope_of[name],
            default=cls._field_defaults.get(name, attrs.NOTHING),
        )


def _typed_dict_fields(cls: Any, by_class: dict[type, Scope]) -> Iterator[Field]:
    # A TypedDict repeats the annotations of its bases, so the last class that has one wrote it.
    written = {
        (name, repr(annotation)): scope
        for base, scope in by_class.items()
        for name, annotation in own_annotations(base).items()
    }
    for name, annotation in own_annotations(cls).items():
        scope = written[name, repr(annotation)]
        required = _is_required(scope.resolve(annotation), name in cls.__required_keys__)
        default = attrs.NOTHING if required else attrs.Factory(object)
        yield Field(name=name, alias=name, annotation=annotation, scope=scope, default=default)


def _is_required(tp: Any, otherwise: bool) -> bool:
    """`__required_keys__` cannot see a qualifier in a string annotation."""
    while get_origin(tp) in (Annotated, ReadOnly):
        tp = get_args(tp)[0]
    return get_origin(tp) is Required or (otherwise and get_origin(tp) is not NotRequired)
