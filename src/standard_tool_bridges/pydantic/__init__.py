"""The bridge for pydantic 2: models, dataclasses, type adapters and constrained types."""

from functools import cached_property
from typing import Any, Literal, TypeVar, overload

import msgspec

from standard_tool import Bridge, Failure, Success

try:
    from pydantic import TypeAdapter, ValidationError
except ImportError as error:
    raise ImportError(
        "The pydantic bridge needs pydantic 2: pip install 'standard-tool[pydantic]'"
    ) from error

from standard_tool_bridges.pydantic._adapter import adapter_for, is_pydantic, refuse_ignored_markers
from standard_tool_bridges.pydantic._build import validator_for
from standard_tool_bridges.pydantic._describe import describe
from standard_tool_bridges.pydantic._dump import Dumper
from standard_tool_bridges.pydantic._internals import CoreTree
from standard_tool_bridges.pydantic._issues import to_issues

__all__ = ["PydanticSchema"]

_T = TypeVar("_T")
_Unknown = Literal["ignore", "forbid"] | None


class PydanticSchema(Bridge[_T]):
    """A Standard Schema whose values pydantic builds and dumps.

    Args:
        native: A model, a dataclass, a `TypeAdapter`, or any other type that pydantic validates.
        unknown: `"ignore"` or `"forbid"` overrides what happens to undeclared keys, at every level.
        precheck: False leaves the verdict on input to pydantic's JSON mode.

    Raises:
        SchemaError: A field has no JSON form, or pydantic could not read it from JSON.
    """

    vendor = "pydantic"

    @overload
    def __init__(
        self, native: type[_T] | TypeAdapter[_T], *, unknown: _Unknown = None, precheck: bool = True
    ) -> None: ...
    @overload
    def __init__(
        self: "PydanticSchema[Any]",
        native: object,
        *,
        unknown: _Unknown = None,
        precheck: bool = True,
    ) -> None: ...
    def __init__(self, native: Any, *, unknown: _Unknown = None, precheck: bool = True) -> None:
        adapter = adapter_for(native)
        self._tree = CoreTree(adapter)
        refuse_ignored_markers(native, self._tree)
        self._validator = validator_for(adapter, self._tree, checked=precheck)
        # The check is exact already, and strict mode would refuse the JSON form of a date.
        self._strict = False if precheck else None
        self._reads_text = not precheck or self._tree.tells_json_from_python()
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any) -> bool:
        return is_pydantic(obj)

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        return describe(self._tree, output=mode == "output")

    def build(self, data: Any) -> Success[_T] | Failure:
        try:
            if self._reads_text:
                text = msgspec.json.encode(data)
                return Success(self._validator.validate_json(text, strict=self._strict))
            return Success(self._validator.validate_python(data, strict=False))
        except ValidationError as error:
            return Failure(to_issues(error, self._tree, data))

    def serialize(self, value: Any) -> Any:
        return self._dumper.dump(value)

    @cached_property
    def _dumper(self) -> Dumper:
        return Dumper(self._tree)
