"""What a handler may return in the place of an instance: a mapping, a row or another object.

Each goes through the declared class's own dump, or that class's masks would be skipped.
"""

import sys
from collections.abc import Iterable, Mapping, Sized
from dataclasses import MISSING
from enum import Enum
from functools import lru_cache
from inspect import isroutine
from types import SimpleNamespace
from typing import Any

from standard_tool._json import Convert, InvalidData
from standard_tool._media import is_media_type
from standard_tool._schemas._discovery import claimant, dumping_bridge
from standard_tool._schemas._fields import Field
from standard_tool._schemas._untyped import dump_untyped
from standard_tool._schemas._values import result_type, simpler_value, text_type
from standard_tool.errors import StandardToolValidationError
from standard_tool.spec import Issue


def as_mapping(value: Any, names: Iterable[str]) -> Any:
    """Read an object that is returned where a class with named fields is declared.

    Args:
        value: Anything but an instance of that class.
        names: The Python names of the declared fields.

    Returns:
        For a library's object, what that library dumps. For another object with attributes,
        such as an ORM's row, a dict of those in `names`. Otherwise `value` itself.
    """
    cls: Any = type(value)
    if isinstance(value, Mapping):
        return value
    if dumping_bridge(cls):
        is_struct = hasattr(cls, "__struct_fields__")  # Given a function, even these are copied.
        return dump_untyped(value, (lambda part: part) if is_struct else None)
    if not _has_attributes(cls):
        return simpler_value(value) if result_type(cls) else value
    found = ((name, getattr(value, name, MISSING)) for name in names)
    return {name: item for name, item in found if not (item is MISSING or isroutine(item))} or value


@lru_cache(maxsize=256)
def _has_attributes(cls: Any) -> bool:
    """Whether a class holds named values. A date has a `year`, but is a value itself."""
    if hasattr(cls, "_fields") or hasattr(cls, "__dataclass_fields__") or cls is SimpleNamespace:
        return not is_media_type(cls)
    is_standard = cls.__module__.partition(".")[0] in sys.stdlib_module_names
    is_value = (
        issubclass(cls, str | int | float | list | Enum) or result_type(cls) or text_type(cls)
    )
    return not (is_standard or is_value or is_media_type(cls))


def as_list(value: Any) -> Any:
    """Read an object that is returned where an array is declared.

    Args:
        value: Anything.

    Returns:
        A list of the items of a query, an iterator, a table or the like, or else `value` itself.
    """
    if isinstance(value, list | tuple | set | frozenset | str | bytes | bytearray | memoryview):
        return value
    simpler = simpler_value(value)
    for each in (simpler, value):  # A Series may be made a map, by its labels.
        is_collection = isinstance(each, Sized) and isinstance(each, Iterable)
        if is_collection and not (isinstance(each, Mapping | str) or claimant(type(each))):
            return list(each)
    return simpler


def dump_as_instance(dump: Convert, cls: Any, fields: Iterable[Field], value: Any) -> Any:
    """Pass a mapping or a row to the user's code that dumps only instances. No validator runs.

    Args:
        dump: That code.
        cls: The declared class.
        fields: Its fields. Those that `value` lacks get their defaults.
        value: The mapping, by Python names, or the row. Any other value is left to the check.

    Raises:
        StandardToolValidationError: `dump` fails on it.
    """
    by_name = {field.name: field for field in fields if field.stored}
    if not isinstance(given := as_mapping(value, by_name), Mapping):
        return value
    for name, field in by_name.items():
        if name not in given and field.default is MISSING and not field.default_factory:
            raise InvalidData(Issue("required key is missing", (name,)))
    return dump_or_refuse(dump, bare_instance(cls, by_name.values(), given))


def bare_instance(cls: Any, fields: Iterable[Field], values: Mapping[str, Any]) -> Any:
    """Make an instance from these values and the other fields' defaults, without `__init__`."""
    instance = object.__new__(cls)
    for field in fields:
        value = values.get(field.name, field.default)
        if value is MISSING and field.default_factory:
            value = field.default_factory()
        if value is not MISSING:
            object.__setattr__(instance, field.name, value)
    return instance


def dump_or_refuse(dump: Convert, value: Any) -> Any:
    """Call the user's serializer on a value that may not be of the type that it is written for.

    Args:
        dump: The serializer. It may mask something, so it is never skipped.
        value: The value.

    Raises:
        StandardToolValidationError: It fails. Its own message, which may quote the value, is
            only in the cause.
    """
    try:
        return dump(value)
    except StandardToolValidationError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        issue = Issue("a serializer failed; return the values that an instance would hold")
        raise StandardToolValidationError("output", [issue]) from error
