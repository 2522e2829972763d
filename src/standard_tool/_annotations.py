"""The one reader of annotations: forward references, type variables, qualifiers and aliases.

It knows Python's typing constructs and their backports, and nothing of JSON or of any validator.
"""

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import InitVar, dataclass, is_dataclass
from functools import cached_property, partial
from typing import (
    Annotated,
    Any,
    ClassVar,
    ForwardRef,
    Literal,
    NamedTuple,
    Never,
    NewType,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from typing_inspection import typing_objects
from typing_inspection.introspection import (
    UNKNOWN,
    AnnotationSource,
    inspect_annotation,
    is_union_origin,
)

from standard_tool.errors import SchemaError

_PLAIN = frozenset({str, int, float, bool, bytes, list, dict, type(None)})
# The modules of base classes that declare no field. BaseModel has many other annotations.
_WITHOUT_FIELDS = ("builtins", "typing", "pydantic.main", "msgspec", "msgspec._core")

# From Python 3.14, annotations are evaluated when they are read. An undefined name must not raise.
if sys.version_info >= (3, 14):
    from annotationlib import Format, call_evaluate_function, get_annotations

    own_annotations = partial(get_annotations, format=Format.FORWARDREF)
    signature_of = partial(inspect.signature, annotation_format=Format.FORWARDREF)

    def _written_value(alias: Any) -> Any:
        if not hasattr(alias, "evaluate_value"):  # The backport.
            return alias.__value__
        return call_evaluate_function(alias.evaluate_value, Format.FORWARDREF, owner=alias)

else:
    own_annotations = inspect.get_annotations
    signature_of = inspect.signature

    def _written_value(alias: Any) -> Any:
        return alias.__value__


def is_record(cls: type) -> bool:
    """Whether a class is a dataclass, a TypedDict or a named tuple."""
    return is_dataclass(cls) or is_typed_dict(cls) or typing_objects.is_namedtuple(cls)


def is_typed_dict(cls: Any) -> bool:
    """`typing.is_typeddict` does not know the backport's."""
    return hasattr(cls, "__required_keys__")


def extra_items(cls: Any) -> Any:
    """The type of the keys that a TypedDict does not name, or `Never` if it takes none."""
    others = getattr(cls, "__extra_items__", Never)
    return Never if typing_objects.is_noextraitems(others) else others


def is_alias(thing: Any) -> bool:
    """Whether this comes from a `type` statement, or from its backport."""
    return typing_objects.is_typealiastype(thing)


def is_union(annotation: Any) -> bool:
    return is_union_origin(get_origin(annotation))


def is_grouped(marker: Any) -> bool:
    """Whether a marker stands for the several that it yields, as annotated_types defines it."""
    return not isinstance(marker, type) and hasattr(
        marker, "__is_annotated_types_grouped_metadata__"
    )


def type_name(annotation: Any) -> str:
    return annotation.__name__ if isinstance(annotation, type) else repr(annotation)


def has_forward_reference(annotation: Any) -> bool:
    if type(annotation) is type:
        return False
    if isinstance(annotation, str | ForwardRef):
        return True
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        arguments = arguments[:1]
    return not typing_objects.is_literal(origin) and any(map(has_forward_reference, arguments))


class _Undefined(type):
    """The placeholder for a name that only type checkers import."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, item: Any) -> Any:
        return cls


def evaluate(
    annotation: Any, module: dict[str, Any], names: Mapping[str, Any]
) -> tuple[Any, list[str]]:
    """Evaluate the forward references in an annotation, given its global and its local names.

    Returns:
        The annotation, and the names in it that are undefined. Each of those is replaced by a
        placeholder, so that the markers around it can still be read.

    Raises:
        SchemaError: It is not a valid annotation.
    """
    # A class, because Final and ClassVar are refused anywhere else.
    holder = type("Holder", (), {"__annotations__": {"value": annotation}})
    undefined: dict[str, type] = {}
    while True:
        try:
            hints = get_type_hints(holder, module, {**names, **undefined}, include_extras=True)
        except Exception as error:
            name = error.name if isinstance(error, NameError) else None
            if name and name not in undefined:
                undefined[name] = _Undefined(name, (), {})
                continue
            cause = f"name {next(iter(undefined))!r} is not defined" if undefined else error
            raise SchemaError(
                f"the annotation {annotation!r} cannot be evaluated ({cause})"
            ) from error
        return hints["value"], list(undefined)


def _globals_of(module: str) -> dict[str, Any]:
    return getattr(sys.modules.get(module), "__dict__", {})


@dataclass(frozen=True)
class Scope:
    """Where an annotation was written: in a module, and perhaps in a class or an alias."""

    module: str = "builtins"
    owner: Any = None
    """That class or alias, which may be subscripted."""

    @classmethod
    def of(cls, owner: Any) -> "Scope":
        return cls((get_origin(owner) or owner).__module__, owner)

    @cached_property
    def _names(self) -> dict[str, Any]:
        if (owner := get_origin(self.owner) or self.owner) is None:
            return {}
        names = {owner.__name__: owner}
        if isinstance(owner, type):
            names |= {key: value for key, value in vars(owner).items() if isinstance(value, type)}
        return names | {each.__name__: each for each in getattr(owner, "__type_params__", ())}

    def resolve(self, annotation: Any, *, lenient: bool = False) -> Any:
        """Evaluate forward references and fill in type variables.

        An undefined name is a `SchemaError`, or with `lenient` becomes a placeholder class.
        """
        if has_forward_reference(annotation):
            written = annotation
            annotation, undefined = evaluate(written, _globals_of(self.module), self._names)
            if undefined and not lenient:
                raise self._undefined(written, undefined[0])
        if not (generic := get_origin(self.owner)):
            return annotation
        declared = getattr(generic, "__parameters__", ())
        given = dict(zip(declared, get_args(self.owner), strict=False))
        if isinstance(annotation, TypeVar):
            return given.get(annotation, annotation)
        variables = getattr(annotation, "__parameters__", ()) if get_origin(annotation) else ()
        return annotation[tuple(given.get(v, v) for v in variables)] if variables else annotation

    def attached_to(self, annotation: Any) -> Any:
        """Add this scope as a marker, so that `Json = int | list["Json"]` can find its own name."""
        return Annotated[annotation, self] if has_forward_reference(annotation) else annotation

    def _undefined(self, annotation: Any, name: str) -> SchemaError:
        fix = (
            "give the type itself, or if it names itself, make it a `type` alias"
            if self.module == "builtins"
            else f"define its names at the top level of {self.module}, "
            "or for an attrs class call attrs.resolve_types"
        )
        cause = f"name {name!r} is not defined"
        return SchemaError(f"the annotation {annotation!r} cannot be evaluated ({cause}); {fix}")


def field_scopes(annotation: Any) -> Mapping[str, Scope]:
    """For each field of a class, the scope of the base that annotated it, or else the class's."""
    cls, scopes = get_origin(annotation) or annotation, _class_scopes(annotation)
    found: dict[str, Scope] = defaultdict(lambda: scopes[cls])
    if is_typed_dict(cls):  # It repeats its bases' annotations, so the last to have one wrote it.
        own = own_annotations(cls).items()
        for base, scope in scopes.items():
            found |= {item[0]: scope for item in own_annotations(base).items() if item in own}
        return found
    for base in filter(scopes.get, reversed(cls.__mro__)):
        found |= dict.fromkeys(own_annotations(base), scopes[base])
    return found


def _class_scopes(annotation: Any) -> dict[type, Scope]:
    """The scope of a class and of each of its bases, with type arguments handed down."""
    cls, scope = get_origin(annotation) or annotation, Scope.of(annotation)
    found = {cls: scope}
    for base in vars(cls).get("__orig_bases__", cls.__bases__):
        origin = get_origin(base) or base
        if isinstance(origin, type) and _may_declare_fields(origin):
            found |= _class_scopes(scope.resolve(base))
    return found


def _may_declare_fields(cls: type) -> bool:
    """False for a class in `_WITHOUT_FIELDS`. One made at run time may only claim to be there."""
    module = cls.__module__
    return module not in _WITHOUT_FIELDS or _globals_of(module).get(cls.__name__) is not cls


def field_annotations(cls: type) -> Iterator[tuple[type, str, Any]]:
    """Each annotation of a class and then of its bases, as (class, name, annotation as written)."""
    for base in filter(_may_declare_fields, cls.__mro__):
        for name, annotation in own_annotations(base).items():
            if not name.startswith("__"):
                yield base, name, annotation


def wire_annotation(function: Any, mode: Literal["input", "output"]) -> Any:
    """Find the type that a user's converting function says is on the wire.

    Args:
        function: A hook or a converter. It may be a partial.
        mode: `"input"` for the type of its first parameter, or `"output"` for what it returns.

    Returns:
        That annotation, evaluated, or `Any` if it has none that exists at run time.
    """
    try:
        signature = signature_of(function)
        annotation = signature.return_annotation
        if mode == "input":
            annotation = next(iter(signature.parameters.values())).annotation
        while isinstance(function, partial):
            function = function.func
        # It is evaluated alone, because the others may name what only type checkers import.
        scope = Scope(function.__module__)
        return Any if annotation is signature.empty else scope.resolve(annotation)
    except (ValueError, TypeError, NameError, AttributeError, StopIteration):
        return Any


class Unwrapped(NamedTuple):
    """An annotation, taken apart."""

    type: Any
    markers: tuple[Any, ...] = ()
    """The metadata of every `Annotated` around the type. The outermost is last, and wins."""
    qualifiers: frozenset[str] = frozenset()
    """Any of `required`, `not_required`, `read_only`, `class_var`, `init_var` and `final`."""

    @property
    def annotated(self) -> Any:
        """The annotation without its qualifiers."""
        return Annotated[self.type, *self.markers] if self.markers else self.type


def unwrap(annotation: Any, aliases: Literal["skip", "lenient"] = "lenient") -> Unwrapped:
    """Strip `Annotated` and qualifiers such as `Required`, however they are nested.

    A `type` alias that holds markers is looked through, unless `aliases` is `"skip"`. A bare
    `Final` has the type `Any`.
    """
    # Most annotations have nothing to strip, and this saves a tenth of a tool's definition.
    if _is_bare(annotation):
        return Unwrapped(annotation)
    if get_origin(annotation) is Annotated and _is_bare(annotation.__origin__):
        return Unwrapped(annotation.__origin__, annotation.__metadata__)
    found = inspect_annotation(
        annotation, annotation_source=AnnotationSource.ANY, unpack_type_aliases=aliases
    )
    base = Any if found.type is UNKNOWN else found.type
    return Unwrapped(base, tuple(found.metadata), frozenset(found.qualifiers))


def _is_bare(annotation: Any) -> bool:
    """Whether this is a class or a `Literal`, and so holds no qualifier, marker or alias."""
    if isinstance(annotation, type):
        return annotation is not InitVar
    return get_origin(annotation) is Literal


def _alias_value(annotation: Any) -> Any:
    """The value of an alias, which may be subscripted. Its names need not be defined."""
    alias = get_origin(annotation) or annotation
    try:
        value = _written_value(alias)
    except NameError as error:
        raise SchemaError(
            f"cannot resolve the alias {alias.__name__}: {error}; import it outside "
            "TYPE_CHECKING, or if it is the type of a context, put it in quotes"
        ) from None
    return Scope.of(annotation).resolve(value, lenient=True)


def without_aliases(annotation: Any) -> Any:
    """What a `type` alias stands for. Any other annotation is returned as it is."""
    seen = []
    while is_alias(alias := get_origin(annotation) or annotation) and alias not in seen:
        seen.append(alias)
        annotation = _alias_value(annotation)
    return annotation


def outer_markers(annotation: Any, seen: tuple[Any, ...] = ()) -> list[Any]:
    """The markers on a value itself, also behind aliases, unions and `NewType`s. Outermost last."""
    if _is_bare(annotation):
        return []
    base, markers, _ = unwrap(annotation, "skip")
    inner: tuple[Any, ...] = ()
    if is_union(base):
        inner = get_args(base)
    elif isinstance(base, NewType):
        inner = (base.__supertype__,)
    elif is_alias(alias := get_origin(base) or base) and alias not in seen:
        inner, seen = (_alias_value(base),), (*seen, alias)
    return [marker for part in inner for marker in outer_markers(part, seen)] + list(markers)


class Mention(NamedTuple):
    """A class, a marker or a default that occurs somewhere in a type."""

    thing: Any
    role: Literal["type", "marker", "default"]
    field: str = ""
    """The field that it is in, as `Class.name`, or else empty."""


Declared = tuple[Mapping[str, Any], tuple[Any, ...]]
"""What a class declares outside its annotations: its fields' defaults, and its type arguments."""


def declared_in_signature(cls: type) -> Declared:
    with suppress(NameError, TypeError, ValueError):
        parameters = signature_of(cls).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}, ()
    return {}, ()


def mentions(
    annotation: Any,
    enter: Callable[[type], bool],
    declared: Callable[[type], Declared] = declared_in_signature,
) -> Iterator[Mention]:
    """Walk `annotation`, and the fields of each class for which `enter` is true.

    A name that is undefined here is skipped: it is for the library to resolve, or to report.
    """
    seen: dict[Any, Any] = {}
    pending: list[tuple[Any, str, str]] = [(annotation, "", "")]
    while pending:
        thing, place, module = pending.pop()
        if (type(thing) is type and thing in _PLAIN) or type(thing) is _Undefined:
            continue
        if isinstance(thing, ForwardRef):
            thing = thing.__forward_arg__
        key = (thing, module) if isinstance(thing, str) else id(thing)
        if key in seen:
            continue
        seen[key] = thing  # Holding it keeps its id from being reused.
        origin, inner = get_origin(thing), get_args(thing)
        if isinstance(thing, str):
            with suppress(SchemaError):
                inner = (Scope(module).resolve(thing, lenient=True),)
        elif origin is Annotated:
            yield from (Mention(marker, "marker", place) for marker in inner[1:])
            inner = inner[:1]
        elif origin is ClassVar or typing_objects.is_literal(origin):
            continue
        elif origin is not None:
            inner = (origin, *inner)
        elif isinstance(thing, NewType):
            inner = (thing.__supertype__,)
        elif is_alias(thing):
            module = thing.__module__
            with suppress(NameError):
                inner = (_written_value(thing),)
        else:
            yield Mention(thing, "type", place)
            if isinstance(thing, type) and enter(thing):
                defaults, inner = declared(thing)
                for name, default in defaults.items():
                    if type(default) not in _PLAIN:
                        yield Mention(default, "default", f"{thing.__name__}.{name}")
                pending += [
                    (written, f"{thing.__name__}.{name}", base.__module__)
                    for base, name, written in reversed(list(field_annotations(thing)))
                ]
        pending += [(part, place, module) for part in reversed(inner)]
