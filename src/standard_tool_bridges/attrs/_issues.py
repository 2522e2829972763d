"""Turns what building a value raised into issues.

`cattrs.transform_error` would drop a validator's message and field, and report a KeyError in the
user's code as a missing key.
"""

import decimal
import dis
from collections.abc import Callable, Iterator
from types import TracebackType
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


def explain(error: Exception, key_of: _KeyOf) -> tuple[Issue, ...]:
    """`key_of` gives the wire name of a class's field. A bug is raised again, unwrapped."""
    return tuple(_issues(error, (), key_of))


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
    if is_bug or not _raised_by_cattrs(error.__traceback__):
        raise error
    return MISSING_KEY if isinstance(error, KeyError) else "invalid value"


def _raised_by_cattrs(traceback: TracebackType | None) -> bool:
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    return traceback is not None and _origin(traceback).startswith(("<cattrs ", "cattrs."))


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
        for instruction in dis.get_instructions(frame.f_code):
            if instruction.positions and instruction.positions.lineno == traceback.tb_lineno:
                for step in ("converter", "validator"):
                    before, _, name = str(instruction.argval).partition(f"__attr_{step}_")
                    if name and not before:
                        return frame.f_locals["self"], step, name
    return None, "", ""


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
