"""Has the user's converter dump a value, and leaves other libraries' objects to those libraries."""

import copy
from collections import deque
from contextlib import suppress
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any

import attrs
from cattrs import Converter

from standard_tool import StandardToolValidationError
from standard_tool.bridging import FieldOptions, Form, claimant, dump_untyped, fields_of
from standard_tool_bridges.attrs._internals import Hook, is_custom, key_in, strategy_members
from standard_tool_bridges.attrs._load import Convert


def is_foreign(cls: Any) -> bool:
    """Whether a class belongs to another library."""
    return bool((owner := claimant(cls)) and owner.vendor != "attrs")


class Dumper:
    """`hook_of` gives the converter's hook for a type, and `by_field` a class's dumper, or None."""

    def __init__(self, converter: Any, hook_of: Hook, by_field: Hook) -> None:
        self._converter = converter
        self._hook_of = hook_of
        self._by_field = lru_cache(maxsize=256)(by_field)
        self.open_places = 0  # How many wire forms have had to be left open.
        self.is_overridden = converter and type(converter).unstructure is not Converter.unstructure
        self.may_leave_objects = self.is_overridden or not isinstance(converter, Converter)
        # The check renames a field to its alias, but in a union needs the alias to find the member.
        self.has_aliases = self.has_unions = False
        # Set if the converter would misspell a map's keys, or miss a mask or a marker.
        self.is_by_field = False

    def by_converter(self, tp: Any, record: Form, tag: dict[str, Any]) -> Form:
        """Dump an instance as `tp`. `record` takes mappings and corrupt instances, by field."""

        def dump(value: Any) -> Any:
            is_unfit = self.is_by_field or (self.has_aliases and self.has_unions)
            # By field, the output check can say what is wrong. A hook's own bug is raised again.
            with suppress(AttributeError, KeyError, TypeError, StandardToolValidationError):
                if isinstance(value, record.cls) and (self.is_overridden or not is_unfit):
                    is_open = self.open_places or self.may_leave_objects
                    return (self.untyped if is_open else self._converter.unstructure)(value, tp)
            if not (record.convert and isinstance(data := record.convert(value), dict)):
                return value
            known = {key: item for key, item in data.items() if key in record.schema["properties"]}
            return known | tag if isinstance(value, record.cls) else known

        # An overridden `unstructure` may add, drop or rename any key.
        opened = {"required": [], "additionalProperties": True} if self.is_overridden else {}
        return Form(record.schema | opened, dump, record.cls)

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
            cls: Any = type(obj)
            is_ours = _field_names(cls) and not is_foreign(cls) and self._hook_of(cls)
            # A hook that masks may return an instance again, which must not recurse forever.
            is_result = obj is data and cls is type(source)
            return self.untyped(obj) if is_ours and not is_result else obj

        return dump_untyped(data, leftover)

    def _shielded(self, value: Any) -> Any:
        """`value`, or a copy in which other libraries' dataclasses are dumped already.

        cattrs would take them for plain ones, and send the fields that they hide. It would also
        ignore another library's marker on a field of a plain dataclass.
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
        if changed and not self.is_overridden and (dump := self._by_field(cls)):
            return dump(value)  # Its hook would expect instances in the fields that were dumped.
        value = copy.copy(value) if changed else value
        for name, part in changed.items():
            object.__setattr__(value, name, part)
        return self._with_markers(value) if _marked_fields(cls) else value

    def _with_markers(self, record: Any) -> Any:
        """The converter's dump of a dataclass, so that its hooks still mask the other fields."""
        cls: Any = type(record)
        marked, data = _marked_fields(cls), self._converter.unstructure(record)
        hidden = [name for name, o in marked.items() if o.hidden or o.skipped]
        hidden += [name for name, o in marked.items() if o.omit and o.omit(getattr(record, name))]
        if isinstance(data, tuple):  # Under cattrs' AS_TUPLE strategy.
            return [
                v for name, v in zip(_field_names(cls), data, strict=True) if name not in hidden
            ]
        if not isinstance(data, dict):  # A preset has left it for its own encoder.
            return dump_untyped(record)
        keys = {key_in(self._hook_of(cls), name) for name in hidden}
        renamed = {name: options.output_key for name, options in marked.items()}
        return {renamed.get(key) or key: item for key, item in data.items() if key not in keys}


@lru_cache(maxsize=256)
def _marked_fields(cls: type) -> dict[str, FieldOptions]:
    return {f.name: f.options for f in fields_of(cls) or () if f.stored and f.options.shapes_field}


@lru_cache(maxsize=256)
def _field_names(cls: type) -> list[str]:
    """The fields of the classes that cattrs takes apart: attrs classes and dataclasses."""
    if attrs.has(cls):
        return list(attrs.fields_dict(cls))
    return [f.name for f in fields_of(cls) or () if f.stored] if is_dataclass(cls) else []
