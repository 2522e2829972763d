"""msgspec Structs, and every type that mentions no library."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import msgspec

from standard_tool import Bridge, Failure, Success
from standard_tool_bridges.msgspec._describe import Describer, Hooks
from standard_tool_bridges.msgspec._errors import issue_from, type_info

__all__ = ["MsgspecSchema"]

_T = TypeVar("_T")
_MARKERS = (msgspec.Meta, type(msgspec.field()))


class MsgspecSchema(Bridge[_T]):
    """The hooks are msgspec's own, for custom types. One with no `schema_hook` takes any JSON."""

    vendor = "msgspec"

    def __init__(
        self,
        native: type[_T] | Any,
        *,
        dec_hook: Callable[[type, Any], Any] | None = None,
        enc_hook: Callable[[Any], Any] | None = None,
        schema_hook: Callable[[type], dict[str, Any]] | None = None,
        unknown: Literal["ignore", "forbid"] | None = None,
        precheck: bool = True,
    ) -> None:
        self._hooks = Hooks(dec_hook, enc_hook, schema_hook)
        self._info = type_info(native)
        self._decode = msgspec.json.Decoder(native, dec_hook=dec_hook).decode
        self._has_raw = False
        super().__init__(native, unknown=unknown, precheck=precheck)

    @classmethod
    def claims(cls, obj: Any, /) -> bool:
        return isinstance(obj, _MARKERS) or (
            isinstance(obj, type) and issubclass(obj, msgspec.Struct)
        )

    def describe(self, mode: Literal["input", "output"], /) -> dict[str, Any]:
        describer = Describer(mode, self._hooks)
        schema = describer.document(self._info)
        self._has_raw |= describer.has_raw
        return schema

    def build(self, data: Any, /) -> Success[_T] | Failure:
        try:
            if self._has_raw:  # Raw is made only from text.
                return Success(self._decode(msgspec.json.encode(data)))
            hook = self._hooks.decode
            return Success(msgspec.convert(data, self.native, str_keys=True, dec_hook=hook))
        except msgspec.ValidationError as error:
            return Failure((issue_from(error, data),))

    def serialize(self, value: Any, /) -> Any:
        if self._hooks.encode is None:
            return value
        return msgspec.to_builtins(value, enc_hook=self._encode_custom, str_keys=True)

    def _encode_custom(self, value: Any) -> Any:
        if isinstance(value, msgspec.Raw):
            return msgspec.json.decode(value)
        assert self._hooks.encode is not None
        return self._hooks.encode(value)
