"""All that the bridge knows of attrs and cattrs beyond their public API.

Neither library can be asked what a validator demands or what a hook puts on the wire, so that is
read from the objects. `self_check` fails loudly if a release has moved any of it.
"""

import inspect
import re
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from traceback import walk_tb
from types import FrameType, FunctionType
from typing import Any, Literal, NamedTuple, get_origin

import attrs
import cattrs
import msgspec
from attrs import validators as v
from cattrs import gen, strategies
from cattrs.gen import typeddicts
from typing_extensions import is_typeddict

from standard_tool import SchemaError

Hook = Callable[..., Any]
Mode = Literal["input", "output"]

Override = type(cattrs.override())
# attrs has no public way to make the Attribute that a validator must be called with.
BLANK_ATTRIBUTE = attrs.fields(attrs.make_class("Template", ["field"]))[0]

_IN: Any = v.in_(())
# By a sample of each built-in validator: its kind, and the attributes that hold its arguments.
_RULES = {
    type(v.and_()): "and_ _validators",
    type(v.or_(_IN, _IN)): "or_ validators",
    type(v.not_(_IN)): "not_ validator exc_types",
    type(v.optional(_IN)): "optional validator",
    type(v.instance_of(int)): "instance_of type",
    type(_IN): "in_ options",
    type(v.ge(0)): "bound compare_op bound",
    type(v.min_len(0)): "min min_length",
    type(v.max_len(0)): "max max_length",
    type(v.matches_re("")): "matches_re pattern match_func",
    type(v.deep_iterable(_IN)): "deep_iterable iterable_validator member_validator",
    type(v.deep_mapping(_IN, _IN)): "deep_mapping mapping_validator key_validator value_validator",
    type(v.is_callable()): "is_callable",
}
_PRESETS = re.compile(r"cattrs\.preconf\.(json|ujson|orjson|msgspec)")
# Hooks from these modules, as from the presets, give a type its usual wire form.
_STOCK = re.compile(r"cattrs\.(converters|cols|enums|fns|gen|preconf|typealiases)")
_COLLECTIONS = (list, tuple, set, frozenset, deque, sorted)
_PASSTHROUGH = "configure_union_passthrough"
_TAGGED = "configure_tagged_union"
_TAGGED_SUBCLASSES = "_include_subclasses_with_union_strategy"
_SUBCLASSES = "_include_subclasses_without_union_strategy"


def rule_of(validator: Any) -> tuple[Any, ...]:
    """A built-in validator's kind, followed by its arguments. Empty for any other validator."""
    words = _RULES.get(type(validator), "").split()
    return *words[:1], *(getattr(validator, name) for name in words[1:])


def frames_of(error: Exception) -> list[FrameType]:
    return [frame for frame, _ in walk_tb(error.__traceback__)]


def is_cattrs_code(frame: FrameType) -> bool:
    """cattrs generates functions outside any module."""
    return str(frame.f_globals.get("__name__", "cattrs")).partition(".")[0] == "cattrs"


def is_generated(hook: Any) -> bool:
    """Whether cattrs made this hook from a class's fields, so that it can be read."""
    return _is_compiled(hook) and hasattr(hook, "overrides")


def is_custom(hook: Any) -> bool:
    """Whether a hook's wire form is up to the user's own code."""
    if inspect.ismethod(hook) and hook.__name__ in ("structure", "unstructure"):
        return not isinstance(hook.__self__, cattrs.BaseConverter)
    if hook in (None, dict, msgspec.convert, msgspec.to_builtins, *_COLLECTIONS):
        return False
    if isinstance(hook, partial) and hook.func is defaultdict:
        return False
    is_stock = _is_compiled(hook) or is_preset(hook) or _STOCK.fullmatch(_module_of(hook))
    return not (is_stock or _comes_from(hook, _PASSTHROUGH))


def spillover(hook: Any) -> Any:
    """The type that the passthrough strategy hands the rest of a union to, or None."""
    return _defaults(hook).get("spillover") if _comes_from(hook, _PASSTHROUGH) else None


def is_preset(hook: Any) -> bool:
    """Whether a hook is from one of cattrs' preconfigured JSON converters."""
    return bool(_PRESETS.fullmatch(_module_of(hook)))


def wants_objects(hook: Any) -> bool:
    """Whether a structure hook expects its format, such as YAML, to have parsed the dates."""
    return _comes_from(hook, "validate_datetime", "validate_date")


def prints_keys(hook: Any) -> bool:
    """Whether a mapping's unstructure hook calls `str` on each key, as orjson's preset does."""
    return _is_compiled(hook) and hook.__globals__.get("__cattr_k_u") is str


def takes_for_mapping(hook: Any, tp: Any) -> bool:
    """Whether a TypedDict is dumped as any mapping is, with no regard to its keys' types."""
    is_for_mappings = _is_compiled(hook) and hook.__name__ == "unstructure_mapping"
    return is_for_mappings and is_typeddict(get_origin(tp) or tp)


def has_own_form(hook: Any, tp: Any, converter: Any, mode: Mode) -> bool:
    """Whether a hook gives its type a wire form that is neither the usual one nor readable."""
    if takes_for_mapping(hook, tp):
        return False
    if is_typeddict(get_origin(tp) or tp) and _is_compiled(hook) and not is_generated(hook):
        # cattrs 25.1 does not record a TypedDict's overrides, which then show only in its code.
        make = typeddicts.make_dict_structure_fn, typeddicts.make_dict_unstructure_fn
        return bool(hook.__code__ != make[mode == "output"](tp, converter).__code__)
    is_array = attrs.has(tp) and converter.unstruct_strat is cattrs.UnstructureStrategy.AS_TUPLE
    is_base85 = tp is bytes and is_preset(hook) and not _module_of(hook).endswith("msgspec")
    return is_custom(hook) or (is_array and not is_generated(hook)) or is_base85


def prefers_field_converters(converter: cattrs.BaseConverter | None) -> bool:
    return bool(converter and converter._prefer_attrib_converters)


def collection_override(converter: cattrs.BaseConverter, cls: Any) -> Hook | None:
    """The function that a collection is dumped with, unless that keeps it a collection."""
    if not isinstance(converter, cattrs.Converter):
        return None
    function: Hook | None = converter._unstruct_collection_overrides.get(cls)
    alike = (dict, OrderedDict) if function and issubclass(cls, Mapping) else _COLLECTIONS
    return None if function in alike else function


def key_in(hook: Any, name: str) -> str:
    """The key that a class's hook uses for a field."""
    return getattr(hook, "overrides", {}).get(name, cattrs.override()).rename or name


def override_in(generated: Any, mode: Mode, field: Any, position: int) -> Any:
    """How a generated hook treats a field. Most options show only in the hook's parameters."""
    given, held = generated.overrides.get(field.name, cattrs.override()), _defaults(generated)
    prefix = "__c_structure_" if mode == "input" else "__c_unstr_"
    hook = held.get(f"{prefix}{field.name}", held.get(f"{prefix}{position}"))  # In a TypedDict.
    is_used = hook or (mode == "output" and field.name in generated.__code__.co_names)
    omit = False if is_used and not field.init else given.omit
    loads = None if isinstance(hook, type) else hook  # A class stands for the hook that calls it.
    return cattrs.override(f"__c_def_{field.name}" in held, given.rename, omit, loads, hook)


def departs_from(hook: Any, usual: Any) -> bool:
    """Whether a field's hook has user code or renames that its type's usual one lacks."""
    # It has if it is an override, or was made by another converter or before a change to this one.
    known = [getattr(part, "__code__", part) for part in _parts(usual)]
    twins = {part.__name__: part for part in _parts(usual) if is_generated(part)}
    for part in _parts(hook):
        if not is_generated(part) and getattr(part, "__code__", part) not in known:
            return True
        if is_generated(part) and (twin := twins.get(part.__name__, part)) is not part:
            own, its = _defaults(part), _defaults(twin)
            masks = (departs_from(own[n], its.get(n)) for n in own if n.startswith("__c_unstr_"))
            if part.__code__.co_consts != twin.__code__.co_consts or any(masks):
                return True
    return False


def _parts(hook: Any) -> Iterator[Any]:
    """The custom and generated hooks that a stock hook, such as that of a list, hands over to."""
    if is_custom(hook) or is_generated(hook):
        yield hook
    elif isinstance(hook, FunctionType):
        held = [*(hook.__defaults__ or ()), *(c.cell_contents for c in hook.__closure__ or ())]
        for part in [*held, *hook.__globals__.values()] if _is_compiled(hook) else held:
            if part is not hook and (inspect.isroutine(part) or isinstance(part, partial)):
                yield from _parts(part)


class Tag(NamedTuple):
    key: str
    value: Any
    required: bool


def strategy_members(tp: Any, mode: Mode, hook_of: Hook) -> list[tuple[Any, Hook, Tag | None]]:
    """The classes that a tagged union or `include_subclasses` lets `tp` be, with their hooks."""
    hook, structure, unstructure = hook_of(tp, mode), hook_of(tp, "input"), hook_of(tp, "output")
    members = []
    if _comes_from(hook, _SUBCLASSES):
        for subclass in tp.__subclasses__():  # First, since their data has all their base's keys.
            members += strategy_members(subclass, mode, hook_of)
        members.append((tp, _settings(hook)["_base_hook"], None))
    elif _comes_from(unstructure, _TAGGED) and _comes_from(structure, _TAGGED, _TAGGED_SUBCLASSES):
        settings = _settings(structure) | _settings(unstructure)
        for cls, value in settings["_cl_to_tag"].items():
            if not isinstance(tp, type) or (isinstance(cls, type) and issubclass(cls, tp)):
                tag = Tag(settings["_tag_name"], value, cls != settings.get("_default"))
                members.append((cls, _member_hook(hook, cls, value), tag))
    return members


def _member_hook(hook: Hook, cls: Any, tag: Any) -> Hook:
    """Tagged subclasses wrap a class's own hook once for each of its bases."""
    while _comes_from(hook, _TAGGED, _TAGGED_SUBCLASSES):
        settings = _settings(hook)
        if by_class := settings.get("_exact_cl_unstruct_hooks"):
            member = by_class[cls]
        else:
            member = (settings.get("_tag_to_cl") or settings["_tag_to_hook"])[tag]
        hook = _settings(member)["_h"]
    return hook


def _settings(hook: Hook) -> dict[str, Any]:
    """A strategy keeps what it was given only as the default arguments of its hooks."""
    held = _defaults(hook)
    return _settings(held["_s"]) if _comes_from(hook, _TAGGED_SUBCLASSES) else held


def _defaults(function: Any) -> dict[str, Any]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return dict(zip(reversed(names), reversed(function.__defaults__ or ()), strict=False))


def _comes_from(hook: Any, *functions: str) -> bool:
    owner = str(getattr(hook, "__qualname__", "")).partition(".<locals>.")[0]
    return owner in functions and _module_of(hook).startswith("cattrs.")


def _module_of(hook: Any) -> str:
    """Not `__module__`, which `functools.wraps` copies to a user's wrapper."""
    return str(getattr(hook, "__globals__", {}).get("__name__"))


def _is_compiled(hook: Any) -> bool:
    is_outside_modules = isinstance(hook, FunctionType) and "__name__" not in hook.__globals__
    return is_outside_modules and hook.__name__.startswith(("structure_", "unstructure_"))


@cache
def self_check() -> None:
    """Read a sample of everything that could otherwise change without an exception."""
    try:
        failed = [name for name, holds in _expectations() if not holds]
    except Exception as error:
        failed = [repr(error)]
    if failed:
        raise SchemaError(
            f"this release of cattrs has changed its hooks ({', '.join(failed)}), so a converter "
            "cannot be described; upgrade standard-tool, or install an earlier cattrs"
        )


def _expectations() -> Iterator[tuple[str, bool]]:
    def hook_of(tp: Any, mode: Mode) -> Any:
        return (c.get_structure_hook if mode == "input" else c.get_unstructure_hook)(tp)

    c = cattrs.Converter()
    c.register_structure_hook(complex, max)
    c.register_unstructure_hook(complex, max)  # Any function will do.
    field = attrs.field(type=list[complex], init=False, default=None)
    one, two = (attrs.make_class(name, {"x": field}) for name in ("One", "Two"))
    options: Any = {"x": cattrs.override(rename="y"), "_cattrs_include_init_false": True}
    hooks: dict[Mode, Any] = {
        "input": gen.make_dict_structure_fn(one, c, **options),
        "output": gen.make_dict_unstructure_fn(one, c, _cattrs_omit_if_default=True, **options),
    }
    strategies.configure_tagged_union(one | two, c, default=two)
    for mode, hook in hooks.items():
        yield "generated hooks", is_generated(hook) and not is_custom(hook)
        found = override_in(hook, mode, attrs.fields(one).x, 0)
        yield "fields", attrs.astuple(found)[:3] == (mode == "output", "y", False)
        yield "hooks of fields", set(_parts(found.struct_hook)) == {max}
        stock = (int, Any, int | None, Literal[1], set[int], tuple[int, str], dict[str, int])
        yield "stock hooks", not any(is_custom(hook_of(tp, mode)) for tp in stock)
        tags = [tag for *_, tag in strategy_members(one | two, mode, hook_of)]
        yield "tagged unions", tags == [("_type", "One", True), ("_type", "Two", False)]
    # Not tried on a sample, because `include_subclasses` runs the garbage collector.
    module = inspect.getmodule(strategies.include_subclasses)
    yield "subclasses", hasattr(module, _SUBCLASSES) and hasattr(module, _TAGGED_SUBCLASSES)
