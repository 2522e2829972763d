"""All that the bridge knows of attrs and cattrs beyond their public API.

Neither library can be asked what a validator demands, what a hook puts on the wire or which field
an error is about. That is read from their objects and from tracebacks, and `self_check` fails
loudly if a release has changed any of it.
"""

import inspect
import re
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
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
from standard_tool.bridging import Field, fields_of
from standard_tool_bridges.attrs._types import is_class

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
    type(v.min_len(0)): "minimum min_length",
    type(v.max_len(0)): "maximum max_length",
    type(v.matches_re("")): "matches_re pattern match_func",
    type(v.deep_iterable(_IN)): "deep_iterable iterable_validator member_validator",
    type(v.deep_mapping(_IN, _IN)): "deep_mapping mapping_validator key_validator value_validator",
    type(v.is_callable()): "is_callable",
}
_PRESETS = re.compile(r"cattrs\.preconf\.(json|ujson|orjson|msgspec)")
# Hooks from these modules, as from the presets, give a type its usual wire form.
_STOCK = re.compile(r"cattrs\.(converters|cols|enums|fns|gen|preconf|typealiases)")
_COLLECTIONS = (list, tuple, set, frozenset, deque, sorted)
# A generated hook holds these as the defaults of parameters, whose names end with the field's.
_FIELD_HOOKS = ("__c_structure_", "__c_unstr_")
_USER_CODE = (*_FIELD_HOOKS, "__c_def_", "__c_conv_")
_PASSTHROUGH = "configure_union_passthrough"
_TAGGED = "configure_tagged_union"
_TAGGED_SUBCLASSES = "_include_subclasses_with_union_strategy"
_SUBCLASSES = "_include_subclasses_without_union_strategy"


def rule_of(validator: Any) -> tuple[Any, ...]:
    """A built-in validator's kind, followed by its arguments. Empty for any other validator."""
    if type(validator) is type(_IN) and isinstance(validator._original_options, set):
        return "in_", set(validator.options)  # attrs copies a set to a tuple, in no fixed order.
    words = _RULES.get(type(validator), "").split()
    return *words[:1], *(getattr(validator, name) for name in words[1:])


# Hooks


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


def dumps_as_mapping(hook: Any, tp: Any) -> bool:
    """Whether a TypedDict is dumped as any mapping is, with no regard to its keys' types."""
    is_for_mappings = _is_compiled(hook) and hook.__name__ == "unstructure_mapping"
    return is_for_mappings and is_typeddict(get_origin(tp) or tp)


def has_own_form(hook: Any, tp: Any, converter: Any, mode: Mode) -> bool:
    """Whether a hook gives its type a wire form that is neither the usual one nor readable."""
    if dumps_as_mapping(hook, tp):
        return False
    if is_typeddict(get_origin(tp) or tp) and _is_compiled(hook) and not is_generated(hook):
        return _is_overridden(hook, tp, converter, mode)
    is_array = is_class(tp) and converter.unstruct_strat is cattrs.UnstructureStrategy.AS_TUPLE
    is_base85 = tp is bytes and is_preset(hook) and not _module_of(hook).endswith("msgspec")
    return is_custom(hook) or (is_array and not is_generated(hook)) or is_base85


def _is_overridden(hook: Any, typed_dict: Any, converter: Any, mode: Mode) -> bool:
    """cattrs 25.1 does not record a TypedDict's overrides, so its hook is tried on a sample."""
    sample = {field.name: field.name for field in fields_of(typed_dict) or ()}
    if mode == "output":
        usual = typeddicts.make_dict_unstructure_fn(typed_dict, converter)
        return _dry_run(hook, sample) != sample or _fields_differ(hook, usual)
    with suppress(KeyError, cattrs.BaseValidationError):  # It looks for a renamed key.
        if _dry_run(hook, sample, typed_dict, each=lambda *_: None) == dict.fromkeys(sample):
            return _fields_differ(hook, typeddicts.make_dict_structure_fn(typed_dict, converter))
    return True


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


def override_in(generated: Any, mode: Mode, field: Field, position: int) -> Any:
    """How a generated hook treats a field. Most options show only in the hook's parameters."""
    given, held = generated.overrides.get(field.name, cattrs.override()), _defaults(generated)
    prefix = "__c_structure_" if mode == "input" else "__c_unstr_"
    hook = held.get(f"{prefix}{field.name}", held.get(f"{prefix}{position}"))  # In a TypedDict.
    omit = given.omit
    if mode == "output" and (dumped := _dumped(generated)):
        omit = field.name not in dumped.values()  # It may have been made from some fields only.
    elif hook and not field.init:
        omit = False
    loads = None if isinstance(hook, type) else hook  # A class stands for the hook that calls it.
    return cattrs.override(f"__c_def_{field.name}" in held, given.rename, omit, loads, hook)


def differs(hook: Any, usual: Any) -> bool:
    """Whether a field's hook has user code or renames that its type's usual one lacks."""
    # It has if it is an override, or was made by another converter or before a change to this one.
    known = list(_parts(usual))
    twins = {part.__name__: part for part in known if is_generated(part)}
    # A hook factory makes a new closure of one definition each time.
    definitions = [getattr(part, "__code__", part) for part in known]

    def is_new(part: Any) -> bool:
        if not is_generated(part):
            return getattr(part, "__code__", part) not in definitions
        if (twin := twins.get(part.__name__, part)) is part:
            return False
        return _keys(part) != _keys(twin) or (_is_dump(part) and _fields_differ(part, twin))

    return any(map(is_new, _parts(hook)))


def _is_dump(generated: Hook) -> bool:
    return generated.__name__.startswith("unstructure_")


def _fields_differ(hook: Any, usual: Any) -> bool:
    own, its = _defaults(hook), _defaults(usual)
    hooks = (name for name in own if name.startswith(_FIELD_HOOKS) and own[name] != its.get(name))
    return any(differs(own[name], its.get(name)) for name in hooks)


def _keys(generated: Any) -> tuple[Any, ...]:
    """What decides the keys that a generated hook reads or writes."""
    changes = {n: (o.rename, o.omit) for n, o in generated.overrides.items() if o.rename or o.omit}
    optional = {name for name in _defaults(generated) if name.startswith("__c_def_")}
    return changes, optional, _is_dump(generated) and _dumped(generated)


class _Names:
    """Stands for an instance of any class. Each field holds its own name."""

    def __getattr__(self, name: str) -> str:
        return name


@lru_cache(maxsize=1024)
def _dumped(generated: Any) -> dict[str, str]:
    """The keys that a generated unstructure hook writes, each with the name of its field."""
    with suppress(TypeError):  # A TypedDict's hook starts from a copy, and has no such list.
        return dict(_dry_run(generated, _Names()))
    return {}


def _dry_run(generated: Any, *arguments: Any, each: Hook = lambda value=None, *_: value) -> Any:
    """Run a generated hook with `each` in place of its fields' hooks and defaults: no user code."""
    replaced = (name for name in _defaults(generated) if name.startswith(_USER_CODE))
    return generated(*arguments, **dict.fromkeys(replaced, each))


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


@lru_cache(maxsize=1024)  # It is asked once for each field.
def _defaults(function: Any) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _comes_from(hook: Any, *functions: str) -> bool:
    owner = str(getattr(hook, "__qualname__", "")).partition(".<locals>.")[0]
    return owner in functions and _module_of(hook).startswith("cattrs.")


def _module_of(hook: Any) -> str:
    """Not `__module__`, which `functools.wraps` copies to a user's wrapper."""
    return str(getattr(hook, "__globals__", {}).get("__name__"))


def _is_compiled(hook: Any) -> bool:
    is_outside_modules = isinstance(hook, FunctionType) and "__name__" not in hook.__globals__
    return is_outside_modules and hook.__name__.startswith(("structure_", "unstructure_"))


# Tracebacks


def failed_field(error: Exception) -> tuple[Any, Any]:
    """The attrs instance whose constructor raised, and the field at fault. Either may be None."""
    if not (frames := _frames(error)[1]):
        return None, None
    instance = frames[0].f_locals["self"]
    fields = attrs.fields(type(instance))
    if any(f.f_code.co_name in ("__attrs_pre_init__", "__attrs_post_init__") for f in frames):
        return instance, None
    # attrs converts and sets every field in order, before it runs any validator.
    if unset := [field for field in fields if field.init and not hasattr(instance, field.name)]:
        return instance, unset[0] if unset[0].converter else None
    arguments = (each for frame in frames for each in _arguments(frame))  # A validator gets it.
    return instance, next((field for each in arguments for field in fields if field is each), None)


def hook_inputs(error: Exception) -> list[Any]:
    """The data that each hook on the way to an error was given, outermost first."""
    return [data for frame in _frames(error)[0] for data in _arguments(frame)[:1]]


def raised_by_cattrs(error: Exception) -> bool:
    hooks, constructor = _frames(error)
    return any(map(_is_cattrs_code, (constructor or hooks)[-1:]))


def raised_by_factory(error: Exception, tp: Any) -> bool:
    """Whether the user's own code was making the hook for `tp`, whose wire form is then unknown."""
    frames = _frames(error)[0][1:]
    while frames and not _is_cattrs_code(frames[-1]):
        frames.pop()
    users = (frame for frame in frames if not _is_cattrs_code(frame))
    return any(value is tp for frame in users for value in frame.f_locals.values())


def _frames(error: Exception) -> tuple[list[FrameType], list[FrameType]]:
    """A traceback, split before the attrs constructor that cattrs or the bridge called, if any."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    for i, frame in enumerate(frames[1:], 1):
        if frame.f_code.co_name == "__init__" and attrs.has(type(frame.f_locals.get("self"))):
            if i == 1 or _is_cattrs_code(frames[i - 1]):
                return frames[:i], frames[i:]
            break
    return frames, []


def _is_cattrs_code(frame: FrameType) -> bool:
    """cattrs generates functions outside any module."""
    return str(frame.f_globals.get("__name__", "cattrs")).partition(".")[0] == "cattrs"


def _arguments(frame: FrameType) -> list[Any]:
    found = inspect.getargvalues(frame)
    return [found.locals.get(name) for name in found.args]


# The self-check


@cache
def self_check(*, has_converter: bool) -> None:
    """Read a sample of everything that could otherwise change without an exception."""
    library, expectations = ("cattrs", _hook_checks) if has_converter else ("attrs", _error_checks)
    try:
        failed = [name for name, holds in expectations() if not holds]
    except Exception as error:
        failed = [repr(error)]
    if failed:
        raise SchemaError(
            f"this release of {library} has changed what the bridge reads ({', '.join(failed)}); "
            f"upgrade standard-tool, or install an earlier {library}"
        )


def _sample(name: str = "Sample", **options: Any) -> Any:
    return attrs.make_class(name, {"x": attrs.field(**options)})


def _error_of(function: Hook, *arguments: Any) -> Any:
    try:
        function(*arguments)
    except Exception as error:
        return error


def _error_checks() -> Iterator[tuple[str, bool]]:
    cls = _sample(validator=v.ge(0))
    if not v.get_disabled():
        yield "validators", failed_field(_error_of(cls, -1))[1] is attrs.fields(cls).x


def _hook_checks() -> Iterator[tuple[str, bool]]:
    def hook_of(tp: Any, mode: Mode) -> Any:
        return (c.get_structure_hook if mode == "input" else c.get_unstructure_hook)(tp)

    c = cattrs.Converter()
    c.register_structure_hook(complex, max)
    c.register_unstructure_hook(complex, max)  # Any function will do.
    one, two = _sample("One", type=list[complex], init=False, default=None), _sample("Two")
    options: Any = {"x": cattrs.override(rename="y"), "_cattrs_include_init_false": True}
    hooks: dict[Mode, Any] = {
        "input": gen.make_dict_structure_fn(one, c, **options),
        "output": gen.make_dict_unstructure_fn(one, c, _cattrs_omit_if_default=True, **options),
    }
    strategies.configure_tagged_union(one | two, c, default=two)
    for mode, hook in hooks.items():
        yield "generated hooks", is_generated(hook) and not is_custom(hook)
        found = override_in(hook, mode, Field("x", Any, False, init=False), 0)
        yield "fields", attrs.astuple(found)[:3] == (mode == "output", "y", False)
        yield "hooks of fields", set(_parts(found.struct_hook)) == {max}
        stock = (int, Any, int | None, Literal[1], set[int], tuple[int, str], dict[str, int])
        yield "stock hooks", not any(is_custom(hook_of(tp, mode)) for tp in stock)
        tags = [tag for *_, tag in strategy_members(one | two, mode, hook_of)]
        yield "tagged unions", tags == [("_type", "One", True), ("_type", "Two", False)]
    yield "keys", _dumped(hooks["output"]) == {"y": "x"}
    # Not tried on a sample, because `include_subclasses` runs the garbage collector.
    module = inspect.getmodule(strategies.include_subclasses)
    yield "subclasses", hasattr(module, _SUBCLASSES) and hasattr(module, _TAGGED_SUBCLASSES)
    yield from _error_checks()
    c = cattrs.Converter(detailed_validation=False)
    error = _error_of(c.structure, [{}], list[_sample(type=int)])  # type: ignore[misc]
    yield "errors of hooks", raised_by_cattrs(error) and {} in hook_inputs(error)
    cls = _sample(type=complex)
    yield "stock factories", not raised_by_factory(_error_of(c.get_structure_hook, cls), cls)
    c.register_structure_hook_factory(attrs.has, lambda cls: gen.make_dict_structure_fn(cls, c))
    yield "factories", raised_by_factory(_error_of(c.get_structure_hook, cls), cls)
