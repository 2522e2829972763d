"""Runs mashumaro's decoder, and turns what it raises into an issue."""

from collections.abc import Callable, Iterator
from decimal import InvalidOperation
from traceback import walk_tb
from typing import Any, get_origin

from mashumaro import DataClassDictMixin, exceptions
from mashumaro.codecs import BasicDecoder

from standard_tool import Failure, Issue, SchemaError, Success
from standard_tool_bridges.mashumaro._describe import alias_of

_Path = tuple[str | int, ...]
_MISSING = (exceptions.MissingField, exceptions.MissingDiscriminatorError)


def decoder(native: Any) -> Callable[[Any], Any]:
    if isinstance(native, type) and issubclass(native, DataClassDictMixin):
        return native.from_dict
    try:
        return BasicDecoder(native).decode
    except (TypeError, NameError, AttributeError) as error:
        name = getattr(get_origin(native) or native, "__name__", native)
        raise SchemaError(f"mashumaro cannot decode {name}: {error}") from error


def build(decode: Callable[[Any], Any], data: Any) -> Success[Any] | Failure:
    try:
        return Success(decode(data))
    except Exception as error:
        caught = error
    # Outside the except block, so that a bug is raised without mashumaro's error as its context.
    return Failure(_issues(caught, data))


def _issues(error: Any, data: Any) -> tuple[Issue, ...]:
    """mashumaro wraps whatever is raised once for each field on the way, and gives no index."""
    paths = dict(_containers(data, ()))
    path: _Path = ()
    while True:
        # The part that was being built is the innermost that the failing code held.
        frames = [frame for frame, _ in walk_tb(error.__traceback__)]
        held = (paths.get(id(frame.f_locals.get("d")), ()) for frame in frames)
        path = max([path, *held], key=len)
        if isinstance(error, exceptions.InvalidFieldValue | exceptions.MissingField):
            path += (alias_of(error.holder_class, error.field_name),)
        if not isinstance(error, exceptions.InvalidFieldValue):
            break
        error, outer = error.__context__, error
        # A union raises one more for the same field, and keeps its members' reasons to itself.
        if error is None or getattr(error, "field_value", outer) is outer.field_value:
            return (Issue("invalid value", path),)
    if isinstance(error, _MISSING):
        return (Issue("required key is missing", path),)
    if isinstance(error, exceptions.ExtraKeysError):
        return tuple(Issue("unknown key", (*path, key)) for key in error.extra_keys)
    if isinstance(error, InvalidOperation | OverflowError):
        return (Issue("invalid value", path),)
    if isinstance(error, ValueError | TypeError):
        return (Issue(str(error) or "invalid value", path),)
    raise error


def _containers(data: Any, path: _Path) -> Iterator[tuple[int, _Path]]:
    if isinstance(data, dict | list):
        yield id(data), path
        for key, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _containers(part, (*path, key))
