"""Dumps a result with pydantic's serializer, without letting it hide a wrong value."""

import dataclasses
from collections import deque
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from pydantic import BaseModel, TypeAdapter
from pydantic.dataclasses import is_pydantic_dataclass
from pydantic_core import PydanticSerializationError, SchemaSerializer

from standard_tool import Issue, StandardToolValidationError
from standard_tool.bridging import claimant, dump_untyped
from standard_tool_bridges.pydantic._internals import (
    CoreTree,
    Node,
    compile_anew,
    is_authors,
    is_cycle,
    keeps_extras,
    map_children,
    shapes_the_dump,
    walk,
)
from standard_tool_bridges.pydantic._lift import lifter

_SCALARS = frozenset({str, int, float, bool, type(None)})


class Dumper:
    def __init__(self, tree: CoreTree) -> None:
        # By default a NaN in a field of type Any would become null.
        config = tree.config | {"ser_json_inf_nan": "constants"}
        self._to_python = compile_anew(SchemaSerializer, _exact(tree.root), config).to_python
        self._lift = lifter(tree, _dump_any)
        self._is_plain = not shapes_the_dump({"config": tree.config}) and not any(
            shapes_the_dump(node) or node["type"] == "bytes" for node in tree.nodes
        )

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

    def _serialize(self, value: Any) -> Any:
        """Leave in place what pydantic cannot dump. The core dumps it, or names its path."""
        kept: dict[str, Any] = {}

        def stand_in(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return _dump_any(obj)
            kept[token := f"\0{id(obj)}"] = obj
            return token

        try:
            data = self._to_python(
                value, mode="json", by_alias=True, warnings=False, fallback=stand_in
            )
        except UnicodeDecodeError:
            issue = Issue("bytes are not UTF-8; declare the field as Base64Bytes")
            raise StandardToolValidationError("output", [issue]) from None
        except ValueError as error:
            if is_cycle(error):
                raise RecursionError from error
            raise
        return _restore(data, kept) if kept else data


def _restore(data: Any, kept: dict[str, Any]) -> Any:
    if isinstance(data, dict):
        return {_restore(key, kept): _restore(item, kept) for key, item in data.items()}
    if isinstance(data, list):
        return [_restore(item, kept) for item in data]
    obj = kept.get(data, data)
    return obj.value if isinstance(obj, _Shielded) else obj


class _Shielded:
    """Hides an object from pydantic, which would list every field of any library's dataclass."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _dump_any(value: Any) -> Any:
    """Have each library dump its own objects in a value of type `Any`. Pydantic does the rest."""
    cls: Any = type(value)
    if cls in _SCALARS:
        return value
    if cls is dict or isinstance(value, Mapping):
        return {k: v if type(v) in _SCALARS else _dump_any(v) for k, v in value.items()}
    if isinstance(value, list | tuple | deque | Iterator):
        return [item if type(item) in _SCALARS else _dump_any(item) for item in value]
    if isinstance(value, BaseModel) or is_pydantic_dataclass(cls):
        return _dump_any(_dumper_of(cls).dump(value))
    is_dataclass = dataclasses.is_dataclass(cls)
    if is_dataclass and not claimant(cls):
        return {f.name: _dump_any(getattr(value, f.name)) for f in dataclasses.fields(cls)}
    try:
        return dump_untyped(value) if is_dataclass or isinstance(value, set | frozenset) else value
    except StandardToolValidationError:
        return _Shielded(value)  # The core meets the same fault, and knows its path.


@lru_cache(maxsize=64)
def _dumper_of(model: type) -> Dumper:
    """Not a whole bridge, which would refuse a model that pydantic can dump but not describe."""
    return Dumper(CoreTree(TypeAdapter(model)))


_ANY = {"type": "any", "serialization": {"type": "function-plain", "function": _dump_any}}


def _exact(node: Node) -> Node:
    """Rewrite a core schema, so that its serializer neither coerces nor guesses."""
    node = map_children(node, _exact)
    kind = node["type"]
    if keeps_extras(node) and kind != "dataclass":
        body = next((n for n in walk(node) if n["type"] in ("model-fields", "typed-dict")), {})
        body.setdefault("extras_schema", _ANY)
    if callable(node.get("function")):  # It is a serializer, which may return anything.
        return {"return_schema": _ANY} | node if is_authors(node) else node
    if node.get("serialization", {}).get("type") == "any":
        return node | {"serialization": _ANY["serialization"]}
    if "serialization" in node:
        return node
    if kind in ("any", "function-plain", "is-instance"):
        return node | _ANY
    if kind not in ("dataclass", "float", "int", "model"):
        return node
    ref = {"ref": node.pop("ref")} if "ref" in node else {}
    if kind in ("float", "int"):  # True in a number's place would be dumped as 1.
        return {"type": "union", "choices": [node, {"type": "bool"}], **ref}
    # In this position, the versions that `compile_anew` cannot tell do read the node.
    return {"type": "any", "serialization": node, **ref}
