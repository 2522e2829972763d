"""Has the schemas choose the member of a marshmallow-dataclass union, as for any other union.

The library would load with the first member that can coerce a value, 5 for 5.5. It dumps by the
first member that a value is an instance of, a date for a datetime, and finds none for a mapping.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, Literal

from marshmallow import ValidationError, fields

from standard_tool import StandardToolValidationError
from standard_tool.bridging import Form, TypeReader, dump_or_refuse
from standard_tool_bridges.marshmallow._describe import describe
from standard_tool_bridges.marshmallow._internals import (
    Field,
    replace_dump,
    replace_load,
    value_dumper,
)
from standard_tool_bridges.marshmallow._load import loader

_Convert = Callable[[Any], Any]


def load_by_schema(union: Any) -> None:
    load = _chooser("input", [(member, loader(member)) for _, member in union.union_fields])

    def deserialize(value: Any) -> Any:
        try:
            return load(value)
        except StandardToolValidationError as error:
            raise ValidationError(list(error.issues)) from None

    replace_load(union, deserialize)


def dump_by_schema(union: Any) -> None:
    by_class = value_dumper(union)
    exact = {tp: value_dumper(member) for tp, member in union.union_fields if type(tp) is type}
    nested = (member for _, member in union.union_fields if isinstance(member, fields.Nested))
    objects = [(member, partial(dump_or_refuse, member.schema.dump)) for member in nested]
    by_keys = cache(lambda: _chooser("output", objects))

    def dump(value: Any, holder: Any) -> Any:
        try:
            return exact.get(type(value), by_class)(value, holder)
        except TypeError as error:
            if not str(error).startswith("Unable to serialize value"):
                raise
        return by_keys()(value) if objects and isinstance(value, Mapping) else value

    replace_dump(union, dump)


def _chooser(mode: Literal["input", "output"], members: Sequence[tuple[Field, _Convert]]) -> Any:
    reader = TypeReader(mode, lambda form, _: form)
    forms = [Form({"$defs": {}, **describe(m, mode, is_root=False)}, run) for m, run in members]
    return reader.union(map(reader.read, forms)).convert
