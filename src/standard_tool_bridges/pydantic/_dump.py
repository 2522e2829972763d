"""Dumps a result with pydantic's serializer, without letting it hide a wrong value."""

from collections.abc import Mapping
from typing import Any

import msgspec
from pydantic_core import PydanticSerializationError, SchemaSerializer

from standard_tool import Issue, StandardToolValidationError
from standard_tool_bridges.pydantic._internals import (
    CoreTree,
    Node,
    compile_anew,
    map_children,
    shapes_the_dump,
)
from standard_tool_bridges.pydantic._lift import lifter


class Serializer:
    def __init__(self, tree: CoreTree) -> None:
        # By default a NaN in a field of type Any would become null.
        config = tree.config | {"ser_json_inf_nan": "constants"}
        self._to_python = compile_anew(SchemaSerializer, _uncoercing(tree.root), config).to_python
        self._lift = lifter(tree)
        self._is_plain = not shapes_the_dump({"config": tree.config}) and not any(
            shapes_the_dump(node) or node["type"] in ("any", "bytes") for node in tree.nodes
        )

    def serialize(self, value: Any) -> Any:
        if self._is_plain and type(value) is dict:
            # Pydantic is slow on a dict in a model's place, and has nothing to add to this one.
            try:
                return msgspec.to_builtins(value)
            except (AttributeError, TypeError):  # There is an instance inside.
                pass
        if self._lift and (lifted := self._lift(value)) is not value:
            try:
                return self._dump(lifted)
            except (AttributeError, TypeError, PydanticSerializationError):
                # A serializer or computed field cannot work on this mapping, which may be in its
                # wire form already. The output check decides.
                pass
        return self._dump(value)

    def _dump(self, value: Any) -> Any:
        try:
            try:
                return self._to_python(value, mode="json", by_alias=True, warnings=False)
            except PydanticSerializationError as error:
                if "unknown type" not in str(error):
                    raise
            return self._dump_around_unknown_objects(value)
        except UnicodeDecodeError:
            issue = Issue("bytes are not UTF-8; declare the field as Base64Bytes")
            raise StandardToolValidationError("output", [issue]) from None
        except ValueError as error:
            if "Circular reference detected" in str(error):
                raise RecursionError from error
            raise

    def _dump_around_unknown_objects(self, value: Any) -> Any:
        """Leave in place what pydantic cannot dump, so that the check reports it at its path."""
        unknown: dict[str, Any] = {}

        def stand_in(obj: Any) -> Any:
            if isinstance(obj, Mapping):
                return dict(obj)
            unknown[token := f"\0{id(obj)}"] = obj
            return token

        def restore(data: Any) -> Any:
            if isinstance(data, dict):
                return {restore(key): restore(item) for key, item in data.items()}
            if isinstance(data, list):
                return [restore(item) for item in data]
            return unknown.get(data, data)

        return restore(
            self._to_python(value, mode="json", by_alias=True, warnings=False, fallback=stand_in)
        )


def _uncoercing(node: Node) -> Node:
    """Rewrite a core schema so that True in a number's place is dumped as true, not as 1."""
    node = map_children(node, _uncoercing)
    if "serialization" in node or node["type"] not in ("dataclass", "float", "int", "model"):
        return node
    ref = {"ref": node.pop("ref")} if "ref" in node else {}
    if node["type"] in ("float", "int"):
        return {"type": "union", "choices": [node, {"type": "bool"}], **ref}
    # In this position, the versions that `compile_anew` cannot tell do read the node.
    return {"type": "any", "serialization": node, **ref}
