"""Dumps a result with pydantic's serializer, without letting it hide a wrong value."""

import sys
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import cached_property, lru_cache
from typing import Any

import msgspec
from pydantic import BaseModel, TypeAdapter
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic_core import PydanticSerializationError, SchemaSerializer

from standard_tool import Issue, StandardToolValidationError
from standard_tool.bridging import dump_untyped
from standard_tool_bridges.pydantic._exact import Shielded, exact, with_distinct_keys
from standard_tool_bridges.pydantic._internals import (
    CoreTree,
    compile_anew,
    is_cycle,
    shapes_the_dump,
)
from standard_tool_bridges.pydantic._lift import lifter

_SCALARS = frozenset({str, int, float, bool, type(None)})
_DETACHED = (
    "a commit has emptied this row, and its session is closed; "
    "call session.refresh(row) before it closes, or open it with expire_on_commit=False"
)


class Dumper:
    def __init__(self, tree: CoreTree) -> None:
        self._tree = tree
        self._to_python = self._compile(expects_nat=False)
        self._lift = lifter(tree, _dump_any)
        self._is_plain = not shapes_the_dump({"config": tree.config}) and not any(
            shapes_the_dump(node) or node["type"] == "bytes" for node in tree.nodes
        )

    def _compile(self, *, expects_nat: bool) -> Any:
        root = exact(self._tree.root, _dump_any, expects_nat=expects_nat)
        # By default a NaN or an infinity in a field of type Any would become null.
        config = self._tree.config | {"ser_json_inf_nan": "constants"}
        return compile_anew(SchemaSerializer, root, config).to_python

    @cached_property
    def _to_python_with_nat(self) -> Any:
        return self._compile(expects_nat=True)

    def dump(self, value: Any) -> Any:
        if self._is_plain and type(value) is dict:
            # Pydantic is slow on a dict in a model's place, and has nothing to add to this one.
            try:
                return msgspec.to_builtins(value)
            except (AttributeError, TypeError):  # There is an instance inside.
                pass
        if self._lift and (lifted := self._lift(value)) is not value:
            try:
                return self._serialize(lifted)
            except (AttributeError, TypeError, PydanticSerializationError):
                # A serializer or computed field cannot work on this mapping, which may be in its
                # wire form already. The output check decides.
                value = _dump_any(value) if isinstance(value, Mapping) else value
        return self._serialize(value)

    def _serialize(self, value: Any, to_python: Any = None) -> Any:
        """Leave in place what pydantic cannot dump. The core dumps it, or names its path."""
        kept: dict[str, Any] = {}

        def stand_in(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return _dump_any(obj)
            kept[token := f"\0{id(obj)}"] = obj
            return token

        try:
            data = (to_python or self._to_python)(
                value, mode="json", by_alias=True, warnings=False, fallback=stand_in
            )
        except UnicodeDecodeError:
            issue = Issue("bytes are not UTF-8; declare the field as Base64Bytes")
            raise StandardToolValidationError("output", [issue]) from None
        except (TypeError, ValueError) as error:
            if is_cycle(error):
                raise RecursionError from error
            if type(error.__cause__).__name__ == "DetachedInstanceError":
                raise StandardToolValidationError("output", [Issue(_DETACHED)]) from error
            if to_python or not _may_be_nat(error):
                raise
            return self._serialize(value, self._to_python_with_nat)
        return _restore(data, kept) if kept else data


def _may_be_nat(error: Exception) -> bool:
    """Tell whether pydantic failed as it does on pandas' NaT, a datetime whose year is NaN."""
    return "pandas" in sys.modules and "cannot be interpreted as an integer" in str(error)


def _restore(data: Any, kept: dict[str, Any]) -> Any:
    if isinstance(data, dict):
        return {_restore(key, kept): _restore(item, kept) for key, item in data.items()}
    if isinstance(data, list):
        return [_restore(item, kept) for item in data]
    obj = kept.get(data, data)
    return obj.value if isinstance(obj, Shielded) else obj


def _dump_any(value: Any) -> Any:
    """Have each library dump its own objects in a value of type `Any`. Pydantic does the rest."""
    cls: Any = type(value)
    if cls in _SCALARS:
        return value
    if cls is dict or isinstance(value, Mapping):
        items = {k: v if type(v) in _SCALARS else _dump_any(v) for k, v in value.items()}
        return with_distinct_keys(items)
    if isinstance(value, list | tuple | deque | Iterator):
        return [item if type(item) in _SCALARS else _dump_any(item) for item in value]
    if _is_model(value):
        return _dump_any(_dumper_of(cls).dump(value))
    if cls.__module__.startswith(("numpy", "pandas")):
        return Shielded(value)
    if not (is_dataclass(cls) or isinstance(value, set | frozenset)):
        return value
    try:  # Pydantic would list every field of any library's dataclass, and leave a set unsorted.
        return dump_untyped(value, _in_pydantics_form)
    except StandardToolValidationError:
        return Shielded(value)  # The core meets the same fault, and knows its path.


def _is_model(value: Any) -> bool:
    return isinstance(value, BaseModel) or is_pydantic_dataclass(type(value))


def _in_pydantics_form(value: Any) -> Any:
    cls: Any = type(value)
    if _is_model(value):
        return _dumper_of(cls).dump(value)
    return value.decode() if isinstance(value, bytes) else value


@lru_cache(maxsize=64)
def _dumper_of(model: type) -> Dumper:
    """Not a whole bridge, which would refuse a model that pydantic can dump but not describe."""
    return Dumper(CoreTree(TypeAdapter(model)))
