"""What the user's converter says about a type.

cattrs has no public way to ask whether a hook is the user's, and asking for a class's stock hook
writes to the class. So this module reads the converter's private tables.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from functools import partial
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

import attrs
import cattrs
from cattrs.errors import StructureHandlerNotFoundError
from cattrs.fns import identity, raise_error
from cattrs.gen._consts import AttributeOverride

from standard_tool_bridges.attrs._annotations import Scope, Unsupported, is_union, type_name
from standard_tool_bridges.attrs._fields import Field, place_of
from standard_tool_bridges.attrs._shapes import Mode

Hook = Callable[..., Any]

_JSON_PRESETS = {f"cattrs.preconf.{name}" for name in ("json", "ujson", "orjson", "msgspec")}
# Hooks from these modules give the wire forms that the bridge has without them.
_STOCK_MODULES = {"cattrs.converters", "cattrs.fns", "cattrs.preconf", *_JSON_PRESETS}
_NEUTRAL = cattrs.override()


@dataclass(frozen=True)
class Layout:
    """How the fields of a class are put on the wire."""

    overrides: Mapping[str, AttributeOverride] = field(default_factory=dict)
    type_overrides: Mapping[Any, AttributeOverride] = field(default_factory=dict)
    omit_if_default: bool = False
    uses_alias: bool = False

    def includes(self, field: Field) -> bool:
        omit = self.overrides.get(field.name, _NEUTRAL).omit
        if omit is None and not field.init:
            return any(marker.omit is False for marker in _markers(field.resolve_or_any()))
        return not omit

    def override(self, field: Field, tp: Any) -> AttributeOverride:
        if field.name in self.overrides:
            return self.overrides[field.name]
        by_type = [override for key, override in self.type_overrides.items() if key == tp]
        return next(iter(by_type + _markers(tp)), _NEUTRAL)


class Hooks:
    """One direction of a converter, or of none."""

    def __init__(self, converter: cattrs.BaseConverter | None, mode: Mode) -> None:
        self.converter: Any = converter
        self.mode = mode
        self.forbids_extra_keys: bool = getattr(converter, "forbid_extra_keys", False)
        self.prefers_field_converters = bool(converter and converter._prefer_attrib_converters)

    def find(self, tp: Any) -> Hook | None:
        """The hook that the user registered for this type, in cattrs' order of precedence."""
        converter = self.converter
        if converter is None or tp in (Any, NoneType):
            return None
        if self.mode == "input":
            table, stock = converter._structure_func, converter._struct_copy_skip
        else:
            table, stock = converter._unstructure_func, converter._unstruct_copy_skip
        if found := _by_class(table._single_dispatch, tp):
            owner, hook = found
            return None if _is_stock(hook, tp) or _is_accidental_base(owner, tp) else hook
        registered = table._function_dispatch._handler_pairs[:-stock]
        for matches, hook, is_factory, takes_converter in registered:
            if not _matches(matches, tp):
                continue
            if is_factory and not _is_stock(hook, tp):
                hook = _call_factory(hook, tp, *[converter] * takes_converter)
            return None if _is_stock(hook, tp) else hook
        if self.mode == "input" and is_union(tp):
            return next((h for t, h in converter._union_struct_registry.items() if t == tp), None)
        if attrs.has(tp) and converter.unstruct_strat is cattrs.UnstructureStrategy.AS_TUPLE:
            return self.fallback(tp)
        return None

    def fallback(self, tp: Any) -> Hook | None:
        """The converter's last word on a type that the bridge does not know."""
        if self.converter is None:
            return None
        try:
            if self.mode == "input":
                hook: Hook = self.converter.get_structure_hook(tp, cache_result=False)
            else:
                hook = self.converter.get_unstructure_hook(tp, cache_result=False)
        except StructureHandlerNotFoundError:
            return None
        return None if hook in (identity, raise_error) else hook

    def facing(self, mode: Mode) -> "Hooks":
        return Hooks(self.converter, mode)

    def layout(self, hook: Hook | None, fields: list[Field]) -> Layout:
        """The layout that a generated hook gives a class, or else the converter's settings."""
        uses_alias = self.converter is None or getattr(self.converter, "use_alias", False)
        if hook is None:
            return Layout(
                type_overrides=getattr(self.converter, "type_overrides", {}),
                omit_if_default=getattr(self.converter, "omit_if_default", False),
                uses_alias=uses_alias,
            )
        # The `_cattrs_` options are not kept on the hook, but show in its code.
        code = hook.__code__
        overrides = dict(hook.overrides)  # type: ignore[attr-defined]
        for f in fields:
            changes = {}
            used = f.name in code.co_names or f"__c_structure_{f.name}" in code.co_varnames
            if used and not f.init:
                changes["omit"] = False
            if f"__c_def_{f.name}" in code.co_varnames:
                changes["omit_if_default"] = True
            if changes:
                overrides[f.name] = attrs.evolve(overrides.get(f.name, _NEUTRAL), **changes)
        return Layout(overrides, uses_alias=uses_alias)

    def key_of(self, cls: Any, name: str) -> str | None:
        """The key that the converter itself reads a field from, if it has renamed it."""
        overrides = getattr(self.find(cls), "overrides", {})
        return overrides.get(name, _NEUTRAL).rename  # type: ignore[no-any-return]


def is_generated(hook: Hook) -> bool:
    """Whether cattrs made this hook from a class's fields, so that it can be read."""
    code = getattr(hook, "__code__", None)
    return bool(code and code.co_filename.startswith("<cattrs ") and hasattr(hook, "overrides"))


def wire_annotation(function: Any, mode: Mode) -> Any:
    """What a hook or a field converter says that it takes or, for output, that it returns."""
    if getattr(function, "__module__", None) in _JSON_PRESETS:
        return str  # Only their hooks for bytes are in use.
    try:
        signature = inspect.signature(function)
        annotation = signature.return_annotation
        if mode == "input":
            annotation = next(iter(signature.parameters.values())).annotation
        if annotation is signature.empty:
            return Any
        while isinstance(function, partial):
            function = function.func
        return Scope(function.__module__).resolve(annotation)
    except (ValueError, TypeError, NameError, AttributeError, StopIteration, Unsupported):
        return Any  # A builtin, or a name imported only for type checking.


def _is_stock(hook: Any, tp: Any) -> bool:
    module = getattr(hook, "__module__", None)
    if tp is bytes and module in _JSON_PRESETS and module != "cattrs.preconf.msgspec":
        return False  # base85
    return (
        hook is str or module in _STOCK_MODULES or comes_from(hook, "configure_union_passthrough")
    )


def comes_from(hook: Any, strategy: str) -> bool:
    return str(getattr(hook, "__qualname__", "")).startswith(f"{strategy}.<locals>.")


def _by_class(dispatcher: Any, tp: Any) -> tuple[type | None, Any] | None:
    """The hook registered for a class or for a base of it, with that class."""
    if not isinstance(tp, type):
        return None
    owner = next((base for base in tp.__mro__[:-1] if base in dispatcher.registry), None)
    try:
        hook = dispatcher.dispatch(tp)
    except TypeError:  # A hook on a TypedDict breaks every lookup but the exact one.
        hook = dispatcher.registry[owner or object]
    return None if hook is dispatcher.registry[object] else (owner, hook)


def _is_accidental_base(base: type | None, cls: type) -> bool:
    """A hook on `int` also catches bool and IntEnum, and one on `date` catches datetime."""
    return base in (int, float, str, date) and (issubclass(cls, Enum) or cls in (bool, datetime))


def _matches(predicate: Callable[[Any], bool], tp: Any) -> bool:
    try:
        return predicate(tp)
    except Exception:  # As in cattrs, a predicate need not expect every kind of type.
        return False


def _call_factory(factory: Hook, tp: Any, *converter: Any) -> Any:
    try:
        return factory(tp, *converter)
    except StructureHandlerNotFoundError as error:
        problem = Unsupported(
            f"the converter's hook factory for {type_name(tp)} finds no hook for "
            f"{type_name(error.type_)}; register a structure hook for it on the converter"
        )
        problem.place = place_of(error.type_, tp)
        raise problem from error
    except NameError as error:
        raise Unsupported(
            f"the converter cannot evaluate the annotations of {type_name(tp)} ({error}); "
            "call attrs.resolve_types on the class first"
        ) from error


def _markers(tp: Any) -> list[AttributeOverride]:
    markers = get_args(tp)[1:] if get_origin(tp) is Annotated else ()
    return [marker for marker in markers if isinstance(marker, AttributeOverride)]
