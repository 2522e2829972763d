"""Has mashumaro dump an instance. A mapping is dumped field by field."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_args, get_origin

from mashumaro import DataClassDictMixin
from mashumaro.codecs import BasicEncoder

from standard_tool.bridging import Form

Convert = Callable[[Any], Any]


def has_hook(cls: Any, name: str) -> bool:
    return getattr(cls, name, None) not in (None, getattr(DataClassDictMixin, name))


def by_mashumaro(tp: Any, record: Form | None) -> Convert:
    """`record` is the form of its fields, if `tp` is a dataclass."""
    cls = get_origin(tp) or tp
    encoder = cache(lambda: BasicEncoder(tp).encode)

    def by_field(value: Any) -> Any:
        if record and record.convert and isinstance(data := record.convert(value), Mapping):
            return {key: item for key, item in data.items() if key in record.schema["properties"]}
        return value

    def dump(value: Any) -> Any:
        if not isinstance(value, cls):
            return by_field(value)
        try:
            is_mixin = tp is cls and isinstance(value, DataClassDictMixin)
            return value.to_dict() if is_mixin else encoder()(value)
        except (AttributeError, TypeError, ValueError):
            if has_hook(cls, "__pre_serialize__") or has_hook(cls, "__post_serialize__"):
                raise  # The hook may mask something, so nothing leaves without it.
            return by_field(value)  # A corrupt instance, in which the check finds the fault.

    return dump


def by_function(tp: Any, function: Convert) -> Convert:
    """Apply a field's own function in a mapping, unless the value is in its wire form already."""
    types = [getattr(each, "__supertype__", each) for each in (tp, *get_args(tp))]
    classes = tuple(cls for each in types if isinstance(cls := get_origin(each) or each, type))
    return lambda value: function(value) if tp is Any or isinstance(value, classes) else value
