"""Runs cattrs' hooks and attrs' constructors, and turns what they raise into issues.

`cattrs.transform_error` drops a validator's message, and takes any KeyError for a missing key.
"""

import decimal
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from itertools import islice
from operator import getitem, itemgetter
from typing import Any, NamedTuple

import attrs
from cattrs import errors
from msgspec import to_builtins as copy_data

from standard_tool import Issue, SchemaError, StandardToolValidationError
from standard_tool.bridging import Property
from standard_tool_bridges.attrs import _internals

Convert = Callable[[Any], Any]
_Path = tuple[str | int, ...]
_KeyOf = Callable[[type, str], str]  # Returns the wire name of a class's field.
_REJECTIONS = (ValueError, TypeError, decimal.InvalidOperation)
_MISSING_KEY = "required key is missing"
# Finding a hook's missing key takes a run for each object tried, so both are bounded.
_MAX_ERRORS, _MAX_OBJECTS = 20, 8


class Plan:
    """Tracks the parts of a type that the converter cannot convert, and those that hold one."""

    def __init__(self) -> None:
        self.by_field: set[object] = set()
        self._parts: dict[Any, object] = {}
        self._holders: defaultdict[object, set[object]] = defaultdict(set)
        self._reading = [object()]

    def convert_by_field(self) -> None:
        """Keep the part that is being read from the converter."""
        pending = [self._reading[-1]]
        for part in pending:
            self.by_field.add(part)
            pending += self._holders.pop(part, ())

    @contextmanager
    def inside(self, tp: Any) -> Iterator[object]:
        """Read a part of the current part."""
        part = object()
        with suppress(TypeError):  # Annotated takes any object, hashable or not.
            part = self._parts.setdefault(tp, part)
        self._holders[part].add(self._reading[-1])
        self._reading.append(part)
        try:
            if part in self.by_field:
                self.convert_by_field()
            yield part
        finally:
            self._reading.pop()


class _Located(NamedTuple):
    """One exception, with the place in the data that was being built and the value there."""

    error: Exception
    path: _Path
    value: Any


def hook_loader(hook: Callable[[Any, Any], Any], tp: Any, hook_of: Convert) -> Convert:
    """Load data with `converter.structure`, or with one structure hook."""

    def key_of(cls: type, name: str) -> str:
        return _internals.key_in(hook_of(cls), name)

    def load(data: Any) -> Any:
        copy = copy_data(data)  # A hook may pop its keys.
        try:
            return hook(copy, tp)
        except Exception as error:
            found = list(islice(_locate(error, (), copy, key_of), _MAX_ERRORS))
        # Outside the except block, so that a bug is raised without cattrs' group as its context.
        issues = [i for each in found for i in missing(each, data) or _issues(each, key_of)]
        raise StandardToolValidationError("input", issues)

    def missing(located: _Located, data: Any) -> list[Issue]:
        """A KeyError does not say whether the data lacked the key. Supplying it shows that."""
        error, path, _ = located
        key = error.args[0] if isinstance(error, KeyError) and error.args else None
        if not isinstance(key, str) or _internals.failed_field(error)[0] is not None:
            return []
        for place in islice(_objects(_at(data, path), path), _MAX_OBJECTS):
            _at(trial := copy_data(data), place).setdefault(key, None)
            try:
                hook(trial, tp)
            except Exception as again:
                found = _locate(again, (), trial, key_of)
                if any(each.path == path and each.error.args == (key,) for each in found):
                    continue
            return [Issue(_MISSING_KEY, (*place, key))]
        return []

    return load


def constructor_loader(
    cls: Any, properties: list[Property], aliases: dict[str, str], defaults: dict[str, Convert]
) -> Convert:
    """Make an instance from its loaded fields.

    By the fields' Python names, `aliases` has the constructor's parameters, and `defaults` the
    functions that make a default which the constructor lacks.
    """
    if inspect.isabstract(cls):
        raise SchemaError(f"{cls.__name__} is abstract; use a union of its subclasses")
    keys = {p.name: p.key or p.name for p in properties}
    try:
        _signature(cls).bind(**{aliases[name]: None for name in keys | defaults if name in aliases})
    except (TypeError, ValueError) as error:
        raise SchemaError(
            f"the constructor of {cls.__name__} does not take its fields ({error}); "
            "pass AttrsSchema a cattrs converter that has a structure hook for the class"
        ) from error
    direct = {name for name in keys if aliases.get(name) == name}  # Not an alias, nor a tag.

    def make(values: dict[str, Any]) -> Any:
        try:
            if direct.issuperset(values) and not defaults:
                return cls(**values)
            values = {name: values[name] for name in keys if name in values}
            for name in defaults:
                if name not in values:
                    values[name] = defaults[name](values)
            instance = cls(**{aliases[name]: values[name] for name in values if name in aliases})
            for name in (name for name in values if name not in aliases):
                setattr(instance, name, values[name])
            return instance
        except _REJECTIONS as error:
            raise _rejection(error, keys) from None

    return make


def flat_loader(cls: Any, properties: list[Property], aliases: dict[str, str]) -> Convert | None:
    """Load checked data by position, in half the time, if its values need no converting."""
    if len(properties) < 2 or any(p.form.convert not in (None, float) for p in properties):
        return None
    keys = {p.name: p.key or p.name for p in properties}
    parameters = _signature(cls).parameters.values()
    if [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD] != [
        *map(aliases.get, keys)
    ]:
        return None
    floats = [keys[p.name] for p in properties if p.form.convert]
    pairs = zip(keys.values(), parameters, strict=False)
    defaults = {key: each.default for key, each in pairs if each.default is not each.empty}
    arguments = itemgetter(*keys.values())

    def load(data: Any) -> Any:
        for key in floats:
            if key in data and type(data[key]) is int:
                data = data | {key: float(data[key])}
        try:
            return cls(*arguments(defaults | data if defaults else data))
        except _REJECTIONS as error:
            raise _rejection(error, keys) from None

    return load


@lru_cache(maxsize=256)
def _signature(cls: Any) -> inspect.Signature:
    """From Python 3.14, a signature may need an annotation that cannot be evaluated."""
    with suppress(NameError):
        if not issubclass(cls, dict):
            return inspect.signature(cls)
    return inspect.signature(lambda **fields: None)


def _rejection(error: Exception, keys: dict[str, str]) -> StandardToolValidationError:
    issues = _issues(_Located(error, (), None), lambda _, name: keys.get(name, name))
    return StandardToolValidationError("input", issues)


def _locate(error: Exception, path: _Path, value: Any, key_of: _KeyOf) -> Iterator[_Located]:
    """The exceptions in a group of cattrs', each at its place."""
    for data in _internals.hook_inputs(error):  # Without detailed validation there are no notes.
        keys = [] if data is value else [key for key, part in _items(value) if part is data]
        if len(keys) == 1:
            path, value = (*path, *keys), data
    if not isinstance(error, errors.BaseValidationError):
        yield _Located(error, path, value)
        return
    for part in error.exceptions:
        step: _Path = ()
        for note in getattr(part, "__notes__", ()):
            if isinstance(note, errors.AttributeValidationNote):
                step = (key_of(error.cl, note.name),)
            elif isinstance(note, errors.IterableValidationNote):
                step = (note.index,)
        yield from _locate(part, path + step, _at(value, step), key_of)


def _issues(located: _Located, key_of: _KeyOf) -> list[Issue]:
    """Raises the exception again if it is a bug, and not a validation error."""
    error, path, value = located
    if isinstance(error, errors.ForbiddenExtraKeysError):
        return [Issue("unknown key", (*path, key)) for key in error.extra_fields]
    if isinstance(error, _REJECTIONS) and not isinstance(error, SchemaError):
        instance, field = _internals.failed_field(error)
        if not field:
            return [Issue(_message(error), path)]
        found = [(field.name, error), *_later_errors(instance, field)]
        return [Issue(_message(e), (*path, key_of(type(instance), name))) for name, e in found]
    # An open schema lets any JSON reach a hook: `data.split` on a number.
    parts = [value, *(part for _, part in _items(value))]
    if isinstance(error, AttributeError) and error.name and any(error.obj is p for p in parts):
        return [Issue("the value is of the wrong type", path)]
    is_bug = isinstance(error, errors.StructureHandlerNotFoundError | RecursionError)
    if is_bug or not _internals.raised_by_cattrs(error):
        raise error
    return [Issue(_MISSING_KEY if isinstance(error, KeyError) else "invalid value", path)]


def _later_errors(instance: Any, failed: Any) -> Iterator[tuple[str, Exception]]:
    """Run the validators that a constructor did not reach, so as to report every field at once."""
    fields = attrs.fields(type(instance))
    for field in fields[fields.index(failed) + 1 :]:
        # A validator may crash because it relies on the earlier fields being valid, as attrs
        # promises. Once they are, attrs runs it, and what it raises then is reported.
        with suppress(Exception):
            try:
                if field.validator:
                    field.validator(instance, field, getattr(instance, field.name))
            except _REJECTIONS as error:
                yield field.name, error


def _message(error: Exception) -> str:
    if isinstance(error, decimal.InvalidOperation):
        return "expected a decimal number"
    # attrs' own validators pass the attribute and the value along with their message.
    if len(error.args) > 1 and isinstance(error.args[1], attrs.Attribute):
        return str(error.args[0])
    return str(error) or "invalid value"


def _items(data: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(data, dict | list):
        yield from data.items() if isinstance(data, dict) else enumerate(data)


def _objects(data: Any, path: _Path) -> Iterator[_Path]:
    """The paths of the JSON objects in `data`, outermost first."""
    if isinstance(data, dict):
        yield path
    for key, part in _items(data):
        yield from _objects(part, (*path, key))


def _at(data: Any, path: _Path) -> Any:
    with suppress(LookupError, TypeError):  # A hook may have renamed the keys.
        return reduce(getitem, path, data)
