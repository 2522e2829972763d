"""Has the user's converter dump a value, and leaves other libraries' objects to those libraries."""

import copy
import dataclasses
from collections import deque
from contextlib import suppress
from functools import lru_cache
from typing import Any

import attrs
from cattrs import Converter

from standard_tool import StandardToolValidationError
from standard_tool.bridging import claimant, dump_untyped, hidden_fields
from standard_tool_bridges.attrs._internals import Hook, is_custom, key_in, strategy_members
from standard_tool_bridges.attrs._load import Convert

_hidden_fields = lru_cache(maxsize=256)(hidden_fields)


def is_foreign(cls: Any) -> bool:
    """Whether a class belongs to another library."""
    return bool((owner := claimant(cls)) and owner.vendor != "attrs")


class Dumper:
    """`hook_of` gives the converter's hook for a type, or None."""

    def __init__(self, converter: Any, hook_of: Hook) -> None:
        self._converter = converter
        self._hook_of = hook_of
        self.open_places = 0  # How many wire forms have had to be left open.
        self.is_overridden = converter and type(converter).unstructure is not Converter.unstructure
        self.may_leave_objects = self.is_overridden or not isinstance(converter, Converter)
        # The check gives a field its alias, but in a union needs the alias to find the member.
        self.has_aliases = self.has_unions = False
        # Whether the converter would misspell a map's keys, or miss what a declared type says.
        self.misses_types = False

    def by_converter(self, tp: Any, cls: type, by_field: Convert) -> Convert:
        """Dump an instance of `cls` as `tp`. `by_field` takes mappings, and corrupt instances."""

        def dump(value: Any) -> Any:
            is_unfit = self.misses_types or (self.has_aliases and self.has_unions)
            # By field, the output check can say what is wrong. A hook's own bug is raised again.
            with suppress(AttributeError, KeyError, TypeError, StandardToolValidationError):
                if isinstance(value, cls) and (self.is_overridden or not is_unfit):
                    is_open = self.open_places or self.may_leave_objects
                    return (self.untyped if is_open else self._converter.unstructure)(value, tp)
            return by_field(value)

        return dump

    def by_hook(self, hook: Convert, cls: type) -> Convert:
        """Anything but an instance is taken to be in its wire form, and left to the check."""
        takes = int | float if cls is float else cls
        return lambda v: self._finished(hook(v), v) if isinstance(v, takes) else dump_untyped(v)

    def untyped(self, value: Any, tp: Any = None) -> Any:
        """Dump a value that may hold anything. cattrs dumps each object by its class."""
        return self._finished(self._converter.unstructure(self._shielded(value), tp), value)

    def _finished(self, data: Any, source: Any) -> Any:
        """Dump the objects that the converter has left, as it does behind a forward reference."""

        def leftover(obj: Any) -> Any:
            cls = type(obj)
            is_ours = _field_names(cls) and not is_foreign(cls) and self._hook_of(cls)
            # A hook that masks may give an instance again, which must not go round for ever.
            is_result = obj is data and cls is type(source)
            return self.untyped(obj) if is_ours and not is_result else obj

        return dump_untyped(data, leftover)

    def _shielded(self, value: Any) -> Any:
        """`value`, or a copy in which other libraries' dataclasses are dumped already.

        cattrs would take them for plain ones, and give out the fields that they hide. It would
        also give out a field that another library's marker hides.
        """
        cls: Any = type(value)
        if names := _field_names(cls):
            if is_custom(self._hook_of(cls)) and not strategy_members(cls, "output", self._hook_of):
                return value
            if is_foreign(cls):
                return dump_untyped(value)
            parts: Any = {name: getattr(value, name, None) for name in names}
        elif isinstance(value, dict | list | tuple | set | frozenset | deque):
            parts = value if isinstance(value, dict) else dict(enumerate(value))
        else:
            return value
        changed = {k: new for k, old in parts.items() if (new := self._shielded(old)) is not old}
        if changed and not names:
            return parts | changed if isinstance(value, dict) else [*(parts | changed).values()]
        value = copy.copy(value) if changed else value
        for name, part in changed.items():
            object.__setattr__(value, name, part)
        return self._without_hidden(value) if names and _hidden_fields(cls) else value

    def _without_hidden(self, record: Any) -> Any:
        """The converter's dump of a dataclass, so that its hooks still mask the other fields."""
        cls: Any = type(record)
        hidden, data = _hidden_fields(cls), self._converter.unstructure(record)
        if isinstance(data, tuple):  # Under cattrs' AS_TUPLE strategy.
            return [
                v for name, v in zip(_field_names(cls), data, strict=True) if name not in hidden
            ]
        if not isinstance(data, dict):  # A preset has left it for its own encoder.
            return dump_untyped(record)
        keys = {key_in(self._hook_of(cls), name) for name in hidden}
        return {key: item for key, item in data.items() if key not in keys}


def _field_names(cls: type) -> list[str]:
    if attrs.has(cls):
        return list(attrs.fields_dict(cls))
    return [f.name for f in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
