"""The base class of bridges that take any annotation, and leave its composition to the reader."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from standard_tool._json import STACK_EXHAUSTED, Convert, InvalidData, in_order
from standard_tool._jsonschema import Schema, transform
from standard_tool._schemas._bridge import Bridge, BridgePort, Mode, as_result
from standard_tool._schemas._output import writer
from standard_tool._schemas._types import Form, TypeReader
from standard_tool.errors import SchemaError, StandardToolValidationError
from standard_tool.spec import Failure, Success

_T = TypeVar("_T")


class _ReaderPort(BridgePort):
    """Calls the reader's converters itself, which saves a `Success` and the calls around it."""

    _bridge: "TypeBridge[Any]"

    def load(self, data: Any, /) -> Any:
        try:
            return convert(data) if (convert := self._bridge._input_side[1]) else data
        except StandardToolValidationError as error:
            raise InvalidData(*in_order(error.issues)) from None
        except RecursionError:
            raise InvalidData(STACK_EXHAUSTED) from None

    @cached_property
    def dump(self) -> Callable[[Any], bytes]:
        return writer(self._bridge, self.output_check, self._bridge._output_side[1])


class TypeBridge(Bridge[_T]):
    """A bridge whose `native` is any annotation, such as `list[Order] | None`.

    A subclass defines `vendor`, `claims` and `read`. The reader supplies `describe`, `build` and
    `serialize` from the forms that `read` returns.
    """

    vendor = "standard-tool"
    reads_annotations = True
    dumps_untyped = True
    _composes = True
    _port_class: ClassVar[type[BridgePort]] = _ReaderPort

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "serialize" in vars(cls) and "dumps_untyped" not in vars(cls):
            cls.dumps_untyped = False  # What the reader promises does not hold for an override.
        is_overridden = (cls.build, cls.serialize) != (TypeBridge.build, TypeBridge.serialize)
        if is_overridden or not cls.dumps_untyped:
            cls._port_class = BridgePort

    def read(self, annotation: Any, reader: TypeReader, /) -> Form | None:
        """Return the form of one part of the type, or None to leave the part to the reader.

        Args:
            annotation: The part. Every part is offered, the whole first.
            reader: The reader at work, which has the direction and reads the part's own parts.

        Raises:
            SchemaError: The part is this library's, and cannot work.
        """
        return None

    def describe(self, mode: Mode) -> dict[str, Any]:
        schema, _ = self._input_side if mode == "input" else self._output_side
        return transform(schema, lambda node: node)  # A copy, since forms share their parts.

    def build(self, data: Any) -> Success[_T] | Failure:
        return as_result(load, data) if (load := self._input_side[1]) else Success(data)

    def serialize(self, value: Any) -> Any:
        try:
            return dump(value) if (dump := self._output_side[1]) else value
        except StandardToolValidationError as error:
            raise StandardToolValidationError("output", error.issues) from None

    @cached_property
    def _input_side(self) -> tuple[Schema, Convert | None]:
        return self._read_side("input")

    @cached_property
    def _output_side(self) -> tuple[Schema, Convert | None]:
        return self._read_side("output")

    def _read_side(self, mode: Mode) -> tuple[Schema, Convert | None]:
        reader = TypeReader(mode, self.read, unknown=self.unknown, precheck=self.precheck)
        try:
            form = reader.read(self.native)
        except RecursionError:
            raise SchemaError(
                f"{self.native!r} contains itself by way of two libraries; use one for that cycle"
            ) from None
        self.blocking = self.blocking or reader.blocking
        return reader.document(form), form.convert
