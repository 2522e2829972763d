"""The fields of dataclasses, TypedDicts and named tuples, in one form."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, NotRequired, Required, get_args, get_origin

from standard_tool._docstrings import Docstring
from standard_tool._schemas._annotations import is_record, is_typed_dict, own_annotations
from standard_tool._schemas._fields import FieldOptions, field_options
from standard_tool._schemas._types._field_markers import is_hidden, is_read_only
from standard_tool._schemas._types._markers import description_in
from standard_tool._schemas._types._scopes import Scope, field_scopes
from standard_tool.errors import SchemaError

_LIBRARIES_OF_BASES = ("builtins", "typing", "abc", "pydantic", "msgspec", "marshmallow")


@dataclass(frozen=True)
class Field:
    """A field as its class declares it.

    Attributes:
        name: Its Python name.
        annotation: Its type as written. `TypeReader.field` evaluates it.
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
    _owner: Any = dataclasses.field(default=None, repr=False, compare=False, kw_only=True)

    @cached_property
    def options(self) -> FieldOptions:
        """What its markers say: whether it is hidden, renamed, not settable or filled in.

        Raises:
            SchemaError: Its annotation cannot be evaluated.
        """
        scope = field_scopes(self._owner).get(self.name) or Scope.of(self._owner)
        return field_options(scope.resolve(self.annotation, lenient=True), self.default)[1]


def fields_of(annotation: Any) -> list[Field] | None:
    """List the fields of a dataclass, a TypedDict or a named tuple, inherited ones included.

    Args:
        annotation: The class, which may be subscripted.

    Returns:
        Its fields in order, or None if it is none of these.
    """
    cls = get_origin(annotation) or annotation
    if not (isinstance(cls, type) and is_record(cls)):
        return None
    if is_typed_dict(cls):
        found = _typed_dict_fields(cls)
    else:
        found = _dataclass_fields(cls) if dataclasses.is_dataclass(cls) else _tuple_fields(cls)
    return [dataclasses.replace(field, _owner=annotation) for field in found]


def _dataclass_fields(cls: Any) -> Iterator[Field]:
    stored = {field.name for field in dataclasses.fields(cls)}
    for name, field in cls.__dataclass_fields__.items():
        if name in stored or not _is_class_variable(field.type):
            required = field.default is MISSING and field.default_factory is MISSING
            yield Field(
                name,
                field.type,
                required,
                field.default,
                field.init,
                name in stored,
                field.metadata,
                None if field.default_factory is MISSING else field.default_factory,
            )


def _is_class_variable(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return annotation.partition("[")[0].endswith("ClassVar")
    return (get_origin(annotation) or annotation) is ClassVar


def _tuple_fields(cls: Any) -> Iterator[Field]:
    annotations = own_annotations(next(base for base in cls.__mro__ if "_fields" in vars(base)))
    for name in cls._fields:
        default = cls._field_defaults.get(name, MISSING)
        yield Field(name, annotations.get(name, Any), default is MISSING, default)


def _typed_dict_fields(cls: Any) -> Iterator[Field]:
    scopes = field_scopes(cls)
    for name, annotation in own_annotations(cls).items():
        required = name in cls.__required_keys__
        # `__required_keys__` cannot see a qualifier in a string annotation.
        with suppress(SchemaError):  # It is raised again, with its place, when the field is read.
            outer = scopes[name].resolve(annotation)
            while get_origin(outer) is Annotated or is_read_only(outer):
                outer = get_args(outer)[0]
            qualifier = get_origin(outer)
            required = qualifier is Required or (required and qualifier is not NotRequired)
        yield Field(name, annotation, required)


def hidden_fields(annotation: Any) -> frozenset[str]:
    """Find the fields that a marker in `Annotated` keeps out of results.

    The markers are pydantic's `Field` with `exclude` or `exclude_if`, and a marshmallow field with
    `load_only`. A bridge that dumps plain dataclasses itself must leave these fields out.

    Args:
        annotation: A dataclass or a TypedDict, which may be subscripted.

    Returns:
        Their Python names. Any other class has none.
    """
    cls, found = get_origin(annotation) or annotation, set()
    if dataclasses.is_dataclass(cls) or is_typed_dict(cls):
        scopes = field_scopes(annotation)
        for field in fields_of(annotation) or ():
            with suppress(KeyError, SchemaError):  # Its library may see names that are not here.
                if is_hidden(scopes[field.name].resolve(field.annotation)):
                    found.add(field.name)
    return frozenset(found)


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
    annotations = {k: v for base in reversed(cls.__mro__) for k, v in own_annotations(base).items()}
    for name in scopes:
        with suppress(SchemaError):  # Its library may see names that are not in scope here.
            found[name] = description_in(scopes[name].resolve(annotations[name]))
    found |= {f.name: text for f in fields_of(cls) or () if (text := described_in_metadata(f))}
    return documented(cls) | {name: text for name, text in found.items() if text}


def described_in_metadata(field: Field) -> str | None:
    text = field.metadata.get("description", field.metadata.get("doc"))
    return text if isinstance(text, str) else None


def documented(cls: type) -> dict[str, str]:
    """What the docstrings of a class and its bases say of each attribute."""
    found: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        text = vars(base).get("__doc__")
        is_library = base.__module__.partition(".")[0] in _LIBRARIES_OF_BASES
        if isinstance(text, str) and not is_library and not text.startswith(f"{base.__name__}("):
            docstring = Docstring(text)
            names = set(re.findall(r"\w+", text))
            found |= {name: entry for name in names if (entry := docstring.description_of(name))}
    return found
