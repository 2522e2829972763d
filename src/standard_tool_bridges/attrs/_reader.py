"""Reads a type into shapes, for one direction."""

import re
from collections import Counter, OrderedDict, abc, defaultdict
from collections.abc import Callable
from functools import partial
from types import NoneType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Final,
    ForwardRef,
    Literal,
    LiteralString,
    NewType,
    NotRequired,
    Required,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

import cattrs
import typing_extensions

from standard_tool import SchemaError
from standard_tool_bridges.attrs._annotations import (
    Scope,
    Unsupported,
    is_alias,
    is_union,
    type_name,
)
from standard_tool_bridges.attrs._classes import class_shape
from standard_tool_bridges.attrs._containers import ARRAY_CLASSES, Array, Map, Row
from standard_tool_bridges.attrs._custom import hooked_shape, opaque_shape
from standard_tool_bridges.attrs._fields import has_fields
from standard_tool_bridges.attrs._hooks import Hook, Hooks, is_generated
from standard_tool_bridges.attrs._records import Variant
from standard_tool_bridges.attrs._scalars import choice_shape, is_json_scalar, scalar_shape
from standard_tool_bridges.attrs._shapes import NULL, Anything, Convert, Named, Shape
from standard_tool_bridges.attrs._unions import members_of, union_of

_QUALIFIERS = (ClassVar, Final, Required, NotRequired, typing_extensions.ReadOnly)
_ARRAYS: dict[type, type] = {
    **{cls: cls for cls in ARRAY_CLASSES},
    abc.Iterable: list,
    abc.Collection: list,
    abc.MutableSequence: list,
    abc.MutableSet: set,
    abc.Set: frozenset,
    # cattrs' choice for this depends on its version.
    abc.Sequence: type(cattrs.Converter().structure([], cast(Any, abc.Sequence[int]))),
}
_MAPS: dict[type, type] = {
    **{cls: cls for cls in (dict, OrderedDict, Counter, defaultdict)},
    abc.Mapping: dict,
    abc.MutableMapping: dict,
}
_MAX_NESTING = 50
_OTHER_LIBRARIES = ("__pydantic_validator__", "__struct_fields__", "_declared_fields")


class Reader:
    def __init__(self, hooks: Hooks) -> None:
        self.hooks = hooks
        self.mode = hooks.mode
        self.scope = Scope()
        self.keys: dict[tuple[type, str], str] = {}
        # Whether some field goes by its alias where the user's converter would use its name.
        self.departs_from_converter = False
        # How many times a wire form has had to be left open.
        self.unknowns = 0
        self._named: dict[Any, Named] = {}
        self._open: list[str] = []

    def read_root(self, tp: Any) -> Shape:
        try:
            return self.read(tp)
        except Unsupported as error:
            raise SchemaError(f"{error.place or type_name(tp)}: {error}") from None

    def key_of(self, cls: type, name: str) -> str:
        """The wire name of a field, also in a class that only a user's hook leads to."""
        return self.keys.get((cls, name)) or self.hooks.key_of(cls, name) or name

    def without_converter(self) -> "Reader":
        return Reader(Hooks(None, self.mode))

    def read(self, tp: Any, variant: Variant | None = None) -> Shape:
        tp = NoneType if tp is None else tp
        hook = self.hooks.find(tp)
        if hook and not is_generated(hook):
            return hooked_shape(self, tp, hook)
        origin, arguments = get_origin(tp) or tp, get_args(tp)
        if tp in (Any, object):
            return self.anything()
        if tp is NoneType:
            return NULL
        if origin is Annotated or origin in _QUALIFIERS:
            _refuse_markers(arguments[1:])
            return self.read(arguments[0] if arguments else Any)
        if origin is Literal:
            return _literal(arguments)
        if is_union(tp):
            return union_of(map(self.read, arguments))
        if isinstance(tp, TypeVar):
            return union_of(self.read(self.scope.resolve(t)) for t in _stand_ins(tp))
        if isinstance(tp, NewType):
            return self.read(tp.__supertype__)
        if tp is LiteralString:
            return self.read(str)
        if is_alias(tp):
            return self._alias(tp, origin.__name__, Scope.of(tp), lambda: origin.__value__)
        if isinstance(tp, str | ForwardRef):  # What is left of an alias that names itself.
            name = tp if isinstance(tp, str) else tp.__forward_arg__
            return self._alias((self.scope.module, name), name, self.scope, lambda: tp)
        if isinstance(origin, type) and has_fields(origin):
            return self.read_class(tp, hook, variant)
        if isinstance(origin, type) and (shape := self._builtin(tp, origin)):
            return shape
        return self._unknown(tp)

    def attempt(self, tp: Any, variant: Variant | None = None) -> Shape | None:
        """The shape of a type, or None if it has none."""
        named = dict(self._named)
        try:
            return self.read(tp, variant)
        except Unsupported:
            self._named = named
            return None

    def anything(self) -> Anything:
        self.unknowns += 1
        return Anything(dump=_DumpByClass(self.hooks))

    def read_class(self, tp: Any, hook: Hook | None, variant: Variant | None) -> Named:
        """`hook` is one that cattrs generated for the user, or None."""
        cls = get_origin(tp) or tp
        name = "_".join(getattr(t, "__name__", "") or repr(t) for t in (cls, *get_args(tp)))
        return self._link((tp, variant), name, cls, lambda: class_shape(self, tp, hook, variant))

    def _builtin(self, tp: Any, cls: type) -> Shape | None:
        arguments = get_args(tp)
        if cls is tuple and hasattr(tp, "__args__") and ... not in arguments:
            return Row(cls=tuple, items=tuple(map(self.read, arguments)), required=len(arguments))
        if cls in _ARRAYS:
            return self._array(cls, arguments[0] if arguments else Any)
        if cls in _MAPS:
            key, value = (*arguments, Any, Any)[:2]
            return self._map(cls, key, int if cls is Counter else value)
        return scalar_shape(cls)

    def _array(self, cls: type, item_type: Any) -> Array:
        item = self.read(item_type)
        if issubclass(cls, abc.Set) and not issubclass(item.cls, abc.Hashable):
            raise Unsupported(
                f"a set cannot hold {type_name(item_type)}, which is not hashable; "
                "use a list, or make the item's class frozen"
            )
        return Array(cls=cls, item=item, make=_ARRAYS[cls])

    def _map(self, cls: type, key_type: Any, value_type: Any) -> Map:
        key = self.read(key_type)
        is_class = any(isinstance(member, Named) for member in members_of(key))
        if is_class or key.wire_classes().isdisjoint({str, int, float}):
            raise Unsupported(
                f"{type_name(key_type)} cannot be the key of a JSON object; "
                "use a string, number, enum, date or UUID"
            )
        make: Convert = _MAPS[cls]
        if cls is defaultdict:
            make = partial(defaultdict, get_origin(value_type) or value_type)
        return Map(cls=cls, key=key, value=self.read(value_type), make=make)

    def _alias(self, key: Any, name: str, scope: Scope, value: Callable[[], Any]) -> Shape:
        def read() -> Shape:
            try:
                tp = value()
            except NameError as error:
                raise Unsupported(f"the alias {name} cannot be evaluated ({error})") from error
            self.scope = scope
            return self.read(scope.resolve(tp))

        shape = self._link(key, name, object, read)
        if shape.link.recursive:
            return shape
        self._named.pop(_hashable(key))
        return shape.target

    def _link(self, key: Any, name: str, cls: type, read: Callable[[], Shape]) -> Named:
        key = _hashable(key)
        if shape := self._named.get(key):
            shape.link.recursive |= shape.link.target is None
            return shape
        family = repr(cls) if cls is not object else name
        if self._open.count(family) > _MAX_NESTING:
            raise Unsupported("its type arguments grow without end; use a plainly recursive type")
        shape = self._named[key] = Named(cls=cls, name=re.sub(r"\W+", "_", name, flags=re.ASCII))
        scope = self.scope
        self._open.append(family)
        try:
            shape.link.target = read()
        finally:
            self._open.pop()
            self.scope = scope
        return shape

    def _unknown(self, tp: Any) -> Shape:
        cls = get_origin(tp) or tp
        if hook := self.hooks.fallback(tp):
            return opaque_shape(self, tp, hook)
        loading = self.hooks.facing("input")
        if self.mode == "output" and (loading.find(tp) or loading.fallback(tp)):
            return self.anything()  # cattrs too would leave the value as it is.
        if any(hasattr(cls, mark) for mark in _OTHER_LIBRARIES):
            raise Unsupported(
                f"{type_name(tp)} belongs to another library; make it an attrs class or a "
                "dataclass, or give it a parameter of its own"
            )
        raise Unsupported(
            f"{type_name(tp)} has no JSON form; use a supported type, give the field a converter, "
            "or pass AttrsSchema a cattrs converter that has hooks for it"
        )


class _DumpByClass:
    """Dumps a value of no declared type, in which instances may be at any depth."""

    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks
        self._dumpers: dict[type, Convert | None] = {}

    def __call__(self, value: Any) -> Any:
        if is_json_scalar(value):
            return value
        cls = type(value)
        if cls is dict:
            return {key: self(item) for key, item in value.items()}
        if cls in (list, tuple):
            return [self(item) for item in value]
        if cls not in self._dumpers:
            shape = Reader(self._hooks).attempt(cls)
            # A shape of Anything would only lead back here.
            known = shape and not isinstance(shape, Anything)
            self._dumpers[cls] = shape.dumper() if shape and known else None
        return dump(value) if (dump := self._dumpers[cls]) else value


def _literal(values: tuple[Any, ...]) -> Shape:
    others = tuple(value for value in values if value is not None)
    choices = [choice_shape(others, object, {})] if others else []
    return union_of([*choices, NULL] if None in values else choices)


def _stand_ins(variable: Any) -> tuple[Any, ...]:
    """What a type variable may be when it has been given no argument."""
    if getattr(variable, "has_default", bool)():
        return (variable.__default__,)
    return variable.__constraints__ or (variable.__bound__ or Any,)


def _refuse_markers(markers: tuple[Any, ...]) -> None:
    for marker in markers:
        if type(marker).__module__.partition(".")[0] in ("attr", "annotated_types"):
            raise Unsupported(
                f"attrs does not apply {marker!r} in Annotated; "
                "use attrs.field(validator=...) on a field of an attrs class"
            )


def _hashable(key: Any) -> Any:
    try:
        hash(key)
    except TypeError:  # Annotated takes any object.
        return repr(key)
    return key
