"""Turns what building a value raised into issues.

`cattrs.transform_error` would drop a validator's message and field, and report a KeyError in the
user's code as a missing key.
"""

import decimal
import dis
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, TracebackType
from typing import Any

import attrs
from cattrs.errors import (
    AttributeValidationNote,
    BaseValidationError,
    ForbiddenExtraKeysError,
    IterableValidationNote,
    StructureHandlerNotFoundError,
)

from standard_tool import Issue
from standard_tool_bridges.attrs._generate import STAND_IN_PREFIX
from standard_tool_bridges.attrs._shapes import PartErrors

MISSING_KEY = "required key is missing"
UNKNOWN_KEY = "unknown key"

_Path = tuple[str | int, ...]
_KeyOf = Callable[[type, str], str]
_REJECTIONS = (ValueError, TypeError, decimal.InvalidOperation)
_STEP = re.compile(r"__attr_(converter|validator)_(.+)")


def explain(error: Exception, key_of: _KeyOf) -> tuple[Issue, ...]:
    """`key_of` gives the wire name of a class's field. A bug is raised again, unwrapped."""
    return tuple(_issues(error, (), key_of))


def rejection_of(data: Any, error: AttributeError | KeyError) -> Exception | None:
    """An open schema lets any JSON reach a hook. None if it was not the data that failed it."""
    if isinstance(error, AttributeError):  # `data.split` on a number.
        parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
        is_data = error.name and any(error.obj is part for part in (data, *parts))
        return TypeError("the value is of the wrong type") if is_data else None
    # Only `data["key"]` is a missing key. A failed lookup in anything else is a bug.
    last = _innermost(error)
    steps = [i for i in dis.get_instructions(last.tb_frame.f_code) if i.offset < last.tb_lasti]
    subject, key = steps[-2:]
    name = subject.argval[-1] if isinstance(subject.argval, tuple) else subject.argval
    is_local = "LOAD_FAST" in subject.opname or subject.opname == "LOAD_DEREF"
    if is_local and last.tb_frame.f_locals.get(name) is data and error.args == (key.argval,):
        return PartErrors([(key.argval, ValueError(MISSING_KEY))])
    return None


def _issues(error: Exception, path: _Path, key_of: _KeyOf) -> Iterator[Issue]:
    instance, step, name = _failed_step(error.__traceback__)
    own_path = (*path, key_of(type(instance), name)) if name else path
    if isinstance(error, PartErrors):
        for key, part in error.errors:
            yield from _issues(part, (*own_path, key), key_of)
    elif isinstance(error, BaseValidationError):
        for part in error.exceptions:
            yield from _issues(part, own_path + _noted_key(error, part, key_of), key_of)
    elif isinstance(error, ForbiddenExtraKeysError):
        yield from (Issue(UNKNOWN_KEY, (*own_path, key)) for key in error.extra_fields)
    else:
        yield Issue(_message(error), own_path)
    if step == "validator":
        for later, rejection in _remaining_rejections(instance, name):
            yield Issue(_message(rejection), (*path, key_of(type(instance), later)))


def _noted_key(group: BaseValidationError, part: Exception, key_of: _KeyOf) -> _Path:
    for note in reversed(getattr(part, "__notes__", ())):
        if isinstance(note, AttributeValidationNote):
            return (key_of(group.cl, note.name.removeprefix(STAND_IN_PREFIX)),)
        if isinstance(note, IterableValidationNote):
            return (note.index,)
    return ()


def _message(error: Exception) -> str:
    if isinstance(error, decimal.InvalidOperation):
        return "expected a decimal number"
    if isinstance(error, _REJECTIONS):
        # attrs' own validators pass the attribute and the value along with their message.
        if len(error.args) > 1 and isinstance(error.args[1], attrs.Attribute):
            return str(error.args[0])
        return str(error) or "invalid value"
    # A user's hook may hand data to the converter, whose own code then trips over it.
    is_bug = isinstance(error, StructureHandlerNotFoundError | RecursionError)
    if is_bug or not _origin(_innermost(error)).startswith(("<cattrs ", "cattrs.")):
        raise error
    return MISSING_KEY if isinstance(error, KeyError) else "invalid value"


def _innermost(error: Exception) -> TracebackType:
    traceback = error.__traceback__
    if traceback is None:  # Made but never raised, as the part of a group may be.
        raise error
    while traceback.tb_next:
        traceback = traceback.tb_next
    return traceback


def _origin(traceback: TracebackType) -> str:
    """A frame's module, or the label of generated code."""
    frame = traceback.tb_frame
    filename = frame.f_code.co_filename
    is_generated = filename.startswith(("<attrs ", "<cattrs "))
    return filename if is_generated else str(frame.f_globals.get("__name__"))


def _failed_step(traceback: TracebackType | None) -> tuple[Any, str, str]:
    """The instance, the step and the field on which an attrs `__init__` stopped, if one did.

    attrs calls each field's converter and validator on a line of its own, by a name that ends in
    the field's. Reading that line finds the field without running anything a second time.
    """
    while traceback and _origin(traceback).startswith(("<cattrs ", f"{__package__}.")):
        traceback = traceback.tb_next
    if traceback and _origin(traceback).startswith("<attrs "):
        frame = traceback.tb_frame
        if found := _steps_by_line(frame.f_code).get(traceback.tb_lineno):
            return frame.f_locals["self"], *found
    return None, "", ""


@lru_cache(maxsize=64)
def _steps_by_line(code: CodeType) -> dict[int | None, tuple[str, str]]:
    return {
        instruction.positions.lineno: (match[1], match[2])
        for instruction in dis.get_instructions(code)
        if instruction.positions and (match := _STEP.fullmatch(str(instruction.argval)))
    }


def _remaining_rejections(instance: Any, failed: str) -> Iterator[tuple[str, Exception]]:
    """attrs stops at the first validator that fails. This runs the ones that it did not reach."""
    fields = attrs.fields(type(instance))
    names = [field.name for field in fields]
    for field in fields[names.index(failed) + 1 :]:
        if field.validator is None:
            continue
        try:
            field.validator(instance, field, getattr(instance, field.name))
        except _REJECTIONS as error:
            yield field.name, error
        except Exception:
            # It may rely on the fields before it being valid, as attrs promises. Once they are,
            # attrs runs it, and what it raises then is reported.
            continue
