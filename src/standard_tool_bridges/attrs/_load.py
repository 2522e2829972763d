"""Runs cattrs and attrs' constructors, and turns what they raise into issues.

`cattrs.transform_error` drops a validator's message, and takes any KeyError for a missing key.
"""

import decimal
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import getitem
from types import FrameType
from typing import Any, NamedTuple

import attrs
from cattrs import errors
from msgspec import to_builtins as copy_data

from standard_tool import Issue, StandardToolValidationError
from standard_tool.bridging import Property
from standard_tool_bridges.attrs._internals import frames_of, is_cattrs_code, key_in

Convert = Callable[[Any], Any]
_Path = tuple[str | int, ...]
_KeyOf = Callable[[type, str], str]  # Gives the wire name of a class's field.
_REJECTIONS = (ValueError, TypeError, decimal.InvalidOperation)
_MISSING_KEY = "required key is missing"
# Finding a hook's missing key takes a run for each object tried, so both are bounded.
_MAX_FAULTS, _MAX_OBJECTS = 20, 8


class _Fault(NamedTuple):
    """One exception, with the place in the data that was being built and the value there."""

    error: Exception
    path: _Path
    value: Any


def by_hook(hook: Callable[[Any, Any], Any], tp: Any, hook_of: Convert) -> Convert:
    """Load data with `converter.structure`, or with one structure hook."""

    def key_of(cls: type, name: str) -> str:
        return key_in(hook_of(cls), name)

    def load(data: Any) -> Any:
        lent = copy_data(data)  # A hook may pop its keys.
        try:
            return hook(lent, tp)
        except Exception as error:
            faults = list(islice(_faults(error, (), lent, key_of), _MAX_FAULTS))
        # Outside the except block, so that a bug is raised without cattrs' group as its context.
        issues = [i for fault in faults for i in missing(fault, data) or _issues(fault, key_of)]
        raise StandardToolValidationError("input", issues)

    def missing(fault: _Fault, data: Any) -> list[Issue]:
        """A KeyError does not say whether the data lacked the key. Supplying it shows that."""
        key = fault.error.args[0] if isinstance(fault.error, KeyError) and fault.error.args else 0
        if not isinstance(key, str) or _in_constructor(fault.error):
            return []
        for place in islice(_objects(_at(data, fault.path), fault.path), _MAX_OBJECTS):
            _at(trial := copy_data(data), place).setdefault(key, None)
            try:
                hook(trial, tp)
            except Exception as error:
                again = _faults(error, (), trial, key_of)
                if any(f.path == fault.path and f.error.args == (key,) for f in again):
                    continue
            return [Issue(_MISSING_KEY, (*place, key))]
        return []

    return load


def by_constructor(cls: Any, fields: list[tuple[Any, Property]], *, has_tag: bool) -> Convert:
    """Make an instance from its loaded fields, each of which comes with its property."""
    is_direct = not has_tag and all(f.init and f.alias == f.name for f, _ in fields)
    keys = {f.name: p.key or f.name for f, p in fields}

    def make(values: dict[str, Any]) -> Any:
        try:
            if is_direct:
                return cls(**values)
            given = [f for f, _ in fields if f.name in values]
            instance = cls(**{f.alias: values[f.name] for f in given if f.init})
            for name in (f.name for f in given if not f.init):
                setattr(instance, name, values[name])
            return instance
        except _REJECTIONS as error:
            issues = _issues(_Fault(error, (), None), lambda _, name: keys.get(name, name))
        raise StandardToolValidationError("input", issues)

    return make


def _faults(error: Exception, path: _Path, value: Any, key_of: _KeyOf) -> Iterator[_Fault]:
    # Without detailed validation there are no notes, but each hook's first argument is its data.
    for frame in frames_of(error)[: -len(_in_constructor(error)) or None]:
        data = next(iter(_arguments(frame)), value)
        keys = [] if data is value else [key for key, part in _parts(value) if part is data]
        if len(keys) == 1:
            path, value = (*path, *keys), data
    if not isinstance(error, errors.BaseValidationError):
        yield _Fault(error, path, value)
        return
    for part in error.exceptions:
        step: _Path = ()
        for note in getattr(part, "__notes__", ()):
            if isinstance(note, errors.AttributeValidationNote):
                step = (key_of(error.cl, note.name),)
            elif isinstance(note, errors.IterableValidationNote):
                step = (note.index,)
        yield from _faults(part, path + step, _at(value, step), key_of)


def _issues(fault: _Fault, key_of: _KeyOf) -> list[Issue]:
    """Raises the fault's exception again if it is a bug, and not a rejection."""
    error, path, value = fault
    if isinstance(error, errors.ForbiddenExtraKeysError):
        return [Issue("unknown key", (*path, key)) for key in error.extra_fields]
    if isinstance(error, _REJECTIONS):
        frames = _in_constructor(error)
        cls = type(frames[0].f_locals["self"]) if frames else object
        refusals = _refusals(frames, error) if frames else ()
        issues = [Issue(_message(each), (*path, key_of(cls, name))) for name, each in refusals]
        return issues or [Issue(_message(error), path)]
    # An open schema lets any JSON reach a hook: `data.split` on a number.
    parts = [value, *(part for _, part in _parts(value))]
    if isinstance(error, AttributeError) and error.name and any(error.obj is p for p in parts):
        return [Issue("the value is of the wrong type", path)]
    is_bug = isinstance(error, errors.StructureHandlerNotFoundError | RecursionError)
    if is_bug or not any(map(is_cattrs_code, frames_of(error)[-1:])):
        raise error
    return [Issue(_MISSING_KEY if isinstance(error, KeyError) else "invalid value", path)]


def _refusals(frames: list[FrameType], error: Exception) -> Iterator[tuple[str, Exception]]:
    """The field at which a constructor stopped, then those whose validators it did not reach."""
    instance = frames[0].f_locals["self"]
    fields = list(attrs.fields(type(instance)))
    if any(f.f_code.co_name in ("__attrs_pre_init__", "__attrs_post_init__") for f in frames):
        return
    # attrs converts and sets every field in order, before it runs any validator.
    if unset := [field for field in fields if field.init and not hasattr(instance, field.name)]:
        yield from ((field.name, error) for field in unset[:1] if field.converter)
        return
    given = [argument for frame in frames for argument in _arguments(frame)]
    failed = next((i for x in given for i, field in enumerate(fields) if field is x), None)
    if failed is None:
        return
    yield fields[failed].name, error
    for field in (later for later in fields[failed + 1 :] if later.validator):
        # A validator may crash because it relies on the earlier fields being valid, as attrs
        # promises. Once they are, attrs runs it, and what it raises then is reported.
        with suppress(Exception):
            try:
                field.validator(instance, field, getattr(instance, field.name))
            except _REJECTIONS as later:
                yield field.name, later


def _in_constructor(error: Exception) -> list[FrameType]:
    """The frames from that of an attrs `__init__` on, if cattrs or this module called one."""
    frames = frames_of(error)
    for i, frame in enumerate(frames[1:], 1):
        if frame.f_code.co_name == "__init__" and attrs.has(type(frame.f_locals.get("self"))):
            caller = frames[i - 1]
            return frames[i:] if caller.f_globals is globals() or is_cattrs_code(caller) else []
    return []


def _message(rejection: Exception) -> str:
    if isinstance(rejection, decimal.InvalidOperation):
        return "expected a decimal number"
    # attrs' own validators pass the attribute and the value along with their message.
    if len(rejection.args) > 1 and isinstance(rejection.args[1], attrs.Attribute):
        return str(rejection.args[0])
    return str(rejection) or "invalid value"


def _arguments(frame: FrameType) -> list[Any]:
    names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    return [frame.f_locals.get(name) for name in names]


def _parts(data: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(data, dict | list):
        yield from data.items() if isinstance(data, dict) else enumerate(data)


def _objects(data: Any, path: _Path) -> Iterator[_Path]:
    """The paths of the JSON objects in `data`, outermost first."""
    if isinstance(data, dict):
        yield path
    for key, part in _parts(data):
        yield from _objects(part, (*path, key))


def _at(data: Any, path: _Path) -> Any:
    with suppress(LookupError, TypeError):  # A hook may have renamed the keys.
        return reduce(getitem, path, data)
