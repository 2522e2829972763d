"""The bridge for mashumaro's dataclasses."""

import dataclasses
from functools import cached_property
from typing import Any, Literal, TypeVar

from standard_tool import Bridge, Failure, Success

try:
    from mashumaro import DataClassDictMixin
except ImportError as error:
    raise ImportError("MashumaroSchema needs: pip install 'standard-tool[mashumaro]'") from error

from standard_tool_bridges.mashumaro._build import build, decoder
from standard_tool_bridges.mashumaro._describe import Describer, is_mashumaros

__all__ = ["MashumaroSchema"]

_T = TypeVar("_T")
_FIELD_OPTIONS = {"serialize", "deserialize", "serialization_strategy"}


class MashumaroSchema(Bridge[_T]):
    """A schema for a dataclass that mashumaro's `from_dict` builds and its `to_dict` dumps.

    Args:
        native: The class, or any annotation that mashumaro's codecs take.
        unknown: As for `as_schema`.
        precheck: As for `as_schema`.

    Raises:
        SchemaError: mashumaro cannot convert some part of it.
    """

    vendor = "mashumaro"

    def __init__(self, native: type[_T] | Any, **options: Any) -> None:
        self._decode = decoder(native)
        super().__init__(native, **options)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        if not isinstance(obj, type):
            return is_mashumaros(type(obj))
        if not dataclasses.is_dataclass(obj):
            return False
        # One that is used through a codec has no mixin, but its options still show whose it is.
        marks = [m for f in dataclasses.fields(obj) for m in getattr(f.type, "__metadata__", ())]
        return (
            issubclass(obj, DataClassDictMixin)
            or any(map(is_mashumaros, [getattr(obj, "Config", None), *map(type, marks)]))
            or any(f.metadata.keys() & _FIELD_OPTIONS for f in dataclasses.fields(obj))
        )

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        return Describer(mode).read_root(self.native).schema

    def build(self, data: Any) -> Success[_T] | Failure:
        return build(self._decode, data)

    def serialize(self, value: Any) -> Any:
        return self._dump(value) if self._dump else value

    @cached_property
    def _dump(self) -> Any:
        return Describer("output").read_root(self.native).convert
