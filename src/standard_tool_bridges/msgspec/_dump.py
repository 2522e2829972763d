"""Prepares values for msgspec's encoder, which then writes them as it would by itself."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from standard_tool import Issue, StandardToolValidationError
from standard_tool.bridging import Form, Property, claimant, dump_untyped

Dump = Callable[[Any], Any]


def struct_dumper(
    cls: type[msgspec.Struct], properties: Sequence[Property], record: Form
) -> Dump | None:
    """Dump the fields that msgspec must not, into a copy of the Struct. `record` takes mappings."""
    dumpers = [(p, p.form.convert) for p in properties if p.form.convert]

    def dump(value: Any) -> Any:
        if not isinstance(value, cls):
            return record.convert(value) if record.convert else value
        result = value
        for field, dump_field in dumpers:
            item = getattr(value, field.name, msgspec.UNSET)
            if item is msgspec.UNSET or _is_omitted(value, field, item):
                continue
            try:
                data = dump_field(item)
            except StandardToolValidationError as error:
                issues = [Issue(i.message, (str(field.key), *i.path)) for i in error.issues]
                raise StandardToolValidationError("output", issues) from None
            if data is not item:
                result = copy.copy(value) if result is value else result
                msgspec.structs.force_setattr(result, field.name, data)
        return result

    return dump if dumpers else None


def _is_omitted(struct: Any, field: Property, item: Any) -> bool:
    """`omit_defaults` knows a default by its identity or, from a factory, as an empty container."""
    config = struct.__struct_config__
    is_empty = type(item) in (list, set, dict) and not item
    return config.omit_defaults and not config.array_like and (item is field.default or is_empty)


def hook_dumper(enc_hook: Any) -> Dump:
    """Dump with the user's hook, which msgspec asks about each object that it cannot write."""

    def convert(value: Any) -> Any:
        is_known = isinstance(value, set | frozenset | msgspec.Raw) or dataclasses.is_dataclass(
            value
        )
        if is_known or claimant(type(value)):
            return value
        with suppress(NotImplementedError):
            return msgspec.to_builtins(value, enc_hook=enc_hook, str_keys=True)
        return value

    return lambda value: dump_untyped(value, convert)
